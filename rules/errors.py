"""The one error that a user's mistake raises."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class AffrayError(ValueError):
    """Bad input. The message names the place, the cause and, where it can, the fix."""


def suggestion(typed: object, known: Iterable[str]) -> str:
    """The likely fix for a name that is not among those known."""
    names = list(known)
    folded = {name.lower(): name for name in reversed(names)}
    if close := get_close_matches(str(typed).strip().lower()[:200], folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    return f"Choose from: {', '.join(names[:30])}{' and more' if len(names) > 30 else ''}."


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """For the imports of an optional library."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise AffrayError(
            f"This needs {error.name}, which is not installed. In a clone of Affray, run:"
            f' pip install ".[{extra}]"'
        ) from None
