"""Hierarchical clustering of sequences."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_choice, check_integer, check_number
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.types import AlphabetSetting, Column, Seed, Sequences
from ctxtree._support.wording import as_typed, option
from ctxtree.cluster.central import central_members
from ctxtree.cluster.cuts import cut
from ctxtree.cluster.fitting import Goal, fit_hierarchy
from ctxtree.cluster.linkage import LINKAGES
from ctxtree.cluster.placing import Members
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.data.columns import checked_weights
from ctxtree.data.sequences import Items
from ctxtree.distances.choice import Choice, Collections, Purpose
from ctxtree.distances.comparison import Comparison, comparison
from ctxtree.distances.settings import Settings, Symbols
from ctxtree.distances.table import DISTANCES, METRICS
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.features.sketches import Sketches
from ctxtree.io.writing.newick import joined_newick, newick, refuse_large_joining
from ctxtree.kernel.combinations import Kernel
from ctxtree.models.base import TreeModel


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
        "likelihood" if a threshold is, else "centred" if a model is or `start` is "skip". Otherwise it
        follows the kind and length of the items.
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
    representatives_ : ndarray of int
        For each cluster, the index of the item that stands for it.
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

    distances_: Floats | None
    _members: Members | None  # None if the file that it came from had none

    def __init__(
        self,
        *,
        n_clusters: int | None = None,
        threshold: float | None = None,
        metric: str = "auto",
        linkage: str = "auto",
        model: TreeModel | None = None,
        kernel: Kernel | None = None,
        alphabet: AlphabetSetting = "auto",
        start: str = "pad",
        end: bool = False,
        random_state: Seed = 0,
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

    def fit(self, X: Sequences, y: object = None, sample_weight: Column = None) -> Self:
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
        items = gathered(X)
        weights = checked_weights(sample_weight, X, items)
        if weights is not None and not weights.all():
            raise InputError(
                as_typed("sample_weight must be positive for clustering; leave out the items of weight 0")
            )
        self._check_cut(len(items))
        job = comparison(items, self.metric, _settings_of(self), Purpose.CLUSTERING)
        goal = Goal(linkage_method(self, job.name), self.n_clusters, self.threshold)
        found = fit_hierarchy(job, goal, weights, self.random_state, self.n_jobs)
        self.metric_ = "kernel" if found.distances is None else job.name
        self.distances_ = found.distances
        self.linkage_ = found.linkage
        self.labels_ = found.labels
        self.representatives_ = central_members(found.labels, found.distances, weights)
        self.n_clusters_ = found.cut.n_clusters
        self.silhouettes_ = found.cut.silhouettes
        self.selection_ = found.sentence
        self._members = found.members
        self._placing_metric = job.name
        if self.n_clusters is None:
            progress.log.info(self.selection_)
        return self

    def predict(self, X: Sequences) -> Indices:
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
        members = self._members
        if members is None:
            raise InputError(
                "this clustering was saved without its sequences, by ctxtree 0.1.0: fit it again"
            )
        name = self._placing_metric
        with progress.quietly():
            to_new, among = members.distances(gathered(X), name, _settings_of(self), self.distances_)
        return members.place(to_new, among, self.labels_[members.rows], linkage_method(self, name))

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
        assert self.distances_ is not None  # so few items are never embedded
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
            "representatives": self.representatives_,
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
        self.linkage_ = tree
        self.distances_ = None
        if state["distances"] is not None:
            n_pairs = n_items * (n_items - 1) // 2
            self.distances_ = squareform(stored_array(state["distances"], np.float64, (n_pairs,)))
        self.metric_ = check_choice("metric", state["metric"], DISTANCES)
        self.n_clusters_ = check_integer("n_clusters", state["n_clusters"], 1, n_items)
        self.labels_ = cut(tree, self.n_clusters_)
        self.representatives_ = _stored_representatives(state, self.labels_, self.distances_)
        self.selection_ = str(state["selection"])
        self.silhouettes_ = dict(state["silhouettes"])
        self._members = state["members"]
        self._placing_metric = check_choice("metric", state["placing_metric"], DISTANCES)
        if self._members is not None:
            rows = self._members.rows
            is_whole = rows.max() < n_items and len(set(self.labels_[rows])) == self.n_clusters_
            is_sketched = isinstance(self._members.items, Sketches)
            expect(
                is_whole and is_sketched == (self._placing_metric == "divergence"),
                "its members do not match its clusters",
            )


def _stored_representatives(state: State, labels: Indices, distances: Floats | None) -> Indices:
    if state.get("representatives") is None:
        return central_members(labels, distances, None)
    n_clusters = labels.max() + 1
    rows: Indices = stored_array(state["representatives"], np.int64, (n_clusters,), 0, len(labels) - 1)
    expect((labels[rows] == np.arange(n_clusters)).all(), "its representatives do not match its clusters")
    return rows


def fitted_comparison(clustering: SequenceClustering, X: Items | Encoded) -> Comparison:
    """The items that a clustering was fitted to, as it compared them."""
    settings = _settings_of(clustering)
    view = None if clustering._members is None else clustering._members.view
    return Comparison.of(Choice(clustering.metric_, view=view), Collections([X], settings.reader), settings)


def linkage_method(clustering: SequenceClustering, metric: str) -> str:
    if check_choice("linkage", clustering.linkage, ("auto", *LINKAGES)) != "auto":
        return clustering.linkage
    return METRICS[metric].linkage if clustering.threshold is None else "single"


def _settings_of(clustering: SequenceClustering) -> Settings:
    symbols = Symbols(alphabet=clustering.alphabet, start=clustering.start, end=clustering.end)
    has_estimator = clustering.model is not None or clustering.kernel is not None
    is_auto = isinstance(clustering.alphabet, str) and clustering.alphabet == "auto"
    if has_estimator and (not is_auto or clustering.start != "pad" or clustering.end):
        raise InputError("a given model or kernel keeps its own alphabet, start and end: set them there")
    return Settings(
        model=clustering.model,
        kernel=clustering.kernel,
        symbols=symbols,
        random_state=clustering.random_state,
        n_jobs=clustering.n_jobs,
        has_threshold=clustering.threshold is not None,
    )
