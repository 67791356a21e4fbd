"""The two sides of a scenario, and the things that they fight over."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from affray.rules.census import MAX_SIDE
from affray.rules.terms import SCORED
from affray.scenarios.fields import (
    BY_KEYWORD,
    MAX_MAP,
    Label,
    Point,
    Table,
    Zone,
    at_most,
    choice,
    distance,
    look_up,
    whole,
)
from affray.scenarios.placement import MIRRORS
from affray.scenarios.raw import Damage
from affray.scenarios.sheets import from_library, library

Worth = Annotated[float, Field(ge=-100, le=100)]
FateName = Annotated[str, choice(*(fate.word for fate in SCORED))]


class Thing(Table):
    """A prize has a `worth`. A weapon has a `damage`, and a `range` if it is not for melee."""

    name: Label
    at: Point
    worth: Worth = 0.0
    damage: Damage = 0
    range: Annotated[int, whole(1, MAX_MAP)] = 0

    @classmethod
    def expand(cls, data: Any) -> Any:
        if not isinstance(data, dict) or "weapon" not in data:
            return data
        gear = library("raw")
        name = look_up(data.pop("weapon"), [*gear["melee"], *gear["ranged"]], "a library weapon")
        return from_library("raw", "melee" if name in gear["melee"] else "ranged", name) | data

    @model_validator(mode="after")
    def _is_something(self) -> Self:
        if not self.damage and (self.range or not self.worth):
            raise ValueError("give it a `worth` to make a prize, or a `damage` to make a weapon.")
        return self


class Side[MemberType](Table):
    elsewhere = {"holds_field": 'under [rules], as holds_field = "the side\'s name"'}  # noqa: RUF012
    name: Label
    members: Annotated[tuple[MemberType, ...], at_most(MAX_SIDE)] = ()
    mirror: Annotated[str, choice(*MIRRORS)] | None = None
    zone: Zone | None = None
    unaware: bool = False
    notice: Annotated[int, distance(0, 32)] = 3
    malice: Worth = 1.0
    worths: Annotated[Mapping[FateName, Worth], BY_KEYWORD] = {}
    damage_reward: Worth = 0.0
    quarter: bool = True
    round_cost: Worth = 0.0

    @property
    def zero_sum(self) -> bool:
        """Its reward is its own score less the other side's, and nothing else."""
        return self.malice == 1 and not self.damage_reward

    @model_validator(mode="after")
    def _has_members(self) -> Self:
        if bool(self.members) == bool(self.mirror):
            raise ValueError("give it either [[sides.members]] or, on the second side, a `mirror`.")
        return self
