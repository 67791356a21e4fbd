"""Whom slot K means: member K of a small side, and the Kth nearest of a large one.

Nearest is by straight line. The roster breaks ties, because slots may not roll.
"""

import numpy as np

from affray.rules.fight import LANES, Fight, has_body, members
from affray.rules.jit import Record, clear, inlined, kernel, part
from affray.rules.terms import MAX_SLOTS, NOBODY, Fate

# A rank is a squared distance and then a place on the side, in one int32.
PLACE_BITS = 13
MAX_SIDE = 1 << PLACE_BITS
FARTHEST = (1 << 31 - PLACE_BITS) - 2
EMPTY = (1 << 31) - 1


@inlined
def in_slot(fight: Fight, i: int, side: int, k: int) -> int:
    """Who is in combatant i's slot k for this side."""
    team = fight.teams[side]
    if team["count"] > MAX_SLOTS:
        return fight.nearest[(2 * i + side) * MAX_SLOTS + k]
    return team["first"] + k if k < team["count"] else NOBODY


@inlined
def _rank(dx: int, dy: int, place: int) -> np.int32:
    squared = min(np.int32(dx * dx + dy * dy), np.int32(FARTHEST))
    return np.int32(squared << PLACE_BITS | place)


@inlined
def _insert(fight: Fight, lane: int, rank: np.int32) -> None:
    best = fight.group["best"]
    for k in range(MAX_SLOTS):
        held = best[k * LANES + lane]
        best[k * LANES + lane] = min(held, rank)
        rank = max(held, rank)


@inlined
def _fill_slots(fight: Fight, lane: int, i: int, side: int) -> None:
    for k in range(MAX_SLOTS):
        rank = fight.group["best"][k * LANES + lane]
        j = fight.teams[side]["first"] + rank % MAX_SIDE
        fight.nearest[(2 * i + side) * MAX_SLOTS + k] = NOBODY if rank == EMPTY else j


@kernel
def look_around(fight: Fight, i: int) -> None:
    """Fill one combatant's slots, with foes on their feet and allies who have a body."""
    here, best = fight.cells[fight.units[i]["cell"]], fight.group["best"]
    for side in range(2):
        team = fight.teams[side]
        if team["count"] <= MAX_SLOTS:
            continue
        worst_fate = Fate.DYING if side == fight.units[i]["side"] else Fate.STANDING
        for k in range(MAX_SLOTS):
            best[k * LANES] = EMPTY
        for j in members(fight, side):
            there = fight.cells[fight.units[j]["cell"]]
            rank = _rank(there["x"] - here["x"], there["y"] - here["y"], j - team["first"])
            if rank < best[(MAX_SLOTS - 1) * LANES] and fight.units[j]["fate"] <= worst_fate:
                _insert(fight, 0, rank)
        _fill_slots(fight, 0, i, side)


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
            box["x"][lane], box["y"][lane] = cell["x"], cell["y"]
            box["left"], box["right"] = min(box["left"], cell["x"]), max(box["right"], cell["x"])
            box["top"], box["bottom"] = min(box["top"], cell["y"]), max(box["bottom"], cell["y"])
    return last_group


@kernel
def _compare_with(fight: Fight, g: int, first: int, lanes: int) -> int:
    """Offer group g to every lane at once. Returns the squared distance that all now beat."""
    group, box = fight.group, fight.boxes[g]
    for other in range(box["count"]):
        x, y, place = box["x"][other], box["y"][other], fight.lineup[g * LANES + other] - first
        for lane in range(LANES):
            _insert(fight, lane, _rank(group["x"][lane] - x, group["y"][lane] - y, place))
    worst = 0
    for lane in range(lanes):
        worst = max(worst, group["best"][(MAX_SLOTS - 1) * LANES + lane])
    return worst >> PLACE_BITS


@kernel
def _search(fight: Fight, g: int, side: int, first_group: int, last_group: int) -> None:
    own, group, first = fight.boxes[g], fight.group, fight.teams[side]["first"]
    for lane in range(LANES):
        group["x"][lane], group["y"][lane] = own["x"][lane], own["y"][lane]
    for k in range(MAX_SLOTS * LANES):
        group["best"][k] = EMPTY
    closest, least = NOBODY, EMPTY
    for other in range(first_group, last_group):
        box = fight.boxes[other]
        dx = max(box["left"] - own["right"], own["left"] - box["right"], 0)
        dy = max(box["top"] - own["bottom"], own["top"] - box["bottom"], 0)
        box["gap"] = min(dx * dx + dy * dy, FARTHEST)
        if box["gap"] < least:
            closest, least = other, box["gap"]
    if first_group <= g < last_group:
        closest = g
    if closest != NOBODY:
        bound = _compare_with(fight, closest, first, own["count"])
        for other in range(first_group, last_group):
            if fight.boxes[other]["gap"] <= bound and other != closest:
                bound = _compare_with(fight, other, first, own["count"])
    for lane in range(own["count"]):
        _fill_slots(fight, lane, fight.lineup[g * LANES + lane], side)


@kernel
def all_look_around(fight: Fight) -> None:
    """`look_around` for everyone, where nobody lies unconscious. Neighbours search together."""
    middle = _form_groups(fight, 0, 0)
    end = _form_groups(fight, 1, middle)
    for g in range(end):
        if fight.teams[0]["count"] > MAX_SLOTS:
            _search(fight, g, 0, 0, middle)
        if fight.teams[1]["count"] > MAX_SLOTS:
            _search(fight, g, 1, middle, end)
