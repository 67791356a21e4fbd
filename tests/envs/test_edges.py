import copy

import pytest
from pettingzoo.test import api_test

from affray.agents import Battle
from affray.envs import percentile_v0
from affray.experiments.solver.game import Game
from affray.policies.solved import SolvedPolicy
from affray.rules.errors import AffrayError
from affray.scenarios import load
from affray.scenarios.files import bundled_names
from affray.scenarios.percentile import PercentileSheet
from affray.scenarios.raw import RawSheet
from affray.scenarios.sheets import library
from tests.table import scenario

PERSON = {"str": 50, "con": 50, "siz": 50, "dex": 10}


def percentile(party, foe=(), **more):
    party = [PERSON | {"at": [0, row]} | member for row, member in enumerate(party)]
    return scenario(party, [PERSON | {"at": [5, 2]} | dict(foe)], ruleset="percentile", **more)


def nobody_decides():
    unaware = {"unaware": True}
    rules = {"holds_field": "party"}
    return percentile([{}], party_side=unaware, foes_side=unaware, max_rounds=3, rules=rules)


def test_the_default_agent_starts_able_to_act():
    assert percentile_v0.single_env(percentile([{"hp": 0}, {}, {}])).agent == "party_1"
    assert percentile_v0.single_env("rescue").reset(seed=0)[1]["active"]


@pytest.mark.filterwarnings("ignore::UserWarning")  # PettingZoo's advice on style
def test_the_aec_env_pays_for_a_fight_in_which_nobody_decides():
    env = percentile_v0.env(nobody_decides())
    env.reset(seed=0)
    paid = dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter(10):
        seen, reward, terminated, truncated, _ = env.last()
        assert seen["action_mask"].nonzero()[0].tolist() == [0]
        paid[agent] += reward
        env.step(None if terminated or truncated else 0)
    assert (paid, env.agents) == ({"party_0": 0.5, "foes_0": -0.5}, [])
    api_test(env, 10)


def test_a_fight_in_which_nobody_decides_is_solved(tmp_path):
    game = Game(nobody_decides())
    solution = game.solve()
    assert (solution.value, solution.states) == (pytest.approx(0.5), 0)
    assert solution.opening == {"party": [], "foes": []}
    solution.policy.save(tmp_path / "idle.npz")
    assert game.exploit(SolvedPolicy.load(tmp_path / "idle.npz")).exploitability < 1e-9


@pytest.mark.compiled
def test_a_solved_opening_attacks_when_nothing_is_better():
    # No one blow can fell 100 hit points, so every action is worth the same.
    tank = PERSON | {"con": 500, "siz": 500, "skills": {"melee": 60}}
    rules = {"actions": ["move", "attack"]}
    sides = [tank | {"at": [0, 0]}], [tank | {"at": [1, 0]}]
    fight = scenario(*sides, [".."], ruleset="percentile", max_rounds=1, rules=rules)
    plays = [play for side in Game(fight).solve().opening.values() for play in side]
    assert [list(play["actions"].values()) for play in plays] == [["attack:0"]]


def test_a_copy_of_a_battle_has_its_own_fight():
    battle = Battle("skirmish", "tactician", seed=0)
    twin = copy.copy(battle)
    twin.step()
    assert (battle.round, twin.round) == (1, 2)


@pytest.mark.parametrize("health", [4, [2, 4]])
def test_health_cannot_exceed_its_maximum(health):
    RawSheet(health=health, max_health=4)
    with pytest.raises(AffrayError, match="`health` of 4 is over its `max_health` of 3"):
        RawSheet(health=health, max_health=3)


def test_ammo_cannot_exceed_capacity():
    gun = {"damage": "1d6", "range": 5, "ammo": 3}
    PercentileSheet(**PERSON, ranged=gun | {"capacity": 3})
    with pytest.raises(AffrayError, match="`ammo` is 3, over its `capacity` of 2"):
        PercentileSheet(**PERSON, ranged=gun | {"capacity": 2})


def test_all_that_is_bundled_is_consistent():
    for name in bundled_names():
        load(name)
    for ruleset, sheet, base in (
        ("raw", RawSheet, {"health": 1}),
        ("percentile", PercentileSheet, PERSON),
    ):
        for name in library(ruleset)["creature"]:
            sheet(creature=name)
        for name in library(ruleset)["ranged"]:
            sheet(**base, ranged=name)


@pytest.mark.parametrize(
    ("member", "start"),
    [
        ({"skills": {"firearm": 50}}, ".skills: nothing uses 'firearm'"),
        ({"name": "Bo", "skills": {"firearm": 50}}, ".skills ('Bo'): nothing uses"),
        ({"one_of": [{}, {"skills": {"firearm": 50}}]}, ".one_of[1].skills: nothing uses"),
        ({"melee": {"damage": 1, "skill": "whip"}}, ".melee.skill: nobody has the skill 'whip'"),
        ({"sped": 1}, ": unknown key 'sped'"),
    ],
)
def test_a_mistake_in_a_member_gives_its_place(member, start):
    with pytest.raises(AffrayError) as refusal:
        percentile([{}, member])
    assert str(refusal.value).startswith(f"sides[0].members[1]{start}")
