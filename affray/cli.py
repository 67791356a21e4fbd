"""The command line. It parses, calls and prints; heavy modules load only when a command runs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from affray.rules.errors import AffrayError

app = typer.Typer(
    help="A tactical AI sandbox for two tabletop combat systems.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Scenario = Annotated[str, typer.Argument(help="A bundled name (see `list`) or a TOML file.")]
PolicyOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--policy",
        metavar="SIDE=POLICY",
        help="A built-in name, a solved .npz file or module:attribute; without SIDE=, for both. [default: tactician]",
    ),
]
Seed = Annotated[int | None, typer.Option(help="Repeat a run. Without it, a new one is drawn.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on stdout.")]


@app.command()
def fight(
    scenario: Scenario, policy: PolicyOptions = None, seed: Seed = None, as_json: Json = False
) -> None:
    """Narrate one fight, with the dice."""
    from affray import console
    from affray.experiments.fight import Fight

    loaded = console.load(scenario)
    played = Fight(loaded, console.policies(scenario, loaded, policy), seed)
    for lines in played.narrate():
        if not as_json:
            console.say(*lines)
    if as_json:
        console.emit(played.as_dict())


@app.command()
def simulate(
    scenario: Scenario,
    fights: Annotated[int, typer.Option(help="How many to play.")] = 10_000,
    policy: PolicyOptions = None,
    seed: Seed = None,
    threads: Annotated[int | None, typer.Option(help="[default: one a core]")] = None,
    as_json: Json = False,
) -> None:
    """Play many fights, and report the odds with 95% intervals."""
    from affray import console
    from affray.console.odds import show_report
    from affray.experiments import simulate as experiment

    loaded = console.load(scenario)
    policies = console.policies(scenario, loaded, policy)
    with console.progress("Fighting", fights) as advance:
        report = experiment.simulate(loaded, fights, policies, seed, threads, advance)
    if as_json:
        console.emit(report.as_dict())
    else:
        show_report(report)


@app.command()
def solve(
    scenario: Scenario,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.npz", help="Save the equilibrium as a policy.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Solve a small scenario exactly: its value, its guessing gap and the best opening."""
    from affray import console
    from affray.console.solutions import show_solution
    from affray.experiments.solver import Game
    from affray.viewer.output import check_target

    loaded = console.load(scenario)
    if out:
        check_target(out, ".npz")
    with console.progress("Exploring", None) as advance:
        solution = Game(loaded, advance).solve()
    if out:
        solution.policy.save(out)
    if as_json:
        console.emit(solution.as_dict())
    else:
        show_solution(solution, out)


@app.command()
def exploit(
    scenario: Scenario,
    policy: Annotated[
        str, typer.Option(help="A built-in name, a solved .npz file or module:attribute.")
    ] = "tactician",
    as_json: Json = False,
) -> None:
    """Find the exact best response to a policy on each side, and what it gains."""
    from affray import console
    from affray.console.solutions import show_exploit
    from affray.experiments.solver import Game
    from affray.experiments.solver.strategies import check_odds
    from affray.policies.names import resolve

    loaded = console.load(scenario)
    resolved = resolve(policy, loaded.plans)
    check_odds(resolved)
    with console.progress("Exploring", None) as advance:
        result = Game(loaded, advance).exploit(resolved)
    if as_json:
        console.emit(result.as_dict())
    else:
        show_exploit(result)


@app.command()
def suite(as_json: Json = False) -> None:
    """Measure every built-in script on the benchmark suite."""
    from affray import console
    from affray.console.solutions import show_suite
    from affray.experiments.suite import LARGE, SOLVABLE, measure_suite

    console.announce_compiling()
    with console.progress("Measuring", len(SOLVABLE + LARGE)) as advance:
        results = measure_suite(advance)
    if as_json:
        console.emit(results)
    else:
        show_suite(results)


@app.command("list")
def list_(as_json: Json = False) -> None:
    """Show the bundled scenarios, the policies, and the bestiary and gear."""
    from affray import console
    from affray.console.library import catalogue, show_catalogue

    if as_json:
        console.emit(catalogue())
    else:
        show_catalogue(catalogue())


@app.command()
def check(scenario: Scenario, as_json: Json = False) -> None:
    """Validate a scenario, draw its map and print what each sheet works out to."""
    from affray import console
    from affray.console.library import show_check
    from affray.scenarios import Arena
    from affray.viewer import sheets

    arena = Arena(console.load(scenario))
    findings = {
        "scenario": arena.scenario.name,
        "ruleset": arena.scenario.ruleset,
        "agents": arena.agents,
        "map": sheets.starting_map(arena),
        "sheets": sheets.derived_stats(arena),
        "warnings": [f"{scenario}: {doubt}" for doubt in sheets.doubts(arena)],
    }
    if as_json:
        console.emit(findings)
    else:
        show_check(arena, findings)


@app.command()
def new(
    file: Annotated[Path | None, typer.Argument(help="Without it, the text is printed.")] = None,
    ruleset: Annotated[str, typer.Option(help="raw or percentile.")] = "raw",
) -> None:
    """Write a commented scenario file to start from."""
    from affray import console
    from affray.scenarios import files

    if file is None:
        console.say(files.starter(ruleset))
    else:
        path = files.write_starter(file, ruleset)
        console.say(f"Wrote {path}. Edit it, then run: affray check {path}")


@app.command()
def bench(
    only: Annotated[
        list[str] | None, typer.Option(help="Run only the cases whose names contain this.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=0.01, help="For each of three runs a case.")] = 1.0,
    peers: Annotated[
        Path | None, typer.Option(metavar="PYTHON", help="A Python that has the peers installed.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Time each interface, beside other environments if they are installed."""
    from affray import console
    from affray.console.odds import show_bench
    from affray.experiments.bench import suite

    console.announce_compiling()
    cases = suite.select(only)
    with console.progress("Timing", len(cases)) as advance:
        results = suite.run(cases, seconds, peers, advance)
    if as_json:
        console.emit(results)
    else:
        show_bench(results)


def main() -> None:
    try:
        app(prog_name="affray")
    except AffrayError as error:
        print(f"affray: {error}", file=sys.stderr)
        sys.exit(2)
