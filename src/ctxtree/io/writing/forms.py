"""The one table from an output's suffix to the form that it is written in."""

import os
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from ctxtree._support.extras import from_extra
from ctxtree._support.types import FilePath
from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.suffixes import COMPRESSORS, format_by_suffix


class _Form(NamedTuple):
    suffixes: str  # the usual one first
    compressible: bool = True
    plain: bool = False  # whether it is plain text, which a .txt file may hold
    library: tuple[str, str] | None = None  # an extra, and the module that it brings


_FORMS = {
    "tsv": _Form(".tsv .tab", plain=True),
    "csv": _Form(".csv"),
    "json": _Form(".json", plain=True),
    "jsonl": _Form(".jsonl .ndjson"),
    "parquet": _Form(".parquet .pq", compressible=False, library=("formats", "pyarrow.parquet")),
    "xlsx": _Form(".xlsx", compressible=False, library=("formats", "openpyxl")),
    "phylip": _Form(".phy .phylip"),
    "npy": _Form(".npy", compressible=False),
    "zarr": _Form(".zarr", compressible=False, library=("scale", "zarr")),
    "blast": _Form(".m8"),
    "bed": _Form(".bed"),
    "narrowpeak": _Form(".narrowPeak"),
    "bedgraph": _Form(".bedGraph .bdg .bg"),
    "fasta": _Form(".fasta"),  # and every other suffix that is read as FASTA
    "meme": _Form(".meme", plain=True),
    "newick": _Form(".nwk .newick", plain=True),
    "html": _Form(".html .htm"),
    "text": _Form(".txt .text", plain=True),
    "dot": _Form(".dot .gv", compressible=False, plain=True),
    "png": _Form(".png", compressible=False),
    "svg": _Form(".svg", compressible=False),
    "pdf": _Form(".pdf", compressible=False),
    "model": _Form(".model .zip", compressible=False),  # a model file is a zip
}
TABLES = ("tsv", "csv", "json", "jsonl", "parquet", "xlsx")
_FORM_OF = {suffix.lower(): name for name, form in _FORMS.items() for suffix in form.suffixes.split()}
# Other programs would take a file with one of these names for what it is not.
_NEVER_WRITTEN = " ".join(
    [
        ".xls .xlsm .xlsb .ods .numbers .doc .odt .rtf .epub .ppt .pptx .tex .ipynb .xml .yaml .yml .toml",
        ".feather .arrow .ipc .orc .avro .h5 .hdf .hdf5 .h5ad .nc .npz .mat .mtx .biom .arff .psv",
        ".rds .rda .rdata .sav .dta .sas7bdat .sql .sqlite .sqlite3 .duckdb",
        ".pkl .pickle .joblib .onnx .pt .pth .safetensors",
        ".tar .tgz .7z .rar .gz .bz2 .xz .zst .bgz .gzip .bzip2 .zstd .lz4 .lzma .br",
        ".sam .bam .cram .paf .gff .gff3 .gtf .vcf .bcf .fai .msf .hmm .phyloxml .nexml",
        ".wig .bw .bigwig .bb .bigbed .bedpe .broadpeak",
        ".jpg .jpeg .gif .tif .tiff .bmp .webp .eps .ps .svgz",
    ]
).split()


def form_of(path: FilePath | None, forms: Sequence[str], asked: str | None = None) -> str:
    """Which of the `forms` a file of this name gets. A name that says another is refused.

    If the name says nothing, it is the form that an option `asked` for, or else the first.

    >>> form_of("hits.CSV.gz", TABLES), form_of("hits.out", TABLES), form_of(None, TABLES, "json")
    ('csv', 'tsv', 'json')
    """
    suffix, compressor = _suffixes(path)
    usual = asked or forms[0]
    form = named_form(path) or usual
    if form == "text" and _FORMS[usual].plain:
        form = usual
    if form not in forms:
        raise InputError(f"this result cannot be written as {suffix}; {_choices(path, forms)}")
    if asked and form != asked and (asked, form) != ("json", "jsonl"):
        flag = option("json", True) if asked == "json" else option("format", asked)
        raise InputError(f"{flag} cannot be written to {path}; end the name in {_usual_suffix(asked)}")
    if compressor and not _FORMS[form].compressible:
        raise InputError(
            f"a {_usual_suffix(form)} file is not compressed as {compressor}; {_choices(path, forms)}"
        )
    if library := _FORMS[form].library:
        from_extra(*library, f"writing {path}")
    return form


def named_form(path: FilePath | None) -> str | None:
    """What the name says, even of a form that is never written. None if it says nothing."""
    suffix, _ = _suffixes(path)
    if suffix in _FORM_OF:
        return _FORM_OF[suffix]
    is_only_read = format_by_suffix(f"name{suffix}") not in (None, "fasta")
    if is_only_read or suffix in _NEVER_WRITTEN:
        return suffix
    return format_by_suffix(f"name{suffix}")


def compressor_of(path: FilePath | None) -> str | None:
    """As xopen names it."""
    return _suffixes(path)[1].removeprefix(".") or None


def _suffixes(path: FilePath | None) -> tuple[str, str]:
    """That of the form and that of the compressor, in small letters. Either may be empty."""
    name = PurePath(os.fspath(path or "").lower())
    if name.suffix.removeprefix(".") in COMPRESSORS:
        return PurePath(name.stem).suffix, name.suffix
    return name.suffix, ""


def _usual_suffix(form: str) -> str:
    return _FORMS[form].suffixes.split()[0]


def _choices(path: FilePath | None, forms: Sequence[str]) -> str:
    *others, last = map(_usual_suffix, forms)
    listed = f"{', '.join(others)} or {last}" if others else last
    return f"instead of {path}, give a name that ends in {listed}"
