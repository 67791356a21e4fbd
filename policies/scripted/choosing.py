"""Picking the best of several actions. Ties go to the side's own dice, so no order is favoured."""

import numpy as np

from affray.rules.dice import Stream, pick
from affray.rules.fight import Fight
from affray.rules.jit import Span, inlined, named

NOTHING = -1
_EVEN = 1e-9
_EIGHT = np.dtype([("flags", np.int64)])


@inlined
def toss(fight: Fight, i: int, n: int) -> int:
    return pick(fight, Stream.POLICY + fight.units[i]["side"], n)


@inlined
def open_ballot(fight: Fight, floor: float) -> None:
    """Only actions worth more than `floor` will be listed."""
    fight.mind["listed"], fight.mind["best"] = 0, floor + 2 * _EVEN


@inlined
def offer(fight: Fight, action: int, value: float) -> None:
    mind = fight.mind
    place = 0 if value > mind["best"] + _EVEN else mind["listed"]
    fight.shortlist[place] = action
    mind["listed"] = place + int(value >= mind["best"] - _EVEN)
    mind["best"] = max(mind["best"], value)


@inlined
def elect(fight: Fight, i: int) -> int:
    listed = fight.mind["listed"]
    return fight.shortlist[toss(fight, i, listed)] if listed else NOTHING


@inlined
def count_legal(mask: Span) -> int:
    count = np.int32(0)
    for action in range(len(mask)):
        count = np.int32(count + mask[action])
    return int(count)


@inlined
def nth_legal(mask: Span, n: int) -> int:
    """Eight flags at a time, and without a branch that depends on `n`."""
    start = passed = seen = 0
    for word in range(len(mask) // 8):
        flags = named(mask, 8 * word, _EIGHT)["flags"]
        seen += np.multiply(flags, 0x0101010101010101) >> 56
        start, passed = (8 * word + 8, seen) if seen <= n else (start, passed)
    action = start
    for k in range(8):
        passed += int(np.int64(mask[min(start + k, len(mask) - 1)]))
        action += int(passed <= n)
    return action
