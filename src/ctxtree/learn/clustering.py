"""Hierarchical clustering of sequences."""

from typing import Any, Self

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.base import ClusterMixin

from ctxtree import progress
from ctxtree.arrays import Floats, Indices
from ctxtree.checks import check_choice, check_integer, check_number
from ctxtree.encoded import Encoded
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.kernel.estimator import ContextTreeKernel
from ctxtree.learn.coarse import coarse_tree, needs_embedding
from ctxtree.learn.cuts import best_cut, cut
from ctxtree.models.smoothed import SmoothedTree
from ctxtree.pairwise.distances import KERNEL_FORMS, pairwise_distances
from ctxtree.pairwise.likelihood import default_model
from ctxtree.sequences import gather
from ctxtree.state import State, expect, stored_array

METRICS = ("centred", "likelihood", "kernel", "bits")
LINKAGES = ("ward", "average", "complete", "single")


class SequenceClustering(ClusterMixin, SequenceEstimator):  # type: ignore[misc]
    """Group sequences by their distances. The same input always gives the same clusters.

    Parameters
    ----------
    n_clusters : int, optional
        With neither this nor `threshold`, the number is chosen by the mean silhouette.
    threshold : float, optional
        Join clusters while they are closer than this. With single linkage, as in Figure 7 of Vert (2001),
        two items share a cluster if a chain of distances below the threshold connects them.
    metric : "auto", "centred", "likelihood", "kernel" or "bits"
        As in `pairwise_distances`. "auto" is "kernel" if a kernel is given, else "likelihood" if a
        threshold is, and else "centred".
    linkage : "auto", "ward", "average", "complete" or "single"
        "auto" is single linkage with a threshold, and otherwise Ward's.
    model, kernel : optional
        As in `pairwise_distances`.
    alphabet, start
        The settings of the default model or kernel. One that is given keeps its own.

    Attributes
    ----------
    labels_ : clusters, numbered from 0 by first appearance
    n_clusters_, metric_ : the number and the metric that were used
    selection_ : a sentence that says how the number was reached
    silhouettes_ : the mean silhouette of each number that was tried; empty if none was chosen
    distances_ : the square matrix; None if it was too large, and the items were embedded instead
    linkage_ : the dendrogram in SciPy's format, on distances raised if need be so that none is negative

    Examples
    --------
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
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster a collection of sequences. `y` is ignored."""
        X = X if isinstance(X, Encoded) else gather(X)
        self._check_cut(len(X))
        metric, method = self._metric(), self._linkage_method()
        if needs_embedding(len(X), metric, self.threshold):
            return self._fit_embedded(X, metric, method)
        distances = pairwise_distances(
            X, metric=metric, **self._estimators(metric), random_state=self.random_state, n_jobs=self.n_jobs
        )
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

    def _fit_embedded(self, X: Any, metric: str, method: str) -> Self:
        settings = self._estimators(metric) | {"random_state": self.random_state, "n_jobs": self.n_jobs}
        tree = coarse_tree(X, metric, method, self.n_clusters, **settings)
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
            raise InputError("give n_clusters (-k) or threshold (--threshold), not both")
        if self.threshold is not None:
            check_number("threshold", self.threshold)
        if self.n_clusters is not None and check_integer("n_clusters", self.n_clusters, 1) > n_items:
            raise InputError(
                f"n_clusters is {self.n_clusters}, but there are only {n_items} items; ask for fewer clusters"
            )

    def _metric(self) -> str:
        if check_choice("metric", self.metric, ("auto", *METRICS)) != "auto":
            return self.metric
        return "kernel" if self.kernel is not None else "centred" if self.threshold is None else "likelihood"

    def _linkage_method(self) -> str:
        if check_choice("linkage", self.linkage, ("auto", *LINKAGES)) != "auto":
            return self.linkage
        return "ward" if self.threshold is None else "single"

    def _estimators(self, metric: str) -> dict[str, Any]:
        """The `model=` and `kernel=` for the distances."""
        settings = {"alphabet": self.alphabet, "start": self.start}
        if self.model is None and self.kernel is None:
            if metric in KERNEL_FORMS:
                return {"kernel": ContextTreeKernel(**settings)}
            return {"model": SmoothedTree(**settings) if metric == "centred" else default_model(**settings)}
        if not (isinstance(self.alphabet, str) and self.alphabet == "auto" and self.start == "pad"):
            raise InputError(
                "a model or kernel that is given keeps its own alphabet and start: set them there"
            )
        return {"model": self.model, "kernel": self.kernel}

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
        self.metric_ = check_choice("metric", state["metric"], METRICS)
        self.n_clusters_ = check_integer("n_clusters", state["n_clusters"], 1, n_items)
        self.labels_ = cut(tree, self.n_clusters_)
        self.selection_, self.silhouettes_ = str(state["selection"]), dict(state["silhouettes"])
