"""Enumeration checks the recursion, and the recursion checks the fast code."""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import GOLDEN
from reference.kernel import by_enumeration, by_recursion, item_counts, joint_counts, log_kernel_and_cosine

from ctxtree import ContextTreeKernel, DirichletMixture, SequenceSet
from ctxtree.kernel.pair_loop.log_functions import log_rising_each, logaddexp_each
from ctxtree.kernel.pair_loop.low_rank import MOST_RANK, REACHES, low_rank_of

SIGMAS = st.sampled_from([None, 0.01, 0.3, 2.0, 7.0, 50.0, 1000.0])
EPSILONS = st.sampled_from([0.0, 1e-200, 0.05, 0.5, 0.999, 1.0])
PARAMETERS = st.sampled_from([1e-6, 1e-3, 0.1, 0.5, 1.0, 10.0])
STARTS = st.sampled_from(["skip", "pad"])


def mixtures(size):
    rows = PARAMETERS.map(lambda b: [b] * size) | st.lists(PARAMETERS, min_size=size, max_size=size)
    components = st.tuples(st.sampled_from([1e-3, 0.3, 1.0]), rows.map(lambda row: dict(enumerate(row))))
    return st.lists(components, min_size=1, max_size=3)


def as_prior(mixture):
    return DirichletMixture([weight for weight, _ in mixture], [list(b.values()) for _, b in mixture])


def assert_matches_reference(items, mixture, start="skip", **setting):
    """Every entry among these items, each a list of sequences."""
    kernel = ContextTreeKernel(prior=as_prior(mixture), alphabet=list(mixture[0][1]), start=start, **setting)
    tables = [item_counts(item, setting["depth"], start) for item in items]
    expected = np.empty((2, len(items), len(items)))
    for i, j in zip(*np.triu_indices(len(items)), strict=True):
        values = log_kernel_and_cosine(tables[i], tables[j], mixture=mixture, **setting)
        expected[:, i, j] = expected[:, j, i] = values
    X = [SequenceSet(item) for item in items]
    assert kernel.log_kernel(X) == pytest.approx(expected[0], rel=1e-9, abs=1e-9)
    assert kernel.log_kernel(X[:1], X) == pytest.approx(expected[0, :1], rel=1e-9, abs=1e-9)
    if kept := [at for at, table in enumerate(tables) if table]:
        X, cosines = [X[at] for at in kept], expected[1][np.ix_(kept, kept)]
        assert kernel(X, X[-1:]) == pytest.approx(cosines[:, -1:], rel=0, abs=1e-9)
        assert kernel.fit_transform(X) == pytest.approx(cosines, rel=0, abs=1e-9)
        assert kernel.transform(X[::-1]) == pytest.approx(cosines[::-1], rel=0, abs=1e-9)


@settings(max_examples=25)
@given(st.data(), st.sampled_from([(2, 0), (2, 3), (3, 2)]), SIGMAS, EPSILONS, STARTS)
def test_recursion_equals_enumeration(data, shape, sigma, epsilon, start):
    size, depth = shape
    pair = [data.draw(st.lists(st.integers(0, size - 1), max_size=12)) for _ in range(2)]
    arguments = joint_counts([item_counts([x], depth, start) for x in pair], sigma), depth, epsilon
    mixture = data.draw(mixtures(size))
    assert abs(by_recursion(*arguments, mixture) / by_enumeration(*arguments, mixture) - 1) < 1e-30


@settings(max_examples=120)
@given(st.data(), st.sampled_from([2, 3, 20]), st.integers(0, 5), SIGMAS, EPSILONS, STARTS)
def test_fast_code_equals_recursion(data, size, depth, sigma, epsilon, start):
    sequences = st.lists(st.integers(0, 1) | st.integers(0, size - 1), max_size=25)
    items = data.draw(st.lists(st.lists(sequences, min_size=1, max_size=2), min_size=1, max_size=3))
    assert_matches_reference(
        items, data.draw(mixtures(size)), start, depth=depth, sigma=sigma, epsilon=epsilon
    )


@pytest.mark.parametrize("case", GOLDEN["kernel"])
def test_golden_values(case):
    kernel = ContextTreeKernel(
        alphabet=list(case["alphabet"]), **{key: case[key] for key in ("depth", "sigma", "epsilon", "prior")}
    )
    assert kernel.log_kernel([case["x"]], [case["y"]])[0, 0] == pytest.approx(case["log_kernel"], rel=1e-12)


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ({"start": "pad"}, -6.048692635409123),
        ({"prior": DirichletMixture([0.3, 0.7], [[0.5, 1, 2], [3, 0.2, 0.2]])}, -6.892235157768231),
    ],
)
def test_padded_and_mixed_values(setting, expected):
    kernel = ContextTreeKernel(depth=2, epsilon=0.3, alphabet=list("abc"), **setting)
    assert kernel.log_kernel(["aabacbacc"], ["cabbacab"])[0, 0] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("sigma", "b"), [(None, 1e-6), (1000.0, 0.5)])
def test_long_sequences_whose_log_gammas_cancel(sigma, b):
    x, y = np.random.default_rng(0).integers(0, 2, (2, 150_000)).tolist()
    mixture = [(1, {0: b, 1: b})]
    assert_matches_reference([[x], [y], [[0] * 150_000]], mixture, depth=1, sigma=sigma, epsilon=0.5)


def test_a_large_vocabulary_with_windows_wider_than_a_word():
    words = np.random.default_rng(0).integers(0, 100_000, 30).tolist()
    mixture = [(1, dict.fromkeys(range(100_000), 10.0))]
    assert_matches_reference([[words], [words[10:] + words[:15]]], mixture, depth=6, sigma=None, epsilon=0.9)


def test_more_distinct_parameters_than_get_polynomials():
    mixture = [(1, dict(enumerate(np.linspace(0.01, 2, 1500))))]
    assert_matches_reference([[[1, 2, 1, 1499, 2]], [[2, 1, 1499]]], mixture, depth=1, sigma=2.0, epsilon=0.5)


@pytest.mark.parametrize(("sigma", "prior"), [(2.0, 0.5), (5.0, 1e-4), (50.0, 1e-6), (None, 0.5)])
def test_values_do_not_depend_on_batch_or_threads(sigma, prior):
    random = np.random.default_rng(1)
    X = [
        "".join(random.choice(list("ACGT"), random.integers(1, 90), p=[0.6, 0.2, 0.15, 0.05]))
        for _ in range(400)
    ]
    kernel = ContextTreeKernel(sigma=sigma, prior=prior, epsilon=0.7, start="pad")
    gram = kernel.fit_transform(X)
    assert np.array_equal(gram, gram.T)
    assert np.linalg.eigvalsh(gram).min() > -1e-10
    assert np.array_equal(gram, kernel.set_params(n_jobs=1).fit_transform(X))
    for i, j in random.integers(0, len(X), (15, 2)):
        assert kernel([X[i]], [X[j]])[0, 0] == pytest.approx(gram[i, j], rel=1e-10)
    assert kernel.transform(X[5:200]) == pytest.approx(gram[5:200], rel=1e-10)


@pytest.mark.parametrize("epsilon", [0.6, 1.0])
@pytest.mark.parametrize("prior", [0.5, DirichletMixture([1, 2], [[0.5, 1, 2, 1], [3, 0.2, 0.2, 0.5]])])
def test_packed_subtrees_equal_sweeps(epsilon, prior, monkeypatch):
    """Only log-free nodes are packed, so logarithms are always swept. Long items overflow a pack."""
    random = np.random.default_rng(2)
    X = ["".join(random.choice(list("ACGT"), length)) for length in [30_000, 20_000, *range(20, 120)]]
    kernel = ContextTreeKernel(depth=9, epsilon=epsilon, prior=prior, start="pad")
    cases = (X,), (X[:2],), (X[::-1], X[:60])
    packed = [kernel.log_kernel(*case) for case in cases]
    monkeypatch.setattr("ctxtree.kernel.pair_loop.terms._LARGEST_LOG", -1)
    errors = [np.abs(kernel.log_kernel(*case) - logs).max() for case, logs in zip(cases, packed, strict=True)]
    assert 0 < max(errors) < 1e-10  # with no error at all, one path would have run twice


@pytest.mark.parametrize(
    ("setting", "shortest"),
    [
        ({}, 20),
        ({"epsilon": 0.9, "start": "pad", "sigma": 0.3}, 1),
        ({"epsilon": 1.0, "depth": 1}, 30),
        ({"epsilon": 0.9, "sigma": 2.0, "prior": 0.01}, 60),
        (
            {
                "epsilon": 0.9,
                "prior": DirichletMixture([1, 2, 3], np.geomspace(2e-3, 4, 36).reshape(12, 3).T),
            },
            20,
        ),
    ],
)
def test_dense_nodes_equal_sweeps(setting, shortest, monkeypatch):
    """Two blocks, the second no whole number of bands."""
    random = np.random.default_rng(3)
    X = ["".join(random.choice(list("BDEFHIJKLMOP"), n)) for n in random.integers(shortest, 200, 341)]
    kernel = ContextTreeKernel(**{"depth": 3, "alphabet": list("BDEFHIJKLMOP")} | setting)
    dense = kernel.log_kernel(X)
    monkeypatch.setattr("ctxtree.kernel.pair_loop.walk.FEWEST_ITEMS", 1000)
    assert 0 < np.abs(kernel.log_kernel(X) - dense).max() < 2e-11  # with no error, one path ran twice


@pytest.mark.parametrize("b", [1e-6, 1e-3, 0.5, 10.0, 1e4])
def test_every_accepted_low_rank_fit_holds_between_its_checks(b):
    low, random = low_rank_of(np.array([[b, b]]), 2.0), np.random.default_rng(4)
    assert b < 1e-3 or low.ranks[0, 8] <= 5
    for reach, rank, fit in zip(REACHES, low.ranks[0], low.fits[0], strict=True):
        for p, q in random.uniform(0, reach, (10 * (rank <= MOST_RANK), 2)):
            with mpmath.workdps(30):
                gp, gq, both = (mpmath.rf(b, t) / mpmath.mpf(b + 1) ** t for t in (p, q, mpmath.mpf(p) + q))
            left, right = (np.polynomial.polynomial.polyval(t - reach / 2, fit[:rank, 1:].T) for t in (p, q))
            found = 1 + p * gp * q * gq * (fit[:rank, 0] * left * right).sum()
            assert abs(found * both / (gp * gq) - 1) < 4e-12 * (p + q) + 1e-15


def test_copies_are_compared_once_and_sets_are_not_taken_for_copies():
    X = ["ACGTACGGT", "GGCATCGA", "ACGTACGGT", SequenceSet(["ACGT", "ACGGT"]), "GGCATCGA"] * 20
    kernel = ContextTreeKernel(depth=2)
    gram = kernel.fit_transform(X)
    assert gram == pytest.approx(kernel.transform(X), abs=1e-12)
    assert gram[0, 2] == 1 > gram[0, 3]


def test_sorting_by_length_leaves_every_item_in_its_place():
    random = np.random.default_rng(5)
    X = ["".join(random.choice(list("ACGT"), n)) for n in random.integers(10, 80, 300)]
    kernel = ContextTreeKernel(depth=2)
    assert kernel.fit_transform(X) == pytest.approx(kernel.transform(X), abs=1e-11)


@pytest.mark.parametrize("sigma", [0.2, 2.0])
def test_dense_nodes_of_a_mixture_equal_the_recursion(sigma):
    """At the lower sigma the root's totals have a low-rank fit too. Most entries come from the table."""
    random = np.random.default_rng(6)
    X = [random.integers(0, 8, n).tolist() for n in random.integers(40, 120, 140)]
    mixture = [(0.3, dict(enumerate(np.geomspace(0.02, 2, 8)))), (0.7, dict.fromkeys(range(8), 0.01))]
    setting = {"depth": 3, "sigma": sigma, "epsilon": 0.5}
    gram = ContextTreeKernel(prior=as_prior(mixture), alphabet=list(range(8)), **setting)(X[:70], X[70:])
    for i, j in random.integers(0, 70, (3, 2)):
        pair = (item_counts([X[at]], 3, "skip") for at in (i, 70 + j))
        assert gram[i, j] == pytest.approx(
            log_kernel_and_cosine(*pair, mixture=mixture, **setting)[1], abs=1e-11
        )


def test_an_empty_item_has_no_mass_to_overflow():
    random = np.random.default_rng(7)
    X = ["", "".join(random.choice(list("ACGT"), 3000))]
    with np.errstate(over="raise"):
        logs = ContextTreeKernel(depth=8, sigma=500, epsilon=1, prior=10).log_kernel(X)
    assert logs[0, 0] == pytest.approx(0)


def test_lane_functions_hold_their_accuracy():
    b, t = (grid.ravel() for grid in np.meshgrid(np.logspace(-30, 12, 22), np.logspace(-10, 9, 20)))
    with mpmath.workdps(60):
        exact = [
            float(mpmath.loggamma(x + y) - mpmath.loggamma(x) - y * mpmath.log(x + 1))
            for x, y in zip(map(mpmath.mpf, b), map(mpmath.mpf, t), strict=True)
        ]
    assert (np.abs(log_rising_each(b, t) - exact) <= 1e-15 * (np.abs(exact) + 4 * t) + 1e-17).all()
    gaps = np.linspace(-90, 90, 1001)
    assert logaddexp_each(gaps, np.zeros(1001)) == pytest.approx(np.logaddexp(gaps, 0), rel=1e-15, abs=1e-30)
    assert logaddexp_each(np.zeros(1), np.zeros(1))[0] == pytest.approx(math.log(2), rel=1e-15)


def test_the_worked_example_of_the_docs():
    kernel = ContextTreeKernel(depth=1, sigma=None, epsilon=0.5, prior=1, alphabet=list("ab"))
    assert np.exp(kernel.log_kernel(["aab"], ["abb"])).item() == pytest.approx(11 / 240)
