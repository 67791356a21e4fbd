"""Picking the best of several actions. Ties go to the side's own dice, so no order is favoured."""

from affray.rules.dice import Stream, pick
from affray.rules.fight import Fight
from affray.rules.jit import Span, inlined
from affray.rules.jit.lanes import LANES, bits, count_bits, lanes

NOTHING = -1
_EVEN = 1e-9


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
def _legal_from(mask: Span, start: int) -> int:
    """A bit for each of the 48 actions from `start` on."""
    found = 0
    for chunk in range(3):
        wanted = start + chunk * LANES
        at = min(wanted, len(mask) - LANES)
        found |= bits(lanes(mask, at)) >> min(wanted - at, LANES) << chunk * LANES
    return found


@inlined
def any_legal(fight: Fight, i: int, mask: Span) -> int:
    """Evenly, and with no branch that depends on the draw."""
    count = 0
    for start in range(0, len(mask), 3 * LANES):
        fight.shortlist[start // (3 * LANES)] = count
        count += count_bits(_legal_from(mask, start))
    n, word = toss(fight, i, max(count, 1)), 0
    for later in range(1, (len(mask) - 1) // (3 * LANES) + 1):
        word += int(fight.shortlist[later] <= n)
    n, action = n - fight.shortlist[word], word * 3 * LANES
    found = _legal_from(mask, action)
    for width in (32, 16, 8, 4, 2, 1):
        lower = count_bits(found & (1 << width) - 1)
        skip = -int(lower <= n)
        found, n, action = found >> (width & skip), n - (lower & skip), action + (width & skip)
    return action
