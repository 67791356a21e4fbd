"""The tactician's view of how the fight is going, under either rule set."""

from affray.policies.scripted.afflictions import fitness_to_last, fitness_to_strike
from affray.policies.scripted.odds import chance_to_bull, chance_to_outrun, threat_of
from affray.policies.scripted.paths import survey_bodies
from affray.policies.scripted.stakes import active_worth, share_expected
from affray.policies.scripted.teamwork import covers_a_retreat
from affray.policies.scripted.wayfinding import could_open_a_way_out
from affray.rules.actions import chase_limit
from affray.rules.census import MAX_SIDE
from affray.rules.fields import PRIZE_UNITS
from affray.rules.fight import SQUAD, Fight, in_turns, is_active, members
from affray.rules.jit import Record, hook, inlined, kernel
from affray.rules.slots import in_slot
from affray.rules.streaks import is_current, squad_of
from affray.rules.terms import NOBODY, Fate
from affray.rules.terrain import walk
from affray.rules.ways_out import has_way_out, who_bars_the_way

STEADY = 1e12  # as a ratio: it is under orders, and neither runs nor gives up
_HOPELESS = 0.35  # a share of the foes' might
_DOUBTFUL = 0.7
_FUTILE = 0.1  # a chance of getting away
_THROUGH_DOORS = 0.5  # its chance of getting out, with some still to open
_NEXT_TO_NONE = 1e-4  # the might of a side that has nobody to show
_DEATHS_PER_HARM = 0.7  # the victors spread their wounds, so fewer die than the harm suggests


@hook
def tactician(fight: Fight, i: int, ratio: float) -> int:
    """Its best action, where its side has this ratio of might. It uses no `forbidden` kind."""
    raise NotImplementedError


@hook
def was_refused(fight: Fight, i: int) -> bool:
    return False


@hook
def staying_power(fight: Fight, i: int) -> float:
    """Roughly, the threat that it takes to drop i."""
    raise NotImplementedError


@inlined
def _weigh(fight: Fight, some: range, squad: Record) -> None:
    """Add up their Health and threat, as their own side reckons them and as the other does."""
    health = threat = seen_health = seen_threat = 0.0
    for i in some:
        unit, expected, note = fight.units[i], share_expected(fight, i), fight.notes[i]
        note["threat"] = lasts = strikes = 0.0
        fighting = 1.0
        if is_active(unit):
            note["threat"] = strikes = threat_of(fight, i) * fitness_to_strike(fight, i)
            lasts = staying_power(fight, i) * fitness_to_last(fight, i)
            fighting = 1.0 if unit["band"] == 0 else 0.3
        elif expected > 0:
            lasts, strikes = staying_power(fight, i) * expected, threat_of(fight, i) * expected
        health, seen_health = health + lasts, seen_health + lasts * fighting
        threat, seen_threat = threat + strikes, seen_threat + strikes * fighting
    squad["health"][0], squad["health"][1] = health, seen_health
    squad["threat"][0], squad["threat"][1] = threat, seen_threat
    squad["weighed"] = fight.work["streak"]


@kernel
def might_ratio(fight: Fight, side: int) -> float:
    """Lanchester's square law: Health times damage, ours over theirs. Notes each one's threat."""
    ours = theirs = 0.0
    for whose in range(2):
        health = threat = 0.0
        team, size = members(fight, whose), SQUAD if in_turns(fight) else MAX_SIDE
        for leader in range(team.start, team.stop, size):
            squad = squad_of(fight, whose, leader)
            if not is_current(fight, squad["weighed"]):
                _weigh(fight, range(leader, min(leader + size, team.stop)), squad)
            health += squad["health"][whose ^ side]
            threat += squad["threat"][whose ^ side]
        if whose == side:
            ours = health * threat
        else:
            theirs = health * threat
    return max(ours, _NEXT_TO_NONE) / max(theirs, _NEXT_TO_NONE)


@inlined
def _share(fight: Fight, side: int) -> float:
    return active_worth(fight, side) / fight.teams[side]["weight"]


@inlined
def toll(fight: Fight, victors: int, ratio: float) -> float:
    """The score that the victors can expect to lose in finishing a side with this much might."""
    worth = fight.teams[victors]["worth"]
    harm = 1 - max(1 - ratio, 0.0) ** 0.5
    return (
        _DEATHS_PER_HARM * harm * _share(fight, victors) * (worth[Fate.STANDING] - worth[Fate.DEAD])
    )


@inlined
def spared(fight: Fight, side: int, fate: int) -> float:
    """The score that a side keeps if all who are active meet this fate and do not die."""
    worth = fight.teams[side]["worth"]
    return _share(fight, side) * (worth[fate] - worth[Fate.DEAD])


@kernel
def chance_to_get_out(fight: Fight, i: int) -> float:
    """Of leaving the grid at the first try."""
    if not has_way_out(fight, fight.units[i]):
        return _THROUGH_DOORS if could_open_a_way_out(fight, i) else 0.0
    survey_bodies(fight)
    return chance_to_bull(fight, i, fight.ties[0]) if who_bars_the_way(fight, i) else 1.0


@kernel
def _chance_to_get_away(fight: Fight, i: int) -> float:
    """Its first length is often free, but the next two must be won from the best chaser."""
    unit, chance, chasers, runners = fight.units[i], 1.0, 0, 0
    for k in range(fight.setup["slots"]):
        j, ally = in_slot(fight, i, 1 - unit["side"], k), in_slot(fight, i, unit["side"], k)
        runners += int(ally != NOBODY and is_active(fight.units[ally]))
        if j != NOBODY and is_active(fight.units[j]) and fight.units[j]["speed"] > 0:
            foe = fight.units[j]
            if walk(fight, foe["cell"], unit["cell"]) <= chase_limit(fight, j):
                chance = min(chance, chance_to_outrun(fight, unit["chase"], foe["chase"]))
                chasers += 1
    chased = min(chasers / max(runners, 1), 1.0)
    return chance_to_get_out(fight, i) * (1 - chased + chased * chance**2)


@inlined
def should_run(fight: Fight, i: int, ratio: float) -> bool:
    """When the fight is lost and running saves more than standing would cost the foes."""
    unit = fight.units[i]
    side = unit["side"]
    if unit["band"]:
        return ratio < STEADY
    if ratio >= _DOUBTFUL:
        return False
    if unit["prize"] * fight.teams[side]["count"] >= PRIZE_UNITS:
        return (
            _chance_to_get_away(fight, i) > ratio / 2
        )  # the prize is worth more than the combatant
    saved = 0.5 * spared(fight, side, Fate.ESCAPED)
    harm_done = fight.teams[side]["malice"] * toll(fight, 1 - side, ratio)
    if ratio >= _HOPELESS or saved <= harm_done:
        return False
    chance = _chance_to_get_away(fight, i)
    return chance > _FUTILE and chance * saved > harm_done / 2 and not covers_a_retreat(fight, i)
