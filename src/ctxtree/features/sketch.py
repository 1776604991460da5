"""A genome as a sample of deep contexts, each with the base in its middle.

A context is `flank` bases on each side, on whichever strand spells it lower. The sample is the contexts with
the lowest hashes, so two genomes sample the same ones. A key is the hash, with the base in its two lowest
bits. A short item also keeps its bases, to be aligned.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Indices, bounds_of, compilable
from ctxtree._support.checks import check_integer
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.data.alphabet import GAP, Alphabet, Encoded
from ctxtree.data.kinds import KINDS
from ctxtree.data.sequences import Items
from ctxtree.errors import InputError

DNA = Alphabet("dna", KINDS["dna"].symbols)
_SAMPLE = 400_000  # contexts: a divergence of 0.001 then rests on 400 differences
# Each flank, with the longest item in which its contexts seldom recur by chance.
_FLANKS = {5: 300, 6: 2500, 7: 40_000, 8: 500_000, 10: 10**18}
_WIDE_FLANK = 13
_WIDE_FROM = 30_000_000  # bases; a longer item is sampled with the wide flank too
_PIECE = 2**18  # bases that are encoded at a time
_RUN = 1000  # windows that are hashed at a time, which stay in the nearest cache
_MANY_READS = 200  # an item with so many sequences may be a set of reads
_DEEP_READS = 10_000_000  # bases, past which the errors of reads could crowd a sample
_DEEP_OVERSAMPLING = 8  # such reads start from a larger sample, since their errors are dropped from it
_SAMPLE_SLACK = 1.1  # a sample is cut back only if it is this many times too large
# Reads are deep if most of their keys are seen so many times. A base then needs this share of its context.
_DEEP_COUNT = 4
_MAJORITY = 0.7
_TOP = 2**62  # above every key
_BASE_BITS = 3  # the mask of a key's base
UNKNOWN = 4  # among kept bases: an ambiguity code, or the seam between two sequences
_LONGEST_KEPT = 400_000  # bases, which takes in plastids and large viruses


@stored_as("Sketch")
@dataclass(frozen=True, eq=False)
class Sketch:
    keys: dict[int, Indices]  # sorted, for each flank
    limit: int  # it has every context whose key is lower
    length: int
    bases: Array | None = None  # of a short item that is not a set of reads

    @classmethod
    def of(cls, items: Items | Encoded, item: int) -> Self:
        first, stop = items.item_bounds[item : item + 2].tolist()
        length = int(lengths_of(items, first, stop).sum())
        flanks = [flank for flank, longest in _FLANKS.items() if length <= longest]
        if length > _WIDE_FROM:
            flanks.append(_WIDE_FLANK)
        may_be_reads = stop - first >= _MANY_READS
        wanted = _SAMPLE * _DEEP_OVERSAMPLING if may_be_reads and length > _DEEP_READS else _SAMPLE
        limit = int(_TOP * min(1, wanted / max(length, 1))) & ~_BASE_BITS
        found: dict[int, list[Indices]] = {flank: [np.empty(0, np.int64)] for flank in flanks}
        states = np.zeros((len(flanks), 3), np.int64)
        room = np.empty(min(length, _PIECE) + 1, np.int64)
        windows = np.empty((2, _RUN), np.int64)
        for codes, starts in _pieces(items, item):
            for flank, state in zip(flanks, states, strict=True):
                n_found = _sample(codes, starts, flank, limit, state, windows, room)
                found[flank].append(room[:n_found].copy())
        keys = {flank: _settled(np.concatenate(found[flank]), may_be_reads) for flank in flanks}
        largest = max(keys.values(), key=len)
        if len(largest) > _SAMPLE_SLACK * _SAMPLE:
            limit = int(largest[_SAMPLE]) & ~_BASE_BITS
            keys = {flank: sample[sample < limit] for flank, sample in keys.items()}
        bases = _bases(items, item) if length <= _LONGEST_KEPT and not may_be_reads else None
        return cls(keys, limit, length, bases)

    @cached_property
    def n_known(self) -> int:
        """How many of the kept bases are unambiguous."""
        return 0 if self.bases is None else int((self.bases != UNKNOWN).sum())

    def flank_with(self, other: Self) -> int:
        """The shortest that suits both, since it sees furthest."""
        shared = self.keys.keys() & other.keys.keys()
        return _WIDE_FLANK if _WIDE_FLANK in shared else min(shared)

    def _state(self) -> State:
        return {"keys": self.keys, "limit": self.limit, "length": self.length, "bases": self.bases}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        keys = {
            flank: stored_array(sample, np.int64, (None,), 0, _TOP) for flank, sample in state["keys"].items()
        }
        expect(max(_FLANKS) in keys and keys.keys() <= {*_FLANKS, _WIDE_FLANK}, "its sketch is incomplete")
        limit = check_integer("limit", state["limit"], 1, _TOP)
        bases = state["bases"]
        if bases is not None:
            bases = stored_array(bases, np.uint8, (None,), 0, UNKNOWN)
            expect(0 < len(bases) <= _LONGEST_KEPT + _MANY_READS, "its sketch has too many bases, or none")
        return cls(keys, limit, check_integer("length", state["length"]), bases)


def lengths_of(items: Items | Encoded, first: int = 0, stop: int | None = None) -> Indices:
    """Of some sequences."""
    if isinstance(items, Encoded):
        return np.diff(items.sequence_bounds)[first:stop]
    return np.array(list(map(len, items.sequences[first:stop])), np.int64)


def _pieces(items: Items | Encoded, item: int) -> Iterator[tuple[Codes, Indices]]:
    """An item's codes, a bounded number at a time, with the places where sequences start among them."""
    first, stop = items.item_bounds[item : item + 2].tolist()
    bounds = bounds_of(lengths_of(items, first, stop))
    for at in range(0, bounds[-1], _PIECE):
        end = min(at + _PIECE, int(bounds[-1]))
        if isinstance(items, Encoded):
            codes = compilable(items.codes[items.sequence_bounds[first] :][at:end])
        else:
            met = range(np.searchsorted(bounds, at, side="right") - 1, np.searchsorted(bounds, end))
            cut = [
                items.sequences[first + number][max(at - bounds[number], 0) : end - bounds[number]]
                for number in met
            ]
            try:
                codes = DNA.encode(Items(cut, np.array([0, len(cut)]))).codes
            except InputError:  # only the whole can say where the fault is
                DNA.encode(items)
                raise
        yield codes, np.unique(bounds[slice(*np.searchsorted(bounds, [at, end]))]) - at


def _bases(items: Items | Encoded, item: int) -> Array:
    """Without gaps, and on the strand that spells them lower, so that both strands give the same result."""
    pieces = [np.insert(codes, starts, UNKNOWN) for codes, starts in _pieces(items, item)]
    codes = np.concatenate([*pieces, [UNKNOWN]])
    forward = np.where(codes < 0, UNKNOWN, codes)[codes != GAP].astype(np.uint8)
    backward = np.array([3, 2, 1, 0, UNKNOWN], np.uint8)[forward[::-1]]
    lower: Array = min(forward, backward, key=bytes)
    return lower


def _settled(keys: Indices, may_be_reads: bool) -> Indices:
    """Each context once, unless it has two bases. In deep reads, rare keys are errors."""
    keys.sort()
    is_first = np.append(True, keys[1:] != keys[:-1])[: len(keys)]
    counts = np.diff(np.flatnonzero(is_first), append=len(keys)) if may_be_reads else np.zeros(0, np.int64)
    keys = keys[is_first]
    is_new = np.concatenate([[True], keys[1:] ^ keys[:-1] > _BASE_BITS, [True]])
    if counts[counts >= _DEEP_COUNT].sum() > 0.5 * counts.sum():
        contexts = is_new[:-1].cumsum()
        return np.asarray(keys[(counts > 1) & (counts > _MAJORITY * np.bincount(contexts, counts)[contexts])])
    return np.asarray(keys[(is_new[:-1] & is_new[1:])[: len(keys)]])


@jit_bare
def _sample(
    codes: Codes, starts: Indices, flank: int, limit: int, state: Indices, windows: Indices, keys: Indices
) -> int:
    """`state` carries the window, on both strands, and how much of it is filled, from piece to piece.

    It goes by short runs, in three loops, so that the one that hashes can use vector instructions.
    """
    forward = state[0]
    backward = state[1]
    filled = state[2]
    forwards = windows[0]
    backwards = windows[1]
    width = 2 * flank + 1
    around = (1 << 2 * width) - 1 ^ 3 << 2 * flank
    first_base = 1 << 4 * flank
    size = 0
    passed = 0
    done = 0
    while done < len(codes):
        if passed < len(starts) and starts[passed] == done:
            filled = 0
            passed += 1
        stop = min(done + len(forwards), starts[passed] if passed < len(starts) else len(codes))
        n_windows = 0
        for at in range(done, stop):
            code = np.int64(codes[ix(at)])
            if code < 0:
                filled *= code == GAP  # a gap is passed over, and a break empties the window
                continue
            forward = forward << 2 | code
            backward = (backward >> 2) + (3 - code) * first_base
            filled += 1
            if filled >= width:
                forwards[ix(n_windows)] = forward
                backwards[ix(n_windows)] = backward
                n_windows += 1
        for at in range(n_windows):
            one = forwards[at] & around
            other = backwards[at] & around
            base = (forwards[at] if one < other else backwards[at]) >> 2 * flank & 3
            # A hash with the multipliers of SplitMix64.
            mixed = (ix(min(one, other)) + ix(1)) * ix(0x9E3779B97F4A7C15)
            mixed = (mixed ^ mixed >> ix(31)) * ix(0xBF58476D1CE4E5B9)
            # A context that is its own reverse complement has no strand to read its base from.
            forwards[at] = _TOP if one == other else np.int64(mixed >> ix(4)) << 2 | base
        for at in range(n_windows):
            key = forwards[at]
            keys[ix(size)] = key  # without a branch: one that is not sampled is overwritten
            size += key < limit
        done = stop
    state[0] = forward
    state[1] = backward
    state[2] = filled
    return size
