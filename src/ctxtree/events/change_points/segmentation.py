"""segment."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from sklearn.base import clone

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.types import AlphabetSetting, OneSequence
from ctxtree._support.wording import option
from ctxtree.counting.windows import origins_of, refuse_short, windows_of
from ctxtree.data.alphabet import Encoded
from ctxtree.data.dataset import Dataset
from ctxtree.data.settling import fit_alphabet
from ctxtree.data.stretches import stretches
from ctxtree.errors import LimitError
from ctxtree.events.change_points.evidence import Evidence
from ctxtree.events.change_points.grid import credible_interval, refined_posterior
from ctxtree.models.ctw.model import CTW
from ctxtree.models.tree import Tree

_MOST_SYMBOLS = 100_000_000
_MOST_CHANGES = 100
_TAIL = 0.025  # on each side of a 95% interval
_SYMBOLS_PER_CONTEXT = 4  # on average, at the depth that "auto" chooses
_PRIOR = 0.5  # the pseudocount of each symbol,
_MOST_PRIOR_MASS = 4  # unless that of all the symbols would pass this
_LEAST_EPSILON = 1e-300  # keeps its logarithm finite for a large alphabet


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The result of `segment`. Positions count from 0, and in a collection they count items.

    Attributes
    ----------
    change_points : list of int
        Where each later segment starts.
    intervals : list of tuple
        For each, the first and last position of a 95% credible interval, given their number.
    n_changes_proba : ndarray
        The posterior probability of 0, 1, 2 ... changes.
    length, depth : int
        The number of positions, and the longest context.
    places : tuple of ndarray
        The candidate positions, and for each change the probability of each.
    trees : list of Tree
        The most probable tree of each segment.
    """

    change_points: list[int]
    intervals: list[tuple[int, int]]
    n_changes_proba: Floats = field(repr=False)
    length: int
    depth: int
    places: tuple[Indices, Floats] = field(repr=False)
    _items: Encoded = field(repr=False)
    _model: CTW = field(repr=False)

    @cached_property
    def trees(self) -> list[Tree]:
        """The most probable tree of each segment."""
        spans = pairwise([0, *self.change_points, self.length])
        return [clone(self._model).fit(self._part(start, stop)).tree_ for start, stop in spans]

    def _part(self, start: int, stop: int) -> Encoded:
        if len(self._items) > 1:
            return self._items.slice(start, stop)
        return stretches(self._items, np.array([start]), np.array([stop]))


def segment(
    sequence: OneSequence,
    depth: int | str = "auto",
    *,
    max_changes: int = 20,
    alphabet: AlphabetSetting = "auto",
    n_jobs: int | None = -1,
) -> Segmentation:
    """Find where a sequence changes, with no training data.

    Each segment has its own context tree. The posterior is exact for up to 400 positions, and otherwise comes
    from a grid that is refined around the changes.

    Parameters
    ----------
    sequence : sequence or Dataset
        One sequence; or many cases in order of time, which can change only between cases.
    depth : int or "auto", default="auto"
        The longest context. "auto" grows with the length, from 1 to 5.
    max_changes : int, default=20
        Every number of changes up to this is equally likely beforehand.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "tokens", or a list
        of them.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.

    Returns
    -------
    Segmentation
        It has `change_points`, their `intervals`, `n_changes_proba` and each segment's `trees`.

    Examples
    --------
    >>> from ctxtree import segment
    >>> len(segment("ab" * 100 + "aab" * 60, depth=1).change_points)
    1
    """
    X = sequence if isinstance(sequence, Dataset) else [sequence]
    between_items = len(X) > 1
    items = fit_alphabet(X, alphabet, end=between_items and sequence.end)
    max_changes = check_integer("max_changes", max_changes, 1, _MOST_CHANGES)
    if items.size > _MOST_SYMBOLS:
        raise LimitError(
            f"{items.size:,} symbols are past the limit of {_MOST_SYMBOLS:,}; cut them up with "
            f"{option('chunk')}"
        )
    n_symbols = _n_symbols(items)
    if isinstance(depth, str) and depth == "auto":
        depth = _auto_depth(items.size, n_symbols)
    depth = check_integer("depth, unless 'auto',", depth, 0, MAX_DEPTH)
    epsilon = max(2.0 ** (1 - n_symbols), _LEAST_EPSILON)
    prior = min(_PRIOR, _MOST_PRIOR_MASS / n_symbols)

    # A change can come only between units. These are the items, or else the windows of the one sequence.
    start = "pad" if between_items else "skip"
    windows = windows_of(items, depth, start)
    refuse_short(items, np.diff(windows.item_bounds), start)
    if between_items:
        unit_bounds = windows.item_bounds
        positions = np.arange(len(items) + 1)
    else:
        unit_bounds = np.arange(len(windows) + 1)
        positions = np.append(origins_of(items, depth, start), items.size)

    evidence = Evidence(windows, unit_bounds, epsilon, prior, n_symbols)
    with progress.task("Segmenting"):
        grid, posterior = refined_posterior(evidence, len(unit_bounds) - 1, max_changes, n_jobs)
    if len(posterior.best) == max_changes:
        progress.log.warning(f"There may be more than {max_changes} changes: raise {option('max_changes')}")
    intervals = [credible_interval(grid, probabilities, _TAIL) for probabilities in posterior.places]
    return Segmentation(
        change_points=positions[grid[posterior.best]].tolist(),
        intervals=[(int(positions[first]), int(positions[last])) for first, last in intervals],
        n_changes_proba=posterior.numbers,
        length=int(positions[-1]),
        depth=depth,
        places=(positions[grid], posterior.places),
        _items=items,
        _model=CTW(depth=depth, epsilon=epsilon, prior=prior, start="pad", end=items.alphabet.end),
    )


def _n_symbols(items: Encoded) -> int:
    """The stand-in for unseen symbols never occurs here, and must not dilute the prior."""
    n_symbols = len(items.alphabet.known)
    if items.alphabet.end:
        n_symbols += 1
    return max(n_symbols, 2)


def _auto_depth(length: int, n_symbols: int) -> int:
    """The depth whose contexts the sequence can fill, with a lower ceiling for a larger alphabet."""
    if n_symbols <= 4:
        deepest = 5
    elif n_symbols <= 16:
        deepest = 3
    else:
        deepest = 2
    filled = np.log(length / _SYMBOLS_PER_CONTEXT + 1) / np.log(n_symbols)
    return int(np.clip(filled, 1, deepest))
