"""By default an estimator takes `end` from the data, as its command does."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone

import ctxtree
from ctxtree import Dataset, InputError

CASES = [["open", "pay"], ["open", "pay", "pay", "close"], ["open", "close"], ["open", "open", "pay"]] * 3
PLAIN = Dataset([f"c{number}" for number in range(len(CASES))], CASES)
LOG = replace(PLAIN, end=True)


@pytest.mark.parametrize(
    "estimator",
    [
        ctxtree.SmoothedTree(depth=1),
        ctxtree.CTW(depth=1),
        ctxtree.SelectedTree(depth=1),
        ctxtree.GibbsMixture(depth=1),
        ctxtree.ProgressiveMixture(depth=1),
        ctxtree.FixedTree(contexts=[["open"]]),
        ctxtree.ContextTreeKernel(depth=1),
        ctxtree.TreeOverlapKernel(depth=1),
        ctxtree.EntropyKernel(depth=1),
        ctxtree.ContextVectorizer(),
        ctxtree.SequenceIndex(n_jobs=1),
        ctxtree.SequenceClassifier(model=ctxtree.SmoothedTree(depth=1), n_jobs=1),
        ctxtree.SequenceRegressor(kernel=ctxtree.ContextTreeKernel(depth=1), n_jobs=1),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_log_brings_its_end(estimator, tmp_path):
    y = [0, 1] * 6
    ctxtree.save(clone(estimator).fit(LOG, y), tmp_path / "model")
    assert ctxtree.load(tmp_path / "model").alphabet_.end
    assert not clone(estimator).fit(PLAIN, y).alphabet_.end
    assert not clone(estimator).set_params(end=False).fit(LOG, y).alphabet_.end
    with pytest.raises(InputError, match="end"):
        clone(estimator).set_params(end="yes").fit(LOG, y)


def test_a_fit_keeps_what_it_settled():
    model = ctxtree.SmoothedTree(depth=1).fit(LOG)
    assert model.score(PLAIN) == model.score(LOG)
    assert model.partial_fit(CASES).alphabet_.end
    with pytest.raises(InputError, match="continued"):
        model.partial_fit(CASES, continued=True)
    assert not ctxtree.SmoothedTree(depth=1).fit(PLAIN).partial_fit(LOG).alphabet_.end


def test_distances_count_ends_where_the_metric_can():
    distances = ctxtree.pairwise_distances
    ended = distances(CASES, metric="centred", model=ctxtree.SmoothedTree(end=True))
    assert np.array_equal(distances(LOG, metric="centred"), ended)
    assert not np.array_equal(distances(PLAIN, metric="centred"), ended)
    assert np.array_equal(distances(LOG, metric="timing"), distances(PLAIN, metric="timing"))
    clustering = ctxtree.SequenceClustering(n_clusters=2, n_jobs=1)
    by_default = clone(clustering).fit(LOG).linkage_
    assert np.array_equal(by_default, clustering.set_params(end=True).fit(CASES).linkage_)
