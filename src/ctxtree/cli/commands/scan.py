"""ctxtree scan"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

from typer import Option

import ctxtree
from ctxtree._support.checks import check_number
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
from ctxtree.io.writing.tracks import Track, bed_lines, bedgraph_lines, narrowpeak_lines

_USUAL_FDR = 0.05
_OF_PEAKS = (".bed", ".narrowpeak")
_OF_SCORES = (".bedgraph", ".bdg", ".bg")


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
    fdr: Annotated[
        float | None,
        text_option("RATE", "Write peaks, at this false discovery rate. Default for .bed: 0.05."),
    ] = None,
    false_positive_rate: Annotated[
        float | None,
        Option(
            "--false-positive-rate",
            "--fpr",
            metavar="RATE",
            help="Call peaks instead at this rate a window, among the other classes.",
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

    The suffix of --output chooses the form: .bedgraph for log-odds, .bed or .narrowPeak for peaks with their
    q-values and summits, or a table of id, start, end and score, whose positions count from 1.
    --report draws the effect of every substitution.

    \b
    Example:
      ctxtree scan sites.model genome.fa.gz -o peaks.bed
    """
    suffix = suffix_of(out.output.name) if out.output else ""
    is_track = suffix in _OF_PEAKS + _OF_SCORES
    arguments = reading.arguments()
    predictor = load_predictor(model_file, threads)
    paths = [Path(name) for name in inputs]
    if variants or substitutions or drawing.wanted:
        unused = {
            "step": step is not None,
            "fdr": fdr is not None,
            "false_positive_rate": false_positive_rate is not None,
        }
        if variants:
            unused |= {"report": drawing.wanted, "substitutions": substitutions}
        refuse_given(unused, "--variants" if variants else "--substitutions")
        if is_track:
            raise InputError(f"effects are a table, and cannot be written as {suffix}")
        effects = ctxtree.variant_effects(
            predictor, paths, variants, label=label, window=window, reading=arguments
        )
        if drawing.wanted:
            drawing.write(ctxtree.report.SubstitutionReport(effects))
        from ctxtree.genomes.variants import Effect

        return out.write(Effect._fields, effects)
    refuse_given({"json": is_track and out.as_json}, f"a {suffix} file")
    if fdr is not None:
        refuse_given({"false_positive_rate": false_positive_rate is not None}, "peaks called with --fdr")
        check_number("fdr", fdr, 0, 1, exclusive=True)
    elif false_positive_rate is None and suffix in _OF_PEAKS:
        fdr = _USUAL_FDR
    tracks = ctxtree.scan(
        predictor,
        paths,
        label=label,
        window=window,
        step=step,
        false_discovery_rate=fdr,
        false_positive_rate=false_positive_rate,
        reading=arguments,
    )
    if suffix in _OF_SCORES:
        return write_text(bedgraph_lines(tracks), out.output)
    if suffix in _OF_PEAKS:
        from ctxtree.scoring.predictor import ValuePredictor

        measure = "value" if isinstance(predictor, ValuePredictor) else "log_odds"
        lines = bed_lines if suffix == ".bed" and fdr is None else narrowpeak_lines
        return write_text(lines(tracks, measure), out.output)
    header = ["id", "start", "end", "score"]
    if fdr is not None:
        header += ["summit", "q_value"]
    out.write(header, _rows(tracks))


def _rows(tracks: Iterable[Track]) -> Iterator[tuple[object, ...]]:
    for track in tracks:
        columns = [(track.starts + 1).tolist(), track.stops.tolist(), track.scores.tolist()]
        if track.summits is not None and track.q_values is not None:
            columns += [(track.summits + 1).tolist(), track.q_values.tolist()]
        if not track.stops.any():  # an empty record
            columns = [[None]] * len(columns)
        for row in zip(*columns, strict=True):
            yield track.id, *row
