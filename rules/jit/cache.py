"""`@entry`: a compiled function that Python calls, cached on disk."""

import functools
import hashlib
import os
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from platformdirs import user_cache_path

from affray.rules.jit.kernels import EntryCompiler, Function

_lock = threading.Lock()


@functools.cache
def cache_folder() -> Path | None:
    """Named by all kernel sources, because Numba notices edits to an entry's own file only."""
    machine = (numba.__version__, numba.config.BOUNDSCHECK, binding.get_host_cpu_name())
    digest = hashlib.sha256(repr(machine).encode())
    for layer in ("rules", "policies", "agents", "envs", "experiments"):
        for path in sorted((Path(__file__).parents[2] / layer).rglob("*.py")):
            source = path.read_bytes()
            digest.update(source if layer == "rules" or b"affray.rules.jit" in source else b"")
    home = Path(os.environ.get("AFFRAY_CACHE") or user_cache_path("affray"))
    folder = home / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None  # Numba's own fallbacks could serve a stale rule, so compile every time
    return folder


def _dispatcher(function: Callable[..., Any], variant: str) -> Any:
    compiled = numba.njit(
        function, nogil=True, _nrt=False, error_model="numpy", pipeline_class=EntryCompiler
    )
    if folder := cache_folder():
        # One folder a variant: processes that add different signatures to one index can swap them.
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder / variant)
        compiled.enable_caching()
        numba.config.CACHE_DIR = usual
    return compiled


def entry(function: Function) -> Function:
    """Compile for each class of first argument. The other arguments must keep their types."""
    if numba.config.DISABLE_JIT:
        return function
    variants: dict[type, Any] = {}

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        try:
            compiled = variants[type(arguments[0])]
        except KeyError:
            with _lock:
                kind = type(arguments[0])
                compiled = variants.setdefault(kind, _dispatcher(function, kind.__name__))
        return compiled(*arguments)

    return call  # type: ignore[return-value]
