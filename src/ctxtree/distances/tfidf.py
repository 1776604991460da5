"""The centred cosine of tf-idf vectors, which suits short texts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from ctxtree._support.arrays import Floats
from ctxtree._support.limits import require_memory
from ctxtree.counting.typography import plain_text, plain_text_like, require_characters
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.distances.centring import centre, centre_new, differ
from ctxtree.distances.metric import Metric
from ctxtree.features.parts import Part
from ctxtree.features.products import inner_products
from ctxtree.features.vectors import Vectors
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.overlap import TreeOverlapKernel

_PARTS = [Part(((1,),), every_depth=True, words="letters", idf=1.5), Part(((1, 2, 3, 4),), idf=1.5)]
_MOST_CELLS = 2**22


class TfidfMetric(Metric):
    setting, by_pairs = None, False

    def read(self, estimator: Any, X: Items | Encoded, alphabet: Alphabet, n_jobs: int | None) -> Encoded:
        require_characters("tfidf", alphabet)
        return plain_text(alphabet.encode(X))

    def refuse_short(self, estimator: Any, items: Encoded) -> None:
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")

    def whole_matrix(self, estimator: Any, items: Encoded, n_jobs: int | None) -> Floats:
        require_memory(32 * len(items) ** 2, f"tf-idf among {len(items):,} texts", "use fewer")
        # Copies would resemble each other so much that centring pushed them away from everything else.
        distinct, copy_of = items.distinct()
        distances = centre(_root_cosines(_fitted(items.take(distinct), n_jobs)[1]))
        return distances if len(distinct) == len(items) else distances[np.ix_(copy_of, copy_of)]

    def to_new(
        self, estimator: Any, known: Any, X: Items | Encoded, random_state: Any, n_jobs: int | None
    ) -> Floats:
        self.refuse_short(estimator, new := plain_text_like(X, known.alphabet))
        distinct, copy_of = known.distinct()
        vectors, matrix = _fitted(known.take(distinct), n_jobs)
        across = (_unit(vectors.whole_matrix(new, n_jobs)) @ matrix.T).toarray()
        distances = centre_new(
            _root_cosines(matrix), 2 * np.sqrt(across, dtype=np.float64), np.ones(len(new))
        )
        return np.asarray(distances[:, copy_of] * differ(known, new))

    def resampler(self, items: Encoded, n_jobs: int | None) -> Callable[[np.random.Generator], Floats] | None:
        if len(items) > 1000:
            return None
        distinct, copy_of = items.distinct()
        matrix = _fitted(items.take(distinct), n_jobs)[1]

        def replicate(random: np.random.Generator) -> Floats:
            drawn = matrix.copy()
            # Five cells of characters overlap, so a draw of one varies as much as five would together.
            drawn.data *= np.sqrt(random.poisson(1 / 5, matrix.shape[1]))[drawn.indices]
            drawn.eliminate_zeros()
            return centre(_root_cosines(_unit(drawn)))[np.ix_(copy_of, copy_of)]

        return replicate

    def stand_in(self, estimator: Any) -> tuple[Kernel, bool]:
        return TreeOverlapKernel(depth=4, start="pad"), True


def _fitted(items: Encoded, n_jobs: int | None) -> tuple[Vectors, Any]:
    """A cell that one item has says nothing of any pair, unless the items are very few."""
    whole = Vectors.of(_PARTS, items, _MOST_CELLS, n_jobs).vocabularies
    vectors = Vectors([own.take(np.flatnonzero(own.n_holders > (len(items) >= 8))) for own in whole])
    return vectors, _unit(vectors.whole_matrix(items, n_jobs))


def _unit(matrix: Any) -> Any:
    return normalize(matrix) if matrix.shape[1] else matrix


def _root_cosines(matrix: Any) -> Floats:
    """Their roots, or a few pairs of near copies would outweigh all else."""
    cosines = np.sqrt(inner_products(matrix))
    np.fill_diagonal(cosines, 1)
    return cosines
