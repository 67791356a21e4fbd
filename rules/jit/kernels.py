"""`@kernel`: a plain function that compiles into any `@entry` that calls it.

`@overload` would compile it again for each width of integer that it is passed, and optimise and
assemble it again inside each caller, at every depth, which takes three times as long. Here a kernel
is compiled once, alone, and kept on disk. llvmlite joins the kernels only in an entry, or in a
kernel that has grown large enough to be shared as machine code.
"""

import copy
import functools
import hashlib
import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
from llvmlite import binding, ir
from numba import types
from numba.extending import lower_builtin, type_callable

from affray.rules.jit import machine_code
from affray.rules.jit.store import load_kernel, save_kernel

# Without the runtime, compiled code cannot allocate and pays for no reference counts.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# Beside so many instructions a call costs nothing, and optimising them again takes seconds.
_LARGE = 3000
_CALL = re.compile(r"@([\w.]+)\(")


class _Compiled(NamedTuple):
    signature: Any
    description: Any  # Numba's, of how to call it
    code: Any  # an LLVM module, or on disk its bitcode. If it is shared, machine code.
    callees: list[str]
    size: int  # in instructions, with all that it links in. It is 0 if it is shared.


_compiled: dict[str, _Compiled] = {}  # by symbol
_callees: list[list[str]] = [[]]  # of the entry being compiled, then of each kernel under way


def _widen(kind: types.Type) -> types.Type:
    kind = types.unliteral(kind)
    if isinstance(kind, types.Integer) and kind != types.uint64:
        return types.int64
    if isinstance(kind, types.BaseAnonymousTuple) and not any(
        isinstance(part, types.Float) for part in kind
    ):
        return types.UniTuple(types.int64, len(kind))
    return kind


def _renamed(description: Any, symbol: str) -> Any:
    other = copy.copy(description)
    other.mangled_name, other.typemap, other.calltypes, other.global_dict = symbol, None, None, None
    return other


def _admit(symbol: str, compiled: _Compiled) -> None:
    if not compiled.size:
        machine_code.load(compiled.description.mangled_name, compiled.code)
        _compiled[symbol] = compiled._replace(code=None)
        return
    _compiled[symbol] = compiled._replace(code=binding.parse_bitcode(compiled.code))
    binding.add_symbol(symbol, 1)  # Numba assembles each kernel that calls it, but never runs that


def _is_ready(symbol: str) -> bool:
    if (
        symbol not in _compiled
        and (kept := load_kernel(symbol))
        and all(map(_is_ready, kept.callees))
    ):
        _admit(symbol, kept)
    return symbol in _compiled


def load_shared(code: bytes) -> bool:
    """Load the shared kernels that some machine code calls. False if one is no longer kept."""
    return all(map(_is_ready, machine_code.called_by(code)))


def _link_callees(module: Any) -> None:
    """Give it its own copy of every kernel that it reaches, but for the shared ones."""
    linked = {function.name for function in module.functions if not function.is_declaration}
    own = set(linked)
    while missing := {function.name for function in module.functions} & _compiled.keys() - linked:
        linked |= missing
        for symbol in sorted(missing):
            module.link_in(_compiled[symbol].code, preserve=True)
    for symbol in linked - own:
        module.get_function(symbol).linkage = "internal"


def _size(code: Any) -> int:
    """Roughly, as if every call were inlined."""
    lines = str(code).splitlines()
    calls = (_CALL.search(line) for line in lines if " call " in line)
    return len(lines) + sum(_compiled[c[1]].size for c in calls if c and c[1] in _compiled)


@functools.cache
def _compile(function: Callable[..., Any], kinds: tuple[types.Type, ...]) -> str:
    """Returns its symbol, which is the same in every process."""
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    identity = repr((function.__module__, function.__code__.co_firstlineno, closure, kinds))
    digest = hashlib.sha256(identity.encode()).hexdigest()[:16]
    symbol = f"{function.__name__.strip('<>')}.{digest}"
    kept = function.__module__.startswith("affray.")  # the cache's name follows no other source
    if kept and _is_ready(symbol):
        return symbol
    _callees.append([])
    try:
        dispatcher = numba.njit([kinds], no_cpython_wrapper=True, **OPTIONS)(function)
    finally:
        callees = _callees.pop()
    result, code = (
        dispatcher.overloads[kinds],
        binding.parse_assembly(dispatcher.inspect_llvm(kinds)),
    )
    for part in code.functions:
        if part.name == result.fndesc.mangled_name:
            part.name = symbol
            if hasattr(function, "inlined"):
                part.add_function_attribute("alwaysinline")
        elif not part.is_declaration:
            part.linkage = "internal"  # Numba's own names differ from process to process
    name, size = symbol, _size(code.get_function(symbol))
    if (
        kept
        and (size > _LARGE or hasattr(function, "outlined"))
        and not hasattr(function, "inlined")
    ):
        code.get_function(symbol).name = name = machine_code.PREFIX + symbol
        _link_callees(code)
        made, size = machine_code.assemble(code), 0
        callees = [callee for callee in machine_code.called_by(made) if callee != symbol]
    else:
        made = code.as_bitcode()
    compiled = _Compiled(
        result.signature, _renamed(result.fndesc, name), made, sorted({*callees}), size
    )
    _admit(symbol, compiled)
    if kept:
        save_kernel(symbol, compiled)
    return symbol


def _stub(symbol: str) -> Any:
    return _renamed(_compiled[symbol].description, f"stub.{symbol}")


def _link(context: Any, entry: ir.Module, callees: list[str]) -> None:
    """Give an entry its own copies of these kernels and all that they call.

    LLVM optimises across calls only to internal functions, which another module cannot name. So the
    entry calls stubs, which are inlined away.
    """
    stubs, wanted = (
        ir.Module(),
        [s for s in dict.fromkeys(callees) if f"stub.{s}" not in entry.globals],
    )
    for symbol in wanted:
        kind = context.declare_function(entry, _stub(symbol)).function_type
        stub = ir.Function(stubs, kind, f"stub.{symbol}")
        stub.attributes.add("alwaysinline")
        builder = ir.IRBuilder(stub.append_basic_block())
        real = ir.Function(stubs, kind, _compiled[symbol].description.mangled_name)
        builder.ret(builder.call(real, stub.args))
    whole = binding.parse_assembly(str(stubs))
    _link_callees(whole)
    context.active_code_library.add_llvm_module(whole)
    for symbol in wanted:  # only now, or the linker would drop them as unused
        context.active_code_library.get_function(f"stub.{symbol}").linkage = "linkonce_odr"


def _register(function: Any, choose: Callable[[Any], Callable[..., Any]]) -> None:
    def typer(*kinds: types.Type) -> Any:
        symbol = _compile(choose(kinds), tuple(map(_widen, kinds)))
        _callees[-1].append(symbol)
        return _compiled[symbol].signature

    typer.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda context: typer)

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        symbol = _compile(choose(signature.args), signature.args)
        if len(_callees) > 1:
            _callees[-1].append(symbol)
            return context.call_internal(builder, _compiled[symbol].description, signature, values)
        if f"stub.{symbol}" not in builder.module.globals:
            _link(context, builder.module, [symbol, *_callees[0]])
            _callees[0].clear()
        return context.call_internal(builder, _stub(symbol), signature, values)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile into calling entries. Called from Python, it runs as Python."""
    _register(function, lambda kinds: function)
    return function


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that is always inlined, where the profile showed that it pays."""
    function.inlined = True  # type: ignore[attr-defined]
    return kernel(function)


def outlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that is compiled once and called, however small, such as one that seldom runs."""
    function.outlined = True  # type: ignore[attr-defined]
    return kernel(function)


def hook(declaration: Callable[..., Any]) -> Any:
    """A kernel that each rule set supplies with `.register(ItsFight)`, chosen when compiling.

    The declaration is the default. If it raises NotImplementedError, a call does not compile,
    because the cache would keep that code for programs that do supply the hook.
    """
    generic = functools.singledispatch(declaration)

    def choose(kinds: Any) -> Callable[..., Any]:
        chosen = generic.dispatch(kinds[0].python_class)
        if chosen is declaration and "NotImplementedError" in declaration.__code__.co_names:
            raise numba.TypingError(f"Nothing supplies {declaration.__name__} for {kinds[0]}.")
        return chosen

    _register(generic, choose)
    return generic
