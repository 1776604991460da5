"""The timing distance, and the probe for a time axis, on simulated life courses."""

import numpy as np
import pytest
from reference.timing import timing_distance
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

from ctxtree import SequenceSet
from ctxtree.cluster.cuts import best_cut, cut
from ctxtree.data.alphabet import gathered
from ctxtree.data.settling import fit_alphabet
from ctxtree.distances.metric import Reading
from ctxtree.distances.scaling import scaled_points
from ctxtree.distances.timing import Timing, TimingMetric, share_a_time_axis
from ctxtree.errors import InputError
from ctxtree.tiles.runner import matrix


def careers(n=90, length=48):
    """Three kinds with the same spells, which differ only in when the one of U comes."""
    random = np.random.default_rng(0)
    kinds = np.arange(n) % 3
    starts = (length * (0.1 + 0.25 * kinds + random.uniform(-0.04, 0.04, n))).astype(int)
    return [("E" * start + "U" * (length // 5)).ljust(length, "E") for start in starts], kinds


def random_spells(seed, n, length, n_states, stay=0.9):
    random = np.random.default_rng(seed)
    changes = np.cumsum(random.random((n, length)) > stay, axis=1)
    return np.take_along_axis(random.integers(n_states, size=(n, length + 1)), changes, axis=1).tolist()


def distances(X, block_size=512):
    return matrix(Timing(block_size), fit_alphabet(X), None, 1)


def ward(square):
    return linkage(squareform(square), "ward")


def has_axis(X):
    return share_a_time_axis(gathered(X), fit_alphabet(X).alphabet)


@pytest.mark.parametrize("n_states", [3, 500])
@pytest.mark.parametrize("block_size", [5, 512])
def test_distances_are_those_of_the_reference(n_states, block_size):
    lengths = [1, 2, 7, 16, 16, 17, 25, 30, 40, 40, 40, 40]
    courses = [course[:n] for course, n in zip(random_spells(0, 12, 40, n_states, 0.6), lengths, strict=True)]
    X = list(courses)
    X[-1] = SequenceSet([[], courses[-1][1:10], [], [], courses[-1][13:]])
    courses[-1] = [None, *courses[-1][1:10], None, None, None, *courses[-1][13:]]
    expected = np.array([[timing_distance(one, other) for other in courses] for one in courses])
    found = distances(X, block_size)
    assert found == pytest.approx(expected, abs=1e-5)
    assert not found.diagonal().any()


def test_when_a_state_occurs_parts_the_clusters():
    X, kinds = careers()
    square = distances(X)
    assert best_cut(ward(square), square, None, np.random.default_rng(0)).n_clusters == 3
    assert adjusted_rand_score(kinds, cut(ward(square), 3)) == 1


def test_courses_that_end_early_go_with_their_kind():
    X, kinds = careers()
    X[::2] = [course[:36] for course in X[::2]]
    assert adjusted_rand_score(kinds, cut(ward(distances(X)), 3)) == 1


def test_the_length_of_a_step_does_not_matter():
    X, _ = careers(9, 24)
    by_the_minute = ["".join(state * 64 for state in course) for course in X]
    assert distances(by_the_minute) == pytest.approx(distances(X))


@pytest.mark.parametrize("seed", range(2))
def test_random_spells_get_one_cluster(seed):
    square = distances(random_spells(seed, 150, 72, 5))
    assert best_cut(ward(square), square, None, np.random.default_rng(0)).n_clusters == 1


def test_an_empty_course_is_refused():
    with pytest.raises(InputError, match=r"X\[1\]"):
        TimingMetric().refuse_short(Reading(), fit_alphabet(["EEUU", ""]))


def test_points_keep_the_distances():
    X = random_spells(0, 500, 30, 4)
    points = scaled_points(Timing(), fit_alphabet(X), np.random.default_rng(0), 1)
    assert pdist(points) == pytest.approx(squareform(distances(X)), abs=0.05)


def test_life_courses_share_a_time_axis():
    X, _ = careers()
    assert has_axis(X)
    assert has_axis([[state * 3 for state in course] for course in X])
    assert has_axis([course[: 12 + at % 37] for at, course in enumerate(X)])
    assert has_axis(random_spells(0, 50, 1440, 30, 0.985))


def test_other_sequences_share_none():
    random = np.random.default_rng(0)
    assert not has_axis(["".join(random.choice(list("ACGT"), 40)) for _ in range(100)])
    assert not has_axis([f"AA{number:06d}" for number in range(500)])
    assert not has_axis([f"{number:012d}" for number in random.integers(10**5, size=200)])
    assert not has_axis(random_spells(0, 20, 2000, 4))  # too many spells for any one to matter
    assert not has_axis([log[: random.geometric(0.1)] for log in random_spells(0, 300, 100, 6, 0.7)])
    assert not has_axis(["", "E"])
    assert not has_axis(["EEEE"])
