"""Spans: flat NumPy arrays in Python, and only an address and a length when compiled.

Compiled indexing never wraps a negative index, and with NUMBA_BOUNDSCHECK=1 it refuses one.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, config, types
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)
from numba.np.arrayobj import record_getattr

Span: TypeAlias = Any
Record: TypeAlias = Any

WORD = ir.IntType(64)
BYTES = ir.IntType(8).as_pointer()


def record(names: str, kind: type = np.int32, /, **others: Any) -> np.dtype:
    """A record type: space-separated fields of one kind, then fields of other kinds."""
    return np.dtype([*((name, kind) for name in names.split()), *others.items()], align=True)


def names_in(layout: np.dtype) -> tuple[str, ...]:
    return layout.names or ()


class SpanType(types.Type):
    """What a `fixed` span holds never changes, so LLVM may keep it in registers across stores."""

    def __init__(self, item: types.Type, fixed: bool = False) -> None:
        self.dtype, self.fixed = fixed_type(item) if fixed else item, fixed
        super().__init__(f"span({item}, {fixed})")

    @property
    def mangling_args(self) -> Any:
        return "span", (self.dtype, int(self.fixed))


class _FixedRecord(types.Record):
    pass


def fixed_type(item: types.Type) -> types.Type:
    if type(item) is not types.Record:
        return item
    fields = [(name, field._asdict()) for name, field in item.fields.items()]
    return _FixedRecord(fields, item.size, item.aligned)


def unchanging(builder: Any, value: Any) -> Any:
    if isinstance(value, ir.LoadInstr):
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(_FixedRecord)
def _get_fixed_field(context: Any, builder: Any, kind: Any, value: Any, name: str) -> Any:
    return unchanging(builder, record_getattr(context, builder, kind, value, name))


register_model(_FixedRecord)(models.RecordModel)


@register_model(SpanType)
class _SpanModel(models.StructModel):
    def __init__(self, manager: Any, kind: SpanType) -> None:
        super().__init__(manager, kind, [("start", types.voidptr), ("length", types.int64)])


def _size(context: Any, item: types.Type) -> Any:
    return WORD(context.get_abi_sizeof(context.get_data_type(item)))


def _bounds(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, SpanType):
        return cgutils.unpack_tuple(builder, value, 2)
    array = context.make_array(kind)(context, builder, value)
    return builder.bitcast(array.data, BYTES), array.nitems


def _check(context: Any, builder: Any, comparison: str, index: Any, length: Any) -> None:
    if config.BOUNDSCHECK:
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(comparison, index, length)):
            context.call_conv.return_user_exc(builder, IndexError, ("span index out of bounds",))


def address_of(context: Any, builder: Any, kind: Any, span: Any, index: Any, count: Any) -> Any:
    start, length = _bounds(context, builder, kind, span)
    _check(context, builder, ">", index, length)
    _check(context, builder, ">", count, builder.sub(length, index))
    return builder.gep(start, [builder.mul(index, _size(context, kind.dtype))], inbounds=True)


def _typed(context: Any, builder: Any, address: Any, item: types.Type) -> Any:
    return builder.bitcast(address, context.get_data_type(item).as_pointer())


def make_span(builder: Any, start: Any, length: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [start, length])


def load(context: Any, builder: Any, address: Any, item: types.Type) -> Any:
    return context.unpack_value(builder, item, _typed(context, builder, address, item))


def primitive(function: Any, typer: Callable[..., Any], *matches: Any) -> Callable[[Any], Any]:
    """Give a Python function its compiled twin: `typer` for the types, then the code."""
    type_callable(function)(lambda context: typer)
    return lower_builtin(function, *matches)


def _getitem_type(span: Any, index: Any) -> Any:
    if isinstance(span, SpanType) and isinstance(index, types.Integer):
        return span.dtype(span, types.int64)
    return None


@primitive(operator.getitem, _getitem_type, SpanType, types.int64)
def _getitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    span = signature.args[0]
    item = load(
        context,
        builder,
        address_of(context, builder, span, values[0], values[1], WORD(1)),
        span.dtype,
    )
    return unchanging(builder, item) if span.fixed else item


def _setitem_type(span: Any, index: Any, value: Any) -> Any:
    if isinstance(span, SpanType) and isinstance(index, types.Integer):
        return types.none(span, types.int64, span.dtype)
    return None


@primitive(operator.setitem, _setitem_type, SpanType, types.int64, types.Any)
def _setitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    span, item = signature.args[0], signature.args[2]
    address = address_of(context, builder, span, values[0], values[1], WORD(1))
    if isinstance(item, types.Record):
        cgutils.raw_memcpy(builder, address, values[2], _size(context, item), 1)
    else:
        context.pack_value(builder, item, values[2], _typed(context, builder, address, item))
    return context.get_dummy_value()


@primitive(len, lambda span: types.int64 if isinstance(span, SpanType) else None, SpanType)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)


def part(whole: Span, start: int, length: int) -> Span:
    """Some items of a span, or of a contiguous array taken as flat."""
    return whole.reshape(-1)[start : start + length]


def _part_type(whole: Any, start: Any, length: Any) -> Any:
    return (whole if isinstance(whole, SpanType) else SpanType(whole.dtype))(
        whole, types.int64, types.int64
    )


@primitive(part, _part_type, types.Any, types.int64, types.int64)
def _part(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return make_span(builder, address_of(context, builder, signature.args[0], *values), values[2])


def named(numbers: Span, start: int, layout: np.dtype) -> Record:
    """The numbers from `start` on, under the field names of a record type."""
    return numbers[start : start + layout.itemsize // numbers.itemsize].view(layout)[0]


def _named_type(numbers: Any, start: Any, layout: Any) -> Any:
    return layout.dtype(numbers, types.int64, layout)


@primitive(named, _named_type, SpanType, types.int64, types.DType)
def _named(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    span, layout = signature.args[0], signature.return_type
    count = builder.udiv(_size(context, layout), _size(context, span.dtype))
    return load(
        context, builder, address_of(context, builder, span, values[0], values[1], count), layout
    )


def copy(target: Span, source: Span, start: int) -> None:
    """Fill `target` from `source[start:]`."""
    target[:] = source[start : start + len(target)]


def _copy_type(target: Any, source: Any, start: Any) -> Any:
    return types.none(target, source, types.int64) if target.dtype == source.dtype else None


@primitive(copy, _copy_type, SpanType, SpanType, types.int64)
def _copy(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    span = signature.args[0]
    start, length = _bounds(context, builder, span, values[0])
    source = address_of(context, builder, span, values[1], values[2], length)
    cgutils.raw_memcpy(builder, start, source, length, _size(context, span.dtype))
    return context.get_dummy_value()


def clear(span: Span) -> None:
    span[:] = 0


@primitive(clear, lambda span: types.none, SpanType)
def _clear(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    span = signature.args[0]
    start, length = _bounds(context, builder, span, values[0])
    cgutils.memset(builder, start, builder.mul(length, _size(context, span.dtype)), 0)
    return context.get_dummy_value()


def scale(target: Span, start: int, source: Record, factors: tuple[np.float32, ...]) -> None:
    """Write a record's leading int32 fields, each times its factor, to float32 `target[start:]`."""
    numbers = np.frombuffer(source.tobytes(), np.int32, len(factors))
    target[start : start + len(factors)] = numbers.astype(np.float32) * np.array(factors)


def _scale_type(target: Any, start: Any, source: Any, factors: Any) -> Any:
    return types.none(target, types.int64, source, factors)


@primitive(scale, _scale_type, SpanType, types.int64, types.Record, types.UniTuple)
def _scale(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # LLVM cannot prove that the two do not overlap, so it would not vectorise a loop.
    count = signature.args[3].count
    integers, floats = ir.VectorType(ir.IntType(32), count), ir.VectorType(ir.FloatType(), count)
    factors = floats(None)
    for lane, factor in enumerate(cgutils.unpack_tuple(builder, values[3], count)):
        factors = builder.insert_element(factors, factor, WORD(lane))
    numbers = builder.load(builder.bitcast(values[2], integers.as_pointer()), align=4)
    address = address_of(context, builder, signature.args[0], values[0], values[1], WORD(count))
    product = builder.fmul(builder.sitofp(numbers, floats), factors)
    builder.store(product, builder.bitcast(address, floats.as_pointer()), align=4)
    return context.get_dummy_value()


def prefetch(span: Span, start: int, length: int) -> None:
    """Start fetching these items into the cache. It has no other effect, even out of bounds."""


def _prefetch_type(span: Any, start: Any, length: Any) -> Any:
    return types.none(span, types.int64, types.int64)


@primitive(prefetch, _prefetch_type, SpanType, types.int64, types.int64)
def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    span, flag = signature.args[0], ir.IntType(32)
    first, length = (builder.mul(value, _size(context, span.dtype)) for value in values[1:])
    start = builder.gep(_bounds(context, builder, span, values[0])[0], [first])
    kind = ir.FunctionType(ir.VoidType(), [BYTES, flag, flag, flag])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    with cgutils.for_range_slice(builder, WORD(0), builder.add(length, WORD(63)), WORD(64)) as at:
        builder.call(fetch, [builder.gep(start, [at[0]]), flag(0), flag(3), flag(1)])
    return context.get_dummy_value()
