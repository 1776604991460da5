"""Many integers at a time in compiled code, as simd.py has floats: 32 of 16 bits, or 16 wider ones.

Numba widens all arithmetic to 64 bits, and its vectoriser gives up on an alignment's inner loop. `load`,
`store`, `add` and `larger` take any width, and the rest only 16 bits. Sums wrap round. `add_scaled` alone
is for float32.
"""

from collections.abc import Callable, Iterable

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.cgutils import get_or_insert_function
from numba.core.datamodel import DataModelManager
from numba.core.types import Type
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature
from numba.extending import intrinsic, models, register_model

from ctxtree._support.arrays import Array, aligned_empty
from ctxtree._support.simd import Definition, Values

LANES = 32
WIDE_LANES = 16
SINGLES = 8
_SINGLES = ir.VectorType(ir.FloatType(), SINGLES)
_SHORTS_A_FLOAT = 4
_SHORTS = ir.VectorType(ir.IntType(16), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"LanesOfInt{bits}")


def _vector(bits: int) -> ir.VectorType:
    return ir.VectorType(ir.IntType(bits), LANES if bits == _SHORTS.element.width else WIDE_LANES)


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: DataModelManager, numba_type: _LanesType) -> None:
        super().__init__(manager, numba_type, _vector(numba_type.bits))


register_model(_LanesType)(_LanesModel)
_LANES = _LanesType(16)


def _address(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    vectors = builder.bitcast(data, _vector(signature.args[0].dtype.bitwidth).as_pointer())
    return builder.gep(vectors, [values[1]])


def _load(_: TypingContext, array: Type, row: Type) -> Definition:
    """`array[row]`, unchecked. The array is contiguous, and has a column for each lane."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        return builder.load(_address(context, builder, signature, values), align=2)

    return _LanesType(array.dtype.bitwidth)(array, types.int64), generate


def _store(_: TypingContext, array: Type, row: Type, lanes: Type) -> Definition:
    """Write `array[row]`, likewise."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=2)

    return types.void(array, types.int64, _LanesType(array.dtype.bitwidth)), generate


def _instruction(emit: Callable[..., Value], *kinds: Type, gives: Type = _LANES) -> Definition:
    return gives(*kinds), lambda context, builder, signature, values: emit(builder, *values)


def _repeat(_: TypingContext, value: Type) -> Definition:
    def emit(builder: IRBuilder, x: Value) -> Value:
        first = builder.insert_element(_SHORTS(ir.Undefined), x, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)([0] * LANES))

    return _instruction(emit, types.int16)


def _add(_: TypingContext, left: Type, right: Type) -> Definition:
    return _instruction(IRBuilder.add, left, left, gives=left)


def _larger(_: TypingContext, left: Type, right: Type) -> Definition:
    return _instruction(_maximum, left, left, gives=left)


def _maximum(builder: IRBuilder, x: Value, y: Value) -> Value:
    return builder.select(builder.icmp_signed(">", x, y), x, y)


def _smaller(_: TypingContext, left: Type, right: Type) -> Definition:
    def emit(builder: IRBuilder, x: Value, y: Value) -> Value:
        return builder.select(builder.icmp_signed("<", x, y), x, y)

    return _instruction(emit, _LANES, _LANES)


def _load_bytes(_: TypingContext, array: Type, at: Type) -> Definition:
    """`array[at:at + LANES]` of int8, unchecked."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        kind = ir.VectorType(ir.IntType(8), LANES)
        address = builder.bitcast(builder.gep(data, [values[1]]), kind.as_pointer())
        return builder.sext(builder.load(address, align=1), _SHORTS)

    return _LANES(array, types.int64), generate


def _picked(builder: IRBuilder, x: Value, y: Value, places: Iterable[int]) -> Value:
    return builder.shuffle_vector(x, y, ir.VectorType(ir.IntType(32), LANES)(list(places)))


def _shifted(_: TypingContext, before: Type, lanes: Type) -> Definition:
    """The last lane of `before`, and then all but the last of `lanes`."""
    return _instruction(
        lambda builder, x, y: _picked(builder, x, y, range(LANES - 1, 2 * LANES - 1)), _LANES, _LANES
    )


def _running_largest(_: TypingContext, lanes: Type) -> Definition:
    """In each lane, the largest up to it."""

    def emit(builder: IRBuilder, x: Value) -> Value:
        size = 1
        while size < LANES:
            # The upper half of each block of lanes takes in the end of the lower half.
            places = (lane // size * size - 1 if lane & size else lane for lane in range(LANES))
            x = _maximum(builder, x, _picked(builder, x, x, places))
            size *= 2
        return x

    return _instruction(emit, _LANES)


def _repeat_last(_: TypingContext, lanes: Type) -> Definition:
    return _instruction(lambda builder, x: _picked(builder, x, x, [LANES - 1] * LANES), _LANES)


def _any_above(_: TypingContext, left: Type, right: Type) -> Definition:
    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        bits = builder.bitcast(builder.icmp_signed(">", *values), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, ir.IntType(LANES)(0))

    return types.boolean(_LANES, _LANES), generate


def _largest(_: TypingContext, lanes: Type) -> Definition:
    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        kind = ir.FunctionType(ir.IntType(16), [_SHORTS])
        function = get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.smax.v{LANES}i16")
        return builder.sext(builder.call(function, values), ir.IntType(64))

    return types.int64(_LANES), generate


def _add_scaled(
    _: TypingContext, target: Type, at: Type, source: Type, first: Type, factor: Type
) -> Definition:
    """`target[at:at + SINGLES] += factor * source[first:first + SINGLES]` for float32, flat and unchecked."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> None:
        def address(array: int) -> Value:
            data = context.make_array(signature.args[array])(context, builder, values[array]).data
            return builder.bitcast(builder.gep(data, [values[array + 1]]), _SINGLES.as_pointer())

        one = builder.insert_element(_SINGLES(ir.Undefined), values[4], ir.IntType(32)(0))
        factors = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), SINGLES)([0] * SINGLES))
        terms = builder.fmul(factors, builder.load(address(2), align=4), flags=["contract"])
        sums = builder.fadd(builder.load(address(0), align=4), terms, flags=["contract"])
        builder.store(sums, address(0), align=4)

    return types.void(target, types.int64, source, types.int64, types.float32), generate


def single_rows(n_rows: int, width: int) -> Array:
    """Zeros for `add_scaled`, in rows that are padded to whole vectors and do not straddle cache lines."""
    padded = -(-width // SINGLES) * SINGLES
    rows = aligned_empty(n_rows * padded // 2).view(np.float32).reshape(n_rows, padded)
    rows[:] = 0
    return rows


def empty_rows(n_rows: int) -> Array:
    """For `load` and `store`. A vector that straddled two cache lines would take twice as long to store."""
    return aligned_empty(n_rows * LANES // _SHORTS_A_FLOAT).view(np.int16).reshape(n_rows, LANES)


add_scaled = intrinsic(_add_scaled)
load = intrinsic(_load)
load_bytes = intrinsic(_load_bytes)
store = intrinsic(_store)
repeat = intrinsic(_repeat)
repeat_last = intrinsic(_repeat_last)
add = intrinsic(_add)
larger = intrinsic(_larger)
smaller = intrinsic(_smaller)
shifted = intrinsic(_shifted)
running_largest = intrinsic(_running_largest)
any_above = intrinsic(_any_above)
largest = intrinsic(_largest)
