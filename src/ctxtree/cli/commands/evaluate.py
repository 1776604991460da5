"""ctxtree evaluate"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.fitted_model import is_model_file, load_trained
from ctxtree.cli.options.classifier import ClassifierOptions
from ctxtree.cli.options.estimators import refuse_unused
from ctxtree.cli.options.files import Confidence, InputOptions, OutputOptions, SkipShort, text_option
from ctxtree.cli.options.reports import ReportOptions
from ctxtree.data.short_items import require_usable
from ctxtree.errors import InputError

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
    confidence: Confidence = None,
    shortest_prefix: Annotated[
        int | None, text_option("N", "For a model from `fit`: predict only after N symbols.")
    ] = None,
    drawing: ReportOptions,
    out: OutputOptions,
    skip_short: SkipShort = False,
    reading: InputOptions,
    settings: ClassifierOptions,
) -> None:
    """Measure a classifier or a regressor. Writes metric and value, or for lineages a row a rank.

    \b
    ctxtree evaluate INPUT...               cross-validates; --groups and a file's chunks stay whole
    ctxtree evaluate INPUT... --test TEST   trains on INPUT and tests on TEST
    ctxtree evaluate MODEL INPUT...         tests a model from `train`, or the next symbols of one from `fit`

    \b
    Example:
      ctxtree evaluate proteins.fasta --label-field family --report cv.html
    """
    from sklearn.base import is_regressor

    from ctxtree.decisions.lineage import USUAL_CONFIDENCE
    from ctxtree.evaluation.evaluation import evaluate, warn_of_overlap

    saved = is_model_file(inputs[0])
    if folds is not None and (saved or test):
        raise InputError("--folds is for cross-validation: give it neither a model nor --test")
    if saved:
        if settings != ClassifierOptions(
            threads=settings.threads, seed=settings.seed, regress=settings.regress
        ):
            raise InputError(f"{inputs[0]} is trained already, so settings of a classifier do not apply")
        if bool(test) == bool(inputs[1:]):
            raise InputError("give the labelled sequences to test once, after the model")
        classifier = load_trained(inputs[0], settings.threads, or_model=True)
        if not hasattr(classifier, "recipe_"):
            unused = {
                "per_class": per_class,
                "predictions": predictions,
                "report": drawing.wanted,
                "confidence": confidence,
            }
            refuse_unused([name for name, given in unused.items() if given], "a model from `ctxtree fit`")
            tested = evaluate(
                classifier, reading.read(test or inputs[1:]), shortest_prefix=shortest_prefix or 0
            )
            return out.write(["metric", "value"], [("n", tested.n), *tested.metrics.items()])
        if settings.regress and not is_regressor(classifier):
            raise InputError(f"{inputs[0]} is a classifier, so --regress does not apply")
        reading = replace(reading, lineage=getattr(classifier, "lineage", False))
        data = reading.labelled(test or inputs[1:])
    else:
        settings.targets(data := reading.labelled(inputs))
        classifier = settings.build(data, reading.lineage)
    refuse_unused(["per_class"] * (per_class and is_regressor(classifier)), "a regressor")
    refuse_unused(
        ["confidence"] * (confidence is not None and not reading.lineage), "labels without --lineage"
    )
    refuse_unused(["shortest_prefix"] * (shortest_prefix is not None), "a classifier or a regressor")
    if test and not saved:
        settings.targets(tested := reading.labelled(test))
        warn_of_overlap(data, tested)
        require_usable(lambda part: classifier.fit(part, settings.targets(part)), data, skip_short)
        data = tested
    job = partial(
        evaluate,
        classifier,
        confidence=USUAL_CONFIDENCE if confidence is None else confidence,
        folds=folds,
        random_state=settings.seed,
    )
    result, _ = require_usable(job, data, skip_short)
    log.info("%s", result.description)
    # Files come first, since a reader of standard output may stop early.
    if predictions:
        _write_predictions(result, OutputOptions(output=predictions))
    if drawing.wanted:
        drawing.write(ctxtree.report.EvaluationReport(result))
    if reading.lineage and not per_class:
        out.write(list(result.by_rank[0]), [list(row.values()) for row in result.by_rank])
    elif per_class:
        out.write(list(result.per_class[0]), [list(row.values()) for row in result.per_class])
    else:
        out.write(["metric", "value"], [("n", len(result.ids)), *result.metrics.items()])


def _write_predictions(result: Any, out: OutputOptions) -> None:
    if not hasattr(result, "classes"):
        values = zip(result.ids, result.truth, result.predicted, result.folds + 1, strict=True)
        return out.write(["id", "true", "value", "fold"], values)
    names = result.classes
    columns = zip(result.ids, result.truth, result.predicted, result.folds, result.probabilities, strict=True)
    rows = ([name, names[true], names[best], fold + 1, *scores] for name, true, best, fold, scores in columns)
    out.write(["id", "true", "label", "fold", *(f"score_{name}" for name in names)], rows)
