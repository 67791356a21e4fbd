"""What the two rule sets' sheets share: the library, cards, placement and archetypes."""

import functools
import tomllib
from collections.abc import Iterator, Mapping
from importlib import resources
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, PlainValidator, create_model, model_validator
from pydantic import Field as Bounds

from affray.rules.census import MAX_SIDE
from affray.rules.effects import Effect
from affray.rules.extended import MAX_CONDITIONS
from affray.rules.fields import Field
from affray.rules.kinds import kinds_of
from affray.rules.terms import MAX_ROUNDS
from affray.scenarios.fields import (
    LISTED,
    MAX_MAP,
    Label,
    Point,
    Spread,
    Table,
    Zone,
    at_most,
    choice,
    ends,
    keyword,
    keywords,
    look_up,
    spread,
    whole,
)
from affray.scenarios.notation import Dice

MAX_ARCHETYPES = 32
MAX_USES = 99
MAX_RADIUS = 12

Keyword = Annotated[Label, AfterValidator(keyword)]
ConditionNames = Annotated[tuple[Keyword, ...], at_most(MAX_CONDITIONS), LISTED]


@functools.cache
def library(ruleset: str) -> dict[str, dict[str, Any]]:
    """By shelf (creature, melee, card, condition, ground and so on) and then by name."""
    path = resources.files(__package__) / "library" / f"{ruleset}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def from_library(ruleset: str, shelf: str, name: Any) -> dict[str, Any]:
    entries = library(ruleset)[shelf]
    found = look_up(name, entries, f"in the {shelf} library")
    return {"name": found.title() if shelf == "creature" else found, **entries[found]}


class Gear(Table):
    """Written out, or just the name of an entry in the library."""

    ruleset: ClassVar[str]
    shelf: ClassVar[str]
    name: Label = ""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return from_library(cls.ruleset, cls.shelf, data) if isinstance(data, str) else data


class Weapon(Gear):
    inflicts: ConditionNames = ()


class Card(Weapon):
    shelf = "card"
    name: Label
    effect: Annotated[str, choice(*(effect.word for effect in Effect if effect))]
    uses: Annotated[int, whole(0, MAX_USES)] = 1  # a roster keeps a card that is spent
    range: Annotated[int, whole(0, MAX_MAP)] = 1
    radius: Annotated[int, whole(1, MAX_RADIUS)] = 1
    cures: ConditionNames = ()

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if "radius" in self.model_fields_set and self.effect != "blast":
            raise ValueError(f"only a blast has a `radius`, and this is a {self.effect}.")
        if self.dice().highest <= 0 and not self.inflicts and not self.cures:
            raise ValueError("it does nothing. Give it an `amount`, or add `inflicts` or `cures`.")
        if both := set(self.inflicts) & set(self.cures):
            raise ValueError(f"it both inflicts and cures {min(both)!r}. Keep one.")
        return self

    def dice(self) -> Dice:
        raise NotImplementedError

    def skill_number(self, index: Index) -> int:
        raise NotImplementedError


class Index:
    """Numbers the dice and the skills of a scenario as its sheets are compiled."""

    def __init__(self, rolled: Mapping[str, str] | None = None) -> None:
        self.rolled = rolled or {}  # skills that no sheet's gear calls for, and where each is named
        self.dice: dict[Dice, int] = {}
        self.skills: dict[str, int] = {}

    def roll(self, dice: Dice) -> int:
        return self.dice.setdefault(dice, len(self.dice))


class SheetError(ValueError):
    """A mistake in a key of `sheets[role]` that shows only beside the other sheets."""

    def __init__(self, role: int, key: str, cause: str) -> None:
        super().__init__(cause)
        self.role, self.key = role, key


class Sheet(Table):
    """One combatant's numbers. `creature` starts from an entry in the bestiary."""

    ruleset: ClassVar[str]
    required: ClassVar[tuple[str, ...]]
    name: Label = ""
    cards: tuple[Any, ...] = ()
    conditions: ConditionNames = ()
    immune: ConditionNames = ()

    @classmethod
    def expand(cls, data: Any) -> Any:
        data = {"creature": data} if isinstance(data, str) else data
        if not isinstance(data, dict):
            return data
        if "creature" not in (data := cls.converted(data)):
            return data
        base = from_library(cls.ruleset, "creature", data.pop("creature"))
        if "worth" not in cls.model_fields:  # it is a member's, whichever archetype is drawn
            base.pop("worth", None)
        if isinstance(data.get("skills"), Mapping):
            data["skills"] = base.get("skills", {}) | keywords(data["skills"])
        return base | data

    @classmethod
    def converted(cls, data: dict[str, Any]) -> dict[str, Any]:
        """The sheet's own keys in this rule set's units, before a creature's are added."""
        return data

    @model_validator(mode="after")
    def _complete(self) -> Self:
        missing = [key for key in self.required if key not in self.model_fields_set]
        if missing and not getattr(self, "one_of", ()):
            raise ValueError(f"`{missing[0]}` is missing. Add it, or name a `creature`.")
        if both := set(self.conditions) & set(self.immune):
            raise ValueError(f"it both has {min(both)!r} and is `immune` to it. Keep one.")
        return self

    def numbers(self, index: Index) -> Iterator[tuple[str | int, Spread]]:
        """The fields of its record, by name or by position."""
        raise NotImplementedError


def sheet_with(fields: tuple[Field, ...]) -> Any:
    """A `Sheet` with a key for each of these fields that a sheet gives as it is."""
    keys: dict[str, Any] = {
        field.key: (bool, bool(field.default))
        if field.type == "flag"
        else (Annotated[Spread, spread(*field.limits)], field.default)
        for field in fields
        if field.sheet
    }
    return create_model("Sheet", __base__=Sheet, **keys)


def plain_numbers(sheet: Sheet, fields: tuple[Field, ...]) -> dict[str, Spread]:
    """What each field starts as, unless the sheet works out to something else."""
    return {
        field.name: getattr(sheet, field.key) if field.sheet else field.default
        for field in fields
        if field.sheet or field.default
    }


class Member(Sheet):
    """One or more combatants of a side: where they start, and the sheets that they draw from."""

    at: Point | None = None
    zone: Zone | None = None
    count: Annotated[int, whole(1, MAX_SIDE)] = 1
    one_of: tuple[Any, ...] = ()
    arrives: Annotated[int, whole(1, MAX_ROUNDS)] = 1
    worth: Annotated[float, Bounds(ge=0, le=100)] = 1.0

    @classmethod
    def expand(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not isinstance(data.get("one_of"), list | tuple):
            return super().expand(data)
        if not 1 <= len(data["one_of"]) <= MAX_ARCHETYPES:
            raise ValueError(f"`one_of` lists 1 to {MAX_ARCHETYPES} archetypes.")
        own = Member.model_fields.keys() - Sheet.model_fields.keys()
        shared = {key: value for key, value in data.items() if key not in own}
        options = [{"creature": o} if isinstance(o, str) else o for o in data["one_of"]]
        merged = [shared | keywords(o) if isinstance(o, Mapping) else o for o in options]
        return super().expand(data | {"one_of": merged})

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.at and self.zone:
            raise ValueError("give either `at` or `zone`, not both.")
        if self.at and self.count > 1:
            raise ValueError(f"{self.count} cannot share the cell `at`. Give them a `zone`.")
        return self

    @property
    def sheets(self) -> tuple[Sheet, ...]:
        return self.one_of or (self,)

    @property
    def starts_conscious(self) -> bool:
        hit_points = [getattr(sheet, "hp", None) for sheet in self.sheets]
        return all(hp is None or ends(hp)[0] > 0 for hp in hit_points)


def kinds(ruleset: str) -> PlainValidator:
    def read(value: Any) -> tuple[str, ...]:
        if not isinstance(value, list | tuple):
            raise ValueError('write a list, as in ["attack", "flee"].')
        words = [kind.word for kind in kinds_of(ruleset)]
        return tuple(look_up(word, words, "a kind of action here") for word in value)

    return PlainValidator(read)


class Rules(Table):
    """The `[rules]` table."""

    elsewhere = dict.fromkeys(("max_rounds", "ruleset"), "at the top of the file, above any table")
    actions: tuple[str, ...] | None = None
    holds_field: Label | None = None
    conditions: ConditionNames = ()
    sight: Annotated[str, choice("all", "side", "own")] = "all"

    def switches(self, index: Index, sheets: list[Any]) -> dict[str, int]:
        """Its fields of the `SETUP` record."""
        raise NotImplementedError
