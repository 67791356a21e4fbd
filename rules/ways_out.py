"""How a runner leaves the map, and where it comes back."""

from affray.rules.bodies import blocks, claim, claimant, new_base
from affray.rules.dice import Stream, pick
from affray.rules.events import Event, emit
from affray.rules.fight import Fight
from affray.rules.jit import Record, inlined, kernel
from affray.rules.jit.lanes import lowest_bit
from affray.rules.routes import UNLIMITED
from affray.rules.terms import NOBODY
from affray.rules.terrain import (
    can_step,
    could_step,
    leads_out,
    neighbour,
    step_if_able,
    steps_from,
    straight_line,
    walk,
)


@inlined
def has_way_out(fight: Fight, unit: Record) -> bool:
    """By the terrain and the doors, whoever stands in the way."""
    return (unit["band"] > 0) | leads_out(fight, unit["cell"])


@kernel
def _reaches_exit(fight: Fight, side: int, start: int, base: int, mark: int, past: bool) -> bool:
    """Search depth first, the step toward an exit first, so that an open way is found at once.

    It enters no cell marked `base`. The foes that it meets are marked, and passed if `past`.
    """
    fight.queue[0], fight.trail[start], waiting = start, mark, 1
    while waiting:
        waiting -= 1
        cell = fight.queue[waiting]
        to_exit = fight.cells[cell]["to_exit"]
        if to_exit == 0:
            return True
        steps, fresh = steps_from(fight, cell), 0
        for step in range(9):  # those that lead nearer are listed last, so are tried first
            onward = step_if_able(fight, cell, steps, step)
            unmarked = (fight.trail[onward] != base) & (fight.trail[onward] != mark)
            fresh |= int(unmarked) << step + 16 * int(fight.cells[onward]["to_exit"] < to_exit)
        while fresh:
            onward, fresh = neighbour(fight, cell, lowest_bit(fresh) & 15), fresh & fresh - 1
            fight.trail[onward] = mark
            if past or not blocks(fight, onward, side, False):
                fight.queue[waiting] = onward
                waiting += 1
    return False


@kernel
def who_bars_the_way(fight: Fight, i: int) -> int:
    """List in `ties` the nearest of the foes who cut every way out. Bodies must be painted.

    A foe counts if passing it alone would open a way or, where none would, if it stands on one.
    """
    side, start, base = fight.units[i]["side"], fight.units[i]["cell"], new_base(fight)
    if _reaches_exit(fight, side, start, base, base, False):
        return 0
    met, foes = 0, fight.teams[1 - side]
    for j in range(foes["first"], foes["first"] + foes["count"]):
        foe = fight.units[j]
        in_the_way = blocks(fight, foe["cell"], side, False) and fight.trail[foe["cell"]] == base
        if in_the_way and foe["active"] and foe["band"] == 0:
            fight.barring[met], fight.trail[foe["cell"]] = j, 0
            met += 1
    count, nearest, mark = 0, 1 << 40, base
    for past in range(2):
        for k in range(0 if count else met):
            cell, mark = fight.units[fight.barring[k]]["cell"], mark + 1
            rank = walk(fight, start, cell) << 24 | straight_line(fight, start, cell)
            if rank <= nearest and _reaches_exit(fight, side, cell, base, mark, past == 1):
                count = count if rank == nearest else 0
                fight.ties[count] = fight.barring[k]
                nearest, count = rank, count + 1
    return count


@inlined
def foe_in_the_way(fight: Fight, i: int) -> int:
    """The one whom i must bull through before it can run, if any."""
    count = who_bars_the_way(fight, i)
    return fight.ties[pick(fight, Stream.RULES, count)] if count else NOBODY


@kernel
def _free_cells(fight: Fight, side: int, start: int, limit: int, own_side: bool) -> int:
    """List in `ties` the nearest free cells: by walk, and then by straight line.

    With `own_side` it goes no nearer to where the foes started, and so not through a door to them.
    """
    foes_start = (1 - side) * len(fight.cells)
    least = fight.from_start[foes_start + start] if own_side else 0
    base = fight.trail[start] = new_base(fight)
    fight.queue[0] = start
    done, found, count, best = 0, 1, 0, 1 << 40
    while done < found:
        cell = fight.queue[done]
        done += 1
        if fight.trail[cell] > (fight.trail[fight.ties[0]] if count else base + limit):
            break
        if claimant(fight, cell) == NOBODY:
            rank = straight_line(fight, start, cell)
            if rank <= best:
                count = count if rank == best else 0
                fight.ties[count] = cell
                best, count = rank, count + 1
        for step in range(0 if count else 9):
            onward = neighbour(fight, cell, step)
            # At a pinch it goes through a shut door, since its room may have filled up behind it.
            passable = can_step(fight, cell, step) if own_side else could_step(fight, cell, step)
            fresh = passable and fight.trail[onward] < base
            if fresh and fight.from_start[foes_start + onward] >= least:
                fight.trail[onward] = fight.trail[cell] + 1
                fight.queue[found] = onward
                found += 1
    return count


@kernel
def find_room(fight: Fight, i: int, beside: int) -> int:
    """A cell for i: that one or else the nearest that is free, on its own side if it can be."""
    unit = fight.units[i]
    limit = UNLIMITED if beside == unit["cell"] else 1  # one who is caught stays within reach
    count = _free_cells(fight, unit["side"], beside, limit, True)
    # Nobody leaves the region that it started in, so a cell is always left for it.
    count = count if count else _free_cells(fight, unit["side"], beside, UNLIMITED, False)
    return fight.ties[pick(fight, Stream.RULES, count)]


@kernel
def return_to_grid(fight: Fight, i: int, beside: int) -> None:
    """Bodies must be freshly painted."""
    unit = fight.units[i]
    unit["band"], unit["cell"] = 0, find_room(fight, i, beside)
    claim(fight, unit["cell"], i)
    emit(fight, Event.RETURNED, i, NOBODY, (unit["cell"],))
