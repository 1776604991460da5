"""The report of a clustering."""

from functools import cached_property

import numpy as np
from matplotlib.figure import Figure
from sklearn.utils.validation import check_is_fitted

from ctxtree._support import progress
from ctxtree._support.checks import check_random_state
from ctxtree._support.types import Column, Sequences
from ctxtree.cluster.agreement import agreement
from ctxtree.cluster.clustering import SequenceClustering, fitted_tree
from ctxtree.cluster.descriptions import distances_at_hand
from ctxtree.cluster.fitting import with_abundances
from ctxtree.data.alphabet import gathered
from ctxtree.data.dataset import Dataset, ids_of
from ctxtree.data.settling import alphabet_for
from ctxtree.errors import InputError, InputTypeError
from ctxtree.explanation.strings import Marker
from ctxtree.report.base import Report
from ctxtree.report.contents import Contents
from ctxtree.report.dendrogram import LEAST_SUPPORT, MOST_LEAVES, tree_figure
from ctxtree.report.distances import heat_map, item_map, scatter
from ctxtree.report.overview import Overview
from ctxtree.report.sizes import size_curve
from ctxtree.report.states import state_distributions

_MOST_LISTED = 20_000  # items; a browser is slow to open a longer table


class ClusteringReport(Report):
    """A page and figures for a clustering.

    The page opens with what each cluster is: its size, its words, states or paths, and a typical member. A
    tree with bootstrap support, a heat map and a map follow, if the clustering has every distance.

    Parameters
    ----------
    clustering : SequenceClustering
        A fitted one.
    X : collection of sequences
        The sequences that it was fitted to. A Dataset also brings ids, labels and weights.
    labels : array-like, optional
        Known classes, to show beside the clusters.
    bootstrap : int or "auto", default="auto"
        The number of replicates. "auto" is 100 where they are cheap, and otherwise falls with the size.
    neighbour_joining : bool, default=False
        Draw the neighbour-joining tree in place of the dendrogram, as `to_newick` writes it.

    Attributes
    ----------
    support : ndarray or None
        For each row of `clustering.linkage_`, the share of replicates with that branch. With
        `neighbour_joining` it is for each fork of that tree instead.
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
        collection = gathered(X)
        n = len(clustering.labels_)
        if len(collection) != n:
            raise InputError(f"the clustering was fitted to {n:,} sequences, but X has {len(collection):,}")
        if self._labels is not None and len(self._labels) != n:
            raise InputError(f"there are {n:,} sequences, but {len(self._labels):,} labels")
        with progress.quietly():  # the fit has said all this
            weights = with_abundances(X).weights if isinstance(X, Dataset) else None
            alphabet = alphabet_for(clustering.model or clustering.kernel or clustering, [collection])

        self._clustering = clustering
        self._ids = ids_of(collection)
        self._cases = np.ones(n) if weights is None else np.asarray(weights, np.float64)
        self.tree = fitted_tree(clustering, neighbour_joining, bootstrap)
        self.support = self.tree.support.clades if self.tree.support else None
        self._items = Contents(collection, alphabet, clustering.metric_)
        self._overview = Overview(clustering.labels_, clustering.representatives_, self._cases, self._labels)
        self._overview.describe(self._items)
        self._distances = distances_at_hand(clustering, self._items.lengths.sum())
        self._map = None
        if self._distances is not None:
            with progress.task("Mapping"):
                random = check_random_state(clustering.random_state)
                self._map = item_map(self._distances, clustering.labels_, random)

    @cached_property
    def contexts(self) -> list[list[Marker]]:
        """The strings that set each cluster apart."""
        return self._items.markers(self._clustering.labels_)

    def figures(self) -> dict[str, Figure]:
        """Draw the figures afresh, to show or restyle.

        Returns
        -------
        dict of str to Figure
            Matplotlib figures: "dendrogram", "heat_map" and "map" if the clustering has every distance,
            "sizes" if it has not or has many clusters, and "states" for life courses.
        """
        figures = self._page_figures()
        if self._items.courses is not None:
            figures["states"] = state_distributions(
                self._items.courses, self._clustering.labels_, self._cases
            )
        return figures

    def _page_figures(self) -> dict[str, Figure]:
        """Without the states, which each cluster's portrait has."""
        fitted = self._clustering
        clusters = fitted.labels_
        figures = {}
        if self._overview.rest or self._map is None:
            unit = "weight" if self._overview.is_weighted else "sequences"
            figures["sizes"] = size_curve(self._overview.weights, unit)
        if self._distances is not None and self._map is not None:
            order = self.tree.branches.leaf_order()
            figures["dendrogram"] = tree_figure(self.tree, clusters, self._ids, self._labels)
            figures["heat_map"] = heat_map(self._distances, order, clusters, self._ids, fitted.metric_)
            figures["map"] = scatter(self._map, clusters, self._ids, self._labels)
        return figures

    def _contents(self, figures: dict[str, Figure]) -> dict[str, object]:
        fitted = self._clustering
        if self._map is None:
            rank = np.argsort(self._overview.ranked)
            order = np.argsort(rank[fitted.labels_], kind="stable")
            places = []
        else:
            order = self.tree.branches.leaf_order()
            drawn = figures["map"]
            places = (drawn.axes[0].transData - drawn.transFigure).transform(self._map.points).tolist()
        return {
            "fitted": fitted,
            "contents": self._items,
            "overview": self._overview,
            "ids": self._ids,
            "labels": self._labels,
            "order": order[:_MOST_LISTED].tolist(),
            "map": self._map,
            "places": places,
            "agreement": agreement(self._labels, fitted.labels_),
            "tree": self.tree,
            "support": self.tree.support,
            "least_support": LEAST_SUPPORT,
            "folded": len(self._ids) > MOST_LEAVES,
        }
