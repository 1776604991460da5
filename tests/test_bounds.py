import math
from itertools import product

import numpy as np
import pytest

from ctxtree import FixedTree, GibbsMixture, InputError, ProgressiveMixture, bounds

SOURCE = np.array([[0.3, 0.2, 0.0], [0.0, 0.0, 0.5]])  # after "a" and after "b"


def test_values_worked_by_hand():
    tree = FixedTree(contexts=["ba", "c"]).fit(["abcabc"]).tree_
    assert bounds.fixed_tree(tree, n_pairs=99, n_symbols=3) == pytest.approx(2 * 4 / 100)
    assert bounds.known_support([2, 1, 3], n_pairs=99) == pytest.approx(0.03)
    constant = (math.sqrt(26) + math.sqrt(math.log(27) + 1)) ** 2 * (1 + 1 / 19_999)
    assert bounds.progressive(10, n_pairs=20_000, n_symbols=27) == pytest.approx(10 * constant / 20_002)
    constant = (math.sqrt(26) + math.sqrt((math.log(27) + 1) / 0.130)) ** 2
    assert bounds.gibbs(10, n_pairs=20_000, n_symbols=27) == pytest.approx(10 * constant / 20_002, rel=3e-3)
    remainder = 9 / 3 * math.exp(-2) + 3 * 3 / 2 + 10 * math.log(3) * 5 * math.exp(-1.8)
    assert bounds.adaptive_tree(SOURCE, n_pairs=9) == pytest.approx((4 / 3 + 1 + remainder) / 10)


def test_with_full_support_the_adaptive_bounds_approach_those_of_laplace():
    full, n_pairs = np.full((2, 4), 1 / 8), 10**9
    assert bounds.adaptive_tree(full, n_pairs=n_pairs) == pytest.approx(6 / n_pairs, rel=1e-6, abs=0)
    laplace = bounds.progressive(2, n_pairs=n_pairs, n_symbols=4)
    assert bounds.progressive(source=full, n_pairs=n_pairs) == pytest.approx(laplace, rel=1e-6, abs=0)


def exact_risk(model, n_pairs):
    """The expectation over every sample."""
    cells, risk = list(zip(*np.nonzero(SOURCE), strict=True)), 0.0
    for sample in product(cells, repeat=n_pairs):
        model.fit_pairs(["ab"[node] for node, _ in sample], ["abc"[symbol] for _, symbol in sample])
        predicted = model.predict_proba(["a", "b"])
        divergence = sum(SOURCE[cell] * math.log(2 * SOURCE[cell] / predicted[cell]) for cell in cells)
        risk += math.prod(SOURCE[cell] for cell in sample) * divergence
    return risk


def test_exact_risks_lie_under_the_bounds():
    common, size = (
        {"depth": 1, "alphabet": list("abc"), "estimator": "laplace"},
        {"n_pairs": 4, "n_symbols": 3},
    )
    mixing = common | {"counts": "residual", "split": "theory"}
    assert 0 < exact_risk(FixedTree(**common), 4) < bounds.fixed_tree(2, **size)
    supported = FixedTree(support={"a": "ab", "b": "c"}, **common)
    assert 0 < exact_risk(supported, 4) < bounds.known_support([2, 1], n_pairs=4)
    assert 0 < exact_risk(ProgressiveMixture(**mixing), 4) < bounds.progressive(2, **size)
    assert 0 < exact_risk(GibbsMixture(beta="theory", **mixing), 4) < bounds.gibbs(2, **size)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tree": 3, "n_pairs": 1, "n_symbols": 2}, "n_pairs"),
        ({"tree": 3, "n_pairs": 9}, "give tree and n_symbols"),
        ({"tree": 3, "n_pairs": 9, "source": SOURCE}, "give tree and n_symbols"),
        ({"tree": "abc", "n_pairs": 9, "n_symbols": 2}, "a Tree or its number"),
        ({"n_pairs": 9, "source": 2 * SOURCE}, "sum to 1"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        bounds.gibbs(**arguments)
