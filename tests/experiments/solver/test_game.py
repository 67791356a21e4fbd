import functools
import json
import random

import numpy as np
import pytest

from affray.agents import Battle
from affray.envs import raw_v0
from affray.experiments.simulate import simulate
from affray.experiments.solver import Game, NoOdds, Unsolvable, values
from affray.experiments.suite import LARGE, SOLVABLE
from affray.policies.players import player_of
from affray.policies.solved import SolvedPolicy
from affray.scenarios import AffrayError, bundled_names, load
from tests.experiments.solver.toe_to_toe import (
    ToeToToe,
    first_declares_first,
    second_declares_first,
)
from tests.table import scenario

IN_ORDER = first_declares_first, second_declares_first
TOE_TO_TOE = {"actions": ["attack", "flee", "chase"]}


def fighter(health, brawn, reflex, ac, at, **more):
    sheet = {"health": health, "brawn": brawn, "reflex": reflex, "armor": ac, "at": at}
    return sheet | {"melee": {"damage": 4}} | more


def square(party, foes, rounds, rules=TOE_TO_TOE, **top):
    return scenario(party, foes, ["..", ".."], rules=rules, max_rounds=rounds, **top)


LONE = square([fighter(10, 1, 3, 8, [0, 0])], [fighter(16, 3, 0, 9, [1, 0])], 20)
PAIR = square(
    [fighter(8, 2, 0, 8, [0, 0]), fighter(8, 2, 0, 10, [0, 1])], [fighter(12, 3, 0, 6, [1, 0])], 10
)
OPEN = PAIR.replace(rules=TOE_TO_TOE | {"declare": "open"})
BEGGING = square(
    [fighter(4, 0, 0, 6, [0, 0])],
    [fighter(4, 4, 0, 6, [1, 0])],
    3,
    {"actions": ["attack", "surrender", "rearm"]},
    party_side={"worths": {"surrendered": 0.6, "dead": 0.7}},
)
DRAWN = square(
    [fighter([4, 8], 2, 0, 8, None, zone=[[0, 0], [1, 0]])],
    [fighter(8, 1, 1, 8, [1, 1])],
    4,
    TOE_TO_TOE | {"holds_field": "foes"},
    foes_side={"worths": {"active": 0.9}},
)
BRAWL = scenario(
    [{"creature": "brawler", "at": [0, 0], "hp": 4, "melee": {"damage": "1d3+1"}}],
    [{"creature": "hound", "at": [1, 0], "hp": 3}],
    [".."],
    ruleset="percentile",
    rules={"actions": ["attack", "dodge", "parry"]},
    max_rounds=3,
)
GAMES = {"pair": PAIR, "open": OPEN, "begging": BEGGING, "drawn": DRAWN, "brawl": BRAWL}


@functools.cache
def solved(name):
    game = Game(GAMES[name])
    return game, game.solve()


def test_a_lone_fighter_has_the_known_value_and_a_pure_strategy():
    solution = Game(LONE).solve()
    assert solution.value == pytest.approx(-0.742894, abs=5e-7)
    assert solution.values_by_first_to_declare["party"] == pytest.approx(solution.value, abs=5e-7)


def test_two_against_one_has_the_rulebooks_values_however_it_is_declared():
    by_the_book = ToeToToe([(8, 2, 0, 8), (8, 2, 0, 10)], [(12, 3, 0, 6)])
    first, second = (by_the_book.value(10, way) for way in IN_ORDER)
    blind, openly = solved("pair")[1], solved("open")[1]
    assert blind.value == pytest.approx(by_the_book.value(10), abs=5e-7)
    assert openly.value == pytest.approx(second, abs=5e-7)
    for solution in (blind, openly):
        expected = {"party": first, "foes": second}
        assert solution.values_by_first_to_declare == pytest.approx(expected, abs=5e-7)
        assert solution.guessing_gap == pytest.approx(second - first, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "party", "foes", "rounds"),
    [
        ("standoff-v2", [(12, 3, 3, 6)], [(16, 1, 0, 9)], 20),
        ("quarry-v2", [(8, 1, 1, 6), (8, 3, 3, 9)], [(12, 2, 3, 8)], 10),
    ],
)
def test_the_suites_chases_have_the_rulebooks_values(name, party, foes, rounds):
    game, by_the_book = Game(name), ToeToToe(party, foes)
    first, second = (by_the_book.value(rounds, way) for way in IN_ORDER)
    assert game.value == pytest.approx(by_the_book.value(rounds), abs=5e-7)
    assert game.guessing_gap == pytest.approx(second - first, abs=1e-6)


@pytest.mark.parametrize("name", ["standoff", "quarry", "grab", "troll"])
def test_a_former_version_of_a_suite_scenario_loads_as_todays(name):
    assert load(f"{name.title()}-v1").name == f"{name}-v2"
    assert f"{name}-v1" not in bundled_names()


@pytest.mark.parametrize(("hits", "escapes"), [(2, 0.1561), (3, 0.4172), (4, 0.6013)])
def test_the_best_response_to_a_runner_is_the_known_best_pursuer(hits, escapes):
    # The runner's reward is then its chance of getting away, less the 0.5 that it starts with.
    runner = {"at": [0, 0], "health": 4 * hits, "armor": 8, "chase_stat": "wits"}
    pursuer = {"at": [1, 0], "health": 9, "reflex": 2, "chase_stat": "wits", "ranged": "bow"}
    chase = scenario(
        [runner],
        [pursuer],
        [".."],
        rules={"actions": ["flee", "chase", "shoot"]},
        max_rounds=400,
        party_side={"worths": {"escaped": 1}},
        foes_side={"worths": dict.fromkeys(("active", "standing", "escaped"), 0)},
    )
    assert Game(chase).best_response("coward", "party") + 0.5 == pytest.approx(escapes, abs=5e-5)


def test_a_surrender_is_answered_by_whichever_reply_pays():
    # Its sword kills the foe outright if it lands, and the foe's never misses. If both strike, the
    # party gets 0.7 - 10/36. By surrendering it would die too, for 0.7 - 1, so it fights.
    assert solved("begging")[1].value == pytest.approx(0.7 - 10 / 36)

    def begs(decision):
        return ["refuse" if decision.phase == "reply" else "surrender"]

    # Against a beggar it is better to hold and accept, at 0.6, than to kill it, at 0.7.
    assert solved("begging")[0].best_response(begs, "party") == pytest.approx(0.6 - 1)


def test_expectiminimax_matches_a_sum_worked_by_hand():
    # One round, one blow each. Any hit leaves the other bleeding, so dead, before it can answer.
    def sheet(skill, x):
        stats = {"str": 50, "con": 90, "siz": 50, "dex": 10, "hp": 1, "skills": {"melee": skill}}
        return [stats | {"at": [x, 0], "melee": {"damage": "3"}}]

    rules = {"actions": ["attack"]}
    fight = scenario(sheet(60, 0), sheet(30, 1), ruleset="percentile", rules=rules, max_rounds=1)
    solution = Game(fight).solve()
    assert solution.value == pytest.approx(((0.6 - 0.4 * 0.3) + (-0.3 + 0.7 * 0.6)) / 2)
    assert solution.guessing_gap is None


@pytest.mark.parametrize("name", GAMES)
def test_a_saved_equilibrium_is_unexploitable_and_earns_the_value(name, tmp_path):
    (game, solution), path = solved(name), tmp_path / "best.npz"
    solution.policy.save(path)
    assert game.exploit(str(path)).exploitability < 1e-6
    report = simulate(GAMES[name], 2500, str(path), seed=0)
    low, high = report.intervals["rewards"]["party"]
    assert abs(report.rewards["party"] - solution.value) <= high - low + 1e-9  # 3.9 sigma


def test_the_equilibrium_earns_the_value_in_the_pettingzoo_env():
    solution, env, totals = solved("pair")[1], raw_v0.parallel_env(PAIR, slots=8), []
    battle = env.unwrapped.model
    battle.match.players = [player_of(solution.policy)] * 2
    for seed in range(3000):
        env.reset(seed=seed)
        totals.append(0)
        while env.agents:
            actions = battle.parties["party"].declare() | battle.parties["foes"].declare()
            totals[-1] += env.step(actions)[1]["party_0"]
    assert np.mean(totals) == pytest.approx(solution.value, abs=3.5 * np.std(totals) / 3000**0.5)


def test_scipy_can_take_over_any_matrix(monkeypatch):
    real = values._evaluate

    def gives_up(graph, sweep, nodes, _):
        real(graph, sweep, nodes[:1], int(values.Play.EQUILIBRIUM))
        sweep.values[nodes[0], 0] = np.nan
        return 0

    expected = Game(PAIR.replace(max_rounds=3)).value
    monkeypatch.setattr(values, "_evaluate", gives_up)
    assert Game(PAIR.replace(max_rounds=3)).value == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("name", ["pair", "brawl"])
def test_a_python_policy_has_the_exploitability_of_the_script_that_it_copies(name):
    def at_random(decision):
        return [decision.choose(decision.legal(member)) for member in decision.members]

    game = solved(name)[0]
    assert game.exploit(at_random).gains == pytest.approx(game.exploit("random").gains)
    assert game.exploit("random").exploitability > 0.1


def test_weights_are_the_odds_of_a_choice():
    # In one round, against a foe that only stands there, all that matters is how often it strikes.
    fight = square([fighter(4, 0, 0, 40, [0, 0])], [fighter(4, 0, 0, 2, [1, 0], speed=0)], 1)
    reward = Game(fight).best_response(lambda d: [d.choose(["hold", "attack:0"], [3, 1])], "party")
    assert reward == pytest.approx(0.25)


class Forgetful:
    calls = 0

    def __call__(self, decision):
        self.calls += 1
        return ["flee" if self.calls < 50 else "hold"] * len(decision.members)


def own_dice(decision, rng=random.Random(0)):  # noqa: B008
    return ["flee" if rng.random() < 0.02 else "hold" for _ in decision.members]


@pytest.mark.parametrize("policy", ["human", "search", Forgetful, own_dice])
def test_a_policy_whose_odds_cannot_be_had_is_refused(policy):
    with pytest.raises(NoOdds):
        solved("pair")[0].exploit(policy)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("parley", "not zero-sum"),
        ("horde", "more than 8"),
        ("skirmish", "set-up"),
        ("duel", "heading past|at least"),
        *((name, r"too large.*\[rules\] actions|hides part") for name in LARGE),
    ],
)
def test_what_cannot_be_solved_is_refused_with_what_to_change(name, message):
    with pytest.raises(Unsolvable, match=message):
        Game(name)


@pytest.mark.parametrize("sight", ["side", "own"])
def test_fog_is_refused_with_the_reason(sight):
    with pytest.raises(Unsolvable, match=f'sight = "{sight}", which hides part of the fight'):
        Game(LONE.replace(rules=TOE_TO_TOE | {"sight": sight}))


def test_a_position_holds_its_round_where_a_foe_is_still_to_come(tmp_path):
    # Only the latecomer can hit anyone. It has rounds 3 and 4, and misses 21 rolls in 36.
    foes = [fighter(4, -9, 0, 40, [1, 0]), fighter(4, 0, 0, 40, [1, 1], arrives=3)]
    late = square([fighter(4, 0, 0, 8, [0, 0])], foes, 4, {"actions": ["attack"]})
    game = Game(late)
    game.solve().policy.save(tmp_path / "late.npz")
    assert game.value == pytest.approx((21 / 36) ** 2 - 1)
    assert game.exploit(str(tmp_path / "late.npz")).exploitability < 1e-9


@pytest.mark.parametrize("name", ["shield", "grab", "doors", "venom", "latch", "fork"])
def test_six_of_the_suite_turn_on_guessing(name):
    (listed,) = (full for full in SOLVABLE if full.startswith(name))
    assert Game(listed).guessing_gap >= 0.1


def test_the_fork_is_worth_more_to_the_runner_than_either_route():
    fork = load("fork-v1")
    routes = fork.model_dump(exclude_unset=True, by_alias=True)["chase"]["routes"]
    alone = [Game(fork.replace(chase={"routes": [route]})).value for route in routes]
    assert Game(fork).value > max(alone) + 0.1


def test_a_solved_policy_refuses_another_scenario_and_a_damaged_file(tmp_path):
    path = tmp_path / "best.npz"
    solved("pair")[1].policy.save(path)
    with pytest.raises(AffrayError, match="solved for"):
        Battle(load("quarry-v2"), str(path)).step()
    with np.load(path) as stored:
        arrays = dict(stored)
    header = json.loads(arrays["header"].tobytes()) | {"format": 3}
    np.savez(
        tmp_path / "newer.npz",
        **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)},
    )
    np.savez(tmp_path / "pickled.npz", **arrays | {"plays": np.array([print], object)})
    (tmp_path / "cut.npz").write_bytes(path.read_bytes()[:-99])
    for name, message in {
        "newer": "Upgrade",
        "pickled": "damaged",
        "cut": "damaged",
        "none": "No such",
    }.items():
        with pytest.raises(AffrayError, match=f"{name}.npz: .*{message}"):
            SolvedPolicy.load(tmp_path / f"{name}.npz")
