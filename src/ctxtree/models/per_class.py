"""One model for each class."""

import math

import numpy as np
from sklearn.base import clone

from ctxtree._support import progress
from ctxtree._support.arrays import Indices, bounds_of, gather_runs
from ctxtree._support.threads import map_threads
from ctxtree.counting.windows import Windows, refuse_short, windows_of
from ctxtree.data.alphabet import Encoded
from ctxtree.data.settling import fit_alphabet
from ctxtree.models.base import TreeModel, note_depth
from ctxtree.models.depth import deepest_candidate, windows_by_content

_DEPTH_CLASSES = 16  # enough to choose a depth on


def fit_class_models(
    items: Encoded, classes: Indices, model: TreeModel, n_jobs: int | None = -1
) -> list[TreeModel]:
    """A fitted copy of `model` for each class from 0 to `classes.max()`.

    They share one alphabet and one depth, so that they score the same positions.
    """
    model._check_settings()
    items = fit_alphabet(items, end=model.end)
    bounds = bounds_of(np.bincount(classes))
    members = np.split(np.argsort(classes, kind="stable"), bounds[1:-1])
    windows = windows_of(items, _shared_depth(model, items, members), model.start)
    refuse_short(items, np.diff(windows.item_bounds), model.start)

    def fit(class_items: Indices) -> TreeModel:
        estimator: TreeModel = clone(model)
        return estimator._fit_windows(items.alphabet, _part(windows, class_items), ordered=False)

    with progress.task("Fitting", len(members)) as advance:
        models = []
        for fitted in map_threads(fit, members, n_jobs):
            models.append(fitted)
            advance(1)
    model._compete_equally(models)
    return models


def _shared_depth(model: TreeModel, items: Encoded, members: list[Indices]) -> int:
    given = model._given_depth()
    if given is not None:
        return given
    deepest = deepest_candidate(items, model.start)
    step = math.ceil(len(members) / _DEPTH_CLASSES)
    parts = [windows_by_content(items.take(chosen), deepest, model.start) for chosen in members[::step]]
    groups = [part for part in parts if len(part)]
    depth = model._choose_shared_depth(items.alphabet, groups) if groups else 0
    note_depth(depth, deepest)
    return depth


def _part(windows: Windows, items: Indices) -> Windows:
    return windows.take(gather_runs(windows.item_bounds, items)[0])
