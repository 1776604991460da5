from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import incomplete_trees as plain

from ctxtree import FixedTree, InputError, SelectedTree

ABC = list("abc")


@given(plain.tiny_cases(), st.sampled_from(["adaptive", "laplace", 0.25, 0]), st.data())
def test_any_tree_matches_the_definition(case, estimator, data):
    alphabet, depth, padded, pairs, _ = case
    contexts = data.draw(st.none() | st.lists(st.text(alphabet, max_size=depth), max_size=5))
    model = FixedTree(contexts=contexts, estimator=estimator, depth=depth, alphabet=list(alphabet))
    model.set_params(start="pad" if padded else "skip").fit_pairs(*zip(*pairs, strict=True))

    if contexts is None:
        tree = max(plain.universal_trees(alphabet, depth, padded), key=len)
    else:
        tree = plain.suffixes(["", *contexts])
    pairs = [(plain.marked(context, depth, padded), symbol) for context, symbol in pairs]
    fitted, histories = plain.fitted(tree, pairs, alphabet, estimator), plain.every_history(alphabet, depth)
    expected = [list(fitted(plain.marked(history, depth, padded)).values()) for history in histories]
    np.testing.assert_allclose(model.predict_proba(histories), expected, rtol=0, atol=1e-14)
    # Padding makes no leaf where there is no data, and none at all for one sequence.
    at_starts = Counter(context[context.rfind("^") :] for context, _ in pairs if "^" in context)
    if contexts is None:
        shown_starts = set(at_starts) if max(at_starts.values(), default=0) > 1 else set()
        tree = {context for context in tree if "^" not in context} | shown_starts
    assert plain.spelled(model.tree_) == tree


@pytest.mark.parametrize("contexts", [None, ["a", "b", "c"]])
def test_a_known_support_takes_all_the_probability(contexts):
    model = FixedTree(contexts=contexts, support={"a": "ab", ("c",): {"b", "c"}}, alphabet=ABC).fit(["ababa"])
    expected = [[1 / 4, 3 / 4, 0], [7 / 9, 1 / 9, 1 / 9], [0, 1 / 2, 1 / 2]]
    np.testing.assert_allclose(model.predict_proba(ABC), expected)
    assert model.score(["ac"]) == -np.inf


def test_contexts_are_read_in_the_alphabets_units():
    words = FixedTree(contexts=["to be"], alphabet="words").fit(["to be or not to be or"])
    assert set(words.tree_.contexts) == {(), ("be",), ("to", "be")}
    assert FixedTree(contexts=["é"], alphabet="bytes").fit(["été"]).depth_ == 2


def test_a_selected_tree_can_be_fitted_again():
    texts = ["abcab", "cab", "bcc"] * 30
    selected = SelectedTree(depth=2, counts="pooled", start="pad").fit(texts)
    refitted = FixedTree(contexts=selected.tree_.contexts, start="pad").fit(texts)
    assert any(plain.START in context for context in plain.spelled(refitted.tree_))
    assert refitted.tree_.contexts == selected.tree_.contexts
    assert refitted.score(texts) > selected.score(texts)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"contexts": "ab"}, "list of contexts"),
        ({"contexts": ["ax"]}, "'x', which is not a symbol"),
        ({"contexts": ["abc"], "depth": 2}, "has 3 symbols"),
        ({"support": ["a"]}, "must map contexts"),
        ({"support": {"a": "c"}}, r"'b' follows \('a',\)"),
        ({"support": {"a": ""}}, "is empty"),
        ({"support": {"a": "b"}, "contexts": ["b"]}, "not among the contexts"),
        ({"support": {"a": "b"}, "depth": 2}, "only contexts of 2 symbols"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(InputError, match=message):
        FixedTree(alphabet=ABC, **settings).fit(["abcabc"])
