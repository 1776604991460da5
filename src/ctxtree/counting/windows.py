"""Windows: a counted symbol together with its context."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Indices, bounds_of, compilable
from ctxtree._support.checks import check_choice, check_integer
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.wording import either, option
from ctxtree.data.alphabet import BREAK, GAP, Encoded
from ctxtree.errors import ShortItemError

STARTS = ("skip", "pad")
_ITEMS_AT_ONCE = 4096  # keeps the scratch arrays small


class NamedItems(Protocol):
    """A collection whose items a message can name."""

    @property
    def ids(self) -> Sequence[str] | None: ...

    def name(self, item: int) -> str: ...


@dataclass(frozen=True, eq=False)
class Windows:
    """Window w predicts `stream[positions[w]]`. Its context at level d is `stream[positions[w] - lags[d]]`.

    Level 0 is the nearest symbol. Before the start of a sequence the stream holds the marker, whose code
    is `n_symbols`. Item i owns the windows from `item_bounds[i]` up to `item_bounds[i + 1]`.
    """

    stream: Codes
    positions: Indices
    lags: Indices
    n_symbols: int
    item_bounds: Indices

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def depth(self) -> int:
        return len(self.lags)

    @property
    def targets(self) -> Codes:
        """The symbol that each window predicts."""
        return self.stream[self.positions]

    def rows(self) -> Codes:
        """One window a row: its context in time order, then its target."""
        offsets = [*self.lags[::-1], 0]
        return np.stack([self.stream[self.positions - offset] for offset in offsets], axis=1)

    def take(self, chosen: Array | slice) -> Self:
        """Some of the windows, in the given order, as one item."""
        positions = np.ascontiguousarray(self.positions[chosen])
        return replace(self, positions=positions, item_bounds=bounds_of([len(positions)]))

    def shortened(self, depth: int) -> Self:
        """The same positions with less context."""
        return replace(self, lags=self.lags[:depth])

    @classmethod
    def from_rows(cls, rows: Codes, n_symbols: int) -> Self:
        """The inverse of `rows`, as one item."""
        n_rows, width = rows.shape
        stream = np.array(rows, np.int32, order="C").reshape(-1)
        positions = np.arange(width - 1, n_rows * width, width, dtype=np.int64)
        return cls(stream, positions, lags_of(width - 1), n_symbols, bounds_of([n_rows]))


def lags_of(context: int | Sequence[int] | Indices) -> Indices:
    """A depth as the lags 1 … depth; lags as they are."""
    if np.ndim(context) == 0:
        return np.arange(1, check_integer("depth", context, 0, MAX_DEPTH) + 1, dtype=np.int64)
    return np.array(context, np.int64)


def windows_of(items: Encoded, context: int | Sequence[int] | Indices, start: str) -> Windows:
    """Every counted position, for a depth or for increasing lags.

    An ambiguity code parts a sequence as if a new one began after it. If the alphabet has an end symbol,
    it is counted once after each sequence.
    """
    lags = lags_of(context)
    stream, positions, _, bounds = _laid_out(items, lags, start, trace=False)
    return Windows(stream, positions, lags, len(items.alphabet), bounds[items.item_bounds])


def origins_of(items: Encoded, context: int | Sequence[int] | Indices, start: str) -> Indices:
    """For each window of `windows_of`, the index of its target in `items.codes`; -1 for an end symbol."""
    return _laid_out(items, lags_of(context), start, trace=True)[2]


def counted_positions(items: Encoded, context: int | Sequence[int] | Indices, start: str) -> Indices:
    """How many windows each item has."""
    if items.codes.min(initial=0) >= 0:  # no gaps or breaks
        reach = 0 if check_choice("start", start, STARTS) == "pad" else lags_of(context).max(initial=0)
        lengths = np.diff(items.sequence_bounds)
        if items.alphabet.end:
            lengths += 1
        each = np.maximum(lengths - reach, 0)
        return np.diff(bounds_of(each)[items.item_bounds])
    parts = (items.slice(first, first + _ITEMS_AT_ONCE) for first in range(0, len(items), _ITEMS_AT_ONCE))
    return np.concatenate([np.diff(windows_of(part, context, start).item_bounds) for part in parts])


def refuse_short(items: Encoded, counted: Indices, start: str) -> None:
    """Refuse, by name, the first item that has no window."""
    short = np.flatnonzero(counted == 0)
    if len(short) == 0:
        return
    first = int(short[0])
    usable = int((items.slice(first, first + 1).codes >= 0).sum())
    if usable and start == "skip":
        cause = (
            f"its {usable} symbols serve only as context; use {option('start', 'pad')} or a smaller depth, or"
        )
    else:
        cause = "it is empty or holds only gaps and ambiguity codes;"
    raise short_error(items, short, cause)


def short_error(items: NamedItems, short: Indices, cause: str) -> ShortItemError:
    others = f" (and {len(short) - 1} more)" if len(short) > 1 else ""
    error = ShortItemError(
        f"{items.name(int(short[0]))}{others} has no position to count: {cause} leave it out "
        f"({either('see ctxtree.without_short', '--skip-short')})"
    )
    error.ids = [] if items.ids is None else [items.ids[item] for item in short.tolist()]
    return error


def _laid_out(
    items: Encoded, lags: Indices, start: str, trace: bool
) -> tuple[Codes, Indices, Indices, Indices]:
    """The stream, the windows' positions in it, their origins if traced, and their bounds by sequence."""
    pad = check_choice("start", start, STARTS) == "pad"
    alphabet = items.alphabet
    codes = compilable(items.codes)
    bounds = compilable(items.sequence_bounds)
    end = len(alphabet) - 1 if alphabet.end else -1
    reach = int(lags.max(initial=0))
    n_sequences = len(bounds) - 1
    room = len(codes) + n_sequences
    n_markers = 0
    if pad:
        n_breaks = int(np.count_nonzero(np.diff(codes == BREAK))) // 2 + 1  # a run of them counts once
        n_markers = (2 * n_sequences + n_breaks) * reach
    stream = np.empty(room + n_markers, np.int32)
    positions = np.empty(room, np.int64)
    origins = np.empty(room if trace else 0, np.int64)
    window_bounds = np.zeros(n_sequences + 1, np.int64)
    size = _lay_out(
        codes, bounds, reach, pad, alphabet.marker, end, stream, positions, origins, window_bounds
    )
    n_windows = window_bounds[-1]
    return stream[:size], positions[:n_windows], origins[:n_windows], window_bounds


@jit_bare
def _lay_out(
    codes: Codes,
    bounds: Indices,
    reach: int,
    pad: bool,
    marker: int,
    end: int,
    stream: Codes,
    positions: Indices,
    origins: Indices,
    window_bounds: Indices,
) -> int:
    """Fill the last four arrays, `origins` only if it has room. Returns the size of the stream."""
    size = 0
    n_windows = 0
    for sequence in range(len(bounds) - 1):
        run = 0
        stop = bounds[ix(sequence + 1)]
        for at in range(bounds[ix(sequence)], stop + (end >= 0)):
            code = codes[ix(at)] if at < stop else end
            if code < 0:
                run = run if code == GAP else 0
                continue
            if pad and run == 0:
                for _ in range(reach):
                    stream[ix(size)] = marker
                    size += 1
            if pad or run >= reach:
                positions[ix(n_windows)] = size
                if len(origins):
                    origins[ix(n_windows)] = at if at < stop else -1
                n_windows += 1
            stream[ix(size)] = code
            size += 1
            run += 1
        window_bounds[ix(sequence + 1)] = n_windows
    return size
