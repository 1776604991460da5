"""The Gibbs estimator over all incomplete trees (Vert 2001, section VI)."""

from ctxtree._support.checks import check_choice, check_number
from ctxtree._support.state import stored_as
from ctxtree._support.types import AlphabetSetting, Seed
from ctxtree.counting.windows import Windows
from ctxtree.models.incomplete.fitted_mixture import FittedGibbsMixture, FittedMixtureModel
from ctxtree.models.incomplete.mixture import MixtureModel

_LEAST_BETA = 1e-12
_MOST_BETA = 1e6


@stored_as("GibbsMixture")
class GibbsMixture(MixtureModel):
    """The Gibbs mixture of all incomplete trees (Vert, 2001).

    It is the mean of the trees' estimators, each weighted by π(S)·L(S)^β, where L is its validation
    likelihood.

    Parameters
    ----------
    beta : float or "theory", default=3.0
        The inverse temperature, from 1e-12 to 1e6. "theory" is that of Theorem 6.
    tree_prior : {"universal", "data"}, default="universal"
        Whether to consider all incomplete trees, or those of the compressed trie of the contexts seen.
    node_weight : float, optional
        The c of the prior c^|S|, above 0 and at most 1. None is the c that normalises it.
    split : float, int or "theory", default=0.65
        The pairs that train, as a share or a number. The others validate.
    estimator : {"adaptive", "laplace"} or float, default="adaptive"
        How a node turns counts into probabilities. A number is a pseudocount, and 0 is maximum
        likelihood.
    counts : {"residual", "pooled"}, default="pooled"
        Whether a node loses the pairs that its children take, as in the paper, or keeps them. Pooled
        counts are always exact.
    method : {"auto", "exact", "sample"}, default="auto"
        For residual counts. "auto" is exact if no node has more than 12 children, and samples otherwise.
        "exact" never samples, and refuses more than 16.
    n_chains : int, default=32
        Metropolis chains at each sampled node. The error falls as the square root of their number.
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
        The likeliest tree, with its prior and posterior.
    method_ : str
        "exact" or "sample".
    mc_error_ : float
        The largest standard deviation of any probability among the sampler's 8 runs; 0 if exact.
    node_weight_ : float
        The c that was used.
    n_train_ : int
        The number of pairs that trained.
    beta_ : float
        The β that was used.

    Examples
    --------
    >>> from ctxtree import GibbsMixture
    >>> model = GibbsMixture(depth=2, alphabet=list("abc")).fit(["abac" * 200])
    >>> model.predict_proba(["ba"]).round(1), model.method_
    (array([[0., 0., 1.]]), 'exact')
    """

    _fitted_class = FittedGibbsMixture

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
        alphabet: AlphabetSetting = "auto",
        start: str = "skip",
        end: bool | str = "auto",
        random_state: Seed = 0,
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
            check_number("beta", self.beta, _LEAST_BETA, _MOST_BETA)

    def _fit(self, windows: Windows, *, ordered: bool) -> None:
        beta = None if isinstance(self.beta, str) else float(self.beta)
        self._fit_at(windows, ordered, beta, progressive=False)

    def _keep(self, fitted: FittedMixtureModel) -> None:
        super()._keep(fitted)
        self.beta_ = fitted.beta
