import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.vectors import reverse_complement

from ctxtree import SequenceClassifier, SequenceIndex, SequenceSet, load, save
from ctxtree._support.arrays import bounds_of
from ctxtree.data.settling import fit_alphabet
from ctxtree.searching.index import layout, seeds
from ctxtree.searching.index.aligning import AligningIndex

SYMBOLS = {
    "protein": list("ACDEFGHIKLMNPQRSTVWY"),
    "dna": list("ACGT"),
    "words": [f"{a}{b}{c}" for a in "bcdfghjklmnpqrstvwxz" for b in "aeiouy" for c in "lmnrst"],
    "events": list(range(12)),
}


def sequences(kind, count, length, seed):
    return np.random.default_rng(seed).choice(SYMBOLS[kind], (count, length)).tolist()


def typed(kind, rows):
    return rows if kind == "events" else [(" " * (kind == "words")).join(row) for row in rows]


def relatives(kind, rows, share, seed=5):
    random = np.random.default_rng(seed)
    rows = [
        [random.choice(SYMBOLS[kind]).item() if random.random() < share else symbol for symbol in row]
        for row in rows
    ]
    return [row[5:40] + row[43:] for row in rows]


@pytest.mark.parametrize(
    ("kind", "share"), [("protein", 0.45), ("dna", 0.12), ("words", 0.3), ("events", 0.1)]
)
def test_relatives_are_found_and_strangers_are_not(kind, share, tmp_path):
    database = sequences(kind, 300, 120, 0)
    save(SequenceIndex().fit(typed(kind, database), np.arange(300) % 7), tmp_path / "index")
    index = load(tmp_path / "index")
    found = index.search(typed(kind, [*relatives(kind, database[:20], share), database[20]]), top=3)
    assert found.indices[:, 0].tolist() == list(range(21))
    assert found.labels[:, 0].tolist() == [at % 7 for at in range(21)]
    assert found.evalues[:, 0].max() < 1e-3
    assert found.values[20, 0] == pytest.approx(0, abs=1e-5)
    assert not (np.diff(found.values) < 0).any()
    strangers = index.search(typed(kind, sequences(kind, 100, 120, 1)), top=1)
    assert (strangers.evalues < 0.01).mean() <= 0.03


def test_either_strand_gaps_and_long_sequences():
    [genome], others = (
        typed("dna", sequences("dna", 1, 50_000, 0)),
        typed("dna", sequences("dna", 20, 300, 1)),
    )
    index = SequenceIndex().fit([*others, SequenceSet(["AC--GT", genome])])
    queries = [
        reverse_complement(genome[30_000:30_080]),
        genome[100:130] + "NN--" + genome[132:170].lower(),
        genome[:9000] + others[3],
        "AC",
    ]
    found = index.search(queries, top=1)
    assert found.indices[:, 0].tolist() == [20, 20, 20, -1]
    assert found.evalues[:3].max() < 1e-15


@given(st.lists(st.tuples(st.sets(st.integers(0, 60)), st.integers(1, 9)), min_size=1, max_size=6))
def test_diagonals_add_up(lists):
    places, bounds = (
        np.array([at for members, _ in lists for at in sorted(members)], np.int32),
        bounds_of([len(members) for members, _ in lists]),
    )
    shifts, found, scores = (
        np.array([shift for _, shift in lists]),
        np.zeros(400, np.int64),
        np.zeros(400, np.float32),
    )
    size = seeds.sum_diagonals(
        places,
        bounds[:-1].copy(),
        bounds[1:].copy(),
        shifts,
        np.ones(len(lists), np.float32),
        2.0,
        np.zeros(8, np.float32),
        found,
        scores,
    )
    sums = np.bincount(places + np.repeat(shifts, np.diff(bounds)))
    assert sorted(zip(found[:size], scores[:size], strict=True)) == [
        (at, total) for at, total in enumerate(sums) if total >= 2
    ]


def test_the_commands(run, write_fasta, tmp_path):
    database = sequences("protein", 30, 90, 0)
    known = write_fasta("known.fa", ["", *typed("protein", database)])
    asked = write_fasta(
        "asked.fa", [*typed("protein", relatives("protein", database[:1], 0.2)), "", "W"], "q"
    )
    index = tmp_path / "index"
    assert run("index", known, "--skip-short", "-o", index).status == 0
    done = run("search", asked, index, "--top", 1, "--skip-short")
    assert done.rows[0][:5] == ["query", "rank", "match", "distance", "evalue"]
    assert [row["match"] for row in done.records] == ["s1", "NA", "NA"]
    assert run("search", asked, known, "--top", 1, "--skip-short", "--metric", "auto").out == done.out
    assert "do not apply" in run("search", asked, index, "--depth", 2).err


def test_families_are_labelled_by_their_nearest_hits(tmp_path):
    founders = sequences("protein", 24, 80, 0)
    members = typed("protein", relatives("protein", founders * 3, 0.4))
    X = [member[at % 7 :] for at, member in enumerate(members)]  # so that their columns do not line up
    y = np.arange(72) % 24
    save(fitted := SequenceClassifier().fit(X, y), tmp_path / "model")
    assert (max(fitted.recipe_weights_, key=fitted.recipe_weights_.get), fitted.cv_score_) == ("nearest", 1)
    assert (
        load(tmp_path / "model").score(typed("protein", relatives("protein", founders, 0.3, 6)), y[:24]) == 1
    )


def test_a_large_family_of_copies_is_found():
    random = np.random.default_rng(0)
    amplicon, *others = ("".join(random.choice(list("ACGT"), 250)) for _ in range(20))
    found = SequenceIndex().fit(others + [amplicon] * 300).search([amplicon], top=3)
    assert (found.indices >= len(others)).all()


@pytest.mark.parametrize("length", [900, 1200, 1900])
def test_a_copy_is_as_near_on_either_strand(length):
    random = np.random.default_rng(0)
    gene, other = ("".join(random.choice(list("ACGT"), length)) for _ in range(2))
    found = SequenceIndex().fit([gene, reverse_complement(gene), other]).search([gene], top=2)
    assert found.values[0] == pytest.approx([0, 0], abs=0.01)


def test_only_a_whole_match_is_at_distance_zero_even_among_few_kinds_of_residue():
    rows = typed("protein", np.random.default_rng(0).choice(list("LIVAFG"), (20, 70)).tolist())
    found = SequenceIndex(alphabet="protein").fit(rows).search(rows)
    is_itself = found.indices == np.arange(20)[:, None]
    assert (found.values[is_itself] == 0).all()
    assert is_itself.sum() == 20
    assert (found.values[~is_itself & (found.indices >= 0)] > 0.3).all()


@pytest.mark.parametrize("words", ["--metric kernel", "--metric bits", "--seed 1", "--both-strands", "--end"])
def test_an_index_file_takes_no_metric_or_settings(run, write_fasta, tmp_path, words):
    known = write_fasta("known.fa", typed("dna", sequences("dna", 3, 90, 0)))
    run("index", known, "-o", tmp_path / "index")
    search = "search", known, tmp_path / "index"
    assert run(*search, "--metric", "auto", "--threads", 1).out == run(*search).out != ""
    done = run(*search, *words.split())
    assert (done.status, done.out) == (1, "")
    assert f"leave out {words.split()[0]}" in done.err


@pytest.mark.parametrize("words", ["--seed 1", "--start skip", "--end", "--threads 0"])
def test_indexing_takes_no_option_without_an_effect(run, write_fasta, tmp_path, words):
    known = write_fasta("known.fa", typed("dna", sequences("dna", 3, 90, 0)))
    done = run("index", known, "-o", tmp_path / "index", *words.split())
    assert done.status != 0
    assert words.split()[0] in done.err
    assert not (tmp_path / "index").exists()


@pytest.mark.parametrize("kind", ["dna", "protein"])
def test_an_index_built_in_stretches_is_the_same(kind, monkeypatch):
    items = fit_alphabet(typed(kind, sequences(kind, 10, 90, 0)))
    whole = AligningIndex.of(items)
    monkeypatch.setattr(layout, "_SYMBOLS_A_JOB", 37)
    parted = AligningIndex.of(items, n_jobs=2)
    assert np.array_equal(parted.places, whole.places)
    assert np.array_equal(parted.bounds, whole.bounds)
