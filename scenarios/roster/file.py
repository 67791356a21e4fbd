"""A side's members from a CSV file or a workbook, as a spreadsheet saves it."""

import functools
import itertools
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from affray.rules.census import MAX_SIDE
from affray.rules.errors import AffrayError
from affray.scenarios.fields import keyword
from affray.scenarios.roster import tables
from affray.scenarios.roster.cells import CONDITION_KEYS, CellError, value_of
from affray.scenarios.roster.headings import column_named, is_skill_column, why_not_own
from affray.scenarios.roster.rows import member_of, takes_part
from affray.scenarios.text import read_text

MAX_TITLE_ROWS = 50
MAX_COLUMNS = 500
_TOTAL = r"(grand_|sub_?)?(totals?|totaal|totale|summe|gesamt|ergebnis):?"
_TOTAL_OR_NAME = r"(sum|suma|somme|summa|soma):?"
_FRACTION = r"[0-9]\.[0-9]{1,2}"


class OwnColumn(NamedTuple):
    """A column that is the user's: its heading, and how many before it have the same."""

    heading: str
    repeat: int = 0


Column = str | OwnColumn


class Roster:
    """By a row's number, `rows` holds its cells, and `members` those who take part."""

    def __init__(self, path: str | os.PathLike[str], ruleset: str) -> None:
        self.path, self.ruleset, self.delimiter = Path(path), ruleset, ","
        self.rows: dict[int, dict[Column, str]] = {}
        self.members: dict[int, dict[str, Any]] = {}
        self.own_columns: dict[OwnColumn, None] = {}  # in order, with those left empty
        self._column_named = functools.cache(lambda heading: column_named(heading, ruleset))
        is_workbook = self.path.suffix.lower() in tables.WORKBOOKS
        self._read(self._workbook_rows() if is_workbook else self._csv_rows())
        if is_workbook:
            self._restore_percentages()
        for number in self.rows:
            self._enlist(number)
        if not self.members:
            cause = "every `status` keeps its row out" if self.rows else "no row follows the header"
            raise AffrayError(f"{self.path}: nobody can fight: {cause}. Add someone who is in.")

    def _known(self, cells: list[str]) -> set[str]:
        return set(filter(None, map(self._column_named, cells[:MAX_COLUMNS])))

    def _most_known(self, rows: Iterable[list[str]]) -> int:
        """How many of our columns the best of the first rows names."""
        return max(map(len, map(self._known, itertools.islice(rows, MAX_TITLE_ROWS))), default=0)

    def _csv_rows(self) -> tables.Rows:
        text = read_text(self.path, tables.MAX_BYTES, '"CSV UTF-8", .xlsx or .ods')
        self.delimiter = max(
            tables.DELIMITERS,
            key=lambda mark: self._most_known(tables.csv_rows(self.path, text, mark, strict=False)),
        )
        return tables.csv_rows(self.path, text, self.delimiter)

    def _workbook_rows(self) -> tables.Rows:
        sheets = tables.workbook_sheets(self.path)
        known = {name: self._most_known(rows) for name, rows in sheets.items()}
        # A list of loot may have a Name too, but no other column of ours.
        names = [n for n in known if known[n] > 1] or [n for n in known if known[n]]
        if len(names) > 1:
            raise AffrayError(
                f"{self.path}: the sheets {names[0]!r:.40} and {names[1]!r:.40} both hold a"
                " roster. Hide all but one."
            )
        return iter(sheets[names[0]] if names else ())

    def _read(self, rows: tables.Rows) -> None:
        """Each table runs from its header to the next. What is above the first is a title."""
        first = list(itertools.islice(rows, MAX_TITLE_ROWS))
        if not (most := self._most_known(first)):
            raise AffrayError(
                f"{self.path}: no row names the columns. Start with one such as `name,creature`,"
                ' and save the file as "CSV UTF-8", .xlsx or .ods.'
            )
        start, header, columns = 0, list[str](), None
        for number, cells in enumerate(itertools.chain(first, rows), 1):
            if not any(cells) or cells[0].startswith("```"):  # as pasted from a chat
                continue
            known, filled = self._known(cells), sum(map(bool, cells))
            if not header:
                begins = len(known) >= min(most, 2) or 2 * len(known) >= filled
            elif columns is None:  # what seemed a header may have been a title
                begins = len(known) > max(len(self._known(header)), 1)
            else:
                begins = cells == header or _starts_a_table(known, cells)
            if begins:
                start, header, columns = number, cells, None
            elif header:
                columns = columns or self._columns(start, header)
                self._add(number, columns, cells)
        if header and columns is None:
            self._columns(start, header)

    def _mistake(self, row: int, column: object, cause: str) -> AffrayError:
        return AffrayError(f"{self.path}: row {row}, column {column!r:.60}: {cause}")

    def _columns(self, number: int, headings: list[str]) -> list[Column]:
        if any(headings[MAX_COLUMNS:]):
            raise AffrayError(f"{self.path}: row {number}: it has over {MAX_COLUMNS} columns.")
        columns: list[Column] = []
        repeats = Counter[str]()
        for heading in headings[:MAX_COLUMNS]:
            column: Column = self._column_named(heading) or ""
            if column and column in columns:
                cause = (
                    f"this column is given twice: {headings[columns.index(column)]!r:.40} is"
                    f" `{column}` too. Keep one, or start the other's heading with `notes`."
                )
                raise self._mistake(number, heading, cause)
            if heading and not column:
                if mistake := why_not_own(heading, self.ruleset):
                    raise self._mistake(number, heading, mistake)
                column = OwnColumn(heading, repeats[heading])
                repeats[heading] += 1
                self.own_columns[column] = None
            columns.append(column)
        return columns

    def _add(self, number: int, columns: list[Column], cells: list[str]) -> None:
        if len(self.rows) == MAX_SIDE:
            raise AffrayError(f"{self.path}: row {number}: a roster has up to {MAX_SIDE} members.")
        row = self.rows[number] = {}
        for place, (column, cell) in enumerate(itertools.zip_longest(columns, cells), 1):
            if cell and not column:
                cause = f"{cell!r:.40} is under no heading. Name the column, or empty the cell."
                raise self._mistake(number, place, cause)
            if cell:
                row[column] = cell

    def _restore_percentages(self) -> None:
        """A workbook holds 35% as 0.35. Beside such a skill, 1 is 100%."""
        skills = [
            (row, column)
            for row in self.rows.values()
            for column in row
            if isinstance(column, str) and is_skill_column(column)
        ]
        if any(re.fullmatch(_FRACTION, row[column]) for row, column in skills):
            for row, column in skills:
                if re.fullmatch(f"{_FRACTION}|1", row[column]):
                    row[column] = f"{float(row[column]):.0%}"

    def _is_total(self, number: int, row: dict[str, str]) -> bool:
        """Suma is a name as well, so there the numbers decide."""
        name = keyword(row.get("name", ""))
        if row.keys() & {"status", "creature", "one_of"}:
            return False
        if not re.fullmatch(_TOTAL_OR_NAME, name):
            return bool(re.fullmatch(_TOTAL, name))
        above = [cells for n, cells in self.rows.items() if n < number]
        return len(above) > 1 and all(
            value_of(row[column]) == sum(_numbers(cells.get(column, "") for cells in above))
            for column in row.keys() - {"name", "format"}
        )

    def _enlist(self, number: int) -> None:
        row = {key: cell for key, cell in self.rows[number].items() if isinstance(key, str)}
        try:
            if self._is_total(number, row):
                cause = "this looks like a sum. Delete the row, or give it a `status`."
                raise CellError("name", cause)
            if row.keys() - {"format", "scale"} and takes_part(row, self.ruleset):
                self.members[number] = member_of(row, self.ruleset)
        except CellError as error:
            raise self._mistake(number, error.column, str(error)) from None

    @contextmanager
    def blamed(self, side: int) -> Iterator[None]:
        """For a mistake in a scenario where it is the whole of this side."""
        try:
            yield
        except AffrayError as error:
            message = self.locate(str(error), side)
            named = message.startswith(str(self.path))
            raise AffrayError(message if named else f"{self.path}: {message}") from None

    def locate(self, message: str, side: int, first: int = 0) -> str:
        """A scenario's message, with rows in place of this side's members from `first` on."""
        rows = dict(enumerate(self.members, first))

        def row(match: re.Match[str]) -> str:
            if int(match[1]) not in rows:
                return match[0]
            gear = f"card{int(match[3]) + 1}" if match[3] else match[2]
            column = "_".join(filter(None, (gear, match[4])))
            return f"{self.path}: row {rows[int(match[1])]}" + (column and f", column {column!r}")

        key = rf"(?:\.(?:(melee|ranged)\.|cards\[([0-9])\]\.)?({'|'.join(CONDITION_KEYS)}))?"
        return re.sub(rf"sides\[{side}\]\.members\[([0-9]+)\]{key}", row, message)


def _starts_a_table(known: set[str], cells: list[str]) -> bool:
    """A member may be called Dex, or roll `firearms`, but no header holds a number."""
    named = len(known) > 1 and not known.isdisjoint(("name", "creature"))
    return named and not any(_numbers(cells)) and 3 * len(known) > sum(map(bool, cells))


def _numbers(cells: Iterable[str]) -> Iterator[int]:
    return (value for value in map(value_of, cells) if isinstance(value, int))
