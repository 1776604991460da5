"""The one place that settles what `alphabet=` means for some sequences."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Protocol, TypeGuard, cast, runtime_checkable

import numpy as np

from ctxtree._support.checks import check_choice, check_flag
from ctxtree._support.limits import MAX_ALPHABET
from ctxtree._support.types import AlphabetSetting, Sequences
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Alphabet, Encoded, Special, gathered
from ctxtree.data.event_lists import kind_of_lists
from ctxtree.data.kinds import GAPS, KINDS
from ctxtree.data.sequences import Items, Plain, gather
from ctxtree.data.spelling import all_spelled, character_counts, distinct_tokens
from ctxtree.errors import InputError, InputTypeError, LimitError

NAMES = ("auto", *(kind for kind in KINDS if kind != "list"))

# What "auto" goes by.
_GLANCED_TEXTS = 100  # spaces in many of the first texts settle it, so that most prose needs no counting
_MOST_REMARKS = 0.25  # the share of cells among molecules that may hold words, such as "not available"
_FEWEST_AMONG_REMARKS = (
    10  # letters in the usual molecule there, so that one-word texts are not taken for any
)
_MOLECULE_SHARE = 0.9  # of the characters are bases or residues, in DNA or proteins
_FEWEST_RESIDUES = 15  # kinds of residue that make a protein, unless the file's format says so


class AlphabetSettings(Protocol):
    """A kernel or a model, with the settings that choose its alphabet."""

    @property
    def alphabet(self) -> AlphabetSetting | Alphabet: ...

    @property
    def end(self) -> bool | str: ...


@runtime_checkable
class Fitted(Protocol):
    """A kernel or a model whose alphabet is settled."""

    @property
    def alphabet_(self) -> Alphabet: ...


def check_end(setting: object) -> bool | str:
    """True, False or "auto"."""
    if isinstance(setting, str) and setting == "auto":
        return setting
    return check_flag("end, unless 'auto',", setting)


def settle_end(setting: bool | str, parts: Sequence[Items | Encoded]) -> bool:
    """Whether the end of a sequence is a symbol. With "auto" the data say."""
    checked = check_end(setting)
    if isinstance(checked, bool):
        return checked
    return any(part.alphabet.end if isinstance(part, Encoded) else part.end for part in parts)


def settle_alphabet(
    setting: AlphabetSetting | Alphabet,
    parts: Sequence[Items | Encoded],
    end: bool | str,
    later: Callable[[], Iterable[Sequences]] = tuple,
) -> Alphabet:
    """One alphabet for several collections. Only if it must be learned is `later` asked for more of them."""
    end = settle_end(end, parts)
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
    X: Sequences, alphabet: AlphabetSetting | Alphabet = "auto", *, end: bool | str = False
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
    return settle_alphabet(estimator.alphabet, parts, settle_end(estimator.end, parts) or ended, later)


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
    return _likeliest_kind(sequences, molecular)


def _are_texts(sequences: Sequence[Plain]) -> TypeGuard[Sequence[str]]:
    return all(isinstance(sequence, str) for sequence in sequences)


def _are_spaced_texts(sequences: Sequence[Plain]) -> bool:
    return _are_texts(sequences) and any(" " in text.strip() for text in sequences)


def _likeliest_kind(sequences: Sequence[Plain], molecular: bool) -> str:
    kinds = {type(sequence) for sequence in sequences if len(sequence)}
    if len(kinds) > 1:
        names = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise InputTypeError(
            f"the sequences mix {names}: convert them to one type, or set {option('alphabet')}"
        )
    if kinds != {str}:
        return "bytes" if kinds == {bytes} else "tokens"
    texts = cast(Sequence[str], sequences)
    return _kind_of_molecules(texts, molecular) or kind_of_lists(texts) or "chars"


def _kind_of_molecules(texts: Sequence[str], molecular: bool) -> str | None:
    if 2 * sum(" " in text for text in texts[:_GLANCED_TEXTS]) > _GLANCED_TEXTS:
        return None
    unspaced = [text for text in texts if " " not in text]
    if len(unspaced) < len(texts):
        n_letters = sum(map(len, unspaced))
        are_few = len(texts) - len(unspaced) <= max(_MOST_REMARKS * len(texts), 1)
        are_short = 2 * n_letters > sum(map(len, texts))
        if not (are_few and are_short and n_letters >= _FEWEST_AMONG_REMARKS * len(unspaced)):
            return None
    seen: Counter[str] = Counter()
    for character, count in character_counts(unspaced).items():
        seen[character.upper()] += count
    if any(character.isspace() for character in seen):
        return None
    n_symbols = sum(count for character, count in seen.items() if character not in (*GAPS, "*"))
    enough = _MOLECULE_SHARE * max(1, n_symbols)
    if sum(seen[base] for base in "ACGTUN") >= enough:
        return "dna"
    residues = [seen[str(residue)] for residue in KINDS["protein"].symbols]
    varied = molecular or np.count_nonzero(residues) >= _FEWEST_RESIDUES
    return "protein" if sum(residues) >= enough and varied else None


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
        sequences = all_spelled(items, kind)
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
