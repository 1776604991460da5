"""The rest of a sequence. The likeliest symbol each time can loop for ever, so samples vote instead."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import combinations

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree.counting.windows import Windows
from ctxtree.data.alphabet import Alphabet
from ctxtree.models.sampling import drawer

# The most symbols that a completion adds by default: if it can end by itself, and if it cannot.
LONGEST_REST = 1000
REST_WITHOUT_END = 100
_SAMPLES = 48  # drawn for each history


def completed(
    distributions: Callable[[Windows], Floats], alphabet: Alphabet, histories: Windows, length: int, seed: int
) -> list[list[int]]:
    """For each history, the sample that is on average closest to the others."""
    draw = drawer(distributions, alphabet)

    @cache
    def rest(context: tuple[int, ...]) -> list[int]:
        random = np.random.default_rng([seed, *context])
        return _most_central(
            Counter(tuple(draw(context, length, alphabet.end, random)) for _ in range(_SAMPLES))
        )

    return [rest(tuple(row[:-1])) for row in histories.rows().tolist()]


def _most_central(samples: Counter[tuple[int, ...]]) -> list[int]:
    from Bio.Align import PairwiseAligner

    edits = PairwiseAligner(match_score=0, mismatch_score=-1, gap_score=-1)
    distinct, counts = zip(*samples.most_common(), strict=True)
    arrays = [np.array(sample, np.int32) for sample in distinct]
    distances = 1 - np.eye(len(distinct))  # an empty sample stays at distance 1 from the others
    for (i, one), (j, other) in combinations(enumerate(arrays), 2):
        if len(one) and len(other):
            distances[i, j] = distances[j, i] = -edits.score(one, other) / max(len(one), len(other))
    return list(distinct[int(np.argmin(distances @ counts))])
