"""`Term`: an enum whose members are plain integers in compiled code."""

from enum import EnumType, IntEnum
from typing import Any

from numba.core import types
from numba.core.imputils import lower_constant
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
)


class _TermClass(EnumType):
    # NumPy probes the class at each comparison, and Python 3.11's own answer is slow.
    __getattr__: Any = type.__getattribute__


class Term(IntEnum, metaclass=_TermClass):
    """Numba's own enum members cannot index an array or mix freely with numbers."""

    @property
    def word(self) -> str:
        return self.name.lower()


class _TermsType(types.Type):
    def __init__(self, terms: Any) -> None:
        self.terms = terms
        super().__init__(f"{terms.__module__}.{terms.__qualname__}")


register_model(_TermsType)(models.OpaqueModel)
typeof_impl.register(_TermClass, lambda terms, context: _TermsType(terms))
lower_constant(_TermsType)(lambda context, *_: context.get_dummy_value())


@infer_getattr
class _MemberTypes(AttributeTemplate):
    key = _TermsType

    def generic_resolve(self, kind: _TermsType, name: str) -> Any:
        return types.int64 if name in kind.terms.__members__ else None


@lower_getattr_generic(_TermsType)
def _get_member(context: Any, builder: Any, kind: _TermsType, value: Any, name: str) -> Any:
    return context.get_constant(types.int64, kind.terms[name].value)
