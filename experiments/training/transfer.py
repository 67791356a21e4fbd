"""Moving weights between a network for plain scenarios and a wider one, or one that senses more."""

from typing import Any

import onnx
import torch
from torch import Tensor

from affray.experiments.training.checkpoint import ADDED_LAYERS, current_name
from affray.experiments.training.network import Network
from affray.policies.contract import Contract
from affray.policies.layout import Columns
from affray.policies.trained import Trained
from affray.rules.errors import AffrayError
from affray.rules.terms import MAX_SLOTS
from affray.scenarios.schema import RULESETS

_PROBES = 20_000


def _in_use(network: Any, ruleset: str, extras: int) -> dict[str, Tensor]:
    """For each part of what it senses, the features that a plain scenario can make other than 0."""
    plain, whole = (Contract(ruleset, MAX_SLOTS, bits).names() for bits in (0, extras))
    random = torch.Generator().manual_seed(0)
    seen, legal = (torch.rand(_PROBES, len(names), generator=random) for names in plain)
    given = (seen - 0.3) * 8 * (torch.rand(seen.shape, generator=random) < 0.5), legal.round()
    padded = (
        Columns(*names)(rows.numpy()) for *names, rows in zip(plain, whole, given, strict=True)
    )
    sensed = network.senses(*(torch.from_numpy(rows).T for rows in padded))
    parts = ("own", "allies", "foes", "cards", "effects", "cells")
    return {part: getattr(sensed, part).flatten(1).ne(0).any(1) for part in parts}


def _plain_part(network: Any, ruleset: str, extras: int) -> tuple[Any, dict[str, Any]]:
    """A plain network of the same widths, and where each of its weights lies in this one's."""
    width, slot_width = widths(network.state_dict())
    plain = Network(RULESETS[ruleset].fight, width, slot_width, False)
    used, every = _in_use(network, ruleset, extras), slice(None)

    def keep(*parts: Tensor | int) -> Tensor:
        flags = [torch.ones(p, dtype=torch.bool) if isinstance(p, int) else p for p in parts]
        return torch.cat(flags).nonzero()[:, 0]

    (aids, helps, _), (aimed, harms, *_) = network.allies.outputs, network.foes.outputs
    harmful, helpful = used["effects"].split([harms, helps])
    value, solo, lengths, _, _, takes, things = plain.parts
    solos = torch.arange(network.parts[1]) < solo
    places = {
        "allies.encoder": (every, keep(used["allies"])),
        "allies.score_out": keep(aids, helpful, 1),
        "foes.encoder": (every, keep(used["foes"])),
        "foes.score_out": keep(aimed, harmful, 2),
        "trunk": (every, keep(used["own"], sum(plain.query_widths))),
        "whole_out": keep(value, solos, lengths, used["cells"], used["cards"], takes, things),
    }
    return plain, {n: places.get(n.removesuffix(".weight"), every) for n in plain.state_dict()}


def narrowed(network: Any, ruleset: str, extras: int) -> Any:
    """The same network for plain scenarios, without the weights that they never reach."""
    (plain, places), weights = _plain_part(network, ruleset, extras), network.state_dict()
    plain.load_state_dict({name: weights[name][place] for name, place in places.items()})
    return plain


def stored_weights(policy: Trained) -> dict[str, Tensor]:
    return {
        current_name(tensor.name.removeprefix("network.")): torch.tensor(
            onnx.numpy_helper.to_array(tensor)
        )
        for tensor in onnx.load_from_string(policy.model).graph.initializer
        if tensor.name.endswith(".weight")
    }


def widths(weights: dict[str, Tensor]) -> tuple[int, int]:
    """`width` and `slot_width`. They are 0 in a file from another trainer."""
    return len(weights.get("trunk.weight", ())), len(weights.get("foes.hidden.weight", ()))


def _widened(plain: Any, stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weights of a wider network that plays the same: nothing reads its new units yet."""
    slot_width = widths(stored)[1]
    # Allies and foes lie end to end, in the trunk's last inputs and in the query.
    foes = torch.arange(slot_width) + plain.query_widths[0]
    pooled = torch.cat([torch.arange(slot_width // 2), foes])
    own = plain.trunk.weight.shape[1] - sum(plain.query_widths)
    weights: dict[str, Tensor] = plain.state_dict()
    for name, wide in weights.items():
        if name.startswith(ADDED_LAYERS) and name not in stored:
            continue
        rows, columns = map(torch.arange, stored[name].shape)
        if name == "query.weight":
            rows = pooled
        elif name == "trunk.weight":
            columns = torch.cat([torch.arange(own), own + pooled])
        wide[rows] = 0
        wide[rows[:, None], columns] = stored[name]
    return weights


def adopt(network: Any, ruleset: str, extras: int, policy: Trained) -> None:
    """Make a new network play as a plain policy file does. What it senses besides counts for 0."""
    (plain, places), weights = _plain_part(network, ruleset, extras), network.state_dict()
    try:
        adopted = _widened(plain, stored_weights(policy))
    except LookupError, RuntimeError:
        raise AffrayError(
            f"{policy.__name__}: a run can start only from a champion, or a file trained on"
            f" generated:{ruleset}:plain."
        ) from None
    for name, place in places.items():
        weights[name].zero_()[place] = adopted[name]
