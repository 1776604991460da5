"""SequenceRegressor."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_number
from ctxtree._support.state import State, expect, stored_as
from ctxtree.distances.kernel_scorer import KernelScorer
from ctxtree.errors import InputError
from ctxtree.kernel.combinations import Kernel
from ctxtree.supervised.base import Supervised, one_each
from ctxtree.supervised.problem import Fitted, Problem
from ctxtree.supervised.recipes import Recipe
from ctxtree.supervised.training import fit_least_squares


@stored_as("SequenceRegressor")
class SequenceRegressor(RegressorMixin, Supervised):  # type: ignore[misc]
    """Predicts a number from a sequence, by kernel ridge regression on the classifier's recipes.

    `alpha` is the ridge penalty on the centred kernel. The other settings and the attributes are those of
    SequenceClassifier, with R² as the cross-validated score.

    Examples
    --------
    >>> regressor = SequenceRegressor().fit(["ATATATAT", "ATATGCGC", "GCGCGCGC"], [0.0, 0.5, 1.0])
    >>> low, high = regressor.predict(["TATATA", "CGCGCG"])
    >>> bool(low < high)
    True
    """

    def __init__(
        self,
        *,
        recipe: str | None = None,
        kernel: Any = None,
        alpha: float | str = "auto",
        alphabet: Any = "auto",
        start: str = "pad",
        end: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.recipe = recipe
        self.kernel = kernel
        self.alpha = alpha
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Items that share a group are held out together."""
        automatic = isinstance(self.alpha, str) and self.alpha == "auto"
        alpha = None if automatic else check_number("alpha, unless 'auto',", self.alpha, 1e-9)

        def solver(part: Problem, kernel: Kernel, recipe: Recipe) -> Fitted:
            return fit_least_squares(part, kernel, alpha or recipe.penalty, tuned=automatic)

        items = self._encode_training(X)
        values = one_each(y, items, "value")
        for item, value in enumerate(values):
            if not isinstance(value, Real) or not abs(float(value)) < 1e100:
                raise InputError(f"{items.name(item)} has the value {value!r}, not a number within ±1e100")
        problem = self._problem(items, np.zeros(len(items), np.int64), groups, values.astype(np.float64))
        self._fit_best(problem, self._kernel_candidates(items, solver, []), "R²")
        return self

    def predict(self, X: Any) -> Floats:
        return self._scores(X)[:, 0]

    def _restore(self, state: State) -> None:
        super()._restore(state)
        expect(isinstance(self._scorer, KernelScorer) and self._scorer.n_outputs == 1, "it is no regressor")
