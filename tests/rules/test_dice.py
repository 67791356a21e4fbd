"""Every question to the dice: enumerated and sampled, against a count over the raw faces."""

import itertools
import math
from collections import Counter, defaultdict

import icepool
import numpy as np
import pytest

from affray.rules import dice
from affray.rules.errors import AffrayError
from affray.rules.terms import NOBODY
from tests.rules.raw.kit import HIT, at, fight, within_error
from tests.table import Table, scenario

TRIALS = 2000
TWO_DICE = Counter(a + b for a in range(1, 7) for b in range(1, 7))


@pytest.fixture
def state():
    """A fight with room for many entrants."""
    return fight({"zone": [[0, 0], [7, 4]], "count": 30, "health": 1}, at(8)).fight


def enumerated(state, ask):
    answers, odds = [], defaultdict(float)
    for chance in dice.outcomes(state, lambda: answers.append(ask())):
        odds[answers[-1]] += chance
    return dict(odds)


def check(state, ask, expected):
    expected = {answer: chance for answer, chance in expected.items() if chance}
    assert enumerated(state, ask) == pytest.approx(expected, abs=1e-12)
    counts = Counter(ask() for _ in range(TRIALS))
    assert counts.keys() <= expected.keys()
    # Rare answers are pooled, as the normal approximation does not hold for them singly.
    rare = [answer for answer, chance in expected.items() if chance * TRIALS < 10]
    for group in [rare, *([answer] for answer in expected if answer not in rare)]:
        share, chance = sum(counts[a] for a in group) / TRIALS, sum(expected[a] for a in group)
        assert within_error(share, chance, TRIALS), group


def over_throws(count, answer):
    """The odds of `answer(totals)` over `count` throws of 2d6."""
    odds = defaultdict(float)
    for totals in itertools.product(TWO_DICE, repeat=count):
        odds[answer(totals)] += math.prod(TWO_DICE[total] for total in totals) / 36**count
    return odds


def enter(state, bonuses, ranks=0):
    entrants = state.entrants[: len(bonuses)]
    entrants["who"], entrants["bonus"], entrants["rank"] = range(len(bonuses)), bonuses, ranks
    return entrants


def odds_of(die):
    return {outcome: ways / die.denominator() for outcome, ways in die.items()}


@pytest.mark.parametrize(
    ("bonus", "target"), [(0, 7), (-1, 10), (3, 6), (4, 6), (0, 13), (20, 2), (-20, 40)]
)
def test_reaches(state, bonus, target):
    expected = over_throws(1, lambda totals: totals[0] + bonus >= target)
    check(state, lambda: bool(dice.reaches(state, bonus, target)), expected)
    assert dice.chance_to_reach(bonus, target) == pytest.approx(expected[True])


@pytest.mark.parametrize(
    "bonuses", [(2,), (0, 0), (3, -1), (10, 0), (11, 0), (1, 0, 1), (0, 2, -1, 1)]
)
def test_contest(state, bonuses):
    def winner(throws):
        totals = [throw + bonus for throw, bonus in zip(throws, bonuses, strict=True)]
        return totals.index(max(totals)) if totals.count(max(totals)) == 1 else NOBODY

    enter(state, bonuses)
    check(state, lambda: int(dice.contest(state, len(bonuses))), over_throws(len(bonuses), winner))


@pytest.mark.parametrize(
    ("bonus", "chasers"),
    [
        (0, (0,)),
        (2, (-1,)),
        (10, (0,)),
        (11, (0,)),
        (0, (11,)),
        (1, (0, 2)),
        (0, (1, -1, 0)),
        (0, (-11, 0)),
    ],
)
def test_outruns_and_who_wins(state, bonus, chasers):
    def answer(throws):
        runner = throws[0] + bonus
        totals = [throw + bonus for throw, bonus in zip(throws[1:], chasers, strict=True)]
        lead = (runner > max(totals)) - (runner < max(totals))
        return lead, *(total > runner for total in totals)

    def ask():
        return int(dice.outruns(state, bonus, len(chasers))), *map(bool, entrants["won"])

    entrants = enter(state, chasers)
    check(state, ask, over_throws(1 + len(chasers), answer))


TOPS = [(50,), (1, 10, 25, 50, 99), (1, 0, 2, 5, 95), (1, 24, 60, 120, 99), (-5, 0), (100,)]


def rung_of(face, tops):
    return next((k for k, top in enumerate(tops) if face <= top), len(tops))


@pytest.mark.parametrize("tops", TOPS)
def test_rung(state, tops):
    ways = Counter(rung_of(face, tops) for face in range(1, 101))
    check(state, lambda: int(dice.rung(state, tops)), {k: n / 100 for k, n in ways.items()})
    for face in range(1, 101):
        with dice.given(state, [face]):
            assert dice.rung(state, tops) == rung_of(face, tops)


@pytest.mark.parametrize(("count", "sides"), [(1, 1), (1, 3), (1, 100), (2, 6), (3, 4), (5, 2)])
def test_total(state, count, sides):
    check(state, lambda: int(dice.total(state, count, sides)), odds_of(count @ icepool.d(sides)))


@pytest.mark.parametrize(
    ("text", "die"),
    [
        ("7", icepool.Die([7])),
        ("1d8+7", icepool.d8 + 7),
        ("2d6-1d4+7", 2 @ icepool.d6 - icepool.d4 + 7),
        ("1d3+1d4-2d2+7", icepool.d(3) + icepool.d4 - 2 @ icepool.d(2) + 7),
    ],
)
def test_rolled(text, die):
    sheet = {"str": 50, "con": 50, "siz": 50, "dex": 10}
    party, foes = {**sheet, "at": [0, 0], "melee": {"damage": text}}, {**sheet, "at": [8, 0]}
    state = Table(scenario([party], [foes], ruleset="percentile")).fight
    (index,) = np.flatnonzero(state.rolls["plus"] == 7)
    check(state, lambda: int(dice.rolled(state, index)), odds_of(die))


@pytest.mark.parametrize("n", [1, 2, 3, 7])
def test_pick(state, n):
    check(state, lambda: dice.pick(state, dice.Stream.RULES, n), dict.fromkeys(range(n), 1 / n))


def order_after(shake, state, bonuses, ranks=0):
    entrants = enter(state, bonuses, ranks)
    shake(state, len(bonuses))
    return tuple(entrants["who"].tolist())


@pytest.mark.parametrize("n", [0, 1, 2, 3, 4])
def test_shuffle(state, n):
    expected = dict.fromkeys(itertools.permutations(range(n)), 1 / math.factorial(n))
    check(state, lambda: order_after(dice.shuffle, state, [0] * n), expected)


def line_up_odds(bonuses, ranks):
    """Over every set of d100 faces, and every way that chance could break the last ties."""
    n, odds = len(bonuses), defaultdict(float)
    faces = np.ix_(*[np.arange(1, 101)] * n)
    for luck in itertools.permutations(range(n)):
        keys = [((faces[k] + bonuses[k]) * 100 - ranks[k]) * 10 + luck[k] for k in range(n)]
        for order in itertools.permutations(range(n)):
            holds = math.prod(keys[a] < keys[b] for a, b in itertools.pairwise(order))
            odds[order] += np.mean(holds) / math.factorial(n)
    return odds


@pytest.mark.parametrize(
    ("bonuses", "ranks"),
    [
        ((0, 0), (10, 10)),
        ((0, 0), (10, 12)),
        ((-24, -20), (12, 10)),
        ((0, 99), (3, 18)),
        ((0, 100), (3, 18)),
        ((0, 0, 0), (9, 14, 9)),
        ((-30, 0, -30), (15, 7, 15)),
        ((5, -40, 0), (3, 2, 1)),
    ],
)
def test_line_up(state, bonuses, ranks):
    expected = line_up_odds(bonuses, ranks)
    check(state, lambda: order_after(dice.line_up, state, bonuses, ranks), expected)


@pytest.mark.parametrize("n", [2, 12, 13, 30])
def test_line_up_sorts_given_faces_by_total_and_then_by_rank(state, n):
    rng = np.random.default_rng(n)
    faces, bonuses, ranks = rng.integers(1, 9, n), rng.integers(-9, 1, n), rng.permutation(n)
    with dice.given(state, faces.tolist()):
        order = order_after(dice.line_up, state, bonuses, ranks)
    assert list(order) == sorted(range(n), key=lambda k: (faces[k] + bonuses[k], -ranks[k]))


def test_later_questions_may_depend_on_earlier_answers(state):
    def ask():
        return int(dice.total(state, 1, 4)) if dice.reaches(state, 0, 8) else 0

    check(state, ask, {0: 21 / 36, **dict.fromkeys(range(1, 5), 15 / 36 / 4)})


def test_a_pick_uses_up_no_given_roll(state):
    with dice.given(state, [5]):
        dice.pick(state, dice.Stream.RULES, 6)
        assert dice.total(state, 1, 6) == 5


def test_a_policys_coin_flips_do_not_shift_the_dice(state):
    other = state.copy()
    for _ in range(20):
        dice.pick(other, dice.Stream.POLICY, 2)
        assert dice.total(other, 1, 100) == dice.total(state, 1, 100)


def test_enumeration_leaves_the_fight_and_its_dice_as_they_were():
    table, twin = (fight(at(2), at(5)) for _ in range(2))
    assert len(table.odds(lambda t: t["foes_0"].health, party_0="attack:0")) == 2
    assert np.array_equal(table.fight.block, twin.fight.block)
    assert table.play(party_0="attack:0") == twin.play(party_0="attack:0")


def test_an_enumeration_that_is_broken_off_puts_the_fight_back():
    table = fight(at(2), at(5))
    before = table.fight.block.copy()
    with pytest.raises(ZeroDivisionError):
        table.odds(lambda t: 1 / 0, party_0="attack:0")
    assert np.array_equal(table.fight.block, before)


@pytest.mark.parametrize(
    ("rolls", "message"),
    [
        ([], "more than the 0"),
        ([6, 6, 6], "more than the 3"),
        ([6, 6, 6, 6, 6], "only 4 of the 5"),
        ([6, 6, 7, 6], "Roll 3 is 7, but it is a d6"),
        ([6, 6, 6, 0], "No die shows 0"),
        ([6, 6, 6, -1], "No die shows -1"),
        ([6, 6, 6, 101], "No die shows 101"),
        ([6, 6, 6, 2.5], "No die shows 2.5"),
        ([6, 6, 6, "6"], "No die shows '6'"),
        ([1] * 5000, "At most"),
    ],
)
def test_rolls_that_do_not_fit_are_refused_and_nothing_is_played(rolls, message):
    table, twin = (fight(at(2, health=2), at(5, health=2)) for _ in range(2))
    charge = {"party_0": "attack:0", "foes_0": "attack:0"}
    with pytest.raises(AffrayError, match=message):
        table.play(rolls, **charge)
    assert np.array_equal(table.fight.block, twin.fight.block)
    assert table.events == []
    assert table.play(HIT * 2, **charge) == twin.play(HIT * 2, **charge)
