"""The risk bounds of Vert (2001), in nats a symbol.

Risk is the expected conditional Kullback-Leibler divergence from the source. Each function bounds how far an
estimator's risk, after `n_pairs` observations, lies above that of the best parameters for one tree. The
paper's N is `n_pairs + 1`. A `tree` is a Tree, or its number of nodes.

The pairs must be exchangeable, and for the adaptive estimator independent. Consecutive windows of a sequence
are neither, but the pairs that a model draws with `n_pairs=` are both.

>>> round(fixed_tree(7, n_pairs=999, n_symbols=3), 3), round(progressive(7, n_pairs=999, n_symbols=3), 3)
(0.014, 0.057)
"""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_integer, check_number
from ctxtree.errors import InputError
from ctxtree.models.incomplete import theory
from ctxtree.models.tree import Tree

__all__ = ["adaptive_tree", "fixed_tree", "gibbs", "known_support", "progressive"]


def fixed_tree(tree: Tree | float, *, n_pairs: int, n_symbols: int) -> float:
    """Theorem 1: the Laplace estimator on a tree, or on its expected number of visited nodes."""
    n_pairs, n_symbols = _checked(n_pairs, n_symbols, 0)
    return (n_symbols - 1) * _size(tree) / (n_pairs + 1)


def known_support(support_sizes: Iterable[int], *, n_pairs: int) -> float:
    """Equation 5: the Laplace estimator that is told which symbols can follow each node."""
    excess = sum(check_integer("a support size", size, 1) - 1 for size in support_sizes)
    return excess / (check_integer("n_pairs", n_pairs) + 1)


def adaptive_tree(source: Any, *, n_pairs: int) -> float:
    """Theorem 2: the adaptive estimator. `source[s, y]` is the probability of node s followed by symbol y."""
    joint = _joint(source)
    n = check_integer("n_pairs", n_pairs) + 1
    return float(_adaptive_costs(joint, n).sum() / n)


def progressive(
    tree: Tree | float | None = None, *, n_pairs: int, n_symbols: int | None = None, source: Any = None
) -> float:
    """Theorem 4: ProgressiveMixture with residual counts, the universal prior and `split="theory"`.

    Give `tree` and `n_symbols` for the Laplace estimator, or else `source`, as in `adaptive_tree`, for the
    adaptive one. Theorem 7, for the data-dependent prior, is the Laplace bound with the expected number of
    vertices that the tree's visited nodes need in the compressed trie as `tree`.
    """
    return _mixture(tree, n_pairs, n_symbols, source, tempered=False)


def gibbs(
    tree: Tree | float | None = None, *, n_pairs: int, n_symbols: int | None = None, source: Any = None
) -> float:
    """Theorem 6: as `progressive`, for GibbsMixture with `beta="theory"` too."""
    return _mixture(tree, n_pairs, n_symbols, source, tempered=True)


def _mixture(tree: Any, n_pairs: int, n_symbols: int | None, source: Any, tempered: bool) -> float:
    adaptive = source is not None
    if adaptive == (tree is not None) or adaptive == (n_symbols is not None):
        raise InputError("give tree and n_symbols for the Laplace estimator, or source for the adaptive one")
    joint = _joint(source) if adaptive else None
    n_pairs, n_symbols = _checked(n_pairs, n_symbols if joint is None else joint.shape[1], 2)
    beta = theory.beta(n_pairs, n_symbols, adaptive) if tempered else 1.0
    estimating, choosing = theory.costs(n_symbols, beta)
    n, both = n_pairs + 1, (estimating + choosing) ** 2
    if joint is None:
        return _size(tree) * both * (1 + 1 / (n - 2)) / (n + 1)
    cost = _adaptive_costs(joint, theory.n_train(n_pairs, n_symbols, beta) + 1)
    at_its_best_split = (np.sqrt(cost) + choosing) ** 2
    for_another_split = choosing / estimating * (estimating - np.sqrt(cost)) ** 2
    for_rounding = cost * both / (estimating**2 * (n - 2))
    return float((at_its_best_split + for_another_split + for_rounding).sum() / (n + 1))


def _adaptive_costs(joint: Floats, n: int) -> Floats:
    """The bracket of Theorem 2 with the remainder of equation 8, by node; 0 for one that never occurs."""
    n_symbols, sizes, least = joint.shape[1], np.count_nonzero(joint, axis=1), joint[joint > 0].min()
    remainder = (
        sizes**3.0 / n_symbols * math.exp(-n * least)
        + 3 * sizes / (n * least)
        + n * math.log(n_symbols) * (sizes + 1) * math.exp(-(n - 1) * least)
    )
    return np.where(sizes > 0, sizes * (1 - sizes / n_symbols) + sizes - 1 + remainder, 0.0)


def _checked(n_pairs: int, n_symbols: Any, fewest_pairs: int) -> tuple[int, int]:
    return check_integer("n_pairs", n_pairs, fewest_pairs), check_integer("n_symbols", n_symbols, 2)


def _size(tree: Any) -> float:
    if isinstance(tree, Tree):
        return float(tree.__len__())  # len() refuses the size of a vast complete tree
    if not isinstance(tree, Real):
        raise InputError(f"tree must be a Tree or its number of nodes, not {tree!r:.60}")
    return check_number("tree, as a number of nodes,", tree, 1)


def _joint(source: Any) -> Floats:
    rule = "source must be a table of probabilities that sum to 1, a row for each node and a column a symbol"
    try:
        joint = np.asarray(source, np.float64)
    except (TypeError, ValueError):
        raise InputError(rule) from None
    if joint.ndim != 2 or joint.shape[1] < 2 or not (joint >= 0).all() or not math.isclose(joint.sum(), 1):
        raise InputError(rule)
    return joint
