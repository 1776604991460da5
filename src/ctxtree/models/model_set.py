"""Many models scored on many items at once: as one forest where they are trees, and otherwise one by one."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.threads import thread_count
from ctxtree.counting.item_index import ItemIndex, index_of
from ctxtree.counting.windows import Windows, counted_positions, refuse_short, windows_of
from ctxtree.data.alphabet import Encoded
from ctxtree.errors import InputError
from ctxtree.models.base import TreeModel
from ctxtree.models.forest import Forest, forest_of, log_likelihoods
from ctxtree.tiles.blocks import Blocks
from ctxtree.tiles.runner import matrix_of_blocks

_FEWEST_IN_FOREST = 8  # with fewer models, indexing the items costs more than it saves
_MODELS_A_BLOCK, _ITEMS_A_BLOCK = 256, 256


class TestedItems(NamedTuple):
    windows: Windows
    by_context: ItemIndex | None  # for a forest


@dataclass(frozen=True, eq=False)
class ModelSet:
    """Fitted models with one alphabet and one depth."""

    models: Sequence[TreeModel]  # empty if they were fitted straight into the forest
    forest: Forest | None = None

    size = 0  # tells the tile runner to keep the models, and pass the items by

    @classmethod
    def of_samples(
        cls, model: TreeModel, items: Encoded, windows: Windows, samples: Sequence[Indices], seeds: list[int]
    ) -> Self:
        """One model for each item, fitted on its sample of the windows, in that order."""
        if trees := model._fit_jointly(windows, samples):
            return cls([], forest_of(trees, windows.n_symbols))
        models = [copy.copy(model).set_params(random_state=seed + 1) for seed in seeds]
        for item, (own, sample) in enumerate(zip(models, samples, strict=True)):
            try:
                own._fit_windows(items.alphabet, windows.take(sample), ordered=True)
            except InputError as error:
                raise type(error)(f"{items.name(item)}: {error}") from None
        return cls(models).with_forest()

    def slice(self, start: int, stop: int) -> Self:
        return type(self)(self.models[start:stop])

    def with_forest(self) -> Self:
        trees = [tree for model in self.models if model._has_log_tree and (tree := model._in_logs())]
        if len(trees) < len(self.models):
            return self
        return type(self)(self.models, forest_of(trees, len(self.models[0].alphabet_)))

    def log_likelihoods(self, tested: TestedItems) -> Floats:
        """A row for each model, and a column for each item."""
        if self.forest and tested.by_context:
            return log_likelihoods(self.forest, tested.by_context, tested.windows.n_symbols)
        return np.array([model._sum_by_item(tested.windows) for model in self.models])


def scores_together(model: TreeModel) -> bool:
    """Whether copies of this model can make a forest."""
    return model._has_log_tree


def class_log_likelihoods(models: Sequence[TreeModel], items: Encoded, n_jobs: int | None = -1) -> Floats:
    """The (items, models) log-probabilities, for models from `fit_class_models`."""
    first = models[0]
    items = first._encode(items)
    refuse_short(items, counted_positions(items, first.depth_, first.start_), first.start_)
    blocks = Blocks.of(items, _ITEMS_A_BLOCK)
    # A forest pays if the blocks hold several items, and those outweigh the cost of merging the trees.
    many = len(models) >= _FEWEST_IN_FOREST and len(blocks) < len(items) and scores_together(first)
    together = bool(many and (tree := first._in_logs()) and items.size > len(tree.cell_symbol))
    step = min(_MODELS_A_BLOCK, -(-len(models) // thread_count(n_jobs))) if together else 1
    sets = Blocks(ModelSet(models), [*range(0, len(models), step), len(models)])
    return matrix_of_blocks(_LogLikelihood(first.depth_, first.start_, together), blocks, sets, n_jobs)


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
