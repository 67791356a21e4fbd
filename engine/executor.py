"""The one place where fights are handed out: to local threads, or to a Dask cluster."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from affray.engine.checkpoints import Checkpoint
from affray.engine.chunks import Batch, Results, check_stopped, next_slice, play_chunk, stop_signal
from affray.engine.cluster import Cluster
from affray.rules.errors import AffrayError
from affray.rules.play import seed_number

MAX_FIGHTS = 10**10

Progress = Callable[[int], object] | None


def all_cores() -> int:
    return os.process_cpu_count() or 1


def check_fights(fights: Any, most: int = MAX_FIGHTS) -> int:
    if not isinstance(fights, int | np.integer) or not 1 <= fights <= most:
        raise AffrayError(f"The number of fights runs from 1 to {most:,}, not {fights!r}.")
    return int(fights)


def _joined(pieces: list[Results]) -> Results:
    return Results(*map(np.concatenate, zip(*pieces, strict=True)))


def _play_in_slices(batch: Batch, first: int, count: int) -> Results:
    """Compiled code cannot hear Ctrl-C, and a chunk of large fights can take many seconds."""
    pieces, end, size = [], first + count, 1 if batch.scripted else count
    while first < end:
        check_stopped()
        started = time.perf_counter()
        pieces.append(play_chunk(batch, first, min(size, end - first)))
        first, size = first + size, next_slice(size, started, 100)
    return _joined(pieces)


def _finished(results: Results) -> Future[Results]:
    future: Future[Results] = Future()
    future.set_result(results)
    return future


class _Threads:
    """The local counterpart of a `Cluster`."""

    def __init__(self, threads: int) -> None:
        self._threads, self.window = threads, 4 * threads
        self._stopped = threading.Event()
        self._pool = ThreadPoolExecutor(threads, "", stop_signal.set, (self._stopped,))
        self._compiled: set[object] = set()

    def submit(self, batch: Batch, first: int, count: int) -> Future[Results]:
        here = not batch.thread_safe or self._threads == 1
        kind = frozenset((match.arena.rules, match.scripted) for match in batch.matches)
        if not here and kind not in self._compiled:  # in this thread, where Ctrl-C can reach it
            self._compiled.add(kind)
            play_chunk(batch, first, 0)
            here = not batch.scripted  # such a policy compiles only as it plays
        if here:
            return _finished(_play_in_slices(batch, first, count))
        return self._pool.submit(_play_in_slices, batch, first, count)

    def result(self, future: Future[Results]) -> Results:
        return future.result()

    def close(self) -> None:
        self._stopped.set()
        self._pool.shutdown(cancel_futures=True)


class Executor:
    """The numbers are the same however they are played.

    `scheduler` is the address of a Dask scheduler. With a `checkpoint` file, finished chunks are
    saved, and a repeated run plays only the rest.
    """

    def __init__(
        self,
        threads: int | None = None,
        scheduler: str | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> None:
        if threads is not None and threads not in range(1, 1025):
            raise AffrayError(f"The number of threads runs from 1 to 1024, not {threads!r}.")
        self.threads, self.scheduler, self.checkpoint = (
            threads or all_cores(),
            scheduler,
            checkpoint,
        )

    def seed(self, seed: int | None) -> int:
        """The user's seed or a fresh one, which a checkpoint remembers."""
        number = int(seed_number(seed))
        if self.checkpoint is None:
            return number
        with closing(Checkpoint(self.checkpoint)) as saved:
            first = saved.seed(number)
        return first if seed is None else number

    def play(self, batches: Sequence[Batch], progress: Progress = None) -> list[Results]:
        """Each batch's results, whole."""
        pieces: list[list[Results]] = [[] for _ in batches]
        for number, results in self.stream(batches, progress):
            pieces[number].append(results)
        return [_joined(some) for some in pieces]

    def stream(
        self, batches: Sequence[Batch], progress: Progress = None
    ) -> Iterator[tuple[int, Results]]:
        """Each chunk's results in order, with its batch's number. `progress` counts fights."""
        if any(batch.model for batch in batches) and (self.scheduler or self.checkpoint):
            raise AffrayError(
                "A Battle's Python hooks are played in this process alone: a worker may lack them,"
                " and a checkpoint could not tell that they had changed. Leave out both."
            )
        with ExitStack() as stack:
            saved = self.checkpoint and stack.enter_context(closing(Checkpoint(self.checkpoint)))
            workers = Cluster(self.scheduler) if self.scheduler else _Threads(self.threads)
            stack.callback(workers.close)
            pending: deque[tuple[int, int, bool, Any]] = deque()

            def collect() -> tuple[int, Results]:
                number, first, is_new, future = pending.popleft()
                results = workers.result(future)
                if saved and is_new:
                    saved.put(batches[number], first, results)
                if progress:
                    progress(len(results.fates))
                return number, results

            for number, batch in enumerate(batches):
                chunks = batch.chunks()
                for first in chunks:
                    count = min(chunks.step, chunks.stop - first)
                    known = saved.get(batch, first, count) if saved else None
                    future = _finished(known) if known else workers.submit(batch, first, count)
                    pending.append((number, first, not known, future))
                    while pending and (len(pending) >= workers.window or pending[0][3].done()):
                        yield collect()
            while pending:
                yield collect()
