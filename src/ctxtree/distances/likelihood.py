"""The distance between texts of Vert (2001, section IX-C): how much worse each explains the other."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from ctxtree._support.arrays import Floats, Indices, bounds_of
from ctxtree._support.checks import check_random_state
from ctxtree._support.types import Seed
from ctxtree.counting.item_index import index_of
from ctxtree.counting.windows import Windows, counted_positions, refuse_short, windows_of
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.distances.draws import content_seeds, draw
from ctxtree.distances.metric import Metric
from ctxtree.errors import InputError
from ctxtree.models.base import TreeModel, checked_depth
from ctxtree.models.incomplete.selected import SelectedTree
from ctxtree.models.model_set import ModelSet, TestedItems, scores_together

DEPTH = 4  # for depth="auto": every model must be tested on the same pairs, whatever the batch
_TEST_SHARE = 5 / 12  # the paper draws 12,000 pairs to fit and 5,000 to test from 12,000 characters
# Items in a block. Models that are scored one by one are slow, so small tiles keep the threads busy.
_BLOCK_TOGETHER = 256
_BLOCK_ONE_BY_ONE = 16


class LikelihoodMetric(Metric[TreeModel, Encoded]):
    setting = "model"

    def default_estimator(self, **settings: Any) -> TreeModel:
        """The paper's adaptive selection, with every position counted and the quicker search."""
        paper: dict[str, Any] = {"split": 2 / 3, "method": "search", "depth": DEPTH, "start": "pad"}
        return SelectedTree(**paper | settings)

    def draws_with(self, estimator: TreeModel, random_state: Seed) -> bool:
        return True

    def refuse_short(self, estimator: TreeModel, items: Encoded) -> None:
        refuse_short(items, counted_positions(items, _depth_of(estimator), estimator.start), estimator.start)

    def measure(self, estimator: TreeModel, alphabet: Alphabet, random_state: Seed) -> "LikelihoodDistance":
        seed = int(check_random_state(random_state).integers(2**63))
        block_size = _BLOCK_TOGETHER if scores_together(estimator) else _BLOCK_ONE_BY_ONE
        return LikelihoodDistance(clone(estimator), _depth_of(estimator), seed, block_size)


def _depth_of(model: TreeModel) -> int:
    depth = checked_depth(model)
    return DEPTH if depth is None else depth


class _Block(NamedTuple):
    """Items with a model and a test sample each."""

    items: Encoded
    models: ModelSet
    tests: TestedItems
    to_self: Floats  # ℓ_i(i)
    within: Floats | None  # ℓ_i(j) within the block, where it came at no further cost


@dataclass(frozen=True)
class LikelihoodDistance:
    """d(i, j) = ℓ_i(i) − ℓ_i(j) + ℓ_j(j) − ℓ_j(i), for ℓ_i(j) the mean log-likelihood of j under model i."""

    model: TreeModel
    depth: int
    seed: int
    block_size: int

    def prepare(self, items: Encoded) -> _Block:
        windows = windows_of(items, self.depth, self.model.start)
        samples, tested, seeds = self._draw(windows, items.alphabet)
        models = ModelSet.of_samples(self.model, items, windows, samples, seeds)
        drawn = replace(windows.take(np.concatenate(tested)), item_bounds=bounds_of(list(map(len, tested))))
        tests = TestedItems(drawn, index_of(drawn) if models.forest else None)
        if models.forest:
            within = models.mean_log_likelihoods(tests)
            return _Block(items, models, tests, within.diagonal(), within)
        alone = (TestedItems(windows.take(test), None) for test in tested)
        to_self = [
            models.slice(at, at + 1).mean_log_likelihoods(test).item() for at, test in enumerate(alone)
        ]
        return _Block(items, models, tests, np.array(to_self), None)

    def _draw(self, windows: Windows, alphabet: Alphabet) -> tuple[list[Indices], list[Indices], list[int]]:
        """For each item, from its content alone: the windows to fit, those to test, and its model's seed."""
        n_fit = np.diff(windows.item_bounds)
        n_pairs = self.model.get_params().get("n_pairs")
        if n_pairs:
            n_fit[:] = n_pairs
        sizes = n_fit + np.maximum(1, np.rint(n_fit * _TEST_SHARE).astype(np.int64))
        seeds = content_seeds(windows, alphabet, self.seed)
        drawn = draw(windows.item_bounds, sizes, seeds)
        bounds = bounds_of(sizes)
        cuts = np.column_stack([bounds[:-1], bounds[:-1] + n_fit, bounds[1:]]).tolist()
        fitted = [drawn[first:middle] for first, middle, _ in cuts]
        tested = [drawn[middle:stop] for _, middle, stop in cuts]
        return fitted, tested, seeds.tolist()

    def compare(self, rows: _Block, columns: _Block) -> Floats:
        losses = _losses(rows, columns)
        return losses + (losses if rows is columns else _losses(columns, rows)).T


def _losses(fitted: _Block, tested: _Block) -> Floats:
    """ℓ_i(i) − ℓ_i(j) for the models i of one block and the samples j of another."""
    scores = fitted.within
    if scores is None or fitted is not tested:
        scores = fitted.models.mean_log_likelihoods(tested.tests)
    is_finite = np.isfinite(scores).all(axis=1) & np.isfinite(fitted.to_self)
    if not is_finite.all():
        item = int(np.argmin(is_finite))
        raise InputError(
            f"the model of {fitted.items.name(item)} gives probability 0 to a symbol that it is tested on, "
            "so a distance is infinite; use an estimator that allows every symbol, such as 'adaptive'"
        )
    losses: Floats = fitted.to_self[:, None] - scores
    return losses
