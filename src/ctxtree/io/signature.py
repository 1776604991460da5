"""Showing each setting of reading as an argument of `read`: to `help`, to editors and to type checkers."""

import functools
import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import ParamSpec, Protocol, TypeAlias, cast

from ctxtree._support.types import FilePath
from ctxtree.data.dataset import Dataset
from ctxtree.io.settings import ReadOptions, Setting, settings_of

Paths: TypeAlias = FilePath | Iterable[FilePath]
_Settings = ParamSpec("_Settings")

_TYPE_NAMES: dict[type, str] = {PathLike: "path", Mapping: "mapping", Sequence: "list of str"}
_DOCSTRING_WIDTH = 100


class Reading(Protocol[_Settings]):
    def __call__(self, paths: Paths, *args: _Settings.args, **kwargs: _Settings.kwargs) -> Dataset: ...


def with_arguments_of(
    options_class: Callable[_Settings, ReadOptions],
) -> Callable[[Callable[[Paths, ReadOptions], Dataset]], Reading[_Settings]]:
    """Make a function of `(paths, options)` take the settings one by one.

    They are described where its docstring has the line `{settings}`.
    """
    settings = settings_of(cast(type, options_class))

    def decorate(function: Callable[[Paths, ReadOptions], Dataset]) -> Reading[_Settings]:
        declared = inspect.signature(function)
        parameters = [declared.parameters["paths"], *(setting.parameter for setting in settings)]
        signature = declared.replace(parameters=parameters)

        @functools.wraps(function)
        def reading(paths: Paths, *args: _Settings.args, **kwargs: _Settings.kwargs) -> Dataset:
            signature.bind(paths, *args, **kwargs)  # so that a wrong argument is not blamed on the class
            return function(paths, options_class(*args, **kwargs))

        vars(reading)["__signature__"] = signature
        described = "\n".join(map(_described, settings))
        reading.__doc__ = (inspect.getdoc(function) or "").replace("{settings}", described) + "\n"
        return reading

    return decorate


def _described(setting: Setting) -> str:
    """Its entry under "Parameters", in numpydoc's form."""
    types = " or ".join(_TYPE_NAMES.get(kind, kind.__name__) for kind in setting.types)
    default = "optional" if setting.default is None else f"default={setting.default!r}"
    text = textwrap.fill(setting.help.in_python or setting.help.text, _DOCSTRING_WIDTH)
    return f"{setting.name} : {types}, {default}\n{textwrap.indent(text, '    ')}"
