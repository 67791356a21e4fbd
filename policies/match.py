"""One fight, driven from Python by a policy for each side."""

import functools
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

import numpy as np

from affray.policies.decision import Action, Decision
from affray.policies.difficulty import Weakened, at_its_best, spoil
from affray.policies.names import DEFAULT, SCRIPTS, Policies, Resolved, by_side, script_of
from affray.policies.plans import Orders
from affray.policies.scripted.scripts import Script, run_script
from affray.rules import dice, events, play
from affray.rules.actions import target_of
from affray.rules.errors import AffrayError
from affray.rules.fight import Fight
from affray.rules.positions import position_of
from affray.rules.terms import NOBODY
from affray.scenarios import Arena
from affray.viewer.narration import standing_declarations
from affray.viewer.status import CombatantView, Outcome, outcome_of


class Match:
    """With `record`, `events` holds everything that has happened since the last reset."""

    def __init__(self, arena: Arena, policies: Policies = None, record: bool = False) -> None:
        self.arena, self.recording = arena, record
        self.fight = arena.new_fight(events=16 * len(arena.agents) if record else 0)
        chosen = by_side(arena, policies)
        self.policies: list[Resolved] = [chosen.get(s, SCRIPTS[DEFAULT]) for s in range(2)]
        self.events: list[SimpleNamespace] = []
        self.seeded = False
        self.seat(())

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name not in ("views", "_listed")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.seat(self.outside)

    @property
    def scripted(self) -> bool:
        return all(map(script_of, self.policies))

    def seat(self, outside: Sequence[int]) -> None:
        """Leave these combatants' choices to the caller. The policies decide for the rest."""
        self.outside: Sequence[int] = outside
        self.fight.outside[:] = False
        self.fight.outside[list(outside)] = True
        for side, policy in enumerate(self.policies):
            needed = not self.fight.outside[self.arena.members[side]].all()
            self.fight.scripts[side] = script_of(policy) if needed else Script.NONE
            if isinstance(orders := at_its_best(policy), Orders):
                orders.install(self.fight)

    def equip(self, batch: Fight) -> Fight:
        """Give other fights the same seating and scripts."""
        for name in ("outside", "scripts", "orders"):
            getattr(batch, name)[:] = getattr(self.fight, name)
        return batch

    def sibling(self) -> "Match":
        """Another fight between the same policies."""
        other = object.__new__(Match)
        other.__setstate__(self.__getstate__() | {"fight": self.fight.copy(), "events": []})
        return other

    @functools.cached_property
    def views(self) -> list[CombatantView]:
        return [CombatantView(self.arena, self.fight, i) for i in range(len(self.arena.agents))]

    @property
    def round(self) -> int:
        return int(self.fight.head["round"])

    @property
    def over(self) -> bool:
        return bool(self.fight.head["ending"])

    @property
    def outcome(self) -> Outcome | None:
        return outcome_of(self.arena, self.fight)

    def reset(self, seed: int | None = None, number: int = 0) -> None:
        """Start run `number` of a seed. With no seed, go on to the run's next fight."""
        if seed is not None or not self.seeded:
            play.reseed(self.fight, seed, number)
            self.seeded = True
        self.events = []
        self.run(play.start)

    def stand_at(self, position: np.ndarray) -> None:
        """Go on from a snapshot's position, with this fight's dice."""
        position_of(self.fight)[:] = position
        self.events = standing_declarations(self.fight) if self.recording else []

    def asked(self, side: int) -> list[int]:
        """The members who must decide now."""
        return self._listed[: play.list_asked(self.fight, side, self._listed)].tolist()

    @functools.cached_property
    def _listed(self) -> np.ndarray:
        return np.zeros(len(self.arena.agents), np.int64)

    def observe(self, first: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        observations = np.empty((count, len(self.arena.observation_names)), np.float32)
        masks = np.empty((count, len(self.arena.action_names)), np.int8)
        play.observe(self.fight, first, observations, masks)
        return observations, masks

    def legal(self, i: int) -> list[str]:
        names = self.arena.action_names
        return [names[action] for action in self.observe(i, 1)[1][0].nonzero()[0].tolist()]

    def target(self, i: int, action: Action) -> int | None:
        """Whom an action's slot means for combatant i."""
        number = self.arena.action_number(action, self.arena.agents[i])
        if self.arena.sizes.crowd:
            self.observe(i, 1)  # which brings its slots up to date
        target = target_of(self.fight, i, number)
        return None if target == NOBODY else int(target)

    def declare(self, side: int, skip: Container[int] = ()) -> None:
        """Have the side's policy write its choices. Those for `skip` will not be used."""
        policy = self.policies[side]
        self._ask(at_its_best(policy), side, skip)
        if isinstance(policy, Weakened):
            spoil(self.fight, side, float(policy.difficulty))

    def _ask(self, policy: Any, side: int, skip: Container[int]) -> None:
        if isinstance(policy, Script | Orders):
            run_script(self.fight, side, int(script_of(policy)))
            return
        asked = [i for i in self.asked(side) if i not in skip and not self.fight.outside[i]]
        if not asked:
            return
        agents = [self.arena.agents[i] for i in asked]
        actions: Any = policy(Decision(self, side, asked))
        if isinstance(actions, Mapping) and actions.keys() == set(agents):
            actions = [actions[agent] for agent in agents]
        listed = isinstance(actions, Sequence | np.ndarray) and not isinstance(actions, str)
        if not listed or len(actions) != len(asked):
            raise AffrayError(
                f"The policy of {self.arena.sides[side]} returned {actions!r:.80}. Return one"
                f" action for each of {', '.join(agents[:8])}: a list, or a dict by agent."
            )
        for i, agent, action in zip(asked, agents, actions, strict=True):
            self.fight.choices[i] = self.arena.action_number(action, agent)

    def resolve(self, rolls: Sequence[int] | None = None) -> None:
        """Carry out the choices. `rolls` gives each die's face, in the order of need."""
        self.run(play.step, rolls=rolls)

    def step(self) -> None:
        self.declare(0)
        self.declare(1)
        self.resolve()

    def play_around(self, actions: Mapping[int, int]) -> list[int]:
        """Play any actions from outside, and go on until someone outside is asked or it is over.

        Returns those whose actions were masked.
        """
        choices, masked = self.fight.choices, []
        if actions and not self.over:
            choices[list(actions)] = list(actions.values())
            self.step()
            masked = [i for i, action in actions.items() if choices[i] != action]
        while not self.over and not self.fight.outside[self.asked(0) + self.asked(1)].any():
            self.step()
        return masked

    def run(
        self, entry: Callable[..., Any], *arguments: Any, rolls: Sequence[int] | None = None
    ) -> Any:
        """Call a compiled entry on the fight, and keep its events."""
        fight = self.fight
        if rolls is None and not self.recording:
            return entry(fight, *arguments)
        before = fight.block.copy()
        while True:
            fight.work["events"] = 0
            with nullcontext() if rolls is None else dice.given(fight, rolls):
                result = entry(fight, *arguments)
            if fight.work["events"] <= len(fight.events):
                self.events += events.drain(fight)
                return result
            # The dice are in the state, so the step plays out the same with more room.
            fight.regrow("events", 2 * int(fight.work["events"]))
            fight.block[:] = before
