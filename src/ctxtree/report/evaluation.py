"""The report of an evaluation."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from ctxtree._support.arrays import Array
from ctxtree.errors import InputTypeError
from ctxtree.evaluation.outcomes import Evaluation, reliability
from ctxtree.evaluation.regression_outcomes import RegressionEvaluation
from ctxtree.report.base import Report
from ctxtree.report.style import FAINT, INK, RULE, colour, legend, name_axes, name_ticks, new_axes, shortened

_MOST_COUNTED = 20  # classes for which the cells show their counts
_MOST_NAMED = 70
_MOST_CURVES = 6
_MOST_FAINT_CURVES = 100
_MISTAKES = 25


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

    def __init__(self, evaluation: Evaluation | RegressionEvaluation) -> None:
        if not isinstance(evaluation, Evaluation | RegressionEvaluation):
            raise InputTypeError(
                f"the result of ctxtree.evaluate is needed, not a {type(evaluation).__name__}"
            )
        self._evaluation = evaluation
        self._template = "evaluation.html" if isinstance(evaluation, Evaluation) else "regression.html"

    def figures(self) -> dict[str, Figure]:
        """Draw the figures afresh, to show or restyle.

        Returns
        -------
        dict of str to Figure
            Matplotlib figures, named "confusion", "roc", "precision_recall" and "calibration"; or for a
            regressor, "predictions" and "errors".
        """
        if isinstance(self._evaluation, RegressionEvaluation):
            return {name: _scatter(self._evaluation, name == "errors") for name in ("predictions", "errors")}
        return {
            "confusion": _confusion(self._evaluation),
            "roc": _curves(self._evaluation, "roc_auc"),
            "precision_recall": _curves(self._evaluation, "average_precision"),
            "calibration": _calibration(self._evaluation),
        }

    def _contents(self, figures: dict[str, Figure]) -> dict[str, Any]:
        result = self._evaluation
        if isinstance(result, RegressionEvaluation):
            return {"result": result, "worst": result.mistakes[:_MISTAKES]}
        right = result.predicted == result.truth
        return {
            "result": result,
            "worst": result.mistakes[:_MISTAKES],
            "by_fold": [right[result.folds == fold].mean() for fold in np.unique(result.folds)],
            "most_curves": _MOST_CURVES,
        }


def _confusion(result: Evaluation) -> Figure:
    counts, n = result.confusion, len(result.classes)
    names = [shortened(name, 24) for name in result.classes]
    room = 0.075 * max(map(len, names))
    side = float(np.clip(2 + 0.5 * n + room, 3.6, 9))
    figure, axes = new_axes(side, side)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    # The root keeps rare confusions visible.
    axes.imshow(np.sqrt(shares), "Blues", vmin=0, vmax=1, interpolation="none")
    axes.spines[:].set_visible(False)
    if n <= _MOST_NAMED:
        size = 9 if n <= 30 else 7
        name_ticks(axes.xaxis, range(n), names, size=size, rotation=90 * (n * room > side - room - 1))
        name_ticks(axes.yaxis, range(n), names, size=size)
    for row, column in np.argwhere(counts) if n <= _MOST_COUNTED else ():
        ink = "white" if shares[row, column] > 0.36 else INK
        axes.text(column, row, f"{counts[row, column]:,}", size=9, color=ink, ha="center", va="center")
    name_axes(axes, "predicted", "true")
    return figure


def _curves(result: Evaluation, area: str) -> Figure:
    def draw(members: Array, scores: Array, **look: Any) -> None:
        if area == "roc_auc":
            axes.plot(*roc_curve(members, scores)[:2], **look)
        else:
            precision, recall, _ = precision_recall_curve(members, scores)
            axes.plot(recall, precision, drawstyle="steps-post", **look)

    figure, axes = _unit_square()
    numbers = [1] if len(result.classes) == 2 else list(range(len(result.classes)))
    numbers = [number for number in numbers if not np.isnan(result.per_class[number][area])]
    entries: list[tuple[str, str]] = []
    for number in numbers[:: max(1, len(numbers) // _MOST_FAINT_CURVES)]:
        few, row = len(numbers) <= _MOST_CURVES, result.per_class[number]
        shade = colour(len(entries)) if few else RULE
        draw(
            result.truth == number,
            result.probabilities[:, number],
            color=shade,
            linewidth=1.8 if few else 0.6,
        )
        entries.append((f"{shortened(row['class'], 20)} (area {row[area]:.3f})", shade))
    if len(numbers) > _MOST_CURVES:
        members = result.truth[:, None] == np.arange(len(result.classes))
        draw(members.ravel(), result.probabilities.ravel(), color=colour(0), linewidth=2)
        entries = [(f"each class; mean area {result.metrics[area]:.3f}", RULE), ("all pooled", colour(0))]
    if not numbers:
        axes.text(0.5, 0.5, "undefined: only one class occurs", size=9, color=FAINT, ha="center")
    else:
        legend(axes, entries, loc="lower right" if area == "roc_auc" else "lower left")
    if area == "roc_auc":
        axes.plot([0, 1], [0, 1], color=RULE, linestyle=":", zorder=0)
        name_axes(axes, "false positive rate", "true positive rate")
    else:
        name_axes(axes, "recall", "precision")
    return figure


def _calibration(result: Evaluation) -> Figure:
    figure, axes = _unit_square()
    sizes, confidence, accuracy = reliability(result)
    axes.plot([0, 1], [0, 1], color=RULE, linestyle=":")
    axes.scatter(confidence, accuracy, 10 + 200 * sizes / sizes.max(), colour(0), alpha=0.8, clip_on=False)
    name_axes(axes, "probability of the predicted class", "share that were right")
    return figure


def _scatter(result: RegressionEvaluation, errors: bool) -> Figure:
    figure, axes = new_axes(4.4, 4.2)
    up, crowded = result.truth - errors * result.predicted, len(result.truth) > 1000
    axes.scatter(
        result.predicted,
        up,
        5 if crowded else 14,
        colour(0),
        alpha=0.3 if crowded else 0.7,
        linewidths=0,
        rasterized=crowded,
    )
    middle = float(result.predicted.mean())
    axes.axline((middle, 0 if errors else middle), slope=float(not errors), color=FAINT, linestyle=":")
    name_axes(axes, "predicted", "true minus predicted" if errors else "true")
    return figure


def _unit_square() -> tuple[Figure, Axes]:
    figure, axes = new_axes(4.4, 4.2)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure, axes
