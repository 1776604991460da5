"""ctxtree verify"""

from typing import Annotated

import numpy as np
from typer import Argument

import ctxtree
from ctxtree.cli.options.estimators import ThreadOptions, refuse_given
from ctxtree.cli.options.files import OutputOptions, UnlabelledInputOptions, text_option
from ctxtree.cli.options.reports import ReportOptions
from ctxtree.data.dataset import Dataset
from ctxtree.data.screening import Screen
from ctxtree.data.settling import fit_alphabet
from ctxtree.errors import InputError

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
    screen = Screen("No verdict on or from")
    asked = reading.read([questioned])
    texts = [
        _without_blanks(data, screen) for data in (reading.read([known]), asked, reading.read(impostors))
    ]
    known_texts, questioned_texts, impostor_texts = texts
    if not len(known_texts) or not len(impostor_texts):
        raise InputError(f"every {'impostor' if len(known_texts) else 'known text'} is empty")
    screen.finish()
    verdicts = []
    if len(questioned_texts):
        verdicts = ctxtree.verify(known_texts, questioned_texts, impostor_texts, n_jobs=running.threads)
    if drawing.wanted and verdicts:
        drawing.write(ctxtree.report.VerificationReport(verdicts))
    found = {verdict.id: (verdict.score, verdict.p_value, verdict.nearest_impostor) for verdict in verdicts}
    rows = ([name, *found.get(name, (None, None, None))] for name in asked.ids)
    out.write(["id", "score", "p_value", "nearest_impostor"], rows)


def _without_blanks(data: Dataset, screen: Screen) -> Dataset:
    from ctxtree.counting.typography import plain_text

    is_blank = plain_text(fit_alphabet(data, "chars")).lengths == 0
    is_blank |= [isinstance(text, str) and text.isspace() for text in data]
    screen.add_short([data.ids[row] for row in np.flatnonzero(is_blank)])
    kept: Dataset = data[~is_blank]
    return kept
