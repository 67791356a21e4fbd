"""What `solve`, `exploit`, `evaluate` and `suite` print."""

import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from affray.console import say, table
from affray.experiments.solver import Exploit, Solution

if TYPE_CHECKING:
    from affray.experiments.evaluation import Evaluation


@contextmanager
def exploring() -> Iterator[Callable[[int], object]]:
    """Nobody knows how many states there will be, so it counts them."""
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    console, columns = (
        Console(stderr=True),
        ("Explored {task.completed:,} states", TimeElapsedColumn()),
    )
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done: bar.advance(task, done)


def _signed(value: float, digits: int = 6) -> str:
    return f"{value:+z.{digits}f}"


def show_solution(solution: Solution, saved: object) -> None:
    first, second = solution.opening
    merged = ", up to symmetry" * (solution.symmetries > 1)
    say(
        f"{solution.scenario}: {solution.states:,} states{merged}.",
        f"Value for {first}: {_signed(solution.value)}",
    )
    if solution.values_by_first_to_declare:
        values = solution.values_by_first_to_declare
        say(
            f"Guessing gap: {solution.guessing_gap:.6f} ({_signed(values[first])} if {first} had to"
            f" declare first, {_signed(values[second])} if {second} did)"
        )
    which = f" in the likeliest of {solution.starts:,} starts" if solution.starts > 1 else ""
    for side, plays in solution.opening.items():
        if plays:
            say("", f"Opening for {side}{which}")
            say(*(f"  {play['chance']:6.1%}  {play['words']}" for play in plays))
    if saved:
        say("", f"Saved. Play it with: --policy {saved}")


def show_exploit(result: Exploit) -> None:
    rows = [
        {
            "Playing": side,
            "Best play earns": _signed(result.rewards[side] + result.gains[side]),
            "It earns against a best response": _signed(result.rewards[side]),
            "The response gains": f"{result.gains[side]:.6f}",
        }
        for side in result.rewards
    ]
    say(f"{result.policy} on {result.scenario} ({result.states:,} states)", "", *table(rows))
    say("", f"Exploitability, the mean gain: {result.exploitability:.6f}")


def show_evaluation(result: Evaluation) -> None:
    say(*table(result.printed_rows()), "", *textwrap.wrap(result.caption(), 100))
    for row in result.scenarios:
        if row.skipped:
            say(f"{row.scenario} was left out: {row.skipped}")
        elif row.group == "solvable" and row.reason:
            say(f"{row.scenario} has only a bound: {row.reason}")


def show_suite(results: dict[str, Any]) -> None:
    solvable = [
        {
            "Scenario": row["scenario"],
            "States": f"{row['states']:,}",
            "Value": _signed(row["value"], 3),
            "Gap": "" if row["guessing_gap"] is None else f"{row['guessing_gap']:.3f}",
        }
        | {script: f"{value:.3f}" for script, value in row["exploitability"].items()}
        for row in results["solvable"]
    ]
    large = [
        {"Scenario": row["scenario"]}
        | {script: _signed(value, 2) for script, value in row["reward_against_tactician"].items()}
        for row in results["large"]
    ]
    say("Exploitability", *table(solvable), "", "Mean reward against tactician", *table(large))
