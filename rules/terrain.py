"""Walls, cover, walking distance and sight.

Each cell has a window: the walk to, and the sight of, every cell within `NEAR`. Cells with the
same surroundings share one, so the tables grow no faster than the map.

A walk counts each cell on the way at its cost, and the last as 1. So it is the same both ways, and
1 is always arm's reach. To end a move on a cell takes the walk and that cell's `surcharge`.
"""

import numpy as np

from affray.rules.jit import (
    Bundle,
    Record,
    Span,
    hook,
    inlined,
    kernel,
    part,
    record,
    scratch,
    table,
)
from affray.rules.jit.lanes import LANES
from affray.rules.terms import Ground
from affray.rules.variants import only_for

NEAR = 12  # the longest walk that a rule measures: a chase at the top speed
WINDOW = 2 * NEAR + 1
FAR = 127  # the walk to a cell that is beyond the window, or walled off inside it
SEEN = 128
AROUND = 3  # observations show the ground this far away
N_AROUND = 4 * AROUND * (AROUND + 1)

STEP_X = np.array([-1, 0, 1, -1, 0, 1, -1, 0, 1])
STEP_Y = np.array([-1, -1, -1, 0, 0, 0, 1, 1, 1])
CENTRE = WINDOW**2 // 2
BEYOND = WINDOW**2  # the one entry for everywhere outside a window
STRIDE = BEYOND + LANES - 1  # so that lanes can be loaded from anywhere in a window
NO_WAY = 1 << 30  # as a walk of any length
STAY = 4  # the step that goes nowhere
OPAQUE = 1 << 9

# A cell's number is y * pitch + x. The pitch leaves room for any difference of two numbers to
# stand for one offset.
BOARD = record("width height pitch walls centre top_speed")
# `origin` is where its window starts, `passable` has a bit for each legal step, and `to_exit` is
# the walk to the nearest exit.
CELL = record("x y ground passable window origin region to_exit")
# From one cell to another, by the difference of their numbers. `spot` is its place in a window.
OFFSET = record("dx dy spot distance")
# `kind` is of its ground. The rest is for doors: its room, the `HINGE`s that can bar its steps, and
# the two nearest doors.
SPOT = record("kind room first_hinge hinges door second_door")
# One step of some lines of sight, from the cell at `start` to a `spot`, which is `seen` if a line
# ends there. So many of the rays that follow it are `beyond` it.
RAY = record("start barriers spot seen beyond")


class Terrain(Bundle):
    board = table(BOARD, single=True)
    cells = table(CELL)
    offsets = table(OFFSET)
    steps = table(np.int32)
    screens = table(np.int16)  # by cell, a bit for each step that sight cannot take, and `OPAQUE`
    ways = table(np.uint8)
    # By window, a step on a shortest walk to its centre. A vast map has only one, of no use.
    homeward = table(np.uint8)
    moves = table(np.uint8)  # by window, the steps that each move action takes
    far_sight = table(np.uint8)  # on a small map with no doors, a bit for each pair of cells
    queue = scratch(np.int32, lambda sizes: sizes.cells)


class Detailed(Terrain):
    """With thin walls, and ground of the scenario's own kinds."""

    spots = table(SPOT)
    surcharges = table(np.uint8)
    rays = table(RAY)
    wave = scratch(np.int32, lambda sizes: STRIDE)
    last_wave = scratch(np.int32, lambda sizes: STRIDE)
    reached = scratch(np.int64, lambda sizes: WINDOW + 2)  # by row, a bit for each column


def pitch_of(width: int) -> int:
    return 2 * width - 1


@inlined
def cell_at(land: Terrain, x: int, y: int) -> int:
    return y * land.board["pitch"] + x


@inlined
def offset(land: Terrain, a: int, b: int) -> Record:
    return land.offsets[land.board["centre"] - a + b]


@inlined
def distance(land: Terrain, a: int, b: int) -> int:
    """Diagonals cost 1."""
    return offset(land, a, b)["distance"]


@inlined
def straight_line(land: Terrain, a: int, b: int) -> int:
    """The square of the straight-line distance."""
    between = offset(land, a, b)
    return int(between["dx"] * between["dx"] + between["dy"] * between["dy"])


@hook
@inlined
def ways_of(land: Terrain, cell: int) -> Span:
    """Its window: by `spot`, the walk in the low bits, and `SEEN`."""
    return part(land.ways, land.cells[cell]["origin"], STRIDE)


@inlined
def knows_ways_home(land: Terrain) -> bool:
    return len(land.homeward) == len(land.ways)


@inlined
def surveyed_homeward(land: Terrain, cell: int) -> Span:
    return part(land.homeward, land.cells[cell]["origin"] * int(knows_ways_home(land)), STRIDE)


@hook
@inlined
def homeward_of(land: Terrain, cell: int) -> Span:
    return surveyed_homeward(land, cell)


@hook
@inlined
def moves_of(land: Terrain, cell: int, count: int) -> Span:
    return part(land.moves, land.cells[cell]["window"] * count, count)


@inlined
def way_in(land: Terrain, ways: Span, a: int, b: int) -> int:
    """For a loop that has looked up a's window already, which takes time where there are doors."""
    return int(np.int64(ways[offset(land, a, b)["spot"]]))


@inlined
def way(land: Terrain, a: int, b: int) -> int:
    return way_in(land, ways_of(land, a), a, b)


@only_for(Detailed, 0)
@inlined
def surcharge(land: Detailed, cell: int) -> int:
    """How many steps more than one it takes to enter."""
    return int(np.int64(land.surcharges[cell]))


@inlined
def walk(land: Terrain, a: int, b: int) -> int:
    """Steps round walls and cover, with no regard for bodies. Exact up to `NEAR`."""
    return way(land, a, b) & FAR


@hook
@inlined
def are_joined(land: Terrain, a: int, b: int) -> bool:
    """By a walk of any length."""
    return land.cells[a]["region"] == land.cells[b]["region"]


@hook
@inlined
def leads_out(land: Terrain, cell: int) -> bool:
    """Whether a walk of any length reaches an exit."""
    return land.cells[cell]["to_exit"] < NO_WAY


@hook
@inlined
def in_reach(land: Terrain, a: int, b: int) -> bool:
    """One legal step apart, so nobody strikes round a wall's corner."""
    return walk(land, a, b) <= 1


@inlined
def sees_afar(land: Terrain, a: int, b: int) -> bool:
    """Beyond `NEAR`."""
    if len(land.far_sight):
        pair = a * len(land.cells) + b
        return land.far_sight[pair >> 3] >> (pair & 7) & 1 == 1
    return land.board["walls"] == 0 or line_is_clear(land, a, b)


@inlined
def sees(land: Terrain, a: int, b: int) -> bool:
    if distance(land, a, b) <= NEAR:
        return way(land, a, b) >= SEEN
    return sees_afar(land, a, b)


@inlined
def sees_in(land: Terrain, ways: Span, a: int, b: int, limit: int) -> bool:
    """`sees_within`, given a's window."""
    if limit > NEAR and NEAR < distance(land, a, b) <= limit:
        return sees(land, a, b)
    return (distance(land, a, b) <= limit) & (way_in(land, ways, a, b) >= SEEN)


@inlined
def sees_within(land: Terrain, a: int, b: int, limit: int) -> bool:
    return sees_in(land, ways_of(land, a), a, b, limit)


@inlined
def neighbour(land: Terrain, cell: int, step: int) -> int:
    return cell + land.steps[step]


@hook
@inlined
def shut_steps(land: Terrain, cell: int) -> int:
    """A bit for each step that a shut door bars."""
    return 0


@inlined
def steps_from(land: Terrain, cell: int) -> int:
    """A bit for each legal step."""
    return land.cells[cell]["passable"] & ~shut_steps(land, cell)


@inlined
def can_step(land: Terrain, cell: int, step: int) -> bool:
    return steps_from(land, cell) >> step & 1 == 1


@inlined
def step_if_able(land: Terrain, cell: int, steps: int, step: int) -> int:
    """Where it leads if it is among `steps`, and otherwise the same cell. It needs no branch."""
    return cell + land.steps[step] * (steps >> step & 1)


@inlined
def could_step(land: Terrain, cell: int, step: int) -> bool:
    """If every door were open."""
    return land.cells[cell]["passable"] >> step & 1 == 1


@inlined
def step_along(dx: int, dy: int) -> int:
    """The step that heads most nearly along an offset."""
    return STAY + 3 * (int(dy > 0) - int(dy < 0)) + int(dx > 0) - int(dx < 0)


@inlined
def is_wall(land: Terrain, cell: int) -> bool:
    return land.cells[cell]["ground"] == Ground.WALL


@inlined
def stops_sight(land: Terrain, cell: int, barriers: int) -> bool:
    """Whether the cell has any of these: the bit of a step from it, or `OPAQUE`."""
    return (land.screens[cell] | shut_steps(land, cell)) & barriers != 0


@inlined
def step_on_line(dx: int, dy: int, lead: int) -> tuple[int, int]:
    """The next step toward an offset, and the `lead` to ask the next with. That starts at 0."""
    across, down = int(lead >= abs(dy) - abs(dx)), int(lead <= abs(dy) - abs(dx))
    step = STAY + (1 if dx > 0 else -1) * across + (3 if dy > 0 else -3) * down
    return step, lead + 2 * (abs(dx) * down - abs(dy) * across)


@kernel
def line_is_clear(land: Terrain, a: int, b: int) -> bool:
    """Centre to centre. Opaque ground hides only what is behind it."""
    between, cell, lead, behind = offset(land, a, b), a, 0, 0
    while cell != b:
        step, lead = step_on_line(between["dx"], between["dy"], lead)
        if stops_sight(land, cell, 1 << step | behind):
            return False
        cell, behind = neighbour(land, cell, step), OPAQUE
    return True


def offsets(radius: int) -> list[tuple[int, int]]:
    """Every (dx, dy) of a square but its centre, in reading order."""
    span = range(-radius, radius + 1)
    return [(dx, dy) for dy in span for dx in span if dx or dy]


NEARBY = [(dx, dy) for dy in range(-2, 3) for dx in range(-2, 3)]  # where kinds of ground are shown
