"""Which classes have an item's deep contexts: stretches of bases too long to be shared by chance.

A context is known by its hash. Those whose hashes are lowest are the sample that is kept, so training and
prediction take the same sample. The hashes are filed in buckets by some of their bits, and told apart there
by 32 others.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices, bounds_of, compilable, sums_by
from ctxtree._support.checks import check_integer
from ctxtree._support.jit import ix, jit_bare, wide
from ctxtree._support.simd import prefetch
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.data.alphabet import GAP, Alphabet, Encoded
from ctxtree.scoring.by_block import scores_by_block

WIDEST = 31  # bases that fit a 64-bit number
SPARSEST = 64
_CONTEXTS_A_BUCKET = 4
_MOST_BUCKETS = 2**26  # the bits of a hash that neither the sampling nor the fingerprint uses
_AHEAD = 12  # hashes, whose look-ups take about as long as a read from memory
# The finaliser of SplitMix64 (Steele, Lea and Flood, 2014). Stored files depend on it.
_FIRST_FACTOR, _SECOND_FACTOR = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


class Sampling(NamedTuple):
    width: int
    one_in: int
    both_strands: bool

    def of(self, items: Encoded) -> tuple[Array, Indices]:
        """The hashes of the sampled contexts, and the position at which each ends."""
        hashes = np.empty(items.size, np.uint64)
        ends = np.empty(items.size, np.int64)
        highest = np.uint64((2**64 - 1) // self.one_in)
        given = compilable(items.codes), compilable(items.sequence_bounds)
        size = _sample(*given, self.width, self.both_strands, highest, hashes, ends)
        return hashes[:size], ends[:size]


@stored_as("DeepContexts")
@dataclass(frozen=True, eq=False)
class DeepContexts:
    """Bucket b has `fingerprints[bounds[b]:bounds[b + 1]]`, with an entry for each class that has one.

    A score is the root of the number of hits, so that the first few count most.
    """

    alphabet: Alphabet
    sampling: Sampling
    bounds: Indices
    fingerprints: Array
    classes: Codes
    n_outputs: int

    @classmethod
    def of(cls, alphabet: Alphabet, sampling: Sampling, hashes_by_class: list[Array]) -> Self:
        """Each class's hashes must be distinct."""
        hashes = np.concatenate(hashes_by_class)
        classes = np.arange(len(hashes_by_class), dtype=np.int32).repeat(list(map(len, hashes_by_class)))
        n_buckets = min(1 << (len(hashes) // _CONTEXTS_A_BUCKET).bit_length(), _MOST_BUCKETS)
        buckets = (hashes >> 32).astype(np.int64) & (n_buckets - 1)
        bounds = bounds_of(np.bincount(buckets, minlength=n_buckets))
        order = np.empty(len(hashes), np.int64)
        _file(buckets, bounds.copy(), order)
        fingerprints = hashes.astype(np.uint32)[order]
        return cls(alphabet, sampling, bounds, fingerprints, classes[order], len(hashes_by_class))

    def scores(self, items: Encoded, n_jobs: int | None = -1) -> Floats:
        return np.sqrt(scores_by_block(self._hits, items, n_jobs))

    def likeness(self, items: Encoded, scores: Floats) -> Floats:
        """By how many hits each class leads the best other, as a share of those that the item could have.

        With no hit that is -1, which is lower than any lead.
        """
        hits = scores**2
        runner_up, best = np.sort(hits, axis=1)[:, -2:].T
        leads = hits - np.where(hits < best[:, None], best[:, None], runner_up[:, None])
        possible = np.maximum((items.lengths - self.sampling.width + 1) / self.sampling.one_in, best)
        return np.where(hits > 0, leads / np.maximum(possible, 1)[:, None], -1)

    def contributions(self, item: Encoded, shares: Floats) -> tuple[Floats, float]:
        """A class's score is shared evenly among its hits, and each hit's among its bases."""
        hashes, ends = self.sampling.of(item)
        terms = np.zeros(len(hashes))
        a_hit = shares / np.sqrt(np.maximum(self._hits(item)[0], 1))
        _weigh_hits(self.bounds, self.fingerprints, self.classes, hashes, a_hit, terms)
        bases = np.flatnonzero(item.codes != GAP)
        stops = np.searchsorted(bases, ends) + 1
        width = self.sampling.width
        steps = sums_by(stops - width, terms, len(bases) + 1) - sums_by(stops, terms, len(bases) + 1)
        return sums_by(bases, steps.cumsum()[:-1] / width, item.size), 0.0

    def _hits(self, items: Encoded) -> Floats:
        hashes, ends = self.sampling.of(items)
        of_items = np.searchsorted(ends, items.sequence_bounds[items.item_bounds])
        hits = np.zeros((len(items), self.n_outputs))
        _count_hits(self.bounds, self.fingerprints, self.classes, hashes, of_items, hits)
        return hits

    def _state(self) -> State:
        return {
            "alphabet": self.alphabet,
            "sampling": tuple(self.sampling),
            "sizes": np.diff(self.bounds).astype(np.int32),
            "fingerprints": self.fingerprints,
            "classes": self.classes,
            "n_outputs": self.n_outputs,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        alphabet = state["alphabet"]
        expect(isinstance(alphabet, Alphabet) and alphabet.traits.stranded, "it reads no DNA")
        width, one_in, both_strands = state["sampling"]
        sampling = Sampling(
            check_integer("width", width, 1, WIDEST),
            check_integer("one_in", one_in, 1, SPARSEST),
            bool(both_strands),
        )
        n_outputs = check_integer("n_outputs", state["n_outputs"], 2, 2**24)
        bounds = bounds_of(stored_array(state["sizes"], np.int32, (None,), 0))
        expect((len(bounds) - 1).bit_count() == 1, "it has the wrong number of buckets")
        fingerprints = stored_array(state["fingerprints"], np.uint32, (int(bounds[-1]),))
        classes = stored_array(state["classes"], np.int32, fingerprints.shape, 0, n_outputs - 1)
        return cls(alphabet, sampling, bounds, fingerprints, classes, n_outputs)


@jit_bare
def _sample(
    codes: Codes,
    bounds: Indices,
    width: int,
    both_strands: bool,
    highest: np.uint64,
    hashes: Array,
    ends: Indices,
) -> int:
    mask = (ix(1) << ix(2 * width)) - ix(1)
    first_place = ix(2 * width - 2)
    size = 0
    for sequence in range(len(bounds) - 1):
        forward = backward = ix(0)
        n_in_a_row = 0
        for at in range(bounds[sequence], bounds[sequence + 1]):
            code = codes[ix(at)]
            if code < 0:
                if code != GAP:
                    n_in_a_row = 0
                continue
            forward = (forward << ix(2) | ix(code)) & mask
            backward = backward >> ix(2) | ix(3 - code) << first_place
            n_in_a_row += 1
            hashed = (min(forward, backward) if both_strands else forward) + _SECOND_FACTOR
            hashed = (hashed ^ hashed >> ix(30)) * _FIRST_FACTOR
            hashed = (hashed ^ hashed >> ix(27)) * _SECOND_FACTOR
            hashed ^= hashed >> ix(31)
            # Without a branch, which would be mispredicted: one that is not sampled is overwritten.
            hashes[ix(size)] = hashed
            ends[ix(size)] = at
            size += (n_in_a_row >= width) & (hashed <= highest)
    return size


@jit_bare
def _file(buckets: Indices, next_place: Indices, order: Indices) -> None:
    for entry in range(len(buckets)):
        order[ix(next_place[ix(buckets[entry])])] = entry
        next_place[ix(buckets[entry])] += 1


@jit_bare
def _count_hits(
    bounds: Indices, fingerprints: Array, classes: Codes, hashes: Array, of_items: Indices, hits: Floats
) -> None:
    mask = ix(len(bounds) - 2)
    last = len(hashes) - 1
    for item in range(len(hits)):
        for number in range(of_items[item], of_items[item + 1]):
            # The tables outgrow the cache, so a later hash's bounds are asked for, and then its entries.
            prefetch(bounds, wide(hashes[ix(min(number + 2 * _AHEAD, last))] >> ix(32) & mask))
            coming = bounds[hashes[ix(min(number + _AHEAD, last))] >> ix(32) & mask]
            prefetch(fingerprints, coming)
            prefetch(classes, coming)
            hashed = hashes[ix(number)]
            bucket = hashed >> ix(32) & mask
            for entry in range(bounds[bucket], bounds[bucket + ix(1)]):
                # Without a branch, which would be mispredicted.
                hits[ix(item), ix(classes[ix(entry)])] += fingerprints[ix(entry)] == np.uint32(hashed)


@jit_bare
def _weigh_hits(
    bounds: Indices, fingerprints: Array, classes: Codes, hashes: Array, a_hit: Floats, terms: Floats
) -> None:
    mask = ix(len(bounds) - 2)
    for number in range(len(hashes)):
        bucket = hashes[number] >> ix(32) & mask
        for entry in range(bounds[bucket], bounds[bucket + ix(1)]):
            if fingerprints[ix(entry)] == np.uint32(hashes[number]):
                terms[number] += a_hit[classes[ix(entry)]]
