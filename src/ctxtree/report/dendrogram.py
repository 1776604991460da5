"""A clustering's tree. A large one is folded, so that each row stands for a branch."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from ctxtree._support.arrays import Indices
from ctxtree.cluster.phylogeny import Phylogeny
from ctxtree.report.style import FAINT, INK, N_COLOURS, colour, label_colours, name_ticks, new_axes, shortened

MOST_LEAVES = 100
_FOLDED_ROWS = 60
LEAST_SUPPORT = 0.5


def tree_figure(
    tree: Phylogeny, clusters: Indices, ids: Sequence[str], labels: Sequence[str | None] | None
) -> Figure:
    """The leaves run from the top in `tree.branches.leaf_order()`, as in the Newick text."""
    n = len(ids)
    n_rows = n if n <= MOST_LEAVES else int(np.clip(clusters.max() + 1, _FOLDED_ROWS, MOST_LEAVES))
    layout = _Layout(tree, n_rows)
    tips = layout.tips
    members = [layout.members(tip) for tip in tips]
    figure, axes = new_axes(9, 0.9 + n_rows * (0.26 if n_rows <= 30 else 0.18))
    _draw_branches(axes, layout, clusters)
    _draw_supports(axes, layout, tree)

    axes.yaxis.tick_right()
    names = [_name(items, ids, labels) for items in members]
    if N_COLOURS <= clusters.max() < n_rows:  # colours repeat
        for at, items in enumerate(members):
            if not np.ptp(clusters[items]):
                names[at] = f"[{clusters[items[0]]}] {names[at]}"
    name_ticks(axes.yaxis, range(n_rows), names, size=8.5)
    known = label_colours(labels)
    if labels and known:
        for items, text in zip(members, axes.get_yticklabels(), strict=True):
            commonest, _ = Counter(labels[item] for item in items).most_common(1)[0]
            text.set_color(known.get(commonest, INK))
    axes.yaxis.set_tick_params(pad=7)
    axes.spines["left"].set_visible(False)
    span = layout.x[-1] - layout.edge
    axes.set(xlim=(layout.x[-1] + (0.03 * span or 1), layout.edge), ylim=(n_rows - 0.4, -0.7))
    axes.set_xlabel(_scale_name(tree), size=9, color=FAINT)
    return figure


class _Layout:
    """Where each node is drawn. The highest nodes are forks, and the branches below them are tips."""

    def __init__(self, tree: Phylogeny, n_rows: int) -> None:
        children, lengths = tree.branches
        n = len(children) + 1
        self.children = dict(enumerate(children, n))
        self._order = tree.branches.leaf_order()
        self._first = np.append(np.argsort(self._order), np.zeros(n - 1, np.int64))
        self._sizes = np.ones(2 * n - 1, np.int64)
        for node, pair in self.children.items():
            self._first[node] = self._first[pair].min()
            self._sizes[node] = self._sizes[pair].sum()

        self.forks = range(2 * n - n_rows, 2 * n - 1)
        self.tips = [int(node) for node in children[n - n_rows :].ravel() if node < self.forks.start] or [0]
        self.tips.sort(key=self._first.__getitem__)
        self.row = np.zeros(2 * n - 1)
        self.row[self.tips] = np.arange(n_rows)
        for node in self.forks:
            self.row[node] = self.row[self.children[node]].mean()

        heights = tree.branches.heights()
        if tree.neighbour_joining:  # from the root
            self.x = np.zeros(2 * n - 1)
            for node, pair in reversed(self.children.items()):
                self.x[pair] = self.x[node] + lengths[pair]
            self.ends = self.x + heights
        else:  # from the leaves; a merge is twice as high as the branches below it are long
            self.x = heights if tree.unit else 2 * heights
            self.ends = np.zeros(2 * n - 1)
        self.edge = self.ends[-1]  # where the names stand

    def members(self, node: int) -> Indices:
        return self._order[self._first[node] : self._first[node] + self._sizes[node]]


def _draw_branches(axes: Axes, layout: _Layout, clusters: Indices) -> None:
    def shade(node: int) -> str:
        below = np.unique(clusters[layout.members(node)])
        return colour(int(below[0])) if len(below) == 1 else FAINT

    x = layout.x
    row = layout.row
    tips = layout.tips
    lines = []
    for node in layout.forks:
        left, right = layout.children[node]
        corners = [(left, left), (node, left), (node, right), (right, right)]
        lines.append([(x[at], row[level]) for at, level in corners])
    axes.add_collection(LineCollection(lines, colors=[shade(node) for node in layout.forks], linewidths=1.4))
    for tip in tips:
        if tip in layout.children:
            end = layout.ends[tip]
            axes.fill([x[tip], end, end], row[tip] + np.array([0, -0.42, 0.42]), color=shade(tip), lw=1)
    axes.hlines(row[tips], layout.ends[tips], layout.edge, FAINT, "dotted", linewidth=0.5)
    axes.scatter(layout.ends[tips], row[tips], 14, [shade(tip) for tip in tips], clip_on=False, zorder=3)


def _draw_supports(axes: Axes, layout: _Layout, tree: Phylogeny) -> None:
    if tree.support is None:
        return
    nodes = [node for node in [*layout.tips, *layout.forks[:-1]] if node in layout.children]
    if tree.neighbour_joining:  # the root's two branches are one, which has one support
        nodes = [node for node in nodes if node != tree.branches.children[-1].max()]
    beside = offset_copy(axes.transData, axes.get_figure(root=True), -2, 2, "points")
    clear = {"facecolor": "white", "linewidth": 0, "pad": 0.3, "alpha": 0.85}  # of the lines behind
    n_leaves = len(layout.children) + 1
    for node in nodes:
        share = tree.support.clades[node - n_leaves]
        if share >= LEAST_SUPPORT:
            text = axes.text(layout.x[node], layout.row[node], f"{100 * share:.0f}", transform=beside)
            text.set(size=7, color=INK, ha="right", va="bottom", bbox=clear)


def _scale_name(tree: Phylogeny) -> str:
    if tree.neighbour_joining:
        return f"{tree.unit or 'distance'} from the midpoint of the tree"
    return f"{tree.unit} from the leaves" if tree.unit else "height of the merge"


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
