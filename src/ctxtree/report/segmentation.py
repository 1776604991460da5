"""The report of a segmentation."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from ctxtree.events.change_points.segmentation import Segmentation
from ctxtree.report.base import Report, listed
from ctxtree.report.style import FAINT, colour, name_axes, new_figure

_LEAST_SHOWN = 0.001  # the probability that a number of changes needs to get a bar


class SegmentationReport(Report):
    """A page and figures with the places and the number of changes, and each segment's tree.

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
        named = segmentations if isinstance(segmentations, Mapping) else {"The sequence": segmentations}
        shown = listed(named.values(), Segmentation, "segment")
        self._named = dict(zip(named, shown, strict=False))

    def figures(self) -> dict[str, Figure]:
        """Draw the figures afresh, to show or restyle.

        Returns
        -------
        dict of str to Figure
            Matplotlib figures, named "changes_1", "changes_2" and so on.
        """
        return {f"changes_{number}": _changes(found) for number, found in enumerate(self._named.values(), 1)}

    def _contents(self, figures: dict[str, Figure]) -> dict[str, object]:
        return {"named": self._named}


def _changes(found: Segmentation) -> Figure:
    figure = new_figure(9, 2.6)
    places, numbers = figure.subplots(1, 2, width_ratios=[4, 1])
    for number, (start, stop) in enumerate(pairwise([0, *found.change_points, found.length])):
        places.axvspan(start, stop, color=colour(number), alpha=0.15, linewidth=0)
    positions, probabilities_by_change = found.places
    for probabilities in probabilities_by_change:
        places.plot(positions, probabilities.cumsum(), drawstyle="steps-post", color=FAINT, linewidth=1)
    places.set(xlim=(0, found.length), ylim=(0, 1.02))
    name_axes(places, "position", "each change has come by here")
    shown = np.flatnonzero(found.n_changes_proba > _LEAST_SHOWN)
    numbers.bar(list(map(str, shown)), found.n_changes_proba[shown], color=colour(0))
    name_axes(numbers, "changes", "probability")
    for axes in places, numbers:
        axes.spines[["top", "right"]].set_visible(False)
    return figure
