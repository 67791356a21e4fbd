"""A roster's columns, and one row of them as a member."""

import functools
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from affray.rules.errors import AffrayError, suggestion
from affray.scenarios.fields import check_format, explain, keyword, look_up
from affray.scenarios.percentile import SKILLS, Armor, Melee, PercentileCard, Ranged
from affray.scenarios.raw import RawCard, RawMelee, RawRanged
from affray.scenarios.schema import RULESETS
from affray.scenarios.sheets import Gear, from_library, library

FORMAT = 1
GEAR: dict[str, dict[str, type[Gear]]] = {
    "raw": {"melee": RawMelee, "ranged": RawRanged, "card": RawCard},
    "percentile": {"melee": Melee, "ranged": Ranged, "card": PercentileCard, "armor": Armor},
}
LISTS = {"card": "cards", "armor": "armor"}  # gear whose columns are numbered, and its key
# By fate. What follows the colon is enough for the reader.
STATUSES = {
    "active": "in",
    "standing": "in",
    "down": "down: unconscious",
    "dying": "down: dying",
    "dead": "down: dead",
    "escaped": "out: escaped",
    "surrendered": "out: surrendered",
}
_ALIASES = {
    "raw": {"hp": "health", "max_hp": "max_health", "ac": "armor"},
    "percentile": {"health": "hp"},
}
_NOTHING = ("none", "unarmed", "-", "\N{EN DASH}", "\N{EM DASH}")
_TOTAL = r"(grand_|sub_?)?(totals?|totaal|totale|sum|summe|somme|suma|gesamt|ergebnis):?"
_NUMBER = r"([+-]?[0-9]{1,9})(?:[.,]00?)?\s*%?"  # 1,000 is left out: it may mean 1 or 1000


class CellError(ValueError):
    def __init__(self, column: str, cause: str) -> None:
        super().__init__(cause)
        self.column = column


def gear_column(piece: str, key: str) -> str:
    """`melee_skill` is the wielder's percentage, so a weapon's `skill` has another word."""
    return f"{piece}_{'rolls' if key == 'skill' else key}"


@functools.cache
def _bare_skills() -> list[str]:
    creatures = library("percentile")["creature"].values()
    skills = dict.fromkeys([*SKILLS, *(s for creature in creatures for s in creature["skills"])])
    return [skill for skill in skills if skill != "melee"]


def skill_column(skill: str) -> str:
    return skill if skill in _bare_skills() else f"{skill}_skill"


@functools.cache
def _columns(ruleset: str) -> list[str]:
    """Numbered gear appears as its first piece."""
    columns = [key for key in RULESETS[ruleset].member.model_fields if key != "skills"]
    columns += ["creature", "status", "notes", "format"]
    if ruleset == "percentile":
        columns += ["melee_skill", *_bare_skills()]
    for shelf, gear in GEAR[ruleset].items():
        piece = f"{shelf}1" if shelf in LISTS else shelf
        columns += [piece, *(gear_column(piece, key) for key in gear.model_fields)]
    return list(dict.fromkeys(columns))


def column_named(heading: str, ruleset: str) -> str | None:
    name = re.sub(r"^(card|armor)_(?=[0-9])", r"\1", keyword(heading).replace("armour", "armor"))
    name = re.sub(r"^current_(?=(hp|health)$)", "", name)
    name = "name" if name == "character" else _ALIASES[ruleset].get(name, name)
    if re.sub(r"^(card|armor)[1-9][0-9]?", r"\g<1>1", name) in _columns(ruleset):
        return name
    if ruleset == "percentile" and name.endswith("_skill") and name != "_skill":
        return skill_column(name.removesuffix("_skill"))
    return "notes" if re.match(r"notes[\W_]", name) else None


def unknown_column(heading: str, ruleset: str) -> str:
    for other in GEAR.keys() - {ruleset}:
        if column_named(heading, other):
            return f"it belongs to the {other} rules, and this scenario is {ruleset}."
    fix = suggestion(keyword(heading), _columns(ruleset))
    return f"no such column. To keep one of your own, start its heading with `notes`. {fix}"


def as_text(text: str) -> str:
    """With an apostrophe before what a spreadsheet would take for a formula."""
    return f"'{text}" if re.match(r"'*\s*[=+@-]", text) else text


def from_text(cell: str) -> str:
    return cell[1:] if re.match(r"'+\s*[=+@-]", cell) else cell


def _value(cell: str) -> Any:
    """A number or a range if it is one, and otherwise the text."""
    text = (
        unicodedata.normalize("NFKC", cell)
        .replace("\N{MINUS SIGN}", "-")
        .replace("\N{EN DASH}", "-")
    )
    if number := re.fullmatch(_NUMBER, text):
        return int(number[1])
    between = re.fullmatch(rf"{_NUMBER}\s*(?:to|-|\.\.)\s*{_NUMBER}", text, re.IGNORECASE)
    between = between or re.fullmatch(rf"\[\s*{_NUMBER}\s*,\s*{_NUMBER}\s*\]", text)
    return [int(between[1]), int(between[2])] if between else cell


def _place(column: str, cell: str) -> Any:
    numbers = [int(n) for n in re.findall(r"[0-9]{1,9}", cell)]
    # Where the comma is the decimal point, a spreadsheet shortens 3,10 to 3,1.
    plain = re.fullmatch(r"[0-9\s,;()\[\]]+", cell) and not re.fullmatch(r"[0-9]+,[0-9]+", cell)
    if not plain or len(numbers) != (2 if column == "at" else 4):
        form = "[column, row], as in [0, 2]" if column == "at" else "[[0, 0], [2, 5]]"
        raise CellError(column, f"{cell!r:.40} is not a place. Write {form}, with the brackets.")
    return numbers if column == "at" else [numbers[:2], numbers[2:]]


def _names(cell: str) -> list[str]:
    names = (name.strip() for name in re.split(r"[,;+\n]", cell))
    return [name for name in names if name and name.lower() not in _NOTHING]


def _library(ruleset: str, shelf: str, name: str, column: str) -> dict[str, Any]:
    if shelf == "armor" and isinstance(value := _value(name), int):
        return {"value": value}
    try:
        return from_library(ruleset, shelf, name)
    except AffrayError as error:
        cause = str(error)
        if (ruleset, shelf) == ("percentile", "melee") and isinstance(_value(name), int):
            cause = "a percentage goes under `melee skill`."
        elif shelf in ("melee", "ranged"):
            cause += f" For a weapon of your own, fill in `{shelf} damage` too."
        raise CellError(column, cause) from None


def _pieces(row: Mapping[str, str], shelf: str) -> list[str]:
    if shelf not in LISTS:
        return [shelf]
    found = {
        int(match[1]) for column in row if (match := re.match(rf"{shelf}([0-9]+)(_|$)", column))
    }
    return [f"{shelf}{n}" for n in sorted(found)]


def _gear(
    row: dict[str, str], ruleset: str, shelf: str, usual: Any
) -> Iterator[tuple[str, dict[str, Any] | None]]:
    """Takes its cells out of the row. Yields each piece with the column that it came from."""
    if shelf in LISTS and LISTS[shelf] in row:
        cell = row.pop(LISTS[shelf])
        names = [cell] if isinstance(_value(cell), int) else _names(cell)
        if re.search(r"[0-9],[0-9]", cell) and len(names) > 1:
            raise CellError(LISTS[shelf], f"{cell!r:.40} is not a whole number or a list of names.")
        yield LISTS[shelf], None
        for name in names:
            yield LISTS[shelf], _library(ruleset, shelf, name, LISTS[shelf])
    for piece in _pieces(row, shelf):
        cells = {
            key: row.pop(gear_column(piece, key), "") for key in GEAR[ruleset][shelf].model_fields
        }
        keys = {k: v if k in ("name", "skill") else _value(v) for k, v in cells.items() if v}
        # As dice, 3-1 is a sum and not a range.
        keys |= {k: cells[k] for k in ("damage", "amount") if isinstance(keys.get(k), list)}
        name = row.pop(piece, "")
        if not name and usual and keys and "damage" not in keys:
            base = from_library(ruleset, shelf, usual) if isinstance(usual, str) else usual
            yield piece, base | keys
        elif name.lower() in _NOTHING and not keys:
            yield piece, None
        elif (
            name and "damage" in keys and keyword(name) not in map(keyword, library(ruleset)[shelf])
        ):
            yield piece, {"name": name} | keys
        elif name or keys:
            yield piece, (_library(ruleset, shelf, name, piece) if name else {}) | keys


def takes_part(row: Mapping[str, str], ruleset: str) -> bool:
    """The dead and prisoners sit out. So do the unconscious, until they are above 0."""
    try:
        check_format(_value(row.get("format", str(FORMAT))), FORMAT)
    except ValueError as error:
        raise CellError("format", str(error).removeprefix("format: ")) from None
    if "status" not in row and re.fullmatch(_TOTAL, keyword(row.get("name", ""))):
        raise CellError("name", "this looks like a sum. Delete the row, or give it a `status`.")
    known = [*dict.fromkeys(s.split(": ")[-1] for s in STATUSES.values()), "down", "out"]
    try:
        status = look_up(row.get("status", "in").split(":")[-1].strip(), known, "a status")
    except AffrayError as error:
        raise CellError("status", str(error)) from None
    if status in ("unconscious", "dying"):
        health = _value(row.get("hp" if ruleset == "percentile" else "health", "1"))
        return not isinstance(health, int) or health > 0
    return status in ("in", "escaped")


def member_of(cells: Mapping[str, str], ruleset: str) -> dict[str, Any]:
    """A member's table, from the cells that are not empty."""
    row = {key: cell for key, cell in cells.items() if key not in ("status", "notes", "format")}
    member: dict[str, Any] = {}
    columns: dict[tuple[Any, ...], str] = {}  # where each piece of gear was written
    creature = (
        _library(ruleset, "creature", row["creature"], "creature") if "creature" in row else {}
    )
    for shelf in GEAR[ruleset]:
        usual = None if shelf in LISTS else creature.get(shelf)
        for column, piece in _gear(row, ruleset, shelf, usual):
            if shelf not in LISTS:
                member[shelf], columns[shelf,] = piece, column
            elif (pieces := member.setdefault(LISTS[shelf], [])) is not None and piece:
                columns[LISTS[shelf], len(pieces)] = column
                pieces.append(piece)
    for column, cell in row.items():
        if column in ("name", "creature"):
            member[column] = cell
        elif column in ("at", "zone"):
            member[column] = _place(column, cell)
        elif column == "one_of":
            member[column] = _names(cell)
        elif column in RULESETS[ruleset].member.model_fields:
            member[column] = cell if column == "damage_bonus" else _value(cell)
        else:
            member.setdefault("skills", {})[column.removesuffix("_skill")] = _value(cell)
    try:
        RULESETS[ruleset].member.model_validate(member)
    except ValidationError as error:
        raise _locate(error, columns) from None
    return member


def _locate(error: ValidationError, columns: dict[tuple[Any, ...], str]) -> CellError:
    steps, cause = error.errors()[0]["loc"], explain(error, None)
    if not steps:
        named = re.search(r"`(\w+)`", cause)
        return CellError(named[1] if named else "cards", cause)
    cause = cause.split(": ", 1)[1]
    for place, column in columns.items():
        if steps[: len(place)] == place:
            keyed = len(steps) > len(place) and column not in LISTS.values()
            return CellError(
                gear_column(column, str(steps[len(place)])) if keyed else column, cause
            )
    return CellError(skill_column(str(steps[1])) if steps[0] == "skills" else str(steps[0]), cause)
