"""A side's members from a CSV file, as a spreadsheet saves it."""

import csv
import io
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from affray.rules.errors import AffrayError
from affray.rules.slots import MAX_SIDE
from affray.rules.terms import Ground
from affray.scenarios.changes import reflection, with_plans_that_fit
from affray.scenarios.fields import look_up
from affray.scenarios.roster_rows import (
    CellError,
    column_named,
    from_text,
    member_of,
    takes_part,
    unknown_column,
)
from affray.scenarios.schema import Scenario
from affray.scenarios.text import read_text

MAX_BYTES = 4_000_000
MAX_TITLE_ROWS = 50
DELIMITERS = ",;\t|"


class Roster:
    """`rows` holds each row's cells by its number, and `members` those who take part."""

    def __init__(self, path: str | os.PathLike[str], ruleset: str) -> None:
        self.path, self.ruleset = Path(path), ruleset
        self.rows: dict[int, dict[str, str]] = {}
        self.members: dict[int, dict[str, Any]] = {}
        text = read_text(self.path, MAX_BYTES, '"CSV UTF-8"')
        self.delimiter, header = self._find_header(text)
        records = itertools.islice(self._records(text, self.delimiter, True), header - 1, None)
        columns = self._columns(*next(records))
        for number, cells in records:
            if any(cells):
                self._add(number, columns, cells)
        if not self.members:
            cause = "every `status` keeps its row out" if self.rows else "no row follows the header"
            raise AffrayError(f"{self.path}: nobody can fight: {cause}. Add someone who is in.")

    def _records(self, text: str, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
        lines, number = io.StringIO(text, newline=""), 0
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
        try:
            for number, cells in enumerate(reader, 1):
                yield number, [from_text(cell.strip()) for cell in cells]
        except csv.Error as error:
            if strict:
                raise AffrayError(
                    f"{self.path}: row {number + 1}: this is not valid CSV ({error}). Check its"
                    " quotation marks, or save it again from a spreadsheet."
                ) from None

    def _find_header(self, text: str) -> tuple[str, int]:
        """The header is the row that names the most columns. Anything above it is a title."""
        found, earliness, delimiter = max(
            (
                (len({column_named(cell, self.ruleset) for cell in cells} - {None}), -number, mark)
                for mark in DELIMITERS
                for number, cells in itertools.islice(
                    self._records(text, mark, False), MAX_TITLE_ROWS
                )
            ),
            key=lambda candidate: candidate[:2],
            default=(0, 0, ""),
        )
        if not found:
            raise AffrayError(
                f"{self.path}: no row names the columns. Start with one such as `name,creature`,"
                ' and save the file as "CSV UTF-8".'
            )
        return delimiter, -earliness

    def _mistake(self, row: int, column: object, cause: str) -> AffrayError:
        return AffrayError(f"{self.path}: row {row}, column {column!r:.60}: {cause}")

    def _columns(self, number: int, headings: list[str]) -> list[str | None]:
        columns: list[str | None] = []
        for heading in headings:
            column = column_named(heading, self.ruleset)
            if heading and not column:
                raise self._mistake(number, heading, unknown_column(heading, self.ruleset))
            if column and column in columns:
                raise self._mistake(number, heading, "this column is given twice. Keep one.")
            columns.append(column)
        return columns

    def _add(self, number: int, columns: list[str | None], cells: list[str]) -> None:
        if len(self.rows) == MAX_SIDE:
            raise AffrayError(f"{self.path}: row {number}: a roster has up to {MAX_SIDE} members.")
        row = self.rows[number] = {}
        for place, (column, cell) in enumerate(itertools.zip_longest(columns, cells), 1):
            if cell and not column:
                cause = f"{cell!r:.40} is under no heading. Name the column, or empty the cell."
                raise self._mistake(number, place, cause)
            if cell and column:
                row[column] = cell
        try:
            if row.keys() - {"notes", "format"} and takes_part(row, self.ruleset):
                self.members[number] = member_of(row, self.ruleset)
        except CellError as error:
            raise self._mistake(number, error.column, str(error)) from None

    def locate(self, message: str, side: int, first: int = 0) -> str:
        """A scenario's message, with rows in place of this side's members from `first` on."""
        rows = dict(enumerate(self.members, first))

        def row(match: re.Match[str]) -> str:
            return f"{self.path}: row {rows[int(match[1])]}" if int(match[1]) in rows else match[0]

        return re.sub(rf"sides\[{side}\]\.members\[([0-9]+)\]", row, message)


def with_roster(scenario: Scenario, side: str, path: str | os.PathLike[str]) -> Scenario:
    """The side's members are replaced. Rows with no place take the places that they had.

    Plans that name someone who is no longer there are left out.
    """
    s = scenario.side_names.index(look_up(side, scenario.side_names, f"a side of {scenario.name}"))
    roster = Roster(path, scenario.ruleset)
    sides = list(scenario.model_dump(exclude_unset=True)["sides"])
    if scenario.sides[1].mirror:
        sides[1] = reflection(scenario, *sides)  # or it would be a copy of the roster
    rows = list(roster.members.values())
    places = _places(scenario, sides, s, rows)
    members = [row if "at" in row or "zone" in row else row | next(places) for row in rows]
    sides[s] = sides[s] | {"members": members}
    try:
        mustered = scenario.replace(sides=sides, plans=())
    except AffrayError as error:
        message = roster.locate(str(error), s)
        named = message.startswith(str(roster.path))
        raise AffrayError(message if named else f"{roster.path}: {message}") from None
    return with_plans_that_fit(mustered, scenario.plans)


def _places(
    scenario: Scenario, sides: list[dict[str, Any]], s: int, members: list[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    """For each member with no place: the next that was vacated, and then the ground around."""
    asked = {tuple(member["at"]) for member in members if "at" in member}
    vacated, corners = [], list[Any]()
    for old in sides[s]["members"]:
        zone: Any = old.get("zone") or sides[s].get("zone")
        corners += [old["at"]] if old.get("at") else zone
        if old.get("at") not in asked:
            vacated += [{"at": old["at"]} if old.get("at") else {"zone": zone}] * old.get(
                "count", 1
            )
    needed = sum(member.get("count", 1) for member in members)
    around = {"zone": _around(scenario, corners, sides[1 - s], needed)}
    for member in members:
        if "at" not in member and "zone" not in member:
            count = member.get("count", 1)
            fits = len(vacated) >= count and vacated[0] == vacated[count - 1]
            yield vacated[0] if fits else around
            del vacated[: count if fits else 0]


def _around(
    scenario: Scenario, corners: list[tuple[int, int]], foes: dict[str, Any], needed: int
) -> list[list[int]]:
    """The box round these cells, widened until it has room wherever the foes start."""
    free, (xs, ys) = scenario.map.ground() == Ground.OPEN, zip(*corners, strict=True)
    for foe in foes["members"]:
        area = [foe["at"]] * 2 if foe.get("at") else foe.get("zone") or foes["zone"]
        (left, right), (top, bottom) = map(sorted, zip(*area, strict=True))
        free[top : bottom + 1, left : right + 1] = False
    for margin in range(max(free.shape)):
        left, right = max(min(xs) - margin, 0), min(max(xs) + margin, free.shape[1] - 1)
        top, bottom = max(min(ys) - margin, 0), min(max(ys) + margin, free.shape[0] - 1)
        if free[top : bottom + 1, left : right + 1].sum() >= needed:
            break
    return [[left, top], [right, bottom]]
