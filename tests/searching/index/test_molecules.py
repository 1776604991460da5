"""The search of proteins and DNA, held to Biopython's aligner and to what a user of BLAST expects."""

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from reference.vectors import reverse_complement

from ctxtree import SequenceIndex, SequenceSet
from ctxtree.data.settling import fit_alphabet
from ctxtree.errors import InputError
from ctxtree.searching.index.molecules import lists, reversal, search
from ctxtree.searching.index.molecules.index import MoleculeIndex
from ctxtree.searching.index.scoring import scoring_for
from ctxtree.searching.index.searcher import Searcher
from ctxtree.searching.matches import in_rows

LETTERS = {"protein": list("ACDEFGHIKLMNPQRSTVWY"), "dna": list("ACGT")}
RATE_AND_CONSTANT = {"protein": (0.267, 0.041), "dna": (0.625, 0.41)}
kinds = pytest.mark.parametrize("kind", LETTERS)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def drawn(random, kind, length):
    return "".join(random.choice(LETTERS[kind], length))


def mutated(random, kind, sequence, share, n_gaps=0, longest_gap=12):
    symbols = np.array(list(sequence))
    is_changed = random.random(len(symbols)) < share
    symbols[is_changed] = random.choice(LETTERS[kind], is_changed.sum())
    sequence = "".join(symbols)
    for gap in range(n_gaps):
        at = random.integers(len(sequence))
        length = random.integers(1, longest_gap + 1)
        if gap % 2:
            sequence = sequence[:at] + drawn(random, kind, length) + sequence[at:]
        else:
            sequence = sequence[:at] + sequence[at + length :]
    return sequence


def indexed(kind, database):
    return SequenceIndex(alphabet=kind, n_jobs=1).fit(database)


def biopython(kind):
    if kind == "dna":
        return PairwiseAligner(
            mode="local", match_score=2, mismatch_score=-3, open_gap_score=-7, extend_gap_score=-2
        )
    matrix = substitution_matrices.load("BLOSUM62")
    return PairwiseAligner(mode="local", substitution_matrix=matrix, open_gap_score=-12, extend_gap_score=-1)


def score_of(kind, alignment):
    rate, constant = RATE_AND_CONSTANT[kind]
    return round((alignment["bits"] * np.log(2) + np.log(constant)) / rate)


def ends_of(alignment):
    return [alignment[name] for name in ("query_start", "query_end", "match_start", "match_end")]


@pytest.mark.parametrize(("kind", "share"), [("protein", 0.4), ("dna", 0.12)])
def test_alignments_are_those_of_smith_and_waterman(kind, share, random):
    database = [drawn(random, kind, length) for length in random.integers(150, 700, 60)]
    queries = [drawn(random, kind, 20) + mutated(random, kind, item[30:], share, 4, 25) for item in database]
    found = indexed(kind, database).search(queries, top=1)
    assert found.indices[:, 0].tolist() == list(range(60))
    aligner = biopython(kind)
    n_alike = 0
    for query, item, ours in zip(queries, database, found.alignments[:, 0], strict=True):
        best = aligner.align(query, item)[0]
        assert score_of(kind, ours) == best.score
        query_start, query_end, match_start, match_end = ends_of(ours)
        assert (
            aligner.score(query[query_start - 1 : query_end], item[match_start - 1 : match_end]) == best.score
        )
        n_identical = round(ours["identity"] * ours["length"])
        n_paired = n_identical + ours["mismatches"]
        assert ours["length"] == (query_end - query_start + 1) + (match_end - match_start + 1) - n_paired
        assert ours["coverage"] == (query_end - query_start + 1) / len(query)
        assert ours["match_coverage"] == (match_end - match_start + 1) / len(item)
        if kind == "dna":
            gaps = 5 * ours["gap_openings"] + 2 * (ours["length"] - n_paired)
            assert 2 * n_identical - 3 * ours["mismatches"] - gaps == best.score
        n_alike += (n_identical, ours["length"]) == (best.counts().identities, best.length)
    assert n_alike >= 40  # others have two best alignments


def test_coordinates_on_either_strand(random):
    genome = drawn(random, "dna", 5000)
    read = "NNN" + genome[1000:1100] + genome[1103:1200]
    found = indexed("dna", [SequenceSet([genome[:400], genome[400:]])]).search(
        [read, reverse_complement(read[3:]) + "NNN"]
    )
    plus, minus = found.alignments[:, 0]
    assert (ends_of(plus), plus["strand"]) == ([4, 200, 1001, 1200], 1)
    assert (ends_of(minus), minus["strand"]) == ([1, 197, 1200, 1001], -1)
    assert (minus["length"], minus["mismatches"], minus["gap_openings"]) == (200, 0, 1)
    spread = in_rows(found, np.array([0, 2]), 3).alignments[:, 0]
    assert spread["strand"].tolist() == [1, 0, -1]


@pytest.mark.parametrize(("kind", "length"), [("protein", 20_000), ("dna", 300_000)])
def test_the_whole_of_a_long_query_counts(kind, length, random):
    query = drawn(random, kind, length)
    half = length // 2
    with_long_gaps = query[:5000] + drawn(random, kind, 400) + query[5000:half] + query[half + 600 :]
    database = [query[:3000], mutated(random, kind, query, 0.05, 20), with_long_gaps, query]
    found = indexed(kind, database).search([query])
    assert found.indices.tolist() == [[3, 1, 2, 0]]
    assert found.values[0, 0] == 0 < found.values[0, 1]
    assert ends_of(found.alignments[0, 0]) == [1, length, 1, length]
    after_the_gaps = (half - 600) / length
    assert found.alignments[0]["coverage"] == pytest.approx([1, 1, after_the_gaps, 3000 / length], abs=0.002)


@kinds
def test_near_copies_are_ranked_by_score(kind, random):
    founder = drawn(random, kind, 250)
    database = list(dict.fromkeys(mutated(random, kind, founder, 0.03) for _ in range(3000)))
    query = database[-1]
    database.insert(2000, query[:120] + query[121:])
    found = indexed(kind, database).search([query], top=5)
    assert found.indices[0, :2].tolist() == [len(database) - 1, 2000]
    scores = sorted(
        (
            biopython_score
            for biopython_score in map(biopython(kind).score, [query] * len(database), database)
        ),
        reverse=True,
    )
    assert [score_of(kind, alignment) for alignment in found.alignments[0]] == scores[:5]


def test_a_collection_against_itself(random):
    gene, other = (drawn(random, "dna", 200) for _ in range(2))
    database = [gene, other, gene, gene, mutated(random, "dna", gene, 0.1)]
    index = indexed("dna", database)
    assert index.search(top=1).indices[:, 0].tolist() == [0, 1, 2, 3, 4]
    assert index.search(top=3).indices[2].tolist() == [2, 0, 3]
    others = index.search(top=2, evalue=1e-5, exclude_self=True)
    assert others.indices.tolist() == [[2, 3], [-1, -1], [0, 3], [0, 2], [0, 2]]
    assert np.array_equal(index.search(database, 2, evalue=1e-5, exclude_self=True).indices, others.indices)
    with pytest.raises(InputError, match="against itself"):
        index.search([gene], exclude_self=True)
    with pytest.raises(InputError, match="evalue"):
        index.search(evalue=0)


@pytest.mark.parametrize(("kind", "length"), [("protein", 10), ("protein", 25), ("dna", 12), ("dna", 20)])
def test_peptides_and_primers_are_found(kind, length, random):
    database = [drawn(random, kind, 500) for _ in range(400)]
    queries = [
        item[at : at + length] for item, at in zip(database, [0, 100, 500 - length] * 10, strict=False)
    ]
    if length >= 20:
        queries = [query[:9] + ("A" if query[9] != "A" else "C") + query[10:] for query in queries]
    found = indexed(kind, database).search(queries)
    assert (found.indices == np.arange(30)[:, None]).any(axis=1).all()


@pytest.mark.parametrize(
    ("kind", "unit"), [("protein", "Q"), ("protein", "GPP"), ("dna", "A"), ("dna", "CAGT")]
)
def test_a_shared_repeat_makes_no_relative(kind, unit, random):
    def with_repeat():
        return drawn(random, kind, 150) + (unit * 90)[:90] + drawn(random, kind, 150)

    database = [with_repeat() for _ in range(200)] + [unit * 300]
    queries = [with_repeat(), mutated(random, kind, database[7], 0.1), unit * 300]
    found = indexed(kind, database).search(queries, evalue=1e-3)
    assert [row[row >= 0].tolist() for row in found.indices] == [[], [7], [200]]


@kinds
def test_a_share_of_about_x_of_strangers_has_a_hit_below_x(kind, random):
    index = indexed(kind, [drawn(random, kind, 300) for _ in range(200)])
    evalues = index.search([drawn(random, kind, 120) for _ in range(1000)], top=1).evalues[:, 0]
    assert 0.03 < (evalues < 0.1).mean() < 0.2
    assert (evalues < 0.01).mean() < 0.025
    assert evalues[np.isfinite(evalues)].max() <= 10


@kinds
def test_threads_and_batches_change_nothing(kind, random, monkeypatch):
    founders = [drawn(random, kind, 200) for _ in range(10)]
    items = fit_alphabet([mutated(random, kind, founder, 0.1, 2) for founder in founders * 4], kind)
    whole = Searcher.of(items, 1)
    expected = whole.search(None, n_jobs=1)
    monkeypatch.setattr(lists, "_SYMBOLS_A_CALL", 37)
    monkeypatch.setitem(search._SYMBOLS_A_BATCH, kind, 300)
    assert np.array_equal(MoleculeIndex.of(items, 12).lists.places, whole.index.lists.places)
    found = whole.search(None, n_jobs=2)
    assert np.array_equal(found.indices, expected.indices)
    assert found.alignments.tobytes() == expected.alignments.tobytes()


@pytest.mark.parametrize(("kind", "unknown"), [("protein", "X"), ("dna", "N")])
def test_odd_records(kind, unknown, random):
    gene = drawn(random, kind, 200)
    database = [
        "A",
        gene[:90] + unknown * 5 + gene[95:],
        "A" + unknown * 50,
        SequenceSet(["", gene[:60], "C"]),
    ]
    found = indexed(kind, database).search(evalue=np.inf)
    assert found.indices[:2, 0].tolist() == [0, 1]
    assert found.values[1, 0] == 0
    assert indexed(kind, ["AAAA"]).search(["CC"]).indices.tolist() == [[-1]]


def coiled_coil(random, n_heptads):
    places = ["LIVMA", "EKAQDR", "EKAQSN", "LLLAM", "EKQRL", "EKQRSD", "EKQRA"]
    return "".join(random.choice(list(place)) for place in places * n_heptads)


def test_a_shared_period_makes_no_relative(random):
    coils = [coiled_coil(random, 120) for _ in range(30)]
    domain = drawn(random, "protein", 150)
    database = [*coils, domain + coiled_coil(random, 60)] + [
        drawn(random, "protein", 300) for _ in range(100)
    ]
    queries = [
        mutated(random, "protein", coils[4], 0.3, 4),
        mutated(random, "protein", domain, 0.3) + coiled_coil(random, 60),
        *(coiled_coil(random, 120) for _ in range(5)),
    ]
    found = indexed("protein", database).search(queries, evalue=1e-3)
    assert [row[row >= 0].tolist() for row in found.indices] == [[4], [30], [], [], [], [], []]


@pytest.mark.parametrize("length", [32, 96, 320])
def test_the_reversed_score_is_smith_and_watermans(length, random):
    query = drawn(random, "protein", length)
    item = mutated(random, "protein", query, 0.3, 3, 8)
    items = fit_alphabet([query, item], "protein")
    matrix = scoring_for(items.alphabet).matrix.clip(-128).astype(np.int8)
    ramps = np.outer([1, -1], np.arange(reversal.LANES)).astype(np.int16)
    profile = matrix.take(items.codes[:length], axis=1)
    score = reversal._local_score(
        profile, items.codes[length:].astype(np.int8), 11, 1, ramps, reversal.empty_rows(20)
    )
    assert score == biopython("protein").score(query, item)


def test_a_peptide_of_common_residues_is_significant_where_it_occurs(random):
    biased = "".join(random.choice(list("EKASLDR"), 200))
    index = indexed("protein", [biased] + [drawn(random, "protein", 500) for _ in range(400)])
    found = index.search([biased[50:60]], evalue=1e-3)
    assert found.indices[0, 0] == 0
