"""The scikit-learn face of the overlap kernel."""

from collections.abc import Sequence

from ctxtree._support.state import stored_as
from ctxtree._support.types import AlphabetSetting
from ctxtree.features.parts import Groups, Region
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.definitions.overlap import TreeOverlapKernelDefinition


@stored_as("TreeOverlapKernel")
class TreeOverlapKernel(Kernel):
    """The cosine between two context trees.

    A symbol seen n times after a context counts log(1 + n/prior), which is how far the item moves the
    Dirichlet parameter there.

    Parameters
    ----------
    depth : int, default=3
        The longest context, from 0 to 64.
    prior : float, default=1e-6
        A tiny prior asks only which contexts and symbols occur, and a large one compares counts.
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
    words : bool, default=False
        Whether the symbols are the runs of characters between white space.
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
    >>> from ctxtree import TreeOverlapKernel
    >>> TreeOverlapKernel(depth=1).fit_transform(["the cat", "the hat", "zzz"]).round(2)[0].tolist()
    [1.0, 0.78, 0.0]
    """

    _definition_class = TreeOverlapKernelDefinition

    def __init__(
        self,
        *,
        depth: int = 3,
        prior: float = 1e-6,
        alphabet: AlphabetSetting = "auto",
        start: str = "skip",
        end: bool | str = "auto",
        lags: Sequence[int] | None = None,
        groups: Groups = None,
        both_strands: bool = False,
        region: Region = None,
        words: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.depth = depth
        self.prior = prior
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.lags = lags
        self.groups = groups
        self.both_strands = both_strands
        self.region = region
        self.words = words
        self.n_jobs = n_jobs
