"""The residual counts that a set of children leaves to their parent, and the effect of flipping one child.

A set's counts are one row of integers: three totals, then training and validation counts for each cell of the
parent in turn. `sign` is 1 to add a child, and -1 to remove it.
"""

import math
from typing import NamedTuple

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.jit import ix, jit_part
from ctxtree.models.incomplete.estimators import ADAPTIVE, prior_count

# Places in a row.
N_TRAIN = 0
N_VALID = 1
DISTINCT = 2  # it stays 0 unless the estimator is adaptive
# For a cell, add twice its number within its vertex.
TRAIN = 3
VALID = 4


class SplitCells(NamedTuple):
    """Training and validation counts by cell, and the estimator."""

    cell_start: Codes
    cell_parent: Codes
    train: Codes
    valid: Codes
    logs: Floats  # see log_tables
    pseudocount: float
    n_symbols: int


@jit_part
def _log(counts: SplitCells, part: int, distinct: int, count: int) -> float:
    """The log of an estimator's numerator (part 0) or denominator (part 1)."""
    if distinct < counts.logs.shape[1] and count < counts.logs.shape[2]:
        logarithm: float = counts.logs[ix(part), ix(distinct), ix(count)]
        return logarithm
    extra = prior_count(counts.pseudocount, distinct, counts.n_symbols)
    return math.log(count + extra * (counts.n_symbols if part else 1))


@jit_part
def log_probability(counts: SplitCells, distinct: int, count: int, total: int) -> float:
    return _log(counts, 0, distinct, count) - _log(counts, 1, distinct, total)


@jit_part
def clear(counts: SplitCells, vertex: int, row: Codes) -> None:
    """Make the row that of the empty set."""
    first = counts.cell_start[ix(vertex)]
    n_train = 0
    n_valid = 0
    distinct = 0
    for slot in range(counts.cell_start[ix(vertex + 1)] - first):
        train = counts.train[ix(first + slot)]
        valid = counts.valid[ix(first + slot)]
        row[ix(TRAIN + 2 * slot)] = train
        row[ix(VALID + 2 * slot)] = valid
        n_train += train
        n_valid += valid
        distinct += train > 0
    row[N_TRAIN] = n_train
    row[N_VALID] = n_valid
    row[DISTINCT] = distinct * (counts.pseudocount == ADAPTIVE)


@jit_part
def take_all(counts: SplitCells, vertex: int, row: Codes) -> None:
    """Make the row that of all the children, who leave nothing."""
    for place in range(TRAIN + 2 * (counts.cell_start[ix(vertex + 1)] - counts.cell_start[ix(vertex)])):
        row[ix(place)] = 0


@jit_part
def log_likelihood(counts: SplitCells, vertex: int, row: Codes) -> float:
    """Of the validation pairs that stay at the vertex."""
    total: float = -row[N_VALID] * _log(counts, 1, row[DISTINCT], row[N_TRAIN])
    for slot in range(counts.cell_start[ix(vertex + 1)] - counts.cell_start[ix(vertex)]):
        total += row[ix(VALID + 2 * slot)] * _log(counts, 0, row[DISTINCT], row[ix(TRAIN + 2 * slot)])
    return total


@jit_part
def lone_log_likelihood(counts: SplitCells, cell: int) -> float:
    """As `log_likelihood` of the empty set, at a vertex that has only this cell."""
    train = counts.train[ix(cell)]
    distinct = int((train > 0) & (counts.pseudocount == ADAPTIVE))
    return float(counts.valid[ix(cell)]) * log_probability(counts, distinct, train, train)


@jit_part
def flip(counts: SplitCells, vertex: int, child: int, sign: int, row: Codes) -> None:
    first = counts.cell_start[ix(vertex)]
    n_train = 0
    n_valid = 0
    gained = 0
    for cell in range(counts.cell_start[ix(child)], counts.cell_start[ix(child + 1)]):
        train = sign * counts.train[ix(cell)]
        valid = sign * counts.valid[ix(cell)]
        place = 2 * (counts.cell_parent[ix(cell)] - first)
        had = row[ix(TRAIN + place)]
        row[ix(TRAIN + place)] = had - train
        row[ix(VALID + place)] -= valid
        n_train += train
        n_valid += valid
        gained += int(had > train) - int(had > 0)
    row[N_TRAIN] -= n_train
    row[N_VALID] -= n_valid
    row[DISTINCT] += gained * (counts.pseudocount == ADAPTIVE)


@jit_part
def trial(counts: SplitCells, vertex: int, child: int, sign: int, row: Codes) -> tuple[float, int, int]:
    """What a flip would add to `log_likelihood`, and the DISTINCT and N_TRAIN that it would leave."""
    first = counts.cell_start[ix(vertex)]
    distinct = int(row[DISTINCT])
    cells = range(counts.cell_start[ix(child)], counts.cell_start[ix(child + 1)])
    new_distinct = distinct
    change = 0.0
    if counts.pseudocount == ADAPTIVE:
        for cell in cells:
            had = row[ix(TRAIN + 2 * (counts.cell_parent[ix(cell)] - first))]
            new_distinct += int(had > sign * counts.train[ix(cell)]) - int(had > 0)
    if new_distinct != distinct and row[N_VALID] > 0:
        for slot in range(counts.cell_start[ix(vertex + 1)] - first):
            had = row[ix(TRAIN + 2 * slot)]
            step = _log(counts, 0, new_distinct, had) - _log(counts, 0, distinct, had)
            change += row[ix(VALID + 2 * slot)] * step
    n_train = int(row[N_TRAIN])
    n_valid = int(row[N_VALID])
    change += n_valid * _log(counts, 1, distinct, n_train)
    for cell in cells:
        train = sign * counts.train[ix(cell)]
        valid = sign * counts.valid[ix(cell)]
        place = 2 * (counts.cell_parent[ix(cell)] - first)
        had = row[ix(TRAIN + place)]
        tested = row[ix(VALID + place)]
        after = (tested - valid) * _log(counts, 0, new_distinct, had - train)
        change += after - tested * _log(counts, 0, new_distinct, had)
        n_train -= train
        n_valid -= valid
    return change - n_valid * _log(counts, 1, new_distinct, n_train), new_distinct, n_train
