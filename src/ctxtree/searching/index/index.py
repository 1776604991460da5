"""SequenceIndex."""

from typing import Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.checks import check_flag
from ctxtree._support.state import State, expect, stored_as
from ctxtree._support.threads import check_n_jobs
from ctxtree._support.types import AlphabetSetting, Column, Sequences
from ctxtree._support.wording import option
from ctxtree.data.dataset import Dataset
from ctxtree.data.settling import fit_alphabet
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.searching.index.searcher import Searcher
from ctxtree.searching.matches import Matches


@stored_as("SequenceIndex")
class SequenceIndex(SequenceEstimator):
    """A database that is indexed once by its contexts, to find the relatives of queries.

    Proteins and DNA, on either strand, are ranked by local alignment. Texts and events are ranked by the
    cosine of their contexts, of which the rare weigh most. Every hit has an E-value.

    Parameters
    ----------
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "events", "tokens", or
        a list of them.
    end : bool or "auto", default="auto"
        Whether the end of a sequence counts as a symbol, as suits event logs. It is refused for molecules.
        With "auto" it does if X is the Dataset of an event log.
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
        self, *, alphabet: AlphabetSetting = "auto", end: bool | str = "auto", n_jobs: int | None = -1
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
        items = fit_alphabet(X, self.alphabet, end=self.end)
        labels = X.labels if y is None and isinstance(X, Dataset) else y
        if labels is not None and len(labels) != len(items):
            raise InputError(f"there are {len(items)} sequences, but {len(labels)} labels")
        self._searcher = Searcher.of(items, self.n_jobs, None if labels is None else list(labels))
        self.alphabet_ = self._searcher.alphabet
        return self

    def search(
        self,
        queries: Sequences | None = None,
        top: int = 10,
        *,
        evalue: float | None = None,
        exclude_self: bool = False,
    ) -> Matches:
        """Find the best hits of each query.

        Parameters
        ----------
        queries : collection of sequences, optional
            What to look for. By default, each item of the database.
        top : int, default=10
            The most hits for each query.
        evalue : float, optional
            Hits with a greater E-value are left out. By default it is 10 for proteins and DNA, and there is
            no limit for texts and events.
        exclude_self : bool, default=False
            Whether to leave out the hit of query i to item i, where the queries are the database.

        Returns
        -------
        Matches
            As from `search`, with `evalues`, and `alignments` for proteins and DNA. Where a query has fewer
            hits, the rest have the index -1.
        """
        check_is_fitted(self)
        searcher = self._searcher
        items = None if queries is None else searcher.read(queries)
        own_items = None
        if check_flag("exclude_self", exclude_self):
            if items is not None and len(items) != len(searcher):
                raise InputError(
                    f"{option('exclude_self', True)} is for a collection searched against itself, but "
                    f"there are {len(items):,} queries and {len(searcher):,} items"
                )
            own_items = np.arange(len(searcher))
        return searcher.search(items, top, evalue, own_items, self.n_jobs)

    def _state(self) -> State:
        return {"searcher": self._searcher}

    def _restore(self, state: State) -> None:
        check_n_jobs(self.n_jobs)
        expect(isinstance(state["searcher"], Searcher), "it has no index")
        self._searcher = state["searcher"]
        self.alphabet_ = self._searcher.alphabet
