"""Warnings of labels, states and events that may not be what was meant."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from ctxtree._support.progress import log
from ctxtree._support.wording import option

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


def warn_of_labels(labels: set[str], missing: Sequence[str] | None, lineage: bool) -> None:
    warn_of_lookalikes(labels, "labels")
    warn_of_missing(labels, "label", missing)
    if not lineage:
        _warn_of_joined(labels)


def _warn_of_joined(labels: set[str]) -> None:
    """A label such as "a|b" may be meant as two, if another label has one of its parts."""
    parts_of = {label: [part.strip() for part in re.split(r"[|,;]", label)] for label in sorted(labels)}
    uses = Counter(part for parts in parts_of.values() for part in set(parts))
    joined = [
        label for label, parts in parts_of.items() if len(parts) > 1 and any(uses[part] > 1 for part in parts)
    ]
    if joined:
        log.warning(
            "%r is taken as one class, not as several labels; if it is a path of ranks, give %s",
            joined[0],
            option("lineage", True),
        )
