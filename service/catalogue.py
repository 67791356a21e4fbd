"""From what a request says to scenarios, snapshots and policies.

Nothing in a request is ever passed on as a name that could be opened or imported. It can mean only
what is bundled, what it holds itself, and what the command line named.
"""

import functools
import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from affray.policies.difficulty import Weakened
from affray.policies.names import BUILT_IN, PolicyLike, read_difficulty, resolve
from affray.policies.search import Search
from affray.rules.errors import AffrayError, suggestion
from affray.scenarios import Scenario, ScenarioLike, bundled_names, load
from affray.scenarios.fields import TYPED, keyword, look_up
from affray.scenarios.files import RENAMED, files_behind
from affray.scenarios.snapshot import Snapshot, scenario_in, taken_apart
from affray.service.limits import MAX_SIMULATIONS

# `human` would read the server's terminal.
_BUILT_IN = [name for name in BUILT_IN if name != "human"]


class _File:
    """A scenario file as it is now, read again only after it or one that it names changes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._read()

    def _read(self) -> None:
        scenario, files = load(self._path), files_behind(self._path)
        self._last = scenario, files, _stamps(files)

    def __call__(self) -> Scenario:
        _, files, stamps = self._last
        if _stamps(files) != stamps:
            self._read()
        return self._last[0]


def _stamps(files: list[Path]) -> list[tuple[int, int]]:
    with suppress(OSError):
        return [(stat.st_mtime_ns, stat.st_size) for stat in map(Path.stat, files)]
    return []


class Catalogue:
    """`policies` is by the name that a request gives each. `own` has the scenarios' names."""

    def __init__(
        self,
        scenarios: Iterable[ScenarioLike] = (),
        policies: Mapping[str, PolicyLike] | None = None,
    ) -> None:
        self._scenarios: dict[str, Callable[[], Scenario]] = {
            name: functools.partial(load, name) for name in bundled_names()
        }
        self._policies = {name: resolve(policy) for name, policy in (policies or {}).items()}
        self._as_typed = dict(RENAMED)
        self.own = [self._offer(scenario) for scenario in scenarios]

    def _offer(self, source: ScenarioLike) -> str:
        """The name that it goes by. It never takes the place of another."""
        name = first = (scenario := load(source)).name
        if name in self._scenarios and self._scenarios[name]() is scenario:
            return name
        taken, number = {keyword(name) for name in (*self._scenarios, *RENAMED)}, 1
        while keyword(name) in taken:
            name = f"{first}-{(number := number + 1)}"
        if isinstance(source, Scenario):
            self._scenarios[name] = lambda: scenario
        else:
            self._scenarios[name], self._as_typed[os.fspath(source)] = _File(Path(source)), name
        return name

    def scenario_names(self) -> list[str]:
        return list(dict.fromkeys([*self.own, *self._scenarios]))

    def policy_names(self, scenario: Scenario | None = None) -> list[str]:
        plans = [plan.name for plan in scenario.plans] if scenario else []
        return list(dict.fromkeys([*self._policies, *plans, *_BUILT_IN]))

    def scenario(self, given: str | Mapping[str, Any], origin: str = TYPED) -> Scenario:
        """A name, or the keys of a scenario file. A named file is read as it is now."""
        if not isinstance(given, str):
            try:
                return _inline(to_json(given), origin)
            except ValueError as error:
                raise AffrayError(str(error)) from None
        name = self._as_typed.get(given, given)
        return self._scenarios[look_up(name, self._scenarios, "a scenario here")]()

    def snapshot(self, given: Mapping[str, Any]) -> Snapshot:
        """The keys of a snapshot file. `position` finds the mistakes that need an arena."""
        try:
            written, origin, moment = taken_apart(given)
            scenario = self.scenario(written, origin)
        except ValueError as error:
            raise AffrayError(f"the snapshot: {error}") from None
        return Snapshot(scenario, moment, "the snapshot")

    def policy(self, name: str, scenario: Scenario) -> PolicyLike:
        """Never a string, so that nothing later can take it for a file or a module."""
        if name in self._policies:
            return self._policies[name]
        if any(keyword(plan.name) == keyword(name) for plan in scenario.plans):
            return resolve(name, scenario.plans)
        best, at, suffix = name.rpartition("@")
        if at and suffix.rstrip().endswith("%"):
            return resolve(Weakened(self.policy(best.strip(), scenario), read_difficulty(suffix)))
        if at and keyword(best) in ("search", "search_uct"):
            if ((search := Search.named(name)).simulations or 0) > MAX_SIMULATIONS:
                raise AffrayError(f"{name}: the most here is {MAX_SIMULATIONS:,} simulations.")
            return search
        for known in _BUILT_IN:
            if keyword(known) == keyword(name):
                return resolve(known)
        fix = suggestion(name, self.policy_names(scenario))
        if "@" in name:
            fix = "A difficulty is a percentage, as in champion@80%."
        elif {".", ":", "/"} & set(name):
            fix = "A file or a module must be named as the service starts, with --policy."
        raise AffrayError(f"{name!r:.60} is not a policy. {fix}")


@functools.lru_cache(maxsize=16)
def _inline(text: bytes, origin: str) -> Scenario:
    """A game sends the same one with every snapshot."""
    return scenario_in(json.loads(text), None, origin)
