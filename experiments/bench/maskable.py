"""sb3-contrib's MaskablePPO as a baseline: how fast it samples, and how soon it learns."""

import time
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from affray.envs import percentile_v0, raw_v0
from affray.rules.errors import needs_extra
from affray.scenarios import ScenarioLike, load

WINDOW = 2_000  # the latest finished fights, over which the reward is averaged


@dataclass(frozen=True)
class Settings:
    """The defaults are tuned to beat `aggressive` on `skirmish` soon: see docs/trainers.md."""

    fights: int = 512
    steps: int = 4
    minibatch: int = 2048
    epochs: int = 1
    layers: tuple[int, ...] = (64, 64)
    learning_rate: float = 1e-2
    gamma: float = 0.9
    gae_lambda: float = 0.5
    entropy: float = 0.003


@dataclass(frozen=True)
class Race:
    """`curve` has the seconds and the mean reward after each rollout, once the window is full."""

    seconds: float
    decisions_per_second: float
    rows_per_second: float
    first_beats: float | None
    curve: list[tuple[float, float]]


def race(
    scenario: ScenarioLike = "skirmish",
    seconds: float = 60,
    seed: int = 0,
    threads: int = 1,
    settings: Settings | None = None,
) -> Race:
    """Train the first side against `aggressive`. Compiling and setting up are not timed."""
    with needs_extra("sb3"):
        import torch
        from sb3_contrib import MaskablePPO

        from affray.envs.sb3 import SB3Env

    scenario, settings = load(scenario), settings or Settings()
    version = raw_v0 if scenario.ruleset == "raw" else percentile_v0
    opponents = {scenario.side_names[1]: "aggressive"}
    batch = version.vector_env(scenario, fights=settings.fights, opponents=opponents, copy=False)
    batch.reset()
    batch.step(batch.sample_actions())
    env = SB3Env(batch)
    torch.set_num_threads(threads)
    # These checks on every distribution are time that a careful user would save.
    torch.distributions.Distribution.set_default_validate_args(False)
    model = MaskablePPO(
        "MlpPolicy",
        env,
        learning_rate=settings.learning_rate,
        n_steps=settings.steps,
        batch_size=settings.minibatch,
        n_epochs=settings.epochs,
        gamma=settings.gamma,
        gae_lambda=settings.gae_lambda,
        ent_coef=settings.entropy,
        policy_kwargs={"net_arch": list(settings.layers), "activation_fn": torch.nn.ReLU},
        seed=seed,
        device="cpu",
    )
    watch = _Watch(env, settings.steps, seconds)
    model.learn(2**62, callback=watch)
    rates = watch.decisions / watch.elapsed, model.num_timesteps / watch.elapsed
    return Race(watch.elapsed, *rates, watch.first_beats, watch.curve)


class _Watch:
    """SB3 calls this after every step, and stops when it returns false."""

    def __init__(self, env: Any, steps: int, seconds: float) -> None:
        self.decisions, self.elapsed = 0, 0.0
        self.first_beats: float | None = None
        self.curve: list[tuple[float, float]] = []
        self._env, self._steps, self._seconds = env, steps, seconds
        self._earned = np.zeros(env.env.fights)
        self._latest: deque[float] = deque(maxlen=WINDOW)
        self._start = time.perf_counter()

    def __call__(self, step: dict[str, Any], _: Any) -> bool:
        self.elapsed = time.perf_counter() - self._start
        self.decisions += int(self._env.info["deciding"].sum())
        one_a_fight = slice(None, None, self._env.env.rows_per_fight)
        done = step["dones"][one_a_fight]
        self._earned += step["rewards"][one_a_fight]
        self._latest.extend(self._earned[done].tolist())
        self._earned[done] = 0
        last_of_rollout = step["n_steps"] == self._steps - 1
        if len(self._latest) == WINDOW:
            mean = sum(self._latest) / WINDOW
            if mean > 0 and self.first_beats is None:
                self.first_beats = self.elapsed
            if last_of_rollout:
                self.curve.append((self.elapsed, mean))
        # Stopping anywhere else would count samples that were never trained on.
        return step["n_steps"] > 0 or self.elapsed < self._seconds
