"""The weights of an item's positions and its strongest contexts, from a bounded number of masked copies."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.data.alphabet import Encoded
from ctxtree.explanation.contexts import Found, best_contexts, without_gaps
from ctxtree.explanation.masking import Masking

_SCAN_SYMBOLS, _SCAN_COPIES = 1_200_000, 500
_CLOSE_LOOK = 100  # positions


def attribute(masking: Masking, top: int) -> tuple[Floats, Found]:
    """The weights and the best contexts."""
    (item, solid), weights = without_gaps(masking.item), np.zeros(masking.item.size)
    if len(solid) == 0:
        return weights, []
    masking = replace(masking, item=item)
    weights[solid] = _weights(masking)
    found = best_contexts(item, weights[solid], masking.effects, top)
    return weights, [(solid[places], effect) for places, effect in found]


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
