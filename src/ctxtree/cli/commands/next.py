"""ctxtree next"""

import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import ctxtree
from ctxtree._support.checks import check_integer
from ctxtree.cli.fitted_model import load_model
from ctxtree.cli.following import Follow, arriving, write_at_once
from ctxtree.cli.options.estimators import refuse_unused
from ctxtree.cli.options.files import InputOptions, Inputs, ModelFile, OutputOptions, text_option
from ctxtree.data.alphabet import Special
from ctxtree.errors import InputError
from ctxtree.models.likeliest import ranked

_HEADER = ["id", "rank", "symbol", "probability"]


def command(
    model_file: ModelFile,
    inputs: Inputs,
    *,
    top: Annotated[int, Option(metavar="K", help="The number of symbols for each case.")] = 3,
    complete: Annotated[
        bool, Option("--complete", help="Write the rest of each case: id, position, symbol.")
    ] = False,
    follow: Follow = False,
    half_life: Annotated[float | None, text_option("N", "With --follow: forget by half in N events.")] = None,
    save: Annotated[
        Path | None, text_option("FILE", "With --follow: keep the stream, to resume as MODEL.")
    ] = None,
    out: OutputOptions,
    reading: InputOptions,
) -> None:
    """Predict what comes next in running cases, with a model from `ctxtree fit`.

    Writes id, rank, symbol and probability. With --follow it also learns from each event.

    \b
    Example:
      ctxtree next orders.model open.csv --case-column case --event-column activity
    """
    from ctxtree.models.completion import LONGEST_REST

    model = load_model(model_file, "CovariateTree", "Stream")
    check_integer("top", top, 1)
    if follow:
        refuse_unused(["complete"] * complete + ["separator"] * bool(reading.separator), "--follow")
        return _follow(model, inputs, reading, top, half_life, save, out)
    refuse_unused(["half_life"] * (half_life is not None) + ["save"] * bool(save), "input without --follow")
    if not hasattr(model, "complete" if complete else "alphabet_"):
        raise InputError(
            f"{model_file} holds a {type(model).__name__}, which "
            + ("cannot complete cases" if complete else "needs --follow")
        )

    def rows() -> Iterator[list[Any]]:
        for batch in reading.unlabelled().batches(inputs):
            if complete:
                for name, case, rest in zip(
                    batch.ids, model.alphabet_.encode(batch).lengths, model.complete(batch), strict=True
                ):
                    yield from (
                        [name, *event]
                        for event in enumerate(
                            [*rest, *[Special.END] * (model.alphabet_.end and len(rest) < LONGEST_REST)],
                            case + 1,
                        )
                    )
                continue
            chances = model.predict_proba(batch)
            for name, own, best in zip(
                batch.ids, chances, ranked(chances, model.alphabet_.symbols, top), strict=True
            ):
                yield from (
                    [name, rank, model.alphabet_.symbols[at], own[at]] for rank, at in enumerate(best, 1)
                )

    out.write(["id", "position", "symbol"] if complete else _HEADER, rows())


def _follow(
    model: Any,
    inputs: list[str],
    reading: InputOptions,
    top: int,
    half_life: float | None,
    save: Path | None,
    out: OutputOptions,
) -> None:
    if hasattr(model, "symbols_"):
        refuse_unused(
            ["half_life"] * (half_life not in (None, model.half_life)), "a saved stream, which keeps its own"
        )
    elif not hasattr(model, "stream"):
        raise InputError("--follow needs a smoothed model, which is the default of `ctxtree fit`")
    stream = model if hasattr(model, "symbols_") else model.stream(half_life)
    n_events = 0
    if save and signal.getsignal(signal.SIGINT) is signal.SIG_DFL:  # Ctrl-C is how most streams end
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def rows() -> Iterator[list[Any]]:
        nonlocal n_events
        for case, symbol in arriving(inputs, reading, stream.symbols_):
            n_events += 1
            if symbol is None:
                stream.close(case)
                continue
            stream.update(case, symbol)
            chances = stream.predict_proba(case)
            [best] = ranked(chances[None], stream.symbols_, top)
            yield from ([case, rank, stream.symbols_[at], chances[at]] for rank, at in enumerate(best, 1))

    try:
        write_at_once(_HEADER, rows(), out)
    except BaseException:
        if save and n_events:
            ctxtree.save(stream, save)
        raise
    if save:
        ctxtree.save(stream, save)
