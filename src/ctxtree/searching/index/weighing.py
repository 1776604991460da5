"""The index of texts or events: the cosine of tf-idf vectors, summed over the lists of a query's cells."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Flags, Floats, Indices, gather_runs, sums_by
from ctxtree._support.checks import check_integer
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.counting.typography import is_prose, plain_text, plain_text_like
from ctxtree.data.alphabet import Alphabet, Encoded, gathered
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.searching.index.hits import Hits, stored_lists

_WORDS = Part(((1,),), every_depth=True, words="letters", idf=1.0, context_weights=(1.0, 0.3))
_STEPS = Part(((1, 2, 3),), every_depth=True, idf=1.0)
_TAIL, _FEWEST_IN_TAIL = 200, 8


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
        # Scripts without spaces, and strings such as names, are read by their characters.
        by_words = (
            is_prose(items.alphabet)
            and np.mean(items.codes[: 2**20] == items.alphabet.code_of.get(" ")) * np.median(items.lengths)
            >= 4
        )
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

    def read(self, X: Any) -> Encoded:
        if self.vectors.vocabularies[0].part.words:
            return plain_text_like(gathered(X, "queries"), self.alphabet)
        return self.alphabet.encode(X, "queries")

    def hits(self, query: Encoded, top: int, hidden: Flags | None = None) -> Hits:
        """Items that are `hidden` are passed over."""
        own = self.vectors.rows(0, self.vectors.vocabularies[0].reader.stream(query))
        entries, bounds = gather_runs(self.bounds, own.columns.astype(np.int64))
        cosines = sums_by(
            self.places[entries],
            self.values[entries] * np.repeat(own.values.astype(float), np.diff(bounds)),
            len(self),
        )
        items = np.flatnonzero(cosines if hidden is None else cosines * ~hidden)
        if len(items) > (kept := max(top, _TAIL)):
            items = items[cosines[items] >= np.partition(cosines[items], -kept)[-kept]]
        items = items[np.argsort(-cosines[items], kind="stable")]
        return Hits.best(items, np.maximum(1 - cosines[items], 0).round(6), _log_evalues(cosines[items]), top)

    def _state(self) -> State:
        return {name: getattr(self, name) for name in ("vectors", "bounds", "places", "values", "n_items")}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        [cells], n_items = state["vectors"].vocabularies, check_integer("n_items", state["n_items"], 1, 2**31)
        expect(n_items == cells.n_items, "its lists do not match its cells")
        bounds, places = stored_lists(state, cells, n_items)
        return cls(
            state["vectors"],
            bounds,
            places,
            stored_array(state["values"], np.float32, places.shape, 0, 2),
            n_items,
        )


def _log_evalues(cosines: Floats) -> Floats:
    """From an exponential tail, fitted to the roots of the lesser of the best cosines, which descend.

    With too few to fit one, an E-value is just the number of items that did as well.
    """
    roots, log_ranks = np.sqrt(cosines), np.log(np.searchsorted(-cosines, -cosines, side="right"))
    last = min(len(roots), _TAIL) - 1
    if last < _FEWEST_IN_TAIL:
        return np.asarray(log_ranks)
    first = max(2, last // 20)  # those before it may be true relatives
    spread = max((roots[first] - roots[last]) / np.log((last + 1) / (first + 1)), 0.05 * roots[last])
    spread *= 1 + 2 / np.sqrt(first)  # it is estimated from few
    return np.where(roots > roots[first], log_ranks[first] - (roots - roots[first]) / spread, log_ranks)
