"""What a combatant keeps up from turn to turn, an aim, a grapple or a run, and what breaks it."""

from affray.rules.bodies import paint_bodies
from affray.rules.census import next_to_aim_at, track
from affray.rules.events import Event, emit
from affray.rules.fight import members
from affray.rules.fog import in_sight
from affray.rules.jit import Record, inlined, kernel
from affray.rules.percentile.ladder import Check, roll_skill, succeeds
from affray.rules.percentile.modifiers import aim_bonus
from affray.rules.percentile.sheet import MAX_AIM, PercentileFight
from affray.rules.terms import NOBODY
from affray.rules.ways_out import return_to_grid


@inlined
def end_aim(unit: Record) -> None:
    unit["aim"], unit["aiming"] = NOBODY, 0


@kernel
def take_aim(fight: PercentileFight, i: int, j: int) -> None:
    unit = fight.units[i]
    unit["aiming"] = min(unit["aiming"] + 1, MAX_AIM) if unit["aim"] == j else 1
    unit["aim"], unit["moved"] = j, 1
    track(fight, i)
    emit(fight, Event.AIMED, i, j, (aim_bonus(unit, j),))


@inlined
def lose_sight(fight: PercentileFight, i: int, j: int) -> None:
    if fight.units[i]["aim"] == j and not in_sight(fight, i, j):
        end_aim(fight.units[i])


@kernel
def lose_sight_of(fight: PercentileFight, j: int) -> None:
    """Called when j has moved."""
    end_aim(fight.units[j])
    foes = members(fight, 1 - fight.units[j]["side"])
    i = next_to_aim_at(fight, j, foes.start, foes.stop)
    while i != NOBODY:
        lose_sight(fight, i, j)
        i = next_to_aim_at(fight, j, i + 1, foes.stop)


@inlined
def seize(fight: PercentileFight, i: int, j: int) -> None:
    fight.units[i]["holding"] = j
    fight.units[j]["holder"], fight.units[j]["grappled"] = i, 1
    emit(fight, Event.SEIZED, i, j, (j,))


@inlined
def let_go(fight: PercentileFight, i: int, escaped: bool) -> None:
    j = fight.units[i]["holding"]
    if j != NOBODY:
        fight.units[i]["holding"] = fight.units[j]["holder"] = NOBODY
        fight.units[j]["grappled"] = 0
        emit(fight, Event.RELEASED, i, j, (escaped,))


@kernel
def break_free(fight: PercentileFight, i: int) -> None:
    unit = fight.units[i]
    if succeeds(roll_skill(fight, Check.STR, i, unit["holder"], unit["str"])):
        let_go(fight, unit["holder"], True)


@kernel
def stop_running(fight: PercentileFight, i: int, beside: int) -> None:
    """Back to the grid, where its chasers no longer keep it in sight."""
    paint_bodies(fight)
    return_to_grid(fight, i, beside)
    fight.units[i]["bolted"] = fight.units[i]["hiding"] = 0
    track(fight, i)
    for j in members(fight, 1 - fight.units[i]["side"]):
        if fight.units[j]["quarry"] == i:
            fight.units[j]["quarry"], fight.units[j]["chasing"] = NOBODY, 0
    lose_sight_of(fight, i)
