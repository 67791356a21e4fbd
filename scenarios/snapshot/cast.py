"""The names that a snapshot has for a fight's combatants, sheets and cells."""

from typing import Any, NamedTuple

from affray.rules.errors import AffrayError, suggestion
from affray.rules.fight import fate_of
from affray.rules.terms import NOBODY, Fate
from affray.scenarios.arena import Arena
from affray.scenarios.maps import open_cell


def require(condition: Any, place: str, cause: str) -> None:
    if not condition:
        raise AffrayError(f"{place}: {cause}")


def given(value: Any, default: Any) -> Any:
    return default if value is None else value


class Spawn(NamedTuple):
    """A row of the arena's table, in plain numbers."""

    unit: int
    twin: int
    first_role: int
    roles: int
    first_cell: int
    cells: int


class Cast:
    def __init__(self, arena: Arena, fight: Any) -> None:
        self.arena, self.fight = arena, fight
        rows = arena.tables["spawns"]
        self.spawns = {row.unit: row for row in map(Spawn._make, rows[[*Spawn._fields]].tolist())}
        self.round = int(fight.head["round"])
        self.ground = arena.scenario.map.ground()

    def agent(self, i: int) -> str | None:
        return None if i == NOBODY else self.arena.agents[i]

    def number(self, agent: str, place: str) -> int:
        if agent not in self.arena.agent_numbers:
            fix = suggestion(agent, self.arena.agents)
            raise AffrayError(f"{place}: {agent!r:.60} is not an agent here. {fix}")
        return self.arena.agent_numbers[agent]

    def arrives(self, i: int) -> int:
        return int(self.fight.enrolled[i]["arrives"]) if self.arena.features else 1

    def present(self, agent: str, place: str) -> int:
        i = self.number(agent, place)
        arrived = self.arrives(i) <= self.round
        require(arrived, place, f"{agent} has yet to arrive. Leave it out.")
        return i

    def foe(self, i: int, agent: str | None, place: str) -> int:
        if agent is None:
            return NOBODY
        j, first = self.present(agent, place), self.arena.members[0]
        require((i in first) != (j in first), place, f"{agent} is on its own side. Name a foe.")
        return j

    def place(self, i: int, key: str) -> str:
        return f"combatants.{self.arena.agents[i]}.{key}"

    def mistake(self, i: int, key: str, cause: str) -> AffrayError:
        return AffrayError(f"{self.place(i, key)}: {cause}")

    def fate(self, i: int) -> Fate:
        return Fate(fate_of(self.fight.units[i]))

    def spawn(self, i: int) -> Spawn:
        twin = self.spawns[i].twin
        return self.spawns[i if twin == NOBODY else twin]

    def sheet_key(self, i: int, role: int) -> dict[str, int]:
        """Nothing, unless it has several sheets to draw from."""
        spawn = self.spawn(i)
        return {"sheet": int(role - spawn.first_role)} if spawn.roles > 1 else {}

    def role(self, i: int, sheet: int, place: str) -> int:
        spawn = self.spawn(i)
        if sheet >= spawn.roles:
            raise AffrayError(f"{place}: use a number from 0 to {spawn.roles - 1}.")
        return spawn.first_role + sheet

    def cell(self, point: tuple[int, int], place: str) -> int:
        open_cell(self.ground, point, place)
        return self.arena.cell(*point)
