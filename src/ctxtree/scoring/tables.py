"""A Predictor's answers as the rows of a table."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ctxtree._support.checks import check_integer, check_number
from ctxtree._support.types import Sequences
from ctxtree.data.label_sets import label_sets_in
from ctxtree.decisions.lineage import USUAL_CONFIDENCE
from ctxtree.errors import InputError
from ctxtree.scoring.predictor import ClassPredictor, LabelSetPredictor, Predictor

Row: TypeAlias = list[object]


class Table(NamedTuple):
    header: list[str]
    rows_of: Callable[[Sequences], list[list[Row]]]  # each item has one row or more


def of_values(predictor: Predictor) -> Table:
    return Table(["value"], lambda X: [[row] for row in predictor.scores(X).tolist()])


def of_classes(predictor: ClassPredictor | LabelSetPredictor, top: int | None, log_odds: bool) -> Table:
    """Every class in a column, or the `top` ones in a row each."""
    classes = predictor.classes.tolist()
    scores_of = predictor.log_odds if log_odds else predictor.probabilities

    def in_columns(X: Sequences) -> list[list[Row]]:
        if isinstance(predictor, LabelSetPredictor):
            scores = predictor.log_odds(X)
            labels = label_sets_in(scores >= predictor.thresholds, classes, predictor.separator)
            if not log_odds:
                scores = np.exp(-np.logaddexp(0, -scores))
        else:
            scores = scores_of(X)
            labels = [classes[number] for number in scores.argmax(axis=1).tolist()]
        return [[[label, *row]] for label, row in zip(labels, scores.tolist(), strict=True)]

    def in_rows(X: Sequences) -> list[list[Row]]:
        scores = scores_of(X)
        best = np.argsort(-scores, kind="stable")[:, :top]
        return [
            [[rank, classes[number], row[number]] for rank, number in enumerate(numbers, 1)]
            for numbers, row in zip(best.tolist(), scores, strict=True)
        ]

    if top is None:
        prefix = "log_odds" if log_odds else "score"
        return Table(["label", *(f"{prefix}_{name}" for name in classes)], in_columns)
    check_integer("top", top, 1)
    return Table(["rank", "label", "log_odds" if log_odds else "probability"], in_rows)


def of_lineages(predictor: ClassPredictor, confidence: float | None) -> Table:
    least = USUAL_CONFIDENCE if confidence is None else confidence

    def rows_of(X: Sequences) -> list[list[Row]]:
        return [[list(pair)] for pair in zip(*predictor.sure_lineages(X, least), strict=True)]

    return Table(["label", "confidence"], rows_of)


def with_rejection(table: Table, predictor: ClassPredictor, rate: float) -> Table:
    """One more column, of typicality. Where that is below the rate there is no label."""
    least = predictor.required_held_out().required_typicality().least
    if check_number("reject", rate, 0, 1, exclusive=True) <= least:
        raise InputError(
            f"with so few training items no typicality falls below {least:.3g}, so nothing would be "
            "rejected; give a higher rate, or train on more items, as --chunk makes"
        )
    label_column = table.header.index("label")

    def rows_of(X: Sequences) -> list[list[Row]]:
        items = predictor.encode(X)
        results = table.rows_of(items)
        for rows, typicality in zip(results, predictor.typicality(items).tolist(), strict=True):
            for row in rows:
                row.append(typicality)
                if typicality < rate:
                    row[label_column] = None
        return results

    return Table([*table.header, "typicality"], rows_of)
