"""Bases and residues drawn as letters of any height."""

from collections.abc import Iterable
from functools import cache

from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from ctxtree.report.style import INK, colour

_BASES = {"A": 2, "C": 0, "G": 1, "T": 5, "U": 5}
_RESIDUES = {
    residue: number for group, number in (("KRH", 0), ("DE", 5), ("STNQ", 2), ("CGP", 1)) for residue in group
}


def draw_letters(axes: Axes, letters: Iterable[tuple[str, float, float, float]], are_bases: bool) -> None:
    """Each is a letter, its centre, its base and its height. One of negative height hangs upside down."""
    numbers = _BASES if are_bases else _RESIDUES
    paths = []
    shades = []
    for letter, centre, base, height in letters:
        if height and letter.isalpha():
            paths.append(
                _glyph(letter.upper()).transformed(
                    Affine2D().scale(0.9, height).translate(centre - 0.45, base)
                )
            )
            shades.append(colour(numbers[letter.upper()]) if letter.upper() in numbers else INK)
    axes.add_collection(PathCollection(paths, facecolors=shades, linewidths=0), autolim=False)


@cache
def _glyph(letter: str) -> Path:
    """It fills the unit square."""
    path = TextPath((0, 0), letter, 1, FontProperties(family="DejaVu Sans Mono", weight="bold"))
    box = path.get_extents()
    return Path(path.vertices, path.codes).transformed(
        Affine2D().translate(-box.x0, -box.y0).scale(1 / box.width, 1 / box.height)
    )
