"""A Gaussian on vectors of cells. Its matrix is one matrix product, however many views it has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_number
from ctxtree._support.state import stored_as
from ctxtree._support.types import AlphabetSetting
from ctxtree.counting.views import View
from ctxtree.counting.windows import lags_of
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.errors import InputTypeError
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.features.vocabulary import Vocabulary
from ctxtree.kernel.definition import KernelDefinition
from ctxtree.kernel.measure import BlockKernel, BoundKernel

# For `work`, in nanoseconds: a symbol under one pattern, a pair, and the columns that one nanosecond covers.
_SYMBOL_COST = 10
_PAIR_COST = 20
_COLUMNS_PER_NANOSECOND = 15


@stored_as("CellGaussianDefinition")
@dataclass(frozen=True, eq=False, kw_only=True)
class CellGaussianDefinition(KernelDefinition):
    parts: Sequence[Part]
    gamma: float = 1.0
    alphabet: AlphabetSetting = "auto"
    end: bool = False

    def __post_init__(self) -> None:
        if not self.parts or not all(isinstance(part, Part) for part in self.parts):
            raise InputTypeError("this kernel takes its parts from a recipe")
        check_number("gamma", self.gamma, 0, 1e30)

    def bound_to(self, alphabet: Alphabet) -> BoundKernel:
        vectors = Vectors([Vocabulary.complete(part, alphabet) for part in self.parts])
        return _Gaussian(vectors, float(self.gamma))


class _Block(NamedTuple):
    vectors: Floats
    squared_lengths: Floats


@dataclass(frozen=True, eq=False)
class _Gaussian(BlockKernel[_Block]):
    vectors: Vectors
    gamma: float

    def views(self) -> Iterator[View]:
        for vocabulary in self.vectors.vocabularies:
            yield replace(vocabulary.reader.view, lags=lags_of(vocabulary.part.contexts[0]))

    def prepare(self, items: Encoded) -> _Block:
        dense = self.vectors.dense_matrix(items)
        return _Block(dense, np.einsum("ij,ij->i", dense, dense))

    def work(self, items: Encoded) -> Floats:
        n_patterns = sum(len(vocabulary.patterns.width) for vocabulary in self.vectors.vocabularies)
        of_item = _SYMBOL_COST * items.lengths.mean() * n_patterns
        of_pair = _PAIR_COST + self.vectors.n_columns / _COLUMNS_PER_NANOSECOND
        return np.array([of_item, of_pair])

    def log_cosine(self, rows: _Block, columns: _Block) -> Floats:
        products = rows.vectors @ columns.vectors.T
        minus_squared_distances = 2 * products - rows.squared_lengths[:, None] - columns.squared_lengths
        return np.minimum(self.gamma * minus_squared_distances, 0)

    def log_kernel(self, rows: _Block, columns: _Block) -> Floats:
        return self.log_cosine(rows, columns)
