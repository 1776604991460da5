"""The one place that settles what `alphabet=` means for some sequences."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Protocol, TypeGuard, cast, runtime_checkable

import numpy as np

from ctxtree._support.checks import check_choice, check_flag
from ctxtree._support.limits import MAX_ALPHABET
from ctxtree._support.progress import log
from ctxtree._support.types import AlphabetSetting, Sequences
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Alphabet, Encoded, Special, gathered
from ctxtree.data.kinds import GAPS, KINDS
from ctxtree.data.sequences import Items, Plain, gather
from ctxtree.data.spelling import character_counts, distinct_tokens, spelled
from ctxtree.errors import InputError, InputTypeError, LimitError

NAMES = ("auto", *(kind for kind in KINDS if kind != "list"))
_LISTED_EVENTS = re.compile(r"\W{0,2}(?:(?:[A-Za-z]?\d+ ){2,}|(?:\w+['\"]?(?:[,;|>-] ?|->)['\"]?){3,})[^.]*")
_RESIDUES = re.compile(r"[A-Za-z*.-]{20,}")
_NOT_A_RESIDUE = re.compile(r"[^A-Za-z*.-]")

# What "auto" goes by.
_GLANCED_TEXTS = 9  # a space in one of the first texts settles it, so that most prose needs no counting
_MOLECULE_SHARE = 0.9  # of the characters are bases or residues, in DNA or proteins
_FEWEST_RESIDUES = 15  # kinds of residue that make a protein, unless the file's format says so
# A warning goes by the beginnings of some texts.
_SAMPLED_TEXTS = 50
_SAMPLED_CHARACTERS = 500


class AlphabetSettings(Protocol):
    """A kernel or a model, with the settings that choose its alphabet."""

    @property
    def alphabet(self) -> AlphabetSetting | Alphabet: ...

    @property
    def end(self) -> bool: ...


@runtime_checkable
class Fitted(Protocol):
    """A kernel or a model whose alphabet is settled."""

    @property
    def alphabet_(self) -> Alphabet: ...


def settle_alphabet(
    setting: AlphabetSetting | Alphabet,
    parts: Sequence[Items | Encoded],
    end: bool,
    later: Callable[[], Iterable[Sequences]] = tuple,
) -> Alphabet:
    """One alphabet for several collections. Only if it must be learned is `later` asked for more of them."""
    if isinstance(setting, str):
        setting = next((part.alphabet for part in parts if isinstance(part, Encoded)), setting)
    if isinstance(setting, Alphabet):
        return setting if setting.end == end else replace(setting, end=end)
    if not isinstance(setting, str):
        return Alphabet("list", _listed(setting), end)
    plain_parts = [gather(part) for part in parts]
    sequences = [sequence for part in plain_parts for sequence in part.sequences]
    kind = resolve_name(setting, sequences, all(part.molecular for part in plain_parts))
    return Alphabet(kind, KINDS[kind].symbols or _learn(chain(parts, later()), kind), end)


def fit_alphabet(
    X: Sequences, alphabet: AlphabetSetting | Alphabet = "auto", *, end: bool = False
) -> Encoded:
    """Settle the alphabet on one collection, and encode it. The result carries the Alphabet."""
    X = gathered(X)
    return settle_alphabet(alphabet, [X], end).encode(X)


def alphabet_for(
    estimator: AlphabetSettings | Fitted,
    parts: Sequence[Items | Encoded],
    later: Callable[[], Iterable[Sequences]] = tuple,
) -> Alphabet:
    """A kernel's or a model's own if it is fitted, and otherwise one settled by its settings."""
    if isinstance(estimator, Fitted):
        return estimator.alphabet_
    ended = any(isinstance(part, Encoded) and part.alphabet.end for part in parts)
    return settle_alphabet(estimator.alphabet, parts, check_flag("end", estimator.end) or ended, later)


def encode_for(
    estimator: AlphabetSettings | Fitted, X: Sequences, Y: Sequences = None
) -> tuple[Encoded, Encoded | None]:
    """One collection or two, in the alphabet of `alphabet_for`."""
    rows = gathered(X)
    if Y is None or Y is X:
        return alphabet_for(estimator, [rows]).encode(rows), None
    columns = gathered(Y, "Y")
    alphabet = alphabet_for(estimator, [rows, columns])
    return alphabet.encode(rows), alphabet.encode(columns)


def resolve_name(name: str, sequences: Sequence[Plain], molecular: bool = False) -> str:
    """The name itself, or what "auto" stands for on these sequences."""
    if name not in NAMES:
        check_choice("alphabet (a list of symbols, or a name)", name, NAMES)
    if name == "tokens" and _are_spaced_texts(sequences):
        return "words"
    if name != "auto":
        return name
    kind = _likeliest_kind(sequences, molecular)
    if kind == "chars":
        _warn_of_characters(cast(Sequence[str], sequences))
    return kind


def _are_texts(sequences: Sequence[Plain]) -> TypeGuard[Sequence[str]]:
    return all(isinstance(sequence, str) for sequence in sequences)


def _are_spaced_texts(sequences: Sequence[Plain]) -> bool:
    return _are_texts(sequences) and any(" " in text.strip() for text in sequences)


def _warn_of_characters(texts: Sequence[str]) -> None:
    """Where characters are probably not what was meant."""
    step = 1 + len(texts) // _SAMPLED_TEXTS
    sample = [text[:_SAMPLED_CHARACTERS] for text in texts[::step]]
    if _most_match(_LISTED_EVENTS, sample):
        log.warning(
            "Sequences such as %r are read a character at a time; if they list events, give %s",
            sample[0][:30],
            option("separator"),
        )
    elif _most_match(_RESIDUES, sample):
        odd = next(filter(_NOT_A_RESIDUE.search, texts), None)
        if odd is not None:
            log.warning(
                "Most sequences look like DNA or proteins, but all are read as plain characters because of "
                "%r; remove it, or give %s",
                odd[:30],
                option("alphabet"),
            )


def _most_match(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    return sum(1 for text in texts if pattern.fullmatch(text)) > len(texts) / 2


def _likeliest_kind(sequences: Sequence[Plain], molecular: bool) -> str:
    kinds = {type(sequence) for sequence in sequences if len(sequence)}
    if len(kinds) > 1:
        names = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise InputTypeError(
            f"the sequences mix {names}: convert them to one type, or set {option('alphabet')}"
        )
    if kinds != {str}:
        return "bytes" if kinds == {bytes} else "tokens"
    return _kind_of_texts(cast(Sequence[str], sequences), molecular)


def _kind_of_texts(texts: Sequence[str], molecular: bool) -> str:
    if any(" " in text for text in texts[:_GLANCED_TEXTS]):
        return "chars"
    seen: Counter[str] = Counter()
    for character, count in character_counts(texts).items():
        seen[character.upper()] += count
    if any(character.isspace() for character in seen):
        return "chars"
    n_symbols = sum(count for character, count in seen.items() if character not in (*GAPS, "*"))
    enough = _MOLECULE_SHARE * max(1, n_symbols)
    if sum(seen[base] for base in "ACGTUN") >= enough:
        return "dna"
    residues = [seen[str(residue)] for residue in KINDS["protein"].symbols]
    varied = molecular or np.count_nonzero(residues) >= _FEWEST_RESIDUES
    return "protein" if sum(residues) >= enough and varied else "chars"


def _listed(symbols: object) -> tuple[Hashable, ...]:
    if isinstance(symbols, set | frozenset) or not isinstance(symbols, Iterable):
        raise InputTypeError(f"alphabet must be a name or a list of symbols, not {symbols!r:.60}")
    known = _without_numpy_types(symbols)
    if not all(isinstance(symbol, Hashable) for symbol in known):
        raise InputTypeError("the symbols of an alphabet must be hashable")
    if repeated := [symbol for symbol, count in Counter(known).items() if count > 1]:
        raise InputError(f"alphabet lists {repeated[0]!r} more than once")
    if len(known) < 2:
        raise InputError(f"alphabet must list at least 2 symbols, not {len(known)}")
    return _within_limit(known)


def _learn(parts: Iterable[Sequences], kind: str) -> tuple[Hashable, ...]:
    found: set[Hashable] = set()
    for items in map(gather, parts):
        sequences = [spelled(items, index, kind) for index in range(len(items.sequences))]
        if _are_texts(sequences):
            found.update(character_counts(sequences))
        else:
            found.update(distinct_tokens(sequences, items))
    known = _within_limit(_without_numpy_types(found - {Special.UNSEEN}))
    try:
        return tuple(sorted(known))  # type: ignore[type-var]
    except TypeError:  # tokens of several types have no order, and any fixed one will do
        return tuple(sorted(known, key=lambda token: (type(token).__name__, repr(token))))


def _without_numpy_types(symbols: Iterable[Hashable]) -> tuple[Hashable, ...]:
    return tuple(symbol.item() if isinstance(symbol, np.generic) else symbol for symbol in symbols)


def _within_limit(known: tuple[Hashable, ...]) -> tuple[Hashable, ...]:
    if len(known) > MAX_ALPHABET:
        raise LimitError(
            f"the alphabet has {len(known):,} symbols, past the limit of {MAX_ALPHABET:,}; "
            f"merge rare symbols, or use {option('alphabet', 'chars')}"
        )
    return known
