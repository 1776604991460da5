"""Tidying and comparing ids, labels and the names of columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby

# The columns and keys that are used when no setting names one.
TEXT_NAMES = ("text", "sequence", "seq")
LINEAGE_NAMES = ("taxon", "taxonomy", "lineage", "tax")
RANK_NAMES = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
_SPACE = re.compile(r"\s")
_MANY_MARKS = re.compile(r"[^\x00-\xff\w]{32,}")  # no accent is a letter, and no language stacks so many


def label_names(lineage: bool) -> tuple[str, ...]:
    return ("label", *LINEAGE_NAMES) if lineage else ("label",)


def composed(text: str) -> str:
    """One spelling for each accented letter, whichever the system that saved it prefers."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MANY_MARKS.sub(_in_canonical_order, text))


def _in_canonical_order(run: re.Match[str]) -> str:
    """`normalize` would put the accents of one letter in this order itself, but in quadratic time."""
    parts = "".join(unicodedata.normalize("NFD", character) for character in run[0])
    stretches = groupby(parts, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(stretch, key=unicodedata.combining)) for _, stretch in stretches)


def unpadded(text: str) -> str:
    """Spaces around a single word, such as a protein, are padding. Around prose they are content."""
    word = text.strip()
    return word if word and not _SPACE.search(word) else text


def tidied(name: str) -> str:
    """An id, a label or a state without padding, and with no-break spaces as plain ones."""
    return name.replace("\N{NO-BREAK SPACE}", " ").strip()


def all_tidied(names: Iterable[str]) -> list[str]:
    """As `tidied` gives each, without a call for each."""
    stripped = list(map(str.strip, names))
    return list(map(tidied, stripped)) if "\N{NO-BREAK SPACE}" in "".join(stripped) else stripped


def first_word(text: str) -> str:
    words = text.split(None, 1)
    return words[0] if words else ""


def name_key(name: str) -> str:
    """What is compared of a column's name."""
    return " ".join(composed(name).casefold().replace("_", " ").split())


def matching(names: Sequence[str], wanted: str) -> list[int]:
    """Where `wanted` is among `names`: exactly, or else in another letter case or spacing."""
    exact = [at for at, name in enumerate(names) if name == wanted]
    key = name_key(wanted)
    return exact or [at for at, name in enumerate(names) if name_key(name) == key]


def label_by_pattern(pattern: str, text: str) -> str | None:
    """The pattern's first group, or its whole match if it has none."""
    found = re.search(pattern, text)
    if found is None:
        return None
    label = found[1] if found.re.groups else found[0]
    return tidied(label or "") or None
