"""SequenceClassifier."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self, TypeAlias

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from ctxtree._support.arrays import Array, Floats
from ctxtree._support.checks import check_choice, check_flag, check_number
from ctxtree._support.state import stored_as
from ctxtree._support.types import AlphabetSetting, Column, Label, Seed, Sequences
from ctxtree._support.wording import option
from ctxtree.data.columns import checked_weights
from ctxtree.data.dataset import Dataset
from ctxtree.decisions.lineage import USUAL_CONFIDENCE
from ctxtree.distances.metric import check_estimator
from ctxtree.errors import InputError
from ctxtree.kernel.combinations import Kernel
from ctxtree.models.base import TreeModel
from ctxtree.scoring.predictor import ClassPredictor, LabelSetPredictor
from ctxtree.supervised.base import Supervised, is_auto, predictor_of
from ctxtree.supervised.labels import (
    as_label_sets,
    classes_of,
    in_columns_of,
    label_sets_of,
    require_variety,
    strata_of,
    warn_of_combinations,
    weights_of_classes,
)
from ctxtree.training.fitting import Trained, train_classifier, train_labeller
from ctxtree.training.request import CUSTOM, GENERATIVE, LINEAR, METHODS, SVM, Request

_Labelling: TypeAlias = ClassPredictor | LabelSetPredictor


@stored_as("SequenceClassifier")
class SequenceClassifier(ClassifierMixin, Supervised[_Labelling]):  # type: ignore[misc]
    """A classifier of sequences that weights its recipes by cross-validation on the training data.

    It gives each item one class, or any number of labels if it was fitted to items with several.

    Parameters
    ----------
    method : {"auto", "linear", "svm", "generative"}, default="auto"
        "linear" is a tree of weights, which trains in linear time and keeps no training sequence. "svm" is
        scikit-learn's SVM on the context-tree kernel, or on `kernel`. "generative" is one model for each
        class. "auto" weights trees of weights and, where they suit the data, Gaussian kernels and
        searches for relatives.
    recipe : str, optional
        The recipe to use, or several joined by "+", such as an earlier `recipe_`. No other is tried.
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
        the strand matters.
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
    classes_ : ndarray
        The sorted labels. For a 0/1 matrix, the numbers of its columns, or their names in a DataFrame.
    alphabet_ : Alphabet
        The alphabet that was settled. Its `symbols` are in the order of probability columns.
    recipe_ : str
        The names of the recipes that got a weight, joined by "+". It can be passed as `recipe`.
    recipe_weights_ : dict
        The weight of each of them, by name. The weights add up to 1.
    both_strands_ : bool
        Whether DNA and its reverse complement get the same result.
    kernel_ : kernel or None
        The kernel of the weightiest recipe that has one, unfitted.
    cv_score_ : float or None
        The cross-validated accuracy, or micro F1 for several labels. None if no items could be held out.
    cv_results_ : dict
        The score of each recipe alone, on the last sample that it was tried on.
    calibrated_ : bool
        Whether the probabilities were calibrated on held-out items.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier
    >>> classifier = SequenceClassifier().fit(["ACACACACAC", "GGTGGTGGTG"], ["repeat", "triplet"])
    >>> classifier.predict(["CACACA"]).tolist()
    ['repeat']
    >>> X, y = ["ACACACAC", "GGTGGTGG", "ACACGGTGGT"], [{"repeat"}, {"triplet"}, {"repeat", "triplet"}]
    >>> SequenceClassifier().fit(X, y).predict(["CACACACA"]).tolist()
    [[1, 0]]
    """

    _kinds_of_predictor = (ClassPredictor, LabelSetPredictor)

    def __init__(
        self,
        *,
        method: str = "auto",
        recipe: str | None = None,
        kernel: Kernel | None = None,
        model: TreeModel | None = None,
        C: float | str = "auto",
        class_weight: Mapping[Label, float] | str | None = None,
        lineage: bool = False,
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

    def fit(self, X: Sequences, y: Column, groups: Column = None, sample_weight: Column = None) -> Self:
        """Train the recipes, weight them, and calibrate the probabilities.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : array-like of shape (n_items,) or (n_items, n_labels)
            The labels: all strings, or all whole numbers. For several labels an item, a set of them for each,
            or a 0/1 matrix of two columns or more, which may be sparse or a DataFrame.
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

    def predict_log_proba(self, X: Sequences) -> Floats:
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
        return predictor_of(self).log_probabilities(X)

    def predict_proba(self, X: Sequences) -> Floats:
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
        return predictor_of(self).probabilities(X)

    def predict_log_odds(self, X: Sequences) -> Floats:
        """Give the log-odds of each class against all the others, or of each label against its absence.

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
        return predictor_of(self).log_odds(X)

    def decision_function(self, X: Sequences) -> Floats:
        """Give scores that rank the classes.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items,) or (n_items, n_classes)
            The log-odds of `classes_[1]` for two classes, and otherwise the log-probability of each. With
            several labels, the log-odds of each less its threshold, which is not negative where it is given.
        """
        predictor = predictor_of(self)
        if isinstance(predictor, LabelSetPredictor):
            return predictor.log_odds(X) - predictor.thresholds
        scores = predictor.outcome_scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: Sequences) -> Array:
        """Give the likeliest class, or every label that reaches its threshold.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items,) or (n_items, n_labels)
            One of `classes_` for each item. With several labels, a 0/1 matrix with a column for each.
        """
        predictor = predictor_of(self)
        if isinstance(predictor, LabelSetPredictor):
            return predictor.label_sets(X).astype(np.int64)
        best = predictor.log_probabilities(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def score(self, X: Sequences, y: Column, sample_weight: Column = None) -> float:
        """Give the accuracy. With several labels, as in scikit-learn, an item must have all of them right.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : array-like of shape (n_items,) or (n_items, n_labels)
            The true labels, in any form that `fit` takes.
        sample_weight : array-like of shape (n_items,), optional
            How much each item counts.

        Returns
        -------
        float
            The share of items that are labelled rightly.
        """
        predictor = predictor_of(self)
        if not isinstance(predictor, LabelSetPredictor):
            return float(super().score(X, y, sample_weight))
        items = predictor.encode(X)
        truth = in_columns_of(self.classes_, as_label_sets(y, items)).flags
        n_unknown = truth.shape[1] - len(self.classes_)
        given = np.pad(predictor.label_sets(items), [(0, 0), (0, n_unknown)])
        return float(np.average((given == truth).all(axis=1), weights=sample_weight))

    def typicality(self, X: Sequences) -> Floats:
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
        return self._of_one_label("typicality").typicality(X)

    def predict_lineage(self, X: Sequences, confidence: float = USUAL_CONFIDENCE) -> tuple[Array, Floats]:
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
        return self._of_one_label("a lineage").sure_lineages(X, confidence)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _trained(self, X: Sequences, y: Column, groups: Column, sample_weight: Column) -> Trained[_Labelling]:
        method = self._method()
        items = self._encode_training(X, self.model)
        lineage = check_flag("lineage", self.lineage)
        weights = checked_weights(sample_weight, X, items)
        request = Request(
            method=method,
            recipe=self.recipe,
            start=self.start,
            both_strands=self._strands(items),
            kernel=self.kernel,
            model=self.model,
            C=self._cost(),
            weighs_items=weights is not None and bool(np.ptp(weights[weights > 0])),
            lineage=lineage,
            searches_depth=self.method == GENERATIVE,
        )
        if several := label_sets_of(y, len(items)):
            if lineage or self.class_weight is not None:
                raise InputError(
                    f"{option('lineage' if lineage else 'class_weight')} needs one label for each item"
                )
            require_variety(several)
            strata = strata_of(several.flags)
            problem = self._problem(X, items, strata, groups, weights, label_sets=several.flags)
            trained = train_labeller(problem, request, several.labels)
            labeller = replace(trained.predictor, separator=several.separator)
            return Trained(*trained._replace(predictor=labeller))
        labels, classes = classes_of(y, items, lineage)
        if not lineage and not isinstance(X, Dataset):  # `read` has marked such labels
            warn_of_combinations(labels)
        sizes = np.bincount(classes, weights)
        if not sizes.all():
            raise InputError(f"sample_weight is 0 for all of the class {labels[sizes.argmin()].item()!r}")
        of_classes = weights_of_classes(self.class_weight, labels, sizes)
        if np.ptp(of_classes):
            weights = of_classes[classes] if weights is None else of_classes[classes] * weights
        log_priors = np.zeros(len(labels)) if self.class_weight == "balanced" else np.log(of_classes)
        problem = self._problem(X, items, classes, groups, weights)
        return Trained(*train_classifier(problem, request, labels, log_priors, lineage))

    def _of_one_label(self, what: str) -> ClassPredictor:
        predictor = predictor_of(self)
        if not isinstance(predictor, ClassPredictor):
            raise InputError(f"{what} needs a classifier that gives each item one label")
        return predictor

    def _method(self) -> str:
        """The method that all the settings imply."""
        method = check_choice("method", self.method, METHODS)
        check_estimator("model", self.model)
        generative = GENERATIVE in (method, self.recipe) or self.model is not None
        svm = SVM in (method, self.recipe) or self._cost() is not None
        if generative and (svm or self.kernel is not None or self.recipe not in (None, GENERATIVE, CUSTOM)):
            raise InputError(
                "the generative method takes model=, and the others kernel=, recipe= and C: choose one"
            )
        if method == LINEAR and (generative or svm or self.kernel is not None):
            raise InputError(f"{option('method', LINEAR)} takes no kernel, model or C: choose one")
        if generative:
            return GENERATIVE
        return SVM if svm else method

    def _cost(self) -> float | None:
        return None if is_auto(self.C) else check_number("C, unless 'auto',", self.C, 0, exclusive=True)

    def _keep(self, trained: Trained[_Labelling]) -> None:
        super()._keep(trained)
        self.classes_ = trained.predictor.classes
        self.calibrated_ = trained.predictor.calibrated
