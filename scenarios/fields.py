"""The kinds of value that a scenario holds, read as people type them."""

import functools
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainValidator,
    ValidationError,
    model_validator,
)

from affray.rules.errors import AffrayError, suggestion

MAX_MAP = 512
YARDS_PER_CELL = 2

type Spread = int | tuple[int, int]

# Contexts of validation. What a person typed is checked for a mix-up of scales. What Affray
# stored, or a program computed, has no `scale` key left and is taken as it is.
TYPED, STORED = "typed", "stored"


def keyword(text: str) -> str:
    """Letter case and width, dots, and spaces or hyphens for underscores, make no difference."""
    if text.isascii() and text.isidentifier() and text.islower() and "__" not in text:
        return text  # as most are
    plain = unicodedata.normalize("NFKC", text).strip().casefold()
    return re.sub(r"[\s_-]+", "_", plain.replace(".", ""))


def keywords(table: Mapping[Any, Any]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in table.items():
        if (word := keyword(str(key))) in result:
            raise ValueError(f"{key!r:.60} is given twice. Keep one.")
        result[word] = value
    return result


def look_up(name: Any, known: Iterable[str], what: str) -> str:
    """The known name that this one means."""
    if isinstance(name, str) and isinstance(known, dict) and name in known:
        return name
    names = {keyword(option): option for option in known}
    if not isinstance(name, str) or keyword(name) not in names:
        raise AffrayError(f"{name!r:.60} is not {what}. {suggestion(name, names.values())}")
    return names[keyword(name)]


def whole_number(value: Any, low: int, high: int) -> int:
    if type(value) is int and low <= value <= high:
        return value
    spelt_out = isinstance(value, str) and re.fullmatch(r"\s*[+-]?[0-9]{1,9}\s*", value)
    if spelt_out or (isinstance(value, float) and value.is_integer()):
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise ValueError(f"{value!r:.60} is not a whole number. Use one from {low} to {high}.")
    if not low <= value <= high:
        raise ValueError(f"{value!s:.60} is out of range. Use a number from {low} to {high}.")
    return int(value)


def whole(low: int, high: int) -> PlainValidator:
    def read(value: Any) -> int:
        plain = type(value) is int and low <= value <= high  # as most are
        return value if plain else whole_number(value, low, high)

    return PlainValidator(read)


def read_spread(value: Any, low: int, high: int) -> Spread:
    """A number, or `[least, most]` to draw one for each fight."""
    if not isinstance(value, list | tuple):
        return whole_number(value, low, high)
    ends = [whole_number(end, low, high) for end in value]
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError(f"{ends!s:.60} is not a range. Write [least, most].")
    return ends[0], ends[1]


def spread(low: int, high: int) -> PlainValidator:
    return PlainValidator(lambda value: read_spread(value, low, high))


def in_cells(value: Any) -> Any:
    """`"15 yards"` is 7: the whole cells in it, and never none. The rest is left as it is."""
    if isinstance(value, list | tuple) and len(value) == 2:
        return [in_cells(end) if isinstance(end, str) else end for end in value]
    form = r"\s*([+-]?[0-9]{1,9}(?:\.[0-9]{1,2})?)\s*([a-z]+)\.?\s*"
    if not isinstance(value, str) or not (written := re.fullmatch(form, value.lower())):
        return value
    number, unit = written.groups()
    if unit in ("cell", "cells", "square", "squares"):
        return float(number)
    if unit not in ("y", "yd", "yds", "yard", "yards"):
        raise ValueError(f'{value!r:.60} is not a distance. Write cells, as in 7, or "15 yards".')
    yards = float(number)
    return int(math.copysign(max(abs(yards) // YARDS_PER_CELL, yards != 0), yards))


def distance(low: int, high: int) -> PlainValidator:
    def read(value: Any) -> int:
        cells = in_cells(value)
        if isinstance(value, str) and isinstance(cells, int) and not low <= cells <= high:
            raise ValueError(f"{value!r:.60} is {cells} cells. Use {low} to {high} cells.")
        return whole_number(cells, low, high)

    return PlainValidator(read)


def ends(value: Spread) -> tuple[int, int]:
    return value if isinstance(value, tuple) else (value, value)


def _listed(value: Any) -> Any:
    """One value stands for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def at_most(most: int) -> BeforeValidator:
    """Counted first, because reading every entry of a runaway list would take seconds."""

    def count(value: Any) -> Any:
        if isinstance(value, list | tuple | Mapping) and len(value) > most:
            raise ValueError(f"there are {len(value)}. The most is {most}.")
        return value

    return BeforeValidator(count)


def check_format(value: Any, newest: int) -> None:
    try:
        version = whole_number(value, 1, 999)
    except ValueError:
        raise ValueError(f"format: {value!r:.60} is not a version. Write {newest}.") from None
    if version > newest:
        raise ValueError(f"format: {version} is newer than {newest}. Upgrade Affray.")


def choice(*options: str) -> PlainValidator:
    return PlainValidator(lambda value: look_up(value, options, "a choice here"))


def _label(value: Any) -> str:
    if not isinstance(value, str) or not 0 < len(value.strip()) <= 200:
        raise ValueError(f"{str(value)[:40]!r:.60} must be text in quotes, of 1 to 200 characters.")
    if value.isascii() and value.isprintable():
        return value.strip()
    text = unicodedata.normalize("NFC", value.strip())
    if {"Cc", "Zl", "Zp"}.intersection(map(unicodedata.category, text)):
        raise ValueError(f"{text!r:.60} holds a line break or a control character. Remove it.")
    return text


def _point(value: Any) -> tuple[int, int]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError(
            f"{value!r:.60} is not a cell. Write [column, row], from [0, 0] at top left."
        )
    return whole_number(value[0], 0, 9999), whole_number(value[1], 0, 9999)


def _zone(value: Any) -> tuple[tuple[int, int], tuple[int, int]]:
    if not isinstance(value, list | tuple) or len(value) != 2 or isinstance(value[0], int):
        raise ValueError(f"{value!r:.60} is not a zone. Write two corners, as in [[0, 0], [2, 5]].")
    (left, right), (top, bottom) = map(sorted, zip(*map(_point, value), strict=True))
    return (left, top), (right, bottom)


BY_KEYWORD = BeforeValidator(lambda value: keywords(value) if isinstance(value, Mapping) else value)
LISTED = BeforeValidator(_listed)
Label = Annotated[str, PlainValidator(_label)]
Point = Annotated[tuple[int, int], PlainValidator(_point)]
Zone = Annotated[tuple[tuple[int, int], tuple[int, int]], PlainValidator(_zone)]


def explain(error: ValidationError, data: Any) -> str:
    """The first mistake, as `place: cause`. The place names what it can along the way."""
    first, place, owner = error.errors()[0], "", ""
    for step in first["loc"]:
        if place.endswith(".members"):
            owner = ""  # or a member with no name would go by its side's
        if step == "[key]":  # pydantic's mark for a mistake in the key itself
            continue
        place += f"[{step}]" if isinstance(step, int) else f".{repr(step)[1:-1]:.60}"
        if isinstance(data, Mapping):
            data = {keyword(str(key)): value for key, value in data.items()}.get(str(step))
        else:
            data = data[step] if isinstance(data, list) and step in range(len(data)) else None  # type: ignore[index]
        if isinstance(data, Mapping) and isinstance(data.get("name"), str):
            owner = f" ({data['name'][:40]!r:.60})"
    typed = f"{first['input']!r:.40}"
    cause = {
        "value_error": first["msg"].removeprefix("Value error, "),
        "missing": "this is missing. Add it.",
        "tuple_type": f"{typed} must be a list. For a list of tables, double the [[brackets]].",
        "model_type": f"{typed} must be a table, as in {{ key = value }}.",
        "dict_type": f"{typed} must be a table, as in {{ key = value }}.",
    }.get(first["type"], f"{first['msg'].replace('Input', typed, 1)}.")
    return f"{place.lstrip('.')}{owner}: {cause}" if place else cause


class _OneMessage(type(BaseModel)):  # type: ignore[misc]
    """A model built in Python fails with the message that its file would."""

    def __call__(cls, /, **data: Any) -> Any:
        data |= {key: Path(data[key]) for key in cls.paths if isinstance(data.get(key), str)}
        try:
            return super().__call__(**data)
        except ValidationError as error:
            raise AffrayError(explain(error, data)) from None


# Any, because mypy would allow a table's arguments only in the form that they have once read.
_Model: Any = _OneMessage("_Model", (BaseModel,), {"__module__": __name__})


@functools.cache
def _keys_of(table: Any) -> frozenset[str]:
    return frozenset(table.model_fields)


class Table(_Model):
    """A TOML table. No key is ever ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    elsewhere: ClassVar[dict[str, str]] = {}  # keys that people put here, and where they belong
    paths: ClassVar[tuple[str, ...]] = ()  # keys that name a file to read

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Replace library names with what they stand for."""
        return data

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        fields = _keys_of(cls)  # type: ignore[arg-type]
        if isinstance(data, dict | Mapping):  # a game's snapshot is read for each decision
            data = dict(data) if fields.issuperset(data) else keywords(data)
        data = cls.expand(data)
        if isinstance(data, dict) and not fields.issuperset(data):
            key = next(key for key in data if key not in fields)
            if key in cls.elsewhere:
                raise ValueError(f"{key!r:.60} belongs {cls.elsewhere[key]}.")
            raise ValueError(f"unknown key {key!r:.60}. {suggestion(key, cls.model_fields)}")
        return data
