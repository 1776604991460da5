"""The settings that Theorems 4 and 6 prescribe. N is the number of pairs plus one."""

import math


def beta(n_pairs: int, n_symbols: int, adaptive: bool) -> float:
    """β_N. The paper prints a minus under the root; a plus agrees with the asymptote that it gives."""
    chi = math.log(n_pairs + 1 + n_symbols)
    if adaptive:
        chi += math.log(n_symbols)
    ratio = math.log(chi) / chi
    return (math.sqrt(1 + (chi - 1) * (2 - ratio) * ratio) - 1) / (chi - 1)


def costs(n_symbols: int, beta: float) -> tuple[float, float]:
    """The square roots of what a node costs to estimate, and to choose."""
    return math.sqrt(n_symbols - 1), math.sqrt((math.log(n_symbols) + 1) / beta)


def n_train(n_pairs: int, n_symbols: int, beta: float) -> int:
    """K. The progressive mixture has β = 1."""
    estimating, choosing = costs(n_symbols, beta)
    best = math.floor(((n_pairs + 1) * estimating - choosing) / (estimating + choosing))
    return min(max(best, 1), n_pairs)
