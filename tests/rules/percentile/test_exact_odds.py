"""Real steps, enumerated, against figures worked out with fractions and with icepool."""

from collections import Counter

import pytest

from affray.rules.events import drain
from tests.rules.percentile.bout import FOE, HERO, Bout, checks, degrees, dummy, fighter

NAMES = ("critical", "extreme", "hard", "regular", "failure", "fumble")
DEGREES = {
    5: (1, 0, 1, 3, 90, 5),
    25: (1, 4, 7, 13, 70, 5),
    50: (1, 9, 15, 25, 49, 1),
    75: (1, 14, 22, 38, 24, 1),
    99: (1, 18, 30, 50, 0, 1),
    120: (1, 23, 36, 39, 0, 1),
}

# Skill, weapon, STR (with SIZ 60, 80 gives +1d4 and 20 gives -1), armor and the switch.
ATTACKS = {
    "axe": (60, "1d8+1", 80, 2, "critical"),
    "maul": (45, "2d6", 20, 5, "critical"),
    "axe, bonus on every hit": (60, "1d8+1", 80, 2, "melee"),
}
DAMAGE = {
    "axe": {0: 23 / 50, **dict.fromkeys(range(1, 7), 3 / 50), 7: 17 / 100}
    | dict.fromkeys(range(10, 14), 1 / 400),
    "maul": {0: 13 / 20, 1: 1 / 20, 2: 3 / 50, 3: 1 / 20, 4: 1 / 25}
    | {5: 3 / 100, 6: 1 / 50, 7: 9 / 100, 11: 1 / 100},
    "axe, bonus on every hit": {0: 2 / 5, 1: 3 / 200, 2: 3 / 100, 3: 9 / 200}
    | dict.fromkeys(range(4, 8), 3 / 50)
    | {8: 7 / 80, 9: 29 / 400, 10: 3 / 50, 11: 9 / 200, 12: 1 / 400, 13: 1 / 400},
}
MAJOR_WOUND = {"axe": 6 / 25, "maul": 3 / 25, "axe, bonus on every hit": 39 / 100}


def poking(skill):
    return Bout([fighter(0, 0, {"melee": skill}, melee={"damage": 1})], [dummy(1, 0)])


def faces(skill):
    return {name: count for name, count in zip(NAMES, DEGREES[skill], strict=True) if count}


def swinging(name):
    """At a target with 11 HP."""
    skill, dice, strength, armor, switch = ATTACKS[name]
    hero = fighter(0, 0, {"melee": skill}, melee={"damage": dice}, str=strength)
    return Bout([hero], [dummy(1, 0, siz=50, armor=armor)], rules={"damage_bonus": switch})


@pytest.mark.parametrize("skill", DEGREES)
def test_the_odds_of_each_degree(skill):
    odds = poking(skill).odds(lambda t: degrees(drain(t.fight))[0], party_0="attack:0")
    assert odds == pytest.approx({name: n / 100 for name, n in faces(skill).items()}, abs=1e-12)


@pytest.mark.parametrize("skill", DEGREES)
def test_rolling_every_face_gives_the_same_degrees(skill):
    # Enumeration branches on degrees and never rolls a face, so this is a separate path.
    t, counts = poking(skill), Counter()
    for face in range(1, 101):
        t.restart([1, 2])
        counts.update(degrees(t.do(HERO, "attack:0", face)))
    assert counts == faces(skill)


@pytest.mark.parametrize("name", ATTACKS)
def test_the_odds_of_each_damage_after_armor(name):
    odds = swinging(name).odds(lambda t: 11 - t[FOE].health, party_0="attack:0")
    assert odds == pytest.approx(DAMAGE[name], abs=1e-12)


@pytest.mark.parametrize("name", ATTACKS)
def test_the_odds_of_a_major_wound(name):
    odds = swinging(name).odds(lambda t: ("con", 60) in checks(drain(t.fight)), party_0="attack:0")
    assert odds[True] == pytest.approx(MAJOR_WOUND[name], abs=1e-12)
