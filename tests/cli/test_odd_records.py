"""Records of another kind, blank ones and lines of a VCF that cannot be scored."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest

import ctxtree
from ctxtree import Dataset, InputError, SequenceClassifier, SequenceRegressor, SmoothedTree
from ctxtree.data.screening import Screen
from ctxtree.data.settling import fit_alphabet

SAMPLE = Path(__file__).parents[1] / "io" / "samples" / "vcf-ref-n"
WORDS = [
    "the",
    "quick",
    "brown",
    "fox",
    "jumps",
    "over",
    "a",
    "lazy",
    "dog",
    "While",
    "Many",
    "Geese",
    "Chat",
    "At",
    "Ten",
]


def drawn(symbols, count, length, joiner=""):
    random = np.random.default_rng(0)
    return [joiner.join(random.choice(list(symbols), length)) for _ in range(count)]


KINDS = {
    "dna": drawn("ACGT", 12, 80),
    "protein": drawn("ACDEFGHIKLMNPQRSTVWY", 12, 80),
    "text": drawn(WORDS, 12, 20, " "),
    "events": [text.split() for text in drawn(["open", "pay", "close"], 12, 9, " ")],
}
DNA = KINDS["dna"]
PROTEINS = KINDS["protein"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_other_kind_is_refused(kind):
    X = KINDS[kind]
    jobs = [
        SmoothedTree(depth=1).fit(X).score_samples,
        SequenceClassifier(model=SmoothedTree(depth=1), n_jobs=1).fit(X, [0, 1] * 6).predict,
    ]
    if kind == "protein":
        jobs.append(SequenceRegressor(recipe="pairs", n_jobs=1).fit(X, np.arange(12.0)).predict)
    for job in jobs:
        job(X)
        for other in KINDS.keys() - {kind}:
            with pytest.raises(InputError, match=r"X\[1\] .*model"):
                job([X[0], KINDS[other][0]])


def test_odd_molecules_of_the_right_kind_are_scored():
    peptides = ["GATTACA", "CATGCATG", "GA" * 50, "GAGAGS" * 20, "Q" * 40, "GPP" * 30, "N" * 30, "MKUCVLA"]
    assert np.isfinite(SmoothedTree(depth=1).fit(PROTEINS).score_samples(peptides)).all()
    genes = SmoothedTree(depth=1).fit(DNA)
    assert np.isfinite(genes.score_samples(["GTGYCAGCMGCCGCGGTAA", "N" * 90 + "ACGU"])).all()
    with pytest.raises(InputError, match="looks like a protein"):
        genes.score_samples(["DSYGYGHDDKKDDY" * 3])


def test_a_stray_letter_is_an_unknown_residue():
    for X, stray in (DNA, "E"), (PROTEINS, "?"):
        model = SmoothedTree(depth=1).fit(X)
        strayed, unknown = model.score_samples([X[0][:9] + letter + X[0][9:] for letter in (stray, "X")])
        assert strayed == unknown


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    ctxtree.save(SmoothedTree(depth=2).fit(DNA), folder / "model")
    sites = ctxtree.read(SAMPLE / "sites.fasta", label_field="bound")
    ctxtree.save(
        SequenceClassifier(recipe="motifs", n_jobs=1).fit(sites, sites.labels), folder / "classifier"
    )
    return folder


@pytest.mark.parametrize(
    "line",
    [
        "predict classifier",
        "explain classifier",
        "explain classifier --positions",
        "explain classifier --profile",
        "scan classifier",
        "score model",
        "score model --positions",
        "next model",
        "next model --complete",
    ],
)
def test_odd_records_get_na_and_a_wrong_file_is_refused(run, models, write_fasta, monkeypatch, line):
    monkeypatch.setattr(ctxtree, "read_batches", partial(ctxtree.read_batches, batch_symbols=1))
    command, model, *options = line.split()
    words = command, models / model, *options
    done = run(*words, write_fasta("odd.fa", [PROTEINS[0], "", DNA[0], "N" * 50, DNA[1]]))
    assert done.status == 0, done.err
    assert list(dict.fromkeys(row[0] for row in done.rows[1:])) == ["s0", "s1", "s2", "s3", "s4"]
    assert {row[0] for row in done.rows[1:] if row[-1] != "NA"} == {"s2", "s4"}
    assert done.err.count("NA for 2 records with no position to count: 's1', 's3'") == 1
    assert done.err.count("NA for 1 record of another kind") == 1
    assert run(*words, write_fasta("blank.fa", ["NNN"])).status == 0
    done = run(*words, write_fasta("wrong.fa", PROTEINS))
    assert done.status != 0
    assert "the model is of DNA" in done.err


@pytest.mark.parametrize("size", [7, 999, 3000])
def test_a_refusal_does_not_depend_on_the_batches(size):
    def n_usable(sequences):
        data = Dataset(list(map(str, range(len(sequences)))), sequences)
        batches = (data[at : at + size] for at in range(0, len(data), size))
        return sum(len(part.usable) for part in Screen().batches(fit_alphabet(DNA).alphabet, batches))

    assert n_usable(PROTEINS[:1] * 800 + DNA[:1] * 200 + PROTEINS[:1] * 2000) == 200
    with pytest.raises(InputError, match="another kind"):
        n_usable(PROTEINS[:1] * 950 + DNA[:1] * 200)


def test_index_and_verify_pass_over_blanks(run, write_fasta, write, tmp_path):
    done = run("index", write_fasta("a.fa", ["", *DNA, "NNNN"]), "-o", tmp_path / "index")
    assert "Left out 2 records" in done.err
    assert "12 sequences" in done.err
    texts = ["", *KINDS["text"]]
    for number, text in enumerate(texts):
        write(f"others/{number}.txt", text[::-1])
    known = write("known.txt", texts[1])
    asked = write("asked.csv", f'id,text\nblank,""\nfull,{texts[2]}\n')
    done = run("verify", known, asked, "--impostors", tmp_path / "others")
    assert [row["score"] == "NA" for row in done.records] == [True, False], done.err


@pytest.fixture
def variants(run, models, write):
    genome = ctxtree.read(SAMPLE / "genome.fa")[0]

    def variants(lines, names=("chr1", "chrM")):
        reference = write("genome.fa", "".join(f">{name}\n{genome}\n" for name in names))
        vcf = write("a.vcf", "".join("\t".join(line.split()) + "\n" for line in lines))
        return run("scan", models / "classifier", reference, "--variants", vcf)

    return variants


@pytest.mark.parametrize("name", ["sv.vcf", "iupac.vcf"])
def test_a_ref_of_n_stops_nothing(run, models, name):
    done = run("scan", models / "classifier", SAMPLE / "genome.fa", "--variants", SAMPLE / name)
    assert [row["effect"] == "NA" for row in done.records] == [False, False, True]


@pytest.mark.parametrize("names", [("chr1", "chrM"), ("1", "MT")])
def test_lines_that_cannot_be_scored_get_na(variants, names):
    good = [f"{contig} 305 . T A" for contig in ("1", "chr1", "MT", "chrM")]
    bad = ["1 0 . N .[1:5[", "Un 5 . T A", "1 305 . R A", "1 305 . G A"]
    bad += [f"1 305 . T {alt}" for alt in ("N", "*", ".", "<DUP>", "T]2:55]", "T.")]
    done = variants(good + bad, names)
    effects = [row["effect"] for row in done.records]
    assert effects[0] != "NA"
    assert effects == effects[:1] * 4 + ["NA"] * 10
    assert "NA for 10 of 14 alleles" in done.err


def test_another_assembly_is_refused_and_another_version_of_one_sequence_gets_na(variants):
    shifted = [f"MT {position} . A C" for position in range(1, 21)]
    assert "another assembly" in variants(shifted).err
    effects = [row["effect"] for row in variants(shifted + ["1 305 . T A"] * 80).records]
    assert [effect == "NA" for effect in effects] == [True] * 20 + [False] * 80


@pytest.mark.parametrize(
    ("X", "known"),
    [
        (["5 22 11", "5 5 9 11 "], ("11", "22", "5", "9")),
        (["[E7,E21,E7]", "['E7', 'E5', 'E21']"], ("E21", "E5", "E7")),
        (drawn(["log in", "pay"], 9, 8, " -> "), ("log in", "pay")),
        ([*DNA[:4], "not available"], tuple("ACGT")),
        (["N/A", *DNA], tuple("ACGT")),
    ],
)
def test_auto_takes_the_one_sensible_reading(X, known):
    assert fit_alphabet(X).alphabet.known == known


def test_what_is_no_list_stays_text_and_hyphens_are_asked_about():
    dates = [f"2024-01-{day % 28:02}" for day in range(60)]
    phones = [f"{number} {number + 300} {number * 9}" for number in range(200, 260)]
    for X in dates, phones, ["Well, yes, I think so."] * 40, ["Van Dyke", "Smith", "Li", "Garcia"]:
        assert fit_alphabet(X).alphabet.kind == "chars"
    with pytest.raises(InputError, match=r"separator='-'.*alphabet='chars'"):
        fit_alphabet(drawn(["school", "work"], 9, 8, "-"))


def test_a_false_positive_rate_needs_the_window_of_training(run, models):
    done = run("scan", models / "classifier", SAMPLE / "genome.fa", "--fpr", 0.1, "--window", 200)
    assert done.status != 0
    assert "--fdr" in done.err
