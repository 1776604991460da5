"""What the four estimators of the 2001 paper promise alike."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from ctxtree import FixedTree, GibbsMixture, InputError, ProgressiveMixture, SelectedTree, load, save

TEXTS = ["the cat sat on the mat " * 4, "a quick brown fox jumps over the lazy dog " * 3, "that is that " * 5]
MODELS = [
    FixedTree(),
    FixedTree(contexts=["th", " "], support={"th": "ae"}, start="pad", end=True),
    SelectedTree(),
    SelectedTree(depth=5, tree_prior="data", penalty="theory", split="theory", n_pairs=900),
    SelectedTree(depth=20, counts="pooled", estimator=0.1, start="pad", end=True),
    GibbsMixture(),
    GibbsMixture(depth=5, counts="residual", alphabet="letters", n_chains=2),
    GibbsMixture(depth=3, tree_prior="data", node_weight=0.3, start="pad", end=True),
    ProgressiveMixture(split=100),
    ProgressiveMixture(depth=5, counts="residual", tree_prior="data", alphabet="letters", n_chains=2),
    ProgressiveMixture(depth=2, counts="residual", alphabet="words", split=1.0, start="pad"),
]
HISTORIES = ["", "t", "on th", "zzzzzz", "the cat sat on the ma", "?!"]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: " ".join(str(model).split()))
def test_the_common_interface(model, tmp_path):
    model = clone(model).fit(TEXTS)
    predicted = model.predict_proba(HISTORIES)
    assert predicted.sum(axis=1) == pytest.approx(1, abs=1e-12)
    assert np.nansum(model.surprisal(TEXTS[0])) == pytest.approx(-model.score(TEXTS[:1]))
    assert model.sample(9, random_state=0) == model.sample(9, random_state=0)

    save(model, tmp_path / "model")
    copies = load(tmp_path / "model"), pickle.loads(pickle.dumps(model)), clone(model).fit(TEXTS)
    for copy in copies:
        assert (copy.predict_proba(HISTORIES) == predicted).all()
        assert (len(copy.tree_), copy.tree_.posterior) == (len(model.tree_), model.tree_.posterior)
        assert {name for name in vars(model) if name.endswith("_")} <= set(vars(copy))


@pytest.mark.parametrize("kind", [FixedTree, SelectedTree, GibbsMixture, ProgressiveMixture])
def test_scores_are_the_predictions(kind):
    model, text = kind(depth=3, alphabet="letters", start="pad").fit(TEXTS), "the fat ox"
    predicted = model.predict_proba([text[:at] for at in range(len(text))])
    chosen = predicted[np.arange(len(text)), [model.alphabet_.symbols.index(symbol) for symbol in text]]
    np.testing.assert_allclose(model.surprisal(text), -np.log(chosen))


def test_a_grid_search_finds_the_context():
    search = GridSearchCV(SelectedTree(alphabet="letters", start="pad"), {"depth": [0, 2]}, cv=2)
    assert search.fit(TEXTS * 2).best_params_ == {"depth": 2}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("beta", 0),
        ("beta", "hot"),
        ("node_weight", 0),
        ("node_weight", 1.5),
        ("split", 1.5),
        ("split", 0),
        ("split", True),
        ("split", "half"),
        ("estimator", -1),
        ("estimator", "kt"),
        ("counts", "all"),
        ("tree_prior", None),
        ("method", "search"),
        ("n_chains", 1),
        ("n_pairs", 0),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=name):
        GibbsMixture(**{name: value}).fit(TEXTS)


@pytest.mark.parametrize(
    ("part", "name", "damage"),
    [
        ("tree", "parent", lambda array: array + 1),
        ("tree", "cell_start", lambda array: array[::-1]),
        ("tree", "cell_symbol", lambda array: array + 27),
        ("tree", "floor", lambda array: array / 2),
        ("mixture", "tables", lambda array: array[1:]),
        ("mixture", "mass", lambda array: array[1:]),
        ("mixture", "unvisited", lambda array: array[1:]),
    ],
)
def test_a_damaged_state_is_refused(part, name, damage):
    state = GibbsMixture(depth=1, counts="residual", alphabet="letters").fit(TEXTS[:1])._state()
    state[part][name] = damage(state[part][name])
    with pytest.raises(InputError):
        GibbsMixture()._restore(state)
