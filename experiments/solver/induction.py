"""Passes over a graph: forward to where policies lead, and backward for values."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from affray.engine.executor import Progress, all_cores
from affray.experiments.solver.graph import Graph, find_levels
from affray.experiments.solver.strategies import Tabulator, enter
from affray.experiments.solver.sweeps import Sweep
from affray.experiments.solver.values import Play, evaluate, evaluate_level, spread
from affray.rules.positions import round_matters
from affray.scenarios import Arena

_NEAR = 1 << 14
_PIECE = 500_000  # cells that a thread values between chances for Ctrl-C


class Visit(NamedTuple):
    """The nodes of one round, deepest first, and the `chances` at these `places` of `mix`."""

    nodes: np.ndarray
    places: np.ndarray
    chances: np.ndarray

    def load(self, sweep: Sweep) -> np.ndarray:
        sweep.mix[:] = 0
        sweep.mix[self.places] = self.chances
        return self.nodes


class Induction:
    def __init__(self, arena: Arena, graph: Graph) -> None:
        self.graph, self.nodes = graph, graph.nodes
        fight, rounds = arena.new_fight(), arena.scenario.max_rounds
        if len(self.nodes):
            enter(fight, graph, 0, 1, rounds)
        # Where a position holds its round, all of the rounds make one layer.
        self.rounds = range(1, 1 + (1 if round_matters(fight) else rounds))
        self._level, waiting, order = (np.zeros(len(self.nodes), np.int32) for _ in range(3))
        find_levels(graph, self._level, waiting, order)
        upward = np.argsort(self._level, kind="stable")
        self.levels = np.split(upward, np.flatnonzero(np.diff(self._level[upward])) + 1)
        # Nodes of one template are valued together, but only near ones, which share the cache.
        near = np.arange(len(self.nodes)) // _NEAR
        self.deepest_first = np.lexsort((self.nodes["first_entry"], near, -self._level))
        self._earliest = self.nodes["earliest"][self.deepest_first]
        self.cells = int((self.nodes["rows"] * self.nodes["columns"]).sum())
        self._piece = 1 + int(_PIECE * len(self.nodes) // (self.cells + 1))
        count = graph.set_up[0]["successors"]  # its template is the first, and has one cell
        self.starts, self.start_chances = (
            graph.successors[:count] >> 1,
            graph.entries["number"][2:][:count],
        )
        self.start_reward = float(graph.entries["number"][0])

    def possible(self, number: int) -> np.ndarray:
        """The nodes that can have come up by this round, deepest first."""
        return self.deepest_first[self._earliest <= number]

    @property
    def matrices(self) -> int:
        """How many a pass over all that is possible values."""
        return int((len(self.rounds) + 1 - self._earliest).sum())

    def forward(self, tabulators: Mapping[int, Tabulator]) -> dict[int, Visit]:
        """By round, where these sides' policies lead. A side with none may do anything."""
        sweep, reached, visits = Sweep.over(self.nodes), np.zeros((len(self.nodes), 2), bool), {}
        reached[self.starts, 0] = True
        for number in self.rounds:
            sweep.mix[:] = 0
            for level in self.levels:
                nodes = level[reached[level, 0]]
                for tabulator in tabulators.values():
                    tabulator.fill(sweep, nodes, number)
                spread(self.graph, sweep, nodes, sum(1 << side for side in tabulators), reached)
            places = np.flatnonzero(sweep.mix)
            nodes = self.deepest_first[reached[self.deepest_first, 0]]
            visits[number] = Visit(nodes, places, sweep.mix[places])
            reached[:, 0], reached[:, 1] = reached[:, 1], False
        for tabulator in tabulators.values():
            tabulator.check_memory()
        return visits

    def backward(
        self,
        play: Play,
        prepare: Callable[[Sweep, int], np.ndarray] | None = None,
        after: Callable[[Sweep, int], object] | None = None,
        progress: Progress = None,
    ) -> float:
        """The first side's expected sum of rewards.

        In each round, `prepare` fills `mix` and gives the nodes to value, which are otherwise all.
        """
        sweep = Sweep.over(self.nodes)
        sweep.values[:, 0] = self.nodes["timeout"]
        with ThreadPoolExecutor(all_cores()) as pool:
            for number in reversed(self.rounds):
                sweep.values[:, 1] = sweep.values[:, 0]
                nodes = prepare(sweep, number) if prepare else self.possible(number)
                for done in self._evaluate(sweep, nodes, play, pool):
                    if progress:
                        progress(done)
                if after:
                    after(sweep, number)
        return self.start_reward + float(self.start_chances @ sweep.values[self.starts, 0])

    def _evaluate(
        self, sweep: Sweep, nodes: np.ndarray, play: Play, pool: ThreadPoolExecutor
    ) -> Iterator[int]:
        """The nodes of one level do not lead to each other, so threads can share a large one."""

        def on_a_thread(piece: np.ndarray) -> int:
            evaluate_level(self.graph, sweep.for_a_thread(), piece, play)
            return len(piece)

        ends = np.flatnonzero(np.diff(self._level[nodes])) + 1
        for level in np.split(nodes, ends) if len(nodes) > self._piece else [nodes]:
            if len(level) <= self._piece:
                evaluate(self.graph, sweep, level, play)
                yield len(level)
            else:
                evaluate_level(self.graph, sweep, level[:1], play)  # compile where Ctrl-C is heard
                yield from pool.map(
                    on_a_thread, np.array_split(level, 1 + len(level) // self._piece)
                )
