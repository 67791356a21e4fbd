"""The PettingZoo parallel env, for a rule set in which everyone decides at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from affray.envs.base import ManyAgents
from affray.rules.terms import Ending

_TIMEOUT, _WHOLE = Ending.TIMEOUT.value, np.dtype(np.int64)


class SimultaneousEnv(ManyAgents, ParallelEnv):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Copying a dict is several times quicker than building one.
        self._for_all = [dict.fromkeys(self.possible_agents, flag) for flag in (False, True)]
        self._no_rewards = self._by_side(0.0, 0.0)

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict, dict]:
        self._start(seed, options)
        return self._observations(), self._fresh_infos()

    def step(self, actions: Mapping[str, Any]) -> tuple[dict, ...]:
        """An agent that is left out holds."""
        self._check_playing()
        stock = self._play_as_given(actions) or self._play(self._vetted(actions))
        assert stock is not None
        first, second, ending, _, _ = stock
        terminated = self._for_all[bool(0 < ending != _TIMEOUT)].copy()
        results: tuple[dict, ...] = (
            self._observations(),
            self._by_side(first, second) if first or second else self._no_rewards.copy(),
            terminated,
            self._for_all[bool(ending == _TIMEOUT)].copy(),
            self._fresh_infos(),
        )
        if self._remove_fallen:
            terminated |= dict.fromkeys(() if ending else self._gone(), True)
            results = tuple({agent: result[agent] for agent in self.agents} for result in results)
            self.agents = [agent for agent in self.agents if not terminated[agent]]
        if ending:
            self.agents, self._playing = [], False
        return results

    def _play_as_given(self, actions: Mapping[str, Any]) -> Any:
        """The usual case, an integer for every agent in order, needs no loop in Python."""
        if self._strict or list(actions) != self.possible_agents:
            return None
        try:
            chosen = np.array(list(actions.values()))
        except ValueError:  # ragged
            return None
        return self._play(chosen) if chosen.dtype is _WHOLE and chosen.ndim == 1 else None

    def _vetted(self, actions: Mapping[str, Any]) -> np.ndarray:
        chosen = np.zeros(len(self.possible_agents), np.int64)
        for agent, action in actions.items():
            chosen[self.arena.agent_number(agent)] = self._vet(agent, action)
        return chosen

    def _observations(self) -> dict[str, dict[str, np.ndarray]]:
        agents = self.possible_agents
        rows = zip(agents, *self.model.match.observe(0, len(agents)), strict=False)
        return {agent: {"observation": seen, "action_mask": mask} for agent, seen, mask in rows}

    def _fresh_infos(self) -> dict[str, dict[str, Any]]:
        return dict(zip(self.possible_agents, map(dict.copy, self._infos), strict=False))
