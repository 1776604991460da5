"""Kernels between prepared blocks, and the forms that a tile can take."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree.counting.views import View
from ctxtree.data.alphabet import Encoded
from ctxtree.kernel.pair_loop.log_functions import LOG_ZERO

FORMS = ("cosine", "log_cosine", "distance", "bits", "log_kernel")

Block = TypeVar("Block")


class BlockKernel(ABC, Generic[Block]):
    """A kernel bound to an alphabet. Each comparison returns a new matrix."""

    @abstractmethod
    def views(self) -> Iterator[View]: ...

    @abstractmethod
    def prepare(self, items: Encoded) -> Block: ...

    @abstractmethod
    def work(self, items: Encoded) -> Floats:
        """About how many nanoseconds of one core each of these items costs, and each pair."""

    @abstractmethod
    def log_cosine(self, rows: Block, columns: Block) -> Floats: ...

    @abstractmethod
    def log_kernel(self, rows: Block, columns: Block) -> Floats: ...

    def cosine(self, rows: Block, columns: Block) -> Floats:
        return np.exp(self.log_cosine(rows, columns))


# For callers, who only hand a prepared block back to the kernel that made it.
BoundKernel: TypeAlias = BlockKernel[Any]


@dataclass(frozen=True, eq=False)
class KernelMeasure:
    """A kernel in one of FORMS, as a Measure for the tiled computation."""

    kernel: BoundKernel
    form: str
    block_size: int = 248  # a matrix fits the L2 cache, and its rows are an odd number of cache lines

    def prepare(self, items: Encoded) -> object:
        return self.kernel.prepare(items)

    def compare(self, rows: object, columns: object) -> Floats:
        if self.form == "log_kernel":
            return self.kernel.log_kernel(rows, columns)
        if self.form in ("log_cosine", "bits"):
            tile = self.kernel.log_cosine(rows, columns)
            of_equal_items = 0.0
        else:
            tile = self.kernel.cosine(rows, columns)
            of_equal_items = 1.0
        np.minimum(tile, of_equal_items, out=tile)
        if rows is columns:
            np.fill_diagonal(tile, of_equal_items)
        if self.form == "bits":
            return np.where(tile <= LOG_ZERO / 2, np.inf, np.abs(tile) / float(np.log(2)))
        if self.form == "distance":
            return np.sqrt(2 - 2 * tile)
        return tile
