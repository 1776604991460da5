"""ctxtree evaluate"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.fitted_model import load_classifier
from ctxtree.cli.options.classifier import ClassifierOptions
from ctxtree.cli.options.files import InputOptions, OutputOptions, SkipShort, text_option
from ctxtree.cli.options.reports import ReportOptions
from ctxtree.data.dataset import required_labels
from ctxtree.data.short_items import require_usable
from ctxtree.errors import InputError

if TYPE_CHECKING:
    from ctxtree.inspection.outcomes import Evaluation

COMMON_OPTIONS = ("labels", "label_field", "groups", "report")


def command(
    inputs: Annotated[
        list[str], Argument(metavar="[MODEL] INPUT", help="Labelled files or folders, after a model if any.")
    ],
    *,
    test: Annotated[
        list[str] | None, text_option("INPUT", "Train on INPUT and test on this. May be repeated.")
    ] = None,
    folds: Annotated[int | None, text_option("N", "Folds of cross-validation. Default: 5.")] = None,
    per_class: Annotated[bool, Option("--per-class", help="Write a row for each class instead.")] = False,
    predictions: Annotated[
        Path | None, text_option("FILE", "Also write each sequence's label and probabilities.")
    ] = None,
    drawing: ReportOptions,
    out: OutputOptions,
    skip_short: SkipShort = False,
    reading: InputOptions,
    settings: ClassifierOptions,
) -> None:
    """Measure a classifier. Writes metric and value.

    \b
    ctxtree evaluate INPUT...               cross-validates; --groups and a file's chunks stay whole
    ctxtree evaluate INPUT... --test TEST   trains on INPUT and tests on TEST
    ctxtree evaluate MODEL INPUT...         tests a model from `ctxtree train`

    \b
    Example:
      ctxtree evaluate proteins.fasta --label-field family --report cv.html
    """
    from ctxtree.inspection.evaluation import evaluate, warn_of_overlap

    saved = _is_model_file(inputs[0])
    if folds is not None and (saved or test):
        raise InputError("--folds is for cross-validation: give it neither a model nor --test")
    if saved:
        if settings != ClassifierOptions(threads=settings.threads, seed=settings.seed):
            raise InputError(f"{inputs[0]} is trained already, so settings of a classifier do not apply")
        if bool(test) == bool(inputs[1:]):
            raise InputError("give the labelled sequences to test once, after the model")
        classifier = load_classifier(inputs[0], settings.threads)
        data = reading.read(test or inputs[1:])
    else:
        required_labels(data := reading.read(inputs))
        classifier = settings.build(data)
        if test:
            required_labels(tested := reading.read(test))
            warn_of_overlap(data, tested)
            require_usable(
                lambda part: classifier.fit(part, part.labels, groups=part.groups), data, skip_short
            )
            data = tested
    job = partial(evaluate, classifier, folds=folds, random_state=settings.seed)
    result, _ = require_usable(job, data, skip_short)
    log.info("%s", result.description)
    # Files come first, since a reader of standard output may stop early.
    if predictions:
        _write_predictions(result, OutputOptions(output=predictions))
    if drawing.wanted:
        drawing.write(ctxtree.report.EvaluationReport(result))
    if per_class:
        out.write(list(result.per_class[0]), [list(row.values()) for row in result.per_class])
    else:
        out.write(["metric", "value"], [("n", len(result.ids)), *result.metrics.items()])


def _is_model_file(name: str) -> bool:
    """A model is a zip archive, and sequences never are. A pipe is not looked into, which would empty it."""
    if not Path(name).is_file() or Path(name).suffix.lower() in (".zip", ".xlsx", ".docx", ".ods", ".odt"):
        return False
    with open(name, "rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _write_predictions(result: "Evaluation", out: OutputOptions) -> None:
    names = result.classes
    columns = zip(result.ids, result.truth, result.predicted, result.folds, result.probabilities, strict=True)
    rows = ([name, names[true], names[best], fold + 1, *scores] for name, true, best, fold, scores in columns)
    out.write(["id", "true", "label", "fold", *(f"score_{name}" for name in names)], rows)
