"""Members who are off the map until a later round."""

from affray.rules.bodies import claim, claimant, paint_bodies
from affray.rules.census import track
from affray.rules.dice import shuffle
from affray.rules.events import Event, emit
from affray.rules.extended import ExtendedFight, extension, uses
from affray.rules.fight import is_active, members
from affray.rules.jit import kernel
from affray.rules.terms import NOBODY, Fate
from affray.rules.variants import Feature
from affray.rules.ways_out import find_room


@extension()
def hold_back(fight: ExtendedFight) -> None:
    for i in range(len(fight.units)):
        if fight.enrolled[i]["arrives"] > 1 and is_active(fight.units[i]):
            fight.units[i]["fate"], fight.units[i]["active"] = Fate.COMING, 0


@extension(0)
def still_to_come(fight: ExtendedFight, side: int) -> int:
    count = 0
    for i in members(fight, side) if uses(fight, Feature.STAKES) else range(0):
        count += int(fight.units[i]["fate"] == Fate.COMING)
    return count


@kernel
def _arrive(fight: ExtendedFight, i: int) -> None:
    unit = fight.units[i]
    unit["cell"], unit["fate"], unit["active"] = find_room(fight, i, unit["cell"]), Fate.ACTIVE, 1
    claim(fight, unit["cell"], i)
    track(fight, i)
    emit(fight, Event.ARRIVED, i, NOBODY, (unit["cell"],))


@extension()
def bring_reinforcements(fight: ExtendedFight) -> None:
    """As a round starts: each to its own cell, and then those whose cell is taken, in any order."""
    painted, displaced = False, 0
    for i in range(len(fight.units) if uses(fight, Feature.STAKES) else 0):
        unit = fight.units[i]
        if unit["fate"] == Fate.COMING and fight.enrolled[i]["arrives"] <= fight.head["round"]:
            if not painted:
                paint_bodies(fight)
            painted = True
            if claimant(fight, unit["cell"]) == NOBODY:
                _arrive(fight, i)
            else:
                fight.entrants[displaced]["who"] = i
                displaced += 1
    shuffle(fight, displaced)
    for k in range(displaced):
        _arrive(fight, fight.entrants[k]["who"])
