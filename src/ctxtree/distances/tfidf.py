"""The centred cosine of tf-idf vectors, which suits short texts."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from ctxtree._support.arrays import Floats
from ctxtree._support.limits import require_memory
from ctxtree._support.types import Seed, SparseMatrix
from ctxtree.counting.typography import plain_text, plain_text_like, require_characters
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.scripts import WORDS_A_LETTER
from ctxtree.data.sequences import Items
from ctxtree.distances.centred_tiles import centred_measure
from ctxtree.distances.centring import are_copies, centre, centre_new
from ctxtree.distances.metric import Metric, Reading, Resampler, StandIn
from ctxtree.features.parts import Part
from ctxtree.features.products import inner_products
from ctxtree.features.vectors import Vectors
from ctxtree.kernel.overlap import TreeOverlapKernel
from ctxtree.tiles.blocks import Measure

_PARTS = [Part(((1,),), every_depth=True, words="letters", idf=1.5), Part(((1, 2, 3, 4),), idf=1.5)]
_MOST_CELLS = 2**22
_BYTES_A_PAIR = 32
_MOST_RESAMPLED = 1000  # texts
_OVERLAP = 5  # cells of characters overlap, so a draw of one varies as much as so many would together
_FEWEST_TO_PRUNE = 8  # texts; from here on, a cell that one text has is dropped
_BLOCK_SIZE = 1024

_FEWEST_WORDS = 4  # in a phrase; names of people and places have fewer
_PROBED_TEXTS = 500
_PROBED_LENGTH = 100  # characters of each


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
        distances = distances_among(unit_vectors(items.take(distinct), n_jobs))
        return distances if len(distinct) == len(items) else distances[np.ix_(copy_of, copy_of)]

    def fitted_measure(
        self, estimator: Reading, parts: Sequence[Encoded], n_jobs: int | None, apart: bool = False
    ) -> Measure:
        """The weights of the cells come from all the collections together."""
        items = reduce(Encoded.followed_by, parts)
        items = items.take(items.distinct()[0])
        return centred_measure(_Similarity(_vectors_of(items, n_jobs)), items, apart, n_jobs)

    def to_new(
        self, estimator: Reading, known: Encoded, X: Items | Encoded, random_state: Seed, n_jobs: int | None
    ) -> Floats:
        new = plain_text_like(X, known.alphabet)
        self.refuse_short(estimator, new)
        distinct, copy_of = known.distinct()
        texts = known.take(distinct)
        vectors = _vectors_of(texts, n_jobs)
        matrix = unit_rows(vectors.whole_matrix(texts, n_jobs))
        across = (unit_rows(vectors.whole_matrix(new, n_jobs)) @ matrix.T).toarray()
        within = _roots(inner_products(matrix))
        distances = centre_new(within, 2 * np.sqrt(across, dtype=np.float64), np.ones(len(new)))
        return np.where(are_copies(known, new), 0.0, distances[:, copy_of])

    def resampler(self, items: Encoded, n_jobs: int | None) -> Resampler | None:
        if len(items) > _MOST_RESAMPLED:
            return None
        distinct, copy_of = items.distinct()
        matrix = unit_vectors(items.take(distinct), n_jobs)

        def replicate(random: np.random.Generator) -> Floats:
            drawn = matrix.copy()
            drawn.data *= np.sqrt(random.poisson(1 / _OVERLAP, matrix.shape[1]))[drawn.indices]
            drawn.eliminate_zeros()
            return distances_among(unit_rows(drawn))[np.ix_(copy_of, copy_of)]

        return replicate

    def stand_in(self, estimator: Reading) -> StandIn:
        return StandIn(TreeOverlapKernel(depth=4, start="pad"), centre=True)


@dataclass(frozen=True, eq=False)
class _Similarity:
    """Twice the root of the cosine: once for each direction, as `centred_measure` expects."""

    vectors: Vectors
    block_size: int = _BLOCK_SIZE

    def prepare(self, items: Encoded) -> SparseMatrix:
        return unit_rows(self.vectors.whole_matrix(items, 1))

    def compare(self, rows: SparseMatrix, columns: SparseMatrix) -> Floats:
        if rows is columns:
            return 2 * _roots(inner_products(rows))
        # Even with the pairs that are not wanted, this is quicker than SciPy's product.
        n_rows = rows.shape[0]
        return 2 * np.sqrt(inner_products(sparse.vstack([rows, columns], "csr"))[:n_rows, n_rows:])


def are_phrases(items: Encoded) -> bool:
    """Whether most of these texts have several words, as headlines and questions do, and names do not."""
    rows = np.unique(np.linspace(0, len(items) - 1, _PROBED_TEXTS).astype(np.int64))
    sample = plain_text(items.take(rows).beginnings(_PROBED_LENGTH))
    n_words = []
    for row in range(len(sample)):
        text = "".join(map(str, sample.alphabet.decode(sample.slice(row, row + 1).codes)))
        n_words.append(sum(map(_words_in, text.split())))
    return bool(np.median(n_words) >= _FEWEST_WORDS)


def _words_in(run: str) -> float:
    """Of a run of characters without spaces."""
    scripts = [unicodedata.name(letter, "").partition(" ")[0] for letter in run if letter.isalpha()]
    if not scripts:
        return 0
    return max(sum(WORDS_A_LETTER.get(script, 0) for script in scripts), 1)


def unit_vectors(items: Encoded, n_jobs: int | None) -> SparseMatrix:
    """A row for each of some distinct texts that `read` gave. One that shares no cell has an empty row."""
    return unit_rows(_vectors_of(items, n_jobs).whole_matrix(items, n_jobs))


def unit_rows(matrix: SparseMatrix) -> SparseMatrix:
    return normalize(matrix) if matrix.shape[1] else matrix


def distances_among(vectors: SparseMatrix) -> Floats:
    return distances_from(inner_products(vectors))


def distances_from(cosines: Floats) -> Floats:
    """It overwrites the cosines."""
    return centre(_roots(cosines))


def _roots(cosines: Floats) -> Floats:
    """In place. Without them, a few pairs of near copies would outweigh all else."""
    np.fill_diagonal(cosines, 1)
    return np.sqrt(cosines, out=cosines)


def _vectors_of(items: Encoded, n_jobs: int | None) -> Vectors:
    """A cell that one item has says nothing of any pair, unless the items are very few."""
    whole = Vectors.of(_PARTS, items, _MOST_CELLS, n_jobs).vocabularies
    fewest_texts = 2 if len(items) >= _FEWEST_TO_PRUNE else 1
    return Vectors([cells.take(np.flatnonzero(cells.n_holders >= fewest_texts)) for cells in whole])
