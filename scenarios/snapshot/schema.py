"""What a snapshot file may say. None means that the key was left out."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator, WrapValidator, create_model
from pydantic import Field as Bounds

from affray.rules.census import MAX_SIDE
from affray.rules.doors import DoorState
from affray.rules.extended import MAX_CONDITIONS
from affray.rules.fields import Field
from affray.rules.percentile import PercentileFight
from affray.rules.percentile.sheet import MAX_RATING
from affray.rules.raw import RawFight
from affray.rules.terms import MAX_CARDS, MAX_ROUNDS
from affray.scenarios.doors import MAX_DOORS
from affray.scenarios.fields import (
    BY_KEYWORD,
    Label,
    Point,
    Table,
    at_most,
    choice,
    keyword,
    look_up,
    whole,
)
from affray.scenarios.percentile import SkillName
from affray.scenarios.sheets import MAX_ARCHETYPES, MAX_USES, ConditionNames, Keyword

A_DOSE = "a dose"  # as rounds left: as many as the condition has

Agent = str
Round = Annotated[int, whole(1, MAX_ROUNDS)]
SheetNumber = Annotated[int, whole(0, MAX_ARCHETYPES - 1)]
RoundsLeft = Annotated[int, whole(0, MAX_ROUNDS)] | None


def _doses(value: Any, read: Any) -> Any:
    """A name or a list of names stands for a dose of each."""
    if isinstance(value, str | list | tuple):
        names = [value] if isinstance(value, str) else value
        return dict.fromkeys(read(dict.fromkeys(map(str, names))), A_DOSE)
    return read(value)


class Door(Table):
    """Written as its state or, if it is barred, as the cell on the bar's side."""

    state: str = "barred"
    barred_from: Point | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.keys() == {"barred_from"} and data["barred_from"]:
            return data
        if not isinstance(data, str) or keyword(data) == "barred":
            raise ValueError(
                'write "open", "closed", "locked", or { "barred_from": [column, row] } with the'
                " cell on the bar's side."
            )
        states = [state.word for state in DoorState if state < DoorState.BARRED]
        return {"state": look_up(data, states, "a door's state")}


Doors = Annotated[
    Mapping[str, Door],
    BeforeValidator(lambda v: {str(n): x for n, x in enumerate(v)} if isinstance(v, list) else v),
    at_most(MAX_DOORS),
]


class ThingState(Table):
    at: Point | None = None
    holder: Agent | None = None


class Sighting(Table):
    """How a combatant was when it was last seen."""

    at: Point
    round: Round | None = None
    fate: Keyword = "active"
    health: Annotated[int, whole(-(10**6), 10**6)] | None = None
    sheet: SheetNumber | None = None


class Memory(Table):
    """What a viewer believes of all that is out of its sight."""

    combatants: Annotated[Mapping[Agent, Sighting], at_most(2 * MAX_SIDE)] = {}
    things: tuple[ThingState, ...] | None = None
    doors: Doors = {}  # noqa: RUF012


class Standing(Table):
    """One combatant. `standing_with` adds its fields."""

    name: Label | None = None
    sheet: SheetNumber | None = None
    at: Point | None = None
    uses: tuple[Annotated[int, whole(0, MAX_USES)], ...] | None = None
    conditions: (
        Annotated[
            Mapping[Keyword, RoundsLeft], BY_KEYWORD, WrapValidator(_doses), at_most(MAX_CONDITIONS)
        ]
        | None
    ) = None
    band: Label | None = None
    following: Label | None = None
    memory: Memory | None = None


def _value_of(field: Field) -> Any:
    kinds = {"number": Annotated[int, whole(*field.limits)], "flag": bool, "foe": Agent}
    one: Any = kinds[field.type]
    size = Bounds(min_length=field.length, max_length=field.length)
    return Annotated[tuple[one, ...], size] if field.length else one


def standing_with(fields: tuple[Field, ...]) -> Any:
    """A `Standing` with a key for each of these fields that a snapshot keeps."""
    keys: Any = {field.key: (_value_of(field) | None, None) for field in fields if field.kept}
    return create_model("Standing", __base__=Standing, **keys)


def _fate(fates: tuple[str, ...]) -> PlainValidator:
    known = dict.fromkeys(fates)  # in which a name that is spelt as written is found at once
    return PlainValidator(lambda value: look_up(value, known, "a choice here"))


RAW_FATES = ("active", "escaped", "surrendered", "dead", "coming")
PERCENTILE_FATES = ("active", "down", "dying", "escaped", "dead", "coming")


class RawStanding(standing_with(RawFight.unit_fields)):  # type: ignore[misc]
    fate: Annotated[str, _fate(RAW_FATES)] | None = None
    declared: str = "hold"


class PercentileStanding(standing_with(PercentileFight.unit_fields)):  # type: ignore[misc]
    fate: Annotated[str, _fate(PERCENTILE_FATES)] | None = None
    skills: Annotated[Mapping[SkillName, Annotated[int, whole(0, MAX_RATING)]], BY_KEYWORD] = {}
    # Only where turns are taken can a decision come between these and the end of the round.
    dosed: ConditionNames = ()
    caught: ConditionNames = ()
    route: Label | None = None


class SideState(Table):
    unaware: bool | None = None
    startled: bool | None = None
    dealt: Annotated[int, whole(0, 10**12)] = 0
    memory: Memory | None = None


class Attack(Table):
    """The attack that awaits a defence."""

    kind: Annotated[str, choice("attack", "shoot", "grapple", "card")]
    target: Agent
    card: Annotated[int, whole(0, MAX_CARDS - 1)] = 0


class Moment(Table):
    round: Round = 1
    sides: Mapping[str, SideState] = {}
    things: tuple[ThingState, ...] | None = None
    doors: Doors = {}  # noqa: RUF012
    combatants: Mapping[Agent, Standing] = {}


class RawMoment(Moment):
    phase: Annotated[str, choice("declare_openly", "declare", "reply")] | None = None
    combatants: Annotated[Mapping[Agent, RawStanding], at_most(2 * MAX_SIDE)] = {}


class PercentileMoment(Moment):
    order: tuple[Agent, ...] | None = None
    turn: Agent | None = None
    attack: Attack | None = None
    combatants: Annotated[Mapping[Agent, PercentileStanding], at_most(2 * MAX_SIDE)] = {}
