"""ctxtree predict"""

from collections.abc import Iterator
from typing import Any

from ctxtree.cli.fitted_model import load_classifier
from ctxtree.cli.options.files import InputOptions, Inputs, ModelFile, OutputOptions, SkipShort, Threads
from ctxtree.data.short_items import run_on_usable


def command(
    model_file: ModelFile,
    inputs: Inputs,
    reading: InputOptions,
    out: OutputOptions,
    skip_short: SkipShort = False,
    threads: Threads = -1,
) -> None:
    """Label sequences with a classifier from `ctxtree train`.

    Writes id, label, and score_<class> for every class. Scores are probabilities, and the label is the
    likeliest. The input is read in batches, so it can be larger than memory.

    \b
    Example:
      ctxtree predict family.model new.fasta -o labels.tsv
    """

    classifier = load_classifier(model_file, threads)
    classes = list(classifier.classes_)

    def rows() -> Iterator[list[Any]]:
        for batch in reading.unlabelled().batches(inputs):
            scores, kept = run_on_usable(classifier.predict_proba, batch, skip_short)
            scored = dict(zip(kept.tolist(), [] if scores is None else scores.tolist(), strict=True))
            for number, name in enumerate(batch.ids):
                if row := scored.get(number):
                    yield [name, classes[row.index(max(row))], *row]
                else:
                    yield [name, None, *[None] * len(classes)]

    out.write(["id", "label", *(f"score_{name}" for name in classes)], rows())
