"""Warnings of labels, states and events that may not be what was meant."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.data.label_sets import USUAL_SEPARATORS

_USUAL_MISSING = ("NA", "N/A", "NaN", "nan", "#N/A", "NULL")


def warn_of_lookalikes(names: Iterable[str], what: str) -> None:
    """Names that differ only in letter case, width or a final stop stay distinct, but may be typing slips."""
    seen: dict[str, str] = {}
    for name in sorted(names):
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        # Single letters of both cases are a common code.
        if len(key) > 1 and seen.setdefault(key, name) != name:
            log.warning("%r and %r are taken as different %s", seen[key], name, what)
            return


def warn_of_missing(names: Collection[str], what: str, missing: Sequence[str] | None) -> None:
    found = [name for name in _USUAL_MISSING if name in names]
    if found and missing is None:
        log.warning(
            "%r is taken as a %s; if it means that one is missing, give %s",
            found[0],
            what,
            option("missing", found[0]),
        )


def warn_of_joined(labels: set[str]) -> None:
    """A label such as "a|b" may be meant as two, if another label has one of its parts."""
    for mark in USUAL_SEPARATORS:
        parts_of = {label: {part.strip() for part in label.split(mark)} for label in labels}
        uses = Counter(part for parts in parts_of.values() for part in parts)
        joined = [
            label for label in labels if mark in label and any(uses[part] > 1 for part in parts_of[label])
        ]
        if joined:
            log.warning(
                "%r is read as one class, not as several labels; give %s to part it, or %s if it is a "
                "path of ranks",
                min(joined),
                option("label_separator", mark),
                option("lineage", True),
            )
            return
