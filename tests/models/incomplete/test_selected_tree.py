import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import GOLDEN
from reference import incomplete_trees as plain

from ctxtree import InputError, SelectedTree


@pytest.mark.parametrize("case", GOLDEN["estimators"]["cases"])
def test_golden_values(case):
    shared = GOLDEN["estimators"]
    model = SelectedTree(split=shared["split"], depth=shared["depth"], alphabet=list(shared["alphabet"]))
    model.set_params(estimator=case["estimator"], counts=case["counts"]).fit_pairs(
        *plain.golden_pairs(shared)
    )
    assert model.predict_proba([case["query"]])[0] == pytest.approx(case["selected_penalty_0.5"], abs=1e-12)
    assert (len(model.tree_), model.method_) == (case["selected_nodes"], "exact")


@settings(max_examples=200)
@given(
    plain.tiny_cases(),
    st.sampled_from(["adaptive", "laplace", 0.1, 0]),
    st.sampled_from(["residual", "pooled"]),
    st.sampled_from(["universal", "data"]),
    st.sampled_from([-1, 0, 0.1, 0.5]),
)
def test_selection_matches_enumeration(case, estimator, counts, tree_prior, penalty):
    alphabet, depth, padded, pairs, split = case
    model = SelectedTree(penalty=penalty, split=split, estimator=estimator, counts=counts, depth=depth)
    model.set_params(tree_prior=tree_prior, alphabet=list(alphabet), start="pad" if padded else "skip")
    model.fit_pairs(*zip(*pairs, strict=True))

    pairs = [(plain.marked(context, depth, padded), symbol) for context, symbol in pairs]
    train, valid, chosen = pairs[:split], pairs[split:], frozenset(plain.spelled(model.tree_))
    scores = {
        tree: plain.objective(tree, train, valid, alphabet, estimator, counts, penalty)
        for tree in plain.selectable_trees(train, valid, tree_prior == "data")
    }
    if (best := max(scores.values())) > -np.inf:
        assert [scores[chosen], model.objective_] == pytest.approx([best, best], abs=1e-10)
        assert len(chosen) == min(len(tree) for tree, score in scores.items() if score > best - 1e-10)
    fitted, histories = (
        plain.fitted(chosen, train, alphabet, estimator, counts),
        plain.every_history(alphabet, depth),
    )
    expected = [list(fitted(plain.marked(history, depth, padded)).values()) for history in histories]
    np.testing.assert_allclose(model.predict_proba(histories), expected, rtol=0, atol=1e-12)


def test_a_tie_goes_to_the_first_symbol():
    model = SelectedTree(split=8, depth=1, alphabet=list("ab")).fit_pairs(list("ab" * 8), "ba" * 8)
    assert plain.spelled(model.tree_) == {"", "a"}


@pytest.mark.parametrize("estimator", ["adaptive", "laplace"])
@pytest.mark.parametrize("seed", range(3))
def test_local_search_ends_where_no_flip_gains(estimator, seed):
    rng, alphabet = np.random.default_rng(seed), "abcdefghijklmn"
    table = rng.dirichlet(np.full(14, 0.3), 3)
    pairs = [(alphabet[c], rng.choice(list(alphabet), p=table[c % 3])) for c in rng.integers(14, size=900)]
    model = SelectedTree(split=600, estimator=estimator, depth=1, alphabet=list(alphabet))
    model.fit_pairs(*zip(*pairs, strict=True))
    found, tree = model.objective_, plain.spelled(model.tree_)
    scores = [
        plain.objective(other, pairs[:600], pairs[600:], alphabet, estimator, "residual", 0.5)
        for other in [tree, *(tree ^ {symbol} for symbol in alphabet)]
    ]
    assert model.method_ == "search"
    assert [scores[0], max(scores)] == pytest.approx([found, found], abs=1e-9)
    model.set_params(method="exact").fit_pairs(*zip(*pairs, strict=True))
    assert model.method_ == "exact"
    assert model.objective_ >= found - 1e-9


@pytest.mark.parametrize(("split", "n_train"), [(0.7, 63), (0.0, 1), (1.0, 90), (1, 1), (np.int64(90), 90)])
def test_the_split_is_a_share_or_a_number(split, n_train):
    assert SelectedTree(split=split, depth=0).fit(["abc" * 30]).n_train_ == n_train


def test_a_split_past_the_data_is_refused():
    with pytest.raises(InputError, match="91 training pairs of 90"):
        SelectedTree(split=91, depth=0).fit(["abc" * 30])


def test_positions_are_shuffled_before_the_split():
    model = SelectedTree(depth=0, alphabet=list("ab")).fit(["a" * 650 + "b" * 350])
    assert model.predict_proba([""])[0] == pytest.approx([0.65, 0.35], abs=0.05)


def test_the_theorys_penalty():
    model = SelectedTree(penalty="theory", split="theory", estimator="laplace", depth=5, alphabet="letters")
    model.set_params(n_pairs=20_000).fit(["to be or not to be"])
    assert (model.penalty_, model.n_train_) == (pytest.approx(30, abs=0.1), 9396)
