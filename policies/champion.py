"""The bundled policy: a network, with the tactician as its adviser.

The network has the better judgement of a close fight. The tactician knows the whole map, remembers
where it has looked, and plans for all its members at once.
"""

import functools
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from affray.policies.advice import advice
from affray.policies.contract import Contract
from affray.policies.decision import Decision
from affray.policies.guessing import guessing
from affray.policies.trained import Trained
from affray.rules.fields import PER_CELL
from affray.rules.fight import Fight
from affray.rules.kinds import Kind
from affray.rules.terrain import NEAR
from affray.scenarios import Arena

_DETOUR = 2  # the most that a walk may exceed the distance by, and still be plain to see
_PATIENCE = 10  # rounds. After these, only a blow on offer counts as being in touch.
_ARMY = 16  # in a larger side, the network sees too little of the fight to be of any help
_HEED, _POWER = 4, 5  # the advised action's chance is multiplied, and then all are raised


class _Columns(NamedTuple):
    bearings: np.ndarray  # of an observation, by trait and foe
    shots: np.ndarray  # the rest are flags, by action
    attacks: np.ndarray
    running: np.ndarray
    terms: np.ndarray


@functools.cache
def _columns(ruleset: str, slots: int, extras: int) -> _Columns:
    features, actions = Contract(ruleset, slots, extras).names()
    traits = ("dx", "dy", "walk", "active")
    bearings = [[features.index(f"foe:{k}.{trait}") for k in range(slots)] for trait in traits]
    words = [name.partition(":")[0] for name in actions]
    kinds = [Kind.SHOOT], [Kind.ATTACK], [Kind.FLEE], [Kind.SURRENDER, Kind.ACCEPT]
    flags = (np.isin(words, [kind.word for kind in some]) for some in kinds)
    return _Columns(np.array(bearings), *flags)


def out_of_touch(
    arena: Arena, rounds: np.ndarray | int, observations: np.ndarray, masks: np.ndarray
) -> np.ndarray:
    """By row: it has no shot, and no foe is a short and fairly straight walk away."""
    columns = _columns(arena.scenario.ruleset, arena.slots, arena.features)
    dx, dy, walk, active = observations.T[columns.bearings] / PER_CELL
    direct = walk <= np.minimum(np.maximum(abs(dx), abs(dy)) + _DETOUR, NEAR)
    close = np.where(
        rounds > _PATIENCE, masks[:, columns.attacks].any(1), (direct & (active > 0)).any(0)
    )
    return ~(close | masks[:, columns.shots].any(1))


def weigh(arena: Arena, chances: np.ndarray, advised: np.ndarray) -> np.ndarray:
    """The network's chances, once it has heard the advice. Where all is guesswork, they stand."""
    if not (steady := 1 - guessing(arena)):
        return chances
    columns = _columns(arena.scenario.ruleset, arena.slots, arena.features)
    heard = np.arange(chances.shape[1]) == advised[:, None]
    weights = (chances * np.where(heard, _HEED**steady, 1)) ** (1 + (_POWER - 1) * steady)
    weights *= ~columns.running | columns.running[advised, None]  # or a rear guard leaves its post
    settled = columns.terms[advised] | ~weights.any(1)
    weights[settled] = heard[settled]
    return weights / weights.sum(1, keepdims=True)


class Advised(Trained):
    def __reduce__(self) -> Any:
        return Advised, (self.model, self.__name__)

    def chances_in(
        self, arena: Arena, batch: Fight, who: np.ndarray, rows: tuple[np.ndarray, np.ndarray]
    ) -> np.ndarray:
        (observations, masks), advised = rows, advice(batch, who)
        chances = (np.arange(masks.shape[1]) == advised[:, None]).astype(np.float64)
        side = arena.members[int(who[0, 1]) in arena.members[1]]
        rounds = batch.column("head")["round"][who[:, 0], 0]
        if len(side) <= _ARMY and (near := ~out_of_touch(arena, rounds, *rows)).any():
            own = self.chances(observations[near], masks[near], arena.slots, arena.features)
            chances[near] = weigh(arena, own, advised[near])
        return chances


def champion_file(ruleset: str, opt_in: bool) -> str:
    return f"{ruleset}{'-opt-in' * opt_in}.onnx"


@functools.cache
def champion_of(ruleset: str, opt_in: bool = False) -> Advised:
    file = files("affray.policies") / "champions" / champion_file(ruleset, opt_in)
    return Advised(file.read_bytes(), "champion")


class Champion:
    """That of whichever rule set it is asked to play."""

    __name__ = "champion"

    def fit(self, arena: Arena) -> Trained:
        return champion_of(arena.scenario.ruleset, bool(arena.features))

    def __call__(self, decision: Decision) -> list[int]:
        return self.fit(decision.match.arena)(decision)
