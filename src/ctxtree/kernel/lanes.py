"""Eight floats at a time in compiled code.

Numba's own vectoriser gives up on logarithms, and its set-up costs more than the short lists here take.
LLVM maps these vectors onto whatever the processor has: one AVX-512 register, two of AVX2, four of NEON.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8
Lanes: TypeAlias = Any

_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_WORDS = ir.VectorType(ir.IntType(64), WIDTH)
_HALF_WORDS = ir.VectorType(ir.IntType(32), WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


register_model(_LanesType)(_LanesModel)
_LANES = _LanesType()


def _instruction(emit: Callable[..., Any], *kinds: Any, result: Any = _LANES) -> Any:
    """An intrinsic that gives `emit` its arguments as vectors, a scalar repeated in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def widened(value: Any, kind: Any) -> Any:
            if kind == _LANES:
                return value
            scalar = context.cast(builder, value, kind, types.float64)
            first = builder.insert_element(_FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, _HALF_WORDS(None))

        return emit(builder, *map(widened, values, signature.args))

    return result(*kinds), generate


def _define_operator(symbol: Any, name: str) -> None:
    def typed(_: Any, left: Any, right: Any) -> Any:
        return _instruction(
            lambda builder, x, y: getattr(builder, name)(x, y, flags=["contract"]), left, right
        )

    apply = intrinsic(typed)

    def resolve(left, right):  # type: ignore[no-untyped-def]  # Numba wants the lambda's exact signature
        return (lambda left, right: apply(left, right)) if _LANES in (left, right) else None

    overload(symbol, jit_options={"forceinline": True})(resolve)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _FLOATS.as_pointer())


def _load(_: Any, array: Any, at: Any) -> Any:
    """`array[at:at + WIDTH]`, unchecked: the array needs slack after its last element."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _LANES(array, types.int64), generate


def _store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write `array[at:at + WIDTH]`, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(array, types.int64, _LANES), generate


def _repeat(_: Any, value: Any) -> Any:
    return _instruction(lambda builder, x: x, value)


def _with_lane(_: Any, lanes: Any, lane: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.insert_element(values[0], values[2], values[1])

    return _LANES(_LANES, types.int64, types.float64), generate


def _if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, x: Any, y: Any, first: Any, second: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", x, y), first, second)

    return _instruction(emit, left, right, then, otherwise)


def _words(value: int) -> Any:
    return _WORDS([value] * WIDTH)


def _binary_exponent(_: Any, value: Any) -> Any:
    """The whole number e for which value / 2^e lies between sqrt(1/2) and sqrt(2)."""

    def emit(builder: Any, x: Any) -> Any:
        above_root_half = builder.sub(builder.bitcast(x, _WORDS), _words(0x3FE6A09E667F3BCD))
        return builder.sitofp(builder.trunc(builder.ashr(above_root_half, _words(52)), _HALF_WORDS), _FLOATS)

    return _instruction(emit, value)


def _power_of_two(_: Any, exponent: Any) -> Any:
    """2^e for a whole number e from -1022 to 1023."""

    def emit(builder: Any, e: Any) -> Any:
        biased = builder.fadd(e, _FLOATS([2.0**52 + 1023] * WIDTH))
        return builder.bitcast(builder.shl(builder.bitcast(biased, _WORDS), _words(52)), _FLOATS)

    return _instruction(emit, exponent)


load = intrinsic(_load)
store = intrinsic(_store)
repeat = intrinsic(_repeat)
with_lane = intrinsic(_with_lane)
if_less = intrinsic(_if_less)
binary_exponent = intrinsic(_binary_exponent)
power_of_two = intrinsic(_power_of_two)
