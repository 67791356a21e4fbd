"""Whom a learner meets, and how often. Those who do well against it come more often."""

import math
from enum import StrEnum, auto
from typing import Any, NamedTuple

import numpy as np

from affray.experiments.training.settings import SELF, Settings
from affray.policies.guessing import guessing
from affray.policies.names import DEFAULT, SCRIPTS, sides_played
from affray.rules.errors import AffrayError
from affray.rules.terms import Ground
from affray.scenarios import Arena, Plan


class Rival(StrEnum):
    """Besides the scripts."""

    SELF = auto()
    PAST = auto()
    EXPLOITER = auto()
    PASSIVE = auto()  # a plan that waits, lures or kites


NETWORKS = (Rival.SELF, Rival.PAST, Rival.EXPLOITER)
_SCRIPT_SHARES = {DEFAULT: 0.7, "aggressive": 0.15, "skirmisher": 0.15}
_EVALUATION = 0.03  # the share of fights against `tactician`, if it is no opponent, for the score
_HALVING = 0.2  # the lead over an opponent that halves its share
_LEAST, _MOST = 0.1, 2.0  # times its share in the settings


class Matchup(NamedTuple):
    side: int  # the learner's
    opponent: Any
    share: float
    trains: bool = True

    @property
    def name(self) -> str:
        """Empty for an opponent that is not of the league."""
        names = (name for name, script in SCRIPTS.items() if script is self.opponent)
        return str(self.opponent) if isinstance(self.opponent, Rival) else next(names, "")


class Record:
    """The learner's results against each opponent. They fade as `horizon` more fights end."""

    def __init__(self, horizon: int) -> None:
        self._horizon = horizon
        self._sums: dict[tuple[str, int], np.ndarray] = {}

    def add(self, matchup: Matchup, sums: np.ndarray) -> None:
        """Of fights, and of their reward, wins, decisions, timeouts and charges."""
        key, kept = (matchup.name, matchup.side), math.exp(-sums[0] / self._horizon)
        self._sums[key] = kept * self._sums.get(key, 0) + sums

    def score(self, name: str) -> dict[str, float]:
        """`wins` is a share of the decided fights."""
        # Each side counts the same, though one may lose its fights far sooner than it wins them.
        sums = [self._sums[name, side] for side in range(2) if (name, side) in self._sums]
        if not sums:
            return {}
        reward, won, decided, timeouts, _ = np.mean([s[1:] / s[0] for s in sums], 0).tolist()
        return {"reward": reward, "wins": won / decided if decided else 0.0, "timeouts": timeouts}

    def weight(self, name: str) -> float:
        """By what the learner takes from that opponent, beyond what it takes from itself."""
        leads = [
            (own[1] - own[5]) / own[0] - (par[1] - par[5]) / par[0]
            for side in range(2)
            if (own := self._sums.get((name, side))) is not None
            and (par := self._sums.get((Rival.SELF, side))) is not None
        ]
        least = (
            1 if name == Rival.PASSIVE else _LEAST
        )  # most are easy, which hides the few that stall
        return float(np.clip(0.5 ** (np.mean(leads or 0) / _HALVING), least, _MOST))


def _league_shares(arena: Arena, settings: Settings, record: Record) -> list[tuple[Any, float]]:
    rest = 1 - settings.scripts - settings.past
    shares = {name: settings.scripts * share for name, share in _SCRIPT_SHARES.items()} | {
        Rival.PAST: settings.past,
        Rival.PASSIVE: rest * settings.passive,
        Rival.EXPLOITER: rest * settings.exploiters,
        Rival.SELF: rest * (1 - settings.passive - settings.exploiters),
    }
    weights = {name: share * record.weight(name) for name, share in shares.items()}
    # To answer a fixed opponent's habits is to leave the equilibrium.
    for name in (*_SCRIPT_SHARES, Rival.PASSIVE):
        weights[name] *= 1 - (1 - _LEAST) * guessing(arena)
    return [(SCRIPTS.get(name, name), w / sum(weights.values())) for name, w in weights.items()]


def matchups(arena: Arena, settings: Settings, rival: Any, record: Record) -> list[Matchup]:
    sides = [0, 1] if settings.side is None else [arena.side_number(settings.side)]
    if rival == SELF:
        shares = _league_shares(arena, settings, record)
    else:
        shares, open_to = [(rival, 1.0)], sides_played(arena, rival)
        if not (sides := [side for side in sides if arena.sides[1 - side] in open_to]):
            raise AffrayError(f"That plan is for {open_to[0]}, so train the other side against it.")
    chosen = [
        Matchup(side, opponent, share / len(sides))
        for opponent, share in shares
        for side in sides
        if share > 1e-9
    ]
    if not any(matchup.name == DEFAULT for matchup in chosen):
        chosen += [
            Matchup(side, SCRIPTS[DEFAULT], _EVALUATION / len(sides), False) for side in sides
        ]
    return chosen


def passive_plan(arena: Arena, side: int, random: np.random.Generator) -> Plan:
    """One that makes the foes come: it waits where it is or elsewhere, or keeps moving off."""
    cells = np.argwhere(arena.scenario.map.ground().T == Ground.OPEN).tolist()
    agents = [arena.agents[i] for i in arena.members[side]]

    def somewhere() -> dict[str, Any]:
        return {"do": "hold", "at": cells[random.integers(len(cells))]}

    orders: list[dict[str, Any]]
    match random.choice(["wait", "lure", "kite", "scatter"], p=[0.35, 0.35, 0.15, 0.15]):
        case "wait":
            orders = [{"do": "hold"}]
        case "lure":
            orders = [somewhere()]
        case "kite":
            rounds = random.integers(2, 7, 2).cumsum().tolist()
            orders = [somewhere(), *(somewhere() | {"when": {"round": n}} for n in rounds)]
        case _:
            groups = min(len(agents), 4)
            orders = [somewhere() | {"who": agents[k::groups]} for k in range(groups)]
    triggers = [{"round": int(random.integers(3, 10))}, {"health": "99%"}, {"allies_down": 1}]
    if random.random() < 0.5:
        orders.append({"do": "fight", "when": triggers[random.integers(len(triggers))]})
    return Plan.model_validate({"name": "passive", "side": arena.sides[side], "orders": orders})
