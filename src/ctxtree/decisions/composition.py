"""How far an item's composition lies from that of a class. It knows nothing of what tells classes apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices, owners_of
from ctxtree._support.checks import check_number
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.data.alphabet import Encoded
from ctxtree.features.vectors import Vectors

_MOST_SYMBOLS = 20_000  # of an item; they settle the frequencies of a few hundred cells
_PSEUDOCOUNT = 0.5  # spread over the cells, so that a rare cell does not dominate the distance


@stored_as("Compositions")
@dataclass(frozen=True, eq=False)
class Compositions:
    """The mean frequencies of the commonest short cells in each class. The last column is all the others."""

    vectors: Vectors
    means: Floats
    typical_size: float

    def excess(self, items: Encoded, classes: Indices, n_jobs: int | None) -> Floats:
        """How far each item lies from the mean of one class."""
        frequencies, sizes = cell_frequencies(self.vectors, items, n_jobs)
        return self.excess_over(self.means[classes], frequencies, sizes)

    def excess_over(self, means: Floats, frequencies: Floats, sizes: Floats) -> Floats:
        """A chi-squared distance, less what sampling alone would add. That of a short item is shrunk."""
        weights = 1 / (self.means.mean(axis=0) + _PSEUDOCOUNT / frequencies.shape[1])
        sampling_noise = means * (1 - means) / sizes[:, None]
        distances = ((frequencies - means) ** 2 - sampling_noise) @ weights
        return np.asarray(distances * np.minimum(sizes / self.typical_size, 1))

    def _state(self) -> State:
        return {"vectors": self.vectors, "means": self.means, "typical_size": self.typical_size}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        vectors = state["vectors"]
        expect(isinstance(vectors, Vectors), "it has no cells")
        means = stored_array(state["means"], np.float64, (None, vectors.n_columns + 1), 0, 1.001)
        return cls(vectors, means, check_number("size", state["typical_size"], 1))


def counted_part(items: Encoded) -> Encoded:
    return items.beginnings(_MOST_SYMBOLS)


def cell_frequencies(vectors: Vectors, items: Encoded, n_jobs: int | None) -> tuple[Floats, Floats]:
    """A row of frequencies for each item, and its number of windows."""
    [cells] = vectors.vocabularies

    def counted(block: Encoded) -> Floats:
        tally = cells.tally(cells.reader.stream(block))
        counts = np.zeros((len(block), len(cells) + 1))
        counts[owners_of(tally.bounds), tally.columns] = tally.counts
        counts[:, -1] = tally.n_unknown
        return counts

    counts = np.concatenate(list(vectors.by_block(counted, counted_part(items), n_jobs)))
    sizes = np.maximum(counts.sum(axis=1), 1)
    return counts / sizes[:, None], sizes
