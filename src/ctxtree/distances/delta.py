"""The cosine Delta: how alike two texts' departures from the usual rates of common words are."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import normalize

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.limits import require_memory
from ctxtree._support.wording import option
from ctxtree.counting.typography import plain_text, plain_text_like, require_characters
from ctxtree.counting.windows import short_error
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.distances.metric import Metric
from ctxtree.errors import InputError
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors

# Each kind of cell, how many of the commonest count, its share, and the most symbols of a text read for it.
_KINDS = (
    (Part(((),), words="letters", values="counts", norm="length"), 2000, 1.0, 10**9),
    (Part(((1, 2, 3),), values="counts", norm="length"), 2000, 0.2, 150_000),
)
_SAMPLE_SYMBOLS = 1_500_000  # from which the cells are taken
_FEWEST_ITEMS = 3


class _Profile(NamedTuple):
    """The rates of one kind of cell in a collection."""

    vectors: Vectors
    columns: Indices
    mean: Floats
    spread: Floats
    rates: Floats


class DeltaMetric(Metric):
    setting, by_pairs = None, False

    def read(self, estimator: Any, X: Items | Encoded, alphabet: Alphabet, n_jobs: int | None) -> Encoded:
        require_characters("delta", alphabet)
        if len(X) < _FEWEST_ITEMS:
            raise InputError(
                f"{option('metric', 'delta')} needs at least {_FEWEST_ITEMS} texts, to tell what is usual"
            )
        return plain_text(alphabet.encode(X), letters_only=True)

    def refuse_short(self, estimator: Any, items: Encoded) -> None:
        if len(short := np.flatnonzero(items.lengths < 2)):
            raise short_error(items, short, "it has no words;")

    def whole_matrix(self, estimator: Any, items: Encoded, n_jobs: int | None) -> Floats:
        require_memory(16 * len(items) ** 2, f"Delta among {len(items):,} texts", "use fewer")
        return _distances(_standardised(_profiles(items, n_jobs)))

    def to_new(
        self, estimator: Any, known: Any, X: Items | Encoded, random_state: Any, n_jobs: int | None
    ) -> Floats:
        new = plain_text_like(X, known.alphabet, letters_only=True)
        self.refuse_short(estimator, new)
        profiles = _profiles(known, n_jobs)
        others = [
            own._replace(rates=_rates(own.vectors, new, kind[3], n_jobs)[:, own.columns].toarray())
            for own, kind in zip(profiles, _KINDS, strict=True)
        ]
        return _distances(_standardised(others), _standardised(profiles))

    def resampler(self, items: Encoded, n_jobs: int | None) -> Callable[[np.random.Generator], Floats] | None:
        if len(items) > 2000:
            return None
        scores = _standardised(_profiles(items, n_jobs))
        return lambda random: _distances(scores[:, random.integers(scores.shape[1], size=scores.shape[1])])


def _profiles(items: Encoded, n_jobs: int | None) -> list[_Profile]:
    sample, profiles = items.beginnings(max(_SAMPLE_SYMBOLS // len(items), 2000)), []
    for part, number, _, most in _KINDS:
        vectors = Vectors.of([part], sample, 5 * number, n_jobs)
        rates = _rates(vectors, items, most, n_jobs)
        columns = np.argsort(-rates.sum(axis=0), kind="stable")[:number]
        rates = rates[:, columns].toarray()
        roots = np.sqrt(rates, dtype=np.float64)
        profiles.append(_Profile(vectors, columns, roots.mean(axis=0), roots.std(axis=0), rates))
    return profiles


def _rates(vectors: Vectors, items: Encoded, most: int, n_jobs: int | None) -> Any:
    return vectors.whole_matrix(items.beginnings(most) if items.lengths.max() > most else items, n_jobs)


def _standardised(profiles: list[_Profile]) -> Floats:
    parts = [
        (np.sqrt(own.rates, dtype=np.float64) - own.mean) / np.where(own.spread > 1e-9, own.spread, np.inf)
        for own in profiles
    ]
    return np.hstack(
        [normalize(own) * kind[2] ** 0.5 for own, kind in zip(parts, _KINDS, strict=True) if own.size]
    )


def _distances(rows: Floats, columns: Floats | None = None) -> Floats:
    distances = euclidean_distances(normalize(rows), None if columns is None else normalize(columns))
    return np.asarray((distances + distances.T) / 2 if columns is None else distances).round(7)
