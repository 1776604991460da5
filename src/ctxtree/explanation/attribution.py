"""The weights of an item's positions and its strongest contexts, from a bounded number of masked copies."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.data.alphabet import Encoded
from ctxtree.explanation.contexts import Found, best_contexts, without_gaps
from ctxtree.explanation.masking import Masking

_SCAN_SYMBOLS, _SCAN_COPIES = 1_200_000, 500  # the most that is scored to find the strong stretches
_CLOSE_LOOK = 100  # positions that are then hidden one by one
_USUAL_WORD = 6  # characters


def attribute(masking: Masking, top: int) -> tuple[Floats, Found]:
    """The weights and the best contexts."""
    item, solid = without_gaps(masking.item)
    weights = np.zeros(masking.item.size)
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
    spans = [np.arange(start, stop) for start, stop in pairwise(edges)]
    widths = np.diff(edges)
    effects = masking.effects(spans)
    weights = np.repeat(effects / widths, widths)
    wide = np.flatnonzero((widths > 1) & (effects > 0))
    wide = wide[np.argsort(-effects[wide], kind="stable")]
    wide = wide[np.cumsum(widths[wide]) <= _CLOSE_LOOK]
    close = [position for at in wide for position in spans[at]]
    singles = np.zeros(length)
    singles[close] = np.maximum(masking.effects([np.array([position]) for position in close]), 0)
    for at in wide:
        if total := singles[spans[at]].sum():
            weights[spans[at]] = effects[at] * singles[spans[at]] / total
    return weights


def _edges(item: Encoded, n_spans: int) -> Indices:
    """Even stretches, moved to the starts of words where those are near."""
    length = len(item.codes)
    edges = np.linspace(0, length, min(n_spans, length) + 1).round().astype(np.int64)
    space = item.alphabet.code_of.get(ord(" ") if item.alphabet.kind == "bytes" else " ")
    if length > n_spans and space is not None:
        words = np.append(np.flatnonzero(item.codes == space) + 1, length)
        following = words[np.searchsorted(words, edges[1:])]
        edges[1:] = np.where(
            following - edges[1:] <= max(length / n_spans, _USUAL_WORD), following, edges[1:]
        )
    return np.unique(edges)
