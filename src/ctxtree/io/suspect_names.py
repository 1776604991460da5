"""Labels, states and events that are missing, may be missing, or are spelled in several ways."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ctxtree._support.progress import log
from ctxtree._support.types import Label
from ctxtree._support.wording import either, option
from ctxtree.data.dataset import Dataset
from ctxtree.data.label_names import AmbiguousLabel, DoubtfulLabel, doubt_about, respellings, spelling_key
from ctxtree.data.label_sets import USUAL_SEPARATORS, LabelSet, joining_mark, renamed
from ctxtree.data.open_values import OpenValue, closed
from ctxtree.io.settings import NO_SEPARATOR, ReadOptions

# What a spreadsheet shows in a cell that has no value.
_ERRORS_BY_PROGRAM = {
    "Excel": "#NULL! #DIV/0! #VALUE! #REF! #NAME? #NUM! #N/A #GETTING_DATA #SPILL! #CALC! #FIELD! #BLOCKED! "
    "#CONNECT! #BUSY! #UNKNOWN! #EXTERNAL! #PYTHON! #TIMEOUT!",
    "Excel in German": "#BEZUG! #WERT! #ZAHL! #NV",
    "Excel in French": "#VALEUR! #NOM? #NOMBRE! #NUL!",
    "Excel in Spanish": "#¡REF! #¡VALOR! #¡DIV/0! #¿NOMBRE? #¡NUM! #¡NULO! #N/D",
    "Excel in Italian or Portuguese": "#RIF! #VALORE! #NOME? #VALOR! #NÚM! #NULO!",
    "Excel in Dutch": "#VERW! #WAARDE! #NAAM? #GETAL! #DEEL/0! #N/B",
    "Excel in Russian": "#ССЫЛКА! #ЗНАЧ! #ИМЯ? #ЧИСЛО! #ДЕЛ/0! #Н/Д",
    "Google Sheets": "#ERROR!",
    "LibreOffice": " ".join(f"Err:{code}" for code in range(501, 541)),
}
SPREADSHEET_ERRORS = frozenset(" ".join(_ERRORS_BY_PROGRAM.values()).split())
# What programs and people write for a missing value. "none" and "Na" are only ever words.
_NOT_AVAILABLE = ("NA", "N/A", "n/a", "N/a", "N.A.", "n.a.", "#NA", "<NA>", "NaN", "nan", "NAN", "NaT")
_NULL = ("NULL", "null", "Null", "(null)", "<null>", "\\N", "None", "undefined")
_USUAL_MISSING = frozenset(_NOT_AVAILABLE + _NULL)
_MISSING_LABELS = _USUAL_MISSING | {"?"}  # as in ARFF. Among states it may be punctuation.
SUSPECT_LABELS = SPREADSHEET_ERRORS | _MISSING_LABELS

# Numbers may be quantities if more than so many are distinct, and most of them. Measurements that were
# rounded recur, so with decimals it is enough that there are many.
_MOST_NUMBERED_CLASSES = 5
_MOST_DECIMAL_CLASSES = 20


class LabelSettler:
    """Gives each class one spelling, in batch after batch. It refuses nothing, but marks what training must.

    Missing and doubtful labels were seen to as each record was read, by `stated_label`.
    """

    def __init__(self, options: ReadOptions) -> None:
        self._is_kind_given = options.lineage or options.label_separator is not None
        self._previous: list[Label] = []  # a last batch may be too small to show where its labels end
        self._spellings: dict[str, str] = {}  # those that earlier batches were given, by their key
        self._unnoted: Collection[str] = ()  # those of the latest batch, which may be the only one

    def settled(self, data: Dataset) -> Dataset:
        if data.labels is None:
            return data
        labels = data.labels
        if OpenValue in set(map(type, labels)):
            labels = closed(self._previous + labels)[len(self._previous) :]
        self._previous = data.labels
        counts: Counter[str] = Counter()
        is_kind_given = self._is_kind_given
        for label, count in Counter(labels).items():
            if isinstance(label, LabelSet):
                is_kind_given = True
                counts.update(dict.fromkeys(label, count))
            elif isinstance(label, str) and not isinstance(label, DoubtfulLabel):
                counts[label] += count
        problem = None if is_kind_given else _doubt_of_quantities(counts) or _doubt_of_joined(counts)
        if problem:
            changes: Mapping[str, str] = {name: AmbiguousLabel.of(name, problem) for name in counts}
        else:
            changes = self._respellings(counts)
        return replace(data, labels=renamed(labels, changes) if changes else labels)

    def _respellings(self, counts: Counter[str]) -> dict[str, str]:
        """A class keeps the spelling that it had in the first batch that held it."""
        self._spellings.update((spelling_key(name), name) for name in self._unnoted)
        keys = {name: spelling_key(name) for name in counts} if self._spellings else {}
        known = {name: self._spellings[key] for name, key in keys.items() if key in self._spellings}
        new = {name: count for name, count in counts.items() if name not in known}
        changes = merged_spellings(new, "label")
        self._unnoted = new.keys() - changes.keys()
        return changes | {name: usual for name, usual in known.items() if name != usual}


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
    if not label or label in SPREADSHEET_ERRORS or label in (missing or ()):
        return None
    return doubted(label) if missing is None else label


def doubted(name: str) -> str:
    return DoubtfulLabel(name) if name in _MISSING_LABELS else name


def _doubt_of_quantities(counts: Counter[str]) -> str | None:
    try:
        numbers = {float(name.replace("\N{MINUS SIGN}", "-").replace(",", ".")) for name in counts}
    except ValueError:
        return None
    seldom_recur = len(numbers) > max(counts.total() / 2, _MOST_NUMBERED_CLASSES)
    if not seldom_recur and (len(numbers) <= _MOST_DECIMAL_CLASSES or all(map(float.is_integer, numbers))):
        return None
    return (
        f"the labels are {len(numbers):,} different numbers among {counts.total():,}: "
        f"{either('use SequenceRegressor', 'give --regress')} to predict a quantity, or "
        f"{_to_keep()} to keep them as they are, as classes"
    )


def _doubt_of_joined(names: Collection[str]) -> str | None:
    mark = joining_mark(names) or _mark_after_whole_labels(names)
    if mark is None:
        return None
    return (
        f"the labels look like several joined by {mark!r}: give {option('label_separator', mark)} to "
        f"part them, or {_to_keep()} to keep them as they are, as {len(names):,} classes; or "
        f"{option('lineage', True)} if they are paths of ranks"
    )


def _mark_after_whole_labels(names: Collection[str]) -> str | None:
    """The separator, if most labels that have one hold another label, as "law|short" holds "law"."""
    for mark in USUAL_SEPARATORS:
        joined = [name.split(mark) for name in names if mark in name]
        n_holding = sum(any(part.strip() in names for part in parts) for parts in joined)
        if 2 * n_holding > len(joined):
            return mark
    return None


def _to_keep() -> str:
    return either("read with ", "") + option("label_separator", NO_SEPARATOR)
