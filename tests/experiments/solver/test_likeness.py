"""Sharing odds between Healths, and merging images, against playing out every state."""

import itertools

import numpy as np
import pytest

from affray.experiments.solver import Game, Unsolvable, exploring, frames
from affray.rules.raw.symmetry import symmetries
from affray.scenarios import Arena, load
from tests.experiments.solver.test_game import GAMES, fighter, square
from tests.table import scenario

pytestmark = pytest.mark.compiled


def card(effect, amount, **more):
    return {"name": effect, "effect": effect, "amount": amount, "range": 3, "uses": 1} | more


def only(*kinds, **more):
    return {"actions": ["attack", *kinds]} | more


def slow(at, health=8, **more):
    return fighter(health, 1, 1, 8, at, speed=1) | more


def twins(rules, rows=("...", "..."), rounds=3, foe=(), **more):
    """Two alike in the top corners, and a foe between and below them."""
    top = {key: more.pop(key) for key in ("things", "conditions") if key in more}
    party = [slow([0, 0], **more), slow([2, 0], **more)]
    foes = [slow([1, 1], **dict(foe))]
    return scenario(party, foes, list(rows), rules=rules, max_rounds=rounds, **top)


BOW, SWORD = {"damage": 6, "range": 4}, {"name": "sword", "damage": 9}
STURDY = {
    "cards": square(
        [
            fighter(21, 1, 0, 8, [0, 0], cards=[card("blast", 7, radius=1)]),
            fighter(9, 1, 0, 8, [0, 1], cards=[card("heal", 5), card("ward", 3)]),
        ],
        [fighter(23, 1, 0, 8, [1, 0], ranged=BOW)],
        5,
        only("card", "shoot"),
    ),
    "flight": square([fighter(17, 1, 0, 8, [0, 0])], [fighter([13, 14], 1, 0, 8, [1, 0])], 7),
    "weapons": square(
        [fighter(19, 1, 0, 8, [0, 0], melee={"damage": 1})],
        [fighter(14, 1, 0, 8, [1, 0])],
        6,
        only("take", "surrender", "rearm", declare="open"),
        things=[SWORD | {"at": [1, 1]}],
    ),
    "bloodied": square(
        [fighter(24, 1, 0, 8, [0, 0], conditions=["rage"])],
        [fighter(24, 1, 0, 8, [1, 0])],
        7,
        only(),
        conditions={"rage": {"when": "bloodied", "attack": 3}},
    ),
}
ALIKE = {
    "moves": twins(only("move", "shove"), rounds=2),
    "aims": twins(only("aim", "shoot"), ranged=BOW, foe={"ranged": BOW}),
    "flight": twins(only("flee", "chase")),
    "things": twins(only("take"), things=[SWORD | {"at": [x, 1]} for x in (0, 2)]),
    "open": twins(only("card", declare="open"), cards=[card("heal", 3)]),
    "venom": twins(
        only(),
        foe={"melee": {"damage": 2, "inflicts": "venom"}},
        conditions={"venom": {"rounds": 2, "damage": 1, "attack": -2}},
    ),
}


def plainly(fight, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(frames, "has_margins", lambda _: False)
        return Game(fight)


@pytest.mark.parametrize("name", STURDY)
def test_health_to_spare_changes_no_state_and_no_value(name, monkeypatch):
    plain, shared = plainly(STURDY[name], monkeypatch), Game(STURDY[name])
    assert np.array_equal(shared.positions()["units"], plain.positions()["units"])
    assert np.array_equal(shared.values, plain.values, equal_nan=True)


def test_more_health_is_no_more_to_play_out(monkeypatch):
    played, run = [], exploring._Worker.run

    def counting(worker, positions):
        played[-1] += len(positions)
        return run(worker, positions)

    monkeypatch.setattr(exploring._Worker, "run", counting)
    for health in (12, 80):
        played.append(0)
        duel = [[fighter(health, 1, 0, 8, [x, 0])] for x in range(2)]
        assert Game(square(*duel, 30, only())).states == (health // 4) ** 2
    assert played == [5, 5]  # the set-up, and each of the two with one hit left or with more


def test_dropping_the_patterns_changes_nothing(monkeypatch):
    usual = Game(STURDY["flight"])
    monkeypatch.setattr(exploring, "_MOST_KEPT", 0)
    monkeypatch.setattr(exploring, "_SLICE", 7)
    assert np.array_equal(Game(STURDY["flight"]).values, usual.values, equal_nan=True)


@pytest.mark.parametrize("name", ALIKE)
def test_symmetry_leaves_fewer_states_with_the_same_values(name, monkeypatch):
    plain, merged = plainly(ALIKE[name], monkeypatch), Game(ALIKE[name], symmetry=True)
    assert merged.states < 0.7 * plain.states
    assert merged.symmetries > 1
    assert merged.value == pytest.approx(plain.value, abs=1e-9)
    assert merged.guessing_gap == pytest.approx(plain.guessing_gap, abs=1e-9)
    for rows in zip(plain.values, merged.values, strict=True):
        for some, others in itertools.permutations(np.sort(row[~np.isnan(row)]) for row in rows):
            assert others[others.searchsorted(some - 1e-9)] == pytest.approx(some, abs=1e-9)


@pytest.mark.parametrize(
    ("fight", "count"),
    [
        (twins(only("move")), 2 * 4),
        (twins(only("move"), ["...", "...", "..."]), 2 * 8),
        (twins(only("move"), ["...", "#.."]), 2),
        (twins(only("flee")), 2 * 2),  # a runner comes back on its own side
        (twins(only("take"), things=[SWORD | {"at": [0, 1]}]), 2),
        (square([slow([0, 0]), slow([0, 1], brawn=2)], [slow([1, 0])], 2, only()), 8),
        (square([slow([0, 0]), slow([0, 1], worth=2)], [slow([1, 0])], 2, only()), 8),
        (square([slow([0, 0]), slow([0, 1], cards=[card("ward", 1)])], [slow([1, 0])], 2), 1),
        (load("latch-v1"), 1),
        (GAMES["brawl"], 1),
    ],
)
def test_only_what_the_rules_cannot_tell_apart_is_a_symmetry(fight, count):
    assert len(symmetries(Arena(fight).new_fight())) == count


def test_an_opening_is_that_of_the_real_start():
    party = [slow([2, 0], name="Near"), slow([0, 0], name="Far")]
    fight = scenario(party, [slow([3, 0], 4)], ["...."], rules=only(), max_rounds=1)
    (play,) = Game(fight, symmetry=True).solve().opening["party"]
    assert play["actions"] == {"party_0": "attack:0", "party_1": "hold"}


def test_symmetries_that_merge_nothing_do_not_count():
    game = Game("shield-v1", symmetry=True)  # its map has eight, but nobody can move
    assert game.symmetries == 1
    assert game.exploit(game.solve().policy).exploitability < 1e-6


def test_a_merged_game_says_nothing_of_policies():
    game = Game(ALIKE["flight"], symmetry=True)
    for ask in (lambda: game.exploit("focus"), lambda: game.solve().policy.chances):
        with pytest.raises(Unsolvable, match="without `symmetry`"):
            ask()
