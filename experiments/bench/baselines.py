"""BenchMARL's MAPPO, IPPO and QMIX beside Affray's trainer, by exact exploitability.

    python -m affray.experiments.bench.baselines run > runs.jsonl
    python -m affray.experiments.bench.baselines table runs.jsonl --chart curves.svg

`run` needs the extras `benchmarl` and `train`.
"""

import itertools
import json
import logging
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd
import typer

from affray.engine.output_kinds import CURVE
from affray.engine.outputs import write_file
from affray.experiments.common.setting import Setting
from affray.experiments.simulate import simulate
from affray.experiments.solver import Game
from affray.viewer.drawing import BLUE, GREY, ORANGE, as_file, new_axes

FORMAT = 1
SCENARIOS = ["shield-v1", "venom-v1"]
NAMES = {"mappo": "MAPPO", "ippo": "IPPO", "qmix": "QMIX", "affray": "Affray"}
METHODS, SEEDS = [*NAMES], [1, 2, 3]
STEPS, POINTS = 200_000, 40
_BATCH, _FIGHTS = 2500, 250
app = typer.Typer(add_completion=False)


class Curve:
    """Measures the sides' policies, without counting that as training time."""

    def __init__(self, name: str, game: Game) -> None:
        self.name, self.game, self.sides = name, game, game.arena.sides
        self.points: list[dict[str, Any]] = []
        self.began = time.process_time()

    def note(self, progress: float, policies: dict[str, Any]) -> None:
        if int(progress * POINTS) <= len(self.points):
            return
        now = time.process_time()
        earned = [self.game.best_response(policies[side], side) for side in self.sides]
        point: dict[str, Any] = {"progress": progress, "exploitability": -sum(earned) / 2}
        point["opening"] = self._opening(policies[self.sides[1]])
        if progress == 1:
            point["timeouts"] = simulate(self.name, 2000, policies, seed=0).endings["timeout"]
        self.points.append(point | {"seconds": now - self.began})
        self.began += time.process_time() - now

    def _opening(self, policy: Any) -> dict[str, float]:
        """The chance of each first action of the second side's first member."""
        arena = self.game.arena
        seen, legal = Setting(self.name).example().observe(arena.members[1][0], 1)
        (chances,) = policy.chances(seen, legal, arena.slots, arena.features)
        return {arena.action_names[a]: round(chances[a], 4) for a in legal[0].nonzero()[0]}


def _outside(curve: Curve, method: str, seed: int, steps: int) -> None:
    from benchmarl.algorithms import algorithm_config_registry
    from benchmarl.experiment import Callback, Experiment, ExperimentConfig
    from benchmarl.models.mlp import MlpConfig

    from affray.envs.benchmarl import AffrayTask, policy_of

    class Measure(Callback):
        def on_train_end(self, training_td: Any, group: str) -> None:
            if group == curve.sides[-1]:
                policies = {side: policy_of(self.experiment, side) for side in curve.sides}
                curve.note(min(self.experiment.total_frames / steps, 1), policies)

    logging.getLogger("torchrl").setLevel(logging.WARNING)  # it writes to standard output
    config, model = ExperimentConfig.get_from_yaml(), MlpConfig.get_from_yaml()
    model.num_cells = [64, 64]
    config.max_n_frames, config.gamma, config.lr = steps, 1.0, 0.001
    config.on_policy_n_envs_per_worker = config.off_policy_n_envs_per_worker = _FIGHTS
    config.on_policy_collected_frames_per_batch = _BATCH
    config.off_policy_collected_frames_per_batch = _BATCH
    config.on_policy_n_minibatch_iters, config.on_policy_minibatch_size = 3, 500
    config.off_policy_n_optimizer_steps, config.off_policy_train_batch_size = 15, 256
    config.off_policy_memory_size, config.polyak_tau = 50_000, 0.02
    config.evaluation, config.create_json, config.loggers = False, False, []
    algorithm = algorithm_config_registry[method].get_from_yaml()
    with tempfile.TemporaryDirectory() as config.save_folder:
        experiment = Experiment(AffrayTask(curve.name), algorithm, model, seed, config)
        experiment.callbacks.append(measure := Measure())  # later, since it would be pickled
        measure.experiment = experiment
        experiment.run()


def _own(curve: Curve, seed: int, steps: int) -> None:
    from affray.experiments.training.league import ScenarioMix
    from affray.experiments.training.report_card import Unexported
    from affray.experiments.training.run import Trainer
    from affray.experiments.training.settings import Settings

    # It counts its learner's decisions. In a blind round each side makes one or more.
    mix, settings = ScenarioMix(curve.name), Settings(samples=2 * steps, seed=seed, threads=1)
    trainer = Trainer(mix, settings)
    for point in trainer:
        policy = Unexported(trainer.learner.network, mix)
        curve.note(point["progress"], dict.fromkeys(curve.sides, policy))


@app.command()
def run(
    scenario: list[str] = SCENARIOS,
    method: list[str] = METHODS,
    seed: list[int] = SEEDS,
    steps: int = STEPS,
) -> None:
    """Print a line of JSON for each run."""
    games = {name: Game(name) for name in scenario}
    for number, name, learner in itertools.product(seed, scenario, method):
        curve = Curve(name, games[name])
        _own(curve, number, steps) if learner == "affray" else _outside(
            curve, learner, number, steps
        )
        about = {"format": FORMAT, "scenario": name, "method": learner, "seed": number}
        print(json.dumps(about | {"steps": steps, "points": curve.points}), flush=True)


@app.command()
def table(runs: Path, chart: Path | None = None) -> None:
    """Print those lines as a Markdown table, and draw their curves."""
    lines = [json.loads(line) for line in runs.read_text().splitlines()]
    points = pd.json_normalize(lines, "points", ["scenario", "method", "seed"])
    print("| Scenario | Method | Final, by seed | Mean | Lowest | Rise | Timeouts | CPU |")
    print("|---" * 8 + "|")
    for (name, method), own in points.groupby(["scenario", "method"], sort=False):
        curves = own.groupby("seed")["exploitability"]
        rise = (own["exploitability"] - curves.cummin()).groupby(own["seed"]).max().mean()
        last = own.groupby("seed").last()
        print(
            f"| `{name}` | {NAMES[method]} | {', '.join(f'{x:.2f}' for x in curves.last())}"
            f" | {curves.last().mean():.2f} | {curves.min().mean():.2f} | {rise:.2f}"
            f" | {last['timeouts'].mean():.0%} | {last['seconds'].mean():.0f} s |"
        )
    if chart:
        write_file(chart, CURVE, _chart(points))


def _chart(points: pd.DataFrame) -> bytes:
    """A panel for each scenario and method, since cycles out of step would average away."""
    names = points["scenario"].unique()
    with new_axes(8.4, 0.5 + 1.9 * len(names)) as spare:
        figure: Any = spare.figure
        spare.remove()
        grid = figure.subplots(len(names), len(NAMES), sharex=True, sharey=True, squeeze=False)
        for (name, method), own in points.groupby(["scenario", "method"]):
            axes = grid[[*names].index(name), METHODS.index(method)]
            for (_, run), colour in zip(own.groupby("seed"), itertools.cycle((BLUE, ORANGE, GREY))):
                axes.plot(100 * run["progress"], run["exploitability"], c=colour, linewidth=1.2)
            axes.set_title(f"{NAMES[method]}, {name}", loc="left", size=10)
            axes.grid()
        axes.set(xlim=(0, 100), ylim=(0, None))
        figure.supxlabel("Percent of the budget. Each line is a seed.", size=10)
        figure.supylabel("Exact exploitability", size=10)
        return as_file(axes)


if __name__ == "__main__":
    app()
