"""ctxtree scan"""

from pathlib import Path
from typing import Annotated

from typer import Option

import ctxtree
from ctxtree.cli.fitted_model import load_predictor
from ctxtree.cli.options.estimators import refuse_given
from ctxtree.cli.options.files import (
    Inputs,
    ModelFile,
    OutputOptions,
    Threads,
    UnlabelledInputOptions,
    text_option,
)
from ctxtree.cli.options.reports import ReportOptions
from ctxtree.errors import InputError
from ctxtree.io.suffixes import suffix_of
from ctxtree.io.writing.tables import write_text
from ctxtree.io.writing.tracks import bed_lines, bedgraph_lines

_USUAL_RATE = 0.01
_WRITERS = {".bed": bed_lines, ".bedgraph": bedgraph_lines, ".bdg": bedgraph_lines, ".bg": bedgraph_lines}


def command(
    model_file: ModelFile,
    inputs: Inputs,
    *,
    label: Annotated[
        str | None,
        Option("--for", metavar="LABEL", help="The class to score. Default: the positive one of two."),
    ] = None,
    window: Annotated[int | None, text_option("N", "Default: the length of the training items.")] = None,
    step: Annotated[int | None, text_option("N", "How far the window moves. Default: three fifths.")] = None,
    false_positive_rate: Annotated[
        float | None,
        Option(
            "--false-positive-rate",
            "--fpr",
            metavar="RATE",
            help="Write peaks, at this rate a window. Default for .bed: 0.01.",
        ),
    ] = None,
    variants: Annotated[Path | None, text_option("VCF", "Write the effect of each allele instead.")] = None,
    substitutions: Annotated[
        bool, Option("--substitutions", help="The same for every substitution in short sequences.")
    ] = False,
    drawing: ReportOptions,
    out: OutputOptions,
    reading: UnlabelledInputOptions,
    threads: Threads = -1,
) -> None:
    """Slide a classifier from `ctxtree train` along sequences of any length.

    The suffix of --output chooses the form: .bedgraph for log-odds, .bed for peaks, or a table of id, start,
    end and score, whose positions count from 1. --report draws the effect of every substitution.

    \b
    Example:
      ctxtree scan sites.model genome.fa.gz -o peaks.bed
    """
    suffix = suffix_of(out.output.name) if out.output else ""
    lines = _WRITERS.get(suffix)
    arguments = reading.arguments()
    predictor = load_predictor(model_file, threads)
    paths = [Path(name) for name in inputs]
    if variants or substitutions or drawing.wanted:
        unused = {"step": step is not None, "false_positive_rate": false_positive_rate is not None}
        if variants:
            unused |= {"report": drawing.wanted, "substitutions": substitutions}
        refuse_given(unused, "--variants" if variants else "--substitutions")
        if lines:
            raise InputError(f"effects are a table, and cannot be written as {suffix}")
        effects = ctxtree.variant_effects(
            predictor, paths, variants, label=label, window=window, reading=arguments
        )
        if drawing.wanted:
            drawing.write(ctxtree.report.SubstitutionReport(effects))
        from ctxtree.genomes.variants import Effect

        return out.write(Effect._fields, effects)
    refuse_given({"json": bool(lines and out.as_json)}, f"a {suffix} file")
    rate = _USUAL_RATE if false_positive_rate is None and suffix == ".bed" else false_positive_rate
    tracks = ctxtree.scan(
        predictor, paths, label=label, window=window, step=step, false_positive_rate=rate, reading=arguments
    )
    if lines:
        return write_text(lines(tracks), out.output)
    rows = (
        (track.id, *row)
        for track in tracks
        for row in zip((track.starts + 1).tolist(), track.stops.tolist(), track.scores.tolist(), strict=True)
    )
    out.write(["id", "start", "end", "score"], rows)
