"""From the weights of an item's positions to its strongest contexts."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices, sums_by
from ctxtree.data.alphabet import GAP, Encoded, Special
from ctxtree.data.stretches import stretches
from ctxtree.explanation.strings import find, repeated_strings
from ctxtree.features.parts import Part, Reader
from ctxtree.features.words import words_of

PASSAGE = 4000  # the most symbols that are examined closely
_PEAKS, _REPEATS = 16, 60  # the candidates of each kind
_PEAK_LEVELS = 0.1, 0.25, 0.5  # shares of a peak's height, at which runs are cut
_REACH, _REACH_IN_MOLECULES = 6, 10  # of a run, to each side of its peak
# Hiding the middle of a motif does nearly as much as hiding all of it, so in molecules length is favoured.
_POWER_OF_LENGTH = 0.15
_COMMON_LETTER = 40  # it stands more often than once in so many symbols
_MOST_OVERLAP = 0.1  # of the smaller of two contexts

# For each context: a row of positions for each occurrence, and its effect.
Found = list[tuple[Indices, float]]


def without_gaps(item: Encoded) -> tuple[Encoded, Indices]:
    """And the positions that are left."""
    solid = np.flatnonzero(item.codes != GAP)
    bounds = np.searchsorted(solid, item.sequence_bounds)
    return replace(item, codes=item.codes[solid], sequence_bounds=bounds), solid


def strongest_passage(weights: Floats, length: int = PASSAGE) -> slice:
    if len(weights) <= length:
        return slice(0, len(weights))
    sums = np.concatenate([[0], weights.cumsum()])
    start = int((sums[length:] - sums[:-length]).argmax())
    return slice(start, start + length)


def exact_contexts(item: Encoded, weights: Floats, top: int) -> Found:
    """A context's effect is the sum of the weights under it."""
    if item.alphabet.domain == "text" and (found := _best_words(item, weights, top)):
        return found
    item, solid = without_gaps(item)
    weights = weights[solid]
    found = best_contexts(
        item, weights, lambda masks: np.array([weights[np.unique(mask)].sum() for mask in masks]), top
    )
    return [(solid[places], effect) for places, effect in found]


def best_contexts(
    item: Encoded, weights: Floats, effects_of: Callable[[Sequence[Indices]], Floats], top: int
) -> Found:
    """Among the runs around the peaks, and the strings that repeat most."""
    molecular = item.alphabet.traits.molecular
    reach = _REACH_IN_MOLECULES if molecular else _REACH
    power = _POWER_OF_LENGTH if molecular else 0.0
    item = _unseen_apart(item)
    passage = strongest_passage(weights)
    near = stretches(item, np.array([passage.start]), np.array([passage.stop]))
    strings = [tuple(item.codes[a:b].tolist()) for a, b in _peaks(weights, max(top, _PEAKS), reach)]
    places = [find(item, string) for string in dict.fromkeys(strings + repeated_strings(near, _REPEATS))]
    places = [rows for rows in places if len(rows) and not _is_common_letter(rows, item)]
    effects = effects_of([rows.ravel() for rows in places])
    merits = effects * np.array([rows.shape[1] ** power / len(rows) ** 0.5 for rows in places])
    kept = sorted(_apart(places, merits, item.size), key=lambda at: -effects[at])[:top]
    return [(places[at], float(effects[at])) for at in kept]


def _unseen_apart(item: Encoded) -> Encoded:
    """Symbols that training did not see share a code, but are not one symbol."""
    unseen = item.codes == item.alphabet.code_of.get(Special.UNSEEN)
    return replace(
        item, codes=np.where(unseen, len(item.alphabet) + unseen.cumsum(dtype=np.int32), item.codes)
    )


def _best_words(item: Encoded, weights: Floats, top: int) -> Found:
    """Whole words and signs, in either letter case."""
    reader = Reader(Part(((),), groups="casefold", words="letters"), item.alphabet)
    words = words_of(reader.view.seen(item).codes, item.sequence_bounds, reader.roles)
    sums = np.concatenate([[0], weights.cumsum()])
    unseen = np.concatenate([[0], np.cumsum(item.codes == item.alphabet.code_of.get(Special.UNSEEN))])
    has_unseen = unseen[words.stops] > unseen[words.starts]
    numbers = np.unique(np.where(has_unseen, words.starts, words.hashes), return_inverse=True)[1]
    effects = sums_by(numbers, sums[words.stops] - sums[words.starts])
    found = []
    for number in np.argsort(-effects, kind="stable")[: min(top, (effects > 1e-9).sum())]:
        starts = words.starts[numbers == number]
        stops = words.stops[numbers == number]
        found.append((starts[:, None] + np.arange(stops[0] - starts[0]), float(effects[number])))
    return found


def _peaks(weights: Floats, number: int, reach: int) -> list[tuple[int, int]]:
    """Around each peak, the run that stands furthest above a share of its height, for a few such shares."""
    runs = []
    for share in _PEAK_LEVELS:
        left = weights.copy()
        for _ in range(number):
            if (height := left.max()) <= 0:
                break
            peak = int(left.argmax())
            excess = left - share * height
            before = np.cumsum(excess[peak::-1][: reach + 1]).argmax()
            after = np.cumsum(excess[peak:][: 2 * reach - before]).argmax()
            runs.append((peak - int(before), peak + int(after) + 1))
            left[slice(*runs[-1])] = -np.inf
    return runs


def _is_common_letter(places: Indices, item: Encoded) -> bool:
    """Hiding every e breaks most of the contexts in a text, and so says nothing of e itself."""
    common = places.shape[1] == 1 and len(places) > max(4, len(item.codes) / _COMMON_LETTER)
    return common and not item.alphabet.traits.of_tokens


def _apart(places: list[Indices], merits: Floats, length: int) -> list[int]:
    """Contexts that do not owe their effects to one another: of two that overlap, the better one."""
    kept: dict[int, Flags] = {}
    for at in np.argsort(-merits, kind="stable")[: (merits > 1e-9).sum()]:
        covered = np.zeros(length, bool)
        covered[places[at]] = True
        if all(
            (covered & other).sum() < _MOST_OVERLAP * min(covered.sum(), other.sum())
            for other in kept.values()
        ):
            kept[int(at)] = covered
    return list(kept)
