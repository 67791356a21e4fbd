"""Any scenario as a BenchMARL task, and what an experiment learned as a policy."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from affray.envs.torchrl import SidesEnv
from affray.policies.functions import Batched
from affray.rules.errors import AffrayError, needs_extra
from affray.scenarios import ScenarioLike, load

with needs_extra("benchmarl"):
    import torch
    from benchmarl.environments import TaskClass
    from tensordict import TensorDict
    from torchrl.data import Composite

_STEPS_EACH = 4  # in a round: a move, an action, and answers to the attacks of others


class AffrayTask(TaskClass):
    """Each side is a group, so both learn, apart."""

    def __init__(self, scenario: ScenarioLike) -> None:
        self.scenario = load(scenario)
        super().__init__(self.scenario.name, {"scenario": self.scenario.name})

    def get_env_fun(
        self, num_envs: int, continuous_actions: bool, seed: int | None, device: Any
    ) -> Callable[[], SidesEnv]:
        return functools.partial(SidesEnv, self.scenario, num_envs, seed, device)

    def supports_continuous_actions(self) -> bool:
        return False

    def supports_discrete_actions(self) -> bool:
        return True

    def has_render(self, env: Any) -> bool:
        return False

    def max_steps(self, env: Any) -> int:
        """Enough for a whole fight."""
        in_turns = self.scenario.ruleset != "raw"
        return self.scenario.max_rounds * _STEPS_EACH * (len(env.inner.agents) if in_turns else 1)

    def group_map(self, env: Any) -> dict[str, list[str]]:
        return env.group_map

    def _of_groups(self, env: Any, key: str) -> Composite:
        specs = env.full_observation_spec_unbatched
        return Composite(
            {s: Composite({key: specs[s, key]}, shape=specs[s].shape) for s in env.group_map}
        )

    def observation_spec(self, env: Any) -> Any:
        return self._of_groups(env, "observation")

    def action_mask_spec(self, env: Any) -> Any:
        return self._of_groups(env, "action_mask")

    def state_spec(self, env: Any) -> Any:
        return Composite(state=env.full_observation_spec_unbatched["state"])

    def info_spec(self, env: Any) -> None:
        return None

    def action_spec(self, env: Any) -> Any:
        return env.full_action_spec_unbatched

    @staticmethod
    def env_name() -> str:
        return "affray"


def policy_of(experiment: Any, side: str) -> Batched:
    """A side's network as it stands: its chances, or its best action if it learns values."""
    if not experiment.config.share_policy_params or experiment.model_config.is_rnn:
        raise AffrayError("policy_of needs share_policy_params, and a model with no memory.")
    network, members = (
        experiment.algorithm.get_policy_for_loss(side),
        len(experiment.group_map[side]),
    )

    @torch.no_grad()
    def chances(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        # Members share the network, so every seat is given the row and the first is read.
        rows = TensorDict({"observation": observations, "action_mask": masks > 0}, [len(masks)])
        seated = TensorDict({side: rows.unsqueeze(1).expand(len(masks), members)}, [len(masks)])
        answer = network(seated.to(experiment.config.train_device))[side][:, 0].cpu()
        if "logits" in answer:
            return answer["logits"].masked_fill(~answer["action_mask"], -np.inf).softmax(1).numpy()
        return np.eye(masks.shape[1])[answer["action"].numpy()]

    return Batched(chances)
