"""What a file's name, or its first characters, say of its format."""

import re
from pathlib import PurePath
from typing import Final

COMPRESSORS: Final = ("gz", "bz2", "xz", "zst")
_SEQUENCES = {
    "fasta": "fasta fa fas fna faa ffn frn fsa mfa afa mpfa pep pro nu",
    "fastq": "fastq fq",
    "genbank": "gb gbk gbff genbank gp gpff",
    "embl": "embl",
    "swiss": "swiss",
    "phylip": "phy phylip",
    "nexus": "nex nexus nxs",
    "clustal": "aln clustal",
    "stockholm": "sto stk stockholm",
    "pir": "pir",
    "abi": "ab1 abi",
    "sff": "sff",
    "twobit": "2bit",
    "snapgene": "",
    "xdna": "xdna",
    "gck": "gck",
    **dict.fromkeys(["ace", "ig", "imgt", "phd", "phylip-sequential", "seqxml", "uniprot-xml"], ""),
}
_SUFFIXES = _SEQUENCES | {
    "text": "txt text md py",
    "lines": "lines",
    "fasttext": "",
    "html": "html htm xhtml",
    "tei": "tei",
    "docx": "docx",
    "jsonl": "jsonl ndjson json",
    "csv": "csv",
    "tsv": "tsv tab",
    "xlsx": "xlsx xlsm",
    "parquet": "parquet pq",
    "xes": "xes",
    "bytes": "",
}
FORMATS = tuple(_SUFFIXES)
SEQUENCE_FORMATS = tuple(_SEQUENCES)
_FORMAT_OF = {f".{suffix}": name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# Possessive, or each comment would double the ways in which a match can fail.
_PROLOGUE = r"(?:<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*+"
_STARTS = {
    "genbank": r"LOCUS {2,}\S",
    "embl": r"ID   \S+;",
    "swiss": r"ID   \S+ +(Reviewed|Unreviewed);",
    "nexus": r"(?i)#NEXUS\b",
    "clustal": r"(CLUSTAL|MUSCLE) .*(alignment|format)",
    "stockholm": r"# STOCKHOLM 1",
    "fasttext": r"__label__\S",
    "html": rf"(?is){_PROLOGUE}<(!doctype html|html)\b",
    "xes": rf"(?s){_PROLOGUE}<log\b[^>]*xes",
    "tei": rf"(?s)<\?xml\b|{_PROLOGUE}<(TEI|teiCorpus)\b",
}


def suffix_of(name: str) -> str:
    """In small letters, and past any suffix of compression."""
    return PurePath(re.sub(rf"\.(bgz|{'|'.join(COMPRESSORS)})$", "", name.lower())).suffix


def stem_of(name: str) -> str:
    """Without that suffix, or what follows it."""
    suffix = suffix_of(name)
    return name[: name.lower().rfind(suffix)] if suffix else name


def format_by_suffix(name: str) -> str | None:
    return _FORMAT_OF.get(suffix_of(name))


def format_by_start(start: str) -> str | None:
    """Only formats whose start no ordinary text has."""
    start = start.lstrip("\ufeff \t\r\n")
    return next((name for name, pattern in _STARTS.items() if re.match(pattern, start)), None)


def is_url(name: str) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+]+:/", name))
