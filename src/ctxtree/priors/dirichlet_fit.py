"""Fitting a mixture of Dirichlets to vectors of counts, by expectation-maximisation."""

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
_LEAST_GAIN = 1e-6  # of the mean log-evidence in a round; with less the fit has converged
_LEAST_SHARE = 1e-12  # added to each responsibility, so that no component's weight becomes 0
_ALPHA_RANGE = (1e-6, 1e6)
# A component starts with a sum of parameters in proportion to the alphabet's size, up to this size.
_MOST_STARTING_SYMBOLS = 20


def context_samples(items: Encoded, depth: int, random: np.random.Generator) -> csr_array:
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


def fit_mixture(samples: csr_array, n_components: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Weights and parameters, the heaviest component first. Each round takes Minka's fixed-point step."""
    n_samples, n_symbols = samples.shape
    totals = samples.sum(axis=1)
    # Few (symbol, count) pairs are distinct, so the gamma functions are taken once for each.
    (symbol, count), pair_of = np.unique([samples.indices, samples.data], axis=1, return_inverse=True)
    symbol = symbol.astype(np.intp)
    has_pair = csr_array(
        (np.ones(samples.nnz), pair_of.reshape(-1), samples.indptr), (n_samples, len(symbol))
    )
    sizes, size_of = np.unique(totals, return_inverse=True)

    background = (samples.sum(axis=0) + 0.5) / (totals.sum() + 0.5 * n_symbols)
    seeds = random.choice(n_samples, n_components, replace=n_samples < n_components)
    frequencies = samples[seeds].toarray() / totals[seeds, None]
    alphas = (frequencies + background) * min(n_symbols, _MOST_STARTING_SYMBOLS) / 4
    weights = np.full(n_components, 1 / n_components)
    previous = -np.inf
    for _ in range(_MOST_ROUNDS):
        alpha = alphas.T[symbol]
        alpha_sum = alphas.sum(axis=1)
        joint = has_pair @ (gammaln(alpha + count[:, None]) - gammaln(alpha)) + np.log(weights)
        joint -= (gammaln(alpha_sum + sizes[:, None]) - gammaln(alpha_sum))[size_of]
        evidence = logsumexp(joint, axis=1, keepdims=True)
        if evidence.mean() - previous < _LEAST_GAIN:
            break
        previous = evidence.mean()
        shares = np.exp(joint - evidence) + _LEAST_SHARE
        weights = shares.mean(axis=0)
        gains = np.zeros((n_symbols, n_components))
        np.add.at(gains, symbol, (has_pair.T @ shares) * (digamma(alpha + count[:, None]) - digamma(alpha)))
        costs = (shares * (digamma(alpha_sum + sizes[:, None]) - digamma(alpha_sum))[size_of]).sum(axis=0)
        alphas = np.clip(alphas * (gains / costs).T, *_ALPHA_RANGE)
    order = np.argsort(-weights, kind="stable")
    return weights[order], alphas[order]
