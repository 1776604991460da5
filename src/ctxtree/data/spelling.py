"""Plain sequences in the units that an alphabet reads: characters, bytes, words or tokens."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ctxtree._support.arrays import Array
from ctxtree._support.wording import option
from ctxtree.data.kinds import KINDS
from ctxtree.data.sequences import Items, Plain
from ctxtree.errors import InputError, InputTypeError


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
    return list(sequence.split()) if isinstance(sequence, str) and kind == "words" else sequence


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


def character_counts(texts: Sequence[Any]) -> dict[str, int]:
    tally = np.zeros(256, np.int64)
    for piece in in_pieces(texts):
        found = np.bincount(piece, minlength=len(tally))
        found[: len(tally)] += tally
        tally = found
    return {chr(point): int(tally[point]) for point in np.flatnonzero(tally)}


def in_pieces(texts: Sequence[Any]) -> Iterator[Array]:
    """The code points of texts, end to end, a few at a time: bincount and take widen them to 64 bits."""
    cuts: Any = (
        np.flatnonzero(np.diff(np.fromiter(map(len, texts), np.int64).cumsum() >> 20)) + 1
        if len(texts) > 1
        else []
    )
    for first, stop in pairwise([0, *cuts, len(texts)]):
        text = "".join(texts[first:stop])
        for start in range(0, len(text), 2**16):
            yield code_points(text[start : start + 2**16])


def code_points(text: str) -> Array:
    if text.isascii():
        return np.frombuffer(text.encode("ascii"), np.uint8)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def is_missing(token: Hashable) -> bool:
    return token is None or type(token).__name__ in ("NAType", "NaTType") or bool(token != token)
