"""The fights that a learner plays: many vector envs, against each of its opponents.

A *team* is one side of one fight. Teams are numbered 2 x fight + side, across all the envs.
"""

import functools
import itertools
import math
import operator
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from affray.experiments.training.crowds import Crowd, Neighbours
from affray.experiments.training.groups import EnvGroup
from affray.experiments.training.opponents import Matchup, Record, Rival, matchups
from affray.experiments.training.settings import SELF, USUAL_ROWS, Settings
from affray.policies.contract import Contract
from affray.policies.human import refuse_human
from affray.policies.names import DEFAULT, is_plain_python, resolve
from affray.rules.errors import AffrayError
from affray.rules.terms import MAX_SLOTS
from affray.scenarios import Arena, Scenario, ScenarioLike, load
from affray.scenarios.fields import look_up
from affray.scenarios.generated_extras import features_drawn
from affray.scenarios.generator import generate
from affray.scenarios.schema import RULESETS

GENERATED, PLAIN = "generated:", ":plain"
HELD_OUT = 1000  # generated scenarios with a seed below this are never trained on
_GENERATED_GROUPS = 24  # in play at once. More wait in a pool, so each batch meets other scenarios.
_POOLS = {"raw": 8, "percentile": 2.5}  # times as many. In turn order, more would not get far.
_NEW_GROUPS = 3
_TURNOVER = 2  # fights for each place at a group, before it may be replaced
_LONGEST = (
    600  # or steps. Otherwise the pool fills with crowds, whose fights in turn order are long.
)
ROUNDING = 64  # rows are padded to a multiple, because each new shape costs a compiled kernel
# An opponent in plain Python may be very slow, so it gets more fights only while a step is quick.
_FIRST_ROWS, _QUICK_STEP = 8, 0.1


class Rows(NamedTuple):
    """Those who must decide now. The learner is trained on the first `trained`, and decides for
    the first `own`. A past self decides up to `past`, and the exploiter for the rest. The arrays
    have stale rows to spare."""

    observations: np.ndarray
    masks: np.ndarray
    teams: np.ndarray
    advice: np.ndarray  # the tactician's actions, for those trained on
    trained: int
    own: int
    past: int
    crowds: dict[Crowd, Neighbours]


class ScenarioMix:
    """The scenarios to train on. `generated:RULESET` stands for an endless supply.

    `extras` are the opt-in rules of any of them. `generated:RULESET:plain` draws none.
    """

    def __init__(self, sources: ScenarioLike | Sequence[ScenarioLike]) -> None:
        self.scenarios: list[Scenario] = []
        self.generated: list[str] = []
        self.plain = True  # of the generated ones
        for source in sources if isinstance(sources, list | tuple) else [sources]:
            if isinstance(source, str) and source.lower().startswith(GENERATED):
                name = source[len(GENERATED) :].lower()
                self.generated.append(look_up(name.removesuffix(PLAIN), RULESETS, "a rule set"))
                self.plain &= name.endswith(PLAIN)
            else:
                self.scenarios.append(load(source))  # type: ignore[arg-type]
        rulesets = {*self.generated, *(scenario.ruleset for scenario in self.scenarios)}
        if len(rulesets) != 1:
            raise AffrayError("A policy plays one rule set. Give scenarios that all have the same.")
        self.ruleset = rulesets.pop()
        self.slots = MAX_SLOTS if self.generated else max(Arena(s).slots for s in self.scenarios)
        self.size = len(self.scenarios) + len(self.generated)

    @property
    def extras(self) -> int:
        drawn = 0 if self.plain else features_drawn(self.ruleset)
        return functools.reduce(operator.or_, (s.features() for s in self.scenarios), drawn)


class League:
    """`zeros` makes the arrays that rows are gathered in, and `threads` share the envs."""

    def __init__(
        self,
        mix: ScenarioMix,
        settings: Settings,
        seed: int,
        threads: int = 1,
        zeros: Callable[..., np.ndarray] = np.zeros,
    ) -> None:
        self._mix, self._settings, self._zeros = mix, settings, zeros
        self._map: Any = ThreadPoolExecutor(threads).map if threads > 1 else map
        self.layout = Contract(mix.ruleset, mix.slots, mix.extras).names()
        self._random = np.random.default_rng(seed)
        self.rows = settings.rows or USUAL_ROWS
        # Generated scenarios differ so much that it takes more of them to judge an opponent.
        self.record = Record(max(self.rows, USUAL_ROWS) * (5 if mix.generated else 1))
        self._resolved = functools.cache(self._rival)
        # A large batch from few scenarios would be as noisy as a small one.
        self._breadth = math.sqrt(max(self.rows / USUAL_ROWS, 1))
        self._in_play = len(mix.generated) * round(_GENERATED_GROUPS * self._breadth)
        self._arenas = [Arena(scenario, mix.slots) for scenario in mix.scenarios]
        self._seen: dict[str, np.ndarray] = {}
        self._step_seconds: list[float] = []
        self.cancelled = False
        rival = self._resolved(mix.scenarios[0].plans if mix.scenarios else ())
        self._build_groups(_FIRST_ROWS if is_plain_python(rival) else self.rows)
        self.resample()

    def _matchups(self, arena: Arena) -> list[Matchup]:
        return matchups(arena, self._settings, self._resolved(arena.scenario.plans), self.record)

    def _group(self, arena: Arena, matchup: Matchup, share: float) -> EnvGroup:
        rows, cost = self._rows / self._mix.size * share, self._settings.timeout_cost
        return EnvGroup(arena, matchup, rows, self._random, self.layout, cost)

    def _build_groups(self, rows: int) -> None:
        self._rows = min(rows, self.rows)
        self._fixed = [
            [self._group(arena, matchup, matchup.share) for matchup in self._matchups(arena)]
            for arena in self._arenas
        ]
        self._pool: list[EnvGroup] = []

    def _rival(self, plans: Any) -> Any:
        if self._settings.self_play:
            return SELF
        refuse_human(rival := resolve(self._settings.against, plans))
        return rival

    def _generate(self) -> EnvGroup:
        seed = int(self._random.integers(HELD_OUT, 2**63))
        arena = Arena(generate(self._mix.ruleset, seed, self._mix.plain), MAX_SLOTS)
        # Beside the user's own scenarios, `side` is one of theirs.
        settings = replace(self._settings, side=None) if self._fixed else self._settings
        offered = matchups(arena, settings, self._resolved(()), self.record)
        shares = np.array([matchup.share for matchup in offered])
        matchup = offered[self._random.choice(len(offered), p=shares / shares.sum())]
        return self._group(arena, matchup, len(self._mix.generated) / self._in_play)

    def _renew_fixed(self) -> None:
        """A passive plan makes way for another, and a group whose share has moved is resized."""
        for arena, groups in zip(self._arenas, self._fixed, strict=True):
            for k, (group, due) in enumerate(zip(groups, self._matchups(arena), strict=True)):
                moved = not 0.8 < due.share / group.matchup.share < 1.25
                if group.finished >= _TURNOVER * group.fights and (
                    moved or due.opponent is Rival.PASSIVE
                ):
                    groups[k] = self._group(arena, due, due.share)

    def _renew_pool(self) -> None:
        """Fill it, and then replace the most played. Larger batches can afford more new ones."""
        pool, most = self._pool, round(_POOLS[self._mix.ruleset] * self._in_play)

        def spent(group: EnvGroup) -> bool:
            return group.finished >= _TURNOVER * group.fights or group.steps >= _LONGEST

        pool.sort(key=lambda group: group.steps * spent(group))
        for _ in range(max(round(_NEW_GROUPS * self._breadth), self._in_play - len(pool))):
            if len(pool) == most and spent(pool[-1]):
                pool.pop()
            if len(pool) < most:
                pool.insert(0, self._generate())

    def resample(self) -> None:
        """Change the opponents and generated scenarios in play. The teams are numbered anew."""
        timed, self._step_seconds = self._step_seconds, []
        if self._rows < self.rows and timed and np.median(timed) < _QUICK_STEP:
            self._build_groups(4 * self._rows)
        self._renew_fixed()
        if self._in_play:
            self._renew_pool()
        drawn = self._random.permutation(len(self._pool))[: self._in_play]
        self._groups = [*itertools.chain(*self._fixed), *(self._pool[n] for n in drawn)]
        ends = np.cumsum([0, *(group.fights for group in self._groups)]).tolist()
        self._first_fight = dict(zip(self._groups, ends, strict=False))
        self.teams: int = 2 * ends[-1]
        self.group_of = np.arange(len(self._groups)).repeat(2 * np.diff(ends))  # by team
        self.guessing = np.array([group.guessing for group in self._groups])[self.group_of]
        self.guessing *= self._settings.self_play
        self.unpaid = np.array([group.unpaid for group in self._groups])[self.group_of]
        self.most_rows = sum(group.env.num_envs for group in self._groups)
        self.crowds = [group.crowd for group in self._groups if group.crowd]
        if self.most_rows + ROUNDING > len(self._seen.get("observation", ())):
            self._seen = {
                key: self._zeros((self.most_rows * 5 // 4 + ROUNDING, len(names)), rows.dtype)
                for (key, rows), names in zip(
                    self._groups[0].seen.items(), self.layout, strict=True
                )
            }

    def _gather(self, group: EnvGroup, rows: np.ndarray, start: int) -> np.ndarray:
        for key, out in self._seen.items():
            if (columns := group.columns[key]).same:
                # With the default mode, `take` would copy through a buffer.
                group.seen[key].take(rows, 0, out[start : start + len(rows)], "clip")
            else:
                columns(group.seen[key][rows], out[start : start + len(rows)])
        return 2 * (self._first_fight[group] + group.fight_of[rows]) + group.info["side"][rows]

    def observe(self) -> Rows:
        """The arrays are overwritten by the next call."""
        roles = [
            [(g, g.deciding(True)) for g in self._groups if g.matchup.trains],
            [(g, g.deciding(True)) for g in self._groups if not g.matchup.trains],
            *(
                [(g, g.deciding(False)) for g in self._groups if g.matchup.opponent is rival]
                for rival in (Rival.PAST, Rival.EXPLOITER)
            ),
        ]
        groups, rows = zip(*itertools.chain(*roles), strict=True)
        starts = [0, *itertools.accumulate(map(len, rows))]
        self._asked = list(zip(groups, rows, starts, strict=False))
        teams = np.concatenate(list(self._map(self._gather, groups, rows, starts)))
        trained, own, past, _ = (starts[n] for n in itertools.accumulate(map(len, roles)))
        crowds = {
            g.crowd: g.crowd.neighbours(at + np.arange(len(r)), g.fight_of[r], g.info["agent"][r])
            for g, r, at in self._asked[: len(roles[0])]
            if g.crowd
        }
        observations, masks = self._seen.values()
        advice = np.zeros(len(masks), np.int64)
        if self._settings.imitation and trained:
            advice[:trained] = np.concatenate(
                list(self._map(EnvGroup.advice, *zip(*roles[0], strict=True)))
            )
        return Rows(observations, masks, teams, advice, trained, own, past, crowds)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Play an action for each row last observed. By team: its gain, and if it ended."""
        if self.cancelled:
            raise CancelledError
        began = time.perf_counter()
        for group, rows, start in self._asked:
            chosen, columns = actions[start : start + len(rows)], group.columns["action_mask"]
            group.actions[rows] = chosen if columns.same else columns.sources[chosen]
        gains, over, sums = zip(*self._map(EnvGroup.step, self._groups), strict=True)
        for group, ended, figures in zip(self._groups, over, sums, strict=True):
            if figures[0]:
                self.record.add(group.matchup, figures)
            if group.crowd:
                group.crowd.note_step(ended)
        self._step_seconds.append(time.perf_counter() - began)
        return np.concatenate(gains).ravel(), np.concatenate(over).repeat(2)

    def score(self, opponent: str = DEFAULT) -> dict[str, float]:
        """Over the latest fights against a script or a `Rival`."""
        return self.record.score(opponent)
