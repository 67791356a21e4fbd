"""A training run: its clock, its folder of logs, and the policy that it leaves."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from affray.experiments.training.league import GENERATED, League, Syllabus
from affray.experiments.training.settings import Settings
from affray.policies.names import name_of
from affray.policies.trained import Trained
from affray.rules.errors import AffrayError, needs_extra
from affray.rules.play import seed_number
from affray.scenarios import ScenarioLike
from affray.scenarios.schema import RULESETS
from affray.viewer.curve import learning_curve
from affray.viewer.output import check_target, whole_file, write_csv

with needs_extra("train"):
    import onnxscript  # noqa: F401  (better missed now than when the training is done)
    import torch
    from torch.utils.tensorboard import SummaryWriter

    from affray.experiments.training import checkpoint
    from affray.experiments.training.export import as_policy, from_torch, save
    from affray.experiments.training.network import Network, logits_of
    from affray.experiments.training.ppo import Learner

# `seconds`, `samples` and `progress`; the losses; and the score against `tactician`.
Point: TypeAlias = dict[str, float]
Watch: TypeAlias = Callable[[Point], object] | None

_COLUMNS = ("seconds", "samples", "reward", "wins", "timeouts", "entropy", "value_loss")
_POINTS = 200  # on a curve
_SAVE_SECONDS = 15
_MAY_CHANGE = ("minutes", "samples", "threads", "device")  # when a run resumes


class Practice:
    """Training in memory. Iterating it learns, and gives a point after each update."""

    def __init__(
        self,
        syllabus: Syllabus,
        settings: Settings,
        network: Any = Network,
        slots: int | None = None,
    ) -> None:
        """Another `network` is built as `Network` is. It may need a fixed number of `slots`."""
        self.syllabus, self._slots = syllabus, slots
        self.settings = settings = replace(settings, seed=int(seed_number(settings.seed)))
        torch.manual_seed(settings.seed)
        rules = RULESETS[syllabus.ruleset].fight
        built = network(rules, settings.width, settings.slot_width, not syllabus.generated)
        self.learner = Learner(built, settings, _device(settings.device))
        self.point: Point = {"seconds": 0.0, "samples": 0}

    def _progress(self, seconds: float, samples: float) -> float:
        settings = self.settings
        return samples / settings.samples if settings.samples else seconds / 60 / settings.minutes

    def __iter__(self) -> Iterator[Point]:
        seconds, samples = self.point["seconds"], self.point["samples"]
        seed = hash((self.settings.seed, samples)) % 2**63  # a resumed run meets new fights
        torch.manual_seed(seed)
        self.league = league = League(self.syllabus, self.settings, seed)
        began = time.perf_counter() - seconds
        while (progress := self._progress(seconds, samples)) < 1:
            losses = self.learner.improve(league, progress, samples)
            league.renew()
            seconds, samples = time.perf_counter() - began, samples + losses.pop("samples")
            self.point = {"seconds": seconds, "samples": samples, **losses, **league.score()}
            yield self.point | {"progress": min(self._progress(seconds, samples), 1.0)}

    def policy(self, notes: dict[str, str] | None = None, name: str = "trained") -> Trained:
        ruleset = self.syllabus.ruleset
        model = from_torch(self.learner.network, ruleset, self._slots, logits_of)
        return as_policy(model, ruleset, self._slots, notes, name)


def _device(name: str | None) -> torch.device:
    try:
        found = name or torch.accelerator.current_accelerator(check_available=True) or "cpu"
        return torch.zeros(1, device=found).device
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

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def _recipe(syllabus: Syllabus, settings: Settings) -> dict[str, Any]:
    """What the run is. It resumes only if all of this agrees, but for the opponent."""
    recipe = {name: value for name, value in vars(settings).items() if name not in _MAY_CHANGE}
    against = settings.against
    dumps = repr([scenario.model_dump() for scenario in syllabus.scenarios]).encode()
    return recipe | {
        "against": Path(against).name
        if isinstance(against, str | os.PathLike)
        else name_of(against),
        "scenarios": [s.name for s in syllabus.scenarios]
        + [GENERATED + ruleset for ruleset in syllabus.generated],
        "scenario contents": hashlib.sha256(dumps).hexdigest(),
    }


def _earlier_run(out: Path, saved: Path, recipe: dict[str, Any]) -> dict[str, Any] | None:
    if not saved.exists():
        if out.exists():
            raise AffrayError(f"{out}: it already exists. Choose another name.")
        return None
    header = checkpoint.read_header(saved)
    for name, value in recipe.items():
        free = name == "against" or (name, value) == ("seed", None)
        if header["recipe"].get(name) != value and not free:
            raise AffrayError(
                f"{saved.parent}: it holds a run that differs in its {name}. Choose another name"
                f" for {out.name}, or delete that run."
            )
    return header


def train(
    scenarios: ScenarioLike | Sequence[ScenarioLike],
    out: str | os.PathLike[str],
    settings: Settings | None = None,
    watch: Watch = None,
) -> Training:
    """Write a policy to `out`. The same call resumes from the `.run` folder beside it."""
    out, settings = check_target(out, ".onnx"), settings or Settings()
    syllabus = Syllabus(scenarios)
    folder = out.with_suffix(".run")
    saved = folder / "checkpoint.npz"
    earlier = _earlier_run(out, saved, _recipe(syllabus, settings))
    practice = Practice(
        syllabus, replace(settings, seed=earlier["recipe"]["seed"]) if earlier else settings
    )
    recipe, curve = _recipe(syllabus, practice.settings), list[Point]()
    if earlier:
        checkpoint.restore(saved, practice.learner)
        curve, practice.point = earlier["curve"], earlier["point"]
    resumed_at = practice.point["seconds"]

    def keep() -> None:
        header = {"recipe": recipe, "point": practice.point, "curve": curve}
        checkpoint.save(saved, practice.learner, header)
        rows = [{name: point.get(name, "") for name in _COLUMNS} for point in curve]
        write_csv(folder / "curve.csv", [{"format": checkpoint.FORMAT} | row for row in rows])
        with whole_file(folder / "curve.svg", ".svg") as file:
            file.write(learning_curve(f"{out.name}: mean reward against tactician", curve))

    with ExitStack() as stack:
        log, last_saved, last_plotted = None, time.monotonic(), -1
        for point in practice:
            log = log or stack.enter_context(_open_log(folder, curve))
            if last_plotted != (last_plotted := int(point["progress"] * _POINTS)):
                curve.append(practice.point)
                for name, value in practice.point.items():
                    log.add_scalar(name, value, point["samples"])
            if time.monotonic() - last_saved > _SAVE_SECONDS or point["progress"] == 1:
                keep()
                last_saved = time.monotonic()
            if watch:
                watch(point)
    seconds, samples = practice.point["seconds"], int(practice.point["samples"])
    notes = {"affray.training": json.dumps(recipe | {"samples": samples})}
    save(practice.policy(notes), out)
    device = str(practice.learner.device)
    return Training(
        str(out), str(folder), recipe["seed"], device, seconds, samples, resumed_at, curve
    )


def _open_log(folder: Path, curve: list[Point]) -> SummaryWriter:
    """Whatever a killed run logged after its last checkpoint is dropped."""
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise AffrayError(f"{folder}: {error.strerror}.") from None
    return SummaryWriter(
        folder, purge_step=int(curve[-1]["samples"]) + 1 if curve else 0, flush_secs=10
    )
