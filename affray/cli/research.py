"""Commands that measure policies, and Affray itself."""

from pathlib import Path
from typing import Annotated

import typer

from affray.cli.options import (
    Checkpoint,
    Csv,
    Json,
    OnePolicy,
    Scenario,
    Scheduler,
    Seed,
    Threads,
    app,
)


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
    from affray.console.inputs import Inputs, check_outputs
    from affray.console.solutions import exploring, show_solution
    from affray.engine.output_kinds import SOLUTION
    from affray.engine.outputs import Failures
    from affray.experiments.solver import Game
    from affray.experiments.solver.limits import MAX_HELD, MAX_STATES

    loaded, failures = Inputs(scenario).scenario, Failures()
    check_outputs({SOLUTION: out})
    with exploring() as advance:
        game = Game(loaded, advance, MAX_HELD if out else MAX_STATES, symmetry=not out)
    with console.progress("Solving", 1) as advance_by:
        solution = game.solve(advance_by)
    if out:
        with failures:
            solution.policy.save(out)
    if as_json:
        console.emit(solution.as_dict())
    else:
        show_solution(solution, None if failures.messages else out)
    failures.report()


@app.command()
def exploit(
    scenario: Scenario,
    policy: OnePolicy = "tactician",
    minutes: Annotated[
        float, typer.Option(help="To train a response, if there is no exact one.")
    ] = 2,
    seed: Seed = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Find the best response to a policy on each side, and what it gains.

    If the scenario is too large to solve, or the policy has memory, a response is trained, which
    gives a lower bound.
    """
    from affray import console
    from affray.console.inputs import Inputs
    from affray.console.learning import show_lower_bound, watching
    from affray.console.solutions import exploring, show_exploit
    from affray.experiments import exploit as experiment
    from affray.experiments.solver import Exploit
    from affray.experiments.training.settings import Settings

    result = experiment.exploit(
        Inputs(scenario).scenario,
        policy,
        Settings(minutes=minutes, seed=seed, threads=threads),
        exploring(),
        watching("No exact answer. Training a response"),
    )
    if as_json:
        console.emit(result.as_dict())
    elif isinstance(result, Exploit):
        show_exploit(result)
    else:
        show_lower_bound(result)


@app.command()
def tournament(
    scenario: Scenario,
    policy: Annotated[
        list[str] | None,
        typer.Option(help="An entrant. One alone meets the scripts. [default: all the scripts]"),
    ] = None,
    fights: Annotated[int, typer.Option(help="For each pair, from each side.")] = 1000,
    seed: Seed = None,
    exploit: Annotated[bool, typer.Option(help="Add exploitability, if it can be solved.")] = True,
    heat_map: Annotated[
        Path | None, typer.Option(metavar="FILE.svg", help="Draw the payoffs.")
    ] = None,
    csv: Csv = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    checkpoint: Checkpoint = None,
    as_json: Json = False,
) -> None:
    """Play a round robin from both sides, and rank the policies."""
    from affray import console
    from affray.console.inputs import Inputs, check_outputs
    from affray.console.standings import show_standings
    from affray.engine.executor import Executor
    from affray.engine.output_kinds import HEAT_MAP, RESULTS
    from affray.engine.outputs import Failures
    from affray.experiments import tournament as experiment

    inputs, executor = Inputs(scenario), Executor(threads, scheduler, checkpoint)
    check_outputs({HEAT_MAP: heat_map, RESULTS: csv}, checkpoint)
    total = experiment.total_fights(policy, fights, inputs.scenario.plans)
    with console.progress("Fighting", total) as advance:
        standings = experiment.tournament(
            inputs.scenario, policy, fights, seed, executor, exploit, advance
        )
    failures = Failures()
    for path, write in ((csv, standings.write_csv), (heat_map, standings.write_heat_map)):
        if path:
            with failures:
                write(path)
    if as_json:
        console.emit(standings.as_dict())
    else:
        show_standings(standings)
    failures.report()


@app.command()
def evaluate(
    policy: Annotated[
        list[str],
        typer.Argument(
            help="A built-in name, a .onnx or .npz file, or module:attribute. Give several for"
            " the training seeds of one method."
        ),
    ],
    scenario: Annotated[
        list[str] | None, typer.Option(help="Only this scenario of the suite. [default: all]")
    ] = None,
    train: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="DECISIONS", help="Train a response where there is no exact one."
        ),
    ] = None,
    latex: Annotated[
        Path | None, typer.Option(metavar="FILE.tex", help="Write the table for a paper.")
    ] = None,
    csv: Csv = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Measure a policy by the benchmark's protocol: fixed scenarios, seeds and opponents."""
    from affray import console
    from affray.console.inputs import check_outputs
    from affray.console.solutions import show_evaluation
    from affray.engine.executor import Executor
    from affray.engine.output_kinds import LATEX, RESULTS
    from affray.engine.outputs import Failures
    from affray.experiments.evaluation import protocol

    console.announce_compiling()
    check_outputs({LATEX: latex, RESULTS: csv})
    with console.progress("Evaluating", len(protocol.chosen_scenarios(scenario))) as advance:
        result = protocol.evaluate([*policy], scenario, train, Executor(threads), advance)
    failures = Failures()
    for path, write in ((csv, result.write_csv), (latex, result.write_latex)):
        if path:
            with failures:
                write(path)
    if as_json:
        console.emit(result.as_dict())
    else:
        show_evaluation(result)
    failures.report()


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
