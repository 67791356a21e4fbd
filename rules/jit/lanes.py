"""Sixteen integers at once: a NumPy array in Python, and one machine vector when compiled.

For the few loops that LLVM does not vectorise by itself. The usual operators work, with a plain
integer on either side, and a comparison gives 0 or 1 in each lane.
"""

import operator
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model

from affray.rules.jit.kernels import inlined
from affray.rules.jit.spans import WORD, Span, SpanType, address_of, primitive

LANES = 16
FLAGS = 48
Lanes: TypeAlias = Any


class _LanesType(types.Type):
    def __init__(self, width: int) -> None:
        self.vector = ir.VectorType(ir.IntType(width), LANES)
        super().__init__(f"lanes{width}")

    def __reduce__(self) -> Any:
        return _LanesType, (self.vector.element.width,)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, kind.vector)


_NARROW, _WIDE = _LanesType(32), _LanesType(64)


def _resize(builder: Any, value: Any, vector: Any, signed: bool) -> Any:
    if value.type.element.width > vector.element.width:
        return builder.trunc(value, vector)
    return (builder.sext if signed else builder.zext)(value, vector)


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    one = builder.insert_element(vector(None), builder.trunc(value, vector.element), WORD(0))
    return builder.shuffle_vector(one, one, _NARROW.vector(None))


def _stored(context: Any, builder: Any, span: SpanType, values: Any) -> Any:
    vector = ir.VectorType(context.get_data_type(span.dtype), LANES)
    address = address_of(context, builder, span, values[0], values[1], WORD(LANES))
    return builder.bitcast(address, vector.as_pointer())


def lanes(span: Span, start: int) -> Lanes:
    """Lanes are 32 bits wide, unless they are loaded from 64."""
    return span[start : start + LANES].astype(np.int64)


def _lanes_type(span: Any, start: Any) -> Any:
    return (_WIDE if span.dtype.bitwidth == 64 else _NARROW)(span, types.int64)


@primitive(lanes, _lanes_type, SpanType, types.int64)
def _lanes(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    span = signature.args[0]
    loaded = builder.load(_stored(context, builder, span, values), align=1)
    return _resize(builder, loaded, signature.return_type.vector, span.dtype.signed)


def put(span: Span, start: int, values: Lanes) -> None:
    span[start : start + LANES] = values


@primitive(put, lambda s, at, v: types.none(s, types.int64, v), SpanType, types.int64, _LanesType)
def _put(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer = _stored(context, builder, signature.args[0], values)
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES)
    builder.store(_resize(builder, values[2], vector, True), pointer, align=1)
    return context.get_dummy_value()


def lane_numbers() -> Lanes:
    return np.arange(LANES)


@primitive(lane_numbers, lambda: _NARROW)
def _lane_numbers(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _NARROW.vector(list(range(LANES)))


def lowest(values: Lanes) -> int:
    return int(values.min())


@primitive(lowest, lambda values: types.int64, _LanesType)
def _lowest(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = ir.FunctionType(_NARROW.vector.element, [_NARROW.vector])
    reduce = cgutils.get_or_insert_function(builder.module, kind, "llvm.vector.reduce.smin.v16i32")
    return builder.sext(builder.call(reduce, values), WORD)


def bits(values: Lanes) -> int:
    """A bit for each lane that is not 0."""
    return int((values != 0) @ (1 << np.arange(LANES)))


@primitive(bits, lambda values: types.int64, _LanesType)
def _bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    flags = builder.icmp_signed("!=", values[0], values[0].type(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), WORD)


def flag_bits(flags: Span, start: int) -> int:
    """A bit for each of `FLAGS` bytes that is not 0."""
    return int((flags[start : start + FLAGS] != 0) @ (1 << np.arange(FLAGS)))


@primitive(flag_bits, lambda span, start: types.int64(span, types.int64), SpanType, types.int64)
def _flag_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = ir.VectorType(ir.IntType(8), FLAGS)
    address = address_of(context, builder, signature.args[0], values[0], values[1], WORD(FLAGS))
    loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
    flags = builder.icmp_signed("!=", loaded, vector(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(FLAGS)), WORD)


def count_bits(number: int) -> int:
    return int(number).bit_count()


@primitive(count_bits, lambda number: types.int64(types.int64), types.int64)
def _count_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.ctpop(values[0])


@inlined
def lowest_bit(number: int) -> int:
    """The position of the lowest bit that is set."""
    return count_bits(~number & number - 1)


def least(a: Lanes, b: Lanes) -> Lanes:
    return np.minimum(a, b)


def greatest(a: Lanes, b: Lanes) -> Lanes:
    return np.maximum(a, b)


def _binary(function: Any, build: Any, compares: bool = False) -> None:
    def typer(a: Any, b: Any) -> Any:
        if kinds := [kind for kind in (a, b) if isinstance(kind, _LanesType)]:
            operands = (kinds[0] if kind in kinds else types.int64 for kind in (a, b))
            return (_NARROW if compares else kinds[0])(*operands)
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = next(kind.vector for kind in signature.args if isinstance(kind, _LanesType))
        result = build(builder, *(_spread(builder, value, vector) for value in values))
        return builder.zext(result, _NARROW.vector) if compares else result

    primitive(function, typer, _LanesType, types.Any)(lower)
    lower_builtin(function, types.int64, _LanesType)(lower)


def _compare(sign: str) -> Any:
    return lambda builder, a, b: builder.icmp_signed(sign, a, b)


def _choose(sign: str) -> Any:
    return lambda builder, a, b: builder.select(builder.icmp_signed(sign, a, b), a, b)


for _name in ("add", "sub", "mul", "and_", "or_"):
    _binary(getattr(operator, _name), getattr(ir.IRBuilder, _name))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _binary(getattr(operator, _name), _compare(_sign), compares=True)
_binary(operator.lshift, ir.IRBuilder.shl)
_binary(least, _choose("<"))
_binary(greatest, _choose(">"))
