"""FASTQ. It is parsed here, since importing Biopython's parser takes longer than reading a small file."""

from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile

from ctxtree._support.wording import option
from ctxtree.data.passages import are_bare, lines_of
from ctxtree.errors import InputError
from ctxtree.io.readers.headers import record_of, records_of
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source

_USUAL_LINES = 4  # of a record


def read_fastq(source: Source, passages: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    """A passage at a time, for as long as the records have the usual form."""
    last_id = None
    lines: list[str] = []
    rest = iter(passages)
    for passage in rest:
        lines += passage.removesuffix("\n").split("\n")
        # A record is known to be whole only once the next has begun.
        stop = (len(lines) - 1) // _USUAL_LINES * _USUAL_LINES
        records = _usual_records(lines, stop, options)
        if records is None:
            break
        del lines[:stop]
        if records:
            last_id = records[-1].id
        yield from records
    yield from read_fastq_lines(
        source, chain((f"{line}\n" for line in lines), lines_of(rest)), options, last_id
    )


def _usual_records(lines: list[str], stop: int, options: ReadOptions) -> list[Record] | None:
    """Those of `lines[:stop]`. None unless each is valid, with one line of sequence and one of qualities."""
    if {line[:1] for line in lines[::_USUAL_LINES]} != {"@"}:
        return None
    titles, sequences, pluses, qualities = (lines[first:stop:_USUAL_LINES] for first in range(_USUAL_LINES))
    headers = [title[1:].rstrip() for title in titles]
    is_usual = (
        (set(pluses) == {"+"} or pluses == [f"+{header}" for header in headers])
        and list(map(len, sequences)) == list(map(len, qualities))
        and are_bare(sequences, "+")
        and are_bare(qualities)
    )
    return records_of(headers, sequences, options) if is_usual else None


def read_fastq_lines(
    source: Source, lines: Iterable[str], options: ReadOptions, last_id: str | None = None
) -> Iterator[Record]:
    """A sequence and its qualities may each take several lines. The qualities are only counted."""

    def invalid(problem: str) -> InputError:
        place = "at its first record" if last_id is None else f"after record {last_id!r}"
        return InputError(
            f"{source} is not valid FASTQ {place}: {problem}; "
            f"if it is in another format, name that with {option('format')}"
        )

    rest = dropwhile(str.isspace, lines)
    line = next(rest, "")
    while line:
        if line[0] != "@":
            raise invalid("a record must start with '@'")
        header = line[1:].rstrip()

        sequence = ""
        for line in rest:
            if line[0] == "+":
                break
            sequence += line.rstrip()
        else:
            raise invalid("the file ends before the qualities")
        if line[1:].rstrip() not in ("", header):
            raise invalid("the '+' line does not repeat the header")
        if " " in sequence or "\t" in sequence:
            raise invalid("the sequence has a space in it")

        n_qualities = 0
        for line in rest:
            # "@" is a quality too, so it starts a header only once there are enough of them.
            if line[0] == "@" and n_qualities >= len(sequence):
                break
            n_qualities += len(line.rstrip())
        else:
            line = ""
        if n_qualities != len(sequence):
            # Their count would mislead: after too few, it has taken in lines of the next record.
            raise invalid(f"{header!r} has {len(sequence)} symbols, but another number of qualities")

        record = record_of(header, sequence, options)
        last_id = record.id
        yield record
