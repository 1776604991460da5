"""ctxtree explain"""

import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.fitted_model import load_trained
from ctxtree.cli.options.estimators import refuse_unused
from ctxtree.cli.options.files import (
    InputOptions,
    ModelFile,
    OutputOptions,
    SkipShort,
    Threads,
    text_option,
)
from ctxtree.cli.options.reports import ReportOptions
from ctxtree.data.short_items import require_usable
from ctxtree.errors import InputError
from ctxtree.io.writing.tables import write_text

if TYPE_CHECKING:
    from ctxtree.explanation.explanation import Explanation
    from ctxtree.explanation.profile import Profile

_MOST_POSITIONS = 20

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
    top: Annotated[int, Option(metavar="N", help="The most contexts for each sequence.")] = 10,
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
    skip_short: SkipShort = False,
    reading: InputOptions,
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

    profile = profile or window is not None or step is not None
    if positions + colour + profile > 1:
        raise InputError("give only one of --positions, --colour and --profile")
    if (profile and label is not None) or (colour and out.as_json):
        raise InputError("--for does not apply to --profile" if profile else "--colour has no JSON form")
    classifier = load_trained(model_file, threads)
    if not inputs:
        unused = {
            "id": ids,
            "positions": positions,
            "colour": colour,
            "profile": profile,
        }
        refuse_unused([name for name, given in unused.items() if given], "a model with no INPUT")
        if motifs or drawing.wanted:
            report = ctxtree.report.MotifReport(ctxtree.find_motifs(classifier, label=label))
            if motifs:
                write_text([report.meme()], motifs)
            drawing.write(report)
        return _write_strongest(classifier, label, top, out)
    refuse_unused(["motifs"] * bool(motifs), "an INPUT: motifs are those of the whole model")
    data = reading.read(inputs)
    if ids:
        if absent := [name for name in ids if name not in data.ids]:
            raise InputError(f"no record has the id {absent[0]!r}; the first has {data.ids[0]!r}")
        data = data[[data.ids.index(name) for name in dict.fromkeys(ids)]]

    def run(part: Any) -> list[Any]:
        if profile:
            return ctxtree.rolling_profile(classifier, part, window=window, step=step)
        return ctxtree.explain(classifier, part, label=label, top=top)

    if profile and classifier.alphabet_.traits.molecular:
        log.info("A profile smooths short peaks away; `ctxtree scan` finds them")
    results, _ = require_usable(run, data, skip_short)
    for result in results:
        (_note_changes if profile else _note_passage)(result)
    if drawing.wanted:
        drawing.write(
            (ctxtree.report.ProfileReport if profile else ctxtree.report.ExplanationReport)(results)
        )
    if profile:
        scores = [f"score_{name}" for name in results[0].classes]
        out.write(["id", "start", "end", "label", "segment", *scores], _windows(results))
    elif positions:
        out.write(["id", "label", "position", "symbol", "weight"], _positions(results))
    elif colour:
        _write_coloured(results, out)
    else:
        out.write(["id", "label", "rival", "context", "effect", "count", "positions"], _contexts(results))


def _write_strongest(classifier: Any, label: str | None, top: int, out: OutputOptions) -> None:
    from ctxtree.explanation.classes import class_number

    found = list(ctxtree.strongest_contexts(classifier, top=top).items())
    found = found if label is None else [found[class_number(classifier, label)]]
    rows = ([name, rank, *entry] for name, own in found for rank, entry in enumerate(own, 1))
    out.write(["label", "rank", "context", "weight", "share"], rows)


def _note_changes(profile: "Profile") -> None:
    for before, after in pairwise(profile.segments):
        log.info("%s: %s gives way to %s near %d", profile.id, before.label, after.label, after.start + 1)


def _note_passage(own: "Explanation") -> None:
    if len(own.symbols) < own.length:
        span = own.start + 1, own.start + len(own.symbols)
        log.info("%s is long: explaining its strongest passage, %d to %d (see also --profile)", own.id, *span)


def _contexts(explanations: list["Explanation"]) -> Iterator[list[Any]]:
    for own in explanations:
        for context, effect, starts in own.contexts:
            places = " ".join(str(start + 1) for start in starts[:_MOST_POSITIONS])
            yield [own.id, own.label, own.rival, context, effect, len(starts), places]
        if not own.contexts:
            yield [own.id, own.label, own.rival, None, None, None, None]


def _positions(explanations: list["Explanation"]) -> Iterator[list[Any]]:
    for own in explanations:
        for at, (symbol, weight) in enumerate(zip(own.symbols, own.weights, strict=True), own.start + 1):
            yield [own.id, own.label, at, symbol, weight]


def _windows(profiles: list["Profile"]) -> Iterator[list[Any]]:
    for own in profiles:
        segment = 0
        for start, stop, scores in zip(own.starts, own.stops, own.probabilities, strict=True):
            while (start + stop) // 2 > own.segments[segment].stop:
                segment += 1
            best = own.classes[scores.argmax()] if scores.sum() > 0 else None
            yield [own.id, start + 1, stop, best, own.segments[segment].label, *scores]


def _write_coloured(explanations: list["Explanation"], out: OutputOptions) -> None:
    from ctxtree.report.shading import for_terminal

    if out.output is None or str(out.output) == "-":
        # write_text would spell the colour codes out on a terminal. Those in users' text already are.
        sys.stdout.writelines(map(for_terminal, explanations))
    else:
        write_text(map(for_terminal, explanations), out.output)
