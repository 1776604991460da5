"""Labels, states and events that are missing, may be missing, or are spelled in several ways."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ctxtree._support.progress import log
from ctxtree._support.types import Label
from ctxtree._support.wording import option
from ctxtree.data.dataset import Dataset
from ctxtree.data.label_names import DoubtfulLabel, doubt_about, respellings
from ctxtree.data.label_sets import USUAL_SEPARATORS, LabelSet, renamed

# What Excel, LibreOffice and Google Sheets show in a cell that has no value.
SPREADSHEET_ERRORS = frozenset(
    "#NULL! #DIV/0! #VALUE! #REF! #NAME? #NUM! #N/A #GETTING_DATA #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! "
    "#BUSY! #UNKNOWN! #EXTERNAL! #PYTHON! #TIMEOUT! #ERROR! "
    # Excel in German, French, Spanish, Italian, Portuguese, Dutch and Russian
    "#BEZUG! #WERT! #ZAHL! #NV #VALEUR! #NOM? #NOMBRE! #NUL! #¡REF! #¡VALOR! #¡DIV/0! #¿NOMBRE? #¡NUM! #¡NULO! "
    "#N/D #RIF! #VALORE! #NOME? #VALOR! #NÚM! #NULO! #VERW! #WAARDE! #NAAM? #GETAL! #DEEL/0! #N/B "
    "#ССЫЛКА! #ЗНАЧ! #ИМЯ? #ЧИСЛО! #ДЕЛ/0! #Н/Д".split()
) | {f"Err:{code}" for code in range(501, 541)}
# What programs and people write for a missing value. "none" and "Na" are only ever words.
_USUAL_MISSING = frozenset(
    [
        r"NA",
        r"N/A",
        r"n/a",
        r"N/a",
        r"N.A.",
        r"n.a.",
        r"#NA",
        r"<NA>",
        r"NaN",
        r"nan",
        r"NAN",
        r"NaT",
        r"NULL",
        r"null",
        r"Null",
        r"(null)",
        r"<null>",
        r"\N",
        r"None",
        r"undefined",
    ]
)
_MISSING_LABELS = _USUAL_MISSING | {"?"}  # as in ARFF. Among states it may be punctuation.
SUSPECT_LABELS = SPREADSHEET_ERRORS | _MISSING_LABELS


def settled_labels(data: Dataset) -> Dataset:
    """With one spelling for each class. `read` returns `settled_labels(data)`; it refuses nothing.

    Missing and doubtful labels were seen to as each record was read, by `stated_label`.
    """
    counts: Counter[str] = Counter()
    for label, count in Counter(data.labels or ()).items():
        for name in label if isinstance(label, LabelSet) else [label]:
            if isinstance(name, str):
                counts[name] += count
    changes = merged_spellings(counts, "label")
    if not changes or data.labels is None:
        return data
    return replace(data, labels=renamed(data.labels, changes))


def merged_spellings(counts: Mapping[str, int], what: str) -> dict[str, str]:
    """Maps each rarer spelling of a name to the commonest, with a note. Apply it with `.get(name, name)`.

    `counts` says how often each name occurs, and `what` is a word such as "label" or "state".
    """
    changes = respellings(counts)
    if changes:
        rarer, usual = next(iter(changes.items()))
        others = f", and so with {len(changes) - 1:,} more spellings" if len(changes) > 1 else ""
        log.info("The %s %r is read as %r%s", what, rarer, usual, others)
    return changes


def refuse_doubtful(names: Collection[str], what: str, missing: Sequence[str] | None) -> None:
    """Refuse states or events such as NA, unless `missing` was given, if only as ''.

    Call it with the distinct names and `options.missing`: `refuse_doubtful(seen, "state", options.missing)`.
    A cell in SPREADSHEET_ERRORS is best taken as a blank one beforehand; any that is left is refused too.
    """
    if missing is None and (found := (_USUAL_MISSING | SPREADSHEET_ERRORS).intersection(names)):
        raise doubt_about(found, what, "if it is missing")


def stated_label(label: Label, missing: Sequence[str] | None) -> Label:
    """A label from a cell or a field: None if it is surely missing, and a DoubtfulLabel if it may be."""
    if isinstance(label, float) and label != label:  # as pandas reads an empty cell
        return None
    if not isinstance(label, str):
        return label
    if label in SPREADSHEET_ERRORS or label in (missing or ()):
        return None
    if missing is None and label in _MISSING_LABELS:
        return DoubtfulLabel(label)
    return label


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
