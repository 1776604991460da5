"""Compiled steps from windows to the arrays of ContextCounts.

A window is packed into a key of one or more words: the nearest context symbol first, the target last. Sorted
keys visit the trie depth first. `layout` gives each field's word, shift and mask. The caller makes the large
arrays, because NumPy asks for huge pages and Numba does not, and page faults would take a third of the time.
"""

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic
from numpy.typing import NDArray

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree._support.jit import ix, jit_bare, jit_part, wide
from ctxtree._support.simd import Definition, Values, keep_loops_rolled

_PACKED_AT_ONCE = 256
_FEWEST_STEPS = _PACKED_AT_ONCE * 7 // 8  # with more consecutive windows, each key is made from the last
_SET_BITS = 128  # two words hold a set of symbols of an alphabet smaller than this


@intrinsic  # type: ignore[untyped-decorator]
def _leading_zeros(_context: Context, _value: types.Type = None) -> Definition:
    def generate(context: BaseContext, builder: IRBuilder, _signature: Signature, arguments: Values) -> Value:
        return builder.ctlz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@jit_bare
def pack(stream: Codes, positions: Indices, lags: Indices, layout: Indices, keys: Indices) -> None:
    keep_loops_rolled()
    depth = len(lags)
    plain = keys.shape[1] == 1 and depth > 0
    for level in range(depth):
        plain &= lags[level] == level + 1
    top = layout[0, 1]
    low = layout[depth, 1]
    mask = layout[0, 2]
    bits = 64 - _leading_zeros(mask)
    for first in range(0, len(positions), _PACKED_AT_ONCE):
        stop = min(first + _PACKED_AT_ONCE, len(positions))
        n_steps = 0
        for window in range(first + 1, stop):
            n_steps += positions[ix(window)] == positions[ix(window - 1)] + 1
        if plain and n_steps > _FEWEST_STEPS:
            # One step on, a key is the last one shifted, with its target as the nearest symbol.
            key = 0
            last = -2
            for window in range(first, stop):
                position = positions[ix(window)]
                for at in range(position if position == last + 1 else position - depth, position + 1):
                    key = (key >> low & mask) << top | key >> (low + 2 * bits) << (low + bits)
                    key |= np.int64(stream[ix(at)]) << low
                keys[ix(window), 0] = key
                last = position
            continue
        for level in range(depth + 1):
            word = ix(layout[level, 0])
            shift = layout[level, 1]
            lag = lags[level] if level < depth else 0
            kept = 0 if shift == top else -1
            for window in range(first, stop):
                code = np.int64(stream[ix(positions[ix(window)] - lag)])
                keys[ix(window), word] = keys[ix(window), word] & kept | code << shift


@jit_part
def _field(keys: Indices, row: int, layout: Indices, level: int) -> int:
    value: int = keys[ix(row), ix(layout[ix(level), 0])] >> layout[ix(level), 1] & layout[ix(level), 2]
    return value


@jit_bare
def survey(
    keys: Indices,
    layout: Indices,
    marker: int,
    alike: NDArray[np.int8],
    shared: NDArray[np.int8],
    opened: Indices,
) -> int:
    """How many fields each key shares with the one before, and the number of distinct keys.

    `alike[word, z]` is that number for keys that first differ in this word, after z bits. The running sum of
    `opened` becomes the number of nodes at each depth below the root.
    """
    depth = len(layout) - 1
    last_word = keys.shape[1] - 1
    distinct = 0
    for row in range(len(keys)):
        same = 0
        word = 0
        if row > 0:
            while word < last_word and keys[row, ix(word)] == keys[ix(row - 1), ix(word)]:
                word += 1
            difference = keys[row, ix(word)] ^ keys[ix(row - 1), ix(word)]
            same = alike[ix(word), ix(_leading_zeros(difference))]
        shared[row] = same
        distinct += same <= depth
        opened[ix(same)] += 1
        # Only markers come before a marker, so the oldest field tells whether the path stops early.
        if depth > 0 and _field(keys, row, layout, depth - 1) == marker and same < depth:
            level = same
            while _field(keys, row, layout, level) != marker:
                level += 1
            opened[level + 1] -= 1
    return distinct


@jit_bare
def link_nodes(
    keys: Indices,
    layout: Indices,
    marker: int,
    shared: NDArray[np.int8],
    following: Indices,
    parent: Codes,
    symbol: Codes,
    child_start: Codes,
    first_key: Indices,
) -> None:
    """Each node's parent, symbol, first child and first key. `following` is the next node of each depth."""
    depth = len(layout) - 1
    parent[0] = -1
    symbol[0] = -1
    first_key[0] = 0
    following[0] = 1
    child_start[0] = 1
    child_start[len(parent)] = len(parent)
    for row in range(len(keys)):
        for level in range(shared[row], depth):
            node = ix(following[ix(level + 1)])
            following[ix(level + 1)] += 1
            parent[node] = following[ix(level)] - 1
            code = _field(keys, row, layout, level)
            symbol[node] = code
            child_start[node] = following[ix(level + 2)]
            if level == depth - 1 or code == marker:
                first_key[node] = row  # of leaves only, so that most of the array is never touched
                break


@jit_part
def sort_prefix(values: Codes, size: int) -> None:
    """Shell sort: the lists are mostly tiny, and NumPy's sort takes seconds to compile."""
    gap = 1
    while gap * 9 < size:
        gap = 3 * gap + 1
    while gap > 0:
        for at in range(gap, size):
            value = values[at]
            hole = at
            while hole >= gap and values[hole - gap] > value:
                values[hole] = values[hole - gap]
                hole -= gap
            values[hole] = value
        gap //= 3


@jit_bare
def fill_cells(
    keys: Indices,
    weights: Floats,
    layout: Indices,
    shared: NDArray[np.int8],
    child_start: Codes,
    first_key: Indices,
    scratch: Codes,
    cell_start: Codes,
    cell_symbol: Codes,
    cell_count: Floats,
    cell_parent: Codes,
    traced: Codes,
) -> int:
    """Cells from the leaves upwards, written backwards since their number is known only at the end.

    The result is where they begin. `scratch` has three rows of -1, each longer than the alphabet.
    """
    keep_loops_rolled()
    depth = len(layout) - 1
    n_nodes = len(first_key)
    n_keys = len(keys)
    present = scratch[0]
    seen_at = scratch[1]
    cell_of = scratch[2]
    free = len(cell_symbol)
    cell_start[n_nodes] = free
    for node in range(n_nodes - 1, -1, -1):
        eldest = child_start[ix(node)]
        beyond = child_start[ix(node + 1)]
        first, stop = ix(cell_start[ix(eldest)]), ix(cell_start[ix(beyond)])
        if beyond == eldest + 1:
            free -= cell_start[ix(beyond)] - cell_start[ix(eldest)]
            for cell in range(first, stop):
                above = ix(free) + cell - first
                cell_parent[cell] = above
                cell_symbol[above] = cell_symbol[cell]
                cell_count[above] = cell_count[cell]
        elif beyond > eldest:
            if len(present) < _SET_BITS:  # a set of bits needs no sorting
                lower = 0
                upper = 0
                for cell in range(first, stop):
                    lower |= np.int64(cell_symbol[cell] < 64) << (cell_symbol[cell] & 63)
                    upper |= np.int64(cell_symbol[cell] >= 64) << (cell_symbol[cell] & 63)
                while lower | upper:
                    bit = 63 - _leading_zeros(upper or lower)
                    free -= 1
                    symbol = bit + 64 * (upper != 0)
                    lower ^= np.int64(upper == 0) << bit
                    upper ^= np.int64(upper != 0) << bit
                    cell_symbol[ix(free)] = symbol
                    cell_count[ix(free)] = 0.0
                    cell_of[ix(symbol)] = free
            else:
                size = 0
                for cell in range(first, stop):
                    symbol = cell_symbol[cell]
                    present[ix(size)] = symbol
                    size += seen_at[ix(symbol)] != node
                    seen_at[ix(symbol)] = node
                sort_prefix(present, wide(size))
                for at in range(size - 1, -1, -1):
                    symbol = present[ix(at)]
                    free -= 1
                    cell_symbol[ix(free)] = symbol
                    cell_count[ix(free)] = 0.0
                    cell_of[ix(symbol)] = free
            for cell in range(first, stop):
                above = ix(cell_of[ix(cell_symbol[cell])])
                cell_parent[cell] = above
                cell_count[above] += cell_count[cell]
        elif n_keys > 0:
            first_row = first_key[ix(node)]
            row = first_row + 1
            while row < n_keys and shared[ix(row)] >= depth:
                row += 1
            total = 0.0
            while row > first_row:
                row -= 1
                total += weights[ix(row)] if len(weights) else 1.0
                cell_symbol[ix(free - 1)] = _field(keys, row, layout, depth)
                cell_count[ix(free - 1)] = total
                if len(traced):
                    traced[ix(row)] = free - 1
                is_first = shared[ix(row)] <= depth
                free -= is_first  # without a branch
                total *= not is_first
        cell_start[ix(node)] = free
    return free
