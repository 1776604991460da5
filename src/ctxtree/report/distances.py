"""Pictures of a distance matrix: the ordered heat map, and the map in two dimensions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from sklearn.decomposition import KernelPCA
from sklearn.manifold import TSNE

from ctxtree._support.arrays import Floats, Indices
from ctxtree.report.style import (
    FAINT,
    INK,
    N_COLOURS,
    RULE,
    colour,
    label_colours,
    legend,
    literal,
    name_ticks,
    new_axes,
    shortened,
)

_MOST_NAMED = 60
_MOST_PIXELS = 640
_MOST_ANNOTATED = 20
# Two principal axes cannot hold more clusters apart, so past both of these the map is by t-SNE.
_FLAT_CLUSTERS = 4
_FLAT_ITEMS = 100
_MOST_MAPPED = 1000  # items: more only hide each other, and t-SNE takes seconds for each thousand
_CHARACTERS_ACROSS = 70  # of a map


def heat_map(distances: Floats, order: Indices, clusters: Indices, ids: Sequence[str], metric: str) -> Figure:
    n = len(order)
    edges = np.linspace(0, n, min(n, _MOST_PIXELS) + 1).astype(np.int64)
    # Band by band, since a reordered copy of a large matrix may not fit.
    bands = [distances[rows].sum(axis=0)[order] for rows in np.split(order, edges[1:-1])]
    widths = np.diff(edges)
    pairs = np.outer(widths, widths) - np.diag(widths)
    means = np.add.reduceat(np.array(bands), edges[:-1], axis=1) / np.where(pairs, pairs, np.nan)
    low, high = np.nanpercentile(means, [0.5, 98]) if n > 1 else (0, 1)
    means[pairs == 0] = low

    figure, axes = new_axes(9, 7.4)
    axes.spines[:].set_visible(False)
    span = -0.5, n - 0.5
    image = axes.imshow(
        means, "YlGnBu_r", vmin=low, vmax=high, extent=(*span, *span[::-1]), interpolation="none"
    )
    bar = figure.colorbar(image, shrink=0.45, aspect=24, extend="both")
    bar.set_label(f"{metric} distance", size=9, color=FAINT)
    bar.ax.tick_params(labelsize=8, length=0)
    bar.ax.spines[:].set_visible(False)
    starts = np.flatnonzero(np.diff(clusters[order], prepend=-1))
    sizes = np.diff(starts, append=n)
    shown = clusters[order][starts]
    thick = 0.018 * n  # of the strips that show the clusters
    edge = -0.5 - 1.3 * thick
    shades = [to_rgb(colour(cluster)) for cluster in shown]
    axes.barh(starts - 0.5, thick, sizes, edge, color=shades, align="edge")
    axes.bar(starts - 0.5, thick, sizes, edge, color=shades, align="edge")
    axes.set(xlim=(edge, n - 0.5), ylim=(n - 0.5, edge), xticks=[])
    if n <= _MOST_NAMED:
        name_ticks(
            axes.yaxis, range(n), [shortened(ids[item], 28) for item in order], size=8.5 if n <= 40 else 7
        )
    else:
        roomy = sizes >= n / _MOST_NAMED
        centres = (starts + sizes / 2 - 0.5)[roomy]
        name_ticks(axes.yaxis, centres, [f"cluster {cluster}" for cluster in shown[roomy]], size=7.5)
    return figure


class ItemMap(NamedTuple):
    items: Indices
    points: Floats
    method: str


def item_map(distances: Floats, clusters: Indices, random: np.random.Generator) -> ItemMap:
    """Of many items a random sample, with a member of each cluster that the map could name."""
    seed = int(random.integers(2**31))
    items = np.arange(len(clusters))
    if len(items) > _MOST_MAPPED:
        shuffled = random.permutation(items)
        firsts = np.unique(clusters[shuffled], return_index=True)[1]
        largest = np.argsort(-np.bincount(clusters), kind="stable")[:_MOST_NAMED]
        is_later = ~np.isin(items, firsts[largest])
        items = np.sort(shuffled[np.argsort(is_later, kind="stable")[:_MOST_MAPPED]])
    return ItemMap(items, *coordinates(distances[np.ix_(items, items)], clusters.max() + 1, seed))


def coordinates(distances: Floats, n_clusters: int, seed: int) -> tuple[Floats, str]:
    """A point for each item, and the name of the method."""
    n = len(distances)
    raised = distances - distances.min()
    np.fill_diagonal(raised, 0)
    points = np.zeros((n, 2))
    if raised.any():
        # This is classical scaling. scikit-learn's ClassicalMDS would find every axis, in cubic time.
        scaling = KernelPCA(2, kernel="precomputed", copy_X=False, random_state=seed)
        points = scaling.fit_transform(np.square(raised) / -2)
    if n <= _FLAT_ITEMS or n_clusters <= _FLAT_CLUSTERS or not raised.any():
        return points, "principal coordinates"
    start = 1e-4 * points / points[:, 0].std()
    embedding = TSNE(metric="precomputed", init=start, max_iter=500, angle=0.7, random_state=seed)
    return embedding.fit_transform(raised).astype(np.float64), "t-SNE"


def scatter(
    mapped: ItemMap, clusters: Indices, ids: Sequence[str], labels: Sequence[str | None] | None
) -> Figure:
    """Dots have the colours of known labels, if there are any, and the clusters are then numbered."""
    items, points, method = mapped
    n = len(points)
    sizes = np.bincount(clusters)
    figure, axes = new_axes(9, 6.2)
    known = label_colours(labels)
    shades = [known.get(label, RULE) for label in labels or ()] if known else list(map(colour, clusters))
    area = float(np.clip(1100 / n**0.6, 7, 60))
    axes.scatter(
        points[:, 0],
        points[:, 1],
        area,
        [shades[item] for item in items],
        alpha=0.85,
        linewidths=0,
    )
    axes.set(xticks=[], yticks=[])
    axes.set_aspect("equal", "datalim")
    axes.margins(0.08)
    axes.set_xlabel(method, size=9, color=FAINT)
    if known:
        entries = [(shortened(label, 24), shade) for label, shade in known.items()]
        legend(figure, entries, "o", loc="outside right upper")
    elif len(sizes) <= N_COLOURS:
        entries = [(f"cluster {cluster} ({size:,})", colour(cluster)) for cluster, size in enumerate(sizes)]
        legend(figure, entries, "o", loc="outside right upper")
    if n <= _MOST_ANNOTATED:
        marks = [(shortened(ids[item], 24), point) for item, point in zip(items, points, strict=True)]
    elif known or len(sizes) > N_COLOURS:  # colours do not tell the clusters
        largest = np.argsort(-sizes, kind="stable")[:_MOST_NAMED]
        marks = [(str(cluster), np.median(points[clusters[items] == cluster], axis=0)) for cluster in largest]
    else:
        marks = []
    _annotate(axes, marks, np.ptp(points, axis=0).max(), bold=n > _MOST_ANNOTATED)
    return figure


def _annotate(axes: Axes, marks: list[tuple[str, Floats]], extent: float, *, bold: bool) -> None:
    """Write each name at its point, unless it would cover an earlier one."""
    taken: list[tuple[Floats, int]] = []
    reach = extent / _CHARACTERS_ACROSS or 1  # about the width of a character
    for name, point in marks:
        gaps = ((np.abs(point - other) / reach, len(name) + length) for other, length in taken)
        if not any(across < room / 2 and up < 2 for (across, up), room in gaps):
            taken.append((point, len(name)))
            look = {"size": 8, "color": INK, "ha": "center", **literal([name])}
            if bold:
                look |= {"size": 9, "weight": "bold", "bbox": {"color": "white", "alpha": 0.75, "pad": 1}}
            axes.annotate(name, (point[0], point[1]), (0, 6), textcoords="offset points", **look)
