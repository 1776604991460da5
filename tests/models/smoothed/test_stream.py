import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxtree import SmoothedTree, load, save

cases = st.lists(st.text("abc", min_size=4, max_size=9), min_size=1, max_size=4)


@given(cases, cases, st.integers(0, 3), st.booleans(), st.sampled_from(["pad", "skip"]), st.randoms())
def test_it_predicts_as_a_fit_on_the_same_events(first, later, depth, end, start, random):
    model = SmoothedTree(depth=depth, discount=0.6, alphabet=list("abc"), end=end, start=start)
    stream, rests = model.fit(first).stream(), [iter(case) for case in later]
    turns = [case for case, events in enumerate(later) for _ in events]
    random.shuffle(turns)
    for case in turns:
        stream.update(case, next(rests[case]))
    for case in range(len(later)):
        stream.close(case)
    stream = pickle.loads(pickle.dumps(stream))
    assert stream.predict_proba("new") == pytest.approx(
        model.fit(first + later).predict_proba([""])[0], abs=1e-9
    )
    if not end:
        for symbol in first[0]:
            stream.update("open", symbol)
        expected = model.fit([*first, *later, first[0]]).predict_proba(first[:1])[0]
        assert stream.predict_proba("open") == pytest.approx(expected, abs=1e-9)


def test_it_forgets_in_bounded_memory_and_resumes(tmp_path):
    stream, random, sizes = SmoothedTree(depth=3).stream(half_life=50), np.random.default_rng(0), []
    for at, symbol in enumerate(random.integers(30, size=20_000).tolist()):
        stream.update(at // 10, symbol)
        sizes.append(len(stream._nodes) + len(stream._cases))
    assert max(sizes[10_000:]) < 1.1 * max(sizes[:5000])
    for symbol in "xy" * 500 + "xz" * 100 + "x":
        stream.update("drifting", symbol)
    save(stream, tmp_path / "stream")
    chances = load(tmp_path / "stream").predict_proba("drifting")
    assert chances == pytest.approx(stream.predict_proba("drifting"))
    assert (chances.sum(), stream.symbols_[chances.argmax()]) == (pytest.approx(1), "z")
