"""Fitting a tree that was given, or the complete one. Contexts are tuples of codes in time order."""

from collections.abc import Mapping, Sequence

import numpy as np

from ctxtree._support.arrays import Codes, Indices
from ctxtree.counting.counts import ContextCounts, count
from ctxtree.counting.walk import locate
from ctxtree.counting.windows import Windows
from ctxtree.data.alphabet import Alphabet
from ctxtree.errors import InputError
from ctxtree.models.incomplete.estimators import ADAPTIVE, estimate
from ctxtree.models.incomplete.fitted_tree import FittedTree

ContextCodes = tuple[int, ...]


def fit(
    windows: Windows,
    contexts: Sequence[ContextCodes] | None,
    support: Mapping[ContextCodes, Sequence[int]],
    pseudocount: float,
    alphabet: Alphabet,
) -> FittedTree:
    """The tree of these contexts and their suffixes. None is the complete tree, of which a part is stored."""
    n_symbols = windows.n_symbols
    if contexts is None:
        for context in support:
            if len(context) < windows.depth and context[:1] != (alphabet.marker,):
                raise InputError(
                    f"support names {alphabet.decode(context)!r}, but in an n-gram model only contexts of "
                    f"{windows.depth} symbols predict; give contexts= to make a tree with that node"
                )
        parent, symbol, node_of, cells, counts = _complete_cells(windows, list(support))
    else:
        parent, symbol, node_of = _closure(contexts)
        if missing := [context for context in support if context not in node_of]:
            raise InputError(
                f"support names {alphabet.decode(missing[0])!r}, which is not among the contexts"
            )
        child_start = np.searchsorted(parent, np.arange(len(parent) + 1)).astype(np.int32)
        nodes = locate(child_start, symbol, windows.stream, windows.positions, windows.lags)
        cells, counts = np.unique(nodes.astype(np.int64) * n_symbols + windows.targets, return_counts=True)

    # A cell is numbered node·a + symbol. Every symbol of a support gets one, seen or not.
    allowed = {context: np.unique(symbols) for context, symbols in support.items()}
    if empty := [context for context, symbols in allowed.items() if len(symbols) == 0]:
        raise InputError(f"the support of {alphabet.decode(empty[0])!r} is empty; it needs a symbol")
    if allowed:
        added = np.concatenate(
            [node_of[context] * n_symbols + symbols for context, symbols in allowed.items()]
        )
        cells, inverse = np.unique(np.concatenate([cells, added]), return_inverse=True)
        counts = np.bincount(inverse[: len(counts)], counts, len(cells))
    cell_start = np.searchsorted(cells, np.arange(len(parent) + 1) * n_symbols).astype(np.int32)
    cell_symbol = (cells % n_symbols).astype(np.int32)
    probability, floor = estimate(cell_start, counts, pseudocount, n_symbols)
    for context, symbols in allowed.items():
        node = node_of[context]
        span = slice(*cell_start[node : node + 2])
        outside = np.setdiff1d(cell_symbol[span], symbols)
        if len(outside):
            raise InputError(
                f"{alphabet.symbols[outside[0]]!r} follows {alphabet.decode(context)!r} in the data, but is "
                "not in that context's support"
            )
        is_laplace = pseudocount == ADAPTIVE or not counts[span].any()
        weights = counts[span] + (1.0 if is_laplace else pseudocount)
        probability[span] = weights / weights.sum()
        floor[node] = 0.0
    member = np.ones(len(parent), np.bool_)
    return FittedTree(
        parent, symbol, member, cell_start, cell_symbol, counts.astype(np.int32), probability, floor
    )


def _closure(contexts: Sequence[ContextCodes]) -> tuple[Codes, Codes, dict[ContextCodes, int]]:
    """Each node's parent and symbol, and each context's node."""
    suffixes = {context[cut:] for context in contexts for cut in range(len(context))}
    ordered = sorted(suffixes, key=lambda context: (len(context), context[::-1]))
    node_of = {context: node for node, context in enumerate([(), *ordered])}
    parent = np.array([-1, *(node_of[context[1:]] for context in ordered)], np.int32)
    return parent, np.array([-1, *(context[0] for context in ordered)], np.int32), node_of


def _complete_cells(
    windows: Windows, named: Sequence[ContextCodes]
) -> tuple[Codes, Codes, dict[ContextCodes, int], Indices, Indices]:
    """The contexts that were seen or named, with counts at the leaves only. Inner nodes predict uniformly."""
    trie: ContextCounts = count(windows)
    node_of = {}
    if named:
        padding = (windows.n_symbols,) * windows.depth
        rows = np.array([(*padding, *context, 0)[-windows.depth - 1 :] for context in named], np.int32)
        unseen = Windows.from_rows(rows, windows.n_symbols)
        trie = trie.merged(count(unseen, np.zeros(len(rows))))
        node_of = dict(zip(named, trie.locate(unseen).tolist(), strict=True))
    kept = (np.diff(trie.child_start) == 0)[trie.cell_node] & (trie.cell_count > 0)
    cells = trie.cell_node[kept] * windows.n_symbols + trie.cell_symbol[kept]
    return trie.parent, trie.symbol, node_of, cells, trie.cell_count[kept].astype(np.int64)
