"""The command line. Each command is the function `command` in the module of its name."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from ctxtree.cli.frame import add_command, show_version
from ctxtree.cli.help import COMMAND_NAMES, Program

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_WIDEST_HELP = 110


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without `arguments`, act as the process's program."""
    if arguments is None:
        _set_up_process()
    words = [str(word) for word in (sys.argv[1:] if arguments is None else arguments)]
    app = _app_for(words)
    try:
        # Typer expands wildcards on Windows only if it reads the arguments itself.
        app(None if arguments is None else words, prog_name="ctxtree")
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def _app_for(words: Sequence[str]) -> typer.Typer:
    """The program with only the command that the words name, since each takes time to import and build."""
    app = typer.Typer(
        help="Model, compare, cluster and classify sequences of symbols with context trees.",
        cls=Program,
        epilog="`ctxtree COMMAND --help` shows the common options of a command, and an example.",
        callback=show_version,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": _WIDEST_HELP},
    )
    chosen = next((word for word in words if not word.startswith("-")), "")
    if chosen in COMMAND_NAMES:
        add_command(app, chosen, import_module(f"{__name__}.commands.{chosen}"))
    else:
        for name in COMMAND_NAMES:  # so that Typer can suggest the name that was meant
            app.command(name)(lambda: None)
    return app


def _set_up_process() -> None:
    # Imports make a million objects that live to the end. Searching them for garbage, as they come and again
    # at exit, would take a third of a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Python's handler waits for compiled code, such as the SVM's solver, to return. The system's does not,
    # and `io.writing.atomic` holds it off while a draft exists. A container's first process has no such
    # default.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler and os.getpid() != 1:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.stdout is None:  # it was closed; writing to this one fails with an ordinary error
        sys.stdout = open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
