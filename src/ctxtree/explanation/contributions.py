"""The exact share of each position in the score of a tree of weights."""

import numpy as np

from ctxtree._support.arrays import Floats, gather_spans, sums_by
from ctxtree.data.alphabet import Encoded
from ctxtree.scoring.linear_form import LinearForm


def contributions(form: LinearForm, item: Encoded) -> tuple[Floats, float]:
    """The weight of each position, and the rest of the score.

    A cell's term is shared evenly among its occurrences, then among the symbols of each, and then among the
    characters of a word.
    """
    vectors, weights, bias = form.tree.vectors, np.zeros(item.size), form.bias
    for number, cells in enumerate(vectors.vocabularies):
        stream, (starts, stops) = cells.reader.stream(item), cells.reader.sources(item)
        rows, of_cell = vectors.rows(number, stream), np.zeros(len(cells))
        of_cell[rows.columns] = (
            form.weights(vectors.bounds[number] + rows.columns) * rows.values / rows.counts
        )
        is_symbol, along = stops > starts, np.zeros(len(starts))
        for pattern, width in enumerate(cells.patterns.width):
            columns, lags = cells.columns_along(stream.codes, pattern), cells.patterns.lags[pattern, :width]
            targets = np.flatnonzero(columns >= 0)
            terms, n_symbols = (
                of_cell[columns[targets]],
                sum(is_symbol[targets - lag].astype(np.int8) for lag in lags),
            )
            bias += float(terms[n_symbols == 0].sum())  # an end, with no symbol in its context
            terms /= np.maximum(n_symbols, 1)
            for lag in lags:
                along[targets - lag] += terms
        sizes = stops - starts
        weights += sums_by(
            gather_spans(starts, stops)[0], np.repeat(along / np.maximum(sizes, 1), sizes), item.size
        )
    return weights, bias
