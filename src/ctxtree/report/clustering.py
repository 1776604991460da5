"""The report of a clustering."""

from collections import Counter

import numpy as np
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import leaves_list
from sklearn.utils.validation import check_is_fitted

from ctxtree._support import progress
from ctxtree._support.checks import check_integer, check_random_state
from ctxtree._support.limits import require_memory
from ctxtree._support.types import Column, Sequences
from ctxtree.cluster import bootstrap as resampling
from ctxtree.cluster.agreement import agreement
from ctxtree.cluster.clustering import SequenceClustering, fitted_comparison
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.data.dataset import Dataset, ids_of
from ctxtree.data.sequences import Items
from ctxtree.distances.centred import BOTH_STRANDS
from ctxtree.errors import InputError, InputTypeError
from ctxtree.explanation.strings import markers
from ctxtree.report.base import Report
from ctxtree.report.dendrogram import LEAST_SUPPORT, MOST_LEAVES, dendrogram
from ctxtree.report.distances import coordinates, heat_map, scatter
from ctxtree.report.states import state_distributions, state_table

_MOST_DESCRIBED = 100  # clusters
_LABELS_A_CLUSTER = 3
_BYTES_A_PAIR = 24


class ClusteringReport(Report):
    """A page and figures for a clustering.

    They show a dendrogram with bootstrap support, a heat map, a map, and the contexts that set each cluster
    apart.

    Parameters
    ----------
    clustering : SequenceClustering
        A fitted one.
    X : collection of sequences
        The sequences that it was fitted to. A Dataset also brings ids and labels.
    labels : array-like, optional
        Known classes, to show beside the clusters.
    bootstrap : int or "auto", default="auto"
        The number of replicates. "auto" is 100 where they are cheap, and otherwise falls with the size.
    neighbour_joining : bool, default=False
        Draw the neighbour-joining tree in place of the dendrogram, as `to_newick` writes it.

    Attributes
    ----------
    support : ndarray or None
        For each row of `clustering.linkage_`, the share of replicates with that branch.
    contexts : list of list
        For each cluster, tuples (context, share, other_share, rate, other_rate).

    Examples
    --------
    >>> from ctxtree import SequenceClustering
    >>> from ctxtree.report import ClusteringReport
    >>> X = ["abababab", "xyzxyzxyz", "babababa", "yzxyzxyzx"]
    >>> list(ClusteringReport(SequenceClustering().fit(X), X, bootstrap=0).figures())
    ['dendrogram', 'heat_map', 'map']
    """

    _template = "clustering.html"

    def __init__(
        self,
        clustering: SequenceClustering,
        X: Sequences,
        *,
        labels: Column = None,
        bootstrap: int | str = "auto",
        neighbour_joining: bool = False,
    ) -> None:
        if not isinstance(clustering, SequenceClustering):
            raise InputTypeError(f"a fitted SequenceClustering is needed, not a {type(clustering).__name__}")
        check_is_fitted(clustering)
        if labels is None and isinstance(X, Dataset):
            labels = X.labels
        self._labels = None
        if labels is not None:
            self._labels = [None if label is None else str(label) for label in labels]
        self._weights = X.weights if isinstance(X, Dataset) else None
        collection = gathered(X)
        n = len(clustering.labels_)
        if len(collection) != n:
            raise InputError(f"the clustering was fitted to {n:,} sequences, but X has {len(collection):,}")
        if self._labels is not None and len(self._labels) != n:
            raise InputError(f"there are {n:,} sequences, but {len(self._labels):,} labels")
        if clustering.distances_ is None:
            raise InputError(
                "these clusters come from an embedding, which leaves no distances to draw; report on a sample"
            )
        require_memory(_BYTES_A_PAIR * n**2, f"a report on {n:,} items", "report on a sample of them")
        replicates = None if bootstrap == "auto" else check_integer("bootstrap", bootstrap)
        rng = check_random_state(clustering.random_state)
        with progress.quietly():
            job = fitted_comparison(clustering, collection)
        if isinstance(job.rows, Encoded) and job.metric.view != BOTH_STRANDS:
            items = job.rows
        else:
            items = job.rows.alphabet.encode(collection)

        self._clustering = clustering
        self._neighbour_joining = neighbour_joining
        self._distances = clustering.distances_
        self._ids = ids_of(collection)
        self._alphabet = items.alphabet
        self._states = state_table(items)
        self._order = leaves_list(clustering.linkage_) if n > 1 else np.zeros(1, np.int64)
        with progress.task("Mapping"):
            seed = int(rng.integers(2**31))
            self._points, self._mapping = coordinates(self._distances, clustering.n_clusters_, seed)
        self._support = resampling.bootstrap(clustering, job, replicates, rng)
        self.support = self._support.clades if self._support else None
        self.contexts, self._examined = markers(items, clustering.labels_)
        if isinstance(collection, Items) and collection.summaries:  # only their beginnings were kept
            self._examined = int(min(self._examined or np.inf, items.lengths.max()))

    def figures(self) -> dict[str, Figure]:
        """Draw the figures afresh, to show or restyle.

        Returns
        -------
        dict of str to Figure
            Matplotlib figures, named "dendrogram", "heat_map" and "map"; and "states" for life courses.
        """
        fitted = self._clustering
        order = self._order
        ids = self._ids
        figures = {
            "dendrogram": dendrogram(fitted.linkage_, order, fitted.labels_, ids, self._labels, self.support),
            "heat_map": heat_map(self._distances, order, fitted.labels_, ids, fitted.metric_),
            "map": scatter(self._points, self._mapping, fitted.labels_, ids, self._labels),
        }
        if self._states is not None:
            figures["states"] = state_distributions(
                self._states, self._alphabet, fitted.labels_, self._weights
            )
        return figures

    def _contents(self, figures: dict[str, Figure]) -> dict[str, object]:
        fitted = self._clustering
        drawn = figures["map"]
        places = (drawn.axes[0].transData - drawn.transFigure).transform(self._points).tolist()
        sizes = np.bincount(fitted.labels_)
        described = np.argsort(-sizes, kind="stable")[:_MOST_DESCRIBED]
        return {
            "fitted": fitted,
            "alphabet": self._alphabet.kind,
            "ids": self._ids,
            "labels": self._labels,
            "order": self._order.tolist(),
            "places": places,
            "method": self._mapping,
            "agreement": agreement(self._labels, fitted.labels_),
            "support": self._support,
            "least_support": LEAST_SUPPORT,
            "folded": len(self._ids) > MOST_LEAVES,
            "examined": self._examined,
            "clusters": [self._summary(int(cluster)) for cluster in np.sort(described)],
        }

    def _summary(self, cluster: int) -> dict[str, object]:
        members = np.flatnonzero(self._clustering.labels_ == cluster)
        central = members[self._distances[np.ix_(members, members)].sum(axis=1).argmin()]
        labels = Counter(self._labels[item] for item in members) if self._labels else Counter()
        labels.pop(None, None)
        return {
            "number": cluster,
            "size": len(members),
            "central": self._ids[central],
            "labels": labels.most_common(_LABELS_A_CLUSTER),
            "contexts": self.contexts[cluster],
        }
