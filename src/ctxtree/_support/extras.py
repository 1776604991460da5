"""Libraries that a plain install lacks."""

from importlib import import_module
from typing import Any

from ctxtree.errors import InputError


def scale_extra(module: str, purpose: str) -> Any:
    """A library of the extra `scale`."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(f"{purpose} needs the extra 'scale', which is Dask and Zarr ({error})") from None
