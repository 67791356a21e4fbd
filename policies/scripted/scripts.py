"""Which script decides for whom."""

from affray.engine.autoplay import decide
from affray.policies.scripted.footing import on_good_footing
from affray.policies.scripted.morale import might_ratio, tactician
from affray.policies.scripted.orders import follow_orders, runners_are_clear
from affray.policies.scripted.percentile_tactics import (
    best_defence,
    percentile_tactician,
    worth_defending,
)
from affray.policies.scripted.raw_tactics import raw_tactician, would_accept
from affray.policies.scripted.simple import aggressive, at_random, coward, focus, skirmisher
from affray.policies.scripted.stakes import raise_the_stakes
from affray.rules.actions import action_for
from affray.rules.fight import Fight, in_turns, is_asked, may_be_asked, members
from affray.rules.fog import sees_alone, unveil, veil
from affray.rules.jit import Term, clear, hook, inlined
from affray.rules.kinds import Kind
from affray.rules.percentile import PercentileFight
from affray.rules.raw import RawFight
from affray.rules.terms import Phase


class Script(Term):
    NONE = 0
    RANDOM = 1
    AGGRESSIVE = 2
    FOCUS = 3
    SKIRMISHER = 4
    COWARD = 5
    TACTICIAN = 6
    PLAN = 7  # the side follows `orders`


tactician.register(RawFight, raw_tactician)
tactician.register(PercentileFight, percentile_tactician)


@hook
def answer(fight: Fight, i: int, script: int, ratio: float) -> int:
    """A decision out of turn: the reply to a surrender, or a defence."""
    raise NotImplementedError


@answer.register(RawFight)
def _reply(fight: RawFight, i: int, script: int, ratio: float) -> int:
    accepts = script != Script.AGGRESSIVE and script != Script.FOCUS
    if script >= Script.TACTICIAN:
        accepts = would_accept(fight, fight.units[i]["side"], 1 / ratio)
    accepts = accepts and fight.teams[fight.units[i]["side"]]["quarter"] == 1
    return action_for(fight, Kind.ACCEPT if accepts else Kind.REFUSE, 0)


@answer.register(PercentileFight)
def _defend(fight: PercentileFight, i: int, script: int, ratio: float) -> int:
    defends = fight.units[i]["to_act"] == 0 or script == Script.COWARD  # its turn is over: free
    if script >= Script.TACTICIAN and not defends:
        defends = worth_defending(fight, i)
    return best_defence(fight, i) if defends else 0


@inlined
def _size_up(fight: Fight, side: int, script: int) -> tuple[float, bool]:
    """Start from clean notes. Returns the ratio of might, and whether its runners are clear."""
    fight.mind["painted"] = fight.mind["found"] = 0
    if script != Script.AGGRESSIVE and script != Script.RANDOM and not in_turns(fight):
        clear(fight.notes)
    ratio = might_ratio(fight, side) if script >= Script.TACTICIAN else 1.0
    if script >= Script.TACTICIAN:
        raise_the_stakes(fight, side)
    return ratio, script == Script.PLAN and runners_are_clear(fight, side)


@decide.register(Fight)
def _decide(fight: Fight, side: int, script: int) -> None:
    phase, ratio, runners_clear, briefed = fight.head["phase"], 1.0, False, False
    for i in may_be_asked(fight) if in_turns(fight) else members(fight, side):
        if not is_asked(fight, i) or fight.outside[i]:
            continue
        if not briefed:
            veil(fight, i)
            ratio, runners_clear = _size_up(fight, side, script)
        if script == Script.RANDOM:
            action = at_random(fight, i)
        elif phase == Phase.REPLY or phase == Phase.DEFEND:
            action = answer(fight, i, script, ratio)
        elif script == Script.AGGRESSIVE:
            action = aggressive(fight, i)
        elif script == Script.FOCUS:
            action = focus(fight, i)
        elif script == Script.SKIRMISHER:
            action = skirmisher(fight, i)
        elif script == Script.COWARD:
            action = coward(fight, i)
        elif script == Script.TACTICIAN:
            action = tactician(fight, i, ratio)
        else:
            action = follow_orders(fight, i, runners_clear)
        if Script.RANDOM < script < Script.PLAN:
            action = on_good_footing(fight, i, action)
        fight.choices[i], briefed = action, not sees_alone(fight)
        if not briefed:
            unveil(fight)
    unveil(fight)
