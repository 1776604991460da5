"""Keeping results off the files and out of the folders that they are computed from."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, TypeAlias

from ctxtree.errors import InputError
from ctxtree.io.folders import _are_mostly_sequences, _holds_sequences, _walk
from ctxtree.io.source import Budget, Source
from ctxtree.io.suffixes import SEQUENCE_FORMATS, format_by_suffix

# A device and an inode. They are the same through links of both kinds, and for every spelling of a path.
Identity: TypeAlias = tuple[int, int]


def identity(path: Path) -> Identity | None:
    """None if there is no such file or folder. Pipes and devices have none, since they keep nothing."""
    if not os.path.isfile(path) and not os.path.isdir(path):
        return None
    return _identity_of(path.stat())


def _identity_of(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


def redirection(stream: IO[str] | None) -> Identity | None:
    """The file that the shell has put behind standard input or output."""
    with suppress(OSError, ValueError):
        if stream is not None and os.path.isfile(stream.fileno()):
            return _identity_of(os.fstat(stream.fileno()))
    return None


def overwriting(path: object) -> InputError:
    return InputError(f"{path} is an input too, and would be overwritten; write to another file")


class InputFolder:
    """A folder that is read, with all that its links lead to."""

    def __init__(self, path: Path, *, sequences_only: bool) -> None:
        self._path = path
        self._sequences_only = sequences_only  # as `find_sources` takes it
        self._folders = {identity(path)}
        self._files: dict[Identity, str] = {}
        unsearched = [os.fspath(path)]
        while unsearched:  # far quicker than the reader's own walk, which is needed only for a clash
            for entry in list(os.scandir(unsearched.pop())):
                with suppress(OSError):  # the reader reports a broken link
                    if entry.name.startswith("."):
                        continue
                    found = _identity_of(os.stat(entry))
                    if not entry.is_dir():
                        self._files[found] = entry.path
                    elif found not in self._folders:
                        self._folders.add(found)
                        unsearched.append(entry.path)

    def refuse_inside(self, path: Path) -> None:
        if self._holds(path):
            raise InputError(
                f"{path} is inside the input folder {self._path}, so a later run would read it as data; "
                "write it outside that folder"
            )

    def check_files(self, outputs: Sequence[Path], standard_output: Identity | None) -> None:
        """Refuse to write a file that is read, now or once it exists."""
        new = [path for path in outputs if not path.exists() and self._holds(path)]
        for path in outputs:
            found = identity(path)
            if found in self._files and self._is_read(Path(self._files[found]), new):
                raise overwriting(path)
        if standard_output in self._files and self._is_read(Path(self._files[standard_output]), new):
            raise InputError(
                f"standard output goes to {self._files[standard_output]}, which would be read as data; "
                f"send it outside the input folder {self._path}, and remove that file if it is new"
            )
        for path in new:
            if self._is_read(path, new):
                self.refuse_inside(path)

    def _holds(self, path: Path) -> bool:
        """Hidden files and folders are not read, so they do not count."""
        real = Path(os.path.realpath(path))
        for place in (real, *real.parents):
            if identity(place) in self._folders:
                return True
            if place.name.startswith("."):
                break
        return False

    def _is_read(self, file: Path, new: Iterable[Path]) -> bool:
        """A folder of DNA or proteins gives only those, so other results may lie in it."""
        budget = Budget()
        files = _walk(self._path, [], ())
        sources = [Source(str(path), path.relative_to(self._path).as_posix(), budget) for path in files]
        sources += [Source(str(path), path.name, budget) for path in new]
        if not self._sequences_only or not _are_mostly_sequences(sources):
            return True
        if file.exists():
            return _holds_sequences(Source(str(file), file.name, budget))
        return format_by_suffix(file.name) in SEQUENCE_FORMATS
