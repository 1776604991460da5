"""A model gets passed on, so it must not spell a name or a number that one training text gave away."""

from dataclasses import replace

import numpy as np

from ctxtree.data.alphabet import Encoded
from ctxtree.features.vectors import Vectors
from ctxtree.features.vocabulary import Vocabulary, blocks_of
from ctxtree.training.problem import Problem

# A word of so many characters that occurs once is left out. Contexts of characters stay shorter than this.
SHORTEST_SECRET = 5


def without_lone_words(vectors: Vectors, items: Encoded) -> Vectors:
    """Without the cells that hold such a word of the items."""
    return Vectors([_without_lone_words(cells, items) for cells in vectors.vocabularies])


def _without_lone_words(cells: Vocabulary, items: Encoded) -> Vocabulary:
    lexicon = cells.reader.lexicon
    if lexicon is None:
        return cells
    counts = np.zeros(cells.reader.shown.marker + 1, np.int64)
    for block in blocks_of(items, 2**20):
        counts += np.bincount(cells.reader.stream(block).codes, minlength=len(counts))
    is_secret = np.zeros(len(counts), bool)
    is_secret[1 : len(lexicon)] = (counts[1 : len(lexicon)] <= 1) & (
        np.diff(lexicon.bounds) >= SHORTEST_SECRET
    )
    return cells.take(np.flatnonzero(~is_secret[cells.symbols].any(axis=1)))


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
