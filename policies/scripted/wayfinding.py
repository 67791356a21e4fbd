"""The cheapest way to somewhere, where doors take time and some ground is slow or harmful."""

from affray.policies.scripted.afflictions import hazard_at
from affray.policies.scripted.choosing import NOTHING, consider, pick_best, start_ranking
from affray.policies.scripted.footing import shelter_at
from affray.policies.scripted.odds import chance_to_force
from affray.policies.scripted.paths import NO_CELL, book, free_cell, survey_moves, travel
from affray.policies.scripted.rows import row_of
from affray.rules.actions import action_for, move_action, options, stride
from affray.rules.bodies import new_base
from affray.rules.doors import EDGES, hinges_at, options_at
from affray.rules.extended import ExtendedFight, extension, uses
from affray.rules.fight import Fight, is_active, members
from affray.rules.jit import inlined, kernel, part
from affray.rules.jit.lanes import LANES, bits, lane_numbers, lanes, least, lowest_bit, put
from affray.rules.kinds import Kind, has
from affray.rules.terms import MAX_SLOTS, NOBODY
from affray.rules.terrain import (
    FAR,
    NEAR,
    STAY,
    STRIDE,
    can_step,
    cell_at,
    could_step,
    distance,
    in_reach,
    neighbour,
    offset,
    step_if_able,
    surcharge,
    walk,
    ways_of,
)
from affray.rules.variants import Feature
from affray.rules.ways_out import has_way_out

FOES, EXITS = -1, -2  # as goals: whichever is nearest
_BARRED = -1
_DEAREST = 60  # in steps, the most that one door or one harmful cell counts as
_STEPS_A_LIFE = 8  # the way round that is worth walking to spare all of its Health
_LAST_RESORT = 1000.0


@inlined
def _shut_hinge(fight: ExtendedFight, cell: int, step: int) -> int:
    for k in hinges_at(fight, cell):
        if has(fight.hinges[k]["steps"] & EDGES, step) and fight.doors[fight.hinges[k]["door"]]:
            return k
    return NOBODY


@inlined
def _cost_of_door(fight: ExtendedFight, i: int, cell: int, step: int) -> int:
    return 0 if can_step(fight, cell, step) else _cost_of_clearing(fight, i, cell, step)


@kernel
def _cost_of_clearing(fight: ExtendedFight, i: int, cell: int, step: int) -> int:
    """The steps that i could take in the rounds that it needs to get a shut door open."""
    k = _shut_hinge(fight, cell, step)
    kinds = 0 if k == NOBODY else options_at(fight, cell, k) & fight.setup["allowed"]
    chance = 1.0 if has(kinds, Kind.OPEN) else 0.0
    if has(kinds, Kind.FORCE):
        chance = chance_to_force(fight, i, fight.hinges[k]["door"])
    return min(int(fight.units[i]["speed"] / chance), _DEAREST) if chance > 0 else _BARRED


@inlined
def _cost_of_cell(fight: ExtendedFight, i: int, cell: int) -> int:
    if not uses(fight, Feature.GROUND):
        return 1
    share = hazard_at(fight, i, cell) / max(fight.units[i]["health"], 1)
    return 1 + surcharge(fight, cell) + min(int(share > 0) + int(_STEPS_A_LIFE * share), _DEAREST)


@inlined
def _mark_goal(fight: ExtendedFight, cell: int, count: int) -> int:
    if fight.field[cell] >= fight.mind["field"]:
        return count
    fight.field[cell], fight.frontier[count] = fight.mind["field"], cell
    return count + 1


@inlined
def _wrap(fight: ExtendedFight, place: int) -> int:
    """The frontier is a ring."""
    return place - len(fight.frontier) * int(place >= len(fight.frontier))


@inlined
def _dearer_neighbours(fight: ExtendedFight, cell: int, cost: int) -> int:
    """A bit for each step, doors aside, to a cell that has not been reached for so little."""
    base, steps, dearer = fight.mind["field"], fight.cells[cell]["passable"], 0
    for step in range(9):
        known = fight.field[step_if_able(fight, cell, steps, step)]
        dearer |= int((known < base) | (known > cost)) << step
    return dearer


@kernel
def _read_costs(fight: ExtendedFight, i: int, goals: int) -> bool:
    """Fill the field around i from the goals' windows, unless a shut door might be a short cut."""
    start, steps = fight.units[i]["cell"], int(max(stride(fight, i), 1))
    width, least_door = 2 * steps + 1, min(fight.units[i]["speed"], _DEAREST)
    for row in range(width):
        walks = by_doors = lane_numbers() * 0 + FAR
        for k in range(goals):
            goal = fight.frontier[k]
            between = offset(fight, goal, start)
            dx, dy = between["dx"] - steps, between["dy"] - steps + row
            all_open = part(fight.ways, fight.cells[goal]["origin"], STRIDE)
            walks = least(walks, row_of(fight, ways_of(fight, goal), dx, dy) & FAR)
            by_doors = least(by_doors, row_of(fight, all_open, dx, dy) & FAR)
        put(fight.approaches, row * LANES, walks)
        put(fight.short_cuts, row * LANES, by_doors + least_door)
    here, doubts = fight.approaches[steps * LANES + steps], 0
    for row in range(width):
        walks = least(lanes(fight.approaches, row * LANES), here)
        doubts |= bits(lanes(fight.short_cuts, row * LANES) < walks)
    if here > NEAR or doubts & (1 << width) - 1:
        return False
    fight.field[start] = fight.mind["field"] + here
    for row in range(width):
        nearer = bits(lanes(fight.approaches, row * LANES) < here) & (1 << width) - 1
        while nearer:
            lane, nearer = lowest_bit(nearer), nearer & nearer - 1
            cell = start + cell_at(fight, lane - steps, row - steps)
            fight.field[cell] = fight.mind["field"] + fight.approaches[row * LANES + lane]
    return True


@kernel
def _spread_costs(fight: ExtendedFight, i: int, goal: int) -> bool:
    """Dijkstra's search, out from the goal until it finds i. A cell queues until its cost is up."""
    base, start, waiting = new_base(fight), fight.units[i]["cell"], 0
    fight.mind["field"], fight.mind["found"] = base, 0
    if goal == FOES:
        for j in members(fight, 1 - fight.units[i]["side"]):
            if is_active(fight.units[j]):
                waiting = _mark_goal(fight, fight.units[j]["cell"], waiting)
    elif goal == EXITS:
        for cell in range(len(fight.cells)):
            if fight.cells[cell]["to_exit"] == 0:
                waiting = _mark_goal(fight, cell, waiting)
    else:
        waiting = _mark_goal(fight, goal, waiting)
    if waiting <= MAX_SLOTS and not uses(fight, Feature.GROUND) and _read_costs(fight, i, waiting):
        return True
    head, due = 0, base
    while waiting and not base <= fight.field[start] <= due:
        for _ in range(waiting):
            cell, head, waiting = fight.frontier[head], _wrap(fight, head + 1), waiting - 1
            if fight.field[cell] > due:
                fight.frontier[_wrap(fight, head + waiting)], waiting = cell, waiting + 1
                continue
            cost = due + _cost_of_cell(fight, i, cell)
            dearer = _dearer_neighbours(fight, cell, cost)
            while dearer:
                step, dearer = lowest_bit(dearer), dearer & dearer - 1
                before = neighbour(fight, cell, step)
                door = _cost_of_door(fight, i, before, 2 * STAY - step)
                if door != _BARRED and fight.field[before] < base:
                    fight.frontier[_wrap(fight, head + waiting)], waiting = before, waiting + 1
                    fight.field[before] = cost + door
                elif door != _BARRED:
                    fight.field[before] = min(fight.field[before], cost + door)
        due += 1
    return fight.field[start] >= base


@kernel
def _clear_the_door(fight: ExtendedFight, i: int) -> int:
    """If the way starts through a shut one."""
    start = fight.units[i]["cell"]
    for step in range(9):
        k, onward = _shut_hinge(fight, start, step), neighbour(fight, start, step)
        if k == NOBODY or not could_step(fight, start, step):
            continue
        door, beyond = _cost_of_door(fight, i, start, step), fight.field[onward]
        on_the_way = beyond + _cost_of_cell(fight, i, onward) + door == fight.field[start]
        kinds = options_at(fight, start, k) & options(fight, i)
        for kind in (Kind.OPEN, Kind.FORCE):
            if door != _BARRED and on_the_way and has(kinds, kind):
                return action_for(fight, kind, 0)
    return NOTHING


@kernel
def _go_on(fight: ExtendedFight, i: int) -> int:
    """It always gains ground, and ends on harmful ground only if nothing else gains any."""
    survey_moves(fight, i)
    start_ranking(fight, -1e9)
    here, steps = fight.field[fight.units[i]["cell"]], stride(fight, i)
    for dy in range(-steps, steps + 1):
        for dx in range(-steps, steps + 1):
            cell = free_cell(fight, i, dx, dy)
            if cell != NO_CELL and fight.mind["field"] <= fight.field[cell] < here:
                value = here - fight.field[cell] + shelter_at(fight, i, cell)
                value -= _LAST_RESORT * (hazard_at(fight, i, cell) > 0)
                consider(fight, move_action(fight, dx, dy), value)
    return book(fight, i, pick_best(fight, i))


@extension(NOTHING)
def find_way(fight: ExtendedFight, i: int, goal: int) -> int:
    """The next action on the way: `hold` if there is none just now, and NOTHING with no way."""
    if not _spread_costs(fight, i, goal):
        return NOTHING
    action = _clear_the_door(fight, i)
    return max(_go_on(fight, i), 0) if action == NOTHING else action


@extension(False)
@inlined
def takes_finding(fight: ExtendedFight, i: int, goal: int) -> bool:
    """Whether the surveyed walks might miss the best way there."""
    start = fight.units[i]["cell"]
    direct = walk(fight, goal, start) <= min(distance(fight, goal, start) + 1, FAR - 1)
    unsure = uses(fight, Feature.DOORS) or uses(fight, Feature.FOG)
    return uses(fight, Feature.GROUND) or (unsure and not direct)


@kernel
def head_for(fight: Fight, i: int, goal: int, keep: int) -> int:
    """An action that brings any cell nearer, however far it is, if i has one now."""
    if not takes_finding(fight, i, goal):
        return travel(fight, i, goal, keep, goal) if has(options(fight, i), Kind.MOVE) else NOTHING
    near = keep > 0 and in_reach(fight, fight.units[i]["cell"], goal)
    action = 0 if near else find_way(fight, i, goal)
    return action if action > 0 else NOTHING


@extension(False)
def could_open_a_way_out(fight: ExtendedFight, i: int) -> bool:
    able = fight.units[i]["speed"] > 0 and has(fight.setup["allowed"], Kind.FLEE)
    return uses(fight, Feature.DOORS) and able and _spread_costs(fight, i, EXITS)


@inlined
def can_get_out(fight: Fight, i: int) -> bool:
    return has_way_out(fight, fight.units[i]) or could_open_a_way_out(fight, i)
