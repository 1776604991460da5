"""The Gibbs estimator over all incomplete trees (Vert 2001, section VI)."""

from typing import Any

from ctxtree._support.checks import check_choice, check_number
from ctxtree._support.state import State, stored_as
from ctxtree.counting.windows import Windows
from ctxtree.models.incomplete.mixture import MixtureModel


@stored_as("GibbsMixture")
class GibbsMixture(MixtureModel):
    """The mean of all trees' estimators, each weighted by π(S)·L(S)^β, where L is its validation likelihood.

    Parameters
    ----------
    beta : the inverse temperature, from 1e-12 to 1e6, or "theory" for that of Theorem 6.
    tree_prior : "universal" is the prior on all incomplete trees, "data" that on the compressed trie.
    node_weight : the c of the prior c^|S|, above 0 and at most 1. None is the c that normalises it.
    split : the pairs that train: a share (float), a number (int), or "theory". The others validate.
    estimator : "adaptive", "laplace", or a pseudocount (0 is maximum likelihood).
    counts : "pooled" (a node keeps all its pairs; always exact) or "residual" (the paper's).
    method : for residual counts. "auto" is exact if no node has more than 12 children, and samples
        otherwise; "sample" always samples; "exact" never does, and refuses more than 16.
    n_chains : Metropolis chains at each sampled node. The error falls as the square root of their number.
    n_pairs : if given, `fit` draws this many pairs with replacement, as the paper does.
    depth, alphabet, start, end, random_state : as for every model.

    Attributes
    ----------
    method_ : "exact" or "sample".
    mc_error_ : the largest standard deviation of any probability among the sampler's 8 runs; 0 if exact.
    tree_ : the likeliest tree, with its prior and posterior.
    beta_, node_weight_, n_train_ : the values that were used.

    Examples
    --------
    >>> model = GibbsMixture(depth=2, alphabet=list("abc")).fit(["abac" * 200])
    >>> model.predict_proba(["ba"]).round(1), model.method_
    (array([[0., 0., 1.]]), 'exact')
    """

    _progressive = False

    def __init__(
        self,
        *,
        beta: float | str = 3.0,
        tree_prior: str = "universal",
        node_weight: float | None = None,
        split: float | int | str = 0.65,
        estimator: str | float = "adaptive",
        counts: str = "pooled",
        method: str = "auto",
        n_chains: int = 32,
        n_pairs: int | None = None,
        depth: int | str = "auto",
        alphabet: Any = "auto",
        start: str = "skip",
        end: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.beta = beta
        self.tree_prior = tree_prior
        self.node_weight = node_weight
        self.split = split
        self.estimator = estimator
        self.counts = counts
        self.method = method
        self.n_chains = n_chains
        self.n_pairs = n_pairs
        self.depth = depth
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.random_state = random_state

    def _check_settings(self) -> None:
        super()._check_settings()
        if isinstance(self.beta, str):
            check_choice("beta (a number, or a name)", self.beta, ["theory"])
        else:
            check_number("beta", self.beta, 1e-12, 1e6)

    def _fit(self, windows: Windows, *, ordered: bool) -> None:
        self.beta_ = self._fit_at(windows, ordered, None if isinstance(self.beta, str) else float(self.beta))

    def _model_state(self) -> State:
        return super()._model_state() | {"beta": self.beta_}

    def _restore_model(self, state: State) -> None:
        super()._restore_model(state)
        self.beta_ = check_number("beta", state["beta"], 0)
