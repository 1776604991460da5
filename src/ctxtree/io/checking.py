"""Refusing paths and settings that cannot work, before any file is opened."""

import codecs
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol, runtime_checkable

from ctxtree._support.checks import check_choice, check_integer
from ctxtree._support.wording import option
from ctxtree.errors import InputError, InputTypeError
from ctxtree.io.labels import ValuesById
from ctxtree.io.settings import NO_SEPARATOR, ReadOptions, comma_separated
from ctxtree.io.suffixes import FORMATS, format_by_suffix


@runtime_checkable
class _OpenFile(Protocol):
    def read(self) -> object: ...


def checked_paths(paths: object) -> list[str]:
    """One path, or several, as a list."""
    if isinstance(paths, Iterable) and not isinstance(paths, str | bytes | os.PathLike | _OpenFile):
        listed = list(paths)
    else:
        listed = [paths]
    if not listed:
        raise InputError("the list of paths is empty")
    for path in listed:
        if not isinstance(path, str | os.PathLike):
            raise InputTypeError(
                f"read takes paths, not a {type(path).__name__}; estimators take sequences as they are"
            )
    return [os.fspath(path) for path in listed]


def checked_options(options: ReadOptions, paths: list[str]) -> ReadOptions:
    """The same settings, with `missing` as a list."""
    if options.format is not None:
        check_choice("format", options.format, FORMATS)
    if options.shared_cases is not None:
        check_choice("shared_cases", options.shared_cases, ("join", "apart"))
    if options.chunk is not None:
        check_integer("chunk", options.chunk, 1)
    if options.separator == "":
        raise InputError(f"{option('separator')} must not be empty")
    _check_encoding(options.encoding)
    _check_labels(options)
    _check_columns(options, is_xes=all((options.format or format_by_suffix(path)) == "xes" for path in paths))
    if isinstance(options.missing, str):
        return replace(options, missing=comma_separated(options.missing))
    return options


def _check_encoding(encoding: str) -> None:
    try:
        codecs.encode("", encoding).decode(encoding)
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"there is no text encoding {encoding!r}; try utf-8 or cp1252") from None


def _check_labels(options: ReadOptions) -> None:
    if not isinstance(options.labels, str | os.PathLike | ValuesById | None):
        raise InputTypeError("labels must be the path of a table, or a mapping from ids to labels")
    separator = options.label_separator
    if separator is not None and not (isinstance(separator, str) and separator):
        raise InputError(
            f"{option('label_separator')} must be some text, such as a comma; "
            f"{option('label_separator', NO_SEPARATOR)} keeps each label whole"
        )
    if options.parts_labels_at and options.lineage:
        raise InputError(f"give {option('label_separator')} or {option('lineage', True)}, not both")
    has_table_or_field = options.labels is not None or options.label_field
    if options.label_pattern is not None:
        if has_table_or_field:
            raise InputError(f"give {option('label_pattern')} or another source of labels, not both")
        try:
            re.compile(options.label_pattern)
        except (re.error, TypeError) as error:
            raise InputError(f"{option('label_pattern')} is no regular expression: {error}") from None
    if options.file_labels and (has_table_or_field or options.label_pattern):
        raise InputError(f"give {option('file_labels', True)} or another source of labels, not both")


def _check_columns(options: ReadOptions, *, is_xes: bool) -> None:
    """XES is an event log with no column to name."""
    means_a_log = options.case_column or options.event_column or options.time_column or options.time_format
    if means_a_log and not (options.case_column and options.event_column) and not is_xes:
        raise InputError(f"an event log needs both {option('case_column')} and {option('event_column')}")
    if options.covariates and (isinstance(options.covariates, str) or not (options.is_event_log or is_xes)):
        raise InputError(f"{option('covariates')} takes a list of the columns of an event log")
    if options.time_format and not options.time_column and not is_xes:
        raise InputError(f"{option('time_format')} needs {option('time_column')}")
    layouts = [name for name in (options.text_column, options.state_columns, options.event_column) if name]
    if len(layouts) > 1:
        raise InputError(
            f"give only one of {option('text_column')}, {option('state_columns')} "
            f"and {option('event_column')}"
        )
