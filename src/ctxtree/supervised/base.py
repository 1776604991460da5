"""What the classifier and the regressor share: settings, candidates, and the record of what was chosen."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.checks import check_choice, check_flag, check_random_state
from ctxtree._support.estimator import SequenceEstimator
from ctxtree._support.progress import log
from ctxtree._support.state import State, expect
from ctxtree._support.threads import thread_count
from ctxtree._support.wording import option
from ctxtree.counting.windows import STARTS, counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items, item_name
from ctxtree.data.settling import fit_alphabet
from ctxtree.data.spelling import is_missing
from ctxtree.distances.kernel_scorer import KernelScorer
from ctxtree.distances.metric import check_estimator
from ctxtree.errors import InputError
from ctxtree.kernel.combinations import Kernel
from ctxtree.supervised.problem import Fitted, Problem, Validation
from ctxtree.supervised.recipes import Recipe, recipes_for, worth_trying
from ctxtree.supervised.selection import Candidate, choose
from ctxtree.supervised.solvers.class_models import ClassModels
from ctxtree.supervised.splits import group_codes

CUSTOM = "custom"
Solver = Callable[[Problem, Kernel, Recipe], Fitted]


class Supervised(SequenceEstimator):
    recipe: str | None
    kernel: Any
    alphabet: Any
    start: str
    end: bool
    random_state: Any
    n_jobs: int | None

    @property
    def kernel_(self) -> Kernel | None:
        """The kernel that was chosen, unfitted; None for one model a class."""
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
        self, items: Encoded, classes: Indices, groups: Any, values: Floats | None = None
    ) -> Problem:
        seed = int(check_random_state(self.random_state).integers(2**31))
        return Problem(items, classes, group_codes(groups, len(items)), values, seed, self.n_jobs)

    def _kernel_candidates(
        self, items: Encoded, solver: Solver, other_names: list[str]
    ) -> dict[str, Candidate]:
        def candidate(recipe: Recipe) -> Candidate:
            kernel = recipe.build(items, self.start)
            kernel.refuse_short(items)
            work = kernel.measure(items.alphabet, "cosine").kernel.work(items)
            return Candidate(work, lambda problem: solver(problem, kernel, recipe))

        if self.kernel is not None:
            return {CUSTOM: candidate(Recipe(lambda _items, _start: clone(self.kernel)))}
        recipes = recipes_for(items)
        names = [name for name in recipes if worth_trying(name, items)]
        if self.recipe is not None:
            names = [check_choice("recipe, for these sequences,", self.recipe, [*recipes, *other_names])]
        return {name: candidate(recipes[name]) for name in names}

    def _fit_best(
        self, problem: Problem, candidates: dict[str, Candidate], score_name: str
    ) -> Validation | None:
        name, (self._scorer, validation), self.cv_results_ = choose(problem, candidates)
        self.alphabet_, self.recipe_ = problem.items.alphabet, name
        self.cv_score_ = None if validation is None else validation.score
        score = (
            "too few items to cross-validate"
            if validation is None
            else f"cross-validated {score_name} {validation.score:.3f}"
        )
        log.info(
            f"Recipe: {name}; {score}"
            + (f" (pin it with {option('recipe', name)})" if len(candidates) > 1 else "")
        )
        return validation

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        scores: Floats = self._scorer.scores(self.alphabet_.encode(X), self.n_jobs)
        return scores

    def _state(self) -> State:
        return {
            "alphabet": self.alphabet_,
            "scorer": self._scorer,
            "recipe": self.recipe_,
            "cv_score": self.cv_score_,
            "cv_results": self.cv_results_,
        }

    def _restore(self, state: State) -> None:
        scorer, alphabet = state["scorer"], state["alphabet"]
        expect(
            isinstance(scorer, KernelScorer | ClassModels) and isinstance(alphabet, Alphabet),
            "it has no fit",
        )
        expect(scorer.alphabet == alphabet, "its parts have different alphabets")
        thread_count(self.n_jobs)
        self._scorer, self.alphabet_, self.recipe_ = scorer, alphabet, str(state["recipe"])
        self.cv_score_, self.cv_results_ = state["cv_score"], dict(state["cv_results"])


def one_each(y: Any, items: Items | Encoded, what: str) -> Array:
    """`y` as a flat array with an entry for each item, none of them missing."""
    if y is None:
        raise InputError(f"fitting needs y, a {what} for each sequence")
    given = np.asarray(y, object)
    given = given[:, 0] if given.ndim == 2 and given.shape[1] == 1 else given
    if given.shape != (len(items),):
        raise InputError(f"there are {len(items)} sequences, but the {what}s have the shape {given.shape}")
    for item, value in enumerate(given):
        if is_missing(value):
            raise InputError(f"{item_name(items.ids, item, items.argument)} has no {what}")
    return given
