"""ctxtree train"""

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.options.classifier import ClassifierOptions
from ctxtree.cli.options.files import InputOptions, Inputs, ModelOutput, SkipShort
from ctxtree.data.dataset import required_labels
from ctxtree.data.short_items import require_usable

COMMON_OPTIONS = ("labels", "label_field", "groups")


def command(
    inputs: Inputs,
    output: ModelOutput,
    reading: InputOptions,
    settings: ClassifierOptions,
    skip_short: SkipShort = False,
) -> None:
    """Train a classifier on labelled sequences, and save it for `ctxtree predict`.

    Labels come from sub-folders, a column named label, --label-field or --labels.

    \b
    Example:
      ctxtree train proteins.fasta --label-field family -o family.model
    """

    data = reading.read(inputs)
    required_labels(data)
    classifier = settings.build(data)
    fitted, kept = require_usable(
        lambda part: classifier.fit(part, part.labels, groups=part.groups), data, skip_short
    )
    ctxtree.save(fitted, output)
    log.info("Wrote %s: %d classes, from %d sequences", output, len(fitted.classes_), len(kept))
