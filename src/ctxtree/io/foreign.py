"""What readers that call another library share: one clear error, and the limits on size."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ctxtree.errors import InputError
from ctxtree.io.source import Source


@contextmanager
def refusing(source: Source, what: str) -> Iterator[None]:
    """Each library fails in ways of its own on a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = (
            "it declares entities, which are never expanded"
            if "Forbidden" in type(error).__name__
            else f"{error!s:.200}"
        )
        raise InputError(f"{source} cannot be read as {what}: {cause or type(error).__name__}") from None


def checked_zip(source: Source) -> io.BytesIO:
    """A file that is a zip archive inside, if it unpacks within the limits."""
    content = source.content()
    with refusing(source, "a zip archive"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        source.budget.spend(sum(member.file_size for member in archive.infolist()), str(source), len(content))
    return io.BytesIO(content)


def local_name(element: Any) -> str:
    """An XML tag without its namespace."""
    return str(element.tag).rpartition("}")[2]
