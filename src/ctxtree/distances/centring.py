"""From similarities to distances, less how like all others each item is."""

import numpy as np

from ctxtree._support.arrays import Flags, Floats
from ctxtree.data.alphabet import Encoded

_ROUNDING = 1e-12


def centre(means: Floats) -> Floats:
    """Distances from how well every item matches every other, such as its mean log-likelihood."""
    # With so few, centring would leave nothing, so the items' own values stand in for their averages.
    if len(means) < 4:
        return np.sqrt(np.maximum(np.add.outer(means.diagonal(), means.diagonal()) - (means + means.T), 0))
    similarity = _centred(means)[0]
    squares: Floats = np.subtract(similarity.max(), similarity, out=similarity)
    np.fill_diagonal(squares, 0)
    squares[squares < _ROUNDING] = 0
    return np.sqrt(squares, out=squares)


def _centred(means: Floats) -> tuple[Floats, Floats]:
    """Similarities, less what is typical of each item; and that. The grand mean would cancel later."""
    similarity = means + means.T
    np.fill_diagonal(similarity, 0)
    typical = similarity.sum(axis=1) / (len(means) - 2)
    similarity -= np.add.outer(typical, typical)
    np.fill_diagonal(similarity, -np.inf)
    return similarity, typical


def centre_new(within: Floats, across: Floats, own: Floats) -> Floats:
    """Each new item is centred as one more member would be, without moving the others.

    `across` adds up both directions. The new items' `own` values are needed only with under four members.
    """
    if len(within) < 4:
        return np.asarray(np.sqrt(np.maximum(own[:, None] + within.diagonal() - across, 1e-8)))
    similarity, typical = _centred(within)
    across, top = across - typical, similarity.max() - similarity[np.isfinite(similarity)].mean()
    return np.asarray(np.sqrt(np.maximum(top - across + across.mean(axis=1, keepdims=True), 1e-8)))


def differ(known: Encoded, new: Encoded) -> Flags:
    """A row for each new item."""
    number_of = known.followed_by(new).distinct()[1]
    return np.asarray(number_of[len(known) :, None] != number_of[: len(known)])
