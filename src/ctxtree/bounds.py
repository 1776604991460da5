"""The risk bounds of Vert (2001), in nats a symbol.

Risk is the expected conditional Kullback-Leibler divergence from the source. Each function bounds how far an
estimator's risk, after `n_pairs` observations, lies above that of the best parameters for one tree. The
paper's N is `n_pairs + 1`. A `tree` is a Tree, or its number of nodes.

The pairs must be exchangeable, and for the adaptive estimator independent. Consecutive windows of a sequence
are neither, but the pairs that a model draws with `n_pairs=` are both.
"""

import math
from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_integer, check_number
from ctxtree.errors import InputError
from ctxtree.models.incomplete import theory
from ctxtree.models.tree import Tree

__all__ = ["adaptive_tree", "fixed_tree", "gibbs", "known_support", "progressive"]


def fixed_tree(tree: Tree | float, *, n_pairs: int, n_symbols: int) -> float:
    """Bound the Laplace estimator on a tree (Theorem 1).

    Parameters
    ----------
    tree : Tree or float
        The tree, or its expected number of visited nodes.
    n_pairs : int
        The number of observations.
    n_symbols : int
        The size of the alphabet.

    Returns
    -------
    float
        The bound on the excess risk, in nats a symbol.

    Examples
    --------
    >>> from ctxtree import bounds
    >>> round(bounds.fixed_tree(7, n_pairs=999, n_symbols=3), 3)
    0.014
    """
    n_pairs, n_symbols = _checked(n_pairs, n_symbols, fewest_pairs=0)
    return (n_symbols - 1) * _size(tree) / (n_pairs + 1)


def known_support(support_sizes: Iterable[int], *, n_pairs: int) -> float:
    """Bound the Laplace estimator that is told which symbols can follow each node (equation 5).

    Parameters
    ----------
    support_sizes : list of int
        The number of those symbols at each node.
    n_pairs : int
        The number of observations.

    Returns
    -------
    float
        The bound on the excess risk, in nats a symbol.

    Examples
    --------
    >>> from ctxtree import bounds
    >>> round(bounds.known_support([2, 3, 1], n_pairs=999), 3)
    0.003
    """
    excess = sum(check_integer("a support size", size, 1) - 1 for size in support_sizes)
    return excess / (check_integer("n_pairs", n_pairs) + 1)


def adaptive_tree(source: ArrayLike, *, n_pairs: int) -> float:
    """Bound the adaptive estimator on a tree (Theorem 2).

    Parameters
    ----------
    source : array-like
        The probability `source[s, y]` of node s followed by symbol y.
    n_pairs : int
        The number of observations.

    Returns
    -------
    float
        The bound on the excess risk, in nats a symbol.

    Examples
    --------
    >>> from ctxtree import bounds
    >>> round(bounds.adaptive_tree([[0.3, 0.2, 0], [0, 0, 0.5]], n_pairs=999), 3)
    0.002
    """
    joint = _joint(source)
    n = check_integer("n_pairs", n_pairs) + 1
    return float(_adaptive_costs(joint, n).sum() / n)


def progressive(
    tree: Tree | float | None = None,
    *,
    n_pairs: int,
    n_symbols: int | None = None,
    source: ArrayLike | None = None,
) -> float:
    """Bound ProgressiveMixture with residual counts and `split="theory"` (Theorem 4).

    Give `tree` and `n_symbols` for the Laplace estimator, or else `source` for the adaptive one. The prior is
    the universal one. Theorem 7, for the data-dependent prior, is the Laplace bound with the expected number
    of vertices that the tree's visited nodes need in the compressed trie as `tree`.

    Parameters
    ----------
    tree : Tree or float, optional
        The tree, or its number of nodes.
    n_pairs : int
        The number of observations.
    n_symbols : int, optional
        The size of the alphabet.
    source : array-like, optional
        The probability `source[s, y]` of node s followed by symbol y.

    Returns
    -------
    float
        The bound on the excess risk, in nats a symbol.

    Examples
    --------
    >>> from ctxtree import bounds
    >>> round(bounds.progressive(7, n_pairs=999, n_symbols=3), 3)
    0.057
    """
    return _mixture(tree, n_pairs, n_symbols, source, tempered=False)


def gibbs(
    tree: Tree | float | None = None,
    *,
    n_pairs: int,
    n_symbols: int | None = None,
    source: ArrayLike | None = None,
) -> float:
    """Bound GibbsMixture as `progressive` does, with `beta="theory"` too (Theorem 6).

    Parameters
    ----------
    tree : Tree or float, optional
        The tree, or its number of nodes.
    n_pairs : int
        The number of observations.
    n_symbols : int, optional
        The size of the alphabet.
    source : array-like, optional
        The probability `source[s, y]` of node s followed by symbol y.

    Returns
    -------
    float
        The bound on the excess risk, in nats a symbol.

    Examples
    --------
    >>> from ctxtree import bounds
    >>> round(bounds.gibbs(7, n_pairs=999, n_symbols=3), 3)
    0.176
    """
    return _mixture(tree, n_pairs, n_symbols, source, tempered=True)


def _mixture(
    tree: Tree | float | None, n_pairs: int, n_symbols: int | None, source: ArrayLike | None, tempered: bool
) -> float:
    adaptive = source is not None
    if adaptive == (tree is not None) or adaptive == (n_symbols is not None):
        raise InputError("give tree and n_symbols for the Laplace estimator, or source for the adaptive one")
    joint = None
    if source is not None:
        joint = _joint(source)
        n_symbols = joint.shape[1]
    n_pairs, n_symbols = _checked(n_pairs, n_symbols, fewest_pairs=2)
    beta = theory.beta(n_pairs, n_symbols, adaptive) if tempered else 1.0
    estimating, choosing = theory.costs(n_symbols, beta)
    n = n_pairs + 1
    both = (estimating + choosing) ** 2
    if joint is None:
        return _size(tree) * both * (1 + 1 / (n - 2)) / (n + 1)
    cost = _adaptive_costs(joint, theory.n_train(n_pairs, n_symbols, beta) + 1)
    at_its_best_split = (np.sqrt(cost) + choosing) ** 2
    for_another_split = choosing / estimating * (estimating - np.sqrt(cost)) ** 2
    for_rounding = cost * both / (estimating**2 * (n - 2))
    return float((at_its_best_split + for_another_split + for_rounding).sum() / (n + 1))


def _adaptive_costs(joint: Floats, n: int) -> Floats:
    """The bracket of Theorem 2 with the remainder of equation 8, by node; 0 for one that never occurs."""
    n_symbols = joint.shape[1]
    sizes = np.count_nonzero(joint, axis=1)
    least = joint[joint > 0].min()
    remainder = (
        sizes**3.0 / n_symbols * math.exp(-n * least)
        + 3 * sizes / (n * least)
        + n * math.log(n_symbols) * (sizes + 1) * math.exp(-(n - 1) * least)
    )
    return np.where(sizes > 0, sizes * (1 - sizes / n_symbols) + sizes - 1 + remainder, 0.0)


def _checked(n_pairs: int, n_symbols: int | None, fewest_pairs: int) -> tuple[int, int]:
    return check_integer("n_pairs", n_pairs, fewest_pairs), check_integer("n_symbols", n_symbols, 2)


def _size(tree: object) -> float:
    if isinstance(tree, Tree):
        return float(tree.__len__())  # len() refuses the size of a vast complete tree
    if not isinstance(tree, Real):
        raise InputError(f"tree must be a Tree or its number of nodes, not {tree!r:.60}")
    return check_number("tree, as a number of nodes,", tree, 1)


def _joint(source: ArrayLike) -> Floats:
    rule = "source must be a table of probabilities that sum to 1, a row for each node and a column a symbol"
    try:
        joint = np.asarray(source, np.float64)
    except (TypeError, ValueError):
        raise InputError(rule) from None
    if joint.ndim != 2 or joint.shape[1] < 2 or not (joint >= 0).all() or not math.isclose(joint.sum(), 1):
        raise InputError(rule)
    return joint
