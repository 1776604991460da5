"""An alphabet, and sequences in its codes. Each makes the other."""

import enum
import hashlib
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike

from ctxtree._support.arrays import (
    Array,
    Codes,
    Flags,
    Indices,
    bounds_of,
    gather_runs,
    gather_spans,
    owners_of,
)
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_bounds
from ctxtree._support.types import Sequences
from ctxtree._support.wording import option
from ctxtree.data.kinds import GAPS, KINDS, Traits
from ctxtree.data.sequences import Items, Plain, gather, item_name
from ctxtree.data.spelling import all_spelled, distinct_tokens, in_pieces
from ctxtree.errors import InputError

# Compiled code freezes these. _support/compiled_cache.py knows this file by the next line.
BREAK = -1  # an ambiguity code: no window spans it
GAP = -2  # passed over, but kept so that codes line up with the user's positions
_REFUSED = -3

# A molecule may have one stray letter and this share more, which are unknown residues. In a protein that is
# read as DNA a third are strays, and in prose that is read as a protein a sixth.
STRAY_SHARE = 0.05
_LETTERS_A_STRAY = 5  # at the least, so that a short word is no molecule
# What a table has in place of a molecule. Only a cell that has a stray letter is looked up.
_PLACEHOLDER = re.compile(
    r"\W{0,2}(n/[ad]|none|null|missing|unknown|unavailable|not? [a-z ]{1,20}|\?)\W{0,2}", re.IGNORECASE
)

_MOST_STATES = 25  # so few characters stand for states or events, since any script has more


@stored_as("Special")
class Special(enum.Enum):
    """Symbols that no user's token can equal."""

    UNSEEN = "<unseen>"
    END = "<end>"
    START = "<start>"

    def __repr__(self) -> str:
        return self.value

    __str__ = __repr__


@stored_as("Alphabet")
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
        symbols = self.known
        if self.traits.learned:
            symbols += (Special.UNSEEN,)
        if self.end:
            symbols += (Special.END,)
        return symbols

    @property
    def traits(self) -> Traits:
        """What sets this kind of alphabet apart."""
        return KINDS[self.kind]

    @property
    def domain(self) -> str:
        """The kind of data: "dna", "protein", "text" or "events"."""
        if self.traits.learned and len(self) <= _MOST_STATES:
            return "events"
        return self.traits.domain

    def __len__(self) -> int:
        return len(self.symbols)

    def __repr__(self) -> str:
        return f"<Alphabet {self.kind!r} of {len(self)} symbols>"

    @property
    def n_context_symbols(self) -> int:
        """How many symbols can precede another: all but the end symbol."""
        return len(self) - 1 if self.end else len(self)

    @property
    def marker(self) -> int:
        """The code that pads a context before the start of a sequence. It is never predicted."""
        return len(self)

    def encode(self, X: Sequences, argument: str = "X") -> "Encoded":
        """Any accepted collection as codes."""
        if isinstance(X, Encoded):
            if (X.alphabet.kind, X.alphabet.known) != (self.kind, self.known):
                raise InputError(f"{argument} was encoded with another alphabet")
            return replace(X, alphabet=self)
        items = gather(X, argument)
        encoded, strays = self.encode_with_strays(items)
        for index, (position, symbol) in strays.items():
            alphabet = "the given alphabet" if self.kind == "list" else f"the {self.kind!r} alphabet"
            raise InputError(
                f"{items.name_of_sequence(index)} has {symbol!r} at position {position + 1}, "
                f"which is not in {alphabet}; correct it, or choose another with {option('alphabet')}"
            )
        return encoded

    def encode_with_strays(self, items: Items) -> tuple["Encoded", dict[int, tuple[int, Hashable]]]:
        """Symbols from outside the alphabet become breaks.

        Also gives, for each sequence that has too many, the place of the first and the symbol there.
        """
        sequences = all_spelled(items, self.kind)
        bounds = bounds_of(np.fromiter(map(len, sequences), np.int64, len(sequences)))
        codes = self._look_up(sequences, items)
        strays = {}
        refused = np.flatnonzero(codes == _REFUSED)
        for index in np.unique(np.searchsorted(bounds, refused, side="right") - 1).tolist():
            sequence_codes = codes[bounds[index] : bounds[index + 1]]
            if self.traits.molecular:
                _settle_strays(sequences[index], sequence_codes, protein=not self.traits.stranded)
            first = int(sequence_codes.argmin())
            if sequence_codes[first] == _REFUSED:
                strays[index] = (first, sequences[index][first])
                sequence_codes[sequence_codes == _REFUSED] = BREAK
        return Encoded(self, codes, bounds, items.item_bounds, items.ids, items.argument), strays

    def decode(self, codes: Iterable[int]) -> tuple[Hashable, ...]:
        """The symbols of these codes, the start marker included."""
        symbols = self.symbols
        marker = self.marker
        return tuple(Special.START if code == marker else symbols[code] for code in codes)

    def join(self, symbols: Sequence[Hashable]) -> Plain:
        """Symbols as the kind of sequence that this alphabet reads: a str, bytes or a list."""
        if self.kind == "bytes":
            return bytes(cast(Sequence[int], symbols))
        if self.kind == "words":
            return " ".join(map(str, symbols))
        if self.kind not in ("tokens", "events") and self.has_only_characters:
            return "".join(s if isinstance(s, str) else "\N{REPLACEMENT CHARACTER}" for s in symbols)
        return list(symbols)

    @cached_property
    def has_only_characters(self) -> bool:
        return all(map(is_character, self.known))

    @cached_property
    def _other(self) -> int:
        """The code of a symbol that is not known."""
        if self.traits.learned:
            return len(self.known)
        return self.known.index(" ") if self.kind == "letters" else _REFUSED

    @cached_property
    def code_of(self) -> dict[Hashable, int]:
        """The code of each token that has one of its own."""
        codes = {symbol: code for code, symbol in enumerate(self.symbols) if symbol is not Special.END}
        if self.traits.molecular:
            codes |= dict.fromkeys(self.traits.ambiguity_codes, BREAK) | dict.fromkeys(GAPS, GAP)
        if self.traits.stranded:
            codes["U"] = codes["T"]
        if self.traits.folds_case:
            codes |= {str(symbol).swapcase(): code for symbol, code in codes.items()}
        return codes

    @cached_property
    def _code_of_point(self) -> Codes:
        """Codes by Unicode code point. The last entry serves every later point."""
        points = {ord(str(token)): code for token, code in self.code_of.items() if is_character(token)}
        table = np.full(max(255, *points, 0) + 2, self._other, np.int32)
        table[list(points)] = list(points.values())
        return table

    def _look_up(self, sequences: list[Plain], items: Items) -> Codes:
        kinds = set(map(type, sequences))
        if kinds <= {str}:
            codes = np.empty(sum(map(len, sequences)), np.int32)
            done = 0
            for piece in in_pieces(cast(list[str], sequences)):
                self._code_of_point.take(piece, mode="clip", out=codes[done : done + len(piece)])
                done += len(piece)
            return codes
        if kinds == {bytes}:
            table = np.array([self.code_of.get(byte, self._other) for byte in range(256)], np.int32)
            return table[np.frombuffer(b"".join(cast(list[bytes], sequences)), np.uint8)]
        lookup = {token: self.code_of.get(token, self._other) for token in distinct_tokens(sequences, items)}
        return np.fromiter(map(lookup.__getitem__, chain.from_iterable(sequences)), np.int32)

    def _state(self) -> State:
        return {"kind": self.kind, "known": self.known, "end": self.end}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        kind = state["kind"]
        known = tuple(state["known"])
        end = state["end"]
        valid = kind in KINDS and KINDS[kind].symbols in ((), known)
        expect(valid and len(set(known)) == len(known) and isinstance(end, bool), "its alphabet is invalid")
        return cls(kind, known, end)


def _settle_strays(sequence: Plain, codes: Codes, protein: bool) -> None:
    """Pass over a final "*". One within a protein parts it as an ambiguity code does, as do a few strays."""
    if isinstance(sequence, str) and _PLACEHOLDER.fullmatch(sequence):
        codes[:] = BREAK
        return
    letters = np.flatnonzero(codes != GAP)
    if sequence[letters[-1]] == "*":
        codes[letters[-1]] = GAP
    if protein:
        stops = [at for at in np.flatnonzero(codes == _REFUSED) if sequence[at] == "*"]
        codes[stops] = BREAK
    strays = np.flatnonzero(codes == _REFUSED)
    if len(strays) <= min(1 + STRAY_SHARE * len(letters), len(letters) / _LETTERS_A_STRAY):
        codes[strays] = BREAK


def is_character(token: Hashable) -> bool:
    return isinstance(token, str) and len(token) == 1


@dataclass(frozen=True)
class NumberedAlphabet(Alphabet):
    """Codes that stand for no listed symbols, such as those of hashed words."""

    n_codes: int = 0

    @classmethod
    def of(cls, n_codes: int, end: bool) -> Self:
        return cls("list", (), end, n_codes)

    def __len__(self) -> int:
        return self.n_codes + 1 if self.end else self.n_codes


@stored_as("Encoded")
@dataclass(frozen=True, eq=False)
class Encoded:
    """A collection, encoded once. Every estimator takes it in place of `X`.

    Sequence j is `codes[sequence_bounds[j]:sequence_bounds[j + 1]]`, and item i holds the sequences
    from `item_bounds[i]` up to `item_bounds[i + 1]`.
    """

    alphabet: Alphabet
    codes: Codes
    sequence_bounds: Indices
    item_bounds: Indices
    ids: Sequence[str] | None = None
    argument: str = "X"

    def __len__(self) -> int:
        return len(self.item_bounds) - 1

    @property
    def lengths(self) -> Indices:
        """The number of codes in each item."""
        return np.diff(self.sequence_bounds[self.item_bounds])

    def are_blank(self) -> Flags:
        """Whether each item is empty, or has only gaps and breaks."""
        bounds = self.sequence_bounds[self.item_bounds]
        lengths = np.diff(bounds)
        if lengths.all() and (self.codes[bounds[:-1] + lengths // 2] >= 0).all():  # spares a look at the rest
            return np.zeros(len(self), np.bool_)
        n_unknown = np.diff(np.searchsorted(np.flatnonzero(self.codes < 0), bounds))
        return np.asarray(n_unknown == lengths)

    @property
    def size(self) -> int:
        """The number of codes in all."""
        return len(self.codes)

    def name(self, item: int) -> str:
        """How a message refers to an item."""
        return item_name(self.ids, item, self.argument)

    def named(self) -> Self:
        """With ids, so that a part of the collection still names its items as the whole would."""
        return replace(self, ids=self.ids or [self.name(item) for item in range(len(self))])

    def slice(self, start: int, stop: int) -> Self:
        """Consecutive items, sharing this collection's codes."""
        items = self.item_bounds[start : stop + 1]
        sequences = self.sequence_bounds[items[0] : items[-1] + 1]
        return replace(
            self,
            codes=self.codes[sequences[0] : sequences[-1]],
            sequence_bounds=sequences - sequences[0],
            item_bounds=items - items[0],
            ids=None if self.ids is None else self.ids[start:stop],
        )

    def take(self, items: ArrayLike) -> Self:
        """The items at these indices."""
        chosen = np.asarray(items, np.int64)
        sequences, item_bounds = gather_runs(self.item_bounds, chosen)
        positions, sequence_bounds = gather_runs(self.sequence_bounds, sequences)
        ids = None if self.ids is None else [self.ids[item] for item in chosen]
        return type(self)(
            self.alphabet, self.codes[positions], sequence_bounds, item_bounds, ids, self.argument
        )

    def distinct(self) -> tuple[Indices, Indices]:
        """The first of each set of equal items, and every item's number among those."""
        numbers: dict[tuple[bytes, bytes], int] = {}
        number_of = np.array([numbers.setdefault(key, len(numbers)) for key in self._contents()], np.int64)
        return np.unique(number_of, return_index=True)[1], number_of

    def digests(self) -> Indices:
        """A hash of each item's content, in 64 bits."""
        hashes = (hashlib.blake2b(lengths + codes, digest_size=8) for lengths, codes in self._contents())
        return np.frombuffer(b"".join(each.digest() for each in hashes), np.int64)

    def _contents(self) -> Iterator[tuple[bytes, bytes]]:
        """Of each item: the lengths of its sequences, and their codes."""
        lengths = np.diff(self.sequence_bounds)
        offsets = self.sequence_bounds[self.item_bounds].tolist()
        for sequences, codes in zip(pairwise(self.item_bounds.tolist()), pairwise(offsets), strict=True):
            yield lengths[slice(*sequences)].tobytes(), self.codes[slice(*codes)].tobytes()

    def followed_by(self, other: Self) -> Self:
        """These items and then another collection's, which has the same alphabet."""
        return type(self)(
            self.alphabet,
            np.concatenate([self.codes, other.codes]),
            bounds_of(np.concatenate([np.diff(self.sequence_bounds), np.diff(other.sequence_bounds)])),
            bounds_of(np.concatenate([np.diff(self.item_bounds), np.diff(other.item_bounds)])),
        )

    def recoded(self, alphabet: Alphabet) -> Self:
        """The same symbols in another learned alphabet."""
        table = [alphabet.code_of.get(symbol, len(alphabet.known)) for symbol in self.alphabet.symbols]
        return replace(self, alphabet=alphabet, codes=np.array([*table, GAP, BREAK], np.int32)[self.codes])

    def beginnings(self, most: int) -> Self:
        """At most so many symbols of each item."""
        firsts = self.sequence_bounds[self.item_bounds[owners_of(self.item_bounds)]]
        starts = self.sequence_bounds[:-1]
        positions, bounds = gather_spans(starts, np.clip(firsts + most, starts, self.sequence_bounds[1:]))
        return replace(self, codes=self.codes[positions], sequence_bounds=bounds)

    def arrays(self) -> list[tuple[Array, str]]:
        """All of its content, with the types that a digest reads it in."""
        return [(self.item_bounds, "<i8"), (self.sequence_bounds, "<i8"), (self.codes, "<i4")]

    def _state(self) -> State:
        return {
            "alphabet": self.alphabet,
            "codes": self.codes,
            "sequence_bounds": self.sequence_bounds,
            "item_bounds": self.item_bounds,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        alphabet = state["alphabet"]
        expect(isinstance(alphabet, Alphabet), "sequences have no alphabet")
        codes = stored_array(state["codes"], np.int32, (None,), GAP, alphabet.n_context_symbols - 1)
        sequence_bounds = stored_bounds(state["sequence_bounds"], len(codes))
        item_bounds = stored_bounds(state["item_bounds"], len(sequence_bounds) - 1)
        return cls(alphabet, codes, sequence_bounds, item_bounds)


def gathered(X: Sequences, argument: str = "X") -> Items | Encoded:
    """As `gather`, but a collection that is encoded stays so."""
    return X if isinstance(X, Encoded) else gather(X, argument)


def usual_length(X: Items | Encoded) -> float:
    """The median number of symbols in an item."""
    if isinstance(X, Encoded):
        return float(np.median(X.lengths))
    return float(np.median(np.diff(bounds_of(list(map(len, X.sequences)))[X.item_bounds])))


def text_of(symbols: Sequence[Hashable], alphabet: Alphabet) -> str:
    """Symbols as one string. Tokens are parted by spaces, and bytes past ASCII are spelled out."""
    if alphabet.kind == "bytes":
        return "".join(chr(s) if isinstance(s, int) and s < 128 else f"\\x{s:02x}" for s in symbols)
    return separator_of(alphabet).join(map(str, symbols))


def separator_of(alphabet: Alphabet) -> str:
    """What stands between two symbols in a string."""
    if not alphabet.traits.of_tokens:
        return ""
    spaced = alphabet.traits.learned or any(len(str(symbol)) != 1 for symbol in alphabet.known)
    return " " if spaced else ""
