"""The simple scripts. They ask only what is legal, so each plays both rule sets."""

from affray.policies.scripted.afflictions import hazard_at
from affray.policies.scripted.choosing import NOTHING, any_legal, consider, pick_best, start_ranking
from affray.policies.scripted.odds import expected_damage
from affray.policies.scripted.paths import (
    NO_CELL,
    book,
    free_cell,
    nearest_foe,
    survey_moves,
)
from affray.policies.scripted.running import run_off
from affray.policies.scripted.scouting import advance_on_foes, press_on
from affray.rules.actions import (
    action_for,
    move_action,
    options,
    options_against,
    stride,
    target_of,
)
from affray.rules.fight import Fight, in_turns, is_active
from affray.rules.jit import inlined, kernel
from affray.rules.kinds import STRIKES, Kind, has
from affray.rules.legality import find_targets, next_target, write_mask
from affray.rules.routes import charge_reach
from affray.rules.slots import slots_of
from affray.rules.terms import NOBODY, Phase
from affray.rules.terrain import distance, in_reach, sees, walk
from affray.rules.ways_out import has_way_out

_FINISHED = 1000.0  # a foe whom allies' attacks should already drop counts as this healthy
_CHARGE = 6.0  # in Health: bodies often stop a charge, so a foe in reach is worth more


@kernel
def at_random(fight: Fight, i: int) -> int:
    write_mask(fight, i, fight.mask)
    return any_legal(fight, i, fight.mask)


@inlined
def _strike(fight: Fight, i: int, kinds: int, weakest: bool) -> int:
    """Its better weapon on the nearest foe or the weakest; failing that, a chase."""
    unit = fight.units[i]
    foes = slots_of(fight, i, 1 - unit["side"])
    start_ranking(fight, -1e9)
    left = find_targets(fight, i, kinds & STRIKES)
    while left:
        k, fit, left = next_target(left)
        j, foe = foes[k], fight.units[foes[k]]
        swing = expected_damage(fight, i, Kind.ATTACK, j) if has(fit, Kind.ATTACK) else -1.0
        shot = expected_damage(fight, i, Kind.SHOOT, j) if has(fit, Kind.SHOOT) else -1.0
        cost = float(distance(fight, unit["cell"], foe["cell"]))
        if weakest:
            health = foe["health"] - fight.notes[j]["planned"]
            cost = health if health > 0 else _FINISHED - health
            cost += _CHARGE * (shot <= swing and not in_reach(fight, unit["cell"], foe["cell"]))
        if is_active(foe) and (max(swing, shot) > 0 or foe["band"] == 0):
            action = action_for(fight, Kind.SHOOT if shot > swing else Kind.ATTACK, k)
            consider(fight, action, max(swing, shot) * 1e-4 - cost)
    for k in range(0 if fight.mind["listed"] or not has(kinds, Kind.CHASE) else len(foes)):
        runs = foes[k] != NOBODY and fight.units[foes[k]]["band"] > 0
        if runs and has(options_against(fight, i, foes[k]), Kind.CHASE):
            consider(fight, action_for(fight, Kind.CHASE, k), float(fight.units[foes[k]]["band"]))
    return pick_best(fight, i)


@inlined
def _make_ready(fight: Fight, kinds: int) -> int:
    if has(kinds, Kind.REARM):
        return action_for(fight, Kind.REARM, 0)
    if has(kinds, Kind.RELOAD) and not has(kinds, Kind.SHOOT):
        return action_for(fight, Kind.RELOAD, 0)
    return NOTHING


@inlined
def _fight(fight: Fight, i: int, weakest: bool) -> int:
    kinds = options(fight, i)
    action = _make_ready(fight, kinds)
    if action == NOTHING:
        action = _strike(fight, i, kinds, weakest)
    # Where a turn has both a move and an action, whoever has attacked stands its ground.
    if action == NOTHING and has(kinds, Kind.MOVE) and kinds & STRIKES:
        action = advance_on_foes(fight, i)
    elif action == NOTHING:
        action = press_on(fight, i)
    return max(action, 0)


@kernel
def aggressive(fight: Fight, i: int) -> int:
    """Attack the nearest foe, or close in."""
    return _fight(fight, i, False)


@kernel
def focus(fight: Fight, i: int) -> int:
    """Attack the weakest foe that the side's earlier attacks are not already likely to drop."""
    action = _fight(fight, i, True)
    kind = fight.actions[action]["kind"]
    if has(STRIKES, kind) and not in_turns(fight):
        j = target_of(fight, i, action)
        fight.notes[j]["planned"] += expected_damage(fight, i, kind, j)
    return action


@kernel
def _back_away(fight: Fight, i: int) -> int:
    """If the nearest foe could close, find a cell beyond its charge that still has it in range."""
    unit, j = fight.units[i], nearest_foe(fight, i)
    if j == NOBODY:
        return NOTHING
    foe, steps = fight.units[j], stride(fight, i)
    charge = charge_reach(foe["speed"])
    if foe["band"] or walk(fight, unit["cell"], foe["cell"]) > charge:
        return NOTHING
    survey_moves(fight, i)
    start_ranking(fight, float(charge))
    for dy in range(-steps, steps + 1):
        for dx in range(-steps, steps + 1):
            cell = free_cell(fight, i, dx, dy)
            in_range = cell != NO_CELL and distance(fight, cell, foe["cell"]) <= unit["range"]
            if in_range and sees(fight, cell, foe["cell"]) and hazard_at(fight, i, cell) == 0:
                consider(fight, move_action(fight, dx, dy), float(walk(fight, cell, foe["cell"])))
    return book(fight, i, pick_best(fight, i))


@kernel
def skirmisher(fight: Fight, i: int) -> int:
    """Like `focus`, but those who can shoot keep out of charging distance."""
    # Where moving is the whole action, it gives ground only every other round, to shoot between.
    may_give_ground = fight.head["phase"] == Phase.TURN or fight.head["round"] % 2 == 0
    if may_give_ground and fight.units[i]["range"] and has(options(fight, i), Kind.MOVE):
        action = _back_away(fight, i)
        if action != NOTHING:
            return action
    return focus(fight, i)


@kernel
def coward(fight: Fight, i: int) -> int:
    """Run. If it cannot, get loose or give up."""
    kinds = options(fight, i)
    action = run_off(fight, i, kinds)
    if action != NOTHING:
        return action
    if not has_way_out(fight, fight.units[i]):
        kinds &= ~(1 << Kind.DISENGAGE)
    if not fight.teams[1 - fight.units[i]["side"]]["quarter"]:
        kinds &= ~(1 << Kind.SURRENDER)
    for kind in (Kind.BREAK_FREE, Kind.DISENGAGE, Kind.SURRENDER):
        if has(kinds, kind):
            return action_for(fight, kind, 0)
    return 0
