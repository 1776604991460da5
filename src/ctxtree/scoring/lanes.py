"""32 integers of 16 bits at a time in compiled code, as _support/simd.py has floats.

Numba widens all arithmetic to 64 bits, and its vectoriser gives up on an alignment's inner loop.
"""

from collections.abc import Callable

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.types import Type
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature
from numba.extending import intrinsic, models, register_model

from ctxtree._support.simd import Definition, Values

LANES = 32
_SHORTS = ir.VectorType(ir.IntType(16), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: DataModelManager, numba_type: _LanesType) -> None:
        super().__init__(manager, numba_type, _SHORTS)


register_model(_LanesType)(_LanesModel)
_LANES = _LanesType("Lanes")


def _address(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, _SHORTS.as_pointer()), [values[1]])


def _load(_: TypingContext, array: Type, row: Type) -> Definition:
    """`array[row]`, unchecked. The array is contiguous, of int16, and has a column for each lane."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        return builder.load(_address(context, builder, signature, values), align=2)

    return _LANES(array, types.int64), generate


def _store(_: TypingContext, array: Type, row: Type, lanes: Type) -> Definition:
    """Write `array[row]`, likewise."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=2)

    return types.void(array, types.int64, _LANES), generate


def _instruction(emit: Callable[..., Value], *kinds: Type) -> Definition:
    return _LANES(*kinds), lambda context, builder, signature, values: emit(builder, *values)


def _repeat(_: TypingContext, value: Type) -> Definition:
    def emit(builder: IRBuilder, x: Value) -> Value:
        first = builder.insert_element(_SHORTS(ir.Undefined), x, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)([0] * LANES))

    return _instruction(emit, types.int16)


def _add(_: TypingContext, left: Type, right: Type) -> Definition:
    return _instruction(IRBuilder.add, _LANES, _LANES)


def _larger(_: TypingContext, left: Type, right: Type) -> Definition:
    def emit(builder: IRBuilder, x: Value, y: Value) -> Value:
        return builder.select(builder.icmp_signed(">", x, y), x, y)

    return _instruction(emit, _LANES, _LANES)


load = intrinsic(_load)
store = intrinsic(_store)
repeat = intrinsic(_repeat)
add = intrinsic(_add)
larger = intrinsic(_larger)
