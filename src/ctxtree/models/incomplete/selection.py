"""From split counts to the tree that maximises log L(S) − penalty·|S|."""

from dataclasses import dataclass

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Indices
from ctxtree._support.jit import jit
from ctxtree._support.wording import option
from ctxtree.errors import LimitError
from ctxtree.models.incomplete import pooled
from ctxtree.models.incomplete.child_sets import TRAIN
from ctxtree.models.incomplete.estimators import estimate, never_zero
from ctxtree.models.incomplete.fitted_tree import FittedTree
from ctxtree.models.incomplete.search import Solution, choose_children
from ctxtree.models.incomplete.vertices import SplitCounts, Vertices

FEW_CHILDREN = 12  # up to here, every set of a node's children is tried unless the user says otherwise
MOST_CHILDREN = 16  # the limit of method="exact"
# The most children whose sets are all tried, and the starts of a local search among more.
_EFFORT = {"auto": (FEW_CHILDREN, 3), "exact": (MOST_CHILDREN, 3), "search": (2, 1)}


@dataclass(frozen=True)
class Selection:
    tree: FittedTree
    objective: float
    exact: bool


def select(
    counts: SplitCounts, pseudocount: float, penalty: float, residual: bool, method: str, joint: bool = False
) -> Selection:
    """The best tree, fitted on the training counts. `joint` counts give one below each child of the root."""
    if joint:
        counts.valid[: counts.trie.vertices.cell_start[1]] = 0  # leaves the root unsolved
    vertices = counts.trie.vertices
    n_symbols = counts.n_symbols
    positive = never_zero(pseudocount)
    if residual:
        if method == "exact":
            require_few_children(vertices)
        taken, objective, exact = _search(counts, positive, penalty, method)
    else:
        gain = pooled.gains(counts, estimate(vertices.cell_start, counts.train, positive, n_symbols)[0])
        validated = np.add.reduceat(counts.valid, vertices.cell_start[:-1]) > 0
        taken, objective = pooled.best_children(vertices.parent, gain, validated, penalty)
        exact = True
    trie = counts.trie
    if joint:
        taken[1 : vertices.child_start[1]] = True
    parent, symbol, member, cell_start, cell_symbol, count = _extract(
        trie.counts.parent, trie.counts.symbol, trie.node_of, vertices, counts.train, taken, residual
    )
    fitted = estimate(cell_start, count, pseudocount, n_symbols)
    tree = FittedTree(parent, symbol, member, cell_start, cell_symbol, count, *fitted)
    return Selection(tree, objective, exact)


def most_children(vertices: Vertices) -> int:
    return int(np.diff(vertices.child_start).max())


def require_few_children(vertices: Vertices) -> None:
    most = most_children(vertices)
    if most > MOST_CHILDREN:
        raise LimitError(
            f"the exact method tries every set of a node's children, and a node has {most}, past the limit "
            f"of {MOST_CHILDREN}; use {option('counts', 'pooled')}, which is always exact, or 'auto'"
        )


def _search(
    counts: SplitCounts, pseudocount: float, penalty: float, method: str
) -> tuple[Flags, float, bool]:
    vertices = counts.trie.vertices
    tallies = counts.tallies(pseudocount)
    stop = len(vertices.parent)
    exact = True
    solution = Solution(np.empty(stop), np.empty(stop, np.int32), np.zeros(stop, np.bool_), np.empty(stop))
    # No vertex has more cells than the root, or more children than the symbols and the marker.
    row = np.empty(TRAIN + 2 * vertices.cell_start[1], np.int32)
    flags = np.empty((2, counts.n_symbols + 1), bool)
    while stop > 0:
        stop, searched = choose_children(
            vertices.child_start, tallies, penalty, *_EFFORT[method], stop, solution, row, flags
        )
        exact &= not searched
    return solution.taken, float(solution.value[0]), exact


@jit
def _extract(
    node_parent: Codes,
    node_symbol: Codes,
    node_of: Indices,
    vertices: Vertices,
    train: Codes,
    taken: Flags,
    residual: bool,
) -> tuple[Codes, Codes, Flags, Codes, Codes, Codes]:
    """The arrays of a FittedTree, up to its counts, for the taken vertices that connect to the root."""
    counts = train.copy()
    source = np.zeros(len(node_parent), np.int32)  # 1 + the vertex that predicts at a node of the tree
    source[0] = 1
    n_nodes = 1
    most_cells = np.int64(vertices.cell_start[1])
    # Lists made without branches spare the loops below a misprediction at most steps.
    listed = np.empty(len(source) + 1, np.int32)
    reached = taken.copy()
    size = 0
    reached[0] = True
    for vertex in range(1, len(taken)):
        reached[vertex] &= reached[np.uint32(vertices.parent[vertex])]
        listed[np.uint32(size)] = vertex
        size += reached[vertex]
    for vertex in listed[:size]:
        above = vertices.parent[vertex]
        node = node_of[vertex]
        owner = vertex
        while source[node] == 0:
            source[node] = owner + 1
            n_nodes += 1
            most_cells += vertices.cell_start[owner + 1] - vertices.cell_start[owner]
            node = node_parent[node]
            owner = above
        if residual:
            for cell in range(vertices.cell_start[vertex], vertices.cell_start[vertex + 1]):
                counts[vertices.cell_parent[cell]] -= train[cell]

    parent = np.empty(n_nodes, np.int32)
    symbol = np.empty(n_nodes, np.int32)
    member = np.empty(n_nodes, np.bool_)
    cell_start = np.zeros(n_nodes + 1, np.int32)
    cell_symbol = np.empty(most_cells, np.int32)
    cell_count = np.empty(most_cells, np.int32)
    number = np.empty(len(node_parent), np.int32)
    n_cells = 0
    size = 0
    for node in range(len(source)):
        listed[np.uint32(size)] = node
        size += source[node] > 0
    for kept, node in enumerate(listed[:size]):
        number[node] = kept
        predictor = source[node] - 1
        parent[kept] = number[node_parent[node]] if node else -1
        symbol[kept] = node_symbol[node]
        member[kept] = node_of[predictor] == node
        for cell in range(vertices.cell_start[predictor], vertices.cell_start[predictor + 1]):
            cell_symbol[n_cells] = vertices.cell_symbol[cell]
            cell_count[n_cells] = counts[cell]
            n_cells += counts[cell] > 0
        cell_start[kept + 1] = n_cells
    return parent, symbol, member, cell_start, cell_symbol[:n_cells], cell_count[:n_cells]
