"""Keeping results off the files that they are computed from."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, TypeAlias

from ctxtree._support.progress import quietly
from ctxtree.errors import InputError
from ctxtree.io.folders import find_sources
from ctxtree.io.settings import UTF8
from ctxtree.io.source import Budget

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
        folders = {identity(path)}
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
                    elif found not in folders:
                        folders.add(found)
                        unsearched.append(entry.path)

    def check_files(self, outputs: Sequence[Path], standard_output: Identity | None) -> None:
        """Refuse to write over a file that is read. A new one may lie here, though the next run reads it."""
        for path in outputs:
            if self._reads(identity(path)):
                raise InputError(
                    f"{path} is an input too, as a file of {self._path}, and would be overwritten; write "
                    "outside that folder, and remove the file if it is an earlier result"
                )
        if standard_output is not None and self._reads(standard_output):
            raise InputError(
                f"standard output goes to {self._files[standard_output]}, which would be read as data; "
                f"send it outside the input folder {self._path}, and remove that file if it is new"
            )

    def _reads(self, file: Identity | None) -> bool:
        """A folder of DNA or proteins gives only those, so other results may lie in it."""
        if file is None or file not in self._files:
            return False
        with quietly():
            sources = find_sources(
                [os.fspath(self._path)], Budget(), UTF8, side_tables=[], sequences_only=self._sequences_only
            )
        return any(identity(Path(source.path)) == file for source in sources)
