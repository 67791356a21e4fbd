"""The vector env as a Stable-Baselines3 `VecEnv`, with masks for sb3-contrib's MaskablePPO."""

from typing import Any

import numpy as np

from affray.envs.vector import BatchEnv
from affray.rules.errors import AffrayError, needs_extra

with needs_extra("sb3"):
    from stable_baselines3.common.vec_env import VecEnv


class SB3Env(VecEnv):
    """Each row of the vector env is one of SB3's envs, and its episode is the whole fight.

    A row that is out or not asked can only hold, which gives the policy no gradient, and it goes
    on earning its side's reward. SB3 wants the next fight together with `done`, and the vector
    env draws it a step later. So an episode closes with one more such step, which pays nothing.
    """

    def __init__(self, env: BatchEnv) -> None:
        if not isinstance(getattr(env, "unwrapped", None), BatchEnv):
            raise AffrayError(f"SB3Env takes what vector_env() returns, not {env!r:.60}.")
        if env.rows_per_fight == 1 and len(env.agents) == len(env.arena.agents):
            raise AffrayError(
                "In turn order one row would play both sides, and SB3 would add up their rewards."
                f' Give vector_env opponents, as in {{"{env.arena.sides[1]}": "tactician"}}.'
            )
        self.env = env
        self.info: dict[str, np.ndarray] = {}  # the vector env's latest, as arrays
        views: Any = env.single_observation_space
        super().__init__(env.num_envs, views["observation"], env.single_action_space)

    def reset(self) -> np.ndarray:
        view, self.info = self.env.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._endings: dict[int, dict[str, Any]] = {}
        return self._show(view)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        view, rewards, terminated, truncated, self.info = self.env.step(self._actions)
        observations = self._show(view)
        dones = np.zeros(self.num_envs, np.bool_)
        dones[list(self._endings)] = True
        infos = [self._endings.get(row) or {} for row in range(self.num_envs)]
        self._endings = {
            row: {
                "terminal_observation": observations[row].copy(),
                "TimeLimit.truncated": bool(truncated[row]),
                "is_success": bool(self.info["winner"][row] == self.info["side"][row]),
            }
            for row in np.flatnonzero(terminated | truncated).tolist()
        }
        return observations, rewards.astype(np.float32), dones, infos

    def _show(self, view: dict[str, np.ndarray]) -> np.ndarray:
        self._masks = view["action_mask"].astype(np.bool_)
        return view["observation"].copy()  # SB3 stores it only after the next step

    def action_masks(self) -> np.ndarray:
        return self._masks

    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "action_masks" or hasattr(self.env, attr_name)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if indices is not None:
            raise AffrayError(f"The rows share one {attr_name}. Set it without indices.")
        setattr(self.env, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: Any = None, **options: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AffrayError(f"A row has no {method_name}() of its own. Call it on `.env`.")
        return list(self._masks[self._get_indices(indices)])

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self.env.close()
