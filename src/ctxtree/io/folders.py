"""The files that a list of paths stands for."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ctxtree._support.progress import log
from ctxtree._support.wording import some
from ctxtree.errors import InputError
from ctxtree.io.names import composed
from ctxtree.io.parts import BOOKKEEPING, is_part
from ctxtree.io.path_lists import listed_paths
from ctxtree.io.source import STDIN, Budget, Source
from ctxtree.io.suffixes import SEQUENCE_FORMATS, format_by_suffix, suffix_of

# With more unrelated files than this for each file of sequences, a folder is not one of sequences.
_MOST_OTHER_FILES = 20
_NEVER_SEQUENCES = (".dict", ".sam", ".md", ".py")  # though they may start with "@" or ">"
_CLUTTER = {"__macosx", "__pycache__", "desktop.ini", "icon\r", "thumbs.db"}
# What NCBI puts beside a genome: its genes, its proteins, itself in another format, and reports.
_NCBI_GENOME = re.compile(r"(.*_)?(?<!_from_)genomic\.fna(\.gz)?")
_NCBI_DERIVED = re.compile(
    r"(.*_)?((cds|rna)(_from_genomic)?\.fna|(protein|translated_cds)\.faa|(genomic|rna)\.gbff|protein\.gpff)"
    r"(\.gz)?"
)
_NCBI_REPORT = re.compile(r"dataset_catalog\.json|\w*_report\.jsonl|data_summary\.tsv|md5sum\.txt|README\.md")
_ANNOTATED = (".faa", ".ffn", ".frn", ".fsa", ".gbk", ".gbff", ".embl")  # by Prokka or Bakta, beside a .fna


def find_sources(
    paths: Sequence[str], budget: Budget, encoding: str, *, side_tables: Sequence[str], sequences_only: bool
) -> list[Source]:
    """Files in the order given, and those of a folder by name, leaving out the `side_tables`.

    With `sequences_only`, a folder that mostly holds DNA or proteins gives only those. And a text file
    of paths then stands for the files that it lists.
    """
    if list(paths).count(STDIN) > 1:
        raise InputError("standard input (-) can be read only once")
    left_out = {Path(path).resolve() for path in side_tables}
    sources = []
    hidden: list[str] = []
    if sequences_only:
        paths = [listed for path in paths for listed in listed_paths(path, encoding) or [path]]
    for path in paths:
        if path == STDIN:
            sources.append(Source(path, "stdin", budget, encoding))
        elif os.path.isdir(path):
            files = list(_walk(Path(path), hidden, ()))
            if left_out:
                files = [file for file in files if file.resolve() not in left_out]
            if not files:
                raise InputError(f"the folder {path} is empty: it has no files to read")
            inside = _sources_in(path, files, budget, encoding)
            sources += _sequence_files(inside) if sequences_only else inside
        else:
            os.stat(path)  # a missing file is reported before any work is done
            sources.append(Source(path, _readable(os.path.basename(path)), budget, encoding))
    if hidden:
        log.info("Passed over hidden and system files: %s", some(hidden))
    return sources


def first_file(path: str) -> str:
    """Of a folder, the first by name that is not hidden. Any other path stands for itself."""
    return str(next(_walk(Path(path), [], ()), path)) if os.path.isdir(path) else path


def told_apart(sources: list[Source]) -> list[Source]:
    """Files of one name, such as x/genome.fa and y/genome.fa, get the folders that tell them apart."""
    if len({source.name for source in sources}) == len(sources):
        return sources
    files = {(source.name, os.path.abspath(source.path)) for source in sources}
    uses = Counter(name for name, _ in files)
    # All the files of an input are named in one way.
    folders = [Path(os.path.abspath(source.path)).parts[: -1 - source.name.count("/")] for source in sources]
    clashing = {folder for folder, source in zip(folders, sources, strict=True) if uses[source.name] > 1}
    depth = 1
    while len({folder[-depth:] for folder in clashing}) < len(clashing):
        depth += 1
    return [
        replace(source, name="/".join([*map(_readable, folder[1:][-depth:]), source.name]))
        if folder in clashing
        else source
        for folder, source in zip(folders, sources, strict=True)
    ]


def _sources_in(folder: str, files: list[Path], budget: Budget, encoding: str) -> list[Source]:
    named = sorted((tuple(map(_readable, file.relative_to(folder).parts)), str(file)) for file in files)
    return [
        Source(file, "/".join(parts), budget, encoding, folder=parts[0] if len(parts) > 1 else None)
        for parts, file in named
    ]


def _sequence_files(sources: list[Source]) -> list[Source]:
    """Beside files of DNA or proteins lie indexes, annotations and notes."""
    if not _are_mostly_sequences(sources):
        return sources
    kept = []
    passed_over = []
    derived = _derived_from_genomes(sources)
    if derived:
        log.info("Passed over what is derived from the genome beside it: %s", some(sorted(derived)))
    for source in sources:
        if source.name in derived:
            continue
        if _holds_sequences(source):
            kept.append(source)
        else:
            passed_over.append(source.name)
    if passed_over:
        log.info("Passed over files that hold no DNA or proteins: %s", some(passed_over))
    return kept


def _derived_from_genomes(sources: list[Source]) -> set[str]:
    places = [source.name.rpartition("/") for source in sources]
    ncbi_folders = {folder for folder, _, name in places if _NCBI_GENOME.fullmatch(name)}
    genomes = {source.name.rpartition(".fna")[0] for source in sources if ".fna" in source.name}
    derived = set()
    for source, (folder, _, name) in zip(sources, places, strict=True):
        if (folder in ncbi_folders and _NCBI_DERIVED.fullmatch(name)) or (
            genomes
            and (suffix := suffix_of(name)) in _ANNOTATED
            and source.name.rpartition(suffix)[0] in genomes
        ):
            derived.add(source.name)
    return derived


def _are_mostly_sequences(sources: list[Source]) -> bool:
    """Judged by names. A file with the stem of a file of sequences, such as its index, belongs to it."""
    sources = [source for source in sources if not _NCBI_REPORT.fullmatch(source.name.rpartition("/")[2])]
    formats = [format_by_suffix(source.name) for source in sources]
    stems = [source.name.split(".")[0] for source in sources]
    sequence_stems = [stem for stem, name in zip(stems, formats, strict=True) if name in SEQUENCE_FORMATS]
    n_sequence_files = len(sequence_stems)
    n_known = len(formats) - formats.count(None)
    n_unrelated = len(set(stems) - set(sequence_stems))
    return (
        n_sequence_files > 0
        and 2 * n_sequence_files >= n_known
        and n_unrelated <= _MOST_OTHER_FILES * n_sequence_files
    )


def _holds_sequences(source: Source) -> bool:
    name = format_by_suffix(source.name)
    if name in SEQUENCE_FORMATS:
        return True
    if suffix_of(source.name) in _NEVER_SEQUENCES:
        return False
    first = source.start().lstrip("\ufeff \r\n")[:1]
    return name in (None, "text") and first in (">", "@")


def _walk(folder: Path, hidden: list[str], above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:
        raise InputError(f"{folder} is a link to a folder that holds it; remove the link")
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith((".", "~$")) or entry.name.endswith("~") or entry.name.lower() in _CLUTTER:
            hidden.append(entry.name)
        elif entry.name == "_delta_log":
            raise InputError(f"{folder} is a Delta table, which keeps deleted rows too; export it as Parquet")
        elif BOOKKEEPING.fullmatch(entry.name) or _is_empty_part(entry):
            hidden.append(entry.name)
        elif entry.is_dir():
            yield from _walk(entry, hidden, (*above, real))
        else:
            yield entry


def _is_empty_part(path: Path) -> bool:
    return path.name.startswith("part-") and is_part(path) and path.is_file() and not path.stat().st_size


def _readable(name: str) -> str:
    """A file's name as text that can be written anywhere, even if its bytes are not UTF-8."""
    return composed(os.fsencode(name).decode("utf-8", "backslashreplace"))
