"""The report of an evaluation."""

from typing import Literal, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import precision_recall_curve, roc_curve

from ctxtree._support.arrays import Flags, Floats
from ctxtree.data.label_names import positive_of
from ctxtree.errors import InputTypeError
from ctxtree.evaluation.label_set_outcomes import LabelSetEvaluation, f1_of
from ctxtree.evaluation.outcomes import Evaluation, Reliability, binned, reliability
from ctxtree.evaluation.regression_outcomes import RegressionEvaluation
from ctxtree.report.base import Report
from ctxtree.report.style import FAINT, INK, RULE, colour, legend, name_axes, name_ticks, new_axes, shortened

_Area: TypeAlias = Literal["roc_auc", "average_precision"]

# Numbers of classes, up to which:
_MOST_COUNTED = 20  # the cells show their counts
_MOST_IN_LARGE_TYPE = 30  # the names are in the usual size
_MOST_NAMED = 70  # the axes name them
_MOST_CURVES = 6  # each has a curve in its colour
_MOST_FAINT_CURVES = 100  # each has a faint curve; past it, about so many have

_INCHES_PER_LETTER = 0.075
_DARK_SHARE = 0.36  # a cell with more of its row is dark, and needs white figures
_MOST_PLAIN_POINTS = 1000  # more are drawn small and faint, and as an image
_MISTAKES = 25  # that the page lists
_MOST_BARS = 40  # labels that are drawn
_TEMPLATES = {
    Evaluation: "evaluation.html",
    LabelSetEvaluation: "label_sets.html",
    RegressionEvaluation: "regression.html",
}


class EvaluationReport(Report):
    """A page and figures with the metrics, confusions, curves and worst mistakes of an evaluation.

    Parameters
    ----------
    evaluation : Evaluation
        The result of `ctxtree.evaluate`.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier, evaluate
    >>> from ctxtree.report import EvaluationReport
    >>> X, y = ["ACACACACAC", "CACACACAAC", "GGTGGTGGTG", "GTGGTGGTGG"], ["pair", "pair", "triple", "triple"]
    >>> classifier = SequenceClassifier().fit(X, y)
    >>> "accuracy" in EvaluationReport(evaluate(classifier, X, y)).html()
    True
    """

    def __init__(self, evaluation: Evaluation | LabelSetEvaluation | RegressionEvaluation) -> None:
        if not isinstance(evaluation, Evaluation | LabelSetEvaluation | RegressionEvaluation):
            raise InputTypeError(
                f"the result of ctxtree.evaluate is needed, not a {type(evaluation).__name__}"
            )
        self._evaluation = evaluation
        self._template = next(name for kind, name in _TEMPLATES.items() if isinstance(evaluation, kind))

    def figures(self) -> dict[str, Figure]:
        """Draw the figures afresh, to show or restyle.

        Returns
        -------
        dict of str to Figure
            Matplotlib figures, named "confusion", "roc", "precision_recall" and "calibration". With
            several labels an item, "labels" replaces "confusion". A regressor has "predictions" and "errors".
        """
        result = self._evaluation
        if isinstance(result, RegressionEvaluation):
            return {"predictions": _predictions(result), "errors": _errors(result)}
        curves = {"roc": _curves(result, "roc_auc"), "precision_recall": _curves(result, "average_precision")}
        if isinstance(result, LabelSetEvaluation):
            bins = binned(result.probabilities.ravel(), result.truth.ravel())
            calibration = _calibration(bins, "probability of a label", "share that had it")
            return {"labels": _labels(result), **curves, "calibration": calibration}
        bins = reliability(result)
        calibration = _calibration(bins, "probability of the predicted class", "share that were right")
        return {"confusion": _confusion(result), **curves, "calibration": calibration}

    def _contents(self, figures: dict[str, Figure]) -> dict[str, object]:
        result = self._evaluation
        contents: dict[str, object] = {"result": result, "worst": result.mistakes[:_MISTAKES]}
        if isinstance(result, RegressionEvaluation):
            return contents
        folds = [result.folds == fold for fold in np.unique(result.folds)]
        if isinstance(result, LabelSetEvaluation):
            scores = np.array([f1_of(result.truth[rows], result.predicted[rows]) for rows in folds])
            return contents | {"by_fold": scores[~np.isnan(scores)], "unit": "label", "most_bars": _MOST_BARS}
        right = result.predicted == result.truth
        return contents | {"by_fold": [right[rows].mean() for rows in folds], "unit": "class"}


def _confusion(result: Evaluation) -> Figure:
    counts = result.confusion
    n_classes = len(result.classes)
    names = [shortened(name, 24) for name in result.classes]
    name_width = _INCHES_PER_LETTER * max(map(len, names))
    side = float(np.clip(2 + 0.5 * n_classes + name_width, 3.6, 9))
    figure, axes = new_axes(side, side)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    # The root keeps rare confusions visible.
    axes.imshow(np.sqrt(shares), "Blues", vmin=0, vmax=1, interpolation="none")
    axes.spines[:].set_visible(False)
    if n_classes <= _MOST_NAMED:
        size = 9 if n_classes <= _MOST_IN_LARGE_TYPE else 7
        fit_side_by_side = n_classes * name_width <= side - name_width - 1
        name_ticks(axes.xaxis, range(n_classes), names, size=size, rotation=0 if fit_side_by_side else 90)
        name_ticks(axes.yaxis, range(n_classes), names, size=size)
    if n_classes <= _MOST_COUNTED:
        for row, column in np.argwhere(counts):
            ink = "white" if shares[row, column] > _DARK_SHARE else INK
            axes.text(column, row, f"{counts[row, column]:,}", size=9, color=ink, ha="center", va="center")
    name_axes(axes, "predicted", "true")
    return figure


def _labels(result: LabelSetEvaluation) -> Figure:
    numbers = np.argsort(-result.truth.sum(axis=0), kind="stable")[:_MOST_BARS]
    truth = result.truth[:, numbers]
    given = result.predicted[:, numbers]
    bars = [
        ("found", truth & given, colour(0)),
        ("missed", truth & ~given, RULE),
        ("wrongly given", given & ~truth, colour(1)),
    ]
    figure, axes = new_axes(7.5, 1.4 + 0.22 * len(numbers))
    places = range(len(numbers))
    ends = np.zeros(len(numbers))
    for _, flags, shade in bars:
        axes.barh(places, flags.sum(axis=0), left=ends, color=shade)
        ends += flags.sum(axis=0)
    axes.set_ylim(len(numbers) - 0.4, -0.6)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    name_ticks(axes.yaxis, places, [shortened(result.classes[number], 24) for number in numbers], size=9)
    entries = [(name, shade) for name, _, shade in bars]
    legend(axes, entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=len(entries))
    name_axes(axes, "sequences", "")
    return figure


def _curves(result: Evaluation | LabelSetEvaluation, area: _Area) -> Figure:
    figure, axes = _unit_square()
    scored = list(range(len(result.classes)))
    if isinstance(result, LabelSetEvaluation):
        unit = "label"
        is_member = result.truth
    else:
        unit = "class"
        is_member = result.truth[:, None] == scored
        if len(scored) == 2:
            scored = [positive_of(result.classes)]
    numbers = [number for number in scored if not np.isnan(result.per_class[number][area])]
    corner = "lower right" if area == "roc_auc" else "lower left"
    if not numbers:
        axes.text(0.5, 0.5, "undefined: only one class occurs", size=9, color=FAINT, ha="center")
    elif len(numbers) <= _MOST_CURVES:
        entries = []
        for place, number in enumerate(numbers):
            row = result.per_class[number]
            _curve(axes, area, is_member[:, number], result.probabilities[:, number], colour(place), 1.8)
            entries.append((f"{shortened(row['class'], 20)} (area {row[area]:.3f})", colour(place)))
        legend(axes, entries, loc=corner)
    else:
        for number in numbers[:: max(1, len(numbers) // _MOST_FAINT_CURVES)]:
            _curve(axes, area, is_member[:, number], result.probabilities[:, number], RULE, 0.6)
        _curve(axes, area, is_member.ravel(), result.probabilities.ravel(), colour(0), 2)
        entries = [(f"each {unit}; mean area {result.metrics[area]:.3f}", RULE), ("all pooled", colour(0))]
        are_low = area == "average_precision" and result.metrics[area] < 0.5
        legend(axes, entries, loc="upper right" if are_low else corner)
    if area == "roc_auc":
        axes.plot([0, 1], [0, 1], color=RULE, linestyle=":", zorder=0)
        name_axes(axes, "false positive rate", "true positive rate")
    else:
        name_axes(axes, "recall", "precision")
    return figure


def _curve(axes: Axes, area: _Area, is_member: Flags, scores: Floats, shade: str, width: float) -> None:
    if area == "roc_auc":
        false_positive_rate, true_positive_rate, _ = roc_curve(is_member, scores)
        axes.plot(false_positive_rate, true_positive_rate, color=shade, linewidth=width)
    else:
        precision, recall, _ = precision_recall_curve(is_member, scores)
        axes.plot(recall, precision, drawstyle="steps-post", color=shade, linewidth=width)


def _calibration(bins: Reliability, across: str, up: str) -> Figure:
    figure, axes = _unit_square()
    sizes, confidence, accuracy = bins
    axes.plot([0, 1], [0, 1], color=RULE, linestyle=":")
    dot_areas = 10 + 200 * sizes / sizes.max()
    axes.scatter(confidence, accuracy, dot_areas, colour(0), alpha=0.8, clip_on=False)
    name_axes(axes, across, up)
    return figure


def _predictions(result: RegressionEvaluation) -> Figure:
    figure, axes = _scatter(result.predicted, result.truth)
    middle = float(result.predicted.mean())
    axes.axline((middle, middle), slope=1.0, color=FAINT, linestyle=":")
    name_axes(axes, "predicted", "true")
    return figure


def _errors(result: RegressionEvaluation) -> Figure:
    figure, axes = _scatter(result.predicted, result.truth - result.predicted)
    middle = float(result.predicted.mean())
    axes.axline((middle, 0), slope=0.0, color=FAINT, linestyle=":")
    name_axes(axes, "predicted", "true minus predicted")
    return figure


def _scatter(across: Floats, up: Floats) -> tuple[Figure, Axes]:
    figure, axes = new_axes(4.4, 4.2)
    if len(across) > _MOST_PLAIN_POINTS:
        axes.scatter(across, up, s=5, c=colour(0), alpha=0.3, linewidths=0, rasterized=True)
    else:
        axes.scatter(across, up, s=14, c=colour(0), alpha=0.7, linewidths=0, rasterized=False)
    return figure, axes


def _unit_square() -> tuple[Figure, Axes]:
    figure, axes = new_axes(4.4, 4.2)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure, axes
