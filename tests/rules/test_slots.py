"""Slots on sides of more than 8, against a plain sort."""

import random

import pytest

from affray.policies.names import SCRIPTS
from affray.policies.players import player_of
from affray.rules.bodies import claimant
from affray.rules.census import paint_around
from affray.rules.endings import set_fate
from affray.rules.slots import all_look_around, in_slot, look_around
from affray.rules.terms import NOBODY, Fate
from tests.rules.raw.kit import HIT, at, fight

# The two sides' sizes and the map's: packed, sparse, lopsided, and in long thin strips.
CROWDS = [
    (9, 9, 5, 4),
    (17, 16, 7, 9),
    (33, 8, 60, 2),
    (40, 35, 3, 40),
    pytest.param((3, 40, 30, 30), marks=pytest.mark.compiled),
    pytest.param((60, 50, 26, 26), marks=pytest.mark.compiled),
]


def crowd(first, second, width, height, seed=0):
    zone = [[0, 0], [width - 1, height - 1]]
    sides = ({"zone": zone, "count": count, "health": 4} for count in (first, second))
    table = fight(*sides, ["." * width] * height)
    table.reset(seed)
    return table


def slots(table, i, side):
    return [int(in_slot(table.fight, i, side, k)) for k in range(8)]


def expected_slots(table, i, side):
    members = list(table.arena.members[side])
    if len(members) > 8:
        (x, y), own = table.views[i].at, i in members
        shown = ("active", "down", "dying") if own else ("active",)
        points = {j: table.views[j].at for j in members if table.views[j].fate in shown}
        members = sorted(
            points, key=lambda j: ((points[j][0] - x) ** 2 + (points[j][1] - y) ** 2, j)
        )
    return (members + [NOBODY] * 8)[:8]


def check(table):
    active = [view.index for view in table.views if view.fate == "active"]
    assert active
    for i in active:
        for side in range(2):
            assert slots(table, i, side) == expected_slots(table, i, side), (i, side)


def thin_out(table, share, fates):
    rng = random.Random(0)
    for i in rng.sample(range(len(table.views)), int(share * len(table.views))):
        set_fate(table.fight, i, rng.choice(fates))


@pytest.mark.parametrize("sizes", CROWDS, ids=str)
def test_a_fight_starts_with_the_nearest_8_in_the_slots(sizes):
    check(crowd(*sizes))


@pytest.mark.parametrize("sizes", CROWDS, ids=str)
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_all_look_around_leaves_out_the_dead_and_the_gone(sizes, share):
    table = crowd(*sizes, seed=1)
    thin_out(table, share, [Fate.DEAD, Fate.ESCAPED])
    all_look_around(table.fight)
    check(table)


@pytest.mark.parametrize("sizes", CROWDS, ids=str)
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_look_around_keeps_fallen_allies_but_not_fallen_foes(sizes, share):
    table = crowd(*sizes, seed=2)
    thin_out(table, share, [Fate.DEAD, Fate.ESCAPED, Fate.DOWN, Fate.DYING])
    for view in table.views:
        look_around(table.fight, view.index)
    check(table)


def test_look_around_copes_when_the_nearest_share_a_few_lanes():
    # Three in every sixteen of the roster stand close, so more than sixteen pass the first cut.
    order = sorted(range(112), key=lambda j: (j % 16 > 2, -j))
    foes = [at(1 + order.index(j), 0) for j in range(112)]
    table = fight(at(0, 0), foes, ["." * 113])
    look_around(table.fight, 0)
    assert slots(table, 0, 1) == [1 + j for j in order[:8]]


@pytest.mark.parametrize("sizes", CROWDS, ids=str)
def test_paint_around_finds_every_body_within_its_steps(sizes):
    table = crowd(*sizes, seed=3)
    thin_out(table, 0.3, [Fate.DEAD, Fate.DOWN])
    for view in table.views[::5]:
        x, y = table.arena.point(table.fight.units[view.index]["cell"])
        paint_around(table.fight, view.index, 3)
        for other in table.views:
            if other.active and max(abs(other.at[0] - x), abs(other.at[1] - y)) <= 3:
                assert claimant(table.fight, table.arena.cell(*other.at)) == other.index


@pytest.mark.parametrize("order", [1, -1])
def test_a_tie_for_the_last_slot_goes_to_the_roster(order):
    # One gap in a full row leaves the eighth and ninth nearest equally far, on either hand.
    for x in range(4, 30):
        foes = [at(k, 0) for k in range(34)[::order] if k not in (x, x - 1)]
        table = fight(at(x, 0), foes, ["." * 34])
        assert slots(table, 0, 1) == expected_slots(table, 0, 1), x


def test_slots_keep_up_with_a_fight():
    table = crowd(20, 12, 8, 8)
    table.players = [player_of(SCRIPTS["aggressive"])] * 2
    for _ in range(2):
        table.step()
        check(table)
    assert any(view.fate == "dead" for view in table.views)


@pytest.mark.parametrize(("count", "victim"), [(8, "foes_0"), (9, "foes_8")])
def test_slot_0_is_the_first_of_8_but_the_nearest_of_9(count, victim):
    foes = [at(count - k, 0) for k in range(count)]
    table = fight(at(0, 0, ranged={"damage": 2, "range": 9}), foes, ["." * 10])
    table.play(HIT, party_0="shoot:0")
    assert [view.agent for view in table.views if view.health < 10] == [victim]


@pytest.mark.compiled  # only compiled ranks are 32 bits wide
def test_the_far_corner_of_the_largest_map_does_not_wrap_round_to_near():
    foes = [at(511, 511), *(at(x, 0) for x in range(504, 512))]
    table = fight(at(0, 0), foes, ["." * 512] * 512)
    assert slots(table, 0, 1) == list(range(2, 10))
    look_around(table.fight, 0)
    assert slots(table, 0, 1) == list(range(2, 10))
