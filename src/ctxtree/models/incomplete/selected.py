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
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "tokens", or a list
        of them.
    start : {"pad", "skip"}, default="skip"
        With "pad" every position counts. With "skip" the first symbols of a sequence serve only as
        context.
    end : bool, default=False
        Whether the end of a sequence counts as a symbol, as suits event logs.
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
