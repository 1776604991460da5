"""The residual counts that a set of children leaves to their parent, and the effect of flipping one child.

A set's counts are one row of integers: three totals, then training and validation counts for each cell of the
parent in turn. `sign` is 1 to add a child, and -1 to remove it.
"""

import math
from typing import NamedTuple

import numpy as np

from ctxtree.arrays import Codes, Floats
from ctxtree.jit import jit_part
from ctxtree.models.incomplete.estimators import ADAPTIVE, prior_count

N_TRAIN, N_VALID, DISTINCT = 0, 1, 2  # DISTINCT stays 0 unless the estimator is adaptive
TRAIN, VALID = 3, 4  # plus twice the number of the cell within its vertex
_at = np.uint64  # an unsigned index needs no check for a negative value


class Family(NamedTuple):
    """Pooled counts by cell, and the estimator."""

    cell_start: Codes
    cell_parent: Codes
    train: Codes
    valid: Codes
    logs: Floats  # see log_tables
    pseudocount: float
    n_symbols: int


@jit_part
def _log(family: Family, part: int, distinct: int, count: int) -> float:
    """The log of an estimator's numerator (part 0) or denominator (part 1)."""
    if distinct < family.logs.shape[1] and count < family.logs.shape[2]:
        logarithm: float = family.logs[_at(part), _at(distinct), _at(count)]
        return logarithm
    extra = prior_count(family.pseudocount, distinct, family.n_symbols)
    return math.log(count + extra * (family.n_symbols if part else 1))


@jit_part
def log_probability(family: Family, distinct: int, count: int, total: int) -> float:
    return _log(family, 0, distinct, count) - _log(family, 1, distinct, total)


@jit_part
def clear(family: Family, vertex: int, row: Codes) -> None:
    """Make the row that of the empty set."""
    first = family.cell_start[_at(vertex)]
    n_train = n_valid = distinct = 0
    for slot in range(family.cell_start[_at(vertex + 1)] - first):
        train, valid = family.train[_at(first + slot)], family.valid[_at(first + slot)]
        row[_at(TRAIN + 2 * slot)], row[_at(VALID + 2 * slot)] = train, valid
        n_train, n_valid, distinct = n_train + train, n_valid + valid, distinct + (train > 0)
    row[N_TRAIN], row[N_VALID], row[DISTINCT] = n_train, n_valid, distinct * (family.pseudocount == ADAPTIVE)


@jit_part
def take_all(family: Family, vertex: int, row: Codes) -> None:
    """Make the row that of all the children, who leave nothing."""
    for place in range(TRAIN + 2 * (family.cell_start[_at(vertex + 1)] - family.cell_start[_at(vertex)])):
        row[_at(place)] = 0


@jit_part
def log_likelihood(family: Family, vertex: int, row: Codes) -> float:
    """Of the validation pairs that stay at the vertex."""
    total: float = -row[N_VALID] * _log(family, 1, row[DISTINCT], row[N_TRAIN])
    for slot in range(family.cell_start[_at(vertex + 1)] - family.cell_start[_at(vertex)]):
        total += row[_at(VALID + 2 * slot)] * _log(family, 0, row[DISTINCT], row[_at(TRAIN + 2 * slot)])
    return total


@jit_part
def lone_log_likelihood(family: Family, cell: int) -> float:
    """As `log_likelihood` of the empty set, at a vertex that has only this cell."""
    train = family.train[_at(cell)]
    distinct = int((train > 0) & (family.pseudocount == ADAPTIVE))
    return float(family.valid[_at(cell)]) * log_probability(family, distinct, train, train)


@jit_part
def flip(family: Family, vertex: int, child: int, sign: int, row: Codes) -> None:
    first = family.cell_start[_at(vertex)]
    n_train = n_valid = gained = 0
    for cell in range(family.cell_start[_at(child)], family.cell_start[_at(child + 1)]):
        train, valid = sign * family.train[_at(cell)], sign * family.valid[_at(cell)]
        place = 2 * (family.cell_parent[_at(cell)] - first)
        had = row[_at(TRAIN + place)]
        row[_at(TRAIN + place)] = had - train
        row[_at(VALID + place)] -= valid
        n_train, n_valid, gained = n_train + train, n_valid + valid, gained + int(had > train) - int(had > 0)
    row[N_TRAIN] -= n_train
    row[N_VALID] -= n_valid
    row[DISTINCT] += gained * (family.pseudocount == ADAPTIVE)


@jit_part
def trial(family: Family, vertex: int, child: int, sign: int, row: Codes) -> tuple[float, int, int]:
    """What a flip would add to `log_likelihood`, and the DISTINCT and N_TRAIN that it would leave."""
    first, distinct = family.cell_start[_at(vertex)], int(row[DISTINCT])
    cells = range(family.cell_start[_at(child)], family.cell_start[_at(child + 1)])
    new_distinct, change = distinct, 0.0
    if family.pseudocount == ADAPTIVE:
        for cell in cells:
            had = row[_at(TRAIN + 2 * (family.cell_parent[_at(cell)] - first))]
            new_distinct += int(had > sign * family.train[_at(cell)]) - int(had > 0)
    if new_distinct != distinct and row[N_VALID] > 0:
        for slot in range(family.cell_start[_at(vertex + 1)] - first):
            had = row[_at(TRAIN + 2 * slot)]
            step = _log(family, 0, new_distinct, had) - _log(family, 0, distinct, had)
            change += row[_at(VALID + 2 * slot)] * step
    n_train, n_valid = int(row[N_TRAIN]), int(row[N_VALID])
    change += n_valid * _log(family, 1, distinct, n_train)
    for cell in cells:
        train, valid = sign * family.train[_at(cell)], sign * family.valid[_at(cell)]
        place = 2 * (family.cell_parent[_at(cell)] - first)
        had, tested = row[_at(TRAIN + place)], row[_at(VALID + place)]
        after = (tested - valid) * _log(family, 0, new_distinct, had - train)
        change += after - tested * _log(family, 0, new_distinct, had)
        n_train, n_valid = n_train - train, n_valid - valid
    return change - n_valid * _log(family, 1, new_distinct, n_train), new_distinct, n_train
