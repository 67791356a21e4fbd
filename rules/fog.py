"""Fog: what each viewer has seen, and the fight as that viewer knows it.

A viewer is a side or, where sight is its own, a combatant. Whatever decides or observes runs
between `veil` and `unveil`, on a fight in which all that is unseen stands as it was last seen. So
no other rule, script or observation needs to know about fog.
"""

from affray.rules.census import take_census
from affray.rules.doors import refit
from affray.rules.endings import is_over
from affray.rules.extended import ExtendedFight, extension, uses
from affray.rules.fight import Fight, counts_as, is_active, members, ready
from affray.rules.jit import Record, Span, clear, copy, hook, inlined, kernel, part, prefetch
from affray.rules.scores import count_in, credit_damage, known_payoff, payoff, reckon
from affray.rules.slots import all_look_around, look_around
from affray.rules.terms import MAX_SLOTS, NOBODY, Fate
from affray.rules.terrain import (
    CENTRE,
    NEAR,
    SEEN,
    WINDOW,
    distance,
    sees,
    straight_line,
    way_in,
    ways_of,
)
from affray.rules.variants import Feature

MAX_FOGGED_SIDE = 100  # sight is checked between every pair


@hook
@inlined
def keeps_in_sight(fight: Fight, i: int, j: int) -> bool:
    """Whatever lies between their cells."""
    return False


@inlined
def in_sight(fight: Fight, i: int, j: int) -> bool:
    return keeps_in_sight(fight, i, j) | sees(fight, fight.units[i]["cell"], fight.units[j]["cell"])


@hook
def veil_order(fight: Fight) -> None:
    """Take the unseen out of whatever order the combatants act in."""


@inlined
def viewers_in(fight: ExtendedFight) -> int:
    return len(fight.sightings) // len(fight.units)


@extension(False)
@inlined
def sees_alone(fight: ExtendedFight) -> bool:
    """Whether allies know different things."""
    return len(fight.sightings) > 2 * len(fight.units)


@inlined
def viewer_of(fight: ExtendedFight, i: int) -> int:
    return 2 + i if sees_alone(fight) else int(fight.units[i]["side"])


@inlined
def sightings_of(fight: ExtendedFight, viewer: int) -> Span:
    return part(fight.sightings, viewer * len(fight.units), len(fight.units))


@inlined
def _eyes(fight: ExtendedFight, viewer: int) -> range:
    return members(fight, viewer) if viewer < 2 else range(viewer - 2, viewer - 1)


@kernel
def is_watched(fight: ExtendedFight, viewer: int, cell: int) -> bool:
    for i in _eyes(fight, viewer):
        if is_active(fight.units[i]) and sees(fight, fight.units[i]["cell"], cell):
            return True
    return False


@inlined
def _is_gone(fight: ExtendedFight, viewer: int, j: int) -> bool:
    """For good, and known to be."""
    sighting = sightings_of(fight, viewer)[j]
    gone = (sighting["fate"] > Fate.DYING) & (sighting["fate"] <= Fate.DEAD)
    return gone & (sighting["seen"] != 0)


@inlined
def _spot(fight: ExtendedFight, viewer: int) -> None:
    """Mark in `spotted` whom it has in sight. A line beyond the window is traced only at need."""
    eyes = _eyes(fight, viewer)
    others = members(fight, 1 - viewer) if viewer < 2 else range(len(fight.units))
    clear(fight.spotted)
    for i in eyes if len(fight.doors) else range(0):  # there are too many charts to stay cached
        if is_active(fight.units[i]):
            prefetch(ways_of(fight, fight.units[i]["cell"]), CENTRE - 6 * WINDOW, 12 * WINDOW)
    for i in eyes:
        if is_active(fight.units[i]):
            here = fight.units[i]["cell"]
            ways = ways_of(fight, here)
            for j in others:
                there, spotted = fight.units[j]["cell"], fight.spotted[j]
                if distance(fight, here, there) > NEAR:
                    spotted = spotted or (not _is_gone(fight, viewer, j) and in_sight(fight, i, j))
                spotted |= keeps_in_sight(fight, i, j) | (way_in(fight, ways, here, there) >= SEEN)
                fight.spotted[j] = spotted & (fight.units[j]["fate"] < Fate.COMING)
    for i in eyes:
        fight.spotted[i] = True


@kernel
def _look_at_things(fight: ExtendedFight, viewer: int) -> None:
    """Whatever is found to be gone is taken to be with the first foe who is out of sight."""
    sightings = sightings_of(fight, viewer)
    for t in range(len(fight.things)):
        thing, place = fight.things[t], viewer * len(fight.things) + t
        known, holder = fight.things_seen[place], thing["holder"]
        if known["holder"] == holder and (holder >= 0 or known["cell"] == thing["cell"]):
            continue
        if is_watched(fight, viewer, thing["cell"]) if holder < 0 else sightings[holder]["seen"]:
            known["holder"] = holder
            if holder < 0:  # where one that is carried was picked up may be a secret
                known["cell"] = thing["cell"]
        elif (
            is_watched(fight, viewer, known["cell"])
            if known["holder"] < 0
            else sightings[known["holder"]]["seen"]
        ):
            side = fight.units[_eyes(fight, viewer).start]["side"]
            for j in range(len(fight.units) - 1, -1, -1):
                unseen = not sightings[j]["seen"] and sightings[j]["fate"] == Fate.ACTIVE
                if unseen and (fight.units[j]["side"] != side or known["holder"] < 0):
                    known["holder"] = j


@kernel
def _look(fight: ExtendedFight, viewer: int) -> None:
    _spot(fight, viewer)
    for j in range(len(fight.units)):
        unit, sighting = fight.units[j], sightings_of(fight, viewer)[j]
        if _is_gone(fight, viewer, j):
            continue
        sighting["seen"] = fight.spotted[j]
        if sighting["seen"]:
            sighting["cell"], sighting["round"] = unit["cell"], fight.head["round"]
            sighting["fate"], sighting["health"] = unit["fate"], unit["health"]
            sighting["role"] = unit["role"]
    _look_at_things(fight, viewer)
    for door in range(len(fight.doors)):
        place, doorway = viewer * len(fight.doors) + door, fight.doorways[door]
        if fight.doors_seen[place] != fight.doors[door] and (
            is_watched(fight, viewer, doorway["cell"])
            or is_watched(fight, viewer, doorway["beyond"])
        ):
            fight.doors_seen[place] = fight.doors[door]


@extension()
def look(fight: ExtendedFight) -> None:
    """Everyone takes note of what is in sight. Called before each decision."""
    for viewer in range(viewers_in(fight) if uses(fight, Feature.FOG) else 0):
        _look(fight, viewer)


@extension()
def first_look(fight: ExtendedFight) -> None:
    """Everyone knows how the scenario sets things out, but not where the unseen are."""
    for viewer in range(viewers_in(fight)):
        for j in range(len(fight.units)):
            sighting = sightings_of(fight, viewer)[j]
            sighting["seen"] = sighting["round"] = sighting["health"] = 0
            sighting["cell"], sighting["fate"] = NOBODY, Fate.ACTIVE
            sighting["role"] = fight.enrolled[j]["first_role"]
        count, doors = len(fight.things), len(fight.doors)
        copy(part(fight.things_seen, viewer * count, count), fight.placed, 0)
        copy(part(fight.doors_seen, viewer * doors, doors), fight.hung, 0)
    look(fight)


@kernel
def _restore(fight: ExtendedFight) -> None:
    copy(fight.units, fight.true_units, 0)
    if fight.fog["misled"]:
        copy(fight.sides, fight.true_sides, 0)
        copy(fight.surplus, fight.true_surplus, 0)
        copy(fight.things, fight.true_things, 0)
    if fight.fog["doors_differ"]:
        copy(fight.doors, fight.true_doors, 0)
        refit(fight)
    fight.fog["viewer"] = 0


@extension()
@inlined
def unveil(fight: ExtendedFight) -> None:
    if fight.fog["viewer"]:
        _restore(fight)


@inlined
def _is_misled(fight: ExtendedFight, viewer: int) -> bool:
    """Whether the scores might be other than it believes."""
    sightings, misled = sightings_of(fight, viewer), len(fight.things) > 0
    for j in range(len(fight.units)):
        fate, sighting = fight.units[j]["fate"], sightings[j]
        hidden = (sighting["seen"] == 0) & (fate != Fate.UNSEEN)
        misled |= hidden & (counts_as(fate) != counts_as(sighting["fate"]))
    return misled


@inlined
def _conceal(fight: ExtendedFight, j: int, sighting: Record) -> None:
    """Put a blank sheet in its place."""
    side, fate = fight.units[j]["side"], fight.units[j]["fate"]
    if fate == Fate.UNSEEN:  # in a copy from which it has been wiped already
        return
    fight.units[j] = fight.roles[sighting["role"]]
    unit = fight.units[j]
    ready(fight, unit)
    unit["side"], unit["fate"], unit["active"] = side, Fate.UNSEEN, 0
    if sighting["cell"] != NOBODY:
        unit["cell"], unit["health"] = sighting["cell"], sighting["health"]
    if fight.fog["misled"]:
        count_in(fight, j, fate, -1)
        count_in(fight, j, sighting["fate"], 1)


@kernel
def veil_from(fight: ExtendedFight, viewer: int) -> None:
    if fight.fog["viewer"] == viewer + 1 or is_over(fight):
        return
    if fight.fog["viewer"]:
        _restore(fight)
    else:
        copy(fight.true_units, fight.units, 0)
    fight.fog["viewer"], fight.fog["doors_differ"] = viewer + 1, 0
    misled = fight.fog["misled"] = _is_misled(fight, viewer)
    if misled:
        copy(fight.true_sides, fight.sides, 0)
        copy(fight.true_surplus, fight.surplus, 0)
        copy(fight.true_things, fight.things, 0)
    sightings = sightings_of(fight, viewer)
    for j in range(len(fight.units)):
        if not sightings[j]["seen"]:
            _conceal(fight, j, sightings[j])
    veil_order(fight)
    if misled:
        copy(fight.things, fight.things_seen, viewer * len(fight.things))
        reckon(fight)
    for door in range(len(fight.doors)):
        if fight.doors[door] != fight.doors_seen[viewer * len(fight.doors) + door]:
            copy(fight.true_doors, fight.doors, 0)
            copy(fight.doors, fight.doors_seen, viewer * len(fight.doors))
            fight.fog["doors_differ"] = 1
            refit(fight)
            break


@extension()
@inlined
def veil(fight: ExtendedFight, i: int) -> None:
    """Leave only what i knows, until `unveil`. What is written to a combatant till then is lost.

    The `burdens` and `timers` of the unseen stay as they are, and must not be read.
    """
    if uses(fight, Feature.FOG) and fight.fog["viewer"] != viewer_of(fight, i) + 1:
        veil_from(fight, viewer_of(fight, i))


@extension()
def forget_the_unseen(fight: ExtendedFight, i: int) -> None:
    """For good, on a copy that a policy will be given: nothing is left that i does not know."""
    if not uses(fight, Feature.FOG) or is_over(fight):
        return
    viewer, count = viewer_of(fight, i), len(fight.conditions)
    veil_from(fight, viewer)
    fight.fog["viewer"] = fight.fog["misled"] = fight.fog["doors_differ"] = 0
    sightings = sightings_of(fight, viewer)
    for j in range(len(fight.units)):
        if not sightings[j]["seen"]:
            fight.burdens[j] = fight.blank_burden[0]
            clear(part(fight.timers, j * count, count))
        if viewer_of(fight, j) != viewer:
            fight.progress[j] = 0
            for k in range(2 * MAX_SLOTS if len(fight.nearest) else 0):
                fight.nearest[2 * j * MAX_SLOTS + k] = NOBODY
    for other in range(viewers_in(fight)):
        if other != viewer:
            things, doors = len(fight.things), len(fight.doors)
            copy(sightings_of(fight, other), sightings, 0)
            copy(part(fight.things_seen, other * things, things), fight.things, 0)
            copy(part(fight.doors_seen, other * doors, doors), fight.doors, 0)
    for side in range(2):  # a side is paid by what any of its members has seen
        take_census(fight, side)
        fight.sides[side]["dealt"] = 0
        fight.sides[side]["paid"] = payoff(fight, side)
    copy(fight.true_units, fight.units, 0)
    copy(fight.true_sides, fight.sides, 0)
    copy(fight.true_surplus, fight.surplus, 0)
    copy(fight.true_things, fight.things, 0)
    copy(fight.true_doors, fight.doors, 0)
    clear(fight.spotted)


@known_payoff.register(ExtendedFight)
def _known_payoff(fight: ExtendedFight, side: int) -> float:
    """What a side has not seen is paid for when it finds out, or at the end."""
    unveil(fight)
    if uses(fight, Feature.FOG) and _is_misled(fight, side):
        veil_from(fight, side)
    known = payoff(fight, side)
    unveil(fight)
    return known


@extension(True)
@inlined
def is_seen_by(fight: ExtendedFight, side: int, j: int) -> bool:
    return not uses(fight, Feature.FOG) or sightings_of(fight, side)[j]["seen"] == 1


@inlined
def credit_seen_damage(fight: Fight, j: int, damage: int) -> None:
    """To j's foes, unless that would tell them of harm that they cannot see."""
    side = 1 - fight.units[j]["side"]
    if is_seen_by(fight, side, j):
        credit_damage(fight, side, damage)


@extension(False)
def look_around_in_fog(fight: ExtendedFight, i: int) -> bool:
    """Fill i's slots in a crowd: those in sight, and then those whom it remembers."""
    if not uses(fight, Feature.FOG):
        return False
    if fight.fog["viewer"] != viewer_of(fight, i) + 1:
        unveil(fight)  # i may be hidden from whoever was asked last
    sightings, cell = sightings_of(fight, viewer_of(fight, i)), fight.units[i]["cell"]
    for side in range(2):
        slots = part(fight.nearest, (2 * i + side) * MAX_SLOTS, MAX_SLOTS)
        for k in range(MAX_SLOTS):
            slots[k], fight.ranks[k] = NOBODY, 1 << 30
        for j in members(fight, side):
            sighting = sightings[j]
            if sighting["cell"] == NOBODY or sighting["fate"] > Fate.DYING:
                continue
            # Whoever is in reach must have a slot, so the fallen and runners come after them.
            aside = sighting["seen"] and (fight.units[j]["band"] or not is_active(fight.units[j]))
            rank = straight_line(fight, cell, sighting["cell"]) + 3 * int(bool(aside))
            rank, k = rank | (1 - sighting["seen"]) << 24, MAX_SLOTS
            while k > 0 and fight.ranks[k - 1] > rank:
                k -= 1
                if k + 1 < MAX_SLOTS:
                    slots[k + 1], fight.ranks[k + 1] = slots[k], fight.ranks[k]
            if k < MAX_SLOTS:
                slots[k], fight.ranks[k] = j, rank
    return True


@inlined
def fill_slots(fight: Fight, i: int) -> None:
    """In a crowd."""
    if not look_around_in_fog(fight, i):
        look_around(fight, i)


@inlined
def fill_all_slots(fight: Fight) -> None:
    if not uses(fight, Feature.FOG):
        all_look_around(fight)
        return
    for i in range(len(fight.units)):
        look_around_in_fog(fight, i)
