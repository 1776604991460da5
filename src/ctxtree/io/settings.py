"""The settings of reading, each declared once.

The signature and docstring of `read` and the options of the command line are derived from these classes. To
add a setting, add a field, and use it in a reader. Every `--help` imports this module, so it imports only the
standard library.
"""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, get_args, get_origin


class UsualEncoding(str):
    """UTF-8 as the default. Unlike one that was named, it lets a file be in another encoding."""

    def __str__(self) -> str:
        return self


UTF8 = UsualEncoding("utf-8")
FILE_ORDER = "none"  # as `time_column`: events are not sorted, whatever columns there are
NO_SEPARATOR = "none"  # as `label_separator`: labels are whole, however they look


@dataclass(frozen=True)
class Help:
    """What users are told of a setting."""

    text: str
    metavar: str | None = None  # what stands for the value in `--help`; a flag has none
    in_python: str | None = None  # takes the place of `text` in the docstring of `read`


@dataclass(frozen=True)
class FileSettings:
    heading = "Reading files"

    format: Annotated[
        str | None,
        Help(
            "fasta, genbank, text, lines, jsonl, csv, xlsx, xes, bytes and more. Default: by the suffix.",
            "NAME",
            in_python='One of "fasta", "fastq", "text", "lines", "jsonl", "csv", "tsv", "xlsx", "parquet", '
            '"xes", "html", "tei", "docx", "fasttext" and "bytes", or Biopython\'s name of a format. The '
            "default is the suffix's, else the one that the file starts as, else one text a file.",
        ),
    ] = None
    _: KW_ONLY
    per_file: Annotated[bool, Help("Make each file one item, or each sample's files of reads.")] = False
    chunk: Annotated[
        int | None, Help("Cut items into pieces of this length, which stay in one group.", "N")
    ] = None
    encoding: Annotated[
        str,
        Help(
            "That of every file. Default: found from each.",
            "NAME",
            in_python="The encoding of every file. If none is named, it is found from each file.",
        ),
    ] = UTF8
    separator: Annotated[str | None, Help("What parts the events within one string.", "TEXT")] = None
    missing: Annotated[
        Sequence[str] | str | None, Help("What stands for a missing label or state, as NA does.", "LIST")
    ] = None
    quotes: Annotated[
        bool,
        Help(
            "Double quotes in tables are plain text.",
            in_python="Whether double quotes in a table enclose cells.",
        ),
    ] = True


@dataclass(frozen=True, kw_only=True)
class TableSettings:
    heading = "Tables"

    id_column: Annotated[str | None, Help("The column or JSON key of ids. Default: id.", "NAME")] = None
    text_column: Annotated[
        str | None, Help("The column or JSON key of sequences. Default: text, sequence or seq.", "NAME")
    ] = None
    state_columns: Annotated[
        str | None,
        Help(
            "Columns that hold one state each, by name or number.",
            "FIRST:LAST",
            in_python='The span "FIRST:LAST", by name or by number from 1, in a table with one state a '
            "column.",
        ),
    ] = None
    case_column: Annotated[str | None, Help("An event log's column of cases.", "NAME")] = None
    event_column: Annotated[str | None, Help("An event log's column of events.", "NAME")] = None
    time_column: Annotated[
        str | None,
        Help("An event log's column of times, by which events are sorted; none keeps file order.", "NAME"),
    ] = None
    time_format: Annotated[
        str | None, Help("How times are written: as '%d/%m/%Y %H:%M', or s, ms, us, ns or excel.", "FORMAT")
    ] = None
    shared_cases: Annotated[
        str | None, Help("join or apart: whether a case's id in two files is one case.", "HOW")
    ] = None
    sheet: Annotated[
        str | None, Help("A workbook's sheet. Default: the only one with the columns.", "NAME")
    ] = None
    lifecycle: Annotated[
        str | None, Help("Keep only the events with this transition, such as complete.", "NAME")
    ] = None
    covariates: Annotated[
        Sequence[str] | None,
        Help(
            "An event log's columns to predict from; time stands for its times.",
            "LIST",
            in_python="Further columns of an event log, to keep in `attributes` beside the times.",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class LineageSettings:
    """Apart from the other settings of labels, since a header with a lineage in it has another id."""

    heading = "Labels"

    lineage: Annotated[
        bool,
        Help(
            "Labels have ranks, as in a taxonomy or news/sport/tennis. Ids leave them out.",
            in_python="Whether labels are lineages: in headers or tables as QIIME, SINTAX, SILVA and DADA2 "
            "write them, or the whole path of sub-folders.",
        ),
    ] = False


@dataclass(frozen=True)
class LabelSettings:
    """Those that only give labels, groups or weights. A command that uses none of them offers none."""

    heading = "Labels"

    labels: Annotated[
        str | PathLike[str] | Mapping[Any, object] | None, Help("A table of ids and labels.", "TABLE")
    ] = None
    _: KW_ONLY
    label_field: Annotated[
        str | None,
        Help(
            "The label's NAME=value field in a header, or its column.",
            "NAME",
            in_python="The `NAME=value` field of a header, or the column of the input or of the `labels` "
            "table.",
        ),
    ] = None
    label_pattern: Annotated[
        str | None,
        Help(
            "Finds the label in a header or in a file's name, as '^[^_]+' does.",
            "REGEX",
            in_python="A regular expression whose first group, or whole match, is the label in a header or "
            "in a file's name.",
        ),
    ] = None
    label_separator: Annotated[
        str | None,
        Help(
            "What parts a record's several labels, such as a comma; none keeps each label whole.",
            "TEXT",
            in_python="What parts a record's several labels, such as a comma. Each record then has a set of "
            'labels, which may be empty. "none" keeps each label whole, however it looks.',
        ),
    ] = None
    file_labels: Annotated[bool, Help("Label each record by the name of its file.")] = False
    groups: Annotated[
        str | PathLike[str] | None,
        Help("A field, column or table of groups, which validation never splits.", "NAME|TABLE"),
    ] = None
    weights: Annotated[
        str | PathLike[str] | None,
        Help("A field, column or table of how much each record counts.", "NAME|TABLE"),
    ] = None


@dataclass(frozen=True)
class ReadOptions(LineageSettings, LabelSettings, TableSettings, FileSettings):
    """All the settings, as readers get them."""

    @property
    def is_event_log(self) -> bool:
        return self.event_column is not None

    @property
    def parts_labels_at(self) -> str | None:
        if self.label_separator in (None, NO_SEPARATOR):
            return None
        return str(self.label_separator).replace("\\t", "\t")

    @property
    def blank_label(self) -> str | None:
        """What a blank cell gives. Among several labels it says that there is none, and is not a gap."""
        return None if self.parts_labels_at is None else ""


class Setting(NamedTuple):
    """One field of the classes above."""

    parameter: inspect.Parameter  # with its plain type as the annotation
    help: Help

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def default(self) -> object:
        return self.parameter.default

    @property
    def types(self) -> list[type]:
        """The classes that a value may have, apart from None."""
        annotation = self.parameter.annotation
        members = get_args(annotation) if isinstance(annotation, UnionType) else [annotation]
        return [get_origin(member) or member for member in members if member is not NoneType]


def settings_of(group: type) -> list[Setting]:
    """In the order of the class's arguments."""
    settings = []
    for parameter in inspect.signature(group).parameters.values():
        annotation, description = get_args(parameter.annotation)
        settings.append(Setting(parameter.replace(annotation=annotation), description))
    return settings


def comma_separated(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]
