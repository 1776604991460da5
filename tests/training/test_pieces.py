"""Trained on genomes and books, and asked about reads and pages."""

import numpy as np
import pytest
from reference.vectors import reverse_complement

from ctxtree import SequenceClassifier, explain, load, save
from ctxtree.data.settling import fit_alphabet
from ctxtree.training.pieces import with_pieces
from ctxtree.training.problem import Problem

BASES = np.array(list("ACGT"))
GENOMES = [
    np.random.default_rng(seed).integers(4, size=size) for seed, size in enumerate([60_000, 20_000, 9000])
]


def reads_of(genome, count, seed, length=150):
    random = np.random.default_rng(seed)
    codes = genome[random.integers(len(genome) - length, size=(count, 1)) + np.arange(length)]
    codes = np.where(random.random(codes.shape) < 0.03, random.integers(4, size=codes.shape), codes)
    return [
        reverse_complement("".join(row)) if at % 2 else "".join(row) for at, row in enumerate(BASES[codes])
    ]


@pytest.fixture(scope="module")
def of_genomes(tmp_path_factory):
    """The first genome comes as twelve contigs, and no composition tells the three apart."""
    contigs = [*np.split(GENOMES[0], 12), *GENOMES[1:]]
    path = tmp_path_factory.mktemp("genomes") / "model"
    save(
        SequenceClassifier().fit(["".join(BASES[contig]) for contig in contigs], ["a"] * 12 + ["b", "c"]),
        path,
    )
    return load(path)


def test_reads_get_their_genome(of_genomes):
    for label, genome in zip("abc", GENOMES, strict=True):
        reads = reads_of(genome, 200, 0)
        assert np.mean(of_genomes.predict(reads) == label) > 0.99
        assert np.mean(of_genomes.typicality(reads) < 0.05) < 0.05
    [why] = explain(of_genomes, reads[:1])
    assert why.weights.sum() + why.bias == pytest.approx(why.lead, abs=1e-4)


def test_foreign_reads_are_rejected_and_owe_nothing_to_sizes(of_genomes):
    foreign = reads_of(np.random.default_rng(9).integers(4, size=100_000), 300, 0)
    assert np.mean(of_genomes.typicality(foreign) < 0.01) > 0.98
    assert of_genomes.predict_proba(foreign).mean(axis=0) == pytest.approx([1 / 3] * 3, abs=0.08)


def book(author, number, length):
    """Authors differ slightly in their rates of common words, and each book has names of its own."""
    random = np.random.default_rng([author, number])
    letters = list("abcdefghijklmnopqrstuvwxyz")
    common = ["".join(np.random.default_rng(at).choice(letters, 2 + at % 4)) for at in range(60)]
    names = ["".join(random.choice(letters, 7)) for _ in range(5)]
    rates = np.exp(0.15 * np.random.default_rng(author).normal(size=65))
    return " ".join(random.choice(common + names, length // 4, p=rates / rates.sum()))[:length]


def test_probabilities_are_right_for_each_length():
    X = [book(author, number, 30_000) for author in range(3) for number in range(4)]
    fitted = SequenceClassifier().fit(X, np.repeat(range(3), 4))
    accuracies = []
    for length in 200, 1000, 10_000:
        probabilities = fitted.predict_proba([book(at % 3, 10 + at, length) for at in range(450)])
        accuracies.append(np.mean(probabilities.argmax(axis=1) == np.arange(450) % 3))
        assert probabilities.max(axis=1).mean() == pytest.approx(accuracies[-1], abs=0.08)
    assert accuracies[-1] > accuracies[0] + 0.25  # so no one slope could suit them all


@pytest.mark.parametrize("n_books", [1, 3])
def test_no_question_was_trained_on(n_books):
    random = np.random.default_rng(0)
    X = ["".join(random.choice(list("abcdefghijklmnopqrstuvwxyz"), 12_000)) for _ in range(2 * n_books)]
    rows = np.arange(len(X))
    cut = with_pieces(Problem(fit_alphabet(X), rows % 2, rows, None, 0, 1))

    def spelled(items):
        return [items.slice(at, at + 1).codes.tobytes() for at in range(len(items))]

    assert cut.items.size == 24_000 * n_books
    assert sorted(cut.pieces.whole_of[cut.pieces.whole_of >= 0]) == (rows.tolist() if n_books > 1 else [])
    books = spelled(fit_alphabet(X))
    for train, _, asked in cut.folds:
        seen = b"".join(spelled(cut.items.take(train)))
        for question, row in zip(
            spelled(cut.questions.take(asked[::20])), cut.rows_of(asked[::20]), strict=True
        ):
            assert question[:80] not in seen
            assert any(question in text for text in books[cut.classes[row] :: 2])


def test_a_copy_of_a_long_item_does_not_flatter_the_score():
    random = np.random.default_rng(0)
    X = ["".join(random.choice(list("abcdefghijklmnop "), 4000)) for _ in range(2)]
    once = SequenceClassifier().fit(X, ["a", "b"])
    twice = SequenceClassifier().fit(X * 2, ["a", "b"] * 2)
    assert twice.cv_score_ == once.cv_score_ < 0.7


def test_one_long_item_among_short_ones_is_not_all_that_its_class_learns():
    random = np.random.default_rng(0)

    def names(y):
        letters = [list("aeioursnm"), list("aeioukltm")]
        return ["".join(random.choice(letters[label], random.integers(5, 14))) for label in y]

    y = [0, 1] * 100
    stray = "".join(random.choice(list("abcdefghijklmnopqrstu "), 20_000))
    fitted = SequenceClassifier().fit([*names(y), stray], [*y, 1])
    accuracy = fitted.score(names(y), y)
    assert accuracy > 0.94
    assert fitted.cv_score_ == pytest.approx(accuracy, abs=0.04)


def test_genomes_with_many_small_contigs_are_cut():
    contigs = [contig for genome in GENOMES[:2] for contig in np.split(genome, np.arange(1, 21) * 200)]
    items = fit_alphabet(["".join(BASES[contig]) for contig in contigs])
    rows = np.arange(len(items))
    assert with_pieces(Problem(items, rows // 21, rows, None, 0, 1)).is_cut


def test_a_few_genes_with_random_labels_score_near_chance():
    scores = []
    for seed in range(8):
        genes = ["".join(gene) for gene in np.random.default_rng(seed).choice(BASES, (6, 520))]
        fitted = SequenceClassifier(both_strands=False).fit(genes, ["a", "b"] * 3)
        assert fitted.recipe_ == "motifs"  # six are too few to choose by
        scores.append(fitted.cv_score_)
    assert np.mean(scores) < 0.7


@pytest.mark.parametrize("tail", ["A" * 40, "CA" * 20])
def test_a_plain_repeat_is_no_match(tail):
    genomes = ["".join(BASES[genome]) for genome in GENOMES]
    genomes[2] += tail
    fitted = SequenceClassifier().fit(genomes, ["a", "b", "c"])
    foreign = reads_of(np.random.default_rng(9).integers(4, size=100_000), 100, 0, length=110)
    assert np.mean(fitted.typicality([read + tail for read in foreign]) < 0.05) > 0.95


def test_long_reads_with_many_errors_are_not_foreign(of_genomes):
    random = np.random.default_rng(0)
    codes = GENOMES[1][random.integers(19_000, size=(100, 1)) + np.arange(1000)]
    codes = (codes + (random.random(codes.shape) < 0.11) * random.integers(1, 4, codes.shape)) % 4
    assert np.mean(of_genomes.typicality(["".join(row) for row in BASES[codes]]) < 0.05) < 0.05


def test_with_one_book_each_a_long_page_goes_by_its_style_and_not_its_subject():
    def about(subject, text):
        random = np.random.default_rng(subject)
        terms = ["".join(random.choice(list("abcdefghijklmnopqrstuvwxyz"), 9)) for _ in range(150)]
        return " ".join(random.choice(terms) if random.random() < 0.06 else word for word in text.split())

    fitted = SequenceClassifier().fit([about(at, book(at, 0, 150_000)) for at in range(2)], [0, 1])
    pages = [about(1 - at % 2, book(at % 2, 0, 200_000)[at * 1000 + 160_000 :][:20_000]) for at in range(10)]
    assert fitted.score(pages, np.arange(10) % 2) > 0.8
