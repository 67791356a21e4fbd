"""From a run on `generated:RULESET` to the bundled champion: `python -m` this with RUN FOLDER.

There are two files with the same play. The plain one leaves out what only opt-in rules use, so it
is quicker and takes a plain env's rows as they are.
"""

import json
from pathlib import Path

import typer

from affray.experiments.training import checkpoint
from affray.experiments.training.export import as_policy, from_torch
from affray.experiments.training.league import ScenarioMix
from affray.experiments.training.network import logits_of
from affray.experiments.training.run import Trainer
from affray.experiments.training.settings import Settings
from affray.experiments.training.transfer import narrowed
from affray.policies.champion import champion_file


def main(run: Path, folder: Path) -> None:
    header = checkpoint.read_header(run / "checkpoint.npz")
    recipe, mix = header["recipe"], ScenarioMix(header["recipe"]["scenarios"])
    settings = Settings(device="cpu", width=recipe["width"], slot_width=recipe["slot_width"])
    learner = Trainer(mix, settings).learner
    checkpoint.restore(run / "checkpoint.npz", learner)
    notes = {"affray.training": json.dumps(recipe | {"samples": int(header["point"]["samples"])})}
    plain = narrowed(learner.network, mix.ruleset, mix.extras)
    for network, extras in ((plain, 0), (learner.network, mix.extras)):
        model = from_torch(network, mix.ruleset, None, logits_of, extras)
        policy = as_policy(model, mix.ruleset, None, notes, extras=extras)
        (folder / champion_file(mix.ruleset, bool(extras))).write_bytes(policy.model)


if __name__ == "__main__":
    typer.run(main)
