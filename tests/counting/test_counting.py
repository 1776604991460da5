import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.counting import MARKER, pooled_counts, windows

from ctxtree import InputError, SequenceSet
from ctxtree.counting.counts import count, count_and_trace
from ctxtree.counting.windows import counted_positions, origins_of, windows_of
from ctxtree.data.settling import fit_alphabet


def as_dict(counts):
    table = {}
    for node, symbol, value in zip(counts.cell_node, counts.cell_symbol, counts.cell_count, strict=True):
        context = tuple(MARKER if code == counts.n_symbols else code for code in counts.context(node))
        table.setdefault(context, {})[symbol] = value
    return table


@st.composite
def cases(draw):
    size = draw(st.sampled_from([2, 3, 4, 27, 100, 300, 100_000]))
    symbols = st.sampled_from([0, 1, size // 2, size - 1]) | st.integers(0, size - 1)
    sequences = draw(st.lists(st.lists(symbols, max_size=90), min_size=1, max_size=4))
    lags = draw(st.sampled_from([0, 1, 2, 3, 7, 33, 64, (2,), (1, 4, 5)]))
    return size, sequences, lags, draw(st.sampled_from(["skip", "pad"]))


@given(cases())
def test_counts_match_dictionaries(case):
    size, sequences, lags, start = case
    expected = pooled_counts(pair for sequence in sequences for pair in windows(sequence, lags, start))
    found = windows_of(fit_alphabet(sequences, range(size)), lags, start)
    counts, cells = count_and_trace(found)
    assert as_dict(count(found)) == as_dict(counts) == expected
    assert np.array_equal(counts.tally(cells), counts.cell_count)
    assert np.array_equal(counts.locate(found), counts.cell_node[cells])
    assert np.array_equal(counts.cell_symbol[cells], found.targets)
    halves = [count(found.take(slice(first, None, 2))) for first in (0, 1)]
    assert as_dict(halves[0].merged(halves[1])) == expected


@pytest.mark.parametrize(("size", "depth"), [(2, 30), (4, 5), (100, 1), (100, 8)])
@pytest.mark.parametrize("start", ["skip", "pad"])
def test_long_runs_whose_keys_are_rolled(size, depth, start):
    random = np.random.default_rng(0)
    sequences = [random.integers(0, size, length).tolist() for length in (600, 3, 40, 300)]
    expected = pooled_counts(pair for sequence in sequences for pair in windows(sequence, depth, start))
    assert as_dict(count(windows_of(fit_alphabet(sequences, range(size)), depth, start))) == expected


@pytest.mark.parametrize("size", [63, 64, 65, 126, 127, 128, 2000])
def test_many_distinct_followers_stay_sorted(size):
    sequence = np.random.default_rng(0).integers(0, size, 5000).tolist()
    counts = count(windows_of(fit_alphabet([sequence], range(size)), 1, "skip"))
    assert counts.cell_symbol[: counts.cell_start[1]].tolist() == sorted(set(sequence[1:]))


@given(
    st.lists(st.lists(st.text("AC", max_size=6) | st.text("ACN-", max_size=6), min_size=1), min_size=1),
    st.sampled_from([0, 2, (1, 4)]),
    st.sampled_from(["skip", "pad"]),
    st.booleans(),
)
def test_positions_are_counted_as_they_are_laid_out(sets, lags, start, end):
    items = fit_alphabet([SequenceSet(sequences) for sequences in sets], "dna", end=end)
    expected = np.diff(windows_of(items, lags, start).item_bounds)
    assert np.array_equal(counted_positions(items, lags, start), expected)


@pytest.mark.parametrize("start", ["skip", "pad"])
def test_ambiguity_parts_a_sequence_and_gaps_do_not(start):
    def rows(item):
        return windows_of(fit_alphabet([item], "dna"), 2, start).rows().tolist()

    assert rows("NAC-GTNN-RacguAN*") == rows(SequenceSet(["ACGT", "ACGTA"]))


def test_origins_and_the_end_symbol():
    items = fit_alphabet(["A-CNG", ""], "dna", end=True)
    assert windows_of(items, 1, "pad").rows().tolist() == [[5, 0], [0, 1], [5, 2], [2, 4], [5, 4]]
    assert origins_of(items, 1, "pad").tolist() == [0, 2, 4, -1, -1]
    assert counted_positions(items, 1, "skip").tolist() == [2, 0]


def test_depth_has_a_limit():
    with pytest.raises(InputError, match="depth must be a whole number from 0 to 64"):
        windows_of(fit_alphabet(["ACGT"]), 65, "pad")
