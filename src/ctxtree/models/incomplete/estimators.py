"""The estimators of one node (section III).

Each is (μ + b)/(ν + a·b) for some pseudocount b. The adaptive one takes b = k/a, where k is the number of
distinct symbols seen.
"""

from functools import lru_cache

import numpy as np

from ctxtree._support.arrays import Array, Floats
from ctxtree._support.checks import check_choice, check_number
from ctxtree._support.jit import jit, jit_inline

ADAPTIVE = -1.0  # stands in for a pseudocount
# Trees are compared with this in place of 0, so that they can be ranked even if none allows all the data.
LEAST_PSEUDOCOUNT = 1e-250
# Logarithms are tabled up to these, and computed past them.
_TABLED_DISTINCT = 96
_TABLED_COUNTS = 256


def pseudocount_of(estimator: object) -> float:
    """What `estimator=` means: a pseudocount, or ADAPTIVE."""
    if isinstance(estimator, str):
        check_choice("estimator (a pseudocount, or a name)", estimator, ("adaptive", "laplace"))
        return ADAPTIVE if estimator == "adaptive" else 1.0
    return check_number("estimator", estimator, 0, 1e100)


def never_zero(pseudocount: float) -> float:
    return pseudocount if pseudocount == ADAPTIVE else max(pseudocount, LEAST_PSEUDOCOUNT)


@jit_inline
def prior_count(pseudocount: float, distinct: int, n_symbols: int) -> float:
    """The b of a node that has seen this many distinct symbols."""
    return max(distinct, 1) / n_symbols if pseudocount == ADAPTIVE else pseudocount


@jit
def estimate(cell_start: Array, counts: Array, pseudocount: float, n_symbols: int) -> tuple[Floats, Floats]:
    """The probability of each cell, and for each node its floor: that of a symbol which it has not seen."""
    probability = np.empty(len(counts))
    floor = np.empty(len(cell_start) - 1)
    for node in range(len(floor)):
        total = 0
        distinct = 0
        for cell in range(cell_start[node], cell_start[node + 1]):
            total += counts[cell]
            distinct += counts[cell] > 0
        extra = prior_count(pseudocount, distinct, n_symbols) if total > 0 else 1.0
        divisor = total + n_symbols * extra
        floor[node] = extra / divisor
        for cell in range(cell_start[node], cell_start[node + 1]):
            probability[cell] = (counts[cell] + extra) / divisor
    return probability, floor


@lru_cache(maxsize=8)
def log_tables(pseudocount: float, n_symbols: int) -> Floats:
    """log(m + b) at [0, k, m] and log(m + a·b) at [1, k, m], for small counts m and k distinct symbols."""
    if pseudocount == ADAPTIVE:
        extra = np.maximum(np.arange(min(n_symbols, _TABLED_DISTINCT) + 1), 1) / n_symbols
    else:
        extra = np.array([pseudocount])
    tables: Floats = np.log(np.stack([extra, n_symbols * extra])[:, :, None] + np.arange(_TABLED_COUNTS))
    return tables
