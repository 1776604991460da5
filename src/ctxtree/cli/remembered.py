"""A model file keeps how its training input was read, so that later input is read in the same way."""

import logging
import os
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import ctxtree
from ctxtree._support import progress
from ctxtree._support.state import StoredEstimator
from ctxtree._support.types import FilePath
from ctxtree.cli.options.files import UnlabelledInputOptions
from ctxtree.errors import InputError
from ctxtree.io.folders import first_file
from ctxtree.io.settings import UTF8
from ctxtree.io.source import table_source
from ctxtree.io.suffixes import format_by_suffix, suffix_of
from ctxtree.storage.model_file import Reading, reading_of, save_with_reading

R = TypeVar("R", bound=UnlabelledInputOptions)

# An encoding is one file's own. With --per-file or --chunk, training items are often unlike later ones.
_LAYOUTS = ("text_column", "state_columns", "case_column", "event_column", "separator")
_OF_LOGS = ("time_column", "time_format", "lifecycle", "covariates")
_OF_TABLES = ("sheet", "no_quotes", "id_column", "label_field")
_ANYWHERE = ("separator", "missing")
_TABLES = ("csv", "tsv", "xlsx", "parquet", "jsonl", "xes")
_OTHER_LABELS = ("labels", "label_pattern", "file_labels")
_FIRST_LINE = "first line"
_SUFFIX = "suffix"  # of the training input, to which alone its --format applies


def save_model(
    estimator: StoredEstimator, path: FilePath, reading: UnlabelledInputOptions, inputs: Sequence[str]
) -> None:
    given = vars(reading)
    names = ("format", *_LAYOUTS, *_OF_LOGS, *_OF_TABLES, *_ANYWHERE)
    kept: Reading = {name: given[name] for name in names if given.get(name)}
    if given.get("missing") == "":  # which says that NA is a class or a state
        kept["missing"] = ""
    if given.get("labels"):  # the field is then a column of that table
        kept.pop("label_field", None)
    if kept:
        kept[_SUFFIX] = suffix_of(first_file(inputs[0]))
    if _has_numbered_columns(kept):
        kept[_FIRST_LINE] = _digest_of_first_line(first_file(inputs[0]))
    save_with_reading(estimator, path, kept)


def as_in_training(reading: R, model_file: FilePath, inputs: Sequence[str]) -> R:
    """With the model's settings, where the user gave none in their place and the input has their columns."""
    remembered = reading_of(model_file) if inputs and os.path.isfile(model_file) else {}
    if not remembered:
        return reading
    path = first_file(inputs[0])
    can_try = all(map(_can_be_read_twice, inputs))
    # A column's number means the same only under the same header, or where nothing else says which is meant.
    is_other_table = _FIRST_LINE in remembered and remembered[_FIRST_LINE] != _digest_of_first_line(path)
    is_unnamed = format_by_suffix(path) in (None, "text")
    fits_plainly = can_try and (is_other_table or is_unnamed) and _fits(reading, inputs)
    if is_other_table and fits_plainly:
        remembered = {name: remembered[name] for name in _ANYWHERE if name in remembered}
    wanted = _applicable(remembered, reading, path, may_be_table=can_try and is_unnamed and not fits_plainly)
    # A file may lack an optional column and still have the sequences where they were.
    essential = {name: value for name, value in wanted.items() if name not in _OF_TABLES}
    candidates = [wanted, essential, {name: wanted[name] for name in _ANYWHERE if name in wanted}]
    chosen = wanted
    if wanted != candidates[-1] and can_try:
        chosen = next((each for each in candidates if _fits(_with(reading, each), inputs)), wanted)
    if chosen:
        progress.log.info("Reading as in training: %s", " ".join(map(_as_option, chosen.items())))
    return _with(reading, chosen)


def _applicable(
    remembered: Reading, reading: UnlabelledInputOptions, path: str, may_be_table: bool
) -> Reading:
    given = vars(reading)
    names = ["missing"] if reading.missing is None else []
    is_same_kind = path != "-" and suffix_of(path) == remembered.get(_SUFFIX) and not reading.format
    if is_same_kind:
        names.append("format")
    is_table = may_be_table or is_same_kind or (reading.format or format_by_suffix(path)) in _TABLES
    has_layout = any(given[name] for name in _LAYOUTS)
    if not reading.state_columns and not reading.event_column:
        names.append("separator")
    if is_table:
        names += _OF_TABLES
        if not has_layout or (reading.separator and "separator" in remembered and not reading.event_column):
            names += _LAYOUTS[:-1]
        if reading.event_column or not has_layout:
            names += _OF_LOGS
    if any(given.get(name) for name in _OTHER_LABELS) and "label_field" in names:
        names.remove("label_field")
    return {name: remembered[name] for name in names if name in remembered and not given.get(name, True)}


def _with(reading: R, settings: Reading) -> R:
    return replace(reading, **settings)  # type: ignore[arg-type]


def _fits(reading: UnlabelledInputOptions, inputs: Sequence[str]) -> bool:
    try:
        with progress.quietly(logging.ERROR):
            next(ctxtree.read_batches(inputs, batch_symbols=1, **reading.arguments()))
    except InputError:
        return False
    return True


def _has_numbered_columns(settings: Reading) -> bool:
    return any(str(settings.get(name)).replace(":", "").isdecimal() for name in _LAYOUTS[:-1])


def _digest_of_first_line(path: str) -> str:
    """The line itself may be a record, which a model must not keep."""
    if not os.path.isfile(path):
        return ""
    first_line = table_source(path, UTF8).start().partition("\n")[0].strip()
    return str(zlib.crc32(first_line.encode()))


def _can_be_read_twice(path: str) -> bool:
    return os.path.isfile(path) or os.path.isdir(path)


def _as_option(setting: tuple[str, str | bool]) -> str:
    name, value = setting
    flag = "--" + name.replace("_", "-")
    return flag if value is True else f"{flag} {value!r}"
