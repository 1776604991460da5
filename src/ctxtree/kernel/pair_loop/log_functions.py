"""Logarithms, exponentials and log-gamma differences on SIMD vectors, to a few units in the last place."""

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.jit import jit, jit_part
from ctxtree._support.simd import (
    WIDTH,
    Vector,
    binary_exponent,
    if_less,
    load,
    power_of_two,
    repeat,
    store,
    with_element,
)

# Stands for the logarithm of 0. Unlike -inf, it can be subtracted from itself.
LOG_ZERO = -1e30
_LOG_2 = 0.6931471805599453
# log 2 in two pieces. The first has few bits, so that its product with an exponent is exact.
_LOG_2_HIGH = 0.693145751953125
_LOG_2_LOW = 1.4286068203094173e-06
_ROUNDER = 1.5 * 2.0**52  # adding this and taking it away rounds to a whole number
_SMALLEST = 1e-307  # near the least normal float; below it the logarithm is LOG_ZERO
_WIDEST_GAP = -80.0  # e to this power is far below a float's precision


@jit_part
def _log_of_parts(fraction: Vector, exponent: Vector) -> Vector:
    """log(1 + fraction) + exponent·log 2, by the series of artanh."""
    s = fraction / (fraction + 2.0)
    z = s * s
    w = z * z
    even = (((w * (2 / 19) + 2 / 15) * w + 2 / 11) * w + 2 / 7) * w + 2 / 3
    odd = (((w * (2 / 21) + 2 / 17) * w + 2 / 13) * w + 2 / 9) * w + 2 / 5
    return s * ((odd * z + even) * z + 2.0) + exponent * _LOG_2


@jit_part
def log(x: Vector) -> Vector:
    exponent = binary_exponent(x)
    return if_less(x, _SMALLEST, LOG_ZERO, _log_of_parts(x * power_of_two(0.0 - exponent) - 1.0, exponent))


@jit_part
def _log1p(x: Vector) -> Vector:
    """For x of 0 or more."""
    whole = x + 1.0
    exponent = binary_exponent(whole)
    return _log_of_parts(if_less(exponent, 0.5, x, whole * power_of_two(0.0 - exponent) - 1.0), exponent)


@jit_part
def logaddexp(x: Vector, y: Vector) -> Vector:
    high = if_less(x, y, y, x)
    gap = if_less(x, y, x, y) - high
    gap = if_less(gap, _WIDEST_GAP, _WIDEST_GAP, gap)
    exponent = (gap * (1 / _LOG_2) + _ROUNDER) - _ROUNDER
    r = (gap - exponent * _LOG_2_HIGH) - exponent * _LOG_2_LOW
    z = r * r
    even = ((((z * (1 / 479001600) + 1 / 3628800) * z + 1 / 40320) * z + 1 / 720) * z + 1 / 24) * z + 1 / 2
    odd = (
        (((z * (1 / 6227020800) + 1 / 39916800) * z + 1 / 362880) * z + 1 / 5040) * z + 1 / 120
    ) * z + 1 / 6
    return high + _log1p(((odd * r + even) * z + r + 1.0) * power_of_two(exponent))


@jit_part
def _stirling_tail(x: Vector) -> Vector:
    inverse = 1.0 / x
    z = inverse * inverse
    far = ((z * (-3617 / 122400) + 1 / 156) * z - 691 / 360360) * z + 1 / 1188
    return ((((far * z - 1 / 1680) * z + 1 / 1260) * z - 1 / 360) * z + 1 / 12) * inverse


@jit_part
def log_rising(b: Vector, t: Vector) -> Vector:
    """log Γ(b + t) - log Γ(b) - t·log(b + 1), with an error that shrinks with t however large b is.

    The last term cancels in every ratio that the kernel takes, and keeps the value small. The method is
    Stirling's series at b + 8, less the logarithms of the eight factors in between.
    """
    shifted = b + 8.0
    # z(z + 1)…(z + 7) is w(w + 6)(w + 10)(w + 12) with w = z(z + 7). Expanded in w's step, nothing cancels.
    w = b * (b + 7.0)
    step = t * (b + b + 7.0 + t)
    slope = ((w * 4.0 + 84.0) * w + 504.0) * w + 720.0
    growth = (((step + (w * 4.0 + 28.0)) * step + ((w * 6.0 + 84.0) * w + 252.0)) * step + slope) * step
    factors = _log1p(growth * (1.0 / (w * (w + 6.0) * (w + 10.0) * (w + 12.0))))
    leading = (shifted - 0.5 + t) * _log1p(t * (1.0 / shifted)) + t * (_log1p(7.0 / (b + 1.0)) - 1.0)
    return leading + (_stirling_tail(shifted + t) - _stirling_tail(shifted)) - factors


@jit_part
def _load_within(array: Floats, at: int) -> Vector:
    if at + WIDTH <= len(array):
        return load(array, at)
    vector = repeat(1.0)
    for element in range(len(array) - at):
        vector = with_element(vector, element, array[at + element])
    return vector


@jit
def log_rising_each(b: Floats, t: Floats) -> Floats:
    """`log_rising` along an array t. b has one value, or one for each."""
    result = np.empty(len(t) + WIDTH)
    if len(b) == 1:
        common = repeat(b[0])
        for at in range(0, len(t), WIDTH):
            store(result, at, log_rising(common, _load_within(t, at)))
    else:
        for at in range(0, len(t), WIDTH):
            store(result, at, log_rising(_load_within(b, at), _load_within(t, at)))
    return result[: len(t)]


@jit
def logaddexp_each(x: Floats, y: Floats) -> Floats:
    """As np.logaddexp, several times as fast."""
    result = np.empty(len(x) + WIDTH)
    for at in range(0, len(x), WIDTH):
        store(result, at, logaddexp(_load_within(x, at), _load_within(y, at)))
    return result[: len(x)]
