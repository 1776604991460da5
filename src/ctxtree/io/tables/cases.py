"""Whole cases, in order of time, from the pieces that the files of a log give."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeAlias, cast

from ctxtree._support.progress import log
from ctxtree._support.wording import some
from ctxtree.errors import InputError
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source
from ctxtree.io.suspect_names import merged_spellings, refuse_doubtful
from ctxtree.io.tables.event_log import LogFile, Piece
from ctxtree.io.tables.joining import Case, joined
from ctxtree.io.tables.timing import Timing, timing_of

_Attributes: TypeAlias = dict[str, list[str | float | None]]


def whole_cases(pieces: Sequence[Piece], options: ReadOptions) -> Iterator[tuple[Source, Record]]:
    """Each with the file where it starts. Cases that share an id get their files' names before it."""
    timing = timing_of(pieces, options)
    _settle_events(list(dict.fromkeys(piece.file for piece in pieces)), options)
    cases = _cases_of(pieces, timing, options)
    uses = Counter(case[0].id for case in cases)
    if not options.per_file and (repeated := [name for name, count in uses.items() if count > 1]):
        log.info("Each file has its own cases, so these ids get the file's name: %s", some(repeated))
    # A folder is no label if cases run from one into another.
    has_labels = all(
        len({piece.file.source.folder for piece in case}) == 1 for case in cases if len(case) > 1
    )
    for case in cases:
        source = case[0].file.source
        record = _record(case, timing)
        if uses[record.id] > 1:
            record.id = f"{source.name}:{record.id}"
        yield (source if has_labels else replace(source, folder=None)), record


def lines_of_cases(pieces: Sequence[Piece], options: ReadOptions) -> Iterator[tuple[int, str, int]]:
    """For each event: the number of its case among the whole ones, its file's path, and its line."""
    for number, case in enumerate(_cases_of(pieces, timing_of(pieces, options), options)):
        for piece in case:
            for line in piece.share_of(piece.file.lines):
                yield number, piece.file.source.path, line


def _settle_events(files: list[LogFile], options: ReadOptions) -> None:
    counts = Counter(chain.from_iterable(file.events for file in files))
    refuse_doubtful(counts, "kind of event", options.missing)
    if changes := merged_spellings(counts, "event"):
        for file in files:
            file.events = [changes.get(event, event) for event in file.events]


def _cases_of(pieces: Sequence[Piece], timing: Timing | None, options: ReadOptions) -> list[Case]:
    if options.per_file or pieces[0].file is pieces[-1].file:
        return [[piece] for piece in pieces]
    return joined(pieces, timing, options)


def _record(case: Case, timing: Timing | None) -> Record:
    first = case[0]
    events = first.share_of(first.file.events)
    attributes = _attributes(first, timing)
    record = Record(
        first.id, events, first.label, first.group, first.weight, is_case=True, attributes=attributes
    )
    for piece in case[1:]:
        events += piece.share_of(piece.file.events)
        for title, values in _attributes(piece, timing).items():
            attributes[title] += values
        _add_annotations(record, piece)
    if timing and (len(case) > 1 or not timing.never_goes_back):
        order = timing.order(case)
        if order != sorted(order):
            record.sequence = [events[at] for at in order]
            record.attributes = {title: [values[at] for at in order] for title, values in attributes.items()}
    return record


def _attributes(piece: Piece, timing: Timing | None) -> _Attributes:
    attributes: dict[str, Sequence[str | float | None]] = {}
    for title, cells in piece.file.covariates.items():
        attributes[title] = piece.share_of(cells)
    if timing:
        for title, by_file in timing.attributes.items():
            attributes[title] = piece.share_of(by_file[piece.file])
    return cast("_Attributes", attributes)


def _add_annotations(record: Record, piece: Piece) -> None:
    for what in ("label", "group", "weight"):
        earlier = getattr(record, what)
        value = getattr(piece, what)
        if earlier is None:
            setattr(record, what, value)
        elif value not in (None, earlier):
            raise InputError(
                f"{piece.file.source}: case {record.id!r} has two {what}s, {value!r} here and {earlier!r} "
                "in another file"
            )
