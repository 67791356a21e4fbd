"""What a combatant is told about the question in front of it."""

import pytest

from tests.rules.percentile.bout import (
    ALLY,
    FAIL,
    FOE,
    HERO,
    REGULAR,
    Bout,
    dummy,
    fighter,
    gun,
)


def read(t, agent, *names):
    seen = t.sees(agent)
    return pytest.approx([seen[name] for name in names])


def test_it_says_whether_a_turn_or_a_defence_is_asked_for():
    t, asked = Bout([fighter(0, 0)], [fighter(1, 0)]), ("fight.my_turn", "fight.defending")
    assert (read(t, HERO, *asked), read(t, FOE, *asked)) == ([1, 0], [0, 0])
    t.do(HERO, "attack:0")
    assert (read(t, HERO, *asked), read(t, FOE, *asked)) == ([0, 0], [0, 1])


@pytest.mark.parametrize(
    ("action", "skill", "damage"),
    [("attack:0", 60, 3.5), ("shoot:0", 70, 2.5), ("grapple:0", 60, 0), ("card:0:0", 45, 7)],
)
def test_a_defender_is_told_whose_attack_it_is_and_how_dangerous(action, skill, damage):
    hex_ = {"name": "Hex", "effect": "strike", "amount": "2d6", "skill": "occult"}
    party = [fighter(0, 0), fighter(2, 0, {"occult": 45}, ranged=gun(), cards=[hex_])]
    t = Bout(party, [fighter(1, 0)])
    attack = ("foe:0.attacks_me", "foe:1.attacks_me", "fight.attack_skill", "fight.attack_damage")
    t.pass_to(ALLY)
    t.do(ALLY, action)
    assert read(t, FOE, *attack) == [0, 1, skill / 100, damage / 16]
    t.do(FOE, "hold", FAIL)
    t.pass_to(FOE)
    assert read(t, FOE, *attack) == [0, 0, 0, 0]


def test_a_defender_is_told_of_an_attacker_beyond_the_nearest_eight():
    crowd = [dummy(3 + k // 5, k % 5) for k in range(8)]
    t = Bout([fighter(8, 0, ranged=gun()), *crowd], [fighter(0, 0)])
    t.do(HERO, "shoot:0")
    assert read(t, FOE, "fight.defending", "fight.attack_skill") == [1, 0.6]


def test_it_says_who_is_still_to_act_and_in_what_order():
    t = Bout([fighter(0, 0), fighter(0, 4)], [fighter(8, 0)], initiative=[30, 10, 20])
    places = ("self.to_act", "ally:1.to_act", "foe:0.to_act")
    assert read(t, HERO, *places) == [3 / 16, 1 / 16, 2 / 16]
    t.do(ALLY, "hold")
    assert read(t, HERO, *places) == [3 / 16, 0, 2 / 16]


def test_it_says_who_has_moved_and_who_has_acted():
    t = Bout([fighter(0, 0)], [dummy(2, 0)])
    t.do(HERO, "move:1,0")
    assert read(t, FOE, "foe:0.moved", "foe:0.acted") == [1, 0]
    t.do(HERO, "attack:0", FAIL)
    assert read(t, FOE, "foe:0.moved", "foe:0.acted") == [1, 1]


def test_both_ends_see_an_aim():
    t = Bout([fighter(0, 0, ranged=gun(range=4))], [dummy(8, 0)])
    t.do(HERO, "aim:0")
    aim = ("foe:0.aimed_at", "foe:0.aims_at_me", "foe:0.shot_skill")
    assert read(t, HERO, *aim) == [1, 0, (60 - 20 + 20) / 100]
    assert read(t, FOE, *aim) == [0, 1, 0]


def test_both_ends_see_a_grapple():
    t = Bout([fighter(0, 0)], [dummy(1, 0)])
    t.do(HERO, "grapple:0", REGULAR)
    assert (t.sees(HERO)["foe:0.grapple"], t.sees(FOE)["foe:0.grapple"]) == (1, -1)


def test_both_ends_see_a_chase():
    t = Bout([fighter(0, 0)], [dummy(4, 0, ranged=gun())])
    t.do(HERO, "flee")
    t.do(FOE, "chase:0")
    assert (t.sees(HERO)["foe:0.chase"], t.sees(FOE)["foe:0.chase"]) == (-1, 1)
