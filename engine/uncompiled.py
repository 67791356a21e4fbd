"""One small fight is over in plain Python long before the compiler would have finished."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from affray.rules.jit.cache import sparing_the_compiler

_MOST_CELLS, _MOST_COMBATANTS = 600, 24
_STEP_BY_STEP = (
    "affray.rules.",
    "affray.engine.autoplay",
    "affray.policies.difficulty",
    "affray.policies.advice",
)


def _is_brief(entry: Callable[..., Any], first: Any) -> bool:
    sizes = getattr(first, "sizes", None)
    small = sizes and sizes.cells <= _MOST_CELLS and getattr(sizes, "units", 0) <= _MOST_COMBATANTS
    return bool(small) and entry.__module__.startswith(_STEP_BY_STEP)


def brief_fights_uncompiled() -> AbstractContextManager[None]:
    """Whatever has been compiled already is still used."""
    return sparing_the_compiler(_is_brief)
