"""Damage, Major Wounds, bleeding, death and aid."""

from affray.rules.bodies import claimant, paint_bodies
from affray.rules.conditions import armor_bonus, resists
from affray.rules.dice import total
from affray.rules.effects import absorb, change_health
from affray.rules.endings import set_fate
from affray.rules.events import Event, emit
from affray.rules.fight import is_active, rating_at
from affray.rules.fog import credit_seen_damage
from affray.rules.jit import Record, inlined, kernel
from affray.rules.percentile.holds import end_aim, let_go, stop_running
from affray.rules.percentile.ladder import Check, Degree, roll_skill, succeeds
from affray.rules.percentile.sheet import ExtendedPercentileFight, PercentileFight, dies_at
from affray.rules.streaks import note_change
from affray.rules.terms import NOBODY, Fate
from affray.rules.upkeep import settle_health
from affray.rules.ways_out import find_room


@inlined
def is_major_wound(unit: Record, damage: int) -> bool:
    return 2 * damage >= unit["max_health"]


@inlined
def is_dead(unit: Record) -> bool:
    return unit["health"] <= dies_at(unit["con"])


@kernel
def _fall(fight: PercentileFight, i: int, fate: int) -> None:
    unit = fight.units[i]
    let_go(fight, i, False)
    if unit["holder"] != NOBODY:
        let_go(fight, unit["holder"], False)
    if unit["band"] and fate != Fate.DEAD:
        stop_running(fight, i, unit["cell"])
    unit["running"] = unit["bolted"] = unit["hiding"] = unit["chasing"] = unit["to_act"] = unit[
        "paces"
    ] = 0
    unit["quarry"], unit["bleeding"] = NOBODY, fate == Fate.DYING
    unit["wounded_in"] = fight.head["round"]
    set_fate(fight, i, fate)


@kernel
def wound(fight: PercentileFight, i: int, j: int, damage: int, critical: bool) -> None:
    """One hit. A Critical meets only armor that is not ordinary."""
    unit = fight.units[j]
    armor = unit["hard_armor"] if critical else unit["armor"]
    armor += armor_bonus(fight, j) * int(damage > 0)
    through = max(damage - armor, 0)
    absorbed = absorb(unit, through)
    dealt = through - absorbed
    change_health(unit, -dealt)
    note_change(fight, j)
    emit(fight, Event.WOUNDED, i, j, (damage, armor, absorbed, dealt, unit["health"]))
    if dealt == 0:
        return
    if fight.units[i]["side"] != unit["side"]:
        credit_seen_damage(fight, j, dealt + min(unit["health"], 0))
    if is_major_wound(unit, dealt) and not unit["out_cold"] and not is_dead(unit):
        unit["out_cold"] = not succeeds(roll_skill(fight, Check.CON, j, NOBODY, unit["con"]))
    _reel(fight, j)


@kernel
def _reel(fight: PercentileFight, j: int) -> None:
    """After any loss of Hit Points but bleeding."""
    unit = fight.units[j]
    end_aim(unit)
    if is_dead(unit):
        _fall(fight, j, Fate.DEAD)
    elif unit["health"] <= 0 and not unit["bleeding"]:
        _fall(fight, j, Fate.DYING)
    elif unit["out_cold"] and is_active(unit):
        _fall(fight, j, Fate.DOWN)


@kernel
def bleed(fight: PercentileFight) -> None:
    """At the end of each round, from the one after the wound."""
    for i in range(len(fight.units)):
        unit = fight.units[i]
        if unit["bleeding"] and unit["wounded_in"] < fight.head["round"]:
            unit["health"] -= 1
            emit(fight, Event.BLED, i, NOBODY, (unit["health"],))
            if is_dead(unit):
                _fall(fight, i, Fate.DEAD)


@kernel
def _get_up(fight: PercentileFight, i: int) -> None:
    """On the nearest free cell, if someone is standing over it."""
    unit = fight.units[i]
    paint_bodies(fight)
    if claimant(fight, unit["cell"]) != NOBODY:
        unit["cell"] = find_room(fight, i, unit["cell"])
        emit(fight, Event.PUSHED, i, NOBODY, (unit["cell"],))


@kernel
def heal(fight: PercentileFight, i: int, j: int, amount: int) -> None:
    unit = fight.units[j]
    before = unit["health"]
    change_health(unit, amount)
    note_change(fight, j)
    emit(fight, Event.HEALED, i, j, (unit["health"] - before, unit["health"], unit["bleeding"]))
    _rally(fight, j)


@kernel
def _rally(fight: PercentileFight, j: int) -> None:
    """Any healing stops the bleeding. Above 0 the patient wakes, and acts next round."""
    unit = fight.units[j]
    unit["bleeding"] = 0
    fate = Fate.ACTIVE if unit["health"] > 0 and not unit["out_cold"] else Fate.DOWN
    if unit["fate"] != fate:
        unit["moved"] = unit["acted"] = 1
        if fate == Fate.ACTIVE:
            _get_up(fight, j)
        set_fate(fight, j, fate)


@kernel
def give_aid(fight: PercentileFight, i: int, j: int) -> None:
    fight.units[j]["tended"] = 1
    degree = roll_skill(fight, Check.AID, i, j, fight.units[i]["aid"])
    if succeeds(degree):
        heal(fight, i, j, total(fight, 1, 3) if degree <= Degree.EXTREME else 0)


@settle_health.register(PercentileFight)
def _settle_health(fight: PercentileFight, i: int, change: int) -> None:
    if change < 0:
        _reel(fight, i)
    else:
        _rally(fight, i)


@resists.register(PercentileFight)
def _resists(fight: ExtendedPercentileFight, j: int, c: int) -> bool:
    condition = fight.conditions[c]
    skill = rating_at(fight, fight.units[j], condition["resist"]) + condition["target"]
    return succeeds(roll_skill(fight, Check.RESIST, j, NOBODY, skill))
