"""Where bodies stand, and how a mover gets round them.

The grids of bodies, claims and trails are scratch. Each painting takes a new, higher base and
stores base + value, so that old marks go stale without being erased.
"""

from affray.rules.dice import Stream, pick
from affray.rules.events import Event, emit
from affray.rules.fight import Fight, is_active, on_grid
from affray.rules.jit import inlined, kernel
from affray.rules.terms import NOBODY
from affray.rules.terrain import (
    FAR,
    NEAR,
    WINDOW,
    can_step,
    distance,
    neighbour,
    step_along,
    straight_line,
    walk,
)

ANYWHERE = -1
UNLIMITED = 1 << 19
DISPUTED = (1 << 20) - 1  # a claim that nobody holds


@inlined
def new_base(fight: Fight) -> int:
    fight.work["epoch"] += 1 << 20
    return fight.work["epoch"]


@kernel
def paint_bodies(fight: Fight) -> None:
    """Mark where everyone on the grid is. Each also claims its own cell."""
    base = fight.work["bodies"] = fight.work["claims"] = new_base(fight)
    for i in range(len(fight.units)):
        unit = fight.units[i]
        if on_grid(unit):
            fight.bodies[unit["cell"]] = fight.claims[unit["cell"]] = base + i


@inlined
def body_at(fight: Fight, cell: int) -> int:
    return max(fight.bodies[cell] - fight.work["bodies"], NOBODY)


@inlined
def claimant(fight: Fight, cell: int) -> int:
    return max(fight.claims[cell] - fight.work["claims"], NOBODY)


@inlined
def claim(fight: Fight, cell: int, i: int) -> None:
    fight.claims[cell] = fight.work["claims"] + i


@inlined
def _stands_against(fight: Fight, i: int, side: int) -> bool:
    if i == NOBODY or i == DISPUTED:
        return False
    return fight.units[i]["side"] != side and is_active(fight.units[i])


@inlined
def blocks(fight: Fight, cell: int, side: int, arrivals: bool) -> bool:
    """A conscious foe bars the cell that it stands on and, with `arrivals`, the one it claims."""
    if _stands_against(fight, body_at(fight, cell), side):
        return True
    return arrivals and _stands_against(fight, claimant(fight, cell), side)


@kernel
def flood(fight: Fight, side: int, start: int, goal: int, limit: int, arrivals: bool) -> int:
    """Mark the trail to cells within `limit` steps, or just enough to reach `goal`.

    A foe's cell can be reached but not passed. Returns the trail's base.
    """
    base = fight.trail[start] = new_base(fight)
    fight.queue[0] = start
    done, found = 0, 1
    while done < found:
        cell = fight.queue[done]
        done += 1
        mark = fight.trail[cell] + 1
        for step in range(9):
            onward = neighbour(fight, cell, step)
            if not can_step(fight, cell, step) or fight.trail[onward] >= base:
                continue
            fight.trail[onward] = mark
            if onward == goal:
                return base
            to_go = 1 if goal == ANYWHERE else distance(fight, onward, goal)
            if mark - base + to_go <= limit and not blocks(fight, onward, side, arrivals):
                fight.queue[found] = onward
                found += 1
    return base


@inlined
def _step_toward(fight: Fight, side: int, cell: int, goal: int, left: int, arrivals: bool) -> int:
    here, there = fight.cells[cell], fight.cells[goal]
    step = step_along(there["x"] - here["x"], there["y"] - here["y"])
    for _ in range(9):
        if can_step(fight, cell, step):
            onward = neighbour(fight, cell, step)
            if walk(fight, goal, onward) < left and not blocks(fight, onward, side, arrivals):
                return onward
        step = step + 1 if step < 8 else 0
    return ANYWHERE


@kernel
def way_is_open(fight: Fight, side: int, start: int, goal: int, limit: int, arrivals: bool) -> bool:
    """Is there a way round foes within `limit` steps? The terrain must be known to allow one."""
    cell = start
    while cell != ANYWHERE:  # nearly always, the first shortest way tried is open
        left = walk(fight, goal, cell)
        if left <= 1:
            return True
        cell = _step_toward(fight, side, cell, goal, left, arrivals)
    base = flood(fight, side, start, goal, limit, arrivals)
    return fight.trail[goal] >= base


@inlined
def _is_free(fight: Fight, cell: int, side: int) -> bool:
    return claimant(fight, cell) == NOBODY and not blocks(fight, cell, side, False)


@kernel
def _best_cells(
    fight: Fight, side: int, start: int, goal: int, steps: int, keep: int, trail: int
) -> int:
    """List in `ties` the free cells nearest the goal, then by fewest steps, then straightest."""
    here, there, width = fight.cells[start], fight.cells[goal], fight.board["width"]
    x0, y0, x1, y1 = int(here["x"]), int(here["y"]), int(there["x"]), int(there["y"])
    left, right = max(x0 - steps, x1 - NEAR, 0), min(x0 + steps, x1 + NEAR, width - 1)
    bottom = min(y0 + steps, y1 + NEAR, fight.board["height"] - 1)
    best, count = 1 << 40, 0
    for y in range(max(y0 - steps, y1 - NEAR, 0), bottom + 1):
        for x in range(left, right + 1):
            taken = int(fight.ways[here["origin"] + y * WINDOW + x]) & FAR
            to_go = max(int(fight.ways[there["origin"] + y * WINDOW + x]) & FAR, keep)
            off_goal = (x - x1) * (x - x1) + (y - y1) * (y - y1)
            off_start = (x - x0) * (x - x0) + (y - y0) * (y - y0)
            rank = to_go << 30 | taken << 20 | off_goal << 10 | off_start
            if taken > steps or rank > best:
                continue
            cell = y * width + x
            if cell == start or (fight.trail[cell] >= trail and _is_free(fight, cell, side)):
                count = count if rank == best else 0
                fight.ties[count] = cell
                best, count = rank, count + 1
    return count


@kernel
def approach(fight: Fight, side: int, start: int, goal: int, steps: int, keep: int) -> int:
    """List in `ties` where up to `steps` toward the goal can end, no nearer to it than `keep`."""
    count = _best_cells(fight, side, start, goal, steps, keep, 0)
    for k in range(count):
        if not way_is_open(fight, side, start, fight.ties[k], steps, False):
            trail = flood(fight, side, start, ANYWHERE, steps, False)
            return _best_cells(fight, side, start, goal, steps, keep, trail)
    return count


@inlined
def destination(fight: Fight, side: int, start: int, goal: int, steps: int, keep: int) -> int:
    """Go round foes if that is within reach, and stop short if it is not."""
    if steps == 0:
        return start
    direct = keep == 0 and walk(fight, start, goal) <= steps and _is_free(fight, goal, side)
    if direct and way_is_open(fight, side, start, goal, steps, False):
        return goal
    return fight.ties[pick(fight, Stream.RULES, approach(fight, side, start, goal, steps, keep))]


@kernel
def nearest_free(fight: Fight, start: int) -> int:
    """By walk, then by straight line, then by the dice."""
    base = fight.trail[start] = new_base(fight)
    fight.queue[0] = start
    done, found, count, best = 0, 1, 0, 1 << 40
    while done < found:
        cell = fight.queue[done]
        done += 1
        if count and fight.trail[cell] > fight.trail[fight.ties[0]]:
            break
        if claimant(fight, cell) == NOBODY:
            rank = straight_line(fight, start, cell)
            if rank <= best:
                count = count if rank == best else 0
                fight.ties[count] = cell
                best, count = rank, count + 1
        if count:
            continue
        for step in range(9):
            onward = neighbour(fight, cell, step)
            if can_step(fight, cell, step) and fight.trail[onward] < base:
                fight.trail[onward] = fight.trail[cell] + 1
                fight.queue[found] = onward
                found += 1
    # Nobody leaves the region that it started in, so a cell is always left for it.
    return fight.ties[pick(fight, Stream.RULES, count)]


@kernel
def return_to_grid(fight: Fight, i: int, beside: int) -> None:
    """Put a runner on a cell, or on the nearest free one. Bodies must be freshly painted."""
    unit = fight.units[i]
    unit["band"], unit["cell"] = 0, nearest_free(fight, beside)
    claim(fight, unit["cell"], i)
    emit(fight, Event.RETURNED, i, NOBODY, (unit["cell"],))
