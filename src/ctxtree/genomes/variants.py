"""How much each allele changes a classifier's log-odds."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ctxtree._support import progress
from ctxtree._support.types import FilePath, Label, Sequences
from ctxtree._support.wording import some
from ctxtree.data.alphabet import Alphabet
from ctxtree.data.dataset import Dataset
from ctxtree.errors import InputError, LimitError
from ctxtree.genomes.scanning import pieces_of
from ctxtree.genomes.windows import WindowScore
from ctxtree.io.source import Source, table_source
from ctxtree.io.vcf import Allele, read_alleles

_LONGEST_SATURATED = 5000  # every substitution is scored, and listed
_BATCH = 4096


class Effect(NamedTuple):
    """`effect` is `alt_score - ref_score`: predictions for `start` to `end`, counted from 1."""

    id: str
    effect: float
    sequence: str
    position: int
    ref: str
    alt: str
    start: int
    end: int
    ref_score: float
    alt_score: float


def variant_effects(
    classifier: object,
    X: Sequences,
    variants: FilePath | None = None,
    *,
    label: Label = None,
    window: int | None = None,
    reading: Mapping[str, object] | None = None,
) -> list[Effect]:
    """Give each allele's change in log-odds, in a window that is centred on it.

    Parameters
    ----------
    classifier : SequenceClassifier or SequenceRegressor
        A fitted one, of DNA or proteins.
    X : collection of sequences, or path
        The reference. Of a file, one record is held at a time.
    variants : path, optional
        A VCF file. The default is every substitution, in sequences of up to 5000 symbols.
    label : label, optional
        The class to score, as for `scan`.
    window : int, optional
        The default is the usual length of the training items.
    reading : dict, optional
        Arguments of `read`, for a path.

    Returns
    -------
    list of Effect
        Named tuples, in the order of the file, with `id` and `effect` first. A symbolic allele has the effect
        NaN.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier, variant_effects
    >>> X, y = ["ACACACACAC", "CACACACAAC", "GGAGGAGGAG", "GAGGAGGAGG"], [0, 0, 1, 1]
    >>> effects = variant_effects(SequenceClassifier().fit(X, y), ["GGAGGCGGAG"])
    >>> max(effects, key=lambda allele: allele.effect).id
    '0:6:C>A'
    """
    score = WindowScore.of(classifier, label, window)
    alphabet = score.predictor.alphabet
    if not alphabet.traits.molecular:
        raise InputError(f"variants need a model of DNA or proteins, not of {alphabet.kind!r}")
    if variants is None:
        effects = []
        for name, pieces in pieces_of(X, reading):
            text = "".join(pieces)
            effects += _effects(score, text, list(_substitutions(name, text, alphabet)))
    else:
        effects = _effects_of_file(score, table_source(variants, "utf-8"), X, reading)
    if unscored := [allele.id for allele in effects if math.isnan(allele.effect)]:
        progress.log.warning(
            "These alleles spell no sequence that can be scored, and have no effect given: %s", some(unscored)
        )
    return effects


def _effects_of_file(
    score: WindowScore, source: Source, X: Sequences, reading: Mapping[str, object] | None
) -> list[Effect]:
    """In the order of the file, whatever the order of the reference."""
    alleles = list(read_alleles(source))
    waiting = defaultdict(list)
    for number, allele in enumerate(alleles):
        waiting[allele.sequence].append(number)
    effects: dict[int, Effect] = {}
    names = []
    for name, pieces in pieces_of(X, reading):
        names.append(name)
        if name in waiting:
            text = "".join(pieces)
            numbers = waiting.pop(name)
            for number in numbers:
                _check(alleles[number], text, source)
            effects.update(zip(numbers, _effects(score, text, [alleles[at] for at in numbers]), strict=True))
    if waiting:
        first = alleles[min(numbers[0] for numbers in waiting.values())]
        raise source.error(
            first.line, f"the reference has no sequence {first.sequence!r}; it has {some(names)}"
        )
    return [effects[number] for number in range(len(alleles))]


def _substitutions(name: str, text: str, alphabet: Alphabet) -> Iterator[Allele]:
    if len(text) > _LONGEST_SATURATED:
        raise LimitError(
            f"record {name!r} has {len(text):,} symbols, past the limit of {_LONGEST_SATURATED:,} for "
            "every substitution; cut out a stretch"
        )
    for position, ref in enumerate(text.upper(), 1):
        ref_code = alphabet.code_of.get(ref, -1)
        for code, alt in enumerate(alphabet.known):
            if ref_code >= 0 and code != ref_code:
                yield Allele(f"{name}:{position}:{ref}>{alt}", name, position, ref, str(alt))


def _check(allele: Allele, text: str, source: Source) -> None:
    there = text[allele.position - 1 : allele.position - 1 + len(allele.ref)]
    if there.upper().replace("U", "T") != allele.ref.upper().replace("U", "T"):
        has = f"has {there!r} at {allele.position:,}" if there else f"ends at {len(text):,}"
        raise source.error(
            allele.line, f"REF is {allele.ref!r}, but {allele.sequence!r} {has}; is it another assembly?"
        )


def _effects(score: WindowScore, text: str, alleles: list[Allele]) -> list[Effect]:
    batches = (alleles[first : first + _BATCH] for first in range(0, len(alleles), _BATCH))
    return [effect for batch in batches for effect in _effects_of_batch(score, text, batch)]


def _effects_of_batch(score: WindowScore, text: str, alleles: Iterable[Allele]) -> Iterator[Effect]:
    """Both alleles get the same flanks."""
    alphabet = score.predictor.alphabet
    spans = []
    texts = []
    for allele in alleles:
        first = allele.position - 1
        width = max(score.window, len(allele.ref) + score.window // 2)
        start = max(min(first - (width - len(allele.ref)) // 2, len(text) - width), 0)
        end = min(start + width, len(text))
        spans.append((allele, start + 1, end))
        texts.append(text[start:end])
        if allele.alt.isalpha() and all(symbol in alphabet.code_of for symbol in allele.alt):
            texts.append(text[start:first] + allele.alt + text[first + len(allele.ref) : end])
        else:
            texts.append("")
    ids = [f"{allele.sequence}:{start}-{end}" for allele, start, end in spans for _ in range(2)]
    scores = score(alphabet.encode(Dataset(ids, texts))).reshape(-1, 2).tolist()
    for (allele, start, end), (ref, alt) in zip(spans, scores, strict=True):
        yield Effect(
            allele.id,
            alt - ref,
            allele.sequence,
            allele.position,
            allele.ref,
            allele.alt,
            start,
            end,
            ref,
            alt,
        )
