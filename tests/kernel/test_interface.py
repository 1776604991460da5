import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from ctxtree import (
    ContextTreeKernel,
    Dataset,
    DirichletMixture,
    InputError,
    KernelSum,
    SequenceSet,
    load,
    save,
)

X = ["ACGTACGTACGGT", "ACGTACGAACGTT", "GGGGCCCCGGCCG", "GGCCGGCCCCGGG"]
y = [0, 0, 1, 1]


def test_it_serves_scikit_learn_in_both_ways():
    kernel = ContextTreeKernel(depth=2, epsilon=0.9)
    assert SVC(kernel=kernel, C=100).fit(X, y).predict(X).tolist() == y
    assert not hasattr(kernel, "alphabet_")
    pipeline = make_pipeline(kernel, SVC(kernel="precomputed", C=100))
    assert GridSearchCV(pipeline, {"contexttreekernel__depth": [0, 1]}, cv=2).fit(X, y).best_score_ == 1


def test_transform_has_a_row_for_each_new_sequence():
    kernel = ContextTreeKernel()
    with pytest.raises(NotFittedError):
        kernel.transform(X)
    assert kernel.fit(X).transform(X[:1]) == pytest.approx(kernel(X)[:1])


def test_an_alphabet_is_never_learned_in_passing():
    texts = ["the cat sat", "the dog ran"]
    with pytest.raises(InputError, match="alphabet="):
        ContextTreeKernel()(texts, texts)
    fitted = ContextTreeKernel().fit(texts)
    assert fitted(["a zebra!"], texts) == pytest.approx(fitted.transform(["a zebra!"]))


def test_short_items_have_a_log_kernel_but_no_cosine():
    kernel = ContextTreeKernel()
    assert kernel.log_kernel(["", "ACG"], X[:1])[0] == kernel.log_kernel(["ACG"], X[:1])[0]
    assert kernel.log_kernel([""], ["ACG"])[0, 0] == pytest.approx(0, abs=1e-15)
    with pytest.raises(InputError, match=r"Y\[1\] has no position to count.*start='pad'"):
        kernel(X, [X[0], "ACG"])
    with pytest.raises(InputError, match="record 'blank'"):
        kernel.fit_transform(Dataset(ids=["a", "blank"], sequences=[X[0], ""]))


@pytest.mark.parametrize(
    "setting",
    [
        {"depth": -1},
        {"depth": 2.5},
        {"depth": 65},
        {"sigma": 0},
        {"sigma": float("nan")},
        {"epsilon": 1.01},
        {"prior": 0},
        {"prior": [1, 2]},
        {"prior": [1, 1, 1, -1]},
        {"prior": "file.comp"},
        {"start": "wrap"},
        {"lags": [2, 1]},
        {"lags": 3},
        {"groups": "murphy10"},
        {"groups": ["AC", "CG"]},
        {"region": 50},
        {"both_strands": "yes"},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        ContextTreeKernel(**setting).fit(X)


def test_lags_choose_the_context():
    gapped = ContextTreeKernel(lags=[2], epsilon=0.7).log_kernel(X)
    woven = [SequenceSet([x[::2], x[1::2]]) for x in X]
    assert gapped == pytest.approx(ContextTreeKernel(depth=1, epsilon=0.7).log_kernel(woven))


def test_groups_merge_symbols_and_add_their_priors():
    renamed = [x.replace("G", "A").replace("T", "C") for x in X]
    grouped = ContextTreeKernel(depth=2, groups=["AG", "CT"], prior=[1, 2, 3, 4])
    assert grouped(X) == pytest.approx(ContextTreeKernel(depth=2, alphabet=list("AC"), prior=[4, 6])(renamed))


def test_character_classes():
    kernel = ContextTreeKernel(depth=2, groups="classes")
    cosines = kernel.fit_transform(["Abc, 12 de.", "Xyz, 90 pq.", "abc; 12 DE!"])
    assert cosines[0, 1] == pytest.approx(1)
    assert cosines[0, 2] < 0.99


def test_both_strands_count_the_reverse_complement():
    with_gaps = ["AAC-GTNGGTA", "CCGATTAGC"]
    by_hand = [SequenceSet([x, x[::-1].translate(str.maketrans("ACGT", "TGCA"))]) for x in with_gaps]
    kernel = ContextTreeKernel(depth=2, epsilon=0.8, start="pad")
    assert clone(kernel).set_params(both_strands=True).log_kernel(with_gaps) == pytest.approx(
        kernel.log_kernel(by_hand)
    )


@pytest.mark.parametrize("region", [(0, 8), (-7, None), (2, -2)])
def test_a_region_is_a_slice_that_ignores_gaps(region):
    expected = ContextTreeKernel(depth=1)([x[slice(*region)] for x in X])
    assert ContextTreeKernel(depth=1, region=region)([f"--{x}-" for x in X]) == pytest.approx(expected)


def test_combinations(tmp_path):
    a, b = ContextTreeKernel(depth=1), ContextTreeKernel(lags=[3], epsilon=1, alphabet="dna")
    combined = (a + 3 * b) * a**5
    expected = (a(X) + 3 * b(X)) / 4 * a(X) ** 5
    assert combined.fit_transform(X) == pytest.approx(expected)
    assert np.linalg.eigvalsh(expected).min() > 0
    logs = combined.log_kernel(X)
    assert np.exp(logs - (np.diag(logs) + np.diag(logs)[:, None]) / 2) == pytest.approx(expected)
    assert sum([a, b])(X) == pytest.approx((a(X) + b(X)) / 2)
    save(combined, tmp_path / "kernel")
    for copy in load(tmp_path / "kernel"), pickle.loads(pickle.dumps(combined)), clone(combined).fit(X):
        assert np.array_equal(copy.transform(X), combined.transform(X))


def test_combinations_refuse_what_would_not_be_a_kernel():
    a = ContextTreeKernel(alphabet="dna")
    with pytest.raises(InputError, match="positive definite"):
        a**0.5
    with pytest.raises(InputError, match="weight"):
        -1 * a
    with pytest.raises(InputError, match="share one alphabet"):
        KernelSum([a, ContextTreeKernel(alphabet="letters")]).fit(X)


COMP = """Order = T G C A
NumDistr= 2
Mixture= 1
Alpha= 10 1 2 3 4
Mixture= 3
Alpha= 2 .5 .5 .5 .5
""".replace("\n", "\r\n")


def test_a_comp_file_is_matched_to_the_alphabet_by_name(tmp_path):
    (tmp_path / "bases.comp").write_bytes(COMP.encode("utf-8-sig"))
    kernel = ContextTreeKernel(prior=DirichletMixture.read(tmp_path / "bases.comp")).fit(X)
    by_hand = DirichletMixture([0.25, 0.75], [[4, 3, 2, 1], [0.5] * 4])
    assert np.array_equal(kernel(X), ContextTreeKernel(prior=by_hand)(X))
    save(kernel, tmp_path / "kernel")
    assert load(tmp_path / "kernel").prior == kernel.prior
    with pytest.raises(InputError, match="no parameter for 'D'"):
        kernel.set_params(alphabet="protein").fit(X)


@pytest.mark.parametrize(
    ("text", "message"),
    [(COMP.replace("10 1", "1"), "line 4.*sum"), (COMP[:60], "cut short"), (">a\nACGT", "no Alpha= line")],
)
def test_a_bad_comp_file_is_refused(tmp_path, text, message):
    (tmp_path / "bad.comp").write_bytes(text.encode())
    with pytest.raises(InputError, match=message):
        DirichletMixture.read(tmp_path / "bad.comp")


def test_a_background_prior_follows_the_frequencies():
    prior = DirichletMixture.from_background(["A" * 699 + "C" * 299], strength=10)
    assert prior.alphas[0] == pytest.approx([6.995, 2.995, 0.005, 0.005])


def test_a_planted_mixture_is_recovered():
    random = np.random.default_rng(0)
    alphas = np.array([[8, 1, 1, 2], [0.5, 0.5, 6, 3]])
    sources = [random.dirichlet(alphas[int(k)]) for k in random.random(600) < 0.3]
    sequences = ["".join(random.choice(list("ACGT"), 60, p=source)) for source in sources]
    fitted = DirichletMixture.fit(sequences, n_components=2, depth=0)
    assert fitted.weights == pytest.approx([0.7, 0.3], abs=0.05)
    assert fitted.alphas == pytest.approx(alphas, rel=0.25)
