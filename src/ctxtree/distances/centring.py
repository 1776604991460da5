"""From similarities to distances, less how like all others each item is."""

import numpy as np

from ctxtree._support.arrays import Flags, Floats
from ctxtree.data.alphabet import Encoded

FEWEST_TO_CENTRE = 4  # with fewer items, centring would leave nothing
_FEWEST_TO_CENTRE_WELL = 16  # among fewer, two strangers look alike just for being unlike the rest
_ROUNDING = 1e-12
_LEAST_NEW_SQUARE = 1e-8  # so that only a copy of a member is at distance 0


def centre(means: Floats, apart: bool = False) -> Floats:
    """Distances from how well every item matches every other, such as its mean log-likelihood.

    The nearest pair is at 0. With `apart` it keeps the distance that it has without centring, and so do
    all pairs of a small collection.
    """
    to_self = means.diagonal()
    if len(means) < (_FEWEST_TO_CENTRE_WELL if apart else FEWEST_TO_CENTRE):
        # How well the items match themselves stands in for their averages.
        return np.sqrt(np.maximum(np.add.outer(to_self, to_self) - (means + means.T), 0))
    similarity = _centred(means)[0]
    one, other = np.unravel_index(similarity.argmax(), similarity.shape)
    top = similarity[one, other]
    if apart:
        top += max(to_self[one] + to_self[other] - means[one, other] - means[other, one], 0)
    squares: Floats = np.subtract(top, similarity, out=similarity)
    np.fill_diagonal(squares, 0)
    return root_of(squares)


def root_of(squares: Floats) -> Floats:
    """In place, and with no error of rounding near 0."""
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


def centre_new(within: Floats, across: Floats, to_self: Floats) -> Floats:
    """Each new item is centred as one more member would be, without moving the others.

    `across` adds up both directions. `to_self` is how well each new item matches itself, and is read only if
    the members are too few to centre.
    """
    if len(within) < FEWEST_TO_CENTRE:
        squares = to_self[:, None] + within.diagonal() - across
    else:
        similarity, typical = _centred(within)
        top = similarity.max() - similarity[np.isfinite(similarity)].mean()
        across = across - typical
        squares = top - across + across.mean(axis=1, keepdims=True)
    return np.asarray(np.sqrt(np.maximum(squares, _LEAST_NEW_SQUARE)))


def are_copies(known: Encoded, new: Encoded) -> Flags:
    """A row for each new item, which says of each known one whether the two are equal."""
    number_of = known.followed_by(new).distinct()[1]
    return np.asarray(number_of[len(known) :, None] == number_of[: len(known)])
