"""In a streak: every cell's walk to the nearest foe, mended as the foes move and fall.

A cell on which foes stand holds 0, less one for each of them but the first.
"""

from affray.rules.bodies import new_base
from affray.rules.fight import SQUAD, is_active, members
from affray.rules.jit import Span, inlined, kernel, part
from affray.rules.percentile import PercentileFight
from affray.rules.streaks import is_current, squad_of
from affray.rules.terms import NOBODY
from affray.rules.terrain import NO_WAY, can_step, neighbour
from affray.rules.variants import only_for


@inlined
def _walks(fight: PercentileFight, side: int) -> Span:
    return part(fight.foe_walks, side * len(fight.cells), len(fight.cells))


@only_for(PercentileFight, 0)
@inlined
def walk_to_foes(fight: PercentileFight, side: int, cell: int) -> int:
    return max(_walks(fight, side)[cell], 0)


@kernel
def _spread(fight: PercentileFight, side: int, waiting: int) -> None:
    """Shorten all walks that can go by the cells in `frontier`. `field` marks those that queue."""
    walks, queued, head, room = _walks(fight, side), new_base(fight), 0, len(fight.frontier)
    for k in range(waiting):
        fight.field[fight.frontier[k]] = queued
    while waiting:
        cell, head, waiting = fight.frontier[head], (head + 1) * int(head + 1 < room), waiting - 1
        fight.field[cell], steps = 0, max(walks[cell], 0) + 1
        for step in range(9):
            onward = neighbour(fight, cell, step)
            if can_step(fight, cell, step) and walks[onward] > steps:
                walks[onward] = steps
                if fight.field[onward] != queued:
                    fight.frontier[(head + waiting) % room], fight.field[onward] = onward, queued
                    waiting += 1


@inlined
def _by_neighbours(fight: PercentileFight, walks: Span, cell: int) -> int:
    shortest = NO_WAY
    for step in range(9):
        if can_step(fight, cell, step):
            shortest = min(shortest, max(walks[neighbour(fight, cell, step)], 0) + 1)
    return shortest


@kernel
def _withdraw(fight: PercentileFight, side: int, source: int) -> None:
    """Forget, from the inside out, the walks that could end only there. Then find them again."""
    walks = _walks(fight, side)
    if walks[source] < 0:
        walks[source] += 1
        return
    fight.frontier[0], fight.queue[0], walks[source] = source, 0, NO_WAY
    done, lost = 0, 1
    while done < lost:
        cell, steps, done = fight.frontier[done], fight.queue[done] + 1, done + 1
        for step in range(9):
            onward = neighbour(fight, cell, step)
            beyond = can_step(fight, cell, step) and walks[onward] == steps
            if beyond and _by_neighbours(fight, walks, onward) > steps:
                fight.frontier[lost], fight.queue[lost], walks[onward] = onward, steps, NO_WAY
                lost += 1
    for k in range(lost):
        walks[fight.frontier[k]] = _by_neighbours(fight, walks, fight.frontier[k])
    _spread(fight, side, lost)


@inlined
def _add_source(fight: PercentileFight, side: int, j: int, waiting: int) -> int:
    walks, foe = _walks(fight, side), fight.units[j]
    fight.sources[j] = foe["cell"] if is_active(foe) else NOBODY
    if not is_active(foe):
        return waiting
    walks[foe["cell"]], fight.frontier[waiting] = min(walks[foe["cell"]] - 1, 0), foe["cell"]
    return waiting + int(walks[foe["cell"]] == 0)


@only_for(PercentileFight, False)
def keep_foe_walks(fight: PercentileFight, side: int) -> bool:
    """Bring them up to date. False outside a streak."""
    streak, foes = fight.work["streak"], members(fight, 1 - side)
    if not streak:
        return False
    if not is_current(fight, fight.walks_known[side]):
        walks, waiting, fight.walks_known[side] = _walks(fight, side), 0, streak
        for cell in range(len(walks)):
            walks[cell] = NO_WAY
        for j in foes:
            waiting = _add_source(fight, side, j, waiting)
        _spread(fight, side, waiting)
    for leader in range(foes.start, foes.stop, SQUAD):
        squad = squad_of(fight, 1 - side, leader)
        if not is_current(fight, squad["placed"]):
            squad["placed"] = streak
            for j in range(leader, min(leader + SQUAD, foes.stop)):
                before, foe = fight.sources[j], fight.units[j]
                if before != (foe["cell"] if is_active(foe) else NOBODY):
                    _spread(fight, side, _add_source(fight, side, j, 0))
                    if before != NOBODY:
                        _withdraw(fight, side, before)
    return True
