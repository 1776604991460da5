from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.counting import windows
from reference.vectors import reverse_complement
from scipy.spatial.distance import jensenshannon

from ctxtree import EntropyKernel


@given(
    st.lists(st.text("ACGT", min_size=5, max_size=30), min_size=2, max_size=5),
    st.sampled_from([[], [1], [1, 2, 3], [2, 4]]),
    st.sampled_from(["pad", "skip"]),
    st.booleans(),
)
def test_it_matches_a_plain_reference(X, lags, start, both):
    counts = [
        Counter(
            cell for strand in [x, reverse_complement(x)][: 1 + both] for cell in windows(strand, lags, start)
        )
        for x in X
    ]
    table = np.array([[of_item[cell] for cell in set().union(*counts)] for of_item in counts])
    expected = np.exp(-3 * np.nan_to_num([[jensenshannon(p, q) ** 2 for q in table] for p in table]))
    kernel = EntropyKernel(lags=lags, start=start, both_strands=both, scale=3, alphabet="dna")
    assert kernel.fit_transform(X) == pytest.approx(expected)
    assert kernel.transform(X[:1]) == pytest.approx(expected[:1])
    assert np.linalg.eigvalsh(kernel(X)).min() > -1e-9
