"""The sizes of the clusters, from the largest down."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from ctxtree._support.arrays import Floats
from ctxtree.report.style import colour, name_axes, new_axes


def size_curve(sizes: Floats, unit: str) -> Figure:
    """A step for each cluster, on a logarithmic scale, since a few are often far larger than the rest."""
    falling = np.sort(sizes)[::-1]
    starts = np.flatnonzero(np.diff(falling, prepend=np.inf))  # equal clusters share one step
    floor = falling[-1] * 0.7
    figure, axes = new_axes(9, 3)
    axes.stairs(falling[starts], np.append(starts, len(sizes)), baseline=floor, fill=True, color=colour(0))
    axes.set(yscale="log", xlim=(0, len(sizes)), ylim=(floor, max(1.3 * falling[0], 3 * floor)))
    is_wide = falling[0] > 100 * falling[-1]
    axes.yaxis.set_major_locator(LogLocator(subs=[1] if is_wide else [1, 2, 5]))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.locator_params("x", integer=True)
    axes.tick_params(which="minor", length=0)
    name_axes(axes, "clusters, from the largest", unit)
    return figure
