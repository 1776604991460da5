"""Least squares or the squared hinge on vectors of cells, folded into a tree of weights."""

import numpy as np

from ctxtree._support.arrays import Array, Floats
from ctxtree._support.threads import blas_threads
from ctxtree._support.types import SparseMatrix
from ctxtree.features.parts import Part
from ctxtree.features.products import inner_products
from ctxtree.features.vectors import Vectors
from ctxtree.features.weights import DenseWeights, WeightTree
from ctxtree.training.privacy import without_secrets
from ctxtree.training.problem import Fitted, HeldOutScores, Problem
from ctxtree.training.solvers.descent import LEAST_SPREAD, fit_by_descent
from ctxtree.training.solvers.hinge import fit_hinge
from ctxtree.training.solvers.ridge import MOST_TUNED, fit_exactly

MOST_CELLS = 2**21
_MOST_WEIGHTS = 2**25
_MOST_BY_PRODUCTS = 2500  # items, or twice as many in many classes
_FEW_CLASSES = 8
_MOST_ENTRIES = 2**25  # of a matrix of vectors that is held whole


def fit_linear(problem: Problem, parts: list[Part], penalties: list[float], hinge: bool = False) -> Fitted:
    """A penalty is measured in the mean squared distance of the vectors from their mean.

    With `hinge`, a score beyond ±1 on the right side is no error.
    """
    targets = problem.targets
    most_cells = min(MOST_CELLS, _MOST_WEIGHTS // targets.shape[1])
    vectors = Vectors.of(parts, problem.items, most_cells, problem.n_jobs)
    vectors = without_secrets(vectors, problem.items)
    vectors.refuse_short(problem.items)
    whole = (
        vectors.whole_matrix(problem.items, problem.n_jobs) if vectors.n_entries <= _MOST_ENTRIES else None
    )
    scale = 1.0 if problem.values is None else float(targets.std()) or 1.0
    # Both ways solve the same problem. The cost of the first does not grow with the number of classes.
    most_by_products = _MOST_BY_PRODUCTS if problem.n_classes <= _FEW_CLASSES else 2 * _MOST_BY_PRODUCTS
    if whole is not None and len(problem) <= most_by_products and problem.pieces is None:
        weights, intercepts, held_out = _by_inner_products(problem, whole, penalties, scale, hinge)
    else:
        weights, intercepts, held_out = fit_by_descent(problem, vectors, whole, penalties, scale, hinge)
    return Fitted(WeightTree(vectors, DenseWeights.of(weights), intercepts, scale), held_out)


def _by_inner_products(
    problem: Problem, whole: SparseMatrix, penalties: list[float], scale: float, hinge: bool
) -> tuple[Array, Floats, HeldOutScores | None]:
    with blas_threads(1):
        gram = inner_products(whole)
    squared_length = gram.diagonal().mean()
    means = gram @ problem.shares / len(gram)
    centre = means @ problem.shares / len(gram)
    gram -= means
    gram -= means[:, None] - centre
    spread = float(gram.diagonal() @ problem.shares / len(gram))
    if spread <= LEAST_SPREAD * squared_length:
        spread = np.inf
    gram /= spread
    if hinge:
        duals, intercepts, held_out = fit_hinge(problem, gram, penalties[0])
    else:
        tried = penalties[:1] if len(gram) > MOST_TUNED else penalties
        duals, intercepts, held_out = fit_exactly(problem, gram, tried)
    duals /= spread
    # The vectors were centred, so the weights are those of the duals less their share of the mean vector.
    duals -= np.outer(problem.shares / len(gram), duals.sum(axis=0))
    return whole.T @ (duals / scale).astype(np.float32), intercepts - means @ duals, held_out
