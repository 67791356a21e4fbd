"""What R.A.W adds to a snapshot: offers, open declarations and the reply."""

from typing import Any

import numpy as np

from affray.rules.fight import begin
from affray.rules.fog import unveil, veil
from affray.rules.legality import is_legal
from affray.rules.play import begin_at_once
from affray.rules.raw.lunges import wield
from affray.rules.raw.rounds import await_answer
from affray.rules.raw.surrender import awaits_reply
from affray.rules.terms import Fate, Phase
from affray.scenarios.arena import Arena
from affray.scenarios.snapshot.cast import given, require
from affray.scenarios.snapshot.schema import RAW_FATES, RawMoment, RawStanding
from affray.scenarios.snapshot.stage import Stage

_MOST_MET = 2000  # which take a megabyte or so
_FORMAT_1 = (
    "name sheet fate at health gap max_health brawn reflex wits speed ward uses aim grappled"
    " offered disarmed declared"
)


class RawStage(Stage):
    moment, standing, fates, format_1 = RawMoment, RawStanding, RAW_FATES, (*_FORMAT_1.split(),)

    def __init__(self, arena: Arena, fight: Any) -> None:
        super().__init__(arena, fight)
        self._met: dict[tuple[Any, ...], np.ndarray] = {}

    def describe_decision(self) -> dict[str, Any]:
        return {"phase": Phase(self.fight.head["phase"]).word}

    def describe_combatant(self, i: int) -> dict[str, Any]:
        action = self.fight.units[i]["declared"]
        declared = {"declared": self.arena.action_names[action]} if action else {}
        return super().describe_combatant(i) | declared

    def _arrange_combatant(self, i: int, standing: RawStanding) -> None:
        """Under the plain rules its numbers follow from its own keys, and mostly it only moves."""
        if self.arena.features or standing.conditions is not None or standing.memory:
            return super()._arrange_combatant(i, standing)
        units, keys = self._rows[0], (i, *(vars(standing) | {"at": None}).values())
        if (numbers := self._met.get(keys)) is not None:
            units[i] = numbers
            return
        super()._arrange_combatant(i, standing)
        if len(self._met) == _MOST_MET:
            self._met.clear()
        self._met[keys] = units[i].copy()

    def arrange_sheet(self, i: int, standing: RawStanding) -> None:
        unit = self._units[i]
        super().arrange_sheet(i, standing)
        if (health := standing.health) is None:
            health = min(unit["health"], unit["max_health"])
        unit["max_health"] = standing.max_health or max(unit["max_health"], health)
        fate = self.read_fate(i, standing, "active" if health else "dead")
        unit["fate"], unit["health"] = int(fate), 0 if fate == Fate.DEAD else health
        if standing.offered and standing.disarmed is False:
            cause = "whoever has `offered` to surrender is disarmed. Write true."
            raise self.mistake(i, "disarmed", cause)
        unit["disarmed"] = bool(standing.disarmed or standing.offered)

    def take(self, i: int, t: int) -> None:
        super().take(i, t)
        wield(self.fight.units[i], self.fight.things[t])

    def arrange_decision(self, moment: RawMoment, standings: list[RawStanding]) -> None:
        fight = self.fight
        (begin_at_once if self.arena.sizes.crowd else begin)(fight)  # a few need no compiler
        opening = Phase(fight.head["phase"])
        phase = Phase[given(moment.phase, opening.word).upper()]
        answering = opening == Phase.DECLARE_OPENLY and phase == Phase.DECLARE
        for i, standing in enumerate(standings):
            if standing.declared == "hold":
                continue
            place = self.place(i, "declared")
            if action := self.arena.action_number(standing.declared, place):
                cause = 'a declaration stands only with open declarations, in the phase "declare".'
                require(answering, place, cause)
                cause = f'it could not have declared {standing.declared!r} here. Write "hold".'
                veil(fight, i)
                require(is_legal(fight, i, action), place, cause)
                unveil(fight)
                fight.units[i]["declared"] = action
        if answering:
            await_answer(fight)
        elif phase == Phase.REPLY:
            cause = "a reply needs all who are active on just one side to have `offered`."
            require(awaits_reply(fight), "phase", cause)
        else:
            require(phase == opening, "phase", 'declarations are blind here. Write "declare".')
