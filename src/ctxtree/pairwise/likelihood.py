"""The distance between texts of Vert (2001, section IX-C): how much worse each explains the other."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from ctxtree.alphabet import Alphabet
from ctxtree.arrays import Floats, Indices, bounds_of, owners_of
from ctxtree.checks import check_random_state
from ctxtree.counting.windows import Windows, counted_positions, refuse_short, windows_of
from ctxtree.encoded import Encoded
from ctxtree.errors import InputError, InputTypeError
from ctxtree.models.base import TreeModel
from ctxtree.models.fixed import FixedTree
from ctxtree.models.incomplete.fitted import FittedTree
from ctxtree.models.selected import SelectedTree
from ctxtree.pairwise.draws import content_seeds, draw
from ctxtree.pairwise.sample_index import SampleIndex, index_of
from ctxtree.pairwise.tiles import matrix
from ctxtree.pairwise.tree_scores import Forest, forest_of, log_likelihoods

DEPTH = 4  # for depth="auto": every model must be tested on the same pairs, whatever the batch
_JOINT_PAIRS = 2**16  # fitted together, to share the cost of calls from Python
_TEST_SHARE = 5 / 12  # the paper draws 12,000 pairs to fit and 5,000 to test from 12,000 characters


def default_model(**settings: Any) -> SelectedTree:
    """The paper's adaptive selection, with every position counted and the quicker search."""
    paper: dict[str, Any] = {"split": 2 / 3, "method": "search", "depth": DEPTH, "start": "pad"}
    return SelectedTree(**paper | settings)


def likelihood_distances(
    X: Encoded, Y: Encoded | None = None, model: Any = None, random_state: Any = 0, n_jobs: int | None = -1
) -> Floats:
    """d(i, j) = ℓ_i(i) − ℓ_i(j) + ℓ_j(j) − ℓ_j(i), for ℓ_i(j) the mean log-likelihood of j under i's model.

    The items' alphabet takes the place of the model's. Equal items are at distance 0.
    """
    measure = LikelihoodDistance.of(model, random_state)
    for items in (X,) if Y is None else (X, Y):
        measure.check(items)
    return matrix(measure, X, Y, n_jobs)


@dataclass(eq=False)
class _Block:
    """Items with a model and a test sample each: in flat arrays for single trees, else as they are."""

    items: Encoded
    tests: Windows
    models: Sequence[TreeModel]
    flat: tuple[Forest, SampleIndex] | None
    own: Floats  # ℓ_i(i)
    within: Floats | None = None  # ℓ_i(j) within the block, where it came at no further cost


@dataclass(frozen=True)
class LikelihoodDistance:
    """The distance as a Measure."""

    model: TreeModel
    depth: int
    seed: int
    block_size: int = 256

    @classmethod
    def of(cls, model: Any = None, random_state: Any = 0) -> Self:
        if model is None:
            model = default_model()
        if not isinstance(model, TreeModel):
            raise InputTypeError(f"model must be a ctxtree model, such as SelectedTree(), not {model!r:.60}")
        model = clone(model)
        model._check_settings()
        depth = model._given_depth()
        seed = int(check_random_state(random_state).integers(2**63))
        # Other models score every window of every pair, so small tiles keep the threads busy.
        block_size = 256 if isinstance(model, SelectedTree | FixedTree) else 16
        return cls(model, DEPTH if depth is None else depth, seed, block_size)

    def check(self, items: Encoded) -> None:
        """Refuse an item that has no pair to draw."""
        items = self._with_end(items)
        refuse_short(items, counted_positions(items, self.depth, self.model.start), self.model.start)

    def prepare(self, items: Encoded) -> _Block:
        items = self._with_end(items)
        windows = windows_of(items, self.depth, self.model.start)
        refuse_short(items, np.diff(windows.item_bounds), self.model.start)
        samples, tested, seeds = self._draw(windows, items.alphabet)
        tests = replace(windows.take(np.concatenate(tested)), item_bounds=bounds_of(list(map(len, tested))))
        models = []
        if isinstance(self.model, SelectedTree) and self.model._fits_jointly(self.depth):
            trees = list(_fitted_jointly(self.model, windows, samples))
        else:
            for item, (sample, seed) in enumerate(zip(samples, seeds, strict=True)):
                models.append(self._fitted(items, item, windows.take(sample), seed))
            trees = [model._fitted for model in models if isinstance(model, SelectedTree | FixedTree)]
        if trees and all(tree.floor.all() and tree.cell_probability.all() for tree in trees):
            flat = forest_of(trees, tests.n_symbols), index_of(tests)
            within = log_likelihoods(*flat, tests.n_symbols) / np.diff(tests.item_bounds)
            return _Block(items, tests, models, flat, within.diagonal().copy(), within)
        own = [_mean_scores(model, windows.take(test))[0] for model, test in zip(models, tested, strict=True)]
        return _Block(items, tests, models, None, np.array(own))

    def _draw(self, windows: Windows, alphabet: Alphabet) -> tuple[list[Indices], list[Indices], list[int]]:
        """For each item, from its content alone: the windows to fit, those to test, and its model's seed."""
        n_fit = np.diff(windows.item_bounds)
        n_fit[:] = getattr(self.model, "n_pairs", None) or n_fit
        sizes = n_fit + np.maximum(1, np.rint(n_fit * _TEST_SHARE).astype(np.int64))
        seeds = content_seeds(windows, alphabet, self.seed)
        drawn, bounds = draw(windows.item_bounds, sizes, seeds), bounds_of(sizes)
        cuts = np.column_stack([bounds[:-1], bounds[:-1] + n_fit, bounds[1:]]).tolist()
        return [drawn[a:b] for a, b, _ in cuts], [drawn[b:c] for _, b, c in cuts], seeds.tolist()

    def compare(self, rows: _Block, columns: _Block) -> Floats:
        losses = _losses(rows, columns)
        return losses + (losses if rows is columns else _losses(columns, rows)).T

    def _with_end(self, items: Encoded) -> Encoded:
        return replace(items, alphabet=replace(items.alphabet, end=bool(self.model.end)))

    def _fitted(self, items: Encoded, item: int, pairs: Windows, seed: int) -> TreeModel:
        model = copy.copy(self.model)
        model.random_state = seed + 1
        try:
            return model._fit_windows(items.alphabet, pairs, ordered=True)
        except InputError as error:
            raise type(error)(f"{items.name(item)}: {error}") from None


def _fitted_jointly(model: SelectedTree, windows: Windows, samples: list[Indices]) -> Iterator[FittedTree]:
    size = min(max(_JOINT_PAIRS * len(samples) // sum(map(len, samples)), 1), windows.n_symbols)
    for first in range(0, len(samples), size):
        bounds = windows.item_bounds[first : first + size + 1]
        own = replace(
            windows, positions=windows.positions[bounds[0] : bounds[-1]], item_bounds=bounds - bounds[0]
        )
        yield model._fit_jointly(own, [sample - bounds[0] for sample in samples[first : first + size]])


def _mean_scores(model: TreeModel, tests: Windows) -> Floats:
    sums = np.bincount(owners_of(tests.item_bounds), model._score_windows(tests))
    return sums / np.diff(tests.item_bounds)


def _losses(fitted: _Block, tested: _Block) -> Floats:
    """ℓ_i(i) − ℓ_i(j) for the models i of one block and the samples j of another."""
    if fitted is tested and fitted.within is not None:
        scores = fitted.within
    elif fitted.flat and tested.flat:
        scores = log_likelihoods(fitted.flat[0], tested.flat[1], tested.tests.n_symbols)
        scores /= np.diff(tested.tests.item_bounds)
    else:
        scores = np.array([_mean_scores(model, tested.tests) for model in fitted.models])
    if not (np.isfinite(scores).all() and np.isfinite(fitted.own).all()):
        item = int(np.argmin(np.isfinite(scores).all(axis=1) & np.isfinite(fitted.own)))
        raise InputError(
            f"the model of {fitted.items.name(item)} gives probability 0 to a symbol that it is tested on, "
            "so a distance is infinite; use an estimator that allows every symbol, such as 'adaptive'"
        )
    losses: Floats = fitted.own[:, None] - scores
    return losses
