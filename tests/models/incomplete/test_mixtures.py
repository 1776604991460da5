import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import GOLDEN
from reference import incomplete_trees as plain

from ctxtree import GibbsMixture, InputError, ProgressiveMixture

CASES = [(GOLDEN[name], case) for name in ("estimators", "unseen_context") for case in GOLDEN[name]["cases"]]


@pytest.mark.parametrize(("shared", "case"), CASES)
def test_golden_values(shared, case):
    case = shared | case
    common = {name: case[name] for name in ("split", "depth", "estimator", "counts")}
    common |= {"alphabet": list(case["alphabet"]), "tree_prior": "universal"}
    models = {"gibbs_beta_0.5": GibbsMixture(beta=0.5, **common), "progressive": ProgressiveMixture(**common)}
    for name, model in models.items():
        model.fit_pairs(*plain.golden_pairs(case))
        assert model.predict_proba([case["query"]])[0] == pytest.approx(case[name], abs=1e-12)
        assert (model.method_, model.mc_error_) == ("exact", 0)


@settings(max_examples=80)
@given(
    plain.tiny_cases(),
    st.sampled_from(["adaptive", "laplace", 0.1]),
    st.sampled_from(["residual", "pooled"]),
    st.sampled_from(["universal", "data"]),
    st.sampled_from([None, 0.05, 0.8]),
    st.sampled_from([None, 0.3, 2.0]),
)
def test_mixtures_match_enumeration(case, estimator, counts, tree_prior, weight, beta):
    alphabet, depth, padded, pairs, split = case
    common = {"estimator": estimator, "counts": counts, "tree_prior": tree_prior, "node_weight": weight}
    common |= {
        "split": split,
        "depth": depth,
        "alphabet": list(alphabet),
        "start": "pad" if padded else "skip",
    }
    model = GibbsMixture(beta=beta, **common) if beta else ProgressiveMixture(**common)
    model.fit_pairs(*zip(*pairs, strict=True))

    pairs = [(plain.marked(context, depth, padded), symbol) for context, symbol in pairs]
    if tree_prior == "data":
        trees = plain.visited_trees([context for context, _ in pairs], compressed=True)
    else:
        trees = plain.universal_trees(alphabet, depth, padded)
    fitted = [plain.fitted(tree, pairs[:split], alphabet, estimator, counts) for tree in trees]
    posteriors = list(plain.posteriors(trees, fitted, pairs[split:], beta or 1, weight))
    weights = posteriors[-1] if beta else np.mean(posteriors, axis=0)
    histories = plain.every_history(alphabet, depth)
    expected = [plain.mixed(fitted, weights, plain.marked(h, depth, padded), alphabet) for h in histories]
    np.testing.assert_allclose(model.predict_proba(histories), expected, rtol=0, atol=1e-11)

    best = trees.index(plain.spelled(model.tree_))
    assert model.tree_.prior == pytest.approx(posteriors[0][best])
    assert model.tree_.posterior == pytest.approx(posteriors[-1][best])
    assert model.tree_.posterior == pytest.approx(posteriors[-1].max())


@pytest.mark.parametrize("counts", ["residual", "pooled"])
def test_maximum_likelihood_gives_no_weight_to_a_tree_that_forbids_the_data(counts):
    pairs = list(zip(["aa", "ba", "ab", "bb", "aa", "ba", "ab"], "abbaaab", strict=True))
    trees = plain.universal_trees("ab", 2)
    fitted = [plain.fitted(tree, pairs[:4], "ab", 0, counts) for tree in trees]
    *_, weights = plain.posteriors(trees, fitted, pairs[4:], 1, None)
    model = GibbsMixture(beta=1, estimator=0, counts=counts, split=4, depth=2, alphabet=list("ab"))
    model.fit_pairs(*zip(*pairs, strict=True))
    assert model.predict_proba(["ba"])[0] == pytest.approx(plain.mixed(fitted, weights, "ba", "ab"))


@pytest.mark.parametrize("case", GOLDEN["node_prior"])
def test_the_universal_prior_is_normalised(case):
    model = GibbsMixture(depth=case["depth"], alphabet=list(range(case["a"]))).fit([[0, 1] * 9])
    assert model.node_weight_ == pytest.approx(case["c"], rel=1e-12)


def test_the_papers_example_of_a_data_dependent_prior():
    contexts = ["caba", "aacc", "cbcc"]
    assert len(plain.visited_trees(contexts, compressed=True)) == 10
    model = ProgressiveMixture(tree_prior="data", depth=4, alphabet=list("abc")).fit_pairs(contexts, "abc")
    assert model.node_weight_ == pytest.approx(0.4001944196118651, rel=1e-12)


def markov_text(alphabet, length, seed):
    rng = np.random.default_rng(seed)
    size, codes = len(alphabet), [0, 0]
    table = rng.dirichlet(np.ones(size), (size, 1)) + 0.5 * rng.dirichlet(np.full(size, 0.3), (size, size))
    for draw in rng.random(length):
        codes.append(int(np.searchsorted(table[codes[-1], codes[-2]].cumsum(), 1.5 * draw)))
    return "".join(alphabet[code] for code in codes)


@pytest.mark.parametrize("kind", [GibbsMixture, ProgressiveMixture])
@pytest.mark.parametrize(("estimator", "tree_prior"), [("adaptive", "universal"), ("laplace", "data")])
def test_sampling_agrees_with_the_exact_mixture(kind, estimator, tree_prior):
    text, histories = markov_text("abcdef", 1500, 0), plain.every_history("abcdef", 3)
    common = {"estimator": estimator, "tree_prior": tree_prior, "counts": "residual", "depth": 3}
    exact = kind(alphabet=list("abcdef"), **common).fit([text])
    sampled = kind(alphabet=list("abcdef"), method="sample", n_chains=256, **common).fit([text])
    assert (exact.method_, sampled.method_) == ("exact", "sample")
    assert 0 < sampled.mc_error_ < 0.03
    assert abs(sampled.predict_proba(histories) - exact.predict_proba(histories)).max() < sampled.mc_error_
    assert sampled.predict_proba(histories).sum(axis=1) == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize("kind", [GibbsMixture, ProgressiveMixture])
def test_sampling_finds_contexts_that_pay_only_at_depth_two(kind):
    contexts = np.random.default_rng(0).integers(14, size=(6000, 2))
    model = kind(counts="residual", depth=2, alphabet=list(range(14)))
    model.fit_pairs(contexts, contexts.sum(axis=1) % 14)
    assert model.method_ == "sample"
    assert model.predict_proba([[3, 4]])[0, 7] > 0.7


@pytest.mark.parametrize("kind", [GibbsMixture, ProgressiveMixture])
@pytest.mark.parametrize("counts", ["residual", "pooled"])
def test_a_node_weight_far_above_the_critical_one_stays_finite(kind, counts):
    model = kind(node_weight=1.0, counts=counts, depth=64, alphabet="bytes").fit([b"abcab" * 40])
    seen, unseen = model.predict_proba([b"abcab" * 20, b"z" * 64])
    assert seen[ord("a")] > 0.9
    assert unseen == pytest.approx(1 / 256)


def test_theory_gives_the_values_of_theorem_6():
    model = GibbsMixture(beta="theory", split="theory", estimator="laplace", depth=5, alphabet="letters")
    model.set_params(n_pairs=20_000).fit(["to be or not to be"])
    assert (model.beta_, model.n_train_) == (pytest.approx(0.130, abs=5e-4), 9396)
    assert -math.log(model.node_weight_) / model.beta_ == pytest.approx(30, abs=0.1)


def test_exact_refuses_too_many_children():
    with pytest.raises(InputError, match="a node has 17"):
        GibbsMixture(counts="residual", method="exact", depth=1).fit([list(range(18))])
