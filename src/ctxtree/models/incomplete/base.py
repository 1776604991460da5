"""What the estimators of the 2001 paper share: their sample of pairs, and its split in two."""

import math
from numbers import Integral

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.checks import check_choice, check_integer, check_number, check_random_state
from ctxtree._support.limits import require_memory
from ctxtree.counting.windows import Windows
from ctxtree.data.alphabet import Alphabet
from ctxtree.errors import InputError
from ctxtree.models.base import TreeModel
from ctxtree.models.fitted import FittedModel
from ctxtree.models.incomplete import theory
from ctxtree.models.incomplete.estimators import ADAPTIVE, pseudocount_of
from ctxtree.models.incomplete.prior import TREE_PRIORS
from ctxtree.models.incomplete.vertices import SplitCounts

_MOST_PAIRS = 2**31 - 1


class PairModel(TreeModel):
    """A model of (context, next symbol) pairs, which it can draw from the sequences as the paper does."""

    estimator: str | float
    n_pairs: int | None
    _fitted: FittedModel

    def _fitted_model(self) -> FittedModel:
        check_is_fitted(self)
        return self._fitted

    def _check_settings(self) -> None:
        super()._check_settings()
        pseudocount_of(self.estimator)
        if self.n_pairs is not None:
            check_integer("n_pairs", self.n_pairs, 1, _MOST_PAIRS)

    def _drawn(self, windows: Windows, rng: np.random.Generator) -> Windows:
        """`n_pairs` of the windows, uniformly with replacement."""
        assert self.n_pairs is not None
        require_memory(16 * self.n_pairs, f"a sample of {self.n_pairs:,} pairs", "lower n_pairs")
        return windows.take(rng.integers(len(windows), size=self.n_pairs))


class SplitModel(PairModel):
    """A model that fits every tree on its first pairs, and judges the trees on the rest."""

    split: float | int | str
    counts: str
    tree_prior: str

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("counts", self.counts, ("residual", "pooled"))
        check_choice("tree_prior", self.tree_prior, TREE_PRIORS)
        if isinstance(self.split, str):
            check_choice("split (a share, a number of pairs, or a name)", self.split, ["theory"])
        elif isinstance(self.split, Integral):
            check_integer("split, as a number of pairs,", self.split, 1)
        else:
            check_number("split, as a share,", self.split, 0, 1)

    def _split_counts(self, windows: Windows, ordered: bool, beta: float | None) -> SplitCounts:
        """Count the two parts, and set `n_train_`. The theory's split is for `beta`, if that is given."""
        if not ordered:
            rng = check_random_state(self.random_state)
            if self.n_pairs is None:
                windows = windows.take(rng.permutation(len(windows)))
            else:
                windows = self._drawn(windows, rng)
        self.n_train_ = self._n_train(len(windows), windows.n_symbols, beta)
        return SplitCounts.of(windows, self.n_train_, self.tree_prior == "data")

    def _n_train(self, n_pairs: int, n_symbols: int, beta: float | None = None) -> int:
        if isinstance(self.split, str):
            return theory.n_train(n_pairs, n_symbols, beta or self._theory_beta(n_pairs, n_symbols))
        if not isinstance(self.split, Integral):
            # The nudge keeps 0.7 of 90 pairs at 63, although 0.7 * 90 is 62.99….
            return max(1, math.floor(self.split * n_pairs * (1 + 1e-15)))
        if self.split > n_pairs:
            raise InputError(
                f"split asks for {self.split:,} training pairs of {n_pairs:,}; give a share instead"
            )
        return int(self.split)

    def _theory_beta(self, n_pairs: int, n_symbols: int) -> float:
        return theory.beta(n_pairs, n_symbols, pseudocount_of(self.estimator) == ADAPTIVE)

    def _choose_depth(self, alphabet: Alphabet, windows: Windows) -> int:
        # Pooled counts rank depths much as residual ones do, at a fraction of the cost.
        changes: dict[str, str | float] = {"counts": "pooled"}
        if isinstance(self.split, Integral):
            changes["split"] = min(1.0, int(self.split) / (self.n_pairs or len(windows)))
        return TreeModel._choose_depth(clone(self).set_params(**changes), alphabet, windows)
