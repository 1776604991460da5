"""Sixteen integers at a time in compiled code, as wide as those of the array that they come from.

As in simd.py, LLVM maps these vectors onto whatever the processor has. Sums wrap round.
"""

import operator

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.types import Type
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ctxtree._support.simd import Definition, Values

LANES = 16


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"LanesOfInt{bits}")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: DataModelManager, numba_type: _LanesType) -> None:
        super().__init__(manager, numba_type, ir.VectorType(ir.IntType(numba_type.bits), LANES))


def _address(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, values[0]).data
    vectors = builder.bitcast(data, ir.VectorType(ir.IntType(array.dtype.bitwidth), LANES).as_pointer())
    return builder.gep(vectors, [values[1]])


def _load_row(_: TypingContext, array: Type, row: Type) -> Definition:
    """`array[row]` of a contiguous array with LANES columns, unchecked."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _LanesType(array.dtype.bitwidth)(array, types.int64), generate


def _store_row(_: TypingContext, array: Type, row: Type, lanes: Type) -> Definition:
    """Write `array[row]`, unchecked."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, types.int64, lanes), generate


def _larger(_: TypingContext, left: Type, right: Type) -> Definition:
    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        return builder.select(builder.icmp_signed(">", *values), *values)

    return left(left, left), generate


def _type_of_sum(left: Type, right: Type) -> Type | None:
    return left if isinstance(left, _LanesType) and left == right else None


def _add(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
    return builder.add(*values)


register_model(_LanesType)(_LanesModel)
type_callable(operator.add)(lambda _: _type_of_sum)
lower_builtin(operator.add, _LanesType, _LanesType)(_add)

load_row = intrinsic(_load_row)
store_row = intrinsic(_store_row)
larger = intrinsic(_larger)
