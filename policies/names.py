"""From the name of a policy to the policy."""

import annotationlib
import inspect
import os
import pkgutil
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from affray.policies.champion import Champion
from affray.policies.decision import PerFight, Policy
from affray.policies.difficulty import Weakened, at_its_best
from affray.policies.human import Human
from affray.policies.plans import Orders
from affray.policies.scripted.scripts import Script
from affray.policies.search import Search
from affray.policies.solved import SolvedPolicy
from affray.policies.trained import Trained
from affray.rules.errors import AffrayError, suggestion
from affray.scenarios import Arena, Plan
from affray.scenarios.fields import keyword
from affray.scenarios.plan_files import read_plan

DEFAULT = "tactician"
SCRIPTS = {script.word: script for script in Script if Script.NONE < script < Script.PLAN}
BUILT_IN = [*SCRIPTS, "search", "search-uct", "champion", "human"]

type PolicyLike = str | os.PathLike[str] | Script | Plan | Orders | Weakened | Policy
type Resolved = Script | Orders | Weakened | Policy
type Policies = PolicyLike | Mapping[str, PolicyLike] | None


def _imported(name: str) -> object:
    sys.path.append(os.getcwd())  # as `python -m` would find it, which a console script does not
    try:
        return pkgutil.resolve_name(name.strip().replace(".py:", ":"))
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise AffrayError(
            f"The policy {name!r} cannot be loaded: {error}. Write module:attribute, for a module"
            " that is installed or in this folder."
        ) from None
    finally:
        sys.path.remove(os.getcwd())


def _misfit(function: Callable[..., object], *arguments: object) -> str:
    """Why the call would be refused. It is not made, so a user's own TypeError is never hidden."""
    try:
        unread = annotationlib.Format.STRING  # a name in one may not be defined
        inspect.signature(function, follow_wrapped=False, annotation_format=unread).bind(*arguments)
    except TypeError as error:
        return str(error)
    except ValueError:  # some built-ins have no signature
        pass
    return ""


def read_difficulty(share: str) -> float:
    with suppress(ValueError):
        if 0 <= (percent := float(share.rstrip()[:-1])) <= 100:
            return percent / 100
    raise AffrayError(f"A difficulty runs from 0% to 100%, not {share!r}.")


def _weakened(policy: Resolved | Plan, difficulty: float) -> Resolved | Plan:
    if isinstance(policy, Weakened):
        return Weakened(policy.policy, policy.difficulty * difficulty)
    return policy if difficulty == 1 else Weakened(policy, difficulty)


def resolve(policy: PolicyLike, plans: Sequence[Plan] = ()) -> Resolved | Plan:
    """A built-in name, a plan's, a file's, `module:attribute`, or the policy itself.

    A name may end in a difficulty, as in `champion@80%`.
    """
    if isinstance(policy, os.PathLike):
        policy = os.fspath(policy)
    if isinstance(policy, Weakened):
        return _weakened(resolve(policy.policy, plans), policy.difficulty)
    if isinstance(policy, Script | Plan | Orders):
        return policy
    found: object = policy
    if isinstance(policy, str):
        for plan in plans:
            if keyword(plan.name) == keyword(policy):
                return plan
        if keyword(policy) in SCRIPTS:
            return SCRIPTS[keyword(policy)]
        if "@" in policy and policy.rstrip().endswith("%"):
            name, _, share = policy.rpartition("@")
            return _weakened(resolve(name.strip(), plans), read_difficulty(share))
        if policy.rstrip().lower().endswith(".toml"):
            return read_plan(policy.strip())
        if keyword(policy) == "champion":
            found = Champion()
        elif policy.lower().endswith(".onnx"):
            found = Trained.load(policy)
        elif keyword(policy) == "human":
            found = Human()
        elif keyword(policy.partition("@")[0]) in ("search", "search_uct"):
            found = Search.named(policy)
        elif policy.lower().endswith(".npz"):
            found = SolvedPolicy.load(policy)
        elif ":" in policy:
            found = _imported(policy)
        else:
            known = [*BUILT_IN, *(plan.name for plan in plans)]
            fix = suggestion(policy, known)
            if os.path.isfile(f"{(module := policy.removesuffix('.py'))}.py"):
                fix = f"Name the function or class in it too, as in {module}:NAME."
            elif "@" in policy:
                fix = "A difficulty is a percentage, as in champion@80%."
            raise AffrayError(f"{policy!r} is not a policy. {fix}")
    if kind := isinstance(found, type) and found:
        if cause := _misfit(kind):
            raise AffrayError(
                f"The policy {policy!r} cannot be built: {cause}. Give its arguments defaults, or"
                " name an instance."
            )
        found = kind()
    if not callable(found):
        raise AffrayError(f"{policy!r} is not a policy. Give a function that takes a Decision.")
    if cause := _misfit(found, None):
        raise AffrayError(f"The policy {policy!r} must take one argument, a Decision: {cause}.")
    return PerFight(kind) if kind else found


def _fitted(policy: Resolved | Plan, arena: Arena, side: int) -> Resolved:
    if isinstance(policy, Weakened):
        return Weakened(_fitted(policy.policy, arena, side), policy.difficulty)
    if isinstance(policy, Trained | Champion):
        return policy.fit(arena)
    return Orders(arena, side, policy) if isinstance(policy, Plan) else policy


def side_of(policy: Resolved | Plan) -> str:
    """The side that a plan is for. Any other policy plays both, and gives an empty name."""
    best = at_its_best(policy)
    return best.side if isinstance(best, Plan) else ""


def sides_played(arena: Arena, policy: Resolved | Plan) -> list[str]:
    return [arena.sides[arena.side_number(side)]] if (side := side_of(policy)) else [*arena.sides]


def by_side(arena: Arena, policies: Policies) -> dict[int, Resolved]:
    """One policy for both sides, or a dict from the names of sides to policies."""
    if policies is None:
        return {}
    named = policies if isinstance(policies, Mapping) else dict.fromkeys(arena.sides, policies)
    found: dict[int, Resolved] = {}
    for name, policy in named.items():
        side = arena.side_number(name)
        try:
            found[side] = _fitted(resolve(policy, arena.scenario.plans), arena, side)
        except AffrayError as error:
            raise AffrayError(f"{arena.scenario.name}, side {arena.sides[side]}: {error}") from None
    return found


def name_of(policy: object) -> str:
    if isinstance(policy, Script):
        return policy.word
    if isinstance(policy, Weakened):
        return f"{name_of(policy.policy)}@{100 * policy.difficulty:g}%"
    if isinstance(policy, Plan):
        return policy.name
    return getattr(policy, "__name__", type(policy).__name__)


def is_plain_python(policy: Resolved | Plan) -> bool:
    """It is asked about one fight at a time, as a script or a network is not."""
    best = at_its_best(policy)
    return callable(best) and not isinstance(best, Trained | Champion)
