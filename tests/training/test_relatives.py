"""Relatives stay on one side of every split, as far as the classes can still be learned."""

import logging

import numpy as np
import pytest

from ctxtree import SequenceClassifier
from ctxtree.data.settling import fit_alphabet
from ctxtree.data.splits import groups_per_class
from ctxtree.evaluation.folds import regression_folds, with_copies
from ctxtree.training.relatives import joined_by_relatives

RESIDUES = list("ACDEFGHIKLMNPQRSTVWY")


def mutants(originals, count, rate, seed=1):
    """So many of each original, side by side."""
    random = np.random.default_rng(seed)
    residues = np.array([list(original) for original in originals]).repeat(count, axis=0)
    changed = np.where(
        random.random(residues.shape) < rate, random.choice(RESIDUES, residues.shape), residues
    )
    return ["".join(row) for row in changed]


def proteins(count):
    return mutants(["A" * 120], count, 1, seed=0)


def joined(X, classes, groups=None, label_sets=None):
    groups = np.arange(len(X)) if groups is None else groups
    return joined_by_relatives(groups, fit_alphabet(X, "protein"), np.asarray(classes), label_sets)


def test_labels_drawn_for_each_family_cannot_be_learned(caplog):
    X = mutants(proteins(60), 5, 0.15)
    with caplog.at_level(logging.INFO, "ctxtree"):
        assert SequenceClassifier().fit(X, np.arange(300) // 5 % 2).cv_score_ < 0.7
    assert "300 sequences are held out together" in caplog.text
    assert "in 60 groups" in caplog.text


def test_classes_that_are_families_are_still_learned(caplog):
    with caplog.at_level(logging.INFO, "ctxtree"):
        assert SequenceClassifier().fit(mutants(proteins(4), 12, 0.15), np.arange(48) // 12).cv_score_ > 0.95
    assert "48 sequences may be tested against a relative" in caplog.text


def test_a_class_that_is_one_family_keeps_its_nearer_relatives_together():
    X = mutants(mutants(proteins(2), 6, 0.2), 3, 0.02, seed=2)
    assert joined(X, np.arange(36) // 18).tolist() == (np.arange(36) // 3).tolist()


def test_only_the_class_that_needs_it_falls_back():
    classes = np.repeat([0, 1], [60, 6])
    groups = joined(mutants(proteins(11), 6, 0.15), classes)
    assert groups[:60].tolist() == (np.arange(60) // 6).tolist()
    assert groups_per_class(classes, groups)[1] >= 5


def test_a_rare_label_can_still_be_tested():
    label_sets = np.column_stack([np.arange(60) < 6, np.ones(60, bool)])
    groups = joined(mutants(proteins(10), 6, 0.15), np.zeros(60, int), label_sets=label_sets)
    assert len(set(groups[:6])) >= 5
    assert len(set(groups[6:])) == 9


def test_single_mutants_of_one_protein_stay_apart():
    [original] = proteins(1)
    X = [original[:at] + "W" + original[at + 1 :] for at in range(120)]
    assert np.bincount(joined(X, np.zeros(120, int))).max() <= 0.4 * 120


def test_a_chain_of_shared_domains_does_not_swallow_the_data():
    domains = proteins(31)
    X = mutants([domains[at] + domains[at + 1] for at in range(30)], 2, 0.03)
    groups = joined(X, np.zeros(60, int))
    assert groups[::2].tolist() == groups[1::2].tolist()
    assert np.bincount(groups).max() <= 0.4 * 60


def test_relatives_are_joined_on_top_of_the_given_groups():
    given = np.array([0, 1, 1, 2, *range(3, 19)])
    groups = joined(mutants(proteins(10), 2, 0.1), np.zeros(20, int), given)
    assert groups.tolist() == [0, 0, 0, 0, *(np.arange(2, 18) // 2)]


def test_unrelated_items_keep_their_groups_without_a_note(caplog):
    given = np.arange(50)
    with caplog.at_level(logging.INFO, "ctxtree"):
        assert joined(proteins(50), given % 2, given) is given
    assert not caplog.text


@pytest.mark.parametrize("labels", [None, np.arange(60) // 3 % 2])
def test_evaluate_makes_the_same_groups(labels):
    items = fit_alphabet(mutants(proteins(20), 3, 0.15), "protein")
    assert with_copies(None, items, labels).tolist() == (np.arange(60) // 3).tolist()


def test_the_folds_of_a_regression_fill_up_around_a_large_family():
    groups = np.repeat(np.arange(81), [20, *[1] * 80])
    assert [len(test) for _, test in regression_folds(groups, 100, 5, 0)] == [20] * 5
