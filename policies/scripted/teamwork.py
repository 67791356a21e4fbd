"""Not going alone, and not leaving alone: the tactician's regard for its allies."""

from typing import Any

from affray.policies.scripted.afflictions import hazard_at
from affray.policies.scripted.choosing import NOTHING, consider, pick_best, start_ranking
from affray.policies.scripted.odds import threat_of
from affray.policies.scripted.paths import (
    NO_CELL,
    book,
    free_cell,
    nearest_foe,
    survey_bodies,
    survey_moves,
    unbook,
)
from affray.policies.scripted.rows import across_from, row_of
from affray.policies.scripted.stakes import extra_worth
from affray.rules.actions import chase_limit, move_action, move_goal, stride
from affray.rules.fight import Fight, is_active
from affray.rules.jit import Record, inlined, kernel
from affray.rules.jit.lanes import (
    LANES,
    bits,
    greatest,
    lane_numbers,
    lanes,
    least,
    lowest_bit,
    put,
)
from affray.rules.routes import charge_reach, way_is_open
from affray.rules.slots import in_slot
from affray.rules.terms import MAX_SLOTS, NOBODY
from affray.rules.terrain import (
    FAR,
    SEEN,
    distance,
    offset,
    walk,
    way,
    ways_of,
)

_PATIENCE = 8  # all go on in every such round, in case a straggler is stuck


@inlined
def _stands(fight: Fight, j: int) -> bool:
    return j != NOBODY and is_active(fight.units[j]) and fight.units[j]["band"] == 0


@inlined
def _could_strike(unit: Record, way: Any, apart: Any) -> Any:
    """Across one way, or lanes of them."""
    return (way & FAR <= charge_reach(unit["speed"])) | (way >= SEEN) & (apart <= unit["range"])


@inlined
def _size_up(fight: Fight, i: int, cell: int, foes: int) -> tuple[int, int, int]:
    """For i on a cell: the walk to a foe, whether it could strike, and how many could strike it."""
    steps, strikes, threats = int(FAR), False, 0
    for k in range(foes):
        foe = fight.units[fight.ties[k]]
        between, apart = way(fight, foe["cell"], cell), distance(fight, foe["cell"], cell)
        steps = min(steps, between & FAR)
        strikes |= _could_strike(fight.units[i], between, apart)
        threats += int(_could_strike(foe, between, apart))
    return steps, int(strikes), threats


@inlined
def _size_up_moves(fight: Fight, i: int, steps: int, foes: int) -> None:
    """`_size_up` for the square around i, by rows. The approach is 0 where i could strike."""
    unit = fight.units[i]
    for row in range(2 * steps + 1):
        put(fight.approaches, row * LANES, lane_numbers() * 0 + FAR)
        put(fight.dangers, row * LANES, lane_numbers() * 0)
    for k in range(foes):
        foe = fight.units[fight.ties[k]]
        between, ways = offset(fight, foe["cell"], unit["cell"]), ways_of(fight, foe["cell"])
        dx, top = between["dx"] - steps, between["dy"] - steps
        for row in range(2 * steps + 1):
            at, apart = row * LANES, greatest(across_from(dx), abs(top + row))
            ways_there = row_of(fight, ways, dx, top + row)
            approach = (ways_there & FAR) * (_could_strike(unit, ways_there, apart) == 0)
            danger = _could_strike(foe, ways_there, apart)
            put(fight.approaches, at, least(lanes(fight.approaches, at), approach))
            put(fight.dangers, at, lanes(fight.dangers, at) + danger)


@inlined
def _list_foes(fight: Fight, i: int) -> int:
    """Those who stand their ground go in `ties`. Returns how many."""
    count = 0
    for k in range(fight.setup["slots"]):
        j = fight.ties[count] = in_slot(fight, i, 1 - fight.units[i]["side"], k)
        count += int(_stands(fight, j))
    return count


@kernel
def is_guarded(fight: Fight, i: int) -> bool:
    """It is worth much and fights badly, and someone is there to fight for it."""
    for k in range(fight.setup["slots"] if extra_worth(fight, i) > 0 else 0):
        j = in_slot(fight, i, fight.units[i]["side"], k)
        if j != NOBODY and is_active(fight.units[j]) and extra_worth(fight, j) == 0:
            able = fight.units[j]["speed"] > 0 and fight.units[j]["band"] == 0
            if able and threat_of(fight, j) > 2 * threat_of(fight, i):
                return True
    return False


@inlined
def _is_too_soon(fight: Fight, i: int, ahead: int, foes: int) -> bool:
    """To come this near, with no ally in the fight yet and one more than a move behind."""
    lagging = False
    for k in range(fight.setup["slots"]):
        j = in_slot(fight, i, fight.units[i]["side"], k)
        if _stands(fight, j):
            ally = fight.units[j]
            steps, strikes, threats = _size_up(fight, j, ally["cell"], foes)
            if strikes or threats:
                return False
            behind = FAR > steps > ally["speed"] + max(ahead, ally["range"] - 1)
            lagging |= j != i and ally["speed"] > 0 and behind and not is_guarded(fight, j)
    return lagging and fight.head["round"] % _PATIENCE != 0


@kernel
def advance_with_care(fight: Fight, i: int, move: int) -> int:
    """In place of a move near the foes: one that gives it a blow, or them none, or else a wait."""
    unit = fight.units[i]
    if not fight.actions[move]["moves"] or fight.teams[unit["side"]]["count"] > MAX_SLOTS:
        return move
    foes = _list_foes(fight, i)
    ahead, _, threats = _size_up(fight, i, move_goal(fight, i, move), foes)
    now, steps = _size_up(fight, i, unit["cell"], foes)[0], stride(fight, i)
    if ahead >= now or (not threats and ahead > unit["range"] + steps):
        return move
    unbook(fight, i, move)
    survey_moves(fight, i)
    start_ranking(fight, -1e9)
    too_soon = _is_too_soon(fight, i, ahead, foes)
    hazard = hazard_at(fight, i, move_goal(fight, i, move))
    _size_up_moves(fight, i, steps, foes)
    for row in range(2 * steps + 1):
        left, danger = lanes(fight.approaches, row * LANES), lanes(fight.dangers, row * LANES)
        gains = (left < now) & (danger * int(too_soon) == 0) & (lane_numbers() <= 2 * steps)
        listed = bits(gains & (left + danger <= int(0.5 - fight.mind["best"])))
        while listed:
            at, listed = row * LANES + lowest_bit(listed), listed & listed - 1
            dx, dy = at % LANES - steps, row - steps
            cell = free_cell(fight, i, dx, dy)
            if cell != NO_CELL and hazard_at(fight, i, cell) <= hazard:
                value = float(-fight.approaches[at] - fight.dangers[at])
                consider(fight, move_action(fight, dx, dy), value)
    action = pick_best(fight, i)
    return book(fight, i, action if action != NOTHING else 0 if too_soon else move)


@kernel
def covers_a_retreat(fight: Fight, i: int) -> bool:
    """Only its body keeps the nearest foe from chasing an ally."""
    unit, foe = fight.units[i], nearest_foe(fight, i)
    if not _stands(fight, foe) or unit["band"]:
        return False
    survey_bodies(fight)
    side, start, limit = 1 - unit["side"], fight.units[foe]["cell"], chase_limit(fight, foe)
    for k in range(fight.setup["slots"]):
        j = in_slot(fight, i, unit["side"], k)
        if j != NOBODY and j != i and is_active(fight.units[j]):
            goal = fight.units[j]["cell"]
            near = walk(fight, start, goal) <= min(limit, FAR - 1)
            if near and not way_is_open(fight, side, start, goal, limit, False):
                body = fight.bodies[unit["cell"]]
                fight.bodies[unit["cell"]] = 0
                opens = way_is_open(fight, side, start, goal, limit, False)
                fight.bodies[unit["cell"]] = body
                if opens:
                    return True
    return False
