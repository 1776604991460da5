"""The centred cosine of tf-idf vectors, which suits short texts."""

import numpy as np
from sklearn.preprocessing import normalize

from ctxtree._support.arrays import Floats
from ctxtree._support.limits import require_memory
from ctxtree._support.types import Seed, SparseMatrix
from ctxtree.counting.typography import plain_text, plain_text_like, require_characters
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.distances.centring import are_copies, centre, centre_new
from ctxtree.distances.metric import Metric, Reading, Resampler, StandIn
from ctxtree.features.parts import Part
from ctxtree.features.products import inner_products
from ctxtree.features.vectors import Vectors
from ctxtree.kernel.overlap import TreeOverlapKernel

_PARTS = [Part(((1,),), every_depth=True, words="letters", idf=1.5), Part(((1, 2, 3, 4),), idf=1.5)]
_MOST_CELLS = 2**22
_BYTES_A_PAIR = 32
_MOST_RESAMPLED = 1000  # texts
_OVERLAP = 5  # cells of characters overlap, so a draw of one varies as much as so many would together
_FEWEST_TO_PRUNE = 8  # texts; from here on, a cell that one text has is dropped


class TfidfMetric(Metric[Reading, Encoded]):
    setting = None
    by_pairs = False

    def read(self, estimator: Reading, X: Items | Encoded, alphabet: Alphabet, n_jobs: int | None) -> Encoded:
        require_characters("tfidf", alphabet)
        return plain_text(alphabet.encode(X))

    def refuse_short(self, estimator: Reading, items: Encoded) -> None:
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")

    def whole_matrix(self, estimator: Reading, items: Encoded, n_jobs: int | None) -> Floats:
        require_memory(_BYTES_A_PAIR * len(items) ** 2, f"tf-idf among {len(items):,} texts", "use fewer")
        # Copies would resemble each other so much that centring pushed them away from everything else.
        distinct, copy_of = items.distinct()
        distances = centre(_root_cosines(_fitted(items.take(distinct), n_jobs)[1]))
        return distances if len(distinct) == len(items) else distances[np.ix_(copy_of, copy_of)]

    def to_new(
        self, estimator: Reading, known: Encoded, X: Items | Encoded, random_state: Seed, n_jobs: int | None
    ) -> Floats:
        new = plain_text_like(X, known.alphabet)
        self.refuse_short(estimator, new)
        distinct, copy_of = known.distinct()
        vectors, matrix = _fitted(known.take(distinct), n_jobs)
        across = (_unit(vectors.whole_matrix(new, n_jobs)) @ matrix.T).toarray()
        distances = centre_new(
            _root_cosines(matrix), 2 * np.sqrt(across, dtype=np.float64), np.ones(len(new))
        )
        return np.where(are_copies(known, new), 0.0, distances[:, copy_of])

    def resampler(self, items: Encoded, n_jobs: int | None) -> Resampler | None:
        if len(items) > _MOST_RESAMPLED:
            return None
        distinct, copy_of = items.distinct()
        matrix = _fitted(items.take(distinct), n_jobs)[1]

        def replicate(random: np.random.Generator) -> Floats:
            drawn = matrix.copy()
            drawn.data *= np.sqrt(random.poisson(1 / _OVERLAP, matrix.shape[1]))[drawn.indices]
            drawn.eliminate_zeros()
            return centre(_root_cosines(_unit(drawn)))[np.ix_(copy_of, copy_of)]

        return replicate

    def stand_in(self, estimator: Reading) -> StandIn:
        return StandIn(TreeOverlapKernel(depth=4, start="pad"), centre=True)


def _fitted(items: Encoded, n_jobs: int | None) -> tuple[Vectors, SparseMatrix]:
    """A cell that one item has says nothing of any pair, unless the items are very few."""
    whole = Vectors.of(_PARTS, items, _MOST_CELLS, n_jobs).vocabularies
    fewest_texts = 2 if len(items) >= _FEWEST_TO_PRUNE else 1
    vectors = Vectors([cells.take(np.flatnonzero(cells.n_holders >= fewest_texts)) for cells in whole])
    return vectors, _unit(vectors.whole_matrix(items, n_jobs))


def _unit(matrix: SparseMatrix) -> SparseMatrix:
    return normalize(matrix) if matrix.shape[1] else matrix


def _root_cosines(matrix: SparseMatrix) -> Floats:
    """Their roots, or a few pairs of near copies would outweigh all else."""
    cosines = np.sqrt(inner_products(matrix))
    np.fill_diagonal(cosines, 1)
    return cosines
