"""Shorthand for R.A.W tests.

Given rolls are used in this order: chases (the runner first), lunges, cells, attacks.
Within each, the party rolls before the foes.
"""

import math

from tests.table import Table, scenario

HIT, MISS = [6, 6], [1, 1]
WIN, LOSE, TIE = [4, 4, 3, 4], [3, 4, 4, 4], [3, 4, 3, 4]  # for the first of two with equal stats
SWORD = {"damage": 4}
BOW = {"damage": 4, "range": 6}
DOORWAY = [
    "....#....",
    "....#....",
    ".........",
    "....#....",
    "....#....",
]
GATE = [row.replace("#", "o") for row in DOORWAY]  # it can be entered diagonally


def at(x, y=2, **sheet):
    """Unless told otherwise: Health 10, all stats 0, speed 2, no armor and no weapon."""
    return {"at": [x, y], "health": 10, **sheet}


def fight(party, foes, rows=None, **options):
    """A side is one member or a list of them."""
    party, foes = ([side] if isinstance(side, dict) else side for side in (party, foes))
    return Table(scenario(party, foes, rows, **options))


def throw(total):
    return [total // 2, total - total // 2]


def only(kind, events):
    return [event for event in events if event.kind == kind]


def kinds(table, agent):
    return {action.split(":")[0] for action in table.may(agent)}


def sees(table, agent):
    observation = table.observe(table[agent].index, 1)[0][0]
    return dict(zip(table.arena.observation_names, observation.tolist(), strict=True))


def run(table, lengths, agent="party_0"):
    """Flee with nobody chasing."""
    for _ in range(lengths):
        table.play([], **{agent: "flee"})


def branches(table, measure, **actions):
    """`Table.odds`, and for each result a saved fight that `resume` can go on from."""
    saved = {}

    def measure_and_save(table):
        result = measure(table)
        saved[result] = table.fight.block.copy()
        return result

    return table.odds(measure_and_save, **actions), saved


def resume(table, saved):
    table.fight.block[:] = saved


def within_error(share, chance, trials):
    """Within four standard errors, so a sound sampler fails about once in 16,000 checks."""
    return abs(share - chance) <= 4 * math.sqrt(max(chance * (1 - chance), 0) / trials) + 1e-12
