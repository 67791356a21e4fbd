"""Picking the best of several actions. Ties go to the side's own dice, so no order is favoured."""

from affray.rules.dice import Stream, pick
from affray.rules.fight import Fight
from affray.rules.jit import Span, inlined
from affray.rules.jit.lanes import FLAGS, count_bits, flag_bits

NOTHING = -1
_EVEN = 1e-9


@inlined
def toss(fight: Fight, i: int, n: int) -> int:
    side = int(i >= fight.teams[1]["first"])  # in a batch, its own record is seldom in the cache
    return pick(fight, Stream.POLICY + side, n)


@inlined
def start_ranking(fight: Fight, floor: float) -> None:
    """Only actions worth more than `floor` will be listed."""
    fight.mind["listed"], fight.mind["best"] = 0, floor + 2 * _EVEN


@inlined
def consider(fight: Fight, action: int, value: float) -> None:
    mind = fight.mind
    place = 0 if value > mind["best"] + _EVEN else mind["listed"]
    fight.shortlist[place] = action
    mind["listed"] = place + int(is_in_the_running(fight, value))
    mind["best"] = max(mind["best"], value)


@inlined
def is_in_the_running(fight: Fight, value: float) -> bool:
    return value >= fight.mind["best"] - _EVEN


@inlined
def pick_best(fight: Fight, i: int) -> int:
    listed = fight.mind["listed"]
    return fight.shortlist[toss(fight, i, listed)] if listed else NOTHING


@inlined
def any_legal(fight: Fight, i: int, mask: Span) -> int:
    """Evenly, and with no branch that depends on the draw."""
    last, count = len(mask) - FLAGS, 0
    tail = flag_bits(mask, last) >> -last % FLAGS  # without those that whole words cover
    for start in range(0, last, FLAGS):
        count += count_bits(flag_bits(mask, start))
    n = toss(fight, i, max(count + count_bits(tail), 1))
    found, action, passed = tail, last + -last % FLAGS, count
    for start in range(action - FLAGS, -1, -FLAGS):
        word = flag_bits(mask, start)
        earlier = -int(n < count)
        count -= count_bits(word)
        found ^= (found ^ word) & earlier
        action, passed = action - (FLAGS & earlier), passed - (passed - count & earlier)
    n -= passed
    for width in (24, 12, 6, 3, 1, 1):
        lower = count_bits(found & (1 << width) - 1)
        skip = -int(lower <= n)
        found, n, action = found >> (width & skip), n - (lower & skip), action + (width & skip)
    return action
