"""The tactician under the percentile system. A value is enemy damage a round removed."""

from affray.policies.scripted.afflictions import (
    harm_of_dose,
    harm_of_venom,
    value_of_relief,
)
from affray.policies.scripted.choosing import NOTHING, consider, pick_best, start_ranking
from affray.policies.scripted.fetching import fetch
from affray.policies.scripted.morale import should_run, staying_power
from affray.policies.scripted.odds import percentile_damage, success, threat_of
from affray.policies.scripted.prospects import (
    damage_from,
    harm_of_attack,
    reposition,
    value_of_harm,
)
from affray.policies.scripted.scouting import advance_on_foes, hangs_back, press_on
from affray.policies.scripted.simple import coward
from affray.policies.scripted.stakes import extra_worth
from affray.policies.scripted.wayfinding import head_for
from affray.rules.actions import (
    action_for,
    card_action,
    options,
    options_against,
    target_of,
)
from affray.rules.conditions import armor_bonus
from affray.rules.effects import Effect, card_of, card_side, in_blast, is_helpful
from affray.rules.extended import uses
from affray.rules.fight import has_body, is_active
from affray.rules.jit import Record, inlined, kernel
from affray.rules.kinds import STRIKES, Kind, has
from affray.rules.legality import can_play
from affray.rules.percentile import PercentileFight
from affray.rules.percentile.legal import is_loaded
from affray.rules.percentile.modifiers import (
    AIM,
    attack_skill,
    card_skill,
    defence_skill,
)
from affray.rules.percentile.observe import pending_damage, pending_skill
from affray.rules.percentile.sheet import MAX_AIM, dies_at
from affray.rules.slots import in_slot
from affray.rules.terms import MAX_CARDS, NOBODY
from affray.rules.terrain import FAR, sees, walk
from affray.rules.variants import Feature

_MEDIC = 100.0  # for one who is good at it, saving a life comes before any attack


@threat_of.register(PercentileFight)
@inlined
def _threat(fight: PercentileFight, i: int) -> float:
    unit = fight.units[i]
    swing = success(unit["melee_skill"]) * unit["melee"] * unit["swings"]
    shot = success(unit["ranged_skill"]) * unit["ranged"] * unit["shots"]
    armed = unit["ammo"] != 0 or unit["spare"] > 0
    return 0.1 + max(0.7 * swing, shot if armed else 0.0) / 10 + min(unit["cards"], 1)


@staying_power.register(PercentileFight)
@inlined
def _staying_power(fight: PercentileFight, i: int) -> float:
    unit = fight.units[i]
    return unit["health"] * (1 + unit["armor"] / 4)


@inlined
def _harm_of_card(fight: PercentileFight, card: Record, skill: int, j: int) -> float:
    damage = percentile_damage(fight, skill, card["amount"], j)
    if not uses(fight, Feature.CONDITIONS):
        return damage
    dose = success(skill) * harm_of_dose(fight, j, card["inflicts"], card["cures"])
    return max(damage * int(fight.rolls[card["amount"]]["highest"] > 0) + dose, 0.0)


@kernel
def _value_of_card(fight: PercentileFight, i: int, c: int, j: int) -> float:
    unit, target = fight.units[i], fight.units[j]
    card = card_of(fight, unit, c)
    amount = float(fight.rolls[card["amount"]]["mean"])
    if is_helpful(card):
        chance = 1.0 if card["skill"] < 0 else success(card_skill(unit, card))
        if not is_active(target):
            wakes = target["health"] + amount > 0 and not target["out_cold"]
            heals = card["effect"] == Effect.HEAL and fight.rolls[card["amount"]]["highest"] > 0
            return chance * heals * (1.0 * wakes + 0.3 * target["bleeding"])
        room = amount - target["ward"]
        if card["effect"] == Effect.HEAL:
            room = float(target["max_health"] - target["health"])
        gain = chance * 0.7 * value_of_harm(fight, j, amount) if room >= amount else 0.0
        return gain + chance * value_of_relief(fight, card, j)
    skill, value = attack_skill(fight, i, Kind.CARD, c, j), 0.0
    for side in range(2):
        for k in range(fight.setup["slots"]):
            other = in_slot(fight, i, side, k)
            if other == NOBODY or not is_active(fight.units[other]):
                continue
            if other == j or in_blast(fight, card, target["cell"], fight.units[other]["cell"]):
                harm = value_of_harm(fight, other, _harm_of_card(fight, card, skill, other))
                value += -2 * harm if side == unit["side"] else harm
    return value


@kernel
def _offer_actions(fight: PercentileFight, i: int, kinds: int) -> None:
    unit = fight.units[i]
    for k in range(fight.setup["slots"]):
        j = in_slot(fight, i, 1 - unit["side"], k)
        if j != NOBODY and is_active(fight.units[j]):
            fit = kinds & options_against(fight, i, j)
            for kind in (Kind.ATTACK, Kind.SHOOT):
                if has(fit, kind):
                    skill = attack_skill(fight, i, kind, 0, j)
                    value = value_of_harm(fight, j, harm_of_attack(fight, i, kind, skill, j))
                    consider(fight, action_for(fight, kind, k), value)
        j = in_slot(fight, i, unit["side"], k)
        if j != NOBODY and has(kinds & options_against(fight, i, j), Kind.AID):
            urgency = (_MEDIC if unit["aid"] >= 50 else 2.0) if _is_fading(fight, j) else 0.15
            consider(fight, action_for(fight, Kind.AID, k), urgency * success(unit["aid"]))
        for c in range(MAX_CARDS if has(kinds, Kind.CARD) else 0):
            j = in_slot(fight, i, card_side(fight, unit, c), k)
            if can_play(fight, i, c, j):
                consider(fight, card_action(fight, c, k), _value_of_card(fight, i, c, j))


@inlined
def _is_fading(fight: PercentileFight, j: int) -> bool:
    """Bleeding, and within a few rounds of death."""
    unit = fight.units[j]
    return unit["bleeding"] == 1 and unit["health"] - dies_at(unit["con"]) <= 8


@kernel
def _hurry_to_the_dying(fight: PercentileFight, i: int) -> int:
    unit = fight.units[i]
    for k in range(fight.setup["slots"] if unit["aid"] >= 40 else 0):
        j = in_slot(fight, i, unit["side"], k)
        if j != NOBODY and has_body(fight.units[j]) and _is_fading(fight, j):
            steps = walk(fight, fight.units[j]["cell"], unit["cell"])
            if steps < FAR:
                return head_for(fight, i, fight.units[j]["cell"], 1) if steps > 1 else 0
    return NOTHING


@kernel
def _give_chase(fight: PercentileFight, i: int) -> int:
    """Only when no foe is standing its ground, and letting them go would spare no bleeding ally."""
    start_ranking(fight, 0.0)
    for k in range(fight.setup["slots"]):
        j = in_slot(fight, i, fight.units[i]["side"], k)
        bleeds = j != NOBODY and has_body(fight.units[j]) and fight.units[j]["bleeding"] == 1
        if bleeds and (_is_fading(fight, j) or success(fight.units[i]["chase"]) < 0.2):
            return NOTHING
        j = in_slot(fight, i, 1 - fight.units[i]["side"], k)
        if j != NOBODY and is_active(fight.units[j]):
            if fight.units[j]["band"] == 0:
                return NOTHING
            if has(options_against(fight, i, j), Kind.CHASE):
                consider(fight, action_for(fight, Kind.CHASE, k), 1 + extra_worth(fight, j))
    return pick_best(fight, i)


@kernel
def _worth_aiming(fight: PercentileFight, i: int, shot: int) -> bool:
    """When the round is free, or when the bonus more than doubles a long shot."""
    unit = fight.units[i]
    j = target_of(fight, i, shot)
    if unit["aiming"] == MAX_AIM or fight.units[j]["band"]:
        return False
    skill = attack_skill(fight, i, Kind.SHOOT, 0, j)
    return skill < 95 if fight.sides[1 - unit["side"]]["unaware"] else skill * unit["shots"] < AIM


@kernel
def percentile_tactician(fight: PercentileFight, i: int, ratio: float) -> int:
    """Step out, attack, and use a move that is left over to get behind something."""
    unit, kinds = fight.units[i], options(fight, i) & ~fight.mind["forbidden"]
    runs = should_run(fight, i, ratio)
    if runs and (not unit["moved"] or uses(fight, Feature.DOORS)):
        escape = coward(fight, i)
        if escape:
            return escape
    moves, action = has(kinds, Kind.MOVE), NOTHING
    stays = runs or has(fight.mind["forbidden"], Kind.MOVE) or hangs_back(fight, i, ratio)
    if has(kinds, Kind.CHASE):
        action = _give_chase(fight, i)
    if action == NOTHING and unit["acted"]:
        action = reposition(fight, i, False) if moves else NOTHING
        return max(press_on(fight, i) if action == NOTHING and not stays else action, 0)
    if action == NOTHING and len(fight.things):
        action = fetch(fight, i, True)
    if action == NOTHING and moves:
        action = _hurry_to_the_dying(fight, i)
        moves = action == NOTHING
    if action > 0:
        return action
    if has(kinds, Kind.RELOAD) and not is_loaded(unit) and not unit["engaged"]:
        return action_for(fight, Kind.RELOAD, 0)
    start_ranking(fight, 0.0)
    _offer_actions(fight, i, kinds)
    value, action = fight.mind["best"], pick_best(fight, i)
    shoots = action != NOTHING and fight.actions[action]["kind"] == Kind.SHOOT
    stalking = fight.sides[1 - unit["side"]]["unaware"] == 1 and shoots
    if moves and not stalking and not unit["aiming"]:
        move = reposition(fight, i, True)
        # Attacking from here keeps the move for taking cover afterwards.
        if move != NOTHING and (action == NOTHING or fight.mind["best"] > 1.1 * value):
            return move
    if shoots and has(kinds, Kind.AIM) and _worth_aiming(fight, i, action):
        return action_for(fight, Kind.AIM, fight.actions[action]["slot"])
    if action == NOTHING and moves and not hangs_back(fight, i, ratio):
        action = advance_on_foes(fight, i)
    elif action == NOTHING and not stays:
        action = press_on(fight, i)
    if action == NOTHING and has(kinds, Kind.RELOAD):
        action = action_for(fight, Kind.RELOAD, 0)
    return max(action, 0)


@inlined
def best_defence(fight: PercentileFight, i: int) -> int:
    unit, kinds = fight.units[i], options(fight, i)
    parries = has(kinds, Kind.PARRY) and (
        unit["parry"] > unit["dodge"] or not has(kinds, Kind.DODGE)
    )
    return action_for(fight, Kind.PARRY if parries else Kind.DODGE, 0)


@kernel
def worth_defending(fight: PercentileFight, i: int) -> bool:
    """A defence costs the attack that its turn would bring."""
    unit = fight.units[i]
    skill = defence_skill(fight, i, fight.actions[best_defence(fight, i)]["kind"])
    attacker, kind = fight.turn["attacker"], fight.turn["kind"]
    damage = max(pending_damage(fight) - unit["armor"] - armor_bonus(fight, i), 0.0)
    venom = max(harm_of_venom(fight, attacker, kind, i), 0.0) if has(STRIKES, kind) else 0.0
    harm = success(pending_skill(fight)) * (damage + venom)
    saved = success(skill) * value_of_harm(fight, i, harm)
    there = fight.units[attacker]["cell"]
    reply = damage_from(fight, i, unit["cell"], attacker, there, sees(fight, unit["cell"], there))
    return 1.5 * saved > value_of_harm(fight, attacker, max(reply, 0.5 * fight.notes[i]["threat"]))
