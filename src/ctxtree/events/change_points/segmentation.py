"""segment."""

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.threads import check_n_jobs
from ctxtree._support.types import AlphabetSetting, OneSequence
from ctxtree._support.wording import option
from ctxtree.counting.windows import origins_of, refuse_short, windows_of
from ctxtree.data.dataset import Dataset
from ctxtree.data.settling import fit_alphabet
from ctxtree.errors import LimitError
from ctxtree.events.change_points.clock import order_of_time, without_cut_short
from ctxtree.events.change_points.evidence import Evidence
from ctxtree.events.change_points.finding import Finding, Grain, find_changes
from ctxtree.events.change_points.result import Segmentation, n_symbols_of, time_in

_MOST_SYMBOLS = 100_000_000
_SYMBOLS_PER_CONTEXT = 4  # on average, at the depth that "auto" chooses


def segment(
    sequence: OneSequence,
    depth: int | str = "auto",
    *,
    max_changes: int | None = None,
    alphabet: AlphabetSetting = "auto",
    n_jobs: int | None = -1,
) -> Segmentation:
    """Find where a sequence or a process changes, and what changes, with no training data.

    At a change, each context keeps or changes its distribution, as in `diff`. A change is reported if its
    evidence beats that in shuffles of the same data.

    Parameters
    ----------
    sequence : sequence or Dataset
        One sequence; or many cases, which can change only between cases. If they have times, they are taken
        in the order that they began.
    depth : int or "auto", default="auto"
        The longest context. "auto" grows with the length, from 1 to 5.
    max_changes : int, optional
        Keep only so many of the strongest changes.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "tokens", or a list
        of them.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores. The result does not depend on it.

    Returns
    -------
    Segmentation
        It has `change_points`, with their `intervals`, `p_values`, `times` and changed `contexts`.

    Examples
    --------
    >>> from ctxtree import segment
    >>> len(segment("ab" * 100 + "aab" * 60, depth=1).change_points)
    1
    """
    check_n_jobs(n_jobs)
    if max_changes is not None:
        max_changes = check_integer("max_changes", max_changes, 1, _MOST_SYMBOLS)
    log = sequence if isinstance(sequence, Dataset) else None
    order = np.arange(1) if log is None else order_of_time(log)
    between_items = len(order) > 1
    if log is not None and between_items:
        log = log[order]
    items = fit_alphabet([sequence] if log is None else log, alphabet, end=between_items and sequence.end)
    if items.size > _MOST_SYMBOLS:
        raise LimitError(
            f"{items.size:,} symbols are past the limit of {_MOST_SYMBOLS:,}; cut them up with "
            f"{option('chunk')}"
        )
    if isinstance(depth, str) and depth == "auto":
        depth = _auto_depth(items.size, n_symbols_of(items))
    depth = check_integer("depth, unless 'auto',", depth, 0, MAX_DEPTH)

    # A change can come only between units. These are the items, or else the windows of the one sequence.
    start = "pad" if between_items else "skip"
    windows = windows_of(items, depth, start)
    refuse_short(items, np.diff(windows.item_bounds), start)
    if log is not None and between_items:
        windows = without_cut_short(windows, log)
        unit_bounds = windows.item_bounds[: np.searchsorted(windows.item_bounds, len(windows)) + 1]
        positions = np.arange(len(items) + 1)
        grain = Grain.of_cases(len(unit_bounds) - 1)
    else:
        unit_bounds = np.arange(len(windows) + 1)
        positions = np.append(origins_of(items, depth, start), items.size)
        grain = Grain.of_sequence(len(windows))

    with progress.task("Segmenting"):
        evidence = Evidence.of(windows, unit_bounds, grain.least_step, items.alphabet.end)
        finding = find_changes(evidence, grain, max_changes, n_jobs)
    change_points = [int(positions[place.cut]) for place in finding.places]
    points, weights = _on_one_grid(finding, evidence.n_units)
    return Segmentation(
        change_points=change_points,
        intervals=[(int(positions[low]), int(positions[high])) for *_, (low, high) in finding.places],
        p_values=finding.p_values,
        times=[time_in(log, position) for position in change_points],
        order=order,
        length=int(positions[-1]),
        depth=depth,
        places=(positions[points], weights),
        _log=log,
        _items=items,
        _windows=windows,
        _unit_bounds=unit_bounds,
        _evidence=evidence,
        _grain=grain,
        _finding=finding,
        _max_changes=max_changes,
    )


def _on_one_grid(finding: Finding, n_units: int) -> tuple[Indices, Floats]:
    """The points of all the changes, and for each change the weight of each."""
    points = np.unique(np.concatenate([[0, n_units], *(place.points for place in finding.places)]))
    weights = np.zeros((len(finding.places), len(points)))
    for row, place in zip(weights, finding.places, strict=True):
        row[np.searchsorted(points, place.points)] = place.weights
    return points, weights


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
