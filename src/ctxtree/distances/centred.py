"""A distance from one model an item, with each item's general likelihood taken out."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from scipy.stats import entropy
from sklearn.base import clone

from ctxtree._support import progress
from ctxtree._support.arrays import Floats
from ctxtree._support.limits import require_memory
from ctxtree._support.wording import option
from ctxtree.counting.strands import with_both_strands
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.distances.centring import centre, centre_new, differ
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


BOTH_STRANDS = "both strands"


@dataclass(frozen=True)
class CentredMetric(Metric):
    view: str | None = None

    setting, by_pairs = "model", False

    def default_estimator(self, **settings: Any) -> TreeModel:
        return SmoothedTree(**settings)

    def read(self, estimator: Any, X: Items | Encoded, alphabet: Alphabet, n_jobs: int | None) -> Encoded:
        return with_both_strands(alphabet.encode(X)) if self.view == BOTH_STRANDS else alphabet.encode(X)

    def to_new(
        self, estimator: Any, known: Any, X: Items | Encoded, random_state: Any, n_jobs: int | None
    ) -> Floats:
        self.refuse_short(estimator, new := self.read(estimator, X, known.alphabet, n_jobs))
        return _to_new(known, new, estimator, n_jobs)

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


def _to_new(known: Encoded, new: Encoded, model: TreeModel, n_jobs: int | None) -> Floats:
    model, (distinct, copy_of) = _for_comparing(model, known), known.distinct()
    known, n = known.take(distinct), len(distinct)
    ours, theirs = (fit_class_models(own, np.arange(len(own)), model, n_jobs) for own in (known, new))

    def means(models: list[TreeModel], items: Encoded) -> Floats:
        counted = counted_positions(items, cast(int, checked_depth(model)), model.start)
        return np.asarray(np.maximum(class_log_likelihoods(models, items, n_jobs) / counted[:, None], -1e6))

    own = np.array(
        [means(theirs[at : at + 1], new.slice(at, at + 1)).item() for at in range(len(new) * (n < 4))]
    )
    distances = centre_new(means(ours, known), means(ours, new) + means(theirs, known).T, own)
    return np.asarray(distances * differ(known, new))[:, copy_of]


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
