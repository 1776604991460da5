"""How far an item's composition lies from that of a class. It knows nothing of what tells classes apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ctxtree._support.arrays import Floats, Indices, row_sums_by
from ctxtree._support.checks import check_number
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.data.alphabet import Encoded
from ctxtree.data.splits import sample_rows
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.training.problem import Problem

_MOST_CELLS, _MOST_ITEMS, _MOST_SYMBOLS = 400, 3000, 20_000


@stored_as("Compositions")
@dataclass(frozen=True, eq=False)
class Compositions:
    """The mean frequencies of the commonest short cells in each class. The last column is all the others."""

    vectors: Vectors
    means: Floats
    typical_size: float

    @classmethod
    def of(cls, problem: Problem, both_strands: bool, tested: Indices, given: Indices) -> tuple[Self, Floats]:
        """And the excess of each tested item over the class that it was given, without its own group."""
        rows = np.union1d(tested, sample_rows(problem.classes, _MOST_ITEMS, problem.random()))
        items, classes = problem.items.take(rows).beginnings(_MOST_SYMBOLS), problem.classes[rows]
        depth = (
            2
            if len(items.alphabet) <= 6
            else 0
            if items.alphabet.traits.molecular or len(items.alphabet) > 500
            else 1
        )
        part = Part((tuple(range(1, depth + 1)),), both_strands=both_strands, values="counts", norm="none")
        vectors = Vectors.of([part], items, _MOST_CELLS, None)
        shares, sizes = _shares(vectors, items, problem.n_jobs)
        sums, counts = row_sums_by(classes, shares), np.bincount(classes)
        whole = cls(vectors, sums / counts[:, None], float(np.median(sizes)))
        places = np.searchsorted(rows, tested)
        cells = np.unique(problem.groups[rows] * len(counts) + classes, return_inverse=True)[1]
        is_own = classes[places] == given
        left = counts[given] - is_own * np.bincount(cells)[cells[places]]
        means = (sums[given] - is_own[:, None] * row_sums_by(cells, shares)[cells[places]]) / np.maximum(
            left, 1
        )[:, None]
        means[left == 0] = whole.means.mean(axis=0)
        return whole, whole._excess(shares[places], sizes[places], means)

    def excess(self, items: Encoded, given: Indices, n_jobs: int | None) -> Floats:
        return self._excess(
            *_shares(self.vectors, items.beginnings(_MOST_SYMBOLS), n_jobs), self.means[given]
        )

    def _excess(self, shares: Floats, sizes: Floats, means: Floats) -> Floats:
        """A chi-squared distance, less what sampling alone would add. That of a short item is shrunk."""
        weights = 1 / (self.means.mean(axis=0) + 0.5 / shares.shape[1])
        distances = ((shares - means) ** 2 - means * (1 - means) / sizes[:, None]) @ weights
        return np.asarray(distances * np.minimum(sizes / self.typical_size, 1))

    def _state(self) -> State:
        return {name: getattr(self, name) for name in ("vectors", "means", "typical_size")}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        expect(isinstance(vectors := state["vectors"], Vectors), "it has no cells")
        means = stored_array(state["means"], np.float64, (None, vectors.n_columns + 1), 0, 1.001)
        return cls(vectors, means, check_number("size", state["typical_size"], 1))


def _shares(vectors: Vectors, items: Encoded, n_jobs: int | None) -> tuple[Floats, Floats]:
    [cells] = vectors.vocabularies

    def counted(block: Encoded) -> Floats:
        tally = cells.tally(cells.reader.stream(block))
        known = sparse.csr_array((tally.counts, tally.columns, tally.bounds), (len(block), len(cells)))
        return np.column_stack([known.toarray(), tally.n_unknown]).astype(np.float64)

    counts = np.concatenate(list(vectors.by_block(counted, items, n_jobs)))
    sizes = np.maximum(counts.sum(axis=1), 1)
    return counts / sizes[:, None], sizes
