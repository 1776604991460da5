"""Which spellings are one class, and which labels may stand for no label."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping

from ctxtree._support.types import Label
from ctxtree._support.wording import option, some
from ctxtree.errors import InputError

_WHOLE_NUMBER = re.compile(r"\+?(-?[0-9]+)(?:\.0*)?")
_FINAL_STOP = re.compile(r"(?<=\w)\.$")
_DOUBLED_LETTERS = re.compile(r"(?:(.)\1)++")


class DoubtfulLabel(str):
    """A label that a file gave, such as NA, which may be a class or may mean that there is none.

    It serves as text anywhere. Only a job that learns from labels, or is judged by them, refuses it.
    """

    __slots__ = ()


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
    # Case is the whole meaning of a code of one letter, and of a genotype such as Aa or AaBb.
    if len(letters) < 2 or _DOUBLED_LETTERS.fullmatch(letters):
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


def as_known(names: Iterable[Label], known: Iterable[Label]) -> dict[Label, Label]:
    """For each name, the class of a trained model that it spells, if there is just one. Files give text."""
    by_text = {str(label): label for label in known}
    by_key: dict[str, list[Label]] = {}
    for text, label in by_text.items():
        by_key.setdefault(spelling_key(text), []).append(label)
    found = {}
    for name in names:
        if str(name) in by_text:
            found[name] = by_text[str(name)]
        elif not isinstance(name, DoubtfulLabel):
            candidates = by_key.get(spelling_key(str(name)), [])
            if len(candidates) == 1:
                found[name] = candidates[0]
    return found


def refuse_doubtful_labels(labels: Iterable[Label]) -> None:
    if doubtful := {label for label in labels if isinstance(label, DoubtfulLabel)}:
        raise doubt_about(doubtful, "class", "to leave such records out")


def doubt_about(names: Collection[str], what: str, if_missing: str) -> InputError:
    listed = sorted(map(str, names))
    return InputError(
        f"{some(listed, len(listed))} may be a {what}, or may mean that one is missing: give "
        f"{option('missing', ','.join(listed))} {if_missing}, or {option('missing', '')} to keep it as a {what}"
    )
