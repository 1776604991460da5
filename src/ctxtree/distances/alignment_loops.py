"""The compiled loops of the alignment metric: one query against WIDE_LANES targets at once (Rognes, 2011).

An alignment's score, matches and differences are the three digits of one integer, its key. So the largest
key is that of the best alignment, ties are settled alike for both orders of a pair, and nothing is traced
back.
"""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices
from ctxtree._support.jit import jit, jit_inline
from ctxtree._support.lanes import WIDE_LANES, add, larger, load, store

# A stranger's end may match by chance, so identity is taken over at least this share of the shorter sequence.
LEAST_OVERLAP = 0.5
FORWARD = 1  # marks of the strands
REVERSE = 2

_COMPLEMENT = np.array([3, 2, 1, 0, 4], np.uint8)
_CLEAR_LEAD = 16  # words, above twice those of the other strand; chance gives hardly any pair so many
_CACHE_LINE = 64  # bytes
_LARGEST_INT32 = 2**31 - 1


class Scoring(NamedTuple):
    """The last row and column of `scores` are for an ambiguous letter."""

    scores: Indices
    gap_first: int  # the cost of a gap's first symbol
    gap_further: int
    fewest_columns: int  # a shorter fragment could be found in a stranger
    stranded: bool


class Molecules(NamedTuple):
    """Sequences without their gaps, and the distinct words of each."""

    symbols: Array
    bounds: Indices
    n_known: Indices  # letters that are not ambiguous
    words: Codes
    word_bounds: Indices
    word_length: int
    n_possible_words: int


@jit
def find_words(
    symbols: Array, bounds: Indices, n_letters: int, length: int, words: Codes, word_bounds: Indices
) -> None:
    """Fill `words` and `word_bounds`. No word spans an ambiguous letter."""
    n_possible = n_letters**length
    first_place = n_possible // n_letters
    last_holder = np.zeros(n_possible, np.int32)  # from 1
    n_words = 0
    for sequence in range(len(bounds) - 1):
        word = 0
        run = 0
        for at in range(bounds[sequence], bounds[sequence + 1]):
            if symbols[at] == n_letters:
                word = 0
                run = 0
                continue
            if run >= length:
                word -= first_place * symbols[at - length]
            word = word * n_letters + symbols[at]
            run += 1
            if run >= length and last_holder[word] <= sequence:
                last_holder[word] = sequence + 1
                words[n_words] = word
                n_words += 1
        word_bounds[sequence + 1] = n_words


@jit_inline
def words_of(molecules: Molecules, sequence: int) -> Codes:
    return molecules.words[molecules.word_bounds[sequence] : molecules.word_bounds[sequence + 1]]


@jit_inline
def opposite_word(word: int, length: int) -> int:
    """The reverse complement of a word of bases."""
    opposite = 0
    for place in range(length):
        opposite = 4 * opposite + 3 - ((word >> 2 * place) & 3)
    return opposite


@jit
def toggle_marks(marks: Array, queries: Molecules, query: int, stranded: bool) -> None:
    """Mark each word with the query's strands that have it. A second call clears the marks."""
    for word in words_of(queries, query):
        marks[word] ^= FORWARD
        if stranded:
            marks[opposite_word(word, queries.word_length)] ^= REVERSE


@jit
def shared_words(marks: Array, words: Codes) -> tuple[int, int]:
    """How many of these words the marked query has on each strand."""
    forward = 0
    reverse = 0
    for word in words:
        mark = marks[np.uint32(word)]
        forward += mark & FORWARD
        reverse += mark & REVERSE
    return forward, reverse // REVERSE


@jit
def distances_to(
    queries: Molecules, query: int, targets: Molecules, chosen: Indices, marks: Array, scoring: Scoring
) -> Floats:
    """From a marked query to the chosen targets. It is quickest if neighbours in `chosen` are as long."""
    # A job is a target on one strand. Both are aligned unless the shared words leave no doubt.
    places = np.empty(2 * len(chosen), np.int64)
    starts = np.empty(2 * len(chosen), np.int64)
    lengths = np.empty(2 * len(chosen), np.int64)
    strands = np.empty(2 * len(chosen), np.int64)
    n_jobs = 0
    for place, target in enumerate(chosen):
        forward, reverse = shared_words(marks, words_of(targets, target))
        for strand in (FORWARD, REVERSE):
            if strand == FORWARD and reverse >= 2 * forward + _CLEAR_LEAD:
                continue
            if strand == REVERSE and (not scoring.stranded or forward >= 2 * reverse + _CLEAR_LEAD):
                continue
            places[n_jobs] = place
            starts[n_jobs] = targets.bounds[target]
            lengths[n_jobs] = targets.bounds[target + 1] - targets.bounds[target]
            strands[n_jobs] = strand
            n_jobs += 1

    symbols = queries.symbols[queries.bounds[query] : queries.bounds[query + 1]]
    best = np.zeros((len(chosen), 3), np.int64)
    for first in range(0, n_jobs, WIDE_LANES):
        group = slice(first, min(first + WIDE_LANES, n_jobs))
        lanes = _interleaved(targets.symbols, starts[group], lengths[group], strands[group])
        for lane, found in enumerate(_best_alignments(symbols, lanes, lengths[group], scoring)):
            kept = best[places[first + lane]]
            if (found[0], found[1], -found[2]) > (kept[0], kept[1], -kept[2]):
                for digit in range(3):
                    kept[digit] = found[digit]

    distances = np.empty(len(chosen))
    for place, target in enumerate(chosen):
        shorter = min(queries.n_known[query], targets.n_known[target])
        longer = max(queries.n_known[query], targets.n_known[target])
        matches = best[place, 1]
        columns = max(matches + best[place, 2], LEAST_OVERLAP * shorter, min(scoring.fewest_columns, longer))
        distances[place] = (columns - matches) / columns
    return distances


@jit
def _interleaved(symbols: Array, starts: Indices, lengths: Indices, strands: Indices) -> Array:
    """A row for each position, and a lane for each target."""
    longest = 0
    for length in lengths:
        longest = max(longest, length)
    lanes = np.zeros((longest, WIDE_LANES), np.uint8)
    for lane, length in enumerate(lengths):
        for at in range(length):
            symbol = symbols[starts[lane] + at]
            if strands[lane] == FORWARD:
                lanes[at, lane] = symbol
            else:
                lanes[length - 1 - at, lane] = _COMPLEMENT[symbol]
    return lanes


@jit
def _best_alignments(query: Array, lanes: Array, lengths: Indices, scoring: Scoring) -> Indices:
    """For each target, the score, the matches and the differences of its best alignment."""
    shorter = min(len(query), len(lanes))
    per_match = len(query) + len(lanes) + 1  # more than any number of differences
    per_score = per_match * (shorter + 1)
    ambiguous = len(scoring.scores) - 1
    steps = np.empty((ambiguous + 1, ambiguous + 1), np.int64)
    highest = 0
    for one in range(ambiguous + 1):
        for other in range(ambiguous + 1):
            highest = max(highest, scoring.scores[one, other])
            steps[one, other] = per_score * scoring.scores[one, other]
            if one != ambiguous and other != ambiguous:
                steps[one, other] += per_match if one == other else -1
    gap_first = -per_score * scoring.gap_first - 1
    gap_further = -per_score * scoring.gap_further - 1

    # Narrow keys are twice as quick.
    room = WIDE_LANES * (2 * len(query) + len(steps) + 4)
    if per_score * (highest * shorter + 3 * scoring.gap_first) <= _LARGEST_INT32:
        keys = _best_keys(query, lanes, lengths, steps, gap_first, gap_further, np.zeros(room, np.int32))
    else:
        keys = _best_keys(query, lanes, lengths, steps, gap_first, gap_further, np.zeros(room, np.int64))

    found = np.empty((len(lengths), 3), np.int64)
    for lane in range(len(lengths)):
        differences = -keys[lane] % per_match
        rest = keys[lane] + differences
        found[lane, 0] = rest // per_score
        found[lane, 1] = rest % per_score // per_match
        found[lane, 2] = differences
    return found


@jit
def _best_keys(
    query: Array,
    lanes: Array,
    lengths: Indices,
    steps: Indices,
    gap_first: int,
    gap_further: int,
    room: Array,
) -> Indices:
    """Gotoh's recurrences with free end gaps, a column of the targets at a time. `room` holds zeros."""
    skipped = -np.int64(room.ctypes.data) % _CACHE_LINE // room.itemsize
    rows = room[skipped : skipped + len(room) - WIDE_LANES].reshape(-1, WIDE_LANES)
    gaps = rows[:2]
    profile = rows[2 : 2 + len(steps)]
    # For each symbol of the query: the best key that ends in the last column, and the best that goes on
    # by a gap.
    cells = rows[2 + len(steps) :]
    for lane in range(WIDE_LANES):
        gaps[0, lane] = gap_first
        gaps[1, lane] = gap_further
    opening = load(gaps, 0)
    extending = load(gaps, 1)
    zero = load(cells, 0)
    for at in range(len(query)):
        store(cells, 2 * at + 1, opening)

    keys = np.zeros(WIDE_LANES, np.int64)
    for column in range(len(lanes)):
        for lane in range(len(lengths)):
            against = steps[lanes[column, lane]]
            for symbol in range(len(steps)):
                profile[symbol, lane] = against[symbol]
        diagonal = zero
        down = opening
        for at in range(len(query)):
            across = load(cells, 2 * at + 1)
            key = larger(larger(add(diagonal, load(profile, query[at])), across), down)
            diagonal = load(cells, 2 * at)
            opened = add(key, opening)
            down = larger(add(down, extending), opened)
            store(cells, 2 * at, key)
            store(cells, 2 * at + 1, larger(add(across, extending), opened))
        # An alignment ends where the query does, or where its target does.
        for lane, length in enumerate(lengths):
            if column < length:
                first_end = 0 if column == length - 1 else len(query) - 1
                for at in range(first_end, len(query)):
                    keys[lane] = max(keys[lane], cells[2 * at, lane])
    return keys
