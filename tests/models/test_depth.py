import numpy as np
import pytest

from ctxtree import CTW, FixedTree, GibbsMixture, SelectedTree, SequenceClassifier, SmoothedTree
from ctxtree.models.smoothed import model as smoothed


def faint_memory(rng, n_cases):
    """Cases whose best depth is a close call."""
    cases = rng.integers(3, size=(n_cases, 14))
    for at in range(4, 14):
        for lag in range(1, 5):
            cases[:, at] = np.where(rng.random(n_cases) < 0.09, cases[:, at - lag], cases[:, at])
    return cases


@pytest.fixture(autouse=True)
def few_probes(monkeypatch):
    monkeypatch.setattr(smoothed, "_DEPTH_PROBES", 150)


@pytest.mark.parametrize("kind", [SmoothedTree, CTW, FixedTree, SelectedTree, GibbsMixture])
def test_the_depth_does_not_depend_on_the_order(kind):
    rng = np.random.default_rng(0)
    cases = faint_memory(rng, 200)
    shuffles = [rng.permutation(cases) for _ in range(4)]
    assert len({kind(start="pad").fit(X.tolist()).depth_ for X in shuffles}) == 1
    assert len({kind().fit_pairs(X[:, :-1].tolist(), X[:, -1].tolist()).depth_ for X in shuffles}) == 1


def test_the_classifier_notes_one_depth_in_any_order(caplog):
    rng = np.random.default_rng(0)
    cases = faint_memory(rng, 200)
    with caplog.at_level("INFO", "ctxtree"):
        for order in (rng.permutation(200) for _ in range(4)):
            SequenceClassifier(method="generative", n_jobs=1).fit(cases[order].tolist(), order % 2)
    notes = [note for note in caplog.messages if note.startswith("Depth: ")]
    assert notes == notes[:1] * 4 != []
