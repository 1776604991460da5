"""The context-tree weighting kernel of Cuturi and Vert."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from ctxtree._support.arrays import Flags, Floats
from ctxtree._support.checks import check_number
from ctxtree._support.state import stored_as
from ctxtree.counting.views import View, view_of
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.kernel.definition import OneViewDefinition
from ctxtree.kernel.measure import BlockKernel
from ctxtree.kernel.pair_loop.extended_precision import extended_logs, rounding_bound
from ctxtree.kernel.pair_loop.polynomials import prior_tables
from ctxtree.kernel.pair_loop.terms import ItemTotals, Settings, Terms, terms_of
from ctxtree.kernel.pair_loop.walk import root_ratios
from ctxtree.priors.dirichlet import DirichletMixture, mixture_for

Prior: TypeAlias = float | Sequence[float] | Floats | DirichletMixture

# A pair whose error could pass this is done again in extended precision.
_ALLOWED_ERROR = 3e-10
# For `work`, in nanoseconds: a symbol at one depth, a pair, and a cell that a pair could share.
_SYMBOL_COST = 150
_PAIR_COST = 20
_SHARED_CELL_COST = 1.5


@stored_as("ContextTreeKernelDefinition")
@dataclass(frozen=True, eq=False, kw_only=True)
class ContextTreeKernelDefinition(OneViewDefinition):
    depth: int = 4
    sigma: float | None = 2.0
    epsilon: float = 0.05
    prior: Prior = 0.5

    def __post_init__(self) -> None:
        if self.sigma is not None:
            check_number("sigma", self.sigma, 0, 1e12, exclusive=True)
        check_number("epsilon", self.epsilon, 0, 1)

    def bound_to(self, alphabet: Alphabet) -> "TreeKernel":
        view = view_of(alphabet, self)
        sigma = None if self.sigma is None else float(self.sigma)
        weights, alphas = mixture_for(self.prior, alphabet, view.group_of)
        return TreeKernel(view, Settings(sigma, float(self.epsilon), weights, prior_tables(alphas)))


class _Block(NamedTuple):
    items: Encoded
    terms: Terms
    totals: ItemTotals


@dataclass(frozen=True, eq=False)
class TreeKernel(BlockKernel[_Block]):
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
        return np.array([_SYMBOL_COST * length * len(cells), _PAIR_COST + _SHARED_CELL_COST * shared])

    def cosine(self, rows: _Block, columns: _Block) -> Floats:
        if not (rows.terms.log_free[0] and columns.terms.log_free[0]):
            return super().cosine(rows, columns)
        ratios, _ = self._ratios(rows, columns)
        cosines: Floats = ratios * np.exp(-rows.totals.log_self / 2)[:, None]
        cosines *= np.exp(-columns.totals.log_self / 2)
        return cosines

    def log_cosine(self, rows: _Block, columns: _Block) -> Floats:
        logs = self._log_ratios(rows, columns) - (rows.totals.log_self[:, None] + columns.totals.log_self) / 2
        bounds = _error_bounds(rows, columns)
        if bounds is not None:
            doubtful = np.log(bounds / _ALLOWED_ERROR, where=bounds > 0, out=np.zeros_like(bounds)) + logs > 0
            self._redo(logs, doubtful, rows, columns, as_cosine=True)
        return logs

    def log_kernel(self, rows: _Block, columns: _Block) -> Floats:
        logs = self._log_ratios(rows, columns) + (rows.totals.log_alone[:, None] + columns.totals.log_alone)
        bounds = _error_bounds(rows, columns)
        if bounds is not None:
            doubtful = bounds > _ALLOWED_ERROR * np.maximum(1, np.abs(logs))
            self._redo(logs, doubtful, rows, columns, as_cosine=False)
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

    def _redo(self, logs: Floats, doubtful: Flags, rows: _Block, columns: _Block, *, as_cosine: bool) -> None:
        """Compute the doubtful entries again in extended precision."""
        if rows is columns:
            doubtful = np.triu(doubtful | doubtful.T, 1 if as_cosine else 0)  # the cosine's diagonal is known
        for i, j in np.argwhere(doubtful):
            pair = rows.items.slice(i, i + 1).followed_by(columns.items.slice(j, j + 1))
            log_kernel, log_cosine = extended_logs(self.view.windows(pair), self.settings)
            logs[i, j] = log_cosine if as_cosine else log_kernel
            if rows is columns:
                logs[j, i] = logs[i, j]


def _error_bounds(rows: _Block, columns: _Block) -> Floats | None:
    """The most that rounding can move each pair's logarithm, or None if no pair is in doubt."""
    of_rows = rounding_bound(rows.totals.mass)
    of_columns = rounding_bound(columns.totals.mass)
    if of_rows.max() + of_columns.max() > _ALLOWED_ERROR:
        return of_rows[:, None] + of_columns
    return None
