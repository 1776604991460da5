"""The two fits for whole genomes: which deep contexts each class has, and a Markov chain for each."""

from functools import partial

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices, compilable
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.threads import map_threads
from ctxtree.data.alphabet import Encoded
from ctxtree.features.vocabulary import blocks_of
from ctxtree.scoring import base_chains
from ctxtree.scoring.base_chains import BaseChains, words_of
from ctxtree.scoring.deep_contexts import SPARSEST, DeepContexts, Sampling
from ctxtree.training.problem import Fitted, Problem, refitted_by_fold

_BLOCK_SYMBOLS = 2**20
# A context is so long that a random one has about this chance of being anywhere in the training items.
_CHANCE_HIT = 1e-5
_NARROWEST = 15
# The share of a context's triplets that must be distinct. Unrelated genomes share runs such as AAAA or CACA.
_LEAST_VARIETY = 0.55
# Every context is kept until there are so many. Then ever fewer are, but a read still has about 30.
_CONTEXTS_KEPT, _USUAL_SPARSEST = 5_000_000, 4
_MOST_CONTEXTS = 100_000_000  # past this the sample is thinned further, to bound the memory
_BASES_A_WORD = 30  # of a class, for each word that its chain must estimate
_MOST_PROBABILITIES = 2**24
_PSEUDOCOUNTS = 32.0  # how far the next shorter context is trusted


def fit_deep_contexts(problem: Problem, both_strands: bool) -> Fitted:
    n_bases = problem.items.size
    width = max(_NARROWEST, int(np.ceil(np.log(2 * n_bases / _CHANCE_HIT) / np.log(4))))
    one_in = max(min(-(-n_bases // _CONTEXTS_KEPT), _USUAL_SPARSEST), -(-n_bases // _MOST_CONTEXTS))
    sampling = Sampling(width, min(one_in, SPARSEST), both_strands)

    def of_block(block: Encoded) -> Array:
        hashes, ends = sampling.of(block)
        return hashes[_n_triplets(compilable(block.codes), ends, width) > _LEAST_VARIETY * (width - 2)]

    def hashes_of(items: Encoded) -> Array:
        hashes = np.concatenate([of_block(block) for block in blocks_of(items, _BLOCK_SYMBOLS)])
        hashes.sort()
        return hashes[np.flatnonzero(np.diff(hashes, prepend=hashes[:1] + 1))]

    def fit(rows: Indices) -> DeepContexts:
        by_class = map_threads(hashes_of, problem.items_by_class(rows), problem.n_jobs)
        return DeepContexts.of(problem.items.alphabet, sampling, list(by_class))

    return refitted_by_fold(problem, fit)


@jit_bare
def _count_triplets(codes: Codes, ends: Indices, width: int, counts: Codes) -> None:
    for context in range(len(ends)):
        seen = triplet = ix(0)  # `seen` has a bit for each of the 64
        for back in range(width):
            triplet = (triplet << ix(2) | ix(codes[ix(ends[context] - back)] & 3)) & ix(63)
            is_new = ~seen >> triplet & ix(back >= 2)
            seen |= is_new << triplet
            counts[context] += is_new


def _n_triplets(codes: Codes, ends: Indices, width: int) -> Codes:
    """The number of distinct triplets in each context."""
    counts = np.zeros(len(ends), np.int32)
    _count_triplets(codes, ends, width, counts)
    return counts


def fit_base_chains(problem: Problem, both_strands: bool) -> Fitted:
    usual_size = np.median(np.bincount(problem.classes, problem.items.lengths))
    n_words = min(usual_size / _BASES_A_WORD, _MOST_PROBABILITIES / problem.n_classes)
    width = int(np.clip(np.log(max(n_words, 1)) / np.log(4), 2, base_chains.WIDEST))
    log_probabilities = partial(_log_probabilities, width=width, both_strands=both_strands)

    def fit(rows: Indices) -> BaseChains:
        table = np.column_stack(
            list(map_threads(log_probabilities, problem.items_by_class(rows), problem.n_jobs))
        )
        # What all classes share says nothing, and would cost the sums their precision.
        return BaseChains(
            problem.items.alphabet, (table - table.mean(axis=1, keepdims=True)).astype(np.float32)
        )

    return refitted_by_fold(problem, fit)


def _log_probabilities(items: Encoded, width: int, both_strands: bool) -> Floats:
    """Of the last base of each word. On both strands, the mean of that and the reverse complement's."""
    counts = np.zeros(4**width)
    for block in blocks_of(items, _BLOCK_SYMBOLS):
        counts += np.bincount(words_of(block, width) + 1, minlength=len(counts) + 1)[1:]
    counts = counts.reshape([4] * width)
    if both_strands:
        counts = counts + _reverse_complement(counts)
    probabilities = np.full(4, 0.25)
    for n_older in reversed(range(width)):
        in_context = counts.sum(axis=tuple(range(n_older)))
        totals = in_context.sum(axis=-1, keepdims=True)
        probabilities = (in_context + _PSEUDOCOUNTS * probabilities) / (totals + _PSEUDOCOUNTS)
    logs = np.log(probabilities)
    return np.ravel((logs + _reverse_complement(logs)) / 2 if both_strands else logs)


def _reverse_complement(by_word: Floats) -> Floats:
    """Of a table that has an axis for each base of a word."""
    return np.flip(by_word).T
