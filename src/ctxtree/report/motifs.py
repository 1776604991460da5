"""The reports of motifs and of substitutions."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import entropy

from ctxtree.genomes.motifs import Motif
from ctxtree.genomes.variants import Effect
from ctxtree.io.writing.meme import meme_lines
from ctxtree.report.base import Report, listed
from ctxtree.report.letters import draw_letters
from ctxtree.report.style import FAINT, name_axes, new_axes, new_figure


class MotifReport(Report):
    """A page and figures with the logos of motifs.

    Parameters
    ----------
    motifs : list of Motif
        The result of `ctxtree.find_motifs`. The first 100 are shown.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier, find_motifs
    >>> from ctxtree.report import MotifReport
    >>> classifier = SequenceClassifier(recipe="motifs").fit(["AATGACTCAGAA", "CCCCCCCCCCCC"], [1, 0])
    >>> list(MotifReport(find_motifs(classifier, top=1)).figures())
    ['logo_1']
    """

    _template = "motifs.html"

    def __init__(self, motifs: Iterable[Motif]) -> None:
        self._motifs = listed(motifs, Motif, "find_motifs")

    def figures(self) -> dict[str, Figure]:
        """Draw the figures afresh, to show or restyle.

        Returns
        -------
        dict of str to Figure
            Matplotlib figures, named "logo_1", "logo_2" and so on.
        """
        return {f"logo_{number}": _logo(motif) for number, motif in enumerate(self._motifs, 1)}

    def meme(self) -> str:
        """Write the motifs out for other tools.

        Returns
        -------
        str
            The text of a file in MEME's minimal format.
        """
        return "".join(meme_lines(self._motifs))

    def _contents(self, figures: dict[str, Figure]) -> dict[str, object]:
        return {"motifs": self._motifs}


class SubstitutionReport(Report):
    """A page and figures with the effect of every substitution in short sequences.

    Parameters
    ----------
    effects : list of Effect
        The result of `ctxtree.variant_effects` without a VCF. The first 100 sequences are shown.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier, variant_effects
    >>> from ctxtree.report import SubstitutionReport
    >>> classifier = SequenceClassifier().fit(["AATGACTCAGAA", "CCCCCCCCCCCC"], [1, 0])
    >>> list(SubstitutionReport(variant_effects(classifier, ["TGACTCAG"])).figures())
    ['substitutions_1']
    """

    _template = "substitutions.html"

    def __init__(self, effects: Iterable[Effect]) -> None:
        self._sequences = listed(
            [list(run) for _, run in groupby(effects, lambda effect: effect.sequence)],
            list,
            "variant_effects",
        )

    def figures(self) -> dict[str, Figure]:
        """Draw the figures afresh, to show or restyle.

        Returns
        -------
        dict of str to Figure
            Matplotlib figures, named "substitutions_1", "substitutions_2" and so on.
        """
        return {
            f"substitutions_{number}": _heat_map(effects) for number, effects in enumerate(self._sequences, 1)
        }

    def _contents(self, figures: dict[str, Figure]) -> dict[str, object]:
        return {"ids": [effects[0].sequence for effects in self._sequences]}


def _logo(motif: Motif) -> Figure:
    width = len(motif.matrix)
    most = np.log2(len(motif.symbols))
    figure, axes = new_axes(1 + 0.35 * width, 1.9)
    letters = []
    for position, row in enumerate(motif.matrix, 1):
        order = np.argsort(row)
        heights = row[order] * (most - entropy(row, base=2))
        letters += [
            (motif.symbols[at], position, base, height)
            for at, base, height in zip(order, heights.cumsum() - heights, heights, strict=True)
        ]
    draw_letters(axes, letters, len(motif.symbols) == 4)
    axes.set(xlim=(0.5, width + 0.5), ylim=(0, most), xticks=range(1, width + 1))
    name_axes(axes, "", "bits")
    return figure


def _heat_map(effects: list[Effect]) -> Figure:
    symbols = sorted({allele.alt for allele in effects})
    refs = {allele.position: allele.ref for allele in effects}
    length = max(refs)
    table = np.zeros((len(symbols), length))
    for allele in effects:
        table[symbols.index(allele.alt), allele.position - 1] = allele.effect
    table = np.nan_to_num(table)
    figure = new_figure(9, 2.4 + 0.16 * len(symbols))
    above, below = figure.subplots(2, sharex=True, height_ratios=[1.4, 0.16 * len(symbols)])
    losses = -table.sum(axis=0) / max(len(symbols) - 1, 1)
    reach = np.abs(table).max() or 1
    draw_letters(above, [(ref, at, 0, losses[at - 1]) for at, ref in refs.items()], len(symbols) <= 4)
    above.set_ylim(min(losses.min(), 0), max(losses.max(), 1e-9))
    above.spines[["top", "right"]].set_visible(False)
    name_axes(above, "", "mean loss")
    image = below.imshow(
        table,
        "RdBu_r",
        vmin=-reach,
        vmax=reach,
        aspect="auto",
        extent=(0.5, length + 0.5, len(symbols) - 0.5, -0.5),
        interpolation="none",
    )
    below.set_yticks(range(len(symbols)), symbols, size=8)
    name_axes(below, "position", "changed to")
    figure.colorbar(image, ax=[above, below], aspect=20, pad=0.01).set_label("effect", size=9, color=FAINT)
    return figure
