"""Beyond the tree: a few rounds of the tactician, then an estimate of how the fight will end."""

from affray.policies.scripted.morale import might_ratio
from affray.policies.scripted.scripts import Script, decide
from affray.policies.search.tree import Tree
from affray.rules.dice import Stream, scramble
from affray.rules.endings import is_over, still_active
from affray.rules.fight import STREAMS, Fight, advance, in_turns
from affray.rules.jit import Span, inlined, kernel
from affray.rules.scores import payoff
from affray.rules.terms import Fate, Phase

# Further ahead, the dice add more noise than the play adds knowledge.
_ROUNDS = 3
_ROUNDS_IN_TURNS = 2
_DECISIVENESS = 1.8  # the odds of winning are the ratio of might to this power


@inlined
def ask_the_tactician(fight: Fight) -> None:
    for side in range(2):
        if fight.head["asked"] >> side & 1:
            decide(fight, side, Script.TACTICIAN)


@inlined
def play_choices(fight: Fight, tree: Tree) -> None:
    """Each turn has dice of its own, so simulations on the same luck stay comparable."""
    head, plan = fight.head, tree.plan
    turn = int(head["round"]) * (len(fight.units) + 1) + int(head["decider"])
    if turn != plan["turn"] and head["phase"] != Phase.DEFEND:
        plan["turn"] = turn
        for stream in range(Stream.RULES, STREAMS):
            fight.streams[stream] = scramble(plan["luck"], STREAMS * turn + stream)
    advance(fight)


@kernel
def roll_out(fight: Fight, tree: Tree) -> None:
    """It stops as a round opens, when nobody is a turn ahead."""
    horizon = fight.head["round"] + (_ROUNDS_IN_TURNS if in_turns(fight) else _ROUNDS)
    while not is_over(fight) and fight.head["round"] < horizon:
        ask_the_tactician(fight)
        play_choices(fight, tree)


@inlined
def _prospect(fight: Fight, side: int, chance: float) -> float:
    """The score that a side's active members stand to gain. A narrow win costs half of them."""
    worth, standing = fight.teams[side]["worth"], chance * (1 + chance) / 2
    end = standing * worth[Fate.STANDING] + (1 - standing) * worth[Fate.DEAD]
    return (end - worth[Fate.ACTIVE]) * still_active(fight, side) / fight.teams[side]["count"]


@kernel
def evaluate(fight: Fight, payoffs: Span) -> None:
    """Each side's payoff, with what Lanchester's law expects of those who are still fighting."""
    payoffs[0], payoffs[1] = payoff(fight, 0), payoff(fight, 1)
    if not is_over(fight):
        # Each side's own view discounts the other's runners, so take the mean of the two.
        odds = (might_ratio(fight, 0) / might_ratio(fight, 1)) ** (_DECISIVENESS / 2)
        first, second = _prospect(fight, 0, odds / (1 + odds)), _prospect(fight, 1, 1 / (1 + odds))
        payoffs[0] += first - fight.teams[0]["malice"] * second
        payoffs[1] += second - fight.teams[1]["malice"] * first
