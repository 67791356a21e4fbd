"""A bundle of named arrays that compiled code receives as two pointers.

Numba passes a tuple of arrays field by field, which costs more than most rules do. A bundle has
three sorts of field:

- `state`: what changes. It all lies in one row of `block`, so a copy is a memcpy and a batch is
  more rows.
- `table`: read-only, and shared by every copy.
- `scratch`: working space, one set for each thread.

Its upper-case class attributes are constants when compiled.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    intrinsic,
    models,
    overload_attribute,
    register_model,
    unbox,
)

from affray.rules.jit.kernels import OPTIONS
from affray.rules.jit.primitives import BYTES, WORD, SpanType, primitive, unchanging

Length = Callable[[Any], int]


@dataclass
class _Field:
    zone: str
    dtype: np.dtype
    length: Length | None  # None: one record, not an array of them
    fixed: bool = False

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, bundle: Any, owner: type) -> Any:
        """Python's view of the field, made on first use."""
        if bundle is None:
            return self
        if self.zone == "table":
            array = bundle.tables[self.name].reshape(-1)
        else:
            memory = bundle._scratch if self.zone == "scratch" else bundle.block[0]
            array = memory[bundle._layout.bytes[self.name]].view(self.dtype)
        return vars(bundle).setdefault(self.name, array if self.length else array[0])

    @functools.cached_property
    def compiled(self) -> Any:
        span = SpanType(numba.from_dtype(self.dtype), self.fixed)
        return span if self.length else span.dtype


def state(dtype: Any, length: Length | None = None) -> Any:
    return _Field("state", np.dtype(dtype), length)


def whole_row() -> Any:
    """All of the state, as 64-bit words."""
    return _Field("row", np.dtype(np.int64), len)


def scratch(dtype: Any, length: Length | None = None) -> Any:
    return _Field("scratch", np.dtype(dtype), length)


def table(dtype: Any, single: bool = False, fixed: bool = True) -> Any:
    """Not `fixed` if a kernel fills it in, or if it must have the same type as some state."""
    return _Field("table", np.dtype(dtype), None if single else len, fixed)


class BundleType(types.Type):
    def __init__(self, python_class: type[Bundle]) -> None:
        self.python_class = python_class
        super().__init__(python_class.__name__)


class _Layout:
    """Where each field lies. Compiled code reads `places`: the address of the first row, the
    length of a row, and then a start and a length for each field."""

    def __init__(
        self, fields: dict[str, _Field], tables: Mapping[str, np.ndarray], sizes: Any
    ) -> None:
        self.bytes: dict[str, slice] = {}
        self.totals = {"state": 0, "scratch": 0}
        places, in_scratch = [0, 0], [0, 0]
        for name, field in fields.items():
            if field.zone == "table":
                assert tables[name].dtype == field.dtype, name
                assert tables[name].flags.c_contiguous, name
                places += [tables[name].ctypes.data, tables[name].size]
            elif field.zone == "row":
                places += [0, 0]
            else:
                start, length = self.totals[field.zone], field.length(sizes) if field.length else 1
                self.bytes[name] = slice(start, start + length * field.dtype.itemsize)
                self.totals[field.zone] = -(-self.bytes[name].stop // 8) * 8
                places += [start, length]
            in_scratch += [field.zone == "scratch", 0]
        places[1] = self.totals["state"]
        for index, (name, field) in enumerate(fields.items()):
            if field.zone == "row":
                self.bytes[name], places[3 + 2 * index] = slice(None), places[1] // 8
        self.places, self.in_scratch = np.array(places, np.int64), np.array(in_scratch, np.int64)


class Bundle:
    """Subclasses list their fields. A field's length is a function of `sizes`."""

    fields: ClassVar[dict[str, _Field]] = {}
    _numba_type_: ClassVar[BundleType]

    def __init_subclass__(cls) -> None:
        declared = (item for base in reversed(cls.__mro__) for item in vars(base).items())
        cls.fields = {name: field for name, field in declared if isinstance(field, _Field)}
        cls._numba_type_ = BundleType(cls)

    def __init__(self, tables: Mapping[str, np.ndarray], sizes: Any, rows: int = 1) -> None:
        # Only now, because a class may get constants after it is made.
        _expose_all(type(self))  # type: ignore[arg-type]
        self.tables, self.sizes = tables, sizes
        self._layout = _Layout(self.fields, tables, sizes)
        self._stand_on(np.zeros((rows, self._layout.totals["state"]), np.uint8), None)

    def _stand_on(self, block: np.ndarray, space: np.ndarray | None) -> None:
        layout = self._layout
        self.block = block
        self._scratch = np.zeros(layout.totals["scratch"], np.uint8) if space is None else space
        self._places = layout.places + layout.in_scratch * self._scratch.ctypes.data
        self._places[0] = block.ctypes.data
        self._address = self._places.ctypes.data

    def _sibling(self, block: np.ndarray, space: np.ndarray | None = None) -> Self:
        other = object.__new__(type(self))
        other.tables, other.sizes, other._layout = self.tables, self.sizes, self._layout
        other._stand_on(block, space)
        return other

    def column(self, name: str) -> np.ndarray:
        """A state field across all rows."""
        return self.block[:, self._layout.bytes[name]].view(self.fields[name].dtype)

    def regrow(self, name: str, length: int) -> None:
        """Give this bundle, but not its copies, an empty scratch array of another length."""
        array, index = np.zeros(length, self.fields[name].dtype), self._index(name)
        setattr(self, name, array)
        self._places[index : index + 2] = array.ctypes.data, length

    @classmethod
    def _index(cls, name: str) -> int:
        return 2 + 2 * list(cls.fields).index(name)

    def share(self) -> Self:
        """The same state, with scratch space of its own for another thread."""
        return self._sibling(self.block)

    def blank(self, rows: int) -> Self:
        """With the same tables and sizes."""
        return self._sibling(np.zeros((rows, self.block.shape[1]), np.uint8))

    def wipe(self) -> None:
        """Make it blank again, scratch space too."""
        self.block[:] = self._scratch[:] = 0

    def spares(self, rows: int) -> Self:
        """Blank rows with the same scratch space, to try things on."""
        return self._sibling(self.blank(rows).block, self._scratch)

    def copy(self) -> Self:
        return self._sibling(self.block.copy())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.copy()

    def __reduce__(self) -> Any:
        return type(self), (self.tables, self.sizes, len(self.block)), self.block

    def __setstate__(self, block: np.ndarray) -> None:
        self.block[:] = block


def nth(batch: Any, row: int) -> Any:
    """One row of a batch, with the batch's scratch space."""
    return batch._sibling(batch.block[row : row + 1], batch._scratch)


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


@functools.cache
def _expose_all(kind: type[Bundle]) -> None:
    for name in (*kind.fields, *filter(str.isupper, dir(kind))):
        _expose(name)


@functools.cache
def _expose(name: str) -> None:
    """Let compiled code read this field or constant, of any bundle that has it."""

    @intrinsic
    def read(context: Any, kind: BundleType) -> Any:
        signature = kind.python_class.fields[name].compiled(kind)
        return signature, lambda *arguments: _read_field(name, *arguments)

    @overload_attribute(BundleType, name, strict=False, jit_options=OPTIONS | {"forceinline": True})
    def attribute(bundle: BundleType) -> Any:
        if name in bundle.python_class.fields:
            return lambda bundle: read(bundle)
        value = getattr(bundle.python_class, name, None)
        if isinstance(value, tuple):
            value = tuple(int(item) if isinstance(item, int) else item for item in value)
        return None if value is None else lambda bundle: value


def _read_field(name: str, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    owner = signature.args[0].python_class
    field, index = owner.fields[name], owner._index(name)
    places, row = cgutils.unpack_tuple(builder, values[0], 2)
    place = _place(builder, places, index)
    if field.zone in ("state", "row"):
        start = builder.gep(row, [place], inbounds=True)
    else:
        start = builder.inttoptr(place, BYTES)
    if field.length:
        return cgutils.make_anonymous_struct(builder, [start, _place(builder, places, index + 1)])
    address = builder.bitcast(start, context.get_data_type(field.compiled).as_pointer())
    return context.unpack_value(builder, field.compiled, address)


@primitive(nth, lambda batch, row: batch, BundleType, types.int64)
def _nth(builder: Any, batch: Any, number: Any) -> Any:
    places, first = cgutils.unpack_tuple(builder, batch, 2)
    row = builder.gep(first, [builder.mul(number, _place(builder, places, 1))])
    return cgutils.make_anonymous_struct(builder, [places, row])
