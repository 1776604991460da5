import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare
from sklearn.base import clone

from ctxtree import (
    CTW,
    FixedTree,
    GibbsMixture,
    InputError,
    ProgressiveMixture,
    SelectedTree,
    SmoothedTree,
    pairwise_distances,
)
from ctxtree.counting.windows import windows_of
from ctxtree.data.settling import fit_alphabet
from ctxtree.distances.likelihood import LikelihoodMetric
from ctxtree.distances.settings import Settings
from ctxtree.tiles.runner import matrix

MODELS = [
    None,
    SelectedTree(depth=2),
    SelectedTree(depth=0, estimator="laplace"),
    SelectedTree(depth=3, counts="pooled", penalty=-0.5, start="pad", end=True),
    SelectedTree(depth=3, tree_prior="data", penalty=0),
    SelectedTree(depth=2, split="theory", n_pairs=200),
    FixedTree(depth=2),
    FixedTree(contexts=["ab", "c"]),
    GibbsMixture(depth=2),
    ProgressiveMixture(depth=2),
    CTW(depth=2),
    SmoothedTree(depth=2),
]


def encoded(texts):
    return fit_alphabet(texts, list("abc"))


def random_texts(n_texts, length=300):
    rng = np.random.default_rng(0)
    words = [
        rng.choice(["ab", "abc", "ca", "b", "cca"], length, p=rng.dirichlet(np.ones(5)))
        for _ in range(n_texts)
    ]
    return ["".join(text)[: rng.integers(length // 2, length)] for text in words]


def likelihood_distances(X, Y=None, model=None, random_state=0):
    return pairwise_distances(X, Y, "likelihood", model, random_state=random_state)


def measure_of(model=None):
    return LikelihoodMetric().measure(Settings(model=model).estimator_for("likelihood"), None, 0)


def by_definition(items, model):
    """Each model fitted alone, and asked about each test pair."""
    measure = measure_of(model)
    items = fit_alphabet(items, end=measure.model.end)
    windows = windows_of(items, measure.depth, measure.model.start)
    samples, tests, _ = measure._draw(windows, items.alphabet)
    models = [
        clone(measure.model)._fit_windows(items.alphabet, windows.take(s), ordered=True) for s in samples
    ]
    scores = np.array([[one._score_windows(windows.take(test)).mean() for test in tests] for one in models])
    to_self = scores.diagonal()
    return to_self[:, None] - scores + to_self[None, :] - scores.T


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_any_model_gives_the_papers_formula(model):
    items = encoded(random_texts(9))
    np.testing.assert_allclose(
        likelihood_distances(items, None, model), by_definition(items, model), atol=1e-11
    )


@settings(max_examples=40)
@given(st.lists(st.text("abc", min_size=1, max_size=60), min_size=1, max_size=8))
def test_texts_of_any_length(texts):
    items = encoded(texts)
    np.testing.assert_allclose(likelihood_distances(items), by_definition(items, None), atol=1e-11)


@pytest.mark.parametrize("model", [None, GibbsMixture(depth=2)], ids=str)
def test_a_value_depends_on_its_two_texts_alone(model):
    texts = random_texts(30)
    items = encoded([*texts, texts[3]])
    whole = likelihood_distances(items, None, model)
    assert (whole == whole.T).all()
    assert not whole.diagonal().any()
    assert whole[3, 30] == 0
    assert (
        likelihood_distances(items.take([7, 3]), items.take([2, 3, 9]), model) == whole[[7, 3]][:, [2, 3, 9]]
    ).all()
    in_small_tiles = pickle.loads(pickle.dumps(replace(measure_of(model), block_size=4)))
    assert (matrix(in_small_tiles, items, n_jobs=1) == whole).all()
    assert (likelihood_distances(items, None, model, random_state=1) != whole).any()


def test_the_sample_has_the_papers_sizes_whatever_the_codes():
    measure, text = measure_of(), "bcd" * 4000
    drawn = []
    for others in [], ["a"], ["".join(map(chr, range(1000, 2000)))]:
        items = fit_alphabet([text, *others], "chars")
        samples, tests, _ = measure._draw(windows_of(items, measure.depth, "pad"), items.alphabet)
        drawn.append(samples[0])
        assert (len(samples[0]), measure.model._n_train(12_000, 27), len(tests[0])) == (12_000, 8000, 5000)
    assert (drawn[0] == drawn[1:]).all()


def test_draws_are_uniform_and_unrelated_between_texts():
    items = encoded(["abcabcabca", "abcabcabac", "bacabcabca"])
    measure = measure_of(SelectedTree(depth=0, n_pairs=50_000))
    samples = np.array(measure._draw(windows_of(items, 0, "pad"), items.alphabet)[0]) - [[0], [10], [20]]
    for first, second in (
        (samples[0], samples[1]),
        (samples[0], samples[2]),
        (samples[0, 1:], samples[0, :-1]),
    ):
        assert chisquare(np.bincount(10 * first + second, minlength=100)).pvalue > 1e-3


@pytest.mark.parametrize(
    ("texts", "model", "message"),
    [
        (["abc", ""], None, r"X\[1\] has no position"),
        (["aaaa", "bbbb"], FixedTree(depth=0, estimator=0), r"model of X\[0\] gives probability 0"),
        (["abcabc", "ab"], SelectedTree(depth=0, split=4), r"X\[1\]: split asks for 4"),
        (["abc"], "selected", "must be a ctxtree model"),
    ],
)
def test_refusals(texts, model, message):
    with pytest.raises(InputError, match=message):
        likelihood_distances(encoded(texts), None, model)
