"""From the name of a policy to the policy."""

import os
import pkgutil
import sys
from collections.abc import Mapping
from typing import TypeAlias

from affray.policies.decision import Policy
from affray.policies.scripted.scripts import Script
from affray.rules.errors import AffrayError, suggestion
from affray.scenarios import Arena
from affray.scenarios.fields import keyword

DEFAULT = "tactician"
SCRIPTS = {script.word: script for script in Script if script}
BUILT_IN = [*SCRIPTS, "search", "search-uct", "human"]

PolicyLike: TypeAlias = str | Script | Policy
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


def resolve(policy: PolicyLike) -> Script | Policy:
    """A built-in name, a solved policy's file, `module:attribute`, or the policy itself."""
    if isinstance(policy, Script):
        return policy
    found: object = policy
    if isinstance(policy, str):
        if keyword(policy) in SCRIPTS:
            return SCRIPTS[keyword(policy)]
        if keyword(policy) == "human":
            found = _imported("affray.policies.human:Human")
        elif keyword(policy.partition("@")[0]) in ("search", "search_uct"):
            from affray.policies.search import Search

            found = Search.named(keyword(policy))
        elif policy.lower().endswith(".npz"):
            from affray.policies.solved import SolvedPolicy

            found = SolvedPolicy.load(policy)
        elif ":" in policy:
            found = _imported(policy)
        else:
            raise AffrayError(f"{policy!r} is not a policy. {suggestion(policy, BUILT_IN)}")
    found = found() if isinstance(found, type) else found
    if not callable(found):
        raise AffrayError(f"{policy!r} is not a policy. Give a function that takes a Decision.")
    return found


def by_side(arena: Arena, policies: Policies) -> dict[int, Script | Policy]:
    """One policy for both sides, or a dict from the names of sides to policies."""
    if policies is None:
        return {}
    named = policies if isinstance(policies, Mapping) else dict.fromkeys(arena.sides, policies)
    found = {}
    for name, policy in named.items():
        side = arena.side_number(name)
        try:
            found[side] = resolve(policy)
        except AffrayError as error:
            raise AffrayError(f"{arena.scenario.name}, side {arena.sides[side]}: {error}") from None
    return found


def name_of(policy: Script | Policy) -> str:
    if isinstance(policy, Script):
        return policy.word
    return getattr(policy, "__name__", type(policy).__name__)
