from dataclasses import replace

import numpy as np
import pytest

from ctxtree import (
    ContextTreeKernel,
    InputError,
    SequenceClassifier,
    SequenceSet,
    SmoothedTree,
    explain,
    rolling_profile,
    save,
)
from ctxtree.explanation.contexts import PASSAGE


@pytest.fixture
def by_masking(monkeypatch):
    """Explain even a sum over positions as any other classifier is explained."""
    monkeypatch.setattr("ctxtree.scoring.weighted.WeightedSum.is_additive", False)


@pytest.fixture(scope="module")
def classifier(planted):
    return SequenceClassifier(model=SmoothedTree(depth=2)).fit(planted.train, planted.train.labels)


@pytest.mark.parametrize(
    "part", [{"kernel": ContextTreeKernel(depth=2, epsilon=0.9)}, {"model": SmoothedTree()}]
)
def test_a_planted_motif_comes_first(planted, part):
    fitted = SequenceClassifier(**part).fit(planted.train, planted.train.labels)
    for own, place in zip(explain(fitted, planted.test[1::2]), planted.places[1::2], strict=True):
        assert (own.label, own.rival) == ("with", "without")
        assert planted.motif[2:5] in own.contexts[0].context
        assert abs(own.contexts[0].starts[0] - place) <= 2
        assert place <= own.weights.argmax() < place + len(planted.motif)


def test_effects_are_what_the_classifier_says_of_masked_text(planted, classifier, by_masking):
    text = planted.test[1]
    (own,) = explain(classifier, [text], label="without")

    def fall(positions):
        masked = "".join("X" if at in positions else symbol for at, symbol in enumerate(text))
        return -np.diff(classifier.decision_function([text, masked]))[0]

    assert own.lead == pytest.approx(classifier.decision_function([text])[0])
    assert own.weights == pytest.approx([fall({at}) for at in range(len(text))])
    assert own.contexts
    for context, effect, starts in own.contexts:
        assert starts == [at for at in range(len(text)) if text.startswith(context, at)]
        assert effect == pytest.approx(fall({at + k for at in starts for k in range(len(context))}))


def test_positions_count_gaps_and_run_through_a_set(planted, classifier):
    text, place = planted.test[1], planted.places[1]
    gapped = "--" + text[: place + 3] + "-" + text[place + 3 :].lower()
    plain, aligned, second = explain(classifier, [text, gapped, SequenceSet(["ACDE", text])])
    best = plain.contexts[0]
    assert aligned.contexts[0] == (best.context, pytest.approx(best.effect), [best.starts[0] + 2])
    assert "".join(aligned.symbols) == gapped
    assert second.contexts[0].starts == [best.starts[0] + 4]


def test_a_single_symbol_carries_the_whole_lead(classifier, by_masking):
    (own,) = explain(classifier, ["W"])
    assert own.weights == pytest.approx([own.lead])


def test_a_long_sequence_is_explained_at_its_strongest_passage(dialect, dialects, by_masking):
    text = dialect(0, 12_000) + dialect(1, PASSAGE) + dialect(0, 4000, 9)
    (own,) = explain(dialects, [text], label="y")
    assert (own.start, own.length, "".join(own.symbols)) == (12_000, 20_000, dialect(1, PASSAGE))
    assert all(text.startswith(context, starts[0]) for context, _, starts in own.contexts)


def test_a_profile_shows_the_joins(dialect, dialects):
    text = dialect(2, 3100) + dialect(0, 4200) + dialect(1, 2700)
    (profile,) = rolling_profile(dialects, [text])
    assert [segment.label for segment in profile.segments] == ["z", "x", "y"]
    assert [segment.stop for segment in profile.segments] == pytest.approx([3100, 7300, 10_000], abs=300)
    windows = [text[a:b] for a, b in zip(profile.starts, profile.stops, strict=True)]
    assert profile.probabilities == pytest.approx(dialects.predict_proba(windows))
    assert rolling_profile(dialects, [dialect(1, 5000)])[0].segments == [(0, 5000, "y")]


def test_a_profile_passes_over_unknown_stretches(planted, classifier):
    text = planted.test[0]
    (profile,) = rolling_profile(classifier, [text + "X" * 60 + text], window=60, step=60)
    assert np.isnan(profile.probabilities).all(axis=1).tolist() == [False, True, False]
    assert len(profile.segments) == 1


@pytest.mark.parametrize("function", [explain, rolling_profile])
def test_refusals(planted, classifier, function):
    with pytest.raises(InputError, match="'p57' has no position"):
        function(classifier, replace(planted.test[:2], sequences=["ACD", ""]))
    with pytest.raises(InputError, match="trained SequenceClassifier"):
        function(SmoothedTree(), ["ACD"])


def test_the_command(planted, classifier, run, fasta, tmp_path):
    save(classifier, model := tmp_path / "model")
    words = "explain", model, fasta("test.fa", planted.test), "--id", "p57"
    best = run(*words).records[0]
    assert planted.motif[2:5] in best["context"]
    assert planted.test[1].index(best["context"]) + 1 == int(best["positions"])
    assert "".join(row["symbol"] for row in run(*words, "--positions").records) == planted.test[1]
    assert "\x1b[30;48;2;242;154;46m" in run(*words, "--colour").out.splitlines()[1]
    windows = run(*words, "--profile", "--window", 40, "--step", 15).records
    assert [(row["start"], row["end"]) for row in windows] == [("1", "40"), ("16", "55"), ("21", "60")]
    assert "no class 'other'" in run(*words, "--for", "other").err
    assert "no record has the id 'q'" in run(*words, "--id", "q").err


def test_a_model_for_each_class_is_explained_exactly(planted, classifier):
    [why] = explain(classifier, planted.test[1:2])
    models = classifier._predictor.scorer.members[0].scorer.models
    item = classifier.alphabet_.encode(planted.test[1:2])
    gains = models[1].surprisals(item) - models[0].surprisals(item)
    spread = np.zeros(len(gains))
    for at, gain in enumerate(gains):
        nearness = np.array([1, 2, 3])[-at - 1 :]
        spread[max(at - 2, 0) : at + 1] += gain * nearness / nearness.sum()
    assert why.weights / why.weights.sum() == pytest.approx(spread / gains.sum())
    assert why.weights.sum() + why.bias == pytest.approx(why.lead)
    assert why.bias == pytest.approx(-np.diff(classifier._predictor.calibration.offsets)[0])
