"""Vectors of cells, with dictionaries."""

import math
from collections import Counter
from itertools import pairwise

from reference.counting import MARKER, windows

VALUE = {"counts": float, "roots": math.sqrt, "logs": lambda n: 1 + math.log(n), "presence": lambda _: 1.0}


def reverse_complement(sequence):
    return sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))


def occurrences(sequence, contexts, start="pad", both_strands=False):
    """Each window of DNA as its cell, and the positions of its symbols. N parts a sequence."""
    strands = [list(enumerate(sequence))]
    if both_strands:
        strands.append(list(zip(range(len(sequence))[::-1], reverse_complement(sequence), strict=True)))
    for strand in strands:
        cuts = [-1, *(at for at, (_, base) in enumerate(strand) if base == "N"), len(strand)]
        for run in (strand[a + 1 : b] for a, b in pairwise(cuts)):
            for lags in contexts:
                for context, target in windows(run, lags, start):
                    placed = [own for own in (*context, target) if own != MARKER]
                    if len(context) == len(lags):
                        yield (lags, *(base for _, base in placed)), [at for at, _ in placed]


def vectors(train, items, contexts, values="counts", idf=0, norm="none", context_weights=None, **view):
    """A dictionary for each item, over the cells of `train`."""

    def counts(item):
        return Counter(cell for cell, _ in occurrences(item, contexts, **view))

    def rarity(n_holders):
        return (1 + math.log((1 + len(train)) / (1 + n_holders))) ** idf

    def share(cell):
        return context_weights[contexts.index(cell[0])] if context_weights else 1

    holders, result = Counter(cell for item in train for cell in counts(item)), []
    for own in map(counts, items):
        vector = {
            cell: VALUE[values](n) * rarity(holders[cell]) * math.sqrt(share(cell))
            for cell, n in own.items()
            if cell in holders
        }
        n_unknown = sum(n * share(cell) for cell, n in own.items() if cell not in holders)
        size = math.sqrt(sum(value**2 for value in vector.values()) + n_unknown * rarity(1) ** 2)
        result.append({cell: value / (size if norm == "unit" else 1) for cell, value in vector.items()})
    return result


def products(rows, columns):
    return [[sum(value * b.get(cell, 0) for cell, value in a.items()) for b in columns] for a in rows]
