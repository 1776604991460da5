"""The files of reads that make up one sample: its mates and its lanes."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ctxtree._support.progress import log
from ctxtree._support.wording import some
from ctxtree.io.source import Source
from ctxtree.io.suffixes import format_by_suffix, stem_of

# The last such word of a name: s_R1, s_R1_001, s.1, s_1P, s_1_val_1, s_R1.trimmed, s_forward.
_MATE = re.compile(
    r"(?P<sample>.*[^/])[._-](?P<mate>(?:r|read|pe|mate|end|pair)?\d|f|r|fwd?|rev?|rv|forward|reverse)[pu]?"
    r"(?:_\d{3})?(?P<rest>(?:[._-][a-z][a-z0-9]*)*)",
    re.IGNORECASE,
)
_TRIM_GALORE = re.compile(r"_(val|unpaired)_[12]$")
_PAIRING = re.compile(r"[._-](un)?paired\b", re.IGNORECASE)  # Trimmomatic's
_LANE = re.compile(r"[._-](L00\d|lane_?\d)(?![^._-])", re.IGNORECASE)
_SHORT_LANE = re.compile(r"_L(\d)$")  # which may be a larval stage or a library
_SHEET_NUMBER = re.compile(r"_S\d+$")  # Illumina's, before the lane
_RUN_ACCESSION = re.compile(r"(.*/)?[SED]RR\d+")
_ILLUMINA_FIELDS = 7  # of a read's name; the fourth is the lane


class Sample(NamedTuple):
    name: str
    sources: list[Source]


class _File(NamedTuple):
    source: Source
    sample: str  # its name without the mate
    mate: str


def samples_of(sources: Sequence[Source]) -> list[Sample]:
    """In order of their first files. A file that has no mate and no other lane keeps its name."""
    candidates: dict[str, list[_File]] = {}
    for source in sources:
        if format_by_suffix(source.name) == "fastq" and os.path.isfile(source.path):
            file = _parsed(source)
            candidates.setdefault(file.sample, []).append(file)
    names = {}
    for files in candidates.values():
        are_mates = _are_mates(files)
        for file in files:
            names[file.source.path] = _without_lane(file, are_mates)
    groups: dict[tuple[str, int], list[Source]] = {}
    for number, source in enumerate(sources):
        key = (names[source.path], -1) if source.path in names else (source.name, number)
        groups.setdefault(key, []).append(source)
    samples = [Sample(name if group[1:] else group[0].name, group) for (name, _), group in groups.items()]
    samples = _without_sheet_numbers(samples)
    if several := [sample.name for sample in samples if sample.sources[1:]]:
        log.info("The mates and lanes of a sample are taken together: %s", some(several))
    return samples


def _parsed(source: Source) -> _File:
    stem = _PAIRING.sub("", _TRIM_GALORE.sub("", stem_of(source.name)))
    found = _MATE.fullmatch(stem)
    if found is None:
        return _File(source, stem, "")
    return _File(source, found["sample"] + found["rest"], found["mate"].lower())


def _are_mates(files: list[_File]) -> bool:
    """_1 and _2 may number samples, and R1 and R2 replicates. The first reads tell."""
    by_mate = {file.mate: file for file in reversed(files) if file.mate}
    if len(by_mate) < 2:
        return False
    if _RUN_ACCESSION.fullmatch(files[0].sample):
        return True
    if len(by_mate) > 2 or any(mate[-1] in "03456789" for mate in by_mate):
        return False
    headers = [_first_header(file.source) for file in by_mate.values()]
    marks = set(map(_mate_mark, headers))
    if marks == {"1", "2"}:
        return True
    if marks == {"1"}:
        return False
    first, second = (header[0] for header in headers)
    return first == second or not all(map(str.isdecimal, by_mate))


def _first_header(source: Source) -> list[str]:
    return source.start().lstrip().partition("\n")[0].split() or [""]


def _mate_mark(header: list[str]) -> str | None:
    """As in @read/2, or in @read 2:N:0:1."""
    for word in header[:2]:
        if word[-2:] in ("/1", "/2"):
            return word[-1]
        if re.match(r"[12]:[YN]:", word):
            return word[0]
    return None


def _without_lane(file: _File, are_mates: bool) -> str:
    name = _LANE.sub("", file.sample if are_mates else stem_of(file.source.name))
    if lane := _SHORT_LANE.search(name):
        fields = _first_header(file.source)[0].split(":")
        if len(fields) >= _ILLUMINA_FIELDS and fields[3] == lane[1]:
            return name[: lane.start()]
    return name


def _without_sheet_numbers(samples: list[Sample]) -> list[Sample]:
    """So that ids are those of the sample sheet, if they stay distinct."""
    short = [
        sample._replace(name=_SHEET_NUMBER.sub("", sample.name))
        if sample.sources[1:] and stem_of(sample.sources[0].name).endswith("_001")
        else sample
        for sample in samples
    ]
    return short if len({sample.name for sample in short}) == len(short) else samples
