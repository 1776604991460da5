"""What `repr` gives for each of many floats, several times as quickly.

A computed number mostly needs 16 or 17 digits to be read back as itself. Those digits are found here, in
about twice a float's precision. Any number that needs fewer, or is in doubt, is left to `repr`.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Array, Flags, Floats, Indices

# Decimal exponents. Below these the arithmetic could overflow, and above them no digit may follow the point.
_EXPONENTS = range(-280, 15)
_LEAST_PLAIN = -4  # a lower exponent is written out
_DOUBT = 1e-6  # in units of the last digit; the arithmetic errs by about 1e-14
_FEWEST = 256  # numbers, for NumPy's calls to be worth their cost
_SPLITTER = 2.0**27 + 1  # parts a float into halves whose products are exact (Dekker, 1971)
# A number's text, with NULs wherever it has nothing.
_TEXT = np.dtype(
    [("sign", "u1"), ("prefix", "S5"), ("first", "u1"), ("point", "S1"), ("fours", "u4", 4), ("suffix", "S8")]
)
_POINT_AT = 7
_LAST_DIGIT_AT = 23


class _Tables(NamedTuple):
    """All but the last have an entry for each exponent."""

    scales: Floats  # that bring 17 digits before the point
    scale_errors: Floats
    frames: Array  # texts without their digits
    fours: Array  # the four characters of each number below 10,000


def reprs(values: Floats) -> list[str]:
    if len(values) < _FEWEST:
        return list(map(repr, values.tolist()))
    sizes = np.abs(values)
    is_usual = (sizes >= 10.0 ** (_EXPONENTS.start + 1)) & (sizes < 10.0 ** (_EXPONENTS.stop - 1))
    sizes = np.where(is_usual, sizes, 1)
    exponents = np.floor(np.log10(sizes)).astype(np.int64)
    digits, is_sure = _digits(sizes, exponents)
    texts = _texts(digits, exponents, values < 0)
    others = np.flatnonzero(~(is_usual & is_sure))
    for at, value in zip(others.tolist(), values[others].tolist(), strict=True):
        texts[at] = repr(value)
    return texts


def _digits(sizes: Floats, exponents: Indices) -> tuple[Indices, Flags]:
    """17 digits, of which the last is 0 if 16 suffice; and whether they are surely those of `repr`."""
    tables = _tables()
    scales = tables.scales[exponents - _EXPONENTS.start]
    scaled = sizes * scales
    error = _rounding_error(sizes, scales, scaled) + sizes * tables.scale_errors[exponents - _EXPONENTS.start]
    whole = scaled.astype(np.int64)
    hundreds = whole // 100 * 100
    rest = whole - hundreds + error
    # Any decimal within this reach is read back as the same float. A power of two reaches less far down.
    fractions = np.frexp(sizes)[0]
    reach = scaled / fractions * 2.0**-54
    in_15, in_16, in_17 = (np.rint(rest / unit) * unit for unit in (100, 10, 1))
    miss_of_16 = np.abs(rest - in_16)
    is_sure = (fractions != 0.5) & (whole > 10**16 + 100) & (whole < 10**17 - 100)
    is_sure &= (np.abs(rest - in_15) > reach + _DOUBT) & (np.abs(miss_of_16 - reach) > _DOUBT)
    is_sure &= (miss_of_16 < 5 - _DOUBT) & (np.abs(rest - in_17) < 0.5 - _DOUBT)  # no tie
    return hundreds + np.where(miss_of_16 < reach, in_16, in_17).astype(np.int64), is_sure


def _rounding_error(x: Floats, y: Floats, product: Floats) -> Floats:
    x_high, y_high = (_SPLITTER * z - (_SPLITTER * z - z) for z in (x, y))
    x_low = x - x_high
    y_low = y - y_high
    return x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low


def _texts(digits: Indices, exponents: Indices, is_negative: Flags) -> list[str]:
    tables = _tables()
    texts = tables.frames.take(exponents - _EXPONENTS.start)
    texts["sign"][is_negative] = ord("-")
    for place in reversed(range(4)):
        higher = digits // 10_000
        texts["fours"][:, place] = tables.fours[digits - higher * 10_000]
        digits = higher
    texts["first"] = digits + ord("0")
    characters = texts.view(np.uint8).reshape(len(texts), -1)
    last = characters[:, _LAST_DIGIT_AT]
    last[:] = np.where(last == ord("0"), 0, last)
    for exponent in range(1, exponents.max() + 1):  # the point moves one digit to the right at a time
        rows = np.flatnonzero(exponents >= exponent)
        characters[rows, _POINT_AT + exponent - 1] = characters[rows, _POINT_AT + exponent]
        characters[rows, _POINT_AT + exponent] = ord(".")
    return characters.tobytes().translate(None, b"\0").decode().split(",")[:-1]


@cache
def _tables() -> _Tables:
    scales = [10 ** (16 - exponent) for exponent in _EXPONENTS]
    frames = np.zeros(len(_EXPONENTS), _TEXT)
    for frame, exponent in zip(frames, _EXPONENTS, strict=True):
        if _LEAST_PLAIN <= exponent < 0:
            frame["prefix"] = "0." + "0" * (-exponent - 1)
        else:
            frame["point"] = "."
        frame["suffix"] = f"e{exponent:03}," if exponent < _LEAST_PLAIN else ","
    fours = np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10 + ord("0")
    return _Tables(
        np.array([float(scale) for scale in scales]),
        np.array([float(scale - int(float(scale))) for scale in scales]),
        frames,
        fours.astype(np.uint8).view(np.uint32).ravel(),
    )
