"""From cells, fields and lists to the set of each record's labels."""

from collections.abc import Iterable
from functools import lru_cache

from ctxtree._support.types import Label
from ctxtree.data.label_sets import LabelSet
from ctxtree.io.names import tidied
from ctxtree.io.records import LIST_MARK
from ctxtree.io.settings import ReadOptions
from ctxtree.io.suspect_names import SPREADSHEET_ERRORS, doubted


def parted(label: Label, options: ReadOptions) -> Label:
    """A LabelSet for a list, or for any label if there is a separator. Otherwise the label as it is."""
    if label is None:
        return None
    if isinstance(label, str):
        if label.startswith(LIST_MARK):  # a list in Parquet
            return _set_of(label.split(LIST_MARK), options)
        if options.parts_labels_at is None:
            return label
        if label in SPREADSHEET_ERRORS:  # which may have the separator in it
            return _set_of([label], options)
        return _set_of(label.split(options.parts_labels_at), options)
    if isinstance(label, Iterable) and not isinstance(label, bytes):
        return _set_of(map(str, label), options)
    if options.parts_labels_at is None:
        return label
    is_blank = isinstance(label, float) and label != label  # as pandas reads an empty cell
    return _set_of([] if is_blank else [str(label)], options)


def united(labels: Iterable[Label], options: ReadOptions) -> LabelSet:
    """All the labels of several records."""
    return _set_of((name for label in labels for name in _names_in(label)), options)


def of_one_kind(labels: list[Label], options: ReadOptions) -> list[Label]:
    """Every record gets a set, or none does. Lists that all hold one label are ordinary labels."""
    if LabelSet not in set(map(type, labels)):
        return labels
    sizes = {len(label) for label in labels if isinstance(label, LabelSet)}
    if sizes == {1} and options.parts_labels_at is None:
        return [None if _is_broken(label) else _only(label) for label in labels]
    # A record that a table of labels leaves out was not judged to have none.
    keeps_gaps = options.labels is not None
    return [
        None if (label is None and keeps_gaps) or _is_broken(label) else united([label], options)
        for label in labels
    ]


def _is_broken(label: Label) -> bool:
    """A spreadsheet's error leaves a record's labels unknown, whereas a blank says that it has none."""
    return isinstance(label, LabelSet) and not label.isdisjoint(SPREADSHEET_ERRORS)


def _only(label: Label) -> Label:
    return min(label) if isinstance(label, LabelSet) else label


def _names_in(label: Label) -> Iterable[str]:
    if isinstance(label, LabelSet):
        return label
    return [] if label is None else [str(label)]


def _set_of(names: Iterable[str], options: ReadOptions) -> LabelSet:
    kept = frozenset(filter(None, map(tidied, names))).difference(options.missing or ())
    return _shared(kept, options.parts_labels_at, options.missing is None)


@lru_cache(maxsize=4096)
def _shared(names: frozenset[str], separator: str | None, doubts_missing: bool) -> LabelSet:
    """A set takes hundreds of bytes, and most records have one of a few."""
    return LabelSet(map(doubted, names) if doubts_missing else names, separator)
