"""The PettingZoo parallel env, for a rule set in which everyone decides at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from affray.envs.base import ManyAgents
from affray.envs.reports import set_choices
from affray.rules.terms import Ending

_TIMEOUT, _WHOLE = Ending.TIMEOUT.value, np.dtype(np.int64)


class SimultaneousEnv(ManyAgents, ParallelEnv):
    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict, dict]:
        self._begin(seed)
        self.agents = self.possible_agents.copy()
        self._mark_flags()
        return self._observations(), self._infos()

    def step(self, actions: Mapping[str, Any]) -> tuple[dict, ...]:
        """An agent that is left out holds."""
        self._check_playing()
        first, second, ending, _, _ = self._play(self._choose(actions))
        agents = self.possible_agents
        terminated = dict.fromkeys(agents, 0 < ending != _TIMEOUT)
        truncated = dict.fromkeys(agents, ending == _TIMEOUT)
        rewards = self._by_side(first, second)
        results: tuple[dict, ...] = (
            self._observations(),
            rewards,
            terminated,
            truncated,
            self._infos(),
        )
        if self._remove_fallen:
            terminated |= dict.fromkeys(() if ending else self._gone(), True)
            results = tuple({agent: result[agent] for agent in self.agents} for result in results)
            self.agents = [agent for agent in self.agents if not terminated[agent]]
        if ending:
            self.agents, self._playing = [], False
        return results

    def _choose(self, actions: Mapping[str, Any]) -> np.ndarray:
        fight = self.model.match.fight
        if not self._strict and list(actions) == self.possible_agents:
            try:
                chosen = np.array(list(actions.values()))
            except ValueError:  # ragged; the checks below will say whose it is
                chosen = np.empty(0)
            if chosen.dtype is _WHOLE and chosen.ndim == 1 and set_choices(fight, chosen):
                return chosen
        chosen = np.zeros(len(self.possible_agents), np.int64)
        for agent, action in actions.items():
            chosen[self.arena.agent_number(agent)] = self._vet(agent, action)
        set_choices(fight, chosen)
        return chosen

    def _observations(self) -> dict[str, dict[str, np.ndarray]]:
        rows = zip(
            self.possible_agents, *self.model.match.observe(0, len(self._masked)), strict=False
        )
        return {agent: {"observation": seen, "action_mask": mask} for agent, seen, mask in rows}
