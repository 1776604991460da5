"""SequenceRegressor."""

from typing import Self

import numpy as np
from sklearn.base import RegressorMixin

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_choice, check_number
from ctxtree._support.state import stored_as
from ctxtree._support.types import AlphabetSetting, Column, Seed, Sequences
from ctxtree._support.wording import option
from ctxtree.data.columns import checked_weights, numbers_for
from ctxtree.errors import InputError
from ctxtree.kernel.combinations import Kernel
from ctxtree.scoring.predictor import ValuePredictor
from ctxtree.supervised.base import Supervised, is_auto, predictor_of
from ctxtree.training.fitting import Trained, train_regressor
from ctxtree.training.request import AUTO, LINEAR, Request


@stored_as("SequenceRegressor")
class SequenceRegressor(RegressorMixin, Supervised[ValuePredictor]):  # type: ignore[misc]
    """A predictor of a number from a sequence, by ridge regression on the classifier's recipes.

    Parameters
    ----------
    method : {"auto", "linear"}, default="auto"
        "linear" is a tree of weights, which trains in linear time and keeps no training sequence. "auto"
        also tries Gaussian kernels where they suit the data.
    recipe : str, optional
        The recipe to use instead of weighting all that suit the data. Several are joined by "+", as in
        `recipe_`.
    kernel : kernel, optional
        Your own kernel, in place of the recipes. It keeps its own `start`.
    alpha : float or "auto", default="auto"
        The ridge penalty, for vectors whose mean squared distance from their centre is 1.
    both_strands : bool or "auto", default="auto"
        Whether DNA means the same as its reverse complement. "auto" is True unless validation shows that
        the strand matters; with an SVM, a kernel or a model it leaves that to them.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "events", "tokens", or
        a list of them.
    start : {"pad", "skip"}, default="pad"
        With "pad" every position counts. With "skip" the first symbols of a sequence serve only as
        context.
    end : bool or "auto", default="auto"
        Whether the end of a sequence counts as a symbol, as suits event logs.
        With "auto" it does if X is the Dataset of an event log.
    random_state : int, Generator or None, default=0
        The seed of every random choice.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.

    Attributes
    ----------
    alphabet_ : Alphabet
        The alphabet that was settled. Its `symbols` are in the order of probability columns.
    recipe_ : str
        The recipes that got a weight, joined by "+".
    recipe_weights_ : dict
        The weight of each, by name. They add up to 1.
    both_strands_ : bool
        Whether DNA and its reverse complement get the same result.
    kernel_ : kernel or None
        The kernel of the weightiest recipe that has one, unfitted.
    cv_score_ : float or None
        The cross-validated R², or None if no items could be held out.
    cv_results_ : dict
        The score of each recipe alone, on the last sample that it was tried on.

    Examples
    --------
    >>> from ctxtree import SequenceRegressor
    >>> regressor = SequenceRegressor().fit(["ATATATAT", "ATATGCGC", "GCGCGCGC"], [0.0, 0.5, 1.0])
    >>> low, high = regressor.predict(["TATATA", "CGCGCG"])
    >>> bool(low < high)
    True
    """

    _kinds_of_predictor = (ValuePredictor,)

    def __init__(
        self,
        *,
        method: str = "auto",
        recipe: str | None = None,
        kernel: Kernel | None = None,
        alpha: float | str = "auto",
        both_strands: bool | str = "auto",
        alphabet: AlphabetSetting = "auto",
        start: str = "pad",
        end: bool | str = "auto",
        random_state: Seed = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.method = method
        self.recipe = recipe
        self.kernel = kernel
        self.alpha = alpha
        self.both_strands = both_strands
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Sequences, y: Column, groups: Column = None, sample_weight: Column = None) -> Self:
        """Train the recipes that suit the data, and weight them.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : array-like of shape (n_items,)
            The number for each sequence.
        groups : array-like of shape (n_items,), optional
            Items that share a group, such as the chunks of one file, are held out together. A Dataset
            brings its own. Copies of one sequence are always held out together.
        sample_weight : array-like of shape (n_items,), optional
            How much each item counts. Only the ratios matter, and an item of weight 0 is left out. A
            Dataset brings its own.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._keep(self._trained(X, y, groups, sample_weight))
        return self

    def _trained(
        self, X: Sequences, y: Column, groups: Column, sample_weight: Column
    ) -> Trained[ValuePredictor]:
        alpha = None if is_auto(self.alpha) else check_number("alpha, unless 'auto',", self.alpha, 1e-9)
        method = check_choice("method", self.method, [AUTO, LINEAR])
        if method == LINEAR and self.kernel is not None:
            raise InputError(f"{option('method', LINEAR)} takes no kernel: choose one")
        items = self._encode_training(X)
        values = numbers_for(y, items, "value")
        weights = checked_weights(sample_weight, X, items)
        problem = self._problem(X, items, np.zeros(len(items), np.int64), groups, weights, values)
        request = Request(
            method=method,
            recipe=self.recipe,
            start=self.start,
            both_strands=self._strands(items),
            kernel=self.kernel,
            penalty=alpha,
        )
        return train_regressor(problem, request)

    def predict(self, X: Sequences) -> Floats:
        """Predict a number for each sequence.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items,)
            The predictions.
        """
        return predictor_of(self).values(X)
