"""The options for input and output that commands share."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

from typer import Argument, Context, Option

import ctxtree
from ctxtree._support import progress
from ctxtree._support.wording import some
from ctxtree.cli.help import COMMON
from ctxtree.data.dataset import Dataset
from ctxtree.errors import InputError
from ctxtree.io.records import UTF8
from ctxtree.io.writing.tables import write_table


def text_option(metavar: str, description: str) -> Any:
    return Option(metavar=metavar, help=description, show_default=False)


def _unless_named(context: Context, value: str) -> str:
    """Typer would turn the default into a plain string, as if it had been named."""
    return UTF8 if getattr(context.get_parameter_source("encoding"), "name", "") == "DEFAULT" else value


Inputs = Annotated[
    list[str], Argument(metavar="INPUT", help="Files or folders, compressed or not; - is standard input.")
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file.")]
ModelOutput = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")]
SkipShort = Annotated[
    bool, Option("--skip-short", help="Leave out records with no position to count, instead of stopping.")
]
Threads = Annotated[int, Option(metavar="N", show_default=False, help="Threads to use. Default: all cores.")]
Scheduler = Annotated[
    str | None, text_option("ADDRESS", "Compute on the Dask cluster whose scheduler is at this address.")
]
Confidence = Annotated[float | None, text_option("P", "For lineages: how sure a rank must be. Default: 0.8.")]
Seed = Annotated[int, Option(metavar="N", help="The seed of every random choice.")]


@dataclass(frozen=True, kw_only=True)
class _LabelOptions:
    heading = "Labels"

    labels: Annotated[str | None, text_option("TABLE", "A table of ids and labels.")] = None
    label_field: Annotated[
        str | None, text_option("NAME", "The label's NAME=value field in a header, or its column.")
    ] = None
    label_pattern: Annotated[
        str | None, text_option("REGEX", "Finds the label in a header or in a file's name, as '^[^_]+' does.")
    ] = None
    file_labels: Annotated[bool, Option("--file-labels", help="Each file is one class.")] = False
    lineage: Annotated[
        bool, Option("--lineage", help="Labels have ranks, as in a taxonomy or news/sport/tennis.")
    ] = False
    groups: Annotated[
        str | None,
        text_option("NAME|TABLE", "A field, column or table of groups, which validation never splits."),
    ] = None
    weights: Annotated[str | None, text_option("NAME|TABLE", "The same for how much each record counts.")] = (
        None
    )


@dataclass(frozen=True, kw_only=True)
class _TableOptions:
    heading = "Tables"

    id_column: Annotated[str | None, text_option("NAME", "The column of ids. Default: id.")] = None
    text_column: Annotated[
        str | None, text_option("NAME", "The column of sequences. Default: text, sequence or seq.")
    ] = None
    state_columns: Annotated[
        str | None, text_option("FIRST:LAST", "Columns that hold one state each, by name or number.")
    ] = None
    case_column: Annotated[str | None, text_option("NAME", "An event log's column of cases.")] = None
    event_column: Annotated[str | None, text_option("NAME", "An event log's column of events.")] = None
    time_column: Annotated[str | None, text_option("NAME", "An event log's column of times.")] = None
    time_format: Annotated[
        str | None, text_option("FORMAT", "How times are written, such as '%d/%m/%Y %H:%M'.")
    ] = None
    sheet: Annotated[
        str | None, text_option("NAME", "A workbook's sheet. Default: the first with cells.")
    ] = None
    lifecycle: Annotated[
        str | None, text_option("NAME", "Keep only the events with this transition, as in complete.")
    ] = None
    covariates: Annotated[
        str | None, text_option("LIST", "An event log's columns to predict from; time stands for its times.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class InputOptions(_TableOptions, _LabelOptions):
    """The arguments of `ctxtree.read`."""

    heading = "Reading files"

    format: Annotated[
        str | None,
        text_option(
            "NAME",
            "fasta, genbank, text, lines, jsonl, csv, xlsx, xes, bytes and more. Default: by the suffix.",
        ),
    ] = None
    per_file: Annotated[bool, Option("--per-file", help="Make each file one item.")] = False
    chunk: Annotated[int | None, text_option("N", "Cut items into pieces of N symbols.")] = None
    encoding: Annotated[
        str, Option(metavar="NAME", callback=_unless_named, help="That of every file. Documents need none.")
    ] = UTF8
    separator: Annotated[str | None, text_option("TEXT", "What parts the events within one string.")] = None
    missing: Annotated[
        str | None, text_option("LIST", "What stands for a missing label or state, as NA does.")
    ] = None
    no_quotes: Annotated[bool, Option("--no-quotes", help="Double quotes in tables are plain text.")] = False

    def read(self, inputs: Sequence[str]) -> Dataset:
        return ctxtree.read(inputs, **self.arguments())

    def labelled(self, inputs: Sequence[str]) -> Dataset:
        """If nothing else gives labels, several files of several records each are the classes."""
        data = self.read(inputs)
        if (
            data.labels is not None
            or self.chunk
            or not all(os.path.isfile(path) or os.path.isdir(path) for path in inputs)
        ):
            return data
        with progress.quietly():
            by_file = replace(self, file_labels=True).read(inputs)
        if len(sizes := Counter(by_file.labels)) < 2 or min(sizes.values()) < 2:
            return data
        progress.log.info("Labels: the names of the files, %s", some(sizes))
        return by_file

    def batches(self, inputs: Sequence[str]) -> Iterator[Dataset]:
        """The input a few million symbols at a time."""
        batches = ctxtree.read_batches(inputs, **self.arguments())
        while True:
            # A bar that stayed open between batches would be drawn over the rows of the result.
            with progress.task("Reading"), progress.watched_by(None):
                batch = next(batches, None)
            if batch is None:
                return
            yield batch

    def unlabelled(self) -> Self:
        """Options copied from `train` may name labels that new records do not have."""
        return replace(self, labels=None, label_field=None, label_pattern=None, groups=None, weights=None)

    def arguments(self) -> dict[str, Any]:
        arguments = asdict(self)
        arguments["quotes"] = not arguments.pop("no_quotes")
        columns = [name.strip() for name in (self.covariates or "").split(",")]
        if "time" in columns and self.case_column and not self.time_column:
            raise InputError("--covariates time needs --time-column")
        arguments["covariates"] = [
            name for name in columns if name not in ("", "time", self.time_column)
        ] or None
        return arguments


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """Where a table goes, and in which form."""

    heading = COMMON

    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write here instead of to standard output."),
    ] = None
    as_json: Annotated[bool, Option("--json", help="Write JSON instead of TSV.")] = False

    def write(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Write a table. Rows may be lazy, and None or NaN is NA."""
        suffix = self.output.suffix.lower() if self.output else ""
        write_table(header, rows, self.output, as_json=self.as_json or suffix == ".json")
        if suffix == ".csv" and not self.as_json:
            progress.log.info(f"The columns of {self.output} are separated by tabs, not commas")
