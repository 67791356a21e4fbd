"""How a mover gets round bodies."""

from typing import Any

from affray.rules.bodies import blocks, is_free, new_base
from affray.rules.dice import Stream, pick
from affray.rules.extended import ExtendedFight, extension, uses
from affray.rules.fight import Fight
from affray.rules.jit import Span, hook, inlined, kernel, outlined
from affray.rules.jit.lanes import (
    LANES,
    Lanes,
    bits,
    greatest,
    lane_numbers,
    lanes,
    least,
    lowest,
    lowest_bit,
    put,
)
from affray.rules.terrain import (
    CENTRE,
    FAR,
    NEAR,
    WINDOW,
    Detailed,
    cell_at,
    distance,
    homeward_of,
    knows_ways_home,
    neighbour,
    offset,
    step_if_able,
    steps_from,
    surcharge,
    walk,
    ways_of,
)
from affray.rules.variants import Feature

ANYWHERE = -1
UNLIMITED = 1 << 19
_WORST = 1 << 30


@inlined
def charge_reach(speed: Any) -> Any:
    """How far off a foe can be struck in one round: a move, and then an arm's length."""
    return speed + 1


@inlined
def steps_to_unmarked(fight: Fight, cell: int, marks: Span, base: int) -> int:
    """Of a marked cell: a bit for each legal step to one whose mark is older than `base`."""
    steps, fresh = steps_from(fight, cell), 0
    for step in range(9):
        fresh |= int(marks[step_if_able(fight, cell, steps, step)] < base) << step
    return fresh


@kernel
def flood(fight: Fight, side: int, start: int, goal: int, limit: int, arrivals: bool) -> int:
    """Mark the trail to cells within `limit` steps, or just enough to reach `goal`.

    A foe's cell can be reached but not passed. Returns the trail's base.
    """
    base = fight.trail[start] = new_base(fight)
    fight.queue[0] = start
    head, tail, waiting, steps, room = 0, 1, 1, 0, len(fight.queue)
    while waiting and steps < max(limit, 1):
        steps += 1
        for _ in range(waiting):
            cell = fight.queue[head]
            head, waiting = (head + 1) * int(head + 1 < room), waiting - 1
            # A slow cell goes round the queue again until its cost is paid.
            slow = surcharge(fight, cell) * int(cell != start)
            if slow and fight.trail[cell] - base + slow >= steps:
                fight.queue[tail] = cell
                tail, waiting = (tail + 1) * int(tail + 1 < room), waiting + 1
                continue
            fresh = steps_to_unmarked(fight, cell, fight.trail, base)
            while fresh:
                onward, fresh = neighbour(fight, cell, lowest_bit(fresh)), fresh & fresh - 1
                fight.trail[onward] = base + steps
                if onward == goal:
                    return base
                to_go = 1 if goal == ANYWHERE else distance(fight, onward, goal)
                if steps + to_go <= limit and not blocks(fight, onward, side, arrivals):
                    fight.queue[tail] = onward
                    tail, waiting = (tail + 1) * int(tail + 1 < room), waiting + 1
    return base


@inlined
def way_is_open(fight: Fight, side: int, start: int, goal: int, limit: int, arrivals: bool) -> bool:
    """Is there a way round foes within `limit` steps? The terrain must be known to allow one."""
    steps = walk(fight, start, goal)
    barred = (steps >= FAR - 1) | (not knows_ways_home(fight))
    cell, homeward = goal, homeward_of(fight, start)
    for _ in range(0 if barred else max(steps, 2) - 1):  # nearly always, the first way is open
        cell = neighbour(fight, cell, homeward[offset(fight, start, cell)["spot"]])
        barred |= blocks(fight, cell, side, arrivals) & (cell != start)
    if not barred:
        return True
    base = flood(fight, side, start, goal, limit, arrivals)
    return fight.trail[goal] >= base


@inlined
def can_walk(fight: Fight, side: int, start: int, goal: int, steps: int, arrivals: bool) -> bool:
    """`way_is_open`, for a move that ends on the goal."""
    limit = steps - surcharge(fight, goal)
    return start == goal or way_is_open(fight, side, start, goal, limit, arrivals)


@hook
@inlined
def _with_surcharges(fight: Fight, walks: Lanes, cell: int) -> Lanes:
    return walks


@_with_surcharges.register(Detailed)
@inlined
def _add_surcharges(fight: Detailed, walks: Lanes, cell: int) -> Lanes:
    return walks + lanes(fight.surcharges, cell) * (walks > 0)


@extension()
def _drop_the_dear(fight: ExtendedFight, start: int, steps: int, trail: int) -> None:
    """Take off the trail any cell that its surcharge puts out of reach."""
    x0, y0 = fight.cells[start]["x"], fight.cells[start]["y"]
    for y in range(max(y0 - steps, 0), min(y0 + steps + 1, fight.board["height"])):
        for x in range(max(x0 - steps, 0), min(x0 + steps + 1, fight.board["width"])):
            cell = cell_at(fight, x, y)
            if cell != start and fight.trail[cell] + surcharge(fight, cell) > trail + steps:
                fight.trail[cell] = 0


@outlined
def _best_cells(
    fight: Fight, side: int, start: int, goal: int, steps: int, keep: int, trail: int, radius: int
) -> int:
    """List in `ties` the free cells nearest the goal, then by fewest steps, then straightest.

    It looks `radius` rows from the goal, and lists none if there could be better beyond them.
    """
    here, there, width = fight.cells[start], fight.cells[goal], fight.board["width"]
    x0, y0, x1, y1 = int(here["x"]), int(here["y"]), int(there["x"]), int(there["y"])
    left, right = max(x0 - steps, x1 - NEAR, 0), min(x0 + steps, x1 + NEAR, width - 1)
    top = max(y0 - steps, y1 - radius, 0)
    rows = min(y0 + steps, y1 + radius, fight.board["height"] - 1) + 1 - top
    near_start, near_goal = ways_of(fight, start), ways_of(fight, goal)
    from_start = CENTRE + (top - y0) * WINDOW + left - x0
    from_goal = CENTRE + (top - y1) * WINDOW + left - x1
    base, x = fight.work["painted"], lane_numbers() + left
    across = ((x - x1) * (x - x1) << 7) + (x - x0) * (x - x0)
    best = x * 0 + _WORST
    for row in range(rows):  # a row of cells at a time
        y, cell = top + row, cell_at(fight, left, top + row)
        taken = _with_surcharges(fight, lanes(near_start, from_start + row * WINDOW) & FAR, cell)
        to_go = greatest(lanes(near_goal, from_goal + row * WINDOW) & FAR, keep)
        barred = lanes(fight.bodies, cell) == base + 1 - side
        free = (lanes(fight.claims, cell) < base) > barred
        if trail:
            free = free & (lanes(fight.trail, cell) >= trail)
        usable = (free | (taken == 0)) & (taken <= steps) & (x <= right)
        rank = (to_go << 19 | taken << 16) + across + ((y - y1) ** 2 << 7 | (y - y0) ** 2)
        rank = greatest(rank, (usable == 0) * _WORST)
        put(fight.ranks, row * LANES, rank)
        best = least(best, rank)
    nearest, count, listed = lowest(best), 0, 0
    if radius < NEAR and nearest >> 19 > radius:
        return 0
    for row in range(rows):
        listed |= int(bits(lanes(fight.ranks, row * LANES) == nearest) != 0) << row
    while listed:
        row, listed = lowest_bit(listed), listed & listed - 1
        found = bits(lanes(fight.ranks, row * LANES) == nearest)
        while found:
            fight.ties[count] = cell_at(fight, left, top + row) + lowest_bit(found)
            found, count = found & found - 1, count + 1
    return count


@kernel
def approach(fight: Fight, side: int, start: int, goal: int, steps: int, keep: int) -> int:
    """List in `ties` where up to `steps` toward the goal can end, no nearer to it than `keep`."""
    radius = min(max(walk(fight, start, goal) - steps, keep, 1), NEAR)  # unless it is crowded
    count = _best_cells(fight, side, start, goal, steps, keep, 0, radius)
    if count == 0:
        count = _best_cells(fight, side, start, goal, steps, keep, 0, NEAR)
    for k in range(count):
        if not can_walk(fight, side, start, fight.ties[k], steps, False):
            trail = flood(fight, side, start, ANYWHERE, steps, False)
            if uses(fight, Feature.GROUND):
                _drop_the_dear(fight, start, steps, trail)
            return _best_cells(fight, side, start, goal, steps, keep, trail, NEAR)
    return count


@inlined
def destination(fight: Fight, side: int, start: int, goal: int, steps: int, keep: int) -> int:
    """Go round foes if that is within reach, and stop short if it is not."""
    if steps == 0:
        return start
    direct = (keep == 0) & is_free(fight, goal, side)
    direct &= walk(fight, start, goal) + surcharge(fight, goal) <= steps
    if direct and can_walk(fight, side, start, goal, steps, False):
        return goal
    return fight.ties[pick(fight, Stream.RULES, approach(fight, side, start, goal, steps, keep))]
