"""What readers that call another library share: one clear error, and the limits on size."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ctxtree.errors import InputError, LimitError
from ctxtree.io.source import Source

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# XML takes far longer to parse than sequences do. Office files shrink to a tenth or so, small ones to less.
_MOST_EXPANSION = 100
_ALWAYS_UNPACKED = 2**23


@contextmanager
def refusing(source: Source, what: str) -> Iterator[None]:
    """On a damaged file, each library raises different errors."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{source} cannot be read as {what}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    from defusedxml import DefusedXmlException

    if isinstance(error, DefusedXmlException):
        return "it declares entities, which are never expanded"
    return f"{error!s:.200}" or type(error).__name__


def checked_zip(source: Source) -> io.BytesIO:
    """A file that is a zip archive inside, if it unpacks within the limits."""
    import zipfile

    content = source.content()
    with refusing(source, "a zip archive"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        # Office uses no other method, and `zipfile` unpacks the others without bound, whatever their size.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise ValueError("it is not packed as office files are")
    size = sum(member.file_size for member in members)
    if size > max(_ALWAYS_UNPACKED, _MOST_EXPANSION * len(content)):
        raise LimitError(
            f"{source} unpacks to more than {_MOST_EXPANSION} times its size, which is past the limit; "
            "if that is meant, save it as plain text or CSV"
        )
    source.budget.spend(size, str(source), len(content))
    return io.BytesIO(content)


def local_name(element: "Element") -> str:
    """An XML tag without its namespace."""
    return str(element.tag).rpartition("}")[2]
