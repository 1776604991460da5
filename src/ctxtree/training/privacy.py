"""A model gets passed on, so it must not spell a name or a number that one training text gave away."""

from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import Flags
from ctxtree.data.alphabet import Encoded
from ctxtree.features.patterns import keys_of
from ctxtree.features.vectors import Vectors
from ctxtree.features.vocabulary import Vocabulary, blocks_of
from ctxtree.features.words import character_of
from ctxtree.training.problem import Problem

# A word of so many characters that occurs once is left out. Contexts of characters stay shorter than this.
SHORTEST_SECRET = 5


def without_secrets(vectors: Vectors, items: Encoded) -> Vectors:
    """Without the cells that give such a word away, and not in the order in which the items have them."""
    if items.alphabet.traits.molecular:
        return vectors
    return Vectors([_without_secrets(cells, items) for cells in vectors.vocabularies])


def _without_secrets(cells: Vocabulary, items: Encoded) -> Vocabulary:
    is_secret = _has_lone_word(cells, items) if cells.part.words else _has_lone_digits(cells)
    order = np.lexsort((keys_of(cells.patterns, cells.pattern, cells.symbols), -cells.n_holders))
    return cells.take(order[~is_secret[order]])


def _has_lone_word(cells: Vocabulary, items: Encoded) -> Flags:
    lexicon = cells.reader.lexicon
    assert lexicon is not None
    counts = np.zeros(cells.reader.shown.marker + 1, np.int64)
    for block in blocks_of(items, 2**20):
        counts += np.bincount(cells.reader.stream(block).codes, minlength=len(counts))
    is_secret = np.zeros(len(counts), bool)
    is_secret[1 : len(lexicon)] = (counts[1 : len(lexicon)] <= 1) & (
        np.diff(lexicon.bounds) >= SHORTEST_SECRET
    )
    return np.asarray(is_secret[cells.symbols].any(axis=1))


def _has_lone_digits(cells: Vocabulary) -> Flags:
    """Short runs of digits are rare enough that those of one text could be joined up into its number."""
    alphabet = cells.reader.alphabet
    if alphabet.domain != "text" or cells.part.groups or cells.part.columns:
        return np.zeros(len(cells), bool)
    is_digit = np.array([*(character_of(symbol).isdigit() for symbol in alphabet.symbols), False])
    is_used = np.arange(cells.symbols.shape[1]) < cells.patterns.width[cells.pattern, None]
    return np.asarray((is_digit[cells.symbols] & is_used).any(axis=1) & (cells.n_holders == 1))


def without_lone_tokens(problem: Problem) -> Problem:
    """A learned alphabet spells every token. Such ones are taken as unseen, as new ones will be."""
    items = problem.items
    alphabet = items.alphabet
    if not (alphabet.traits.learned and alphabet.traits.of_tokens):
        return problem
    counts = np.bincount(items.codes[items.codes >= 0], minlength=len(alphabet))
    known = tuple(
        symbol
        for symbol, count in zip(alphabet.known, counts, strict=False)
        if count > 1 or len(str(symbol)) < SHORTEST_SECRET
    )
    if len(known) == len(alphabet.known):
        return problem
    return replace(problem, items=items.recoded(replace(alphabet, known=known)))
