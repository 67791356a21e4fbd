"""What the commands print. Users' text is never read as markup."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from affray import scenarios
from affray.policies.names import BUILT_IN, resolve
from affray.rules.errors import AffrayError
from affray.scenarios.fields import look_up
from affray.scenarios.schema import RULESETS
from affray.scenarios.sheets import library
from affray.viewer.board import LEGEND

_LISTED = 24  # combatants; beyond this, fates are averaged by side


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


def load(scenario: str) -> scenarios.Scenario:
    announce_compiling()
    return scenarios.load(scenario)


def policies(
    source: str, scenario: scenarios.Scenario, options: list[str] | None
) -> dict[str, Any]:
    """From `--policy` options. One that names a side beats one for both."""
    chosen: dict[str, Any] = {}
    for option in sorted(options or (), key=lambda option: "=" in option):
        side, _, name = option.rpartition("=")
        try:
            sides = [look_up(side, scenario.side_names, "a side")] if side else scenario.side_names
            chosen |= {each: resolve(name) for each in sides}
        except AffrayError as error:
            raise AffrayError(f"{source}: --policy {option}: {error}") from None
    return chosen


def say(*lines: str) -> None:
    text = "\n".join(lines)
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), flush=True)


def emit(data: Any) -> None:
    say(json.dumps(data, indent=2))


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int], object]]:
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


def _share(value: float, interval: Any) -> str:
    return f"{value:.1%} ({100 * interval[0]:.1f}-{100 * interval[1]:.1f})"


def _mean(value: float, interval: Any, style: str) -> str:
    bounds = f" ({interval[0]:{style}} to {interval[1]:{style}})" if interval else ""
    return f"{value:{style}}{bounds}"


def show_report(report: Any) -> None:
    spans = report.intervals
    sides = [
        {
            "Side": side,
            "Policy": policy,
            "Wins": _share(report.wins[side], spans["wins"][side]),
            "Reward": _mean(report.rewards[side], spans["rewards"][side], "+.3f"),
        }
        for side, policy in report.policies.items()
    ]
    endings = [
        {"Ending": ending, "Share": _share(share, spans["endings"][ending])}
        for ending, share in report.endings.items()
    ]
    shown = list(report.fates)[:_LISTED]
    met = [f for f in report.fates[shown[0]] if any(report.fates[a][f] for a in shown)]
    fates = [
        {"Combatant": agent, "Name": report.names[agent]}
        | {f.title(): _share(report.fates[agent][f], spans["fates"][agent][f]) for f in met}
        for agent in shown
    ]
    say(
        f"{report.scenario}: {report.fights:,} fights, seed {report.seed}. 95% intervals in brackets.",
        *("", *table(sides), "", *table(endings), ""),
        f"Mean rounds: {_mean(report.mean_rounds, spans['mean_rounds'], '.2f')}",
        *("", *table(fates)),
    )
    if len(report.fates) > _LISTED:
        say(f"... and {len(report.fates) - _LISTED} more combatants. --json lists them all.")


def catalogue() -> dict[str, Any]:
    def summary(scenario: scenarios.Scenario) -> dict[str, str]:
        first, second = (sum(m.count for m in side.members) for side in scenario.sides)
        return {
            "name": scenario.name,
            "ruleset": scenario.ruleset,
            "sides": f"{first} v {second or first}",
            "description": scenario.description,
        }

    bundled = [summary(scenarios.load(name)) for name in scenarios.bundled_names()]
    return {
        "scenarios": sorted(bundled, key=lambda row: list(RULESETS).index(row["ruleset"])),
        "policies": BUILT_IN,
        "library": {
            ruleset: {shelf: list(entries) for shelf, entries in library(ruleset).items()}
            for ruleset in RULESETS
        },
    }


def show_catalogue(listing: dict[str, Any]) -> None:
    say(*table([{key.title(): text for key, text in row.items()} for row in listing["scenarios"]]))
    say("", f"Policies: {', '.join(listing['policies'])}, or module:attribute")
    for ruleset, shelves in listing["library"].items():
        say("", f"Library for {ruleset}")
        say(*(f"  {shelf}: {', '.join(names)}" for shelf, names in shelves.items()))


def show_check(arena: scenarios.Arena, findings: dict[str, Any]) -> None:
    scenario, (first, second) = arena.scenario, arena.sides
    sizes = " v ".join(str(len(members)) for members in arena.members)
    say(
        f"{scenario.name} is valid: {scenario.ruleset}, {sizes}, up to {scenario.max_rounds} rounds.",
        *("", *findings["map"], f"    {LEGEND}  A {first}  B {second}  a, b their zones", ""),
        *table(findings["sheets"]),
    )
    if scenario.sides[1].mirror:
        say(f"{second} is the {scenario.sides[1].mirror} mirror of {first}.")
    for warning in findings["warnings"]:
        say("", f"Warning: {warning}")


def show_bench(results: dict[str, Any]) -> None:
    rows = [
        {
            "Case": case["name"],
            "Rate": f"{case['rate']:,.{0 if case['rate'] > 100 else 2}f} {case['unit']}",
            "Floats": case.get("observation_floats", ""),
            "Against": case.get("against", ""),
            "Ratio": f"{case['ratio']:.2f}x" if "ratio" in case else "",
            "Target": case.get("target", ""),
        }
        for case in results["cases"]
    ]
    say(results["machine"], "", *table(rows))
