"""ctxtree fit"""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import ctxtree
from ctxtree._support.progress import log, quietly, task
from ctxtree.cli.options.estimators import ModelOptions, changed_options, refuse_given
from ctxtree.cli.options.files import InputOptions, Inputs, ModelOutput
from ctxtree.cli.remembered import save_model

if TYPE_CHECKING:
    from ctxtree.models.base import TreeModel
    from ctxtree.models.held_out import HeldOutSample

COMMON_OPTIONS = ("model", "depth", "alphabet", "covariates")


def command(inputs: Inputs, output: ModelOutput, reading: InputOptions, settings: ModelOptions) -> None:
    """Fit one model to all the sequences, for `ctxtree score`, `tree` and `sample`.

    The default model, smoothed, predicts best; ctw gives a small tree that can be read. Both take the input
    in batches, so it can be larger than memory; the first batch then settles the depth, unless --depth does.
    A note gives the bits a symbol to expect on new data, from cases that are held out.

    \b
    Example:
      ctxtree fit genome.fasta --model ctw -o genome.model
    """
    from ctxtree.models.counted import CountedModel
    from ctxtree.models.held_out import refitted_bits

    _refuse_labels(reading)
    if reading.covariates:
        _write_covariate_tree(inputs, output, reading, settings)
        return
    if isinstance(settings.maker()(), CountedModel):
        model, n_items, sample = _fitted_in_batches(inputs, reading, settings)
        held_out_bits = sample.bits
    else:
        refuse_given({"--weights": bool(reading.weights)}, f"--model {settings.model}")
        data = reading.read(inputs)
        model = settings.build_model(data)
        n_items = len(data)
        with task("Fitting"):
            model.fit(data)
        held_out_bits = partial(refitted_bits, model, data)
    with task("Saving"):
        save_model(model, output, reading, inputs)
    log.info(
        "Wrote %s: %s of depth %d, from %d sequences", output, type(model).__name__, model.depth_, n_items
    )
    _note_bits(held_out_bits)


def _note_bits(held_out_bits: Callable[[], float | None]) -> None:
    """It comes after the model is saved, and costs nothing if no notes are shown."""
    if not log.isEnabledFor(logging.INFO):
        return
    with task("Testing on held-out data"), quietly(logging.ERROR):  # the real fit has given any warning
        bits = held_out_bits()
    if bits is None:
        log.info("There is too little data to hold any out, so the cost of new data is not known")
    else:
        log.info("Held out: %.3f bits a symbol on data that the model has not seen", bits)


def _refuse_labels(reading: InputOptions) -> None:
    """A table of labels is of use only for a column of weights."""
    never_used = {
        "--label-pattern": bool(reading.label_pattern),
        "--label-separator": bool(reading.label_separator),
        "--file-labels": reading.file_labels,
        "--groups": bool(reading.groups),
    }
    refuse_given(never_used, "`ctxtree fit`, which makes one model of all the records")
    if not reading.weights:
        for_weights = {
            "--labels": bool(reading.labels),
            "--label-field": bool(reading.label_field),
            "--lineage": reading.lineage,
        }
        refuse_given(for_weights, "`ctxtree fit` without --weights")


def _fitted_in_batches(
    inputs: list[str], reading: InputOptions, settings: ModelOptions
) -> tuple["TreeModel", int, "HeldOutSample"]:
    """The model, the number of items that it learned from, and a sample of them."""
    from ctxtree.models.counted import CountedModel
    from ctxtree.models.held_out import HeldOutSample

    batches = reading.batches(inputs)
    batch = next(batches)
    model = settings.build_model(batch)
    assert isinstance(model, CountedModel)
    with task("Fitting"):
        model.fit(batch, sample_weight=batch.weights)
        sample = HeldOutSample(model)
        sample.add(batch)
    n_items = len(batch)
    for batch in batches:
        with task("Fitting"):
            model.partial_fit(batch, sample_weight=batch.weights)
            sample.add(batch)
        n_items += len(batch)
    return model, n_items, sample


def _write_covariate_tree(
    inputs: list[str], output: Path, reading: InputOptions, settings: ModelOptions
) -> None:
    from ctxtree.models.held_out import covariate_bits

    given = changed_options(settings, but=["seed"]) | {"--weights": bool(reading.weights)}
    refuse_given(given, "--covariates, which makes a tree of another kind")
    data = reading.read(inputs)
    tree = ctxtree.CovariateTree(random_state=settings.seed).fit(data)
    save_model(tree, output, reading, inputs)
    log.info("Wrote %s: a tree that asks about %s", output, ", ".join(tree.variables_) or "nothing")
    _note_bits(partial(covariate_bits, tree, data))
