"""Libraries that a plain install lacks."""

from importlib import import_module
from types import ModuleType

from ctxtree.errors import InputError


def from_extra(extra: str, module: str, purpose: str) -> ModuleType:
    """Import a module that the extra brings, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        install = f'pip install ".[{extra}]" in a clone'
        raise InputError(f"{purpose} needs the extra {extra!r}: run {install} ({error})") from None
