import numpy as np
import pytest

from affray.experiments.simulate import simulate
from affray.policies.advice import advice
from affray.policies.champion import champion_of, out_of_touch, weigh
from affray.policies.players import new_match
from affray.policies.trained import Trained
from affray.scenarios import Arena, Plan, Scenario

WAITING = Plan(name="wait", side="party", orders=[{"do": "hold"}])
CREATURES = {"raw": "fighter", "percentile": "brawler"}
WINDING = ["...#.......", "...#..###..", "...#..#....", "...#..#....", "...#..#....", "......#...."]


def duel(ruleset, rows, here, there):
    sides = [
        {"name": name, "members": [{"creature": CREATURES[ruleset], "at": at}]}
        for name, at in (("party", here), ("foes", there))
    ]
    return Scenario(ruleset=ruleset, map={"rows": rows}, sides=sides, max_rounds=60)


@pytest.mark.parametrize(
    ("rows", "there", "lost"),
    [
        (["." * 14], [12, 0], False),
        (["." * 14], [13, 0], True),
        ([".#.", "..."], [2, 0], False),  # a walk of 4, to one who is 2 away
        ([".#.", ".#.", "..."], [2, 0], True),  # and of 6
    ],
)
def test_a_foe_is_out_of_touch_past_twelve_steps_or_a_detour_of_two(rows, there, lost):
    match = new_match(Arena(duel("raw", rows, [0, 0], there)))
    match.reset(0)
    assert out_of_touch(match.arena, 10, *match.observe(0, 2)).tolist() == [lost, lost]


@pytest.mark.parametrize(("there", "lost"), [(3, False), (4, True)])
def test_after_round_ten_so_is_one_beyond_a_charge(there, lost):
    match = new_match(Arena(duel("raw", ["." * 5], [0, 0], [there, 0])))
    match.reset(0)
    assert out_of_touch(match.arena, 11, *match.observe(0, 2)).tolist() == [lost, lost]


@pytest.mark.parametrize("ruleset", CREATURES)
def test_champion_finds_one_who_hides_at_the_end_of_a_winding_way(ruleset):
    scenario = duel(ruleset, WINDING, [2, 0], [7, 5])
    timeouts = [
        simulate(scenario, 100, {"party": WAITING, "foes": foes}, 1).endings["timeout"]
        for foes in ("champion", Trained(champion_of(ruleset).model, "its network alone"))
    ]
    assert timeouts[0] < 0.02 < timeouts[1]


def weighed(scenario, advised, **chances):
    names = (arena := Arena(scenario)).action_names
    given = np.array([[chances.get(name.replace(":", "_"), 0.0) for name in names]])
    [row] = weigh(arena, given, np.array([names.index(advised)]))
    return {name.replace(":", "_"): p for name, p in zip(names, row.tolist(), strict=True) if p}


def test_advice_settles_what_the_network_is_unsure_of_but_not_what_it_knows():
    unsure = weighed("skirmish", "attack:1", attack_0=2 / 3, attack_1=1 / 3)
    assert unsure == pytest.approx({"attack_0": 1 / 33, "attack_1": 32 / 33})
    sure = weighed("skirmish", "attack:1", attack_0=8 / 9, attack_1=1 / 9)
    assert sure == pytest.approx({"attack_0": 32 / 33, "attack_1": 1 / 33})


def test_it_runs_only_if_advised_to_and_leaves_terms_to_the_tactician():
    assert weighed("skirmish", "attack:0", flee=0.9, hold=0.1) == {"hold": 1}
    assert weighed("skirmish", "attack:0", flee=1) == {"attack_0": 1}
    assert weighed("skirmish", "flee", flee=0.2, hold=0.8) == pytest.approx(
        {"flee": 0.5, "hold": 0.5}
    )
    assert weighed("skirmish", "surrender", hold=1) == {"surrender": 1}


def test_in_a_duel_the_networks_mix_stands():
    assert weighed("duel", "attack:0", flee=0.7, attack_0=0.3) == {"flee": 0.7, "attack_0": 0.3}


def test_advice_is_the_same_whatever_the_seed_and_leaves_the_fight_as_it_was():
    answers = set()
    for seed in range(8):
        match = new_match(Arena(duel("raw", ["." * 20] * 5, [0, 2], [19, 2])))
        match.seat([0])
        match.reset(seed)
        before = match.fight.block.copy()
        answers.add(tuple(advice(match.fight, np.array([[0, 0], [0, 1]])).tolist()))
        assert np.array_equal(before, match.fight.block)
        assert match.fight.outside.tolist() == [True, False]
    [(first, second)] = answers
    assert match.arena.action_names[first].startswith("move:2,")
    assert match.arena.action_names[second].startswith("move:-2,")
