"""An RLlib module that reads our dict observations and respects their masks."""

from itertools import pairwise
from typing import Any

from affray.rules.errors import needs_extra

with needs_extra("rllib"):
    import torch
    from ray.rllib.core import Columns
    from ray.rllib.core.rl_module.apis import ValueFunctionAPI
    from ray.rllib.core.rl_module.torch import TorchRLModule

_NEVER = -1e9  # finite, because the entropy multiplies it by 0


def _network(widths: list[int]) -> torch.nn.Sequential:
    layers: list[torch.nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """A policy and a value network for PPO. `fcnet_hiddens` in `model_config` sizes both."""

    def setup(self) -> None:
        hidden = self.model_config.get("fcnet_hiddens", (256, 256))
        widths = [self.observation_space["observation"].shape[0], *hidden]
        self.actor = _network([*widths, int(self.action_space.n)])
        self.critic = _network([*widths, 1])

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, torch.Tensor]:
        view = batch[Columns.OBS]
        logits = self.actor(view["observation"]).masked_fill(view["action_mask"] == 0, _NEVER)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)
