"""What a side does now, in a fight that is being played somewhere else."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from affray.engine.match import Match
from affray.experiments.common.setting import Setting
from affray.experiments.options import best_options
from affray.policies.human import refuse_human
from affray.policies.names import DEFAULT, PolicyLike, name_of
from affray.policies.players import new_match
from affray.rules.actions import move_goal
from affray.rules.errors import AffrayError
from affray.rules.play import allows, seed_number
from affray.scenarios import Arena, ScenarioLike
from affray.scenarios.snapshot import Snapshot, SnapshotLike, new_stage
from affray.viewer.phrases import Phrases


@dataclass(frozen=True)
class Choices:
    """`actions` has, by agent, the `action`, its `target` and where it moves `to`, and `words`.

    `options`, if asked for, has each agent's best actions, with a `chance`, `value` and `timeouts`.
    """

    side: str
    policy: str
    seed: int
    round: int
    actions: dict[str, dict[str, Any]]
    options: dict[str, list[dict[str, Any]]] | None = None

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}


class Commander:
    """A side's policy, loaded once and asked many times.

    A policy class keeps its instance, and scouts remember where they have looked, until a snapshot
    goes back to an earlier round.
    """

    def __init__(self, scenario: ScenarioLike, side: str, policy: PolicyLike = DEFAULT) -> None:
        self.arena = Arena(scenario)
        self._side = self.arena.side_number(side)
        self._match = new_match(self.arena, {side: policy})
        self._stage, self._round = new_stage(self.arena), math.inf

    def forget(self) -> None:
        """The next snapshot is of another fight."""
        self._round = math.inf

    def decide(
        self, snapshot: SnapshotLike | Mapping[str, Any], seed: int | None = None, why: bool = False
    ) -> Choices:
        """From a snapshot, or from a dict of its keys other than `format` and `scenario`."""
        arena, match, side = self.arena, self._match, self._side
        if isinstance(snapshot, Mapping):
            snapshot = Snapshot(arena.scenario, snapshot, "the snapshot")
        snapshot = Snapshot.load(snapshot)
        players, position = match.players, snapshot.position(arena, stage=self._stage)
        scouted = match.fight.progress.copy()
        match.reset(seed := int(seed_number(seed)))
        match.stand_at(position)
        if match.round >= self._round:  # the same fight goes on
            match.players = players
            if arena.sizes.viewers:
                match.fight.progress[:] = scouted
        self._round = match.round
        if not (asked := match.asked(side)):
            waiting = ", ".join(arena.agents[i] for i in match.asked(1 - side)[:8])
            raise AffrayError(
                f"{snapshot.source}: {arena.sides[side]} has nothing to decide now. The fight is"
                f" waiting for {waiting or 'nobody: it ends before anyone can act'}."
            )
        if why:
            refuse_human(match.policies[side])
        before = match.sibling() if why else match
        match.declare(side)
        actions, options = dict[str, Any](), dict[str, Any]()
        for group in match.by_knowledge(asked):
            known = match.as_known_to(group[0])  # even a label can tell of an unseen namesake
            phrases = Phrases(arena, known.fight)
            chosen = {i: match.fight.choices.item(i) for i in group}
            chosen = {i: a * allows(known.fight, i, a) for i, a in chosen.items()}  # or it holds
            actions |= {
                arena.agents[i]: self._describe(known, i, a, phrases) for i, a in chosen.items()
            }
            if why:
                weighed = best_options(
                    before.as_known_to(group[0], before.players), side, chosen, seed
                )
                for i, own in weighed.items():
                    options[arena.agents[i]] = [
                        option._asdict() | self._describe(known, i, option.action, phrases)
                        for option in own
                    ]
        policy = name_of(match.policies[side])
        return Choices(arena.sides[side], policy, seed, match.round, actions, options or None)

    def _describe(self, known: Match, i: int, action: int, phrases: Phrases) -> dict[str, Any]:
        arena, fight = self.arena, known.fight
        target, moves = known.target(i, action), fight.actions[action]["moves"]
        return {
            "action": arena.action_names[action],
            "target": None if target is None else arena.agents[target],
            "to": list(arena.point(move_goal(fight, i, action))) if moves else None,
            "words": phrases.intent(fight, i, action),
        }


def side_to_ask(snapshot: Snapshot) -> str:
    """The one that the fight is waiting for, or the second if both."""
    match = Setting(snapshot).example()
    return match.arena.sides[1 if match.asked(1) else 0]


def decide(
    snapshot: SnapshotLike,
    side: str | None = None,
    policy: PolicyLike = DEFAULT,
    seed: int | None = None,
    why: bool = False,
) -> Choices:
    """With no side, it is the one that the fight is waiting for, or the second if both."""
    snapshot = Snapshot.load(snapshot)
    side = side_to_ask(snapshot) if side is None else side
    return Commander(snapshot.scenario, side, policy).decide(snapshot, seed, why)
