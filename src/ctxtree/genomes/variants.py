"""How much each allele changes a classifier's log-odds."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ctxtree._support import progress
from ctxtree._support.types import FilePath, Label, Sequences
from ctxtree._support.wording import some
from ctxtree.data.alphabet import BREAK, Alphabet
from ctxtree.data.dataset import Dataset
from ctxtree.data.screening import Screen, Tally
from ctxtree.data.sequences import gather
from ctxtree.data.strangers import encoded_for_model, with_strangers
from ctxtree.errors import InputError, LimitError
from ctxtree.genomes.scanning import pieces_of
from ctxtree.genomes.windows import WindowScore
from ctxtree.io.source import Source, table_source
from ctxtree.io.vcf import Allele, contig_key, read_alleles

_LONGEST_SATURATED = 5000  # every substitution is scored, and listed
_BATCH = 4096
_JUDGED_LETTERS = 100_000  # of a reference sequence, to tell its kind
# In another assembly three REFs in four disagree. The rest agree by chance, so they cannot be scored either.
_MOST_DISAGREEING = 0.25

_NO_CONTIG = "on a sequence that the reference lacks"
_NO_PLACE = "at position 0"
_AMBIGUOUS = "at an ambiguous base"
_DISAGREES = "whose REF is not the reference's"
_OTHER_VERSION = "on a sequence where many REFs are not the reference's"
_NO_SEQUENCE = "whose ALT spells no sequence that can be scored"


class Effect(NamedTuple):
    """`effect` is `alt_score - ref_score`: predictions for `start` to `end`, counted from 1."""

    id: str
    effect: float
    sequence: str
    position: int
    ref: str
    alt: str
    start: int | None
    end: int | None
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
        Named tuples, in the order of the file, with `id` and `effect` first. An allele that cannot be
        scored, such as a symbolic one, has the effect NaN.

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
    if variants is not None:
        return _effects_of_file(score, table_source(variants, "utf-8"), X, reading)
    effects = []
    screen = Screen("No substitutions in")
    for name, pieces in pieces_of(X, reading):
        text = "".join(pieces)
        _, causes = with_strangers(alphabet, gather([text]))
        alleles = [] if causes else list(_substitutions(name, text, alphabet))
        if causes or alleles:
            screen.add_record(name, causes.get(0))
        else:
            screen.add_short([name])
        effects += _effects(score, text, alleles)
    screen.finish()
    return effects


def _effects_of_file(
    score: WindowScore, source: Source, X: Sequences, reading: Mapping[str, object] | None
) -> list[Effect]:
    """In the order of the file, whatever the order of the reference."""
    alphabet = score.predictor.alphabet
    alleles = list(read_alleles(source))
    on_contig = defaultdict(list)
    for allele in dict.fromkeys(alleles):
        on_contig[contig_key(allele.sequence)].append(allele)
    effects: dict[Allele, Effect] = {}
    faults: dict[Allele, str | None] = {}
    disagreements: dict[Allele, str] = {}
    names = []
    for name, pieces in pieces_of(X, reading):
        names.append(name)
        # If the reference has both 1 and chr1, an allele belongs to the one that it names.
        here = [
            one for one in on_contig.get(contig_key(name), ()) if one.sequence == name or one not in faults
        ]
        if not here:
            continue
        text = "".join(pieces)
        encoded_for_model(alphabet, Dataset([name], [text[:_JUDGED_LETTERS]]))
        found = {allele: _fault(allele, text, alphabet) for allele in here}
        disagreements |= {one: _disagreement(one, text) for one in here if found[one] == _DISAGREES}
        placed = [allele for allele in here if found[allele] is None]
        if _many_disagree(found):
            found |= dict.fromkeys(placed, _OTHER_VERSION)
        else:
            effects.update(zip(placed, _effects(score, text, placed), strict=True))
        faults |= found
    if alleles and not faults:
        first = alleles[0]
        raise source.error(
            first.line, f"the reference has no sequence {first.sequence!r}; it has {some(names)}"
        )
    if _many_disagree(faults):
        first = next(allele for allele in alleles if faults.get(allele) == _DISAGREES)
        raise source.error(first.line, f"{disagreements[first]}; is it another assembly?")
    return _with_unscored(alleles, effects, faults)


def _with_unscored(
    alleles: list[Allele], effects: dict[Allele, Effect], faults: dict[Allele, str | None]
) -> list[Effect]:
    """An effect for every allele, and one note that counts those that are NaN."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    result = []
    for allele in alleles:
        fault = faults.get(allele, _NO_CONTIG)
        if fault is None:
            effect = effects[allele]
        else:
            place = allele.sequence, allele.position, allele.ref, allele.alt
            effect = Effect(allele.id, math.nan, *place, None, None, math.nan, math.nan)
        if math.isnan(effect.effect):
            tallies[fault or _NO_SEQUENCE].add([allele.id])
        result.append(effect)
    if tallies:
        n_unscored = sum(tally.count for tally in tallies.values())
        causes = "; ".join(f"{tally.count:,} {fault} ({tally})" for fault, tally in tallies.items())
        progress.log.warning("NA for %s of %s alleles: %s", f"{n_unscored:,}", f"{len(alleles):,}", causes)
    return result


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


def _fault(allele: Allele, text: str, alphabet: Alphabet) -> str | None:
    """Why an allele has no place in this sequence, if it has none."""
    if allele.position == 0:
        return _NO_PLACE
    there = _at(allele, text)
    if not _is_spelled(allele.ref, alphabet) or (there and not _is_spelled(there, alphabet)):
        return _AMBIGUOUS
    agrees = there.upper().replace("U", "T") == allele.ref.upper().replace("U", "T")
    return None if agrees else _DISAGREES


def _at(allele: Allele, text: str) -> str:
    return text[allele.position - 1 : allele.position - 1 + len(allele.ref)]


def _is_spelled(letters: str, alphabet: Alphabet) -> bool:
    return bool(letters) and all(alphabet.code_of.get(letter, BREAK) >= 0 for letter in letters)


def _disagreement(allele: Allele, text: str) -> str:
    there = _at(allele, text)
    has = f"has {there!r} at {allele.position:,}" if there else f"ends at {len(text):,}"
    return f"REF is {allele.ref!r}, but {allele.sequence!r} {has}"


def _many_disagree(faults: Mapping[Allele, str | None]) -> bool:
    """Among the lines whose REF could be compared. One alone is a slip, unless there is no other."""
    compared = {one.line for one, fault in faults.items() if fault in (None, _DISAGREES, _OTHER_VERSION)}
    wrong = {one.line for one, fault in faults.items() if fault == _DISAGREES}
    return bool(wrong) and (wrong == compared or len(wrong) > max(_MOST_DISAGREEING * len(compared), 1))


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
        if _is_spelled(allele.alt, alphabet):
            texts.append(text[start:first] + allele.alt + text[first + len(allele.ref) : end])
        else:
            texts.append("")
    ids = [f"{allele.sequence}:{start}-{end}" for allele, start, end in spans for _ in range(2)]
    items, _ = alphabet.encode_with_strays(gather(Dataset(ids, texts)))
    scores = score(items).reshape(-1, 2).tolist()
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
