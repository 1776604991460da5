"""How much each allele changes a classifier's log-odds."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ctxtree._support import progress
from ctxtree._support.wording import some
from ctxtree.data.alphabet import Alphabet
from ctxtree.data.dataset import Dataset
from ctxtree.errors import InputError, LimitError
from ctxtree.genomes.scanning import WindowScore, pieces_of
from ctxtree.io.source import table_source
from ctxtree.io.vcf import Allele, read_alleles

_LONGEST_SATURATED = 5000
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
    classifier: Any,
    X: Any,
    variants: str | os.PathLike[str] | None = None,
    *,
    label: Any = None,
    window: int | None = None,
    reading: Mapping[str, Any] | None = None,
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
    >>> max(effects, key=lambda own: own.effect).id
    '0:6:C>A'
    """
    score = WindowScore.of(classifier, label, window)
    if not (alphabet := score.model.alphabet_).traits.molecular:
        raise InputError(f"variants need a model of DNA or proteins, not of {alphabet.kind!r}")
    source, waiting = None if variants is None else table_source(variants, "utf-8"), defaultdict(list)
    for number, allele in enumerate(read_alleles(source) if source else ()):
        waiting[allele.sequence].append((number, allele))
    found: list[tuple[int, Effect]] = []
    names = []
    for name, pieces in pieces_of(X, reading):
        names.append(name)
        if source is None or name in waiting:
            text = "".join(pieces)
            numbered = (
                waiting.pop(name)
                if source
                else list(enumerate(_substitutions(name, text, alphabet), len(found)))
            )
            for _, allele in numbered if source else ():
                _check(allele, text, source)
            for at in range(0, len(numbered), _BATCH):
                numbers, alleles = zip(*numbered[at : at + _BATCH], strict=True)
                found += zip(numbers, _effects(score, text, alleles), strict=True)
    if source and waiting:
        first = min(own[0] for own in waiting.values())[1]
        raise source.error(
            first.line, f"the reference has no sequence {first.sequence!r}; it has {some(names)}"
        )
    effects = [effect for _, effect in sorted(found)]
    if unscored := [own.id for own in effects if math.isnan(own.effect)]:
        progress.log.warning(
            "These alleles spell no sequence that can be scored, and have no effect given: %s", some(unscored)
        )
    return effects


def _substitutions(name: str, text: str, alphabet: Alphabet) -> Iterator[Allele]:
    if len(text) > _LONGEST_SATURATED:
        raise LimitError(
            f"record {name!r} has {len(text):,} symbols, past the limit of {_LONGEST_SATURATED:,} for "
            "every substitution; cut out a stretch"
        )
    for position, ref in enumerate(text.upper(), 1):
        for code, alt in enumerate(alphabet.known):
            if 0 <= alphabet.code_of.get(ref, -1) != code:
                yield Allele(f"{name}:{position}:{ref}>{alt}", name, position, ref, str(alt))


def _check(allele: Allele, text: str, source: Any) -> None:
    there = text[allele.position - 1 : allele.position - 1 + len(allele.ref)]
    if there.upper().replace("U", "T") != allele.ref.upper().replace("U", "T"):
        has = f"has {there!r} at {allele.position:,}" if there else f"ends at {len(text):,}"
        raise source.error(
            allele.line, f"REF is {allele.ref!r}, but {allele.sequence!r} {has}; is it another assembly?"
        )


def _effects(score: WindowScore, text: str, alleles: Iterable[Allele]) -> Iterator[Effect]:
    """Both alleles get the same flanks."""
    spans, texts, known = [], [], score.model.alphabet_.code_of
    for own in alleles:
        first, stop = own.position - 1, own.position - 1 + len(own.ref)
        width = max(score.window, len(own.ref) + score.window // 2)
        start = max(min(first - (width - len(own.ref)) // 2, len(text) - width), 0)
        spans.append((own, start + 1, end := min(start + width, len(text))))
        is_spelled = own.alt.isalpha() and all(symbol in known for symbol in own.alt)
        texts += [text[start:end], (text[start:first] + own.alt + text[stop:end]) * is_spelled]
    ids = [f"{own.sequence}:{start}-{end}" for own, start, end in spans for _ in range(2)]
    scores = score(score.model.alphabet_.encode(Dataset(ids, texts))).reshape(-1, 2).tolist()
    for (own, start, end), (ref, alt) in zip(spans, scores, strict=True):
        yield Effect(own.id, alt - ref, own.sequence, own.position, own.ref, own.alt, start, end, ref, alt)
