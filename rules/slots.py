"""Whom slot K means: member K of a small side, and the Kth nearest of a large one.

Nearest is by straight line. The roster breaks ties, because slots may not roll.
"""

from typing import Any

from affray.rules.fight import Fight, has_body, members
from affray.rules.jit import Record, Span, clear, inlined, kernel, part, prefetch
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

# A rank is a squared distance and then a place on the side, in one int32.
PLACE_BITS = 13
MAX_SIDE = 1 << PLACE_BITS
FARTHEST = (1 << 31 - PLACE_BITS) - 2
EMPTY = (1 << 31) - 1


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
def track(fight: Fight, i: int) -> None:
    """Note a change of cell, fate or running, for `look_around`."""
    if len(fight.census):
        count, cell = len(fight.units), fight.cells[fight.units[i]["cell"]]
        fight.census[i], fight.census[count + i] = cell["x"], cell["y"]
        fight.census[2 * count + i] = fight.units[i]["fate"]
        # Runners' anchors must not crowd out anyone who is in reach, at a squared distance of 2.
        fight.census[3 * count + i] = 3 if fight.units[i]["band"] else 0


@inlined
def offsets_from(fight: Fight, i: int, j: int) -> tuple[Any, Any]:
    """In a crowd that takes turns: from i to j and the fifteen who follow it."""
    census, count = fight.census, len(fight.units)
    return lanes(census, j) - census[i], lanes(census, count + j) - census[count + i]


@inlined
def _rank_side(fight: Fight, i: int, side: int) -> int:
    """Write its members' ranks in `lineup`. Returns one that the nearest eight do not exceed."""
    census, count = fight.census, len(fight.units)
    first, size = fight.teams[side]["first"], fight.teams[side]["count"]
    worst_fate = Fate.DYING if side == fight.units[i]["side"] else Fate.STANDING
    best = lane_numbers() * 0 + EMPTY
    for start in range(0, size, LANES):
        j, place = first + start, lane_numbers() + start
        dx, dy = offsets_from(fight, i, j)
        rank = _ranks(dx * dx + dy * dy + lanes(census, 3 * count + j), place)
        absent = (lanes(census, 2 * count + j) > worst_fate) | (place >= size)
        rank = greatest(rank, absent * EMPTY)
        put(fight.lineup, start, rank)
        best = least(best, rank)
    put(fight.ranks, 0, best)
    beaten_by = lane_numbers() * 0
    for lane in range(LANES):
        beaten_by = beaten_by + (best > fight.ranks[lane])
    return min(lowest(greatest(best, (beaten_by < MAX_SLOTS - 1) * EMPTY)), EMPTY - 1)


@kernel
def look_around(fight: Fight, i: int) -> None:
    """Fill one combatant's slots, with foes on their feet and allies who have a body."""
    for side in range(2):
        size = fight.teams[side]["count"]
        if size <= MAX_SLOTS:
            continue
        bound, found = _rank_side(fight, i, side), 0
        for start in range(0, size, LANES):
            near = bits(lanes(fight.lineup, start) <= bound)
            while near:
                fight.lineup[found] = fight.lineup[start + lowest_bit(near)]
                near, found = near & near - 1, found + 1
        put(fight.ranks, 0, lane_numbers() * 0 + EMPTY)
        for start in range(0, found, LANES):  # each one's slot is the number who are nearer
            rank, slot = lanes(fight.lineup, start), lane_numbers() * 0
            for other in range(found):
                slot = slot + (rank > fight.lineup[other])
            put(fight.ranks, LANES, least(slot, MAX_SLOTS))
            for lane in range(min(found - start, LANES)):
                fight.ranks[fight.ranks[LANES + lane]] = fight.lineup[start + lane]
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


@inlined
def _along_strips(fight: Fight, unit: Record) -> int:
    """The distance along a path that snakes through the map in strips 8 rows high."""
    cell, width = fight.cells[unit["cell"]], fight.board["width"]
    strip = cell["y"] >> 3
    return strip * width + (width - 1 - cell["x"] if strip & 1 else cell["x"])


@kernel
def _form_groups(fight: Fight, side: int, first_group: int) -> int:
    """Sort a side into `lineup`, in groups of `LANES` who stand close. Returns the next group."""
    length = (fight.board["height"] + 7 >> 3) * fight.board["width"]
    shift = 0
    while length >> shift > 4 * fight.teams[side]["count"]:
        shift += 1
    starts = part(fight.buckets, 0, (length >> shift) + 2)
    clear(starts)
    for i in members(fight, side):
        starts[(_along_strips(fight, fight.units[i]) >> shift) + 1] += has_body(fight.units[i])
    starts[0] = first_group * LANES
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    end = starts[len(starts) - 1]
    for i in members(fight, side):
        if has_body(fight.units[i]):
            bucket = _along_strips(fight, fight.units[i]) >> shift
            fight.lineup[starts[bucket]] = i
            starts[bucket] += 1
    last_group = (end + LANES - 1) // LANES
    for g in range(first_group, last_group):
        box = fight.boxes[g]
        box["left"] = box["top"] = EMPTY
        box["right"] = box["bottom"] = 0
        box["count"] = min(end - g * LANES, LANES)
        for lane in range(box["count"]):
            cell = fight.cells[fight.units[fight.lineup[g * LANES + lane]]["cell"]]
            fight.xs[g * LANES + lane], fight.ys[g * LANES + lane] = cell["x"], cell["y"]
            box["left"], box["right"] = min(box["left"], cell["x"]), max(box["right"], cell["x"])
            box["top"], box["bottom"] = min(box["top"], cell["y"]), max(box["bottom"], cell["y"])
        for edge, value in enumerate((box["left"], box["top"], box["right"], box["bottom"])):
            fight.edges[edge * len(fight.gaps) + g] = value
    return last_group


@kernel
def _compare_with(fight: Fight, own: int, g: int, first: int) -> int:
    """Offer group g to all of a group at once. Returns the squared distance that all now beat."""
    x, y = lanes(fight.xs, own * LANES), lanes(fight.ys, own * LANES)
    last = lanes(fight.ranks, (MAX_SLOTS - 1) * LANES)
    for other in range(g * LANES, g * LANES + fight.boxes[g]["count"]):
        dx, dy = x - fight.xs[other], y - fight.ys[other]
        rank = _ranks(dx * dx + dy * dy, fight.lineup[other] - first)
        for k in range(MAX_SLOTS):
            held = lanes(fight.ranks, k * LANES)
            last = least(held, rank)
            put(fight.ranks, k * LANES, last)
            rank = greatest(held, rank)
    return -lowest((0 - last) * (lane_numbers() < fight.boxes[own]["count"])) >> PLACE_BITS


@inlined
def _edge(fight: Fight, edge: int, start: int) -> Any:
    """Of sixteen groups: their left, top, right or bottom."""
    return lanes(fight.edges, edge * len(fight.gaps) + start)


@kernel
def _search(fight: Fight, g: int, side: int, first_group: int, last_group: int) -> None:
    own, first = fight.boxes[g], fight.teams[side]["first"]
    for k in range(MAX_SLOTS):
        put(fight.ranks, k * LANES, lane_numbers() * 0 + EMPTY)
    narrowest = EMPTY
    for start in range(first_group, last_group, LANES):
        dx = greatest(_edge(fight, 0, start) - own["right"], own["left"] - _edge(fight, 2, start))
        dy = greatest(_edge(fight, 1, start) - own["bottom"], own["top"] - _edge(fight, 3, start))
        dx, dy, groups = greatest(dx, 0), greatest(dy, 0), lane_numbers() + start
        gaps = greatest(least(dx * dx + dy * dy, FARTHEST), (groups >= last_group) * (FARTHEST + 1))
        put(fight.gaps, start, gaps)
        narrowest = min(narrowest, lowest(gaps << PLACE_BITS | groups))
    if first_group < last_group:
        closest = g if first_group <= g < last_group else narrowest & MAX_SIDE - 1
        bound = _compare_with(fight, g, closest, first)
        for start in range(first_group, last_group, LANES):
            near = bits(lanes(fight.gaps, start) <= min(bound, FARTHEST))
            while near:
                other, near = start + lowest_bit(near), near & near - 1
                if other != closest and fight.gaps[other] <= bound:
                    bound = _compare_with(fight, g, other, first)
    for lane in range(own["count"]):
        _fill_slots(fight, fight.lineup[g * LANES + lane], side, lane, LANES)


@kernel
def all_look_around(fight: Fight) -> None:
    """Fill everyone's slots with whoever has a body. Neighbours search together."""
    middle = _form_groups(fight, 0, 0)
    end = _form_groups(fight, 1, middle)
    for g in range(end):
        if fight.teams[0]["count"] > MAX_SLOTS:
            _search(fight, g, 0, 0, middle)
        if fight.teams[1]["count"] > MAX_SLOTS:
            _search(fight, g, 1, middle, end)
