"""Which spellings are one class, which labels have two readings, and which class means yes."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Self

from ctxtree._support.types import Label
from ctxtree._support.wording import option, some
from ctxtree.data.label_sets import LabelSet, renamed
from ctxtree.errors import InputError

_WHOLE_NUMBER = re.compile(r"\+?(-?[0-9]+)(?:\.0*)?")
_FINAL_STOP = re.compile(r"(?<=\w)\.$")
_DOUBLED_LETTERS = re.compile(r"(?:(.)\1)++")
_LONGEST_CODE = 2  # letters
_SHORT_WORDS = ("no", "ok", "ja", "si", "sí")  # the answers that people type in any case

_YES = re.compile(r"(?<![a-z])(pos(itive)?|yes|true|peak|bound|fg|foreground)s?(?![a-z])")
_NO = re.compile(
    r"(?<![a-z])(neg(ative)?|no[nt]?|false|unbound|bg|background|control|random|shuffled?)s?(?![a-z])|^0$"
)


class DoubtfulLabel(str):
    """A label that a file gave, such as NA, which may be a class or may mean that there is none.

    It serves as text anywhere. Only a job that learns from labels, or is judged by them, refuses it.
    """

    __slots__ = ()


class AmbiguousLabel(str):
    """One of a file's labels that may not be classes as they stand. Training refuses it, with its `problem`.

    A test does not, since the model's classes say what was meant.
    """

    problem: str

    @classmethod
    def of(cls, name: str, problem: str) -> Self:
        label = cls(name)
        label.problem = problem
        return label


def spelling_key(name: str) -> str:
    """The same for two spellings of one name: in letter case, width, spacing, a final stop or a final .0.

    >>> [spelling_key(name) for name in ("Spam", "1.0", "1.10", "A", "Aa")]
    ['spam', '1', '1.10', 'A', 'Aa']
    """
    name = " ".join(unicodedata.normalize("NFKC", name).split())
    if number := _WHOLE_NUMBER.fullmatch(name):
        return number[1]
    name = _FINAL_STOP.sub("", name)
    letters = "".join(filter(str.isalpha, name)).casefold()
    # Case is the whole meaning of a short code, such as Co and CO, and of a genotype such as AaBb.
    is_code = len(letters) <= _LONGEST_CODE and letters not in _SHORT_WORDS
    if is_code or _DOUBLED_LETTERS.fullmatch(letters):
        return name
    return name.casefold()


def respellings(counts: Mapping[str, int]) -> dict[str, str]:
    """For each name that has a commoner spelling, that spelling. A whole number takes its shortest.

    >>> respellings({"Spam": 1, "spam": 5, "1.0": 9, "1": 2, "A": 1, "a": 1})
    {'Spam': 'spam', '1.0': '1'}
    """
    spellings: dict[str, list[str]] = {}
    for name in counts:
        if not isinstance(name, DoubtfulLabel):
            spellings.setdefault(spelling_key(name), []).append(name)
    changes = {}
    for key, names in spellings.items():
        if len(names) > 1:
            names.sort(key=len if _WHOLE_NUMBER.fullmatch(key) else lambda name: -counts[name])
            changes.update(dict.fromkeys(names[1:], names[0]))
    return changes


def as_known(labels: list[Label], known: Iterable[Label]) -> list[Label]:
    """A test's labels, each spelled as the class of a trained model that it names."""
    classes = {str(label) for label in known}
    by_key: dict[str, list[str]] = {}
    for name in classes:
        by_key.setdefault(spelling_key(name), []).append(name)
    changes = {}
    for name in set(_names_in(labels)):
        candidates = by_key.get(spelling_key(name), [])
        if name in classes:
            changes[name] = str(name)
        elif not isinstance(name, DoubtfulLabel):
            changes[name] = candidates[0] if len(candidates) == 1 else str(name)
    return renamed(labels, changes)


def refuse_unsettled(labels: Iterable[Label]) -> None:
    """Refuse labels that a file left with two readings."""
    doubtful = set()
    for name in _names_in(labels):
        if isinstance(name, AmbiguousLabel):
            raise InputError(name.problem)
        if isinstance(name, DoubtfulLabel):
            doubtful.add(name)
    if doubtful:
        raise doubt_about(doubtful, "class", "to take it as no label")


def doubt_about(names: Collection[str], what: str, if_missing: str) -> InputError:
    listed = sorted(map(str, names))
    return InputError(
        f"{some(listed, len(listed))} may be a {what}, or may mean that one is missing: give "
        f"{option('missing', ','.join(listed))} {if_missing}, or {option('missing', '')} to keep it as a "
        f"{what}"
    )


def positive_of(classes: Sequence[Label]) -> int:
    """Of two classes, the number of the one whose name says yes, or else of the second."""
    first, second = (str(label).casefold() for label in classes)
    return 1 if _signs_of_yes(second, first) >= _signs_of_yes(first, second) else 0


def _signs_of_yes(name: str, other: str) -> tuple[bool, bool, bool]:
    """The surest first: a name that denies the other, as "nonpromoter" does, is not the positive one."""
    denies_other = re.fullmatch(rf"(no[nt]?|un)\W?_?{re.escape(other)}", name)
    return not denies_other, not _NO.search(name), bool(_YES.search(name))


def _names_in(labels: Iterable[Label]) -> Iterator[str]:
    for label in labels:
        if isinstance(label, str):
            yield label
        elif isinstance(label, LabelSet):
            yield from label
