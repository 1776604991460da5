"""Many models scored on many items at once: as one forest where they are trees, and otherwise one by one."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.threads import thread_count
from ctxtree.counting.item_index import ItemIndex, index_of
from ctxtree.counting.windows import Windows, counted_positions, refuse_short, windows_of
from ctxtree.data.alphabet import Encoded
from ctxtree.errors import InputError
from ctxtree.models.fitted import FittedModel, FittedSingleTree
from ctxtree.models.forest import Forest, LogTree, forest_of, log_likelihoods
from ctxtree.tiles.blocks import Blocks
from ctxtree.tiles.runner import matrix_of_blocks

if TYPE_CHECKING:  # scoring must not import scikit-learn
    from ctxtree.models.base import TreeModel

_FEWEST_IN_FOREST = 8  # with fewer models, indexing the items costs more than it saves
_MODELS_A_BLOCK = 256
_ITEMS_A_BLOCK = 256


class TestedItems(NamedTuple):
    windows: Windows
    by_context: ItemIndex | None  # for a forest


@dataclass(frozen=True, eq=False)
class ModelSet:
    """Fitted models with one alphabet and one depth."""

    models: Sequence[FittedModel]  # empty if they were fitted straight into the forest
    forest: Forest | None = None

    size = 0  # tells the tile runner to keep the models, and pass the items by

    @classmethod
    def of_samples(
        cls,
        model: "TreeModel",
        items: Encoded,
        windows: Windows,
        samples: Sequence[Indices],
        seeds: list[int],
    ) -> Self:
        """One model for each item, fitted on its sample of the windows, in that order."""
        trees = model._fit_jointly(windows, samples)
        if trees:
            return cls([], forest_of(trees, windows.n_symbols))
        models = []
        for item, (sample, seed) in enumerate(zip(samples, seeds, strict=True)):
            estimator = copy.copy(model).set_params(random_state=seed + 1)
            try:
                estimator._fit_windows(items.alphabet, windows.take(sample), ordered=True)
            except InputError as error:
                raise type(error)(f"{items.name(item)}: {error}") from None
            models.append(estimator._fitted_model())
        return cls(models).with_forest()

    def slice(self, start: int, stop: int) -> Self:
        return type(self)(self.models[start:stop])

    def with_forest(self) -> Self:
        """These models with their forest, if every one of them is a tree."""
        trees = [tree for tree in map(_log_tree_of, self.models) if tree is not None]
        if len(trees) < len(self.models):
            return self
        return type(self)(self.models, forest_of(trees, len(self.models[0].alphabet)))

    def log_likelihoods(self, tested: TestedItems) -> Floats:
        """A row for each model, and a column for each item."""
        if self.forest and tested.by_context:
            return log_likelihoods(self.forest, tested.by_context, tested.windows.n_symbols)
        return np.array([model.sum_by_item(tested.windows) for model in self.models])

    def mean_log_likelihoods(self, tested: TestedItems) -> Floats:
        """The same for each position."""
        return self.log_likelihoods(tested) / np.diff(tested.windows.item_bounds)


def scores_together(model: "TreeModel") -> bool:
    """Whether fits of this estimator can make a forest."""
    return issubclass(model._fitted_class, FittedSingleTree)


def class_log_likelihoods(models: Sequence[FittedModel], items: Encoded, n_jobs: int | None = -1) -> Floats:
    """The (items, models) log-probabilities, for models with one alphabet, depth and start."""
    first = models[0]
    items = first.alphabet.encode(items)
    refuse_short(items, counted_positions(items, first.depth, first.start), first.start)
    blocks = Blocks.of(items, _ITEMS_A_BLOCK)
    together = _forest_pays(models, items, len(blocks))
    step = 1
    if together:
        step = min(_MODELS_A_BLOCK, math.ceil(len(models) / thread_count(n_jobs)))
    sets = Blocks(ModelSet(models), [*range(0, len(models), step), len(models)])
    return matrix_of_blocks(_LogLikelihood(first.depth, first.start, together), blocks, sets, n_jobs)


def _forest_pays(models: Sequence[FittedModel], items: Encoded, n_blocks: int) -> bool:
    """It does if the blocks hold several items, and those outweigh the cost of merging the trees."""
    if len(models) < _FEWEST_IN_FOREST or n_blocks >= len(items):
        return False
    tree = _log_tree_of(models[0])
    return tree is not None and items.size > len(tree.cell_symbol)


def _log_tree_of(model: FittedModel) -> LogTree | None:
    return model.log_tree() if isinstance(model, FittedSingleTree) else None


@dataclass(frozen=True)
class _LogLikelihood:
    """A Measure with items for rows and models for columns."""

    depth: int
    start: str
    together: bool
    block_size: int = _ITEMS_A_BLOCK

    def prepare(self, items: Encoded | ModelSet) -> TestedItems | ModelSet:
        if isinstance(items, ModelSet):
            return items.with_forest() if self.together else items
        windows = windows_of(items, self.depth, self.start)
        return TestedItems(windows, index_of(windows) if self.together else None)

    def compare(self, rows: TestedItems, columns: ModelSet) -> Floats:
        return columns.log_likelihoods(rows).T
