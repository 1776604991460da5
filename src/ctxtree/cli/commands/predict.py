"""ctxtree predict"""

from collections.abc import Callable, Iterator
from typing import Annotated, Any

import numpy as np
from typer import Option

from ctxtree._support.checks import check_integer, check_number
from ctxtree.cli.fitted_model import load_trained
from ctxtree.cli.options.estimators import refuse_unused
from ctxtree.cli.options.files import (
    Confidence,
    InputOptions,
    Inputs,
    ModelFile,
    OutputOptions,
    SkipShort,
    Threads,
    text_option,
)
from ctxtree.data.short_items import run_on_usable
from ctxtree.data.strangers import encoded_for_model
from ctxtree.errors import InputError

# The columns after the id; what is computed for a batch; and the rows that one item's result makes.
_Form = tuple[list[str], Callable[[Any], Any], Callable[[Any], list[list[Any]]]]


def command(
    model_file: ModelFile,
    inputs: Inputs,
    *,
    top: Annotated[int | None, text_option("K", "Write the K likeliest labels, a row each.")] = None,
    log_odds: Annotated[
        bool, Option("--log-odds", help="Write log-odds, which still differ where probabilities round to 1.")
    ] = False,
    reject: Annotated[
        float | None,
        text_option("RATE", "Write NA for what is like no class, and for this share of ordinary items."),
    ] = None,
    confidence: Confidence = None,
    reading: InputOptions,
    out: OutputOptions,
    skip_short: SkipShort = False,
    threads: Threads = -1,
) -> None:
    """Label sequences with a classifier from `ctxtree train`.

    Writes id, label, and score_<class> for every class. Scores are probabilities, and the label is the
    likeliest. A regressor writes id and value, and a model of lineages id, label and confidence. The input is
    read in batches, so it can be larger than memory.

    \b
    Example:
      ctxtree predict family.model new.fasta -o labels.tsv
    """
    model = load_trained(model_file, threads)
    by_lineage = getattr(model, "lineage", False) and top is None and not log_odds
    refuse_unused(["confidence"] * (confidence is not None and not by_lineage), "anything but lineages")
    if by_lineage:
        from ctxtree.decisions.lineage import USUAL_CONFIDENCE

        form = _lineages(model, USUAL_CONFIDENCE if confidence is None else confidence)
    elif hasattr(model, "classes_"):
        form = _labels(model, top, log_odds)
    else:
        refuse_unused(
            ["top"] * (top is not None) + ["log_odds"] * log_odds + ["reject"] * (reject is not None),
            "a regressor",
        )
        form = ["value"], model.predict, lambda value: [[value]]
    header, compute, rows_of = form if reject is None else _rejecting(form, model, reject)

    def rows() -> Iterator[list[Any]]:
        for batch in reading.unlabelled().batches(inputs):
            results, kept = run_on_usable(compute, batch, skip_short)
            found = dict(zip(kept.tolist(), [] if results is None else results, strict=True))
            for number, name in enumerate(batch.ids):
                for row in rows_of(found[number]) if number in found else [[None] * len(header)]:
                    yield [name, *row]

    out.write(["id", *header], rows())


def _labels(classifier: Any, top: int | None, log_odds: bool) -> _Form:
    classes = classifier.classes_.tolist()
    compute = classifier.predict_log_odds if log_odds else classifier.predict_proba
    if top is None:
        header = ["label", *(f"{'log_odds' if log_odds else 'score'}_{name}" for name in classes)]
        return header, compute, lambda scores: [[classes[scores.argmax()], *scores.tolist()]]
    check_integer("top", top, 1)

    def ranked(scores: Any) -> list[list[Any]]:
        best = np.argsort(-scores, kind="stable")[:top]
        return [[rank, classes[at], scores[at]] for rank, at in enumerate(best, 1)]

    return ["rank", "label", "log_odds" if log_odds else "probability"], compute, ranked


def _lineages(classifier: Any, confidence: float) -> _Form:
    return (
        ["label", "confidence"],
        lambda X: zip(*classifier.predict_lineage(X, confidence), strict=True),
        lambda pair: [list(pair)],
    )


def _rejecting(form: _Form, classifier: Any, rate: float) -> _Form:
    from ctxtree.decisions.held_out import held_out_of

    (header, compute, rows_of), least = form, held_out_of(classifier).required_typicality().least
    if check_number("reject", rate, 0, 1, exclusive=True) <= least:
        raise InputError(
            f"with so few training items no typicality falls below {least:.3g}, so nothing would be "
            "rejected; give a higher rate, or train on more items, as --chunk makes"
        )

    def rows(result: tuple[Any, float]) -> list[list[Any]]:
        kept = [name != "label" or result[1] >= rate for name in header]
        return [
            [*(cell if keep else None for cell, keep in zip(row, kept, strict=True)), result[1]]
            for row in rows_of(result[0])
        ]

    def with_typicality(X: Any) -> Iterator[tuple[Any, float]]:
        items = encoded_for_model(classifier.alphabet_, X)
        return zip(compute(items), classifier.typicality(items), strict=True)

    return [*header, "typicality"], with_typicality, rows
