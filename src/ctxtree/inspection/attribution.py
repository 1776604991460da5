"""The weights of an item's positions and its strongest contexts, from a bounded number of masked copies."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree.data.alphabet import GAP, Encoded
from ctxtree.inspection.masking import Masking
from ctxtree.inspection.strings import find, repeated_strings

_SCAN_SYMBOLS, _SCAN_COPIES = 1_200_000, 500
_CLOSE_LOOK = 100  # positions
_PEAKS, _REPEATS = 16, 60
_PEAK_LEVELS = 0.1, 0.25, 0.5


def attribute(masking: Masking, top: int) -> tuple[Floats, list[tuple[Indices, float]]]:
    """The weights; and the best contexts: a row of positions for each occurrence, and the effect."""
    item = masking.item
    solid, weights = np.flatnonzero(item.codes != GAP), np.zeros(len(item.codes))
    if len(solid) == 0:
        return weights, []
    item = replace(
        item, codes=item.codes[solid], sequence_bounds=np.searchsorted(solid, item.sequence_bounds)
    )
    masking = replace(masking, item=item)
    weights[solid] = _weights(masking)
    # Hiding the middle of a motif does nearly as much as hiding all of it, so there length is favoured.
    reach, length_bonus = (10, 0.15) if item.alphabet.traits.molecular else (6, 0.0)
    strings = [tuple(item.codes[a:b].tolist()) for a, b in _peaks(weights[solid], max(top, _PEAKS), reach)]
    places = [find(item, string) for string in dict.fromkeys(strings + repeated_strings(item, _REPEATS))]
    places = [own for own in places if len(own) and not _is_common_letter(own, item)]
    effects = masking.effects([own.ravel() for own in places])
    merits = effects * np.array([own.shape[1] ** length_bonus / len(own) ** 0.5 for own in places])
    kept = sorted(_apart(places, merits, len(solid)), key=lambda at: -effects[at])[:top]
    return weights, [(solid[places[at]], float(effects[at])) for at in kept]


def _weights(masking: Masking) -> Floats:
    """Hide each stretch, and then share the effects of the strongest among their positions."""
    length = len(masking.item.codes)
    edges = _edges(masking.item, min(_SCAN_COPIES, _SCAN_SYMBOLS // length))
    cells, widths = [np.arange(a, b) for a, b in pairwise(edges)], np.diff(edges)
    effects = masking.effects(cells)
    weights = np.repeat(effects / widths, widths)
    wide = np.flatnonzero((widths > 1) & (effects > 0))
    wide = wide[np.argsort(-effects[wide], kind="stable")]
    wide = wide[np.cumsum(widths[wide]) <= _CLOSE_LOOK]
    singles, close = np.zeros(length), [position for at in wide for position in cells[at]]
    singles[close] = np.maximum(masking.effects([np.array([position]) for position in close]), 0)
    for at in wide:
        if total := singles[cells[at]].sum():
            weights[cells[at]] = effects[at] * singles[cells[at]] / total
    return weights


def _edges(item: Encoded, n_cells: int) -> Indices:
    """Even stretches, moved to the starts of words where those are near."""
    length = len(item.codes)
    edges = np.linspace(0, length, min(n_cells, length) + 1).round().astype(np.int64)
    space = item.alphabet.code_of.get(32 if item.alphabet.kind == "bytes" else " ")
    if length > n_cells and space is not None:
        words = np.append(np.flatnonzero(item.codes == space) + 1, length)
        following = words[np.searchsorted(words, edges[1:])]
        edges[1:] = np.where(following - edges[1:] <= max(length / n_cells, 6), following, edges[1:])
    return np.unique(edges)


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
