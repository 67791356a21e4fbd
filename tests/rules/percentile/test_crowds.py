"""The census and streaks, against plain scans of the fight."""

import random

import networkx as nx
import numpy as np
import pytest

from affray.engine.chunks import Batch
from affray.policies.players import new_match
from affray.policies.scripted.foe_walks import keep_foe_walks, walk_to_foes
from affray.policies.scripted.morale import might_ratio
from affray.rules.census import track
from affray.rules.endings import set_fate
from affray.rules.fog import in_sight
from affray.rules.slots import slots_of
from affray.rules.streaks import start_streak
from affray.rules.terms import NOBODY, Fate, Phase
from affray.rules.terrain import NO_WAY
from affray.scenarios import Arena
from tests.rules.test_terrain import Land
from tests.table import scenario

KINDS = ["gunhand", "sharpshooter", "bruiser", "doctor"]


def armies(first, second, width, height, policies="random", gap=0):
    rng = random.Random(first)
    rows = ["".join(rng.choices(".#o", [85, 12, 3], k=width)) for _ in range(height)]
    zones = (
        [[0, 0], [width // 2 - 1 - gap, height - 1]],
        [[width // 2 + gap, 0], [width - 1, height - 1]],
    )
    sides = [
        [{"count": count, "one_of": KINDS, "zone": zone}]
        for count, zone in zip((first, second), zones, strict=True)
    ]
    match = new_match(Arena(scenario(*sides, rows, ruleset="percentile", max_rounds=12)), policies)
    match.reset(0)
    return match


def nearest_8(match, i, side):
    units, members = match.fight.units, np.array(match.arena.members[side])
    y, x = np.divmod(units["cell"], match.fight.board["pitch"])
    squared = (x - x[i]) ** 2 + (y - y[i]) ** 2 + 3 * (units["band"] > 0)
    worst = Fate.DYING if i in members else Fate.STANDING
    there = members[units["fate"][members] <= worst.value]
    return [*sorted(there.tolist(), key=lambda j: (squared[j], j)), *[NOBODY] * 8][:8]


@pytest.mark.compiled
@pytest.mark.parametrize("sizes", [(12, 20, 9, 9), (30, 300, 70, 30), (40, 40, 200, 5)], ids=str)
def test_slots_and_aims_keep_up_as_a_crowd_moves_runs_and_falls(sizes):
    match, aims = armies(*sizes), 0
    fight = match.fight
    for _ in range(500):
        if match.over:
            match.reset()
        i = int(fight.head["decider"])
        for side in range(2 if fight.head["phase"] == Phase.TURN else 0):
            assert slots_of(fight, i, side).tolist() == nearest_8(match, i, side)
        for j in (fight.units["aim"] != NOBODY).nonzero()[0].tolist():
            assert in_sight(fight, j, fight.units[j]["aim"])
            aims += 1
        match.step()
    assert aims


@pytest.mark.compiled
@pytest.mark.parametrize("foes", ["tactician", "focus", "coward", "random"])
def test_a_streak_plays_as_single_steps_do(foes):
    match = armies(70, 45, 60, 16, {"party": "tactician", "foes": foes}, gap=12)
    outcomes, fates = Batch(match, 5, 1).play(0, 1)
    match.reset(5, 0)
    while not match.over:
        match.step()
    assert fates[0].tolist() == match.fight.units["fate"].tolist()
    assert outcomes["rounds"] == [match.fight.head["round"]]


@pytest.mark.compiled
def test_what_a_streak_keeps_is_what_a_fresh_search_and_count_would_give():
    match, rng = armies(40, 30, 16, 12), random.Random(0)
    fight, land = match.fight, Land(match.arena.scenario.map.rows)
    graph, foes = land.graph(), list(match.arena.members[1])
    start_streak(fight)
    while len(foes) > 7:
        for j in rng.sample(foes, 4):  # as runners' anchors do, they may share a cell
            fight.units[j]["cell"] = match.arena.cell(*rng.choice(land.open[::3]))
            track(fight, j)
        for _ in range(7):
            set_fate(fight, foes.pop(rng.randrange(len(foes))), Fate.DEAD)
        assert keep_foe_walks(fight, 0)
        sources = {match.arena.point(fight.units[j]["cell"]) for j in foes}
        walks = nx.multi_source_dijkstra_path_length(graph, sources)
        for point in land.open:
            assert walk_to_foes(fight, 0, match.arena.cell(*point)) == walks.get(point, NO_WAY)
        assert might_ratio(fight, 0) == might_ratio(fight.copy(), 0)
