"""A file or standard input, unpacked and decoded, within the limits on size."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import IO, Any

from xopen import xopen

from ctxtree._support import limits
from ctxtree._support.wording import option
from ctxtree.errors import InputError, LimitError
from ctxtree.io.records import composed

STDIN = "-"
# Collections of near copies can shrink more than this, but no real record of this size does.
_LARGE_RECORD = 2**26
_MOST_EXPANSION = 100
_RUN_BYTES = 2**16


class Budget:
    """Counts unpacked bytes, so that an endless record or archive is refused before memory runs out."""

    def __init__(self) -> None:
        self.in_record = 0
        self.held = 0
        # Codes take four bytes a symbol, beside the text itself.
        self.most_held = limits.free_memory() // 5

    def end_record(self) -> None:
        self.in_record = 0
        self.held += 100  # the objects that hold it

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
            return stream.read(4096).decode(self.encoding, "replace")

    def lines(self) -> Iterator[str]:
        """Lines with composed accents and no byte-order mark, ending in "\\n" whatever the file uses."""
        return chain.from_iterable(self._runs_of_lines())

    def _runs_of_lines(self) -> Iterator[Iterable[str]]:
        number, size = 0, 1
        with self._unpacked() as stream, io.TextIOWrapper(stream, self.encoding) as text:
            while True:
                run: list[str] = []
                try:
                    run.extend(islice(text, size))
                except UnicodeDecodeError as error:
                    number += len(run) + 1 + error.object.count(b"\n", 0, error.start)
                    raise self._undecodable(number, f"it has byte {error.object[error.start]:#04x}") from None
                except UnicodeError as error:
                    raise self._undecodable(number + len(run) + 1, str(error)) from None
                if not run:
                    return
                for at, line in enumerate(run[: max(2 - number, 0)], number + 1):
                    if line.count("\0") * 4 > len(line):
                        raise self._undecodable(at, "it has NUL bytes")
                # Files that were joined have a mark at the start of each part.
                yield (
                    run
                    if all(map(str.isascii, run))
                    else filter(None, (composed(line.lstrip("\ufeff")) for line in run))
                )
                number, size = number + len(run), min(2 * size, 1 + _RUN_BYTES // max(map(len, run)))

    def _undecodable(self, line: int, reason: str) -> InputError:
        others = " or ".join(
            own
            for own in ("cp1252", "utf-16", "utf-8")[: 2 + (self.encoding != "utf-8")]
            if own != self.encoding
        )
        return self.error(
            line,
            f"not {self.encoding} text ({reason}); name the encoding with {option('encoding')}, such as "
            f"{others}, or read raw bytes with {option('format', 'bytes')}",
        )

    @contextmanager
    def _unpacked(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            # Opened here and only once, since a named pipe cannot be read twice.
            file = sys.stdin.buffer if self.path == STDIN else stack.enter_context(open(self.path, "rb"))
            stream = xopen(file, "rb", threads=0)
            if stream is not file:
                stack.enter_context(stream)
            yield io.BufferedReader(_Metered(file, stream, self), 2**16)


class _Metered(io.RawIOBase):
    def __init__(self, file: IO[bytes], stream: Any, source: Source) -> None:
        self.file, self.stream, self.source = file, stream, source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            n_bytes: int = self.stream.readinto(buffer)
        except EOFError:
            raise InputError(f"{self.source} is truncated: its compressed data stops early") from None
        except Exception as error:  # every decompressor has error classes of its own
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise InputError(f"{self.source} cannot be unpacked: {error}") from None
        self.source.budget.spend(
            n_bytes, str(self.source), self.file.tell() if self.file.seekable() else None
        )
        return n_bytes


def table_source(path: str | os.PathLike[str], encoding: str) -> Source:
    """A file that stands beside the input, such as a table of labels."""
    return Source(os.fspath(path), os.path.basename(path), Budget(), encoding)
