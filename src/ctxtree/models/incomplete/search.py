"""The best tree under residual counts (section VIII-B), from the leaves upwards.

Each node takes the set of its children that scores best. Sets are walked by flipping one child at a time:
all of them in Gray-code order where there are few, and uphill from three starts where there are many.
"""

import math

import numpy as np

from ctxtree.arrays import Codes, Flags, Floats
from ctxtree.jit import jit
from ctxtree.models.incomplete.estimators import ADAPTIVE, prior_count
from ctxtree.models.incomplete.vertices import Vertices

TIE = 1e-10
_WORK_PER_CALL = 10_000_000  # cells visited, so that Ctrl-C is seen
_GAINERS = 2  # the starts are no children, all of them, and those that gain on their own


@jit
def choose_children(
    vertices: Vertices,
    train: Codes,
    valid: Codes,
    pseudocount: float,
    n_symbols: int,
    tables: Floats,
    penalty: float,
    most_enumerated: int,
    stop: int,
    value: Floats,
    size: Codes,
    taken: Flags,
) -> tuple[int, bool]:
    """Solve the nodes before `stop`, backwards. Returns where to go on, and whether any search was local.

    A node's `value` is the objective of its best subtree, and `size` counts that subtree's nodes. `taken`
    says whether its parent's best set holds it.
    """
    _, child_start, cell_start, _, cell_parent = vertices
    adaptive = pseudocount == ADAPTIVE
    # Residual counts of the node in hand, which has at most as many cells as the root.
    own_train = np.empty(cell_start[1], np.int64)
    own_valid = np.empty(cell_start[1], np.int64)
    inside = np.empty(n_symbols + 1, np.bool_)
    gains_alone = np.empty(n_symbols + 1, np.bool_)
    at = np.uint64  # an unsigned index needs no check for a negative value

    def log_of(part: int, distinct: int, count: int) -> float:
        if distinct < tables.shape[1] and count < tables.shape[2]:
            logarithm: float = tables[part, at(distinct), at(count)]
            return logarithm
        return math.log(count + prior_count(pseudocount, distinct, n_symbols) * (n_symbols if part else 1))

    def numerator(n_cells: int, distinct: int) -> float:
        total = 0.0
        for slot in range(n_cells):
            total += own_valid[at(slot)] * log_of(0, distinct, own_train[at(slot)])
        return total

    work, searched = 0, False
    for node in range(stop - 1, -1, -1):
        if work > _WORK_PER_CALL:
            return node + 1, searched
        first_cell, first_child = cell_start[at(node)], child_start[at(node)]
        n_cells, n_children = cell_start[at(node + 1)] - first_cell, child_start[at(node + 1)] - first_child
        all_train = all_valid = all_distinct = 0
        for cell in range(first_cell, first_cell + n_cells):
            all_train += train[at(cell)]
            all_valid += valid[at(cell)]
            all_distinct += adaptive & (train[at(cell)] > 0)
        value[at(node)], size[at(node)] = -penalty, 1
        if all_valid == 0:
            continue
        all_upper = 0.0
        for cell in range(first_cell, first_cell + n_cells):
            all_upper += valid[at(cell)] * log_of(0, all_distinct, train[at(cell)])
        alone = best = all_upper - all_valid * log_of(1, all_distinct, all_train)
        best_size = best_mask = 0
        exhaustive = n_children <= most_enumerated
        searched |= not exhaustive
        n_starts = 0 if n_children <= 1 else 1 if exhaustive else 3
        if n_children == 1 and value[first_child] > best + TIE:
            best, best_size, taken[first_child] = value[first_child], size[first_child], True

        for start in range(n_starts):
            for slot in range(n_cells):
                own_train[at(slot)] = train[at(first_cell + slot)]
                own_valid[at(slot)] = valid[at(first_cell + slot)]
            for index in range(n_children):
                inside[at(index)] = False
            n_train, n_valid, distinct = all_train, all_valid, all_distinct
            upper, below, score = all_upper, 0.0, alone
            nodes = mask = step = unchanged = 0
            index = -1
            while step < (1 << n_children) - 1 if exhaustive else unchanged < n_children:
                step += 1
                if exhaustive:
                    index = 0
                    while not step >> index & 1:
                        index += 1
                else:
                    index = index + 1 if index + 1 < n_children else 0
                # The first round of a search only sets its start up; from no children, it finds the gainers.
                opening = not exhaustive and step <= n_children
                if opening and start == _GAINERS and not gains_alone[at(index)]:
                    continue

                child, sign = first_child + index, -1 if inside[at(index)] else 1
                cells = range(cell_start[at(child)], cell_start[at(child + 1)])
                new_train, new_valid, new_distinct = n_train, n_valid, distinct
                for cell in cells:
                    had = own_train[at(cell_parent[at(cell)] - first_cell)]
                    new_distinct += adaptive * (int(had > sign * train[at(cell)]) - int(had > 0))
                    new_train -= sign * train[at(cell)]
                    new_valid -= sign * valid[at(cell)]
                new_upper = upper
                if new_distinct != distinct:
                    new_upper = numerator(n_cells, new_distinct)
                    work += n_cells
                for cell in cells:
                    slot = at(cell_parent[at(cell)] - first_cell)
                    new_upper -= own_valid[slot] * log_of(0, new_distinct, own_train[slot])
                    left = log_of(0, new_distinct, own_train[slot] - sign * train[at(cell)])
                    new_upper += (own_valid[slot] - sign * valid[at(cell)]) * left
                new_below = below + sign * value[at(child)]
                new_score = new_upper - new_valid * log_of(1, new_distinct, new_train) + new_below
                work += 4 + cell_start[at(child + 1)] - cell_start[at(child)]

                # A margin above the rounding errors keeps a search from going round in circles.
                margin = TIE + 1e-13 * abs(alone)
                if opening and start == 0:
                    gains_alone[at(index)] = new_score > score + margin
                    unchanged = 0 if gains_alone[at(index)] else unchanged + 1
                    continue
                if not (exhaustive or opening or new_score > score + sign * margin):
                    unchanged += 1
                    continue
                for cell in cells:
                    slot = at(cell_parent[at(cell)] - first_cell)
                    own_train[slot] -= sign * train[at(cell)]
                    own_valid[slot] -= sign * valid[at(cell)]
                inside[at(index)] = sign > 0
                n_train, n_valid, distinct = new_train, new_valid, new_distinct
                upper, below, score = new_upper, new_below, new_score
                nodes += sign * size[at(child)]
                unchanged = 0 if opening else 1
                if exhaustive:
                    mask ^= 1 << index
                    differing = mask ^ best_mask
                    earlier = nodes == best_size and mask & differing & -differing != 0
                    if score > best + TIE or (score > best - TIE and (nodes < best_size or earlier)):
                        best, best_size, best_mask = score, nodes, mask

            if exhaustive:
                for index in range(n_children):
                    taken[first_child + index] = best_mask >> index & 1
            elif score > best + TIE or (score > best - TIE and nodes < best_size):
                best, best_size = score, nodes
                for index in range(n_children):
                    taken[first_child + index] = inside[index]
        value[at(node)], size[at(node)] = best - penalty, best_size + 1
    return 0, searched
