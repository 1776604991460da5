"""What all figures share: colours, frames, and users' text drawn as it is."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D

INK, FAINT, RULE = "#1f2933", "#6b7480", "#c5cad1"
# Okabe and Ito's colours, which colour-blind readers can tell apart, and then Paul Tol's.
_COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#44AA99", "#CC6677", "#AA4499"),
)
N_COLOURS = len(_COLOURS)
_FONT = "DejaVu Sans"  # comes with Matplotlib
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Lets a notebook show a figure that pyplot does not know of."""
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def colour(number: int) -> str:
    return _COLOURS[number % N_COLOURS]


def label_colours(labels: Sequence[str | None] | None) -> dict[str | None, str]:
    """For the commonest known labels; nothing if they would tell no items apart, or all."""
    counts = Counter(label for label in labels or () if label is not None)
    if len(counts) < 2 or max(counts.values()) == 1:
        return {}
    return {
        label: colour(number)
        for number, label in enumerate(sorted(label for label, _ in counts.most_common(N_COLOURS)))
    }


def new_figure(width: float, height: float) -> Figure:
    """A figure of this size in inches. It is made without pyplot, and so needs no display and no closing."""
    return _Figure((width, height), layout="constrained", facecolor="white")


def new_axes(width: float, height: float) -> tuple[Figure, Axes]:
    figure = new_figure(width, height)
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_color(RULE)
    axes.tick_params(color=RULE, labelcolor=INK, labelsize=9)
    return figure, axes


def visible(text: object) -> str:
    """On one line, with control characters spelled out."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def shortened(text: object, most: int = 36) -> str:
    """Long ids differ at either end, so the middle goes."""
    whole = visible(text)
    return whole if len(whole) <= most else f"{whole[: most // 2 - 1]}…{whole[-(most // 2) :]}"


def literal(texts: Iterable[str]) -> dict[str, Any]:
    """Properties for users' text: `$` is no formula, and installed fonts fill in for other scripts."""
    families = list(
        _families_for(frozenset(ord(symbol) for symbol in "".join(texts) if not symbol.isascii()))
    )
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def name_ticks(axis: Axis, positions: Iterable[float], names: Sequence[str], **properties: Any) -> None:
    axis.set_ticks(list(positions), names, **literal(names), **properties)
    axis.set_tick_params(length=0)


def legend(owner: Figure | Axes, entries: Sequence[tuple[str, str]], marker: str = "", **where: Any) -> None:
    """A key of (name, colour) pairs."""
    look: dict[str, Any] = {"marker": marker, "linestyle": ""} if marker else {"linewidth": 2}
    handles = [Line2D([], [], color=shade, **look) for _, shade in entries]
    # Names go in afterwards, since Matplotlib hides one that starts with an underscore.
    key = owner.legend(handles, ["x"] * len(entries), frameon=False, fontsize=9, handlelength=1.2, **where)
    for text, (name, _) in zip(key.get_texts(), entries, strict=True):
        text.set(text=name, **literal([name]))


@lru_cache(256)
def _families_for(points: frozenset[int]) -> tuple[str, ...]:
    """The usual font, and then installed ones until these code points all have glyphs."""
    fonts = font_manager.fontManager.ttflist
    files = {
        font.name: font.fname for font in fonts if font.weight in (400, "normal") and font.style == "normal"
    }
    families = [_FONT]
    for name in sorted(
        files, key=lambda name: (name != _FONT, "Sans" not in name, "CJK SC" not in name, name)
    ):
        if not points:
            break
        if "Last Resort" in name:  # it has a box for every character
            continue
        with suppress(OSError, RuntimeError):  # removed since Matplotlib listed it, or unreadable
            if found := set(filter(FT2Font(files[name]).get_char_index, points)):
                families.append(name)
                points -= found
    return tuple(dict.fromkeys(families))


def name_axes(axes: Axes, across: str, up: str) -> None:
    axes.set_xlabel(across, size=9, color=FAINT)
    axes.set_ylabel(up, size=9, color=FAINT)
