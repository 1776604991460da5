"""Two collections in one alphabet, read as their users would read them."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.progress import log, quietly
from ctxtree._support.types import AlphabetSetting, Sequences
from ctxtree._support.wording import option
from ctxtree.counting.typography import is_prose
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.dataset import Dataset
from ctxtree.data.scripts import is_unspaced
from ctxtree.data.sequences import Items, Plain, gather
from ctxtree.data.settling import resolve_name, settle_alphabet
from ctxtree.data.spelling import character_counts
from ctxtree.errors import InputError, LimitError

_MOST_SYMBOLS = 100_000_000
_LEAST_SPACES = 0.05  # of the characters, in texts that are made of words; names have fewer
_PLAIN_MARKS = str.maketrans("‘’“”„–", '\'\'"""—')  # these tell editions apart, not authors
_MOST_ASYMMETRY = 0.1  # genomes, and reads of both strands, have far less; genes and amplicons have more
_SAMPLED_TRIPLETS = 1_000_000
_MOST_REPEATED_SYMBOLS = 200_000  # which are permuted in a second or two
_N_TRIPLETS = 64
_KIND_NAMES = {"dna": "DNA", "protein": "proteins", "tokens": "lists of events", "bytes": "bytes"}


class Sides(NamedTuple):
    """The items of A, and then those of B."""

    items: Encoded
    n_in_a: int
    of_prose: bool


def read_sides(A: Sequences, B: Sequences, alphabet: AlphabetSetting) -> Sides:
    parts = [gather(A, "A"), gather(B, "B")]
    sizes = [sum(map(len, part.sequences)) for part in parts]
    for part, size in zip(parts, sizes, strict=True):
        if size == 0:
            raise InputError(f"{part.argument} has only empty sequences, so there is nothing to compare")
    if sum(sizes) > _MOST_SYMBOLS:
        raise LimitError(f"{sum(sizes):,} symbols are past the limit of {_MOST_SYMBOLS:,}; compare samples")
    of_prose = False
    if isinstance(alphabet, str) and alphabet == "auto":
        _refuse_unlike(*parts)
        characters = _characters(parts)
        if _has_words(characters):
            of_prose = is_prose(Alphabet("chars", tuple(characters)))
            alphabet = "words"
        if of_prose:
            pattern = _word_pattern(characters)
            parts = [replace(part, sequences=_words(part.sequences, pattern)) for part in parts]
    settled = settle_alphabet(alphabet, parts, end=False)
    log.info("Alphabet: %s (change it with %s)", settled.kind, option("alphabet"))
    a, b = map(settled.encode, parts)
    return Sides(a.followed_by(b), len(a), of_prose)


def _characters(parts: Sequence[Items]) -> dict[str, int]:
    return character_counts([text for part in parts for text in part.sequences if isinstance(text, str)])


def _has_words(characters: dict[str, int]) -> bool:
    n_partings = sum(count for each, count in characters.items() if each.isspace() or is_unspaced(each))
    return n_partings > _LEAST_SPACES * sum(characters.values())


def _refuse_unlike(a: Items, b: Items) -> None:
    kinds = []
    for part in a, b:
        with quietly():
            has_words = _has_words(_characters([part]))
            kinds.append("words" if has_words else resolve_name("auto", part.sequences, part.molecular))
    # A few states or events can look like bases or residues by chance, so plain characters go with any text.
    alike = kinds[0] == kinds[1] or ("chars" in kinds and not {"tokens", "bytes"} & set(kinds))
    if not alike:
        name_a, name_b = (_KIND_NAMES.get(kind, "text") for kind in kinds)
        raise InputError(
            f"A holds {name_a} and B holds {name_b}, which cannot be compared; if they are of one kind, "
            f"read them in the same way, or name it with {option('alphabet')}"
        )


def _word_pattern(characters: dict[str, int]) -> re.Pattern[str]:
    """A word, a character of a script without spaces, or a mark of punctuation."""
    # `\w` alone would break a word at each vowel sign of Hindi.
    marks = "\N{ZERO WIDTH NON-JOINER}"
    marks += "".join(each for each in characters if unicodedata.category(each).startswith("M"))
    unspaced = "".join(filter(is_unspaced, characters))
    letters = rf"(?:[^\W_{unspaced}][{marks}]*)+"
    return re.compile(rf"{letters}(?:['_]{letters})*|[^\s_][{marks}]*")


def _words(texts: Sequence[Plain], pattern: re.Pattern[str]) -> list[Plain]:
    plain = (unicodedata.normalize("NFC", text).lower() for text in map(_as_text, texts))
    return [pattern.findall(text.translate(_PLAIN_MARKS).replace("--", "—")) for text in plain]


def _as_text(sequence: Plain) -> str:
    """An empty sequence may be of any type."""
    return sequence if isinstance(sequence, str) else ""


def is_on_both_strands(items: Encoded) -> bool:
    """Whether each triplet of bases is about as common as its reverse complement."""
    if not items.alphabet.traits.stranded or items.size < 3:
        return False
    # The places are random, since a regular step could fall in with the frame of genes.
    starts = np.arange(items.size - 2)
    if len(starts) > _SAMPLED_TRIPLETS:
        starts = np.random.default_rng(0).choice(starts, _SAMPLED_TRIPLETS)
    triplets = items.codes[starts[:, None] + np.arange(3)]
    triplets = triplets[(triplets >= 0).all(axis=1)]
    forward = np.bincount(triplets @ [16, 4, 1], minlength=_N_TRIPLETS)
    backward = np.bincount(triplets @ [1, 4, 16], minlength=_N_TRIPLETS)[::-1]
    chi_square = ((forward - backward) ** 2 / np.maximum(forward + backward, 1)).sum()
    return bool(chi_square - _N_TRIPLETS < _MOST_ASYMMETRY**2 * 2 * len(triplets))


def groups_of(X: Sequences, size: int) -> list[Hashable]:
    """A record that is a group of its own, by its id, is no kin of one with that id on the other side."""
    if not isinstance(X, Dataset) or X.groups is None:
        return [None] * size
    return [None if group == name else group for group, name in zip(X.groups, X.ids, strict=True)]


def weights_of(A: Sequences, B: Sequences, sizes: tuple[int, int]) -> Floats | None:
    given = [X.weights if isinstance(X, Dataset) else None for X in (A, B)]
    if given[0] is None and given[1] is None:
        return None
    filled = [np.ones(size) if side is None else side for side, size in zip(given, sizes, strict=True)]
    weights = np.concatenate(filled).astype(np.float64)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("every weight must be a finite number of at least 0")
    if 0 < weights.mean() < 1:  # shares would make every count look too small to tell
        weights /= weights.mean()
    return weights


def counted_cases(weights: Floats, lengths: Indices) -> tuple[Indices, Floats]:
    """Whole numbers count cases, as in a table of variants. Gives the record of each case, and its weight.

    Where they are very many, several cases move together, which can only raise the p-value.
    """
    if (weights % 1).any():
        return np.arange(len(weights)), weights
    together = max(float(weights @ lengths) / _MOST_REPEATED_SYMBOLS, 1)
    n_copies = np.maximum(np.ceil(weights / together), 1).astype(np.int64)
    rows = np.arange(len(weights)).repeat(n_copies)
    return rows, (weights / n_copies)[rows]
