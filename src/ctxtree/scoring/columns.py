"""A Predictor's answers as the columns of a table."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_integer, check_number
from ctxtree._support.types import Sequences
from ctxtree.data.label_sets import label_sets_in
from ctxtree.decisions.lineage import USUAL_CONFIDENCE
from ctxtree.errors import InputError
from ctxtree.scoring.calibration import log_odds_of
from ctxtree.scoring.likeness import Judged
from ctxtree.scoring.predictor import ClassPredictor, LabelSetPredictor, Predictor

Columns: TypeAlias = list[list[object]]


class Table(NamedTuple):
    header: list[str]
    # From items, and from their judgement if they have been scored already.
    answers: Callable[[Sequences, Judged | None], Columns]
    rows_an_item: int = 1

    def columns_of(self, X: Sequences) -> Columns:
        return self.answers(X, None)


def of_values(predictor: Predictor) -> Table:
    return Table(["value"], lambda X, _found: predictor.scores(X).T.tolist())


def of_classes(predictor: ClassPredictor | LabelSetPredictor, top: int | None, log_odds: bool) -> Table:
    """Every class in a column, or the `top` ones in a row each."""
    classes = predictor.classes.tolist()

    def scores_of(X: Sequences, found: Judged | None) -> Floats:
        if found is not None and isinstance(predictor, ClassPredictor):
            logs = predictor.calibration.log_probabilities(found.scores)
            return log_odds_of(logs) if log_odds else np.exp(logs)
        return predictor.log_odds(X) if log_odds else predictor.probabilities(X)

    def in_columns(X: Sequences, found: Judged | None) -> Columns:
        if isinstance(predictor, LabelSetPredictor):
            scores = predictor.log_odds(X)
            labels = label_sets_in(scores >= predictor.thresholds, classes, predictor.separator)
            if not log_odds:
                scores = np.exp(-np.logaddexp(0, -scores))
        else:
            scores = scores_of(X, found)
            labels = [classes[number] for number in scores.argmax(axis=1).tolist()]
        return [list(labels), *scores.T.tolist()]

    if top is None:
        prefix = "log_odds" if log_odds else "score"
        return Table(["label", *(f"{prefix}_{name}" for name in classes)], in_columns)
    n_ranks = min(check_integer("top", top, 1), len(classes))

    def in_rows(X: Sequences, found: Judged | None) -> Columns:
        scores = scores_of(X, found)
        best = np.argsort(-scores, kind="stable")[:, :n_ranks]
        return [
            [*range(1, n_ranks + 1)] * len(best),
            [classes[number] for number in best.ravel().tolist()],
            np.take_along_axis(scores, best, axis=1).ravel().tolist(),
        ]

    return Table(["rank", "label", "log_odds" if log_odds else "probability"], in_rows, n_ranks)


def of_lineages(predictor: ClassPredictor, confidence: float | None) -> Table:
    least = USUAL_CONFIDENCE if confidence is None else confidence

    def answers(X: Sequences, found: Judged | None) -> Columns:
        return [column.tolist() for column in predictor.sure_lineages(X, least, found)]

    return Table(["label", "confidence"], answers)


def with_rejection(table: Table, predictor: ClassPredictor, rate: float) -> Table:
    """One more column, of typicality. Where that is below the rate there is no label."""
    least = predictor.required_held_out().required_typicality().least
    if check_number("reject", rate, 0, 1, exclusive=True) <= least:
        raise InputError(
            f"with so few training items no typicality falls below {least:.3g}, so nothing would be "
            "rejected; give a higher rate, or train on more items"
        )
    label_column = table.header.index("label")

    def answers(X: Sequences, found: Judged | None) -> Columns:
        items = predictor.encode(X)
        found = found or predictor.judge(items)
        columns = table.answers(items, found)
        typicality = predictor.typicality_of(found).repeat(table.rows_an_item)
        for row in np.flatnonzero(typicality < rate).tolist():
            columns[label_column][row] = None
        return [*columns, list(typicality.tolist())]

    return Table([*table.header, "typicality"], answers, table.rows_an_item)


def with_ids(table: Table, ids: list[str], columns: Columns | None, kept: Indices) -> Columns:
    """The ids, and then the columns of the items that were kept. Each of the others has one blank row."""
    n_rows = np.ones(len(ids), np.int64)
    n_rows[kept] = table.rows_an_item
    owners = np.arange(len(ids)).repeat(n_rows)
    columns = columns or [[] for _ in table.header]
    if len(kept) < len(ids):
        is_filled = np.isin(owners, kept)
        places = np.where(is_filled, is_filled.cumsum() - 1, -1).tolist()
        columns = [list(map([*column, None].__getitem__, places)) for column in columns]
    return [list(map(ids.__getitem__, owners.tolist())), *columns]
