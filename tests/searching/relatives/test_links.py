"""Relatives are linked, and nothing else is."""

import numpy as np
import pytest
from reference.vectors import reverse_complement

from ctxtree.data.copies import components
from ctxtree.data.settling import fit_alphabet
from ctxtree.searching.index.scoring import scoring_for
from ctxtree.searching.relatives import aligned, sketched
from ctxtree.searching.relatives.links import links_between

DNA = "ACGT"
PROTEIN = "ACDEFGHIKLMNPQRSTVWY"
TEXT = "abcdefghijklmnopqrstuvwxyz ,"


@pytest.fixture
def random():
    return np.random.default_rng(0)


def drawn(random, letters, length):
    return "".join(random.choice(list(letters), length))


def mutant(random, original, letters, rate):
    """With substitutions, and a deletion of three symbols."""
    is_changed = random.random(len(original)) < rate
    changed = "".join(np.where(is_changed, list(drawn(random, letters, len(original))), list(original)))
    at = random.integers(len(original))
    return changed[:at] + changed[at + 3 :]


def links_of(X, alphabet="auto"):
    return links_between(fit_alphabet(X, alphabet), np.arange(len(X)))


def families_of(X, alphabet="auto"):
    links = links_of(X, alphabet)
    return components(links.items, links.others, len(X)).tolist()


@pytest.mark.parametrize(
    ("letters", "length", "rate"),
    [(PROTEIN, 150, 0.25), (DNA, 150, 0.08), (DNA, 4003, 0.02), (DNA, 20_000, 0.02), (TEXT, 1000, 0.01)],
)
def test_mutants_are_joined_into_their_families(random, letters, length, rate):
    originals = [drawn(random, letters, length) for _ in range(12)]
    X = [mutant(random, original, letters, rate) for original in originals * 4]
    if letters == DNA:
        X = [reverse_complement(x) if random.random() < 0.5 else x for x in X]
    assert families_of(X) == list(range(12)) * 4


def test_a_large_collection_is_joined_from_a_sample_of_its_seeds(random, monkeypatch):
    monkeypatch.setattr(aligned, "_MOST_THOROUGH", 0)
    monkeypatch.setattr(aligned, "_MOST_SEEDS", 0)
    originals = [drawn(random, PROTEIN, 130) for _ in range(30)]
    X = [mutant(random, original, PROTEIN, 0.2) for original in originals * 40]
    assert np.mean(np.array(families_of(X)) == np.arange(1200) % 30) > 0.99


def test_a_near_copy_is_found_among_many_relatives_with_few_links_each(random):
    original = drawn(random, DNA, 250)
    X = [mutant(random, original, DNA, 0.05) for _ in range(500)]
    links = links_of([*X, X[100][:-1]])
    assert len(links.items) <= 4 * 501
    nearest = links.likeness.argmax()
    assert (links.items[nearest], links.others[nearest]) == (500, 100)


@pytest.mark.parametrize("letters", [DNA, PROTEIN])
def test_likeness_is_that_of_a_full_alignment(random, letters):
    original = drawn(random, letters, 200)
    items = fit_alphabet([original, mutant(random, original, letters, 0.1)], "auto")
    first, second = np.split(items.codes, [200])
    score = scoring_for(items.alphabet).aligner.score
    expected = score(first, second) / np.sqrt(score(first, first) * score(second, second))
    assert links_between(items, np.arange(2)).likeness == pytest.approx([expected])


def test_sketches_estimate_the_share_of_unchanged_symbols(random):
    original = drawn(random, DNA, 50_000)
    changed = mutant(random, original, DNA, 0.04)  # a quarter of the draws change nothing
    gapped = changed[:900] + "NNN" + "-".join(changed[900:])
    links = sketched.sketched_links(fit_alphabet([original, gapped], "dna"), np.arange(2))
    assert links.likeness == pytest.approx([0.97], abs=0.01)


def test_a_shared_motif_or_composition_is_not_enough(random):
    motif = drawn(random, DNA, 25)
    sites = [drawn(random, DNA, 40) + motif + drawn(random, DNA, 35) for _ in range(300)]
    assert not len(links_of(sites).items)
    biased = [drawn(random, PROTEIN, 50) + drawn(random, "QQQQQP", 60) for _ in range(100)]
    assert len(set(families_of(biased))) > 70  # some of these stretches do agree in their order too


def test_short_or_repetitive_texts_are_never_relatives(random):
    question = "Could you please tell me why my card payment was declined at the shop on "
    assert not len(links_of([question + day for day in ("Monday", "Tuesday", "Friday")]).items)
    sessions = [["open", "read", "close"] * count for count in range(100, 110)]
    assert not len(links_of(sessions).items)


def test_a_reposted_article_is_a_relative_but_a_quotation_is_not(random):
    article = drawn(random, TEXT, 2000)
    reposted = drawn(random, TEXT, 100) + article[:1700]
    quoting = drawn(random, TEXT, 1500) + article[:400]
    assert families_of([article, reposted, quoting]) == [0, 0, 1]


@pytest.mark.parametrize(
    "X", [["A"], ["A", "C"], ["NNNN", "ACGT"], ["ACGT" * 2000, "A"], ["-" * 3000 + "A"] * 2]
)
def test_items_without_seeds_have_no_links(X):
    assert not len(links_of(X, "dna").items)
