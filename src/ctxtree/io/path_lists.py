"""A text file that lists the files to read, one a line, as Mash, skani and fastANI take."""

import os

from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.source import table_source
from ctxtree.io.suffixes import SEQUENCE_FORMATS, format_by_suffix, suffix_of

_SUFFIXES = ("", ".txt", ".list", ".lst", ".fofn", ".paths")
_LONGEST_PATH = 4096


def listed_paths(path: str, encoding: str) -> list[str] | None:
    """None unless every line names a file of a known format."""
    if suffix_of(path) not in _SUFFIXES or not os.path.isfile(path) or not _may_start_with_path(path):
        return None
    source = table_source(path, encoding)
    names = {}
    try:
        for number, line in enumerate(source.lines(), 1):
            if name := line.strip():
                if format_by_suffix(name) is None:
                    return None
                names[number] = name
    except InputError:  # its reader will say why
        return None
    # From the working folder, as other programs take them, or else from the list's own.
    for folder in ("", os.path.dirname(path)):
        paths = [os.path.join(folder, name) for name in names.values()]
        if all(map(os.path.isfile, paths)):
            log.info("%s is a list of %d files, which are read", path, len(paths))
            return paths
    for number, name in names.items():
        is_there = os.path.isfile(name) or os.path.isfile(os.path.join(os.path.dirname(path), name))
        if not is_there and format_by_suffix(name) in SEQUENCE_FORMATS:
            raise source.error(
                number,
                f"this is a list of files, but there is no file {name!r}; correct its path, or give "
                f"{option('format', 'text')} to read the list itself",
            )
    return None


def _may_start_with_path(path: str) -> bool:
    """A quick look, which spares nearly every text the rest."""
    with open(path, "rb") as file:
        first = file.read(_LONGEST_PATH).lstrip().partition(b"\n")[0].strip()
    return (
        b"." in first[-9:-1]
        and not first.startswith((b">", b"@"))
        and bool(format_by_suffix(os.fsdecode(first)))
    )
