"""What the classifier and the regressor share: from settings and data to a Problem, and back from a fit."""

from typing import Generic, TypeVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree._support.checks import check_choice, check_flag, check_random_state
from ctxtree._support.state import State, expect
from ctxtree._support.threads import check_n_jobs
from ctxtree._support.types import AlphabetSetting, Column, Seed, Sequences
from ctxtree.counting.strands import require_strands
from ctxtree.counting.windows import STARTS, counted_positions, refuse_short
from ctxtree.data.alphabet import Encoded
from ctxtree.data.copies import joined_by_copies
from ctxtree.data.dataset import Dataset
from ctxtree.data.settling import check_end, fit_alphabet
from ctxtree.data.splits import group_codes
from ctxtree.distances.metric import check_estimator
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.faces import kernel_of
from ctxtree.kernel.machine import KernelScorer
from ctxtree.models.base import TreeModel
from ctxtree.scoring.adapted import Adapted
from ctxtree.scoring.homologues import Homologues
from ctxtree.scoring.predictor import Predictor
from ctxtree.training.fitting import Trained
from ctxtree.training.problem import Problem
from ctxtree.training.request import CUSTOM

P = TypeVar("P", bound=Predictor)


class Supervised(SequenceEstimator, Generic[P]):
    recipe: str | None
    kernel: Kernel | None
    both_strands: bool | str
    alphabet: AlphabetSetting
    start: str
    end: bool | str
    random_state: Seed
    n_jobs: int | None
    _kinds_of_predictor: tuple[type[P], ...]
    _predictor: P | None = None

    @property
    def kernel_(self) -> Kernel | None:
        """The kernel of the weightiest recipe that has one, unfitted; or None."""
        for member in sorted(predictor_of(self).scorer.members, key=lambda member: -member.share):
            scorer = member.scorer.scorer if isinstance(member.scorer, Adapted) else member.scorer
            machine = scorer.machine if isinstance(scorer, Homologues) else scorer
            if isinstance(machine, KernelScorer):
                return kernel_of(machine.kernel)
        return None

    def _trained(self, X: Sequences, y: Column, groups: Column, sample_weight: Column) -> Trained[P]:
        raise NotImplementedError

    def _encode_training(self, X: Sequences, model: TreeModel | None = None) -> Encoded:
        """A kernel or model that was given may bring an alphabet."""
        check_estimator("kernel", self.kernel)
        given = model if self.kernel is None else self.kernel
        if self.recipe not in (None, CUSTOM) and given is not None:
            raise InputError("recipe fixes the kernel or model: give either it or them")
        check_choice("start", self.start, STARTS)
        check_n_jobs(self.n_jobs)
        alphabet = self.alphabet
        end = check_end(self.end)
        if given is not None:
            if is_auto(end):
                end = given.end
            if is_auto(alphabet):
                alphabet = given.alphabet
        items = fit_alphabet(X, alphabet, end=end)
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
        return items

    def _problem(
        self,
        X: Sequences,
        items: Encoded,
        classes: Indices,
        groups: Column,
        weights: Floats | None,
        values: Floats | None = None,
        label_sets: Flags | None = None,
    ) -> Problem:
        """Items of no weight are left out."""
        if groups is None and isinstance(X, Dataset):
            groups = X.groups
        groups = joined_by_copies(group_codes(groups, len(items)), items)
        seed = int(check_random_state(self.random_state).integers(2**31))
        problem = Problem(items, classes, groups, values, seed, self.n_jobs, weights, label_sets)
        return problem if weights is None or weights.all() else problem.part(np.flatnonzero(weights))

    def _strands(self, items: Encoded) -> bool | None:
        """None for "auto"."""
        if is_auto(self.both_strands):
            return None
        both = check_flag("both_strands, unless 'auto',", self.both_strands)
        if both:
            require_strands(items.alphabet)
        return both

    def _keep(self, trained: Trained[P]) -> None:
        self._predictor = trained.predictor
        self.alphabet_ = trained.predictor.alphabet
        self.recipe_ = trained.predictor.recipe
        self.recipe_weights_ = {member.name: member.share for member in trained.predictor.scorer.members}
        self.both_strands_ = trained.predictor.both_strands
        self.cv_score_ = trained.score
        self.cv_results_ = trained.recipe_scores

    def _state(self) -> State:
        return {"predictor": self._predictor, "cv_score": self.cv_score_, "cv_results": self.cv_results_}

    def _restore(self, state: State) -> None:
        expect(isinstance(state["predictor"], self._kinds_of_predictor), "it has no fit")
        check_n_jobs(self.n_jobs)
        self._keep(Trained(state["predictor"], state["cv_score"], dict(state["cv_results"])))


def predictor_of(estimator: Supervised[P]) -> P:
    """What its fit left, on the threads that it is set to now."""
    if estimator._predictor is None:  # the check itself takes as long as scoring a short item
        check_is_fitted(estimator, "recipe_")
    assert estimator._predictor is not None
    return estimator._predictor.with_threads(estimator.n_jobs)


def trained_copy(estimator: Supervised[P], X: Sequences, y: Column, groups: Column) -> Trained[P]:
    """All that a fit finds, without changing the estimator."""
    return estimator._trained(X, y, groups, None)


def is_auto(setting: object) -> bool:
    return isinstance(setting, str) and setting == "auto"
