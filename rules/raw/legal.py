"""What may be declared. Terrain decides; bodies are met at resolution."""

from affray.rules.actions import grasp, options, options_against, stride
from affray.rules.awareness import is_unaware
from affray.rules.fight import is_active, is_asked
from affray.rules.jit import Record, inlined
from affray.rules.raw.sheet import RawFight
from affray.rules.terms import Kind, Phase, when
from affray.rules.terrain import distance, sees, walk

CHASE_MOVES = 3  # a chaser must be within this many moves of the anchor

_REPLIES = 1 << Kind.ACCEPT | 1 << Kind.REFUSE
_ON_THE_SPOT = sum(
    1 << kind for kind in (Kind.ATTACK, Kind.AIM, Kind.GRAPPLE, Kind.SHOVE, Kind.SURRENDER)
)


@inlined
def _steps(unit: Record) -> int:
    """A runner acts from its anchor, and the grappled stay where they are."""
    return 0 if unit["grappled"] or unit["band"] else unit["speed"]


@stride.register(RawFight)
@grasp.register(RawFight)
@inlined
def _stride(fight: RawFight, i: int) -> int:
    return _steps(fight.units[i])


@options.register(RawFight)
@inlined
def _options(fight: RawFight, i: int) -> int:
    unit = fight.units[i]
    if not is_asked(fight, i):
        return 0
    if fight.head["phase"] == Phase.REPLY:
        return _REPLIES
    if is_unaware(fight, unit):
        return 0
    kinds = (
        _ON_THE_SPOT
        | when(_steps(unit) > 0, Kind.MOVE)
        | when(_steps(unit) > 0, Kind.CHASE)
        | when(unit["band"] == 0, Kind.TAKE)
        | when(unit["speed"] > 0 and not unit["grappled"], Kind.FLEE)
        | when(unit["disarmed"] == 1, Kind.REARM)
        | when(unit["cards"] > 0, Kind.CARD)
        | 1 << Kind.SHOOT
    )
    return kinds & fight.setup["allowed"]


@options_against.register(RawFight)
@inlined
def _options_against(fight: RawFight, i: int, j: int) -> int:
    """Everything is measured to a runner's anchor."""
    unit, foe = fight.units[i], fight.units[j]
    if not is_active(foe):
        return 0
    steps = walk(fight, unit["cell"], foe["cell"])
    closes = steps <= _steps(unit) + 1
    shot_range = 0 if unit["disarmed"] else unit["range"]
    in_range = (shot_range > 0) & (distance(fight, unit["cell"], foe["cell"]) <= shot_range)
    shoots = in_range and sees(fight, unit["cell"], foe["cell"])
    return (
        when(closes, Kind.ATTACK)
        | when(shoots, Kind.SHOOT)
        | when(closes | shoots, Kind.AIM)
        | when(steps <= 1, Kind.SHOVE)
        | when(steps <= 1, Kind.GRAPPLE)
        | when(steps <= CHASE_MOVES * unit["speed"], Kind.CHASE)
    )
