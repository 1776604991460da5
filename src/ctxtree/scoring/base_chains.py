"""A Markov chain of bases for each class, as one table that scores every class in a single pass."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices, compilable
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.data.alphabet import GAP, Alphabet, Encoded
from ctxtree.scoring.by_block import scores_by_block

WIDEST = 8  # bases; a table of wider words would not stay in the cache


@stored_as("BaseChains")
@dataclass(frozen=True, eq=False)
class BaseChains:
    """Row w of `table` has, for each class, the log-probability of the last base of word w after the others.

    A score is the sum over an item's words, divided by the root of their number, as its noise grows.
    """

    alphabet: Alphabet
    table: Array

    @property
    def n_outputs(self) -> int:
        return int(self.table.shape[1])

    @property
    def width(self) -> int:
        return (len(self.table).bit_length() - 1) // 2

    def scores(self, items: Encoded, n_jobs: int | None = -1) -> Floats:
        return scores_by_block(self._block_scores, items, n_jobs)

    def contributions(self, item: Encoded, shares: Floats) -> tuple[Floats, float]:
        words = words_of(item, self.width)
        terms = np.where(words >= 0, (self.table @ shares)[words], 0)
        return terms / np.sqrt(max(int(np.sum(words >= 0)), 1)), 0.0

    def _block_scores(self, items: Encoded) -> Floats:
        scores = np.zeros((len(items), self.n_outputs))
        _add_rows(words_of(items, self.width), items.sequence_bounds[items.item_bounds], self.table, scores)
        return scores

    def _state(self) -> State:
        return {"alphabet": self.alphabet, "table": self.table}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        alphabet = state["alphabet"]
        expect(isinstance(alphabet, Alphabet) and alphabet.traits.stranded, "it reads no DNA")
        table = stored_array(state["table"], np.float32, (None, None), -1e6, 1e6)
        expect(len(table) in [4**width for width in range(1, WIDEST + 1)], "its table has the wrong size")
        return cls(alphabet, table)


def words_of(items: Encoded, width: int) -> Codes:
    """The word that ends at each position, in base 4; -1 where there is none."""
    words = np.empty(items.size, np.int32)
    _words(compilable(items.codes), compilable(items.sequence_bounds), width, words)
    return words


@jit_bare
def _words(codes: Codes, bounds: Indices, width: int, words: Codes) -> None:
    mask = 4**width - 1
    for sequence in range(len(bounds) - 1):
        word = n_in_a_row = 0
        for at in range(bounds[sequence], bounds[sequence + 1]):
            code = codes[ix(at)]
            if code >= 0:
                word = (word << 2 | code) & mask
                n_in_a_row += 1
            elif code != GAP:
                n_in_a_row = 0
            words[ix(at)] = word if code >= 0 and n_in_a_row >= width else -1


@jit_bare
def _add_rows(words: Codes, bounds: Indices, table: Array, scores: Floats) -> None:
    for item in range(len(scores)):
        n_words = 0
        sums = scores[item]
        at = bounds[item]
        while at < bounds[item + 1]:
            four = words[at : min(at + 4, bounds[item + 1])]
            if len(four) == 4 and min(four[0], four[1], four[2], four[3]) >= 0:
                # Four at a time, since with few classes a loop costs more to start than to run.
                a, b, c, d = table[ix(four[0])], table[ix(four[1])], table[ix(four[2])], table[ix(four[3])]
                for output in range(len(sums)):
                    sums[output] = sums[output] + a[output] + b[output] + c[output] + d[output]
                n_words += 4
                at += 4
                continue
            if words[ix(at)] >= 0:
                n_words += 1
                for output in range(len(sums)):
                    sums[output] += table[ix(words[ix(at)]), output]
            at += 1
        for output in range(table.shape[1]):
            scores[item, output] /= np.sqrt(max(n_words, 1))
