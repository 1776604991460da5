"""From paths to a Dataset, whole or in batches."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ctxtree._support import progress
from ctxtree._support.checks import check_choice, check_integer
from ctxtree._support.wording import option
from ctxtree.data.dataset import Dataset, UniqueIds
from ctxtree.errors import InputError, InputTypeError
from ctxtree.io.annotating import Annotator
from ctxtree.io.delimited import NoSuchColumn
from ctxtree.io.fasta import fasta_pieces
from ctxtree.io.folders import find_sources
from ctxtree.io.formats import opened, parsed, records_of
from ctxtree.io.labels import Lookup
from ctxtree.io.records import LIST_MARK, UTF8, Location, ReadOptions, Record
from ctxtree.io.reshape import chunks_of, length_of, merged, split_events
from ctxtree.io.source import Budget, Source
from ctxtree.io.suffixes import FORMATS, SEQUENCE_FORMATS, format_by_suffix
from ctxtree.io.suspect_names import warn_of_labels


def read(
    paths: Location | Iterable[Location],
    format: str | None = None,
    labels: Location | Mapping[Any, Any] | None = None,
    *,
    label_field: str | None = None,
    label_pattern: str | None = None,
    lineage: bool = False,
    groups: Location | None = None,
    weights: Location | None = None,
    id_column: str | None = None,
    text_column: str | None = None,
    state_columns: str | None = None,
    case_column: str | None = None,
    event_column: str | None = None,
    time_column: str | None = None,
    time_format: str | None = None,
    covariates: Sequence[str] | None = None,
    sheet: str | None = None,
    lifecycle: str | None = None,
    separator: str | None = None,
    missing: Sequence[str] | str | None = None,
    file_labels: bool = False,
    per_file: bool = False,
    chunk: int | None = None,
    encoding: str = UTF8,
    quotes: bool = True,
) -> Dataset:
    """Read sequences, with their ids and labels, from files and folders.

    Parameters
    ----------
    paths : path or list of paths
        Files or folders, compressed or not. "-" is standard input.
    format : str, optional
        One of "fasta", "fastq", "text", "lines", "jsonl", "csv", "tsv", "xlsx", "parquet", "xes",
        "html", "tei", "docx", "fasttext" and "bytes", or Biopython's name of a format. The default is the
        suffix's, else the one that the file starts as, else one text a file.
    labels : path or mapping, optional
        A table of ids and labels.
    label_field : str, optional
        The `NAME=value` field of a header, or the column of the input or of the `labels` table.
    label_pattern : str, optional
        A regular expression whose first group, or whole match, is the label in a header or in a file's name.
    lineage : bool, default=False
        Whether labels are lineages: in headers or tables as QIIME, SINTAX, SILVA and DADA2 write them, or the
        whole path of sub-folders.
    groups : str or path, optional
        A field or column, as for `label_field`, or a table of ids and groups.
    weights : str or path, optional
        The same for how much each record counts.
    id_column : str, optional
        The column or JSON key of the ids. The default is "id".
    text_column : str, optional
        That of the sequences. The default is "text", "sequence" or "seq".
    state_columns : str, optional
        The span "FIRST:LAST", by name or by number from 1, in a table with one state a column.
    case_column : str, optional
        An event log's column of cases.
    event_column : str, optional
        Its column of events.
    time_column : str, optional
        Its column of times, by which events are sorted.
    time_format : str, optional
        The `strptime` format of the times, if they are ambiguous.
    covariates : list of str, optional
        Further columns of an event log, to keep in `attributes` beside the times.
    sheet : str, optional
        The name of a workbook's sheet. The default is the first that has cells.
    lifecycle : str, optional
        Keep only the rows of an event log with this transition, such as "complete".
    separator : str, optional
        What parts the events within one string, which then becomes a list.
    missing : list of str, optional
        What stands for a missing label or state, such as "NA".
    file_labels : bool, default=False
        Label each record by the name of its file.
    per_file : bool, default=False
        Make each file one item.
    chunk : int, optional
        Cut items into pieces of this length, which stay in one group.
    encoding : str, default="utf-8"
        The encoding of every file. If none is named, a text document may also be UTF-16 or Windows-1252.
    quotes : bool, default=True
        Whether double quotes in a table enclose cells.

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
    options = {name: value for name, value in locals().items() if name != "paths"}
    [data] = read_batches(paths, batch_symbols=None, **options)
    warn_of_labels({label for label in data.labels or () if isinstance(label, str)}, missing, lineage)
    return data


def read_batches(
    paths: Location | Iterable[Location], *, batch_symbols: int | None = 2**22, **settings: Any
) -> Iterator[Dataset]:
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
        The next records. Only the ids accumulate.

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
    options = _checked(ReadOptions(**settings), paths := _listed(paths))
    budget = Budget()
    batch: list[Record] = []
    size = 0
    for record in _records(paths, options, budget):
        if batch_symbols is not None and size >= batch_symbols:
            yield _dataset(batch, options)
            batch, size, budget.held = [], 0, 0
        batch.append(record)
        if batch_symbols is not None:
            size += length_of(record.sequence) + 100  # short records cost more than their symbols
    yield _dataset(batch, options)


def read_pieces(paths: Location | Iterable[Location], **settings: Any) -> Iterator[tuple[str, Iterable[Any]]]:
    """Each sequence's id, and its consecutive pieces. Only FASTA comes in more than one."""
    options, unique = _checked(ReadOptions(**settings), _listed(paths)), UniqueIds()
    if options.per_file or options.chunk:
        raise InputError(
            f"positions are those of whole records, so {option('per_file')} and {option('chunk')} do not "
            "apply"
        )
    sources = find_sources(_listed(paths), Budget(), options.encoding, [], True)
    for source in sources:
        name, lines = opened(source, options)
        records = _finished(source, parsed(source, name, lines, options), options, len(sources) > 1)
        whole = ((record.id, [record.sequence]) for record in records)
        yield from (
            (unique.claim(own), pieces)
            for own, pieces in (fasta_pieces(source, lines) if name == "fasta" else whole)
        )
    unique.report()


def _records(paths: list[str], options: ReadOptions, budget: Budget) -> Iterator[Record]:
    labels = None if options.labels is None else Lookup(options.labels, "label", options.label_field, options)
    groups, weights = (_side_table(what, options) for what in ("group", "weight"))
    annotator = Annotator(labels, groups, weights, options)
    tables = [table.name for table in (labels, groups, weights) if table]
    sources = find_sources(
        paths, budget, options.encoding, tables, options.format in (None, *SEQUENCE_FORMATS)
    )
    # Whatever a side table supplies is not looked for in the records.
    own = replace(
        options,
        label_field=None if labels else options.label_field,
        lineage=options.lineage and not labels,
        groups=None if groups else options.groups,
        weights=None if weights else options.weights,
    )
    unique = UniqueIds()
    with progress.task("Reading", len(sources) if len(sources) > 1 else None) as advance:
        for source in sources:
            records = _finished(source, records_of(source, own), own, len(sources) > 1)
            for record in [merged(source, records)] if options.per_file else records:
                record.id = unique.claim(record.id)
                annotator.annotate(record, source)
                if options.chunk:
                    yield from chunks_of(record, options.chunk)
                else:
                    yield record
            advance(1)
    unique.report()
    annotator.report()


def _finished(
    source: Source, records: Iterable[Record], options: ReadOptions, one_of_many: bool
) -> Iterator[Record]:
    """With ids, and with their events split."""
    id_prefix = f"{source.name}:" * one_of_many
    number, may_list = 0, options.separator or (options.format or format_by_suffix(source.name)) == "parquet"
    for number, record in enumerate(records, 1):
        source.budget.end_record()
        record.id = record.id or f"{id_prefix}{number}"
        if (
            may_list
            and isinstance(record.sequence, str)
            and (options.separator or record.sequence[:1] == LIST_MARK)
        ):
            record.sequence = split_events(record.sequence, options)
        yield record
    if not number:
        raise InputError(f"{source} is empty: it has no records")


def _side_table(what: str, options: ReadOptions) -> Lookup | None:
    """Groups or weights are a table of their own, or a column of the labels' table, or in the records."""
    if (place := getattr(options, f"{what}s")) is None:
        return None
    if isinstance(place, os.PathLike) or os.path.isfile(place):
        return Lookup(place, what, None, options)
    if isinstance(options.labels, str | os.PathLike):
        with suppress(NoSuchColumn):
            return Lookup(options.labels, what, place, options)
    return None


def _dataset(records: list[Record], options: ReadOptions) -> Dataset:
    labels = [record.label for record in records]
    grouped = options.chunk or options.groups
    return Dataset(
        [record.id for record in records],
        [record.sequence for record in records],
        labels if any(label is not None for label in labels) else None,
        groups=[record.group or record.id for record in records] if grouped else None,
        weights=[record.weight for record in records] if options.weights else None,
        attributes=[record.attributes or {} for record in records]
        if records[0].attributes and not options.chunk
        else None,
        end=all(record.is_case for record in records) and not options.chunk,
        molecular=all(record.is_molecule for record in records),
    )


def _listed(paths: Any) -> list[str]:
    single = isinstance(paths, str | bytes | os.PathLike) or not isinstance(paths, Iterable)
    listed = [paths] if single or hasattr(paths, "read") else list(paths)
    if not listed:
        raise InputError("the list of paths is empty")
    for path in listed:
        if not isinstance(path, str | os.PathLike):
            raise InputTypeError(
                f"read takes paths, not a {type(path).__name__}; estimators take sequences as they are"
            )
    return [os.fspath(path) for path in listed]


def _checked(options: ReadOptions, paths: list[str]) -> ReadOptions:
    is_xes = all((options.format or format_by_suffix(path)) == "xes" for path in paths)
    if options.format is not None:
        check_choice("format", options.format, FORMATS)
    if options.chunk is not None:
        check_integer("chunk", options.chunk, 1)
    if not isinstance(options.labels, str | os.PathLike | None) and not hasattr(options.labels, "items"):
        raise InputTypeError("labels must be the path of a table, or a mapping from ids to labels")
    try:
        codecs.encode("", options.encoding).decode(options.encoding)
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"there is no text encoding {options.encoding!r}; try utf-8 or cp1252") from None
    if options.label_pattern is not None:
        if options.labels is not None or options.label_field:
            raise InputError(f"give {option('label_pattern')} or another source of labels, not both")
        try:
            re.compile(options.label_pattern)
        except (re.error, TypeError) as error:
            raise InputError(f"{option('label_pattern')} is no regular expression: {error}") from None
    if isinstance(options.missing, str):
        options = replace(options, missing=[own.strip() for own in options.missing.split(",")])
    if options.separator == "":
        raise InputError(f"{option('separator')} must not be empty")
    if options.file_labels and (options.labels is not None or options.label_field or options.label_pattern):
        raise InputError(f"give {option('file_labels', True)} or another source of labels, not both")
    log_parts = options.case_column, options.event_column, options.time_column, options.time_format
    if any(log_parts) and not all(log_parts[:2]) and not is_xes:
        raise InputError(f"an event log needs both {option('case_column')} and {option('event_column')}")
    if options.covariates and (isinstance(options.covariates, str) or not (options.is_event_log or is_xes)):
        raise InputError(f"{option('covariates')} takes a list of the columns of an event log")
    if options.time_format and not options.time_column:
        raise InputError(f"{option('time_format')} needs {option('time_column')}")
    if sum(map(bool, (options.text_column, options.state_columns, options.event_column))) > 1:
        raise InputError(
            f"give only one of {option('text_column')}, {option('state_columns')} "
            f"and {option('event_column')}"
        )
    return options
