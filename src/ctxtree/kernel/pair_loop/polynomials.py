"""Polynomials that stand in for the gamma function in the pair loop, each checked over its whole reach.

For a Dirichlet parameter b, exp(-log_rising(b, t)) = (1 + t/b)·(1 + t·f(t)). The function f has no poles,
so a short polynomial fits it whatever b is, and the relative error of the product is below TOLERANCE·t.
The weighted counts t of a pair sum to 2σ, which bounds the error of the whole kernel.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.jit import jit_part
from ctxtree._support.simd import Vector
from ctxtree.kernel.pair_loop.log_functions import log_rising_each

TOLERANCE = 2e-14
N_TIERS = 5  # of 8, 12 … 24 coefficients
# A record holds these, then the coefficients in powers of t - reach/2, lowest first.
REACH, INVERSE, FIRST_COEFFICIENT = range(3)
RECORD = FIRST_COEFFICIENT + 4 + 4 * N_TIERS

_REACHES = 2.0 ** np.arange(-12, 6.1, 0.25)  # the greatest masses that fits are tried for
_N_CHECKS = 96  # points at which a fit is checked
_MOST_PARAMETERS = 1024  # past this, fitting would cost more than it saves


class PriorTables(NamedTuple):
    """A Dirichlet mixture as the pair loop reads it. The column after the last symbol is for the sum."""

    parameters: Floats  # (components, symbols + 1)
    record_of: Codes  # for each parameter, where its first record starts
    reach: Floats  # for each column, the greatest t that every component's polynomials hold for
    records: Floats


def prior_tables(alphas: Floats) -> PriorTables:
    parameters = np.column_stack([alphas, alphas.sum(axis=1)])
    distinct, which = np.unique(parameters, return_inverse=True)
    if len(distinct) > _MOST_PARAMETERS:
        nothing = np.zeros(parameters.shape, np.int32)
        return PriorTables(parameters, nothing, np.full(parameters.shape[1], -1.0), np.zeros(RECORD))
    which = which.reshape(parameters.shape)
    records = np.stack([_records(b) for b in distinct.tolist()])
    reach = records[:, :, REACH].max(axis=1)[which].min(axis=0)
    return PriorTables(parameters, (which * N_TIERS * RECORD).astype(np.int32), reach, records.reshape(-1))


@lru_cache(4 * _MOST_PARAMETERS)
def _records(b: float) -> Floats:
    """For each number of coefficients, the fit with the longest reach that passes the check."""
    records = np.zeros((N_TIERS, RECORD))
    records[:, REACH] = -1.0
    records[:, INVERSE] = 1 / b
    half = _REACHES[:, None] / 2
    checked_at = np.cos(np.linspace(0, np.pi, _N_CHECKS + 1))[:-1]
    truth = _f(b, half * (1 + checked_at))
    allowed = TOLERANCE * (1 + half * (1 + checked_at) * truth)
    for tier in range(N_TIERS):
        nodes, to_chebyshev, to_powers = interpolation(4 * tier + 8)
        fits = _f(b, half * (1 + nodes)) @ to_chebyshev @ to_powers
        errors = np.abs(fits @ np.vander(checked_at, len(nodes), increasing=True).T - truth)
        passing = np.flatnonzero((errors <= allowed).all(axis=1))
        if len(passing):
            best = passing[-1]
            records[tier, REACH] = _REACHES[best]
            scales = half[best] ** np.arange(len(nodes))
            records[tier, FIRST_COEFFICIENT:][: len(nodes)] = fits[best] / scales
    return records


def _f(b: float, t: Floats) -> Floats:
    rising = log_rising_each(np.array([b + 1]), t.reshape(-1)).reshape(t.shape)
    return np.asarray(np.expm1(-rising - t * np.log1p(1 / (b + 1))) / t)


@lru_cache
def interpolation(size: int) -> tuple[Floats, Floats, Floats]:
    """Chebyshev nodes, and the matrices from values there to a Chebyshev series and on to powers."""
    nodes = chebyshev.chebpts1(size)
    to_powers = np.zeros((size, size))
    for degree, series in enumerate(np.eye(size)):
        to_powers[degree, : degree + 1] = chebyshev.cheb2poly(series)
    to_chebyshev = np.linalg.inv(chebyshev.chebvander(nodes, size - 1)).T.astype(np.float64)
    return nodes, to_chebyshev, to_powers


class _Polynomial(NamedTuple):
    middle: float
    inverse: float
    lowest: tuple[float, float, float, float, float, float, float, float]
    higher: int
    stop: int


@jit_part
def polynomial(records: Floats, record: int, peak: float) -> _Polynomial:
    """The shortest of a parameter's polynomials that reaches `peak`."""
    n_higher = 0
    while records[np.uint64(record + REACH)] < peak:
        record += RECORD
        n_higher += 4
    c = record + FIRST_COEFFICIENT
    lowest = (
        records[np.uint64(c)],
        records[np.uint64(c + 1)],
        records[np.uint64(c + 2)],
        records[np.uint64(c + 3)],
        records[np.uint64(c + 4)],
        records[np.uint64(c + 5)],
        records[np.uint64(c + 6)],
        records[np.uint64(c + 7)],
    )
    middle = records[np.uint64(record + REACH)] * 0.5
    inverse = records[np.uint64(record + INVERSE)]
    return _Polynomial(middle, inverse, lowest, c + 8, c + 8 + n_higher)


@jit_part
def over_rising(numerator: Vector, t: Vector, f: _Polynomial, records: Floats) -> Vector:
    """numerator / g(t), for a vector or a stack of them."""
    s = t - f.middle
    c = f.lowest
    if f.stop > f.higher:
        value = s * records[np.uint64(f.stop - 1)] + records[np.uint64(f.stop - 2)]
        for at in range(f.stop - 3, f.higher, -2):
            value = (value * s + records[np.uint64(at)]) * s + records[np.uint64(at - 1)]
        value = (value * s + c[7]) * s + c[6]
    else:
        value = s * c[7] + c[6]
    value = (((((value * s + c[5]) * s + c[4]) * s + c[3]) * s + c[2]) * s + c[1]) * s + c[0]
    return (value * t + 1.0) * (t * (numerator * f.inverse) + numerator)
