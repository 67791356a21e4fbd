"""What the percentile tactician makes of a cell: the attack that it offers, and its danger."""

from affray.policies.scripted.afflictions import harm_of_venom, hazard_at
from affray.policies.scripted.choosing import (
    NOTHING,
    consider,
    is_in_the_running,
    pick_best,
    start_ranking,
)
from affray.policies.scripted.footing import cover_at
from affray.policies.scripted.odds import success, volley
from affray.policies.scripted.paths import survey_moves
from affray.policies.scripted.stakes import THREAT_PER_WORTH, extra_worth
from affray.rules.actions import move_count, move_goal, stride
from affray.rules.bodies import claimant
from affray.rules.conditions import attack_bonus, forbidden
from affray.rules.fight import is_active
from affray.rules.jit import Record, inlined, kernel
from affray.rules.jit.lanes import FLAGS, flag_bits, lowest_bit
from affray.rules.kinds import Kind, has
from affray.rules.percentile import PercentileFight
from affray.rules.percentile.legal import is_loaded
from affray.rules.percentile.modifiers import greatest_range, range_modifier
from affray.rules.routes import charge_reach
from affray.rules.slots import in_slot
from affray.rules.terms import NOBODY
from affray.rules.terrain import (
    FAR,
    NEAR,
    SEEN,
    distance,
    in_reach,
    sees,
    sees_afar,
    straight_line,
    walk,
    way,
)

_CAUTION = 0.15  # how much a cell's danger counts against the attack that it offers
_USELESS = -1e6


@inlined
def value_of_harm(fight: PercentileFight, j: int, damage: float) -> float:
    """The part of j's damage a round that it removes."""
    foe = fight.units[j]
    fleeing = 1 + THREAT_PER_WORTH * extra_worth(fight, j)
    threat = fight.notes[j]["threat"] if foe["band"] == 0 else fleeing
    return threat * damage / (foe["health"] + foe["ward"] + damage)


@inlined
def harm_of_attack(fight: PercentileFight, i: int, kind: int, skill: int, j: int) -> float:
    """Of a whole Attack action, with what the weapon inflicts."""
    damage, venom = volley(fight, i, kind, skill, j), harm_of_venom(fight, i, kind, j)
    return max(damage + success(skill) * venom, 0.0) if venom else damage


@inlined
def damage_from(fight: PercentileFight, i: int, cell: int, j: int, there: int, seen: bool) -> float:
    """What i could expect to do to j, if they stood on these cells."""
    unit, damage, apart = fight.units[i], 0.0, distance(fight, cell, there)
    bonus, barred = attack_bonus(fight, i), forbidden(fight, i)
    if apart <= 1 and in_reach(fight, cell, there) and not has(barred, Kind.ATTACK):
        damage = harm_of_attack(fight, i, Kind.ATTACK, unit["melee_skill"] + bonus, j)
    if seen and is_loaded(unit) and not has(barred, Kind.SHOOT):
        skill = unit["ranged_skill"] + range_modifier(unit, apart)
        skill += bonus - cover_at(fight, there)
        damage = max(damage, harm_of_attack(fight, i, Kind.SHOOT, skill, j))
    return damage


@kernel
def _exchange(
    fight: PercentileFight, i: int, cell: int, j: int, seen: bool, attacking: bool
) -> tuple[float, float]:
    """With i on this cell: the value of its attack on j, and of j's on it."""
    foe, charge = fight.units[j], charge_reach(fight.units[j]["speed"])
    dealt = damage_from(fight, i, cell, j, foe["cell"], seen) if attacking else 0.0
    harm = damage_from(fight, j, foe["cell"], i, cell, seen)
    if distance(fight, cell, foe["cell"]) <= charge and walk(fight, cell, foe["cell"]) <= charge:
        harm = max(harm, 0.5 * fight.notes[j]["threat"])
    return value_of_harm(fight, j, dealt), value_of_harm(fight, i, harm)


@inlined
def _foe_on_grid(fight: PercentileFight, i: int, k: int) -> int:
    j = in_slot(fight, i, 1 - fight.units[i]["side"], k)
    return j if j != NOBODY and is_active(fight.units[j]) and not fight.units[j]["band"] else NOBODY


@inlined
def _balance(fight: PercentileFight, i: int, cell: int, gain: float, danger: float) -> float:
    hazard = hazard_at(fight, i, cell)
    return gain - _CAUTION * danger - (value_of_harm(fight, i, hazard) if hazard else 0.0)


@kernel
def appraise(fight: PercentileFight, i: int, cell: int, attacking: bool) -> float:
    """The best attack from a cell, less what standing there invites."""
    best = danger = 0.0
    for k in range(fight.setup["slots"]):
        j = _foe_on_grid(fight, i, k)
        if j != NOBODY:
            seen = sees(fight, fight.units[j]["cell"], cell)
            gain, loss = _exchange(fight, i, cell, j, seen, attacking)
            best, danger = max(best, gain), danger + loss
    return _USELESS if attacking and best == 0 else _balance(fight, i, cell, best, danger)


@inlined
def _list_prospects(fight: PercentileFight, i: int) -> int:
    """Its own cell, and then each free one that it could move to. Returns how many."""
    survey_moves(fight, i)
    fight.prospects[0]["cell"], count = fight.units[i]["cell"], 1
    for first in range(0, move_count(fight), FLAGS):
        start = min(first, move_count(fight) - FLAGS)
        legal = flag_bits(fight.mask, 1 + start) >> first - start
        while legal:
            action, legal = 1 + first + lowest_bit(legal), legal & legal - 1
            prospect = fight.prospects[count]
            prospect["action"], prospect["cell"] = action, move_goal(fight, i, action)
            count += int(claimant(fight, prospect["cell"]) == NOBODY)
    for n in range(count):
        fight.prospects[n]["gain"] = fight.prospects[n]["danger"] = 0.0
    return count


@inlined
def _number_the_ranges(fight: PercentileFight, i: int, j: int, distances: range, most: int) -> None:
    """Distances at which both shoot alike share a number in `range_steps`. Past `most` it is 0."""
    step, last = 0, 1
    for apart in distances:
        both = range_modifier(fight.units[i], apart) + range_modifier(fight.units[j], apart)
        step, last = step + int(both != last), both
        fight.range_steps[apart - distances.start] = step * int(apart <= most)


@inlined
def _longest_shot(unit: Record) -> int:
    return greatest_range(unit) * int(is_loaded(unit))


@inlined
def _weigh_foe(fight: PercentileFight, i: int, j: int, count: int, attacking: bool) -> None:
    """Add j to each prospect. An exchange is worked out once for all cells that are alike."""
    unit, foe, steps = fight.units[i], fight.units[j], max(stride(fight, i), 0)
    there, charge, known = foe["cell"], charge_reach(foe["speed"]), 0
    nearest = distance(fight, there, unit["cell"]) - steps
    farthest = max(_longest_shot(unit) * int(attacking), _longest_shot(foe))
    if nearest > max(farthest, charge):
        return
    _number_the_ranges(fight, i, j, range(nearest, nearest + 2 * steps + 1), farthest)
    for n in range(count):
        prospect = fight.prospects[n]
        cell = prospect["cell"]
        apart, between = distance(fight, there, cell), way(fight, there, cell)
        step, seen, walked = fight.range_steps[apart - nearest], between >= SEEN, between & FAR
        if apart > NEAR and step:
            seen = sees_afar(fight, there, cell)
        kind = 3 * step * int(seen) + int(walked <= charge) + int(walked <= 1)
        alike = charge <= NEAR and cover_at(fight, cell) == 0
        exchange = fight.exchanges[kind if alike else len(fight.exchanges) - 1]
        if not (alike and has(known, kind)):
            exchange["gain"], exchange["danger"] = _exchange(fight, i, cell, j, seen, attacking)
            known |= int(alike) << kind
        prospect["gain"] = max(prospect["gain"], exchange["gain"])
        prospect["danger"] += exchange["danger"]


@kernel
def reposition(fight: PercentileFight, i: int, attacking: bool) -> int:
    """A move to a cell that `appraise` rates above this one, if there is one."""
    start = fight.units[i]["cell"]
    if not attacking and appraise(fight, i, start, False) == 0:
        return NOTHING
    count = _list_prospects(fight, i)
    for k in range(fight.setup["slots"]):
        j = _foe_on_grid(fight, i, k)
        if j != NOBODY:
            _weigh_foe(fight, i, j, count, attacking)
    for n in range(count):
        prospect = fight.prospects[n]
        value = _balance(fight, i, prospect["cell"], prospect["gain"], prospect["danger"])
        value = _USELESS if attacking and prospect["gain"] == 0 else value
        value -= 1e-4 * straight_line(fight, start, prospect["cell"])
        if n == 0:
            start_ranking(fight, value)
        elif is_in_the_running(fight, value):
            consider(fight, prospect["action"], value)
    return pick_best(fight, i)
