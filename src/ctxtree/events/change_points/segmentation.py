"""segment."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, cast

import numpy as np
from sklearn.base import clone

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.wording import option
from ctxtree.counting.windows import origins_of, refuse_short, windows_of
from ctxtree.data.alphabet import Encoded
from ctxtree.data.dataset import Dataset
from ctxtree.data.settling import fit_alphabet
from ctxtree.data.stretches import stretches
from ctxtree.errors import LimitError
from ctxtree.events.change_points.evidence import Evidence
from ctxtree.events.change_points.posterior import Posterior, posterior_on
from ctxtree.models.ctw.model import CTW
from ctxtree.models.tree import Tree

_EXACT, _COARSE, _KEPT, _AROUND, _MOST_ROUNDS = 400, 200, 40, 17, 12  # points of a grid, and its refinements
_MOST_SYMBOLS = 100_000_000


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
        items, spans = self._items, pairwise([0, *self.change_points, self.length])
        parts = (
            items.slice(a, b) if len(items) > 1 else stretches(items, np.array([a]), np.array([b]))
            for a, b in spans
        )
        return [clone(self._model).fit(part).tree_ for part in parts]


def segment(
    sequence: Any,
    depth: int | str = "auto",
    *,
    max_changes: int = 20,
    alphabet: Any = "auto",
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
    is_many = isinstance(sequence, Dataset) and len(sequence) > 1
    X = sequence if isinstance(sequence, Dataset) else [sequence]
    items, most = (
        fit_alphabet(X, alphabet, end=is_many and sequence.end),
        check_integer("max_changes", max_changes, 1, 100),
    )
    if items.size > _MOST_SYMBOLS:
        raise LimitError(
            f"{items.size:,} symbols are past the limit of {_MOST_SYMBOLS:,}; cut them up with "
            f"{option('chunk')}"
        )
    size = max(len(items.alphabet.known) + items.alphabet.end, 2)
    if isinstance(depth, str) and depth == "auto":
        depth = int(
            np.clip(np.log(items.size / 4 + 1) / np.log(size), 1, 5 if size <= 4 else 3 if size <= 16 else 2)
        )
    model = CTW(
        depth=check_integer("depth, unless 'auto',", depth, 0, MAX_DEPTH),
        epsilon=max(2.0 ** (1 - size), 1e-300),
        prior=min(0.5, 4 / size),
        start="pad",
        end=items.alphabet.end,
    )
    windows = windows_of(items, int(depth), start := "pad" if is_many else "skip")
    refuse_short(items, np.diff(windows.item_bounds), start)
    bounds = windows.item_bounds if is_many else np.arange(len(windows) + 1)
    # The stand-in for unseen symbols never occurs here, and must not dilute the prior.
    evidence = Evidence(windows, bounds, cast(float, model.epsilon), model.prior, size)
    with progress.task("Segmenting"):
        grid, found = _refined(evidence, len(bounds) - 1, most, n_jobs)
    if len(found.best) == most:
        progress.log.warning(f"There may be more than {most} changes: raise {option('max_changes')}")
    length = len(items) if is_many else items.size
    intervals = np.array([_interval(grid, own, 0.025) for own in found.places], np.int64).reshape(-1, 2)
    positions = np.arange(length + 1) if is_many else np.append(origins_of(items, int(depth), start), length)
    return Segmentation(
        positions[grid[found.best]].tolist(),
        list(map(tuple, positions[intervals].tolist())),
        found.numbers,
        length,
        int(depth),
        (positions[grid], found.places),
        items,
        model,
    )


def _refined(evidence: Evidence, n: int, most: int, n_jobs: int | None) -> tuple[Indices, Posterior]:
    def even(first: int, last: int, number: int) -> Indices:
        return np.unique(np.linspace(first, last, number).round().astype(np.int64))

    grid = even(0, n, n + 1 if n <= _EXACT else _COARSE + 1)
    coarse, widths = grid[:: _COARSE // _KEPT], np.inf
    for round_number in range(_MOST_ROUNDS):
        found = posterior_on(grid, evidence.among(grid, n_jobs), most)
        if n <= _EXACT or not len(found.best):
            break
        spans = [_interval(grid, own, 0.001) for own in found.places]
        earlier, widths = widths, np.mean([np.log(last - first + _AROUND) for first, last in spans])
        if widths > earlier - 0.2 or round_number == _MOST_ROUNDS - 1:
            break
        fine = [even(max(first - 1, 0), min(last + 1, n), _AROUND) for first, last in spans]
        grid = np.unique(np.concatenate([coarse, [n], grid[found.best], *fine]))
    return grid, found


def _interval(grid: Indices, probabilities: Floats, tail: float) -> tuple[int, int]:
    """Widened to the neighbouring points of the grid, since nothing between them was tried."""
    first, last = np.clip(np.searchsorted(probabilities.cumsum(), [tail, 1 - tail]), 1, len(grid) - 2)
    return int(grid[first - 1]) + 1, int(grid[last + 1]) - 1
