"""Life courses: the share of each cluster that is in each state at each time."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ctxtree._support.arrays import Codes, Indices
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.report.style import FAINT, INK, N_COLOURS, colour, legend, new_figure, shortened

_MOST_PANELS = 12
_PANELS_A_ROW = 3
_MOST_TIMES = 2000


def state_table(items: Encoded) -> Codes | None:
    """A row of states for each item, padded with -1; None unless most follow a few states over one span."""
    lengths = items.lengths
    alphabet = items.alphabet
    if (
        alphabet.traits.molecular
        or len(alphabet.known) > N_COLOURS
        or len(items.sequence_bounds) != len(items.item_bounds)
    ):
        return None
    if lengths.max() > _MOST_TIMES or np.mean(lengths == lengths.max()) < 0.5 or alphabet.end:
        return None
    if np.mean(np.diff(items.codes) == 0) < 0.5:  # states last, where events and letters do not
        return None
    table = np.full((len(items), lengths.max()), -1, np.int32)
    table[np.arange(lengths.max()) < lengths[:, None]] = items.codes
    return table


def state_distributions(
    table: Codes, alphabet: Alphabet, clusters: Indices, weights: Sequence[float] | None
) -> Figure:
    sizes = np.bincount(clusters)
    cases = np.ones(len(table)) if weights is None else np.asarray(weights)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_PANELS])
    n_columns = min(len(shown), _PANELS_A_ROW)
    n_rows = math.ceil(len(shown) / n_columns)
    figure = new_figure(9, 0.5 + 2 * n_rows)
    shades = [colour(code) for code in range(len(alphabet.known))]
    for number, cluster in enumerate(shown, 1):
        axes = figure.add_subplot(n_rows, n_columns, number)
        inside = clusters == cluster
        counts = np.array([cases[inside] @ (table[inside] == code) for code in range(len(shades))])
        shares = counts / cases[inside].sum()
        axes.stackplot(
            np.arange(table.shape[1] + 1) + 0.5,
            np.hstack([shares, shares[:, -1:]]),
            colors=shades,
            step="post",
            linewidth=0,
        )
        axes.set(xlim=(0.5, table.shape[1] + 0.5), ylim=(0, 1), yticks=[0, 0.5, 1])
        axes.set_title(f"cluster {cluster} ({sizes[cluster]:,})", size=9, color=INK)
        axes.tick_params(labelsize=8, color=FAINT)
        axes.spines[:].set_visible(False)
    legend(
        figure,
        [(shortened(name, 20), shade) for name, shade in zip(alphabet.known, shades, strict=True)],
        "s",
        loc="outside right upper",
    )
    return figure
