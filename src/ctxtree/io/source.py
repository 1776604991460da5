"""A file or standard input, unpacked and decoded, within the limits on size."""

import codecs
import io
import os
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass, replace
from typing import IO, TYPE_CHECKING, cast

from ctxtree._support import limits
from ctxtree._support.progress import log
from ctxtree._support.types import FilePath
from ctxtree._support.wording import option
from ctxtree.data.passages import count_line_ends, lines_in, lines_of
from ctxtree.errors import InputError, LimitError
from ctxtree.io.decoding import encoding_of
from ctxtree.io.names import composed
from ctxtree.io.settings import UsualEncoding
from ctxtree.io.suffixes import COMPRESSORS

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

STDIN = "-"
START_LENGTH = 4096  # how much of a file is looked at to tell its format
RECORD_OVERHEAD = 100  # bytes counted for the objects that hold a record
# Collections of near copies can shrink more than this, but no real record of this size does.
_LARGE_RECORD = 2**26
_MOST_EXPANSION = 100
_OPENING_BYTES = 2**23  # show the encoding of a file that may be too large to hold
_WIDEST_CHARACTER = 4  # bytes
_RUN_BYTES = 2**16  # about how much is read and checked at once
_MEMORY_PER_BYTE = 5  # the text itself, and four bytes for the code of each symbol
# How gzip, bzip2, xz and Zstandard start.
_PACKED_STARTS = (b"\x1f\x8b", b"BZh", b"\xfd7z", b"\x28\xb5\x2f\xfd")


class Budget:
    """Counts unpacked bytes, so that an endless record or archive is refused before memory runs out."""

    def __init__(self) -> None:
        self.in_record = 0
        self.held = 0
        self.most_held = limits.free_memory() // _MEMORY_PER_BYTE

    def end_record(self) -> None:
        self.in_record = 0
        self.held += RECORD_OVERHEAD

    def end_records(self, n_records: int) -> None:
        self.in_record = 0
        self.held += n_records * RECORD_OVERHEAD

    def release(self) -> None:
        """For a reader that keeps nothing of what it has read."""
        self.in_record = 0
        self.held = 0

    def spend(self, n_bytes: int, name: str, packed_size: int | None) -> None:
        self.in_record += n_bytes
        self.held += n_bytes
        if self.in_record > limits.MAX_RECORD_LENGTH:
            raise LimitError(
                f"{name} has a record past the limit of {limits.MAX_RECORD_LENGTH:,} bytes; "
                "cut it into several records"
            )
        if packed_size and self.in_record > max(_LARGE_RECORD, _MOST_EXPANSION * packed_size):
            raise LimitError(
                f"{name} has a record that unpacks to more than {_MOST_EXPANSION} times its packed size, "
                "which is past the limit; if that is meant, unpack the file first"
            )
        if self.held > self.most_held:
            raise LimitError(
                f"{name} takes the unpacked input past {self.most_held / 1e9:.1f} GB, a fifth of the free "
                "memory; split the input, or free some memory"
            )


@dataclass
class Source:
    """One file to read. `name` is its path within the input folder, and `folder` its first sub-folder."""

    path: str
    name: str
    budget: Budget
    encoding: str = "utf-8"
    folder: str | None = None

    def __str__(self) -> str:
        return "standard input" if self.path == STDIN else self.path

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self}, line {line}: {problem}")

    def content(self) -> bytes:
        """The unpacked bytes."""
        with self._unpacked() as stream:
            return stream.read()

    def start(self) -> str:
        """The first characters of a file that can be opened again, roughly decoded."""
        with replace(self, budget=copy(self.budget))._unpacked() as stream:
            opening = stream.read(START_LENGTH)
        return opening.decode(self._encoding_for(opening, START_LENGTH), "replace")

    def lines(self) -> Iterator[str]:
        """Lines with composed accents and no byte-order mark, ending in "\\n" whatever the file uses."""
        return lines_of(self.passages())

    def passages(self) -> Iterator[str]:
        """The same lines, many at a time as one text, for a reader that need not look at each."""
        n_read = 0
        begun: list[str] = []  # a line whose end has yet to come
        with self._unpacked() as stream:
            whole = io.BufferedReader(stream, _OPENING_BYTES)
            decoder = self._decoder_for(whole.peek())
            is_last = False
            while not is_last:
                content = whole.read1(_RUN_BYTES)
                is_last = not content
                text = self._decoded(decoder, content, n_read)
                stop = len(text) if is_last else text.rfind("\n") + 1
                if stop or is_last:
                    passage = "".join([*begun, text[:stop]])
                    begun = []
                    if n_read < 2:
                        self._refuse_nuls(lines_in(passage)[: 2 - n_read], n_read + 1)
                    n_read += count_line_ends(text)
                    if passage := _tidied(passage):
                        yield passage
                begun.append(text[stop:])

    def _decoder_for(self, opening: bytes) -> io.IncrementalNewlineDecoder:
        encoding = self._encoding_for(opening, _OPENING_BYTES)
        if encoding != self.encoding:
            log.info("%s is not UTF-8, and was read as %s", self, encoding)
            self.encoding = encoding
        return io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)

    def _encoding_for(self, opening: bytes, most: int) -> str:
        """The one that was named, or else that of the first bytes, of which there are up to `most`."""
        if not isinstance(self.encoding, UsualEncoding):
            return self.encoding
        stop = len(opening)
        while len(opening) == most and stop and not opening[stop - 1 : stop].isascii():
            stop -= _WIDEST_CHARACTER  # so that no character is cut in two
        return encoding_of(opening[:stop])

    def _decoded(self, decoder: io.IncrementalNewlineDecoder, content: bytes, n_read: int) -> str:
        try:
            return decoder.decode(content, final=not content)
        except UnicodeDecodeError as error:
            line = n_read + 1 + error.object.count(b"\n", 0, error.start)
            raise self._undecodable(line, f"it has byte {error.object[error.start]:#04x}") from None
        except UnicodeError as error:
            raise self._undecodable(n_read + 1, str(error)) from None

    def _refuse_nuls(self, lines: list[str], first_number: int) -> None:
        """UTF-16 can be valid UTF-8, with a NUL beside each letter. The first lines show that."""
        for number, line in enumerate(lines, first_number):
            if line.count("\0") > len(line) / 4:
                raise self._undecodable(number, "it has NUL bytes")

    def _undecodable(self, line: int, reason: str) -> InputError:
        others = " or ".join(name for name in ("cp1252", "utf-16", "utf-8") if name != self.encoding)
        return self.error(
            line,
            f"not {self.encoding} text ({reason}); name the encoding with {option('encoding')}, such as "
            f"{others}, or read raw bytes with {option('format', 'bytes')}",
        )

    @contextmanager
    def _unpacked(self) -> Iterator[io.BufferedReader]:
        with ExitStack() as stack:
            # Opened here and only once, since a named pipe cannot be read twice.
            file = sys.stdin.buffer if self.path == STDIN else stack.enter_context(open(self.path, "rb"))
            stream: IO[bytes] = file
            if self._may_be_packed(file):
                from xopen import xopen

                stream = xopen(file, "rb", threads=0)
            if stream is not file:
                stack.enter_context(stream)
            yield io.BufferedReader(_Metered(file, stream, self), _RUN_BYTES)

    def _may_be_packed(self, file: IO[bytes]) -> bool:
        """xopen decides, but imports every decompressor. A plain file is spared that."""
        if self.path.endswith(COMPRESSORS) or not isinstance(file, io.BufferedReader):
            return True
        return file.peek().startswith(_PACKED_STARTS)


class _Metered(io.RawIOBase):
    """The unpacked `stream` of a `file`, charged to the source's budget as it is read."""

    def __init__(self, file: IO[bytes], stream: IO[bytes], source: Source) -> None:
        self.file = file
        self.stream = cast(io.BufferedIOBase, stream)
        self.source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        try:
            n_bytes = self.stream.readinto(buffer)
        except EOFError:
            raise InputError(f"{self.source} is truncated: its compressed data stops early") from None
        except Exception as error:  # each decompressor has different classes of error
            if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno):
                raise
            raise InputError(f"{self.source} cannot be unpacked: {error}") from None
        packed_size = self.file.tell() if self.file.seekable() else None
        self.source.budget.spend(n_bytes, str(self.source), packed_size)
        return n_bytes


def _tidied(passage: str) -> str:
    """Files that were joined have a byte-order mark at the start of each part."""
    if passage.isascii() or ("\ufeff" not in passage and unicodedata.is_normalized("NFC", passage)):
        return passage
    return "".join(composed(line.lstrip("\ufeff")) for line in lines_in(passage))


def table_source(path: FilePath, encoding: str) -> Source:
    """A file that stands beside the input, such as a table of labels."""
    return Source(os.fspath(path), os.path.basename(path), Budget(), encoding)
