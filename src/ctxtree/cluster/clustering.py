"""SequenceClustering."""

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
from ctxtree.cluster.fitting import ALIGNMENT, CENTROIDS, NEIGHBOURS, Goal, fit_hierarchy, with_abundances
from ctxtree.cluster.graph.placing import nearest_of_centroids, nearest_relatives
from ctxtree.cluster.linkage import LINKAGES
from ctxtree.cluster.phylogeny import Phylogeny, phylogeny
from ctxtree.cluster.placing import Members
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.data.columns import checked_weights
from ctxtree.data.dataset import Dataset
from ctxtree.distances.alignment import can_align
from ctxtree.distances.choice import MOST_ALIGNED
from ctxtree.distances.settings import Settings, Symbols
from ctxtree.distances.table import DISTANCES, METRICS
from ctxtree.errors import InputError, ModelFileError
from ctxtree.estimator import SequenceEstimator
from ctxtree.features.sketches import Sketches
from ctxtree.kernel.combinations import Kernel
from ctxtree.models.base import TreeModel

_MOST_IN_A_MATRIX = 5000  # items, where the clusters themselves needed none


@stored_as("SequenceClustering")
class SequenceClustering(ClusterMixin, SequenceEstimator):  # type: ignore[misc]
    """Clusters of sequences, with a dendrogram. The same input always gives the same clusters.

    Proteins and genes that form families are clustered from the graph of their neighbours, unless a metric or
    a linkage is named. Other items are clustered from the matrix of their distances.

    `alphabet`, `start` and `end` set up the default model or kernel. One that is given keeps its own.

    Parameters
    ----------
    n_clusters : int, optional
        With neither this nor `threshold`, the number is chosen, and is 1 unless the groups are tighter than
        those of data that has none.
    threshold : float, optional
        A distance under the metric. Under "alignment" each item lies within it of its cluster's centroid, so
        0.03 gives OTUs of 97% identity. Otherwise clusters are joined while they are closer than this.
    metric : str, default="auto"
        As in `pairwise_distances`, but not "cosine". "auto" is "kernel" if a kernel is given, and "centred"
        if a model is or `start` is "skip". Otherwise it follows the kind and length of the items.
    linkage : str, default="auto"
        One of "ward", "average", "complete" and "single". "auto" is the one that suits the metric. With a
        threshold it is average linkage, or single linkage for "likelihood", as in Figure 7 of Vert (2001).
    model : model, optional
        The model behind "likelihood" (by default a SelectedTree) or "centred" (by default a
        SmoothedTree).
    kernel : kernel, optional
        The kernel behind "kernel", "bits" and "cosine". The default is `ContextTreeKernel()`.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "events", "tokens", or
        a list of them.
    start : {"pad", "skip"}, default="pad"
        With "pad" every position counts. With "skip" the first symbols of a sequence serve only as
        context.
    end : bool or "auto", default="auto"
        Whether the end of a sequence counts as a symbol, as suits event logs.
        With "auto" it does if X is the Dataset of an event log.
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
        For each cluster, the index of its centroid, or else of its commonest or most central item.
    metric_ : str
        The metric that was used.
    selection_ : str
        A sentence that says how the number was reached.
    silhouettes_ : dict
        The mean silhouette of each number that was tried.
    distances_ : ndarray or None
        The square matrix, or None if it is too large. Where the clusters needed none, it is computed when it
        is first read.
    linkage_ : ndarray
        The dendrogram in SciPy's format, on distances raised if need be so that none is negative.

    Examples
    --------
    >>> from ctxtree import SequenceClustering
    >>> X = ["abababab", "xyzxyzxyz", "babababa", "yzxyzxyzx"]
    >>> SequenceClustering(n_clusters=2).fit_predict(X).tolist()
    [0, 1, 0, 1]
    """

    _distances: Floats | None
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
        end: bool | str = "auto",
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

    @property
    def distances_(self) -> Floats | None:
        """The square matrix of the distances, or None if it is too large."""
        if self._distances is None and self._method in (NEIGHBOURS, CENTROIDS):
            items = _molecules_of(self)
            if len(items) <= _MOST_IN_A_MATRIX and items.size <= MOST_ALIGNED and can_align(items):
                self._distances = Members.of_all(items, None).matrix(ALIGNMENT, _settings_of(self))
        return self._distances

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
            How many cases each item stands for. A Dataset brings its own, or has them as `size=N` in its ids.

        Returns
        -------
        self
            The fitted estimator.
        """
        items = gathered(X)
        if isinstance(X, Dataset) and sample_weight is None:
            X = with_abundances(X)
        weights = checked_weights(sample_weight, X, items)
        if weights is not None and not weights.all():
            raise InputError(
                as_typed("sample_weight must be positive for clustering; leave out the items of weight 0")
            )
        self._check_cut(len(items))
        linkage = check_choice("linkage", self.linkage, ("auto", *LINKAGES))
        goal = Goal(self.metric, linkage, self.n_clusters, self.threshold)
        found = fit_hierarchy(items, goal, weights, _settings_of(self))
        has_stand_in = found.is_embedded and not METRICS[found.metric].scales
        self.metric_ = "kernel" if has_stand_in else found.metric
        self.linkage_ = found.linkage
        self.labels_ = found.labels
        self.representatives_ = found.representatives
        self.n_clusters_ = found.cut.n_clusters
        self.silhouettes_ = found.cut.silhouettes
        self.selection_ = found.sentence
        self._distances = found.distances
        self._method = found.method
        self._members = found.members
        self._placing_metric = found.metric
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
            The number of the nearest cluster: by the rule of the linkage, or that of the nearest centroid or
            relative.
        """
        check_is_fitted(self)
        members = self._members
        if members is None:
            raise InputError(
                "this clustering was saved without its sequences, by ctxtree 0.1.0: fit it again"
            )
        with progress.quietly():
            if self._method in (NEIGHBOURS, CENTROIDS):
                return np.asarray(self.labels_[self._nearest_molecules(X)])
            to_new, among = members.distances(
                gathered(X), self._placing_metric, _settings_of(self), self._distances
            )
        return members.place(to_new, among, self.labels_[members.rows], self._method)

    def _nearest_molecules(self, X: Sequences) -> Indices:
        known = _molecules_of(self)
        new = known.alphabet.encode(X)
        if self._method == CENTROIDS and self.threshold is not None:
            return nearest_of_centroids(known, self.representatives_, new, self.threshold, self.n_jobs)
        return nearest_relatives(known, new, self.n_jobs)

    def to_newick(
        self,
        ids: Sequence[str] | None = None,
        *,
        neighbour_joining: bool = False,
        bootstrap: int | str = "auto",
    ) -> str:
        """Give the dendrogram in Newick form.

        Parameters
        ----------
        ids : list of str, optional
            The names of the leaves. The default is their numbers from 0.
        neighbour_joining : bool, default=False
            Give instead the unrooted neighbour-joining tree, which allows for unequal rates of change.
        bootstrap : int or "auto", default="auto"
            The replicates behind the support values. "auto" follows the size of the data, and 0 gives none.

        Returns
        -------
        str
            A tree in which the path between two leaves is as long as their merge is high.
        """
        check_is_fitted(self)
        names = list(map(str, range(len(self.labels_)) if ids is None else ids))
        if len(names) != len(self.labels_):
            raise InputError(f"there are {len(self.labels_)} sequences, but {len(names)} ids")
        return fitted_tree(self, neighbour_joining, bootstrap).newick(names)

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
            "distances": None if self._distances is None else squareform(self._distances, checks=False),
            "linkage": self.linkage_,
            "n_clusters": self.n_clusters_,
            "representatives": self.representatives_,
            "metric": self.metric_,
            "selection": self.selection_,
            "silhouettes": self.silhouettes_,
            "method": self._method,
            "members": self._members,
            "placing_metric": self._placing_metric,
        }

    def _restore(self, state: State) -> None:
        tree: Floats = stored_array(state["linkage"], np.float64, (None, 4), 0)
        n_items = len(tree) + 1
        expect(n_items == 1 or hierarchy.is_valid_linkage(tree), "its dendrogram is invalid")
        self.linkage_ = tree
        self._distances = None
        if state["distances"] is not None:
            n_pairs = n_items * (n_items - 1) // 2
            self._distances = squareform(stored_array(state["distances"], np.float64, (n_pairs,)))
        self.metric_ = check_choice("metric", state["metric"], DISTANCES)
        self.n_clusters_ = check_integer("n_clusters", state["n_clusters"], 1, n_items)
        self.labels_ = cut(tree, self.n_clusters_)
        self.representatives_ = _stored_representatives(state, self.labels_, self._distances)
        self.selection_ = str(state["selection"])
        self.silhouettes_ = dict(state["silhouettes"])
        self._members = state["members"]
        self._placing_metric = check_choice("metric", state["placing_metric"], DISTANCES)
        self._method = check_choice("linkage", state["method"], (*LINKAGES, NEIGHBOURS, CENTROIDS))
        if self._method in (NEIGHBOURS, CENTROIDS):
            molecules = _molecules_of(self)
            expect(
                len(molecules) == n_items and molecules.alphabet.traits.molecular, "it lacks its molecules"
            )
        if self._members is not None:
            rows = self._members.rows
            is_whole = rows.max() < n_items and len(set(self.labels_[rows])) == self.n_clusters_
            is_sketched = isinstance(self._members.items, Sketches)
            expect(
                is_whole and is_sketched == (self._placing_metric == "divergence"),
                "its members do not match its clusters",
            )


def _stored_representatives(state: State, labels: Indices, distances: Floats | None) -> Indices:
    if state["representatives"] is None:  # files before version 5 had none
        return central_members(labels, distances, None)
    n_clusters = labels.max() + 1
    rows: Indices = stored_array(state["representatives"], np.int64, (n_clusters,), 0, len(labels) - 1)
    expect((labels[rows] == np.arange(n_clusters)).all(), "its representatives do not match its clusters")
    return rows


def fitted_tree(clustering: SequenceClustering, neighbour_joining: bool, replicates: int | str) -> Phylogeny:
    """The tree that is written and drawn."""
    if clustering._method in (NEIGHBOURS, CENTROIDS) and not neighbour_joining and replicates == "auto":
        replicates = 0  # each would need the matrix that these clusters did without
    method = clustering._method if clustering._method in LINKAGES else "average"
    return phylogeny(clustering, method, neighbour_joining=neighbour_joining, replicates=replicates)


def _molecules_of(clustering: SequenceClustering) -> Encoded:
    members = clustering._members
    if not isinstance(members, Members) or not isinstance(members.items, Encoded):
        raise ModelFileError("it lacks its molecules")
    return members.items


def _settings_of(clustering: SequenceClustering) -> Settings:
    symbols = Symbols(alphabet=clustering.alphabet, start=clustering.start, end=clustering.end)
    has_estimator = clustering.model is not None or clustering.kernel is not None
    is_auto = isinstance(clustering.alphabet, str) and clustering.alphabet == "auto"
    if has_estimator and (not is_auto or clustering.start != "pad" or clustering.end not in ("auto", False)):
        raise InputError("a given model or kernel keeps its own alphabet, start and end: set them there")
    return Settings(
        model=clustering.model,
        kernel=clustering.kernel,
        symbols=symbols,
        random_state=clustering.random_state,
        n_jobs=clustering.n_jobs,
        has_threshold=clustering.threshold is not None,
    )
