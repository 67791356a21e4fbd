"""How one combatant picks among its actions at a node, and what it learns from the result."""

import math

from affray.policies.search.tree import NO_NODE, Tree, arms_of
from affray.rules.dice import Stream, pick
from affray.rules.fight import Fight
from affray.rules.jit import Record, Span, inlined

# Doubt is a standard error. It grows more slowly than any real regret, so in the limit it is moot.
_CONVINCING = 2.1  # the doubts by which an action's regret must exceed 0 before it is played
_HOPELESS = 1.5  # the doubts below 0 at which it is explored less
_SECOND_CHANCE = 0.2
_PRIOR = 4.0  # in ordinary results, so that a few lucky ones convince nobody
_VISITS_A_STRATEGY = 4
_GRAIN = 1 << 30


@inlined
def uniform(fight: Fight) -> float:
    """From the set-up stream, which is idle once a fight has begun."""
    return (pick(fight, Stream.SETUP, _GRAIN) + 0.5) * (1 / _GRAIN)


@inlined
def open_bandit(tree: Tree, bandit: Record) -> None:
    arms, whole = arms_of(tree, bandit), 0.0
    for k in range(len(arms)):
        whole += arms[k]["appeal"]
    bandit["earned"] = 0.0
    for k in range(len(arms)):
        arm = arms[k]
        arm["appeal"] /= whole
        arm["gain"] = arm["average"] = arm["squares"] = 0.0
        arm["doubt"] = math.inf if k else 0.0


@inlined
def _match_regrets(arms: Span, earned: float) -> None:
    """Share out play by the regret that is beyond doubt. With none, trust the tactician."""
    shares = urges = 0.0
    for k in range(len(arms)):
        arm = arms[k]
        regret = arm["gain"] - earned
        hopeless = k > 0 and regret < -_HOPELESS * arm["doubt"]
        arm["share"] = max(regret - _CONVINCING * arm["doubt"], 0.0)
        arm["urge"] = arm["appeal"] * (_SECOND_CHANCE if hopeless else 1.0)
        shares, urges = shares + arm["share"], urges + arm["urge"]
    if shares < 1e-9:
        arms[0]["share"] += 1.0
        shares += 1.0
    for k in range(len(arms)):
        arms[k]["share"] *= 1 / shares
        arms[k]["urge"] *= 1 / urges


@inlined
def choose_by_regret(
    fight: Fight, tree: Tree, node: Record, bandit: Record, exploring: float
) -> None:
    arms = arms_of(tree, bandit)
    if node["visits"] % _VISITS_A_STRATEGY == 0:
        _match_regrets(arms, bandit["earned"])
        if node["parent"] == NO_NODE:
            lateness = (node["visits"] + 1.0) ** 2  # later strategies know more
            for k in range(len(arms)):
                arms[k]["average"] += lateness * arms[k]["share"]
    left, chosen, chance = uniform(fight), -1, 0.0
    while left >= 0 and chosen < len(arms) - 1:
        chosen += 1
        chance = (1 - exploring) * arms[chosen]["share"] + exploring * arms[chosen]["urge"]
        left -= chance
    bandit["chose"], bandit["chance"] = chosen, chance


@inlined
def learn_regret(tree: Tree, bandit: Record, surplus: float, noise: float) -> None:
    """Dividing by the chance of the choice makes up for the times that it was passed over."""
    arm, gain = arms_of(tree, bandit)[bandit["chose"]], surplus / bandit["chance"]
    arm["gain"] += gain
    bandit["earned"] += gain * arm["share"]
    if bandit["chose"] > 0:
        arm["squares"] += gain * gain
        arm["doubt"] = math.sqrt(arm["squares"] + _PRIOR * noise / arm["appeal"] ** 2)


@inlined
def choose_by_bound(fight: Fight, tree: Tree, node: Record, bandit: Record) -> None:
    """UCB1, after the tactician's choice. Chance breaks ties, so that bandits do not keep step."""
    arms, chosen, best = arms_of(tree, bandit), 0, -math.inf
    reach = math.sqrt(2 * node["noise"][bandit["side"]] * math.log(node["visits"] + 1))
    for k in range(len(arms) if node["visits"] else 0):
        arm = arms[k]
        bound = arm["gain"] + reach * arm["doubt"] if arm["squares"] else 1e6
        bound += 1e-6 * uniform(fight)
        if bound > best:
            chosen, best = k, bound
    bandit["chose"] = chosen
    arms[chosen]["average"] += 1


@inlined
def learn_bound(tree: Tree, bandit: Record, payoff: float) -> None:
    """Here `squares` counts an arm's plays, and `gain` is their mean payoff."""
    arm = arms_of(tree, bandit)[bandit["chose"]]
    arm["squares"] += 1
    arm["gain"] += (payoff - arm["gain"]) / arm["squares"]
    arm["doubt"] = 1 / math.sqrt(arm["squares"])
