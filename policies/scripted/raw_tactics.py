"""The tactician under R.A.W. An action's value is the enemy damage a round that it removes."""

from affray.policies.scripted.afflictions import harm_of_dose, harm_of_venom, value_of_relief
from affray.policies.scripted.choosing import NOTHING, consider, pick_best, start_ranking
from affray.policies.scripted.declarations import declared_harm, will_run
from affray.policies.scripted.fetching import fetch
from affray.policies.scripted.morale import (
    STEADY,
    should_run,
    spared,
    staying_power,
    toll,
    was_refused,
)
from affray.policies.scripted.odds import chance_to_hit, expected_damage, raw_chance, threat_of
from affray.policies.scripted.paths import nearest_foe, survey_bodies
from affray.policies.scripted.running import run_off
from affray.policies.scripted.scouting import advance_on_foes, hangs_back
from affray.policies.scripted.stakes import THREAT_PER_WORTH, extra_worth
from affray.policies.scripted.teamwork import advance_with_care
from affray.rules.actions import action_for, card_action, move_goal, options, target_of
from affray.rules.conditions import attack_bonus
from affray.rules.dice import chance_to_reach
from affray.rules.effects import Effect, card_of, card_side, in_blast, is_helpful, spreads
from affray.rules.extended import uses
from affray.rules.fight import is_active, members
from affray.rules.jit import Record, inlined, kernel
from affray.rules.kinds import STRIKES, Kind, has, when
from affray.rules.legality import can_play, find_targets, next_target
from affray.rules.raw import RawFight
from affray.rules.raw.attacks import armor_class, damage_of, through_armor
from affray.rules.raw.observe import foes_have_declared
from affray.rules.raw.sheet import stat_of
from affray.rules.routes import approach
from affray.rules.slots import in_slot, slots_of
from affray.rules.terms import MAX_CARDS, NOBODY, Fate
from affray.rules.terrain import distance, in_reach
from affray.rules.variants import Feature

_USUAL_AC, _USUAL_STAT = 8, 2
_ROUNDS_TO_FINISH = 3
_SAFE_TO_LOOT = 3.0  # times the foes' might; in a closer fight, a lost blow costs more than a prize


@threat_of.register(RawFight)
@inlined
def _threat(fight: RawFight, i: int) -> float:
    unit = fight.units[i]
    swing = chance_to_reach(unit["brawn"], _USUAL_AC) * unit["melee"]
    shot = chance_to_reach(unit["reflex"], _USUAL_AC) * unit["ranged"]
    return 0.1 + max(swing, shot) + min(unit["cards"], 2)


@staying_power.register(RawFight)
@inlined
def _staying_power(fight: RawFight, i: int) -> float:
    unit = fight.units[i]
    return unit["health"] / max(chance_to_reach(_USUAL_STAT, unit["ac"]), 0.05)


@inlined
def _value_of_hit(fight: RawFight, j: int, damage: float) -> float:
    """A share of the foe's threat: one over the hits that it still takes."""
    foe, note = fight.units[j], fight.notes[j]
    left = foe["health"] + foe["ward"] - note["planned"]
    threat = note["threat"] if foe["band"] == 0 else 1 + THREAT_PER_WORTH * extra_worth(fight, j)
    threat += foe["prize"] * 0.01
    if damage <= 0 and uses(fight, Feature.CONDITIONS):
        return 0.0
    if left <= 0:
        return threat * 0.3 / (1 - left)
    return threat * damage / max(left + 0.5 * damage, 1.5 * damage)


@inlined
def _value_of_casting(fight: RawFight, i: int, card: Record, j: int) -> float:
    """What a harmful card does to j alone."""
    bonus = stat_of(fight.units[i], card["skill"]) + attack_bonus(fight, i)
    damage = through_armor(fight, j, fight.rolls[card["amount"]]["plus"])
    harm = damage + harm_of_dose(fight, j, card["inflicts"], card["cures"])
    return chance_to_reach(bonus, armor_class(fight, j, Kind.CARD)) * _value_of_hit(fight, j, harm)


@kernel
def _value_of_card(fight: RawFight, i: int, c: int, j: int) -> float:
    unit, target = fight.units[i], fight.units[j]
    card = card_of(fight, unit, c)
    amount = fight.rolls[card["amount"]]["plus"]
    if is_helpful(card):
        room = amount - target["ward"]
        if card["effect"] == Effect.HEAL:
            room = target["max_health"] - target["health"] - int(fight.notes[j]["planned"])
        foe = nearest_foe(fight, j)
        exposed = foe != NOBODY and distance(fight, target["cell"], fight.units[foe]["cell"]) <= 4
        gain = fight.notes[j]["threat"] * min(room, amount) / (target["health"] + amount)
        if foes_have_declared(fight, unit["side"]):
            harm = declared_harm(fight, j)
            exposed, gain = (
                harm > 0,
                gain * (1 + min(2 * harm / (target["health"] + target["ward"]), 2.0)),
            )
        gain = gain * (1.0 if exposed else 0.1) if 2 * room >= amount else 0.0
        return gain + value_of_relief(fight, card, j)
    value = _value_of_casting(fight, i, card, j)
    for side in range(2 if spreads(card) else 0):
        for k in range(fight.setup["slots"]):
            other = in_slot(fight, j, side, k)
            if other == NOBODY or other == j or not is_active(fight.units[other]):
                continue
            if in_blast(fight, card, target["cell"], fight.units[other]["cell"]):
                harm = _value_of_casting(fight, i, card, other)
                value += -1.5 * harm if side == unit["side"] else harm
    return value


@inlined
def _any_may_run(fight: RawFight, i: int) -> bool:
    foes, runs = slots_of(fight, i, 1 - fight.units[i]["side"]), False
    for k in range(len(foes)):
        runs |= will_run(fight, max(foes[k], 0))
    return runs


@inlined
def _offer_attacks(fight: RawFight, i: int, kinds: int, charges: bool) -> None:
    unit = fight.units[i]
    left = find_targets(fight, i, kinds & (STRIKES | when(_any_may_run(fight, i), Kind.CHASE)))
    while left:
        k, fit, left = next_target(left)
        j = in_slot(fight, i, 1 - unit["side"], k)
        if not charges and not in_reach(fight, unit["cell"], fight.units[j]["cell"]):
            fit &= ~(1 << Kind.ATTACK)
        for kind in (Kind.ATTACK, Kind.SHOOT):
            if has(fit, kind):
                damage = through_armor(fight, j, damage_of(unit, kind))
                value = _value_of_hit(fight, j, damage + harm_of_venom(fight, i, kind, j))
                chance = (
                    raw_chance(fight, i, kind, j)
                    if will_run(fight, j)
                    else chance_to_hit(fight, i, kind, j)
                )
                consider(fight, action_for(fight, kind, k), chance * value)
        if has(fit, Kind.CHASE) and will_run(fight, j):
            # Shoot while there is time, and chase when one more length would lose the runner.
            urgency = 0.8 if fight.units[j]["band"] > 1 else 0.1
            value = urgency * _value_of_hit(fight, j, 4.0) / (1 + 3 * fight.notes[j]["chasers"])
            consider(fight, action_for(fight, Kind.CHASE, k), value)


@kernel
def _offer_cards(fight: RawFight, i: int) -> None:
    unit = fight.units[i]
    for c in range(MAX_CARDS):
        if unit["uses"][c]:
            side = card_side(fight, unit, c)
            for k in range(fight.setup["slots"]):
                j = in_slot(fight, i, side, k)
                if can_play(fight, i, c, j):
                    consider(fight, card_action(fight, c, k), _value_of_card(fight, i, c, j))


@kernel
def _best_attack(fight: RawFight, i: int, kinds: int, charges: bool) -> int:
    start_ranking(fight, 0.0)
    _offer_attacks(fight, i, kinds, charges)
    if has(kinds, Kind.CARD):
        _offer_cards(fight, i)
    return pick_best(fight, i)


@inlined
def _charge_is_barred(fight: RawFight, i: int, action: int) -> bool:
    unit = fight.units[i]
    if fight.actions[action]["kind"] != Kind.ATTACK:
        return False
    goal = fight.units[target_of(fight, i, action)]["cell"]
    if in_reach(fight, unit["cell"], goal):
        return False
    survey_bodies(fight)
    approach(fight, unit["side"], unit["cell"], goal, unit["speed"], 1)
    return not in_reach(fight, fight.ties[0], goal)


@inlined
def _note(fight: RawFight, i: int, action: int) -> None:
    """So that allies who choose later do not overkill, heal twice or all chase one runner."""
    entry, j = fight.actions[action], target_of(fight, i, action)
    if entry["kind"] == Kind.CHASE:
        fight.notes[j]["chasers"] += 1
    elif entry["kind"] == Kind.CARD:
        card = card_of(fight, fight.units[i], entry["detail"])
        dose = abs(harm_of_dose(fight, j, card["inflicts"], card["cures"]))
        fight.notes[j]["planned"] += 0.8 * (fight.rolls[card["amount"]]["plus"] + dose)
    else:
        fight.notes[j]["planned"] += expected_damage(fight, i, entry["kind"], j)


@inlined
def _gains_by_aiming(unit: Record) -> bool:
    return unit["range"] > 0 and unit["wits"] > unit["reflex"]


@kernel
def _stalk(fight: RawFight, i: int, kinds: int, attack: int) -> int:
    """Against unaware foes, nobody strikes or is noticed until the marksmen have aimed."""
    unit, waiting = fight.units[i], False
    for j in members(fight, unit["side"]):
        ally = fight.units[j]
        waiting = waiting or (is_active(ally) and _gains_by_aiming(ally) and not ally["aiming"])
    if not waiting or 4 * fight.head["round"] > fight.head["max_rounds"]:
        return NOTHING
    if attack != NOTHING and has(STRIKES, fight.actions[attack]["kind"]):
        aim = action_for(fight, Kind.AIM, fight.actions[attack]["slot"])
        return aim if has(kinds, Kind.AIM) else NOTHING
    if _gains_by_aiming(unit) or not has(kinds, Kind.MOVE):
        return NOTHING
    move, foe = advance_on_foes(fight, i), nearest_foe(fight, i)
    if move == NOTHING or foe == NOBODY:
        return max(move, 0)
    apart = distance(fight, move_goal(fight, i, move), fight.units[foe]["cell"])
    return move if apart > fight.teams[1 - unit["side"]]["notice"] else 0


@inlined
def would_accept(fight: RawFight, victors: int, losers_ratio: float) -> bool:
    """When finishing them would cost more than their deaths are worth."""
    team = fight.teams[victors]
    forgone = team["malice"] * spared(fight, 1 - victors, Fate.SURRENDERED)
    cost = toll(fight, victors, losers_ratio) + team["round_cost"] * _ROUNDS_TO_FINISH
    return team["quarter"] == 1 and cost >= forgone


@was_refused.register(RawFight)
@inlined
def _was_refused(fight: RawFight, i: int) -> bool:
    """Its arms are down, with no offer standing."""
    return fight.units[i]["disarmed"] == 1 and fight.units[i]["offered"] == 0


@inlined
def _should_surrender(fight: RawFight, side: int, ratio: float) -> bool:
    if ratio > 0.5 or not would_accept(fight, 1 - side, ratio):
        return False
    harm_done = fight.teams[side]["malice"] * toll(fight, 1 - side, ratio)
    return spared(fight, side, Fate.SURRENDERED) > harm_done


@kernel
def raw_tactician(fight: RawFight, i: int, ratio: float) -> int:
    unit, kinds = fight.units[i], options(fight, i) & ~fight.mind["forbidden"]
    refused = was_refused(fight, i)
    if has(kinds, Kind.SURRENDER) and not refused and _should_surrender(fight, unit["side"], ratio):
        return action_for(fight, Kind.SURRENDER, 0)
    runs = (has(kinds, Kind.FLEE) or uses(fight, Feature.DOORS)) and should_run(fight, i, ratio)
    escape = run_off(fight, i, kinds) if runs else NOTHING
    if escape > 0:
        return escape
    if has(kinds, Kind.REARM):
        return action_for(fight, Kind.REARM, 0)
    attack = _best_attack(fight, i, kinds, not has(fight.mind["forbidden"], Kind.MOVE))
    if attack != NOTHING and _charge_is_barred(fight, i, attack):
        attack = _best_attack(fight, i, kinds, False)
    action = NOTHING
    if len(fight.things) and (attack == NOTHING or _SAFE_TO_LOOT < ratio < STEADY):
        action = fetch(fight, i, attack == NOTHING)
    if action == NOTHING and fight.sides[1 - unit["side"]]["unaware"]:
        action = _stalk(fight, i, kinds, attack)
    if action == NOTHING and attack != NOTHING:
        action = attack
        _note(fight, i, attack)
    if action == NOTHING and has(kinds, Kind.MOVE) and not hangs_back(fight, i, ratio):
        action = advance_on_foes(fight, i)
        action = advance_with_care(fight, i, action) if action > 0 else action
    return max(action, 0)
