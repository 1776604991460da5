"""The plain command: BLAST's columns, own records, and databases in parts."""

import subprocess
import sys

import numpy as np
import pytest
from Bio import SearchIO

import ctxtree
from ctxtree import InputError
from ctxtree.searching import by_index


def drawn(symbols, length, count, seed=0):
    return ["".join(row) for row in np.random.default_rng(seed).choice(list(symbols), (count, length))]


def other_strand(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


GENES = drawn("ACGT", 600, 30)
PROTEINS = drawn("ACDEFGHIKLMNPQRSTVWY", 120, 40)


@pytest.fixture
def reads(write_fasta):
    """One from each strand, the first with a changed base; and a stranger."""
    changed = GENES[3][100:150] + other_strand(GENES[3][150]) + GENES[3][151:200]
    queries = [changed, other_strand(GENES[7][300:400]), *drawn("ACGT", 100, 1, seed=9)]
    return write_fasta("q.fa", queries, "q"), write_fasta("db.fa", GENES)


def test_molecules_get_blasts_columns(run, reads):
    forward, backward, stranger = run("search", *reads, "--evalue", 1e-5).records
    names = "match", "identity", "coverage", "strand", "query_start", "query_end", "match_start", "match_end"
    assert [forward[name] for name in names] == ["s3", "0.99", "1.0", "1", "1", "100", "101", "200"]
    assert [backward[name] for name in names] == ["s7", "1.0", "1.0", "-1", "1", "100", "400", "301"]
    assert float(backward["bits"]) == pytest.approx(181.6, abs=0.5)
    assert stranger["match"] == "NA"


def test_biopython_reads_the_tabular_form(run, reads, tmp_path):
    assert run("search", *reads, "--evalue", 1e-5, "-o", tmp_path / "hits.m8").status == 0
    with open(tmp_path / "hits.m8") as file:
        forward, backward = (result[0][0] for result in SearchIO.parse(file, "blast-tab"))
    assert (forward.query_id, forward.hit_id, forward.hit_range) == ("q0", "s3", (100, 200))
    assert (forward.ident_pct, forward.aln_span, forward.mismatch_num, forward.gapopen_num) == (99, 100, 1, 0)
    assert (backward.hit_id, backward.hit_range, backward.query_range) == ("s7", (300, 400), (0, 100))
    assert backward.evalue < forward.evalue < 1e-30


@pytest.mark.parametrize("source", ["file", "index", "parts"])
def test_the_tabular_form_has_every_locus(run, write_fasta, tmp_path, monkeypatch, source):
    first, second = GENES[0][:400], GENES[1][:300]
    gene = first + GENES[2][:200] + second
    chromosome = GENES[3] + gene + GENES[4] + other_strand(gene) + GENES[5]
    queries = write_fasta("q.fa", [first + second], "q")
    database = write_fasta("db.fa", [GENES[6], chromosome, GENES[7] + second * 3])
    if source == "index":
        run("index", database, "-o", tmp_path / "index")
        database = tmp_path / "index"
    if source == "parts":
        batches = lambda self, _: (self.first[at : at + 1] for at in range(3))  # noqa: E731
        monkeypatch.setattr(by_index.Database, "parts", batches)
    assert run("search", queries, database, "--evalue", 1e-5, "-o", tmp_path / "hits.m8").status == 0
    with open(tmp_path / "hits.m8") as file:
        [[copies, tandem]] = SearchIO.parse(file, "blast-tab")
    starts = sorted(locus.hit_start for locus in copies)
    assert starts == pytest.approx([600, 1200, 2100, 2600], abs=6)
    assert [locus.aln_span for locus in copies] == pytest.approx([400, 400, 300, 300], abs=6)
    assert sorted(locus.hit_start for locus in tandem) == pytest.approx([600, 900, 1200], abs=6)
    rows = run("search", queries, database, "--evalue", 1e-5).records
    assert [row["match"] for row in rows] == ["s1", "s2"]
    assert float(rows[0]["identity"]) > 0.99


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(
    ("queries", "database", "message"),
    [
        (PROTEINS[:1], GENES, "'q0' is a protein, and the database is DNA"),
        (PROTEINS, GENES[:1], "'q0' (and 39 more) is a protein, and the database is DNA"),
        (GENES, PROTEINS[:1], "'q0' (and 29 more) is DNA, and the database is of proteins"),
        ([*PROTEINS[:3], GENES[0].lower()], PROTEINS, "'q3' is DNA"),
        ([*GENES[:3], "PEPTIDE"], GENES, "'q3' is a protein"),
    ],
)
def test_queries_of_the_other_kind_are_refused(
    run, write_fasta, tmp_path, queries, database, message, is_stored
):
    path = write_fasta("db.fa", database)
    if is_stored:
        run("index", path, "-o", tmp_path / "index")
        path = tmp_path / "index"
    done = run("search", write_fasta("q.fa", queries, "q"), path)
    assert done.status != 0
    assert message in done.err


def test_peptides_may_be_spelled_like_dna():
    peptides = ["GATTACA", "GA" * 20]
    found = ctxtree.search(peptides, [*PROTEINS, *(PROTEINS[0] + peptide for peptide in peptides)])
    assert found.indices[0, 0] == len(PROTEINS)


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_blank_query_has_a_row_and_a_note(run, write_fasta, tmp_path, is_stored):
    path = write_fasta("db.fa", GENES)
    if is_stored:
        run("index", path, "-o", tmp_path / "index")
        path = tmp_path / "index"
    queries = write_fasta("q.fa", ["", "N" * 50, GENES[2][:40] + "N" * 90, "--"], "q")
    done = run("search", queries, path, "--top", 1)
    assert [row["match"] for row in done.records] == ["NA", "NA", "s2", "NA"]
    assert done.err.count("q1") == 1
    assert "q2" not in done.err
    assert run("search", queries, path, "-o", tmp_path / "hits.m8").status == 0
    assert run("search", write_fasta("n.fa", ["NNN"]), path).records[0]["match"] == "NA"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o hits.m8 --metric kernel", "needs an index"),
        ("--evalue 1 --depth 2", "--evalue needs an index"),
        ("-o hits.m8 --alphabet chars", "alignments of DNA or proteins"),
        ("--evalue -5", "above 0"),
    ],
)
def test_what_only_an_index_gives_is_refused_without_one(run, reads, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    assert message in run("search", *reads, *words.split()).err
    assert not (tmp_path / "hits.m8").exists()


@pytest.mark.parametrize("metric", ["auto", "kernel", "cosine"])
@pytest.mark.parametrize("top", [1, 2, 6])
def test_a_record_comes_before_its_copies_or_is_left_out(metric, top):
    X = [PROTEINS[0]] * 4 + PROTEINS[1:9]
    assert ctxtree.search(X, X, top, metric=metric).indices[:, 0].tolist() == list(range(len(X)))
    others = ctxtree.search(X, X, top, metric=metric, exclude_self=True).indices
    assert others.shape == (len(X), top)
    assert (others != np.arange(len(X))[:, None]).all()
    assert set(others[:4, 0]) <= {0, 1, 2, 3}


def test_copies_in_a_dataset_may_be_arrays():
    data = ctxtree.Dataset(["a", "b", "c"], [np.array([1, 2, 3])] * 3)
    assert ctxtree.search(data, data, 1).ids.tolist() == [["a"], ["b"], ["c"]]


def test_a_copy_is_found_among_a_thousand_records_that_contain_it():
    read = GENES[0][:80]
    database = [read + tail for tail in drawn("ACGT", 10, 1200)]
    assert ctxtree.search([read], [*database, read], 1).indices.tolist() == [[1200]]


def test_an_own_record_is_known_by_its_id_and_its_content(run, write_fasta):
    relative = PROTEINS[1][:60] + PROTEINS[2][60:]
    database = write_fasta("db.fa", [PROTEINS[0], PROTEINS[1], PROTEINS[0]])
    queries = write_fasta("q.fa", [PROTEINS[0], relative])
    found = run("search", queries, database, "--exclude-self", "--top", 1).records
    assert [row["match"] for row in found] == ["s2", "s1"]
    with pytest.raises(InputError, match="each query's own record"):
        ctxtree.search(PROTEINS[:2], PROTEINS, exclude_self=True)


@pytest.mark.parametrize(
    "record",
    ["NN" + GENES[0][:300] + "NNN" + GENES[0][300:], ctxtree.SequenceSet([GENES[0][:250], GENES[0][250:]])],
    ids=["ambiguous", "contigs"],
)
def test_a_record_that_no_alignment_spans_is_still_its_own_copy(record):
    queries = ctxtree.Dataset(["own"], [record])
    database = ctxtree.Dataset(["relative", "own"], [GENES[0], record])
    found = ctxtree.search(queries, database)
    assert (found.ids[0, 0], found.values[0, 0]) == ("own", 0)
    assert ctxtree.search(queries, database, 1, exclude_self=True).ids.tolist() == [["relative"]]


def test_a_database_in_parts_gives_the_hits_of_the_whole(write_fasta, monkeypatch):
    halves = [protein[:70] + other[70:] for protein, other in zip(PROTEINS[:8], PROTEINS[30:], strict=False)]
    path = write_fasta("db.fa", [*PROTEINS[:20], "", *PROTEINS[20:]])
    whole = ctxtree.search(halves, path, evalue=1e-4)
    monkeypatch.setattr(by_index, "SYMBOLS_A_PART", 1000)
    monkeypatch.setattr(
        "ctxtree.searching.search.read_batches", lambda path: ctxtree.read_batches(path, batch_symbols=500)
    )
    parts = ctxtree.search(halves, path, evalue=1e-4)
    assert [set(row) for row in whole.ids] == [{f"s{at}", f"s{at + 31}", None} for at in range(8)]
    assert parts.ids.tolist() == whole.ids.tolist()
    assert parts.indices.tolist() == whole.indices.tolist()
    assert np.log(parts.evalues[:, :2]) == pytest.approx(
        np.log(whole.evalues[:, :2]), abs=0.3
    )  # of tiny parts


def test_texts_in_parts_are_ranked_by_their_distances(monkeypatch):
    """All the relatives are in one part, and the other's best hit must not come among them."""
    words = np.array(drawn("abcdefghijklmnopqrstuvwxyz", 7, 3000))
    random = np.random.default_rng(0)
    query = words[:12]
    relatives = [[*random.choice(query, 4, replace=False), *random.choice(words[12:], 46)] for _ in range(30)]
    strangers = [list(random.choice(words[12:], 50)) for _ in range(30)]
    strangers[0][0] = query[0]
    texts = [" ".join(text) for text in relatives + strangers]
    database = ctxtree.Dataset([f"s{at}" for at in range(60)], texts)
    monkeypatch.setattr(by_index, "SYMBOLS_A_PART", 1)
    monkeypatch.setattr("ctxtree.searching.search.read_batches", lambda _: [database[:30], database[30:]])
    found = ctxtree.search([" ".join(query)], "texts.txt")
    assert set(found.indices[0]) <= set(range(30))
    assert (np.diff(found.evalues) >= 0).all()


@pytest.mark.parametrize(
    ("query", "database"),
    [
        ("cat", ["dog", "bird", "cart"]),
        ("ab", ["xy", "cd", "abc"]),
        ("ACGTA", ["GGGGG", "CCTCC", "ACGTT"]),
        ("ACGTACGTAC", ["GGGGCCCCGG", "AAAAAAAAAA", "CGTACGTACG"]),
    ],
)
def test_strings_of_a_few_letters(query, database):
    assert ctxtree.search([query], database).indices[0, 0] == 2


def test_a_search_by_index_does_not_import_scikit_learn(run, reads, tmp_path):
    run("index", reads[1], "-o", tmp_path / "index")
    searches = [["search", str(reads[0]), str(database)] for database in (reads[1], tmp_path / "index")]
    program = f"import sys, ctxtree.cli; assert not any(map(ctxtree.cli.main, {searches}))"
    program += "; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
