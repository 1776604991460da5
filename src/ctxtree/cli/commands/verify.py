"""ctxtree verify"""

from typing import Annotated

from typer import Argument

import ctxtree
from ctxtree.cli.options.estimators import ThreadOptions, refuse_given
from ctxtree.cli.options.files import OutputOptions, UnlabelledInputOptions, text_option
from ctxtree.cli.options.reports import ReportOptions

COMMON_OPTIONS = ("report",)


def command(
    known: Annotated[str, Argument(metavar="KNOWN", help="A file or folder of texts by one author.")],
    questioned: Annotated[str, Argument(metavar="QUESTIONED", help="A file or folder of texts to judge.")],
    *,
    impostors: Annotated[
        list[str], text_option("PATH", "Similar texts by others, 20 or more. May be repeated.")
    ],
    drawing: ReportOptions,
    out: OutputOptions,
    reading: UnlabelledInputOptions,
    running: ThreadOptions,
) -> None:
    """Ask whether questioned texts are by the author of the known ones.

    Writes id, score, p_value and nearest_impostor. A high score and a low p-value speak for one author.

    \b
    Example:
      ctxtree verify austen/ letter.txt --impostors others/ --report verdict.html
    """
    refuse_given({"covariates": bool(reading.covariates)}, "verify")
    verdicts = ctxtree.verify(
        reading.read([known]), reading.read([questioned]), reading.read(impostors), n_jobs=running.threads
    )
    if drawing.wanted:
        drawing.write(ctxtree.report.VerificationReport(verdicts))
    rows = ([verdict.id, verdict.score, verdict.p_value, verdict.nearest_impostor] for verdict in verdicts)
    out.write(["id", "score", "p_value", "nearest_impostor"], rows)
