"""P-values, thresholds and the cut of a lineage, on numbers whose answers are known."""

import numpy as np
import pytest
from scipy.stats import expon

from ctxtree.data.settling import fit_alphabet
from ctxtree.decisions.held_out import HeldOut
from ctxtree.decisions.lineage import N_FEATURES, Lineages
from ctxtree.decisions.ranks import p_values
from ctxtree.decisions.thresholds import thresholds_of
from ctxtree.decisions.typicality import Typicality


def test_a_p_value_counts_ties_and_the_item_itself():
    held_out = np.array([3.0, 1.0, 2.0, 2.0])
    assert p_values(np.array([0.0, 2.0, 9.0]), held_out).tolist() == [1, 4 / 5, 1 / 5]
    assert p_values(held_out, held_out, among_them=True).tolist() == [1 / 4, 1, 3 / 4, 3 / 4]


@pytest.mark.parametrize("rate", [0.2, 0.01, 1e-5])
def test_a_threshold_is_reached_at_its_rate(rate):
    others = expon.ppf((np.arange(2000) + 0.5) / 2000)
    log_odds = np.concatenate([others, np.full(50, 30.0)])
    thresholds = thresholds_of(np.column_stack([-log_odds, log_odds]), np.repeat([0, 1], [2000, 50]))
    assert expon.sf(HeldOut(1, None, thresholds, None).threshold(1, rate)) == pytest.approx(rate, rel=0.15)


def test_a_lineage_stops_at_the_last_rank_that_is_sure_enough():
    lineages = Lineages(["a;b;c", "a;b;d", "a;e;f", "g;h;i"], np.ones(4, int), np.zeros((3, N_FEATURES)))
    probabilities = np.array(
        [[0.9, 0.05, 0.03, 0.02], [0.5, 0.35, 0.1, 0.05], [0.4, 0.1, 0.35, 0.15], [0.4, 0.1, 0.2, 0.3]]
    )
    logs = np.log(probabilities)
    labels, confidences = lineages.cut(
        logs.argmax(axis=1), lineages.confidences(logs, logs, logs, np.ones(4)), 0.8
    )
    assert labels.tolist() == ["a;b;c", "a;b", "a", None]
    assert confidences == pytest.approx([0.9, 0.85, 0.85, 0.7])


def test_an_item_is_as_typical_as_others_of_its_length():
    lengths = np.repeat([50, 500], [299, 301])
    likeness = np.where(lengths < 100, 0, 10) + np.random.default_rng(0).random(600)
    typicality = Typicality(np.column_stack([-likeness, np.zeros(600)]), lengths, np.array([1.0, 0.0]), None)
    items = fit_alphabet(["A" * 50, "A" * 500])
    short, long = typicality.p_values(items, np.array([[0.5], [0.5]]), np.zeros(2, int), 1)
    assert short == pytest.approx(0.5, abs=0.1)
    assert long == 1 / 302
