"""The report of a difference between two sets of sequences."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ctxtree.data.alphabet import Alphabet, Special
from ctxtree.errors import InputTypeError
from ctxtree.events.differences.changes import Change, percent, phrase
from ctxtree.events.differences.comparison import Difference
from ctxtree.report.base import Report
from ctxtree.report.style import FAINT, INK, RULE, colour, legend, literal, new_figure, shortened

Context: TypeAlias = tuple[Hashable, ...]

_MOST_DRAWN = 20
_MOST_LISTED = 100
_MARK = colour(8)  # unlike either side's
# In inches.
_ROW = 0.25
_INDENT = 0.22
_CHARACTER = 0.075
_RATES_WIDTH = 3.2
_FIGURES_WIDTH = 1.5


class DifferenceReport(Report):
    """A page and a figure with the tree of the contexts that changed, and their rates on both sides.

    Parameters
    ----------
    difference : Difference
        The result of `ctxtree.diff`.
    names : tuple of str, default=("A", "B")
        What to call the two sides.

    Examples
    --------
    >>> from ctxtree import diff
    >>> from ctxtree.report import DifferenceReport
    >>> list(DifferenceReport(diff(["abc"] * 20, ["acb"] * 20)).figures())
    ['differences']
    """

    _template = "differences.html"

    def __init__(self, difference: Difference, *, names: tuple[str, str] = ("A", "B")) -> None:
        if not isinstance(difference, Difference):
            raise InputTypeError("the result of ctxtree.diff is needed")
        self._difference = difference
        self._names = names

    def figures(self) -> dict[str, Figure]:
        """Draw the figure afresh, to show or restyle.

        Returns
        -------
        dict of str to Figure
            One Matplotlib figure, named "differences".
        """
        return {"differences": _tree_figure(self._difference, self._names)}

    def _contents(self, figures: dict[str, Figure]) -> dict[str, object]:
        found = self._difference
        return {
            "found": found,
            "names": self._names,
            "listed": found.contexts[:_MOST_LISTED],
            "n_drawn": min(len(found.contexts), _MOST_DRAWN),
            "phrase": lambda symbols: phrase(symbols, found.alphabet),
            "percent": percent,
        }


class _Row(NamedTuple):
    """A line of the figure: a context, or else one of its changes."""

    context: Context
    change: Change | None = None


def _rows(changes: Sequence[Change], context: Context = ()) -> Iterator[_Row]:
    """A subtree. Of two siblings, that with the greater change is first."""
    yield _Row(context)
    yield from (_Row(context, change) for change in changes if change.context == context)
    children: dict[Context, list[Change]] = {}
    for change in changes:
        if len(change.context) > len(context):
            children.setdefault(change.context[-len(context) - 1 :], []).append(change)
    for child, below in children.items():
        yield from _rows(below, child)


def _label(row: _Row, alphabet: Alphabet) -> str:
    if row.change is not None:
        return f"→ {shortened(phrase([row.change.symbol], alphabet), 44)}"
    if not row.context:
        return "anywhere"
    if row.context == (Special.START,):
        return "at the start"
    return f"after {shortened(phrase(row.context, alphabet), 90)}"


def _tree_figure(found: Difference, names: tuple[str, str]) -> Figure:
    if not found.contexts:
        figure = new_figure(7, 0.6)
        figure.text(0.5, 0.5, found.verdict(), ha="center", va="center", color=INK, wrap=True)
        return figure
    rows = list(_rows(found.contexts[:_MOST_DRAWN]))
    labels = [_label(row, found.alphabet) for row in rows]
    width = max(
        _INDENT * (len(row.context) + 2) + _CHARACTER * len(label)
        for row, label in zip(rows, labels, strict=True)
    )
    widths = [width, _RATES_WIDTH, _FIGURES_WIDTH]
    figure = new_figure(sum(widths), _ROW * len(rows) + 1)
    tree, rates, numbers = figure.subplots(1, 3, width_ratios=widths, sharey=True)
    tree.set(xlim=(-_INDENT / 2, width), ylim=(len(rows) - 0.5, -0.5))
    tree.set_axis_off()
    numbers.set_axis_off()
    _draw_tree(tree, rows, labels)
    _draw_rates(rates, numbers, rows)
    sides = [(shortened(name), colour(side)) for side, name in enumerate(names)]
    legend(figure, sides, marker="o", loc="outside upper center", ncols=2)
    return figure


def _draw_tree(axes: Axes, rows: Sequence[_Row], labels: Sequence[str]) -> None:
    changed = {row.context for row in rows if row.change is not None}
    line_of: dict[Context, int] = {}
    for line, (row, label) in enumerate(zip(rows, labels, strict=True)):
        left = _INDENT * len(row.context)
        look = {"va": "center", "size": 9, "in_layout": False, **literal([label])}
        if row.change is not None:
            axes.text(left + _INDENT, line, label, color=INK, **look)
            continue
        line_of[row.context] = line
        if row.context:
            above = line_of[row.context[1:]]
            axes.plot([left - _INDENT, left - _INDENT, left], [above, line, line], color=RULE, linewidth=1)
        if row.context in changed:
            face, edge, ink = _MARK, _MARK, _MARK
        else:
            face, edge, ink = "white", FAINT, FAINT
        axes.plot(left, line, "o", markerfacecolor=face, markeredgecolor=edge, markersize=6, zorder=3)
        axes.text(left + _INDENT / 2, line, label, color=ink, **look)


def _draw_rates(axes: Axes, numbers: Axes, rows: Sequence[_Row]) -> None:
    highest = 0.0
    for line, (_, change) in enumerate(rows):
        if change is None:
            continue
        rates = change.rate_a, change.rate_b
        highest = max(highest, *rates)
        axes.axhline(line, color=RULE, linewidth=0.4, linestyle=":")
        axes.plot(rates, [line, line], color=FAINT, linewidth=1.2)
        for side, rate in enumerate(rates):
            axes.plot(rate, line, "o", color=colour(side), markersize=6, clip_on=False, zorder=3)
        numbers.text(0.05, line, " to ".join(map(percent, rates)), va="center", size=9, color=INK)
    axes.set_xlim(0, min(1.05 * highest, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", nbins=5)
    axes.set_xlabel("how often the symbol comes next", size=9, color=FAINT)
    axes.set_yticks([])
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(RULE)
    axes.tick_params(color=RULE, labelcolor=INK, labelsize=9)
