"""A bundle of named arrays that compiled code receives as two pointers.

Numba passes a tuple of arrays field by field, which costs more than most rules do. A bundle has
three sorts of field:

- `state`: what changes. It all lies in one row of `block`, so a copy is a memcpy and a batch is
  more rows.
- `table`: read-only, and shared by every copy.
- `scratch`: working space, one set for each thread.

Its upper-case class attributes are constants when compiled.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numba
import numpy as np
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)

from affray.rules.jit.spans import (
    BYTES,
    WORD,
    SpanType,
    fixed_type,
    load,
    make_span,
    primitive,
    unchanging,
)

Length = Callable[[Any], int]


@dataclass(frozen=True)
class _Field:
    zone: str
    dtype: np.dtype
    length: Length | None  # None: one record, not an array of them
    fixed: bool = False

    @property
    def compiled(self) -> Any:
        item = numba.from_dtype(self.dtype)
        if self.length:
            return SpanType(item, self.fixed)
        return fixed_type(item) if self.fixed else item


def state(dtype: Any, length: Length | None = None) -> Any:
    return _Field("state", np.dtype(dtype), length)


def scratch(dtype: Any, length: Length | None = None) -> Any:
    return _Field("scratch", np.dtype(dtype), length)


def table(dtype: Any, single: bool = False, fixed: bool = True) -> Any:
    """Not `fixed` if a kernel fills it in, or if it must have the same type as some state."""
    return _Field("table", np.dtype(dtype), None if single else len, fixed)


class BundleType(types.Type):
    def __init__(self, python_class: type["Bundle"]) -> None:
        self.python_class = python_class
        super().__init__(python_class.__name__)


class Bundle:
    """Subclasses list their fields. A field's length is a function of `sizes`."""

    fields: ClassVar[dict[str, _Field]] = {}
    _numba_type_: ClassVar[BundleType]

    def __init_subclass__(cls) -> None:
        own = {name: field for name, field in vars(cls).items() if isinstance(field, _Field)}
        cls.fields = cls.fields | own
        cls._numba_type_ = BundleType(cls)

    def __init__(self, tables: Mapping[str, np.ndarray], sizes: Any, rows: int = 1) -> None:
        self.tables, self.sizes = tables, sizes
        self._offsets: dict[str, tuple[int, int]] = {}
        places, width = [], 0
        for name, field in self.fields.items():
            if field.zone == "table":
                array = tables[name]
                assert array.dtype == field.dtype, name
                assert array.flags.c_contiguous, name
            else:
                array = np.zeros(field.length(sizes) if field.length else 1, field.dtype)
            if field.zone == "state":
                self._offsets[name] = (width, width + array.nbytes)
                places += [width, array.size]
                width += -(-array.nbytes // 8) * 8
            else:
                places += [array.ctypes.data, array.size]
                setattr(self, name, array.reshape(-1) if field.length else array[0])
        self._places = np.array([0, width, *places], np.int64)
        self._address = self._places.ctypes.data
        self._stand_on(np.zeros((rows, width), np.uint8))

    def _stand_on(self, block: np.ndarray) -> None:
        self.block = block
        self._places[0] = block.ctypes.data
        for name, (start, end) in self._offsets.items():
            array = block[0, start:end].view(self.fields[name].dtype)
            setattr(self, name, array if self.fields[name].length else array[0])

    def column(self, name: str) -> np.ndarray:
        """A state field across all rows."""
        return self.block[:, slice(*self._offsets[name])].view(self.fields[name].dtype)

    def regrow(self, name: str, length: int) -> None:
        """Replace a scratch array with an empty one of another length."""
        array, index = np.zeros(length, self.fields[name].dtype), self._index(name)
        setattr(self, name, array)
        self._places[index : index + 2] = array.ctypes.data, length

    @classmethod
    def _index(cls, name: str) -> int:
        return 2 + 2 * list(cls.fields).index(name)

    def share(self) -> Self:
        """The same state, with scratch space of its own for another thread."""
        other = type(self)(self.tables, self.sizes, 1)
        other._stand_on(self.block)
        return other

    def copy(self) -> Self:
        other = type(self)(self.tables, self.sizes, len(self.block))
        other.block[:] = self.block
        return other

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.copy()

    def __reduce__(self) -> Any:
        return type(self), (self.tables, self.sizes, len(self.block)), self.block

    def __setstate__(self, block: np.ndarray) -> None:
        self.block[:] = block


def nth(batch: Any, row: int) -> Any:
    """One row of a batch, with the batch's scratch space."""
    one = object.__new__(type(batch))
    vars(one).update(vars(batch), _places=batch._places.copy())
    one._address = one._places.ctypes.data
    one._stand_on(batch.block[row : row + 1])
    return one


@register_model(BundleType)
class _BundleModel(models.StructModel):
    def __init__(self, manager: Any, kind: BundleType) -> None:
        members = [("places", types.CPointer(types.int64)), ("row", types.voidptr)]
        super().__init__(manager, kind, members)


def _place(builder: Any, places: Any, index: int) -> Any:
    return unchanging(builder, builder.load(builder.gep(places, [WORD(index)]), typ=WORD))


@unbox(BundleType)
def _unbox(kind: BundleType, bundle: Any, boxing: Any) -> NativeValue:
    builder, python = boxing.builder, boxing.pyapi
    address = python.object_getattr_string(bundle, "_address")
    places = builder.inttoptr(python.long_as_longlong(address), WORD.as_pointer())
    python.decref(address)
    row = builder.inttoptr(builder.load(places, typ=WORD), BYTES)
    return NativeValue(cgutils.make_anonymous_struct(builder, [places, row]))


def _constant(bundle: BundleType, name: str) -> Any:
    value = getattr(bundle.python_class, name)
    if isinstance(value, tuple):
        return tuple(int(item) if isinstance(item, int) else item for item in value)
    return value


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = BundleType

    def generic_resolve(self, bundle: BundleType, name: str) -> Any:
        if field := bundle.python_class.fields.get(name):
            return field.compiled
        return numba.typeof(_constant(bundle, name)) if name.isupper() else None


@lower_getattr_generic(BundleType)
def _get_field(context: Any, builder: Any, kind: BundleType, bundle: Any, name: str) -> Any:
    fields = kind.python_class.fields
    if name not in fields:
        value = _constant(kind, name)
        return context.get_constant_generic(builder, numba.typeof(value), value)
    index = kind.python_class._index(name)
    places, row = cgutils.unpack_tuple(builder, bundle, 2)
    place = _place(builder, places, index)
    if fields[name].zone == "state":
        start = builder.gep(row, [place], inbounds=True)
    else:
        start = builder.inttoptr(place, BYTES)
    if fields[name].length:
        return make_span(builder, start, _place(builder, places, index + 1))
    return load(context, builder, start, fields[name].compiled)


@primitive(nth, lambda batch, row: batch(batch, types.int64), BundleType, types.int64)
def _nth(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    places, first = cgutils.unpack_tuple(builder, values[0], 2)
    row = builder.gep(first, [builder.mul(values[1], _place(builder, places, 1))])
    return cgutils.make_anonymous_struct(builder, [places, row])
