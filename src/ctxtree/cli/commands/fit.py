"""ctxtree fit"""

import ctxtree
from ctxtree._support.progress import log, task
from ctxtree.cli.options.estimators import ModelOptions, refuse_unused
from ctxtree.cli.options.files import InputOptions, Inputs, ModelOutput
from ctxtree.errors import InputError

COMMON_OPTIONS = ("model", "depth")


def command(inputs: Inputs, output: ModelOutput, reading: InputOptions, settings: ModelOptions) -> None:
    """Fit one model to all the sequences, for `ctxtree score`, `tree` and `sample`.

    The default model, smoothed, predicts best; ctw gives a small tree that can be read. Both take the input
    in batches, so it can be larger than memory; the first batch then settles the depth, unless --depth does.

    \b
    Example:
      ctxtree fit genome.fasta --model ctw -o genome.model
    """
    can_stream = hasattr(settings.maker(), "partial_fit")
    refuse_unused(
        ["weights"] * bool(reading.weights and (reading.covariates or not can_stream)), "this model"
    )
    if reading.covariates:
        if settings != ModelOptions(seed=settings.seed):
            raise InputError(
                "--covariates makes a tree of its own kind, so the settings of other models do not apply"
            )
        tree = ctxtree.CovariateTree(random_state=settings.seed).fit(reading.read(inputs))
        ctxtree.save(tree, output)
        return log.info(
            "Wrote %s: a tree that asks about %s", output, ", ".join(tree.variables_) or "nothing"
        )
    batches = reading.batches(inputs) if can_stream else iter([reading.read(inputs)])
    data = next(batches)
    model, n_items = settings.build_model(data), len(data)
    with task("Fitting"):
        model.fit(data, **{"sample_weight": data.weights} if data.weights else {})
    for data in batches:
        with task("Fitting"):
            model.partial_fit(data, sample_weight=data.weights)
        n_items += len(data)
    with task("Saving"):
        ctxtree.save(model, output)
    log.info(
        "Wrote %s: %s of depth %d, from %d sequences", output, type(model).__name__, model.depth_, n_items
    )
