"""What surrounds every command: groups of options, notes, progress and errors."""

import inspect
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Annotated, Any

import typer

from ctxtree import __version__
from ctxtree.cli.terminal import say, watching
from ctxtree.errors import InputError

_QUIET = Annotated[bool, typer.Option("--quiet", "-q", help="Show no notes and no progress.")]


def runnable(command: Callable[..., None]) -> Callable[..., None]:
    """A command as Typer takes it. A parameter whose type is a dataclass stands for that class's fields.

    Groups that have a field of the same name share one option.
    """
    own = inspect.signature(command, eval_str=True).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    flat: dict[str, inspect.Parameter] = {}
    for name, parameter in own.items():
        if name in groups:
            for member in inspect.signature(groups[name]).parameters.values():
                flat.setdefault(member.name, member)
        else:
            flat[name] = parameter
    flat["quiet"] = inspect.Parameter(
        "quiet", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_QUIET
    )

    def run(**given: Any) -> None:
        try:
            with watching(quiet=given["quiet"]):
                _spare_inputs(given)
                built = {
                    name: group(**{field.name: given[field.name] for field in fields(group)})
                    for name, group in groups.items()
                }
                command(**{name: built[name] if name in built else given[name] for name in own})
                sys.stdout.flush()
        except BrokenPipeError:
            _abandon_stdout()
        except KeyboardInterrupt:
            raise SystemExit(130) from None
        except Exception as error:
            if not isinstance(error, InputError | OSError | MemoryError) and not _is_unfitted(error):
                raise
            say(f"Error: {_describe(error)}")
            try:
                sys.stdout.flush()
            except OSError:
                _abandon_stdout()
            raise SystemExit(1) from None

    parameters = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in flat.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__doc__ = command.__doc__
    return run


def _print_version(asked: bool) -> None:
    if asked:
        print(f"ctxtree {__version__}")
        raise typer.Exit


def show_version(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """The options that come before a command."""


def _spare_inputs(given: dict[str, Any]) -> None:
    """Refuse a slip such as `-o` followed by the name of an input."""
    reads = [*(given.get("inputs") or ()), *map(given.get, ("model_file", "labels", "queries"))]
    for written in filter(None, map(given.get, ("output", "newick", "report", "predictions"))):
        if os.path.isfile(written) and any(
            p and os.path.isfile(p) and os.path.samefile(p, written) for p in reads
        ):
            raise InputError(f"{written} is an input too, and would be overwritten; write to another file")


def _is_unfitted(error: Exception) -> bool:
    """By name, since scikit-learn takes seconds to import."""
    return type(error).__name__ == "NotFittedError"


def _describe(error: Exception) -> str:
    if _is_unfitted(error):
        return "the model was saved before it was fitted; fit it, and save it again"
    if isinstance(error, MemoryError):
        return "there is not enough memory; use less input or a smaller --depth"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror if error.filename is None else f"{error.filename}: {error.strerror}"
    return str(error)


def _abandon_stdout() -> None:
    """Python flushes standard output as it exits, which would fail again, aloud."""
    with suppress(OSError):
        descriptor = sys.stdout.fileno()
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
