"""All chance. The rules ask questions, and one of three sources answers.

Random and given dice roll faces. Enumeration branches on the answers, with their exact odds: it
replays a path through `script`, and `next_branch` steps to the next path like an odometer.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from affray.rules.errors import AffrayError
from affray.rules.fight import Fight
from affray.rules.jit import Term, clear, inlined, kernel, part
from affray.rules.terms import NOBODY


class Source(Term):
    RANDOM = 0
    GIVEN = 1
    ENUMERATED = 2


class Stream(Term):
    """Separate, so that a policy's coin flips do not shift the dice."""

    SETUP = 0
    RULES = 1
    POLICY = 2  # plus the side


# SplitMix64. The ufuncs wrap round silently in Python too, where the operators would warn.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@inlined
def scramble(value: Any, count: Any) -> Any:
    """The `count`th number of the sequence that `value` seeds."""
    z = np.add(value, np.multiply(np.uint64(count), _GOLDEN))
    z = np.multiply(z ^ z >> np.uint64(30), _MIXERS[0])
    z = np.multiply(z ^ z >> np.uint64(27), _MIXERS[1])
    return z ^ z >> np.uint64(31)


@inlined
def seed_streams(fight: Fight, key: Any) -> None:
    for stream in range(len(fight.streams)):
        fight.streams[stream] = scramble(key, stream)


@inlined
def _draw(fight: Fight, stream: int, n: int) -> int:
    state = fight.streams[stream]
    fight.streams[stream] = np.add(state, _GOLDEN)
    return int(np.int64(scramble(state, 1) >> np.uint64(32)) * n >> 32)


@kernel
def _given(fight: Fight, sides: int) -> int:
    dice = fight.dice
    if dice["used"] == dice["length"]:
        dice["short"] = 1
        return 1 + _draw(fight, Stream.RULES, sides)
    face = fight.script[dice["used"]]
    dice["used"] += 1
    if not 1 <= face <= sides and not dice["misfit"]:
        dice["misfit"], dice["misfit_sides"] = dice["used"], sides
    return min(max(face, 1), sides)


@inlined
def _face(fight: Fight, sides: int) -> int:
    if fight.dice["source"] == Source.GIVEN:
        return _given(fight, sides)
    return 1 + _draw(fight, Stream.RULES, sides)


@inlined
def _two_dice(fight: Fight) -> int:
    return _face(fight, 6) + _face(fight, 6)


@inlined
def _enumerating(fight: Fight) -> bool:
    return fight.dice["source"] == Source.ENUMERATED


@kernel
def _fork(fight: Fight, n: int) -> int:
    dice = fight.dice
    depth = dice["used"]
    if depth == len(fight.script):
        dice["short"] = 1
        return 0
    if depth == dice["length"]:
        fight.script[depth], fight.widths[depth] = 0, n
        dice["length"] += 1
    dice["used"] += 1
    return fight.script[depth]


@kernel
def _branch(fight: Fight, n: int) -> int:
    """Take one of the first `n` outcomes in `odds` that can happen."""
    possible, whole = 0, 0.0
    for outcome in range(n):
        possible += int(fight.odds[outcome] > 0)
        whole += fight.odds[outcome]
    skip = _fork(fight, possible)
    outcome = 0
    while skip > 0 or fight.odds[outcome] <= 0:
        skip -= int(fight.odds[outcome] > 0)
        outcome += 1
    fight.dice["chance"] *= fight.odds[outcome] / whole
    return outcome


@inlined
def first_branch(fight: Fight) -> None:
    fight.dice["used"], fight.dice["length"], fight.dice["chance"] = 0, 0, 1.0


@inlined
def ways_like_this(fight: Fight) -> float:
    """How many paths there would be if all forked as this one did."""
    ways = 1.0
    for depth in range(fight.dice["length"]):
        ways *= fight.widths[depth]
    return ways


@kernel
def next_branch(fight: Fight) -> bool:
    """Move on to the next path, if one is left."""
    dice = fight.dice
    dice["used"], dice["chance"] = 0, 1.0
    while dice["length"] > 0:
        last = dice["length"] - 1
        fight.script[last] += 1
        if fight.script[last] < fight.widths[last]:
            return True
        dice["length"] = last
    return False


_THROWS = np.add.outer(np.arange(1, 7), np.arange(1, 7))
_BELOW = np.array([np.count_nonzero(total > _THROWS) for total in range(14)])


@inlined
def _ways_below(total: int) -> int:
    """Of the 36 throws of 2d6."""
    return _BELOW[min(max(total, 0), 13)]


@inlined
def chance_to_reach(bonus: int, target: int) -> float:
    return (36 - _ways_below(target - bonus)) * (1 / 36)


@inlined
def pick(fight: Fight, stream: int, n: int) -> int:
    """One of `n`, evenly. No die at the table decides this, so it uses up no given roll."""
    if n == 1:
        return 0
    if _enumerating(fight):
        fight.dice["chance"] /= n
        return _fork(fight, n)
    return _draw(fight, stream, n)


@kernel
def weighted(fight: Fight, stream: int, n: int) -> int:
    """One of `n`, in proportion to the weights in `odds`, of which one must be above 0."""
    if _enumerating(fight):
        return _branch(fight, n)
    whole = 0.0
    for outcome in range(n):
        whole += fight.odds[outcome]
    left, chosen = whole * (_draw(fight, stream, 1 << 30) + 0.5) / (1 << 30), 0
    for outcome in range(n):
        if left >= 0 and fight.odds[outcome] > 0:
            left, chosen = left - fight.odds[outcome], outcome
    return chosen


@inlined
def reaches(fight: Fight, bonus: int, target: int) -> bool:
    """Does 2d6 + bonus meet or beat the target?"""
    if _enumerating(fight):
        fight.odds[0] = _ways_below(target - bonus)
        fight.odds[1] = 36 - fight.odds[0]
        return _branch(fight, 2) == 1
    fight.dice["shown"] = _two_dice(fight)
    return fight.dice["shown"] + bonus >= target


@kernel
def contest(fight: Fight, n: int) -> int:
    """Which of the first `n` entrants has the single highest 2d6 + bonus? Nobody, on a tie."""
    if _enumerating(fight):
        return _branch_contest(fight, n)
    winner, best = NOBODY, -(1 << 30)
    for k in range(n):
        entrant = fight.entrants[k]
        entrant["roll"] = _two_dice(fight)
        total = entrant["roll"] + entrant["bonus"]
        if total >= best:
            winner, best = k if total > best else NOBODY, total
    return winner


@kernel
def _branch_contest(fight: Fight, n: int) -> int:
    tie = 1.0
    for k in range(n):
        fight.odds[k] = 0.0
        for shown in range(2, 13):
            chance = (6 - abs(shown - 7)) / 36
            total = shown + fight.entrants[k]["bonus"]
            for rival in range(n):
                if rival != k:
                    chance *= _ways_below(total - fight.entrants[rival]["bonus"]) / 36
            fight.odds[k] += chance
        tie -= fight.odds[k]
    fight.odds[n] = tie if tie > 1e-12 else 0.0
    winner = _branch(fight, n + 1)
    return winner if winner < n else NOBODY


@kernel
def outruns(fight: Fight, bonus: int, n: int) -> int:
    """One 2d6 + bonus against `n` entrants: 1 if it beats the best, 0 on a tie, -1 if it loses.

    Each entrant who beats it is marked `won`.
    """
    if _enumerating(fight):
        return _branch_outruns(fight, bonus, n)
    fight.dice["shown"] = _two_dice(fight)
    lead = 1
    for k in range(n):
        entrant = fight.entrants[k]
        entrant["roll"] = _two_dice(fight)
        margin = fight.dice["shown"] + bonus - entrant["roll"] - entrant["bonus"]
        entrant["won"] = margin < 0
        lead = min(lead, margin)
    return max(lead, -1)


@kernel
def _branch_outruns(fight: Fight, bonus: int, n: int) -> int:
    # By the runner's throw: its chance given the branches so far, and that of beating everyone.
    likely, clean = part(fight.odds, 2, 13), part(fight.odds, 15, 13)
    for shown in range(2, 13):
        likely[shown] = clean[shown] = 6 - abs(shown - 7)
    beaten = False
    for k in range(n):
        entrant = fight.entrants[k]
        edge = bonus - entrant["bonus"]
        fight.odds[0] = fight.odds[1] = 0.0
        for shown in range(2, 13):
            fight.odds[0] += likely[shown] * _ways_below(shown + edge + 1)
            fight.odds[1] += likely[shown] * (36 - _ways_below(shown + edge + 1))
        entrant["won"] = _branch(fight, 2)
        beaten = beaten or entrant["won"] == 1
        for shown in range(2, 13):
            no_higher = _ways_below(shown + edge + 1)
            likely[shown] *= (36 - no_higher if entrant["won"] else no_higher) / 36
            clean[shown] *= _ways_below(shown + edge) / 36
    if beaten:
        return -1
    fight.odds[0] = fight.odds[1] = 0.0
    for shown in range(2, 13):
        fight.odds[0] += likely[shown] - clean[shown]
        fight.odds[1] += clean[shown]
    return _branch(fight, 2)


@kernel
def rung(fight: Fight, tops: tuple[int, ...]) -> int:
    """The first of these numbers that a d100 does not exceed, or one past the last."""
    if _enumerating(fight):
        covered = 0
        for k in range(len(tops)):
            fight.odds[k] = max(min(tops[k], 100) - covered, 0)
            covered = max(covered, min(tops[k], 100))
        fight.odds[len(tops)] = 100 - covered
        return _branch(fight, len(tops) + 1)
    fight.dice["shown"] = _face(fight, 100)
    for k in range(len(tops)):
        if fight.dice["shown"] <= tops[k]:
            return k
    return len(tops)


@kernel
def total(fight: Fight, count: int, sides: int) -> int:
    """The sum of `count` dice."""
    if not _enumerating(fight):
        shown = 0
        for _ in range(count):
            shown += _face(fight, sides)
        return shown
    fight.odds[0] = 1.0
    for die in range(count):
        widest = die * (sides - 1)
        for above in range(widest + sides - 1, -1, -1):
            chance = 0.0
            for before in range(max(above - sides + 1, 0), min(above, widest) + 1):
                chance += fight.odds[before]
            fight.odds[above] = chance / sides
    return count + _branch(fight, count * (sides - 1) + 1)


@kernel
def rolled(fight: Fight, index: int) -> int:
    """One of the scenario's dice expressions, such as 1d8+1."""
    roll = fight.rolls[index]
    shown = int(roll["plus"])
    for term in range(len(roll["counts"])):
        count = roll["counts"][term]
        if count:
            shown += total(fight, abs(count), roll["sides"][term]) * (1 if count > 0 else -1)
    return shown


@kernel
def shuffle(fight: Fight, n: int) -> None:
    """Put the first `n` entrants in any order."""
    entrants = fight.entrants
    for k in range(n - 1):
        other = k + pick(fight, Stream.RULES, n - k)
        entrants[n] = entrants[k]
        entrants[k] = entrants[other]
        entrants[other] = entrants[n]


@kernel
def line_up(fight: Fight, n: int) -> None:
    """Order `n` entrants by lowest d100 + bonus, then by highest rank, then by chance."""
    entrants = fight.entrants
    if _enumerating(fight):
        shuffle(fight, n)
        fight.dice["chance"] *= _weight_of_order(fight, n)
        return
    for k in range(n):
        entrant = entrants[k]
        entrant["roll"] = _face(fight, 100)
        place = int(entrant["roll"] + entrant["bonus"]) * 2048 - int(entrant["rank"])
        entrant["key"] = place << 30 | _draw(fight, Stream.RULES, 1 << 30)
    gap = n
    while gap > 1:  # Shell sort
        gap = gap // 3 if gap > 12 else 1
        for k in range(gap, n):
            entrants[n] = entrants[k]
            place = k
            while place >= gap and entrants[place - gap]["key"] > entrants[n]["key"]:
                entrants[place] = entrants[place - gap]
                place -= gap
            entrants[place] = entrants[n]


@kernel
def _weight_of_order(fight: Fight, n: int) -> float:
    """The chance of the entrants' present order, as a multiple of an even shuffle's."""
    entrants = fight.entrants
    # The chance that the first k are in order, with the last of them below, or on, this total.
    below, on = part(fight.odds, 0, n + 1), part(fight.odds, n + 1, n + 1)
    clear(below)
    below[0] = 1.0
    lowest = highest = entrants[0]["bonus"]
    for k in range(n):
        lowest, highest = min(lowest, entrants[k]["bonus"]), max(highest, entrants[k]["bonus"])
    for result in range(lowest + 1, highest + 101):
        for k in range(1, n + 1):
            on[k], rank, tied = 0.0, entrants[k - 1]["rank"], 1.0
            for first in range(k - 1, -1, -1):  # entrants first..k-1 tie in every way
                entrant = entrants[first]
                if entrant["rank"] != rank or not 1 <= result - entrant["bonus"] <= 100:
                    break
                tied /= 100 * (k - first)
                outranked = first > 0 and entrants[first - 1]["rank"] > rank
                on[k] += tied * (below[first] + (on[first] if outranked else 0.0))
        for k in range(1, n + 1):
            below[k] += on[k]
    weight = below[n]
    for k in range(2, n + 1):
        weight *= k
    return weight


@contextmanager
def _source(fight: Fight, source: Source, length: int) -> Iterator[None]:
    dice = fight.dice
    dice["used"] = dice["short"] = dice["misfit"] = 0
    dice["source"], dice["length"], dice["chance"] = source, length, 1.0
    try:
        yield
    finally:
        dice["source"] = Source.RANDOM


@contextmanager
def given(fight: Fight, faces: Sequence[int]) -> Iterator[None]:
    """Use exactly these faces, one for each die. If they do not fit, undo what was played."""
    if len(faces) > len(fight.script):
        raise AffrayError(f"At most {len(fight.script)} rolls can be given at once.")
    if wrong := [face for face in faces if face not in range(1, 101)]:
        raise AffrayError(f"No die shows {wrong[0]!r}. Give each die's face, from 1 up.")
    fight.script[: len(faces)] = faces
    before, dice = fight.block.copy(), fight.dice
    with _source(fight, Source.GIVEN, len(faces)):
        yield
    if dice["misfit"]:
        number = dice["misfit"]
        problem = f"Roll {number} is {faces[number - 1]}, but it is a d{dice['misfit_sides']}"
    elif dice["short"]:
        problem = f"This needs more than the {len(faces)} rolls given"
    elif dice["used"] < len(faces):
        problem = f"This needs only {dice['used']} of the {len(faces)} rolls given"
    else:
        return
    fight.block[:] = before
    raise AffrayError(f"{problem}. Nothing was played.")


def enumerating(fight: Fight) -> AbstractContextManager[None]:
    """For compiled code that calls `first_branch` and `next_branch` itself."""
    return _source(fight, Source.ENUMERATED, 0)


def outcomes(fight: Fight, play: Callable[[], object]) -> Iterator[float]:
    """Run `play` once for each way that the dice can fall, and yield its chance.

    The fight shows that outcome until the next one, and is put back at the end.
    """
    before = fight.block.copy()
    with enumerating(fight):
        try:
            more = True
            while more:
                fight.block[:] = before
                play()
                if fight.dice["short"]:
                    raise AffrayError("This step asks the dice too often to be enumerated.")
                if fight.dice["chance"] > 0:
                    yield float(fight.dice["chance"])
                more = fight.dice["length"] > 0 and next_branch(fight)
        finally:
            fight.block[:] = before
