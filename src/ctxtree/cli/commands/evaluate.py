"""ctxtree evaluate"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

from typer import Argument, Option

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.fitted_model import is_model_file, load_for_evaluation
from ctxtree.cli.options.classifier import ClassifierOptions
from ctxtree.cli.options.estimators import refuse_given
from ctxtree.cli.options.files import Confidence, InputOptions, OutputOptions, SkipShort, text_option
from ctxtree.cli.options.reports import ReportOptions
from ctxtree.cli.remembered import as_in_training
from ctxtree.data.dataset import Dataset, labelled_rows, required_labels
from ctxtree.data.label_names import as_known, positive_of, refuse_unsettled
from ctxtree.data.label_sets import LabelSet, distinct_labels, label_sets_in, separator_for
from ctxtree.data.short_items import require_usable
from ctxtree.errors import InputError
from ctxtree.io.settings import NO_SEPARATOR

if TYPE_CHECKING:
    from ctxtree.evaluation.label_set_outcomes import LabelSetEvaluation
    from ctxtree.evaluation.outcomes import Evaluation
    from ctxtree.evaluation.regression_outcomes import RegressionEvaluation
    from ctxtree.models.base import TreeModel

    _Estimator: TypeAlias = ctxtree.SequenceClassifier | ctxtree.SequenceRegressor
    _Result: TypeAlias = Evaluation | LabelSetEvaluation | RegressionEvaluation

COMMON_OPTIONS = ("labels", "label_field", "label_separator", "groups", "report", "covariates")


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
    from ctxtree.decisions.lineage import USUAL_CONFIDENCE
    from ctxtree.evaluation.next_symbols import NextSymbolEvaluation

    is_saved = is_model_file(inputs[0])
    if folds is not None and (is_saved or test):
        raise InputError("--folds is for cross-validation: give it neither a model nor --test")
    if is_saved:
        if bool(test) == bool(inputs[1:]):
            raise InputError("give the labelled sequences to test once, after the model")
        _refuse_settings_of_training(inputs[0], settings, reading)
        estimator = load_for_evaluation(inputs[0], settings.threads)
        if not isinstance(estimator, ctxtree.SequenceClassifier | ctxtree.SequenceRegressor):
            only_for_labels = {
                "per_class": per_class,
                "predictions": bool(predictions),
                "report": bool(drawing.report),
                "figures": bool(drawing.figures),
                "confidence": confidence is not None,
                "skip_short": skip_short,
                "regress": settings.regress,
                "threads": settings.threads != ClassifierOptions.threads,
                "lineage": reading.lineage,
                "labels": bool(reading.labels),
                "label_field": bool(reading.label_field),
                "label_pattern": bool(reading.label_pattern),
                "label_separator": bool(reading.label_separator),
                "file_labels": reading.file_labels,
            }
            refuse_given(only_for_labels, "a model from `ctxtree fit`")
            reading = as_in_training(reading, inputs[0], test or inputs[1:])
            _test_next_symbols(estimator, test or inputs[1:], shortest_prefix or 0, reading, out)
            return
        reading = _reading_for(estimator, inputs[0], reading, settings.regress)
        reading = as_in_training(reading, inputs[0], test or inputs[1:])
        is_regressor = isinstance(estimator, ctxtree.SequenceRegressor)
        data = labelled_rows(reading.labelled(test or inputs[1:]), are_values=is_regressor)
    else:
        data = settings.training_data(reading, inputs)
        estimator = settings.build(data, reading.lineage)

    not_for_labels = {"shortest_prefix": shortest_prefix is not None, "covariates": bool(reading.covariates)}
    refuse_given(not_for_labels, "a classifier or a regressor")
    if isinstance(estimator, ctxtree.SequenceRegressor):
        refuse_given({"per_class": per_class}, "a regressor")
    if not reading.lineage:
        refuse_given({"confidence": confidence is not None}, "labels without --lineage")
    if per_class and not drawing.report:  # a report has the figures by rank too
        refuse_given({"confidence": confidence is not None}, "--per-class, which judges whole lineages")

    if test and not is_saved:
        training_data = data
        data = labelled_rows(_test_data(training_data, test, reading), are_values=settings.regress)
        _train(estimator, training_data, data, settings, skip_short)
    job = partial(
        ctxtree.evaluate,
        estimator,
        confidence=USUAL_CONFIDENCE if confidence is None else confidence,
        folds=folds,
        random_state=settings.seed,
    )
    result, _ = require_usable(job, data, skip_short)
    assert not isinstance(result, NextSymbolEvaluation)
    log.info("%s", result.description)
    # Files come first, since a reader of standard output may stop early.
    if predictions:
        _write_predictions(result, OutputOptions(output=predictions))
    if drawing.wanted:
        drawing.write(ctxtree.report.EvaluationReport(result))
    _write_summary(result, per_class, out)


def _refuse_settings_of_training(path: str, settings: ClassifierOptions, reading: InputOptions) -> None:
    only_for_training = {
        "seed": settings.seed != ClassifierOptions.seed,
        "groups": bool(reading.groups),
        "weights": bool(reading.weights),
    }
    refuse_given(only_for_training, f"{path}, which is trained already")
    if settings != ClassifierOptions(threads=settings.threads, regress=settings.regress):
        raise InputError(f"{path} is trained already, so settings of a classifier do not apply")


def _reading_for(estimator: "_Estimator", path: str, reading: InputOptions, regress: bool) -> InputOptions:
    """Labels are read as those that a saved estimator was trained on."""
    from ctxtree.scoring.predictor import LabelSetPredictor
    from ctxtree.supervised.base import predictor_of

    has_lineages = False
    separator = NO_SEPARATOR
    if isinstance(estimator, ctxtree.SequenceClassifier):
        if regress:
            raise InputError(f"{path} is a classifier, so --regress does not apply")
        has_lineages = estimator.lineage
        predictor = predictor_of(estimator)
        if isinstance(predictor, LabelSetPredictor):
            separator = reading.label_separator or separator_for(predictor.classes, predictor.separator)
    if separator == NO_SEPARATOR:
        is_given = reading.label_separator not in (None, NO_SEPARATOR)
        refuse_given({"label_separator": is_given}, f"{path}, which was not trained on several labels")
    if not has_lineages:
        refuse_given({"lineage": reading.lineage}, f"{path}, which was trained without it")
    return replace(reading, lineage=has_lineages, label_separator=separator)


def _test_data(training_data: Dataset, inputs: list[str], reading: InputOptions) -> Dataset:
    """If training records have several labels, so have these, even in a file of another format."""
    labels = required_labels(training_data)
    if isinstance(labels[0], LabelSet) and reading.label_separator is None:
        reading = replace(reading, label_separator=separator_for(distinct_labels(labels), None))
    return reading.labelled(inputs)


def _test_next_symbols(
    model: "TreeModel | ctxtree.CovariateTree",
    inputs: list[str],
    shortest_prefix: int,
    reading: InputOptions,
    out: OutputOptions,
) -> None:
    from ctxtree.evaluation.next_symbols import evaluate_model

    if not isinstance(model, ctxtree.CovariateTree):
        refuse_given({"covariates": bool(reading.covariates)}, "a model that was fitted without them")
    result = evaluate_model(model, reading.read(inputs), shortest_prefix)
    _write_metrics(result.n, result.metrics, out)


def _train(
    estimator: "_Estimator", data: Dataset, test: Dataset, settings: ClassifierOptions, skip_short: bool
) -> None:
    from ctxtree.evaluation.overlap import warn_of_overlap

    # A test that cannot be judged is refused before any work.
    refuse_unsettled(as_known(settings.targets(test), distinct_labels(settings.targets(data))))
    warn_of_overlap(data, test)
    require_usable(lambda part: estimator.fit(part, settings.targets(part)), data, skip_short)


def _write_summary(result: "_Result", per_class: bool, out: OutputOptions) -> None:
    from ctxtree.evaluation.outcomes import Evaluation
    from ctxtree.evaluation.regression_outcomes import RegressionEvaluation

    if per_class and not isinstance(result, RegressionEvaluation):
        _write_records(result.per_class, out)
    elif isinstance(result, Evaluation) and result.by_rank:
        _write_records(result.by_rank, out)
    else:
        if isinstance(result, Evaluation) and len(result.classes) == 2:
            log.info("average_precision is that of the class %r", result.classes[positive_of(result.classes)])
        _write_metrics(len(result.ids), result.metrics, out)


def _write_metrics(n_tested: int, metrics: Mapping[str, float], out: OutputOptions) -> None:
    out.write(["metric", "value"], [("n", n_tested), *metrics.items()])


def _write_records(records: Sequence[Mapping[str, object]], out: OutputOptions) -> None:
    out.write(list(records[0]), [list(record.values()) for record in records])


def _write_predictions(result: "_Result", out: OutputOptions) -> None:
    from ctxtree.evaluation.label_set_outcomes import LabelSetEvaluation
    from ctxtree.evaluation.regression_outcomes import RegressionEvaluation

    if isinstance(result, RegressionEvaluation):
        values = zip(result.ids, result.truth, result.predicted, result.folds + 1, strict=True)
        out.write(["id", "true", "value", "fold"], values)
        return
    names = result.classes
    if isinstance(result, LabelSetEvaluation):
        truth = label_sets_in(result.truth, names, result.separator)
        given = label_sets_in(result.predicted, names, result.separator)
    else:
        truth = [names[number] for number in result.truth]
        given = [names[number] for number in result.predicted]
    columns = zip(result.ids, truth, given, result.folds + 1, result.probabilities, strict=True)
    rows = ([*cells, *scores] for *cells, scores in columns)
    out.write(["id", "true", "label", "fold", *(f"score_{name}" for name in names)], rows)
