"""The benchmark suite. A scenario in it never changes: a changed one gets a new version."""

from collections.abc import Callable
from typing import Any

from affray.experiments.simulate import simulate
from affray.experiments.solver import Game
from affray.policies.names import SCRIPTS

VERSION = 2
SOLVABLE = [
    "standoff-v2",
    "shield-v1",
    "quarry-v2",
    "grab-v2",
    "doors-v1",
    "venom-v1",
    "latch-v1",
    "fork-v1",
    "troll-v2",
    "alley-v1",
    "backroom-v1",
]
# Solvable too, but a minute each, so `affray suite` and `affray evaluate` leave them out.
MILLIONS = ["sanctum-v1", "sanctum-heldout-v1"]
TRAINING = ["pillars-v1", "hoard-v1", "retreat-v1", "mist-v1", "blackout-v1"]
HELD_OUT = [name.replace("-v", "-heldout-v") for name in TRAINING]
LARGE = [name for pair in zip(TRAINING, HELD_OUT, strict=True) for name in pair]
FIGHTS = 10_000  # from each side


def _solved(name: str) -> dict[str, Any]:
    game = Game(name)
    return {
        "scenario": name,
        "states": game.states,
        "value": game.value,
        "guessing_gap": game.guessing_gap,
        "exploitability": {script: game.exploit(script).exploitability for script in SCRIPTS},
    }


def _sampled(name: str) -> dict[str, Any]:
    def reward(script: str, side: str, other: str) -> float:
        return simulate(name, FIGHTS, {side: script, other: "tactician"}, seed=0).rewards[side]

    rewards = {s: (reward(s, "party", "foes") + reward(s, "foes", "party")) / 2 for s in SCRIPTS}
    return {"scenario": name, "reward_against_tactician": rewards}


def measure_suite(progress: Callable[[int], object] | None = None) -> dict[str, Any]:
    """Every script on every scenario: exactly where that is possible, and otherwise by sampling."""
    results: dict[str, Any] = {"version": VERSION, "solvable": [], "large": []}
    for name in SOLVABLE + LARGE:
        kind, measure = ("solvable", _solved) if name in SOLVABLE else ("large", _sampled)
        results[kind].append(measure(name))
        if progress:
            progress(1)
    return results
