"""Ridge regression on vectors of cells, folded into a tree of weights."""

from typing import Any

import numpy as np

from ctxtree._support.arrays import Array, Floats
from ctxtree._support.threads import blas_threads
from ctxtree.features.parts import Part
from ctxtree.features.products import inner_products
from ctxtree.features.vectors import Vectors
from ctxtree.features.weights import DenseWeights, WeightTree
from ctxtree.training.problem import Fitted, Problem, Validation
from ctxtree.training.solvers.descent import LEAST_SPREAD, fit_by_descent
from ctxtree.training.solvers.ridge import MOST_TUNED, fit_exactly

MOST_CELLS = 2**21
_MOST_WEIGHTS = 2**25
_MOST_BY_PRODUCTS = 2500  # items, or twice as many in many classes
_MOST_ENTRIES = 2**25  # of a matrix of vectors that is held whole


def fit_linear(problem: Problem, parts: list[Part], penalties: list[float]) -> Fitted:
    """A penalty is measured in the mean squared distance of the vectors from their mean."""
    targets = problem.targets
    most_cells = min(MOST_CELLS, _MOST_WEIGHTS // targets.shape[1])
    vectors = Vectors.of(parts, problem.items, most_cells, problem.n_jobs)
    vectors.refuse_short(problem.items)
    whole = (
        vectors.whole_matrix(problem.items, problem.n_jobs) if vectors.n_entries <= _MOST_ENTRIES else None
    )
    scale = 1.0 if problem.values is None else float(targets.std()) or 1.0
    # Both ways solve the same problem. The cost of the first does not grow with the number of classes.
    if whole is not None and len(problem) <= _MOST_BY_PRODUCTS * (1 + (problem.n_classes > 8)):
        weights, intercepts, validation = _by_inner_products(problem, whole, penalties, scale)
    else:
        weights, intercepts, validation = fit_by_descent(problem, vectors, whole, penalties, scale)
    return Fitted(WeightTree(vectors, DenseWeights.of(weights), intercepts, scale), validation)


def _by_inner_products(
    problem: Problem, whole: Any, penalties: list[float], scale: float
) -> tuple[Array, Floats, Validation | None]:
    with blas_threads(1):
        gram = inner_products(whole)
    means, length = gram @ problem.shares / len(gram), gram.diagonal().mean()
    centre = means @ problem.shares / len(gram)
    gram -= means
    gram -= means[:, None] - centre
    spread = float(gram.diagonal() @ problem.shares / len(gram))
    gram /= (spread := spread if spread > LEAST_SPREAD * length else np.inf)
    duals, intercepts, validation = fit_exactly(
        problem, gram, penalties[: 1 if len(gram) > MOST_TUNED else None]
    )
    duals /= spread
    # The duals add up to 0, so the mean vector needs no share of the weights.
    return whole.T @ (duals / scale).astype(np.float32), intercepts - means @ duals, validation
