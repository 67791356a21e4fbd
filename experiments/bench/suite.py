"""The cases and the clock."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from llvmlite import binding

from affray.engine.executor import all_cores
from affray.experiments.bench import drivers, stress
from affray.experiments.bench.drivers import Driver, aec, fights, parallel, vector
from affray.rules.errors import AffrayError

RUNS = 3
STEPS = "agent-steps/s"
PEERS = {
    "SMAX 5m_vs_6m": ["smax", "--config", "5m_vs_6m"],
    "MAgent2 16": ["magent2", "--config", "16"],
    "MAgent2 large": ["magent2-large"],
    "Connect Four": ["connect-four"],
}
SMAX, MAGENT, MAGENT_LARGE, CONNECT_FOUR = PEERS


@dataclass(frozen=True)
class Case:
    """`against` is a peer or an earlier case. A case in seconds is run once a repeat."""

    name: str
    build: Callable[[], Driver]
    unit: str = STEPS
    against: str | None = None
    cores: int = 1


def _command(*arguments: str, cold: bool = False) -> Driver:
    def run() -> None:
        with tempfile.TemporaryDirectory() as empty:
            environment = os.environ | ({"AFFRAY_CACHE": empty} if cold else {})
            command = [sys.executable, "-m", "affray", *arguments]
            subprocess.run(command, env=environment, check=True, capture_output=True)

    return drivers.repeat(run)


def _awkward() -> Iterator[Case]:
    for name, build in stress.AWKWARD.items():
        yield Case(f"vector {name}", lambda b=build: vector(b(), 32), against=SMAX)  # type: ignore[misc]
        yield Case(f"simulate {name}", lambda b=build: fights(b(), "tactician", 1000), "fights/s")  # type: ignore[misc]


def _opted_in() -> Iterator[Case]:
    interfaces: list[tuple[str, str, Callable[[Any], Driver]]] = [
        ("vector", STEPS, lambda scenario: vector(scenario, 256)),
        ("simulate", "rounds/s", lambda scenario: drivers.rounds(scenario, "tactician", 20_000)),
    ]
    for interface, unit, drive in interfaces:
        plain = f"opt-in: {interface}, none"
        yield Case(plain, partial(drive, "skirmish"), unit)
        for name, build in stress.OPT_IN.items():
            yield Case(f"opt-in: {interface}, {name}", lambda b=build, d=drive: d(b()), unit, plain)  # type: ignore[misc]


_FIGHT = ("fight", "skirmish", "--seed", "0")
CASES = [
    Case("vector skirmish", partial(vector, "skirmish", 256), against=SMAX),
    Case("vector duel", partial(vector, "duel", 256), against=SMAX),
    Case("vector shootout", partial(vector, "shootout", 256), against=SMAX),
    Case("vector horde", partial(vector, "horde", 2), against=MAGENT_LARGE),
    Case("vector 5,000 v 5,000", lambda: vector(stress.legion(), 1), STEPS, "vector horde"),
    Case("vector battlefield", partial(vector, "battlefield", 16), against=MAGENT_LARGE),
    Case("vector skirmish, copy=True", partial(vector, "skirmish", 256, True), against=SMAX),
    Case("parallel skirmish", partial(parallel, "skirmish"), against=MAGENT),
    Case("parallel skirmish, Mesa grid", partial(parallel, "skirmish", True), STEPS, MAGENT),
    Case("parallel horde", partial(parallel, "horde"), against=MAGENT_LARGE),
    Case("aec shootout", partial(aec, "shootout"), against=CONNECT_FOUR),
    Case("aec battlefield", partial(aec, "battlefield"), against=CONNECT_FOUR),
    Case("aec skirmish", partial(aec, "skirmish"), against=CONNECT_FOUR),
    Case("single skirmish", partial(drivers.single, "skirmish"), "steps/s"),
    Case("single shootout", partial(drivers.single, "shootout"), "steps/s"),
    Case("python policy skirmish", partial(drivers.python_policy, "skirmish")),
    Case("mesa skirmish", partial(drivers.mesa, "skirmish")),
    Case(
        "simulate aggressive",
        partial(fights, "skirmish", "aggressive", 100_000),
        "fights/s",
    ),
    Case(
        "simulate tactician",
        partial(fights, "skirmish", "tactician", 50_000),
        "fights/s",
    ),
    Case("simulate shootout", partial(fights, "shootout", "tactician", 10_000), "fights/s"),
    Case("simulate horde", partial(fights, "horde", "tactician", 10), "fights/s"),
    *_opted_in(),
    Case(
        "simulate percentile 5,000", lambda: drivers.rounds(stress.army(5000), None, 1), "rounds/s"
    ),
    Case(
        "simulate percentile 500",
        lambda: drivers.rounds(stress.army(500), None, 2),
        "rounds/s",
        "simulate percentile 5,000",
    ),
    *_awkward(),
    Case("threads: vector, one", partial(vector, "skirmish", 1024)),
    Case(
        "threads: vector, two",
        partial(vector, "skirmish", 1024, threads=2),
        STEPS,
        "threads: vector, one",
        2,
    ),
    Case(
        "threads: simulate, two",
        partial(fights, "skirmish", "aggressive", 200_000, 2),
        "fights/s",
        "simulate aggressive",
        2,
    ),
    Case("search 2 v 2", partial(drivers.searching, 20_000), "simulations/s"),
    Case("solve troll-v2", partial(_command, "solve", "troll-v2"), "s"),
    Case("tactics rout", partial(_command, "tactics", "rout"), "s", cores=2),
    Case("load skirmish", partial(drivers.loading, "skirmish"), "loads/s"),
    Case("load 512 x 512", drivers.surveying, "s", cores=2),
    Case("copy a fight", partial(drivers.copying, "skirmish", False), "copies/s"),
    Case("copy an env", partial(drivers.copying, "skirmish", True), "copies/s"),
    Case("start-up: --help", partial(_command, "--help"), "s"),
    Case("start-up: fight", partial(_command, *_FIGHT), "s"),
    Case("start-up: first fight", partial(_command, *_FIGHT, cold=True), "s"),
]


def select(words: list[str] | None) -> list[Case]:
    chosen = [
        case for case in CASES if any(word.lower() in case.name.lower() for word in words or [""])
    ]
    if not chosen:
        raise AffrayError(f"No case matches. They are: {'; '.join(case.name for case in CASES)}.")
    return chosen


@contextmanager
def _pinned(cores: int) -> Iterator[None]:
    """Threads and child processes inherit it. Only Linux has it."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(usual)[-cores:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, usual)


def _rate(driver: Driver, seconds: float) -> float:
    done, own, started = 0, 0.0, time.perf_counter()
    while not done or time.perf_counter() - started < seconds:
        count, spent = driver.work()
        done, own = done + count, own + (spent or 0.0)
    return done / (own or time.perf_counter() - started)


def _time(case: Case, seconds: float) -> dict[str, Any]:
    with _pinned(case.cores):
        driver = case.build()
        if case.unit == "s":
            return {"rate": 1 / max(_rate(driver, 0) for _ in range(2))}
        _rate(driver, seconds / 4)  # compiles and warms up
        result: dict[str, Any] = {"rate": max(_rate(driver, seconds) for _ in range(RUNS))}
    return result | ({"observation_floats": driver.floats} if driver.floats else {})


def _time_peer(name: str, python: Path, seconds: float) -> dict[str, Any]:
    script = Path(__file__).with_name("peers.py")
    command = [str(python), "-P", str(script), *PEERS[name], "--seconds", str(max(seconds, 1))]
    try:
        with _pinned(1):
            printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    except OSError as error:
        raise AffrayError(f"--peers {python}: {error.strerror}.") from None
    except subprocess.CalledProcessError as error:
        cause = error.stderr.strip().rpartition("\n")[2]
        raise AffrayError(f"--peers {python}: {name} failed: {cause}") from None
    found = json.loads(printed)
    rate, floats = found["agent_steps_per_s"], found["obs_floats"]
    return {"name": name, "rate": rate, "unit": STEPS, "observation_floats": floats}


def run(
    cases: list[Case],
    seconds: float = 1.0,
    peers: Path | None = None,
    progress: Callable[[int], object] | None = None,
) -> dict[str, Any]:
    """Each rate is the best of three runs. `peers` is a Python that can run `peers.py`."""
    wanted = [name for name in PEERS if any(case.against == name for case in cases)]
    rows = [_time_peer(name, peers, seconds) for name in wanted] if peers else []
    for case in cases:
        row = {"name": case.name, "unit": case.unit, **_time(case, seconds)}
        for other in rows:
            if other["name"] == case.against:
                row |= {"against": case.against, "ratio": row["rate"] / other["rate"]}
        rows.append(row)
        if progress:
            progress(1)
    system = f"{platform.system()}, Python {platform.python_version()}"
    return {
        "machine": f"{binding.get_host_cpu_name()}, {all_cores()} cores, {system}",
        "cases": rows,
    }
