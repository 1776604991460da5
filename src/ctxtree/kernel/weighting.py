"""The scikit-learn face of the context-tree weighting kernel."""

from collections.abc import Sequence

from ctxtree._support.state import stored_as
from ctxtree._support.types import AlphabetSetting
from ctxtree.features.parts import Groups, Region
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.definitions.weighting import ContextTreeKernelDefinition, Prior


@stored_as("ContextTreeKernel")
class ContextTreeKernel(Kernel):
    """The context-tree weighting kernel of Cuturi and Vert.

    It is the probability of two sequences together, averaged over every context tree and its parameters.
    Kernels combine with `+`, `*` and `**`.

    Parameters
    ----------
    depth : int, default=4
        The longest context, from 0 to 64.
    sigma : float or None, default=2.0
        The weight of each item's counts, whatever its length. None adds the raw counts.
    epsilon : float, default=0.05
        The prior probability that a node splits. Near 1, long contexts dominate.
    prior : float, list of float or DirichletMixture, default=0.5
        The Dirichlet prior of each leaf: one number, a number for each symbol, or a mixture.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "events", "tokens", or
        a list of them.
    start : {"pad", "skip"}, default="skip"
        With "pad" every position counts. With "skip" the first symbols of a sequence serve only as
        context.
    end : bool or "auto", default="auto"
        Whether the end of a sequence counts as a symbol, as suits event logs.
        With "auto" it does if X is the Dataset of an event log.
    lags : list of int, optional
        How far back each symbol of a context lies, nearest first. It replaces `depth`.
    groups : str or list, optional
        Symbols to treat as one: a list of groups; "murphy10", "dayhoff6" or "hydropathy3" for proteins;
        "casefold" or "classes" for text.
    both_strands : bool, default=False
        Whether to count the reverse complement of DNA too.
    region : tuple, optional
        The slice (start, stop) of each sequence to use.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.

    Attributes
    ----------
    alphabet_ : Alphabet
        The alphabet that was settled. Its `symbols` are in the order of probability columns.
    items_ : Encoded
        The fitted sequences, as codes.

    Examples
    --------
    >>> from ctxtree import ContextTreeKernel
    >>> kernel = ContextTreeKernel(depth=2, epsilon=0.9)
    >>> kernel.fit_transform(["ACGTACGTAC", "ACGTACGAAC", "GGGGCCCCGG"]).round(2)[0].tolist()
    [1.0, 0.75, 0.28]
    """

    _definition_class = ContextTreeKernelDefinition

    def __init__(
        self,
        *,
        depth: int = 4,
        sigma: float | None = 2.0,
        epsilon: float = 0.05,
        prior: Prior = 0.5,
        alphabet: AlphabetSetting = "auto",
        start: str = "skip",
        end: bool | str = "auto",
        lags: Sequence[int] | None = None,
        groups: Groups = None,
        both_strands: bool = False,
        region: Region = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.depth = depth
        self.sigma = sigma
        self.epsilon = epsilon
        self.prior = prior
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.lags = lags
        self.groups = groups
        self.both_strands = both_strands
        self.region = region
        self.n_jobs = n_jobs
