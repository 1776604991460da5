"""SequenceClassifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from ctxtree.alphabet import Alphabet, fit_alphabet
from ctxtree.arrays import Array, Floats
from ctxtree.checks import check_choice, check_flag, check_number, check_random_state
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.kernel.base import Kernel
from ctxtree.learn.calibration import Calibration
from ctxtree.learn.folds import group_codes
from ctxtree.learn.recipes import recipes_for
from ctxtree.learn.training import Problem, best_of, fit_generative, fit_svm, losses_of
from ctxtree.progress import log
from ctxtree.state import State


class SequenceClassifier(ClassifierMixin, SequenceEstimator):  # type: ignore[misc]
    """Classifies sequences."""

    def __init__(
        self,
        *,
        method: str = "auto",
        recipe: str | None = None,
        kernel: Any = None,
        model: Any = None,
        C: float | str = "auto",
        alphabet: Any = "auto",
        start: str = "pad",
        end: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.method = method
        self.recipe = recipe
        self.kernel = kernel
        self.model = model
        self.C = C
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        check_choice("method", self.method, ["auto", "svm", "generative"])
        items = fit_alphabet(X, self.alphabet, end=check_flag("end", self.end))
        labels, classes = np.unique(np.asarray(y), return_inverse=True)
        if len(labels) < 2:
            raise InputError(
                f"every sequence has the label {labels[0].item()!r}: at least two classes are needed"
            )
        seed = int(check_random_state(self.random_state).integers(2**31))
        problem = Problem(items, classes, group_codes(groups, len(items)), seed, self.n_jobs)
        given = self.kernel or self.model
        recipes = {"custom": clone(given)} if given else recipes_for(items, self.start)
        if self.method != "auto":
            recipes = {n: r for n, r in recipes.items() if isinstance(r, Kernel) == (self.method == "svm")}
        C = None if self.C == "auto" else check_number("C", self.C, 0, exclusive=True)
        fits = [
            fit_svm(problem, r, C) if isinstance(r, Kernel) else fit_generative(problem, r)
            for r in recipes.values()
        ]
        best = best_of(losses_of([fit.validation for fit in fits]))
        self._scorer, validation = fits[best]
        self.classes_, self.alphabet_, self.recipe_ = labels, items.alphabet, list(recipes)[best]
        self.calibrated_ = validation is not None
        self.cv_score_ = None if validation is None else validation.accuracy
        self._calibration = validation.calibration if validation else Calibration(2.0, np.zeros(len(labels)))
        log.info(f"Recipe: {self.recipe_}")
        return self

    def predict_log_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._calibration.log_probabilities(self._scorer.scores(self.alphabet_.encode(X), self.n_jobs))

    def predict_proba(self, X: Any) -> Floats:
        return np.exp(self.predict_log_proba(X))

    def decision_function(self, X: Any) -> Floats:
        logs = self.predict_log_proba(X)
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs

    def predict(self, X: Any) -> Array:
        best = self.predict_log_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _state(self) -> State:
        names = "classes_", "alphabet_", "recipe_", "calibrated_", "cv_score_", "_scorer", "_calibration"
        return {name: getattr(self, name) for name in names}

    def _restore(self, state: State) -> None:
        assert isinstance(state["alphabet_"], Alphabet)
        vars(self).update(state | {"_calibration": Calibration(*state["_calibration"])})
