"""Life courses: which state at which time, blurred along time, wherever both courses were observed."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from ctxtree._support.arrays import Floats, Indices, gather_runs, gather_spans, owners_of
from ctxtree._support.types import Seed
from ctxtree.counting.windows import refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded, usual_length
from ctxtree.data.sequences import Items
from ctxtree.distances.metric import Metric, Reading
from ctxtree.errors import InputError
from ctxtree.tiles.blocks import Measure

_BLUR = 1 / 8  # the Gaussian's standard deviation, as a share of the axis
_MOMENTS = 16  # at which courses are compared: two to a standard deviation lose nothing of a blurred course
_AXES_A_DOUBLING = 4  # an axis is rounded up to one of these, so that a tile has few however lengths vary
# The cost of time that only one course has, where another state costs 1. It is enough to tell a course from
# its own beginning, and too little to sort courses by their lengths.
_UNSHARED = 0.02
_ROUNDING = 1e-12  # in a squared distance
_DENSE = 0.05  # the share of filled cells from which a dense product is the quicker

# What the probe reads, and what it takes for a time axis.
_PROBED_ITEMS = 1000
_PROBED_STEPS = 500_000
_FEWEST_STEPS = 4
_LONGEST_AXIS = 100_000  # steps, which is ten years by the hour
_MOST_SPELLS = 40  # in the usual item, as in a full diary; the blur would average more of them away
_LASTING_SPELLS = 0.4  # the share that last over a step, which the padding of codes or logs does not reach
_NEARLY_FULL = 0.9  # of the axis
_MANY_FULL = 0.4  # of the items: an event log has few of its greatest lengths
_PERSISTENT = 0.3  # where many are full: from 0 for states in random order, to 1 if none ever changes
_VERY_PERSISTENT = 0.5  # where most end early
_USUAL_SHARE_OF_AXIS = 0.35  # lengths that are cut off have no long tail, as those of event logs have


@dataclass(frozen=True)
class Spells:
    """Runs of one state. A step is missing between two sequences of an item, and at a code of no symbol."""

    items: Indices
    states: Indices
    starts: Indices
    stops: Indices
    n_items: int
    n_states: int

    @classmethod
    def of(cls, courses: Encoded) -> Self:
        codes = courses.codes
        opens = np.ones(len(codes) + 1, bool)
        opens[1:-1] = codes[1:] != codes[:-1]
        opens[courses.sequence_bounds] = True
        edges = np.flatnonzero(opens)
        is_state = codes[edges[:-1]] >= 0
        firsts = edges[:-1][is_state]
        sequences = np.searchsorted(courses.sequence_bounds, firsts, side="right") - 1
        items = owners_of(courses.item_bounds)[sequences]
        first_sequences = courses.item_bounds[items]
        starts = firsts - courses.sequence_bounds[first_sequences] + sequences - first_sequences
        stops = starts + np.diff(edges)[is_state]
        return cls(items, codes[firsts].astype(np.int64), starts, stops, len(courses), len(courses.alphabet))

    @property
    def ends(self) -> Indices:
        """When each item's last spell stops."""
        ends = np.zeros(self.n_items, np.int64)
        np.maximum.at(ends, self.items, self.stops)
        return ends

    @property
    def axes(self) -> Floats:
        """Each item's length, rounded up."""
        rungs = np.ceil(_AXES_A_DOUBLING * np.log2(np.maximum(self.ends, 1)))
        return np.asarray(2 ** (rungs / _AXES_A_DOUBLING))


class _Blurred(NamedTuple):
    """Courses at the moments of one axis. The last two are multiplied by the first."""

    seen: Floats  # how much of the time around each moment was observed
    shares: sparse.csr_array  # of each state in that time, with a column for each state and moment
    squares: Floats  # the sum of the squared shares at each moment

    def take(self, rows: Indices) -> "_Blurred":
        return _Blurred(self.seen[rows], self.shares[rows], self.squares[rows])


def _blurred(spells: Spells, axis: float) -> _Blurred:
    moments = (np.arange(_MOMENTS) + 0.5) / _MOMENTS
    times, time_of = np.unique(np.concatenate([spells.stops, spells.starts]), return_inverse=True)
    whole_axis = ndtr((1 - moments) / _BLUR) - ndtr(-moments / _BLUR)
    before = ndtr((times[:, None] / axis - moments) / _BLUR) / whole_axis
    # A spell is what lies before its stop, less what lies before its start.
    pairs, pair_of = np.unique(spells.items * spells.n_states + spells.states, return_inverse=True)
    signs = np.repeat([1.0, -1.0], len(pair_of))
    shares = sparse.csr_array((signs, (np.tile(pair_of, 2), time_of)), (len(pairs), len(times))) @ before
    items, states = np.divmod(pairs, spells.n_states)
    bounds = np.searchsorted(items, np.arange(spells.n_items + 1))
    by_item = sparse.csr_array((np.ones(len(pairs)), np.arange(len(pairs)), bounds))
    seen = by_item @ shares
    columns = states[:, None] * _MOMENTS + np.arange(_MOMENTS)
    shape = (spells.n_items, spells.n_states * _MOMENTS)
    return _Blurred(
        seen,
        sparse.csr_array((shares.ravel(), columns.ravel(), bounds * _MOMENTS), shape),
        by_item @ shares**2 / np.maximum(seen, _ROUNDING),
    )


def _distances(rows: _Blurred, columns: _Blurred) -> Floats:
    if rows.shares.nnz > _DENSE * np.prod(rows.shares.shape):
        products = rows.shares @ columns.shares.toarray().T
    else:
        products = (rows.shares @ columns.shares.T).toarray()
    unlike = (rows.squares @ columns.seen.T + rows.seen @ columns.squares.T) / 2 - products
    common = rows.seen @ columns.seen.T
    unshared = np.add.outer((rows.seen**2).sum(axis=1), (columns.seen**2).sum(axis=1)) - 2 * common
    squares = np.divide(unlike, common, out=np.ones_like(common), where=common > _ROUNDING)
    squares += _UNSHARED / _MOMENTS * unshared
    squares[squares < _ROUNDING] = 0
    return np.asarray(np.sqrt(np.minimum(squares, 1)))


@dataclass(frozen=True)
class Timing:
    """The Measure. Two courses are compared on the axis of the longer, so no third one matters."""

    block_size: int = 512

    def prepare(self, items: Encoded) -> Spells:
        return Spells.of(items)

    def compare(self, rows: Spells, columns: Spells) -> Floats:
        tile = np.ones((rows.n_items, columns.n_items))
        if not len(rows.items) or not len(columns.items):
            return tile
        row_axes = rows.axes
        column_axes = columns.axes
        for axis in np.union1d(row_axes, column_axes):
            down = _blurred(rows, axis)
            across = _blurred(columns, axis)
            for in_rows, in_columns in (
                (row_axes == axis, column_axes <= axis),
                (row_axes < axis, column_axes == axis),
            ):
                at = np.flatnonzero(in_rows)
                to = np.flatnonzero(in_columns)
                tile[np.ix_(at, to)] = _distances(down.take(at), across.take(to))
        return tile


class TimingMetric(Metric[Reading, Encoded]):
    """For sequences on one time axis, where it matters when a state occurs."""

    setting = None
    counts_ends = False
    scales = True

    def refuse_short(self, estimator: Reading, items: Encoded) -> None:
        refuse_short(items, Spells.of(items).ends, "pad")

    def measure(self, estimator: Reading, alphabet: Alphabet, random_state: Seed) -> Measure:
        return Timing()


def share_a_time_axis(items: Items | Encoded, alphabet: Alphabet) -> bool:
    """Whether these are life courses: a few spells of lasting states, up to an end that many reach."""
    if alphabet.end or (isinstance(items, Items) and items.molecular):
        return False
    if usual_length(items) > _LONGEST_AXIS:
        return False
    try:
        spells = Spells.of(alphabet.encode(_sample(items)))
    except InputError:  # the metric that is chosen will say so, of the whole collection
        return False
    ends = spells.ends[spells.ends > 0]
    if not len(ends) or np.median(ends) < _FEWEST_STEPS:
        return False
    is_lasting = spells.stops - spells.starts > 1
    if np.median(np.bincount(spells.items)) > _MOST_SPELLS or is_lasting.mean() < _LASTING_SPELLS:
        return False
    axis = np.quantile(ends, 0.99)  # past a stray long record
    if np.mean(ends >= _NEARLY_FULL * axis) >= _MANY_FULL:
        return _persistence(spells) >= _PERSISTENT
    return bool(np.median(ends) >= _USUAL_SHARE_OF_AXIS * axis) and _persistence(spells) >= _VERY_PERSISTENT


def _sample(items: Items | Encoded) -> Items | Encoded:
    """Some items from all over the collection."""
    n_rows = np.clip(_PROBED_STEPS // max(usual_length(items), 1), 1, _PROBED_ITEMS)
    rows = np.unique(np.linspace(0, len(items) - 1, int(n_rows)).astype(np.int64))
    if isinstance(items, Encoded):
        return items.take(rows)
    chosen, bounds = gather_runs(items.item_bounds, rows)
    return replace(items, sequences=[items.sequences[at] for at in chosen], item_bounds=bounds, ids=None)


def _persistence(spells: Spells) -> float:
    """The share of changes that are avoided, were each step's state drawn from all the items at that step.

    What all items have in common, such as the prefix of a code, thus shows no persistence.
    """
    times, bounds = gather_spans(spells.starts, spells.stops)
    counts = sparse.csr_array((np.ones(len(times)), (times, spells.states[owners_of(bounds)])))
    n_seen = counts.sum(axis=1)
    n_pairs = n_seen[:-1] * n_seen[1:]
    change_rates = (n_pairs - (counts[:-1] * counts[1:]).sum(axis=1)) / np.maximum(n_pairs, 1)
    by_chance = n_seen[1:] @ change_rates
    n_changes = np.sum((spells.items[1:] == spells.items[:-1]) & (spells.starts[1:] == spells.stops[:-1]))
    return float(1 - n_changes / by_chance) if by_chance else 0.0
