"""Weights from held-out scores whose worth is known."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from ctxtree import SequenceClassifier, SequenceRegressor, evaluate, explain, load, save
from ctxtree.data.settling import fit_alphabet
from ctxtree.training.problem import Fitted, HeldOutScores, Pieces, Problem
from ctxtree.training.selection import CLEAR_GAIN, Candidate, Work, mix
from ctxtree.training.thresholds import label_thresholds
from ctxtree.training.validation import best_of
from ctxtree.training.weighting import weigh

N = 6000
ROWS = np.arange(N)
ITEMS = fit_alphabet(["ACGT"] * N)


def drawn(log_odds, seed=1):
    return (np.random.default_rng(seed).random(len(log_odds)) < expit(log_odds)).astype(int)


def problem_of(classes, values=None, **others):
    return Problem(ITEMS, classes, ROWS, values, 0, 1, **others)


def candidate(name, scores, work=None, **settings):
    held_out = HeldOutScores(ROWS, scores[:, None])
    return Candidate(name, work or Work(1), lambda _: Fitted(None, held_out), **settings)


def test_the_true_weights_of_two_classes_are_found():
    a, b, noise = np.random.default_rng(0).normal(size=(3, N, 1))
    found = weigh(problem_of(drawn(3 * a[:, 0] + b[:, 0] - 2)), ROWS, [a, 100 * b, noise])
    assert found.weights[0] == pytest.approx([3, 0.01, 0], rel=0.1, abs=0.05)
    assert found.offsets[1] - found.offsets[0] == pytest.approx(-2, abs=0.15)
    assert found.shares == pytest.approx([0.75, 0.25, 0], abs=0.03)


def test_the_true_probabilities_of_many_classes_are_found():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, N, 4))
    truth = softmax(2 * a + b + [1, 0, 0, -1], axis=1)
    problem = problem_of((random.random((N, 1)) > truth.cumsum(axis=1)).sum(axis=1))
    found = weigh(problem, ROWS, [a, b]).answers(problem, ROWS, [a, b])
    assert np.abs(np.exp(found) - truth).mean() < 0.01


def test_weights_follow_the_length():
    random = np.random.default_rng(0)
    lengths = random.choice([20, 80, 320], N)
    scores = random.normal(size=(N, 1))
    pieces = Pieces(
        fit_alphabet(["A" * n for n in lengths]), ROWS, np.ones(N), np.full(N, -1), np.zeros(N, bool)
    )
    found = weigh(problem_of(drawn(np.sqrt(lengths / 80) * scores[:, 0]), pieces=pieces), ROWS, [scores])
    assert found.lengths == pytest.approx([20, 80, 320])
    assert found.weights[:, 0] == pytest.approx([0.5, 1, 2], rel=0.15)


def test_values_are_weighted_by_their_precision():
    truth, a, b = np.random.default_rng(0).normal(size=(3, N, 1))
    found = weigh(problem_of(np.zeros(N, int), truth[:, 0]), ROWS, [truth + a, truth + 2 * b])
    assert found.weights[0] == pytest.approx([0.8, 0.2], abs=0.02)


def test_a_rare_label_gets_a_lower_threshold():
    log_odds = np.random.default_rng(0).normal([0, -4.5], [3, 1], (N, 2))
    truth = np.column_stack([drawn(column) for column in log_odds.T]).astype(bool)
    common, rare = expit(label_thresholds(log_odds, truth))
    assert 0.3 < common < 0.37
    assert 0.12 < rare < 0.24


@pytest.mark.parametrize(
    ("strength", "settings", "names"),
    [
        (0.6, {}, ["first", "second"]),
        (0.08, {}, ["first"]),
        (0.4, {"least_gain": CLEAR_GAIN}, ["first"]),
        (1.5, {"least_gain": CLEAR_GAIN}, ["first", "second"]),
        (0.0, {"least_gain": None}, ["first", "second"]),
        (1.05, {"is_other_strand": True}, ["first"]),
        (2.0, {"is_other_strand": True}, ["second"]),
    ],
)
def test_a_recipe_is_kept_if_it_gains_enough(strength, settings, names, monkeypatch):
    monkeypatch.setattr("ctxtree.training.selection._ROUNDS", ())
    a, b = np.random.default_rng(0).normal(size=(2, N))
    mixture = mix(
        problem_of(drawn(a + strength * b)), [candidate("first", a), candidate("second", b, **settings)]
    )
    assert [member.candidate.recipe for member in mixture.members] == names


def test_a_useless_first_guess_is_dropped():
    a, b = np.random.default_rng(0).normal(size=(2, N))
    [member] = mix(problem_of(drawn(b)), [candidate("first", a), candidate("second", b)]).members
    assert member.candidate.recipe == "second"


def test_a_recipe_that_would_take_too_long_is_passed_over(caplog):
    a = np.random.default_rng(0).normal(size=N)
    with caplog.at_level("INFO", "ctxtree"):
        [member] = mix(
            problem_of(drawn(a)), [candidate("slow", a, Work(1, 1e9)), candidate("quick", a)]
        ).members
    assert member.candidate.recipe == "quick"
    assert "Too slow to try on this much data: slow" in caplog.text


def test_a_penalty_moves_only_to_the_best_of_those_that_are_clearly_better():
    truth, noise = np.random.default_rng(0).normal(size=(2, N, 1))
    problem = problem_of(np.zeros(N, int), truth[:, 0])
    first, good, best = (HeldOutScores(ROWS, truth + size * noise) for size in (1, 0.9, 0.8))
    lucky = HeldOutScores(ROWS, truth + 0.995 * noise[::-1])
    assert best_of(problem, [first, lucky]) == 0
    assert best_of(problem, [first, lucky, good, best]) == 3


def with_two_causes(count, seed):
    """A motif anywhere, and a base at one place. No recipe sees both well."""
    random = np.random.default_rng(seed)
    codes = random.integers(4, size=(count, 60))
    has_motif = random.random(count) < 0.5
    for row in np.flatnonzero(has_motif):
        codes[row, random.integers(10, 50) + np.arange(9)] = [0, 1, 3, 3, 2, 0, 2, 2, 1]
    return ["".join(row) for row in np.array(list("ACGT"))[codes]], has_motif * 1.0 + (codes[:, 3] < 2)


@pytest.mark.parametrize("kind", [SequenceClassifier, SequenceRegressor])
def test_a_mixture_beats_each_recipe_and_can_be_pinned_saved_and_explained(kind, tmp_path):
    (X, y), (new, truth) = with_two_causes(600, 0), with_two_causes(400, 1)
    fitted = kind(method="linear", both_strands=False).fit(X, y)
    assert {"motifs", "columns"} <= fitted.recipe_weights_.keys() == set(fitted.recipe_.split("+"))
    assert sum(fitted.recipe_weights_.values()) == pytest.approx(1)
    for name in fitted.recipe_weights_:
        assert (
            fitted.score(new, truth)
            > kind(recipe=name, both_strands=False).fit(X, y).score(new, truth) + 0.03
        )
    save(fitted, tmp_path / "model")
    for same in load(tmp_path / "model"), kind(recipe=fitted.recipe_, both_strands=False).fit(X, y):
        assert same.predict(new) == pytest.approx(fitted.predict(new))
    for why in explain(fitted, new[:3]):
        assert why.weights.sum() + why.bias == pytest.approx(why.lead, abs=1e-4)


def test_there_is_one_score(families, caplog):
    X, y = families(90, length=12)
    with caplog.at_level("INFO", "ctxtree"):
        score = SequenceClassifier().fit(X, y).cv_score_
    assert 0.5 < score < 1
    assert caplog.text.count("cross-validated") == 1
    assert f"accuracy {score:.3f}, where guessing gives 0.333" in caplog.text
    assert evaluate(SequenceClassifier(), X, y).metrics["accuracy"] == score


@pytest.mark.parametrize(("n_classes", "is_fitted"), [(40, True), (60, False)])
def test_with_many_classes_a_slow_recipe_must_add_something_on_a_sample(n_classes, is_fitted):
    problem = problem_of(ROWS % n_classes)
    sizes = []

    def fit(part):
        return Fitted(None, HeldOutScores(part.asked, part.targets[part.asked]))

    def slow_fit(part):
        sizes.append(len(part))
        return fit(part)

    mix(problem, [Candidate("slow", Work(1e7), slow_fit), Candidate("quick", Work(1e4), fit)])
    assert (N in sizes) == is_fitted
