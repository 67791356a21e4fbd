"""What may be done on a turn, or in defence."""

from affray.rules.actions import grasp, may_play, may_step, options, options_against, stride
from affray.rules.awareness import is_unaware
from affray.rules.bands import can_follow
from affray.rules.conditions import forbidden
from affray.rules.doors import door_options
from affray.rules.effects import card_of, is_helpful
from affray.rules.fight import has_body, is_active, is_asked
from affray.rules.fog import in_sight
from affray.rules.jit import Record, inlined, kernel
from affray.rules.kinds import Kind, set_of, when
from affray.rules.percentile.modifiers import attack_skill, card_skill, defence_skill
from affray.rules.percentile.sheet import UNLIMITED_AMMO, Band, PercentileFight, Skill
from affray.rules.slots import in_slot, slots_of
from affray.rules.terms import NOBODY, Phase
from affray.rules.terrain import are_joined, in_reach
from affray.rules.ways_out import has_way_out

_ON_THE_GRID = set_of(Kind.ATTACK, Kind.GRAPPLE, Kind.AID, Kind.TAKE)


@inlined
def within_reach(fight: PercentileFight, a: Record, b: Record) -> bool:
    return (a["band"] | b["band"] == 0) & in_reach(fight, a["cell"], b["cell"])


@inlined
def _threatens(fight: PercentileFight, j: int, unit: Record) -> bool:
    foe = fight.units[max(j, 0)]
    return (j != NOBODY) & is_active(foe) & within_reach(fight, unit, foe)


@inlined
def is_engaged(fight: PercentileFight, i: int) -> bool:
    """In a conscious foe's reach, and so unable to leave it without disengaging."""
    unit, engaged = fight.units[i], False
    foes = slots_of(fight, i, 1 - unit["side"])
    for k in range(len(foes)):
        engaged |= _threatens(fight, foes[k], unit)
    return engaged & (unit["disengaged"] == 0)


@inlined
def counts_shots(unit: Record) -> bool:
    return (unit["range"] > 0) & (unit["ammo"] != UNLIMITED_AMMO)


@inlined
def is_loaded(unit: Record) -> bool:
    return (unit["range"] > 0) & (unit["ammo"] != 0) & (unit["jammed"] == 0)


@inlined
def _can_reload(unit: Record) -> bool:
    room = counts_shots(unit) & (unit["ammo"] < unit["capacity"])
    return (unit["jammed"] == 1) | room & (unit["spare"] > 0)


@kernel
def defences(fight: PercentileFight) -> int:
    """What the target of the pending attack could do about it."""
    turn = fight.turn
    unit, attacker = fight.units[turn["target"]], fight.units[turn["attacker"]]
    if unit["acted"] or not is_active(unit) or is_unaware(fight, unit):
        return 0
    if not in_sight(fight, turn["target"], turn["attacker"]):
        return 0
    unstoppable = turn["kind"] == Kind.CARD or (turn["kind"] == Kind.SHOOT and attacker["firearm"])
    j = turn["target"]
    parries = defence_skill(fight, j, Kind.PARRY) > 0 and not unstoppable
    kinds = when(defence_skill(fight, j, Kind.DODGE) > 0, Kind.DODGE) | when(parries, Kind.PARRY)
    return kinds & fight.setup["allowed"] & ~forbidden(fight, j)


@options.register(PercentileFight)
def _options(fight: PercentileFight, i: int) -> int:
    unit = fight.units[i]
    if not is_asked(fight, i) or is_unaware(fight, unit):
        return 0
    if fight.head["phase"] == Phase.DEFEND:
        return defences(fight)
    engaged, on_grid = unit["engaged"] == 1, unit["band"] == 0
    unmoved, held = unit["moved"] == 0, unit["grappled"] == 1
    mobile = unmoved & (unit["speed"] > 0) & (unit["holding"] == NOBODY) & (not held)
    moves = when(on_grid, Kind.MOVE) | when((not engaged) & has_way_out(fight, unit), Kind.FLEE)
    moves |= when(on_grid & (not engaged), Kind.CHASE)
    moves |= when((unit["band"] >= Band.MEDIUM) & (unit["skills"][Skill.STEALTH] > 0), Kind.HIDE)
    if unit["paces"]:  # it is part of the way through its move, and can only go on
        moves, unmoved = moves & when(unit["paces"] < unit["speed"], Kind.MOVE), False
    actions = (
        _ON_THE_GRID * int(on_grid)
        | when(is_loaded(unit), Kind.SHOOT)
        | when(is_loaded(unit) & unmoved, Kind.AIM)
        | when(_can_reload(unit), Kind.RELOAD)
        | when(engaged & unmoved & (not held), Kind.DISENGAGE)
        | when(held, Kind.BREAK_FREE)
        | when(unit["cards"] > 0, Kind.CARD)
        | door_options(fight, i)
    )
    kinds = moves * int(mobile) | actions * int(unit["acted"] == 0)
    return kinds & fight.setup["allowed"] & ~forbidden(fight, i)


@options_against.register(PercentileFight)
@inlined
def _options_against(fight: PercentileFight, i: int, j: int) -> int:
    unit, other = fight.units[i], fight.units[j]
    near = within_reach(fight, unit, other)
    if other["side"] == unit["side"]:
        needs_aid = (other["bleeding"] == 1) & (other["tended"] == 0)
        return when(near & needs_aid & (unit["aid"] > 0), Kind.AID)
    holdable = is_active(other) & (other["grappled"] == 0)
    seen = unit["range"] > 0 and in_sight(fight, i, j)
    joined = are_joined(fight, unit["cell"], other["cell"])
    kinds = (
        when(near & (attack_skill(fight, i, Kind.ATTACK, 0, j) > 0), Kind.ATTACK)
        | when(near & holdable & (attack_skill(fight, i, Kind.GRAPPLE, 0, j) > 0), Kind.GRAPPLE)
        | when(seen & (attack_skill(fight, i, Kind.SHOOT, 0, j) > 0), Kind.SHOOT)
        | when(seen, Kind.AIM)
        | when(joined & (other["band"] > 0) & can_follow(fight, i, j), Kind.CHASE)
    )
    return kinds * int(has_body(other))


@stride.register(PercentileFight)
@inlined
def _stride(fight: PercentileFight, i: int) -> int:
    unit = fight.units[i]
    return min(unit["speed"] - unit["paces"], 1 if unit["engaged"] else fight.TOP_SPEED)


@may_step.register(PercentileFight)
@inlined
def _may_step(fight: PercentileFight, i: int, cell: int) -> bool:
    """The engaged may circle, but only within reach of every foe who has them in reach."""
    unit = fight.units[i]
    for k in range(fight.setup["slots"] if unit["engaged"] else 0):
        j = in_slot(fight, i, 1 - unit["side"], k)
        if _threatens(fight, j, unit) and not in_reach(fight, cell, fight.units[j]["cell"]):
            return False
    return True


@grasp.register(PercentileFight)
@inlined
def _grasp(fight: PercentileFight, i: int) -> int:
    return 1


@may_play.register(PercentileFight)
def _may_play(fight: PercentileFight, i: int, c: int, j: int) -> bool:
    """No card crosses the bands, and none is played at a skill of 0."""
    unit = fight.units[i]
    if i != j and unit["band"] | fight.units[j]["band"]:
        return False
    card = card_of(fight, unit, c)
    if is_helpful(card):
        return card_skill(unit, card) > 0
    return attack_skill(fight, i, Kind.CARD, c, j) > 0
