"""Symbols to codes and back, and what happens to unknown ones."""

import enum
import string
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from ctxtree.arrays import Array, Codes, Indices, bounds_of
from ctxtree.checks import check_choice
from ctxtree.encoded import BREAK, GAP, Encoded
from ctxtree.errors import InputError, InputTypeError, LimitError
from ctxtree.limits import MAX_ALPHABET
from ctxtree.sequences import Items, Plain, gather
from ctxtree.state import State, expect

_REFUSED = -3
_GAPS = "-."
_FIXED: dict[str, tuple[Hashable, ...]] = {
    "dna": tuple("ACGT"),
    "protein": tuple("ACDEFGHIKLMNPQRSTVWY"),
    "letters": (*string.ascii_lowercase, " "),
    "bytes": tuple(range(256)),
}
_AMBIGUOUS = {"dna": "NRYSWKMBDHVX", "protein": "XBZJUO"}
LEARNED = ("chars", "words", "tokens")
NAMES = ("auto", *_FIXED, *LEARNED)


class Special(enum.Enum):
    """Symbols that no user's token can equal."""

    UNSEEN = "<unseen>"
    END = "<end>"
    START = "<start>"

    def __repr__(self) -> str:
        return self.value

    __str__ = __repr__


@dataclass(frozen=True)
class Alphabet:
    """The symbols that a model predicts, in the order of its probability columns.

    `kind` is an alphabet's name, or "list". `known` are the ordinary symbols. After them come the
    stand-in for unseen symbols, if the alphabet was learned, and the end symbol, if asked for.
    """

    kind: str
    known: tuple[Hashable, ...]
    end: bool = False

    @cached_property
    def symbols(self) -> tuple[Hashable, ...]:
        return self.known + (Special.UNSEEN,) * (self.kind in LEARNED) + (Special.END,) * self.end

    def __len__(self) -> int:
        return len(self.symbols)

    def __repr__(self) -> str:
        return f"<Alphabet {self.kind!r} of {len(self)} symbols>"

    @property
    def n_context_symbols(self) -> int:
        """How many symbols can precede another: all but the end symbol."""
        return len(self) - self.end

    @property
    def marker(self) -> int:
        """The code that pads a context before the start of a sequence. It is never predicted."""
        return len(self)

    def encode(self, X: Any, argument: str = "X") -> Encoded:
        """Any accepted collection as codes."""
        if isinstance(X, Encoded):
            if (X.alphabet.kind, X.alphabet.known) != (self.kind, self.known):
                raise InputError(f"{argument} was encoded with another alphabet")
            return replace(X, alphabet=self)
        items = gather(X, argument)
        sequences = [spelled(items, index, self.kind) for index in range(len(items.sequences))]
        bounds = bounds_of([len(sequence) for sequence in sequences])
        codes = self._look_up(sequences, items)
        if self.kind in _AMBIGUOUS:
            _drop_final_stops(sequences, codes, bounds)
        if len(codes) and codes.min() == _REFUSED:
            raise self._refusal(items, sequences, bounds, int(codes.argmin()))
        return Encoded(self, codes, bounds, items.item_bounds, items.ids, items.argument)

    def decode(self, codes: Iterable[int]) -> tuple[Hashable, ...]:
        """The symbols of these codes, the start marker included."""
        symbols, marker = self.symbols, self.marker
        return tuple(Special.START if code == marker else symbols[code] for code in codes)

    def join(self, symbols: Sequence[Hashable]) -> Plain:
        """Symbols as the kind of sequence that this alphabet reads: a str, bytes or a list."""
        if self.kind == "bytes":
            return bytes(symbols)  # type: ignore[arg-type]
        if self.kind == "words":
            return " ".join(map(str, symbols))
        if self.kind != "tokens" and all(map(_is_character, self.known)):
            return "".join(s if isinstance(s, str) else "\N{REPLACEMENT CHARACTER}" for s in symbols)
        return list(symbols)

    @cached_property
    def _other(self) -> int:
        """The code of a symbol that is not known."""
        if self.kind in LEARNED:
            return len(self.known)
        return self.known.index(" ") if self.kind == "letters" else _REFUSED

    @cached_property
    def code_of(self) -> dict[Hashable, int]:
        """The code of each token that has one of its own."""
        codes = {symbol: code for code, symbol in enumerate(self.symbols) if symbol is not Special.END}
        if self.kind in _AMBIGUOUS:
            codes |= dict.fromkeys(_AMBIGUOUS[self.kind], BREAK) | dict.fromkeys(_GAPS, GAP)
        if self.kind == "dna":
            codes["U"] = codes["T"]
        if self.kind in (*_AMBIGUOUS, "letters"):
            codes |= {str(symbol).swapcase(): code for symbol, code in codes.items()}
        return codes

    @cached_property
    def _code_of_point(self) -> Codes:
        """Codes by Unicode code point. The last entry serves every later point."""
        points = {ord(str(token)): code for token, code in self.code_of.items() if _is_character(token)}
        table = np.full(max(255, *points, 0) + 2, self._other, np.int32)
        table[list(points)] = list(points.values())
        return table

    def _look_up(self, sequences: list[Any], items: Items) -> Codes:
        kinds = set(map(type, sequences))
        if kinds <= {str}:
            points = _code_points("".join(sequences))
            table = self._code_of_point
            codes = np.empty(len(points), np.int32)
            for piece, room in zip(_pieces(points), _pieces(codes), strict=True):
                table.take(piece, mode="clip", out=room)
            return codes
        if kinds == {bytes}:
            table = np.array([self.code_of.get(byte, self._other) for byte in range(256)], np.int32)
            return table[np.frombuffer(b"".join(sequences), np.uint8)]
        lookup = {token: self.code_of.get(token, self._other) for token in _tokens(sequences, items)}
        return np.fromiter(map(lookup.__getitem__, chain.from_iterable(sequences)), np.int32)

    def _refusal(self, items: Items, sequences: list[Plain], bounds: Indices, where: int) -> InputError:
        index = int(np.searchsorted(bounds, where, side="right")) - 1
        position = where - bounds[index]
        alphabet = "the given alphabet" if self.kind == "list" else f"the {self.kind!r} alphabet"
        return InputError(
            f"{items.name_of_sequence(index)} has {sequences[index][position]!r} at position {position + 1}, "
            f"which is not in {alphabet}; correct it, or choose another with alphabet= (--alphabet)"
        )

    def _state(self) -> State:
        return {"kind": self.kind, "known": self.known, "end": self.end}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        kind, known, end = state["kind"], tuple(state["known"]), state["end"]
        valid = kind in (*LEARNED, "list") or _FIXED.get(kind) == known
        expect(valid and len(set(known)) == len(known) and isinstance(end, bool), "its alphabet is invalid")
        return cls(kind, known, end)


def fit_alphabet(X: Any, alphabet: Any = "auto", *, end: bool = False) -> Encoded:
    """Settle what `alphabet=` means for this collection, and encode it. The result carries the Alphabet."""
    if isinstance(X, Encoded) and isinstance(alphabet, str):
        alphabet = X.alphabet
    if isinstance(alphabet, Alphabet):
        return (alphabet if alphabet.end == end else replace(alphabet, end=end)).encode(X)
    if not isinstance(alphabet, str):
        return Alphabet("list", _listed(alphabet), end).encode(X)
    items = gather(X)
    kind = resolve_name(alphabet, items.sequences)
    return Alphabet(kind, _FIXED[kind] if kind in _FIXED else _learn(items, kind), end).encode(items)


def resolve_name(name: str, sequences: Sequence[Plain]) -> str:
    """The name itself, or what "auto" stands for on these sequences."""
    if name not in NAMES:
        check_choice("alphabet (a list of symbols, or a name)", name, NAMES)
    if name != "auto":
        return name
    kinds = {type(sequence) for sequence in sequences if len(sequence)}
    if len(kinds) > 1:
        names = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise InputTypeError(f"the sequences mix {names}: convert them to one type, or set alphabet=")
    if kinds != {str}:
        return "bytes" if kinds == {bytes} else "tokens"
    if any(" " in sequence for sequence in sequences[:9]):  # most text needs no counting
        return "chars"
    seen: Counter[str] = Counter()
    for character, count in _character_counts(sequences).items():
        seen[character.upper()] += count
    if any(character.isspace() for character in seen):
        return "chars"
    enough = 0.9 * max(1, sum(count for character, count in seen.items() if character not in (*_GAPS, "*")))
    if sum(seen[base] for base in "ACGTUN") >= enough:
        return "dna"
    residues = [seen[str(residue)] for residue in _FIXED["protein"]]
    return "protein" if sum(residues) >= enough and np.count_nonzero(residues) >= 15 else "chars"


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


def _learn(items: Items, kind: str) -> tuple[Hashable, ...]:
    sequences = [spelled(items, index, kind) for index in range(len(items.sequences))]
    found: Iterable[Any]
    if all(isinstance(sequence, str) for sequence in sequences):
        found = _character_counts(sequences)
    else:
        found = _tokens(sequences, items) - {Special.UNSEEN}
    known = _within_limit(tuple(t.item() if isinstance(t, np.generic) else t for t in found))
    try:
        return tuple(sorted(known))  # type: ignore[type-var]
    except TypeError:
        return tuple(sorted(known, key=lambda token: (type(token).__name__, repr(token))))


def _within_limit(known: tuple[Hashable, ...]) -> tuple[Hashable, ...]:
    if len(known) > MAX_ALPHABET:
        raise LimitError(
            f"the alphabet has {len(known):,} symbols, past the limit of {MAX_ALPHABET:,}; "
            "merge rare symbols, or use alphabet='chars'"
        )
    return known


def spelled(items: Items, index: int, kind: str) -> Plain:
    """A sequence in the units that this kind of alphabet reads."""
    sequence = items.sequences[index]
    if isinstance(sequence, bytes) and kind not in ("bytes", "tokens", "list"):
        try:
            sequence = sequence.decode("utf-8" if kind in LEARNED else "latin-1")
        except UnicodeDecodeError as error:
            raise InputError(
                f"{items.name_of_sequence(index)} is not UTF-8 at byte {error.start + 1}; "
                "decode it first, or use alphabet='bytes'"
            ) from None
    if isinstance(sequence, str) and kind == "bytes":
        return sequence.encode("utf-8", "surrogatepass")
    return list(sequence.split()) if isinstance(sequence, str) and kind == "words" else sequence


def _tokens(sequences: Sequence[Plain], items: Items) -> set[Hashable]:
    """The distinct tokens, none of them unhashable or a missing value."""
    found: set[Hashable] = set()
    for index, sequence in enumerate(sequences):
        try:
            new = set(sequence) - found
        except TypeError as error:
            raise InputTypeError(
                f"{items.name_of_sequence(index)} has a token that is not hashable ({error}); "
                "to make several sequences one item, use SequenceSet"
            ) from None
        if any(map(is_missing, new)):
            position = next(at for at, token in enumerate(sequence, 1) if is_missing(token))
            raise InputError(
                f"{items.name_of_sequence(index)} has a missing value at position {position}; "
                "remove it, or replace it with a symbol of its own"
            )
        found |= new
    return found


def _drop_final_stops(sequences: list[Plain], codes: Codes, bounds: Indices) -> None:
    for index in np.unique(np.searchsorted(bounds, np.flatnonzero(codes == _REFUSED), side="right") - 1):
        own = codes[bounds[index] : bounds[index + 1]]
        last = int(np.flatnonzero(own != GAP)[-1])
        if sequences[index][last] == "*":
            own[last] = GAP


def _character_counts(texts: Sequence[Any]) -> dict[str, int]:
    points = _code_points("".join(texts))
    tally = np.zeros(int(points.max(initial=0)) + 1, np.int64)
    for piece in _pieces(points):
        found = np.bincount(piece)
        tally[: len(found)] += found
    return {chr(point): int(tally[point]) for point in np.flatnonzero(tally)}


def _pieces(points: Array) -> Iterator[Array]:
    # bincount and take widen their input to 64 bits.
    return (points[start : start + 2**16] for start in range(0, len(points), 2**16))


def _code_points(text: str) -> Array:
    if text.isascii():
        return np.frombuffer(text.encode("ascii"), np.uint8)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _is_character(token: Hashable) -> bool:
    return isinstance(token, str) and len(token) == 1


def is_missing(token: Hashable) -> bool:
    return token is None or type(token).__name__ in ("NAType", "NaTType") or bool(token != token)
