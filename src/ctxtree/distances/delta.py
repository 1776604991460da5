"""The cosine Delta: how alike two texts' departures from the usual rates of common words are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, Self

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import normalize

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.limits import require_memory
from ctxtree._support.types import Seed, SparseMatrix
from ctxtree._support.wording import option
from ctxtree.counting.typography import plain_text, plain_text_like, require_characters
from ctxtree.counting.windows import short_error
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.distances.metric import Metric, Reading, Resampler
from ctxtree.errors import InputError
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.tiles.blocks import Measure

WORDS = Part(((),), words="letters", values="counts", norm="length")
_LETTER_GROUPS = Part(((1, 2, 3),), values="counts", norm="length")

_CONSTANT_SPREAD = 1e-9  # a rate that varies by no more than this is constant but for rounding


@dataclass(frozen=True, eq=False)
class CommonCells:
    """The commonest cells of some texts, with the mean and spread of the square root of each one's rate."""

    vectors: Vectors
    columns: Indices
    mean: Floats
    spread: Floats

    @classmethod
    def fit(
        cls,
        vectors: Vectors,
        texts: Encoded,
        n_cells: int,
        n_jobs: int | None,
        *,
        weights: Floats | None = None,
        added_spread: float = 0.0,
    ) -> tuple[Self, Floats]:
        """The commonest of the cells of `vectors`, and the texts' `roots` for them."""
        rates = vectors.whole_matrix(texts, n_jobs)
        columns = np.argsort(-rates.sum(axis=0), kind="stable")[:n_cells]
        roots = _roots(rates, columns)
        mean = np.average(roots, axis=0, weights=weights)
        spread = np.sqrt(np.average((roots - mean) ** 2, axis=0, weights=weights))
        return cls(vectors, columns, mean, spread + added_spread), roots

    def roots(self, texts: Encoded, n_jobs: int | None) -> Floats:
        """The square roots of the rates, with a row for each text."""
        return _roots(self.vectors.whole_matrix(texts, n_jobs), self.columns)

    def standardised(self, roots: Floats, limit: float = np.inf) -> Floats:
        """Z-scores within ±`limit`, as rows of unit length. A cell that has no spread scores 0."""
        scores = (roots - self.mean) / np.where(self.spread > _CONSTANT_SPREAD, self.spread, np.inf)
        if not scores.size:
            return scores
        return np.asarray(normalize(np.clip(scores, -limit, limit, out=scores), copy=False))


def _roots(rates: SparseMatrix, columns: Indices) -> Floats:
    return np.asarray(np.sqrt(rates[:, columns].toarray(), dtype=np.float64))


class _Kind(NamedTuple):
    """A kind of cell that the metric compares."""

    part: Part
    n_cells: int  # how many of the commonest count
    weight: float  # in the squared distance
    most_symbols: int  # that are read of each text

    def read(self, texts: Encoded) -> Encoded:
        return texts.beginnings(self.most_symbols) if texts.lengths.max() > self.most_symbols else texts


_KINDS = (_Kind(WORDS, 2000, 1.0, 10**9), _Kind(_LETTER_GROUPS, 2000, 0.2, 150_000))
# Candidate cells come from the beginnings of the texts: so many symbols in all, and at least so many of each.
_SAMPLE_SYMBOLS = 1_500_000
_SHORTEST_SAMPLE = 2000
_CANDIDATES_PER_CELL = 5
_FEWEST_TEXTS = 3
_MOST_RESAMPLED_TEXTS = 2000  # each replicate is a whole matrix
_BYTES_PER_PAIR = 16  # the matrix, and its symmetric copy
_DECIMALS = 7  # of a distance, since the rates have single precision


class DeltaMetric(Metric[Reading, Encoded]):
    setting = None
    by_pairs = False

    def read(self, estimator: Reading, X: Items | Encoded, alphabet: Alphabet, n_jobs: int | None) -> Encoded:
        require_characters("delta", alphabet)
        if len(X) < _FEWEST_TEXTS:
            raise InputError(
                f"{option('metric', 'delta')} needs at least {_FEWEST_TEXTS} texts, to tell what is usual"
            )
        return plain_text(alphabet.encode(X), letters_only=True)

    def refuse_short(self, estimator: Reading, items: Encoded) -> None:
        short = np.flatnonzero(items.lengths < 2)
        if len(short):
            raise short_error(items, short, "it has no words;")

    def whole_matrix(self, estimator: Reading, items: Encoded, n_jobs: int | None) -> Floats:
        require_memory(_BYTES_PER_PAIR * len(items) ** 2, f"Delta among {len(items):,} texts", "use fewer")
        _, scores = _fit(items, n_jobs)
        return _distances(scores)

    def to_new(
        self, estimator: Reading, known: Encoded, X: Items | Encoded, random_state: Seed, n_jobs: int | None
    ) -> Floats:
        new = plain_text_like(X, known.alphabet, letters_only=True)
        self.refuse_short(estimator, new)
        cells_by_kind, known_scores = _fit(known, n_jobs)
        return _distances(_scores(cells_by_kind, new, n_jobs), known_scores)

    def fitted_measure(
        self, estimator: Reading, parts: Sequence[Encoded], n_jobs: int | None, apart: bool = False
    ) -> Measure:
        return _Delta(_fit(reduce(Encoded.followed_by, parts), n_jobs)[0])

    def resampler(self, items: Encoded, n_jobs: int | None) -> Resampler | None:
        if len(items) > _MOST_RESAMPLED_TEXTS:
            return None
        _, scores = _fit(items, n_jobs)
        n_cells = scores.shape[1]
        return lambda random: _distances(scores[:, random.integers(n_cells, size=n_cells)])


@dataclass(frozen=True, eq=False)
class _Delta:
    cells_by_kind: list[CommonCells]
    block_size: int = 256

    def prepare(self, items: Encoded) -> Floats:
        return _scores(self.cells_by_kind, items, 1)

    def compare(self, rows: Floats, columns: Floats) -> Floats:
        return _distances(rows, None if rows is columns else columns)


def _scores(cells_by_kind: list[CommonCells], texts: Encoded, n_jobs: int | None) -> Floats:
    kinds = zip(_KINDS, cells_by_kind, strict=True)
    return _side_by_side([cells.standardised(cells.roots(kind.read(texts), n_jobs)) for kind, cells in kinds])


def _fit(texts: Encoded, n_jobs: int | None) -> tuple[list[CommonCells], Floats]:
    """The common cells of each kind, and the texts' scores on all of them."""
    sample = texts.beginnings(max(_SAMPLE_SYMBOLS // len(texts), _SHORTEST_SAMPLE))
    cells_by_kind = []
    scores = []
    for kind in _KINDS:
        candidates = Vectors.of([kind.part], sample, _CANDIDATES_PER_CELL * kind.n_cells, n_jobs)
        cells, roots = CommonCells.fit(candidates, kind.read(texts), kind.n_cells, n_jobs)
        cells_by_kind.append(cells)
        scores.append(cells.standardised(roots))
    return cells_by_kind, _side_by_side(scores)


def _side_by_side(scores_by_kind: Sequence[Floats]) -> Floats:
    return np.hstack([scores * kind.weight**0.5 for kind, scores in zip(_KINDS, scores_by_kind, strict=True)])


def _distances(rows: Floats, columns: Floats | None = None) -> Floats:
    if columns is None:
        distances = euclidean_distances(normalize(rows))
        distances = (distances + distances.T) / 2
    else:
        distances = euclidean_distances(normalize(rows), normalize(columns))
    return np.asarray(distances).round(_DECIMALS)
