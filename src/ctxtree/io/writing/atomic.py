"""Files that appear whole or not at all."""

import errno
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

DRAFT_PREFIX = ".ctxtree-"
# Windows has no SIGHUP.
_FATAL_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` only if the block ends without an error.

    Compute first and write after: inside the block, Ctrl-C has to wait for compiled code to return.
    """
    target = Path(path)
    with errors_naming(path):
        if is_stream(target):
            yield target
            return
        target = target.resolve()
        with _unwinding_on_signals(), _draft_folder(target) as folder:
            draft = Path(folder, target.name)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def is_stream(path: Path) -> bool:
    """Whether this is a pipe, a device or an open descriptor, which can be written to but not replaced."""
    if path.as_posix().startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now the error that `replacing` would raise after the work is done."""
    with errors_naming(path):
        if not is_stream(Path(path)):
            with _unwinding_on_signals(), _draft_folder(Path(path).resolve()):
                pass


def _draft_folder(target: Path) -> tempfile.TemporaryDirectory[str]:
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    return tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=target.parent, ignore_cleanup_errors=True)


@contextmanager
def errors_naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """A failed write names no file, or the draft. The user knows only `path`."""
    try:
        yield
    except OSError as error:
        if error.filename is not None and DRAFT_PREFIX not in str(error.filename):
            raise
        reason = error.strerror or f"the write failed, as on a full disk ({error})"
        raise OSError(error.errno or errno.EIO, reason, os.fspath(path)) from None


class _Signalled(BaseException):
    """A signal came that would have ended the process on the spot."""


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Let a signal that ends the process remove the draft first."""

    def unwind(number: int, _frame: object) -> NoReturn:
        received.append(number)
        raise _Signalled

    received: list[int] = []
    in_main_thread = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in _FATAL_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    fatal = unhandled if in_main_thread else []  # no other thread may set a handler
    try:
        for number in fatal:
            signal.signal(number, unwind)
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
