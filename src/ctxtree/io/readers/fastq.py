"""FASTQ. It is parsed here, since importing Biopython's parser takes longer than reading a small file."""

from collections.abc import Iterable, Iterator
from itertools import dropwhile

from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.readers.headers import record_of
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source


def read_fastq(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    """A sequence and its qualities may each take several lines. The qualities are only counted."""
    last_id = None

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
            raise invalid(f"{header!r} has {len(sequence)} symbols and {n_qualities} qualities")

        record = record_of(header, sequence, options)
        last_id = record.id
        yield record
