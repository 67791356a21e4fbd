"""An env version: a rule set, its default scenario, and the names that it is registered under."""

import dataclasses
from typing import Any

import gymnasium
import pettingzoo

from affray.envs.aec import TurnEnv
from affray.envs.parallel import SimultaneousEnv
from affray.envs.single import SingleEnv
from affray.envs.vector import BatchEnv
from affray.rules.errors import AffrayError
from affray.scenarios import Scenario, ScenarioLike, load


class _WatchedBatchEnv(BatchEnv):
    """In `human` mode, an env shows every step without being asked."""

    def reset(self, **options: Any) -> Any:
        result = super().reset(**options)
        self.render()
        return result

    def step(self, actions: Any) -> Any:
        result = super().step(actions)
        self.render()
        return result

    def close(self, **options: Any) -> None:
        self._window.close()
        super().close(**options)


class Version:
    def __init__(self, ruleset: str, number: int, default: str) -> None:
        self.ruleset, self.default = ruleset, default
        self.name, self.id = f"{ruleset}_v{number}", f"affray/{ruleset}-v{number}"

    def register(self, parallel: bool) -> None:
        module = f"affray.envs.{self.name}"
        pettingzoo.register("aec", self.id, f"{module}:env")
        if parallel:
            pettingzoo.register("parallel", self.id, f"{module}:parallel_env")
        gymnasium.register(
            self.id, f"{module}:single_env", vector_entry_point=f"{module}:vector_env"
        )

    def _load(self, scenario: ScenarioLike | None) -> Scenario:
        loaded = load(self.default if scenario is None else scenario)
        if loaded.ruleset != self.ruleset:
            raise AffrayError(
                f"{loaded.name} is a {loaded.ruleset} scenario, and this is {self.name}."
                f" Use {loaded.ruleset}_v0."
            )
        return loaded

    def parallel_env(self, scenario: ScenarioLike | None = None, **options: Any) -> SimultaneousEnv:
        return SimultaneousEnv(self.name, self._load(scenario), **options)

    def env(self, scenario: ScenarioLike | None = None, **options: Any) -> TurnEnv:
        return TurnEnv(self.name, self._load(scenario), **options)

    def single_env(self, scenario: ScenarioLike | None = None, **options: Any) -> SingleEnv:
        env = SingleEnv(self.name, self._load(scenario), **options)
        arguments = {"scenario": scenario, **options}
        env.spec = dataclasses.replace(gymnasium.spec(self.id), kwargs=arguments)
        return env

    def vector_env(self, scenario: ScenarioLike | None = None, **options: Any) -> BatchEnv:
        kind = _WatchedBatchEnv if options.get("render_mode") == "human" else BatchEnv
        return kind(self.name, self._load(scenario), **options)
