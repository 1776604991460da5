"""ctxtree predict"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import ctxtree
from ctxtree.cli.options import InputOptions, Inputs, ModelFile, OutputOptions, SkipShort, Threads
from ctxtree.errors import InputError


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
    """
    from ctxtree.dataset import without_short

    classifier = ctxtree.load(model_file)
    if not hasattr(classifier, "classes_"):
        raise InputError(
            f"{model_file} holds a {type(classifier).__name__}, not a trained classifier; make one with "
            "`ctxtree train`, or use a model with `ctxtree score`"
        )
    classifier.set_params(n_jobs=threads)
    # Options copied from `train` may name labels that new records do not have.
    reading = replace(reading, labels=None, label_field=None, groups=None)
    classes = list(classifier.classes_)

    def rows() -> Iterator[list[Any]]:
        for batch in reading.batches(inputs):
            scores, kept = without_short(classifier.predict_proba, batch, skip_short)
            scored = dict(zip(kept.tolist(), [] if scores is None else scores.tolist(), strict=True))
            for number, name in enumerate(batch.ids):
                if row := scored.get(number):
                    yield [name, classes[row.index(max(row))], *row]
                else:
                    yield [name, None, *[None] * len(classes)]

    out.write(["id", "label", *(f"score_{name}" for name in classes)], rows())
