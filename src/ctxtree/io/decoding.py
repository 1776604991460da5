"""Bytes as text, where no encoding was named. Beautiful Soup says which one it is."""

import codecs
import io
import logging
import re
from collections.abc import Callable
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_SAMPLE_BYTES = 2**17  # chardet looks little further
_OPENING_BYTES = 2**12  # a page declares its charset within these
_STEP_BYTES = 2**12  # a multiple of the size of a unit of UTF-16 and UTF-32
_DECLARATION = re.compile(rb"(?i)charset|<\?xml")
# In chardet's spelling. Programs no longer save in these, but a table with few accents may fit one by chance.
_DISUSED = """
    cp273 cp424 cp437 cp500 cp720 cp737 cp775 cp850 cp852 ibm855 cp856 cp857 cp858 cp860 cp861 cp862
    cp863 cp864 cp865 cp869 cp875 cp1006 cp1026 cp1125 cp1140 hp-roman8 johab koi8-t kz1048 ptcp154
    iso8859-3 iso8859-4 iso8859-10 iso8859-13 iso8859-14 iso8859-15 iso8859-16
    macgreek maciceland maclatin2 macturkish
"""

# Beautiful Soup logs that a file is not text. The refusal says so, with the file's name.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def encoding_of(sample: bytes) -> str:
    """That of a byte-order mark; else UTF-8 if it is valid; else the one declared; else the likeliest."""
    from bs4 import UnicodeDammit

    found = UnicodeDammit(
        _telling_lines(sample), user_encodings=["utf-8"], is_html=True, exclude_encodings=_DISUSED.split()
    )
    name = codecs.lookup(found.original_encoding or "utf-8").name
    return "cp1252" if name == "iso8859-1" else name  # as in browsers: it only adds quotes and dashes


def _telling_lines(sample: bytes) -> bytes:
    """Rows of plain ASCII would outweigh the few that show the encoding. UTF-16 cannot be cut into lines."""
    if b"\0" in sample or sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return sample
    lines = sample.splitlines(keepends=True)
    return b"".join(line for line in lines if not line.isascii() or _DECLARATION.search(line))


def sample_of(stream: IO[bytes], length: int) -> bytes:
    """At least `length` bytes if there are so many, up to one below 128, which cuts no character in two."""
    parts = [stream.read(length)]
    while not parts[-1][-1:].isascii():
        parts.append(stream.read(_STEP_BYTES))
    return b"".join(parts)


def _is_damaged_utf8(sample: bytes) -> bool:
    """Any other encoding would garble such a file. It passes as it is, to be refused at its bad byte."""
    n_valid = len(sample.decode("utf-8", "ignore"))
    n_bad = len(sample.decode("utf-8", "replace")) - n_valid
    return n_valid - len(sample.decode("ascii", "ignore")) >= n_bad


class AsUtf8(io.RawIOBase):
    """A stream in any encoding, as UTF-8.

    ASCII shows nothing of an encoding, so it passes until other bytes come, however late. The encoding is
    found from those, once, and `on_found` is told of it.
    """

    def __init__(self, stream: io.BufferedReader, on_found: Callable[[str], None]) -> None:
        self._stream = stream
        self._on_found = on_found
        self._opening = b""
        self._encoding: str | None = None
        self._decoder: codecs.IncrementalDecoder | None = None
        self._ready = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        while not (n_bytes := self._ready.readinto(buffer)):
            block = self._next_block()
            if self._decoder:
                self._ready = io.BytesIO(self._decoder.decode(block, final=not block).encode())
            else:
                self._ready = io.BytesIO(block)
            if not block:
                break
        return n_bytes

    def _next_block(self) -> bytes:
        block = self._stream.read(_SAMPLE_BYTES // 2)
        if self._encoding:
            return block
        if block.isascii():
            self._opening = self._opening or block[:_OPENING_BYTES]
            return block
        block += sample_of(self._stream, _SAMPLE_BYTES // 2)
        self._encoding = encoding_of(self._opening + block)
        if self._encoding != "utf-8" and not _is_damaged_utf8(block):
            self._decoder = codecs.getincrementaldecoder(self._encoding)()
            self._on_found(self._encoding)
        return block
