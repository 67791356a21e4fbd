"""Walks against networkx, and sight against exact geometry."""

import itertools
import random
from fractions import Fraction

import networkx as nx
import pytest

from affray.experiments.simulate import simulate
from affray.rules import survey
from affray.rules.terrain import NEAR, distance, in_reach, sees, walk
from affray.scenarios import Arena, terrain
from tests.rules.raw.kit import at, fight

HALF = Fraction(1, 2)
# Width, height, and the share of cells that are blocked. Some are wider than a cell's window.
SHAPES = [(7, 7, 0.3), (9, 6, 0.15), (12, 5, 0.4), (30, 4, 0.12), (3, 32, 0.08), (40, 2, 0.03)]


class Land:
    def __init__(self, rows):
        self.ground = {(x, y): symbol for y, row in enumerate(rows) for x, symbol in enumerate(row)}
        self.open = [cell for cell, symbol in self.ground.items() if symbol == "."]
        self.walls = {cell for cell, symbol in self.ground.items() if symbol == "#"}
        table = fight(at(*self.open[0]), at(*self.open[-1]), rows)
        self.arena, self.fight = table.arena, table.fight

    def ask(self, question, a, b):
        return question(self.fight, self.arena.cell(*a), self.arena.cell(*b))

    def graph(self):
        graph = nx.Graph()
        graph.add_nodes_from(self.open)
        for (x, y), (dx, dy) in itertools.product(self.open, [(1, 0), (0, 1), (1, 1), (1, -1)]):
            if (x + dx, y + dy) in graph and not {(x + dx, y), (x, y + dy)} & self.walls:
                graph.add_edge((x, y), (x + dx, y + dy))
        return graph

    def is_clear(self, a, b):
        """Blocked by passing through a wall, or through a point where two walls touch."""
        grazed = set()
        for wall in self.walls:
            if all(min(p, q) <= w <= max(p, q) for p, q, w in zip(a, b, wall, strict=True)):
                enter, leave = part_inside(a, b, wall)
                if enter < leave or (enter == leave and enter in grazed):
                    return False
                if enter == leave:
                    grazed.add(enter)
        return True


def part_inside(a, b, wall):
    """The fractions of the way from a to b at which the line enters and leaves a wall's square."""
    enter, leave = Fraction(0), Fraction(1)
    for start, end, centre in zip(a, b, wall, strict=True):
        if start != end:
            low, high = sorted((centre + edge - start) / (end - start) for edge in (-HALF, HALF))
            enter, leave = max(enter, low), min(leave, high)
    return enter, leave


@pytest.fixture(scope="module", params=SHAPES, ids=str)
def land(request):
    width, height, blocked = request.param
    rng = random.Random(width)
    weights = [1 - blocked, blocked * 0.75, blocked * 0.25]
    return Land(["".join(rng.choices(".#o", weights, k=width)) for _ in range(height)])


def test_a_walk_is_the_shortest_path_and_a_long_one_never_looks_short(land):
    lengths = dict(nx.all_pairs_shortest_path_length(land.graph(), cutoff=NEAR))
    for a, b in itertools.product(land.open, repeat=2):
        assert min(land.ask(walk, a, b), NEAR + 1) == lengths[a].get(b, NEAR + 1), (a, b)


def test_reach_is_one_legal_step(land):
    graph = land.graph()
    for a, b in itertools.permutations(land.open, 2):
        assert land.ask(in_reach, a, b) == graph.has_edge(a, b), (a, b)


def test_sight_is_a_clear_line_between_centres_and_is_the_same_both_ways(land):
    for a, b in itertools.combinations(land.open, 2):
        assert land.ask(sees, a, b) == land.ask(sees, b, a) == land.is_clear(a, b), (a, b)


def test_distance_ignores_terrain_and_diagonals_cost_1():
    land = Land([".#...", ".#...", ".#..."])
    assert [land.ask(distance, (0, 0), cell) for cell in [(2, 2), (4, 1), (0, 2)]] == [2, 4, 2]


@pytest.mark.parametrize(
    ("rows", "steps", "seen"),
    [
        (["..", ".."], 1, True),
        ([".#", ".."], 2, True),
        ([".#", "#."], None, False),
        ([".o", "o."], 1, True),
        ([".#."], None, False),
        ([".o."], None, True),
    ],
)
def test_corners_walls_and_low_cover(rows, steps, seen):
    land = Land(rows)
    ends = land.open[0], land.open[-1]
    assert min(land.ask(walk, *ends), NEAR + 1) == (steps or NEAR + 1)
    assert land.ask(sees, *ends) == seen


@pytest.mark.parametrize("wall", [None, 1, 30, 58])
def test_one_far_wall_blocks_sight_across_an_empty_map(wall):
    land = Land(["".join("#" if x == wall else "." for x in range(60))])
    assert land.ask(sees, (0, 0), (59, 0)) == (wall is None)


def test_a_detour_that_leaves_the_window_is_too_long_to_count():
    land = Land(["." * 30, "#" * 29 + ".", "." * 30])
    walks = [land.ask(walk, (x, 0), (x, 2)) for x in (29, 24, 23, 0)]
    assert [min(steps, NEAR + 1) for steps in walks] == [2, 12, NEAR + 1, NEAR + 1]


@pytest.mark.compiled
def test_a_vast_map_plays_the_same_without_the_tables_that_it_has_no_room_for(monkeypatch):
    def play():
        terrain._surveyed.cache_clear()
        tables = Arena("shootout").tables
        return simulate("shootout", 200, seed=0), len(tables["homeward"]), len(tables["far_sight"])

    usual, *sizes = play()
    monkeypatch.setattr(survey, "_VAST", 0)
    monkeypatch.setattr(survey, "_SMALL", 20)
    vast = play()
    terrain._surveyed.cache_clear()
    assert min(sizes) > 1
    assert vast == (usual, 1, 0)
