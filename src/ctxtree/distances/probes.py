"""Quick looks at a collection, on which the choice of a metric rests."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from ctxtree._support.arrays import Indices, owners_of
from ctxtree.data.alphabet import Encoded
from ctxtree.data.sequences import Items
from ctxtree.distances.alignment import AlignmentMeasure, scoring_of
from ctxtree.distances.divergence import divergences
from ctxtree.features.parts import Part
from ctxtree.features.sketch import DNA, Sketch, lengths_of
from ctxtree.features.vocabulary import Vocabulary

_MOST_FOR_DIVERGENCE = 5000  # items: it has no stand-in for collections that outgrow a matrix
_PROBED_ITEMS = 24
_CANDIDATES = 200  # among which each of those looks for a relative
_CLOSE = 0.5  # substitutions a site; past this, alignments miss too much to rank relatives
_TWILIGHT = 0.75  # 1 less the identity, past which proteins may align by chance
_SHARE_WITH_A_RELATIVE = 0.75

_STRETCH = 24  # bases, which is too many to share by chance
_FEWEST_SHARED_STRETCHES = 10
# The search for them reads so many sequences, and so many bases of each and in all.
_SEARCHED_SEQUENCES = 1000
_BASES_OF_EACH = 1000
_BASES_IN_ALL = 200_000


def are_related(X: Items | Encoded, share: float = _SHARE_WITH_A_RELATIVE) -> bool:
    """Whether this share of the items of DNA have another that is close."""
    if len(X) > _MOST_FOR_DIVERGENCE:
        return False
    sketch = cache(partial(Sketch.of, X))
    candidates = _spread_over(len(X), _CANDIDATES)

    def has_relative(row: int) -> bool:
        # Relatives are often next to each other in a file, and the first one ends the search.
        others = np.setdiff1d(np.clip([row - 1, row + 1, *candidates], 0, len(X) - 1), row)
        nearest_first = others[np.argsort(np.abs(others - row), kind="stable")].tolist()
        return any(divergences(sketch(row), [sketch(other)])[0] < _CLOSE for other in nearest_first)

    probed = _spread_over(len(X), _PROBED_ITEMS).tolist()
    n_alone = 0
    for row in probed:
        if not has_relative(row):
            n_alone += 1
        if n_alone > (1 - share) * len(probed):
            return False
    return True


def are_homologous(proteins: Encoded) -> bool:
    """Whether most of these, which can all be aligned, are clearly like another."""
    probed = _spread_over(len(proteins), _PROBED_ITEMS)
    beside = np.clip([*(probed - 1), *(probed + 1)], 0, len(proteins) - 1)
    candidates = np.union1d(_spread_over(len(proteins), _CANDIDATES), beside)
    measure = AlignmentMeasure(scoring_of(proteins.alphabet))
    distances = measure.compare(*(measure.prepare(proteins.take(rows)) for rows in (probed, candidates)))
    has_relative = ((distances < _TWILIGHT) & (probed[:, None] != candidates)).any(axis=1)
    return bool(has_relative.mean() >= _SHARE_WITH_A_RELATIVE)


def share_stretches(X: Items | Encoded) -> bool:
    """Whether some sequences of DNA have stretches in common, on either strand."""
    rows = _spread_over(len(lengths_of(X)), _SEARCHED_SEQUENCES)
    sample = _beginnings_as_items(X, rows).beginnings(_BASES_IN_ALL // len(rows))
    stretches = Part((tuple(range(1, _STRETCH)),), start="skip", both_strands=True)
    n_shared = (Vocabulary.of(stretches, sample).n_holders > 1).sum()
    return bool(n_shared >= _FEWEST_SHARED_STRETCHES)


def _spread_over(size: int, most: int) -> Indices:
    return np.unique(np.linspace(0, size - 1, most).astype(np.int64))


def _beginnings_as_items(X: Items | Encoded, rows: Indices) -> Encoded:
    """The start of each of these sequences, as an item of its own."""
    if isinstance(X, Encoded):
        apart = replace(X, item_bounds=np.arange(len(X.sequence_bounds)), ids=None)
        return apart.take(rows).beginnings(_BASES_OF_EACH)
    names = [str(X.ids[item] if X.ids else item) for item in owners_of(X.item_bounds)[rows]]
    beginnings = [X.sequences[row][:_BASES_OF_EACH] for row in rows]
    return DNA.encode(Items(beginnings, np.arange(len(rows) + 1), names))
