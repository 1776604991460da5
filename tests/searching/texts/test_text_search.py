"""The search of prose, names and events."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.edits import edit_cost

from ctxtree import SequenceIndex, SequenceSet, load, save
from ctxtree._support.arrays import bounds_of
from ctxtree.data.settling import fit_alphabet
from ctxtree.searching.index.weighing import WeighingIndex
from ctxtree.searching.texts.chance import tail_log_evalues
from ctxtree.searching.texts.edits import LONGEST_QUERY, edit_costs
from ctxtree.searching.texts.folding import Plain
from ctxtree.searching.texts.lists import _KIND_WEIGHTS
from ctxtree.searching.texts.terms import counted_terms, kinds_of

LETTERS = list("abcdefghijklmnopqrstuvwxyz")


def names(count, seed, shortest=3, longest=9):
    random = np.random.default_rng(seed)
    return ["".join(random.choice(LETTERS, random.integers(shortest, longest + 1))) for _ in range(count)]


def prose(count, length, seed):
    shares = 1 / np.arange(1, 3001)
    words = np.random.default_rng(seed).choice(names(3000, 0), (count, length), p=shares / shares.sum())
    return [" ".join(row) for row in words]


def index_of(records, alphabet="chars"):
    return WeighingIndex.of(fit_alphabet(records, alphabet))


def hits(index, query, top=5):
    return index.hits(index.read([query]), top)


symbols = st.integers(0, 3)


@given(st.lists(symbols, min_size=1, max_size=LONGEST_QUERY), st.lists(st.lists(symbols, max_size=70)))
def test_edits_in_bits_are_those_of_the_tables(query, records):
    codes = np.array([code for record in records for code in record], np.int32)
    plain = Plain(codes, bounds_of([len(record) for record in records]))
    costs = edit_costs(np.array(query, np.int32), plain, np.arange(len(records)), 4)
    assert costs.tolist() == [edit_cost(query, record) for record in records]


def test_distances_follow_their_formula():
    index = index_of([text[: 300 + 9 * at] for at, text in enumerate(prose(30, 120, 1))])
    ranker = index.ranker
    terms, items, counts = counted_terms(ranker.plain, ranker.reading, ranker.whole_words)
    terms, columns = np.unique(terms, return_inverse=True)
    table = np.zeros((30, len(terms)))
    table[items, columns] = counts
    sizes = table.sum(axis=1, keepdims=True)
    values = table / (table + 2 * (0.25 + 0.75 * sizes / sizes.mean()))
    weights = _KIND_WEIGHTS[kinds_of(terms)] * np.log(31 / ((table > 0).sum(axis=0) + 0.5))
    scores = (values * weights) @ values.T
    expected = (1 - scores[4] ** 2 / scores[4, 4] / scores.diagonal()) * (
        1 - scores[4] / (values[4] @ weights)
    )
    found = index.own_hits(4, 30)
    assert found.items.tolist() == np.argsort(expected).tolist()
    assert found.distances == pytest.approx(np.sort(expected), abs=1e-6)


@pytest.mark.parametrize("length", [12, 100, 5000])
def test_near_copies_come_in_order_and_strangers_are_far(length):
    text, *others = prose(30, length, 1)
    words = text.split()
    copies = [" ".join([*names(changed, 9), *words[changed:]]) for changed in (5, 3, 1, 0)]
    found = hits(index_of(copies + others), text)
    assert found.items[:4].tolist() == [3, 2, 1, 0]
    assert found.distances[0] == 0 < found.distances[1]
    assert found.distances[4] > 0.5
    assert (np.diff(found.log_evalues) >= 0).all()


@pytest.mark.parametrize(
    ("record", "query"),
    [
        ("Müller-Straße", "MULLER STRASSE"),
        ("cafe\N{COMBINING ACUTE ACCENT} noir", "Café  noir!"),
        ("office 12", "oﬃce １２"),
        ("Łódź", "lodz"),
        ("οδός", "ΟΔΟΣ"),
    ],
)
def test_other_spellings_are_the_same(record, query):
    found = hits(index_of([*prose(5, 2, 1), record]), query)
    assert (found.items[0], found.distances[0]) == (5, 0)


def test_each_of_many_copies_finds_itself_first():
    texts = ["SMITH", "smith", "Smith", *["Jones"] * 300]
    index = SequenceIndex(n_jobs=1).fit(texts)
    for queries in (None, texts):
        assert index.search(queries, top=1).indices[:, 0].tolist() == list(range(303))
        assert index.search(queries, top=3).indices[250].tolist() == [250, 3, 4]
    assert index.search(["Jones"] * 303, top=1).indices[:5, 0].tolist() == [3, 3, 3, 3, 4]


def test_a_record_comes_before_its_other_spellings_and_its_copies():
    index = index_of(["SMITH", "smith", "Smith", *["Jones"] * 300])
    assert hits(index, "Smith", 3).items.tolist() == [2, 0, 1]
    assert index.own_hits(3, 2, np.arange(303) == 3).items.tolist() == [4, 5]


def test_another_form_of_a_word_is_found_in_prose():
    texts = prose(50, 80, 1)
    texts[7] += " oscillations"
    assert hits(index_of(texts), "oscillating").items[0] == 7


def test_slips_in_names_are_mended_and_long_ones_are_significant():
    known = names(2000, 1, 5, 14)
    index = index_of(known)
    for item, name in enumerate(known[:60]):
        slips = name[:2] + name[3:], name[:2] + "é" + name[3:], name[:2] + name[3] + name[2] + name[4:]
        found = hits(index, slips[item % 3])
        assert found.items[0] == item
        assert len(name) < 11 or found.log_evalues[0] < np.log(1e-3)


def test_long_strangers_of_few_events_are_far():
    records = np.random.default_rng(0).integers(0, 4, (10, 20_000)).tolist()
    assert index_of(records, "tokens").own_hits(0, 2).distances[1] > 0.9


def test_a_script_without_spaces():
    random = np.random.default_rng(0)
    texts = ["".join(map(chr, random.integers(0x4E00, 0x4F00, 200))) for _ in range(50)]
    found = hits(index_of(texts), texts[9][50:70] + "龍")
    assert found.items[0] == 9
    assert found.log_evalues[0] < np.log(1e-3)


@pytest.mark.parametrize("size", [3, 300])
def test_a_passage_is_significant_among_few_records_and_among_many_relatives(size):
    texts = prose(size, 200, 1)
    passage = " ".join(texts[0].split()[50:80])
    relatives = [f"{passage} {text}" for text in prose(size // 3, 170, 2)]
    found = hits(index_of(texts + relatives), passage, len(relatives) + 1)
    assert sorted(found.items) == [0, *range(size, size + len(relatives))]
    assert found.log_evalues.max() < np.log(1e-3)


@pytest.mark.parametrize("size", [10, 500])
@pytest.mark.parametrize("length", [8, 80])
def test_strangers_are_significant_about_as_often_as_their_evalues_say(size, length):
    index = index_of(prose(size, length, 1))
    best = np.exp([hits(index, query).log_evalues.min(initial=np.inf) for query in prose(300, 10, 2)])
    assert np.mean(best < 0.01) <= 0.03
    assert np.mean(best < 0.1) <= 0.2
    assert np.mean(best < 1) >= 0.2


def test_among_few_hits_or_ties_an_evalue_counts_those_as_good():
    assert np.exp(tail_log_evalues(np.array([0.9, 0.5, 0.5]), 100)) == pytest.approx([1, 3, 3])
    assert np.exp(tail_log_evalues(np.array([0.9, 0.9, 0.5, 0.4, 0.1]), 100)) == pytest.approx(
        [2, 2, 3, 4, 5]
    )


def test_records_with_nothing_to_read_never_match():
    index = index_of(["", "a b", " ?! ", "b"])
    assert hits(index, "b").items.tolist() == [3, 1]
    assert len(hits(index, "").items) == len(hits(index, "ж").items) == len(index.own_hits(0, 3).items) == 0
    assert len(hits(index_of([" ", "? !"]), "a").items) == 0


@pytest.mark.parametrize(
    ("records", "alphabet"),
    [
        (["a"], "chars"),
        (["aaaa", "aaaaa", "a"], "chars"),
        (["+-+-", "++--", "-+-+"], "chars"),
        ([b"caf\xc3\xa9", b"caf\xc3\xa8", b"\x00\x01", b"\x01\x00"], "bytes"),
        (["to be", "be to"], "words"),
        (["to be", "be to"], "letters"),
        ([[1, 2, 1, 1, 3, 1], [1, 3, 1, 1, 2, 1], [(1, 2)]], "tokens"),
        ([SequenceSet(["ab", "cd"]), SequenceSet(["abcd"])], "chars"),
    ],
)
def test_any_record_finds_itself_alone_at_zero(records, alphabet, tmp_path):
    save(SequenceIndex(alphabet=alphabet).fit(records), tmp_path / "index")
    found = pickle.loads(pickle.dumps(load(tmp_path / "index"))).search(records)
    assert found.indices[:, 0].tolist() == list(range(len(records)))
    assert (found.values == 0).sum() == len(records)
    assert np.nanmax(found.values) <= 1


def test_an_earlier_index_is_searched_against_itself_and_saved_again(tmp_path):
    save(load(Path(__file__).parents[2] / "formats/version2/text_index.zip"), tmp_path / "index")
    found = load(tmp_path / "index").search(top=1)
    assert found.values == pytest.approx(0, abs=1e-5)
