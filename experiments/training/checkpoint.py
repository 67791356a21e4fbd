"""A run's state on disk: a NumPy archive with no pickles, from which training resumes."""

import json
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import pad

from affray.engine.output_kinds import TRAINING_STATE
from affray.engine.outputs import whole_file
from affray.experiments.training.ppo import Learner
from affray.rules.errors import AffrayError

FORMAT = 2
_FORMAT_1_LAYERS = {
    "look": "encoder",
    "weigh": "hidden",
    "gather": "trunk",
    "ponder": "residual",
    "intent": "query",
}
ADDED_LAYERS = ("nearby_out.", "cover.")  # since format 1
_DAMAGE = (ValueError, LookupError, TypeError, RuntimeError, EOFError, OSError, zipfile.BadZipFile)


def _damaged(path: Path) -> AffrayError:
    return AffrayError(f"{path}: it is damaged. To train from the start, delete {path.parent}.")


def save(path: Path, learner: Learner, header: dict[str, Any]) -> None:
    tensors = {f"network/{name}": value for name, value in learner.network.state_dict().items()}
    tensors["past_selves"] = torch.stack(learner.past_selves)
    for number, optimizer in enumerate(learner.optimizers):
        for weights, state in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{number}/{weights}/{key}": state[key] for key in state}
    arrays: dict[str, Any] = {name: value.cpu().numpy() for name, value in tensors.items()}
    text = json.dumps({"format": FORMAT, "curve": [], **header}).encode()
    with whole_file(path, TRAINING_STATE) as file:
        np.savez(file, header=np.frombuffer(text, np.uint8), **arrays)


def read_header(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            header = json.loads(stored["header"].tobytes())
            newer = header.pop("format") > FORMAT
    except _DAMAGE:
        raise _damaged(path) from None
    if newer:
        raise AffrayError(f"{path}: its format is newer than {FORMAT}. Upgrade Affray.")
    return dict(header)


def current_name(name: str) -> str:
    return re.sub(r"\w+(?=\.weight$)", lambda layer: _FORMAT_1_LAYERS.get(layer[0], layer[0]), name)


def restore(path: Path, learner: Learner) -> None:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            tensors = {current_name(name): torch.from_numpy(stored[name]) for name in stored.files}
        names = learner.network.state_dict()
        for name in names:
            if name.startswith(ADDED_LAYERS) and f"network/{name}" not in tensors:
                added = tensors[f"network/{name}"] = names[name].cpu()
                tensors["past_selves"] = pad(tensors["past_selves"], (0, added.numel()))
        learner.network.load_state_dict({name: tensors[f"network/{name}"] for name in names})
        learner.past_selves = list(tensors["past_selves"].to(learner.device))
        for number, optimizer in enumerate(learner.optimizers):
            saved = optimizer.state_dict()
            for name in (name for name in tensors if name.startswith(f"optimizer/{number}/")):
                *_, weights, key = name.split("/")
                saved["state"].setdefault(int(weights), {})[key] = tensors[name]
            optimizer.load_state_dict(saved)
    except _DAMAGE:
        raise _damaged(path) from None
