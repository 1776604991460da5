"""Context-tree weighting: the Bayesian average over every complete tree up to a depth."""

import numpy as np

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.checks import check_choice, check_integer, check_number, check_random_state
from ctxtree._support.state import State, stored_as
from ctxtree._support.types import AlphabetSetting, Seed
from ctxtree.counting.counts import ContextCounts, count
from ctxtree.counting.windows import Windows
from ctxtree.data.alphabet import Alphabet
from ctxtree.models.counted import CountedModel
from ctxtree.models.ctw import entropy, trees
from ctxtree.models.ctw.fitted import FittedCTW, LeafPrior, checked_epsilon, tree_prior
from ctxtree.models.ctw.posterior import Posterior
from ctxtree.models.ctw.ranking import MAX_TOP_TREES, Ranking
from ctxtree.models.depth import some_of
from ctxtree.models.tree import Tree

_DECISIVE = 1.0  # the gain in log evidence that justifies more depth
_FEW_WINDOWS = 200_000  # so many are counted at the greatest depth straight away
_MOST_DRAWS = 10**6


@stored_as("CTW")
class CTW(CountedModel):
    """Context-tree weighting: exact Bayesian inference over complete context trees.

    Parameters
    ----------
    epsilon : float, optional
        The prior probability that a node above `depth` splits. None is 2^(1-a) for a symbols.
    prior : float, list of float or DirichletMixture, default=0.5
        The Dirichlet prior of each leaf: one number, a number for each symbol, or a mixture.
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
        The most probable tree, over the symbols that were seen.
    log_evidence_ : float
        The log-probability of the training data, averaged over trees and their parameters.

    Examples
    --------
    >>> from ctxtree import CTW
    >>> model = CTW(depth=3, alphabet=list("01")).fit(["001" * 30])
    >>> ["".join(leaf) for leaf in model.tree_.leaves]
    ['00', '10', '1']
    """

    _fitted_class = FittedCTW
    _fitted: FittedCTW | None

    def __init__(
        self,
        *,
        epsilon: float | None = None,
        prior: LeafPrior = 0.5,
        depth: int | str = "auto",
        alphabet: AlphabetSetting = "auto",
        start: str = "skip",
        end: bool | str = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.epsilon = epsilon
        self.prior = prior
        self.depth = depth
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.random_state = random_state

    @property
    def log_evidence_(self) -> float:
        """The log-probability of the training data."""
        return self._posterior.log_evidence

    def top_trees(self, k: int) -> list[Tree]:
        """Find the most probable trees.

        Parameters
        ----------
        k : int
            How many, up to 1000.

        Returns
        -------
        list of Tree
            The best first; all of them if there are fewer than k.
        """
        return Ranking(self._posterior.of_seen_symbols).best(check_integer("k", k, 1, MAX_TOP_TREES))

    def sample_trees(self, n: int, random_state: Seed = None) -> list[Tree]:
        """Draw trees from the posterior.

        Parameters
        ----------
        n : int
            How many.
        random_state : int, Generator or None, default=None
            The seed of every random choice.

        Returns
        -------
        list of Tree
            Independent draws.
        """
        posterior = self._posterior.of_seen_symbols
        rng = check_random_state(random_state)
        return [trees.draw(posterior, rng) for _ in range(check_integer("n", n))]

    def pruned_tree(self, criterion: str = "bic") -> Tree:
        """Find the tree with the best information criterion.

        Parameters
        ----------
        criterion : {"bic", "aic"}, default="bic"
            The criterion.

        Returns
        -------
        Tree
            The best when each leaf with data is charged for a - 1 parameters.
        """
        criterion = check_choice("criterion", criterion, ("bic", "aic"))
        return trees.pruned(self._posterior.of_seen_symbols, criterion)

    def entropy_rate(self, *, level: float = 0.95, n_draws: int = 200) -> entropy.EntropyRate:
        """Estimate the source's entropy rate, with draws seeded by `random_state`.

        Parameters
        ----------
        level : float, default=0.95
            The probability of the credible interval.
        n_draws : int, default=200
            The number of sources drawn from the posterior.

        Returns
        -------
        EntropyRate
            A named tuple (mean, low, high), in nats a symbol.
        """
        level = check_number("level", level, 0, 1, exclusive=True)
        rng = check_random_state(self.random_state)
        return entropy.entropy_rate(
            self._posterior, level, check_integer("n_draws", n_draws, 2, _MOST_DRAWS), rng
        )

    def _fitted_model(self) -> FittedCTW:
        counts = self._counts
        if self._fitted is None:
            self._fitted = self._fitted_on(counts)
        return self._fitted

    def _fitted_on(self, counts: ContextCounts) -> FittedCTW:
        return FittedCTW(self.alphabet_, self.depth_, self.start_, self._posterior_of(counts))

    @property
    def _posterior(self) -> Posterior:
        return self._fitted_model().posterior

    def _posterior_of(self, counts: ContextCounts) -> Posterior:
        return Posterior(self.alphabet_, counts, self._prior, self.start_ == "pad")

    def _check_settings(self) -> None:
        super()._check_settings()
        checked_epsilon(self.epsilon)

    def _settle(self, alphabet: Alphabet) -> None:
        self._prior = tree_prior(self.epsilon, self.prior, alphabet)

    def _choose_depth(self, alphabet: Alphabet, windows: Windows) -> int:
        """The least depth whose evidence is about the best. One table of counts serves every depth."""
        prior = tree_prior(self.epsilon, self.prior, alphabet)
        windows = some_of(windows, check_random_state(self.random_state))

        def best_up_to(deepest: int) -> int:
            posterior = Posterior(alphabet, count(windows.shortened(deepest)), prior, self.start == "pad")
            evidence = np.array([posterior.of_seen_symbols.weigh(depth)[0] for depth in range(deepest + 1)])
            return int(np.argmax(evidence >= evidence.max() - _DECISIVE))

        # Counting is costly on many windows, so first see whether the evidence levels off well short.
        if len(windows) > _FEW_WINDOWS:
            shallow = 3 * windows.depth // 5
            depth = best_up_to(shallow)
            if depth < shallow - 1:
                return depth
        return best_up_to(windows.depth)

    def _sequential(self, trie: ContextCounts, cells: Codes, resume: bool) -> Floats:
        return self._posterior_of(trie).predict_and_learn(cells)

    def _tree(self) -> Tree:
        return self.top_trees(1)[0]

    def _restore(self, state: State) -> None:
        fitted = FittedCTW._from_state(state)
        self._restore_counts(fitted, fitted.posterior.counts, state["tail"])
        self._prior = fitted.posterior.prior
