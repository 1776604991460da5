"""The one incomplete tree that does best on held-out pairs (Vert 2001, section VIII-B)."""

from collections.abc import Sequence
from numbers import Integral
from typing import cast

from ctxtree._support.arrays import Indices
from ctxtree._support.checks import check_choice, check_number
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.state import State, stored_as
from ctxtree._support.types import AlphabetSetting, Seed
from ctxtree._support.wording import either
from ctxtree.counting.windows import Windows
from ctxtree.models.forest import LogTree
from ctxtree.models.incomplete.base import SplitModel
from ctxtree.models.incomplete.estimators import LEAST_PSEUDOCOUNT, pseudocount_of
from ctxtree.models.incomplete.fitted_tree import FittedSelectedTree
from ctxtree.models.incomplete.joint_selection import joint_counts
from ctxtree.models.incomplete.prior import normalising_log_weight
from ctxtree.models.incomplete.selection import select
from ctxtree.models.incomplete.vertices import SplitCounts
from ctxtree.models.tree import Tree

_LARGEST_PENALTY = 1e100  # keeps sums of penalties finite


@stored_as("SelectedTree")
class SelectedTree(SplitModel):
    """The one incomplete tree that does best on held-out pairs (Vert, 2001).

    It maximises the validation log-likelihood less `penalty` times its number of nodes.

    Parameters
    ----------
    penalty : float or "theory", default=0.5
        Nats a node. "theory" is −log(c)/β with the values of Theorem 6.
    split : float, int or "theory", default=0.65
        The pairs that train, as a share or a number. The others validate.
    estimator : {"adaptive", "laplace"} or float, default="adaptive"
        How a node turns counts into probabilities. A number is a pseudocount, and 0 is maximum
        likelihood.
    counts : {"residual", "pooled"}, default="residual"
        Whether a node loses the pairs that its children take, as in the paper, or keeps them. Pooled
        counts are always exact.
    tree_prior : {"universal", "data"}, default="universal"
        Whether to consider all incomplete trees, or those of the compressed trie of the contexts seen.
    method : {"auto", "exact", "search"}, default="auto"
        For residual counts. "auto" tries every set of a node's children up to 12 of them, and searches
        locally beyond. "exact" never searches, and refuses more than 16. "search" is quicker and rougher.
    n_pairs : int, optional
        If given, `fit` draws this many pairs with replacement, as the paper does.
    depth : int or "auto", default="auto"
        The longest context, from 0 to 64. "auto" chooses it from the data.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "events", "tokens", or
        a list of them.
    start : {"pad", "skip"}, default="skip"
        With "pad" every position counts. With "skip" the first symbols of a sequence serve only as
        context.
    end : bool or "auto", default="auto"
        Whether the end of a sequence counts as a symbol, as suits event logs.
        With "auto" it does if X is the Dataset of an event log.
    random_state : int, Generator or None, default=0
        The seed of every random choice.

    Attributes
    ----------
    alphabet_ : Alphabet
        The alphabet that was settled. Its `symbols` are in the order of probability columns.
    depth_ : int
        The depth that was used.
    start_ : str
        The `start` that was used.
    tree_ : Tree
        The model's tree.
    objective_ : float
        The value that the tree reaches.
    method_ : str
        "exact" if no tree is better, or "search".
    penalty_ : float
        The penalty that was used.
    n_train_ : int
        The number of pairs that trained.

    Examples
    --------
    >>> from ctxtree import SelectedTree
    >>> model = SelectedTree(depth=2, alphabet=list("abc")).fit(["abac" * 50])
    >>> model.predict_proba(["ba"]).round(1), model.method_
    (array([[0., 0., 1.]]), 'exact')
    """

    _fitted_class = FittedSelectedTree
    _fitted: FittedSelectedTree

    def __init__(
        self,
        *,
        penalty: float | str = 0.5,
        split: float | int | str = 0.65,
        estimator: str | float = "adaptive",
        counts: str = "residual",
        tree_prior: str = "universal",
        method: str = "auto",
        n_pairs: int | None = None,
        depth: int | str = "auto",
        alphabet: AlphabetSetting = "auto",
        start: str = "skip",
        end: bool | str = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.penalty = penalty
        self.split = split
        self.estimator = estimator
        self.counts = counts
        self.tree_prior = tree_prior
        self.method = method
        self.n_pairs = n_pairs
        self.depth = depth
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.random_state = random_state

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice(either("method", "--solver"), self.method, ("auto", "exact", "search"))
        if isinstance(self.penalty, str):
            check_choice("penalty (a number, or a name)", self.penalty, ["theory"])
        else:
            check_number("penalty", self.penalty, -_LARGEST_PENALTY, _LARGEST_PENALTY)

    def _fit(self, windows: Windows, *, ordered: bool) -> None:
        counts = self._split_counts(windows, ordered, None)
        penalty = self._penalty_for(counts)
        residual = self.counts == "residual"
        best = select(counts, pseudocount_of(self.estimator), penalty, residual, self.method)
        fitted = FittedSelectedTree(
            self.alphabet_,
            self.depth_,
            self.start_,
            tree=best.tree,
            objective=best.objective,
            method="exact" if best.exact else "search",
            penalty=penalty,
            n_train=self.n_train_,
        )
        self._keep(fitted)

    def _penalty_for(self, counts: SplitCounts) -> float:
        if not isinstance(self.penalty, str):
            return float(self.penalty)
        beta = self._theory_beta(self.n_train_ + len(counts.arrivals), counts.n_symbols)
        padded = self.start_ == "pad"
        return -normalising_log_weight(counts.trie, self.alphabet_.n_context_symbols, padded) / beta

    def _fit_jointly(self, windows: Windows, samples: Sequence[Indices]) -> list[LogTree] | None:
        pseudocount = pseudocount_of(self.estimator)
        can_join = self.tree_prior == "universal" and self.method != "exact" and windows.depth < MAX_DEPTH
        depends_on_size = isinstance(self.penalty, str) or isinstance(self.split, Integral)
        if not can_join or depends_on_size or abs(pseudocount) < LEAST_PSEUDOCOUNT:
            return None
        residual = self.counts == "residual"
        trees = []
        for counts in joint_counts(windows, samples, lambda size: self._n_train(size, windows.n_symbols)):
            best = select(counts, pseudocount, float(self.penalty), residual, self.method, joint=True)
            trees.append(cast(LogTree, best.tree.without_root().log_tree()))
        return trees

    def _tree(self) -> Tree:
        return self._fitted.tree.shown(self.alphabet_)

    def _restore(self, state: State) -> None:
        fitted = FittedSelectedTree._from_state(state)
        self._begin(fitted.alphabet, fitted.depth, fitted.start)
        self._keep(fitted)

    def _keep(self, fitted: FittedSelectedTree) -> None:
        self._fitted = fitted
        self.objective_ = fitted.objective
        self.method_ = fitted.method
        self.penalty_ = fitted.penalty
        self.n_train_ = fitted.n_train
