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

TIE = 1e-10  # objectives this close count as equal
_ROUNDING = 1e-13  # relative; above a score's rounding errors, or a search could go round in circles
_WORK_PER_CALL = 10_000_000  # roughly, cells visited; so that Ctrl-C is seen
_ROUNDS_A_CLIMB = 8  # what a local search counts for in that work, in rounds of the children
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
    work = 0
    searched = False
    for vertex in range(stop - 1, -1, -1):
        if work > _WORK_PER_CALL:
            return vertex + 1, searched
        first = child_start[ix(vertex)]
        cell = counts.cell_start[ix(vertex)]
        n_children = child_start[ix(vertex + 1)] - first
        n_cells = counts.cell_start[ix(vertex + 1)] - cell
        if (n_cells == 1) & (n_children < 3):  # most vertices, and they need no row
            n_valid = counts.valid[ix(cell)]
            alone = lone_log_likelihood(counts, cell)
        else:
            clear(counts, vertex, row)
            n_valid = row[N_VALID]
            alone = log_likelihood(counts, vertex, row)
        best = alone
        size = 0
        if (n_children == 1) & (n_valid > 0):  # the child would leave nothing
            gains = solution.value[ix(first)] > alone + TIE
            solution.taken[ix(first)] = gains
            best = solution.value[ix(first)] if gains else alone
            size = solution.size[ix(first)] * gains
        elif (n_children > 1) & (n_valid > 0):
            if n_children == 2:
                best, size = _among_two(first, alone, solution)
            elif n_children > most_enumerated:
                best, size = _climb(counts, vertex, first, n_children, n_starts, alone, solution, row, flags)
                work += _ROUNDS_A_CLIMB * n_children * n_cells
                searched = True
            else:
                best, size = _enumerate(counts, vertex, first, n_children, alone, solution, row)
                work += n_cells << n_children
        solution.value[ix(vertex)] = best - penalty
        solution.size[ix(vertex)] = size + 1
        solution.alone[ix(vertex)] = alone
    return 0, searched


@jit_part
def _among_two(first: int, alone: float, solution: Solution) -> tuple[float, int]:
    """As `_enumerate`. Taking one child leaves just the counts of the other."""
    a = ix(first)
    b = ix(first + 1)
    best = alone
    best_size = np.int64(0)
    best_mask = 0
    for mask, score, size in (
        (1, solution.value[a] + solution.alone[b], np.int64(solution.size[a])),
        (3, solution.value[a] + solution.value[b], solution.size[a] + solution.size[b]),
        (2, solution.value[b] + solution.alone[a], np.int64(solution.size[b])),
    ):
        if (score > best + TIE) | ((score > best - TIE) & (size < best_size)):
            best = score
            best_size = size
            best_mask = mask
    solution.taken[a] = best_mask & 1
    solution.taken[b] = best_mask & 2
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
    score = alone
    best = score
    best_size = 0
    best_mask = 0
    size = 0
    mask = 0
    for step in range(1, 1 << n_children):
        index = 0
        while not step >> index & 1:
            index += 1
        child = first + index
        sign = 1 - 2 * (mask >> index & 1)
        score += trial(counts, vertex, child, sign, row)[0] + sign * solution.value[child]
        flip(counts, vertex, child, sign, row)
        size += sign * solution.size[child]
        mask = mask ^ (1 << index)
        if score > best - TIE:
            differing = mask ^ best_mask
            earlier = size == best_size and mask & differing & -differing != 0
            if score > best + TIE or size < best_size or earlier:
                best = score
                best_size = size
                best_mask = mask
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
    inside = flags[0]
    gainers = flags[1]
    best = alone
    best_size = 0
    margin = TIE + _ROUNDING * abs(alone)
    n_gainers = 0
    for start in range(n_starts):
        if start == _GAINERS and n_gainers in (0, n_children):
            break
        if start == _ALL:
            take_all(counts, vertex, row)
        else:
            clear(counts, vertex, row)
        score = 0.0
        size = 0
        for index in range(n_children):
            inside[index] = start == _ALL or (start == _GAINERS and gainers[index])
            if inside[index]:
                if start != _ALL:
                    flip(counts, vertex, first + index, 1, row)
                score += solution.value[first + index]
                size += solution.size[first + index]
        if start != _ALL:
            score += log_likelihood(counts, vertex, row)
        # From no children, a first round changes nothing and only finds the gainers.
        index = 0
        unchanged = 0
        surveying = start == _NONE
        while unchanged < n_children:
            child = first + index
            sign = -1 if inside[ix(index)] else 1
            gain = trial(counts, vertex, child, sign, row)[0] + sign * solution.value[ix(child)]
            gains = gain > sign * margin
            if surveying:
                gainers[index] = gains
                n_gainers += gains
            elif gains:
                flip(counts, vertex, child, sign, row)
                score += gain
                size += sign * solution.size[child]
                inside[index] = sign > 0
            unchanged = int(not surveying) if gains else unchanged + 1
            index += 1
            if index == n_children:
                index = 0
                surveying = False
        if score > best + TIE or (score > best - TIE and size < best_size):
            best = score
            best_size = size
            for index in range(n_children):
                solution.taken[first + index] = inside[index]
    return best, best_size
