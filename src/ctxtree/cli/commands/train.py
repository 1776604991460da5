"""ctxtree train"""

from ctxtree._support.progress import log
from ctxtree.cli.options.classifier import ClassifierOptions
from ctxtree.cli.options.files import InputOptions, Inputs, ModelOutput, SkipShort
from ctxtree.cli.remembered import save_model
from ctxtree.data.label_sets import LabelSet
from ctxtree.data.short_items import require_usable

COMMON_OPTIONS = ("labels", "label_field", "label_separator", "groups", "regress", "recipe", "both_strands")


def command(
    inputs: Inputs,
    output: ModelOutput,
    reading: InputOptions,
    settings: ClassifierOptions,
    skip_short: SkipShort = False,
) -> None:
    """Train a classifier on labelled sequences, and save it for `ctxtree predict`.

    Labels come from sub-folders, a column named label, --label-field or --labels. With --regress they are
    numbers to predict. A record may have several: in a list, or parted by --label-separator.

    \b
    Example:
      ctxtree train proteins.fasta --label-field family -o family.model
    """

    data = settings.training_data(reading, inputs)
    classifier = settings.build(data, reading.lineage)
    fitted, kept = require_usable(lambda part: classifier.fit(part, settings.targets(part)), data, skip_short)
    save_model(fitted, output, reading, inputs)
    if settings.regress:
        what = "a regressor"
    elif isinstance(settings.targets(data)[0], LabelSet):
        what = f"{len(fitted.classes_)} labels"
    else:
        what = f"{len(fitted.classes_)} classes"
    log.info("Wrote %s: %s, from %d sequences", output, what, len(kept))
