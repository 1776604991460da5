"""An index of any kind of data, with the names of its items. It needs no scikit-learn."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Indices
from ctxtree._support.checks import check_integer, check_number
from ctxtree._support.limits import require_memory
from ctxtree._support.state import State, expect, stored_as
from ctxtree._support.threads import check_n_jobs, map_threads
from ctxtree._support.types import Sequences
from ctxtree._support.wording import option
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.errors import InputError
from ctxtree.searching.index.aligning import AligningIndex
from ctxtree.searching.index.hits import Hits
from ctxtree.searching.index.layout import laid_out
from ctxtree.searching.index.molecules.batch import Request
from ctxtree.searching.index.molecules.index import MoleculeIndex
from ctxtree.searching.index.molecules.search import search_molecules
from ctxtree.searching.index.weighing import WeighingIndex
from ctxtree.searching.matches import Matches, MatchesWithLoci
from ctxtree.searching.own_hits import own_first, without_own

Index = MoleculeIndex | WeighingIndex
MOLECULE_EVALUE = 10.0  # BLAST's default
_BYTES_A_HIT = 400


@stored_as("Searcher")
@dataclass(frozen=True, eq=False)
class Searcher:
    index: Index
    ids: list[object] | None
    labels: list[object] | None

    @classmethod
    def of(cls, items: Encoded, n_jobs: int | None = -1, labels: list[object] | None = None) -> Self:
        check_n_jobs(n_jobs)
        if items.alphabet.traits.molecular:  # an empty text just never matches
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
        *,
        every_locus: bool = False,
    ) -> Matches:
        """With no queries, the items are. Query i passes over `own_items[i]`, unless that is -1."""
        index = self.index
        top = min(check_integer("top", top, 1), len(self))
        if evalue is None:
            evalue = MOLECULE_EVALUE if isinstance(index, MoleculeIndex) else np.inf
        elif evalue != np.inf:
            evalue = check_number("evalue", evalue, 0, exclusive=True)
        n_hits = top * len(self if queries is None else queries)
        require_memory(_BYTES_A_HIT * n_hits, f"keeping {n_hits:,} hits", f"lower {option('top')}")
        if isinstance(index, MoleculeIndex):
            request = Request(top, evalue, int(index.lengths.sum()), every_locus)
            found = self._aligned(index, queries, request, own_items, n_jobs)
        else:
            found = self._weighed(index, queries, top, evalue, own_items, n_jobs)
        if own_items is not None:
            return found
        namesakes = self._namesakes(queries)

        def is_copy(row: int, item: int) -> bool:
            if isinstance(index, MoleculeIndex):  # where a perfect hit may be longer than the query
                return np.array_equal(index.symbols_of(namesakes[row]), index.symbols_of(item))
            return queries is None or index.has_as(namesakes[row], queries.slice(row, row + 1))

        return own_first(found, namesakes, is_copy, self.ids, self.labels)

    def _aligned(
        self,
        index: MoleculeIndex,
        queries: Encoded | None,
        request: Request,
        own_items: Indices | None,
        n_jobs: int | None,
    ) -> Matches:
        symbols, starts = (index.symbols, index.starts) if queries is None else laid_out(queries)
        top = request.top
        if own_items is not None:
            request = request._replace(top=top + 1)
        table = search_molecules(index, symbols, starts, request, n_jobs)
        found = Matches.of(
            table.indices, table.distances, self.ids, self.labels, table.evalues, table.alignments
        )
        if request.every_locus:
            found = MatchesWithLoci(**vars(found), further=table.further)
        return found if own_items is None else without_own(found, own_items, top)

    def _namesakes(self, queries: Encoded | None) -> Indices:
        """For each query, the item that may be the same record, or -1."""
        if queries is None:
            return np.arange(len(self))
        if queries.ids is None or self.ids is None:
            return np.arange(len(self)) if len(queries) == len(self) else np.full(len(queries), -1)
        item_of = {name: item for item, name in enumerate(self.ids)}
        return np.array([item_of.get(name, -1) for name in queries.ids], np.int64)

    def _weighed(
        self,
        index: WeighingIndex,
        queries: Encoded | None,
        top: int,
        evalue: float,
        own_items: Indices | None,
        n_jobs: int | None,
    ) -> Matches:
        def hits_of(row: int) -> Hits:
            hidden = None
            if own_items is not None and own_items[row] >= 0:
                hidden = np.zeros(len(self), np.bool_)
                hidden[own_items[row]] = True
            if queries is None:
                return index.own_hits(row, top, hidden)
            return index.hits(queries.slice(row, row + 1), top, hidden)

        indices = np.full((len(self if queries is None else queries), top), -1)
        values = np.full(indices.shape, np.nan)
        evalues = np.full(values.shape, np.inf)
        with progress.task("Searching", len(indices)) as advance:
            for row, hits in enumerate(map_threads(hits_of, range(len(indices)), n_jobs)):
                of_hits = np.exp(hits.log_evalues)
                is_kept = of_hits <= evalue
                place = row, slice(is_kept.sum())
                indices[place] = hits.items[is_kept]
                values[place] = hits.distances[is_kept]
                evalues[place] = of_hits[is_kept]
                advance(1)
        return Matches.of(indices, values, self.ids, self.labels, evalues)

    def _state(self) -> State:
        return {"index": self.index, "ids": self.ids, "labels": self.labels}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        index = state["index"]
        if isinstance(index, AligningIndex):  # as earlier formats have it
            index = MoleculeIndex.of_stream(index.alphabet, index.symbols, index.starts, n_jobs=1)
        expect(isinstance(index, Index), "it has no index")
        for names in (state["ids"], state["labels"]):
            expect(names is None or len(names) == len(index), "its ids do not match its items")
        return cls(index, state["ids"], state["labels"])


def _index_for(items: Encoded, n_jobs: int | None) -> Index:
    if not items.alphabet.traits.molecular:
        return WeighingIndex.of(items, n_jobs)
    if items.alphabet.end:
        raise InputError(f"{option('end', True)} does not apply to an index of DNA or proteins, which aligns")
    return MoleculeIndex.of(items, n_jobs)
