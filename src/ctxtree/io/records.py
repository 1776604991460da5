"""What every format is asked, and what it gives back."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias

Location: TypeAlias = str | PathLike[str]

# The columns and keys that are used when no option names one.
TEXT_NAMES = ("text", "sequence", "seq")
LINEAGE_NAMES = ("taxon", "taxonomy", "lineage", "tax")
RANK_NAMES = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
_SPACE = re.compile(r"\s")


LIST_MARK = "\ue000"  # before each token of a cell that was a list


class UsualEncoding(str):
    """UTF-8 as the default. Unlike one that was named, it lets a document be in another encoding."""

    def __str__(self) -> str:
        return self


UTF8 = UsualEncoding("utf-8")


@dataclass(slots=True)
class Record:
    """One item of a file. An empty id is filled in from the record's place."""

    id: str
    sequence: Any
    label: str | None = None
    group: str | None = None
    weight: Any = None
    is_case: bool = False  # of an event log
    is_molecule: bool = False  # from a format of DNA or proteins
    attributes: dict[str, list[Any]] | None = None


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The settings of `read`, which describes them."""

    format: str | None = None
    labels: Location | Mapping[Any, Any] | None = None
    label_field: str | None = None
    groups: Location | None = None
    label_pattern: str | None = None
    lineage: bool = False
    weights: Location | None = None
    id_column: str | None = None
    text_column: str | None = None
    state_columns: str | None = None
    case_column: str | None = None
    event_column: str | None = None
    time_column: str | None = None
    time_format: str | None = None
    covariates: Sequence[str] | None = None
    sheet: str | None = None
    lifecycle: str | None = None
    separator: str | None = None
    missing: Sequence[str] | None = None
    file_labels: bool = False
    per_file: bool = False
    chunk: int | None = None
    encoding: str = UTF8
    quotes: bool = True

    @property
    def is_event_log(self) -> bool:
        return self.event_column is not None


def composed(text: str) -> str:
    """One spelling for each accented letter, whichever the system that saved it prefers."""
    return unicodedata.normalize("NFC", text)


def unpadded(text: str) -> str:
    """Spaces around a single word, such as a protein, are padding. Around prose they are content."""
    word = text.strip()
    return word if word and not _SPACE.search(word) else text


def tidied(name: str) -> str:
    """An id, a label or a state without padding, and with no-break spaces as plain ones."""
    return name.replace("\N{NO-BREAK SPACE}", " ").strip()


def name_key(name: str) -> str:
    """What is compared of a column's name."""
    return " ".join(composed(name).casefold().replace("_", " ").split())


def matching(names: Sequence[str], wanted: str) -> list[int]:
    """Where `wanted` is among `names`: exactly, or else in another letter case or spacing."""
    exact = [at for at, name in enumerate(names) if name == wanted]
    key = name_key(wanted)
    return exact or [at for at, name in enumerate(names) if name_key(name) == key]


def label_by_pattern(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text)
    return (found and tidied(found[min(found.re.groups, 1)] or "")) or None
