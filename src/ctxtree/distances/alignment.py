"""One minus the identity of a global alignment, for genes, amplicons and proteins."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ctxtree._support.arrays import Floats, Indices, bounds_of
from ctxtree._support.types import Seed
from ctxtree._support.wording import option
from ctxtree.counting.windows import refuse_short
from ctxtree.data.alphabet import BREAK, GAP, Alphabet, Encoded
from ctxtree.distances.alignment_loops import Molecules, Scoring, distances_to, find_words, toggle_marks
from ctxtree.distances.metric import Metric, Reading
from ctxtree.errors import InputError, LimitError

# Time grows with the product of two lengths. These let in the longest genes, and titin.
_LONGEST = {"dna": 10_000, "protein": 40_000}
_STRAND_WORD = 8  # bases in the words that tell a pair's strand


class AlignmentMetric(Metric[Reading, Encoded]):
    setting = None
    linkage = "average"
    counts_ends = False
    always_both_strands = True

    def refuse_short(self, estimator: Reading, items: Encoded) -> None:
        require_alignable(items)

    def measure(self, estimator: Reading, alphabet: Alphabet, random_state: Seed) -> "AlignmentMeasure":
        _require_molecules(alphabet)
        return AlignmentMeasure(scoring_of(alphabet))


@dataclass(frozen=True, eq=False)
class AlignmentMeasure:
    scoring: Scoring
    block_size: int = 256  # enough to fill the lanes with targets of about one length

    def prepare(self, items: Encoded) -> Molecules:
        return molecules_of(items, _STRAND_WORD if self.scoring.stranded else 1)

    def compare(self, rows: Molecules, columns: Molecules) -> Floats:
        if len(rows.n_known) > len(columns.n_known):  # the larger side fills the lanes
            return np.ascontiguousarray(self.compare(columns, rows).T)
        by_length = np.argsort(np.diff(columns.bounds))
        tile = np.zeros((len(rows.n_known), len(by_length)))
        marks = np.zeros(rows.n_possible_words, np.uint8)
        for row in range(len(tile)):
            chosen = by_length[by_length > row] if rows is columns else by_length
            toggle_marks(marks, rows, row, self.scoring.stranded)
            tile[row, chosen] = distances_to(rows, row, columns, chosen, marks, self.scoring)
            toggle_marks(marks, rows, row, self.scoring.stranded)
        return tile + tile.T if rows is columns else tile


@cache
def scoring_of(alphabet: Alphabet) -> Scoring:
    if alphabet.traits.stranded:
        # vsearch's defaults, with its cost of 1 for each symbol of an end gap paid to the other symbols.
        bases = np.pad(np.where(np.eye(4), 4, -2), (0, 1), constant_values=2)
        return Scoring(bases, gap_first=19, gap_further=1, fewest_columns=32, stranded=True)
    from Bio.Align import substitution_matrices

    residues = np.pad(
        np.array(substitution_matrices.load("BLOSUM62").select(alphabet.known), np.int64), (0, 1)
    )
    return Scoring(residues, gap_first=12, gap_further=1, fewest_columns=12, stranded=False)


def molecules_of(items: Encoded, word_length: int) -> Molecules:
    """The items as the compiled loops take them."""
    require_alignable(items)
    n_letters = len(items.alphabet.known)
    codes = items.codes.astype(np.int8)
    codes = codes[codes != GAP]
    codes[codes == BREAK] = n_letters
    symbols = codes.view(np.uint8)
    lengths = items.lengths - _counts_of(items, GAP)
    bounds = bounds_of(lengths)
    words = np.empty(len(symbols), np.int32)
    word_bounds = np.zeros_like(bounds)
    find_words(symbols, bounds, n_letters, word_length, words, word_bounds)
    n_known = lengths - _counts_of(items, BREAK)
    return Molecules(symbols, bounds, n_known, words, word_bounds, word_length, n_letters**word_length)


def can_align(items: Encoded) -> bool:
    """Whether these are single genes or proteins, none of them too long."""
    if not items.alphabet.traits.molecular or (np.diff(items.item_bounds) > 1).any():
        return False
    return bool((items.lengths - _counts_of(items, GAP) <= _LONGEST[items.alphabet.kind]).all())


def require_alignable(items: Encoded) -> None:
    """Refuse, by name, the first item that cannot be aligned."""
    _require_molecules(items.alphabet)
    other_metric = option("metric", "divergence" if items.alphabet.traits.stranded else "kernel")
    several = np.flatnonzero(np.diff(items.item_bounds) > 1)
    if len(several):
        raise InputError(
            f"{items.name(int(several[0]))} holds several sequences, and an alignment takes one; "
            f"make each an item, or give {other_metric}"
        )
    lengths = items.lengths - _counts_of(items, GAP)
    limit = _LONGEST[items.alphabet.kind]
    if lengths.max(initial=0) > limit:
        raise LimitError(
            f"{items.name(int(lengths.argmax()))} has {lengths.max():,} symbols, past the limit of {limit:,} "
            f"for an alignment; give {other_metric}"
        )
    refuse_short(items, lengths - _counts_of(items, BREAK), "pad")


def _require_molecules(alphabet: Alphabet) -> None:
    if not alphabet.traits.molecular:
        raise InputError(
            f"the alignment metric is for DNA and proteins, not for the {alphabet.kind!r} alphabet; "
            f"name theirs with {option('alphabet')}, or choose another {option('metric')}"
        )


def _counts_of(items: Encoded, code: int) -> Indices:
    """How often each item has a rare code."""
    places = np.flatnonzero(items.codes == code)
    return np.diff(np.searchsorted(places, items.sequence_bounds[items.item_bounds]))
