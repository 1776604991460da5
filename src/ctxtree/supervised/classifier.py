"""SequenceClassifier."""

from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.checks import check_choice, check_flag, check_number
from ctxtree._support.progress import log
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.wording import as_typed, either, option
from ctxtree.data.alphabet import Encoded
from ctxtree.data.columns import checked_weights, one_each
from ctxtree.data.dataset import are_quantities
from ctxtree.data.lineages import ranks_of
from ctxtree.data.strangers import encoded_for_model
from ctxtree.decisions.held_out import HeldOut, held_out_of
from ctxtree.decisions.lineage import USUAL_CONFIDENCE
from ctxtree.decisions.typicality import levels_of
from ctxtree.distances.metric import check_estimator
from ctxtree.errors import InputError, InputTypeError
from ctxtree.scoring.calibration import Calibration, log_odds_of
from ctxtree.supervised.base import Supervised
from ctxtree.training.candidates import CUSTOM, Request
from ctxtree.training.recipes import GENERATIVE

_UNCALIBRATED_SLOPE = 2.0


@stored_as("SequenceClassifier")
class SequenceClassifier(ClassifierMixin, Supervised):  # type: ignore[misc]
    """A classifier of sequences that chooses its method by cross-validation on the training data.

    Parameters
    ----------
    method : {"auto", "linear", "svm", "generative"}, default="auto"
        "linear" is a tree of weights, which trains in linear time and keeps no training sequence. "svm" is
        scikit-learn's SVM on a kernel, and "generative" is one model for each class. "auto" compares
        trees of weights and, where they suit the data, Gaussian kernels and those models.
    recipe : str, optional
        The recipe to use instead of choosing one, such as an earlier `recipe_`.
    kernel : kernel, optional
        Your own kernel, in place of the recipes. It keeps its own `start`.
    model : model, optional
        Your own model, to fit to each class. It keeps its own `start`.
    C : float or "auto", default="auto"
        The SVM's C, on the centred kernel. A number selects the SVM.
    class_weight : dict or "balanced", optional
        A positive weight for each label. "balanced" gives the probabilities of equally common classes.
    lineage : bool, default=False
        Whether labels are paths through ranks, such as "Bacteria; Firmicutes; Bacillus" or
        "news/sport/tennis", for `predict_lineage`.
    both_strands : bool or "auto", default="auto"
        Whether DNA means the same as its reverse complement. "auto" is True unless validation shows that
        the strand matters; with an SVM, a kernel or a model it leaves that to them.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "tokens", or a list
        of them.
    start : {"pad", "skip"}, default="pad"
        With "pad" every position counts. With "skip" the first symbols of a sequence serve only as
        context.
    end : bool, default=False
        Whether the end of a sequence counts as a symbol, as suits event logs.
    random_state : int, Generator or None, default=0
        The seed of every random choice.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels.
    alphabet_ : Alphabet
        The alphabet that was settled. Its `symbols` are in the order of probability columns.
    recipe_ : str
        The recipe that was chosen.
    both_strands_ : bool
        Whether DNA and its reverse complement get the same result.
    kernel_ : kernel or None
        Its kernel, unfitted, if it has one.
    cv_score_ : float or None
        Its cross-validated accuracy, or None if no items could be held out.
    cv_results_ : dict
        The score of each recipe compared, on the sample that they were compared on.
    calibrated_ : bool
        Whether the probabilities were calibrated on held-out items.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier
    >>> classifier = SequenceClassifier().fit(["ACACACACAC", "GGTGGTGGTG"], ["repeat", "triplet"])
    >>> classifier.predict(["CACACA"]).tolist()
    ['repeat']
    """

    def __init__(
        self,
        *,
        method: str = "auto",
        recipe: str | None = None,
        kernel: Any = None,
        model: Any = None,
        C: float | str = "auto",
        class_weight: Any = None,
        lineage: bool = False,
        both_strands: bool | str = "auto",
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
        self.class_weight = class_weight
        self.lineage = lineage
        self.both_strands = both_strands
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Choose a recipe, train it, and calibrate its probabilities.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : array-like of shape (n_items,)
            The labels: all strings, or all whole numbers.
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
        method = self._method()
        items = self._encode_training(X, self.model)
        labels, classes = _classes_of(y, items, check_flag("lineage", self.lineage))
        if are_quantities(labels[classes].tolist()):
            log.warning(
                "The labels are %d different numbers, and each is taken as a class. To predict a "
                "quantity, %s",
                len(labels),
                either("use SequenceRegressor", "give --regress"),
            )
        weights = checked_weights(sample_weight, X, items)
        weighs_items = weights is not None and bool(np.ptp(weights[weights > 0]))
        sizes = np.bincount(classes, weights)
        if not sizes.all():
            raise InputError(f"sample_weight is 0 for all of the class {labels[sizes.argmin()].item()!r}")
        of_classes = self._class_weights(labels, sizes)
        if np.ptp(of_classes):
            weights = of_classes[classes] * (1 if weights is None else weights)
        request = Request(
            method,
            self.recipe,
            self.kernel,
            self.start,
            self._strands(items),
            self.model,
            C=self._cost(),
            weighs_items=weighs_items,
            searches_depth=self.method == GENERATIVE,
        )
        validation = self._fit_best(
            problem := self._problem(X, items, classes, groups, weights), request, "accuracy"
        )
        calibration = validation and validation.calibration
        self.classes_, self.calibrated_ = labels, calibration is not None
        self._calibration = calibration or Calibration(
            _UNCALIBRATED_SLOPE, np.log(of_classes) * (self.class_weight != "balanced")
        )
        self._held_out: HeldOut | None = HeldOut.of(
            problem, self._scorer, validation, self.both_strands_, labels.tolist() if self.lineage else None
        )
        if not self.calibrated_:
            log.warning(
                "Could not calibrate the probabilities: that takes two classes with two distinct examples "
                "(or groups) each. They rank the classes, but are not frequencies"
            )
        return self

    def predict_log_proba(self, X: Any) -> Floats:
        """Give the log-probability of each class.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items, n_classes)
            A column for each of `classes_`.
        """
        scores = self._scores(X)
        return self._calibration.log_probabilities(scores)

    def predict_proba(self, X: Any) -> Floats:
        """Give the probability of each class.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items, n_classes)
            A column for each of `classes_`.
        """
        return np.exp(self.predict_log_proba(X))

    def predict_log_odds(self, X: Any) -> Floats:
        """Give the log-odds of each class against all the others.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items, n_classes)
            A column for each of `classes_`.
        """
        return log_odds_of(self.predict_log_proba(X))

    def decision_function(self, X: Any) -> Floats:
        """Give scores that rank the classes.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items,) or (n_items, n_classes)
            The log-odds of `classes_[1]` for two classes, and otherwise the log-probability of each.
        """
        logs = self.predict_log_proba(X)
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs

    def predict(self, X: Any) -> Array:
        """Give the likeliest class.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items,)
            One of `classes_` for each item.
        """
        best = self.predict_log_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def typicality(self, X: Any) -> Floats:
        """Say how like each sequence is to the class that it is given.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items,)
            A p-value, from held-out training items. About 5% of ordinary sequences fall below 0.05, and one
            that is like no class gets the lowest value.
        """
        typicality, items = held_out_of(self).required_typicality(), encoded_for_model(self.alphabet_, X)
        given = self._calibration.log_probabilities(scores := self._scores(items)).argmax(axis=1)
        return typicality.p_values(
            items, levels_of(self._scorer, items, scores, self.n_jobs), given, self.n_jobs
        )

    def predict_lineage(self, X: Any, confidence: float = USUAL_CONFIDENCE) -> tuple[Array, Floats]:
        """Give each sequence's lineage, down to the deepest rank that is sure enough.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        confidence : float, default=0.8
            The least probability that a rank is right.

        Returns
        -------
        labels : ndarray of shape (n_items,)
            The start of one of `classes_`, or None if not even the first rank is sure enough.
        confidences : ndarray of shape (n_items,)
            That of the last rank given, or else of the first.
        """
        if (lineages := held_out_of(self).lineages) is None:
            raise InputError(f"this classifier was not trained with {option('lineage', True)}")
        items, least = encoded_for_model(self.alphabet_, X), check_number("confidence", confidence, 0, 1)
        logs = self._calibration.log_probabilities(scores := self._scores(items))
        levels = (
            levels_of(self._scorer, items, scores, self.n_jobs) if lineages.coefficients.any() else scores
        )
        return lineages.cut(
            logs.argmax(axis=1), lineages.confidences(logs, scores, levels, items.lengths), least
        )

    def _method(self) -> str:
        """The method that all the settings imply."""
        method = check_choice("method", self.method, ["auto", "linear", "svm", GENERATIVE])
        check_estimator("model", self.model)
        generative = method == GENERATIVE or self.recipe == GENERATIVE or self.model is not None
        svm = method == "svm" or self._cost() is not None
        if generative and (svm or self.kernel is not None or self.recipe not in (None, GENERATIVE, CUSTOM)):
            raise InputError(
                "the generative method takes model=, and the others kernel=, recipe= and C: choose one"
            )
        if method == "linear" and (generative or svm or self.kernel is not None):
            raise InputError(f"{option('method', 'linear')} takes no kernel, model or C: choose one")
        return GENERATIVE if generative else "svm" if svm else method

    def _cost(self) -> float | None:
        automatic = isinstance(self.C, str) and self.C == "auto"
        return None if automatic else check_number("C, unless 'auto',", self.C, 0, exclusive=True)

    def _class_weights(self, labels: Array, sizes: Array) -> Floats:
        given = self.class_weight
        if given is None:
            return np.ones(len(labels))
        if not isinstance(given, Mapping):
            check_choice("class_weight, unless a weight for each label,", given, ["balanced"])
            return np.asarray(sizes.mean() / sizes)
        if unknown := [label for label in given if label not in labels.tolist()]:
            raise InputError(as_typed(f"class_weight names {unknown[0]!r}, which is not among the labels"))
        check = partial(check_number, "class_weight", low=0, exclusive=True)
        return np.array([check(given.get(label, 1.0)) for label in labels.tolist()])

    def _state(self) -> State:
        slope, offsets = self._calibration
        own = {"classes": self.classes_, "calibrated": self.calibrated_, "slope": slope, "offsets": offsets}
        return super()._state() | own | {"held_out": self._held_out}

    def _restore(self, state: State) -> None:
        super()._restore(state)
        classes, slope = state["classes"], check_number("slope", state["slope"], 0, 1e50)
        expect(
            isinstance(classes, np.ndarray) and classes.ndim == 1 and len(classes) > 1, "it has no classes"
        )
        expect(max(self._scorer.n_outputs, 2) == len(classes), "its scores do not match its classes")
        self._held_out = held_out = state.get("held_out")  # absent from format 1
        expect(
            held_out is None or held_out.suits(len(classes), self.alphabet_),
            "its held-out scores do not match it",
        )
        self.classes_, self.calibrated_ = classes, bool(state["calibrated"])
        self._calibration = Calibration(
            slope, stored_array(state["offsets"], np.float64, (len(classes),), -1e6, 1e6)
        )


def _classes_of(y: Any, items: Encoded, lineage: bool) -> tuple[Array, Indices]:
    """The sorted labels, and each item's place among them."""
    given = one_each(y, items, "label")
    numeric = [isinstance(label, Real | np.bool_) for label in given]
    if not all(numeric) and not all(isinstance(label, str | bytes) for label in given):
        raise InputTypeError("labels must be all strings or all whole numbers")
    if all(numeric) and any(label % 1 for label in given):
        raise InputError("the labels are fractional numbers: to predict a quantity, use SequenceRegressor")
    if lineage:
        paths, separator = ranks_of(list(map(str, given)))
        if max(map(len, paths)) < 2:
            raise InputError(
                f"{option('lineage', True)} needs labels with ranks, such as 'a; b' or 'a/b', not "
                f"{given[0]!r}"
            )
        given = one_each([separator.join(path) or None for path in paths], items, "named rank")
    labels, classes = np.unique(np.array(given.tolist()), return_inverse=True)
    if len(labels) < 2:
        raise InputError(f"there is only one class, {labels[0].item()!r}: a classifier needs at least two")
    return labels, classes
