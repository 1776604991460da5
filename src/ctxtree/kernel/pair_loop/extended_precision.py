"""One pair in extended precision, for counts so large that their log-gammas cancel past what a float holds.

NumPy's longdouble has 64 bits of mantissa on x86 and more on Linux for Arm. Elsewhere it is a plain float.
"""

import numpy as np

from ctxtree._support.arrays import Array, Floats
from ctxtree.counting.counts import ContextCounts, count_and_trace
from ctxtree.counting.windows import Windows
from ctxtree.kernel.pair_loop.polynomials import TOLERANCE
from ctxtree.kernel.pair_loop.terms import Settings

# The coefficients of Stirling's series in 1/x, 1/x³ and so on.
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156, -3617 / 122400)
_ROUNDING = 8e-16  # a few units in the last place of terms as large as mass·(log(1 + mass) + 3)


def rounding_bound(mass: Floats) -> Floats:
    """An item's share of the error that the pair loop can make in log K."""
    bound: Floats = mass * (2 * TOLERANCE + _ROUNDING * (np.log1p(mass) + 3))
    return bound


def extended_logs(pair: Windows, settings: Settings) -> tuple[float, float]:
    """log K and the logarithm of the cosine, for the windows of two items."""
    counts, cells = count_and_trace(pair)
    x, y = (counts.tally(of_item).astype(np.longdouble) for of_item in np.split(cells, pair.item_bounds[1:2]))
    if settings.sigma is not None:
        x_size, y_size = np.maximum(np.diff(pair.item_bounds), 1)
        x = x * settings.sigma / x_size
        y = y * settings.sigma / y_size
    joint, x_twice, y_twice = (_log_weighted(counts, table, settings) for table in (x + y, 2 * x, 2 * y))
    return float(joint), float(joint - (x_twice + y_twice) / 2)


def _log_weighted(counts: ContextCounts, table: Array, settings: Settings) -> np.longdouble:
    totals = _sums(counts.cell_node, table, counts.n_nodes)
    values = np.full(counts.n_nodes, -np.inf, np.longdouble)
    alphas = settings.prior.parameters[:, :-1].astype(np.longdouble)
    for weight, row in zip(settings.weights, alphas, strict=True):
        cells = _sums(counts.cell_node, _log_rising(row[counts.cell_symbol], table), counts.n_nodes)
        values = np.logaddexp(values, np.log(weight) + cells - _log_rising(row.sum(keepdims=True), totals))
    for depth in range(counts.depth - 1, -1, -1):
        first, middle, stop = counts.level_start[depth : depth + 3]
        children = _sums(counts.parent[middle:stop] - first, values[middle:stop], middle - first)
        mixed = np.logaddexp(values[first:middle] + settings.log_stop, children + settings.log_split)
        np.copyto(values[first:middle], mixed, where=counts.symbol[first:middle] != counts.n_symbols)
    return np.longdouble(values[0])


def _sums(owners: Array, values: Array, size: int) -> Array:
    sums = np.zeros(size, np.longdouble)
    np.add.at(sums, owners, values)
    return sums


def _log_rising(b: Array, t: Array) -> Array:
    """log Γ(b + t) - log Γ(b), by Stirling's series at b + 8."""
    shifted = b + 8
    leading = (shifted + t - 0.5) * np.log1p(t / shifted) + t * (np.log(shifted) - 1)
    factors = np.log(np.prod([1 + t / (b + step) for step in range(8)], axis=0))
    after, before = (np.polyval(_STIRLING[::-1], 1 / (x * x)) / x for x in (shifted + t, shifted))
    value: Array = leading + (after - before) - factors
    return value
