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
_PEAKS, _REPEATS = 16, 60
_PEAK_LEVELS = 0.1, 0.25, 0.5

Found = list[
    tuple[Indices, float]
]  # for each context: a row of positions for each occurrence, and its effect


def without_gaps(item: Encoded) -> tuple[Encoded, Indices]:
    """And the positions that are left."""
    solid = np.flatnonzero(item.codes != GAP)
    return replace(
        item, codes=item.codes[solid], sequence_bounds=np.searchsorted(solid, item.sequence_bounds)
    ), solid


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
        item, weights, lambda masks: np.array([weights[np.unique(own)].sum() for own in masks]), top
    )
    return [(solid[places], effect) for places, effect in found]


def best_contexts(
    item: Encoded, weights: Floats, effects_of: Callable[[Sequence[Indices]], Floats], top: int
) -> Found:
    """Among the runs around the peaks, and the strings that repeat most."""
    # Hiding the middle of a motif does nearly as much as hiding all of it, so there length is favoured.
    reach, length_bonus = (10, 0.15) if item.alphabet.traits.molecular else (6, 0.0)
    item, passage = _unseen_apart(item), strongest_passage(weights)
    near = stretches(item, np.array([passage.start]), np.array([passage.stop]))
    strings = [tuple(item.codes[a:b].tolist()) for a, b in _peaks(weights, max(top, _PEAKS), reach)]
    places = [find(item, string) for string in dict.fromkeys(strings + repeated_strings(near, _REPEATS))]
    places = [own for own in places if len(own) and not _is_common_letter(own, item)]
    effects = effects_of([own.ravel() for own in places])
    merits = effects * np.array([own.shape[1] ** length_bonus / len(own) ** 0.5 for own in places])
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
    sums, unseen = (
        np.concatenate([[0], own.cumsum()])
        for own in (weights, item.codes == item.alphabet.code_of.get(Special.UNSEEN))
    )
    is_odd = unseen[words.stops] > unseen[words.starts]
    numbers = np.unique(np.where(is_odd, words.starts, words.hashes), return_inverse=True)[1]
    effects, found = sums_by(numbers, sums[words.stops] - sums[words.starts]), []
    for number in np.argsort(-effects, kind="stable")[: min(top, (effects > 1e-9).sum())]:
        starts, stops = words.starts[numbers == number], words.stops[numbers == number]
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
    common = places.shape[1] == 1 and len(places) > max(4, len(item.codes) / 40)
    return common and not item.alphabet.traits.of_tokens


def _apart(places: list[Indices], merits: Floats, length: int) -> list[int]:
    """Contexts that do not owe their effects to one another: of two that overlap, the better one."""
    kept: dict[int, Flags] = {}
    for at in np.argsort(-merits, kind="stable")[: (merits > 1e-9).sum()]:
        own = np.zeros(length, bool)
        own[places[at]] = True
        if all((own & other).sum() < 0.1 * min(own.sum(), other.sum()) for other in kept.values()):
            kept[int(at)] = own
    return list(kept)
