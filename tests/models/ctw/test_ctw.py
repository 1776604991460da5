import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.complete_trees import criterion, joint_probabilities
from reference.counting import MARKER, pooled_counts, windows
from reference.kernel import by_recursion

from ctxtree import CTW, DirichletMixture, InputError
from ctxtree.data.alphabet import Special


@st.composite
def cases(draw):
    symbols, depth = draw(st.sampled_from([("ab", 0), ("ab", 1), ("ab", 3), ("abc", 2), ("abc", 3)]))
    texts = st.text(draw(st.sampled_from([symbols, symbols[:-1]])), min_size=depth + 1, max_size=depth + 14)
    rows = (
        [[0.5] * len(symbols)],
        [[0.01, 2, 3e4][: len(symbols)]],
        [[0.5, 1, 2][: len(symbols)], [3] * len(symbols)],
    )
    alphas = draw(st.sampled_from(rows))
    weights = [0.3, 0.7][: len(alphas)]
    model = CTW(
        depth=depth,
        alphabet=list(symbols),
        epsilon=draw(st.sampled_from([None, 0, 0.1, 0.5, 0.8, 0.99, 1])),
        prior=DirichletMixture(weights, alphas),
        start=draw(st.sampled_from(["skip", "pad"])),
    )
    mixture = [
        (weight, dict(zip(symbols, row, strict=True))) for weight, row in zip(weights, alphas, strict=True)
    ]
    return model, draw(st.lists(texts, min_size=1, max_size=3)), mixture


def counts_of(model, X):
    return pooled_counts(pair for text in X for pair in windows(text, model.depth, model.start))


def epsilon_of(model):
    return 2.0 ** (1 - len(model.alphabet)) if model.epsilon is None else model.epsilon


def enumerated(model, X, mixture):
    settings = model.alphabet, model.depth, epsilon_of(model), model.start == "pad"
    return joint_probabilities(counts_of(model, X), *settings, mixture)


def leaves_of(tree, model):
    """With padding, each split has a leaf for the start, whether or not the tree shows it."""
    leaves = {tuple(MARKER if s is Special.START else s for s in leaf) for leaf in tree.leaves}
    splits = set(tree.contexts) - set(tree.leaves) if model.start == "pad" else ()
    return frozenset(leaves | {(MARKER, *context) for context in splits})


@given(cases(), st.sampled_from([1, 3, 12, 40]))
def test_evidence_and_top_trees_match_enumeration(case, k):
    model, X, mixture = case
    trees = enumerated(model, X, mixture)
    evidence = sum(joint for _, joint in trees.values())
    assert model.fit(X).log_evidence_ == pytest.approx(math.log(evidence), abs=1e-9)
    found = model.top_trees(k)
    assert len({leaves_of(tree, model) for tree in found}) == len(found) == min(k, len(trees))
    best = sorted((joint / evidence for _, joint in trees.values()), reverse=True)[:k]
    assert [tree.posterior for tree in found] == pytest.approx(best, rel=1e-8, abs=0)
    for tree in found:
        prior, joint = trees[leaves_of(tree, model)]
        assert (tree.prior, tree.posterior) == pytest.approx((prior, joint / evidence), rel=1e-8, abs=0)
        assert (len(tree), len(tree.leaves)) == (len(set(tree.contexts)), len(set(tree.leaves)))
        assert tree.depth == max(map(len, tree.leaves))


@given(cases())
def test_predictions_are_ratios_of_evidence(case):
    model, X, mixture = case

    def evidence(texts):
        return by_recursion(counts_of(model, texts), model.depth, epsilon_of(model), mixture)

    expected = [float(evidence([*X[:-1], X[-1] + symbol]) / evidence(X)) for symbol in model.alphabet]
    assert model.fit(X).predict_proba(X[-1:])[0] == pytest.approx(expected, rel=1e-9)
    assert model.surprisal(X[-1] + "b")[-1] == pytest.approx(-math.log(expected[1]), abs=1e-9)


@given(cases())
def test_the_chain_rule_gives_the_evidence(case):
    model, X, _ = case
    loss = model.sequential_log_loss(X)
    both = model.fit([*X, X[0][::-1]]).log_evidence_
    assert model.fit(X).log_evidence_ == pytest.approx(-loss, abs=1e-9)
    assert model.sequential_log_loss([X[0][::-1]], resume=True) == pytest.approx(-loss - both, abs=1e-9)


@given(cases(), st.sampled_from(["bic", "aic"]))
def test_pruning_matches_enumeration(case, name):
    model, X, mixture = case
    model.set_params(epsilon=0.5)
    counts = counts_of(model, X)
    price = (len(model.alphabet) - 1) * (math.log(counts[()].total()) / 2 if name == "bic" else 1)
    best = max(criterion(counts, leaves, price) for leaves in enumerated(model, X, mixture))
    assert criterion(counts, leaves_of(model.fit(X).pruned_tree(name), model), price) == pytest.approx(best)


@pytest.mark.parametrize("start", ["skip", "pad"])
def test_drawn_trees_follow_the_posterior(start):
    model, X = CTW(depth=3, alphabet=list("ab"), epsilon=0.7, start=start), ["aaaaaaab"]
    trees = enumerated(model, X, [(1, {"a": 0.5, "b": 0.5})])
    evidence = sum(joint for _, joint in trees.values())
    drawn = model.fit(X).sample_trees(600, random_state=0)
    frequencies = Counter(leaves_of(tree, model) for tree in drawn)
    for leaves, (_, joint) in trees.items():
        assert abs(frequencies[leaves] - 600 * joint / evidence) < 1 + 4 * math.sqrt(600 * joint / evidence)
    assert [t.posterior for t in drawn] == pytest.approx(
        [trees[leaves_of(t, model)][1] / evidence for t in drawn]
    )


def test_evidence_sums_to_one_over_padded_sequences():
    model = CTW(depth=2, alphabet=list("ab"), start="pad")
    assert sum(math.exp(model.fit([x]).log_evidence_) for x in product("ab", repeat=5)) == pytest.approx(1)


def test_a_short_history_stops_at_the_deepest_node_it_reaches():
    model = CTW(depth=2, alphabet=list("ab")).fit(["aabaabaab"])
    assert model.predict_proba([""])[0] == pytest.approx([4.5 / 8, 3.5 / 8])


def test_a_vast_complete_tree_stays_implicit():
    tree = CTW(depth=12, alphabet="letters", epsilon=1).fit(["the quick brown fox jumps"]).tree_
    assert (len(tree.leaves), tree.depth, tree.posterior) == (27**12, 12, pytest.approx(1))
    assert tree.leaves[0] == ("a",) * 12


def test_a_large_vocabulary_keeps_its_tiny_epsilon():
    X = [[0, 1, 0, 2] * 20_000]
    model = CTW(depth=2, alphabet=range(3000)).fit(X)
    assert model.tree_.log_prior == pytest.approx(-2 * 2999 * math.log(2))
    assert model.predict_proba([[1, 0]]).argmax() == 2


def test_the_entropy_rate_covers_that_of_a_markov_chain():
    rng, state, text = np.random.default_rng(1), 0, []
    for uniform in rng.random(3000):
        state = int(uniform < (0.1, 0.6)[state])
        text.append(state)
    exact = 0.8 * -(0.1 * math.log(0.1) + 0.9 * math.log(0.9)) + 0.2 * -(
        0.6 * math.log(0.6) + 0.4 * math.log(0.4)
    )
    mean, low, high = CTW(depth=4, alphabet=[0, 1]).fit([text]).entropy_rate(n_draws=100)
    assert low < exact < high
    assert low < mean < high < low + 0.08


def test_depth_is_chosen_past_a_lag_that_nothing_nearer_hints_at():
    rng = np.random.default_rng(0)
    text = rng.integers(0, 2, 6).tolist()
    for flip in rng.random(4000) < 0.1:
        text.append(text[-6] ^ int(flip))
    assert CTW().fit([text]).depth_ == 6
    assert CTW().fit([rng.integers(0, 2, 4000)]).depth_ == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epsilon": 1.5}, "epsilon must"),
        ({"prior": 0}, "prior must"),
        ({"prior": [1, 2, 3]}, "3 parameters"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        CTW(alphabet=list("ab"), **settings).fit(["abba"])
