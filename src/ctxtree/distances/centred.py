"""A distance from one model an item, with each item's general likelihood taken out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, cast

import numpy as np
from scipy.stats import entropy
from sklearn.base import clone

from ctxtree._support import progress
from ctxtree._support.arrays import Floats
from ctxtree._support.limits import require_memory
from ctxtree._support.types import Seed
from ctxtree._support.wording import option
from ctxtree.counting.item_index import index_of
from ctxtree.counting.strands import with_lesser_strand_first
from ctxtree.counting.windows import counted_positions, refuse_short, windows_of
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.distances.centred_tiles import BLOCK_SIZE, centred_measure
from ctxtree.distances.centring import FEWEST_TO_CENTRE, are_copies, centre, centre_new
from ctxtree.distances.choice import BOTH_STRANDS
from ctxtree.distances.metric import Metric, StandIn
from ctxtree.errors import InputError
from ctxtree.kernel.weighting import ContextTreeKernel
from ctxtree.models.base import TreeModel, checked_depth, fitted_model_of
from ctxtree.models.depth import deepest_candidate
from ctxtree.models.model_set import ModelSet, TestedItems, class_log_likelihoods
from ctxtree.models.per_class import fit_class_models
from ctxtree.models.smoothed.model import SmoothedTree
from ctxtree.tiles.blocks import Measure

_DISCOUNT = 0.85
_REACH = 1.45  # times the length at which an item's contexts become unique
_DEEPEST = 16
_BYTES_A_NODE = 70
_BYTES_A_PAIR = 24
_DEEPEST_ESTIMATED = 40  # in the estimate of memory, where higher powers could overflow
_LEAST_MEAN = -1e6  # stands in for the log-likelihood of a new item that a model finds impossible


@dataclass(frozen=True)
class CentredMetric(Metric[TreeModel, Encoded]):
    view: str | None = None

    setting = "model"
    by_pairs = False

    def default_estimator(self, **settings: Any) -> TreeModel:
        return SmoothedTree(**settings)

    def read(
        self, estimator: TreeModel, X: Items | Encoded, alphabet: Alphabet, n_jobs: int | None
    ) -> Encoded:
        items = alphabet.encode(X)
        return with_lesser_strand_first(items) if self.view == BOTH_STRANDS else items

    def to_new(
        self, estimator: TreeModel, known: Encoded, X: Items | Encoded, random_state: Seed, n_jobs: int | None
    ) -> Floats:
        new = self.read(estimator, X, known.alphabet, n_jobs)
        self.refuse_short(estimator, new)
        return _to_new(known, new, estimator, n_jobs)

    def draws_with(self, estimator: TreeModel, random_state: Seed) -> bool:
        """Only a model draws, with its own seed, and only if it samples or splits the positions."""
        settings = estimator.get_params()
        draws = settings.get("n_pairs") is not None or "split" in settings
        return draws and estimator.random_state == random_state

    def refuse_short(self, estimator: TreeModel, items: Encoded) -> None:
        counted = counted_positions(items, checked_depth(estimator) or 0, estimator.start)
        refuse_short(items, counted, estimator.start)

    def whole_matrix(self, estimator: TreeModel, items: Encoded, n_jobs: int | None) -> Floats:
        return centred_distances(items, estimator, n_jobs)

    def fitted_measure(
        self, estimator: TreeModel, parts: Sequence[Encoded], n_jobs: int | None, apart: bool = False
    ) -> Measure:
        items = reduce(Encoded.followed_by, parts)
        items = items.named().take(items.distinct()[0])
        likelihoods = _MutualLikelihood(_for_comparing(estimator, items))
        return centred_measure(likelihoods, items, apart, n_jobs)

    def stand_in(self, estimator: TreeModel) -> StandIn:
        return StandIn(ContextTreeKernel(depth=3, epsilon=0.9, start=estimator.start), centre=True)


def centred_distances(items: Encoded, model: TreeModel, n_jobs: int | None = -1) -> Floats:
    """The distances among items whose alphabet is the model's."""
    model = _for_comparing(model, items)
    depth = cast(int, checked_depth(model))
    counted = counted_positions(items, depth, model.start)
    refuse_short(items, counted, model.start)
    # Copies would resemble each other so much that centring pushed them away from everything else.
    distinct, copy_of = items.distinct()
    if len(distinct) < len(items):
        return centred_distances(items.named().take(distinct), model, n_jobs)[np.ix_(copy_of, copy_of)]
    contexts_by_length = float(len(items.alphabet)) ** np.arange(min(depth, _DEEPEST_ESTIMATED) + 1)
    n_nodes = np.minimum(counted[:, None], contexts_by_length).sum()
    require_memory(
        _BYTES_A_PAIR * len(items) ** 2 + _BYTES_A_NODE * n_nodes / 2,
        f"the centred distance among {len(items):,} items",
        f"use {option('metric', 'kernel')}",
    )
    models = fit_class_models(items, np.arange(len(items)), model, n_jobs)
    means = class_log_likelihoods(list(map(fitted_model_of, models)), items, n_jobs)
    means /= counted[:, None]
    _refuse_infinite(means.T, items, items)
    return centre(means)


class _Block(NamedTuple):
    items: Encoded
    models: ModelSet
    tested: TestedItems


@dataclass(frozen=True)
class _MutualLikelihood:
    """The mean log-likelihood of each of two items under the model of the other, added up."""

    model: TreeModel
    block_size: int = BLOCK_SIZE

    def prepare(self, items: Encoded) -> _Block:
        with progress.watched_by(None):
            fitted = fit_class_models(items, np.arange(len(items)), self.model, 1)
        models = ModelSet(list(map(fitted_model_of, fitted))).with_forest()
        windows = windows_of(items, cast(int, checked_depth(self.model)), self.model.start)
        return _Block(items, models, TestedItems(windows, index_of(windows) if models.forest else None))

    def compare(self, rows: _Block, columns: _Block) -> Floats:
        means = _mean_scores(rows, columns)
        return means + (means if rows is columns else _mean_scores(columns, rows)).T


def _mean_scores(fitted: _Block, scored: _Block) -> Floats:
    means = fitted.models.mean_log_likelihoods(scored.tested)
    _refuse_infinite(means, fitted.items, scored.items)
    return means


def _refuse_infinite(means: Floats, fitted: Encoded, scored: Encoded) -> None:
    """`means` has a row for each model."""
    if not np.isfinite(means).all():
        model, item = np.argwhere(~np.isfinite(means))[0]
        raise InputError(
            f"the model of {fitted.name(model)} gives {scored.name(item)} probability 0, so their distance "
            "is infinite; use an estimator that allows every symbol"
        )


def _to_new(known: Encoded, new: Encoded, model: TreeModel, n_jobs: int | None) -> Floats:
    model = _for_comparing(model, known)
    depth = cast(int, checked_depth(model))
    distinct, copy_of = known.distinct()
    known = known.take(distinct)
    known_models = fit_class_models(known, np.arange(len(known)), model, n_jobs)
    new_models = fit_class_models(new, np.arange(len(new)), model, n_jobs)

    def means(models: list[TreeModel], items: Encoded) -> Floats:
        totals = class_log_likelihoods(list(map(fitted_model_of, models)), items, n_jobs)
        counted = counted_positions(items, depth, model.start)
        return np.asarray(np.maximum(totals / counted[:, None], _LEAST_MEAN))

    to_self = np.empty(0)
    if len(known) < FEWEST_TO_CENTRE:
        to_self = np.array([means([new_models[at]], new.slice(at, at + 1)).item() for at in range(len(new))])
    across = means(known_models, new) + means(new_models, known).T
    distances = centre_new(means(known_models, known), across, to_self)
    distances[are_copies(known, new)] = 0
    return distances[:, copy_of]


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
