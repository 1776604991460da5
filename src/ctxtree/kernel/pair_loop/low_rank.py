"""1/h as a short sum of products, so that a dense node needs no polynomial for each pair (see dense.py).

With g as in terms.py, 1/h(b; p, q) = 1 + p·g(p)·q·g(q)·M(p, q). M has no poles, and a few of its
eigenfunctions give it whole: M = Σ λ·φ(p)·φ(q), each φ a polynomial. A fit is used only if it passes a check
over its whole reach.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Floats
from ctxtree.kernel.pair_loop.log_functions import log_rising_each
from ctxtree.kernel.pair_loop.polynomials import interpolation

MOST_RANK = 7
N_COEFFICIENTS = 12  # of each φ; dense_tables.py spells the polynomial out
REACHES = 2.0 ** np.arange(-6, 0.6, 0.5)  # the greatest masses that fits are made for
# The relative error of 1/h is below this times (p + q)/σ, and the masses of a pair sum to 2σ.
_TOLERANCE = 4e-12
# At a node the 1 comes from polynomials, whose error grows by about reach/Σb when the rest cancels it.
_MOST_CANCELLING = 20
_MOST_PARAMETERS = 512  # past this, fitting would cost more than it saves


class LowRank(NamedTuple):
    """The fits for each distinct Dirichlet parameter and each reach. The last symbol is the sum."""

    fit_of: Codes  # (components, symbols)
    ranks: Codes  # (symbols, reaches): the most that any component needs, or over MOST_RANK if one has no fit
    fits: Floats  # (parameters, reaches, MOST_RANK, λ and then φ in powers of p - reach/2)


NO_FITS = LowRank(
    np.zeros((0, 0), np.int32), np.zeros((0, 0), np.int32), np.zeros((0, 0, MOST_RANK, 1 + N_COEFFICIENTS))
)


def low_rank_of(parameters: Floats, sigma: float | None) -> LowRank:
    distinct, which = np.unique(parameters, return_inverse=True)
    if sigma is None or len(distinct) > _MOST_PARAMETERS:
        return NO_FITS
    ranks, fits = zip(*(_fits(b, _TOLERANCE / max(sigma, 1)) for b in distinct.tolist()), strict=True)
    fit_of = which.reshape(parameters.shape).astype(np.int32)
    greatest_ranks = np.array(ranks, np.int32)[fit_of].max(axis=0)
    greatest_ranks[-1, _MOST_CANCELLING * parameters[:, -1].min() < REACHES] = MOST_RANK + 1
    return LowRank(fit_of, greatest_ranks, np.array(fits))


@lru_cache(2 * _MOST_PARAMETERS)
def _fits(b: float, tolerance: float) -> tuple[Codes, Floats]:
    """For each reach, the least rank that passes the check, and the terms."""
    nodes, to_chebyshev, to_powers = interpolation(N_COEFFICIENTS)
    half = REACHES[:, None] / 2
    p = half * (1 + nodes)
    outside, log_inverse = _parts(b, p)
    weight = np.sqrt(outside)  # puts the error where the check allows it
    values, vectors = np.linalg.eigh(np.expm1(log_inverse) / (weight[:, :, None] * weight[:, None]))
    largest = np.argsort(-np.abs(values))[:, :MOST_RANK]
    values = np.take_along_axis(values, largest, 1)
    functions = np.take_along_axis(vectors, largest[:, None], 2).mT / weight[:, None]
    powers = functions @ to_chebyshev @ to_powers

    checked_at = np.cos(np.linspace(0, np.pi, 2 * N_COEFFICIENTS + 1))[:-1]
    p = half * (1 + checked_at)
    outside, log_inverse = _parts(b, p)
    sides = powers @ np.vander(checked_at, N_COEFFICIENTS, increasing=True).T * outside[:, None]
    sums = np.cumsum(values[..., None, None] * sides[..., None] * sides[:, :, None], axis=1)
    allowed = tolerance * (p[:, :, None] + p[:, None]) * np.exp(log_inverse)
    passes = (np.abs(sums - np.expm1(log_inverse)[:, None]) <= allowed[:, None]).all(axis=(2, 3))
    # A node gives all its cells the rank of the neediest, so every higher rank must pass too.
    ranks = MOST_RANK + 1 - np.cumprod(passes[:, ::-1], axis=1).sum(axis=1)
    coefficients = powers / half[:, None] ** np.arange(N_COEFFICIENTS)
    return ranks, np.concatenate([values[..., None], coefficients], axis=2)


def _parts(b: float, p: Floats) -> tuple[Floats, Floats]:
    """p·g(p), and -log h between every two values in a row of p."""
    alone, both = (
        log_rising_each(np.array([b]), t.reshape(-1)).reshape(t.shape)
        for t in (p, p[:, :, None] + p[:, None])
    )
    return p * np.exp(alone), alone[:, :, None] + alone[:, None] - both
