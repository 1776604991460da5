"""ctxtree explain"""

import sys
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
from typer import Argument, Option

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.fitted_model import load_predictor
from ctxtree.cli.options.estimators import AlwaysSkipped, refuse_given
from ctxtree.cli.options.files import (
    ModelFile,
    OutputOptions,
    Threads,
    UnlabelledInputOptions,
    text_option,
)
from ctxtree.cli.options.reports import ReportOptions
from ctxtree.cli.remembered import as_in_training
from ctxtree.data.dataset import Dataset
from ctxtree.data.screening import Screen
from ctxtree.errors import InputError
from ctxtree.io.writing.tables import write_text

if TYPE_CHECKING:
    from ctxtree.explanation.explanation import Explanation
    from ctxtree.explanation.profile import Profile
    from ctxtree.scoring.predictor import LabelSetPredictor, Predictor

_USUAL_TOP = 10
_MOST_POSITIONS = 20  # that are listed for a context

COMMON_OPTIONS = ("report",)


def command(
    model_file: ModelFile,
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="[INPUT]", help="Files or folders. Without any, the whole model is explained."),
    ] = None,
    *,
    ids: Annotated[
        list[str] | None, Option("--id", metavar="ID", help="Explain only this record. May be repeated.")
    ] = None,
    label: Annotated[
        str | None, Option("--for", metavar="LABEL", help="The class to explain. Default: the predicted one.")
    ] = None,
    top: Annotated[int | None, text_option("N", "The most contexts for each sequence. Default: 10.")] = None,
    positions: Annotated[bool, Option("--positions", help="Write the weight of every position.")] = False,
    colour: Annotated[
        bool, Option("--colour", "--color", help="Write the sequence, coloured by its weights.")
    ] = False,
    profile: Annotated[
        bool, Option("--profile", help="Write the probabilities in a window that slides along.")
    ] = False,
    window: Annotated[int | None, text_option("N", "The profile's window. Default: by the length.")] = None,
    step: Annotated[int | None, text_option("N", "How far the window moves. Default: a quarter.")] = None,
    motifs: Annotated[
        Path | None, text_option("FILE", "With no INPUT: write motifs in MEME's format.")
    ] = None,
    drawing: ReportOptions,
    out: OutputOptions,
    skip_short: AlwaysSkipped = False,
    reading: UnlabelledInputOptions,
    threads: Threads = -1,
) -> None:
    """Show why a classifier from `ctxtree train` decides as it does.

    Writes the contexts that speak most for each sequence's label. A context's effect is its share of the
    log-odds against the rival class. With no INPUT, writes the strongest contexts of each class. --profile
    shows instead where along a long text or genome the author or source changes; for short
    sites such as peaks, use `ctxtree scan`. Positions count from 1.

    \b
    Example:
      ctxtree explain family.model new.fasta --top 5
    """
    from ctxtree.scoring.predictor import LabelSetPredictor

    profile = profile or window is not None or step is not None
    if sum([positions, colour, profile]) > 1:
        raise InputError("give only one of --positions, --colour and --profile")
    if profile:
        refuse_given({"--for": label is not None, "top": top is not None}, "--profile")
    if colour and out.as_json:
        raise InputError("--colour has no JSON form")
    top = _USUAL_TOP if top is None else top
    predictor = load_predictor(model_file, threads)
    if isinstance(predictor, LabelSetPredictor):
        refuse_given({"profile": profile}, "a classifier that gives a record several labels")
    if not inputs:
        for_records = {"id": bool(ids), "positions": positions, "colour": colour, "profile": profile}
        refuse_given(for_records | {"skip_short": skip_short}, "a model with no INPUT")
        if motifs or drawing.wanted:
            report = ctxtree.report.MotifReport(ctxtree.find_motifs(predictor, label=label))
            if motifs:
                write_text([report.meme()], motifs)
            drawing.write(report)
        return _write_strongest(predictor, label, top, out)
    refuse_given({"motifs": bool(motifs)}, "an INPUT: motifs are those of the whole model")
    data = _with_ids(as_in_training(reading, model_file, inputs).read(inputs), ids)
    screen = Screen()
    usable = screen.whole(predictor.alphabet, data).usable
    if profile:
        if predictor.alphabet.traits.molecular:
            log.info("A profile smooths short peaks away; `ctxtree scan` finds them")
        slide = partial(ctxtree.rolling_profile, predictor, window=window, step=step)
        profiles = screen.run(slide, data, usable)[0] or []
        screen.finish()
        return _write_profiles(profiles, predictor, data, drawing, out)
    if isinstance(predictor, LabelSetPredictor) and label is None:
        job = partial(_of_each_label_given, predictor, top=top)
    else:
        job = partial(ctxtree.explain, predictor, label=label, top=top)
    explanations = screen.run(job, data, usable)[0] or []
    screen.finish()
    for explanation in explanations:
        _note_passage(explanation)
    if drawing.wanted and explanations:
        drawing.write(ctxtree.report.ExplanationReport(explanations))
    if positions:
        _write_all(["id", "label", "position", "symbol", "weight"], _positions(explanations), data, out)
    elif colour:
        _write_coloured(explanations, out)
    else:
        header = ["id", "label", "rival", "context", "effect", "count", "positions"]
        _write_all(header, _contexts(explanations), data, out)


def _write_all(header: list[str], rows: Iterable[list[object]], data: Dataset, out: OutputOptions) -> None:
    """The rows are in the order of the records. A record that has none gets one of NA."""

    def filled() -> Iterator[list[object]]:
        remaining = iter(rows)
        row = next(remaining, None)
        for name in data.ids:
            if row is None or row[0] != name:
                yield [name, *[None] * (len(header) - 1)]
            while row is not None and row[0] == name:
                yield row
                row = next(remaining, None)

    out.write(header, filled())


def _with_ids(data: Dataset, ids: list[str] | None) -> Dataset:
    if not ids:
        return data
    if absent := [name for name in ids if name not in data.ids]:
        raise InputError(f"no record has the id {absent[0]!r}; the first has {data.ids[0]!r}")
    chosen: Dataset = data[[data.ids.index(name) for name in dict.fromkeys(ids)]]
    return chosen


def _of_each_label_given(predictor: "LabelSetPredictor", data: Dataset, top: int) -> list["Explanation"]:
    """Record by record, from the surest label. One that is given none has its nearest miss explained."""
    margins = predictor.log_odds(data) - predictor.thresholds
    is_explained = margins >= 0
    is_explained[np.arange(len(data)), margins.argmax(axis=1)] = True
    found = {}
    for number in np.flatnonzero(is_explained.any(axis=0)):
        rows = np.flatnonzero(is_explained[:, number])
        explanations = ctxtree.explain(predictor, data[rows], label=predictor.outcomes[number], top=top)
        for row, explanation in zip(rows, explanations, strict=True):
            found[row, -explanation.lead, number] = explanation
    return [found[key] for key in sorted(found)]


def _write_strongest(predictor: "Predictor", label: str | None, top: int, out: OutputOptions) -> None:
    from ctxtree.explanation.classes import class_number

    found = ctxtree.strongest_contexts(predictor, top=top)
    if label is not None:
        chosen = predictor.outcomes[class_number(predictor, label)]
        found = {chosen: found.get(chosen, [])}
    rows = ([name, rank, *entry] for name, entries in found.items() for rank, entry in enumerate(entries, 1))
    out.write(["label", "rank", "context", "weight", "share"], rows)


def _write_profiles(
    profiles: list["Profile"],
    predictor: "Predictor",
    data: Dataset,
    drawing: ReportOptions,
    out: OutputOptions,
) -> None:
    for profile in profiles:
        _note_changes(profile)
    if drawing.wanted and profiles:
        drawing.write(ctxtree.report.ProfileReport(profiles))
    scores = [f"score_{name}" for name in predictor.outcomes]
    _write_all(["id", "start", "end", "label", "segment", *scores], _windows(profiles), data, out)


def _note_changes(profile: "Profile") -> None:
    for before, after in pairwise(profile.segments):
        log.info("%s: %s gives way to %s near %d", profile.id, before.label, after.label, after.start + 1)


def _note_passage(explanation: "Explanation") -> None:
    if len(explanation.symbols) < explanation.length:
        span = explanation.start + 1, explanation.start + len(explanation.symbols)
        log.info(
            "%s is long: explaining its strongest passage, %d to %d (see also --profile)",
            explanation.id,
            *span,
        )


def _contexts(explanations: list["Explanation"]) -> Iterator[list[object]]:
    for explanation in explanations:
        for context, effect, starts in explanation.contexts:
            places = " ".join(str(start + 1) for start in starts[:_MOST_POSITIONS])
            yield [explanation.id, explanation.label, explanation.rival, context, effect, len(starts), places]
        if not explanation.contexts:
            yield [explanation.id, explanation.label, explanation.rival, None, None, None, None]


def _positions(explanations: list["Explanation"]) -> Iterator[list[object]]:
    for explanation in explanations:
        for at, (symbol, weight) in enumerate(
            zip(explanation.symbols, explanation.weights, strict=True), explanation.start + 1
        ):
            yield [explanation.id, explanation.label, at, symbol, weight]


def _windows(profiles: list["Profile"]) -> Iterator[list[object]]:
    for profile in profiles:
        segment = 0
        for start, stop, scores in zip(profile.starts, profile.stops, profile.probabilities, strict=True):
            while (start + stop) // 2 > profile.segments[segment].stop:
                segment += 1
            best = profile.classes[scores.argmax()] if scores.sum() > 0 else None
            yield [profile.id, start + 1, stop, best, profile.segments[segment].label, *scores]


def _write_coloured(explanations: list["Explanation"], out: OutputOptions) -> None:
    from ctxtree.report.shading import for_terminal

    if out.output is None or str(out.output) == "-":
        # write_text would spell the colour codes out on a terminal. Those in users' text already are.
        sys.stdout.writelines(map(for_terminal, explanations))
    else:
        write_text(map(for_terminal, explanations), out.output)
