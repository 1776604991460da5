"""The tree of a fitted clustering, as it is written and drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_integer
from ctxtree.cluster.bootstrap import Clustered, Support, support_of
from ctxtree.cluster.joining import Branches, joined, midpoint_rooted
from ctxtree.errors import InputError, LimitError
from ctxtree.io.writing.newick import newick_text

_MOST_JOINED = 5000  # items, since the time is cubic
_UNITS = {"divergence": "substitutions a site", "alignment": "differences a site"}


@dataclass(frozen=True, eq=False)
class Phylogeny:
    """A dendrogram, or a neighbour-joining tree that is rooted at its midpoint only to be drawn."""

    branches: Branches
    neighbour_joining: bool
    unit: str | None  # of the lengths, if they have one
    support: Support | None

    def newick(self, ids: Sequence[str]) -> str:
        shares = None if self.support is None else self.support.clades
        return newick_text(*self.branches, ids, shares, rooted=not self.neighbour_joining)


def phylogeny(
    clustering: Clustered, method: str, *, neighbour_joining: bool = False, replicates: int | str = "auto"
) -> Phylogeny:
    """`method` is the linkage that the clustering used. The same seed gives the same tree and supports."""
    asked = None if replicates == "auto" else check_integer("bootstrap", replicates)
    neighbour_joining = neighbour_joining and len(clustering.labels_) > 2
    if neighbour_joining:
        branches = midpoint_rooted(joined(_distances_to_join(clustering)))
    else:
        branches = Branches.of_linkage(clustering.linkage_)
    unit = _UNITS.get(clustering.metric_)
    if method == "ward" and not neighbour_joining:  # its heights grow with the sizes of the clusters
        unit = None
    support = support_of(clustering, method, branches, neighbour_joining, asked)
    return Phylogeny(branches, neighbour_joining, unit, support)


def refuse_large_joining(n_items: int) -> None:
    if n_items > _MOST_JOINED:
        raise LimitError(
            f"neighbour joining takes at most {_MOST_JOINED:,} items, not {n_items:,}; write the distances "
            "in PHYLIP's format for a program such as RapidNJ"
        )


def _distances_to_join(clustering: Clustered) -> Floats:
    refuse_large_joining(len(clustering.labels_))
    if clustering.distances_ is None:
        raise InputError("neighbour joining needs every distance, and this clustering has no matrix of them")
    return np.asarray(clustering.distances_)
