"""A training run: its clock, how it resumes, and the policy that it leaves."""

import itertools
import json
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from affray.engine.output_kinds import POLICY
from affray.engine.outputs import check_target
from affray.experiments.training.divergence import DivergenceCheck
from affray.experiments.training.league import League, ScenarioMix
from affray.experiments.training.recipe import as_written, difference, recipe_of
from affray.experiments.training.settings import GPU_ROWS, MAX_KEPT, SELF, USUAL_ROWS, Settings
from affray.policies.champion import champion_of
from affray.policies.trained import Trained
from affray.rules.errors import AffrayError, needs_extra
from affray.rules.play import seed_number
from affray.scenarios import ScenarioLike
from affray.scenarios.fields import keyword
from affray.scenarios.schema import RULESETS

with needs_extra("train"):
    import onnxscript  # noqa: F401  (better missed now than when the training is done)
    import torch

    from affray.experiments.training import checkpoint
    from affray.experiments.training.export import as_policy, from_torch
    from affray.experiments.training.folder import RunFolder
    from affray.experiments.training.network import Network, logits_of
    from affray.experiments.training.ppo import Learner
    from affray.experiments.training.report_card import report_card
    from affray.experiments.training.transfer import adopt, stored_weights, widths

# `seconds`, `samples` and `progress`; the losses; and the score against `tactician`.
type Point = dict[str, float]
type Watch = Callable[[Point], object] | None

_POINTS = 200  # on a curve
_SAVE_SECONDS = 15
_EXPLOITER_SAMPLES = 1_000_000
_PATIENCE = 50  # updates, for a first decision


class Trainer:
    """Training in memory. Iterating it learns, and gives a point after each update."""

    def __init__(
        self,
        mix: ScenarioMix,
        settings: Settings,
        network: Any = Network,
        slots: int | None = None,
    ) -> None:
        """Another `network` is built as `Network` is. It may need a fixed number of `slots`."""
        self.mix, self._slots = mix, slots
        device = _device(settings.device)
        rows = USUAL_ROWS if device.type == "cpu" else min(GPU_ROWS, MAX_KEPT // settings.steps)
        settings = replace(settings, rows=settings.rows or rows)
        if first := _first_policy(mix, settings.start):
            settings = _at_least(settings, *widths(stored_weights(first)))
        self.settings = settings = replace(settings, seed=int(seed_number(settings.seed)))
        torch.manual_seed(settings.seed)
        rules = RULESETS[mix.ruleset].fight
        built = network(rules, settings.width, settings.slot_width, not mix.generated, mix.extras)
        self.experience = 0.0  # the decisions that its first weights count as
        if first:
            adopt(built, mix.ruleset, mix.extras, first)
            self.experience = math.inf
        self.learner = Learner(built, settings, device)
        self.point: Point = {"seconds": 0.0, "samples": 0}
        self.divergence = DivergenceCheck()

    def _progress(self, seconds: float, samples: float) -> float:
        settings = self.settings
        return samples / settings.samples if settings.samples else seconds / 60 / settings.minutes

    def __iter__(self) -> Iterator[Point]:
        seconds, samples = self.point["seconds"], self.point["samples"]
        seed = hash((self.settings.seed, samples)) % 2**63  # a resumed run meets new fights
        torch.manual_seed(seed)
        self.league = league = League(
            self.mix, self.settings, seed, self.learner.env_threads, self.learner.zeros
        )
        began = time.perf_counter() - seconds
        for update in itertools.count():
            if (progress := self._progress(seconds, samples)) >= 1 and samples:
                return
            if update == _PATIENCE and not samples:
                names = ", ".join(scenario.name for scenario in self.mix.scenarios)
                raise AffrayError(
                    f"{names}: the learner never has a choice to make. Allow more `actions`, or"
                    " start the sides closer."
                )
            losses = self.learner.update(league, progress, self.experience + samples)
            league.resample()
            seconds, samples = time.perf_counter() - began, samples + losses.pop("samples")
            self.point = {"seconds": seconds, "samples": samples, **losses, **league.score()}
            self.divergence.note(self.point)
            if samples:
                yield self.point | {"progress": min(self._progress(seconds, samples), 1.0)}

    def policy(self, notes: dict[str, str] | None = None, name: str = "trained") -> Trained:
        self.divergence.check()
        ruleset, extras = self.mix.ruleset, self.mix.extras
        model = from_torch(self.learner.network, ruleset, self._slots, logits_of, extras)
        return as_policy(model, ruleset, self._slots, notes, name, extras)

    def report_card(self, policy: Trained) -> dict[str, dict[str, Any]]:
        """Its exploiter starts as a copy of it, and gets a small share of the run's decisions."""
        samples = max(min(int(self.point["samples"]) // 10, _EXPLOITER_SAMPLES), 1)
        settings = replace(
            self.settings, against=policy, side=None, samples=samples, timeout_cost=0, start=None
        )
        # So short a run would not recover from the large steps and the exploring of a new one.
        rates = {
            name: getattr(settings, name) / 4 for name in ("learning_rate", "hidden_learning_rate")
        }
        gentle = replace(
            settings, entropy=settings.final_entropy, curiosity=0, imitation=0, **rates
        )
        exploiter = Trainer(self.mix, gentle)
        exploiter.experience = self.experience + self.point["samples"]
        exploiter.learner.network.load_state_dict(self.learner.network.state_dict())
        for _ in exploiter:
            pass
        seed, side = settings.seed or 0, self.settings.side
        return report_card(self.mix, side, policy, exploiter.learner.network, seed)


def _first_policy(mix: ScenarioMix, name: str | None) -> Trained | None:
    if not name:
        return None
    return champion_of(mix.ruleset) if keyword(name) == "champion" else Trained.load(name)


def _at_least(settings: Settings, width: int, slot_width: int) -> Settings:
    return replace(
        settings, width=max(settings.width, width), slot_width=max(settings.slot_width, slot_width)
    )


def _device(name: str | None) -> torch.device:
    try:
        found = name or torch.accelerator.current_accelerator(check_available=True) or "cpu"
        trial = torch.zeros(1, device=found)
        trial.item()  # some devices hold no numbers
        return trial.device
    except (RuntimeError, AssertionError) as error:
        raise AffrayError(f"The device {name!r} cannot be used: {str(error)[:200]}") from None


@dataclass(frozen=True)
class Training:
    """`curve` has the losses and the running score against `tactician`, by time."""

    out: str
    folder: str
    seed: int
    device: str
    seconds: float
    samples: int
    resumed_at_seconds: float
    curve: list[Point]
    report_card: dict[str, dict[str, Any]] | None = None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def _resumed(folder: RunFolder, mix: ScenarioMix, settings: Settings) -> Trainer:
    earlier = folder.header["recipe"]
    if settings.against is None and keyword(earlier["against"]) != SELF:
        raise AffrayError(
            f"{folder.path}: it holds a run against {earlier['against']}. To go on, name that"
            " opponent or another, with --against."
        )
    if not earlier.get("extras"):  # it may have begun before the generator drew any
        mix.plain = True
    if settings.start:
        settings = _at_least(settings, earlier["width"], earlier["slot_width"])
    if differs := difference(folder.header, mix, settings):
        raise AffrayError(
            f"{folder.path}: it holds a run that differs in its {differs}. Choose another name"
            f" for {folder.out.name}, or delete that run."
        )
    trainer = Trainer(mix, replace(settings, seed=earlier["seed"]))
    checkpoint.restore(folder.checkpoint, trainer.learner)
    trainer.point = folder.header["point"]
    for point in (*folder.header["curve"], trainer.point):
        trainer.divergence.note(point)
    return trainer


def _train(trainer: Trainer, folder: RunFolder, watch: Watch) -> None:
    recipe = recipe_of(trainer.mix, trainer.settings)
    folder.header["scenarios"] = as_written(trainer.mix.scenarios)
    last_saved, last_plotted = time.monotonic(), -1
    for point in trainer:
        folder.header |= {"recipe": recipe, "point": trainer.point}
        if last_plotted != (last_plotted := int(point["progress"] * _POINTS)):
            folder.plot(trainer.point)
        if time.monotonic() - last_saved > _SAVE_SECONDS or point["progress"] == 1:
            folder.keep(trainer.learner)
            last_saved = time.monotonic()
        if watch:
            watch(point)


def train(
    scenarios: ScenarioLike | Sequence[ScenarioLike],
    out: str | os.PathLike[str],
    settings: Settings | None = None,
    watch: Watch = None,
    report: bool = False,
) -> Training:
    """Write a policy to `out`. The same call resumes from the `.run` folder beside it."""
    folder, settings = RunFolder(check_target(out, POLICY)), settings or Settings()
    mix = ScenarioMix(scenarios)
    with folder.claimed():
        if folder.checkpoint.exists():
            trainer = _resumed(folder, mix, settings)
        else:
            trainer = Trainer(mix, settings)
        resumed_at = trainer.point["seconds"]
        _train(trainer, folder, watch)
        recipe, samples = folder.header["recipe"], int(trainer.point["samples"])
        notes = {"affray.training": json.dumps(recipe | {"samples": samples})}
        folder.publish(policy := trainer.policy(notes), trainer.learner)
    return Training(
        out=str(folder.out),
        folder=str(folder.path),
        seed=recipe["seed"],
        device=str(trainer.learner.device),
        seconds=trainer.point["seconds"],
        samples=samples,
        resumed_at_seconds=resumed_at,
        curve=folder.header["curve"],
        report_card=trainer.report_card(policy) if report else None,
    )
