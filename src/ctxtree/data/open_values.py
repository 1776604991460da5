"""Where a label ends, if it is a header's last field and more words follow it.

`species=Homo sapiens` and `label=spam seen on Monday` look alike. All the headers together tell them apart.
"""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache

from ctxtree._support.types import Label
from ctxtree._support.wording import option
from ctxtree.data.label_names import AmbiguousLabel

_ORGANISM_FIELDS = ("species", "organism", "org", "taxon", "host", "scientific_name", "organism_name")
_BINOMIAL = re.compile(r"[A-Z][a-z]*+\.? [a-z]{2,}+\.?")
_FEWEST_TO_TELL = 6  # among fewer records, names that never recur may still be classes


class OpenValue(str):
    """A label as far as its own header tells, with its `field` and the `whole` text after the = sign."""

    __slots__ = ("field", "whole")
    field: str
    whole: str


def open_value(field: str, whole: str) -> OpenValue:
    value = OpenValue(whole if _is_organism(field, whole) else whole.split(None, 1)[0].rstrip(","))
    value.field = field
    value.whole = whole
    return value


def closed(labels: list[Label]) -> list[Label]:
    """With each OpenValue ended where the others show that it ends."""
    values = [label for label in labels if isinstance(label, OpenValue)]
    if not values:
        return labels
    field = values[0].field
    counts = Counter(label.whole if isinstance(label, OpenValue) else label for label in labels if label)
    ended = _ended(field, {value.whole for value in values}, counts)
    return [ended[label.whole] if isinstance(label, OpenValue) else label for label in labels]


def _ended(field: str, wholes: Collection[str], counts: Counter[str]) -> dict[str, str]:
    """The label for each of the open values. `counts` has the other labels too."""
    n_records = counts.total()
    seldom_recur = n_records >= _FEWEST_TO_TELL and 2 * len(counts) > n_records

    @cache
    def cut(n_words: int) -> dict[str, str]:
        return {whole: " ".join(whole.split(None, n_words)[:n_words]).rstrip(",") for whole in wholes}

    def are_described_after(n_words: int) -> bool:
        return seldom_recur and 2 * len(set(cut(n_words).values())) <= len(wholes)

    as_written = {whole: whole for whole in wholes}
    if all(_is_organism(field, whole) for whole in wholes):
        return cut(2) if are_described_after(2) else as_written
    # What follows several different first words describes the record, and is no part of their names.
    endings = Counter(whole.split(None, 1)[1] for whole in wholes)
    if 2 * sum(uses > 1 for uses in endings.values()) > len(endings):
        return cut(1)
    if all(map(_BINOMIAL.fullmatch, wholes)):
        return as_written
    if are_described_after(1):
        return cut(1)
    first_words = Counter(label.split(" ")[0] for label in counts)
    clashing = sorted(whole for whole in wholes if first_words[whole.split(" ")[0]] > 1)
    if not clashing:  # then either reading gives the same classes
        return as_written if 2 * len(counts) <= n_records else cut(1)
    one_word = option("label_pattern", re.escape(field) + r"=(\S+)")
    to_the_end = option("label_pattern", re.escape(field) + "=(.+)")
    problem = (
        f"the label in {field + '=' + clashing[0]!r} may be one word or all of them: in place of "
        f"{option('label_field')}, give {one_word} for one word, or {to_the_end} for all"
    )
    return {whole: AmbiguousLabel.of(word, problem) for whole, word in cut(1).items()}


def _is_organism(field: str, text: str) -> bool:
    return field.lower() in _ORGANISM_FIELDS and bool(_BINOMIAL.match(text))
