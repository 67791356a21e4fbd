"""Finding and reading scenario files."""

import functools
import os
import tomllib
from pathlib import Path
from typing import TypeAlias

from pydantic import ValidationError

from affray.rules.errors import AffrayError, suggestion
from affray.scenarios.fields import explain, keyword, look_up
from affray.scenarios.schema import RULESETS, Scenario

MAX_BYTES = 4_000_000
BUNDLED = Path(__file__).parent / "bundled"

ScenarioLike: TypeAlias = str | os.PathLike[str] | Scenario


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.toml"))


def starter(ruleset: str) -> str:
    """The text of a commented file to start from."""
    name = look_up(ruleset, RULESETS, "a rule set")
    return (BUNDLED.parent / "library" / f"{name}-starter.toml").read_text()


def write_starter(path: Path, ruleset: str) -> Path:
    """Never over an existing file."""
    text, path = starter(ruleset), path if path.suffix else Path(f"{path}.toml")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise AffrayError(f"{path}: it already exists. Choose another name.") from None
    except OSError as error:
        raise AffrayError(f"{path}: {error.strerror}.") from None
    return path


def _read(path: Path) -> Scenario:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise AffrayError(f"{path}: it is over the limit of {MAX_BYTES // 10**6} MB.")
        data = tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise AffrayError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise AffrayError(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise AffrayError(f"{path}: this is not valid TOML: {error}.") from None
    if "name" not in map(keyword, data):
        data["name"] = "".join(filter(str.isprintable, path.stem)).strip()[:200] or "scenario"
    try:
        return Scenario.model_validate(data)
    except ValidationError as error:
        raise AffrayError(f"{path}: {explain(error, data)}") from None


@functools.cache
def _bundled(name: str) -> Scenario:
    return _read(BUNDLED / f"{name}.toml")


def load(scenario: ScenarioLike) -> Scenario:
    """A bundled name, the path of a TOML file, or a `Scenario` as it is."""
    if isinstance(scenario, Scenario):
        return scenario
    if not isinstance(scenario, str | os.PathLike):
        raise AffrayError(f"A scenario is a name, a path or a Scenario, not {scenario!r:.60}.")
    if isinstance(scenario, str) and scenario.strip().lower() in bundled_names():
        return _bundled(scenario.strip().lower())
    path = Path(scenario)
    if not os.path.exists(path):
        nearby = [str(file) for file in path.parent.glob("*.toml")]
        known = nearby if path.suffix and nearby else bundled_names() + nearby
        raise AffrayError(f"{path}: no such file or bundled scenario. {suggestion(path, known)}")
    return _read(path)
