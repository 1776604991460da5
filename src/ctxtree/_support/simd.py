"""Eight floats at a time in compiled code: a SIMD vector. A stack is four vectors, for four rows at once.

Numba's own vectoriser gives up on logarithms, and its set-up costs more than the short lists here take.
LLVM maps these vectors onto whatever the processor has: one AVX-512 register, two of AVX2, four of NEON.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any, TypeAlias

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.cgutils import get_or_insert_function
from numba.core.datamodel import DataModelManager
from numba.core.types import Type
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8
STACKED = 4
SEARCHED = 16  # the integers that `place_of` compares at once
Vector: TypeAlias = Any  # it exists only in compiled code

# Numba calls an intrinsic with the types of its arguments. It answers with its signature, and with a function
# that generates its instructions from the arguments' values.
Values: TypeAlias = Sequence[Value]
Definition: TypeAlias = tuple[Signature, Callable[[BaseContext, IRBuilder, Signature, Values], Value | None]]

# The layout of a float64.
_FRACTION_BITS = 52
_EXPONENT_BIAS = 1023
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD  # sqrt(1/2)

_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_WORDS = ir.VectorType(ir.IntType(64), WIDTH)
_HALF_WORDS = ir.VectorType(ir.IntType(32), WIDTH)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector{width}")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: DataModelManager, numba_type: _VectorType) -> None:
        super().__init__(manager, numba_type, ir.VectorType(ir.DoubleType(), numba_type.width))


register_model(_VectorType)(_VectorModel)
# Arithmetic on a stack of several is emitted turn by turn, so no instruction waits on the one before it.
_VECTOR = _VectorType(WIDTH)
_STACK = _VectorType(STACKED * WIDTH)


def _picks(places: Iterable[int]) -> Value:
    chosen = list(places)
    return ir.VectorType(ir.IntType(32), len(chosen))(chosen)


def _instruction(emit: Callable[..., Value], *kinds: Type, result: _VectorType = _VECTOR) -> Definition:
    """An intrinsic that gives `emit` vectors as wide as its result, repeating any narrower argument."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        def widened(value: Value, kind: Type) -> Value:
            width = kind.width if isinstance(kind, _VectorType) else 1
            if width == 1:
                scalar = context.cast(builder, value, kind, types.float64)
                value = builder.insert_element(_FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
            return builder.shuffle_vector(
                value, value, _picks(element % width for element in range(result.width))
            )

        return emit(builder, *map(widened, values, signature.args))

    return result(*kinds), generate


def _define_operator(symbol: Callable[..., object], name: str) -> None:
    def emit(builder: IRBuilder, x: Value, y: Value) -> Value:
        return getattr(builder, name)(x, y, flags=["contract"])

    def widest(left: Type, right: Type) -> _VectorType | None:
        if _STACK in (left, right):
            return _STACK
        return _VECTOR if _VECTOR in (left, right) else None

    type_callable(symbol)(lambda _: widest)
    for kinds in product([_STACK, _VECTOR, types.float64], repeat=2):
        if result := widest(*kinds):
            lower_builtin(symbol, *kinds)(_instruction(emit, *kinds, result=result)[1])


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _address(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _FLOATS.as_pointer())


def _load(_: TypingContext, array: Type, at: Type) -> Definition:
    """`array[at:at + WIDTH]`, unchecked: the array needs slack after its last element."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _VECTOR(array, types.int64), generate


def _load_indices(_: TypingContext, array: Type, at: Type) -> Definition:
    """As `load`, from 32-bit integers."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        address = builder.bitcast(_address(context, builder, signature, values), _HALF_WORDS.as_pointer())
        return builder.sitofp(builder.load(address, align=4), _FLOATS)

    return _VECTOR(array, types.int64), generate


def _load_rows(_: TypingContext, array: Type, at: Type) -> Definition:
    """A stack whose layers each repeat one of `array[at:at + STACKED]`, unchecked."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        first = builder.bitcast(_address(context, builder, signature, values), ir.DoubleType().as_pointer())
        layers = []
        for layer in range(STACKED):
            scalar = builder.load(builder.gep(first, [ir.IntType(32)(layer)]))
            value = builder.insert_element(_FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
            layers.append(builder.shuffle_vector(value, value, _picks([0] * WIDTH)))
        return _stacked(builder, layers)

    return _STACK(array, types.int64), generate


def _load_stack(_: TypingContext, array: Type, at: Type, stride: Type) -> Definition:
    """A stack of the vectors at `at`, `at + stride` and so on, unchecked."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        array, at, stride = values
        places = (builder.add(at, builder.mul(stride, at.type(layer))) for layer in range(STACKED))
        addresses = (_address(context, builder, signature, (array, place)) for place in places)
        return _stacked(builder, [builder.load(address, align=8) for address in addresses])

    return _STACK(array, types.int64, types.int64), generate


def _stacked(builder: IRBuilder, layers: list[Value]) -> Value:
    while len(layers) > 1:
        both = _picks(range(2 * layers[0].type.count))
        layers = [builder.shuffle_vector(*layers[at : at + 2], both) for at in range(0, len(layers), 2)]
    return layers[0]


def _layers(_: TypingContext, stack: Type) -> Definition:
    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        spans = (_picks(range(at, at + WIDTH)) for at in range(0, STACKED * WIDTH, WIDTH))
        parts = [builder.shuffle_vector(values[0], values[0], span) for span in spans]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(_VECTOR, STACKED)(_STACK), generate


def _store(_: TypingContext, array: Type, at: Type, vector: Type) -> Definition:
    """Write `array[at:at + WIDTH]`, unchecked."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(array, types.int64, _VECTOR), generate


def _copy_shifted(
    _: TypingContext, target: Type, at: Type, source: Type, first: Type, shift: Type
) -> Definition:
    """`target[at:at + WIDTH] = source[first:first + WIDTH] + shift` for 32-bit integers, unchecked."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> None:
        into, origin = (
            builder.bitcast(_address(context, builder, signature, pair), _HALF_WORDS.as_pointer())
            for pair in (values[:2], values[2:4])
        )
        narrow = builder.trunc(values[4], ir.IntType(32))
        shifts = builder.insert_element(_HALF_WORDS(ir.Undefined), narrow, ir.IntType(32)(0))
        shifts = builder.shuffle_vector(shifts, shifts, _picks([0] * WIDTH))
        builder.store(builder.add(builder.load(origin, align=4), shifts), into, align=4)

    return types.void(target, types.int64, source, types.int64, types.int64), generate


def _place_of(_: TypingContext, array: Type, at: Type, wanted: Type) -> Definition:
    """Where a 32-bit integer first is in `array[at:at + SEARCHED]`, or the place after. Unchecked."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        kind = ir.VectorType(ir.IntType(32), SEARCHED)
        address = builder.bitcast(_address(context, builder, signature, values), kind.as_pointer())
        first = builder.insert_element(kind(ir.Undefined), values[2], ir.IntType(32)(0))
        repeated = builder.shuffle_vector(first, first, _picks([0] * SEARCHED))
        equal = builder.icmp_signed("==", builder.load(address, align=4), repeated)
        n_before = builder.cttz(builder.bitcast(equal, ir.IntType(SEARCHED)), ir.IntType(1)(0))
        return builder.add(values[1], builder.zext(n_before, ir.IntType(64)))

    return types.int64(array, types.int64, types.int32), generate


def _prefetch(_: TypingContext, array: Type, at: Type) -> Definition:
    """Ask for the cache line of `array[at]`, which may lie past the array's end."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), ir.IntType(8).as_pointer())
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])  # to read, to keep, as data

    return types.void(array, types.int64), generate


def _keep_loops_rolled(_: TypingContext) -> Definition:
    """For a function whose loops mostly run once or twice: unrolling only adds branches to mispredict."""

    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> None:
        builder.function.attributes.add("optsize")

    return types.void(), generate


def _repeat(_: TypingContext, value: Type) -> Definition:
    return _instruction(lambda builder, x: x, value)


def _repeat_stack(_: TypingContext, value: Type) -> Definition:
    return _instruction(lambda builder, x: x, value, result=_STACK)


def _with_element(_: TypingContext, vector: Type, element: Type, value: Type) -> Definition:
    def generate(context: BaseContext, builder: IRBuilder, signature: Signature, values: Values) -> Value:
        return builder.insert_element(values[0], values[2], values[1])

    return _VECTOR(_VECTOR, types.int64, types.float64), generate


def _if_less(_: TypingContext, left: Type, right: Type, then: Type, otherwise: Type) -> Definition:
    def emit(builder: IRBuilder, x: Value, y: Value, first: Value, second: Value) -> Value:
        return builder.select(builder.fcmp_ordered("<", x, y), first, second)

    return _instruction(emit, left, right, then, otherwise)


def _words(value: int) -> Value:
    return _WORDS([value] * WIDTH)


def _binary_exponent(_: TypingContext, value: Type) -> Definition:
    """The whole number e for which value / 2^e lies between sqrt(1/2) and sqrt(2)."""

    def emit(builder: IRBuilder, x: Value) -> Value:
        above_root_half = builder.sub(builder.bitcast(x, _WORDS), _words(_ROOT_HALF_BITS))
        return builder.sitofp(
            builder.trunc(builder.ashr(above_root_half, _words(_FRACTION_BITS)), _HALF_WORDS), _FLOATS
        )

    return _instruction(emit, value)


def _power_of_two(_: TypingContext, exponent: Type) -> Definition:
    """2^e for a whole number e from -1022 to 1023."""

    def emit(builder: IRBuilder, e: Value) -> Value:
        biased = builder.fadd(e, _FLOATS([2.0**_FRACTION_BITS + _EXPONENT_BIAS] * WIDTH))
        return builder.bitcast(builder.shl(builder.bitcast(biased, _WORDS), _words(_FRACTION_BITS)), _FLOATS)

    return _instruction(emit, exponent)


load = intrinsic(_load)
load_indices = intrinsic(_load_indices)
load_rows = intrinsic(_load_rows)
load_stack = intrinsic(_load_stack)
layers = intrinsic(_layers)
store = intrinsic(_store)
copy_shifted = intrinsic(_copy_shifted)
place_of = intrinsic(_place_of)
prefetch = intrinsic(_prefetch)
keep_loops_rolled = intrinsic(_keep_loops_rolled)
repeat = intrinsic(_repeat)
repeat_stack = intrinsic(_repeat_stack)
with_element = intrinsic(_with_element)
if_less = intrinsic(_if_less)
binary_exponent = intrinsic(_binary_exponent)
power_of_two = intrinsic(_power_of_two)
