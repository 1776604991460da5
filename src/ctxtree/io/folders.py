"""The files that a list of paths stands for."""

import os
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path

from ctxtree._support.progress import log
from ctxtree._support.wording import some
from ctxtree.errors import InputError
from ctxtree.io.records import composed
from ctxtree.io.source import STDIN, Budget, Source
from ctxtree.io.suffixes import SEQUENCE_FORMATS, format_by_suffix, suffix_of

_MOST_STRAYS = 20  # for each file of sequences; past that, it is itself the stray
_CLUTTER = {"__macosx", "__pycache__", "desktop.ini", "icon\r", "thumbs.db"}


def find_sources(
    paths: Sequence[str], budget: Budget, encoding: str, but: Sequence[str], skips_strays: bool
) -> list[Source]:
    """Files in the order given, and those of a folder by name, leaving out the side tables in `but`."""
    if list(paths).count(STDIN) > 1:
        raise InputError("standard input (-) can be read only once")
    side_tables = {Path(path).resolve() for path in but}
    sources = []
    hidden: list[str] = []
    for path in paths:
        if path != STDIN and os.path.isdir(path):
            inside = sorted(
                (tuple(map(_readable, file.relative_to(path).parts)), str(file))
                for file in _walk(Path(path), hidden, ())
                if not side_tables or file.resolve() not in side_tables
            )
            if not inside:
                raise InputError(f"the folder {path} is empty: it has no files to read")
            found = [
                Source(file, "/".join(parts), budget, encoding, parts[0] if len(parts) > 1 else None)
                for parts, file in inside
            ]
            sources += _without_strays(found) if skips_strays else found
        else:
            if path != STDIN:
                os.stat(path)  # a missing file is reported before any work is done
            name = "stdin" if path == STDIN else _readable(os.path.basename(path))
            sources.append(Source(path, name, budget, encoding))
    if hidden:
        log.info("Passed over hidden and system files: %s", some(hidden))
    return sources


def _without_strays(sources: list[Source]) -> list[Source]:
    """Beside files of DNA or proteins lie indexes, annotations and notes."""
    formats = [format_by_suffix(source.name) for source in sources]
    stems = [source.name.split(".")[0] for source in sources]
    own = [stem for stem, name in zip(stems, formats, strict=True) if name in SEQUENCE_FORMATS]
    n_known, n_unrelated = len(formats) - formats.count(None), len(set(stems) - set(own))
    if 2 * len(own) < n_known or _MOST_STRAYS * len(own) < n_unrelated:
        return sources
    is_kept = [
        name in SEQUENCE_FORMATS
        or (
            suffix_of(source.name) not in (".dict", ".sam", ".md", ".py")
            and source.start().lstrip("\ufeff \r\n")[:1] in {None: (">", "@"), "text": (">",)}.get(name, ())
        )
        for source, name in zip(sources, formats, strict=True)
    ]
    if strays := [source.name for source, kept in zip(sources, is_kept, strict=True) if not kept]:
        log.info("Passed over files that hold no DNA or proteins: %s", some(strays))
    return list(compress(sources, is_kept))


def _walk(folder: Path, hidden: list[str], above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        raise InputError(f"{folder} is a link to a folder that holds it; remove the link")
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith((".", "~$")) or entry.name.endswith("~") or entry.name.lower() in _CLUTTER:
            hidden.append(entry.name)
        elif entry.is_dir():
            yield from _walk(entry, hidden, (*above, real))
        else:
            yield entry


def _readable(name: str) -> str:
    """A file's name as text that can be written anywhere, even if its bytes are not UTF-8."""
    return composed(os.fsencode(name).decode("utf-8", "backslashreplace"))
