"""Plain sequences in the units that an alphabet reads: characters, bytes, words or tokens."""

import sys
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from ctxtree._support.arrays import Array
from ctxtree._support.wording import option
from ctxtree.data.event_lists import events_in
from ctxtree.data.kinds import KINDS
from ctxtree.data.sequences import Items, Plain
from ctxtree.errors import InputError, InputTypeError

# These keep scratch memory small: texts are joined about so many characters at a time, and read in pieces.
_JOINED_CHARACTERS = 2**20
_PIECE_CHARACTERS = 2**16


def all_spelled(items: Items, kind: str) -> list[Plain]:
    """As `spelled` gives each, without a call for each where none would change."""
    if kind not in ("bytes", "words", "events") and set(map(type, items.sequences)) <= {str}:
        return items.sequences
    return [spelled(items, index, kind) for index in range(len(items.sequences))]


def spelled(items: Items, index: int, kind: str) -> Plain:
    """A sequence in the units that this kind of alphabet reads."""
    sequence = items.sequences[index]
    if isinstance(sequence, bytes) and kind not in ("bytes", "tokens", "list"):
        try:
            sequence = sequence.decode("utf-8" if KINDS[kind].learned else "latin-1")
        except UnicodeDecodeError as error:
            raise InputError(
                f"{items.name_of_sequence(index)} is not UTF-8 at byte {error.start + 1}; "
                f"decode it first, or use {option('alphabet', 'bytes')}"
            ) from None
    if isinstance(sequence, str) and kind == "bytes":
        return sequence.encode("utf-8", "surrogatepass")
    if isinstance(sequence, str) and kind == "words":
        return list(sequence.split())
    if isinstance(sequence, str) and kind == "events":
        return events_in(sequence)
    return sequence


def distinct_tokens(sequences: Sequence[Plain], items: Items) -> set[Hashable]:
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


def character_counts(texts: Sequence[str]) -> dict[str, int]:
    tally = np.zeros(256, np.int64)
    for piece in in_pieces(texts):
        found = np.bincount(piece, minlength=len(tally))
        found[: len(tally)] += tally
        tally = found
    return {chr(point): int(tally[point]) for point in np.flatnonzero(tally)}


def in_pieces(texts: Sequence[str]) -> Iterator[Array]:
    """The code points of texts, end to end, a few at a time: bincount and take widen them to 64 bits."""
    cuts: list[int] = []
    if len(texts) > 1:
        ends = np.fromiter(map(len, texts), np.int64).cumsum()
        cuts = (np.flatnonzero(np.diff(ends // _JOINED_CHARACTERS)) + 1).tolist()
    for first, stop in pairwise([0, *cuts, len(texts)]):
        text = "".join(texts[first:stop])
        for start in range(0, len(text), _PIECE_CHARACTERS):
            yield code_points(text[start : start + _PIECE_CHARACTERS])


def code_points(text: str) -> Array:
    if text.isascii():
        return np.frombuffer(text.encode("ascii"), np.uint8)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def is_missing(token: Hashable) -> bool:
    """None, NaN, NaT or the NA of pandas, which cannot be compared."""
    pandas = sys.modules.get("pandas")  # if it was never imported, no token is from it
    if token is None or (pandas is not None and token is pandas.NA):
        return True
    return bool(token != token)
