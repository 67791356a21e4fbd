"""What may be declared. Terrain decides; bodies are met at resolution."""

import numpy as np

from affray.rules.actions import (
    chase_limit,
    grasp,
    keeps_to_window,
    may_play,
    options,
    options_against,
    options_in_window,
    stride,
)
from affray.rules.awareness import is_unaware
from affray.rules.bands import can_follow
from affray.rules.conditions import forbidden
from affray.rules.doors import door_options
from affray.rules.effects import card_of
from affray.rules.fight import is_active, is_asked
from affray.rules.jit import Record, Span, inlined, part
from affray.rules.kinds import Kind, set_of, when
from affray.rules.raw.sheet import RawFight
from affray.rules.routes import charge_reach
from affray.rules.terms import Phase
from affray.rules.terrain import FAR, NEAR, sees_in, sees_within, way, way_in
from affray.rules.ways_out import has_way_out

CHASE_MOVES = 3  # a chaser must be within this many moves of the anchor

_REPLIES = set_of(Kind.ACCEPT, Kind.REFUSE)
_CLOSE_IN = set_of(Kind.ATTACK, Kind.GRAPPLE, Kind.SHOVE, Kind.TAKE)
_AT_RANGE = set_of(Kind.SHOOT, Kind.AIM)
_FROM_ANYWHERE = _AT_RANGE | set_of(Kind.SURRENDER)


@inlined
def _steps(unit: Record) -> int:
    """A runner acts from its anchor, and the grappled stay where they are."""
    return unit["speed"] * int(unit["grappled"] | unit["band"] == 0)


@stride.register(RawFight)
@grasp.register(RawFight)
@inlined
def _stride(fight: RawFight, i: int) -> int:
    return _steps(fight.units[i])


@chase_limit.register(RawFight)
@inlined
def _chase_limit(fight: RawFight, i: int) -> int:
    return CHASE_MOVES * fight.units[i]["speed"]


@options.register(RawFight)
@inlined
def _options(fight: RawFight, i: int) -> int:
    unit = fight.units[i]
    if not is_asked(fight, i):
        return 0
    if fight.head["phase"] == Phase.REPLY:
        return _REPLIES if fight.teams[unit["side"]]["quarter"] else 1 << Kind.REFUSE
    if is_unaware(fight, unit):
        return 0
    kinds = (
        _FROM_ANYWHERE
        | _CLOSE_IN * int(unit["band"] == 0)
        | when(_steps(unit) > 0, Kind.MOVE)
        | when(_steps(unit) > 0, Kind.CHASE)
        | when((unit["speed"] > 0) & (unit["grappled"] == 0) & has_way_out(fight, unit), Kind.FLEE)
        | when(unit["disarmed"] == 1, Kind.REARM)
        | when(unit["cards"] > 0, Kind.CARD)
        | door_options(fight, i)
    )
    return kinds & fight.setup["allowed"] & ~forbidden(fight, i)


@may_play.register(RawFight)
@inlined
def _may_play(fight: RawFight, i: int, c: int, j: int) -> bool:
    """A runner can touch nobody but itself."""
    unit = fight.units[i]
    return (unit["band"] == 0) | (card_of(fight, unit, c)["range"] > 1) | (i == j)


def _within_walk(steps: int, speed: int, apart: int) -> int:
    return (
        when(apart <= charge_reach(steps), Kind.ATTACK)
        | when(apart <= charge_reach(steps), Kind.AIM)
        | when(apart <= 1, Kind.SHOVE)
        | when(apart <= 1, Kind.GRAPPLE)
        | when(apart <= CHASE_MOVES * speed, Kind.CHASE)
    )


_SPEEDS = RawFight.TOP_SPEED + 1
_BY_WALK = np.array(
    [_within_walk(*case) for case in np.ndindex(_SPEEDS, _SPEEDS, FAR + 1)], np.int32
)


@inlined
def _shot_range(unit: Record) -> int:
    """-1 if it cannot shoot."""
    return unit["range"] if (unit["range"] > 0) & (unit["disarmed"] == 0) else -1


@inlined
def _fit(fight: RawFight, i: int, j: int, between: int, shoots: bool) -> int:
    """Everything is measured to a runner's anchor."""
    unit = fight.units[i]
    by_walk = part(_BY_WALK, (_steps(unit) * _SPEEDS + unit["speed"]) * (FAR + 1), FAR + 1)
    kinds = by_walk[between & FAR] | _AT_RANGE * int(shoots)
    kinds &= ~when(not can_follow(fight, i, j), Kind.CHASE)
    return kinds & -int(is_active(fight.units[j]))


@options_against.register(RawFight)
@inlined
def _options_against(fight: RawFight, i: int, j: int) -> int:
    here, there = fight.units[i]["cell"], fight.units[j]["cell"]
    shoots = sees_within(fight, here, there, _shot_range(fight.units[i]))
    return _fit(fight, i, j, way(fight, here, there), shoots)


@keeps_to_window.register(RawFight)
@inlined
def _keeps_to_window(fight: RawFight, i: int) -> bool:
    return fight.units[i]["range"] <= NEAR


@options_in_window.register(RawFight)
@inlined
def _options_in_window(fight: RawFight, i: int, j: int, ways: Span) -> int:
    here, there = fight.units[i]["cell"], fight.units[j]["cell"]
    shoots = sees_in(fight, ways, here, there, min(_shot_range(fight.units[i]), NEAR))
    return _fit(fight, i, j, way_in(fight, ways, here, there), shoots)
