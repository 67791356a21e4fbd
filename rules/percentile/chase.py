"""Chases. Running and chasing are each the move, and are rolled at the end of the round."""

from affray.rules.actions import chase_limit
from affray.rules.awareness import is_unaware
from affray.rules.bands import (
    Run,
    band_between,
    chase_rating,
    choose_route,
    follow,
    is_clear,
    node_of,
    route_modifier,
    route_rolls,
    run,
    vanish,
)
from affray.rules.bodies import paint_bodies
from affray.rules.census import track
from affray.rules.endings import set_fate
from affray.rules.events import Event, emit
from affray.rules.extended import uses
from affray.rules.fight import is_active, members
from affray.rules.jit import inlined, kernel
from affray.rules.kinds import Kind, has
from affray.rules.percentile.holds import end_aim, stop_running
from affray.rules.percentile.ladder import Check, Degree, roll_skill, succeeds
from affray.rules.percentile.sheet import Band, PercentileFight, Skill
from affray.rules.routes import way_is_open
from affray.rules.terms import NOBODY, Fate
from affray.rules.terrain import FAR, NEAR, are_joined, distance, walk
from affray.rules.variants import Feature
from affray.rules.ways_out import foe_in_the_way


@inlined
def _band_on_grid(fight: PercentileFight, i: int, j: int) -> int:
    """Engaged in j's reach, Close within one of its moves, Medium within two."""
    foe = fight.units[j]
    cell, speed = fight.units[i]["cell"], foe["speed"]
    steps = walk(fight, cell, foe["cell"])
    if steps == FAR and speed > fight.TOP_SPEED:  # walks so long are not measured
        joined = are_joined(fight, cell, foe["cell"])
        steps = max(distance(fight, cell, foe["cell"]), NEAR + 1) if joined else 2 * speed + 1
    if steps <= max(speed, 1):
        return Band.ENGAGED if steps <= 1 else Band.CLOSE
    return Band.MEDIUM if steps <= 2 * speed else Band.FAR


@band_between.register(PercentileFight)
@inlined
def _band_from(fight: PercentileFight, i: int, j: int) -> int:
    unit, foe = fight.units[i], fight.units[j]
    if unit["band"] or foe["band"]:
        return max(unit["band"], foe["band"])
    return _band_on_grid(fight, i, j)


@kernel
def first_band(fight: PercentileFight, i: int) -> int:
    """By the nearest foe. One who is running is no nearer than its anchor or its own band."""
    band = int(Band.FAR)
    for j in members(fight, 1 - fight.units[i]["side"]):
        if is_active(fight.units[j]):
            band = min(band, max(_band_on_grid(fight, i, j), fight.units[j]["band"]))
            if band <= Band.CLOSE:
                break
    return max(band, Band.CLOSE)


@kernel
def _breaks_out(fight: PercentileFight, i: int) -> bool:
    """To pass a foe who bars the way takes a STR success of a better degree than the foe's."""
    paint_bodies(fight)
    j = foe_in_the_way(fight, i)
    if j == NOBODY:
        return True
    own = roll_skill(fight, Check.STR, i, j, fight.units[i]["str"])
    won = own < roll_skill(fight, Check.STR, j, i, fight.units[j]["str"]) and succeeds(own)
    emit(fight, Event.BULLED, i, j, (won,))
    return won


@kernel
def _passes_alone(fight: PercentileFight, i: int) -> bool:
    """With nobody chasing, a runner rolls only where its route has a check."""
    if route_rolls(fight, i) == NOBODY and route_modifier(fight, i) == 0:
        return True
    return succeeds(roll_skill(fight, Check.RUN, i, NOBODY, chase_rating(fight, i, i)))


@kernel
def flee(fight: PercentileFight, i: int, route: int) -> None:
    """On a scenario's own graph it takes its first route at once, however near the foes are."""
    unit = fight.units[i]
    end_aim(unit)
    choose_route(fight, i, route)
    if unit["band"] == 0 and _breaks_out(fight, i):
        if uses(fight, Feature.ROUTES):
            run(fight, i, Run.GAIN if _passes_alone(fight, i) else Run.HOLD, 0)
        else:
            unit["band"] = first_band(fight, i)
            emit(fight, Event.BAND, i, NOBODY, (0, unit["band"], 0))
        unit["bolted"] = unit["band"] > 0
        track(fight, i)
    unit["running"] = unit["band"] > 0


@kernel
def _could_be_chased(fight: PercentileFight, i: int) -> bool:
    runner = fight.units[i]
    for j in members(fight, 1 - runner["side"]):
        foe = fight.units[j]
        afoot = is_active(foe) and foe["band"] == 0 and foe["speed"] > 0
        if afoot and not is_unaware(fight, foe) and are_joined(fight, foe["cell"], runner["cell"]):
            return has(fight.setup["allowed"], Kind.CHASE)
    return False


@kernel
def chase(fight: PercentileFight, i: int, j: int) -> None:
    """A chaser needs a way to the anchor that foes do not cut."""
    unit, anchor = fight.units[i], fight.units[j]["cell"]
    end_aim(unit)
    paint_bodies(fight)
    if way_is_open(fight, unit["side"], unit["cell"], anchor, chase_limit(fight, i), False):
        unit["quarry"], unit["chasing"] = j, 1
    else:
        emit(fight, Event.CUT_OFF, i, j, (anchor,))


@inlined
def _list_chasers(fight: PercentileFight) -> None:
    """Each runner's are in initiative order, which settles who catches it."""
    for i in range(len(fight.units)):
        fight.pursuits[i]["first_chaser"] = NOBODY
    for place in range(len(fight.order) - 1, -1, -1):
        j = fight.order[place]
        if j != NOBODY and fight.units[j]["chasing"] and fight.units[j]["quarry"] != NOBODY:
            pursuit = fight.pursuits[fight.units[j]["quarry"]]
            fight.pursuits[j]["next_chaser"], pursuit["first_chaser"] = pursuit["first_chaser"], j


@kernel
def _roll_chase(fight: PercentileFight, i: int, j: int) -> int:
    """For the runner i, or its chaser j. One who hides rolls Stealth against their Survival."""
    other, hiding = NOBODY if i == j else i, fight.units[i]["hiding"]
    if hiding:
        skill = fight.units[j]["skills"][Skill.STEALTH if i == j else Skill.SURVIVAL]
        return roll_skill(fight, Check.HIDE if i == j else Check.TRACK, j, other, skill)
    check = Check.RUN if i == j else Check.CHASE
    return roll_skill(fight, check, j, other, chase_rating(fight, i, j))


@kernel
def _run_unchased(fight: PercentileFight, i: int) -> None:
    runner = fight.units[i]
    if runner["hiding"] and succeeds(_roll_chase(fight, i, i)):
        vanish(fight, i, 0)
    elif runner["hiding"]:
        run(fight, i, Run.HOLD, 0)
    # Foes who had had their turn before it bolted must get a chance to follow.
    elif not (runner["bolted"] and runner["band"] == Band.FAR and _could_be_chased(fight, i)):
        run(fight, i, Run.GAIN if _passes_alone(fight, i) else Run.HOLD, 0)


@kernel
def _contest_band(fight: PercentileFight, i: int) -> int:
    """Returns the chaser who did best."""
    chasers, own, best, closest = 0, int(Degree.CRITICAL), int(Degree.MALFUNCTION), NOBODY
    j = fight.pursuits[i]["first_chaser"]
    while j != NOBODY:
        own = own if chasers else _roll_chase(fight, i, i)
        chasers, degree = chasers + 1, _roll_chase(fight, i, j)
        fight.units[j]["hazard"] = degree == Degree.FUMBLE
        if degree < best:
            best, closest = degree, j
        j = fight.pursuits[j]["next_chaser"]
    if chasers == 0:
        _run_unchased(fight, i)
    elif not succeeds(own):
        run(fight, i, Run.FUMBLE if own == Degree.FUMBLE else Run.LOSE, chasers)
    elif own < best and fight.units[i]["hiding"]:
        vanish(fight, i, chasers)
    else:
        run(fight, i, Run.GAIN if own < best else Run.HOLD, chasers)
    return closest


@kernel
def _run_one_round(fight: PercentileFight, i: int) -> None:
    runner, forks = fight.units[i], uses(fight, Feature.ROUTES)
    closest = NOBODY if forks and runner["bolted"] else _contest_band(fight, i)
    j = fight.pursuits[i]["first_chaser"] if forks else NOBODY
    while j != NOBODY:
        follow(fight, j, i)
        j = fight.pursuits[j]["next_chaser"]
    if is_clear(fight, node_of(fight, i)):
        set_fate(fight, i, Fate.ESCAPED)
    elif runner["band"] == Band.ENGAGED:
        runner["band"] = Band.CLOSE  # not on the grid until it has a cell
        stop_running(fight, i, fight.units[closest]["cell"])


@kernel
def run_chases(fight: PercentileFight) -> None:
    _list_chasers(fight)
    for place in range(len(fight.order)):
        i = fight.order[place]
        if i != NOBODY and fight.units[i]["running"]:
            _run_one_round(fight, i)
