"""A batch of fights, and playing one piece of it. The piece is what an executor hands out."""

import functools
import hashlib
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Event
from typing import NamedTuple

import numpy as np

from affray.engine.autoplay import play_for
from affray.engine.digests import game_of
from affray.engine.lockstep import Lockstep
from affray.engine.match import Match
from affray.rules.endings import is_over
from affray.rules.fight import Fight
from affray.rules.jit import Span, copy, entry, inlined, nth, part, record
from affray.rules.muster import muster_with, seed_fight
from affray.rules.positions import position_of
from affray.rules.scores import pay
from affray.rules.veterans import stand_down

OUTCOME = record("ending winner rounds", np.int16, rewards=(np.float64, 2), scores=(np.float64, 2))
# Combatants times `max_rounds` in a compiled chunk: about a twentieth of a second.
_CHUNK_WORK = 2_400_000
_FIRST_STEPS = 50_000  # times its combatants, after which a fight first pauses
_SLICE_SECONDS = 0.2
_NONE = -1
# How the main thread, which alone hears Ctrl-C, tells the others.
stop_signal: ContextVar[Event | None] = ContextVar("stop_signal", default=None)


def check_stopped() -> None:
    if (stopped := stop_signal.get()) and stopped.is_set():
        raise CancelledError


def next_slice(size: int, started: float, most_growth: int) -> int:
    """How much to play before looking up again, given how long this much has taken."""
    room = _SLICE_SECONDS / max(time.perf_counter() - started, _SLICE_SECONDS / most_growth)
    return max(int(size * room), 1)


class Results(NamedTuple):
    """A row for each fight. `fates` has a column for each combatant."""

    outcomes: np.ndarray
    fates: np.ndarray


@dataclass(frozen=True)
class Batch:
    """Runs `first` to `first + fights` of a seed, from the set-up or a snapshot's `position`."""

    match: Match  # which supplies the arena and the policies, and is not itself played
    seed: int
    fights: int
    first: int = 0
    position: np.ndarray | None = None
    model: Callable[[int, int], Fight] | None = None  # plays a seed's run, in place of `match`

    @property
    def matches(self) -> tuple[Match, ...]:
        return (self.match,)

    @property
    def scripted(self) -> bool:
        return all(match.scripted for match in self.matches)

    @property
    def thread_safe(self) -> bool:
        return not self.model and all(p.thread_safe for m in self.matches for p in m.players)

    @functools.cached_property
    def _idle(self) -> list[Match]:
        return []

    @contextmanager
    def borrowed(self) -> Iterator[Match]:
        """A match to play on. Scripts' are used again, since charts of doors are kept in them."""
        try:
            match = self._idle.pop()
        except IndexError:
            match = self.match.sibling()
        yield match
        if match.scripted:
            self._idle.append(match)

    def blank(self, count: int) -> Results:
        agents = len(self.match.arena.agents)
        return Results(np.zeros(count, OUTCOME), np.zeros((count, agents), np.int8))

    def play(self, first: int, count: int) -> Results:
        return play_runs(self, np.arange(first, first + count), np.zeros((count, 0), np.int64))

    def chunks(self) -> range:
        """The first run of each. They depend on the batch alone, so saved ones can be reused."""
        arena = self.match.arena
        size = _CHUNK_WORK // (len(arena.agents) * arena.scenario.max_rounds)
        if self.model or not self.match.batched:
            size = 1 if self.thread_safe else min(size, 16)
        elif not self.match.scripted:
            size //= 10
        return range(self.first, self.first + self.fights, max(min(size, 1 << 14), 1))

    @functools.cached_property
    def digest(self) -> str:
        """It changes with anything that could change a result, the policies' source included."""
        digest = hashlib.sha256(repr((game_of(self.match.arena.scenario), self.seed)).encode())
        digest.update(b"" if self.position is None else self.position.tobytes())
        for player in self.match.players:
            digest.update(player.fingerprint())
        return digest.hexdigest()


@inlined
def _tally(fight: Fight, n: int, outcomes: np.ndarray, fates: np.ndarray) -> None:
    head, outcome = fight.head, outcomes[n]
    outcome["ending"], outcome["winner"] = head["ending"], head["winner"]
    outcome["rounds"] = head["round"]
    for side in range(2):
        outcome["rewards"][side] = pay(fight, side)
        outcome["scores"][side] = fight.sides[side]["score"]
    for i in range(len(fight.units)):
        fates[n, i] = fight.units[i]["fate"]


@inlined
def _party(parties: np.ndarray, n: int) -> Span:
    return part(parties, n * parties.shape[1], parties.shape[1])


@inlined
def _set_up(fight: Fight, seed: np.uint64, number: int, position: np.ndarray, party: Span) -> None:
    seed_fight(fight, seed, number)
    muster_with(fight, party)
    if len(position):
        copy(position_of(fight), part(position, 0, len(position)), 0)


@entry
def _play(
    fight: Fight,
    seed: np.uint64,
    runs: np.ndarray,
    position: np.ndarray,
    parties: np.ndarray,
    outcomes: np.ndarray,
    fates: np.ndarray,
    paused: int,
    steps: int,
) -> int:
    """Go on from the run that was `paused`, if any was. Returns the next to outlast its `steps`."""
    for n in range(max(paused, 0), len(runs)):
        if n != paused:
            _set_up(fight, seed, runs[n], position, _party(parties, n))
        play_for(fight, steps)
        if not is_over(fight):
            return n
        _tally(fight, n, outcomes, fates)
        stand_down(fight, _party(parties, n))
    return _NONE


@entry
def _set_up_all(
    batch: Fight, seed: np.uint64, runs: np.ndarray, position: np.ndarray, parties: np.ndarray
) -> None:
    for n in range(len(runs)):
        _set_up(nth(batch, n), seed, runs[n], position, _party(parties, n))


@entry
def _tally_all(batch: Fight, parties: np.ndarray, outcomes: np.ndarray, fates: np.ndarray) -> None:
    for n in range(len(outcomes)):
        _tally(nth(batch, n), n, outcomes, fates)
        stand_down(nth(batch, n), _party(parties, n))


def _play_with_pauses(play: Callable[[int, int], int], steps: int) -> None:
    """Compiled code cannot hear Ctrl-C, and one large fight can take many seconds."""
    paused, started = _NONE, time.perf_counter()
    while (paused := play(paused, steps)) != _NONE:
        check_stopped()
        steps, started = next_slice(steps, started, 4), time.perf_counter()


def play_runs(batch: Batch, runs: np.ndarray, parties: np.ndarray) -> Results:
    """Each row of `parties` holds a run's veterans, if any, and is left as they come out."""
    with batch.borrowed() as match:
        return _play_runs(batch, match, runs, parties)


def _play_runs(batch: Batch, match: Match, runs: np.ndarray, parties: np.ndarray) -> Results:
    seed, results = np.uint64(batch.seed), batch.blank(len(runs))
    position = np.array([] if batch.position is None else batch.position, np.int64)
    if batch.model:
        for n, run in enumerate(runs.tolist()):
            _tally(batch.model(batch.seed, run), n, *results)
    elif match.scripted:
        play = functools.partial(_play, match.fight, seed, runs, position, parties, *results)
        _play_with_pauses(play, _FIRST_STEPS // len(match.arena.agents))
    elif match.batched:
        fights = match.arena.new_fight(max(len(runs), 1))  # an empty chunk is played to compile
        _set_up_all(fights, seed, runs, position, parties)
        Lockstep(match, fights).play_on(np.arange(len(runs)))
        _tally_all(fights, parties, *results)
    else:
        for n, run in enumerate(runs.tolist()):
            match.reset(batch.seed, run)
            if len(position):
                match.stand_at(position)
            elif parties.size:
                _set_up_all(match.fight, seed, runs[n : n + 1], position, parties[n : n + 1])
            while not match.over:
                check_stopped()
                match.step()
            _tally(match.fight, n, *results)
            stand_down(match.fight, parties[n])
    return results


def results_of(fights: Fight) -> Results:
    """Of a batch in which all are over."""
    count = len(fights.block)
    results = Results(np.zeros(count, OUTCOME), np.zeros((count, len(fights.units)), np.int8))
    _tally_all(fights, np.zeros((count, 0), np.int64), *results)
    return results


def play_chunk(batch: Batch, first: int, count: int) -> Results:
    return batch.play(first, count)
