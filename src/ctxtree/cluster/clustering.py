"""Hierarchical clustering of sequences."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_choice, check_integer, check_number
from ctxtree._support.estimator import SequenceEstimator
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.wording import as_typed, option
from ctxtree.cluster.approximate import approximate_tree, needs_embedding
from ctxtree.cluster.cuts import best_cut, cut
from ctxtree.data.alphabet import gathered
from ctxtree.distances.pairwise import Comparison, comparison
from ctxtree.distances.table import DISTANCES, METRICS, metric_for_clusters
from ctxtree.errors import InputError
from ctxtree.io.newick import newick

LINKAGES = ("ward", "average", "complete", "single")


@stored_as("SequenceClustering")
class SequenceClustering(ClusterMixin, SequenceEstimator):  # type: ignore[misc]
    """Hierarchical clustering of sequences. The same input always gives the same clusters.

    `alphabet`, `start` and `end` set up the default model or kernel. One that is given keeps its own.

    Parameters
    ----------
    n_clusters : int, optional
        With neither this nor `threshold`, the number is chosen by the mean silhouette.
    threshold : float, optional
        Join clusters while they are closer than this. With single linkage, as in Figure 7 of Vert (2001),
        two items share a cluster if a chain of distances below the threshold connects them.
    metric : str, default="auto"
        As in `pairwise_distances`, but not "cosine". "auto" is "kernel" if a kernel is given, else
        "likelihood" if a threshold is, and else "centred".
    linkage : str, default="auto"
        One of "ward", "average", "complete" and "single". "auto" is single linkage with a threshold, and
        otherwise Ward's.
    model : model, optional
        The model behind "likelihood" (by default a SelectedTree) or "centred" (by default a
        SmoothedTree).
    kernel : kernel, optional
        The kernel behind "kernel", "bits" and "cosine". The default is `ContextTreeKernel()`.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "tokens", or a list
        of them.
    start : {"pad", "skip"}, default="pad"
        With "pad" every position counts. With "skip" the first symbols of a sequence serve only as
        context.
    end : bool, default=False
        Whether the end of a sequence counts as a symbol, as suits event logs.
    random_state : int, Generator or None, default=0
        The seed of every random choice.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.

    Attributes
    ----------
    labels_ : ndarray of int
        The clusters, numbered from 0 by first appearance.
    n_clusters_ : int
        Their number.
    metric_ : str
        The metric that was used.
    selection_ : str
        A sentence that says how the number was reached.
    silhouettes_ : dict
        The mean silhouette of each number that was tried.
    distances_ : ndarray or None
        The square matrix; None if it was too large, and the items were embedded instead.
    linkage_ : ndarray
        The dendrogram in SciPy's format, on distances raised if need be so that none is negative.

    Examples
    --------
    >>> from ctxtree import SequenceClustering
    >>> X = ["abababab", "xyzxyzxyz", "babababa", "yzxyzxyzx"]
    >>> SequenceClustering(n_clusters=2).fit_predict(X).tolist()
    [0, 1, 0, 1]
    """

    def __init__(
        self,
        *,
        n_clusters: int | None = None,
        threshold: float | None = None,
        metric: str = "auto",
        linkage: str = "auto",
        model: Any = None,
        kernel: Any = None,
        alphabet: Any = "auto",
        start: str = "pad",
        end: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_clusters = n_clusters
        self.threshold = threshold
        self.metric = metric
        self.linkage = linkage
        self.model = model
        self.kernel = kernel
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster a collection of sequences.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        self
            The fitted estimator.
        """
        X = gathered(X)
        self._check_cut(len(X))
        metric = metric_for_clusters(self.metric, self.kernel is not None, self.threshold is not None)
        method, job = self._linkage_method(), comparison_for(self, X, metric)
        if needs_embedding(job, metric, self.threshold):
            return self._fit_embedded(job, metric, method)
        distances = job.matrix(self.n_jobs)
        condensed = squareform(distances, checks=False)
        shift = -condensed.min(initial=0)
        condensed += shift
        tree = hierarchy.linkage(condensed, method) if len(X) > 1 else np.empty((0, 4))
        silhouettes: dict[int, float] = {}
        if self.n_clusters is not None:
            number, how = int(self.n_clusters), "as asked"
        elif self.threshold is not None:
            number = len(X) - int((tree[:, 2] < self.threshold + shift).sum())
            how = f"joined by {method} linkage at {metric} distances below {self.threshold:g}"
        else:
            number, how, silhouettes = best_cut(tree, squareform(condensed) if shift else distances)
        self.distances_: Any = distances
        return self._keep(tree, metric, number, how, silhouettes)

    def to_newick(self, ids: Sequence[str] | None = None) -> str:
        """Give the dendrogram in Newick form.

        Parameters
        ----------
        ids : list of str, optional
            The names of the leaves. The default is their numbers from 0.

        Returns
        -------
        str
            A tree in which the path between two leaves is as long as their merge is high.
        """
        check_is_fitted(self)
        names = list(map(str, range(len(self.labels_)) if ids is None else ids))
        if len(names) != len(self.labels_):
            raise InputError(f"there are {len(self.labels_)} sequences, but {len(names)} ids")
        return newick(self.linkage_, names)

    def _fit_embedded(self, job: Comparison, metric: str, method: str) -> Self:
        tree = approximate_tree(job, metric, method, self.n_clusters, self.random_state, self.n_jobs)
        if self.n_clusters is None:
            number, how, silhouettes = best_cut(tree.pool_linkage, tree.pool_distances)
        else:
            number, how, silhouettes = int(self.n_clusters), "as asked", {}
        self.distances_ = None
        return self._keep(tree.linkage, "kernel", number, f"{how}, in an embedding", silhouettes)

    def _keep(self, tree: Floats, metric: str, number: int, how: str, silhouettes: dict[int, float]) -> Self:
        self.linkage_, self.metric_ = tree, metric
        self.labels_: Indices = cut(tree, number)
        self.n_clusters_, self.silhouettes_ = number, silhouettes
        self.selection_ = f"{number} cluster{'s' * (number != 1)}, {how}"
        if self.n_clusters is None:
            progress.log.info(self.selection_)
        return self

    def _check_cut(self, n_items: int) -> None:
        if self.n_clusters is not None and self.threshold is not None:
            raise InputError(f"give {option('n_clusters')} or {option('threshold')}, not both")
        if self.threshold is not None:
            check_number("threshold", self.threshold)
        if self.n_clusters is not None and check_integer("n_clusters", self.n_clusters, 1) > n_items:
            raise InputError(
                f"{as_typed('n_clusters')} is {self.n_clusters}, but there are only {n_items} items"
            )

    def _linkage_method(self) -> str:
        if check_choice("linkage", self.linkage, ("auto", *LINKAGES)) != "auto":
            return self.linkage
        return "ward" if self.threshold is None else "single"

    def _state(self) -> State:
        return {
            "distances": None if self.distances_ is None else squareform(self.distances_, checks=False),
            "linkage": self.linkage_,
            "n_clusters": self.n_clusters_,
            "metric": self.metric_,
            "selection": self.selection_,
            "silhouettes": self.silhouettes_,
        }

    def _restore(self, state: State) -> None:
        tree: Floats = stored_array(state["linkage"], np.float64, (None, 4), 0)
        n_items = len(tree) + 1
        expect(n_items == 1 or hierarchy.is_valid_linkage(tree), "its dendrogram is invalid")
        self.distances_, self.linkage_ = None, tree
        if state["distances"] is not None:
            n_pairs = n_items * (n_items - 1) // 2
            self.distances_ = squareform(stored_array(state["distances"], np.float64, (n_pairs,)))
        self.metric_ = check_choice("metric", state["metric"], DISTANCES)
        self.n_clusters_ = check_integer("n_clusters", state["n_clusters"], 1, n_items)
        self.labels_ = cut(tree, self.n_clusters_)
        self.selection_, self.silhouettes_ = str(state["selection"]), dict(state["silhouettes"])


def comparison_for(clustering: SequenceClustering, X: Any, name: str) -> Comparison:
    """The items as a clustering reads them, and how it compares them under this metric."""
    given = {"model": clustering.model, "kernel": clustering.kernel}
    reading = {"alphabet": clustering.alphabet, "start": clustering.start, "end": clustering.end}
    if clustering.model is None and clustering.kernel is None:
        given[METRICS[name].setting] = METRICS[name].default_estimator(**reading)
    elif not isinstance(clustering.alphabet, str) or tuple(reading.values()) != ("auto", "pad", False):
        raise InputError("a given model or kernel keeps its own alphabet, start and end: set them there")
    return comparison(X, None, name, given["model"], given["kernel"], clustering.random_state)
