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
from ctxtree._support.checks import check_choice, check_integer, check_number, check_random_state
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.wording import as_typed, option
from ctxtree.cluster.approximate import approximate_tree, needs_embedding
from ctxtree.cluster.cuts import best_cut, cut
from ctxtree.cluster.linkage import LINKAGES, linkage_of
from ctxtree.cluster.placing import Members
from ctxtree.data.alphabet import gathered
from ctxtree.data.columns import checked_weights
from ctxtree.distances.pairwise import Comparison, comparison
from ctxtree.distances.table import DISTANCES, METRICS, estimator_for, metric_with
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.features.sketches import Sketches
from ctxtree.io.writing.newick import joined_newick, newick, refuse_large_joining


@stored_as("SequenceClustering")
class SequenceClustering(ClusterMixin, SequenceEstimator):  # type: ignore[misc]
    """Hierarchical clustering of sequences. The same input always gives the same clusters.

    `alphabet`, `start` and `end` set up the default model or kernel. One that is given keeps its own.

    Parameters
    ----------
    n_clusters : int, optional
        With neither this nor `threshold`, the number is chosen, and is 1 unless the groups are tighter than
        those of data that has none.
    threshold : float, optional
        Join clusters while they are closer than this. With single linkage, as in Figure 7 of Vert (2001),
        two items share a cluster if a chain of distances below the threshold connects them.
    metric : str, default="auto"
        As in `pairwise_distances`, but not "cosine". "auto" is "kernel" if a kernel is given, else
        "likelihood" if a threshold is, else "centred" if a model is. Otherwise it follows the kind and length
        of the items.
    linkage : str, default="auto"
        One of "ward", "average", "complete" and "single". "auto" is single linkage with a threshold, average
        linkage for the divergence, and otherwise Ward's.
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

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster a collection of sequences.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        sample_weight : array-like of shape (n_items,), optional
            How many cases each item stands for. A Dataset brings its own.

        Returns
        -------
        self
            The fitted estimator.
        """
        weights = checked_weights(sample_weight, X, X := gathered(X))
        if weights is not None and not weights.all():
            raise InputError(
                as_typed("sample_weight must be positive for clustering; leave out the items of weight 0")
            )
        self._check_cut(len(X))
        job, random = comparison_for(self, X), check_random_state(self.random_state)
        self.metric_, method = job.name, linkage_method(self, job.name)
        self.distances_: Any = None
        if needs_embedding(job, self.threshold):
            pooled = approximate_tree(job, method, self.n_clusters, self.random_state, self.n_jobs, weights)
            self.linkage_, self.metric_, shift = pooled.linkage, "kernel", 0.0
            judged: tuple[Floats, Floats, Floats | None] = pooled.pool_linkage, pooled.pool_distances, None
        else:
            self.distances_ = job.matrix(self.n_jobs)
            self.linkage_, shift = linkage_of(self.distances_, method, weights)
            judged = self.linkage_, self.distances_, weights
        silhouettes: dict[int, float] = {}
        if self.n_clusters is not None:
            number, how = int(self.n_clusters), "as asked"
        elif self.threshold is not None:
            number = len(X) - int((self.linkage_[:, 2] < self.threshold + shift).sum())
            how = f"joined by {method} linkage at {job.name} distances below {self.threshold:g}"
        else:
            number, how, silhouettes = best_cut(*judged, random)
        self.labels_: Indices = cut(self.linkage_, number)
        self.n_clusters_, self.silhouettes_ = number, silhouettes
        self.selection_ = (
            f"{number} cluster{'s' * (number != 1)}{', in an embedding' * (self.distances_ is None)}, {how}"
        )
        if self.n_clusters is None:
            progress.log.info(self.selection_)
        self._members: Members | None = Members.of(job, self.labels_, weights, random)
        self._placing_metric = job.name
        return self

    def predict(self, X: Any) -> Indices:
        """Place new sequences in the clusters, each on its own.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items,)
            The number of the nearest cluster, by the rule of the linkage.
        """
        check_is_fitted(self)
        if (members := self._members) is None:
            raise InputError(
                "this clustering was saved without its sequences, by ctxtree 0.1.0: fit it again"
            )
        name = self._placing_metric
        metric, estimator = (
            metric_with(name, members.view),
            estimator_for(name, self.model, self.kernel, _reading(self)),
        )
        with progress.quietly():
            distances = metric.to_new(estimator, members.items, gathered(X), self.random_state, self.n_jobs)
            if (among := self.distances_) is None or len(among) > len(members.rows):
                measure = (
                    metric.measure(estimator, members.items.alphabet, self.random_state)
                    if metric.by_pairs
                    else None
                )
                among = Comparison(name, members.items, None, metric, estimator, measure).matrix(self.n_jobs)
        return members.place(distances, among, self.labels_[members.rows], linkage_method(self, name))

    def to_newick(self, ids: Sequence[str] | None = None, *, neighbour_joining: bool = False) -> str:
        """Give the dendrogram in Newick form.

        Parameters
        ----------
        ids : list of str, optional
            The names of the leaves. The default is their numbers from 0.
        neighbour_joining : bool, default=False
            Give instead the unrooted neighbour-joining tree, which allows for unequal rates of change.

        Returns
        -------
        str
            A tree in which the path between two leaves is as long as their merge is high.
        """
        check_is_fitted(self)
        names = list(map(str, range(len(self.labels_)) if ids is None else ids))
        if len(names) != len(self.labels_):
            raise InputError(f"there are {len(self.labels_)} sequences, but {len(names)} ids")
        if not neighbour_joining or len(names) < 3:
            return newick(self.linkage_, names)
        refuse_large_joining(len(names))
        return joined_newick(self.distances_, names)

    def _check_cut(self, n_items: int) -> None:
        if self.n_clusters is not None and self.threshold is not None:
            raise InputError(f"give {option('n_clusters')} or {option('threshold')}, not both")
        if self.threshold is not None:
            check_number("threshold", self.threshold)
        if self.n_clusters is not None and check_integer("n_clusters", self.n_clusters, 1) > n_items:
            raise InputError(
                f"{as_typed('n_clusters')} is {self.n_clusters}, but there are only {n_items} items"
            )

    def _state(self) -> State:
        return {
            "distances": None if self.distances_ is None else squareform(self.distances_, checks=False),
            "linkage": self.linkage_,
            "n_clusters": self.n_clusters_,
            "metric": self.metric_,
            "selection": self.selection_,
            "silhouettes": self.silhouettes_,
            "members": self._members,
            "placing_metric": self._placing_metric,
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
        self._members = members = state.get("members")  # absent from format 1
        self._placing_metric = name = check_choice(
            "metric", state.get("placing_metric", self.metric_), DISTANCES
        )
        if members is not None:
            is_whole = (
                members.rows.max() < n_items and len(set(self.labels_[members.rows])) == self.n_clusters_
            )
            expect(
                is_whole and isinstance(members.items, Sketches) == (name == "divergence"),
                "its members do not match its clusters",
            )


def comparison_for(clustering: SequenceClustering, X: Any, name: str | None = None) -> Comparison:
    """The items as a clustering reads them, and how it compares them: by its own metric, or by this one."""
    name = check_choice("metric", name or clustering.metric, ["auto", *DISTANCES])
    if name == "auto" and clustering.threshold is not None and clustering.kernel is None:
        name = "likelihood"
    given = clustering.model, clustering.kernel, clustering.random_state
    return comparison(X, None, name, *given, reading=_reading(clustering), n_jobs=clustering.n_jobs)


def linkage_method(clustering: SequenceClustering, metric: str) -> str:
    if check_choice("linkage", clustering.linkage, ("auto", *LINKAGES)) != "auto":
        return clustering.linkage
    return METRICS[metric].linkage if clustering.threshold is None else "single"


def _reading(clustering: SequenceClustering) -> dict[str, Any]:
    reading = {"alphabet": clustering.alphabet, "start": clustering.start, "end": clustering.end}
    is_set = not isinstance(clustering.alphabet, str) or tuple(reading.values()) != ("auto", "pad", False)
    if is_set and (clustering.model is not None or clustering.kernel is not None):
        raise InputError("a given model or kernel keeps its own alphabet, start and end: set them there")
    return reading
