"""An index of any kind of data, with the names of its items. It needs no scikit-learn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.limits import require_memory
from ctxtree._support.state import State, expect
from ctxtree._support.threads import map_threads
from ctxtree._support.types import Sequences
from ctxtree._support.wording import option
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.errors import InputError
from ctxtree.searching.index.aligning import AligningIndex
from ctxtree.searching.index.hits import Hits
from ctxtree.searching.index.weighing import WeighingIndex
from ctxtree.searching.matches import Matches, no_alignments

Index = AligningIndex | WeighingIndex
MOLECULE_EVALUE = 10.0  # BLAST's default
_BYTES_A_HIT = 140


class DatabaseSize(NamedTuple):
    """Of the whole database, for the E-values of an index that holds a part of it."""

    n_items: int
    n_symbols: int


@dataclass(frozen=True, eq=False)
class Searcher:
    index: Index
    ids: list[object] | None
    labels: list[object] | None

    @classmethod
    def of(cls, items: Encoded, n_jobs: int | None = -1, labels: list[object] | None = None) -> Self:
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
        with progress.task("Indexing"):
            index = _index_for(items, n_jobs)
        return cls(index, None if items.ids is None else list(items.ids), labels)

    def __len__(self) -> int:
        return len(self.index)

    @property
    def alphabet(self) -> Alphabet:
        return self.index.alphabet

    def read(self, queries: Sequences) -> Encoded:
        """As `search` takes them."""
        return self.index.read(queries)

    def search(
        self,
        queries: Encoded | None,
        top: int = 10,
        evalue: float | None = None,
        own_items: Indices | None = None,
        n_jobs: int | None = -1,
        database_size: DatabaseSize | tuple[int, int] | None = None,
    ) -> Matches:
        """With no queries, the items themselves are. Query i passes over item `own_items[i]`, unless that is -1."""
        top = min(check_integer("top", top, 1), len(self))
        if queries is None:
            index = self.index
            kept = index.symbols != len(self.alphabet) + 1
            codes = index.symbols[kept].astype(np.int32)
            codes[codes == len(self.alphabet)] = -1
            bounds = index.starts - np.arange(len(index.starts))
            queries = Encoded(self.alphabet, codes, bounds, np.arange(len(bounds)))
        refuse_short(queries, counted_positions(queries, 0, "pad"), "pad")
        n_hits = top * len(queries)
        require_memory(_BYTES_A_HIT * n_hits, f"keeping {n_hits:,} hits", f"lower {option('top')}")
        is_molecular = self.alphabet.traits.molecular
        if evalue is None:
            evalue = MOLECULE_EVALUE if is_molecular else np.inf
        scale = 1 if database_size is None else database_size[0] / len(self)
        indices = np.full((len(queries), top), -1)
        values = np.full(indices.shape, np.nan)
        evalues = np.full(values.shape, np.inf)
        with progress.task("Searching", len(queries)) as advance:
            for row, hits in enumerate(self._each(queries, top, own_items, n_jobs)):
                kept = np.exp(hits.log_evalues) * scale <= evalue
                place = row, slice(kept.sum())
                indices[place] = hits.items[kept]
                values[place] = hits.distances[kept]
                evalues[place] = np.exp(hits.log_evalues[kept]) * scale
                advance(1)
        alignments = no_alignments(indices.shape) if is_molecular else None
        return Matches.of(indices, values, self.ids, self.labels, evalues, alignments)

    def _each(
        self, queries: Encoded, top: int, own_items: Indices | None, n_jobs: int | None
    ) -> Iterator[Hits]:
        def hits_of(row: int) -> Hits:
            hidden = None if own_items is None else np.arange(len(self)) == own_items[row]
            return self.index.hits(queries.slice(row, row + 1), top, hidden)

        return map_threads(hits_of, range(len(queries)), n_jobs)

    def state(self) -> State:
        """That of a stored SequenceIndex."""
        return {"index": self.index, "ids": self.ids, "labels": self.labels}

    @classmethod
    def from_state(cls, state: State) -> Self:
        index = state["index"]
        expect(isinstance(index, Index), "it has no index")
        for names in (state["ids"], state["labels"]):
            expect(names is None or len(names) == len(index), "its ids do not match its items")
        return cls(index, state["ids"], state["labels"])


def _index_for(items: Encoded, n_jobs: int | None) -> Index:
    if not items.alphabet.traits.molecular:
        return WeighingIndex.of(items, n_jobs)
    if items.alphabet.end:
        raise InputError(f"{option('end', True)} does not apply to an index of DNA or proteins, which aligns")
    return AligningIndex.of(items, n_jobs)
