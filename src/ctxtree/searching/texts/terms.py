"""The terms that records are looked up by: words, their beginnings and their pairs, and runs of symbols.

A term is a hash, with its kind in the lowest bits. The whole record is one too, which only its copies share.
"""

from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Indices
from ctxtree._support.jit import jit_bare, jit_part
from ctxtree._support.limits import require_memory
from ctxtree.searching.texts.folding import SPACE, Plain

WORD, BEGINNING, PAIR, RUN, LONGEST_RUN, WHOLE = range(6)
_KIND_BITS = 3
ITEM_BITS = 27  # a term and its item are sorted as one number
_TERM_MASK = 2 ** (63 - ITEM_BITS) - 1
_MULTIPLIER = 0x2545F4914F6CDD1D  # odd, with its bits well mixed
_BYTES_AN_ENTRY = 48  # while they are sorted and counted
_UNCHECKED_ENTRIES = 2**20  # asking how much memory is free takes longer than a query

_BEGINNINGS = (4, 6)  # letters; these stand in for a stemmer, in any language that inflects at the end
# Records of so many words, which are no longer than this, gain nothing from runs of letters.
_WORDS_IN_PROSE = 40
_LONGEST_MEAN_WORD = 12
_RUN_NATS = 8.0  # the longest run tells about as much as a word: three letters, or two Chinese characters
_SPARE_NATS = 3.0  # and in long records, so much more than it takes to name a place
_LONGEST_RUN = 24
_NAME_SYMBOLS = 24  # in shorter strings, a few slips may spoil every run of three


class Reading(NamedTuple):
    """The lengths of the beginnings of words, with none if words are not read, and those of runs."""

    beginnings: Indices
    runs: Indices

    @classmethod
    def of(cls, plain: Plain, whole_words: Flags, of_text: bool, entropy: float) -> Self:
        """What suits a database, whose symbols have this entropy."""
        length = plain.usual_length()
        nats = max(_RUN_NATS, np.log1p(length) + _SPARE_NATS)
        longest = int(np.clip(np.ceil(nats / max(entropy, 1 / _LONGEST_RUN)), 2, _LONGEST_RUN))
        if not of_text:
            return cls(np.empty(0, np.int64), np.unique([1, 2, (longest + 1) // 2, longest]))
        words_a_symbol = np.sum((plain.codes == SPACE) | whole_words[plain.codes]) / max(len(plain.codes), 1)
        runs = {longest}
        if words_a_symbol * length >= _WORDS_IN_PROSE and words_a_symbol * _LONGEST_MEAN_WORD >= 1:
            runs = set()
        elif length <= _NAME_SYMBOLS:
            runs.add(2)
        return cls(np.array(_BEGINNINGS), np.array(sorted(runs), np.int64))


def kinds_of(terms: Indices) -> Indices:
    return terms & ((1 << _KIND_BITS) - 1)


def counted_terms(plain: Plain, reading: Reading, whole_words: Flags) -> tuple[Indices, Indices, Indices]:
    """Terms, the items that have them, and how often; in order of term and then of item."""
    size = _list_terms(*plain, *reading, whole_words, np.empty(0, np.int64))
    if size > _UNCHECKED_ENTRIES:
        require_memory(
            _BYTES_AN_ENTRY * size, f"indexing {len(plain.codes):,} symbols", "index fewer at once"
        )
    entries = np.empty(size, np.int64)
    _list_terms(*plain, *reading, whole_words, entries)
    entries, counts = np.unique(entries, return_counts=True)
    return entries >> ITEM_BITS, entries & (2**ITEM_BITS - 1), counts


@jit_part
def _extended(state: int, value: int) -> int:
    state = (state + value + 1) * _MULTIPLIER
    return state ^ (state >> 29)


@jit_part
def _add(entries: Indices, size: int, state: int, kind: int, item: int) -> int:
    if len(entries):
        term = ((state >> 16 << _KIND_BITS) | kind) & _TERM_MASK
        entries[size] = (term << ITEM_BITS) | item
    return size + 1


@jit_bare
def _list_terms(
    codes: Codes, bounds: Indices, beginnings: Indices, runs: Indices, whole_words: Flags, entries: Indices
) -> int:
    """Count the terms, and fill `entries` unless it is empty."""
    size = 0
    for item in range(len(bounds) - 1):
        text = codes[bounds[item] : bounds[item + 1]]
        if len(text) == 0:
            continue
        state = 0
        for code in text:
            state = _extended(state, code)
        size = _add(entries, size, state, WHOLE, item)

        # Runs are read with a space at each end.
        for start in range(-1, len(text) if len(runs) else -1):
            state = 0
            length = 0
            for run in runs:
                if start + run > len(text) + 1:
                    break
                while length < run:
                    at = start + length
                    state = _extended(state, text[at] if 0 <= at < len(text) else SPACE)
                    length += 1
                if run > 1 or (start >= 0 and text[start] != SPACE):
                    size = _add(entries, size, state, LONGEST_RUN if run == runs[-1] else RUN, item)

        start = 0
        previous = 0
        while len(beginnings) and start < len(text):
            stop = start + 1
            if not whole_words[text[start]]:
                while stop < len(text) and text[stop] != SPACE and not whole_words[text[stop]]:
                    stop += 1
            state = 0
            at = start
            for length in beginnings:
                while at < min(start + length, stop):
                    state = _extended(state, text[at])
                    at += 1
                size = _add(entries, size, _extended(state, -length), BEGINNING, item)
            if start > 0:
                size = _add(entries, size, _extended(previous * _MULTIPLIER, state), PAIR, item)
            previous = state
            for code in text[at:stop]:
                state = _extended(state, code)
            size = _add(entries, size, state, WORD, item)
            start = stop
            if start < len(text) and text[start] == SPACE:
                start += 1
    return size
