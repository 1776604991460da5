"""The one incomplete tree that does best on held-out pairs (Vert 2001, section VIII-B)."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, cast

from ctxtree._support.arrays import Indices
from ctxtree._support.checks import check_choice, check_integer, check_number
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.state import State, stored_as
from ctxtree._support.wording import either
from ctxtree.counting.windows import Windows
from ctxtree.models.forest import LogTree
from ctxtree.models.incomplete.base import SplitModel
from ctxtree.models.incomplete.estimators import LEAST_PSEUDOCOUNT, pseudocount_of
from ctxtree.models.incomplete.fitted_tree import FittedTree
from ctxtree.models.incomplete.joint_selection import joint_counts
from ctxtree.models.incomplete.prior import normalising_log_weight
from ctxtree.models.incomplete.selection import select


@stored_as("SelectedTree")
class SelectedTree(SplitModel):
    """The tree S that maximises the validation log-likelihood less `penalty` times its number of nodes.

    Parameters
    ----------
    penalty : nats a node, or "theory" for −log(c)/β with the values of Theorem 6.
    split : the pairs that train: a share (float), a number (int), or "theory". The others validate.
    estimator : "adaptive", "laplace", or a pseudocount (0 is maximum likelihood).
    counts : "residual" (the paper: a node loses what its children take) or "pooled" (it keeps all).
    tree_prior : "universal" chooses among all trees, "data" among those of the compressed trie.
    method : for residual counts. "auto" tries every set of a node's children up to 12 of them, and searches
        locally beyond; "exact" never searches, and refuses more than 16; "search" is quicker and rougher.
    n_pairs : if given, `fit` draws this many pairs with replacement, as the paper does.
    depth, alphabet, start, end, random_state : as for every model.

    Attributes
    ----------
    tree_ : the selected Tree.
    objective_ : the value that it reaches.
    method_ : "exact" if no tree is better, or "search".
    penalty_, n_train_ : the penalty and the number of training pairs that were used.

    Examples
    --------
    >>> model = SelectedTree(depth=2, alphabet=list("abc")).fit(["abac" * 50])
    >>> model.predict_proba(["ba"]).round(1), model.method_
    (array([[0., 0., 1.]]), 'exact')
    """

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
        alphabet: Any = "auto",
        start: str = "skip",
        end: bool = False,
        random_state: Any = 0,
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
            check_number("penalty", self.penalty, -1e100, 1e100)

    def _fit(self, windows: Windows, *, ordered: bool) -> None:
        counts = self._split_counts(windows, ordered, None)
        if isinstance(self.penalty, str):
            branching, padded = self.alphabet_.n_context_symbols, self.start_ == "pad"
            beta = self._theory_beta(self.n_train_ + len(counts.arrivals), counts.n_symbols)
            self.penalty_ = -normalising_log_weight(counts.trie, branching, padded) / beta
        else:
            self.penalty_ = float(self.penalty)
        residual = self.counts == "residual"
        best = select(counts, pseudocount_of(self.estimator), self.penalty_, residual, self.method)
        self._fitted, self.objective_ = best.tree, best.objective
        self.method_ = "exact" if best.exact else "search"

    def _fit_jointly(self, windows: Windows, samples: Sequence[Indices]) -> list[LogTree] | None:
        pseudocount, trees = pseudocount_of(self.estimator), []
        plain = self.tree_prior == "universal" and self.method != "exact" and windows.depth < MAX_DEPTH
        by_size = isinstance(self.penalty, str) or isinstance(self.split, Integral)
        if not plain or by_size or abs(pseudocount) < LEAST_PSEUDOCOUNT:
            return None
        rule = pseudocount, float(self.penalty), self.counts == "residual", self.method
        for counts in joint_counts(windows, samples, lambda size: self._n_train(size, windows.n_symbols)):
            trees.append(cast(LogTree, select(counts, *rule, joint=True).tree.without_root().in_logs()))
        return trees

    def _model_state(self) -> State:
        facts = {name: getattr(self, f"{name}_") for name in ("objective", "method", "penalty", "n_train")}
        return {"tree": self._fitted.state()} | facts

    def _restore_model(self, state: State) -> None:
        self._fitted = FittedTree.from_state(state["tree"], len(self.alphabet_), self.depth_)
        self.objective_ = check_number("objective", state["objective"])
        self.method_ = check_choice("method", state["method"], ("exact", "search"))
        self.penalty_ = check_number("penalty", state["penalty"])
        self.n_train_ = check_integer("n_train", state["n_train"], 1)
