"""Compiled loops that find the diagonals on which a query meets the database.

A diagonal is a position in the database's stream less one in the query's, plus the query's length.
"""

from ctxtree._support.arrays import Array, Codes, Indices
from ctxtree._support.jit import ix, jit_bare

STRIP = 2**16  # diagonals whose sums stay in the cache
_NO_DIAGONAL = 2**40  # past any that an index can have


@jit_bare
def file_places(columns: Codes, ends: Indices, places: Codes) -> None:
    """Add each position to the list of its column."""
    for at in range(len(columns)):
        if columns[at] >= 0:
            places[ends[columns[at]]] = at
            ends[columns[at]] += 1


@jit_bare
def sum_diagonals(
    places: Codes,
    cursors: Indices,
    stops: Indices,
    shifts: Indices,
    weights: Array,
    floor: float,
    sums: Array,
    found: Indices,
    scores: Array,
) -> int:
    """Each list adds its weight at `place + shift`. List the diagonals that reach `floor`, and count them.

    `sums` has zeros for one strip. The lists are sorted, so strips that have no hit are passed over.
    """
    size = 0
    first = 0
    while first < _NO_DIAGONAL:
        stop = first + len(sums)
        following = _NO_DIAGONAL
        listed = size
        for cell in range(len(cursors)):
            at = cursors[cell]
            end = stops[cell]
            shift = shifts[cell] - first
            weight = weights[cell]
            while at < end and places[ix(at)] + shift < len(sums):
                diagonal = ix(places[ix(at)] + shift)
                before = sums[diagonal]
                sums[diagonal] = after = before + weight
                if before < floor <= after and size < len(found):
                    found[size] = diagonal
                    size += 1
                at += 1
            cursors[cell] = at
            if at < end:
                following = min(following, places[at] + shifts[cell])
        for entry in range(listed, size):
            scores[entry] = sums[found[entry]]
            found[entry] += first
        for at in range(len(sums)):
            sums[at] = 0
        first = max(stop, following)
    return size


@jit_bare
def best_segments(
    query: Array, database: Array, matrix: Array, diagonals: Indices, scores: Indices, ends: Indices
) -> None:
    """The best score without gaps on each diagonal, and where in the query that segment ends."""
    for number in range(len(diagonals)):
        shift = diagonals[number] - len(query)
        running = best = end = 0
        for at in range(max(0, -shift), min(len(query), len(database) - shift)):
            running = max(running + matrix[ix(query[ix(at)]), ix(database[ix(at + shift)])], 0)
            if running > best:
                best = running
                end = at
        scores[number] = best
        ends[number] = end


@jit_bare
def banded_scores(
    query: Array,
    database: Array,
    matrix: Array,
    gaps: Indices,
    diagonals: Indices,
    rows: Codes,
    scores: Indices,
) -> None:
    """The best local score with gaps near each diagonal, which is enough to choose what to align in full."""
    width = rows.shape[1] - 1
    opening = gaps[0] + gaps[1]
    extension = gaps[1]
    for number in range(len(diagonals)):
        shift = diagonals[number] - len(query) - width // 2
        best = 0
        for at in range(width + 1):
            rows[0, at] = rows[1, at] = 0
        for at in range(len(query)):
            against = matrix[ix(query[ix(at)])]
            across = 0
            for band in range(max(0, -at - shift), min(width, len(database) - at - shift)):
                down = max(rows[0, ix(band + 1)] - opening, rows[1, ix(band + 1)] - extension)
                score = max(rows[0, ix(band)] + against[ix(database[ix(at + shift + band)])], down, 0)
                rows[0, ix(band)] = max(score, across)
                rows[1, ix(band)] = down
                across = max(score - opening, across - extension)
                best = max(best, score)
        scores[number] = best
