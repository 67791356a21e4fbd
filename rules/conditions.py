"""Conditions: catching and losing them, and what those that are acting add up to.

A set of conditions has one bit for each. What they add up to is worked out by `take_stock`, so
under R.A.W nothing that is caught in a round bears on that round.
"""

from affray.rules.bodies import blocks, paint_bodies
from affray.rules.endings import still_active
from affray.rules.events import Event, emit
from affray.rules.extended import TENTHS, ExtendedFight, extension, uses
from affray.rules.fight import Fight, counts_as, has_body, is_active, members, on_grid
from affray.rules.jit import Record, Term, clear, hook, inlined, kernel
from affray.rules.jit.lanes import lowest_bit
from affray.rules.kinds import Kind, has
from affray.rules.reinforcements import still_to_come
from affray.rules.terms import NOBODY, Fate
from affray.rules.terrain import step_if_able, steps_from
from affray.rules.variants import Feature

LASTING = -1  # as rounds left: until it is cured
_USUAL_SPELL = 4  # the rounds that a lasting condition counts as, for observers and scripts


class When(Term):
    ALWAYS = 0
    BLOODIED = 1
    FLANKED = 2
    ALONE = 3
    LEADERLESS = 4


@hook
def resists(fight: Fight, j: int, c: int) -> bool:
    """Roll to shrug off a dose."""
    raise NotImplementedError


@hook
def weapon_inflicts(fight: Fight, i: int, kind: int) -> int:
    kit = fight.kits[fight.units[i]["role"]]  # type: ignore[attr-defined]
    return kit["ranged"] if kind == Kind.SHOOT else kit["melee"]


@inlined
def weapons_inflict(fight: Fight, i: int) -> int:
    return weapon_inflicts(fight, i, Kind.ATTACK) | weapon_inflicts(fight, i, Kind.SHOOT)


@extension(0)
@inlined
def attack_bonus(fight: ExtendedFight, i: int) -> int:
    return int(fight.burdens[i]["attack"])


@extension(0)
@inlined
def defense_bonus(fight: ExtendedFight, i: int) -> int:
    return int(fight.burdens[i]["defense"])


@extension(0)
@inlined
def armor_bonus(fight: ExtendedFight, i: int) -> int:
    return int(fight.burdens[i]["armor"])


@extension(0)
@inlined
def forbidden(fight: ExtendedFight, i: int) -> int:
    return int(fight.burdens[i]["forbidden"])


@inlined
def timer(fight: ExtendedFight, i: int, c: int) -> int:
    """Where its rounds left are, in `timers`."""
    return i * len(fight.conditions) + c


@inlined
def would_catch(fight: ExtendedFight, j: int, conditions: int) -> int:
    """Those of them that it neither has nor is immune to."""
    return conditions & ~(fight.burdens[j]["held"] | fight.kits[fight.units[j]["role"]]["immune"])


@kernel
def give(fight: ExtendedFight, i: int, c: int, rounds: int) -> None:
    """With no roll and no event."""
    fight.burdens[i]["held"] |= 1 << c
    fight.timers[timer(fight, i, c)] = rounds


@kernel
def lose(fight: ExtendedFight, i: int, c: int, healer: int) -> None:
    burden, others = fight.burdens[i], ~(1 << c)
    burden["held"] &= others
    burden["dosed"] &= others
    burden["caught"] &= others
    fight.timers[timer(fight, i, c)] = 0
    emit(fight, Event.RECOVERED, i, healer, (c,))


@extension()
def afflict(fight: ExtendedFight, i: int, j: int, conditions: int) -> None:
    """A dose of each, from i or from nobody. A second dose restarts the count."""
    burden = fight.burdens[j]
    left = conditions if has_body(fight.units[j]) else 0
    while left:
        c, left = lowest_bit(left), left & left - 1
        immune = has(fight.kits[fight.units[j]["role"]]["immune"], c)
        if immune or (fight.conditions[c]["resist"] >= 0 and resists(fight, j, c)):
            emit(fight, Event.RESISTED, j, i, (c, immune))
            continue
        burden["caught"] |= 1 << c & ~burden["held"]
        burden["dosed"] |= 1 << c
        give(fight, j, c, fight.conditions[c]["rounds"])
        emit(fight, Event.AFFLICTED, j, i, (c, fight.conditions[c]["rounds"]))


@extension()
@inlined
def afflict_by_weapon(fight: ExtendedFight, i: int, kind: int, j: int) -> None:
    conditions = weapon_inflicts(fight, i, kind)
    if conditions:
        afflict(fight, i, j, conditions)


@extension()
def cure(fight: ExtendedFight, i: int, j: int, conditions: int) -> None:
    left = conditions & fight.burdens[j]["held"]
    while left:
        c, left = lowest_bit(left), left & left - 1
        lose(fight, j, c, i)


@extension()
def start_conditions(fight: ExtendedFight) -> None:
    clear(fight.timers)
    for i in range(len(fight.units)):
        fight.burdens[i] = fight.blank_burden[0]
        kit = fight.kits[fight.units[i]["role"]]
        left = kit["innate"] & ~kit["immune"]
        while left:
            c, left = lowest_bit(left), left & left - 1
            give(fight, i, c, fight.conditions[c]["rounds"])


@inlined
def _foes_around(fight: ExtendedFight, unit: Record) -> int:
    """No fewer than stand beside it. It heeds no wall, and shifts inward at the map's edge."""
    pitch, foes = fight.board["pitch"], 0
    for dy in range(-1, 2):
        middle = max(min(unit["cell"] + dy * pitch, len(fight.cells) - 2), 1)
        for dx in range(-1, 2):
            foes += int(blocks(fight, middle + dx, unit["side"], False))
    return foes


@kernel
def _is_flanked(fight: ExtendedFight, unit: Record) -> bool:
    steps, foes = steps_from(fight, unit["cell"]) * int(on_grid(unit)), 0
    for step in range(9):
        beside = step_if_able(fight, unit["cell"], steps, step)
        foes += int(blocks(fight, beside, unit["side"], False)) & steps >> step
    return foes >= 2


@kernel
def _is_leaderless(fight: ExtendedFight, side: int) -> bool:
    for i in members(fight, side):
        leads = fight.enrolled[i]["worth"] == fight.teams[side]["top_worth"]
        if leads and counts_as(fight.units[i]["fate"]) <= Fate.STANDING:
            return False
    return True


@inlined
def spell_of(condition: Record) -> int:
    """The rounds that one dose counts as."""
    return condition["rounds"] if condition["rounds"] > 0 else _USUAL_SPELL


@inlined
def sum_up(fight: ExtendedFight, conditions: int) -> tuple[float, float]:
    """The damage that a dose of each would do in all, and the rounds of use that it would cost."""
    harm = hindrance = 0.0
    while conditions:
        condition = fight.conditions[lowest_bit(conditions)]
        harm += condition["harm"] * spell_of(condition)
        hindrance += condition["hindrance"] * spell_of(condition)
        conditions &= conditions - 1
    return harm, hindrance


@kernel
def _add_up(fight: ExtendedFight, burden: Record, acting: int) -> None:
    attack = defense = armor = speed = forbids = compels = 0
    harm, left = 0.0, acting
    while left:
        condition, left = fight.conditions[lowest_bit(left)], left & left - 1
        attack, defense = attack + condition["attack"], defense + condition["defense"]
        armor, speed = armor + condition["armor"], speed + condition["speed"]
        forbids, compels = forbids | condition["forbids"], compels | condition["compels"]
        harm += condition["harm"]
    burden["acting"], burden["forbidden"], burden["compelled"] = acting, forbids, compels
    burden["attack"], burden["defense"], burden["armor"] = attack, defense, armor
    burden["harm"], burden["pace"] = int(harm * TENTHS), speed
    burden["helpless"] = int(has(forbids, Kind.ATTACK)) + int(has(forbids, Kind.SHOOT))
    burden["rooted"] = int(has(forbids, Kind.MOVE)) + int(has(forbids, Kind.FLEE))
    burden["urge"] = -1 if has(compels, Kind.FLEE) else int(has(compels, Kind.ATTACK))


@inlined
def _update_burden(fight: ExtendedFight, i: int, acting: int) -> None:
    """A sum is worked out again only if its set of conditions has changed."""
    unit, burden = fight.units[i], fight.burdens[i]
    idle, armed = burden["held"] & ~acting, weapons_inflict(fight, i)
    if acting != burden["acting"]:
        _add_up(fight, burden, acting)
    if idle != burden["idle"]:
        harm, hindrance = sum_up(fight, idle)
        burden["idle"], burden["dormant"] = idle, int((harm / 8 + hindrance) * TENTHS)
    if armed != burden["armed"]:
        harm, hindrance = sum_up(fight, armed)
        burden["venom"], burden["snare"] = int(harm * TENTHS), int(hindrance * TENTHS)
        burden["armed"] = armed
    usual, longest = unit["speed"] - burden["hastened"], 0
    unit["speed"] = min(max(usual + burden["pace"], 0), fight.FASTEST)
    while acting:
        longest = max(longest, fight.timers[timer(fight, i, lowest_bit(acting))])
        acting &= acting - 1
    burden["hastened"], burden["rounds"] = unit["speed"] - usual, longest


@extension()
def take_stock(fight: ExtendedFight) -> None:
    """Work out which conditions are acting now, and what they add up to."""
    when, painted = fight.sorts["when"], False
    for side in range(2 if uses(fight, Feature.CONDITIONS) else 0):
        leaderless = when[When.LEADERLESS] != 0 and _is_leaderless(fight, side)
        shared = when[When.ALWAYS] | when[When.LEADERLESS] * int(leaderless)
        present = still_active(fight, side) - still_to_come(fight, side)
        for i in members(fight, side):
            unit, held = fight.units[i], fight.burdens[i]["held"]
            if not has_body(unit):
                continue
            due = shared | when[When.BLOODIED] * int(2 * unit["health"] <= unit["max_health"])
            due |= when[When.ALONE] * int(present == int(is_active(unit)))
            if held & when[When.FLANKED]:
                if not painted:
                    paint_bodies(fight)
                painted, flanked = True, _foes_around(fight, unit) >= 2 and _is_flanked(fight, unit)
                due |= when[When.FLANKED] * int(flanked)
            _update_burden(fight, i, held & due)


@inlined
def rounds_left(fight: ExtendedFight, i: int, c: int) -> int:
    """Once this round is over."""
    left = fight.timers[timer(fight, i, c)]
    return left - int(left > 0 and not has(fight.burdens[i]["dosed"], c))


@inlined
def count_down(fight: ExtendedFight, i: int) -> None:
    burden = fight.burdens[i]
    left = burden["held"]
    while left:
        c, left = lowest_bit(left), left & left - 1
        fight.timers[timer(fight, i, c)] = rounds_left(fight, i, c)
        if fight.timers[timer(fight, i, c)] == 0:
            lose(fight, i, c, NOBODY)
    burden["dosed"] = burden["caught"] = 0
