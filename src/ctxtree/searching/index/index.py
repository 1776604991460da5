"""SequenceIndex."""

from typing import Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ctxtree._support import progress
from ctxtree._support.checks import check_flag, check_integer
from ctxtree._support.limits import require_memory
from ctxtree._support.state import State, expect, stored_as
from ctxtree._support.threads import check_n_jobs, map_threads
from ctxtree._support.types import AlphabetSetting, Column, Sequences
from ctxtree._support.wording import option
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Encoded
from ctxtree.data.dataset import Dataset
from ctxtree.data.settling import fit_alphabet
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.searching.index.aligning import AligningIndex
from ctxtree.searching.index.weighing import WeighingIndex
from ctxtree.searching.matches import Matches

Index = AligningIndex | WeighingIndex
_BYTES_A_HIT = 40


def _index_for(items: Encoded, n_jobs: int | None) -> Index:
    if not items.alphabet.traits.molecular:
        return WeighingIndex.of(items, n_jobs)
    if items.alphabet.end:
        raise InputError(f"{option('end', True)} does not apply to an index of DNA or proteins, which aligns")
    return AligningIndex.of(items, n_jobs)


@stored_as("SequenceIndex")
class SequenceIndex(SequenceEstimator):
    """A database that is indexed once by its contexts, to find the relatives of queries.

    Proteins and DNA, on either strand, are ranked by local alignment. Texts and events are ranked by the
    cosine of their contexts, of which the rare weigh most. Every hit has an E-value.

    Parameters
    ----------
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "tokens", or a list
        of them.
    end : bool, default=False
        Whether the end of a sequence counts as a symbol, as suits event logs. It is refused for molecules.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.

    Attributes
    ----------
    alphabet_ : Alphabet
        The alphabet that was settled.

    Examples
    --------
    >>> from ctxtree import SequenceIndex
    >>> index = SequenceIndex(alphabet="protein").fit(["MKTAYIAKQRQISFVKSHFSRQ", "GSHMLEDPVDAFQLGHWCNNLE"])
    >>> found = index.search(["HMLEDPVEAFQLGHWCN"], top=1)
    >>> found.indices.tolist(), bool(found.evalues[0, 0] < 1e-6)
    ([[1]], True)
    """

    def __init__(
        self, *, alphabet: AlphabetSetting = "auto", end: bool = False, n_jobs: int | None = -1
    ) -> None:
        self.alphabet = alphabet
        self.end = end
        self.n_jobs = n_jobs

    def fit(self, X: Sequences, y: Column = None) -> Self:
        """Index a database.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : array-like of shape (n_items,), optional
            Labels to give with the hits. A Dataset brings its own.

        Returns
        -------
        self
            The fitted estimator.
        """
        items = fit_alphabet(X, self.alphabet, end=check_flag("end", self.end))
        labels = X.labels if y is None and isinstance(X, Dataset) else y
        if labels is not None and len(labels) != len(items):
            raise InputError(f"there are {len(items)} sequences, but {len(labels)} labels")
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
        with progress.task("Indexing"):
            self._index = _index_for(items, self.n_jobs)
        self._ids = None if items.ids is None else list(items.ids)
        self._labels = None if labels is None else list(labels)
        self.alphabet_ = self._index.alphabet
        return self

    def search(self, queries: Sequences, top: int = 10) -> Matches:
        """Find the best hits of each query.

        Parameters
        ----------
        queries : collection of sequences
            What to look for.
        top : int, default=10
            The most hits for each query.

        Returns
        -------
        Matches
            As from `search`, with `evalues`. Where a query has fewer hits, the rest have the index -1.
        """
        check_is_fitted(self)
        top = min(check_integer("top", top, 1), len(self._index))
        items = self._index.read(queries)
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
        n_hits = top * len(items)
        require_memory(_BYTES_A_HIT * n_hits, f"keeping {n_hits:,} hits", f"lower {option('top')}")
        indices = np.full((len(items), top), -1)
        values = np.full(indices.shape, np.nan)
        evalues = np.full(values.shape, np.inf)
        found = map_threads(
            lambda at: self._index.hits(items.slice(at, at + 1), top), range(len(items)), self.n_jobs
        )
        with progress.task("Searching", len(items)) as advance:
            for row, hits in enumerate(found):
                place = row, slice(len(hits.items))
                indices[place] = hits.items
                values[place] = hits.distances
                evalues[place] = np.exp(hits.log_evalues)
                advance(1)
        return Matches.of(indices, values, self._ids, self._labels, evalues)

    def _state(self) -> State:
        return {"index": self._index, "ids": self._ids, "labels": self._labels}

    def _restore(self, state: State) -> None:
        expect(isinstance(state["index"], Index), "it has no index")
        check_n_jobs(self.n_jobs)
        self._index = state["index"]
        self._ids = state["ids"]
        self._labels = state["labels"]
        self.alphabet_ = self._index.alphabet
        for names in (self._ids, self._labels):
            expect(names is None or len(names) == len(self._index), "its ids do not match its items")
