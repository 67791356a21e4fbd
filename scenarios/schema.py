"""A whole scenario, under either rule set."""

import functools
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, TypeAdapter, ValidationInfo, field_validator, model_validator

from affray.rules.census import MAX_SIDE
from affray.rules.extended import MAX_CONDITIONS
from affray.rules.terms import MAX_ROUNDS, MAX_THINGS
from affray.scenarios.chase import Chase
from affray.scenarios.fields import (
    BY_KEYWORD,
    STORED,
    TYPED,
    Label,
    Table,
    at_most,
    check_format,
    choice,
    keyword,
    look_up,
    whole,
)
from affray.scenarios.ground import BY_SYMBOL, MAX_GROUNDS, Symbol
from affray.scenarios.maps import Map
from affray.scenarios.options import Options
from affray.scenarios.placement import place
from affray.scenarios.plans import Plan, orders_by_member
from affray.scenarios.ranks import field_size
from affray.scenarios.rulesets import RULESETS
from affray.scenarios.sheets import Keyword, SheetError
from affray.scenarios.sides import Side, Thing

FORMAT = 1


@functools.cache
def _reader(ruleset: str, field: str) -> TypeAdapter[Any]:
    _, member, rules, _, condition, ground = RULESETS[ruleset]
    shapes: dict[str, Any] = {
        "rules": rules,
        "sides": tuple[Side[member], ...],  # type: ignore[valid-type]
        "conditions": Annotated[Mapping[Keyword, condition], BY_KEYWORD],  # type: ignore[valid-type]
        "ground": Annotated[Mapping[Symbol, ground], BY_SYMBOL],  # type: ignore[valid-type]
    }
    return TypeAdapter(shapes[field])


class Scenario(Table, Options):
    """A distribution of fights. It takes the same names and values as a scenario file."""

    elsewhere = dict.fromkeys(
        (key for ruleset in RULESETS.values() for key in ruleset.rules.model_fields),
        "under [rules]",
    )
    format: Annotated[int, whole(1, 999)] = FORMAT
    ruleset: Annotated[str, choice(*RULESETS)]
    name: Label = "scenario"
    description: Label = ""
    max_rounds: Annotated[int, whole(1, MAX_ROUNDS)] = 60
    rules: Any = Field(default={}, validate_default=True)
    map: Map
    things: Annotated[tuple[Thing, ...], at_most(MAX_THINGS)] = ()
    sides: Annotated[Any, at_most(2)]
    plans: tuple[Plan, ...] = ()
    conditions: Annotated[Any, at_most(MAX_CONDITIONS)] = {}  # noqa: RUF012
    ground: Annotated[Any, at_most(MAX_GROUNDS)] = {}  # noqa: RUF012
    chase: Chase | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, dict):
            check_format(data.get("format", FORMAT), FORMAT)  # before any key that it has added
        return data

    @field_validator("rules", "sides", "conditions", "ground")
    @classmethod
    def _by_ruleset(cls, value: Any, info: ValidationInfo) -> Any:
        if "ruleset" not in info.data:
            return value  # the mistake in `ruleset` is the one to report
        reader = _reader(info.data["ruleset"], info.field_name)
        return reader.validate_python(value, context=info.context or STORED)

    @model_validator(mode="after")
    def _fits_together(self, info: ValidationInfo) -> Self:
        if len(self.sides) != 2:
            raise ValueError(f"sides: there are {len(self.sides)}, and a fight has exactly two.")
        if keyword(self.sides[0].name) == keyword(self.sides[1].name):
            raise ValueError(f"sides: both are named {self.sides[0].name!r}. Rename one.")
        if self.sides[0].mirror:
            raise ValueError("sides[0].mirror: only the second side can mirror the other.")
        for s, side in enumerate(self.sides):
            if (count := sum(member.count for member in side.members)) > MAX_SIDE:
                raise ValueError(f"sides[{s}]: it has {count} members. The most is {MAX_SIDE}.")
            if side.members and not any(member.starts_conscious for member in side.members):
                raise ValueError(f"sides[{s}]: nobody is sure to start above 0 `hp`.")
        if self.ruleset != "raw" and any(thing.damage for thing in self.things):
            raise ValueError("things: only R.A.W has weapons on the map. Use prizes here.")
        if self.rules.holds_field:
            look_up(self.rules.holds_field, self.side_names, "a side, for rules.holds_field")
        if self.map.apart:
            object.__setattr__(self, "map", self.map.sized(field_size(self)))
        self._check_options(info.context == TYPED)
        try:
            self.rules.switches(self.new_index(), self.sheets)
        except SheetError as error:
            raise ValueError(f"{self._place_of(error.role, error.key)}: {error}") from None
        place(self)
        for p, plan in enumerate(self.plans):
            try:
                orders_by_member(self, plan)
                if keyword(plan.name) in (keyword(other.name) for other in self.plans[:p]):
                    raise ValueError("another plan has this name. Rename one.")
            except ValueError as error:
                raise ValueError(f"plans[{p}] ({plan.name!r}): {error}") from None
        return self

    def __reduce__(self) -> Any:
        # `Side[RawMember]` has no name that pickle could import.
        return _rebuild, (self.model_dump(exclude_unset=True),)

    @property
    def first_able(self) -> int:
        """The first combatant who is sure to start, or else to arrive, able to act."""
        members = (member for member in self.sides[0].members for _ in range(member.count))
        return min((m.arrives, i) for i, m in enumerate(members) if m.starts_conscious)[1]

    def replace(self, **changes: Any) -> Scenario:
        """A validated copy with some top-level values changed."""
        return Scenario(**self.model_dump(exclude_unset=True) | changes)


def as_first_released(data: Any) -> Any:
    """A stored scenario as it was played. Only the first release left out `firearm`: for false."""
    if isinstance(data, list):
        return [as_first_released(item) for item in data]
    if not isinstance(data, dict):
        return data
    data = {key: as_first_released(value) for key, value in data.items()}
    if isinstance(data.get("ranged"), dict) and "dex" in data:
        data["ranged"].setdefault("firearm", False)
    return data


def _rebuild(data: dict[str, Any]) -> Scenario:
    return Scenario(**data)
