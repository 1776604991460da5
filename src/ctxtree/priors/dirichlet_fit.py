"""Fitting a mixture of Dirichlets to vectors of counts, by expectation-maximisation."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import digamma, gammaln, logsumexp

from ctxtree._support.arrays import Floats
from ctxtree.counting.postings import count_by_item
from ctxtree.counting.windows import windows_of
from ctxtree.data.alphabet import Encoded
from ctxtree.errors import InputError

_MOST_SYMBOLS = 1_000_000
_MOST_SAMPLES = 20_000
_MOST_ROUNDS = 200


def context_samples(items: Encoded, depth: int, random: np.random.Generator) -> Any:
    """A sparse row of counts for each context of each item, from a sample of them if there are many."""
    order = random.permutation(len(items))
    chosen = order[: np.searchsorted(np.cumsum(items.lengths[order]), _MOST_SYMBOLS) + 1]
    counts, lists = count_by_item(windows_of(items.take(chosen), depth, "pad"))
    symbols = np.repeat(counts.cell_symbol, np.diff(lists.cell_first))
    table = csr_array(
        (lists.cell_count, (lists.cell_above, symbols)), (len(lists.node_item), counts.n_symbols)
    )
    # A single observation says nothing about how distributions vary.
    rows = np.flatnonzero(table.sum(axis=1) > 1)
    if len(rows) == 0:
        raise InputError("no context occurs twice in one sequence, so there is nothing to fit a mixture to")
    return table[random.permutation(rows)[:_MOST_SAMPLES]]


def fit_mixture(samples: Any, n_components: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Weights and parameters, the heaviest component first. Each round takes Minka's fixed-point step."""
    n_samples, n_symbols = samples.shape
    totals = samples.sum(axis=1)
    # Few (symbol, count) pairs are distinct, so the gamma functions are taken once for each.
    (symbol, count), kind = np.unique([samples.indices, samples.data], axis=1, return_inverse=True)
    symbol = symbol.astype(np.intp)
    has = csr_array((np.ones(samples.nnz), kind.reshape(-1), samples.indptr), (n_samples, len(symbol)))
    sizes, size_of = np.unique(totals, return_inverse=True)

    background = (samples.sum(axis=0) + 0.5) / (totals.sum() + 0.5 * n_symbols)
    seeds = random.choice(n_samples, n_components, replace=n_samples < n_components)
    alphas = (samples[seeds].toarray() / totals[seeds, None] + background) * min(n_symbols, 20) / 4
    weights = np.full(n_components, 1 / n_components)
    previous = -np.inf
    for _ in range(_MOST_ROUNDS):
        b, b_sum = alphas.T[symbol], alphas.sum(axis=1)
        joint = has @ (gammaln(b + count[:, None]) - gammaln(b)) + np.log(weights)
        joint -= (gammaln(b_sum + sizes[:, None]) - gammaln(b_sum))[size_of]
        evidence = logsumexp(joint, axis=1, keepdims=True)
        if evidence.mean() - previous < 1e-6:
            break
        previous = evidence.mean()
        shares = np.exp(joint - evidence) + 1e-12
        weights = shares.mean(axis=0)
        gains = np.zeros((n_symbols, n_components))
        np.add.at(gains, symbol, (has.T @ shares) * (digamma(b + count[:, None]) - digamma(b)))
        costs = (shares * (digamma(b_sum + sizes[:, None]) - digamma(b_sum))[size_of]).sum(axis=0)
        alphas = np.clip(alphas * (gains / costs).T, 1e-6, 1e6)
    order = np.argsort(-weights, kind="stable")
    return weights[order], alphas[order]
