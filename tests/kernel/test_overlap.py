import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.kernel import item_counts

from ctxtree import InputError, TreeOverlapKernel


def by_dictionaries(X, context, start, prior):
    tables = [item_counts([x], context, start) for x in X]
    vectors = [
        {(s, y): math.log1p(n / prior) for s in table for y, n in table[s].items()} for table in tables
    ]
    cells = list({cell for vector in vectors for cell in vector})
    rows = np.array([[vector.get(cell, 0) for cell in cells] for vector in vectors])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows @ rows.T


@given(
    st.lists(st.text("abc", min_size=4, max_size=30), min_size=1, max_size=12),
    st.sampled_from([(), (1,), (1, 2, 3), (1, 3)]),
    st.sampled_from(["skip", "pad"]),
    st.sampled_from([1e-6, 1.0, 100.0]),
)
def test_it_equals_dictionaries(X, lags, start, prior):
    kernel = TreeOverlapKernel(lags=lags, start=start, prior=prior, alphabet=list("abc"))
    assert kernel(X) == pytest.approx(by_dictionaries(X, lags, start, prior), abs=1e-12)


def test_blocks_with_common_and_rare_cells():
    random = np.random.default_rng(0)
    X = ["".join(random.choice(list("ACGT"), random.integers(6, 120))) for _ in range(301)]
    expected = by_dictionaries(X, 5, "pad", 0.5)
    kernel = TreeOverlapKernel(depth=5, prior=0.5, start="pad")
    assert np.abs(kernel.fit_transform(X) - expected).max() < 1e-12
    assert np.abs(kernel.transform(X[:37]) - expected[:37]).max() < 1e-12


@pytest.mark.parametrize("alphabet", ["chars", "bytes"])
def test_words_are_runs_between_white_space(alphabet):
    X = ["the cat  sat on\nthe mat ", " the dog sat on the cat", "tac eht"]
    kernel = TreeOverlapKernel(depth=1, words=True, start="pad", alphabet=alphabet)
    assert kernel.fit_transform(X) == pytest.approx(by_dictionaries([x.split() for x in X], 1, "pad", 1e-6))
    with pytest.raises(InputError, match=r"X\[0\] has no position"):
        kernel.transform(["  "])
