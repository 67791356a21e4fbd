"""The vector env as a batched TorchRL env, in which each side is a group of agents."""

from typing import Any

import numpy as np

from affray.envs.vector import BatchEnv
from affray.rules import play
from affray.rules.errors import needs_extra
from affray.rules.jit import nth
from affray.scenarios import ScenarioLike, load

with needs_extra("benchmarl"):
    import torch
    from tensordict import TensorDict
    from torchrl.data import Binary, Categorical, Composite, Unbounded
    from torchrl.envs import EnvBase


class _Fights(BatchEnv):
    def views(self, rows: dict[str, np.ndarray]) -> list[np.ndarray]:
        """Observations and masks by fight and agent. In turn order the rows have only one agent."""
        shape = self.fights, len(self.agents)
        if self.rows_per_fight == len(self.agents):
            return [array.reshape(*shape, -1) for array in rows.values()]
        seen, legal = (np.empty((*shape, a.shape[1]), a.dtype) for a in rows.values())
        for f in range(self.fights):
            play.observe(nth(self._batch, f), 0, seen[f], legal[f])
        return [seen, legal]


class SidesEnv(EnvBase):
    """Every agent acts at every step, and one who is not asked can only hold.

    A timeout terminates. The rounds left are observed, and the solver's game ends there too.
    """

    def __init__(
        self, scenario: ScenarioLike, fights: int, seed: int | None = None, device: Any = "cpu"
    ) -> None:
        loaded = load(scenario)
        inner = _Fights(loaded.name, loaded, fights)
        super().__init__(device=device, batch_size=[fights])
        self.inner, self._seed, arena = inner, seed, inner.arena
        self._seats = dict(zip(arena.sides, map(list, arena.members), strict=True))
        self.group_map = {
            side: [arena.agents[i] for i in seats] for side, seats in self._seats.items()
        }
        features, actions = len(inner.observation_names), len(inner.action_names)
        self.observation_spec = self._by_side(
            lambda shape: {
                "observation": Unbounded((*shape, features)),
                "action_mask": Binary(shape=(*shape, actions), dtype=torch.bool),
            },
            state=Unbounded((fights, len(inner.state_names))),
        )
        self.action_spec = self._by_side(lambda shape: {"action": Categorical(actions, shape)})
        self.reward_spec = self._by_side(lambda shape: {"reward": Unbounded((*shape, 1))})
        self.done_spec = Binary(shape=(fights, 1), dtype=torch.bool)

    def _by_side(self, specs: Any, **shared: Any) -> Composite:
        shapes = {side: (*self.batch_size, len(seats)) for side, seats in self._seats.items()}
        groups = {side: Composite(specs(shape), shape=shape) for side, shape in shapes.items()}
        return Composite(groups | shared, shape=self.batch_size)

    def _observed(self, rows: dict[str, np.ndarray]) -> TensorDict:
        seen, legal = self.inner.views(rows)
        groups = {
            side: TensorDict(
                {"observation": seen[:, seats], "action_mask": legal[:, seats] > 0},
                (*self.batch_size, len(seats)),
            )
            for side, seats in self._seats.items()
        }
        return TensorDict(groups | {"state": self.inner.state()}, self.batch_size, self.device)

    def _set_seed(self, seed: int | None) -> None:
        self._seed = seed

    def _reset(self, tensordict: TensorDict | None = None, **_: Any) -> TensorDict:
        due = None if tensordict is None else tensordict.get("_reset", None)
        if due is not None:
            due = due.numpy(force=True).repeat(self.inner.rows_per_fight)
        rows, _ = self.inner.reset(seed=self._seed, options={"reset_mask": due})
        self._seed = None
        return self._observed(rows)

    def _step(self, tensordict: TensorDict) -> TensorDict:
        inner, chosen = self.inner, [tensordict[side, "action"] for side in self._seats]
        actions = torch.cat(chosen, 1).numpy(force=True)
        asked = inner.info["agent"].reshape(inner.fights, -1)
        rows, _, won, timed_out, info = inner.step(np.take_along_axis(actions, asked, 1).ravel())
        result, shape = self._observed(rows), (inner.fights, inner.rows_per_fight)
        for number, (side, seats) in enumerate(self._seats.items()):
            # Under fog, a row is told only of its own side's reward.
            row = seats[0] % inner.rows_per_fight
            earned = info["rewards"][:, number].reshape(shape)[:, row, None, None]
            result[side, "reward"] = earned.repeat(len(seats), 1).astype(np.float32)
        ended = (won | timed_out).reshape(shape)[:, :1]
        return result.update({"done": ended.copy(), "terminated": ended.copy()})
