"""The options that ask for a report or its figures."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ctxtree._support import progress
from ctxtree.cli.options.files import text_option
from ctxtree.errors import InputError

if TYPE_CHECKING:
    from ctxtree.report.base import Report

FIGURE_FORMATS = ("png", "svg", "pdf")
_USUAL_FORMAT = "png"


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """Where the page and the figures go."""

    heading = "Report"

    report: Annotated[Path | None, text_option("FILE", "Write an HTML report, which works offline.")] = None
    figures: Annotated[Path | None, text_option("DIR", "Write the report's figures to this folder.")] = None
    figure_format: Annotated[str, Option(metavar="NAME", help="png, svg or pdf.")] = _USUAL_FORMAT

    def __post_init__(self) -> None:
        if self.figure_format.lower() not in FIGURE_FORMATS:
            raise InputError(f"--figure-format must be png, svg or pdf, not {self.figure_format!r}")
        if self.figure_format.lower() != _USUAL_FORMAT and not self.figures:
            raise InputError("--figure-format does not apply without --figures DIR")
        if self.report and self.report.suffix.lower().removeprefix(".") in FIGURE_FORMATS:
            raise InputError("--report writes HTML; for pictures give --figures DIR and --figure-format")

    @property
    def wanted(self) -> bool:
        return bool(self.report or self.figures)

    def write(self, report: "Report") -> None:
        with progress.task("Drawing"):
            if self.report:
                report.save(self.report)
            if self.figures:
                report.save_figures(self.figures, format=self.figure_format.lower())
        for path in filter(None, (self.report, self.figures)):
            progress.log.info("Wrote %s", path)
