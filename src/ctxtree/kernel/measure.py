"""Kernels between prepared blocks, and the forms that a tile can take."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ctxtree._support.arrays import Flags, Floats
from ctxtree.counting.views import View
from ctxtree.data.alphabet import Encoded
from ctxtree.kernel.pair_loop.extended_precision import extended_logs, rounding_bound
from ctxtree.kernel.pair_loop.log_functions import LOG_ZERO
from ctxtree.kernel.pair_loop.terms import ItemTotals, Settings, Terms, terms_of
from ctxtree.kernel.pair_loop.walk import root_ratios

FORMS = ("cosine", "log_cosine", "distance", "bits", "log_kernel")
# A pair whose error could pass this is done again in extended precision.
_ALLOWED_ERROR = 3e-10


class BlockKernel(ABC):
    """A kernel bound to an alphabet. Each method returns a new matrix."""

    @abstractmethod
    def views(self) -> Iterator[View]: ...

    @abstractmethod
    def prepare(self, items: Encoded) -> Any: ...

    @abstractmethod
    def work(self, items: Encoded) -> Floats:
        """About how many nanoseconds of one core each of these items costs, and each pair."""

    @abstractmethod
    def log_cosine(self, rows: Any, columns: Any) -> Floats: ...

    @abstractmethod
    def log_kernel(self, rows: Any, columns: Any) -> Floats: ...

    def cosine(self, rows: Any, columns: Any) -> Floats:
        return np.exp(self.log_cosine(rows, columns))


class _Block(NamedTuple):
    items: Encoded
    terms: Terms
    totals: ItemTotals


@dataclass(frozen=True, eq=False)
class TreeKernel(BlockKernel):
    """One context-tree kernel on one view."""

    view: View
    settings: Settings

    def views(self) -> Iterator[View]:
        yield self.view

    def prepare(self, items: Encoded) -> _Block:
        return _Block(items, *terms_of(self.view.windows(items), self.settings))

    def work(self, items: Encoded) -> Floats:
        length, cells = self.view.usual_sizes(items)
        shared = cells[-1] if self.settings.epsilon == 1 else cells.sum()
        return np.array([150 * length * len(cells), 20 + 1.5 * shared])

    def cosine(self, rows: _Block, columns: _Block) -> Floats:
        if not (rows.terms.log_free[0] and columns.terms.log_free[0]):
            return super().cosine(rows, columns)
        ratios, _ = self._ratios(rows, columns)
        cosines: Floats = ratios * np.exp(-rows.totals.log_self / 2)[:, None]
        cosines *= np.exp(-columns.totals.log_self / 2)
        return cosines

    def log_cosine(self, rows: _Block, columns: _Block) -> Floats:
        logs = self._log_ratios(rows, columns) - (rows.totals.log_self[:, None] + columns.totals.log_self) / 2
        if (bounds := _error_bounds(rows, columns)) is not None:
            doubtful = np.log(bounds / _ALLOWED_ERROR, where=bounds > 0, out=np.zeros_like(bounds)) + logs > 0
            self._redo(logs, doubtful, rows, columns, 1)
        return logs

    def log_kernel(self, rows: _Block, columns: _Block) -> Floats:
        logs = self._log_ratios(rows, columns) + (rows.totals.log_alone[:, None] + columns.totals.log_alone)
        if (bounds := _error_bounds(rows, columns)) is not None:
            self._redo(logs, bounds > _ALLOWED_ERROR * np.maximum(1, np.abs(logs)), rows, columns, 0)
        return logs

    def _ratios(self, rows: _Block, columns: _Block) -> tuple[Floats, bool]:
        ratios, as_logs = root_ratios(rows.terms, columns.terms, self.settings, len(self.view.lags))
        if rows is columns:
            ratios = np.where(np.tri(len(ratios), dtype=bool), ratios.T, ratios)
            np.fill_diagonal(ratios, rows.totals.log_self if as_logs else np.exp(rows.totals.log_self))
        return ratios, as_logs

    def _log_ratios(self, rows: _Block, columns: _Block) -> Floats:
        ratios, as_logs = self._ratios(rows, columns)
        return ratios if as_logs else np.log(ratios)

    def _redo(self, logs: Floats, doubtful: Flags, rows: _Block, columns: _Block, which: int) -> None:
        if rows is columns:
            doubtful = np.triu(doubtful | doubtful.T, which)  # the cosine's diagonal is known
        for i, j in np.argwhere(doubtful):
            pair = rows.items.slice(i, i + 1).followed_by(columns.items.slice(j, j + 1))
            logs[i, j] = extended_logs(self.view.windows(pair), self.settings)[which]
            if rows is columns:
                logs[j, i] = logs[i, j]


def _error_bounds(rows: _Block, columns: _Block) -> Floats | None:
    of_rows, of_columns = rounding_bound(rows.totals.mass), rounding_bound(columns.totals.mass)
    return of_rows[:, None] + of_columns if of_rows.max() + of_columns.max() > _ALLOWED_ERROR else None


@dataclass(frozen=True, eq=False)
class KernelMeasure:
    """A kernel in one of FORMS, as a Measure for the tiled computation."""

    kernel: BlockKernel
    form: str
    block_size: int = 248  # a matrix fits the L2 cache, and its rows are an odd number of cache lines

    def prepare(self, items: Encoded) -> Any:
        return self.kernel.prepare(items)

    def compare(self, rows: Any, columns: Any) -> Floats:
        if self.form == "log_kernel":
            return self.kernel.log_kernel(rows, columns)
        in_logs = self.form in ("log_cosine", "bits")
        tile = self.kernel.log_cosine(rows, columns) if in_logs else self.kernel.cosine(rows, columns)
        alike = 0.0 if in_logs else 1.0
        np.minimum(tile, alike, out=tile)
        if rows is columns:
            np.fill_diagonal(tile, alike)
        if self.form == "bits":
            return np.where(tile <= LOG_ZERO / 2, np.inf, np.abs(tile) / float(np.log(2)))
        return np.sqrt(2 - 2 * tile) if self.form == "distance" else tile
