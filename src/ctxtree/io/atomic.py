"""Files that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` only if the block ends without an error."""
    target = Path(path)
    if target.exists() and not target.is_file():
        yield target  # a pipe or device cannot be replaced, and a folder fails when it is opened
        return
    target = target.resolve()
    try:
        folder = tempfile.mkdtemp(prefix=".ctxtree-", dir=target.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        draft = Path(folder, target.name)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
