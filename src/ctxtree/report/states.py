"""Life courses: the share of each cluster that is in each state at each time."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from matplotlib.figure import Figure

from ctxtree._support.arrays import Codes, Floats, Indices, owners_of
from ctxtree.data.alphabet import Encoded
from ctxtree.report.style import FAINT, INK, N_COLOURS, RULE, colour, legend, new_figure, shortened

_MOST_PANELS = 12
_PANELS_A_ROW = 3
_MOST_TIMES = 500  # that are drawn, evenly spaced: a chart has no more pixels across
_LONGEST_UNTIMED = 2000  # steps; a longer sequence is a life course only if it was compared as one
_LEAST_NAMED = 0.05  # a state with less of a cluster's time is left to the chart


class Band(NamedTuple):
    """A state's part of a chart whose sides are both 1 long, as the points of an SVG polygon."""

    state: str
    colour: str
    points: str
    share: float  # of the time that was observed


@dataclass(frozen=True)
class Courses:
    """`table` has a row for each item, with a number in `states` for each time, or -1 if there is none."""

    table: Codes
    states: list[tuple[str, str]]  # names and colours
    n_steps: int

    @classmethod
    def of(cls, items: Encoded) -> Self:
        sequences = owners_of(items.sequence_bounds)
        owners = owners_of(items.item_bounds)[sequences]
        firsts = items.item_bounds[owners]
        # A step is missing between two sequences of an item.
        times = np.arange(items.size) - items.sequence_bounds[firsts] + sequences - firsts
        n_steps = int(times.max()) + 1
        stride = math.ceil(n_steps / _MOST_TIMES)
        drawn = (times % stride == 0) & (items.codes >= 0)
        number_of, states = _coloured(items.alphabet.known, items.codes[drawn])
        table = np.full((len(items), math.ceil(n_steps / stride)), -1, np.int32)
        table[owners[drawn], times[drawn] // stride] = number_of[items.codes[drawn]]
        return cls(table, states, n_steps)

    def shares(self, members: Indices, cases: Floats) -> Floats:
        """A row for each state. A column sums to less than 1 where some members were not observed."""
        rows = self.table[members]
        counts = np.array([cases[members] @ (rows == state) for state in range(len(self.states))])
        return np.asarray(counts / cases[members].sum())

    def bands(self, members: Indices, cases: Floats) -> list[Band]:
        shares = self.shares(members, cases)
        across = np.repeat(np.linspace(0, 1, shares.shape[1] + 1), 2)[1:-1]
        tops = np.repeat(1 - shares.cumsum(axis=0), 2, axis=1)
        bands = []
        # Each reaches the floor and is covered by those below it, so that no seam shows between two.
        for (name, shade), top, row in zip(self.states, tops, shares, strict=True):
            if row.any():
                points = " ".join(f"{x:.3f},{y:.3f}" for x, y in zip(across, top, strict=True))
                bands.append(Band(name, shade, f"0,1 {points} 1,1", row.sum() / shares.sum()))
        return bands[::-1]


def main_states(bands: list[Band]) -> list[Band]:
    return sorted((band for band in bands if band.share >= _LEAST_NAMED), key=lambda band: -band.share)


def _coloured(known: tuple[Hashable, ...], codes: Codes) -> tuple[Indices, list[tuple[str, str]]]:
    """The number of each code, and the name and colour of each number. The rarest states share the last."""
    counts = np.bincount(codes, minlength=len(known) + 1)
    named = np.sort(np.argsort(-counts[: len(known)], kind="stable")[:N_COLOURS])
    number_of = np.full(len(counts), len(named))
    number_of[named] = np.arange(len(named))
    states = [(str(known[code]), colour(number)) for number, code in enumerate(named)]
    if counts[named].sum() < len(codes):
        states.append(("other states", RULE))
    return number_of, states


def look_like_courses(items: Encoded) -> bool:
    """Whether most follow a few lasting states over one span."""
    lengths = items.lengths
    alphabet = items.alphabet
    if len(alphabet.known) > N_COLOURS or len(items.sequence_bounds) != len(items.item_bounds):
        return False
    if not 1 < lengths.max() <= _LONGEST_UNTIMED or np.mean(lengths == lengths.max()) < 0.5 or alphabet.end:
        return False
    return bool(np.mean(np.diff(items.codes) == 0) >= 0.5)  # states last, where events and letters do not


def state_distributions(courses: Courses, clusters: Indices, cases: Floats) -> Figure:
    sizes = np.bincount(clusters)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_PANELS])
    n_columns = min(len(shown), _PANELS_A_ROW)
    n_rows = math.ceil(len(shown) / n_columns)
    figure = new_figure(9, 0.5 + 2 * n_rows)
    for number, cluster in enumerate(shown, 1):
        axes = figure.add_subplot(n_rows, n_columns, number)
        shares = courses.shares(np.flatnonzero(clusters == cluster), cases)
        axes.stackplot(
            np.linspace(0, courses.n_steps, shares.shape[1] + 1) + 0.5,
            np.hstack([shares, shares[:, -1:]]),
            colors=[shade for _, shade in courses.states],
            step="post",
            linewidth=0,
        )
        axes.set(xlim=(0.5, courses.n_steps + 0.5), ylim=(0, 1), yticks=[0, 0.5, 1])
        axes.set_title(f"cluster {cluster} ({sizes[cluster]:,})", size=9, color=INK)
        axes.tick_params(labelsize=8, color=FAINT)
        axes.spines[:].set_visible(False)
    entries = [(shortened(name, 20), shade) for name, shade in courses.states]
    legend(figure, entries, "s", loc="outside right upper")
    return figure
