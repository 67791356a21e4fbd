"""The exact odds of the answers to the harder questions."""

import numpy as np

from affray.rules.dice.branching import branch
from affray.rules.fight import Fight
from affray.rules.jit import clear, inlined, kernel, part
from affray.rules.terms import NOBODY

_THROWS = np.add.outer(np.arange(1, 7), np.arange(1, 7))
_BELOW = np.array([np.count_nonzero(total > _THROWS) for total in range(14)])
_CHANCES = (36 - _BELOW) * (1 / 36)


@inlined
def ways_below(total: int) -> int:
    """Of the 36 throws of 2d6."""
    return _BELOW[min(max(total, 0), 13)]


@inlined
def chance_to_reach(bonus: int, target: int) -> float:
    return _CHANCES[min(max(target - bonus, 0), 13)]


@kernel
def branch_contest(fight: Fight, n: int) -> int:
    tie = 1.0
    for k in range(n):
        fight.odds[k] = 0.0
        for shown in range(2, 13):
            chance = (6 - abs(shown - 7)) / 36
            total = shown + fight.entrants[k]["bonus"]
            for rival in range(n):
                if rival != k:
                    chance *= ways_below(total - fight.entrants[rival]["bonus"]) / 36
            fight.odds[k] += chance
        tie -= fight.odds[k]
    fight.odds[n] = tie if tie > 1e-12 else 0.0
    winner = branch(fight, n + 1)
    return winner if winner < n else NOBODY


@kernel
def branch_outruns(fight: Fight, bonus: int, n: int) -> int:
    # By the runner's throw: its chance given the branches so far, and that of beating everyone.
    likely, clean = part(fight.odds, 2, 13), part(fight.odds, 15, 13)
    for shown in range(2, 13):
        likely[shown] = clean[shown] = 6 - abs(shown - 7)
    beaten = False
    for k in range(n):
        entrant = fight.entrants[k]
        edge = bonus - entrant["bonus"]
        fight.odds[0] = fight.odds[1] = 0.0
        for shown in range(2, 13):
            fight.odds[0] += likely[shown] * ways_below(shown + edge + 1)
            fight.odds[1] += likely[shown] * (36 - ways_below(shown + edge + 1))
        entrant["won"] = branch(fight, 2)
        beaten = beaten or entrant["won"] == 1
        for shown in range(2, 13):
            no_higher = ways_below(shown + edge + 1)
            likely[shown] *= (36 - no_higher if entrant["won"] else no_higher) / 36
            clean[shown] *= ways_below(shown + edge) / 36
    if beaten:
        return -1
    fight.odds[0] = fight.odds[1] = 0.0
    for shown in range(2, 13):
        fight.odds[0] += likely[shown] - clean[shown]
        fight.odds[1] += clean[shown]
    return branch(fight, 2)


@kernel
def weight_of_order(fight: Fight, n: int) -> float:
    """The chance of the entrants' present order, as a multiple of an even shuffle's."""
    entrants = fight.entrants
    # The chance that the first k are in order, with the last of them below, or on, this total.
    below, on = part(fight.odds, 0, n + 1), part(fight.odds, n + 1, n + 1)
    clear(below)
    below[0] = 1.0
    lowest = highest = entrants[0]["bonus"]
    for k in range(n):
        lowest, highest = min(lowest, entrants[k]["bonus"]), max(highest, entrants[k]["bonus"])
    for result in range(lowest + 1, highest + 101):
        for k in range(1, n + 1):
            on[k], rank, tied = 0.0, entrants[k - 1]["rank"], 1.0
            for first in range(k - 1, -1, -1):  # entrants first..k-1 tie in every way
                entrant = entrants[first]
                if entrant["rank"] != rank or not 1 <= result - entrant["bonus"] <= 100:
                    break
                tied /= 100 * (k - first)
                outranked = first > 0 and entrants[first - 1]["rank"] > rank
                on[k] += tied * (below[first] + (on[first] if outranked else 0.0))
        for k in range(1, n + 1):
            below[k] += on[k]
    weight = below[n]
    for k in range(2, n + 1):
        weight *= k
    return weight
