"""How one combatant picks among its actions at a node, and what it learns from the result."""

import math

from affray.policies.search.tree import Selection, Tree, arms_of
from affray.rules.dice import Stream, pick
from affray.rules.fight import Fight
from affray.rules.jit import Record, Span, inlined

_GRAIN = 1 << 30


@inlined
def _uniform(fight: Fight) -> float:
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
        arm["gain"] = arm["average"] = arm["weight"] = arm["doubt"] = 0.0
        if tree.plan["selection"] == Selection.REGRET and k > 0:
            # As if it had been tried already, so that one lucky result convinces nobody.
            arm["doubt"] = tree.tune[5] / arm["appeal"]
            arm["weight"] = arm["doubt"] ** 2


@inlined
def _match_regrets(arms: Span, earned: float, caution: float) -> float:
    """Share out play by regret beyond doubt; with none, trust the tactician. Returns the sum."""
    whole = 0.0
    for k in range(len(arms)):
        arm = arms[k]
        arm["share"] = max(arm["gain"] - earned - caution * arm["doubt"], 0.0)
        whole += arm["share"]
    if whole <= 1e-12:
        arms[0]["share"] += 1.0
        whole += 1.0
    return whole


@inlined
def choose_by_regret(
    fight: Fight, tree: Tree, node: Record, bandit: Record, exploring: float
) -> None:
    arms = arms_of(tree, bandit)
    caution = tree.tune[4] * math.sqrt(node["noise"][bandit["side"]])
    per_share = 1 / _match_regrets(arms, bandit["earned"], caution)
    left, chosen, chance = _uniform(fight), -1, 0.0
    while left >= 0 and chosen < len(arms) - 1:
        chosen += 1
        chance = (1 - exploring) * per_share * arms[chosen]["share"]
        chance += exploring * arms[chosen]["appeal"]
        left -= chance
    bandit["chose"], bandit["chance"] = chosen, chance
    bandit["share"] = per_share * arms[chosen]["share"]
    if node["parent"] < 0:
        # Later strategies know more, so they count for more.
        lateness = per_share * (node["visits"] + 1)
        for k in range(len(arms)):
            arms[k]["average"] += lateness * arms[k]["share"]


@inlined
def learn_regret(tree: Tree, bandit: Record, surplus: float) -> None:
    """Dividing by the chance of the choice makes up for the times that it was passed over."""
    arm, weight = arms_of(tree, bandit)[bandit["chose"]], 1 / bandit["chance"]
    arm["gain"] += surplus * weight
    bandit["earned"] += surplus * weight * bandit["share"]
    if bandit["chose"] > 0:
        arm["weight"] += weight * weight
        arm["doubt"] = math.sqrt(arm["weight"])


@inlined
def choose_by_bound(fight: Fight, tree: Tree, node: Record, bandit: Record) -> None:
    """UCB1. Untried arms come first, in an order of its own so that bandits do not keep step."""
    arms, chosen, best = arms_of(tree, bandit), 0, -math.inf
    reach = math.sqrt(2 * node["noise"][bandit["side"]] * math.log(node["visits"] + 1))
    for k in range(len(arms) if node["visits"] else 0):
        arm = arms[k]
        if arm["weight"]:
            bound = arm["gain"] + reach * arm["doubt"] + 1e-9 * _uniform(fight)
        else:
            bound = 1e9 + _uniform(fight)
        if bound > best:
            chosen, best = k, bound
    bandit["chose"] = chosen
    arms[chosen]["average"] += node["visits"] + 1


@inlined
def learn_bound(tree: Tree, bandit: Record, payoff: float) -> None:
    """Here `weight` counts an arm's plays, and `gain` is their mean payoff."""
    arm = arms_of(tree, bandit)[bandit["chose"]]
    arm["weight"] += 1
    arm["gain"] += (payoff - arm["gain"]) / arm["weight"]
    arm["doubt"] = 1 / math.sqrt(arm["weight"])
