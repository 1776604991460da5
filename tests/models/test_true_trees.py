"""Trees show the source, and not the unseen symbol or the padding."""

import numpy as np
import pytest

from ctxtree import CTW, FixedTree, SmoothedTree
from ctxtree.data.alphabet import Special

BINARY = {"a": [0.3, 0.7], "ab": [0.7, 0.3], "abb": [0.2, 0.8], "bbb": [0.6, 0.4]}
BASES = {
    "A": [0.1, 0.2, 0.3, 0.4],
    "C": [0.4, 0.3, 0.2, 0.1],
    "T": [0.25, 0.25, 0.25, 0.25],
    "AG": [0.7, 0.1, 0.1, 0.1],
    "CG": [0.1, 0.7, 0.1, 0.1],
    "GG": [0.1, 0.1, 0.7, 0.1],
    "TG": [0.1, 0.1, 0.1, 0.7],
}


def simulated(source, length=8000):
    symbols = sorted(set("".join(source)))
    text = symbols[0]
    for uniform in np.random.default_rng(0).random(length):
        chances = next(row for leaf, row in source.items() if text.endswith(leaf))
        text += symbols[np.searchsorted(np.cumsum(chances), uniform)]
    return text


def cut(text, length):
    return [text[first : first + length] for first in range(0, len(text) - length, length)]


def spelled(contexts):
    return {"".join(map(str, context)) for context in contexts}


@pytest.mark.parametrize("source", [BINARY, BASES])
@pytest.mark.parametrize("form", [str, list])
@pytest.mark.parametrize("length", [7999, 12])
@pytest.mark.parametrize("start", ["pad", "skip"])
def test_the_tree_is_that_of_the_source(source, form, length, start):
    model = CTW(start=start).fit(list(map(form, cut(simulated(source), length))))
    for tree in model.tree_, model.pruned_tree():
        assert spelled(tree.leaves) == set(source)
        assert f" {len(source)} leaves" in str(tree)
    assert model.tree_.posterior > 0.7
    for tree in [*model.top_trees(5), *model.sample_trees(5, 0)]:
        assert "<" not in tree.to_text()


@pytest.mark.parametrize("end", [False, True])
def test_a_learned_alphabet_ranks_trees_as_a_listed_one(end):
    X = cut(simulated(BINARY, 900), 30)
    learned = CTW(depth=3, start="pad", end=end).fit(X)
    listed = CTW(depth=3, start="pad", end=end, alphabet=list("ab")).fit(X)
    assert list(map(str, learned.top_trees(9))) == list(map(str, listed.top_trees(9)))
    assert learned.predict_proba(["az"]).shape[1] == len(listed.alphabet_) + 1


@pytest.mark.parametrize("kind", [CTW, SmoothedTree, FixedTree])
@pytest.mark.parametrize("end", [False, True])
def test_the_start_of_cases_stays(kind, end):
    cases = [["open", "pay", "close"], ["open", "remind", "pay", "close"]] * 50
    tree = kind(depth=2, start="pad", end=end).fit(cases).tree_
    assert (Special.START,) in tree.leaves
    assert (Special.START, "pay") not in tree.leaves
    assert len(tree.leaves) == len(list(tree.leaves))


@pytest.mark.parametrize("kind", [SmoothedTree, FixedTree])
def test_other_trees_of_one_sequence_have_only_its_symbols(kind):
    tree = kind(depth=2, start="pad").fit([simulated(BINARY, 300)]).tree_
    assert spelled(tree.leaves) == {"aa", "ab", "ba", "bb"}
    assert len(tree) == 7


def test_one_symbol_needs_no_context():
    assert CTW(depth=3, start="pad").fit(["z" * 50]).tree_.leaves == [()]
