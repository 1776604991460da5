import numpy as np
import pytest

from ctxtree import (
    InputError,
    SequenceClassifier,
    SequenceRegressor,
    SequenceSet,
    explain,
    save,
    strongest_contexts,
)
from ctxtree.report import ExplanationReport


def assert_adds_up(own):
    assert (own.start, len(own.weights), len(own.symbols)) == (0, own.length, own.length)
    assert np.nansum(own.weights) + own.bias == pytest.approx(own.lead, abs=1e-6, rel=1e-6)


@pytest.mark.parametrize("recipe", ["motifs", "composition", "relatives", "columns"])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("end", [False, True])
def test_weights_add_up_to_the_lead(families, recipe, n_classes, end):
    fitted = SequenceClassifier(recipe=recipe, end=end).fit(*families(24, n_classes))
    new = families(200, seed=1)[0]
    for own in explain(fitted, ["A", "acgt--NNAC", SequenceSet([new[0], "", new[1]]), "".join(new)], label=1):
        assert_adds_up(own)
    assert "speak for it most" in ExplanationReport([own]).html()


@pytest.mark.parametrize("recipe", ["topics", "authors", "letters"])
def test_text_is_explained_by_whole_words(dialect, recipe):
    X = [dialect(source, 300, seed) + " Qjkxz, 0123456789" for source in range(2) for seed in range(6)]
    fitted, text = (
        SequenceClassifier(recipe=recipe).fit(X, np.arange(12) // 6),
        "Ω " + dialect(1, 200, 9) + " Of é",
    )
    [own] = explain(fitted, [text])
    assert_adds_up(own)
    assert own.contexts[0].context in ("of", "to", "her", "while")
    for context, effect, starts in own.contexts:
        assert context in text.split()
        assert effect == pytest.approx(sum(own.weights[at : at + len(context)].sum() for at in starts))


def test_a_motif_is_found_in_a_sequence_and_in_the_model(planted, run, tmp_path):
    fitted = SequenceClassifier(recipe="residues").fit(planted.train, planted.train.labels)
    [own] = explain(fitted, planted.test[1:2])
    assert_adds_up(own)
    assert planted.motif[2:5] in own.contexts[0].context
    best = strongest_contexts(fitted, top=3)["with"]
    assert [entry.share for entry in best] == pytest.approx([0.55] * 3, abs=0.1)
    save(fitted, model := tmp_path / "model")
    assert [row["context"] for row in run("explain", model, "--for", "with", "--top", 3).records] == [
        entry.context for entry in best
    ]
    assert "does not apply" in run("explain", model, "--positions").err
    with pytest.raises(InputError, match="method='linear'"):
        strongest_contexts(SequenceClassifier(recipe="pairs").fit(planted.train, planted.train.labels))


def test_a_regressor_is_explained(families):
    X = families(40)[0]
    fitted = SequenceRegressor(method="linear").fit(X, [text.count("CG") for text in X])
    [own] = explain(fitted, X[:1])
    assert_adds_up(own)
    assert own.lead == fitted.predict(X[:1])[0]
    assert "value is" in ExplanationReport([own]).html()
