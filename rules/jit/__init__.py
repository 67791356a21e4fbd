"""What the rules need from Numba. Nothing here knows the game."""

# ruff: noqa: F401
from affray.rules.jit.bundle import Bundle, nth, scratch, state, table, whole_row
from affray.rules.jit.cache import entry
from affray.rules.jit.kernels import hook, inlined, kernel, outlined
from affray.rules.jit.spans import (
    Record,
    Span,
    clear,
    copy,
    named,
    names_in,
    part,
    prefetch,
    record,
    scale,
)
from affray.rules.jit.terms import Term
