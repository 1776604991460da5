"""The dendrogram. A large one is folded, so that each row stands for a branch."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from ctxtree._support.arrays import Floats, Indices
from ctxtree.report.style import FAINT, INK, N_COLOURS, colour, label_colours, name_ticks, new_axes, shortened

MOST_LEAVES = 100
_FOLDED_ROWS = 60
LEAST_SUPPORT = 0.5


def dendrogram(
    linkage: Floats,
    order: Indices,
    clusters: Indices,
    ids: Sequence[str],
    labels: Sequence[str | None] | None,
    support: Floats | None,
) -> Figure:
    """`order` lists the leaves from the top, and `support` has a share for each merge."""
    n = len(ids)
    n_rows = n if n <= MOST_LEAVES else int(np.clip(clusters.max() + 1, _FOLDED_ROWS, MOST_LEAVES))
    children = linkage[:, :2].astype(np.int64)
    heights = np.append(np.zeros(n), linkage[:, 2])
    sizes = np.append(np.ones(n), linkage[:, 3]).astype(np.int64)
    first = np.append(np.argsort(order), np.zeros(n - 1, np.int64))
    for merge, pair in enumerate(children):
        first[n + merge] = first[pair].min()

    def members(node: int) -> Indices:
        return order[first[node] : first[node] + sizes[node]]

    def shade(node: int) -> str:
        below = np.unique(clusters[members(node)])
        return colour(int(below[0])) if len(below) == 1 else FAINT

    drawn = range(2 * n - n_rows, 2 * n - 1)
    tips = [int(node) for node in children[n - n_rows :].ravel() if node < drawn.start] or [0]
    tips.sort(key=first.__getitem__)
    row = np.zeros(2 * n - 1)
    row[tips] = np.arange(n_rows)
    figure, axes = new_axes(9, 0.9 + n_rows * (0.26 if n_rows <= 30 else 0.18))
    lines = []
    for node in drawn:
        left, right = children[node - n]
        row[node] = (row[left] + row[right]) / 2
        corners = [(left, left), (node, left), (node, right), (right, right)]
        lines.append([(heights[at], row[level]) for at, level in corners])
    axes.add_collection(LineCollection(lines, colors=[shade(node) for node in drawn], linewidths=1.4))
    for tip in tips:
        if sizes[tip] > 1:
            axes.fill(
                [heights[tip], 0, 0], row[tip] + np.array([0, -0.42, 0.42]), color=shade(tip), linewidth=1
            )
    axes.scatter(np.zeros(n_rows), row[tips], 14, [shade(tip) for tip in tips], clip_on=False, zorder=3)
    beside = offset_copy(axes.transData, figure, -2, 1, "points")
    for node in [*tips, *drawn[:-1]]:
        if support is not None and node >= n and support[node - n] >= LEAST_SUPPORT:
            share = f"{100 * support[node - n]:.0f}"
            axes.text(
                heights[node], row[node], share, size=7, color=INK, ha="right", va="bottom", transform=beside
            )

    axes.yaxis.tick_right()
    names = [_name(members(tip), ids, labels) for tip in tips]
    if N_COLOURS <= clusters.max() < n_rows:  # colours repeat, and no row mixes clusters
        names = [f"[{clusters[members(tip)[0]]}] {name}" for tip, name in zip(tips, names, strict=True)]
    name_ticks(axes.yaxis, range(n_rows), names, size=8.5)
    known = label_colours(labels)
    if labels and known:
        for tip, text in zip(tips, axes.get_yticklabels(), strict=True):
            commonest, _ = Counter(labels[item] for item in members(tip)).most_common(1)[0]
            text.set_color(known.get(commonest, INK))
    axes.yaxis.set_tick_params(pad=7)
    axes.spines["left"].set_visible(False)
    axes.set(xlim=(1.03 * heights.max() or 1, 0), ylim=(n_rows - 0.4, -0.7))
    axes.set_xlabel("height of the merge", size=9, color=FAINT)
    return figure


def _name(members: Indices, ids: Sequence[str], labels: Sequence[str | None] | None) -> str:
    known = Counter(labels[item] for item in members if labels[item] is not None) if labels else Counter()
    if len(members) == 1:
        name = ids[members[0]]
        return shortened(name) + "".join(
            f"  ({shortened(label, 20)})" for label in known if not name.startswith(f"{label}/")
        )
    if not known:
        return f"{len(members):,} items, such as {shortened(ids[members[0]], 28)}"
    label, count = known.most_common(1)[0]
    return f"{len(members):,} items, {count / len(members):.0%} {shortened(label, 28)}"
