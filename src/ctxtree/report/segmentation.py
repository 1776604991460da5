"""The report of a segmentation."""

import math
from collections.abc import Mapping
from datetime import datetime

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ctxtree.events.change_points.clock import time_text
from ctxtree.events.change_points.result import Segmentation
from ctxtree.events.differences.changes import Change
from ctxtree.report.base import Report, listed
from ctxtree.report.style import FAINT, INK, colour, legend, name_axes, new_axes, shortened

_MOST_LINES = 6
_MOST_LISTED = 5  # contexts for each change, in the table
_MOST_LABELLED = 6  # changes whose times fit above the figure
_STEPS_A_SEGMENT = 8  # the points of a line
_MOST_STEPS = 150
_LONGEST_NAME = 64
_TITLES = {"case": "The log", "record": "The records", "position": "The sequence"}


class SegmentationReport(Report):
    """A page and figures with the changes, the rates that changed, and each segment's tree.

    Parameters
    ----------
    segmentations : Segmentation, or dict of str to Segmentation
        One result of `ctxtree.segment`, or several by name. The first 100 are shown.

    Examples
    --------
    >>> from ctxtree import segment
    >>> from ctxtree.report import SegmentationReport
    >>> list(SegmentationReport(segment("ab" * 100 + "cdd" * 50)).figures())
    ['changes_1']
    """

    _template = "segmentation.html"

    def __init__(self, segmentations: Segmentation | Mapping[str, Segmentation]) -> None:
        if isinstance(segmentations, Mapping):
            shown = listed(segmentations.values(), Segmentation, "segment")
            self._named = dict(zip(segmentations, shown, strict=False))
        else:
            [found] = listed([segmentations], Segmentation, "segment")
            self._named = {_TITLES[found.unit]: found}

    def figures(self) -> dict[str, Figure]:
        """Draw the figures afresh, to show or restyle.

        Returns
        -------
        dict of str to Figure
            Matplotlib figures, named "changes_1", "changes_2" and so on.
        """
        return {f"changes_{number}": _changes(found) for number, found in enumerate(self._named.values(), 1)}

    def _contents(self, figures: dict[str, Figure]) -> dict[str, object]:
        tables = {name: _rows(found) for name, found in self._named.items()}
        return {"named": self._named, "tables": tables}


def _rows(found: Segmentation) -> list[tuple[object, ...]]:
    times = map(time_text, found.times)
    changed = found.summaries(_MOST_LISTED)
    return list(zip(found.change_points, found.intervals, times, found.p_values, changed, strict=True))


def _changes(found: Segmentation) -> Figure:
    """The rates that changed most, along the series, with each change and its interval."""
    figure, axes = new_axes(9, 3.6)
    for cut, (earliest, latest), time in zip(found.change_points, found.intervals, found.times, strict=True):
        axes.axvspan(earliest, latest, color=FAINT, alpha=0.15, linewidth=0)
        axes.axvline(cut, color=INK, linewidth=0.8)
        if time is not None and len(found.times) <= _MOST_LABELLED:
            label = str(time_text(time)).partition(" ")[0]
            axes.text(cut, 1.02, label, transform=axes.get_xaxis_transform(), ha="center", size=8, color=INK)

    # The first context of every change comes before the second of any.
    texts = found.summaries(_MOST_LINES)
    lines: dict[str, Change] = {}
    for rank in range(_MOST_LINES):
        for changes, names in zip(found.contexts, texts, strict=True):
            if rank < len(changes) and len(lines) < _MOST_LINES:
                lines.setdefault(names[rank].rpartition(": ")[0], changes[rank])
    n_steps = min(_STEPS_A_SEGMENT, math.ceil(_MOST_STEPS / (len(found.change_points) + 1)))
    for number, change in enumerate(lines.values()):
        axes.plot(*found.rates_along(change, n_steps), color=colour(number), marker=".", linewidth=1.2)
    if lines:
        entries = [(shortened(name, _LONGEST_NAME), colour(number)) for number, name in enumerate(lines)]
        legend(figure, entries, loc="outside lower center", ncols=2)
    axes.set_xlim(0, found.length)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    name_axes(axes, found.unit, "rate after the context")
    _add_times(axes, found)
    return figure


def _add_times(axes: Axes, found: Segmentation) -> None:
    """Under each number of the axis, the time there."""
    ticks = [int(tick) for tick in axes.get_xticks() if 0 <= tick <= found.length and tick == int(tick)]
    times = [found.time_at(min(tick, found.length - 1)) for tick in ticks]
    if all(time is None for time in times):
        return
    days = [time.date() for time in times if isinstance(time, datetime)]
    pattern = "%Y-%m-%d" if len(set(days)) == len(days) else "%Y-%m-%d\n%H:%M:%S"
    texts = [time.strftime(pattern) if isinstance(time, datetime) else time_text(time) for time in times]
    axes.set_xticks(ticks, [f"{tick}\n{text or ''}" for tick, text in zip(ticks, texts, strict=True)])
