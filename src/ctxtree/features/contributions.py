"""The exact share of each position in the score of a tree of weights."""

from collections.abc import Callable

import numpy as np

from ctxtree._support.arrays import Array, Floats, gather_spans, sums_by
from ctxtree.data.alphabet import Encoded
from ctxtree.features.vectors import Vectors


def contributions(
    vectors: Vectors, weights_of: Callable[[Array], Floats], item: Encoded
) -> tuple[Floats, float]:
    """The weight of each position, and the rest of the score, given the weights of any columns.

    A cell's term is shared evenly among its occurrences, then among the symbols of each, and then among the
    characters of a word.
    """
    weights = np.zeros(item.size)
    bias = 0.0
    for number, cells in enumerate(vectors.vocabularies):
        stream = cells.reader.stream(item)
        rows = vectors.rows(number, stream)
        an_occurrence = np.zeros(len(cells))
        an_occurrence[rows.columns] = (
            weights_of(vectors.bounds[number] + rows.columns) * rows.values / rows.counts
        )
        starts, stops = cells.reader.sources(item)
        is_symbol = stops > starts
        along_stream = np.zeros(len(starts))
        for pattern, width in enumerate(cells.patterns.width):
            columns = cells.columns_along(stream.codes, pattern)
            lags = cells.patterns.lags[pattern, :width]
            targets = np.flatnonzero(columns >= 0)
            terms = an_occurrence[columns[targets]]
            n_symbols = sum(is_symbol[targets - lag].astype(np.int8) for lag in lags)
            bias += float(terms[n_symbols == 0].sum())  # an end, with no symbol in its context
            terms /= np.maximum(n_symbols, 1)
            for lag in lags:
                along_stream[targets - lag] += terms
        sizes = stops - starts
        positions = gather_spans(starts, stops)[0]
        weights += sums_by(positions, np.repeat(along_stream / np.maximum(sizes, 1), sizes), item.size)
    return weights, bias
