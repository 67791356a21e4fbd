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
from affray.scenarios.roster_rows import (
    CellError,
    column_named,
    from_text,
    member_of,
    takes_part,
    unknown_column,
)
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
        filled = list(itertools.islice((row for row in records if any(row[1])), MAX_SIDE + 1))
        if len(filled) > MAX_SIDE:
            raise AffrayError(
                f"{self.path}: row {filled[-1][0]}: a roster has up to {MAX_SIDE} members."
            )
        for number, cells in filled:
            self._add(number, columns, cells)
        if not self.members:
            cause = "every `status` keeps its row out" if self.rows else "no row follows the header"
            raise AffrayError(f"{self.path}: nobody can fight: {cause}. Add someone who is in.")

    def _records(self, text: str, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
        lines, number = io.StringIO(text, newline=""), 0
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
        try:
            for number, cells in enumerate(reader, 1):
                yield number, [cell and from_text(cell.strip()) for cell in cells]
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
                (len({column_named(c, self.ruleset) for c in set(cells)} - {None}), -number, mark)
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
        columns = [heading and column_named(heading, self.ruleset) for heading in headings]
        unknown = [name for name, column in zip(headings, columns, strict=True) if column is None]
        if unknown:
            others = ", ".join(f"{heading!r:.30}" for heading in unknown[1:9])
            cause = unknown_column(unknown[0], self.ruleset)
            raise self._mistake(
                number, unknown[0], cause + (others and f" Also unknown: {others}.")
            )
        seen = set[str | None]()
        for heading, column in zip(headings, columns, strict=True):
            if column in seen and column not in ("", "notes"):
                raise self._mistake(number, heading, "this column is given twice. Keep one.")
            seen.add(column)
        return columns

    def _add(self, number: int, columns: list[str | None], cells: list[str]) -> None:
        row = self.rows[number] = {}
        for place, (column, cell) in enumerate(itertools.zip_longest(columns, cells), 1):
            if cell and not column:
                cause = f"{cell!r:.40} is under no heading. Name the column, or empty the cell."
                raise self._mistake(number, place, cause)
            if cell and column:
                row[column] = f"{row[column]}; {cell}" if column in row else cell  # notes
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
