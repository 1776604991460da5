"""The centred cosine of tf-idf vectors, which suits short texts."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.limits import require_memory
from ctxtree._support.threads import map_threads
from ctxtree._support.types import Seed, SparseMatrix
from ctxtree.counting.typography import plain_text, plain_text_like, require_characters
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.distances.centring import FEWEST_TO_CENTRE, are_copies, centre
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
_MOST_REFERENCES = 2000  # texts: of more, a sample says how like the others each text is
_BLOCK_SIZE = 1024
_SAME = 2.0  # the similarity of equal vectors
_ROUNDING = 1e-12
_LEAST_NEW_SQUARE = 1e-8  # so that only a copy of a member is at distance 0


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

    def fitted_measure(self, estimator: Reading, parts: Sequence[Encoded], n_jobs: int | None) -> Measure:
        """The distance between items of these collections, with the weights that they have together."""
        items = reduce(Encoded.followed_by, parts)
        items = items.take(items.distinct()[0])
        vectors, matrix = _fitted(items, n_jobs)
        digests = _digests(items)
        order = np.argsort(digests)
        return _TfidfMeasure(vectors, _Centring.of_vectors(matrix, n_jobs), digests[order], order)

    def to_new(
        self, estimator: Reading, known: Encoded, X: Items | Encoded, random_state: Seed, n_jobs: int | None
    ) -> Floats:
        new = plain_text_like(X, known.alphabet)
        self.refuse_short(estimator, new)
        distinct, copy_of = known.distinct()
        vectors, matrix = _fitted(known.take(distinct), n_jobs)
        centring = _Centring.of_vectors(matrix, n_jobs)
        cosines = (unit_rows(vectors.whole_matrix(new, n_jobs)) @ matrix.T).toarray()
        across = _SAME * np.sqrt(cosines, dtype=np.float64)
        distances = centring.distances(across, centring.typical_of_new(across), centring.typical)
        distances = np.maximum(distances, np.sqrt(_LEAST_NEW_SQUARE))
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
            return centre(_similarities(unit_rows(drawn)) / _SAME)[np.ix_(copy_of, copy_of)]

        return replicate

    def stand_in(self, estimator: Reading) -> StandIn:
        return StandIn(TreeOverlapKernel(depth=4, start="pad"), centre=True)


class _Centring(NamedTuple):
    """What `centre` takes from a whole matrix, learnt from the similarities to some reference texts."""

    typical: Floats  # how like the others each text is
    top: float  # no pair's centred similarity is greater

    @classmethod
    def of(cls, to_references: Floats) -> Self:
        n_texts, n_references = to_references.shape
        if n_texts < FEWEST_TO_CENTRE:
            return cls(np.zeros(n_texts), _SAME)
        if n_references < n_texts:
            return cls._of_sums(to_references.sum(axis=1))
        typical = (to_references.sum(axis=1) - _SAME) / (n_texts - 2)
        centred = to_references - np.add.outer(typical, typical)
        np.fill_diagonal(centred, -np.inf)
        return cls(typical, float(centred.max()))

    @classmethod
    def of_vectors(cls, matrix: SparseMatrix, n_jobs: int | None) -> Self:
        """The same, with no square matrix of a large collection."""
        n_texts = matrix.shape[0]
        if n_texts <= _MOST_REFERENCES:
            return cls.of(_similarities(matrix))
        references = matrix[_references(n_texts)]

        def sums_from(first: int) -> Floats:
            return np.asarray(_between(matrix[first : first + _MOST_REFERENCES], references).sum(axis=1))

        sums = np.concatenate(list(map_threads(sums_from, range(0, n_texts, _MOST_REFERENCES), n_jobs)))
        is_blank = np.diff(references.indptr) == 0  # it has no cells, and yet is the same as itself
        sums[_references(n_texts)[is_blank]] += _SAME
        return cls._of_sums(sums)

    @classmethod
    def _of_sums(cls, sums: Floats) -> Self:
        """The nearest pair may lie outside the sample, so the top is one that no pair can pass."""
        typical = sums / _MOST_REFERENCES
        references = _references(len(sums))
        typical[references] = (sums[references] - _SAME) / (_MOST_REFERENCES - 1)
        return cls(typical, float(_SAME - 2 * typical.min()))

    def typical_of_new(self, similarities: Floats) -> Floats:
        """Each new text is centred as one more member would be, without moving the others."""
        n_texts = len(self.typical)
        if n_texts < FEWEST_TO_CENTRE:
            return np.zeros(len(similarities))
        return np.asarray(similarities.mean(axis=1) + self.typical.mean() / (n_texts - 1))

    def distances(self, similarities: Floats, of_rows: Floats, of_columns: Floats) -> Floats:
        """In place of the similarities, given what is typical of their rows and columns."""
        similarities -= np.add.outer(of_rows, of_columns)
        squares: Floats = np.subtract(self.top, similarities, out=similarities)
        squares[squares < _ROUNDING] = 0
        return np.sqrt(squares, out=squares)


class _Block(NamedTuple):
    matrix: SparseMatrix
    numbers: Indices  # among the distinct texts


@dataclass(frozen=True, eq=False)
class _TfidfMeasure:
    """It knows the texts that it was fitted to by their digests, so that it need not carry them."""

    vectors: Vectors
    centring: _Centring
    digests: Indices  # in rising order
    numbers: Indices  # of the text that has each digest
    block_size: int = _BLOCK_SIZE

    def prepare(self, items: Encoded) -> _Block:
        numbers = self.numbers[np.searchsorted(self.digests, _digests(items))]
        return _Block(unit_rows(self.vectors.whole_matrix(items, 1)), numbers)

    def compare(self, rows: _Block, columns: _Block) -> Floats:
        tile = _similarities(rows.matrix) if rows is columns else _between(rows.matrix, columns.matrix)
        typical = self.centring.typical
        distances = self.centring.distances(tile, typical[rows.numbers], typical[columns.numbers])
        distances[rows.numbers[:, None] == columns.numbers] = 0
        return distances


def unit_vectors(items: Encoded, n_jobs: int | None) -> SparseMatrix:
    """A row for each of some distinct texts that `read` gave. One that shares no cell has an empty row."""
    return _fitted(items, n_jobs)[1]


def distances_among(vectors: SparseMatrix) -> Floats:
    return _centred(_similarities(vectors))


def distances_from(cosines: Floats) -> Floats:
    return _centred(_as_similarities(cosines.copy()))


def _centred(similarities: Floats) -> Floats:
    centring = _Centring.of(similarities[:, _references(len(similarities))])
    distances = centring.distances(similarities, centring.typical, centring.typical)
    np.fill_diagonal(distances, 0)
    return distances


def _fitted(items: Encoded, n_jobs: int | None) -> tuple[Vectors, SparseMatrix]:
    """A cell that one item has says nothing of any pair, unless the items are very few."""
    whole = Vectors.of(_PARTS, items, _MOST_CELLS, n_jobs).vocabularies
    fewest_texts = 2 if len(items) >= _FEWEST_TO_PRUNE else 1
    vectors = Vectors([cells.take(np.flatnonzero(cells.n_holders >= fewest_texts)) for cells in whole])
    return vectors, unit_rows(vectors.whole_matrix(items, n_jobs))


def unit_rows(matrix: SparseMatrix) -> SparseMatrix:
    return normalize(matrix) if matrix.shape[1] else matrix


def _references(n_texts: int) -> Indices:
    """Drawn at random, since a file's order may have a period."""
    return np.sort(np.random.default_rng(0).permutation(n_texts)[:_MOST_REFERENCES])


def _similarities(matrix: SparseMatrix) -> Floats:
    return _as_similarities(inner_products(matrix))


def _as_similarities(cosines: Floats) -> Floats:
    """In place. By their roots, or a few pairs of near copies would outweigh all else."""
    similarities: Floats = np.sqrt(cosines, out=cosines)
    similarities *= _SAME
    np.fill_diagonal(similarities, _SAME)
    return similarities


def _between(rows: SparseMatrix, columns: SparseMatrix) -> Floats:
    """Even with the pairs that are not wanted, this is quicker than SciPy's product."""
    n_rows = rows.shape[0]
    return _SAME * np.sqrt(inner_products(sparse.vstack([rows, columns], "csr"))[:n_rows, n_rows:])


def _digests(items: Encoded) -> Indices:
    lengths = np.diff(items.sequence_bounds).astype("<i8")
    offsets = items.sequence_bounds[items.item_bounds].tolist()
    digests = []
    for sequences, codes in zip(pairwise(items.item_bounds.tolist()), pairwise(offsets), strict=True):
        content = lengths[slice(*sequences)].tobytes() + items.codes[slice(*codes)].astype("<i4").tobytes()
        digests.append(hashlib.blake2b(content, digest_size=8).digest())
    return np.frombuffer(b"".join(digests), "<i8")
