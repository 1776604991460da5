"""The reports of explanations and of rolling profiles."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from ctxtree.explanation.contexts import PASSAGE, strongest_passage
from ctxtree.explanation.explanation import Explanation
from ctxtree.explanation.profile import Profile
from ctxtree.report.base import Report, listed
from ctxtree.report.letters import draw_letters
from ctxtree.report.shading import AGAINST, FOR, shaded_runs
from ctxtree.report.style import (
    FAINT,
    INK,
    N_COLOURS,
    RULE,
    colour,
    legend,
    literal,
    name_axes,
    new_axes,
    shortened,
)

_LETTERS = 100  # as many as can be read across a page
_NOTABLE = 0.25  # a class that reaches this probability is named, though it has no segment
_FEW_CLASSES = 4  # so few are all named


class ExplanationReport(Report):
    """A page and figures with sequences coloured by their weights, and their strongest contexts.

    Parameters
    ----------
    explanations : list of Explanation
        The result of `ctxtree.explain`. The first 100 are shown.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier, explain
    >>> from ctxtree.report import ExplanationReport
    >>> X, y = ["ACACACACAC", "CACACACAAC", "GGTGGTGGTG", "GTGGTGGTGG"], ["pair", "pair", "triple", "triple"]
    >>> classifier = SequenceClassifier().fit(X, y)
    >>> list(ExplanationReport(explain(classifier, X[:1])).figures())
    ['weights_1', 'letters_1']
    """

    _template = "explanation.html"

    def __init__(self, explanations: Iterable[Explanation]) -> None:
        self._explanations = listed(explanations, Explanation, "explain")

    def figures(self) -> dict[str, Figure]:
        """Draw the figures afresh, to show or restyle.

        Returns
        -------
        dict of str to Figure
            Matplotlib figures, named "weights_1", "weights_2" and so on; and "letters_1" for DNA or proteins.
        """
        numbered = list(enumerate(self._explanations, 1))
        letters = {
            f"letters_{number}": _letters(explanation)
            for number, explanation in numbered
            if explanation.alphabet.traits.molecular
        }
        return {f"weights_{number}": _weights(explanation) for number, explanation in numbered} | letters

    def _contents(self, figures: dict[str, Figure]) -> dict[str, object]:
        return {"explanations": self._explanations, "shaded_runs": shaded_runs, "readable": _readable}


class ProfileReport(Report):
    """A page and figures with the probabilities along sequences, and their segments.

    Parameters
    ----------
    profiles : list of Profile
        The result of `ctxtree.rolling_profile`. The first 100 are shown.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier, rolling_profile
    >>> from ctxtree.report import ProfileReport
    >>> X, y = ["ACACACACAC", "CACACACAAC", "GGTGGTGGTG", "GTGGTGGTGG"], ["pair", "pair", "triple", "triple"]
    >>> classifier = SequenceClassifier().fit(X, y)
    >>> list(ProfileReport(rolling_profile(classifier, X[:1])).figures())
    ['profile_1']
    """

    _template = "profile.html"

    def __init__(self, profiles: Iterable[Profile]) -> None:
        self._profiles = listed(profiles, Profile, "rolling_profile")

    def figures(self) -> dict[str, Figure]:
        """Draw the figures afresh, to show or restyle.

        Returns
        -------
        dict of str to Figure
            Matplotlib figures, named "profile_1", "profile_2" and so on.
        """
        return {f"profile_{number}": _profile(profile) for number, profile in enumerate(self._profiles, 1)}

    def _contents(self, figures: dict[str, Figure]) -> dict[str, object]:
        return {"profiles": self._profiles}


def _readable(explanation: Explanation) -> Explanation:
    """Of a long sequence, the passage that a page shows."""
    passage = strongest_passage(explanation.weights)
    return replace(
        explanation,
        start=explanation.start + passage.start,
        symbols=explanation.symbols[passage],
        weights=explanation.weights[passage],
    )


def _weights(explanation: Explanation) -> Figure:
    figure, axes = new_axes(9, 1.9)
    weights = explanation.weights
    edges = explanation.start + 0.5 + np.arange(len(weights) + 1)
    if (size := -(-len(weights) // PASSAGE)) > 1:  # more steps than pixels
        edges = np.append(edges[:-1:size], edges[-1])
        weights = np.add.reduceat(weights, range(0, len(weights), size)) / np.diff(edges)
    changes = np.flatnonzero(np.diff(weights, prepend=np.nan, append=np.nan))
    for side, shade in ((np.maximum, FOR), (np.minimum, AGAINST)):
        axes.stairs(side(weights[changes[:-1]], 0), edges[changes], fill=True, color=shade)
    axes.axhline(0, color=RULE, linewidth=0.6)
    axes.margins(x=0)
    name_axes(axes, "position", "weight")
    entries = [(f"for {shortened(explanation.label)}", FOR), (f"for {shortened(explanation.rival)}", AGAINST)]
    legend(figure, entries, "s", loc="outside upper right", ncols=2)
    return figure


def _letters(explanation: Explanation) -> Figure:
    """The strongest stretch, with each symbol as tall as its weight."""
    figure, axes = new_axes(9, 1.9)
    passage = strongest_passage(explanation.weights, _LETTERS)
    weights = explanation.weights[passage]
    first = explanation.start + passage.start + 1
    letters = [
        (str(symbol), first + at, 0.0, weights[at]) for at, symbol in enumerate(explanation.symbols[passage])
    ]
    draw_letters(axes, letters, explanation.alphabet.traits.stranded)
    axes.set(
        xlim=(first - 0.5, first + len(weights) - 0.5),
        ylim=(weights.min(initial=0), weights.max(initial=1e-9)),
    )
    name_axes(axes, "position", "weight")
    return figure


def _profile(profile: Profile) -> Figure:
    figure, axes = new_axes(9, 3.2)
    centres = (profile.starts + profile.stops) / 2
    length = int(profile.stops[-1])
    peaks = np.nanmax(profile.probabilities, axis=0)
    named = list(dict.fromkeys(profile.classes.index(segment.label) for segment in profile.segments))
    named += [
        int(at)
        for at in np.argsort(-peaks)
        if at not in named and (peaks[at] > _NOTABLE or len(peaks) <= _FEW_CLASSES)
    ]
    shades = {number: colour(rank) for rank, number in enumerate(named[:N_COLOURS])}
    marker = "o" if len(centres) == 1 else ""
    for number in np.argsort(-peaks)[: 4 * N_COLOURS]:
        probabilities = profile.probabilities[:, number]
        if number in shades:
            axes.plot(centres, probabilities, marker=marker, color=shades[number], linewidth=1.6)
        else:
            axes.plot(centres, probabilities, marker=marker, color=RULE, zorder=1)
    for start, stop, label in profile.segments:
        axes.fill_between(
            [start, stop],
            1.06,
            1.17,
            color=shades.get(profile.classes.index(label), RULE),
            alpha=0.3,
            linewidth=0,
        )
        if len(name := shortened(label)) < 90 * (stop - start) / length:
            axes.text(
                (start + stop) / 2,
                1.112,
                name,
                size=9,
                color=INK,
                ha="center",
                va="center",
                **literal([name]),
            )
        if start:
            axes.axvline(start, color=FAINT, linewidth=0.8, linestyle="--")
    axes.set(xlim=(0, length), ylim=(-0.03, 1.17), yticks=[0, 0.5, 1])
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    name_axes(axes, "position", "probability")
    entries = [(shortened(profile.classes[number], 20), shade) for number, shade in shades.items()]
    legend(figure, entries, loc="outside right upper")
    return figure
