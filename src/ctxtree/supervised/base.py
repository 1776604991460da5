"""What the classifier and the regressor share: settings, candidates, and the record of what was chosen."""

from typing import Any, cast

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_choice, check_flag, check_random_state
from ctxtree._support.progress import log
from ctxtree._support.state import State, expect
from ctxtree._support.threads import thread_count
from ctxtree._support.wording import either, option
from ctxtree.counting.strands import require_strands
from ctxtree.counting.windows import STARTS, counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.copies import joined_by_copies
from ctxtree.data.dataset import Dataset
from ctxtree.data.settling import fit_alphabet
from ctxtree.data.splits import group_codes
from ctxtree.data.strangers import encoded_for_model
from ctxtree.distances.metric import check_estimator
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.features.weights import WeightTree
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.machine import KernelScorer
from ctxtree.scoring.adapted import Adapted
from ctxtree.scoring.class_models import ClassModels
from ctxtree.scoring.nearest import NearestHits
from ctxtree.training.candidates import CUSTOM, Request, candidates_for
from ctxtree.training.problem import Problem, Validation
from ctxtree.training.selection import choose


class Supervised(SequenceEstimator):
    recipe: str | None
    kernel: Any
    both_strands: bool | str
    alphabet: Any
    start: str
    end: bool
    random_state: Any
    n_jobs: int | None

    @property
    def kernel_(self) -> Kernel | None:
        """The kernel that was chosen, unfitted; None for a tree of weights or one model a class."""
        check_is_fitted(self)
        return cast(Kernel | None, clone(self._scorer.kernel, safe=False))

    def _encode_training(self, X: Any, model: Any = None) -> Encoded:
        """A kernel or model that was given may bring its own alphabet."""
        check_estimator("kernel", self.kernel)
        if self.recipe not in (None, CUSTOM) and (self.kernel is not None or model is not None):
            raise InputError("recipe fixes the kernel or model: give either it or them")
        check_choice("start", self.start, STARTS)
        thread_count(self.n_jobs)
        given = model if self.kernel is None else self.kernel
        alphabet, end = self.alphabet, check_flag("end", self.end) or getattr(given, "end", False)
        if isinstance(alphabet, str) and alphabet == "auto":
            alphabet = getattr(given, "alphabet", "auto")
        items = fit_alphabet(X, alphabet, end=end)
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
        return items

    def _problem(
        self,
        X: Any,
        items: Encoded,
        classes: Indices,
        groups: Any,
        weights: Floats | None,
        values: Floats | None = None,
    ) -> Problem:
        """Items of no weight are left out."""
        groups = group_codes(X.groups if groups is None and isinstance(X, Dataset) else groups, len(items))
        seed = int(check_random_state(self.random_state).integers(2**31))
        problem = Problem(items, classes, joined_by_copies(groups, items), values, seed, self.n_jobs, weights)
        return problem if weights is None or weights.all() else problem.part(np.flatnonzero(weights))

    def _strands(self, items: Encoded) -> bool | None:
        """None for "auto"."""
        if isinstance(self.both_strands, str) and self.both_strands == "auto":
            return None
        if both := check_flag("both_strands, unless 'auto',", self.both_strands):
            require_strands(items.alphabet)
        return both

    def _fit_best(self, problem: Problem, request: Request, score_name: str) -> Validation | None:
        candidates = candidates_for(problem, request)
        chosen, (self._scorer, validation), self.cv_results_ = choose(problem, candidates)
        self.alphabet_, self.recipe_, self.both_strands_ = (
            problem.items.alphabet,
            chosen.recipe,
            chosen.both_strands,
        )
        self.cv_score_ = None if validation is None else validation.score
        score = (
            f"cross-validated {score_name} {validation.score:.3f}"
            if validation
            else "too few distinct items to cross-validate"
        )
        pin = f" (pin it with {option('recipe', chosen.recipe)})" * any(
            own.recipe != chosen.recipe for own in candidates
        )
        log.info(f"Recipe: {chosen.recipe}; {score}{pin}")
        if self.alphabet_.traits.stranded and request.both_strands is None:
            why = ", which validated clearly better" * chosen.handicapped
            log.info(
                f"Strands: both (change it with {either('both_strands=False', '--one-strand')})"
                if chosen.both_strands
                else f"Strands: only the one given{why} (change it with {option('both_strands', True)})"
            )
        return validation

    def _scores(self, X: Any) -> Floats:
        if not hasattr(self, "_scorer"):  # the check itself takes as long as scoring a short item
            check_is_fitted(self)
        scores: Floats = self._scorer.scores(encoded_for_model(self.alphabet_, X), self.n_jobs)
        return scores

    def _state(self) -> State:
        return {
            "alphabet": self.alphabet_,
            "scorer": self._scorer,
            "recipe": self.recipe_,
            "both_strands": self.both_strands_,
            "cv_score": self.cv_score_,
            "cv_results": self.cv_results_,
        }

    def _restore(self, state: State) -> None:
        scorer, alphabet = state["scorer"], state["alphabet"]
        expect(
            isinstance(scorer, WeightTree | KernelScorer | ClassModels | Adapted | NearestHits)
            and isinstance(alphabet, Alphabet),
            "it has no fit",
        )
        expect(scorer.alphabet == alphabet, "its parts have different alphabets")
        thread_count(self.n_jobs)
        self._scorer, self.alphabet_, self.recipe_ = scorer, alphabet, str(state["recipe"])
        if "both_strands" in state:
            self.both_strands_ = bool(state["both_strands"])
        else:  # format 1
            views = scorer.kernel.measure(alphabet, "cosine").kernel.views() if scorer.kernel else []
            self.both_strands_ = {view.both_strands for view in views} == {True}
        self.cv_score_, self.cv_results_ = state["cv_score"], dict(state["cv_results"])
