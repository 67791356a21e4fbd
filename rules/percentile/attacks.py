"""Attacks, defences, spells and items."""

from affray.rules.awareness import startle
from affray.rules.conditions import afflict, afflict_by_weapon, cure
from affray.rules.dice import rolled, total
from affray.rules.effects import Effect, card_of, in_blast, raise_ward, spend_card, spreads
from affray.rules.events import Event, emit
from affray.rules.fight import on_grid
from affray.rules.jit import Record, inlined, kernel
from affray.rules.kinds import Kind
from affray.rules.percentile.holds import end_aim, seize
from affray.rules.percentile.ladder import Check, Degree, roll_skill, roll_under, succeeds
from affray.rules.percentile.legal import counts_shots, is_loaded
from affray.rules.percentile.modifiers import attack_skill, card_skill, defence_skill
from affray.rules.percentile.sheet import PercentileFight, damage_bonus
from affray.rules.percentile.wounds import heal, wound
from affray.rules.streaks import note_change
from affray.rules.terms import NOBODY


@inlined
def _damage(fight: PercentileFight, dice: int, degree: int) -> int:
    """Extreme and Critical deal the most that the dice can show."""
    return fight.rolls[dice]["highest"] if degree <= Degree.EXTREME else rolled(fight, dice)


@kernel
def _roll_damage_bonus(fight: PercentileFight, unit: Record) -> int:
    if unit["bonus"] >= 0:
        return rolled(fight, unit["bonus"])
    count, sides, flat = damage_bonus(unit["str"], unit["siz"])
    return flat + total(fight, count, sides)


@kernel
def _lands(fight: PercentileFight, degree: int, defence: int) -> bool:
    """The defence is spent either way, but rolled only against a hit."""
    if not succeeds(degree) or defence == Kind.HOLD:
        return succeeds(degree)
    i, j = fight.turn["attacker"], fight.turn["target"]
    check = Check.DODGE if defence == Kind.DODGE else Check.PARRY
    answer = roll_skill(fight, check, j, i, defence_skill(fight, j, defence))
    lands = answer > degree if fight.setup["match_degree"] else not succeeds(answer)
    if not lands:
        emit(fight, Event.DEFENDED, j, i, (defence,))
    return lands


@kernel
def _use_weapon(fight: PercentileFight, i: int, kind: int, j: int, defence: int) -> None:
    """One attack after another, until a drop, a jam or an empty weapon."""
    unit, shoots, fate = fight.units[i], kind == Kind.SHOOT, fight.units[j]["fate"]
    for _ in range(unit["shots"] if shoots else unit["swings"]):
        skill = attack_skill(fight, i, kind, 0, j)
        if skill <= 0 or fight.units[j]["fate"] != fate or (shoots and not is_loaded(unit)):
            return
        end_aim(unit)
        if shoots:
            degree = roll_under(fight, Check.SHOT, i, j, skill, unit["malfunction"])
            unit["ammo"] -= int(counts_shots(unit))
            unit["jammed"] = degree == Degree.MALFUNCTION
        else:
            degree = roll_skill(fight, Check.MELEE, i, j, skill)
        if _lands(fight, degree, defence):
            critical = degree == Degree.CRITICAL
            damage = _damage(fight, unit["ranged_dice"] if shoots else unit["melee_dice"], degree)
            if critical or (fight.setup["melee_bonus"] and not shoots):
                damage += _roll_damage_bonus(fight, unit)
            wound(fight, i, j, max(damage, 0), critical)
            afflict_by_weapon(fight, i, kind, j)
        defence = Kind.HOLD


@kernel
def _cast(fight: PercentileFight, i: int, c: int, j: int, skill: int) -> int:
    """A spell rolls its skill. An item that names none works, as a Regular success."""
    spend_card(fight.units[i], c)
    if card_of(fight, fight.units[i], c)["skill"] < 0:
        return Degree.REGULAR
    return roll_skill(fight, Check.CARD, i, j, skill)


@inlined
def _work_conditions(fight: PercentileFight, i: int, j: int, card: Record) -> None:
    cure(fight, i, j, card["cures"])
    afflict(fight, i, j, card["inflicts"])


@kernel
def play_helpful_card(fight: PercentileFight, i: int, c: int, j: int) -> None:
    card = card_of(fight, fight.units[i], c)
    if succeeds(_cast(fight, i, c, j, card_skill(fight.units[i], card))):
        amount = max(rolled(fight, card["amount"]), 0)
        if card["effect"] == Effect.WARD:
            raise_ward(fight, i, j, amount)
        elif fight.rolls[card["amount"]]["highest"] > 0:
            heal(fight, i, j, amount)
        _work_conditions(fight, i, j, card)


@kernel
def _play_harmful_card(fight: PercentileFight, i: int, c: int, j: int, defence: int) -> None:
    """A blast has one roll and one damage for all. Only its target can dodge."""
    card = card_of(fight, fight.units[i], c)
    degree = _cast(fight, i, c, j, attack_skill(fight, i, Kind.CARD, c, j))
    caught = 0
    if _lands(fight, degree, defence):
        fight.victims[0], caught = j, 1
    if spreads(card) and succeeds(degree):
        for k in range(len(fight.units)):
            other = fight.units[k]
            if k != j and on_grid(other):
                fight.victims[caught] = k
                caught += int(in_blast(fight, card, fight.units[j]["cell"], other["cell"]))
    if caught:
        damage = max(_damage(fight, card["amount"], degree), 0)
        for k in range(caught):
            if fight.rolls[card["amount"]]["highest"] > 0:
                wound(fight, i, fight.victims[k], damage, degree == Degree.CRITICAL)
            _work_conditions(fight, i, fight.victims[k], card)


@kernel
def resolve_attack(fight: PercentileFight, defence: int) -> None:
    """Roll the pending attack, against a Dodge, a Parry or nothing."""
    i, kind, j = fight.turn["attacker"], fight.turn["kind"], fight.turn["target"]
    if kind == Kind.CARD:
        _play_harmful_card(fight, i, fight.turn["detail"], j, defence)
    elif kind == Kind.GRAPPLE:
        degree = roll_skill(fight, Check.GRAPPLE, i, j, attack_skill(fight, i, kind, 0, j))
        if _lands(fight, degree, defence):
            seize(fight, i, j)
    else:
        _use_weapon(fight, i, kind, j, defence)
    fight.units[j]["attackers"] += 1
    startle(fight, fight.units[j])
    note_change(fight, i)


@kernel
def reload(fight: PercentileFight, i: int) -> None:
    """Clear any jam, and refill from what is spare."""
    unit = fight.units[i]
    unit["jammed"] = 0
    if counts_shots(unit):
        rounds = min(unit["capacity"] - unit["ammo"], unit["spare"])
        unit["ammo"] += rounds
        unit["spare"] -= rounds
    emit(fight, Event.RELOADED, i, NOBODY, (unit["ammo"], unit["spare"]))
