"""GenBank, alignments and the other formats of sequences that Biopython reads."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from ctxtree.io.fasta import record_of
from ctxtree.io.foreign import refusing
from ctxtree.io.records import ReadOptions, Record
from ctxtree.io.source import Source

# PHYLIP's dialects cannot be told apart before they are parsed.
_DIALECTS = {"phylip": ["phylip-relaxed", "phylip", "phylip-sequential"]}
BINARY = ("abi", "sff", "snapgene", "twobit", "xdna", "gck")


def read_with_biopython(
    name: str, source: Source, lines: Iterable[str], options: ReadOptions
) -> Iterator[Record]:
    from Bio import SeqIO

    content: Any = source.content() if name in BINARY else "".join(lines).lstrip("\n")
    opened = io.BytesIO if name in BINARY else io.StringIO
    *earlier, last = _DIALECTS.get(name, [name])
    entries = None
    for dialect in earlier:
        with suppress(ValueError, AssertionError, IndexError):
            entries = entries or _as_long_as_stated(list(SeqIO.parse(opened(content), dialect)), content)
    with refusing(source, name):
        found = [(own, str(own.seq)) for own in entries or SeqIO.parse(opened(content), last)]
    for entry, sequence in found:
        header = (
            entry.description if entry.description.startswith(entry.id) else f"{entry.id} {entry.description}"
        )
        fields = entry.annotations.items()
        header += "".join(
            f' {key}="{"; ".join(map(str, value)) if isinstance(value, list) else value}"'
            for key, value in fields
            if key in ("organism", "taxonomy")
        )
        record = record_of(header, sequence.replace("?", "X"), options)
        record.id = entry.id
        yield record


def _as_long_as_stated(entries: list[Any], content: str) -> list[Any] | None:
    return entries if all(len(own) == int(content.split(None, 2)[1]) for own in entries) else None
