"""Texts in which each of their labels has left a word."""

import numpy as np

NAMES = ["cold", "rain", "wind"]
_CUES = [["frost", "icicle"], ["drizzle", "puddle"], ["gale", "breeze"]]
_OTHER_WORDS = ["the", "a", "day", "was", "and", "then", "it", "night", "over", "hills", "town", "we", "saw"]


def tagged(n_items, seed=0, noise=0.0):
    """The texts, and a 0/1 matrix with a column for each of NAMES."""
    random = np.random.default_rng(seed)
    flags = random.random((n_items, 3)) < [0.5, 0.35, 0.3]
    texts = []
    for row in flags:
        cues = [random.choice(_CUES[label]) for label in np.flatnonzero(row)]
        texts.append(" ".join(random.permutation([*cues, *random.choice(_OTHER_WORDS, 6)])))
    return texts, (flags ^ (random.random(flags.shape) < noise)).astype(int)


def as_sets(matrix):
    return [{NAMES[label] for label in np.flatnonzero(row)} for row in matrix]
