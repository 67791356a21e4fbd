"""Grow a fight's graph on all cores. Nodes get the same numbers however many there are."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

import numpy as np

from affray.engine.executor import Progress, all_cores
from affray.experiments.solver import limits
from affray.experiments.solver.expanding import (
    COUNTS,
    MATRIX,
    MAX_CELLS,
    SUCCESSOR,
    Findings,
    Stop,
    expand,
)
from affray.experiments.solver.frames import Frames
from affray.experiments.solver.graph import ENTRY, NODE, Graph
from affray.experiments.solver.limits import too_large
from affray.experiments.solver.patterns import Patterns
from affray.experiments.solver.pools import Pool, reserve
from affray.policies.joint import new_menus
from affray.rules import dice
from affray.rules.raw.symmetry import Symmetry
from affray.scenarios import Arena

_JOB = 60_000  # branches that a thread plays between looks at the limits, and at Ctrl-C
_MOST_NODES = 2048  # in a job
_EDGES = 200_000  # that are linked between such looks
_SLICE = 1 << 15  # nodes that are matched to patterns at once
_MOST_KEPT = 1 << 28  # bytes of patterns, beyond which they are dropped
_MOST_BYTES = 1 << 27  # that a job may find
_MOST_THREADS = 6  # one thread files what the others find, and can keep up with no more
_SLACK = 1.5  # early positions have the most actions, so they overstate the mean


class _Worker:
    """A fight to play in, and room for what one job finds."""

    def __init__(self, arena: Arena, words: int) -> None:
        self._arena, self._fight, room = arena, arena.new_fight(), 1 << 8
        self.found = Findings(
            counts=np.zeros(1, COUNTS),
            matrices=np.zeros(_MOST_NODES, MATRIX),
            entries=np.zeros(room, ENTRY),
            listed=np.zeros(room, np.int32),
            successors=np.zeros(room, SUCCESSOR),
            positions=np.zeros((room, words), np.int64),
            buckets=np.zeros(2 * room, np.int32),
            menus=new_menus(self._fight),
        )

    def run(self, positions: np.ndarray) -> Self:
        with dice.enumerating(self._fight):
            while True:
                self.found.counts.fill(0)
                self.found.buckets.fill(0)
                self._fight.head["max_rounds"] = self._arena.scenario.max_rounds
                if not (stop := Stop(expand(self._fight, self.found, positions))):
                    return self
                self._make_room(stop, "dice" if positions.size else "set-up")

    def _make_room(self, stop: Stop, chance: str) -> None:
        found = self.found
        if stop == Stop.TOO_MANY_ACTIONS:
            too_large(self._arena, f"the sides have over {MAX_CELLS:,} pairs of joint actions")
        if stop == Stop.TOO_MANY_ROLLS or sum(array.nbytes for array in found) > _MOST_BYTES:
            too_large(self._arena, f"the {chance} can fall in too many ways")
        by_successor = [found.successors, found.positions, found.buckets]
        for array in [found.entries, found.listed] if stop == Stop.NEEDS_ENTRIES else by_successor:
            array.resize((4 * len(array), *array.shape[1:]), refcheck=False)


class _Explorer:
    def __init__(self, arena: Arena, max_states: int, symmetries: list[Symmetry]) -> None:
        self._arena, self._max_states, fight = arena, max_states, arena.new_fight()
        self._menus, self._frames = new_menus(fight), Frames(fight, symmetries)
        self._keys, self._templates = Pool(), Pool()
        self._nodes, self._successors = np.zeros(64, NODE), np.zeros(64, np.int32)
        self._listed = self._expanded = self._matrices = 0
        self._played = self._entries = self._branches = 0  # of the patterns
        self._idle = [_Worker(arena, self._frames.words)]
        self._patterns = Patterns(self._frames, self._templates)
        self._patterns.file(self._idle[0].run(np.zeros((1, 0), np.int64)).found, 1)
        none = np.zeros((1, 2 * self._frames.key_words), np.int32)
        self._set_up = np.zeros(1, NODE)
        # The starts stay as they are drawn, so that an opening names the right members and cells.
        self._link(self._set_up, self._patterns.records[:1], none, 1, merged=False)
        self._patterns = Patterns(self._frames, self._templates)

    def _link(
        self,
        parents: np.ndarray,
        patterns: np.ndarray,
        spare: np.ndarray,
        number: int,
        merged: bool = True,
    ) -> None:
        """Make nodes of the new successors, and fill in the parents' records."""
        keys, later = self._patterns.successors(patterns, spare, merged)
        known, nodes = self._keys.count, self._keys.add_rows(keys.view(np.int64))
        reserve(self._nodes, self._keys.count)
        new = np.flatnonzero(nodes >= known)
        self._nodes["earliest"][nodes[new]] = number + later[new]
        self._nodes["timeout"][nodes[new]] = self._frames.records["timeout"][keys[new, 0]]
        for name in ("rows", "columns", "successors", "first_entry"):
            parents[name] = patterns[name]
        lengths = patterns["successors"]
        parents["first_successor"] = self._listed + lengths.cumsum() - lengths
        first, self._listed = self._listed, self._listed + len(nodes)
        reserve(self._successors, self._listed)
        self._successors[first : self._listed] = 2 * nodes + later

    def _check_size(self, number: int, branching: float) -> None:
        """`branching` is how many new states each of the latest led to."""
        arena, nodes, expanded = self._arena, self._keys.count, self._expanded
        rounds_left = arena.scenario.max_rounds - number
        coming = (nodes - expanded) * branching / _SLACK**2 if rounds_left else 0.0
        played = self._played
        wide = self._entries > limits.WIDE * played and limits.SHARED * played > expanded
        most = min(self._max_states, limits.WIDE_STATES) if wide else self._max_states
        if nodes + coming > most:
            kind = " with so many actions" * (most < self._max_states)
            too_large(arena, f"it is heading past the limit of {most:,} states{kind}")
        # Each position found so far will probably cost what those already expanded did.
        scale = max(nodes / expanded / _SLACK, 1.0)
        kept = self._frames, self._keys, self._templates, self._nodes, self._successors
        branches = limits.WIDE_BRANCHES if wide else limits.MAX_BRANCHES_IN_ALL
        if (
            sum(part.nbytes for part in kept) > limits.MAX_GRAPH_BYTES
            or scale * self._branches > branches
            or (wide and scale * self._entries > limits.WIDE_ENTRIES)
        ):
            each = self._branches // played
            too_large(arena, f"it has at least {nodes:,} states, with about {each:,} outcomes each")
        if number > 1 and self._matrices > limits.MAX_MATRICES:
            too_large(arena, f"it has at least {nodes:,} states, in each of too many rounds")

    def _play(self, needs: np.ndarray, pool: ThreadPoolExecutor, window: int) -> Iterator[slice]:
        """Play and file the new patterns, and give each run of nodes that then has its own.

        `needs` is how many patterns there must be for each node and those before it.
        """
        running: deque[tuple[slice, int, Future[_Worker] | None]] = deque()
        start, given = 0, self._patterns.filed
        while start < len(needs) or running:
            while start < len(needs) and len(running) < (window if self._played else 1):
                size = min(1 + _JOB * self._played // (self._branches + 1), _MOST_NODES)
                most = 1 + _EDGES * self._expanded // (self._listed + 1)
                end = min(int(needs.searchsorted(given + size, "right")), start + most)
                count, future = max(int(needs[end - 1]) - given, 0), None
                if count:
                    idle = self._idle
                    worker = idle.pop() if idle else _Worker(self._arena, self._frames.words)
                    future = pool.submit(worker.run, self._patterns.positions(given, given + count))
                running.append((slice(start, end), count, future))
                start, given = end, given + count
            run, count, future = running.popleft()
            if future:
                found = future.result().found
                self._patterns.file(found, count)
                self._played += count
                self._branches += int(found.counts[0]["branches"])
                self._entries += int(found.counts[0]["entries"])
                self._idle.append(future.result())
            yield run

    def _expand(
        self, wave: np.ndarray, number: int, pool: ThreadPoolExecutor, window: int
    ) -> Iterator[int]:
        """Gives how many more nodes are done."""
        for some in np.split(wave, range(_SLICE, len(wave), _SLICE)):
            if self._patterns.nbytes > _MOST_KEPT:
                self._patterns = Patterns(self._frames, self._templates)
            keys = self._keys.rows(self._frames.key_words)[some].view(np.int32)
            spare = self._frames.spare_health(keys)
            numbers = self._patterns.number(keys - spare)
            for run in self._play(np.maximum.accumulate(numbers) + 1, pool, window):
                known, parents = self._keys.count, self._nodes[some[run]]
                patterns = self._patterns.records[numbers[run]]
                self._link(parents, patterns, spare[run], number)
                self._nodes[some[run]] = parents
                self._expanded += len(parents)
                self._matrices += len(parents) * (self._arena.scenario.max_rounds + 1 - number)
                self._check_size(number, (self._keys.count - known) / len(parents))
                yield len(parents)

    def explore(self, progress: Progress) -> tuple[Graph, bool]:
        threads, rounds = min(all_cores(), _MOST_THREADS), self._arena.scenario.max_rounds
        with ThreadPoolExecutor(threads) as pool:
            start = 0  # of the nodes found in the last round; all before have been expanded
            for number in range(1, rounds + 1):
                cursor, start = start, self._keys.count
                while cursor < self._keys.count:
                    earliest = self._nodes["earliest"][cursor : self._keys.count]
                    wave, cursor = cursor + np.flatnonzero(earliest == number), self._keys.count
                    for done in self._expand(wave, number, pool, threads + 1) if len(wave) else ():
                        if progress:
                            progress(done)
                if self._expanded == self._keys.count:
                    break
        graph = Graph(
            *self._frames.tables(),
            keys=self._keys.rows(self._frames.key_words).view(np.int32),
            nodes=self._nodes[: self._keys.count],
            entries=self._templates.words[: self._templates.size].view(ENTRY),
            successors=self._successors[: self._listed],
            set_up=self._set_up,
            menus=self._menus,
        )
        return graph, self._frames.merged


def build_graph(
    arena: Arena, progress: Progress, max_states: int, symmetries: list[Symmetry]
) -> tuple[Graph, bool]:
    """And whether it merges images. `progress` is told how many more states have been expanded."""
    return _Explorer(arena, max_states, symmetries).explore(progress)
