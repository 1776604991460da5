"""What surrounds every command: groups of options, notes, progress and errors."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from types import ModuleType
from typing import Annotated

import typer

from ctxtree import __version__
from ctxtree._support.wording import flags
from ctxtree.cli.help import COMMON, HelpAll, command_class
from ctxtree.cli.outputs import check_outputs
from ctxtree.cli.terminal import abandon, say, watching
from ctxtree.errors import InputError

_Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no notes and no progress.")]
_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_IN_EVERY_COMMAND = (
    inspect.Parameter("quiet", _KEYWORD, default=False, annotation=_Quiet),
    inspect.Parameter("help_all", _KEYWORD, default=False, annotation=HelpAll),
)
# Python's arguments whose flags are spelled otherwise.
_FLAGS = {
    "n_clusters": "-k",
    "C": "-C",
    "n_jobs": "--threads",
    "random_state": "--seed",
    "sample_weight": "--weights",
    "client": "--scheduler",
    "n_samples": "--number",
}
_FAILED = 1
_INTERRUPTED = 130  # what a shell reports for Ctrl-C


def add_command(app: typer.Typer, name: str, module: ModuleType) -> None:
    """Add a module's `command`. A parameter whose type is a dataclass is a group: it stands for its fields.

    Help shows a field under the `heading` of the class that declares it. The command's other parameters are
    its common options, and so are the fields that the module lists in `COMMON_OPTIONS`.
    """
    parameters = inspect.signature(module.command, eval_str=True).parameters.values()
    headings: dict[str, str] = {}
    for parameter in parameters:
        if _is_group(parameter):
            headings |= _headings_in(parameter)
        else:
            headings[parameter.name] = COMMON
    help_class = command_class(headings, common=vars(module).get("COMMON_OPTIONS", ()))
    app.command(name, cls=help_class)(_flattened(name, module.command, list(parameters)))


def _is_group(parameter: inspect.Parameter) -> bool:
    return is_dataclass(parameter.annotation)


def _headings_in(group: inspect.Parameter) -> dict[str, str]:
    """The heading of each field. A class that declares an inherited field again moves it."""
    headings: dict[str, str] = {}
    for declaring_class in reversed(group.annotation.__mro__):
        for name in inspect.get_annotations(declaring_class):
            headings[name] = declaring_class.heading
    return headings


def _flattened(
    name: str, command: Callable[..., None], parameters: list[inspect.Parameter]
) -> Callable[..., None]:
    """The command as Typer takes it, with a parameter for each option."""
    options: dict[str, inspect.Parameter] = {}
    for parameter in [*parameters, *_IN_EVERY_COMMAND]:
        if _is_group(parameter):
            options |= inspect.signature(parameter.annotation).parameters
        else:
            options[parameter.name] = parameter

    def run(**values: object) -> None:
        with _messages_naming_flags(options), _errors_reported(), watching(quiet=bool(values["quiet"])):
            arguments = {parameter.name: _argument(parameter, values) for parameter in parameters}
            check_outputs(name, values)
            command(**arguments)
            sys.stdout.flush()

    by_keyword = [option.replace(kind=_KEYWORD) for option in options.values()]
    run.__signature__ = inspect.Signature(by_keyword)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in by_keyword}
    run.__doc__ = command.__doc__
    return run


def _argument(parameter: inspect.Parameter, values: Mapping[str, object]) -> object:
    """The value of one option, or a group made from the values of its fields."""
    if _is_group(parameter):
        group = parameter.annotation
        return group(**{field.name: values[field.name] for field in fields(group)})
    return values[parameter.name]


@contextmanager
def _messages_naming_flags(options: Iterable[str]) -> Iterator[None]:
    token = flags.set({name: "--" + name.replace("_", "-") for name in options} | _FLAGS)
    try:
        yield
    finally:
        flags.reset(token)


@contextmanager
def _errors_reported() -> Iterator[None]:
    """Turn what the user can mend into one message and an exit status. A bug keeps its traceback."""
    try:
        yield
    except BrokenPipeError:
        abandon(sys.stdout)
    except KeyboardInterrupt:
        raise SystemExit(_INTERRUPTED) from None
    except Exception as error:
        message = _message_for(error)
        if message is None:
            raise
        say(f"Error: {message}")
        try:
            sys.stdout.flush()
        except OSError:
            abandon(sys.stdout)
        raise SystemExit(_FAILED) from None


def _message_for(error: Exception) -> str | None:
    if _is_unfitted(error):
        return "the model was saved before it was fitted; fit it, and save it again"
    if isinstance(error, MemoryError):
        return "there is not enough memory; use less input or a smaller --depth"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror if error.filename is None else f"{error.filename}: {error.strerror}"
    if isinstance(error, InputError | OSError):
        return str(error)
    return None


def _is_unfitted(error: Exception) -> bool:
    """Importing scikit-learn takes seconds, and its error can be raised only once it is imported."""
    exceptions = sys.modules.get("sklearn.exceptions")
    return exceptions is not None and isinstance(error, exceptions.NotFittedError)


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
