"""The one place that settles what `alphabet=` means for some sequences."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, cast

import numpy as np

from ctxtree._support.checks import check_choice, check_flag
from ctxtree._support.limits import MAX_ALPHABET
from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Alphabet, Encoded, Special, gathered
from ctxtree.data.kinds import GAPS, KINDS
from ctxtree.data.sequences import Items, Plain, gather
from ctxtree.data.spelling import character_counts, distinct_tokens, spelled
from ctxtree.errors import InputError, InputTypeError, LimitError

NAMES = ("auto", *(kind for kind in KINDS if kind != "list"))
_LISTED_EVENTS = re.compile(r"\W{0,2}(?:(?:[A-Za-z]?\d+ ){2,}|(?:\w+['\"]?(?:[,;|>-] ?|->)['\"]?){3,})[^.]*")
_RESIDUES = re.compile(r"[A-Za-z*.-]{20,}")


def settle_alphabet(
    setting: Any, parts: Sequence[Items | Encoded], end: bool, later: Callable[[], Iterable[Any]] = tuple
) -> Alphabet:
    """One alphabet for several collections. Only if it must be learned is `later` asked for more of them."""
    if isinstance(setting, str):
        setting = next((part.alphabet for part in parts if isinstance(part, Encoded)), setting)
    if isinstance(setting, Alphabet):
        return setting if setting.end == end else replace(setting, end=end)
    if not isinstance(setting, str):
        return Alphabet("list", _listed(setting), end)
    kind = resolve_name(
        setting,
        [sequence for part in parts for sequence in gather(part).sequences],
        all(gather(part).molecular for part in parts),
    )
    return Alphabet(kind, KINDS[kind].symbols or _learn(chain(parts, later()), kind), end)


def fit_alphabet(X: Any, alphabet: Any = "auto", *, end: bool = False) -> Encoded:
    """Settle the alphabet on one collection, and encode it. The result carries the Alphabet."""
    X = gathered(X)
    return settle_alphabet(alphabet, [X], end).encode(X)


def alphabet_for(
    estimator: Any, parts: Sequence[Items | Encoded], later: Callable[[], Iterable[Any]] = tuple
) -> Alphabet:
    """A kernel's or a model's own if it is fitted, and otherwise one settled by its settings."""
    if hasattr(estimator, "alphabet_"):
        return cast(Alphabet, estimator.alphabet_)
    ended = any(isinstance(part, Encoded) and part.alphabet.end for part in parts)
    return settle_alphabet(estimator.alphabet, parts, check_flag("end", estimator.end) or ended, later)


def encode_for(estimator: Any, X: Any, Y: Any = None) -> tuple[Encoded, Encoded | None]:
    """One collection or two, in the alphabet of `alphabet_for`."""
    parts = [gathered(X)] if Y is None or Y is X else [gathered(X), gathered(Y, "Y")]
    rows, *columns = map(alphabet_for(estimator, parts).encode, parts)
    return rows, columns[0] if columns else None


def resolve_name(name: str, sequences: Sequence[Plain], molecular: bool = False) -> str:
    """The name itself, or what "auto" stands for on these sequences."""
    if name not in NAMES:
        check_choice("alphabet (a list of symbols, or a name)", name, NAMES)
    if (
        name == "tokens"
        and all(isinstance(own, str) for own in sequences)
        and any(" " in str(own).strip() for own in sequences)
    ):
        return "words"
    if name != "auto":
        return name
    if (kind := _likeliest_kind(sequences, molecular)) == "chars":
        _warn_of_characters(cast(Sequence[str], sequences))
    return kind


def _warn_of_characters(texts: Sequence[str]) -> None:
    """Where characters are probably not what was meant."""
    sample = [text[:500] for text in texts[:: 1 + len(texts) // 50]]
    if sum(map(bool, map(_LISTED_EVENTS.fullmatch, sample))) > len(sample) / 2:
        log.warning(
            "Sequences such as %r are read a character at a time; if they list events, give %s",
            sample[0][:30],
            option("separator"),
        )
    elif sum(map(bool, map(_RESIDUES.fullmatch, sample))) > len(sample) / 2 and (
        odd := next(
            (text for text in texts if not _RESIDUES.fullmatch(text) and re.search(r"[^A-Za-z*.-]", text)),
            None,
        )
    ):
        log.warning(
            "Most sequences look like DNA or proteins, but all are read as plain characters because of "
            "%r; remove it, or give %s",
            odd[:30],
            option("alphabet"),
        )


def _likeliest_kind(sequences: Sequence[Plain], molecular: bool) -> str:
    kinds = {type(sequence) for sequence in sequences if len(sequence)}
    if len(kinds) > 1:
        names = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise InputTypeError(
            f"the sequences mix {names}: convert them to one type, or set {option('alphabet')}"
        )
    if kinds != {str}:
        return "bytes" if kinds == {bytes} else "tokens"
    if any(" " in sequence for sequence in sequences[:9]):  # most text needs no counting
        return "chars"
    seen: Counter[str] = Counter()
    for character, count in character_counts(sequences).items():
        seen[character.upper()] += count
    if any(character.isspace() for character in seen):
        return "chars"
    enough = 0.9 * max(1, sum(count for character, count in seen.items() if character not in (*GAPS, "*")))
    if sum(seen[base] for base in "ACGTUN") >= enough:
        return "dna"
    residues = [seen[str(residue)] for residue in KINDS["protein"].symbols]
    return (
        "protein"
        if sum(residues) >= enough and np.count_nonzero(residues) >= (1 if molecular else 15)
        else "chars"
    )


def _listed(symbols: Any) -> tuple[Hashable, ...]:
    if isinstance(symbols, set | frozenset) or not isinstance(symbols, Iterable):
        raise InputTypeError(f"alphabet must be a name or a list of symbols, not {symbols!r:.60}")
    known = tuple(symbol.item() if isinstance(symbol, np.generic) else symbol for symbol in symbols)
    if not all(isinstance(symbol, Hashable) for symbol in known):
        raise InputTypeError("the symbols of an alphabet must be hashable")
    if repeated := [symbol for symbol, count in Counter(known).items() if count > 1]:
        raise InputError(f"alphabet lists {repeated[0]!r} more than once")
    if len(known) < 2:
        raise InputError(f"alphabet must list at least 2 symbols, not {len(known)}")
    return _within_limit(known)


def _learn(parts: Iterable[Any], kind: str) -> tuple[Hashable, ...]:
    found: set[Hashable] = set()
    for items in map(gather, parts):
        sequences = [spelled(items, index, kind) for index in range(len(items.sequences))]
        is_text = all(isinstance(sequence, str) for sequence in sequences)
        found.update(character_counts(sequences) if is_text else distinct_tokens(sequences, items))
    known = _within_limit(
        tuple(t.item() if isinstance(t, np.generic) else t for t in found - {Special.UNSEEN})
    )
    try:
        return tuple(sorted(known))  # type: ignore[type-var]
    except TypeError:
        return tuple(sorted(known, key=lambda token: (type(token).__name__, repr(token))))


def _within_limit(known: tuple[Hashable, ...]) -> tuple[Hashable, ...]:
    if len(known) > MAX_ALPHABET:
        raise LimitError(
            f"the alphabet has {len(known):,} symbols, past the limit of {MAX_ALPHABET:,}; "
            f"merge rare symbols, or use {option('alphabet', 'chars')}"
        )
    return known
