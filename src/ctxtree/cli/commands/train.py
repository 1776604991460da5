"""ctxtree train"""

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.options.classifier import ClassifierOptions
from ctxtree.cli.options.files import InputOptions, Inputs, ModelOutput, SkipShort
from ctxtree.data.short_items import require_usable

COMMON_OPTIONS = ("labels", "label_field", "groups", "regress", "recipe", "both_strands")


def command(
    inputs: Inputs,
    output: ModelOutput,
    reading: InputOptions,
    settings: ClassifierOptions,
    skip_short: SkipShort = False,
) -> None:
    """Train a classifier on labelled sequences, and save it for `ctxtree predict`.

    Labels come from sub-folders, a column named label, --label-field or --labels. With --regress they are
    numbers to predict.

    \b
    Example:
      ctxtree train proteins.fasta --label-field family -o family.model
    """

    data = reading.labelled(inputs)
    settings.targets(data)
    classifier = settings.build(data, reading.lineage)
    fitted, kept = require_usable(lambda part: classifier.fit(part, settings.targets(part)), data, skip_short)
    ctxtree.save(fitted, output)
    what = "a regressor" if settings.regress else f"{len(fitted.classes_)} classes"
    log.info("Wrote %s: %s, from %d sequences", output, what, len(kept))
