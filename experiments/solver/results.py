"""What a `Game` answers with."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from affray.experiments.solver.tables import Table


@dataclass(frozen=True)
class Solution:
    """`value` is the first side's expected sum of rewards under best play.

    `opening` is by side, for the likeliest of the `starts`. Turn order has no guessing gap.
    Positions that one of the `symmetries` turns into each other count as one of the `states`.
    """

    scenario: str
    value: float
    states: int
    symmetries: int
    guessing_gap: float | None
    values_by_first_to_declare: dict[str, float] | None
    starts: int
    opening: dict[str, list[dict[str, Any]]]
    policy: Table = field(repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "policy"}


@dataclass(frozen=True)
class Exploit:
    """By the side that the policy plays: its reward against a best response, and what that
    response gains over the game's value. `exploitability` is the mean gain."""

    scenario: str
    policy: str
    value: float
    states: int
    rewards: dict[str, float]
    gains: dict[str, float]
    exploitability: float

    def as_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class Response:
    """`value` is what `side` earns by playing `policy`."""

    side: str
    value: float
    policy: Table = field(repr=False, compare=False)


@dataclass(frozen=True)
class State:
    """One matrix game, with best play after it. The first side picks a row, and maximises.

    `actions` and `equilibrium` are by side: each joint action by agent, and its chance.
    """

    number: int
    round: int
    actions: dict[str, list[dict[str, str]]]
    payoffs: np.ndarray
    value: float
    equilibrium: dict[str, np.ndarray]
