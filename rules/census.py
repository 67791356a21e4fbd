"""Where everyone in a crowd is: a spatial index, which `track` keeps up to date.

Each side is sorted into groups of `LANES` who stand close, and each group has a box that holds it.
A box only grows as its members move, until `regroup` draws it again.
"""

from typing import Any

from affray.rules.bodies import claimant, mark_body, new_base, paint_bodies, stand
from affray.rules.fight import Fight, has_body, members
from affray.rules.jit import Record, clear, inlined, kernel, part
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
from affray.rules.streaks import note_change
from affray.rules.terms import NOBODY, Fate
from affray.rules.terrain import cell_at

# A rank is a squared distance and then a place on the side, or a group, in one int32.
PLACE_BITS = 13
MAX_SIDE = 1 << PLACE_BITS
FARTHEST = (1 << 31 - PLACE_BITS) - 2
EMPTY = (1 << 31) - 1
# A mark is a fate times 4, plus this for a runner.
RUNNING = 3
_OFF_THE_MAP = 4096


@inlined
def groups_of(fight: Fight, side: int) -> range:
    first = side * ((fight.teams[0]["count"] + LANES - 1) // LANES)
    return range(first, first + (fight.teams[side]["count"] + LANES - 1) // LANES)


@inlined
def _edge(fight: Fight, edge: int, g: int) -> int:
    """Where a group's left, top, right or bottom is, in `edges`."""
    return edge * len(fight.gaps) + g


@inlined
def box_of(fight: Fight, g: int) -> tuple[int, int, int, int]:
    edges = fight.edges
    left, top = edges[_edge(fight, 0, g)], edges[_edge(fight, 1, g)]
    return left, top, edges[_edge(fight, 2, g)], edges[_edge(fight, 3, g)]


@inlined
def _set_box(fight: Fight, g: int, box: tuple[int, int, int, int]) -> None:
    for edge in range(4):
        fight.edges[_edge(fight, edge, g)] = box[edge]


@inlined
def _enter(fight: Fight, i: int) -> None:
    unit, place = fight.units[i], fight.places[i]
    x, y = fight.cells[unit["cell"]]["x"], fight.cells[unit["cell"]]["y"]
    fight.xs[place], fight.ys[place], fight.aims[i] = x, y, unit["aim"]
    fight.marks[place] = 4 * unit["fate"] + RUNNING * int(unit["band"] > 0)
    if has_body(unit):
        left, top, right, bottom = box_of(fight, place // LANES)
        _set_box(fight, place // LANES, (min(left, x), min(top, y), max(right, x), max(bottom, y)))


@kernel
def _track(fight: Fight, i: int) -> None:
    if fight.work["streak"]:
        before = cell_at(fight, fight.xs[fight.places[i]], fight.ys[fight.places[i]])
        if claimant(fight, before) == i:
            fight.bodies[before] = fight.claims[before] = 0
        stand(fight, i, fight.work["painted"])
    note_change(fight, i)
    _enter(fight, i)


@inlined
def track(fight: Fight, i: int) -> None:
    """Note a change of cell, fate or running, or a new aim."""
    if len(fight.places):
        _track(fight, i)


@inlined
def _along_strips(fight: Fight, unit: Record, length: int) -> int:
    """Its place on a path that snakes across the map in strips 8 cells high, or else the end."""
    cell, width = fight.cells[unit["cell"]], fight.board["width"]
    strip = cell["y"] >> 3
    along = strip * width + (width - 1 - cell["x"] if strip & 1 else cell["x"])
    return along if has_body(unit) else length


@kernel
def regroup(fight: Fight, side: int) -> int:
    """Those who have a body come first. Returns how many they are."""
    groups, shift = groups_of(fight, side), 0
    length = (fight.board["height"] + 7 >> 3) * fight.board["width"]
    while length >> shift > 4 * fight.teams[side]["count"]:
        shift += 1
    length += 1 << shift
    starts = part(fight.buckets, 0, (length >> shift) + 2)
    clear(starts)
    for i in members(fight, side):
        fight.places[i] = _along_strips(fight, fight.units[i], length) >> shift
        starts[fight.places[i] + 1] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    bodies = starts[length >> shift]
    for g in groups:
        _set_box(fight, g, (_OFF_THE_MAP, _OFF_THE_MAP, -_OFF_THE_MAP, -_OFF_THE_MAP))
        put(fight.marks, g * LANES, lane_numbers() * 0 + 4 * Fate.DEAD)
    for i in members(fight, side):
        bucket = fight.places[i]
        fight.places[i] = groups.start * LANES + starts[bucket]
        fight.lineup[fight.places[i]] = i
        starts[bucket] += 1
        _enter(fight, i)
    return bodies


@inlined
def take_census(fight: Fight, side: int) -> None:
    if len(fight.places):
        regroup(fight, side)


@inlined
def measure_gaps(fight: Fight, box: tuple[int, int, int, int], groups: range) -> int:
    """Put in `gaps` the squared distance from a box to each group's. Returns the nearest's rank."""
    (left, top, right, bottom), edges, nearest = box, fight.edges, lane_numbers() * 0 + EMPTY
    for g in range(groups.start, groups.stop, LANES):
        dx = greatest(lanes(edges, _edge(fight, 0, g)) - right, 0)
        dy = greatest(lanes(edges, _edge(fight, 1, g)) - bottom, 0)
        dx = greatest(dx, left - lanes(edges, _edge(fight, 2, g)))
        dy = greatest(dy, top - lanes(edges, _edge(fight, 3, g)))
        beyond = (lane_numbers() + g >= groups.stop) * (FARTHEST + 1)
        gaps = greatest(least(dx * dx + dy * dy, FARTHEST), beyond)
        put(fight.gaps, g, gaps)
        nearest = least(nearest, gaps << PLACE_BITS | lane_numbers() + g)
    return lowest(nearest)


@inlined
def gaps_from(fight: Fight, i: int, groups: range) -> int:
    x, y = fight.xs[fight.places[i]], fight.ys[fight.places[i]]
    return measure_gaps(fight, (x, y, x, y), groups)


@inlined
def offsets_from(fight: Fight, i: int, g: int) -> tuple[Any, Any]:
    """From i to each of a group."""
    x, y = fight.xs[fight.places[i]], fight.ys[fight.places[i]]
    return lanes(fight.xs, g * LANES) - x, lanes(fight.ys, g * LANES) - y


@inlined
def _paint_group(fight: Fight, i: int, steps: int, g: int) -> None:
    dx, dy = offsets_from(fight, i, g)
    marks, side = lanes(fight.marks, g * LANES), int(g >= groups_of(fight, 1).start)
    stands = (marks & RUNNING == 0) & (marks <= 4 * Fate.STANDING)
    near = bits((greatest(dx * dx, dy * dy) <= steps * steps) & stands)
    while near:
        place, near = g * LANES + lowest_bit(near), near & near - 1
        cell = cell_at(fight, fight.xs[place], fight.ys[place])
        mark_body(fight, cell, fight.lineup[place], side, fight.work["painted"])


@inlined
def paint_around(fight: Fight, i: int, steps: int) -> None:
    """In turn order, at least the bodies that so many steps of i's could meet."""
    if fight.work["streak"] or not len(fight.places):
        paint_bodies(fight)
        return
    fight.work["painted"], groups = new_base(fight), range(groups_of(fight, 1).stop)
    gaps_from(fight, i, groups)
    for start in range(0, groups.stop, LANES):
        near = bits(lanes(fight.gaps, start) <= 2 * steps * steps)
        while near:
            _paint_group(fight, i, steps, start + lowest_bit(near))
            near &= near - 1


@inlined
def next_to_aim_at(fight: Fight, j: int, start: int, stop: int) -> int:
    """The first of these combatants who might be aiming at j, if any might."""
    if not len(fight.aims):
        return start if start < stop else NOBODY
    for first in range(start, stop, LANES):
        aiming = bits(lanes(fight.aims, first) == j)
        if aiming:
            return first + lowest_bit(aiming) if first + lowest_bit(aiming) < stop else NOBODY
    return NOBODY
