"""From paths to a Dataset, whole or in batches."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any, cast

from ctxtree._support import progress
from ctxtree._support.types import FilePath
from ctxtree._support.wording import option
from ctxtree.data.dataset import Dataset, UniqueIds
from ctxtree.errors import InputError
from ctxtree.io.annotating import Annotator
from ctxtree.io.checking import checked_options, checked_paths
from ctxtree.io.folders import find_sources, told_apart
from ctxtree.io.formats import opened, parsed
from ctxtree.io.labels import Lookup
from ctxtree.io.mates import Sample, samples_of
from ctxtree.io.parts import is_part
from ctxtree.io.readers.fasta import fasta_pieces
from ctxtree.io.records import LIST_MARK, Item, Record
from ctxtree.io.reshape import chunks_of, length_of, merged, split_events
from ctxtree.io.settings import ReadOptions
from ctxtree.io.several_labels import of_one_kind, parted
from ctxtree.io.signature import Paths, with_arguments_of
from ctxtree.io.source import RECORD_OVERHEAD, Budget, Source
from ctxtree.io.suffixes import SEQUENCE_FORMATS, format_by_suffix, suffix_of
from ctxtree.io.suspect_names import LabelSettler
from ctxtree.io.tables.cases import whole_cases
from ctxtree.io.tables.event_log import Piece
from ctxtree.io.tables.table import NoSuchColumn


@with_arguments_of(ReadOptions)
def read(paths: Paths, options: ReadOptions) -> Dataset:
    """Read sequences, with their ids and labels, from files and folders.

    Parameters
    ----------
    paths : path or list of paths
        Files or folders, compressed or not. "-" is standard input.
    {settings}

    Returns
    -------
    Dataset
        The records, in order.

    Examples
    --------
    >>> from ctxtree import read
    >>> import tempfile
    >>> from pathlib import Path
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = Path(folder.name, "a.fasta")
    >>> _ = path.write_text(">a kind=x\\nACGT\\n>b kind=y\\nGGA\\n")
    >>> data = read(path, label_field="kind")
    >>> data.ids, data.sequences, data.labels
    (['a', 'b'], ['ACGT', 'GGA'], ['x', 'y'])
    >>> folder.cleanup()
    """
    [data] = _batches(paths, options, batch_symbols=None)
    return data


def read_batches(paths: Paths, *, batch_symbols: int | None = 2**22, **settings: Any) -> Iterator[Dataset]:
    """Read as `read` does, a batch at a time, so that the input can be larger than memory.

    Parameters
    ----------
    paths : path or list of paths
        Files or folders, compressed or not. "-" is standard input.
    batch_symbols : int or None, default=2**22
        About how many symbols a batch holds. None makes one batch.
    **settings : dict
        The other arguments of `read`.

    Yields
    ------
    Dataset
        The next records. Only the ids and the names of classes accumulate. A class that is spelled in
        several ways takes the commonest of the first batch that holds it.

    Examples
    --------
    >>> from ctxtree import read_batches
    >>> import tempfile
    >>> from pathlib import Path
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = Path(folder.name, "a.fasta")
    >>> _ = path.write_text(">a kind=x\\nACGT\\n>b kind=y\\nGGA\\n")
    >>> [batch.ids for batch in read_batches(path, batch_symbols=1)]
    [['a'], ['b']]
    >>> folder.cleanup()
    """
    yield from _batches(paths, ReadOptions(**settings), batch_symbols)


def read_pieces(paths: Paths, **settings: Any) -> Iterator[tuple[str, Iterable[Item]]]:
    """Each sequence's id, and its consecutive pieces. Only FASTA comes in more than one."""
    listed = checked_paths(paths)
    options = checked_options(ReadOptions(**settings), listed)
    if options.per_file or options.chunk:
        raise InputError(
            f"positions are those of whole records, so {option('per_file')} and {option('chunk')} do not "
            "apply"
        )
    unique = UniqueIds()
    sources = find_sources(listed, Budget(), options.encoding, side_tables=[], sequences_only=True)
    for source in sources:
        format_name, lines = opened(source, options)
        if format_name == "fasta":
            for name, pieces in fasta_pieces(source, lines):
                yield unique.claim(name), pieces
        else:
            records = parsed(source, format_name, lines, options)
            if options.is_event_log or format_name == "xes":
                cases = _cases(_pieces(records, has_whole_cases=True), options)
                records = chain.from_iterable(of_file for _, of_file in cases)
            record = None
            for record in _finished(source, records, options, one_of_many=len(sources) > 1):
                yield unique.claim(record.id), [record.sequence]
            if record is None:
                raise _empty(source)
    unique.report()


def _batches(paths: Paths, options: ReadOptions, batch_symbols: int | None) -> Iterator[Dataset]:
    listed = checked_paths(paths)
    options = checked_options(options, listed)
    budget = Budget()
    settler = LabelSettler(options)
    records = _records(listed, options, budget)
    if batch_symbols is None:
        yield settler.settled(_dataset(list(records), options))
        return
    batch: list[Record] = []
    size = 0
    for record in records:
        if size >= batch_symbols:
            yield settler.settled(_dataset(batch, options))
            batch = []
            size = 0
            budget.held = 0
        batch.append(record)
        item = record.sequence
        size += (len(item) if type(item) is str else length_of(item)) + RECORD_OVERHEAD  # a call is slow
    yield settler.settled(_dataset(batch, options))


def _records(paths: list[str], options: ReadOptions, budget: Budget) -> Iterator[Record]:
    labels = None if options.labels is None else Lookup(options.labels, "label", options.label_field, options)
    groups = _side_table(options.groups, "group", options)
    weights = _side_table(options.weights, "weight", options)
    annotator = Annotator(labels, groups, weights, options)
    sources = find_sources(
        paths,
        budget,
        options.encoding,
        side_tables=[table.name for table in (labels, groups, weights) if table],
        sequences_only=options.format in (None, *SEQUENCE_FORMATS),
    )
    # Whatever a side table supplies is not looked for in the records.
    for_records = replace(
        options,
        label_field=None if labels else options.label_field,
        lineage=options.lineage and not labels,
        groups=None if groups else options.groups,
        weights=None if weights else options.weights,
    )
    if not options.lineage:  # where folders in a name would become ranks
        sources = told_apart(sources)
    unique = UniqueIds()
    for source, records in _by_file(sources, for_records):
        for record in annotator.start_file(source, records):
            record.id = unique.claim(record.id)
            annotator.annotate(record, source)
            if options.chunk:
                yield from chunks_of(record, options.chunk)
            else:
                yield record
    unique.report()
    annotator.report()


def _by_file(sources: list[Source], options: ReadOptions) -> Iterator[tuple[Source, Iterable[Record]]]:
    """Records, with the file that may label them. A log's cases come when all its files have been read."""
    one_of_many = len(sources) > 1
    if options.per_file or options.file_labels:
        samples = samples_of(sources)
    else:
        samples = [Sample(source.name, [source]) for source in sources]
    pieces: list[Piece] = []
    n_records = 0
    with progress.task("Reading", len(samples) if one_of_many else None) as advance:
        for sample in samples:
            source = sample.sources[0]
            format_name, lines = opened(source, options)
            records = parsed(source, format_name, lines, options)
            if options.is_event_log or format_name == "xes":
                pieces += _pieces(records, has_whole_cases=format_name == "xes")
            else:
                yield from _cases(pieces, options)
                n_records += len(pieces)
                pieces = []
                records = _finished(source, records, options, one_of_many)
                if sample.sources[1:]:
                    records = chain(records, _of_other_files(sample, options))
                if options.file_labels and sample.sources[1:]:
                    source = replace(source, name=sample.name + suffix_of(source.name))
                if first := next(records, None):
                    n_records += 1
                    records = chain([first], records)
                    yield source, [merged(sample.name, records, options)] if options.per_file else records
                elif not is_part(Path(source.path)):
                    raise _empty(source)
            advance(1)
    if not n_records and not pieces:
        raise _empty(sources[0])
    yield from _cases(pieces, options)


def _of_other_files(sample: Sample, options: ReadOptions) -> Iterator[Record]:
    for source in sample.sources[1:]:
        records = parsed(source, *opened(source, options), options)
        yield from _finished(source, records, options, one_of_many=True)


def _pieces(records: Iterable[Record], *, has_whole_cases: bool) -> list[Piece]:
    pieces = cast(list[Piece], list(records))
    if pieces:
        pieces[0].file.has_whole_cases = has_whole_cases
    return pieces


def _cases(pieces: list[Piece], options: ReadOptions) -> Iterator[tuple[Source, Iterable[Record]]]:
    if not pieces:
        return
    for _, of_file in groupby(whole_cases(pieces, options), lambda case: case[0].path):
        sources, cases = zip(*of_file, strict=True)
        records = _finished(sources[0], cases, options, one_of_many=False)
        yield sources[0], [merged(sources[0].name, records, options)] if options.per_file else records


def _empty(source: Source) -> InputError:
    return InputError(f"{source} is empty: it has no records")


def _finished(
    source: Source, records: Iterable[Record], options: ReadOptions, one_of_many: bool
) -> Iterator[Record]:
    """With ids, and with their events and labels split."""
    id_prefix = f"{source.name}:" if one_of_many else ""
    may_hold_lists = options.separator or (options.format or format_by_suffix(source.name)) == "parquet"
    parts_labels = options.parts_labels_at is not None
    end_record = source.budget.end_record
    for number, record in enumerate(records, 1):
        end_record()
        record.id = record.id or f"{id_prefix}{number}"
        label = record.label
        if label is not None and (parts_labels or not isinstance(label, str) or LIST_MARK in label):
            record.label = parted(label, options)
        text = record.sequence
        if may_hold_lists and isinstance(text, str) and (options.separator or text.startswith(LIST_MARK)):
            record.sequence = split_events(text, options)
        yield record


def _side_table(place: FilePath | None, what: str, options: ReadOptions) -> Lookup | None:
    """Groups or weights are a table apart, or a column of the labels' table, or else in the records."""
    if place is None:
        return None
    if isinstance(place, os.PathLike) or os.path.isfile(place):
        return Lookup(place, what, None, options)
    if isinstance(options.labels, str | os.PathLike):
        with suppress(NoSuchColumn):
            return Lookup(options.labels, what, place, options)
    return None


def _dataset(records: list[Record], options: ReadOptions) -> Dataset:
    labels = of_one_kind([record.label for record in records], options)
    has_groups = options.chunk or options.groups
    has_attributes = records[0].attributes and not options.chunk
    return Dataset(
        [record.id for record in records],
        [record.sequence for record in records],
        labels if any(label is not None for label in labels) else None,
        groups=[record.group or record.id for record in records] if has_groups else None,
        weights=[cast(float, record.weight) for record in records] if options.weights else None,
        attributes=[record.attributes or {} for record in records] if has_attributes else None,
        end=all(record.is_case for record in records) and not options.chunk,
        molecular=all(record.is_molecule for record in records),
    )
