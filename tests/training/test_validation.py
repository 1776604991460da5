"""Scores from cross-validation can be believed, and every setting has its effect."""

import numpy as np
import pytest
from reference.vectors import reverse_complement

from ctxtree import ContextTreeKernel, Dataset, InputError, SequenceClassifier, evaluate, explain

METHODS = ["auto", "linear", "svm", "generative"]


def random_dna(count, length=40, seed=0):
    return ["".join(row) for row in np.random.default_rng(seed).choice(list("ACGT"), (count, length))]


@pytest.mark.parametrize("method", METHODS)
def test_copies_are_held_out_together(method):
    X = random_dna(50)
    X, y = X + X + list(map(reverse_complement, X)), np.arange(150) % 2
    assert SequenceClassifier(method=method).fit(X, y).cv_score_ < 0.72


def test_evaluation_keeps_copies_together():
    assert (
        evaluate(SequenceClassifier(recipe="motifs"), random_dna(50) * 3, np.arange(150) % 2).metrics[
            "accuracy"
        ]
        < 0.72
    )


def test_a_dataset_brings_its_groups():
    """The members of a group share a motif, and are otherwise too unlike to be found as relatives."""
    motifs = random_dna(50, 14)
    X = [text + motifs[at % 50] for at, text in enumerate(random_dna(300, 30, seed=1))]
    y = np.arange(300) % 2
    data = Dataset(list(map(str, range(300))), X, groups=[str(at % 50) for at in range(300)])
    classifier = SequenceClassifier(recipe="motifs")
    assert classifier.fit(X, y).cv_score_ > 0.95
    assert classifier.fit(data, y).cv_score_ < 0.72


@pytest.mark.parametrize("method", METHODS)
def test_three_texts_each_are_enough(dialect, method):
    X, y = [dialect(source, 400, seed) for source in range(2) for seed in range(3)], list("aaabbb")
    fitted = SequenceClassifier(method=method).fit(X, y)
    assert fitted.cv_score_ == 1
    assert fitted.predict_proba([dialect(0, 400, 9)])[0, 0] > 0.65


@pytest.mark.parametrize("method", METHODS)
def test_a_lone_item_does_not_spoil_the_other_classes(method):
    fitted = SequenceClassifier(method=method).fit(random_dna(301), np.repeat([0, 1, 2], [270, 30, 1]))
    assert fitted.predict_proba(random_dna(100, seed=1)).mean(axis=0) == pytest.approx(
        [0.9, 0.1, 0], abs=0.06
    )


@pytest.mark.parametrize("method", METHODS)
def test_unseen_words_do_not_pool(method):
    random = np.random.default_rng(0)

    def texts(count):
        y = np.arange(count) % 3
        words = [
            [f"c{own}_{at}" for at in random.integers(0, 8, 4)]
            + [f"w{at}" for at in random.integers(0, 10**6, 25)]
            for own in y
        ]
        return [" ".join(random.permutation(own)) for own in words], y

    fitted, new = SequenceClassifier(method=method, alphabet="words").fit(*texts(90)), texts(90)
    assert fitted.score(*new) > fitted.cv_score_ - 0.12
    assert all(len(own.starts) <= 4 for own in explain(fitted, new[0][:1])[0].contexts)


@pytest.mark.parametrize(("count", "repeats"), [(10, 80), (30, 20), (100, 8), (1000, 1)])
def test_random_labels_score_at_chance(count, repeats):
    scores = [
        SequenceClassifier().fit(random_dna(count, 30, seed), np.arange(count) % 2).cv_score_
        for seed in range(repeats)
    ]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("setting", [{}, *({"method": method, "both_strands": True} for method in METHODS)])
def test_either_strand_gets_the_same_answer(families, setting):
    fitted, new = SequenceClassifier(**setting).fit(*families(45)), families(9, seed=1)[0]
    assert fitted.both_strands_
    assert fitted.predict_proba(new) == pytest.approx(
        fitted.predict_proba(list(map(reverse_complement, new))), abs=1e-6
    )


def test_the_strand_is_kept_where_it_matters(caplog):
    X = [
        text[:at] + motif + text[at:]
        for motif in ("AAGGACAG", "CTGTCCTT")
        for at, text in enumerate(random_dna(40, seed=ord(motif[0])))
    ]
    with caplog.at_level("INFO", "ctxtree"):
        fitted = SequenceClassifier().fit(X, np.arange(80) // 40)
    assert (fitted.both_strands_, "Strands: only the one given" in caplog.text) == (False, True)
    assert fitted.cv_score_ > 0.95


@pytest.mark.parametrize("method", ["linear", "svm"])
def test_weights(method):
    X, y, new = random_dna(200), np.arange(200) < 40, random_dna(50, seed=1)

    def share(sample_weight=None, **setting):
        return (
            SequenceClassifier(method=method, **setting)
            .fit(X, y, sample_weight=sample_weight)
            .predict_proba(new)[:, 1]
        )

    assert share().mean() == pytest.approx(0.2, abs=0.06)
    assert share(class_weight="balanced").mean() == pytest.approx(0.5, abs=0.08)
    assert share(class_weight={True: 4}) == pytest.approx(share(np.where(y, 4, 1)), abs=1e-6)
    without = SequenceClassifier(method=method).fit(X[5:], y[5:]).predict_proba(new)[:, 1]
    assert share(np.arange(200) >= 5) == pytest.approx(without, abs=1e-6)


@pytest.mark.parametrize(
    ("setting", "arguments", "message"),
    [
        ({"method": "linear", "C": 1}, {}, "takes no kernel, model or C"),
        ({"method": "linear", "recipe": "interactions"}, {}, "and this method"),
        ({"method": "generative"}, {"sample_weight": [1, 2, 1, 1]}, "cannot be honoured"),
        ({"kernel": ContextTreeKernel(both_strands=True), "both_strands": False}, {}, "cannot be honoured"),
        ({"alphabet": "chars", "both_strands": True}, {}, "needs alphabet='dna'"),
        ({"class_weight": {"c": 2}}, {}, "not among the labels"),
        ({}, {"sample_weight": [1, -1, 1, 1]}, "must not be negative"),
        ({}, {"sample_weight": [1, 1, 0, 0]}, "0 for all of the class 'b'"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused(setting, arguments, message):
    with pytest.raises(InputError, match=message):
        SequenceClassifier(**setting).fit(random_dna(4), list("aabb"), **arguments)


def test_evaluation_keeps_reverse_complements_in_one_fold():
    random = np.random.default_rng(0)
    X, y = ["".join(random.choice(list("ACGT"), 80)) for _ in range(50)], random.integers(2, size=50)
    both = X + [reverse_complement(own).lower() for own in X]
    assert evaluate(SequenceClassifier(recipe="motifs"), both, np.tile(y, 2)).metrics["accuracy"] < 0.7


def test_an_item_that_every_group_has_does_not_stop_validation(dialect):
    X = [
        text
        for user in range(10)
        for text in ("ok", *(dialect(user % 2, 200, 9 * user + n) for n in range(4)))
    ]
    users = np.repeat(range(10), 5)
    assert SequenceClassifier(recipe="topics").fit(X, users % 2, groups=users).cv_score_ > 0.7


def test_sequences_shorter_than_a_motif_are_still_told_apart():
    X = ["AAAA", "AAAC", "GGGG", "GGGT"]
    assert SequenceClassifier(alphabet="dna").fit(X, [0, 0, 1, 1]).predict(X).tolist() == [0, 0, 1, 1]
