"""The command line. Each command is the function `command` in the module of its name."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import chain

import typer

from ctxtree.cli.frame import runnable, show_version
from ctxtree.cli.help import COMMANDS, Command, Program

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without `arguments`, act as the process's program."""
    if arguments is None:
        _own_the_process()
    words = [str(word) for word in (sys.argv[1:] if arguments is None else arguments)]

    app = typer.Typer(
        help="Model, compare, cluster and classify sequences of symbols with context trees.",
        cls=Program,
        epilog="`ctxtree COMMAND --help` shows the options of a command, and an example.",
        callback=show_version,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    chosen = [word for word in words if not word.startswith("-")][:1]
    for name in chain.from_iterable(COMMANDS.values()):
        function = runnable(import_module(f"{__name__}.commands.{name}")) if name in chosen else lambda: None
        app.command(name, cls=Command)(function)
    try:
        # Typer expands wildcards on Windows only if it reads the arguments itself.
        app(None if arguments is None else words, prog_name="ctxtree")
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def _own_the_process() -> None:
    # Imports make a million objects that live to the end. Searching them for garbage, as they come and again
    # at exit, would take a third of a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Python's own handler waits for compiled code, such as the SVM's solver, to return. The system's does
    # not, and `io.atomic` holds it off while a draft exists. A container's first process has no such default.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler and os.getpid() != 1:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.stdout is None:  # it was closed; writing to this one fails with an ordinary error
        sys.stdout = open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
