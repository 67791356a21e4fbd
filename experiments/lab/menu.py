"""What the lab offers. The page sends only these names, so it can open or import nothing else."""

from collections.abc import Mapping
from typing import Any

from affray.policies.difficulty import at_its_best
from affray.policies.human import Human
from affray.policies.names import BUILT_IN, DEFAULT, PolicyLike, name_of
from affray.rules.errors import AffrayError, suggestion
from affray.rules.play import seed_number
from affray.scenarios import Plan, ScenarioLike, bundled_names, load

YOU = "human"
OPPONENT = "champion"


class Menu:
    """The bundled scenarios and built-in policies, with those given here. `policies` is by side."""

    def __init__(
        self,
        scenario: ScenarioLike = "skirmish",
        policies: Mapping[str, Any] | None = None,
        seed: int | None = None,
    ) -> None:
        own = load(scenario)
        self.scenarios: dict[str, ScenarioLike] = {name: name for name in bundled_names()}
        self.scenarios[own.name] = own
        self.policies: dict[str, PolicyLike] = {name: name for name in BUILT_IN}
        self.policies |= {plan.name: plan for plan in own.plans if plan.name not in BUILT_IN}
        given = [(policies or {}).get(side) for side in own.side_names]
        usual = (OPPONENT if isinstance(at_its_best(given[1]), Human) else DEFAULT, OPPONENT)
        first, second = map(self._offer, given, usual)
        dice = str(1 if seed is None else seed_number(seed))
        self.opening = {"ground": own.name, "first": first, "second": second, "dice": dice}

    def policy(self, name: str) -> PolicyLike:
        if name not in self.policies:
            raise AffrayError(f"{name!r} is not a policy here. {suggestion(name, self.policies)}")
        return self.policies[name]

    def _offer(self, policy: Any, otherwise: str) -> str:
        if policy is None:
            return otherwise
        if isinstance(at_its_best(policy), Human):
            return YOU
        name = policy.name if isinstance(policy, Plan) else name_of(policy)
        while name == YOU or self.policies.get(name, policy) not in (name, policy):
            name += "'"
        self.policies[name] = policy
        return name
