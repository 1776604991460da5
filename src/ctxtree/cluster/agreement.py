"""How well clusters agree with known labels."""

from collections.abc import Hashable, Sequence

from sklearn.metrics import adjusted_rand_score

from ctxtree._support.arrays import Indices


def agreement(labels: Sequence[Hashable] | None, clusters: Indices) -> float | None:
    """The adjusted Rand index; None unless every item has a label, and they are not all the same."""
    if not labels or None in labels or len(set(labels)) < 2:
        return None
    return float(adjusted_rand_score(labels, clusters))
