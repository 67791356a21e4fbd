"""A large kernel as machine code of its own, which every entry calls and none compiles again."""

import functools
import re
import threading
from typing import Any

import numba
from llvmlite import binding

PREFIX = "shared."  # of its name in other code
_lock = threading.Lock()


@functools.cache
def _machine() -> Any:
    """It uses the instructions that Numba's own code does."""
    binding.initialize_native_target()  # Numba may not have got so far
    binding.initialize_native_asmprinter()
    cpu, features = numba.config.CPU_NAME, numba.config.CPU_FEATURES
    return binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        cpu or "generic",  # if tuned for a Zen, LLVM unrolls short loops up to 32 times
        binding.get_host_cpu_features().flatten() if features is None else features,
        opt=int(numba.config.OPT),
        jit=True,
    )


@functools.cache
def _engine() -> Any:
    return binding.create_mcjit_compiler(binding.parse_assembly(""), _machine.__wrapped__())


def assemble(module: Any) -> bytes:
    tuning = binding.create_pipeline_tuning_options(int(numba.config.OPT))
    passes = binding.create_pass_builder(_machine(), tuning)
    passes.getModulePassManager().run(module, passes)
    return bytes(_machine().emit_object(module))


def load(name: str, code: bytes) -> None:
    """Those that it calls must be loaded already."""
    with _lock:
        if not binding.address_of_symbol(name):  # another thread may have been first
            _engine().add_object_file(binding.ObjectFileRef.from_data(code))
            _engine().finalize_object()
            binding.add_symbol(name, _engine().get_function_address(name))


def called_by(code: bytes) -> list[str]:
    """The symbols of the shared kernels that are named in some machine code."""
    found = re.findall(re.escape(PREFIX).encode() + rb"(\w+\.[0-9a-f]{16})", code)
    return sorted({symbol.decode() for symbol in found})
