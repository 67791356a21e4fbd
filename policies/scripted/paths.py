"""Moves that get somewhere: toward a cell, or toward whichever foe is the shortest walk away."""

from affray.policies.scripted.choosing import NOTHING, consider, pick_best, start_ranking, toss
from affray.policies.scripted.foe_walks import keep_foe_walks, walk_to_foes
from affray.rules.actions import move_action, move_goal, options, stride
from affray.rules.bodies import claim, claimant, new_base, paint_bodies
from affray.rules.fight import Fight, in_turns, is_active, members
from affray.rules.jit import inlined, kernel
from affray.rules.jit.lanes import count_bits, lowest_bit
from affray.rules.kinds import Kind
from affray.rules.legality import is_legal, mark_kinds
from affray.rules.routes import approach
from affray.rules.slots import slots_of
from affray.rules.terms import NOBODY
from affray.rules.terrain import (
    FAR,
    NEAR,
    NO_WAY,
    can_step,
    cell_at,
    distance,
    neighbour,
    offset,
    step_along,
    straight_line,
    walk,
)

NO_CELL = -1


@inlined
def survey_bodies(fight: Fight) -> None:
    """Once for each side's decision. Allies then claim the cells that they mean to move to."""
    if not fight.mind["painted"]:
        fight.mind["painted"] = 1
        paint_bodies(fight)


@kernel
def survey_moves(fight: Fight, i: int) -> None:
    """Before `free_cell` is asked."""
    survey_bodies(fight)
    mark_kinds(fight, i, options(fight, i) & 1 << Kind.MOVE, fight.mask)


@inlined
def move_to(fight: Fight, i: int, cell: int) -> int:
    between = offset(fight, fight.units[i]["cell"], cell)
    return move_action(fight, between["dx"], between["dy"])


@inlined
def free_cell(fight: Fight, i: int, dx: int, dy: int) -> int:
    """The cell at this offset, if i could move there and nobody else has claimed it."""
    start = fight.units[i]["cell"]
    cell = start + cell_at(fight, dx, dy)
    if cell == start or not fight.mask[move_action(fight, dx, dy)]:
        return NO_CELL
    return cell if claimant(fight, cell) == NOBODY else NO_CELL


@inlined
def book(fight: Fight, i: int, action: int) -> int:
    """Keep allies from contesting the cell that this move ends on."""
    if action > 0 and not in_turns(fight):
        fight.claims[fight.units[i]["cell"]] = 0
        claim(fight, move_goal(fight, i, action), i)
    return action


@inlined
def unbook(fight: Fight, i: int, move: int) -> None:
    fight.claims[move_goal(fight, i, move)] = 0
    claim(fight, fight.units[i]["cell"], i)


@kernel
def move_toward(fight: Fight, i: int, goal: int, keep: int) -> int:
    """For a goal whose walk is known."""
    unit = fight.units[i]
    survey_bodies(fight)
    count = approach(fight, unit["side"], unit["cell"], goal, stride(fight, i), keep)
    action = move_to(fight, i, fight.ties[toss(fight, i, count)])
    return book(fight, i, action) if action and is_legal(fight, i, action) else NOTHING


@inlined
def nearest_foe(fight: Fight, i: int) -> int:
    start, foes = fight.units[i]["cell"], slots_of(fight, i, 1 - fight.units[i]["side"])
    least, tied = 1 << 40, 0
    for k in range(len(foes)):
        foe = fight.units[max(foes[k], 0)]
        rank = walk(fight, foe["cell"], start) << 24 | straight_line(fight, foe["cell"], start)
        rank |= int((foes[k] == NOBODY) | (not is_active(foe))) << 41
        tied, least = tied & -int(rank >= least) | int(rank <= least) << k, min(rank, least)
    if not tied:
        return NOBODY
    for _ in range(toss(fight, i, count_bits(tied))):
        tied &= tied - 1
    return foes[lowest_bit(tied)]


@kernel
def _beeline(fight: Fight, start: int, goal: int) -> int:
    """A cell some way along, if heading straight for a distant goal meets no obstacle."""
    cell, waypoint, there = start, NO_CELL, fight.cells[goal]
    while cell != goal:
        here = fight.cells[cell]
        step = step_along(there["x"] - here["x"], there["y"] - here["y"])
        if not can_step(fight, cell, step):
            return NO_CELL
        cell = neighbour(fight, cell, step)
        if distance(fight, start, cell) <= NEAR // 2:
            waypoint = cell
    return waypoint


@kernel
def _spread_field(fight: Fight, side: int, source: int, wanted: int) -> None:
    """Walks from a cell, or else from the nearest foe, spread only as far as has been needed."""
    mind = fight.mind
    if mind["found"] == 0 or mind["source"] != source:
        mind["field"], mind["source"], mind["done"], mind["found"] = new_base(fight), source, 0, 0
        for j in members(fight, 1 - side):
            cell = fight.units[j]["cell"] if source == NO_CELL else source
            if is_active(fight.units[j]) and fight.field[cell] < mind["field"]:
                fight.field[cell], fight.frontier[mind["found"]] = mind["field"], cell
                mind["found"] += 1
    base, done, found = mind["field"], int(mind["done"]), int(mind["found"])
    while done < found and fight.field[wanted] < base:
        cell = fight.frontier[done]
        done += 1
        for step in range(9):
            onward = neighbour(fight, cell, step)
            if can_step(fight, cell, step) and fight.field[onward] < base:
                fight.field[onward], fight.frontier[found] = fight.field[cell] + 1, onward
                found += 1
    mind["done"], mind["found"] = done, found


@inlined
def _walk_from(fight: Fight, i: int, cell: int, kept: bool) -> int:
    if kept:
        return walk_to_foes(fight, fight.units[i]["side"], cell)
    walked = fight.field[cell] - fight.mind["field"]
    return walked if walked >= 0 else NO_WAY


@kernel
def travel(fight: Fight, i: int, goal: int, keep: int, source: int) -> int:
    """A move toward a cell, however far. Where the way winds, toward `source` or else any foe."""
    unit, start = fight.units[i], fight.units[i]["cell"]
    if walk(fight, goal, start) < FAR:
        return move_toward(fight, i, goal, keep)
    waypoint = _beeline(fight, start, goal)
    if waypoint != NO_CELL:
        return move_toward(fight, i, waypoint, 0)
    kept = source == NO_CELL and keep_foe_walks(fight, unit["side"])
    if not kept:
        _spread_field(fight, unit["side"], source, start)
    here = _walk_from(fight, i, start, kept)
    if here == NO_WAY:
        return NOTHING
    survey_moves(fight, i)
    start_ranking(fight, 0.0)
    steps = stride(fight, i)
    for dy in range(-steps, steps + 1):
        for dx in range(-steps, steps + 1):
            cell = free_cell(fight, i, dx, dy)
            if cell != NO_CELL:
                gain = here - _walk_from(fight, i, cell, kept)
                consider(fight, move_action(fight, dx, dy), float(gain))
    return book(fight, i, pick_best(fight, i))
