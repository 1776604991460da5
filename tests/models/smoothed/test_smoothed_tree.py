import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.counting import windows
from reference.smoothing import from_table, kneser_ney, smoothed
from scipy.optimize import approx_fprime

from ctxtree import CTW, InputError, SmoothedTree
from ctxtree.data.settling import fit_alphabet
from ctxtree.models.base import fitted_model_of
from ctxtree.models.model_set import class_log_likelihoods
from ctxtree.models.per_class import fit_class_models
from ctxtree.models.smoothed import discounts, smoothing

SYMBOLS = list("abcdefg")
texts = st.sampled_from(["a", "ab", "abcdefg"]).flatmap(lambda s: st.text(s, min_size=5, max_size=40))
cases = st.tuples(
    st.lists(texts, min_size=1, max_size=3), st.integers(0, 4), st.sampled_from(["skip", "pad"])
)


def pairs_of(X, depth, start):
    return [pair for text in X for pair in windows(text, depth, start)]


def random_table(depth):
    return np.random.default_rng(0).uniform(0.05, 0.95, (depth + 1, smoothing.N_KINDS, smoothing.N_SUMS))


@given(cases, texts, st.sampled_from([0.85, "auto"]))
def test_predictions_match_dictionaries(case, query, discount):
    X, depth, start = case
    model = SmoothedTree(discount=discount, depth=depth, start=start, alphabet=SYMBOLS).fit(X)
    pairs = pairs_of(X, depth, start)
    plain = (
        smoothed(pairs, 7, from_table(fitted_model_of(model).table))
        if discount == "auto"
        else kneser_ney(pairs, 7, 0.85)
    )
    asked = pairs_of([query], depth, start)
    assert model.score([query]) == pytest.approx(sum(math.log(plain(*pair)) for pair in asked))
    assert model.predict_proba([query[:-1]])[0] == pytest.approx([plain(asked[-1][0], y) for y in SYMBOLS])


@given(cases)
def test_leaving_one_out_equals_refitting(case):
    X, depth, start = case
    pairs, table = pairs_of(X, depth, start), random_table(depth)
    others = ((pairs[:at] + pairs[at + 1 :], pair) for at, pair in enumerate(pairs))
    expected = np.mean([math.log(smoothed(rest, 7, from_table(table))(*pair)) for rest, pair in others])
    counts = SmoothedTree(depth=depth, start=start, alphabet=SYMBOLS).fit(X)._counts
    assert discounts.LeftOut.of([counts]).log_likelihood(table) == pytest.approx(expected)


@given(cases)
def test_sequential_prediction_equals_refitting(case):
    X, depth, start = case
    pairs = pairs_of(X, depth, start)
    expected = [-math.log(kneser_ney(pairs[:at], 7, 0.7)(*pair)) for at, pair in enumerate(pairs)]
    model = SmoothedTree(discount=0.7, depth=depth, start=start, alphabet=SYMBOLS)
    assert model.sequential_log_loss(X) == pytest.approx(sum(expected))
    if len(X) > 1:
        later = expected[len(pairs_of(X[:1], depth, start)) :]
        assert model.fit(X[:1]).sequential_log_loss(X[1:], resume=True) == pytest.approx(sum(later))


@pytest.mark.parametrize("depth", [0, 1, 4, 30])
@pytest.mark.parametrize(("start", "end"), [("pad", False), ("pad", True), ("skip", False), ("skip", True)])
def test_grams_learn_as_the_trie_does(depth, start, end, monkeypatch):
    """With copies, short items, gaps, breaks, and more windows than one batch takes."""
    rng = np.random.default_rng(0)
    X = ["".join(rng.choice(list("ACGTN-"), n, p=[0.6, 0.2, 0.1, 0.08, 0.01, 0.01])) for n in (900, 60, 3, 1)]
    X = [item + "A" * (start == "skip") * 31 for item in (*X, *X[1:], "A" * 70)]
    model = SmoothedTree(depth=depth, start=start, end=end, alphabet="dna")
    monkeypatch.setattr("ctxtree.models.smoothed.grams._MOST_PLACES_A_WINDOW", 1000)
    by_grams = model.sequential_log_loss(X), *model.sequential_surprisal(X[0])
    monkeypatch.setattr("ctxtree.models.smoothed.grams._MOST_GRAMS", 0)
    by_trie = model.sequential_log_loss(X), *model.sequential_surprisal(X[0])
    assert by_grams == pytest.approx(by_trie, rel=1e-12, nan_ok=True)


def test_the_gradient_matches_differences():
    counts = SmoothedTree(depth=2).fit(["abracadabra alakazam, a cadaver bar" * 2])._counts
    left_out = discounts.LeftOut.of([counts])
    offsets = np.random.default_rng(0).normal(size=discounts._no_offsets(3).shape)

    def evaluate(flat):
        return discounts._evaluate(
            flat.reshape(offsets.shape), left_out.paths, left_out.weights, counts.n_symbols
        )

    numeric = approx_fprime(offsets.ravel(), lambda flat: evaluate(flat)[0] @ left_out.weights, 1e-7)
    assert evaluate(offsets)[1].ravel() == pytest.approx(numeric, abs=1e-4)


def test_learned_discounts_still_give_a_code():
    """At any point the probabilities of the possible next symbols sum to 1, so nothing is seen in advance."""
    text = "".join(np.random.default_rng(0).choice(list("abc"), 200, p=[0.6, 0.3, 0.1]))
    model = SmoothedTree(depth=3, alphabet=list("abc"))
    for cut in (0, 16, 17, 150):
        chances = [math.exp(-model.sequential_surprisal(text[:cut] + y + text[cut:])[cut]) for y in "abc"]
        assert sum(chances) == pytest.approx(1)


def test_fitted_discounts_resist_needless_depth():
    train, test = (["".join(np.random.default_rng(s).choice(list("ab"), 5000, p=[0.8, 0.2]))] for s in (0, 1))
    entropy = -(0.8 * math.log2(0.8) + 0.2 * math.log2(0.2))
    assert SmoothedTree(depth=9).fit(train).bits_per_symbol(test)[0] == pytest.approx(entropy, abs=0.02)
    assert SmoothedTree(depth=9, discount=0.85).fit(train).bits_per_symbol(test)[0] > entropy + 0.03


@pytest.mark.parametrize("X", [["a"], ["a" * 500], ["ab"], ["abcdefgh"], ["", "a"], ["ab" * 300]])
@pytest.mark.parametrize("weight", [1e-20, 0.3, 1, 1e15])
def test_odd_statistics_give_a_distribution(X, weight):
    model = SmoothedTree(depth=3, alphabet="chars").fit(X, sample_weight=[weight] * len(X))
    rows = model.predict_proba(["", "a", "ab", "zzz", "aaaa"])
    assert (rows > 0).all()
    assert rows.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("discount", [0, 1, "half", None])
def test_a_bad_discount_is_named(discount):
    with pytest.raises(InputError, match="discount"):
        SmoothedTree(discount=discount).fit(["abc"])


@pytest.mark.parametrize(
    "model", [SmoothedTree(), SmoothedTree(depth=3, start="skip", end=True), CTW(depth=2, start="pad")]
)
@pytest.mark.parametrize("n_items", [12, 70])
def test_many_models_at_once_equal_one_at_a_time(model, n_items):
    rng = np.random.default_rng(0)
    X = [
        "".join(rng.choice(list("abcdefgh"), rng.integers(4, 60), p=rng.dirichlet([0.3] * 8)))
        for _ in range(n_items)
    ]
    classes = np.arange(n_items) % 9
    models = fit_class_models(fit_alphabet(X), classes, model)
    queries = [*X[1:], "zzzzz", "abzab"]
    expected = np.stack([fitted.score_samples(queries) for fitted in models], axis=1)
    assert class_log_likelihoods(
        list(map(fitted_model_of, models)), models[0].alphabet_.encode(queries)
    ) == pytest.approx(expected)
    n_counted = sum(len(text) - 3 * (model.start == "skip") + (model.end is True) for text in X[2::9])
    assert models[2]._counts.totals[0] == n_counted
