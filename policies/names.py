"""From the name of a policy to the policy."""

import inspect
import os
import pkgutil
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from affray.policies.decision import Policy
from affray.policies.plans import Orders
from affray.policies.scripted.scripts import Script
from affray.rules.errors import AffrayError, suggestion
from affray.scenarios import Arena, Plan
from affray.scenarios.fields import keyword

DEFAULT = "tactician"
SCRIPTS = {script.word: script for script in Script if Script.NONE < script < Script.PLAN}
BUILT_IN = [*SCRIPTS, "search", "search-uct", "human"]

PolicyLike: TypeAlias = str | Script | Plan | Orders | Policy
Resolved: TypeAlias = Script | Orders | Policy
Policies: TypeAlias = PolicyLike | Mapping[str, PolicyLike] | None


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
        inspect.signature(function, follow_wrapped=False).bind(*arguments)
    except TypeError as error:
        return str(error)
    except ValueError:  # some built-ins have no signature
        pass
    return ""


def resolve(policy: PolicyLike, plans: Sequence[Plan] = ()) -> Resolved | Plan:
    """A built-in name, a plan's, a solution's file, `module:attribute`, or the policy itself."""
    if isinstance(policy, Script | Plan | Orders):
        return policy
    found: object = policy
    if isinstance(policy, str):
        for plan in plans:
            if keyword(plan.name) == keyword(policy):
                return plan
        if keyword(policy) in SCRIPTS:
            return SCRIPTS[keyword(policy)]
        if keyword(policy) == "human":
            found = _imported("affray.policies.human:Human")
        elif keyword(policy.partition("@")[0]) in ("search", "search_uct"):
            from affray.policies.search import Search

            found = Search.named(policy)
        elif policy.lower().endswith(".npz"):
            from affray.policies.solved import SolvedPolicy

            found = SolvedPolicy.load(policy)
        elif ":" in policy:
            found = _imported(policy)
        else:
            known = [*BUILT_IN, *(plan.name for plan in plans)]
            raise AffrayError(f"{policy!r} is not a policy. {suggestion(policy, known)}")
    if isinstance(found, type):
        if cause := _misfit(found):
            raise AffrayError(
                f"The policy {policy!r} cannot be built: {cause}. Give its arguments defaults, or"
                " name an instance."
            )
        found = found()
    if not callable(found):
        raise AffrayError(f"{policy!r} is not a policy. Give a function that takes a Decision.")
    if cause := _misfit(found, None):
        raise AffrayError(f"The policy {policy!r} must take one argument, a Decision: {cause}.")
    return found


def by_side(arena: Arena, policies: Policies) -> dict[int, Resolved]:
    """One policy for both sides, or a dict from the names of sides to policies."""
    if policies is None:
        return {}
    named = policies if isinstance(policies, Mapping) else dict.fromkeys(arena.sides, policies)
    found: dict[int, Resolved] = {}
    for name, policy in named.items():
        side = arena.side_number(name)
        try:
            chosen = resolve(policy, arena.scenario.plans)
            found[side] = Orders(arena, side, chosen) if isinstance(chosen, Plan) else chosen
        except AffrayError as error:
            raise AffrayError(f"{arena.scenario.name}, side {arena.sides[side]}: {error}") from None
    return found


def name_of(policy: object) -> str:
    if isinstance(policy, Script):
        return policy.word
    return getattr(policy, "__name__", type(policy).__name__)


def script_of(policy: Resolved) -> Script:
    """The compiled script that plays it, or NONE for plain Python."""
    if isinstance(policy, Orders):
        return Script.PLAN
    return policy if isinstance(policy, Script) else Script.NONE
