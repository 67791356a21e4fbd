"""What conditions and harmful ground come to, as so much damage."""

from affray.policies.scripted.odds import chance_to_resist
from affray.rules.conditions import When, spell_of, timer, weapon_inflicts, would_catch
from affray.rules.extended import TENTHS, ExtendedFight, extension, uses
from affray.rules.fight import is_active
from affray.rules.jit import Record, inlined
from affray.rules.jit.lanes import lowest_bit
from affray.rules.kinds import has
from affray.rules.routes import charge_reach
from affray.rules.slots import in_slot
from affray.rules.terms import NOBODY
from affray.rules.terrain import distance
from affray.rules.variants import Feature

_USEFUL_ROUNDS = 3  # that a combatant has left, so to lose this many is as bad as to fall
_LONGEST = 4  # rounds of a condition that count
_DORMANT = 0.5  # the share of the time that one with a `when` acts
_PER_POINT_OF_ARMOR = 0.2


@inlined
def _as_damage(fight: ExtendedFight, j: int, c: int, rounds: int) -> float:
    condition, health = fight.conditions[c], max(fight.units[j]["health"], 1)
    each_round = float(condition["harm"] + condition["hindrance"] * health / _USEFUL_ROUNDS)
    acts = condition["when"] == When.ALWAYS or has(fight.burdens[j]["acting"], c)
    return each_round * min(rounds, _LONGEST) * (1.0 if acts else _DORMANT)


@extension(0.0)
def harm_of_dose(fight: ExtendedFight, j: int, inflicts: int, cures: int) -> float:
    """Below 0 if it does j good. What j has already, or is immune to, adds nothing."""
    harm, left = 0.0, would_catch(fight, j, inflicts)
    while left:
        c, left = lowest_bit(left), left & left - 1
        condition = fight.conditions[c]
        resisted = chance_to_resist(fight, j, condition) if condition["resist"] >= 0 else 0.0
        harm += (1 - resisted) * _as_damage(fight, j, c, spell_of(condition))
    left = cures & fight.burdens[j]["held"]
    while left:
        c, left = lowest_bit(left), left & left - 1
        rounds = int(fight.timers[timer(fight, j, c)])
        harm -= _as_damage(fight, j, c, rounds if rounds > 0 else _LONGEST)
    return min(harm, float(max(fight.units[j]["health"], 1)))


@extension(0.0)
@inlined
def harm_of_venom(fight: ExtendedFight, i: int, kind: int, j: int) -> float:
    """Of what a hit with i's weapon inflicts."""
    inflicts = weapon_inflicts(fight, i, kind)
    return harm_of_dose(fight, j, inflicts, 0) if inflicts else 0.0


@inlined
def _is_about_to_fight(fight: ExtendedFight, j: int) -> bool:
    unit = fight.units[j]
    for k in range(fight.setup["slots"]):
        other = in_slot(fight, j, 1 - unit["side"], k)
        if other != NOBODY and is_active(fight.units[other]):
            foe = fight.units[other]
            reach = max(charge_reach(max(unit["speed"], foe["speed"])), unit["range"], foe["range"])
            if distance(fight, unit["cell"], foe["cell"]) <= reach:
                return True
    return False


@extension(0.0)
def value_of_relief(fight: ExtendedFight, card: Record, j: int) -> float:
    """The share of ally j's threat that a card's cures and boons save. A boon waits for a foe."""
    given = -harm_of_dose(fight, j, card["inflicts"], 0)
    relief = 0.0 if given > 0 and not _is_about_to_fight(fight, j) else given
    relief -= harm_of_dose(fight, j, 0, card["cures"])
    if relief > 0:
        relief = max(relief - 2 * fight.notes[j]["planned"], 0.0)  # an ally has seen to it
    return fight.notes[j]["threat"] * relief / max(fight.units[j]["health"], abs(relief), 1.0)


@extension(0.0)
@inlined
def hazard_at(fight: ExtendedFight, i: int, cell: int) -> float:
    """Of ending a round there. A second dose only prolongs the first."""
    if not uses(fight, Feature.GROUND):
        return 0.0
    ground = fight.grounds[fight.spots[cell]["kind"]]
    harm = float(fight.rolls[ground["damage"]]["mean"]) if ground["damage"] >= 0 else 0.0
    inflicts = ground["inflicts"]
    if inflicts:
        harm += harm_of_dose(fight, i, inflicts, 0) - harm_of_dose(fight, i, 0, inflicts) / 2
    return max(harm, 0.0)


@extension(1.0)
@inlined
def fitness_to_strike(fight: ExtendedFight, i: int) -> float:
    """What its conditions and its venom make of its threat."""
    burden = fight.burdens[i]
    venom = (burden["venom"] / 8 + burden["snare"] / _USEFUL_ROUNDS) / TENTHS
    return max(1 + burden["attack"] * fight.PER_SKILL + venom - burden["helpless"] / 4, 0.2)


@extension(1.0)
@inlined
def fitness_to_last(fight: ExtendedFight, i: int) -> float:
    burden = fight.burdens[i]
    wasting = _USEFUL_ROUNDS * burden["harm"] / TENTHS / max(fight.units[i]["health"], 1)
    guard = burden["defense"] * fight.PER_SKILL + burden["armor"] * _PER_POINT_OF_ARMOR
    return min(max(1 + guard - wasting, 0.2), 3.0)
