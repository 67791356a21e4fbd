"""One fight, told as it goes."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from affray.policies.match import Match
from affray.policies.names import Policies, name_of, script_of
from affray.rules.play import seed_number
from affray.scenarios import Arena, ScenarioLike
from affray.viewer.board import describe_recovery, describe_rosters, draw_fight
from affray.viewer.narration import Narrator


class Fight:
    def __init__(self, scenario: ScenarioLike, policies: Policies = None, seed: int | None = None):
        self.match = Match(Arena(scenario), policies, record=True)
        self.seed = int(seed_number(seed))
        self.lines: list[str] = []

    def narrate(self) -> Iterator[list[str]]:
        """Play it, yielding lines round by round, and before a person might be asked to decide."""
        for lines in self._play():
            self.lines += lines
            if lines:
                yield lines

    def _play(self) -> Iterator[list[str]]:
        match, arena = self.match, self.match.arena
        match.reset(self.seed)
        sides = [f"{s} ({name_of(p)})" for s, p in zip(arena.sides, match.policies, strict=True)]
        title = f"{arena.scenario.name}, seed {self.seed}: {' against '.join(sides)}"
        yield [title, "", *draw_fight(arena, match.fight)]
        narrator = Narrator(arena, match.fight)
        watched = [s for s, policy in enumerate(match.policies) if not script_of(policy)]
        while not match.over:
            number = match.round
            match.step()
            if match.round != number or any(match.asked(side) for side in watched):
                yield narrator.tell(match.events)
                match.events.clear()
        yield narrator.tell(match.events)
        yield ["", *describe_rosters(arena, match.fight), *describe_recovery(arena, match.fight)]

    def as_dict(self) -> dict[str, Any]:
        outcome = self.match.outcome
        return {
            "scenario": self.match.arena.scenario.name,
            "seed": self.seed,
            **(asdict(outcome) if outcome else {}),
            "narration": self.lines,
        }
