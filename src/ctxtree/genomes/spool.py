"""A scan kept in temporary files, since peaks need a second look at input that may be read only once."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Indices, bounds_of
from ctxtree.data.alphabet import BREAK, Alphabet, Encoded
from ctxtree.genomes.windows import Track
from ctxtree.io.writing.atomic import errors_naming

_WINDOW = np.dtype([("start", np.int64), ("stop", np.int64), ("score", np.float64)])
_BATCH_WINDOWS = 2**18
_BATCH_SYMBOLS = 2**21


@contextmanager
def _temporary_file() -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        try:
            yield file
        finally:
            with suppress(OSError):  # closing tries a failed write again, and would hide the first error
                file.close()


class _Column:
    """An array that grows in a file. It is not mapped, since mapped pages count as a job's memory."""

    def __init__(self, file: IO[bytes], dtype: np.dtype[np.generic]) -> None:
        self._file = file
        self._dtype = dtype
        self.size = 0

    def append(self, values: Array) -> None:
        with errors_naming(tempfile.gettempdir()):
            self._file.seek(0, os.SEEK_END)
            self._file.write(values.astype(self._dtype).tobytes())
            self._file.flush()
        self.size += len(values)

    def spans(self, starts: Iterable[int], stops: Iterable[int]) -> Array:
        parts = []
        for start, stop in zip(starts, stops, strict=True):
            self._file.seek(start * self._dtype.itemsize)
            parts.append(self._file.read((stop - start) * self._dtype.itemsize))
        return np.frombuffer(b"".join(parts), self._dtype)


class Spool:
    """The sequences end to end, and the windows that have a score, as records of start, stop and score.

    Positions run on through all the sequences. A symbol between two keeps their windows from touching.
    """

    def __init__(self, alphabet: Alphabet, for_codes: IO[bytes], for_windows: IO[bytes]) -> None:
        self.alphabet = alphabet
        self.names: list[str] = []
        self.offsets: list[int] = []
        self._codes = _Column(for_codes, np.min_scalar_type(-len(alphabet.symbols)))
        self._windows = _Column(for_windows, _WINDOW)

    @classmethod
    @contextmanager
    def opened(cls, alphabet: Alphabet) -> Iterator[Self]:
        with _temporary_file() as for_codes, _temporary_file() as for_windows:
            yield cls(alphabet, for_codes, for_windows)

    @property
    def n_windows(self) -> int:
        return self._windows.size

    def keeping(self, name: str, pieces: Iterable[Codes]) -> Iterator[Codes]:
        """The pieces of the next sequence, which are kept as they pass."""
        self.names.append(name)
        self.offsets.append(self._codes.size)
        for codes in pieces:
            self._codes.append(codes)
            yield codes
        self._codes.append(np.array([BREAK]))

    def add_windows(self, track: Track) -> None:
        """Those of the latest sequence."""
        windows = np.empty(len(track.starts), _WINDOW)
        windows["start"] = track.starts + self.offsets[-1]
        windows["stop"] = track.stops + self.offsets[-1]
        windows["score"] = track.scores
        self._windows.append(windows[np.isfinite(track.scores)])

    def all_windows(self) -> Iterator[Array]:
        for first in range(0, self.n_windows, _BATCH_WINDOWS):
            yield self._windows.spans([first], [first + _BATCH_WINDOWS])

    def windows_at(self, numbers: Indices) -> Array:
        return self._windows.spans(numbers.tolist(), (numbers + 1).tolist())

    def contents(self, windows: Array) -> Iterator[tuple[slice, Encoded]]:
        """The symbols of some windows, a batch at a time, with the rows that each batch is for."""
        widths = windows["stop"] - windows["start"]
        size = max(_BATCH_SYMBOLS // int(widths.max(initial=1)), 1)
        for first in range(0, len(windows), size):
            rows = slice(first, first + size)
            codes = self._codes.spans(windows["start"][rows].tolist(), windows["stop"][rows].tolist())
            bounds = bounds_of(widths[rows])
            yield rows, Encoded(self.alphabet, codes.astype(np.int32), bounds, np.arange(len(bounds)))
