"""scikit-learn's SVM on a matrix of kernel values: one class against the rest, with balanced weights."""

import numpy as np
from sklearn import config_context

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.threads import map_threads
from ctxtree.data.splits import Folds
from ctxtree.training.problem import signs_of

_MOST_IN_PARALLEL = 6000  # items; each fold at work holds a copy of most of the matrix


def class_weights(classes: Indices, shares: Floats) -> Floats:
    """A weight for each item, of mean 1, that gives every class the same total.

    A user's weights for the classes then act through the calibration.
    """
    sizes = np.bincount(classes, shares)
    return shares * len(classes) / (np.count_nonzero(sizes) * sizes[classes])


def solve(
    gram: Floats, classes: Indices, n_classes: int, shares: Floats, C: float, n_jobs: int | None
) -> tuple[Floats, Floats]:
    """Dual coefficients and intercepts, a column for each of `signs_of`."""
    from sklearn.svm import SVC

    weights = class_weights(classes, shares)

    def against_the_rest(signs: Floats) -> tuple[Floats, float]:
        duals = np.zeros(len(signs))
        if signs.min() == signs.max():  # a fold can lack a rare class
            return duals, signs[0]
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svm = SVC(kernel="precomputed", C=C, random_state=0).fit(gram, signs, sample_weight=weights)
        duals[svm.support_] = svm.dual_coef_[0]
        return duals, svm.intercept_[0]

    duals, intercepts = zip(
        *map_threads(against_the_rest, signs_of(classes, n_classes).T, n_jobs), strict=True
    )
    return np.column_stack(duals), np.array(intercepts)


def held_out_scores(
    gram: Floats,
    classes: Indices,
    n_classes: int,
    shares: Floats,
    costs: list[float],
    folds: Folds,
    n_jobs: int | None,
) -> Floats:
    """For each C, the scores of the held-out items in the order of the folds."""
    binary = n_classes == 2  # then the threads go to the folds, and otherwise to the classes

    def one_fold(fold: tuple[Indices, Indices]) -> Floats:
        train, test = fold
        within = gram[np.ix_(train, train)]
        across = gram[np.ix_(test, train)]
        solutions = (
            solve(within, classes[train], n_classes, shares[train], C, 1 if binary else n_jobs) for C in costs
        )
        return np.stack([across @ duals + intercepts for duals, intercepts in solutions])

    return np.concatenate(
        list(map_threads(one_fold, folds, n_jobs if binary and len(gram) < _MOST_IN_PARALLEL else 1)), axis=1
    )
