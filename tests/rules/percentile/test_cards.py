"""Spells, which roll a skill, and items, which always work."""

import pytest

from tests.rules.percentile.bout import (
    ALLY,
    CRITICAL,
    EXTREME,
    FAIL,
    FOE,
    HERO,
    OTHER_FOE,
    REGULAR,
    Bout,
    checks,
    dummy,
    fighter,
)


def item(effect, amount="1d4", **changes):
    return {"name": "Charm", "effect": effect, "amount": amount, "range": 4, **changes}


def spell(effect, amount="1d4", **changes):
    return item(effect, amount, skill="occult", **changes)


def caster(card, occult=60, **changes):
    return dummy(0, 0, {"occult": occult} if "skill" in card else {}, cards=[card], **changes)


def health(t):
    return [view.health for view in t.views]


@pytest.mark.parametrize(
    ("rolls", "damage"), [([61], 0), ([REGULAR, 3], 2), ([EXTREME], 3), ([CRITICAL], 4)]
)
def test_a_strike_spell_goes_by_the_ladder_and_meets_armor(rolls, damage):
    t = Bout([caster(spell("strike"), str=90)], [dummy(4, 0, armor=1)])
    t.do(HERO, "card:0:0", *rolls)
    assert t[FOE].health == 12 - damage


def test_an_item_needs_no_roll():
    t = Bout([caster(item("strike"))], [dummy(4, 0)])
    assert checks(t.do(HERO, "card:0:0", 3)) == []
    assert t[FOE].health == 9


@pytest.mark.parametrize("effect", ["strike", "blast", "heal", "ward"])
def test_a_card_takes_the_action_and_a_use_even_when_it_fails(effect):
    t = Bout([caster(spell(effect, uses=2), hp=5)], [dummy(4, 0)])
    for number in (2, 3):
        t.do(HERO, "card:0:0", FAIL)
        assert "card" not in t.kinds(HERO)
        t.hold_until(number)
    assert "card" not in t.kinds(HERO)
    assert (health(t), t[HERO].ward) == ([5, 12], 0)


@pytest.mark.parametrize(
    ("x", "row", "legal"), [(4, "..o...", True), (5, "......", False), (4, "..#...", False)]
)
def test_a_card_needs_range_and_sight(x, row, legal):
    t = Bout([caster(item("strike"))], [dummy(x, 0)], [row])
    assert ("card:0:0" in t.may(HERO)) == legal


@pytest.mark.parametrize("effect", ["strike", "heal"])
def test_a_spell_cannot_be_cast_at_a_skill_of_zero(effect):
    assert "card" not in Bout([caster(spell(effect), 0)], [dummy(4, 0)]).kinds(HERO)


def test_no_card_crosses_the_bands():
    t = Bout([caster(item("strike"))], [dummy(4, 0)], initiative=[2, 1])
    t.do(FOE, "flee")
    assert "card" not in t.kinds(HERO)


@pytest.mark.parametrize(("rolls", "left"), [([20], 12), ([21, 3], 9)])
def test_a_strike_can_be_dodged_but_not_parried(rolls, left):
    t = Bout([caster(item("strike"))], [fighter(4, 0)])
    t.do(HERO, "card:0:0")
    assert t.may(FOE) == ["hold", "dodge"]
    t.do(FOE, "dodge", *rolls)
    assert t[FOE].health == left


def test_a_blast_rolls_once_for_friend_and_foe_within_its_radius():
    foes = [dummy(4, 0), fighter(6, 2, armor=1), dummy(7, 0)]
    t = Bout([caster(spell("blast", radius=2)), fighter(2, 1)], foes)
    t.do(HERO, "card:0:0", REGULAR, 3)
    assert health(t) == [12, 9, 9, 10, 12]


def test_a_blast_does_not_pass_through_a_wall():
    foes = [dummy(4, 0), dummy(6, 0), dummy(2, 0)]
    t = Bout([caster(item("blast", 3, radius=2))], foes, ["...o.#."])
    t.do(HERO, "card:0:0")
    assert health(t) == [12, 9, 12, 9]


def test_a_dodge_saves_only_the_target_of_a_blast():
    t = Bout([caster(item("blast", 3))], [fighter(4, 0), fighter(5, 0)])
    t.do(HERO, "card:0:0")
    t.do(FOE, "dodge", 20)
    assert health(t) == [12, 12, 9]


def test_a_blast_misses_a_runners_anchor():
    t = Bout([caster(item("blast", 3))], [dummy(4, 0), dummy(5, 0)], initiative=[2, 3, 1])
    t.do(OTHER_FOE, "flee")
    t.do(HERO, "card:0:0")
    assert health(t) == [12, 9, 12]


def test_a_blast_that_drops_everyone_leaves_no_winner():
    t = Bout([caster(item("blast", 3), hp=3)], [dummy(1, 0, hp=3)])
    t.do(HERO, "card:0:0")
    assert (t.outcome.ending, t.outcome.winner) == ("perish", None)
    assert t.outcome.fates == {HERO: "dead", FOE: "dead"}


@pytest.mark.parametrize(
    ("hp", "after", "fate"),
    [(5, 8, "active"), (11, 12, "active"), (-2, 1, "active"), (-3, 0, "down")],
)
def test_healing_stops_at_max_hp_and_stops_the_bleeding(hp, after, fate):
    t = Bout([caster(spell("heal")), dummy(4, 0, hp=hp)], [dummy(8, 4)])
    t.do(HERO, "card:0:1", REGULAR, 3)
    t.hold_until(3)
    assert (t[ALLY].health, t[ALLY].fate) == (after, fate)


def test_healing_does_not_cost_a_conscious_patient_its_turn():
    t = Bout([caster(item("heal", 3)), dummy(4, 0, hp=5)], [dummy(5, 0)])
    t.do(HERO, "card:0:1")
    t.do(HERO, "hold")
    assert {"move", "attack"} <= t.kinds(ALLY)


def test_the_dead_cannot_be_healed():
    t = Bout([caster(item("heal", 99)), dummy(1, 0, hp=-59)], [dummy(8, 4)])
    assert "card:0:1" in t.may(HERO)
    t.hold_until(2)
    assert "card:0:1" not in t.may(HERO)


def test_a_ward_is_worn_down_by_what_gets_through_armor():
    t = Bout([caster(item("ward", 5), armor=1)], [dummy(1, 0)])
    t.do(HERO, "card:0:0")
    t.pass_to(FOE)
    t.do(FOE, "attack:0", REGULAR, 4)
    assert (t[HERO].health, t[HERO].ward) == (12, 2)
    t.hold_until(2)
    t.pass_to(FOE)
    t.do(FOE, "attack:0", CRITICAL)  # 6, but only 4 is dealt, so no Major Wound
    assert (t[HERO].health, t[HERO].ward) == (8, 0)


@pytest.mark.parametrize(("second", "ward"), [(2, 3), (4, 4)])
def test_wards_do_not_stack(second, ward):
    t = Bout([caster(item("ward", uses=2))], [dummy(8, 0)])
    t.do(HERO, "card:0:0", 3)
    t.hold_until(2)
    t.do(HERO, "card:0:0", second)
    assert t[HERO].ward == ward
