"""What surrounds every command: groups of options, notes, progress and errors."""

import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer

from ctxtree import __version__
from ctxtree._support.wording import flags
from ctxtree.cli.help import COMMON
from ctxtree.cli.terminal import abandon, say, watching
from ctxtree.errors import InputError
from ctxtree.io.suffixes import is_url
from ctxtree.io.writing.atomic import check_writable, is_stream

_QUIET = Annotated[bool, typer.Option("--quiet", "-q", help="Show no notes and no progress.")]
# Python's arguments whose flags are spelled otherwise.
_FLAGS = {"n_clusters": "-k", "C": "-C", "n_jobs": "--threads", "random_state": "--seed"}
_FLAGS |= {"sample_weight": "--weights", "client": "--scheduler", "n_samples": "--number"}
# The parameters that name files.
_READ = (
    "inputs",
    "test",
    "model_file",
    "queries",
    "known",
    "questioned",
    "impostors",
    "variants",
    "normal",
    "labels",
    "groups",
    "weights",
    "prior",
)
_WRITTEN = ("output", "newick", "report", "predictions", "motifs")


def runnable(module: Any) -> Callable[..., None]:
    """A module's `command` as Typer takes it. A parameter whose type is a dataclass stands for its fields.

    Help shows a field under the `heading` of its class, unless the module lists it in `COMMON_OPTIONS`.
    """
    command = module.command
    own = inspect.signature(command, eval_str=True).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    flat: dict[str, inspect.Parameter] = {}
    for name, parameter in own.items():
        flat |= inspect.signature(groups[name]).parameters if name in groups else {name: parameter}
    headings = dict.fromkeys(flat, COMMON)
    for kind in (kind for group in groups.values() for kind in group.__mro__[:-1]):
        headings |= dict.fromkeys(inspect.get_annotations(kind), kind.heading)
    flat["quiet"] = inspect.Parameter(
        "quiet", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_QUIET
    )

    def run(**given: Any) -> None:
        in_python = flags.set({name: "--" + name.replace("_", "-") for name in flat} | _FLAGS)
        try:
            with watching(quiet=given["quiet"]):
                built = {
                    name: group(**{field.name: given[field.name] for field in fields(group)})
                    for name, group in groups.items()
                }
                _check_outputs(given)
                command(**{name: built[name] if name in built else given[name] for name in own})
                sys.stdout.flush()
        except BrokenPipeError:
            abandon(sys.stdout)
        except KeyboardInterrupt:
            raise SystemExit(130) from None
        except Exception as error:
            if not isinstance(error, InputError | OSError | MemoryError) and not _is_unfitted(error):
                raise
            say(f"Error: {_describe(error)}")
            try:
                sys.stdout.flush()
            except OSError:
                abandon(sys.stdout)
            raise SystemExit(1) from None
        finally:
            flags.reset(in_python)

    parameters = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in flat.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__doc__ = command.__doc__
    vars(run)["headings"] = headings | dict.fromkeys(getattr(module, "COMMON_OPTIONS", ()), COMMON)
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


def _check_outputs(given: dict[str, Any]) -> None:
    """Before the work, refuse an output that cannot be written, is named twice, or is an input too."""
    values = (value if isinstance(value, list) else [value] for value in map(given.get, _READ))
    inputs = [path for path in chain.from_iterable(values) if path and os.path.isfile(path)]
    outputs: list[Path] = [path for path in map(given.get, _WRITTEN) if path and str(path) != "-"]
    if given.get("save"):  # a stream may replace the one that it resumed, and no other input
        outputs.append(given["save"])
        inputs = [path for path in inputs if path is not given["model_file"] or given.get("output")]
    for at, path in enumerate(outputs):
        if is_url(str(path)):
            raise InputError(f"{path} is a URL, and results are written to a disk")
        if path.is_file() and any(map(path.samefile, inputs)):
            raise InputError(f"{path} is an input too, and would be overwritten; write to another file")
        if not (path.suffix.lower() == ".zarr" and path.is_dir()):
            check_writable(path)
        if not is_stream(path) and path.resolve() in (other.resolve() for other in outputs[:at]):
            raise InputError(f"two results would be written to {path}; give each a name of its own")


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
