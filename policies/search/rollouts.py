"""Beyond the tree: a few scripted rounds, and then an estimate of how the fight will end."""

import math

from affray.policies.scripted.morale import might_ratio
from affray.policies.scripted.scripts import Script, decide
from affray.policies.search.tree import Tree
from affray.rules.dice import Stream, scramble
from affray.rules.endings import is_over, still_active
from affray.rules.fight import STREAMS, Fight, advance
from affray.rules.jit import hook, inlined, kernel
from affray.rules.percentile import PercentileFight
from affray.rules.raw import RawFight
from affray.rules.scores import payoff
from affray.rules.terms import Fate, Phase


@inlined
def play_choices(fight: Fight, tree: Tree) -> None:
    """Each turn has dice of its own, so simulations on the same luck stay comparable."""
    head, plan = fight.head, tree.plan
    turn = head["round"] * (len(fight.units) + 1) + head["decider"]
    if turn != plan["turn"] and head["phase"] != Phase.DEFEND:
        plan["turn"] = turn
        for stream in range(Stream.RULES, STREAMS):
            fight.streams[stream] = scramble(plan["luck"], STREAMS * turn + stream)
    advance(fight)


@hook
def rollout_script(fight: Fight, tree: Tree, steps: int) -> int:
    raise NotImplementedError


@rollout_script.register(RawFight)
@inlined
def _always_the_tactician(fight: RawFight, tree: Tree, steps: int) -> int:
    return Script.TACTICIAN


@rollout_script.register(PercentileFight)
@inlined
def _seldom_the_tactician(fight: PercentileFight, tree: Tree, steps: int) -> int:
    """Weighing every cell is dear, so after the first steps `focus` takes ordinary turns."""
    unit = fight.units[fight.head["decider"]]
    ordinary = fight.head["phase"] == Phase.TURN and unit["band"] == 0
    ordinary = ordinary and not (tree.tune[13] and unit["acted"])
    return Script.FOCUS if ordinary and steps >= tree.tune[8] else Script.TACTICIAN


@kernel
def roll_out(fight: Fight, tree: Tree) -> None:
    last, steps = fight.head["round"] + tree.tune[6], 0
    while not is_over(fight) and fight.head["round"] < last:
        script = rollout_script(fight, tree, steps)
        for side in range(2):
            if fight.head["asked"] >> side & 1:
                decide(fight, side, script)
        play_choices(fight, tree)
        steps += 1


@inlined
def _prospect(fight: Fight, side: int, chance: float) -> float:
    """The score that a side's active members will gain or lose. A narrow win costs half."""
    worth, standing = fight.teams[side]["worth"], chance * (1 + chance) / 2
    end = standing * worth[Fate.STANDING] + (1 - standing) * worth[Fate.DEAD]
    return (end - worth[Fate.ACTIVE]) * still_active(fight, side) / fight.teams[side]["count"]


@kernel
def evaluate(fight: Fight, tree: Tree) -> tuple[float, float]:
    """Each side's payoff, with what Lanchester's law expects of those who are still fighting."""
    if is_over(fight):
        return payoff(fight, 0), payoff(fight, 1)
    odds = math.sqrt(might_ratio(fight, 0) / might_ratio(fight, 1)) ** tree.tune[7]
    first, second = _prospect(fight, 0, odds / (1 + odds)), _prospect(fight, 1, 1 / (1 + odds))
    return (
        payoff(fight, 0) + first - fight.teams[0]["malice"] * second,
        payoff(fight, 1) + second - fight.teams[1]["malice"] * first,
    )
