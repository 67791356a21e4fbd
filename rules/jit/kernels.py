"""`@kernel`: a plain function that compiles into any `@entry` that calls it.

Numba would optimise and assemble each function again inside every caller, and once more for each
integer width and constant passed to it. A kernel is translated once and optimised only as part
of its entry, which is several times quicker to compile.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite.binding import Linkage
from numba.core import compiler, config, types
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

Function = TypeVar("Function", bound=Callable[..., Any])


class _Unassembled(JITCodeLibrary):
    """Code that is only ever linked into a caller."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Whole(JITCodeLibrary):
    """An entry with all its kernels, which nothing else will link to."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._optimize_final_module()


class EntryCompiler(compiler.Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Whole(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


def _widen(kind: types.Type) -> types.Type:
    kind = types.unliteral(kind)
    if isinstance(kind, types.Integer) and kind != types.uint64:
        return types.int64
    if isinstance(kind, types.BaseAnonymousTuple) and not any(
        isinstance(part, types.Float) for part in kind
    ):
        return types.UniTuple(types.int64, len(kind))
    return kind


@functools.cache
def _translate(function: Callable[..., Any], arguments: tuple[types.Type, ...]) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt = False  # so a kernel cannot allocate, and pays for no reference counts
    flags.error_model = "numpy"
    flags.boundscheck = bool(config.BOUNDSCHECK)
    flags.forceinline = hasattr(function, "inlined")
    context = cpu_target.target_context
    library = _Unassembled(context.codegen(), function.__qualname__)
    return compiler.compile_extra(
        cpu_target.typing_context, context, function, arguments, None, flags, {}, library
    )


def _register(function: Any, choose: Callable[[Any], Callable[..., Any]]) -> None:
    class Call(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return _translate(choose(arguments), tuple(map(_widen, arguments))).signature

    infer_global(function, types.Function(Call))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        code = _translate(choose(signature.args), signature.args)
        context.add_linking_libs([code.library])
        return context.call_internal(builder, code.fndesc, signature, values)


def kernel(function: Function) -> Function:
    """Compile into calling entries. Called from Python, it runs as Python."""
    _register(function, lambda arguments: function)
    return function


def inlined(function: Function) -> Function:
    """A kernel that is always inlined, where the profile showed that it pays."""
    function.inlined = True  # type: ignore[attr-defined]
    return kernel(function)


def hook(declaration: Callable[..., Any]) -> Any:
    """A kernel that each rule set supplies with `.register(ItsFight)`, chosen when compiling."""
    generic = functools.singledispatch(declaration)
    _register(generic, lambda arguments: generic.dispatch(arguments[0].python_class))
    return generic
