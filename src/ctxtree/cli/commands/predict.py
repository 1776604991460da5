"""ctxtree predict"""

from collections.abc import Iterator
from typing import Annotated

from typer import Option

from ctxtree.cli.fitted_model import load_predictor
from ctxtree.cli.options.estimators import AlwaysSkipped, refuse_given
from ctxtree.cli.options.files import (
    Confidence,
    Inputs,
    ModelFile,
    OutputOptions,
    Threads,
    UnlabelledInputOptions,
    text_option,
)
from ctxtree.cli.remembered import as_in_training
from ctxtree.data.screening import Screen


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
    reading: UnlabelledInputOptions,
    out: OutputOptions,
    skip_short: AlwaysSkipped = False,
    threads: Threads = -1,
) -> None:
    """Label sequences with a classifier from `ctxtree train`.

    Writes id, label, and score_<class> for every class. Scores are probabilities, and the label is the
    likeliest; a model of several labels joins all that apply. A regressor writes id and value, and a model of
    lineages id, label and confidence. The input is read in batches, so it can be larger than memory.

    \b
    Example:
      ctxtree predict family.model new.fasta -o labels.tsv
    """
    from ctxtree.scoring import columns
    from ctxtree.scoring.predictor import ClassPredictor, LabelSetPredictor

    predictor = load_predictor(model_file, threads)
    reading = as_in_training(reading, model_file, inputs)
    if isinstance(predictor, LabelSetPredictor):
        for_one_label = {"reject": reject is not None, "confidence": confidence is not None}
        refuse_given(for_one_label, "a classifier that gives a record several labels, or none")
        table = columns.of_classes(predictor, top, log_odds)
    elif not isinstance(predictor, ClassPredictor):
        for_classes = {"top": top is not None, "log_odds": log_odds, "reject": reject is not None}
        refuse_given(for_classes | {"confidence": confidence is not None}, "a regressor")
        table = columns.of_values(predictor)
    else:
        if predictor.lineages is not None and top is None and not log_odds:
            table = columns.of_lineages(predictor, confidence)
        else:
            refuse_given({"confidence": confidence is not None}, "anything but lineages")
            table = columns.of_classes(predictor, top, log_odds)
        if reject is not None:
            table = columns.with_rejection(table, predictor, reject)

    def blocks() -> Iterator[columns.Columns]:
        screen = Screen()
        for batch, items, usable in screen.batches(predictor.alphabet, reading.batches(inputs)):
            yield columns.with_ids(table, batch.ids, *screen.run(table.columns_of, items, usable))
        screen.finish()

    out.write_columns(["id", *table.header], blocks())
