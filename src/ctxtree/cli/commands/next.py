"""ctxtree next"""

import signal
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import ctxtree
from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_integer
from ctxtree.cli.fitted_model import load_model
from ctxtree.cli.following import Follow, arriving, write_at_once
from ctxtree.cli.options.estimators import changed_options, refuse_given
from ctxtree.cli.options.files import Inputs, ModelFile, OutputOptions, UnlabelledInputOptions, text_option
from ctxtree.cli.remembered import as_in_training
from ctxtree.cli.stopping import Stops, stopping_afterwards
from ctxtree.data.alphabet import Special
from ctxtree.data.dataset import Dataset
from ctxtree.data.screening import Screen
from ctxtree.errors import InputError
from ctxtree.models.likeliest import ranked

if TYPE_CHECKING:
    from ctxtree.models.base import TreeModel
    from ctxtree.models.smoothed.stream import Stream

_HEADER = ["id", "rank", "symbol", "probability"]
_USUAL_TOP = 3
# Lines are taken one by one as they come, so the other options for reading have no effect on them.
_READING_OF_LINES = ("case_column", "event_column", "lifecycle", "missing", "no_quotes")

COMMON_OPTIONS = ("covariates",)


def command(
    model_file: ModelFile,
    inputs: Inputs,
    *,
    top: Annotated[
        int | None, text_option("K", f"The number of symbols for each case. Default: {_USUAL_TOP}.")
    ] = None,
    complete: Annotated[
        bool, Option("--complete", help="Write the rest of each case: id, position, symbol.")
    ] = False,
    follow: Follow = False,
    half_life: Annotated[float | None, text_option("N", "With --follow: forget by half in N events.")] = None,
    save: Annotated[
        Path | None, text_option("FILE", "With --follow: keep the stream, to resume as MODEL.")
    ] = None,
    out: OutputOptions,
    reading: UnlabelledInputOptions,
) -> None:
    """Predict what comes next in running cases, with a model from `ctxtree fit`.

    Writes id, rank, symbol and probability. With --follow it also learns from each event.

    \b
    Example:
      ctxtree next orders.model open.csv --case-column case --event-column activity
    """
    from ctxtree.models.smoothed.stream import Stream

    n_symbols = _USUAL_TOP if top is None else check_integer("top", top, 1)

    model = load_model(model_file, ctxtree.CovariateTree, Stream)
    has_covariates = isinstance(model, ctxtree.CovariateTree)
    if not has_covariates:
        refuse_given({"--covariates": bool(reading.covariates)}, "a model that was fitted without them")
    if follow:
        refuse_given({"--complete": complete} | changed_options(reading, but=_READING_OF_LINES), "--follow")
        _follow(_stream_of(model, half_life), inputs, reading, n_symbols, save, out)
        return

    refuse_given({"--half-life": half_life is not None, "--save": bool(save)}, "input without --follow")
    batches = as_in_training(reading, model_file, inputs).batches(inputs)
    if complete:
        refuse_given({"--top": top is not None}, "--complete")
        if has_covariates or isinstance(model, Stream):
            raise InputError(f"{model_file} holds a {type(model).__name__}, which cannot complete cases")
        out.write(["id", "position", "symbol"], _completion_rows(model, batches))
    elif isinstance(model, Stream):
        raise InputError(f"{model_file} holds a Stream, which needs --follow")
    else:
        out.write(_HEADER, _prediction_rows(model, batches, n_symbols))


def _prediction_rows(
    model: "TreeModel | ctxtree.CovariateTree", batches: Iterator[Dataset], top: int
) -> Iterator[list[object]]:
    screen = Screen()
    symbols = model.alphabet_.symbols
    for batch, items, usable in screen.batches(model.alphabet_, batches):
        # Covariates are in the Dataset.
        histories = batch if isinstance(model, ctxtree.CovariateTree) else items
        probabilities, kept = screen.run(model.predict_proba, histories, usable)
        found = {}
        if probabilities is not None:
            likeliest = zip(probabilities, ranked(probabilities, symbols, top), strict=True)
            found = dict(zip(kept.tolist(), likeliest, strict=True))
        for number, case in enumerate(batch.ids):
            if number in found:
                distribution, codes = found[number]
                yield from _ranked_rows(case, distribution, codes, symbols)
            else:
                yield [case, None, None, None]
    screen.finish()


def _ranked_rows(
    case: str, distribution: Floats, codes: Iterable[int], symbols: Sequence[Hashable]
) -> Iterator[list[object]]:
    for rank, code in enumerate(codes, 1):
        yield [case, rank, symbols[code], distribution[code]]


def _completion_rows(model: "TreeModel", batches: Iterator[Dataset]) -> Iterator[list[object]]:
    from ctxtree.models.completion import LONGEST_REST

    screen = Screen()
    for batch, items, usable in screen.batches(model.alphabet_, batches):
        rests, kept = screen.run(model.complete, items, usable)
        found = dict(zip(kept.tolist(), rests or [], strict=True))
        for number, (case, length) in enumerate(zip(batch.ids, items.lengths, strict=True)):
            if number not in found:
                yield [case, None, None]
                continue
            rest = found[number]
            has_ended = model.alphabet_.end and len(rest) < LONGEST_REST
            symbols = [*rest, Special.END] if has_ended else rest
            for position, symbol in enumerate(symbols, length + 1):
                yield [case, position, symbol]
    screen.finish()


def _stream_of(model: object, half_life: float | None) -> "Stream":
    from ctxtree.models.smoothed.stream import Stream

    if isinstance(model, Stream):
        is_changed = half_life not in (None, model.half_life)
        refuse_given({"--half-life": is_changed}, "a saved stream, which keeps its own")
        return model
    if not isinstance(model, ctxtree.SmoothedTree):
        raise InputError("--follow needs a smoothed model, which is the default of `ctxtree fit`")
    return model.stream(half_life)


def _follow(
    stream: "Stream",
    inputs: list[str],
    reading: UnlabelledInputOptions,
    top: int,
    save: Path | None,
    out: OutputOptions,
) -> None:
    has_learned = False

    def rows(stops: Stops) -> Iterator[list[object]]:
        nonlocal has_learned
        for case, symbol in arriving(inputs, reading, stream.symbols_):
            with stops.held():
                has_learned = True
                if symbol is None:
                    stream.close(case)
                else:
                    stream.update(case, symbol)
            if symbol is not None:
                distribution = stream.predict_proba(case)
                [codes] = ranked(distribution[None], stream.symbols_, top)
                yield from _ranked_rows(case, distribution, codes, stream.symbols_)

    if not save:
        write_at_once(_HEADER, rows(Stops()), out)
        return
    with stopping_afterwards() as stops:
        try:
            with stops.allowed():
                write_at_once(_HEADER, rows(stops), out)
        except BaseException:
            # A run that fails or meets Ctrl-C before its first event is a false start, and spares the file.
            is_false_start = not has_learned and stops.received[:1] in ([], [signal.SIGINT])
            if not is_false_start:
                ctxtree.save(stream, save)
            # A terminal or a pipe that goes with the signal is no error.
            if not stops.received:
                raise
        else:
            ctxtree.save(stream, save)
