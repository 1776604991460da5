"""One model for each class, and the likelihood of every item under every model."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from sklearn.base import clone

from ctxtree import progress
from ctxtree.alphabet import fit_alphabet
from ctxtree.arrays import Floats, Indices, bounds_of, gather_runs
from ctxtree.counting.windows import Windows, counted_positions, refuse_short, windows_of
from ctxtree.encoded import Encoded
from ctxtree.limits import require_memory
from ctxtree.models.base import TreeModel
from ctxtree.models.depth import deepest_candidate
from ctxtree.models.item_index import ItemIndex
from ctxtree.models.smoothed import SmoothedTree
from ctxtree.pairwise.tiles import block_spans
from ctxtree.threads import map_threads

_DEPTH_CLASSES = 16  # enough to choose a depth on
_INDEXED_MODELS = 8  # with fewer, indexing the items costs more than it saves
_BLOCK_ITEMS = 1024
_MODELS_IN_A_JOB = 16


def fit_class_models(
    items: Encoded, classes: Indices, model: TreeModel | None = None, n_jobs: int | None = -1
) -> list[TreeModel]:
    """A fitted copy of `model` (None: a SmoothedTree) for each class from 0 to `classes.max()`.

    They share one alphabet and one depth, so that they score the same positions.
    """
    model = SmoothedTree() if model is None else model
    model._check_settings()
    items = fit_alphabet(items, end=model.end)
    order, bounds = np.argsort(classes, kind="stable"), bounds_of(np.bincount(classes))
    members = np.split(order, bounds[1:-1])
    windows = windows_of(items, _shared_depth(model, items, members), model.start)
    refuse_short(items, np.diff(windows.item_bounds), model.start)

    def fit(own: Indices) -> TreeModel:
        return cast(TreeModel, clone(model)._fit_windows(items.alphabet, _part(windows, own), ordered=False))

    with progress.task("Fitting", len(members)) as advance:
        models = []
        for fitted in map_threads(fit, members, n_jobs):
            models.append(fitted)
            advance(1)
    if isinstance(model, SmoothedTree):
        SmoothedTree._share_discounts(cast(list[SmoothedTree], models))
    return models


def class_log_likelihoods(models: Sequence[TreeModel], items: Encoded, n_jobs: int | None = -1) -> Floats:
    """The (items, models) log-probabilities, for models from `fit_class_models`."""
    first = models[0]
    items = first._encode(items)
    refuse_short(items, counted_positions(items, first.depth_, first.start_), first.start_)
    shape = len(items), len(models)
    require_memory(8 * shape[0] * shape[1], f"a table of {shape[0]:,} by {shape[1]:,}", "use fewer items")
    result = np.empty(shape)
    smoothed = [model for model in models if isinstance(model, SmoothedTree)]
    indexed = len(smoothed) == len(models) >= _INDEXED_MODELS

    def prepare(span: tuple[int, int]) -> tuple[slice, Encoded | ItemIndex]:
        block = items.slice(*span)
        if indexed and len(block) > 1:
            return slice(*span), ItemIndex.of(windows_of(block, first.depth_, first.start_))
        return slice(*span), block

    def score(job: tuple[slice, Encoded | ItemIndex, range]) -> int:
        rows, block, columns = job
        for column in columns:
            if isinstance(block, ItemIndex):
                result[rows, column] = block.log_likelihoods(smoothed[column]._back_off)
            else:
                result[rows, column] = models[column]._score_items(block)[0]
        return len(result[rows]) * len(columns)

    step = _MODELS_IN_A_JOB if indexed else 1
    batches = [range(len(models))[at : at + step] for at in range(0, len(models), step)]
    blocks = map_threads(prepare, block_spans(items, _BLOCK_ITEMS), n_jobs)
    with progress.task("Scoring", result.size) as advance:
        for done in map_threads(score, ((*block, batch) for block in blocks for batch in batches), n_jobs):
            advance(done)
    return result


def _shared_depth(model: TreeModel, items: Encoded, members: list[Indices]) -> int:
    if (given := model._given_depth()) is not None:
        return given
    windows = windows_of(items, deepest_candidate(items, model.start), model.start)
    spaced = members[:: -(-len(members) // _DEPTH_CLASSES)]
    groups = [group for own in spaced if len(group := _part(windows, own))]
    depth = model._choose_shared_depth(items.alphabet, groups) if groups else 0
    progress.log.info(f"Depth: {depth}, the best of 0 to {windows.depth} (change it with --depth)")
    return depth


def _part(windows: Windows, items: Indices) -> Windows:
    return windows.take(gather_runs(windows.item_bounds, items)[0])
