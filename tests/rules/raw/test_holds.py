"""Shoves and grapples."""

import pytest

from tests.rules.raw.kit import BOW, HIT, MISS, SWORD, at, fight, kinds


@pytest.mark.parametrize("kind", ["shove", "grapple"])
def test_a_shove_or_grapple_needs_an_adjacent_foe(kind):
    table = fight(at(2), [at(3, 3), at(4)])
    assert [action for action in table.may("party_0") if action.startswith(kind)] == [f"{kind}:0"]


@pytest.mark.parametrize("kind", ["shove", "grapple"])
def test_a_shove_or_grapple_deals_no_damage_and_cancels_no_attack(kind):
    table = fight(at(2, melee=SWORD), at(3))
    table.play(HIT * 2, party_0=f"{kind}:0", foes_0="attack:0")
    assert [view.health for view in table.views] == [8, 10]


@pytest.mark.parametrize(("dx", "dy"), [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])
def test_a_shove_pushes_one_cell_straight_away(dx, dy):
    table = fight(at(4), at(4 + dx, 2 + dy))
    table.play(HIT, party_0="shove:0")
    assert [view.at for view in table.views] == [(4, 2), (4 + 2 * dx, 2 + 2 * dy)]


@pytest.mark.parametrize("rows", [["..#"], ["..o"], [".."]])
def test_nobody_is_shoved_into_a_wall_or_cover_or_off_the_map(rows):
    table = fight(at(0, 0), at(1, 0), rows)
    table.play(HIT, party_0="shove:0")
    assert table["foes_0"].at == (1, 0)


def test_nobody_is_shoved_past_a_walls_corner():
    table = fight(at(0, 0), at(1, 1), ["...", "..#", "..."])
    table.play(HIT, party_0="shove:0")
    assert table["foes_0"].at == (1, 1)


def test_a_shove_comes_after_the_targets_move():
    table = fight(at(2), at(3))
    table.play(HIT, party_0="shove:0", foes_0="move:0,2")
    assert table["foes_0"].at == (4, 4)


@pytest.mark.parametrize(
    ("y", "action", "end"), [(2, "hold", 3), (2, "move:0,1", 4), (1, "move:0,1", 3)]
)
def test_a_shove_needs_a_cell_that_is_free_after_the_moves(y, action, end):
    table = fight(at(2), [at(3), at(4, y)])
    table.play(HIT, party_0="shove:0", foes_1=action)
    assert table["foes_0"].at == (end, 2)


def test_two_can_shove_each_other_apart():
    table = fight(at(2), at(3))
    table.play(HIT * 2, party_0="shove:0", foes_0="shove:0")
    assert [view.at for view in table.views] == [(1, 2), (4, 2)]


@pytest.mark.parametrize(("second", "end"), [((4, 2), (3, 2)), ((3, 1), (4, 3)), ((2, 1), (4, 3))])
def test_shoves_add_up_to_one_cell_at_most(second, end):
    table = fight([at(2), at(*second)], at(3))
    table.play(HIT * 2, party_0="shove:0", party_1="shove:0")
    assert table["foes_0"].at == end


def test_two_shoved_at_one_cell_both_stay():
    table = fight([at(2), at(6)], [at(3), at(5)])
    table.play(HIT * 2, party_0="shove:0", party_1="shove:1")
    assert [view.at[0] for view in table.views] == [2, 6, 3, 5]


def test_a_shove_does_not_move_a_runners_anchor():
    table = fight(at(2), at(3))
    table.play(HIT, party_0="shove:0", foes_0="flee")
    assert (table["foes_0"].at, table["foes_0"].gap) == ((3, 2), 1)


def test_the_grappled_cannot_leave_their_cell_but_can_fight():
    things = [{"name": "relic", "at": [3, 3], "worth": 1}]
    table = fight([at(2), at(5)], at(3, ranged=BOW), things=things)
    table.play(HIT, party_0="grapple:0")
    assert not kinds(table, "foes_0") & {"move", "flee", "chase", "take"}
    assert {"attack:0", "shoot:1", "shove:0", "grapple:0"} <= set(table.may("foes_0"))
    assert "attack:1" not in table.may("foes_0")  # that would be a charge
    assert {"move", "flee"} <= kinds(table, "party_0")


@pytest.mark.parametrize(
    ("action", "rolls", "held"),
    [("hold", [], False), ("grapple:0", MISS, False), ("grapple:0", HIT, True)],
)
def test_a_grapple_must_be_rolled_again_to_last(action, rolls, held):
    table = fight(at(2), at(3))
    table.play(HIT, party_0="grapple:0")
    table.play(rolls, party_0=action)
    assert ("move" not in kinds(table, "foes_0")) == held


def test_a_grapple_does_not_cancel_this_rounds_move():
    table = fight(at(2), at(3))
    table.play(HIT, party_0="grapple:0", foes_0="move:2,0")
    assert table["foes_0"].at == (5, 2)
    assert "move" not in kinds(table, "foes_0")


def test_a_grapple_stops_a_runner_the_round_after_it_bolts():
    table = fight(at(2), at(3))
    table.play(HIT, party_0="grapple:0", foes_0="flee")
    assert table["foes_0"].gap == 1
    assert "flee" not in table.may("foes_0")
    table.play([])
    assert table["foes_0"].gap == 0
    assert "flee" in table.may("foes_0")
