"""The index of texts or events, as it is searched and stored."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Flags
from ctxtree._support.checks import check_integer
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.types import Sequences
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.searching.index.hits import Hits, stored_lists
from ctxtree.searching.texts.cosine_index import CosineIndex
from ctxtree.searching.texts.text_index import TextIndex


@stored_as("WeighingIndex")
@dataclass(frozen=True, eq=False)
class WeighingIndex:
    """A file holds only the items. Their lists are many times as large, and are quickly made again."""

    ranker: TextIndex | CosineIndex

    @classmethod
    def of(cls, items: Encoded, n_jobs: int | None = None) -> Self:
        """Most of the work is one sort, which uses one thread."""
        return cls(TextIndex.of(items))

    def __len__(self) -> int:
        return len(self.ranker)

    @property
    def alphabet(self) -> Alphabet:
        return self.ranker.alphabet

    def read(self, X: Sequences) -> Encoded:
        return self.ranker.read(X)

    def hits(self, query: Encoded, top: int, hidden: Flags | None = None) -> Hits:
        """Items that are `hidden` are passed over."""
        return Hits(*self.ranker.ranking(query, top, hidden))

    def own_hits(self, item: int, top: int, hidden: Flags | None = None) -> Hits:
        """Those of an indexed item."""
        return Hits(*self.ranker.own_ranking(item, top, hidden))

    def has_as(self, item: int, query: Encoded) -> bool:
        """Whether this item is the query, which may have an alphabet of its own."""
        if not isinstance(self.ranker, TextIndex):  # the other keeps no items
            return False
        own = self.ranker.items.slice(item, item + 1)
        return own.alphabet.decode(own.codes) == query.alphabet.decode(query.codes)

    def _state(self) -> State:
        if isinstance(self.ranker, TextIndex):
            return {"items": self.ranker.items}
        keys = "vectors", "bounds", "places", "values", "n_items"
        return {key: getattr(self.ranker, key) for key in keys}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        if "items" in state:
            items = state["items"]
            expect(isinstance(items, Encoded) and not items.alphabet.traits.molecular, "it has no texts")
            return cls.of(items)
        [cells] = state["vectors"].vocabularies
        n_items = check_integer("n_items", state["n_items"], 1, 2**31)
        expect(n_items == cells.n_items, "its lists do not match its cells")
        bounds, places = stored_lists(state, cells, n_items)
        values = stored_array(state["values"], np.float32, places.shape, 0, 2)
        return cls(CosineIndex(state["vectors"], bounds, places, values, n_items))
