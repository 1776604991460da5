"""A Gaussian on vectors of cells. Its matrix is one matrix product, however many views it has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_number
from ctxtree._support.state import stored_as
from ctxtree.counting.views import View
from ctxtree.counting.windows import lags_of
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.errors import InputTypeError
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.features.vocabulary import Vocabulary
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.measure import BlockKernel


@stored_as("CellGaussian")
class CellGaussian(Kernel):
    """exp(-gamma * squared distance). Recipes make it, and users meet it only as `kernel_`."""

    def __init__(
        self,
        parts: Sequence[Part],
        gamma: float = 1.0,
        *,
        alphabet: Any = "auto",
        end: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.parts = parts
        self.gamma = gamma
        self.alphabet = alphabet
        self.end = end
        self.n_jobs = n_jobs

    def _bound_to(self, alphabet: Alphabet) -> BlockKernel:
        if not self.parts or not all(isinstance(part, Part) for part in self.parts):
            raise InputTypeError("this kernel takes its parts from a recipe")
        vectors = Vectors([Vocabulary.complete(part, alphabet) for part in self.parts])
        return _BlockGaussian(vectors, check_number("gamma", self.gamma, 0, 1e30))


@dataclass(frozen=True, eq=False)
class _BlockGaussian(BlockKernel):
    vectors: Vectors
    gamma: float

    def views(self) -> Iterator[View]:
        return (
            replace(own.reader.view, lags=lags_of(own.part.contexts[0])) for own in self.vectors.vocabularies
        )

    def prepare(self, items: Encoded) -> tuple[Floats, Floats]:
        dense = self.vectors.matrix(items).toarray().astype(np.float64)
        return dense, np.einsum("ij,ij->i", dense, dense)

    def work(self, items: Encoded) -> Floats:
        n_patterns = sum(len(own.patterns.width) for own in self.vectors.vocabularies)
        return np.array([10 * items.lengths.mean() * n_patterns, 20 + self.vectors.n_columns / 15])

    def log_cosine(self, rows: tuple[Floats, Floats], columns: tuple[Floats, Floats]) -> Floats:
        return np.minimum(self.gamma * (2 * (rows[0] @ columns[0].T) - rows[1][:, None] - columns[1]), 0)

    def log_kernel(self, rows: Any, columns: Any) -> Floats:
        return self.log_cosine(rows, columns)
