"""Sequences as vectors of a fixed length, by Nystroem's method."""

from typing import Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_flag, check_integer, check_random_state
from ctxtree._support.limits import require_memory
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.types import Seed, Sequences
from ctxtree.data.alphabet import Alphabet
from ctxtree.distances.metric import check_estimator
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.faces import definition_of
from ctxtree.kernel.gram import Gram
from ctxtree.kernel.machine import KernelScorer
from ctxtree.kernel.nystroem import whitening
from ctxtree.kernel.weighting import ContextTreeKernel
from ctxtree.tiles.runner import matrix

_USUAL_LANDMARKS = 1000
_BYTES_A_PAIR_OF_LANDMARKS = 48
_BYTES_A_VALUE = 16


@stored_as("SequenceEmbedding")
class SequenceEmbedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, SequenceEstimator):  # type: ignore[misc]
    """Vectors whose inner products approximate a kernel, for any estimator that takes numbers.

    Each sequence is compared with a random sample of the fitted ones, the landmarks, so time and memory grow
    in step with the number of sequences. The first columns matter most: two of them make a plot.

    Parameters
    ----------
    kernel : kernel, optional
        The kernel to approximate. The default is `ContextTreeKernel(start="pad")`.
    n_components : int, optional
        The number of columns. The default, and the most, is one for each landmark.
    n_landmarks : int, optional
        The size of the sample. The default is 1000, or `n_components` if that is more. A smaller
        collection is used whole, and is then embedded exactly.
    centre : bool, default=True
        Whether to look from the mean of the landmarks, and scale each item to length 1. Cosines crowd
        near 1, so linear models need this. With False, inner products approximate the cosines themselves.
    random_state : int, Generator or None, default=0
        The seed of every random choice.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.

    Attributes
    ----------
    alphabet_ : Alphabet
        The alphabet that was settled. Its `symbols` are in the order of probability columns.
    landmarks_ : ndarray of int
        Their positions in the fitted collection.
    n_components_ : int
        The number of columns.

    Examples
    --------
    >>> from ctxtree import SequenceEmbedding
    >>> X = ["ACGTACGTAC", "ACGTACGAAC", "GGGGCCCCGG", "GGGCCCCGGC"]
    >>> SequenceEmbedding(n_components=2).fit_transform(X).shape
    (4, 2)
    """

    def __init__(
        self,
        *,
        kernel: Kernel | None = None,
        n_components: int | None = None,
        n_landmarks: int | None = None,
        centre: bool = True,
        random_state: Seed = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.n_landmarks = n_landmarks
        self.centre = centre
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Sequences, y: object = None) -> Self:
        """Learn the alphabet, and draw the landmarks.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_estimator("kernel", self.kernel)
        kernel = ContextTreeKernel(start="pad") if self.kernel is None else clone(self.kernel)
        n_landmarks, n_components = self._sizes()
        centred = check_flag("centre", self.centre)
        random = check_random_state(self.random_state)
        items, _ = kernel.encode(X)
        chosen = np.sort(random.permutation(len(items))[:n_landmarks])
        require_memory(
            _BYTES_A_PAIR_OF_LANDMARKS * len(chosen) ** 2,
            f"fitting {len(chosen):,} landmarks",
            "lower n_landmarks",
        )
        support = items.take(chosen)
        if centred:
            landmarks = Gram(kernel, support, random, self.n_jobs)
            axes = landmarks.axes()[:, :n_components]
            self._scorer = landmarks.scorer(axes, np.zeros(axes.shape[1]))
        else:
            cosines = matrix(kernel.measure(items.alphabet, "cosine"), support, None, self.n_jobs)
            axes = whitening(cosines)[:, :n_components].copy()
            self._scorer = KernelScorer(definition_of(kernel), support, axes, np.zeros(axes.shape[1]))
        self.landmarks_ = chosen
        return self

    def transform(self, X: Sequences) -> Floats:
        """Turn sequences into vectors.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items, n_components_)
            A row for each item.
        """
        check_is_fitted(self)
        items = self.alphabet_.encode(X)
        require_memory(
            _BYTES_A_VALUE * len(items) * self.n_components_,
            f"embedding {len(items):,} items in {self.n_components_:,} columns",
            "lower n_components, or transform a part at a time",
        )
        return self._scorer.scores(items, self.n_jobs)

    @property
    def alphabet_(self) -> Alphabet:
        """The alphabet that was settled."""
        return self._scorer.support.alphabet

    @property
    def n_components_(self) -> int:
        """The number of columns."""
        return self._scorer.n_outputs

    _n_features_out = n_components_

    def _sizes(self) -> tuple[int, int | None]:
        width = None if self.n_components is None else check_integer("n_components", self.n_components, 1)
        if self.n_landmarks is None:
            return max(_USUAL_LANDMARKS, width or 0), width
        count = check_integer("n_landmarks", self.n_landmarks, 1)
        if width is not None and count < width:
            raise InputError(f"n_components is {width}, but {count} landmarks give at most {count} columns")
        return count, width

    def _state(self) -> State:
        return {"machine": self._scorer, "landmarks": self.landmarks_}

    def _restore(self, state: State) -> None:
        expect(isinstance(state["machine"], KernelScorer), "it has no landmarks")
        self._scorer = state["machine"]
        self.landmarks_ = stored_array(state["landmarks"], np.int64, (None,), 0)
