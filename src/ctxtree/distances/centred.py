"""A distance from one model an item, with each item's general likelihood taken out."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
from scipy.stats import entropy
from sklearn.base import clone

from ctxtree._support import progress
from ctxtree._support.arrays import Floats
from ctxtree._support.limits import require_memory
from ctxtree._support.wording import option
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Encoded
from ctxtree.distances.metric import Metric
from ctxtree.errors import InputError
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.weighting import ContextTreeKernel
from ctxtree.models.base import TreeModel, checked_depth
from ctxtree.models.depth import deepest_candidate
from ctxtree.models.model_set import class_log_likelihoods
from ctxtree.models.per_class import fit_class_models
from ctxtree.models.smoothed.model import SmoothedTree

_DISCOUNT = 0.85
_REACH = 1.45  # times the length at which an item's contexts become unique
_DEEPEST = 16
_BYTES_A_NODE = 70
_ROUNDING = 1e-12


class CentredMetric(Metric):
    setting, by_pairs, most_clustered = "model", False, 20_000

    def default_estimator(self, **settings: Any) -> TreeModel:
        return SmoothedTree(**settings)

    def refuse_short(self, estimator: TreeModel, items: Encoded) -> None:
        counted = counted_positions(items, checked_depth(estimator) or 0, estimator.start)
        refuse_short(items, counted, estimator.start)

    def whole_matrix(self, estimator: TreeModel, items: Encoded, n_jobs: int | None) -> Floats:
        return centred_distances(items, estimator, n_jobs)

    def stand_in(self, estimator: TreeModel) -> tuple[Kernel, bool]:
        return ContextTreeKernel(depth=3, epsilon=0.9, start=estimator.start), True


def centred_distances(items: Encoded, model: TreeModel, n_jobs: int | None = -1) -> Floats:
    """The distances among items whose alphabet is the model's."""
    model = _for_comparing(model, items)
    depth = cast(int, checked_depth(model))
    counted = counted_positions(items, depth, model.start)
    refuse_short(items, counted, model.start)
    # Copies would resemble each other so much that centring pushed them away from everything else.
    distinct, copy_of = items.distinct()
    if len(distinct) < len(items):
        named = replace(items, ids=items.ids or [items.name(item) for item in range(len(items))])
        return centred_distances(named.take(distinct), model, n_jobs)[np.ix_(copy_of, copy_of)]
    n_nodes = np.minimum(counted[:, None], float(len(items.alphabet)) ** np.arange(min(depth, 40) + 1)).sum()
    require_memory(
        24 * len(items) ** 2 + _BYTES_A_NODE * n_nodes / 2,
        f"the centred distance among {len(items):,} items",
        f"use {option('metric', 'kernel')}",
    )
    models = fit_class_models(items, np.arange(len(items)), model, n_jobs)
    means = class_log_likelihoods(models, items, n_jobs)
    means /= counted[:, None]
    if not np.isfinite(means).all():
        scored, fitted = np.argwhere(~np.isfinite(means))[0]
        raise InputError(
            f"the model of {items.name(fitted)} gives {items.name(scored)} probability 0, so their distance "
            "is infinite; use an estimator that allows every symbol"
        )
    return centre(means)


def centre(means: Floats) -> Floats:
    """Distances from the mean log-likelihood of every item under every item's model."""
    n, own = len(means), means.diagonal()
    similarity = means + means.T
    if n < 4:  # centring would leave nothing, so the items' own likelihoods stand in for their averages
        return np.sqrt(np.maximum(np.add.outer(own, own) - similarity, 0))
    np.fill_diagonal(similarity, 0)
    typical = similarity.sum(axis=1) / (n - 2)
    similarity -= np.add.outer(typical, typical)  # the grand mean would cancel below
    np.fill_diagonal(similarity, -np.inf)
    squares: Floats = np.subtract(similarity.max(), similarity, out=similarity)
    np.fill_diagonal(squares, 0)
    squares[squares < _ROUNDING] = 0
    return np.sqrt(squares, out=squares)


def _for_comparing(model: TreeModel, items: Encoded) -> TreeModel:
    """Settle "auto" for telling items apart, which wants rarer contexts than predicting one item does."""
    model = clone(model)
    if model.get_params().get("discount") == "auto":
        model.set_params(discount=_DISCOUNT)
    if checked_depth(model) is None:
        model.depth = _depth_for(items, model.start)
        progress.log.info(f"Depth: {model.depth}, from the length and entropy of the items")
    return model


def _depth_for(items: Encoded, start: str) -> int:
    frequencies = np.bincount(items.codes[items.codes >= 0], minlength=1)
    nats = max(entropy(frequencies), np.log(2)) if frequencies.any() else 1.0
    unique_at = np.log(max(np.median(items.lengths), 2)) / nats
    return min(int(np.clip(round(_REACH * unique_at), 1, _DEEPEST)), deepest_candidate(items, start))
