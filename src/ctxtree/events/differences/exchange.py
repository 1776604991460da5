"""What may change sides when nothing differs: whole records, whole groups, or blocks of long sequences."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices, owners_of, sums_by
from ctxtree._support.limits import require_memory
from ctxtree.counting.strands import require_strands, with_both_strands
from ctxtree.counting.windows import Windows, origins_of, windows_of
from ctxtree.data.alphabet import Encoded

_FEW_RECORDS = 8  # with more on each side, records always stay whole
_FEWEST_WHOLE_SPLITS = 40  # with fewer ways to part the records, p could not fall below 0.05
_LONE_RECORDS = 3  # so few are also cut if they dwarf the other side's, as a genome does reads,
_DWARFING = 10  # by this factor
# Neighbouring stretches of real sequences are alike, so blocks are as long as can be: there are just enough
# of them for p to reach 0.001.
_BLOCK_SPLITS = 10_000
_FEWEST_BLOCKS = 3
_SHORTEST_BLOCK = 50  # symbols
# A block is made of pieces, between which a rotation can start.
_PIECES = 4000  # in all
_SHORTEST_PIECE = 10
# More records than this are bundled at random, which bounds the cost of a permutation.
_MOST_UNITS = 4000
_FEWEST_BUNDLES = 200  # on a side
_BYTES_A_WINDOW = 80


@dataclass(frozen=True, eq=False)
class Exchange:
    """Units, which are permuted within their strata."""

    name: str  # of the units, for a reader
    in_a: Flags
    strata: Indices
    of_item: Indices | None = None  # each item's unit; or else
    of_code: Indices | None = None  # each symbol's piece
    per_block: int = 1  # piece p is in the unit p // per_block


def exchange_of(
    lengths: Indices, n_in_a: int, groups: Sequence[Hashable], random: np.random.Generator
) -> Exchange:
    """`groups` has None for an item that is in no group."""
    whole = _whole(np.arange(len(lengths)) < n_in_a, groups)
    assert whole.of_item is not None
    sizes = sums_by(whole.of_item, lengths.astype(np.float64))
    sizes_a = sizes[whole.in_a]
    sizes_b = sizes[~whole.in_a]
    if min(sizes_a.sum(), sizes_b.sum()) >= _FEWEST_BLOCKS * _SHORTEST_BLOCK:
        few, others = sorted([sizes_a, sizes_b], key=len)
        n_few, n_others = (side.sum() ** 2 / (side**2).sum() for side in (few, others))  # in effect
        too_few = len(few) <= _FEW_RECORDS and _log_splits(n_few, n_others) < math.log(_FEWEST_WHOLE_SPLITS)
        dwarfs = len(few) <= _LONE_RECORDS and few.max() > _DWARFING * others.max()
        if too_few or dwarfs:
            return _blocks(int(sizes_a.sum()), int(sizes_b.sum()))
    return _bundled(whole, whole.of_item, random)


def _log_splits(n_a: float, n_b: float) -> float:
    return math.lgamma(n_a + n_b + 1) - math.lgamma(n_a + 1) - math.lgamma(n_b + 1)


def _whole(item_in_a: Flags, groups: Sequence[Hashable]) -> Exchange:
    """A group on one side moves as one. Within a group that is on both, the records change places."""
    numbers: dict[Hashable, int] = {None: 0}
    group_of = np.array([numbers.setdefault(group, len(numbers)) for group in groups])
    on_both_sides = np.isin(group_of, np.intersect1d(group_of[item_in_a], group_of[~item_in_a]))
    moves_alone = on_both_sides | (group_of == 0)
    keys = np.where(moves_alone, len(numbers) + np.arange(len(groups)), group_of)
    _, firsts, of_item = np.unique(keys, return_index=True, return_inverse=True)
    name = "records" if len(firsts) == len(groups) else "groups"
    return Exchange(name, item_in_a[firsts], np.where(on_both_sides, group_of, 0)[firsts], of_item=of_item)


def _blocks(size_a: int, size_b: int) -> Exchange:
    """Each side end to end, in blocks of about one length."""
    shorter = min(size_a, size_b)
    ratio = max(size_a, size_b) / shorter
    n_blocks = _FEWEST_BLOCKS
    while (
        _log_splits(n_blocks, round(n_blocks * ratio)) < math.log(_BLOCK_SPLITS)
        and shorter >= (n_blocks + 1) * _SHORTEST_BLOCK
    ):
        n_blocks += 1
    n_a = round(n_blocks * size_a / shorter)
    n_b = round(n_blocks * size_b / shorter)
    per_block = max(1, min(_PIECES // (n_a + n_b), shorter // (n_blocks * _SHORTEST_PIECE)))
    of_a = np.arange(size_a) * (n_a * per_block) // size_a
    of_b = np.arange(size_b) * (n_b * per_block) // size_b + n_a * per_block
    in_a = np.arange(n_a + n_b) < n_a
    strata = np.zeros(len(in_a), np.int64)
    return Exchange("blocks", in_a, strata, of_code=np.concatenate([of_a, of_b]), per_block=per_block)


def _bundled(whole: Exchange, of_item: Indices, random: np.random.Generator) -> Exchange:
    sides = np.flatnonzero(whole.in_a), np.flatnonzero(~whole.in_a)
    per_bundle = min(len(whole.in_a) // _MOST_UNITS, min(map(len, sides)) // _FEWEST_BUNDLES)
    if per_bundle < 2 or whole.strata.any():
        return whole
    n_a, n_b = (len(side) // per_bundle for side in sides)
    bundle_of = np.empty(len(whole.in_a), np.int64)
    bundle_of[sides[0]] = random.permutation(len(sides[0])) % n_a
    bundle_of[sides[1]] = n_a + random.permutation(len(sides[1])) % n_b
    in_a = np.arange(n_a + n_b) < n_a
    return Exchange(f"bundles of {whole.name}", in_a, np.zeros(len(in_a), np.int64), bundle_of[of_item])


class Placed(NamedTuple):
    """The windows that count, and for each its unit, or piece of a block, and its weight."""

    windows: Windows
    piece_of: Indices
    weights: Floats | None


def placed_windows(
    items: Encoded, exchange: Exchange, depth: int, both_strands: bool, weights: Floats | None
) -> Placed:
    seen = items
    if both_strands:
        require_strands(items.alphabet)
        seen = with_both_strands(items)
    require_memory(_BYTES_A_WINDOW * seen.size, f"comparing {items.size:,} symbols", "compare samples")
    windows = windows_of(seen, depth, "pad")
    item_of = owners_of(windows.item_bounds)
    if exchange.of_item is not None:
        piece_of = exchange.of_item[item_of]
    else:
        assert exchange.of_code is not None
        # A base is in the same piece on both strands, and an end is in that of the symbol before it.
        pieces = replace(items, codes=exchange.of_code.astype(np.int32))
        if both_strands:
            pieces = with_both_strands(pieces, complement=False)
        origins = np.maximum.accumulate(origins_of(seen, depth, "pad").clip(min=0))
        piece_of = pieces.codes[origins].astype(np.int64)
    if weights is None:
        return Placed(windows, piece_of, None)
    counted = weights[item_of] > 0
    return Placed(windows.take(counted), piece_of[counted], weights[item_of[counted]])
