"""Warnings of labels, states and events that may not be what was meant."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from ctxtree._support.progress import log
from ctxtree._support.wording import option


def warn_of_lookalikes(names: Iterable[str], what: str) -> None:
    """Names that differ only in letter case, width or a final stop stay distinct, but may be typing slips."""
    seen: dict[str, str] = {}
    for name in sorted(names):
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        # Single letters of both cases are a common code.
        if len(key) > 1 and seen.setdefault(key, name) != name:
            log.warning("%r and %r are taken as different %s", seen[key], name, what)
            return


def warn_of_missing(names: Collection[str], what: str, missing: Any) -> None:
    if missing is None and (
        found := [own for own in ("NA", "N/A", "NaN", "nan", "#N/A", "NULL") if own in names]
    ):
        log.warning(
            "%r is taken as a %s; if it means that one is missing, give %s",
            found[0],
            what,
            option("missing", found[0]),
        )


def warn_of_labels(labels: set[str], missing: Any, lineage: bool) -> None:
    warn_of_lookalikes(labels, "labels")
    warn_of_missing(labels, "label", missing)
    parts = {label: [own.strip() for own in re.split(r"[|,;]", label)] for label in sorted(labels)}
    uses = Counter(part for own in parts.values() for part in set(own))
    if not lineage and (
        joined := [
            label for label, own in parts.items() if len(own) > 1 and any(uses[part] > 1 for part in own)
        ]
    ):
        log.warning(
            "%r is taken as one class, not as several labels; if it is a path of ranks, give %s",
            joined[0],
            option("lineage", True),
        )
