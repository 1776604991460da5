"""A report: figures, and one HTML page that holds them."""

import io
import math
import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from ctxtree import __version__
from ctxtree._support.checks import check_choice
from ctxtree._support.progress import log
from ctxtree._support.types import FilePath
from ctxtree._support.wording import option
from ctxtree.errors import InputTypeError
from ctxtree.io.writing.atomic import replacing
from ctxtree.io.writing.forms import form_of
from ctxtree.io.writing.tables import write_text
from ctxtree.report.style import colour, visible

T = TypeVar("T")
_MOST_SHOWN = 100
_TEXT_AS_TEXT = {"svg.fonttype": "none"}
# With no date and with fixed ids, the same result gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
}


class Report(ABC):
    _template: str

    @abstractmethod
    def figures(self) -> dict[str, Figure]:
        """New Matplotlib figures, by name."""

    def html(self) -> str:
        """Make the page.

        Returns
        -------
        str
            HTML that has no script, and refers to no other file.
        """
        figures = self._page_figures()
        drawn = {name: _inline(figure, name) for name, figure in figures.items()}
        page = _templates().get_template(self._template)
        return page.render(figures=drawn, version=__version__, **self._contents(figures))

    def save(self, path: FilePath) -> None:
        """Write the page.

        Parameters
        ----------
        path : str or path
            The HTML file.
        """
        form_of(path, ["html"])
        write_text([self.html()], path)

    def save_figures(self, folder: FilePath, *, format: str = "png") -> list[Path]:
        """Write each figure under its name.

        Parameters
        ----------
        folder : str or path
            It is made if need be.
        format : {"png", "svg", "pdf"}, default="png"
            The format of the files.

        Returns
        -------
        list of Path
            The files.
        """
        check_choice("the format of figures", format, _METADATA)
        Path(folder).mkdir(parents=True, exist_ok=True)
        paths = []
        for name, figure in self.figures().items():
            content, complete = _rendered(figure, format, name, {})
            if not complete and format == "svg":  # left as text, it is drawn with the viewer's fonts
                content, _ = _rendered(figure, format, name, _TEXT_AS_TEXT)
            elif not complete:
                log.warning("No installed font has all the characters of %s.%s; SVG keeps them", name, format)
            paths.append(Path(folder, f"{name}.{format}"))
            with replacing(paths[-1]) as draft:
                draft.write_bytes(content)
        return paths

    def _page_figures(self) -> dict[str, Figure]:
        return self.figures()

    @abstractmethod
    def _contents(self, figures: dict[str, Figure]) -> dict[str, object]:
        """The template's other variables. The figures have been laid out."""


def _rendered(figure: Figure, format: str, name: str, settings: Any) -> tuple[bytes, bool]:
    """The file, and whether every character had a glyph."""
    file = io.BytesIO()
    with matplotlib.rc_context(settings), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        matplotlib.rcParams.update(
            {"svg.hashsalt": name, "svg.image_inline": True, "savefig.bbox": "standard"}
        )
        figure.savefig(file, format=format, dpi=200, metadata=_METADATA[format])
    return file.getvalue(), not any("missing from font" in str(warning.message) for warning in caught)


def _inline(figure: Figure, name: str) -> Markup:
    """SVG whose text stays text, so that the browser can search it and shape any script."""
    svg = _rendered(figure, "svg", name, _TEXT_AS_TEXT)[0].decode()
    svg = re.sub(
        r"<text [^>]*>",
        lambda tag: tag[0].replace("'DejaVu Sans'", "'DejaVu Sans', Verdana, sans-serif"),
        svg,
    )
    return Markup(svg[svg.index("<svg") :])


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ctxtree.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "number": _number,
        "amount": _amount,
        "share": _share,
        "visible": visible,
        "colour": colour,
        "spelled": _with_spaces_shown,
    }
    templates.globals["option"] = option
    return templates


def _number(value: float | None, form: str = ".3f") -> str:
    return "–" if value is None or math.isnan(value) else format(value, form)


def _amount(weight: float) -> str:
    return f"{weight:,.0f}" if weight >= 100 else f"{weight:.3g}"


def _share(share: float) -> str:
    """A percentage that is 0 or 100 only if it is exactly so."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.99 < round(share, 9) < 1:
        return ">99%"
    return f"{share:.1%}" if 0 < share < 0.01 else f"{share:.0%}"


def _with_spaces_shown(context: str) -> str:
    """With the spaces at its ends showing."""
    return re.sub(r"^ +|(?<! ) +$", lambda spaces: "␣" * len(spaces[0]), visible(context))


def listed(results: Iterable[T] | T, kind: type[T], function: str) -> list[T]:
    listed: list[Any] = list(results) if isinstance(results, Iterable) else [results]
    if not all(isinstance(result, kind) for result in listed):
        raise InputTypeError(f"the result of ctxtree.{function} is needed")
    if len(listed) > _MOST_SHOWN:
        log.warning("The report shows only the first %d of %d sequences", _MOST_SHOWN, len(listed))
    return listed[:_MOST_SHOWN]
