"""The index of texts or events: the cosine of tf-idf vectors, summed over the lists of a query's cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Flags, Floats, Indices, gather_runs, sums_by
from ctxtree._support.checks import check_integer
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.types import Sequences
from ctxtree.counting.typography import is_prose, plain_text, plain_text_like
from ctxtree.data.alphabet import Alphabet, Encoded, gathered
from ctxtree.decisions.ranks import ExponentialTail, count_as_high
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.searching.index.hits import Hits, stored_lists

_WORDS = Part(((1,),), every_depth=True, words="letters", idf=1.0, context_weights=(1.0, 0.3))
_STEPS = Part(((1, 2, 3),), every_depth=True, idf=1.0)
_FEWEST_SPACES = 4  # in an item of the usual length, for it to be read as words
_PROBED_SYMBOLS = 2**20

# The tail is fitted to so many of the best cosines, but for the first few, which may be true relatives.
_TAIL = 200
_FEWEST_IN_TAIL = 8
_ONE_RELATIVE_IN = 20
_FEWEST_RELATIVES = 2
_LEAST_SPREAD = 0.05  # as a share of the lowest score in the tail


@stored_as("WeighingIndex")
@dataclass(frozen=True, eq=False)
class WeighingIndex:
    """Cell c is in the items `places[bounds[c]:bounds[c + 1]]`, with those `values`."""

    vectors: Vectors
    bounds: Indices
    places: Codes
    values: Array
    n_items: int

    @classmethod
    def of(cls, items: Encoded, n_jobs: int | None) -> Self:
        by_words = _has_words(items)
        items = plain_text(items) if by_words else items
        vectors = Vectors.of([_WORDS if by_words else _STEPS], items, 2**31 - 1, n_jobs)
        lists = vectors.whole_matrix(items, n_jobs).tocsc()
        return cls(
            vectors, lists.indptr.astype(np.int64), lists.indices.astype(np.int32), lists.data, len(items)
        )

    def __len__(self) -> int:
        return self.n_items

    @property
    def alphabet(self) -> Alphabet:
        return self.vectors.alphabet

    def read(self, X: Sequences) -> Encoded:
        if self.vectors.vocabularies[0].part.words:
            return plain_text_like(gathered(X, "queries"), self.alphabet)
        return self.alphabet.encode(X, "queries")

    def hits(self, query: Encoded, top: int, hidden: Flags | None = None) -> Hits:
        """Items that are `hidden` are passed over."""
        cells = self.vectors.rows(0, self.vectors.vocabularies[0].reader.stream(query))
        entries, bounds = gather_runs(self.bounds, cells.columns.astype(np.int64))
        cosines = sums_by(
            self.places[entries],
            self.values[entries] * np.repeat(cells.values.astype(float), np.diff(bounds)),
            len(self),
        )
        if hidden is not None:
            cosines[hidden] = 0
        items = np.flatnonzero(cosines)
        kept = max(top, _TAIL)
        if len(items) > kept:
            items = items[cosines[items] >= np.partition(cosines[items], -kept)[-kept]]
        items = items[np.argsort(-cosines[items], kind="stable")]
        return Hits.best(items, np.maximum(1 - cosines[items], 0).round(6), _log_evalues(cosines[items]), top)

    def _state(self) -> State:
        return {
            "vectors": self.vectors,
            "bounds": self.bounds,
            "places": self.places,
            "values": self.values,
            "n_items": self.n_items,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        [cells] = state["vectors"].vocabularies
        n_items = check_integer("n_items", state["n_items"], 1, 2**31)
        expect(n_items == cells.n_items, "its lists do not match its cells")
        bounds, places = stored_lists(state, cells, n_items)
        return cls(
            state["vectors"],
            bounds,
            places,
            stored_array(state["values"], np.float32, places.shape, 0, 2),
            n_items,
        )


def _has_words(items: Encoded) -> bool:
    """Scripts without spaces, and strings such as names, are read by their characters."""
    if not is_prose(items.alphabet):
        return False
    share_of_spaces = np.mean(items.codes[:_PROBED_SYMBOLS] == items.alphabet.code_of.get(" "))
    return bool(share_of_spaces * np.median(items.lengths) >= _FEWEST_SPACES)


def _log_evalues(cosines: Floats) -> Floats:
    """From an exponential tail, fitted to the roots of the lesser of the best cosines, which descend.

    With too few to fit one, an E-value is just the number of items that did as well.
    """
    roots = np.sqrt(cosines)
    log_ranks = np.log(count_as_high(cosines, cosines))
    last = min(len(roots), _TAIL) - 1
    if last < _FEWEST_IN_TAIL:
        return np.asarray(log_ranks)
    first = max(_FEWEST_RELATIVES, last // _ONE_RELATIVE_IN)
    spread = max((roots[first] - roots[last]) / np.log((last + 1) / (first + 1)), _LEAST_SPREAD * roots[last])
    spread *= 1 + 2 / np.sqrt(first)  # it is estimated from few
    tail = ExponentialTail(start=roots[first], log_rate=log_ranks[first], spread=spread)
    return np.where(roots > tail.start, tail.log_rates(roots), log_ranks)
