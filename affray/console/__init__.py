"""What the commands print. Users' text is never read as markup."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from pathlib import Path
from affray.scenarios.files import roster_files
from affray.viewer.saving import check_roster_target
from affray.viewer.output import check_target, whole_file, write_csv
from affray.scenarios.snapshot import Snapshot
from affray.scenarios.roster import with_roster
from affray import scenarios
from affray.policies.names import resolve
from affray.rules.errors import AffrayError
from affray.scenarios.fields import look_up

_inputs: list[str | Path] = []  # the rosters and snapshots that have been read
roster_of: dict[str, Path] = {}  # by side


class _Compiling(event.Listener):
    said = False

    def on_start(self, _: Any) -> None:
        if not _Compiling.said:
            _Compiling.said = True
            print("Compiling the rules. This happens once, and takes about 15 s.", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


def announce_compiling() -> None:
    event.register("numba:compile", _Compiling())


def _by_side(option: str, given: list[str] | None, sides: tuple[str, str]) -> dict[str, str]:
    """From SIDE=FILE options. A file with no side is the first side's."""
    pairs = (text.partition("=")[::2] if "=" in text else (sides[0], text) for text in given or ())
    return {look_up(side, sides, f"a side, for {option}"): file for side, file in pairs}


def load(scenario: str, rosters: list[str] | None = None) -> scenarios.Scenario:
    announce_compiling()
    loaded = scenarios.load(scenario)
    roster_of.clear()
    roster_of.update({loaded.side_names[s]: file for s, file in roster_files(scenario).items()})
    _inputs[:] = roster_of.values()
    for side, file in _by_side("--roster", rosters, loaded.side_names).items():
        loaded, roster_of[side] = with_roster(loaded, side, file), Path(file)
        _inputs.append(file)
    return loaded


def load_start(start: str, rosters: list[str] | None) -> scenarios.Scenario | Snapshot:
    if not start.lower().endswith(".json"):
        return load(start, rosters)
    if rosters:
        raise AffrayError(f"{start}: a snapshot has its own members, so it takes no --roster.")
    announce_compiling()
    roster_of.clear()
    _inputs[:] = [start]
    return Snapshot.load(start)


def policies(source: str, start: scenarios.Scenario | Snapshot, options: list[str] | None) -> dict[str, Any]:
    """From `--policy` options. One that names a side beats one for both."""
    scenario = start.scenario if isinstance(start, Snapshot) else start
    chosen: dict[str, Any] = {}
    for option in sorted(options or (), key=lambda option: "=" in option):
        side, _, name = option.rpartition("=")
        try:
            policy = resolve(name, scenario.plans)
            side = side or (policy.side if isinstance(policy, scenarios.Plan) else "")
            sides = [look_up(side, scenario.side_names, "a side")] if side else scenario.side_names
            chosen |= dict.fromkeys(sides, policy)
        except AffrayError as error:
            raise AffrayError(f"{source}: --policy {option}: {error}") from None
    return chosen


def check_outputs(paths: dict[str, Path | None]) -> None:
    """By suffix. It is called before the work, so that none is lost to a slip in a name."""
    for suffix, path in paths.items():
        if path and check_target(path, suffix).exists() and any(map(path.samefile, _inputs)):
            raise AffrayError(f"{path}: it is an input. Choose another name.")


def new_rosters(arena: scenarios.Arena, options: list[str] | None) -> dict[str, Path]:
    files = _by_side("--roster-out", options, arena.sides)
    paths = {side: check_roster_target(file) for side, file in files.items()}
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise AffrayError("--roster-out: each side needs a file of its own.")
    return paths


def deliver(
    result: Any, show: Callable[[Any], None], page: Callable[[Any], bytes], report: Path | None, csv: Path | None, as_json: bool
) -> None:
    data = result.as_dict()
    (emit if as_json else show)(data)
    if report:
        with whole_file(report, ".html") as file:
            file.write(page(data))
    if csv:
        write_csv(csv, [{"format": data["format"], **row} for row in result.rows()])


def say(*lines: str) -> None:
    text = "\n".join(lines)
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), flush=True)


def emit(data: Any) -> None:
    say(json.dumps(data, indent=2))


@contextmanager
def progress(title: str, total: int | None) -> Iterator[Callable[[int], object]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    hidden = not console.is_terminal
    with Progress(console=console, transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.advance(task, done)


def table(rows: list[dict[str, Any]]) -> list[str]:
    from rich.cells import cell_len, set_cell_size

    lines = [list(rows[0]), *([str(value) for value in row.values()] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(set_cell_size, line, widths)).rstrip() for line in lines]


def share(value: float, interval: Any) -> str:
    return f"{value:.1%} ({100 * interval[0]:.1f}-{100 * interval[1]:.1f})"


def mean(value: float, interval: Any, style: str) -> str:
    bounds = f" ({interval[0]:{style}} to {interval[1]:{style}})" if interval else ""
    return f"{value:{style}}{bounds}"


