"""The opening of a clustering's page: a portrait of each large cluster, and a summary of the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices, bounds_of
from ctxtree.cluster.descriptions import Word, favoured_words
from ctxtree.explanation.strings import Marker
from ctxtree.report.contents import Contents, Path
from ctxtree.report.states import Band, main_states

_MOST_SHOWN_ALL = 30  # clusters; of more, nobody reads every portrait
_LARGEST_SHOWN = 12
_MOST_LISTED = 1000  # further clusters, which get a row each
_MOST_NAMED_MEMBERS = 12
_MOST_ALL_NAMED = 50  # items, in clusters of any size
_LABELS_A_CLUSTER = 3
_SIZE_STEPS = (1, 2, 3, 5, 10, 30, 100, 1000)  # where each range of sizes begins


@dataclass
class Portrait:
    """A cluster in figures, and whichever descriptions suit the data."""

    number: int
    size: int
    weight: float
    typical: int
    labels: list[tuple[str, int]]
    n_other_labels: int
    others: list[int] = field(default_factory=list)  # the members besides the typical one, if they are few
    words: list[Word] = field(default_factory=list)
    contexts: list[Marker] = field(default_factory=list)
    bands: list[Band] = field(default_factory=list)
    states: list[Band] = field(default_factory=list)
    paths: list[tuple[Path, float]] = field(default_factory=list)
    lengths: tuple[int, int] | None = None  # the least and the greatest
    excerpt: str = ""  # of the typical member, unless it has a path
    path: Path | None = None


class SizeRange(NamedTuple):
    least: int
    most: int
    n_clusters: int
    n_items: int
    weight: float


class Overview:
    """Clusters come by falling weight, which is their size unless the items have weights."""

    def __init__(
        self, clusters: Indices, typical: Indices, cases: Floats, labels: Sequence[str | None] | None
    ) -> None:
        self._clusters = clusters
        self._typical = typical
        self._cases = cases
        self._labels = labels
        self._sizes = np.bincount(clusters)
        self.weights: Floats = np.bincount(clusters, cases).astype(np.float64)
        self._members = np.split(np.argsort(clusters, kind="stable"), bounds_of(self._sizes)[1:-1])
        self.ranked = np.argsort(-self.weights, kind="stable")
        self.total_weight = cases.sum()
        self.is_weighted = bool((cases != 1).any())
        self._are_named = (self._sizes <= _MOST_NAMED_MEMBERS) | (len(clusters) <= _MOST_ALL_NAMED)
        self.examined: int | None = None  # how much of each item the descriptions rest on, if not all

        notable = self.ranked
        if len(notable) > _MOST_SHOWN_ALL and not self.is_weighted:
            notable = notable[self._sizes[notable] > 1]
        n_shown = len(notable) if len(self.ranked) <= _MOST_SHOWN_ALL else _LARGEST_SHOWN
        self.shown = [self._portrait(cluster) for cluster in notable[:n_shown].tolist()]
        self.listed = [self._portrait(cluster) for cluster in notable[n_shown:][:_MOST_LISTED].tolist()]
        self.rest = self._size_ranges(self.ranked[len(self.shown) :])

    def describe(self, contents: Contents) -> None:
        """Fill in the portraits that are shown."""
        if not self.shown:
            return
        if contents.kind == "texts":
            texts = [contents.text(item) for item in range(len(self._clusters))]
            numbers = [portrait.number for portrait in self.shown]
            words, self.examined = favoured_words(texts, self._clusters, numbers)
            for portrait in self.shown:
                portrait.words = words.get(portrait.number, [])
            wants_contexts = not words  # names and codes are single words, and differ by their parts
        elif contents.kind == "molecules":  # any stretch would mark a few relatives, or one family among many
            wants_contexts = not self.rest and not self._are_named.all()
        else:
            wants_contexts = contents.kind == "events"
        if wants_contexts:
            self._add_contexts(contents)
        for portrait in self.shown:
            self._describe_members(portrait, contents)

    def _add_contexts(self, contents: Contents) -> None:
        groups = np.full(len(self._clusters), len(self.shown))  # the rest are one group, to save time
        for group, portrait in enumerate(self.shown):
            groups[self._members[portrait.number]] = group
        contexts, self.examined = contents.contexts_to_show(groups)
        for portrait, found in zip(self.shown, contexts, strict=False):
            portrait.contexts = found

    def _describe_members(self, portrait: Portrait, contents: Contents) -> None:
        members = self._members[portrait.number]
        if self._are_named[portrait.number]:
            portrait.others = members[members != portrait.typical].tolist()
        if contents.kind in ("texts", "molecules"):
            portrait.excerpt = contents.excerpt(portrait.typical)
        else:
            portrait.path = contents.path(portrait.typical)
        if contents.courses is not None:
            portrait.bands = contents.courses.bands(members, self._cases)
            portrait.states = main_states(portrait.bands)
        elif contents.kind == "events":
            portrait.paths = contents.commonest_paths(members, self._cases)
        elif contents.kind == "molecules" and contents.are_whole:
            portrait.lengths = contents.lengths[members].min(), contents.lengths[members].max()

    def _portrait(self, cluster: int) -> Portrait:
        members = self._members[cluster]
        given = [self._labels[item] for item in members] if self._labels else []
        labels = Counter(label for label in given if label is not None)
        commonest = labels.most_common(_LABELS_A_CLUSTER)
        typical = int(self._typical[cluster])
        weight = self.weights[cluster]
        return Portrait(cluster, len(members), weight, typical, commonest, len(labels) - len(commonest))

    def _size_ranges(self, clusters: Indices) -> list[SizeRange]:
        steps = np.digitize(self._sizes[clusters], _SIZE_STEPS)
        ranges = []
        for step in np.unique(steps)[::-1]:
            inside = clusters[steps == step]
            sizes = self._sizes[inside]
            weight = self.weights[inside].sum()
            ranges.append(SizeRange(sizes.min(), sizes.max(), len(sizes), sizes.sum(), weight))
        return ranges
