"""Each linkage places a new point by its own rule."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ctxtree.cluster.placing import Members

# A wide cluster whose last member is heavy, and a tight one.
POINTS = np.array([[-6.0, 0], [0, 3], [6, 0], [9, 2], [10, 2]])
LABELS = np.array([0, 0, 0, 1, 1])
WEIGHTS = np.array([1.0, 1, 3, 1, 1])
RULES = {
    "single": lambda new, points, weights: cdist(new, points).min(axis=1),
    "complete": lambda new, points, weights: cdist(new, points).max(axis=1),
    "average": lambda new, points, weights: np.average(cdist(new, points), axis=1, weights=weights),
    "ward": lambda new, points, weights: cdist(new, [np.average(points, axis=0, weights=weights)])[:, 0],
}


def placed(new, method):
    members = Members(None, np.arange(len(POINTS)), WEIGHTS, None)
    return members.place(cdist(new, POINTS), cdist(POINTS, POINTS), LABELS, method).tolist()


@pytest.mark.parametrize("method", RULES)
def test_the_nearest_cluster_is_that_of_the_linkage(method):
    new = np.random.default_rng(0).uniform(-8, 12, (300, 2))
    costs = [RULES[method](new, POINTS[cluster == LABELS], WEIGHTS[cluster == LABELS]) for cluster in (0, 1)]
    assert placed(new, method) == np.argmin(costs, axis=0).tolist()


@pytest.mark.parametrize("method", RULES)
def test_a_copy_goes_with_its_member_though_another_cluster_is_nearer(method):
    assert placed(POINTS, method) == LABELS.tolist()
