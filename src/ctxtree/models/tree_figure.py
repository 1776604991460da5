"""A tree as a figure: its contexts on the left, and a bar of probabilities for each on the right."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from ctxtree.models.drawing import Row, caption, rows_of
from ctxtree.models.tree_nodes import TreeNodes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart, and four more from Paul Tol.
_COLOURS = "#0072B2 #E69F00 #009E73 #CC79A7 #56B4E9 #D55E00 #F0E442 #332288 #882255 #999933 #44AA99".split()  # noqa: SIM905
_OTHER = "#DDDDDD"

_FONT_SIZE = 9
# Lengths are in inches, for text of that size.
_INDENT = 0.2
_CHARACTER_WIDTH = 0.08
_COUNT_WIDTH = 0.9
_LEAST_TEXT_WIDTH = 2.5
_WIDTH_FOR_TWO_TITLES = 2
_BARS_WIDTH = 4
_MARGINS_WIDTH = 0.5
_ROW_HEIGHT = 0.22
_MARGINS_HEIGHT = 1.6


def as_figure(tree: TreeNodes, max_nodes: int | None) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    rows = rows_of(tree, max_nodes)
    colour_of = _colours_for(rows)
    text_width = max(_INDENT * len(row.lasts) + _CHARACTER_WIDTH * len(row.context) for row in rows)
    text_width += _COUNT_WIDTH
    width = max(text_width, _LEAST_TEXT_WIDTH) + (_BARS_WIDTH + _MARGINS_WIDTH)
    figure = Figure(figsize=(width, _MARGINS_HEIGHT + _ROW_HEIGHT * len(rows)), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=[text_width, _BARS_WIDTH])
    _draw_bars(right, rows, colour_of)
    _draw_contexts(left, rows, text_width)
    handles = [Patch(color=colour) for colour in (*colour_of.values(), _OTHER)]
    legend = figure.legend(
        handles,
        [*colour_of, "other"],
        loc="outside lower center",
        ncols=4,
        frameon=False,
        fontsize=_FONT_SIZE,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.suptitle(caption(tree, len(rows)).replace("; ", ";\n"), fontsize=_FONT_SIZE)
    return figure


def _colours_for(rows: list[Row]) -> dict[str, str]:
    """The symbols with the most probability over all the rows get the colours."""
    weight: Counter[str] = Counter()
    for row in rows:
        weight.update(dict(row.following))
    return dict(zip((name for name, _ in weight.most_common()), _COLOURS, strict=False))


def _draw_contexts(axes: "Axes", rows: list[Row], width: float) -> None:
    for y, row in enumerate(rows):
        x = _INDENT * len(row.lasts)
        axes.text(x, y, row.context, fontsize=_FONT_SIZE, va="center", parse_math=False)
        axes.text(width, y, row.shown_count, fontsize=_FONT_SIZE, va="center", ha="right", color="#555555")
        if row.parent >= 0:  # a line down from the parent, and across to the context
            axes.plot(
                [x - 0.14, x - 0.14, x - 0.03], [row.parent + 0.4, y, y], color="#888888", linewidth=0.8
            )
    axes.set(xlim=(0, width), ylim=(len(rows) - 0.4, -0.6))
    axes.set_axis_off()
    axes.set_title("context, oldest first", loc="left", fontsize=_FONT_SIZE)
    if width > _WIDTH_FOR_TWO_TITLES:
        axes.set_title("count", loc="right", fontsize=_FONT_SIZE)


def _draw_bars(axes: "Axes", rows: list[Row], colour_of: dict[str, str]) -> None:
    for y, row in enumerate(rows):
        probability_of = dict(row.following)
        shares = [probability_of.get(name, 0.0) for name in colour_of]
        shares.append(max(0.0, 1 - sum(shares)) if row.following else 0.0)
        axes.barh(
            y, shares, height=0.75, left=np.cumsum(shares) - shares, color=[*colour_of.values(), _OTHER]
        )
    axes.set(xlim=(0, 1), yticks=[])
    axes.set_title("probability of the next symbol", loc="left", fontsize=_FONT_SIZE)
    axes.tick_params(labelsize=8)
    axes.spines[["left", "right", "top"]].set_visible(False)
