"""Distances between sequences, by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ctxtree._support import progress
from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_choice
from ctxtree._support.wording import option
from ctxtree.data.alphabet import gathered
from ctxtree.data.settling import alphabet_for
from ctxtree.distances.choice import suited_metric, warn_of_default
from ctxtree.distances.metric import Metric, Reading
from ctxtree.distances.table import METRICS, estimator_for, metric_with
from ctxtree.errors import InputError
from ctxtree.tiles.blocks import Measure
from ctxtree.tiles.runner import matrix


@dataclass(frozen=True)
class Comparison:
    """Checked and encoded items, and how to compare them."""

    name: str
    rows: Any  # as the metric reads them
    columns: Any
    metric: Metric
    estimator: Any  # the kernel or the model, with its default filled in
    measure: Measure | None  # None if every entry depends on all the items

    def matrix(self, n_jobs: int | None, client: Any = None) -> Floats:
        self.check_client(client)
        if self.measure is None:
            return self.metric.whole_matrix(self.estimator, self.rows, n_jobs)
        return matrix(self.measure, self.rows, self.columns, n_jobs, client)

    def check_client(self, client: Any) -> None:
        if client is not None and self.measure is None:
            raise InputError(
                "this metric depends on the whole collection, so a cluster cannot share it out; "
                f"choose another, or leave out {option('client')}"
            )


def pairwise_distances(
    X: Any,
    Y: Any = None,
    metric: str = "kernel",
    model: Any = None,
    kernel: Any = None,
    random_state: Any = 0,
    *,
    n_jobs: int | None = -1,
    client: Any = None,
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
    metric : str, default="kernel"
        "kernel" is sqrt(2 - 2 c) for the kernel's cosine c, "bits" is -log2 c, and "cosine" is c itself,
        a similarity. "likelihood" is the distance of Vert (2001), which can be negative. "divergence" is
        substitutions a base between genomes. "delta" suits long texts, "tfidf" short ones, and "centred" any
        short sequences; these three depend on the whole collection, and so take no Y. "auto" chooses by the
        kind and length.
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
    job = comparison(X, Y, metric, model, kernel, random_state, n_jobs=n_jobs)
    if metric == "kernel" and kernel is None:
        warn_of_default(job.rows, job.rows.alphabet)
    return job.matrix(n_jobs, client)


def comparison(
    X: Any,
    Y: Any,
    name: str,
    model: Any,
    kernel: Any,
    random_state: Any = 0,
    *,
    reading: Mapping[str, Any] | None = None,
    n_jobs: int | None = -1,
) -> Comparison:
    """What the arguments of `pairwise_distances` mean. `reading` sets up a default model or kernel."""
    parts = [gathered(X)] if Y is None or Y is X else [gathered(X), gathered(Y, "Y")]
    alphabet, view = None, None
    if check_choice("metric", name, [*METRICS, "auto"]) == "auto" and (
        model is not None or kernel is not None
    ):
        name = "kernel" if kernel is not None else "centred" if Y is None else "likelihood"
    elif name == "auto":
        alphabet = alphabet_for(Reading(**(reading := reading or {"start": "pad"})), parts)
        name, view, why = suited_metric(parts[0], alphabet, by_pairs=Y is not None)
        progress.log.info(f"Metric: {name}{why} (change it with {option('metric')})")
    metric, estimator = metric_with(name, view), estimator_for(name, model, kernel, reading)
    if Y is not None and not metric.by_pairs:
        raise InputError(f"metric={name!r} depends on the whole collection, so it takes no Y: join Y to X")
    alphabet = alphabet or alphabet_for(estimator, parts)
    rows, *columns = (metric.read(estimator, part, alphabet, n_jobs) for part in parts)
    for items in (rows, *columns):
        metric.refuse_short(estimator, items)
    measure = metric.measure(estimator, rows.alphabet, random_state) if metric.by_pairs else None
    return Comparison(name, rows, columns[0] if columns else None, metric, estimator, measure)
