"""The best tree under residual counts (section VIII-B), from the leaves upwards.

Each vertex takes the set of its children that scores best. Sets are walked by flipping one child at a time:
all of them in Gray-code order where there are few, and uphill from up to three starts where there are many.
"""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Floats
from ctxtree._support.jit import ix, jit_bare, jit_part
from ctxtree.models.incomplete.child_sets import (
    N_VALID,
    SplitCells,
    clear,
    flip,
    log_likelihood,
    lone_log_likelihood,
    take_all,
    trial,
)

TIE = 1e-10
_WORK_PER_CALL = 10_000_000  # roughly, cells visited; so that Ctrl-C is seen
_ALL, _NONE, _GAINERS = range(3)  # starts; gainers are the children that gain on their own


class Solution(NamedTuple):
    """By vertex: the objective of its best subtree, that subtree's size, and whether its parent takes it."""

    value: Floats
    size: Codes
    taken: Flags
    alone: Floats  # its log-likelihood with no children


@jit_bare
def choose_children(
    child_start: Codes,
    counts: SplitCells,
    penalty: float,
    most_enumerated: int,
    n_starts: int,
    stop: int,
    solution: Solution,
    row: Codes,
    flags: Flags,
) -> tuple[int, bool]:
    """Solve the vertices before `stop`, backwards. Returns where to go on, and whether a search was local.

    `row` and two rows of `flags` are scratch space for any one vertex.
    """
    work, searched = 0, False
    for vertex in range(stop - 1, -1, -1):
        if work > _WORK_PER_CALL:
            return vertex + 1, searched
        first, cell = child_start[ix(vertex)], counts.cell_start[ix(vertex)]
        n_children, n_cells = child_start[ix(vertex + 1)] - first, counts.cell_start[ix(vertex + 1)] - cell
        if (n_cells == 1) & (n_children < 3):  # most vertices, and they need no row
            n_valid, alone = counts.valid[ix(cell)], lone_log_likelihood(counts, cell)
        else:
            clear(counts, vertex, row)
            n_valid, alone = row[N_VALID], log_likelihood(counts, vertex, row)
        best, size = alone, 0
        if (n_children == 1) & (n_valid > 0):  # the child would leave nothing
            solution.taken[ix(first)] = gains = solution.value[ix(first)] > alone + TIE
            best, size = solution.value[ix(first)] if gains else alone, solution.size[ix(first)] * gains
        elif (n_children > 1) & (n_valid > 0):
            if n_children == 2:
                best, size = _among_two(first, alone, solution)
            elif n_children > most_enumerated:
                best, size = _climb(counts, vertex, first, n_children, n_starts, alone, solution, row, flags)
                work, searched = work + 8 * n_children * n_cells, True
            else:
                best, size = _enumerate(counts, vertex, first, n_children, alone, solution, row)
                work += n_cells << n_children
        solution.value[ix(vertex)], solution.size[ix(vertex)] = best - penalty, size + 1
        solution.alone[ix(vertex)] = alone
    return 0, searched


@jit_part
def _among_two(first: int, alone: float, solution: Solution) -> tuple[float, int]:
    """As `_enumerate`. Taking one child leaves just the counts of the other."""
    a, b = ix(first), ix(first + 1)
    best, best_size, best_mask = alone, np.int64(0), 0
    for mask, score, size in (
        (1, solution.value[a] + solution.alone[b], np.int64(solution.size[a])),
        (3, solution.value[a] + solution.value[b], solution.size[a] + solution.size[b]),
        (2, solution.value[b] + solution.alone[a], np.int64(solution.size[b])),
    ):
        if (score > best + TIE) | ((score > best - TIE) & (size < best_size)):
            best, best_size, best_mask = score, size, mask
    solution.taken[a], solution.taken[b] = best_mask & 1, best_mask & 2
    return best, int(best_size)


@jit_part
def _enumerate(
    counts: SplitCells,
    vertex: int,
    first: int,
    n_children: int,
    alone: float,
    solution: Solution,
    row: Codes,
) -> tuple[float, int]:
    """Ties go to fewer nodes, and then to the earliest symbol."""
    best = score = alone
    best_size = best_mask = size = mask = 0
    for step in range(1, 1 << n_children):
        index = 0
        while not step >> index & 1:
            index += 1
        child, sign = first + index, 1 - 2 * (mask >> index & 1)
        score += trial(counts, vertex, child, sign, row)[0] + sign * solution.value[child]
        flip(counts, vertex, child, sign, row)
        size, mask = size + sign * solution.size[child], mask ^ 1 << index
        if score > best - TIE:
            differing = mask ^ best_mask
            earlier = size == best_size and mask & differing & -differing != 0
            if score > best + TIE or size < best_size or earlier:
                best, best_size, best_mask = score, size, mask
    for index in range(n_children):
        solution.taken[first + index] = best_mask >> index & 1
    return best, best_size


@jit_part
def _climb(
    counts: SplitCells,
    vertex: int,
    first: int,
    n_children: int,
    n_starts: int,
    alone: float,
    solution: Solution,
    row: Codes,
    flags: Flags,
) -> tuple[float, int]:
    inside, gainers = flags[0], flags[1]
    best, best_size = alone, 0
    margin = TIE + 1e-13 * abs(alone)  # above the rounding errors, or a search could go round in circles
    n_gainers = 0
    for start in range(n_starts):
        if start == _GAINERS and n_gainers in (0, n_children):
            break
        if start == _ALL:
            take_all(counts, vertex, row)
        else:
            clear(counts, vertex, row)
        score, size = 0.0, 0
        for index in range(n_children):
            inside[index] = start == _ALL or (start == _GAINERS and gainers[index])
            if inside[index]:
                if start != _ALL:
                    flip(counts, vertex, first + index, 1, row)
                score, size = score + solution.value[first + index], size + solution.size[first + index]
        if start != _ALL:
            score += log_likelihood(counts, vertex, row)
        # From no children, a first round changes nothing and only finds the gainers.
        index, unchanged, surveying = 0, 0, start == _NONE
        while unchanged < n_children:
            child, sign = first + index, -1 if inside[ix(index)] else 1
            gain = trial(counts, vertex, child, sign, row)[0] + sign * solution.value[ix(child)]
            gains = gain > sign * margin
            if surveying:
                gainers[index], n_gainers = gains, n_gainers + gains
            elif gains:
                flip(counts, vertex, child, sign, row)
                score, size, inside[index] = score + gain, size + sign * solution.size[child], sign > 0
            unchanged = int(not surveying) if gains else unchanged + 1
            index += 1
            if index == n_children:
                index, surveying = 0, False
        if score > best + TIE or (score > best - TIE and size < best_size):
            best, best_size = score, size
            for index in range(n_children):
                solution.taken[first + index] = inside[index]
    return best, best_size
