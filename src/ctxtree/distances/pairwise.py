"""Distances between sequences, by name."""

from typing import TYPE_CHECKING

from ctxtree._support.arrays import Floats
from ctxtree._support.types import Seed, Sequences
from ctxtree.distances.choice import Purpose
from ctxtree.distances.comparison import comparison
from ctxtree.distances.settings import Settings
from ctxtree.kernel.combinations import Kernel
from ctxtree.models.base import TreeModel

if TYPE_CHECKING:
    from distributed import Client


def pairwise_distances(
    X: Sequences,
    Y: Sequences | None = None,
    metric: str = "auto",
    model: TreeModel | None = None,
    kernel: Kernel | None = None,
    random_state: Seed = 0,
    *,
    n_jobs: int | None = -1,
    client: "Client | None" = None,
) -> Floats:
    """Compute the distance between every two sequences.

    For a result that memory cannot hold, see `store_distances` and `search`.

    Parameters
    ----------
    X : collection of sequences
        Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a pandas
        column or a Dataset.
    Y : collection of sequences, optional
        The columns. The default is X itself.
    metric : str, default="auto"
        "auto" is "kernel" if a kernel is given, and otherwise follows the kind and length of the items.
        "kernel" is sqrt(2 - 2 c) for the kernel's cosine c, "bits" is -log2 c, and "cosine" is c itself,
        a similarity. "likelihood" is the distance of Vert (2001), which can be negative. "divergence" is
        substitutions a base between genomes, "alignment" is 1 less the identity of two genes or proteins, and
        "timing" compares life courses. "delta" suits long texts, "tfidf" short ones, and "centred" any short
        sequences; the values of these three depend on all of X and Y.
    model : model, optional
        The model behind "likelihood" (by default a SelectedTree) or "centred" (by default a
        SmoothedTree).
    kernel : kernel, optional
        The kernel behind "kernel", "bits" and "cosine". The default is `ContextTreeKernel()`.
    random_state : int, Generator or None, default=0
        The seed of the pairs that "likelihood" draws.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.
    client : dask.distributed.Client, optional
        Compute on its workers instead of on threads.

    Returns
    -------
    ndarray of shape (len(X), len(Y))
        Without Y it is exactly symmetric, with a zero diagonal.

    Examples
    --------
    >>> from ctxtree import pairwise_distances
    >>> distances = pairwise_distances(["ACGTACGTACGT", "CGTACGTACGTA", "AAAAAAGGGGGG"])
    >>> bool(distances[0, 1] < distances[0, 2])
    True
    """
    settings = Settings(model=model, kernel=kernel, random_state=random_state, n_jobs=n_jobs)
    purpose = Purpose.MATRIX if Y is None else Purpose.CROSS_MATRIX
    return comparison(X, metric, settings, purpose, Y).tiled_matrix(n_jobs, client)
