"""The quick spelling of many floats is that of `repr`."""

import numpy as np
import pytest

from ctxtree.io.writing.floats import reprs

RANDOM = np.random.default_rng(0)
N = 30_000
ROUND = np.concatenate([10.0 ** np.arange(-307, 308), 2.0 ** np.arange(-1074, 1023)])
KINDS = {
    "any bits": np.frombuffer(RANDOM.bytes(8 * N)),
    "every layout": RANDOM.normal(size=N) * 10.0 ** RANDOM.integers(-8, 19, N),
    "near one": 1 - RANDOM.random(N) * 10.0 ** RANDOM.integers(-16, 0, N),
    "ties": RANDOM.integers(2**20, size=N) / 2.0 ** RANDOM.integers(30, size=N),
    "short": RANDOM.normal(size=N).round(3),
    "round": np.concatenate([ROUND, np.nextafter(ROUND, 0), np.nextafter(ROUND, np.inf)]),
    "special": np.tile([0.0, -0.0, np.nan, np.inf, -np.inf], 100),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_the_text_is_that_of_repr(kind):
    assert reprs(KINDS[kind]) == list(map(repr, KINDS[kind].tolist()))
