"""ctxtree train"""

import ctxtree
from ctxtree.cli.classifier_options import ClassifierOptions
from ctxtree.cli.options import InputOptions, Inputs, ModelOutput, SkipShort, check_outputs
from ctxtree.errors import InputError
from ctxtree.progress import log


def command(
    inputs: Inputs,
    output: ModelOutput,
    reading: InputOptions,
    settings: ClassifierOptions,
    skip_short: SkipShort = False,
) -> None:
    """Train a classifier on labelled sequences, and save it for `ctxtree predict`.

    Labels come from sub-folders, a column named label, --label-field or --labels.
    """
    from ctxtree.dataset import required_labels, without_short

    check_outputs(output)
    data = reading.read(inputs)
    required_labels(data)
    classifier = settings.build(data)
    fitted, kept = without_short(
        lambda part: classifier.fit(part, part.labels, groups=part.groups), data, skip_short
    )
    if fitted is None:
        raise InputError("no record has a position to count")
    ctxtree.save(fitted, output)
    log.info("Wrote %s: %d classes, from %d sequences", output, len(fitted.classes_), len(kept))
