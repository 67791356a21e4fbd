"""A side that starts unaware."""

import pytest

from tests.rules.percentile.bout import ALLY, FAIL, FOE, HERO, Bout, field, fighter, gun
from tests.table import Table, scenario


def ambush(rows=None, x=8, **side):
    party = [fighter(0, 0, ranged=gun()), fighter(1, 0, ranged=gun())]
    return Bout(party, [fighter(x, 0)], rows or field(9), foes_side={"unaware": True, **side})


def first_asked(t, rounds=4):
    """The round in which the foe is first asked, if it is within a few."""
    while t.deciding != [FOE] and t.round <= rounds:
        t.do(t.deciding[0], "hold")
    return t.round if t.deciding == [FOE] else None


def test_the_unaware_are_never_asked():
    assert first_asked(ambush()) is None


def test_even_a_miss_wakes_them_but_only_at_the_end_of_the_round():
    t = ambush()
    t.do(HERO, "shoot:0", FAIL)
    t.pass_to(ALLY)
    t.do(ALLY, "shoot:0", FAIL)  # with no defence asked for
    assert first_asked(t) == 2


def test_aiming_does_not_wake_them():
    t = ambush()
    t.do(HERO, "aim:0")
    assert first_asked(t) is None


@pytest.mark.parametrize(
    ("x", "side", "asked"),
    [(4, {}, 2), (5, {}, None), (6, {"notice": 5}, 2), (2, {"notice": 0}, None)],
)
def test_they_notice_a_foe_within_their_notice_range(x, side, asked):
    assert first_asked(ambush(x=x, **side)) == asked


@pytest.mark.parametrize(("row", "asked"), [("..#.", None), ("..o.", 2)])
def test_they_notice_only_what_they_can_see(row, asked):
    assert first_asked(ambush([row], x=3)) == asked


def test_they_notice_one_who_walks_up():
    t = ambush()
    t.hold_until(2)
    t.pass_to(ALLY)
    t.do(ALLY, "move:4,0")
    assert first_asked(t) == 3


def test_two_sides_that_never_notice_each_other_time_out_unasked():
    asleep = {"unaware": True}
    sides = {"party_side": asleep, "foes_side": asleep}
    t = Table(
        scenario([fighter(0, 0)], [fighter(8, 0)], ruleset="percentile", max_rounds=5, **sides)
    )
    assert (t.outcome.ending, t.outcome.rounds, t.deciding) == (None, 5, [])
