"""A fight at one decision, as JSON that a person can edit. It holds no dice."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from affray.rules.errors import AffrayError
from affray.rules.fight import Fight
from affray.rules.positions import position_of
from affray.scenarios.arena import Arena
from affray.scenarios.fields import STORED, TYPED, check_format, explain, keywords, look_up
from affray.scenarios.files import RENAMED, bundled_names, load
from affray.scenarios.schema import Scenario
from affray.scenarios.snapshot.conditions import with_conditions_of
from affray.scenarios.snapshot.percentile import PercentileStage
from affray.scenarios.snapshot.raw import RawStage
from affray.scenarios.snapshot.stage import Stage
from affray.scenarios.text import read_text

FORMAT = 2
MAX_BYTES = 16_000_000
_STAGES: dict[str, type[Stage]] = {"raw": RawStage, "percentile": PercentileStage}


class Snapshot:
    """Made by `load`, `parse` or `of`. `source` names it in messages."""

    def __init__(self, scenario: Scenario, moment: Mapping[str, Any], source: str) -> None:
        self.source = source
        try:
            self._moment = _STAGES[scenario.ruleset].moment.model_validate(moment)
            self.scenario = with_conditions_of(scenario, self._moment)
        except ValidationError as error:
            raise AffrayError(f"{source}: {explain_json(error, moment)}") from None
        except AffrayError as error:
            raise AffrayError(f"{source}: {error}") from None
        self._written = dict(moment)
        self._positions: dict[tuple[int, int], np.ndarray] = {}

    @classmethod
    def of(cls, arena: Arena, fight: Fight) -> Snapshot:
        if fight.head["ending"]:
            raise AffrayError("This fight is over, and a snapshot is of a fight in progress.")
        scenario, rounds = arena.scenario, int(fight.head["max_rounds"])
        if rounds != scenario.max_rounds:
            scenario = scenario.replace(max_rounds=rounds)
        return cls(scenario, _STAGES[scenario.ruleset](arena, fight).describe(), "the snapshot")

    @classmethod
    def load(cls, path: SnapshotLike) -> Snapshot:
        """The path of a JSON file, or a `Snapshot` as it is."""
        if isinstance(path, Snapshot):
            return path
        if not isinstance(path, str | os.PathLike):
            raise AffrayError(f"A snapshot is a path or a Snapshot, not {path!r:.60}.")
        return cls.parse(read_text(Path(path), MAX_BYTES), str(path), Path(path).parent)

    @classmethod
    def parse(cls, text: str, source: str = "the snapshot", folder: Path | None = None) -> Snapshot:
        """Only with a `folder` to look in may the text name a scenario file."""
        try:
            written, origin, moment = taken_apart(read_json(text))
            scenario = scenario_in(written, folder, origin)
        except ValueError as error:
            raise AffrayError(f"{source}: {error}") from None
        snapshot = cls(scenario, moment, source)
        snapshot.position(Arena(snapshot.scenario))
        return snapshot

    @property
    def round(self) -> int:
        return self._moment.round

    def text(self) -> str:
        """JSON, with a line for each combatant."""
        scenario = self.scenario.model_dump(exclude_unset=True)
        return _layout({"format": self._format(), **self._written, "scenario": scenario}, "") + "\n"

    def _format(self) -> int:
        """The oldest that has all that it uses."""
        scenario = self.scenario
        used = set().union(*(s.model_fields_set for s in self._moment.combatants.values()))
        is_new = (
            scenario.features()
            or used - set(_STAGES[scenario.ruleset].format_1)
            or scenario.map.model_fields_set - {"rows", "size", "exits"}
            or any(getattr(sheet, "mount", None) for sheet in scenario.sheets)
        )
        return FORMAT if is_new else 1

    def position(
        self, arena: Arena, max_rounds: int | None = None, stage: Stage | None = None
    ) -> np.ndarray:
        """The words for `position_of(fight)[:]`. Rewards count from here.

        Whoever asks of many snapshots saves time by keeping a `new_stage(arena)`.
        """
        if arena.scenario is not self.scenario and _terms(arena.scenario) != _terms(self.scenario):
            added = [name for name in self.scenario.conditions if name not in arena.conditions]
            table = f" Or give this one an empty table [conditions.{added[0]}]." if added else ""
            raise AffrayError(
                f"{self.source}: its scenario, {self.scenario.name!r}, differs from this one,"
                f" {arena.scenario.name!r}. Play it with its own, which is `snapshot.scenario`."
                + table
            )
        limit = max_rounds or arena.scenario.max_rounds
        if self.round > limit:
            raise AffrayError(
                f"{self.source}: round: {self.round} is past the last, {limit}. Raise `max_rounds`."
            )
        if (arena.slots, limit) not in self._positions:
            stage = stage or new_stage(arena)
            try:
                stage.arrange(self._moment, limit)
            except AffrayError as error:
                raise AffrayError(f"{self.source}: {error}") from None
            self._positions[arena.slots, limit] = np.array(position_of(stage.fight), np.int64)
        return self._positions[arena.slots, limit].copy()


type SnapshotLike = str | os.PathLike[str] | Snapshot


def new_stage(arena: Arena) -> Stage:
    return _STAGES[arena.scenario.ruleset](arena, arena.new_fight())


def is_snapshot_file(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(".json")


def read_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        line = text.split("\n")[error.lineno - 1].strip(" \t\r")
        raise ValueError(f"this is not valid JSON: {error}. That line is {line!a:.100}") from None
    except RecursionError as error:
        raise ValueError(f"this is not valid JSON: {error}.") from None


def taken_apart(data: Any) -> tuple[Any, str, dict[str, Any]]:
    """A snapshot's scenario as it is written, whether that was typed or stored, and the rest."""
    if not isinstance(data, dict) or "scenario" not in (data := keywords(data)):
        raise ValueError('this is not a snapshot, which is { "scenario": ..., ... }.')
    origin = STORED if "format" in data else TYPED  # Affray always writes it
    check_format(data.pop("format", FORMAT), FORMAT)
    return data.pop("scenario"), origin, data


def _terms(scenario: Scenario) -> dict[str, Any]:
    """All that must agree between a snapshot and the arena that plays it."""
    return scenario.model_dump(exclude={"name", "description", "max_rounds"})


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"{key!r:.60} is given twice. Keep one.")
    return table


def explain_json(error: ValidationError, data: Any) -> str:
    """In JSON's words, where TOML's differ."""
    message = explain(error, data).replace("{ key = value }", '{ "key": value }')
    return message.replace(" For a list of tables, double the [[brackets]].", "")


def scenario_in(data: Any, folder: Path | None, origin: str) -> Scenario:
    if isinstance(data, str):
        if folder and data.strip().lower().endswith(".toml"):
            return load(folder / data.strip())
        data = RENAMED.get(data.strip().lower(), data)
        return load(look_up(data, bundled_names(), "a bundled scenario, for `scenario`"))
    try:
        return Scenario.model_validate(data, context=origin)
    except ValidationError as error:
        raise ValueError(f"scenario: {explain_json(error, data)}") from None


def _layout(value: Any, indent: str, key: str = "") -> str:
    """Whatever is short keeps to one line, as does a combatant."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if not isinstance(value, dict | list | tuple) or (len(line) <= 80 and key != "rows"):
        return line
    if not isinstance(value, dict):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    lines = (
        f"{inner}{json.dumps(name, ensure_ascii=False)}: "
        + (
            json.dumps(item, ensure_ascii=False)
            if key == "combatants"
            else _layout(item, inner, name)
        )
        for name, item in value.items()
    )
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
