"""Whom slot K means: member K of a small side, and the Kth nearest of a large one.

Nearest is by straight line. The roster breaks ties, because slots may not roll.
"""

from typing import Any

from affray.rules.census import (
    EMPTY,
    FARTHEST,
    MAX_SIDE,
    PLACE_BITS,
    RUNNING,
    box_of,
    gaps_from,
    groups_of,
    measure_gaps,
    offsets_from,
    regroup,
)
from affray.rules.fight import Fight
from affray.rules.jit import Span, inlined, kernel, part, prefetch
from affray.rules.jit.lanes import (
    LANES,
    bits,
    greatest,
    lane_numbers,
    lanes,
    least,
    lowest,
    lowest_bit,
    put,
)
from affray.rules.terms import MAX_SLOTS, NOBODY, Fate

_FIRST_LOOK = 32  # as a squared distance, how far past the nearest group


@inlined
def slots_of(fight: Fight, i: int, side: int) -> Span:
    """Who is in each of combatant i's slots for this side."""
    if fight.teams[side]["count"] > MAX_SLOTS:
        return part(fight.nearest, (2 * i + side) * MAX_SLOTS, fight.setup["slots"])
    return part(fight.rosters, side * MAX_SLOTS, fight.setup["slots"])


@inlined
def in_slot(fight: Fight, i: int, side: int, k: int) -> int:
    return slots_of(fight, i, side)[k]


@inlined
def _ranks(squared: Any, place: Any) -> Any:
    return least(squared, FARTHEST) << PLACE_BITS | place


@inlined
def _fill_slots(fight: Fight, i: int, side: int, first: int, stride: int) -> None:
    slots, leader = slots_of(fight, i, side), fight.teams[side]["first"]
    for k in range(MAX_SLOTS):
        rank = fight.ranks[first + k * stride]
        slots[k] = NOBODY if rank == EMPTY else leader + (rank & MAX_SIDE - 1)


@inlined
def _rank_group(fight: Fight, i: int, side: int, g: int) -> Any:
    dx, dy = offsets_from(fight, i, g)
    marks, places = lanes(fight.marks, g * LANES), lanes(fight.lineup, g * LANES)
    # Runners' anchors must not crowd out anyone who is in reach, at a squared distance of 2.
    rank = _ranks(dx * dx + dy * dy + (marks & RUNNING), places - fight.teams[side]["first"])
    worst_fate = Fate.DYING if side == fight.units[i]["side"] else Fate.STANDING
    return greatest(rank, (marks > 4 * worst_fate + RUNNING) * EMPTY)


@inlined
def _eighth(fight: Fight, ranks: Any) -> int:
    put(fight.ranks, 0, ranks)
    beaten_by = lane_numbers() * 0
    for lane in range(LANES):
        beaten_by = beaten_by + (ranks > fight.ranks[lane])
    return min(lowest(greatest(ranks, (beaten_by < MAX_SLOTS - 1) * EMPTY)), EMPTY - 1)


@inlined
def _list_near(fight: Fight, i: int, side: int) -> int:
    """Put in `candidates` the ranks of the nearest eight, and of a few more. Returns how many."""
    groups, best, ranked = groups_of(fight, side), lane_numbers() * 0 + EMPTY, 0
    limit = min((gaps_from(fight, i, groups) >> PLACE_BITS) + _FIRST_LOOK, FARTHEST)
    searched, bound, found = -1, EMPTY, 0
    while searched < limit:  # in widening rings
        for start in range(groups.start, groups.stop, LANES):
            gaps = lanes(fight.gaps, start)
            near = bits((gaps > searched) & (gaps <= limit))
            while near:
                rank = _rank_group(fight, i, side, start + lowest_bit(near))
                put(fight.candidates, ranked, rank)
                best, ranked, near = least(best, rank), ranked + LANES, near & near - 1
        bound = _eighth(fight, best)
        searched, limit = limit, min(bound >> PLACE_BITS, 4 * limit, FARTHEST)
    for start in range(0, ranked, LANES):
        near = bits(lanes(fight.candidates, start) <= bound)
        while near:
            fight.candidates[found] = fight.candidates[start + lowest_bit(near)]
            near, found = near & near - 1, found + 1
    return found


@kernel
def look_around(fight: Fight, i: int) -> None:
    """Fill one combatant's slots, with foes on their feet and allies who have a body."""
    for side in range(2):
        if fight.teams[side]["count"] <= MAX_SLOTS:
            continue
        found = _list_near(fight, i, side)
        put(fight.ranks, 0, lane_numbers() * 0 + EMPTY)
        for start in range(0, found, LANES):  # each one's slot is the number who are nearer
            rank, slot = lanes(fight.candidates, start), lane_numbers() * 0
            for other in range(found):
                slot = slot + (rank > fight.candidates[other])
            put(fight.ranks, LANES, least(slot, MAX_SLOTS))
            for lane in range(min(found - start, LANES)):
                fight.ranks[fight.ranks[LANES + lane]] = fight.candidates[start + lane]
        _fill_slots(fight, i, side, 0, 1)
        for k in range(MAX_SLOTS):
            prefetch(fight.units, max(in_slot(fight, i, side, k), 0), 1)


@kernel
def bring_into_view(fight: Fight, i: int, j: int) -> None:
    """Give j the last of i's slots if it has none."""
    slots, listed = slots_of(fight, i, fight.units[j]["side"]), False
    for k in range(len(slots)):
        listed |= slots[k] == j
    if not listed:
        slots[len(slots) - 1] = j


@kernel
def _compare_with(fight: Fight, own: int, g: int, first: int) -> int:
    """Offer group g to all of a group at once. Returns the squared distance that all now beat."""
    x, y = lanes(fight.xs, own * LANES), lanes(fight.ys, own * LANES)
    last = lanes(fight.ranks, (MAX_SLOTS - 1) * LANES)
    for other in range(g * LANES, g * LANES + fight.headcounts[g]):
        dx, dy = x - fight.xs[other], y - fight.ys[other]
        rank = _ranks(dx * dx + dy * dy, fight.lineup[other] - first)
        for k in range(MAX_SLOTS):
            held = lanes(fight.ranks, k * LANES)
            last = least(held, rank)
            put(fight.ranks, k * LANES, last)
            rank = greatest(held, rank)
    return -lowest((0 - last) * (lane_numbers() < fight.headcounts[own])) >> PLACE_BITS


@kernel
def _search(fight: Fight, g: int, side: int, last_group: int) -> None:
    first, first_group = fight.teams[side]["first"], groups_of(fight, side).start
    for k in range(MAX_SLOTS):
        put(fight.ranks, k * LANES, lane_numbers() * 0 + EMPTY)
    nearest = measure_gaps(fight, box_of(fight, g), range(first_group, last_group))
    if first_group < last_group:
        closest = g if first_group <= g < last_group else nearest & MAX_SIDE - 1
        bound = _compare_with(fight, g, closest, first)
        for start in range(first_group, last_group, LANES):
            near = bits(lanes(fight.gaps, start) <= min(bound, FARTHEST))
            while near:
                other, near = start + lowest_bit(near), near & near - 1
                if other != closest and fight.gaps[other] <= bound:
                    bound = _compare_with(fight, g, other, first)
    for lane in range(fight.headcounts[g]):
        _fill_slots(fight, fight.lineup[g * LANES + lane], side, lane, LANES)


@inlined
def _count_heads(fight: Fight, side: int) -> int:
    """Returns the first of its groups in which nobody has a body."""
    groups, bodies = groups_of(fight, side), regroup(fight, side)
    for g in groups:
        fight.headcounts[g] = min(bodies - (g - groups.start) * LANES, LANES)
    return groups.start + (bodies + LANES - 1) // LANES


@kernel
def all_look_around(fight: Fight) -> None:
    """Fill everyone's slots with whoever has a body. Neighbours search together."""
    ends = _count_heads(fight, 0), _count_heads(fight, 1)
    for g in range(ends[1]):
        for side in range(2):
            if fight.headcounts[g] > 0 and fight.teams[side]["count"] > MAX_SLOTS:
                _search(fight, g, side, ends[side])
