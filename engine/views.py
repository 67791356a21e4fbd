"""A fight's arrays under their names: each combatant, and who is in, down and out."""

import functools
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from affray.rules.bands import node_of
from affray.rules.conditions import LASTING
from affray.rules.edits import named_fields
from affray.rules.errors import AffrayError
from affray.rules.fight import Fight, has_body, is_asked, on_grid
from affray.rules.percentile.sheet import rating
from affray.rules.terms import Fate
from affray.scenarios import Arena
from affray.scenarios.lineup import numbered
from affray.scenarios.schema import RULESETS

ROSTER = {
    "in": (Fate.ACTIVE, Fate.STANDING, Fate.COMING, Fate.UNSEEN),
    "down": (Fate.DOWN, Fate.DYING, Fate.DEAD),
    "out": (Fate.ESCAPED, Fate.SURRENDERED),
}
NUMBERS = {name for ruleset in RULESETS.values() for name in named_fields(ruleset.fight)}  # type: ignore[arg-type]


def roster_of(arena: Arena, fight: Fight, side: int) -> dict[str, list[int]]:
    """Who is in, who is down and who is out."""
    fates = fight.units["fate"].tolist()
    return {
        state: [i for i in arena.members[side] if fates[i] in which]
        for state, which in ROSTER.items()
    }


def labels_of(arena: Arena, fight: Fight) -> list[str]:
    """A name for each combatant that nobody else in this fight has."""
    roles, sheets = fight.units["role"].tolist(), arena.sheets
    names = (tuple(sheets[roles[i]].name or arena.agents[i] for i in m) for m in arena.members)
    return list(_labels(arena.sides, *names))


@functools.lru_cache(maxsize=64)
def _labels(sides: tuple[str, str], *names: tuple[str, ...]) -> list[str]:
    own = [numbered(side) for side in names]
    labels = []
    for s, side in enumerate(sides):
        foes_names, foes_labels = set(names[1 - s]), set(own[1 - s])
        labels += [
            f"{label} ({side})" if name in foes_names or label in foes_labels else label
            for name, label in zip(names[s], own[s], strict=True)
        ]
    return numbered(labels)  # somebody may be named "Orc (foes)"


class CombatantView:
    """One combatant's numbers, read live from the fight. `stats()` lists them."""

    def __init__(self, arena: Arena, fight: Fight, index: int) -> None:
        self._arena, self._fight, self.index = arena, fight, index
        self._unit = fight.units[index]
        self.agent = arena.agents[index]
        self.side = arena.sides[index in arena.members[1]]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.agent} {self.name!r} {self.fate}>"

    @property
    def sheet(self) -> Any:
        """The sheet that it drew for this fight, as the scenario wrote it."""
        return self._arena.sheets[self._unit["role"]]

    @property
    def name(self) -> str:
        return self.sheet.name or self.agent

    @property
    def fate(self) -> str:
        return Fate(self._unit["fate"]).word

    @property
    def active(self) -> bool:
        return bool(self._unit["active"])

    @property
    def deciding(self) -> bool:
        return bool(is_asked(self._fight, self.index))

    @property
    def at(self) -> tuple[int, int]:
        """Its (column, row). For a runner this is the anchor."""
        return self._arena.point(self._unit["cell"])

    @property
    def on_grid(self) -> bool:
        return bool(on_grid(self._unit))

    @property
    def running(self) -> bool:
        return bool(has_body(self._unit) and self._unit["band"])

    @property
    def gap(self) -> int:
        """How many bands it is from the grid."""
        return int(self._unit["band"])

    @property
    def band_name(self) -> str:
        """Of its node on the band graph."""
        return self._arena.band_graph.nodes[node_of(self._fight, self.index)]["name"]

    @property
    def health(self) -> int:
        return int(self._unit["health"])

    @health.setter
    def health(self, value: int) -> None:
        """Only what needs nothing to follow from it. A Mesa `Combatant` can be set to more."""
        most = int(self._unit["max_health"])
        if not self.active or value not in range(1, most + 1):
            raise AffrayError(f"{self.agent}: only an active one's health can be set, to 1-{most}.")
        self._unit["health"] = value

    @property
    def conditions(self) -> Mapping[str, int | None]:
        """The rounds left of each that it has, or None for one that lasts until cured."""
        fight: Any = self._fight
        names = self._arena.conditions
        timers = fight.timers.reshape(-1, len(names))[self.index].tolist() if names else ()
        held = zip(names, timers, strict=True)
        return MappingProxyType({name: None if n == LASTING else n for name, n in held if n})

    @property
    def skills(self) -> Mapping[str, int]:
        """Empty under R.A.W."""
        unit, numbers = self._unit, self._arena.skills
        return MappingProxyType(
            {s: int(rating(unit, unit["skills"][k])) for s, k in numbers.items()}
        )

    def stats(self) -> dict[str, int]:
        return {name: int(self._unit[name]) for name in self._fight.seen}

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> int: ...


def _stat(name: str) -> property:
    def read(view: CombatantView) -> int:
        if name not in view._unit.dtype.fields:
            raise AttributeError(f"A {view._fight.ruleset} combatant has no {name!r}.")
        return int(view._unit[name])

    return property(read)


for _name in NUMBERS:
    if not hasattr(CombatantView, _name):
        setattr(CombatantView, _name, _stat(_name))
