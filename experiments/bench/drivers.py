"""Ways to exercise each interface. Each returns a function that does some work and counts it.

Only decisions of active combatants are counted. Actions are random and legal, and choosing them
is timed unless the driver returns its own seconds.
"""

import copy
import itertools
import random
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from affray.agents import Battle
from affray.engine.executor import Executor
from affray.envs import percentile_v0, raw_v0
from affray.experiments.bench import stress
from affray.experiments.simulate import simulate
from affray.policies.decision import Decision
from affray.policies.players import new_match
from affray.policies.search import Search
from affray.scenarios import Arena, ScenarioLike, load
from affray.scenarios.files import BUNDLED


class Driver(NamedTuple):
    work: Callable[[], tuple[int, float | None]]
    floats: int | None = None  # in one observation


def _version(scenario: ScenarioLike) -> Any:
    return raw_v0 if load(scenario).ruleset == "raw" else percentile_v0


def vector(scenario: ScenarioLike, fights: int, fresh: bool = False, threads: int = 1) -> Driver:
    env = _version(scenario).vector_env(scenario, fights=fights, copy=fresh, threads=threads)
    _, info = env.reset(seed=0)

    def work() -> tuple[int, None]:
        nonlocal info
        decisions = np.count_nonzero(info["deciding"])
        info = env.step(env.sample_actions())[4]
        return int(decisions), None

    return Driver(work, len(env.observation_names))


def parallel(scenario: ScenarioLike, grid: bool = False) -> Driver:
    """Times `step` and `reset` only."""
    env, rng = raw_v0.parallel_env(scenario), np.random.default_rng(0)
    seen, infos = env.reset(seed=0)
    if grid:
        env.model.lay_out()

    def work() -> tuple[int, float]:
        nonlocal seen, infos
        masks = np.array([view["action_mask"] for view in seen.values()])
        actions = dict(zip(seen, (rng.random(masks.shape) * masks).argmax(1).tolist(), strict=True))
        decisions = sum(info["deciding"] for info in infos.values())
        started = time.perf_counter()
        seen, _, _, _, infos = env.step(actions)
        if not env.agents:
            seen, infos = env.reset()
        return decisions, time.perf_counter() - started

    return Driver(work, len(env.observation_names))


def aec(scenario: ScenarioLike) -> Driver:
    """The same loop as the Connect Four peer's."""
    env, rng = _version(scenario).env(scenario), random.Random(0)
    env.reset(seed=0)

    def work() -> tuple[int, None]:
        decisions = 0
        for _ in env.agent_iter(2000):
            seen, _, terminated, truncated, info = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(rng.choice(seen["action_mask"].nonzero()[0].tolist()))
                decisions += info["deciding"]
        if not env.agents:
            env.reset()
        return decisions, None

    return Driver(work, len(env.observation_names))


def single(scenario: ScenarioLike) -> Driver:
    env, rng = _version(scenario).single_env(scenario), random.Random(0)
    seen, _ = env.reset(seed=0)

    def work() -> tuple[int, None]:
        nonlocal seen
        seen, _, terminated, truncated, _ = env.step(
            rng.choice(seen["action_mask"].nonzero()[0].tolist())
        )
        if terminated or truncated:
            seen, _ = env.reset()
        return 1, None

    return Driver(work, len(env.observation_names))


def fights(scenario: ScenarioLike, policy: Any, count: int, threads: int = 1) -> Driver:
    return Driver(lambda: (simulate(scenario, count, policy, 0, Executor(threads)).fights, None))


def rounds(scenario: ScenarioLike, policy: Any, count: int) -> Driver:
    """For scenarios whose fights differ in length."""

    def work() -> tuple[int, None]:
        return round(count * simulate(scenario, count, policy, 0, Executor(1)).mean_rounds), None

    return Driver(work)


def python_policy(scenario: ScenarioLike) -> Driver:
    decisions = 0

    def at_random(decision: Decision) -> list[str]:
        nonlocal decisions
        decisions += len(decision.members)
        return [decision.choose(decision.legal(member)) for member in decision.members]

    def work() -> tuple[int, None]:
        before = decisions
        simulate(scenario, 20, at_random, 0)
        return decisions - before, None

    return Driver(work)


def mesa(scenario: ScenarioLike) -> Driver:
    """`Battle.step` with the tactician, the grid and the default DataCollector."""
    battle = Battle(scenario, seed=0)
    battle.lay_out()

    def work() -> tuple[int, None]:
        if not battle.running:
            battle.reset()
        decisions = len(battle.match.asked(0) + battle.match.asked(1))
        battle.step()
        return decisions, None

    return Driver(work)


def searching(simulations: int) -> Driver:
    """The opening of a 2 v 2."""
    match = new_match(Arena(stress.two_on_two()), {"party": Search(simulations)})
    match.reset(0)

    def work() -> tuple[int, None]:
        match.declare(0)
        return simulations, None

    return Driver(work)


def repeat(job: Callable[[], object]) -> Driver:
    def work() -> tuple[int, None]:
        job()
        return 1, None

    return Driver(work)


def loading(name: str) -> Driver:
    return repeat(lambda: Arena(BUNDLED / f"{name}.toml"))


def surveying() -> Driver:
    """Each map is new, or its tables would be remembered."""
    seeds = itertools.count()
    return repeat(lambda: Arena(stress.rubble(next(seeds))))


def copying(scenario: ScenarioLike, whole_env: bool) -> Driver:
    env = raw_v0.parallel_env(scenario)
    env.reset(seed=0)
    original = env if whole_env else env.model.match.fight
    return repeat(lambda: copy.deepcopy(original))
