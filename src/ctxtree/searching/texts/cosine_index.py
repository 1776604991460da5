"""The index of texts in earlier files: the cosine of tf-idf vectors. It lacks the texts to be made anew."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ctxtree._support.arrays import Array, Codes, Flags, Indices, bounds_of, gather_runs, owners_of, sums_by
from ctxtree._support.types import Sequences
from ctxtree.counting.typography import plain_text_like
from ctxtree.data.alphabet import Alphabet, Encoded, gathered
from ctxtree.features.vectors import Vectors
from ctxtree.searching.texts.chance import tail_log_evalues
from ctxtree.searching.texts.text_index import Ranking


@dataclass(frozen=True, eq=False)
class CosineIndex:
    """Cell c is in the items `places[bounds[c]:bounds[c + 1]]`, with those `values`."""

    vectors: Vectors
    bounds: Indices
    places: Codes
    values: Array
    n_items: int

    def __len__(self) -> int:
        return self.n_items

    @property
    def alphabet(self) -> Alphabet:
        return self.vectors.alphabet

    def read(self, X: Sequences) -> Encoded:
        if self.vectors.vocabularies[0].part.words:
            return plain_text_like(gathered(X, "queries"), self.alphabet)
        return self.alphabet.encode(X, "queries")

    def ranking(self, query: Encoded, top: int, hidden: Flags | None) -> Ranking:
        cells = self.vectors.rows(0, self.vectors.vocabularies[0].reader.stream(query))
        return self._ranking(cells.columns.astype(np.int64), cells.values, top, hidden)

    def own_ranking(self, item: int, top: int, hidden: Flags | None) -> Ranking:
        entries, cells, bounds = self._by_item
        own = slice(bounds[item], bounds[item + 1])
        return self._ranking(cells[own], self.values[entries[own]], top, hidden)

    @cached_property
    def _by_item(self) -> tuple[Indices, Indices, Indices]:
        entries = np.argsort(self.places, kind="stable")
        bounds = bounds_of(np.bincount(self.places, minlength=len(self)))
        return entries, owners_of(self.bounds)[entries], bounds

    def _ranking(self, cells: Indices, values: Array, top: int, hidden: Flags | None) -> Ranking:
        entries, bounds = gather_runs(self.bounds, cells)
        products = self.values[entries] * np.repeat(values.astype(float), np.diff(bounds))
        cosines = sums_by(self.places[entries], products, len(self))
        if hidden is not None:
            cosines[hidden] = 0
        items = np.flatnonzero(cosines)
        items = items[np.argsort(-cosines[items], kind="stable")]
        log_evalues = tail_log_evalues(cosines[items], len(self))
        return items[:top], np.maximum(1 - cosines[items[:top]], 0).round(6), log_evalues[:top]
