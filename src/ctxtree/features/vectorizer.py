"""Vectors of cells as a scikit-learn transformer."""

import sys
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.arrays import Array
from ctxtree._support.checks import check_choice, check_flag, check_integer
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.state import State, expect, stored_as
from ctxtree._support.threads import check_n_jobs
from ctxtree._support.types import AlphabetSetting, Sequences, SparseMatrix
from ctxtree.counting.views import checked_lags
from ctxtree.data.settling import fit_alphabet
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.features.parts import VALUES, Groups, Part, Region
from ctxtree.features.vectors import Vectors


@stored_as("ContextVectorizer")
class ContextVectorizer(TransformerMixin, SequenceEstimator):  # type: ignore[misc]
    """Sequences as sparse vectors, with a column for each cell: a context and the symbol after it.

    Parameters
    ----------
    depth : int, default=3
        The length of a context. A cell is one symbol longer, so depth 3 counts 4-mers.
    lags : list of int, or list of such lists, optional
        How far back each symbol of a context is, in place of `depth`. Several lists give several patterns.
    shorter : bool, default=False
        Whether every shorter context counts too, down to the empty one.
    groups : str or list of groups, optional
        Symbols to treat as one, as for ContextTreeKernel.
    both_strands : bool, default=False
        Whether DNA is counted together with its reverse complement.
    region : tuple, optional
        The (start, stop) of the part of each sequence to count, as in a slice.
    words : bool, default=False
        Whether the symbols are the words between white space.
    values : {"counts", "roots", "logs", "presence"}, default="counts"
        The value of a cell that occurs n times: n, sqrt(n), 1 + log(n) or 1.
    idf : bool, default=False
        Whether values are multiplied by the inverse document frequency, as in TfidfVectorizer.
    normalize : bool, default=False
        Whether each row is scaled to length 1.
    max_features : int, optional
        The most columns. Cells that fewer of the fitted sequences have are left out first.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "events", "tokens", or
        a list of them.
    start : {"pad", "skip"}, default="pad"
        With "pad" a context may begin with the start of the sequence. With "skip" it may not.
    end : bool or "auto", default="auto"
        Whether the end of a sequence counts as a symbol, as suits event logs.
        With "auto" it does if X is the Dataset of an event log.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.

    Attributes
    ----------
    alphabet_ : Alphabet
        The alphabet that was settled.

    Examples
    --------
    >>> from ctxtree import ContextVectorizer
    >>> vectorizer = ContextVectorizer(lags=[2], start="skip")
    >>> vectorizer.fit_transform(["ACACA", "AGAT"]).toarray().tolist()
    [[2.0, 1.0, 0.0], [1.0, 0.0, 1.0]]
    >>> vectorizer.get_feature_names_out().tolist()
    ['A·A', 'C·C', 'G·T']
    """

    def __init__(
        self,
        *,
        depth: int = 3,
        lags: Sequence[int] | Sequence[Sequence[int]] | None = None,
        shorter: bool = False,
        groups: Groups = None,
        both_strands: bool = False,
        region: Region = None,
        words: bool = False,
        values: str = "counts",
        idf: bool = False,
        normalize: bool = False,
        max_features: int | None = None,
        alphabet: AlphabetSetting = "auto",
        start: str = "pad",
        end: bool | str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self.depth = depth
        self.lags = lags
        self.shorter = shorter
        self.groups = groups
        self.both_strands = both_strands
        self.region = region
        self.words = words
        self.values = values
        self.idf = idf
        self.normalize = normalize
        self.max_features = max_features
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.n_jobs = n_jobs

    def fit(self, X: Sequences, y: object = None) -> Self:
        """Learn the alphabet and the cells.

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
        part = self._part()
        items = fit_alphabet(X, self.alphabet, end=self.end)
        most_cells = sys.maxsize
        if self.max_features is not None:
            most_cells = check_integer("max_features", self.max_features, 1)
        vectors = Vectors.of([part], items, most_cells, self.n_jobs)
        if not vectors.n_columns:
            raise InputError("no sequence has a position to count: they are too short for this depth")
        self._vectors = vectors
        self.alphabet_ = items.alphabet
        return self

    def transform(self, X: Sequences) -> SparseMatrix:
        """Turn sequences into vectors. Cells that `fit` did not see are left out.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_items, n_features)
            The vectors, in float32.
        """
        check_is_fitted(self)
        matrix = sparse.csr_matrix(self._vectors.whole_matrix(self.alphabet_.encode(X), self.n_jobs))
        matrix.sort_indices()
        return normalize(matrix, copy=False) if self.normalize else matrix

    def fit_transform(self, X: Sequences, y: object = None) -> SparseMatrix:
        """Fit, and turn the same sequences into vectors.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_items, n_features)
            The vectors, in float32.
        """
        items = fit_alphabet(X, self.alphabet, end=self.end)
        return self.fit(items).transform(items)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Name the columns of `transform`.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
            Each cell in reading order, with a dot for each position that it passes over.
        """
        check_is_fitted(self)
        [vocabulary] = self._vectors.vocabularies
        return np.array([vocabulary.name(column) for column in range(len(vocabulary))], object)

    def _part(self) -> Part:
        check_flag("normalize", self.normalize)
        return Part(
            self._contexts(),
            every_depth=check_flag("shorter", self.shorter),
            start=self.start,
            groups=self.groups,
            region=self.region,
            both_strands=self.both_strands,
            words="spaces" if check_flag("words", self.words) else None,
            values=check_choice("values", self.values, VALUES),
            idf=float(check_flag("idf", self.idf)),
            norm="none",
        )

    def _contexts(self) -> tuple[tuple[int, ...], ...]:
        if self.lags is None:
            depth = check_integer("depth", self.depth, 0, MAX_DEPTH)
            return (tuple(range(1, depth + 1)),)
        if isinstance(self.lags, Iterable) and any(isinstance(member, Iterable) for member in self.lags):
            return tuple(tuple(checked_lags(lags)) for lags in self.lags)
        return (tuple(checked_lags(self.lags)),)

    def _state(self) -> State:
        return {"vectors": self._vectors}

    def _restore(self, state: State) -> None:
        vectors = state["vectors"]
        expect(isinstance(vectors, Vectors) and len(vectors.vocabularies) == 1, "it has no cells")
        check_n_jobs(self.n_jobs)
        self._vectors = vectors
        self.alphabet_ = vectors.alphabet
