"""The options for input and output that commands share."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, make_dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from typer import Argument, Context, Option
from typer.models import OptionInfo

import ctxtree
from ctxtree._support import progress
from ctxtree._support.wording import some
from ctxtree.cli.help import COMMON
from ctxtree.data.dataset import Dataset
from ctxtree.errors import InputError
from ctxtree.io.settings import (
    NO_SEPARATOR,
    FileSettings,
    LabelSettings,
    LineageSettings,
    ReadOptions,
    Setting,
    TableSettings,
    comma_separated,
    settings_of,
)
from ctxtree.io.writing.tables import Block, write_columns, write_table


def text_option(metavar: str, description: str) -> OptionInfo:
    option: OptionInfo = Option(metavar=metavar, help=description, show_default=False)
    return option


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


def _field_name(setting: Setting) -> str:
    """A flag turns something on, so a setting that is on by default is offered as its opposite."""
    return f"no_{setting.name}" if setting.default is True else setting.name


def _field_for(setting: Setting) -> tuple[str, object, object]:
    """The name, annotation and default of a setting's option. Paths and lists are given as text."""
    name = _field_name(setting)
    if setting.types == [bool]:
        flag = Option("--" + name.replace("_", "-"), help=setting.help.text)
        return name, Annotated[bool, flag], field(default=False)

    def keep_default(context: Context, value: object) -> object:
        """Typer would turn the usual encoding into a plain string, as if it had been named."""
        origin = context.get_parameter_source(name)
        return setting.default if origin is not None and origin.name == "DEFAULT" else value

    option = Option(
        metavar=setting.help.metavar,
        help=setting.help.text,
        show_default=setting.default is not None and "Default" not in setting.help.text,
        callback=keep_default,
    )
    value_type = setting.types[0] if setting.types in ([int], [float]) else str
    return name, Annotated[value_type | None, option], field(default=setting.default)


def _options_for(group: type[FileSettings | TableSettings | LineageSettings | LabelSettings]) -> type:
    fields = [_field_for(setting) for setting in settings_of(group)]
    namespace = {"heading": group.heading}
    return make_dataclass(
        f"OptionsFor{group.__name__}", fields, namespace=namespace, frozen=True, kw_only=True
    )


if TYPE_CHECKING:  # a type checker cannot follow `make_dataclass`, so it is shown the settings themselves
    _FileOptions = FileSettings
    _TableOptions = TableSettings
    _LineageOptions = LineageSettings
    _LabelOptions = LabelSettings
else:
    _FileOptions = _options_for(FileSettings)
    _TableOptions = _options_for(TableSettings)
    _LineageOptions = _options_for(LineageSettings)
    _LabelOptions = _options_for(LabelSettings)


@dataclass(frozen=True, kw_only=True)
class UnlabelledInputOptions(_FileOptions, _TableOptions, _LineageOptions):
    """The arguments of `ctxtree.read`, for a command that has no use for labels, groups or weights."""

    def read(self, inputs: Sequence[str]) -> Dataset:
        return self._with_times_if_asked(ctxtree.read(inputs, **self.arguments()))

    def batches(self, inputs: Sequence[str]) -> Iterator[Dataset]:
        """The input a few million symbols at a time."""
        batches = ctxtree.read_batches(inputs, **self.arguments())
        while True:
            # A bar that stayed open between batches would be drawn over the rows of the result.
            with progress.task("Reading"), progress.watched_by(None):
                batch = next(batches, None)
            if batch is None:
                return
            yield self._with_times_if_asked(batch)

    def arguments(self) -> dict[str, Any]:
        """As `ctxtree.read` takes them."""
        given = vars(self)
        arguments: dict[str, Any] = {}
        for setting in settings_of(ReadOptions):
            value = given.get(_field_name(setting))
            if value is None:
                continue
            if setting.default is True:
                value = not value
            elif Sequence in setting.types:
                value = comma_separated(value)
            arguments[setting.name] = value
        if "label_separator" not in given:  # a command with no use for labels has no doubts of them
            arguments["label_separator"] = NO_SEPARATOR
        arguments["covariates"] = self._without_time(arguments.get("covariates", []))
        return arguments

    def _with_times_if_asked(self, data: Dataset) -> Dataset:
        is_asked = self.case_column and "time" in comma_separated(str(self.covariates or ""))
        if is_asked and not any("time" in of_case for of_case in data.attributes or ()):
            raise InputError(
                "--covariates time needs times, and none were found: name them with --time-column"
            )
        return data

    def _without_time(self, covariates: list[str]) -> list[str] | None:
        """A log's times are kept without being listed."""
        return [name for name in covariates if name not in ("", "time", self.time_column)] or None


@dataclass(frozen=True, kw_only=True)
class InputOptions(UnlabelledInputOptions, _LabelOptions):
    """All the arguments of `ctxtree.read`."""

    def labelled(self, inputs: Sequence[str]) -> Dataset:
        """If nothing else gives labels, several files of several records each are the classes."""
        from ctxtree.io.tables.joining import SharedCaseIds

        can_read_again = all(os.path.isfile(path) or os.path.isdir(path) for path in inputs)
        try:
            data = self.read(inputs)
        except SharedCaseIds:  # if the files are the classes, each has its own cases
            if not can_read_again:
                raise
            data = replace(self, shared_cases="apart").read(inputs)
            if data.labels is not None or self.chunk:
                raise
        if data.labels is not None or self.chunk or not can_read_again:
            return data
        with progress.quietly():
            by_file = replace(self, file_labels=True).read(inputs)
        sizes = Counter(by_file.labels)
        if len(sizes) < 2 or min(sizes.values()) < 2:
            return data
        progress.log.info("Labels: the names of the files, %s", some(sizes))
        return by_file

    def unlabelled(self) -> Self:
        """For further input, whose records need not have the labels that these options name."""
        return replace(
            self,
            labels=None,
            label_field=None,
            label_pattern=None,
            label_separator=None,
            groups=None,
            weights=None,
        )


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """Where a table goes, and in which form."""

    heading = COMMON

    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write here, as .tsv, .csv, .json, .jsonl, .parquet or .xlsx.",
        ),
    ] = None
    as_json: Annotated[bool, Option("--json", help="Write JSON instead of TSV.")] = False

    def write(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Write a table. Rows may be lazy, and None or NaN is NA."""
        write_table(header, rows, self.output, as_json=self.as_json)

    def write_columns(self, header: Sequence[str], blocks: Iterable[Block]) -> None:
        """The same for a long table, a block of rows at a time."""
        write_columns(header, blocks, self.output, as_json=self.as_json)
