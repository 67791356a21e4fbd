"""Play many fights and count what happens."""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from affray.policies.match import Match
from affray.policies.names import Policies, name_of
from affray.policies.scripted.scripts import Script, play_on
from affray.rules.errors import AffrayError
from affray.rules.fight import Fight
from affray.rules.jit import entry, inlined, record
from affray.rules.muster import muster, seed_fight
from affray.rules.play import seed_number
from affray.rules.scores import pay
from affray.rules.terms import Ending, Fate
from affray.scenarios import Arena, ScenarioLike

if TYPE_CHECKING:
    import pandas as pd

MAX_FIGHTS = 10**10
_Z = NormalDist().inv_cdf(0.975)
_RESULT = record("ending winner rounds", rewards=(np.float64, 2))
_BLOCK = 4096  # sums are taken in blocks of this many fights, so threads cannot reorder them

Interval = tuple[float, float]


@inlined
def _tally(fight: Fight, result: Any, fates: np.ndarray) -> None:
    head = fight.head
    result["ending"], result["winner"], result["rounds"] = (
        head["ending"],
        head["winner"],
        head["round"],
    )
    for side in range(2):
        result["rewards"][side] = pay(fight, side)
    for i in range(len(fight.units)):
        fates[i, fight.units[i]["fate"]] += 1


@entry
def _play(
    fight: Fight, seed: np.uint64, first: int, results: np.ndarray, fates: np.ndarray
) -> None:
    for n in range(len(results)):
        seed_fight(fight, seed, first + n)
        muster(fight)
        play_on(fight)
        _tally(fight, results[n], fates)


@dataclass(frozen=True)
class Report:
    """`wins`, `endings` and `fates` are shares of the fights. `intervals` has the same shape."""

    scenario: str
    seed: int
    policies: dict[str, str]
    fights: int
    wins: dict[str, float]
    rewards: dict[str, float]
    endings: dict[str, float]
    mean_rounds: float
    fates: dict[str, dict[str, float]]
    names: dict[str, str]
    intervals: dict[str, Any]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def fate_table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame.from_dict(self.fates, orient="index")


def wilson(count: float, trials: int) -> Interval:
    """The 95% interval of a share, which stays sound near 0 and 1."""
    centre = (count + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(count * (trials - count) / trials + _Z**2 / 4) / (trials + _Z**2)
    return 0.0 if count == 0 else centre - half, 1.0 if count == trials else centre + half


def _mean_interval(total: float, squares: float, trials: int) -> Interval | None:
    if trials < 2:
        return None
    half = _Z * math.sqrt(max(squares - total**2 / trials, 0) / (trials - 1) / trials)
    return total / trials - half, total / trials + half


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _chunks(match: Match, seed: int, fights: int, threads: int) -> Iterator[tuple[Any, Any]]:
    """Results in order, in pieces that take about a twentieth of a second."""
    scripted, local, size = match.scripted, threading.local(), 1
    shareable = all(
        isinstance(p, Script) or getattr(p, "thread_safe", False) for p in match.policies
    )

    def play(first: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        nonlocal size
        started = time.perf_counter()
        results = np.zeros(count, _RESULT)
        fates = np.zeros((len(match.arena.agents), len(Fate)), np.int64)
        if not hasattr(local, "match"):
            local.match = Match(
                match.arena, dict(zip(match.arena.sides, match.policies, strict=True))
            )
            local.match.seat(())
        own = local.match
        if scripted:
            _play(own.fight, np.uint64(seed), first, results, fates)
        else:
            for n in range(count):
                own.reset(seed, first + n)
                while not own.over:
                    own.step()
                _tally(own.fight, results[n], fates)
        size = max(1, min(4 * count, int(0.05 * count / (time.perf_counter() - started))))
        return results, fates

    # The first fight compiles, and Python policies wait for input: Ctrl-C must reach both.
    first = 0
    while first < fights and (first == 0 or not shareable or threads == 1):
        count = min(size, fights - first)
        yield play(first, count)
        first += count
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Any]] = deque()
        while first < fights or pending:
            while first < fights and len(pending) < 2 * threads:
                count = min(size, -(-(fights - first) // (2 * threads)))
                pending.append(pool.submit(play, first, count))
                first += count
            yield pending.popleft().result()


def simulate(
    scenario: ScenarioLike,
    fights: int = 10_000,
    policies: Policies = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> Report:
    """The figures depend on the seed alone. `progress` is told how many more fights are done."""
    if not isinstance(fights, int | np.integer) or not 1 <= fights <= MAX_FIGHTS:
        raise AffrayError(f"The number of fights runs from 1 to {MAX_FIGHTS:,}, not {fights!r}.")
    if threads is not None and threads not in range(1, 1025):
        raise AffrayError(f"The number of threads runs from 1 to 1024, not {threads!r}.")
    arena, seed, fights = Arena(scenario), int(seed_number(seed)), int(fights)
    match = Match(arena, policies)
    fates = np.zeros((len(arena.agents), len(Fate)), np.int64)
    endings, wins = np.zeros(len(Ending), np.int64), np.zeros(3, np.int64)
    sums, squares, unsummed = np.zeros(3), np.zeros(3), np.zeros((3, 0))
    for results, more_fates in _chunks(match, seed, fights, threads or all_cores()):
        fates += more_fates
        endings += np.bincount(results["ending"], minlength=len(Ending))
        wins += np.bincount(results["winner"] + 1, minlength=3)
        unsummed = np.hstack([unsummed, np.vstack([results["rewards"].T, results["rounds"]])])
        while unsummed.shape[1] >= (1 if endings.sum() == fights else _BLOCK):
            block, unsummed = np.ascontiguousarray(unsummed[:, :_BLOCK]), unsummed[:, _BLOCK:]
            sums, squares = sums + block.sum(axis=1), squares + (block**2).sum(axis=1)
        if progress:
            progress(len(results))

    def shares(measure: Callable[[int], Any]) -> dict[str, Any]:
        return {
            "wins": {side: measure(int(wins[s + 1])) for s, side in enumerate(arena.sides)},
            "endings": {ending.word: measure(int(endings[ending])) for ending in Ending if ending},
            "fates": {
                agent: {fate.word: measure(counts[fate]) for fate in Fate}
                for agent, counts in zip(arena.agents, fates.tolist(), strict=True)
            },
        }

    means = (sums / fights).tolist()
    spans = [
        _mean_interval(*pair, fights) for pair in zip(sums.tolist(), squares.tolist(), strict=True)
    ]
    return Report(
        scenario=arena.scenario.name,
        seed=seed,
        policies={side: name_of(p) for side, p in zip(arena.sides, match.policies, strict=True)},
        fights=fights,
        rewards=dict(zip(arena.sides, means, strict=False)),
        mean_rounds=means[2],
        names=arena.member_names(),
        **shares(lambda count: count / fights),
        intervals={
            **shares(lambda count: wilson(count, fights)),
            "rewards": dict(zip(arena.sides, spans, strict=False)),
            "mean_rounds": spans[2],
        },
    )
