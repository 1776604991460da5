"""Eight floats at a time in compiled code.

Numba's own vectoriser gives up on logarithms, and its set-up costs more than the short lists here take.
LLVM maps these vectors onto whatever the processor has: one AVX-512 register, two of AVX2, four of NEON.
"""

import operator
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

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
    def emit(builder: Any, x: Any, y: Any) -> Any:
        return getattr(builder, name)(x, y, flags=["contract"])

    @type_callable(symbol)  # type: ignore[untyped-decorator]
    def _typer(_: Any) -> Any:
        return lambda left, right: _LANES if _LANES in (left, right) else None

    for kinds in (_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES):
        lower_builtin(symbol, *kinds)(_instruction(emit, *kinds)[1])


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


def _scatter(name: str) -> Any:
    """`array[offset + indices[first + lane]]` combined with each of the first `size` lanes, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, indices = (
            context.make_array(signature.args[at])(context, builder, values[at]) for at in (0, 2)
        )
        base, first = builder.gep(array.data, [values[1]]), builder.gep(indices.data, [values[3]])
        size, lanes = values[4:]

        def place(lane: int) -> Any:
            return builder.load(builder.gep(first, [size.type(lane)]))

        def update(lane: int, index: Any) -> None:
            target = builder.gep(base, [index])
            value = builder.extract_element(lanes, size.type(lane))
            builder.store(getattr(builder, name)(builder.load(target), value), target)

        with builder.if_else(builder.icmp_signed(">=", size, size.type(WIDTH))) as (whole, part):
            with whole:
                # Reading every index before the first write keeps the updates from waiting on each other.
                for lane, index in enumerate([place(lane) for lane in range(WIDTH)]):
                    update(lane, index)
            with part, ExitStack() as nested:
                for lane in range(WIDTH - 1):
                    update(lane, place(lane))
                    nested.enter_context(builder.if_then(builder.icmp_signed(">", size, size.type(lane + 1))))

    def typed(_: Any, array: Any, offset: Any, indices: Any, first: Any, size: Any, lanes: Any) -> Any:
        return types.void(array, types.int64, indices, types.int64, types.int64, _LANES), generate

    return intrinsic(typed)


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
multiply_at = _scatter("fmul")
add_at = _scatter("fadd")
repeat = intrinsic(_repeat)
with_lane = intrinsic(_with_lane)
if_less = intrinsic(_if_less)
binary_exponent = intrinsic(_binary_exponent)
power_of_two = intrinsic(_power_of_two)
