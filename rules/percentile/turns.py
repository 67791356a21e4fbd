"""Initiative, turns and who is asked next. A turn is one move and one action, in either order."""

from affray.rules.actions import detail_of, move_count, options, options_against, stride, target_of
from affray.rules.awareness import keep_watch, wake_the_startled
from affray.rules.bands import close_routes
from affray.rules.census import paint_around, take_census, track
from affray.rules.compulsions import action_taken
from affray.rules.conditions import take_stock
from affray.rules.dice import line_up
from affray.rules.effects import card_of, is_helpful
from affray.rules.endings import end_if_beaten, next_round
from affray.rules.events import Event, emit
from affray.rules.fight import advance, begin, is_active
from affray.rules.fog import fill_slots, look, unveil, veil, veil_order
from affray.rules.jit import inlined, kernel, prefetch
from affray.rules.kinds import AT_ALLIES, AT_DOORS, TRAVELS, UNAIMED, Kind, has, set_of
from affray.rules.legality import find_targets, write_mask
from affray.rules.percentile.attacks import play_helpful_card, reload, resolve_attack
from affray.rules.percentile.chase import chase, flee, run_chases
from affray.rules.percentile.doors import work_doors
from affray.rules.percentile.holds import (
    break_free,
    end_aim,
    let_go,
    lose_sight,
    lose_sight_of,
    stop_running,
    take_aim,
)
from affray.rules.percentile.legal import defences, is_engaged
from affray.rules.percentile.sheet import PercentileFight, dex_rating
from affray.rules.percentile.wounds import bleed, give_aid
from affray.rules.reinforcements import bring_reinforcements
from affray.rules.routes import destination
from affray.rules.slots import bring_into_view, slots_of
from affray.rules.streaks import note_change
from affray.rules.terms import NOBODY, Fate, Phase
from affray.rules.terrain import STRIDE, surcharge, walk
from affray.rules.things import pick_up
from affray.rules.upkeep import run_upkeep

_ONLY_IN_THE_MASK = set_of(Kind.MOVE, Kind.CARD)


@kernel
def _open_round(fight: PercentileFight) -> None:
    bring_reinforcements(fight)
    for side in range(2):
        take_census(fight, side)
    n = 0
    for i in range(len(fight.units)):
        unit = fight.units[i]
        unit["acted"], unit["hazard"] = unit["hazard"], 0
        unit["moved"] = unit["attackers"] = unit["tended"] = unit["disengaged"] = 0
        unit["running"] = unit["bolted"] = unit["hiding"] = unit["chasing"] = unit["to_act"] = 0
        fight.order[i] = NOBODY
        if is_active(unit):
            entrant = fight.entrants[n]
            entrant["who"], entrant["rank"] = i, unit["dex"]
            entrant["bonus"] = -dex_rating(unit["dex"]) if fight.setup["by_margin"] else 0
            n += 1
    line_up(fight, n)
    for place in range(n):
        i, roll = fight.entrants[place]["who"], fight.entrants[place]["roll"]
        fight.order[place], fight.units[i]["to_act"] = i, place + 1
        emit(fight, Event.INITIATIVE, i, NOBODY, (roll, dex_rating(fight.units[i]["dex"])))
    fight.turn["turn"] = 0


@inlined
def _turn_to(fight: PercentileFight, i: int, phase: int) -> None:
    head, unit = fight.head, fight.units[i]
    head["phase"], head["decider"], head["asked"] = phase, i, 1 << unit["side"]


@inlined
def _fetch_early(fight: PercentileFight, i: int) -> None:
    """A crowd outgrows the cache. This is what i is about to need, and who is next."""
    here, moves = fight.cells[fight.units[i]["cell"]], move_count(fight)
    prefetch(fight.ways, here["origin"], STRIDE)
    prefetch(fight.moves, here["window"] * moves, moves)
    prefetch(fight.units, fight.order[min(fight.turn["turn"] + 1, len(fight.order) - 1)], 1)


@inlined
def ask(fight: PercentileFight, i: int, phase: int) -> None:
    _turn_to(fight, i, phase)
    take_stock(fight)
    look(fight)
    if len(fight.nearest):
        _fetch_early(fight, i)
        fill_slots(fight, i)
        if phase == Phase.DEFEND:
            bring_into_view(fight, i, fight.turn["attacker"])


@veil_order.register(PercentileFight)
def _veil_order(fight: PercentileFight) -> None:
    known = 0
    for place in range(len(fight.order)):
        i = fight.order[place]
        if i != NOBODY and fight.units[i]["fate"] != Fate.UNSEEN:
            known += 1
            fight.units[i]["to_act"] = known * int(fight.units[i]["to_act"] > 0)


@inlined
def _has_a_choice(fight: PercentileFight, i: int) -> bool:
    kinds = options(fight, i)
    if kinds == 0 or kinds & UNAIMED:
        return kinds != 0
    foes = slots_of(fight, i, 1 - fight.units[i]["side"])
    for k in range(len(foes)):
        if foes[k] != NOBODY and options_against(fight, i, foes[k]) & kinds:
            return True
    if kinds & AT_ALLIES and find_targets(fight, i, kinds):
        return True
    if not kinds & _ONLY_IN_THE_MASK and not (has(kinds, Kind.TAKE) and len(fight.things)):
        return False
    write_mask(fight, i, fight.mask)
    legal = 0
    for action in range(len(fight.mask)):
        legal += fight.mask[action] != 0
    return legal > 1


@inlined
def _end_turn(fight: PercentileFight, i: int) -> None:
    """An unspent action is kept for a defence. A runner who did not run has stopped."""
    unit = fight.units[i]
    unit["to_act"] = unit["engaged"] = 0
    unit["moved"], unit["paces"] = unit["moved"] | int(unit["paces"] > 0), 0
    if unit["quarry"] != NOBODY and not unit["chasing"]:
        j, unit["quarry"] = unit["quarry"], NOBODY
        lose_sight(fight, i, j)
        lose_sight(fight, j, i)
    if unit["band"] and is_active(unit) and not unit["running"]:
        stop_running(fight, i, unit["cell"])
    fight.turn["turn"] += 1


@kernel
def _find_next_decision(fight: PercentileFight) -> None:
    """Nobody is asked when `hold` is all that it can do."""
    turn = fight.turn
    turn["attacker"] = turn["kind"] = turn["detail"] = turn["target"] = 0
    while not end_if_beaten(fight):
        place = fight.turn["turn"]
        i = fight.order[place] if place < len(fight.order) else NOBODY
        if i != NOBODY:
            unit = fight.units[i]
            # With an opt-in rule, to be asked is also to take stock and to look.
            if unit["to_act"] and unit["moved"] & unit["acted"] and not fight.setup["features"]:
                _turn_to(fight, i, Phase.TURN)
            elif unit["to_act"]:
                ask(fight, i, Phase.TURN)
                unit["engaged"] = is_engaged(fight, i)
                veil(fight, i)
                chooses = _has_a_choice(fight, i)
                unveil(fight)
                if chooses:
                    return
            _end_turn(fight, i)
            continue
        run_chases(fight)
        close_routes(fight)
        bleed(fight)
        run_upkeep(fight)
        keep_watch(fight)
        wake_the_startled(fight)
        if end_if_beaten(fight) or not next_round(fight):
            return
        _open_round(fight)


@begin.register(PercentileFight)
def _begin(fight: PercentileFight) -> None:
    _open_round(fight)
    _find_next_decision(fight)


@kernel
def _move(fight: PercentileFight, i: int, goal: int) -> None:
    unit, start = fight.units[i], fight.units[i]["cell"]
    paint_around(fight, i, stride(fight, i))
    unit["cell"] = destination(fight, unit["side"], start, goal, stride(fight, i), 0)
    track(fight, i)
    if unit["speed"] > fight.TOP_SPEED and unit["cell"] != start and not unit["engaged"]:
        paces = unit["paces"] + walk(fight, start, unit["cell"]) + surcharge(fight, unit["cell"])
        unit["moved"] = paces >= unit["speed"]
        unit["paces"] = 0 if unit["moved"] else paces
    else:
        unit["paces"] = 0
    emit(fight, Event.MOVED, i, NOBODY, (start, unit["cell"]))
    lose_sight_of(fight, i)
    keep_watch(fight)


@inlined
def _spend_action(fight: PercentileFight, i: int, kind: int) -> None:
    unit = fight.units[i]
    unit["acted"], unit["moved"], unit["paces"] = 1, unit["moved"] | int(unit["paces"] > 0), 0
    note_change(fight, i)
    let_go(fight, i, False)
    if kind != Kind.AIM and kind != Kind.SHOOT:
        end_aim(fight.units[i])


@inlined
def _act(fight: PercentileFight, i: int, kind: int, detail: int, j: int) -> bool:
    """Take the turn's action. True if it is an attack, which is left pending."""
    if kind == Kind.AIM:
        take_aim(fight, i, j)
    elif kind == Kind.RELOAD:
        reload(fight, i)
    elif kind == Kind.DISENGAGE:
        fight.units[i]["disengaged"] = 1
    elif kind == Kind.BREAK_FREE:
        break_free(fight, i)
    elif kind == Kind.AID:
        give_aid(fight, i, j)
    elif has(AT_DOORS, kind):
        work_doors(fight, i, kind)
    elif kind == Kind.TAKE:
        pick_up(fight, i, detail)
    elif kind == Kind.CARD and is_helpful(card_of(fight, fight.units[i], detail)):
        play_helpful_card(fight, i, detail, j)
    else:
        turn = fight.turn
        turn["attacker"], turn["kind"], turn["detail"], turn["target"] = i, kind, detail, j
        return True
    return False


@advance.register(PercentileFight)
def _advance(fight: PercentileFight) -> None:
    i = fight.head["decider"]
    veil(fight, i)
    action = action_taken(fight, i)
    unveil(fight)
    kind, detail = fight.actions[action]["kind"], detail_of(fight, i, action)
    j = target_of(fight, i, action)
    if fight.head["phase"] == Phase.DEFEND:
        if kind != Kind.HOLD:
            emit(fight, Event.DECLARED, i, fight.turn["attacker"], (kind, detail))
            _spend_action(fight, i, kind)
        resolve_attack(fight, kind)
        _find_next_decision(fight)
        return
    emit(fight, Event.DECLARED, i, j, (kind, detail))
    if kind == Kind.HOLD:
        _end_turn(fight, i)
    elif has(TRAVELS, kind):
        fight.units[i]["moved"] = 1
        if kind == Kind.MOVE:
            _move(fight, i, detail)
        elif kind == Kind.CHASE:
            chase(fight, i, j)
        else:
            fight.units[i]["hiding"] = kind == Kind.HIDE
            flee(fight, i, detail)
    else:
        _spend_action(fight, i, kind)
        if _act(fight, i, kind, detail, j):
            if defences(fight):
                ask(fight, j, Phase.DEFEND)
                return
            resolve_attack(fight, Kind.HOLD)
    _find_next_decision(fight)
