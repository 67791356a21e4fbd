"""The compiled search. `fight` is a private copy, and `real` is only ever read for its position."""

from affray.policies.search.bandits import (
    choose_by_bound,
    choose_by_regret,
    learn_bound,
    learn_regret,
)
from affray.policies.search.expansion import expand
from affray.policies.search.rollouts import evaluate, play_choices, roll_out
from affray.policies.search.tree import (
    NO_NODE,
    Selection,
    Tree,
    arms_of,
    bandits_of,
    fell,
    has_room,
    node_for,
)
from affray.rules.dice import Stream, scramble, seed_streams
from affray.rules.endings import is_over
from affray.rules.fight import STREAMS, Fight
from affray.rules.jit import Record, Span, copy, entry, inlined, kernel
from affray.rules.positions import position_of


@inlined
def _choose(fight: Fight, tree: Tree, node: Record, explores: bool) -> None:
    plan, bandits = tree.plan, bandits_of(tree, node)
    # It fades, so that in the limit everyone answers strategies and not experiments.
    fading = explores * (1 + node["visits"] / tree.tune[3]) ** (-1 / 3)
    for b in range(len(bandits)):
        bandit = bandits[b]
        if plan["selection"] == Selection.UCT:
            choose_by_bound(fight, tree, node, bandit)
        else:
            rate = tree.tune[0] if bandit["side"] == plan["side"] else tree.tune[1]
            rate = rate if node["parent"] == NO_NODE else tree.tune[2]
            choose_by_regret(fight, tree, node, bandit, rate * fading)
        fight.choices[bandit["who"]] = arms_of(tree, bandit)[bandit["chose"]]["action"]


@kernel
def _descend(fight: Fight, tree: Tree, explores: bool) -> int:
    """Play down the tree, growing it where a position keeps coming up. Returns the last node."""
    n, last = tree.plan["root"], NO_NODE
    while n != NO_NODE:
        node = tree.nodes[n]
        if node["count"] == 0:
            node["met"] += 1
            if node["met"] < tree.tune[11] or not has_room(fight, tree):
                break
            expand(fight, tree, node)
        node["parent"], last = last, n
        _choose(fight, tree, node, explores or n != tree.plan["root"])
        play_choices(fight, tree)
        n = NO_NODE if is_over(fight) else node_for(fight, tree)
    return last


@inlined
def _learn(tree: Tree, node: Record, payoffs: Span, baseline: Span) -> None:
    bandits = bandits_of(tree, node)
    for b in range(len(bandits)):
        side = bandits[b]["side"]
        if tree.plan["selection"] == Selection.UCT:
            learn_bound(tree, bandits[b], payoffs[side])
        elif node["visits"]:
            learn_regret(tree, bandits[b], payoffs[side] - baseline[side])
    node["visits"] += 1
    for side in range(2):
        if node["visits"] > 1:
            square = (payoffs[side] - baseline[side]) ** 2
            node["noise"][side] += (square - node["noise"][side]) / (node["visits"] - 1)
        node["mean"][side] += (payoffs[side] - node["mean"][side]) / node["visits"]


@inlined
def _simulate(fight: Fight, real: Fight, tree: Tree) -> None:
    """A batch shares its dice. Its first simulation sets the par that the rest are judged by."""
    plan = tree.plan
    batch = int(tree.tune[12]) if plan["selection"] == Selection.REGRET else 1
    place = plan["done"] % batch
    if place == 0:
        plan["luck"] = scramble(plan["key"], STREAMS + plan["done"])
    plan["turn"] = -1
    copy(position_of(fight), position_of(real), 0)
    n = _descend(fight, tree, batch == 1 or place > 0)
    roll_out(fight, tree)
    payoffs = plan["payoffs"]
    payoffs[0], payoffs[1] = evaluate(fight, tree)
    while n != NO_NODE:
        node = tree.nodes[n]
        paired = n == plan["root"] and batch > 1
        if place > 0 or not paired:
            _learn(tree, node, payoffs, plan["par"] if paired else node["mean"])
        n = node["parent"]
    for side in range(2):
        plan["par"][side] += (payoffs[side] - plan["par"][side]) / (place + 1)
    plan["done"] += 1


@entry
def run(fight: Fight, real: Fight, tree: Tree, simulations: int, afresh: bool) -> None:
    """One entry both starts and continues a search, so that the rules are compiled once."""
    plan = tree.plan
    if afresh:
        fell(tree)
        plan["key"] = scramble(real.streams[Stream.POLICY + plan["side"]], 0)
        plan["par"][0] = plan["par"][1] = 0.0
        seed_streams(fight, plan["key"])
        copy(position_of(fight), position_of(real), 0)
        plan["root"] = node_for(fight, tree)
        expand(fight, tree, tree.nodes[plan["root"]])
    for _ in range(simulations):
        _simulate(fight, real, tree)
