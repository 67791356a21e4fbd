"""Carrying out a plan. Orders say what to do, and the other scripts supply the skill."""

from affray.policies.scripted.choosing import NOTHING, consider, pick_best, start_ranking
from affray.policies.scripted.footing import on_good_footing
from affray.policies.scripted.morale import STEADY, tactician, was_refused
from affray.policies.scripted.odds import expected_damage
from affray.policies.scripted.paths import nearest_foe, survey_bodies
from affray.policies.scripted.running import run_off, take_route
from affray.policies.scripted.simple import aggressive, coward, focus
from affray.policies.scripted.wayfinding import can_get_out, head_for
from affray.rules.actions import (
    action_for,
    card_action,
    chase_limit,
    options,
    options_against,
    target_of,
)
from affray.rules.doors import DoorState, door_options, hinges_at, refit
from affray.rules.effects import Effect, card_of
from affray.rules.extended import ExtendedFight, extension
from affray.rules.fight import MAX_ORDERS, Fight, has_body, in_turns, is_active, members
from affray.rules.jit import Record, Term, inlined, kernel
from affray.rules.kinds import STRIKES, Kind, has
from affray.rules.legality import can_play, is_legal
from affray.rules.routes import way_is_open
from affray.rules.slots import in_slot
from affray.rules.terms import MAX_CARDS, NOBODY, Fate
from affray.rules.terrain import are_joined, distance, in_reach, leads_out

_LEAVING = 1 << Kind.MOVE | 1 << Kind.CHASE | 1 << Kind.TAKE
_IGNORED = 1000.0  # as planned damage, it makes a foe look not worth another blow
_FAVOURED = 16.0  # times its threat; a power of two, so that it can be undone exactly


class Deed(Term):
    NONE = 0
    FIGHT = 1
    HOLD = 2
    GO = 3
    FLEE = 4
    COVER = 5
    FETCH = 6
    AID = 7
    SURRENDER = 8
    SHUT = 9
    BAR = 10


class Cards(Term):
    BEST = 0
    FIRST = 1
    SAVE = 2


class Priority(Term):
    BEST = 0
    NEAREST = 1
    WEAKEST = 2
    STAYERS = 3
    CHASE_RUNNERS = 4
    SHOOT_RUNNERS = 5
    NAMED = 6


@inlined
def _order(fight: Fight, i: int, n: int) -> Record:
    return fight.orders[i * MAX_ORDERS + n]


@inlined
def _is_done(fight: Fight, i: int, n: int) -> bool:
    return fight.progress[i] >> n & 1 == 1


@inlined
def _fallen(fight: Fight, side: int) -> int:
    tally = fight.sides[side]["tally"]
    return tally[Fate.DOWN] + tally[Fate.DYING] + tally[Fate.DEAD]


@kernel
def _foe_is_within(fight: Fight, i: int, cells: int) -> bool:
    unit, near = fight.units[i], False
    for j in members(fight, 1 - unit["side"]):
        foe = fight.units[j]
        if is_active(foe) and foe["band"] == 0:
            near |= distance(fight, unit["cell"], foe["cell"]) <= cells
    return near


@kernel
def _in_force(fight: Fight, i: int, runners_clear: bool) -> int:
    """The last order whose trigger holds, but for a door that is seen to. The first has none."""
    unit, latest = fight.units[i], 0
    fallen, felled = _fallen(fight, unit["side"]), _fallen(fight, 1 - unit["side"])
    for n in range(1, MAX_ORDERS):
        order = _order(fight, i, n)
        if order["deed"] == Deed.NONE:
            break
        hurt = (
            unit["health"] <= order["health"]
            and 100 * unit["health"] <= order["percent"] * unit["max_health"]
        )
        due = fight.head["round"] >= order["round"] and fallen >= order["allies_down"]
        due = due and felled >= order["foes_down"] and (runners_clear or not order["runners_clear"])
        over = order["deed"] >= Deed.SHUT and _is_done(fight, i, n)
        within = order["foe_within"]
        if hurt and due and not over and (within == 0 or _foe_is_within(fight, i, within)):
            latest = n
    return latest


@kernel
def runners_are_clear(fight: Fight, side: int) -> bool:
    """Everyone who is to flee without waiting has got away or fallen, or never can."""
    for i in members(fight, side):
        if (
            is_active(fight.units[i])
            and _order(fight, i, _in_force(fight, i, False))["deed"] == Deed.FLEE
            and can_get_out(fight, i)
        ):
            return False
    return True


@kernel
def _hunt_runners(fight: Fight, i: int, shooting: bool) -> int:
    unit, kinds = fight.units[i], options(fight, i)
    start_ranking(fight, 0.0)
    for k in range(fight.setup["slots"]):
        j = in_slot(fight, i, 1 - unit["side"], k)
        if j == NOBODY or not is_active(fight.units[j]) or fight.units[j]["band"] == 0:
            continue
        fit, runner = kinds & options_against(fight, i, j), fight.units[j]
        if has(fit, Kind.SHOOT):
            harm = min(expected_damage(fight, i, Kind.SHOOT, j) / runner["health"], 1.0)
            consider(fight, action_for(fight, Kind.SHOOT, k), harm + (10.0 if shooting else 0.0))
        if has(fit, Kind.CHASE):
            survey_bodies(fight)
            if way_is_open(
                fight, unit["side"], unit["cell"], runner["cell"], chase_limit(fight, i), False
            ):
                value = 2 + (1 + runner["band"] / 8) / (1 + fight.notes[j]["chasers"])
                consider(fight, action_for(fight, Kind.CHASE, k), value)
    action = pick_best(fight, i)
    if action != NOTHING and fight.actions[action]["kind"] == Kind.CHASE and not in_turns(fight):
        fight.notes[target_of(fight, i, action)]["chasers"] += 1
    return action


@kernel
def _go_for(fight: Fight, i: int, order: Record) -> int:
    """Strike one of the named foes, or make for the first who is still standing its ground."""
    kinds, quarry = options(fight, i), NOBODY
    start_ranking(fight, 0.0)
    for k in range(fight.setup["slots"]):
        j = in_slot(fight, i, 1 - fight.units[i]["side"], k)
        if order["first_foe"] <= j <= order["last_foe"] and is_active(fight.units[j]):
            quarry = j if quarry == NOBODY and fight.units[j]["band"] == 0 else quarry
            for kind in (Kind.ATTACK, Kind.SHOOT):
                if has(kinds & options_against(fight, i, j), kind):
                    consider(fight, action_for(fight, kind, k), expected_damage(fight, i, kind, j))
    action = pick_best(fight, i)
    if action == NOTHING and quarry != NOBODY and has(kinds, Kind.ATTACK):
        return head_for(fight, i, fight.units[quarry]["cell"], 1)
    return action


@kernel
def _spare_the_runners(fight: Fight, i: int) -> int:
    foes, stayers = members(fight, 1 - fight.units[i]["side"]), False
    for j in foes:
        stayers |= is_active(fight.units[j]) and fight.units[j]["band"] == 0
    for j in foes:
        fight.notes[j]["planned"] += _IGNORED * (stayers and fight.units[j]["band"] > 0)
    action = _with_skill(fight, i, int(stayers) << Kind.CHASE)
    for j in foes:
        fight.notes[j]["planned"] -= _IGNORED * (stayers and fight.units[j]["band"] > 0)
    return action


@kernel
def _with_skill(fight: Fight, i: int, forbidden: int) -> int:
    """As the tactician would, but never losing its nerve."""
    before = fight.mind["forbidden"]
    fight.mind["forbidden"] = before | forbidden
    action = tactician(fight, i, STEADY)
    fight.mind["forbidden"] = before
    return action


@kernel
def _play_card(fight: Fight, i: int, order: Record) -> int:
    """If it is told to lead with its cards, and one would do any good."""
    if order["cards"] != Cards.FIRST or not has(options(fight, i), Kind.CARD):
        return NOTHING
    action = _with_skill(fight, i, ~(1 << Kind.CARD))
    return action if fight.actions[action]["kind"] == Kind.CARD else NOTHING


@kernel
def _weakest_in_range(fight: Fight, i: int) -> int:
    unit, weakest, least = fight.units[i], NOBODY, 1 << 30
    for k in range(fight.setup["slots"]):
        j = in_slot(fight, i, 1 - unit["side"], k)
        if j != NOBODY and is_active(fight.units[j]) and fight.units[j]["health"] < least:
            fit = options(fight, i) & options_against(fight, i, j) & STRIKES
            if has(fit, Kind.SHOOT) or in_reach(fight, unit["cell"], fight.units[j]["cell"]):
                weakest, least = j, fight.units[j]["health"]
    return weakest


@kernel
def _hold(fight: Fight, i: int, order: Record) -> int:
    """Fight without leaving the cell, taking its target for the greatest threat."""
    priority, first, last = order["priority"], NOBODY, NOBODY
    if priority == Priority.NAMED:
        first, last = order["first_foe"], order["last_foe"]
    elif priority == Priority.NEAREST:
        first = last = nearest_foe(fight, i)
    elif priority == Priority.WEAKEST:
        first = last = _weakest_in_range(fight, i)
    for j in range(max(first, 0), last + 1):
        fight.notes[j]["threat"] *= _FAVOURED
    action = _play_card(fight, i, order)
    action = _with_skill(fight, i, _LEAVING) if action == NOTHING else action
    for j in range(max(first, 0), last + 1):
        fight.notes[j]["threat"] /= _FAVOURED
    return action


@kernel
def _fight_as_told(fight: Fight, i: int, order: Record) -> int:
    priority, action = order["priority"], _play_card(fight, i, order)
    if action != NOTHING:
        return action
    if priority == Priority.NEAREST:
        return aggressive(fight, i)
    if priority == Priority.WEAKEST:
        return focus(fight, i)
    if priority == Priority.STAYERS:
        return _spare_the_runners(fight, i)
    if priority == Priority.NAMED:
        action = _go_for(fight, i, order)
    elif priority != Priority.BEST:
        action = _hunt_runners(fight, i, priority == Priority.SHOOT_RUNNERS)
    return _with_skill(fight, i, 0) if action == NOTHING else action


@kernel
def _tend(fight: Fight, i: int) -> int:
    """Help the worst-off ally that it has the means to help, or go to it."""
    unit, patient, worst = fight.units[i], NOBODY, 1.0
    start_ranking(fight, 0.0)
    for k in range(fight.setup["slots"]):
        j = in_slot(fight, i, unit["side"], k)
        if j == NOBODY or not has_body(fight.units[j]) or fight.units[j]["band"]:
            continue
        share = fight.units[j]["health"] / fight.units[j]["max_health"]
        able = fight.units[j]["fate"] == Fate.DYING and has(options(fight, i), Kind.AID)
        if able and has(options_against(fight, i, j), Kind.AID):
            consider(fight, action_for(fight, Kind.AID, k), 2 - share)
        for c in range(MAX_CARDS if has(options(fight, i), Kind.CARD) and share < 1 else 0):
            if unit["uses"][c] and card_of(fight, unit, c)["effect"] == Effect.HEAL:
                able |= card_of(fight, unit, c)["range"] > 0
                if can_play(fight, i, c, j):
                    consider(fight, card_action(fight, c, k), 1 - share)
        if able and share < worst:
            patient, worst = j, share
    action = pick_best(fight, i)
    if action == NOTHING and patient != NOBODY:
        return head_for(fight, i, fight.units[patient]["cell"], 1)
    return action


@kernel
def _on_their_way(fight: Fight, side: int) -> int:
    """How many could walk to their place, or to an exit, with the doors as they are."""
    count = 0
    for j in members(fight, side):
        ally = fight.units[j]
        if is_active(ally) and ally["band"] == 0:
            order = _order(fight, j, _in_force(fight, j, False))
            if order["cell"] != NOBODY:
                count += int(are_joined(fight, ally["cell"], order["cell"]))
            elif order["deed"] == Deed.FLEE:
                count += int(leads_out(fight, ally["cell"]))
    return count


@extension(False)
def _would_shut_out(fight: ExtendedFight, i: int) -> bool:
    side, cuts_off = fight.units[i]["side"], False
    for k in hinges_at(fight, fight.units[i]["cell"]):
        door = fight.hinges[k]["door"]
        if fight.doors[door] == DoorState.OPEN:
            before = _on_their_way(fight, side)
            fight.doors[door] = DoorState.CLOSED
            refit(fight)
            cuts_off |= _on_their_way(fight, side) < before
            fight.doors[door] = DoorState.OPEN
            refit(fight)
    return cuts_off


@inlined
def _left_to_do(fight: Fight, i: int, order: Record) -> int:
    """To the doors at i's cell."""
    wanted = 1 << Kind.SHUT | int(order["deed"] == Deed.BAR) << Kind.BAR
    return door_options(fight, i) & wanted & fight.setup["allowed"]


@kernel
def _see_to_the_door(fight: Fight, i: int, order: Record) -> int:
    """It waits for any ally who has yet to come through."""
    if fight.units[i]["cell"] != order["cell"]:
        return head_for(fight, i, order["cell"], 0)
    able = _left_to_do(fight, i, order) & options(fight, i)
    if has(able, Kind.SHUT):
        return NOTHING if _would_shut_out(fight, i) else action_for(fight, Kind.SHUT, 0)
    return action_for(fight, Kind.BAR, 0) if able else NOTHING


@kernel
def _run_as_told(fight: Fight, i: int, n: int) -> int:
    unit, order = fight.units[i], _order(fight, i, n)
    if order["deed"] == Deed.FLEE and order["cell"] != NOBODY and not _is_done(fight, i, n):
        there = unit["band"] > 0 or unit["cell"] == order["cell"]
        action = NOTHING if there else head_for(fight, i, order["cell"], 0)
        if action != NOTHING:
            return action
        fight.progress[i] |= int(there or in_reach(fight, unit["cell"], order["cell"])) << n
    # Where running is only the move, or is not possible, the action goes on fighting.
    action = coward(fight, i)
    kind = fight.actions[action]["kind"]
    if action == 0 or kind == Kind.SURRENDER:
        return _with_skill(fight, i, _LEAVING)
    runs = kind == Kind.FLEE or kind == Kind.HIDE
    told = take_route(fight, i, order["route"]) if runs and order["route"] else NOTHING
    return action if told == NOTHING else told


@kernel
def _carry_out(fight: Fight, i: int, n: int, runners_clear: bool) -> int:
    unit, order, action = fight.units[i], _order(fight, i, n), NOTHING
    deed, goal, done = order["deed"], order["cell"], _is_done(fight, i, n)
    if (deed == Deed.FLEE or (deed == Deed.COVER and runners_clear)) and can_get_out(fight, i):
        return _run_as_told(fight, i, n)
    if deed == Deed.HOLD or deed == Deed.COVER or deed >= Deed.SHUT:
        if deed >= Deed.SHUT:
            action = _see_to_the_door(fight, i, order)
        elif goal != NOBODY and goal != unit["cell"]:
            action = head_for(fight, i, goal, 0)
        return _hold(fight, i, order) if action == NOTHING else action
    if deed == Deed.SURRENDER and not done:
        done = was_refused(fight, i)
        if not done and has(options(fight, i), Kind.SURRENDER):
            action = action_for(fight, Kind.SURRENDER, 0)
    elif deed == Deed.GO and not done:
        done = in_reach(fight, unit["cell"], goal)
        action = NOTHING if done else head_for(fight, i, goal, 0)
    elif deed == Deed.FETCH:
        thing, take = fight.things[order["thing"]], action_for(fight, Kind.TAKE, order["thing"])
        if thing["holder"] == NOBODY:
            action = take if is_legal(fight, i, take) else head_for(fight, i, thing["cell"], 0)
        elif thing["holder"] == i and thing["worth"] > 0:
            action = run_off(fight, i, options(fight, i))
    elif deed == Deed.AID:
        action = _tend(fight, i)
    fight.progress[i] |= int(done) << n
    if action == NOTHING:
        return on_good_footing(fight, i, _fight_as_told(fight, i, order))
    return action


@kernel
def follow_orders(fight: Fight, i: int, runners_clear: bool) -> int:
    n = _in_force(fight, i, runners_clear)
    while _order(fight, i, n)["deed"] >= Deed.SHUT:
        order = _order(fight, i, n)
        if fight.units[i]["cell"] != order["cell"] or _left_to_do(fight, i, order):
            break
        fight.progress[i] |= 1 << n
        n = _in_force(fight, i, runners_clear)
    fight.mind["forbidden"] = int(_order(fight, i, n)["cards"] == Cards.SAVE) << Kind.CARD
    action = _carry_out(fight, i, n, runners_clear)
    fight.mind["forbidden"] = 0
    return action
