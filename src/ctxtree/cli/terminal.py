"""Notes and progress bars, on standard error."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

from ctxtree._support import progress
from ctxtree.io.writing.escaping import printable

if TYPE_CHECKING:
    from rich.progress import Progress


def say(message: str) -> None:
    """The work goes on even if nobody reads the notes any more."""
    try:
        if sys.stderr is not None:
            print(printable(message), file=sys.stderr, flush=True)
    except OSError:
        abandon(sys.stderr)


def abandon(stream: TextIO) -> None:
    """Python flushes a stream as it exits, which would fail again, aloud."""
    with suppress(OSError):
        descriptor = stream.fileno()
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


@contextmanager
def watching(*, quiet: bool) -> Iterator[None]:
    """Show the library's notes and warnings, and on a terminal its progress."""
    with ExitStack() as stack:
        notes = _Notes()
        progress.log.addHandler(notes)
        stack.callback(progress.log.removeHandler, notes)
        stack.callback(progress.log.setLevel, progress.log.level)
        progress.log.setLevel(logging.WARNING if quiet else logging.INFO)
        stack.enter_context(warnings.catch_warnings())
        warnings.showwarning = lambda message, *_, **__: progress.log.warning("%s", message)
        if sys.stderr is not None and sys.stderr.isatty() and not quiet:
            bars = _Bars()
            stack.callback(bars.close)
            stack.enter_context(progress.watched_by(bars.watch))
        yield


class _Notes(logging.Handler):
    """Says each thing once, though batches and folds repeat it."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message not in self._said:
            self._said.add(message)
            say(f"Warning: {message}" if record.levelno >= logging.WARNING else message)


class _Bars:
    """A bar for each task under way. The display is closed between tasks, so that results can be written."""

    def __init__(self) -> None:
        self._display: Progress | None = None

    @contextmanager
    def watch(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        if self._display is None:
            self._display = _new_display()
            self._display.start()
        display = self._display
        task = display.add_task(printable(description), total=total)
        try:
            yield lambda amount: display.advance(task, amount)
        finally:
            display.remove_task(task)
            if not display.tasks:
                self.close()

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()
            self._display = None


def _new_display() -> "Progress":
    from rich import progress as rich
    from rich.console import Console

    class Terminal(Console):
        def show_cursor(self, show: bool = True) -> bool:
            """Ctrl-C ends the process on the spot, so a hidden cursor would stay hidden."""
            return False

    return rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
        console=Terminal(file=sys.stderr, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=False,
    )
