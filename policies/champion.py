"""The bundled policy. Its network does the fighting, and the tactician finds the way there.

A network sees three cells of ground and remembers nothing, so it cannot cross a dungeon.
"""

import functools
from importlib.resources import files
from typing import Any

import numpy as np

from affray.policies.advice import advice
from affray.policies.contract import Contract
from affray.policies.decision import Decision
from affray.policies.trained import Trained
from affray.rules.fields import PER_CELL
from affray.rules.fight import Fight
from affray.rules.terrain import NEAR
from affray.scenarios import Arena

_DETOUR = 2  # the most that a walk may exceed the distance by, and still be plain to see


@functools.cache
def _columns(ruleset: str, slots: int, extras: int) -> tuple[np.ndarray, np.ndarray]:
    """Of each foe's bearing in an observation, and of the shots in a mask."""
    features, actions = Contract(ruleset, slots, extras).names()
    traits = ("dx", "dy", "walk", "active")
    bearings = [[features.index(f"foe:{k}.{trait}") for k in range(slots)] for trait in traits]
    return np.array(bearings), np.flatnonzero([name.startswith("shoot:") for name in actions])


def out_of_touch(arena: Arena, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """By row: it has no shot, and no foe is a short and fairly straight walk away."""
    bearings, shots = _columns(arena.scenario.ruleset, arena.slots, arena.features)
    dx, dy, walk, active = observations.T[bearings] / PER_CELL
    direct = walk <= np.minimum(np.maximum(abs(dx), abs(dy)) + _DETOUR, NEAR)
    return ~((direct & (active > 0)).any(0) | masks[:, shots].any(1))


class Guided(Trained):
    """A member who is out of touch with the foes does as the tactician would."""

    def __reduce__(self) -> Any:
        return Guided, (self.model, self.__name__)

    def chances_in(
        self, arena: Arena, batch: Fight, who: np.ndarray, rows: tuple[np.ndarray, np.ndarray]
    ) -> np.ndarray:
        observations, masks = rows
        if not (lost := out_of_touch(arena, *rows)).any():
            return super().chances_in(arena, batch, who, rows)
        chances, near = np.zeros(masks.shape), ~lost
        chances[lost, advice(batch, who[lost])] = 1
        if near.any():
            rest = observations[near], masks[near]
            chances[near] = super().chances_in(arena, batch, who[near], rest)
        return chances


def champion_file(ruleset: str, opt_in: bool) -> str:
    return f"{ruleset}{'-opt-in' * opt_in}.onnx"


@functools.cache
def champion_of(ruleset: str, opt_in: bool = False) -> Guided:
    file = files("affray.policies") / "champions" / champion_file(ruleset, opt_in)
    return Guided(file.read_bytes(), "champion")


class Champion:
    """That of whichever rule set it is asked to play."""

    __name__ = "champion"

    def fit(self, arena: Arena) -> Trained:
        return champion_of(arena.scenario.ruleset, bool(arena.features))

    def __call__(self, decision: Decision) -> list[int]:
        return self.fit(decision.match.arena)(decision)
