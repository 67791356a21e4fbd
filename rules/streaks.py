"""A streak: one large fight in turn order, played on with nothing else touching it or the scratch.

Little changes from one decision to the next. So in a streak the bodies stay painted, and a script
reworks what it knows of a squad only if the rules have noted a change in it. A squad is `SQUAD`
members who are next to each other on a roster. The opt-in rules change too much at once for this.
"""

from affray.rules.bodies import paint_bodies
from affray.rules.fight import SQUAD, Fight, in_turns
from affray.rules.jit import Record, inlined

_FEWEST = 2 * SQUAD + 1


@inlined
def start_streak(fight: Fight) -> None:
    """Its number is one that no other streak has."""
    if in_turns(fight) and len(fight.units) >= _FEWEST and fight.setup["features"] == 0:
        paint_bodies(fight)
        fight.work["streak"] = fight.work["painted"]


@inlined
def end_streak(fight: Fight) -> None:
    fight.work["streak"] = 0


@inlined
def squad_of(fight: Fight, side: int, i: int) -> Record:
    return fight.squads[(i - fight.teams[side]["first"]) // SQUAD * 2 + side]


@inlined
def is_current(fight: Fight, streak: int) -> bool:
    """Whether what was worked out in that streak still holds."""
    return streak != 0 and streak == fight.work["streak"]


@inlined
def note_change(fight: Fight, i: int) -> None:
    """In i's cell, fate, running, Health, weapons or cards."""
    if fight.work["streak"]:
        squad = squad_of(fight, fight.units[i]["side"], i)
        squad["weighed"] = squad["placed"] = 0
