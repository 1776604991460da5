"""Short strings of codes: where they occur, which repeat, and which set a group of items apart."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ctxtree._support import progress
from ctxtree._support.arrays import Indices, bounds_of, owners_of
from ctxtree.data.alphabet import BREAK, GAP, Encoded, text_of

_MOST_SYMBOLS = 3_000_000  # that are searched for markers
_LONGEST_REPEAT = 6
_LONGEST_MARKER, _LONGEST_OF_FEW_SYMBOLS, _FEW_SYMBOLS = 8, 12, 5
_NOISE = 0.25  # the variance of the square root of a Poisson count
_SHORTLIST = 40  # for each group and length


class Marker(NamedTuple):
    """A string, the share of items that have it and its rate in 1000 symbols: in a group, and outside."""

    context: str
    share: float
    other_share: float
    rate: float
    other_rate: float


def find(item: Encoded, string: tuple[int, ...]) -> Indices:
    """A row of positions for each occurrence. None holds an ambiguity code or spans two sequences."""
    starts = np.arange(len(item.codes) - len(string) + 1)
    for offset, code in enumerate(string):
        starts = starts[(item.codes[starts + offset] == code) & (code >= 0)]
    owners = owners_of(item.sequence_bounds)
    whole: Indices = starts[owners[starts] == owners[starts + len(string) - 1]]
    return whole[:, None] + np.arange(len(string))


def repeated_strings(item: Encoded, number: int) -> list[tuple[int, ...]]:
    """Those that cover most of an item, evenly from each length."""
    stream = _stream(item)[0]
    strings = []
    for length, starts, names in _repeats_by_length(stream, _LONGEST_REPEAT):
        _, first, counts = np.unique(names, return_index=True, return_counts=True)
        best = starts[first[np.argsort(-counts, kind="stable")[: number // _LONGEST_REPEAT]]]
        strings += [tuple(stream[at : at + length].tolist()) for at in best]
    return strings


def markers(items: Encoded, groups: Indices, top: int = 8) -> tuple[list[list[Marker]], int | None]:
    """For each group, the strings that its items use most consistently more than the other items do.

    They are ranked by the difference of the mean square roots of the counts, at equal lengths, over its
    spread among items. Of a large collection only each item's start is read: the second value says how much.
    """
    items, most = _beginnings(items)
    stream, owners = _stream(items)
    lengths = np.maximum(np.bincount(owners[stream >= 0], minlength=len(items)), 1)
    members = sparse.csr_array((np.ones(len(items)), (groups, np.arange(len(items)))))
    sizes = np.bincount(groups)
    symbols = np.bincount(groups, lengths)
    found: list[list[tuple[float, tuple[int, ...], list[float]]]] = [[] for _ in sizes]
    longest = _LONGEST_OF_FEW_SYMBOLS if len(items.alphabet) <= _FEW_SYMBOLS else _LONGEST_MARKER
    if len(sizes) == 1:  # there is nothing to set it apart from
        longest = 0
    with progress.task("Finding contexts", longest) as advance:
        for length, starts, names in _repeats_by_length(stream, longest):
            counts = sparse.csr_array(
                (np.ones(len(names)), (owners[starts], names)), (len(items), names.max() + 1)
            )
            example = np.empty(counts.shape[1], np.int64)
            example[names] = starts
            scaled = sparse.diags_array(np.median(lengths) / lengths) @ counts
            tables = [members @ table for table in (scaled.sqrt(), scaled, counts.sign(), counts)]
            for table in tables:
                table.sort_indices()
            totals = np.array([table.sum(axis=0) for table in tables])
            for group, size in enumerate(sizes):
                cells = slice(*tables[0].indptr[group : group + 2])
                present = tables[0].indices[cells]
                sums = np.array([table.data[cells] for table in tables])
                inside = sums / size
                outside = (totals[:, present] - sums) / (len(items) - size)
                spread = inside[1] - inside[0] ** 2 + outside[1] - outside[0] ** 2
                scores = (inside[0] - outside[0]) / np.sqrt(spread + _NOISE)
                inside[3] *= 1000 * size / symbols[group]
                outside[3] *= 1000 * (len(items) - size) / (symbols.sum() - symbols[group])
                for at in np.argsort(-scores, kind="stable")[: min(_SHORTLIST, (scores > 0).sum())]:
                    string = tuple(stream[example[present[at]] :][:length].tolist())
                    figures = [side[row, at] for row in (2, 3) for side in (inside, outside)]
                    found[group].append((round(scores[at], 9), string, figures))
            advance(1)
    return [_distinct(of_group, items, top) for of_group in found], most


def _distinct(
    found: list[tuple[float, tuple[int, ...], list[float]]], items: Encoded, top: int
) -> list[Marker]:
    kept: dict[tuple[int, ...], Marker] = {}
    for _, string, figures in sorted(found, key=lambda entry: (-entry[0], -len(entry[1]))):
        if len(kept) < top and not any(_overlap(string, other) for other in kept):
            kept[string] = Marker(
                text_of(items.alphabet.decode(string), items.alphabet), *map(float, figures)
            )
    return list(kept.values())


def _overlap(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether they have more than half of the shorter in common."""
    size = min(len(one), len(other)) // 2 + 1
    pieces = {one[at : at + size] for at in range(len(one) - size + 1)}
    return any(other[at : at + size] in pieces for at in range(len(other) - size + 1))


def _beginnings(items: Encoded) -> tuple[Encoded, int | None]:
    if len(items.codes) <= _MOST_SYMBOLS:
        return items, None
    most = max(_MOST_SYMBOLS // len(items), 1)
    return items.beginnings(most), most


def _stream(items: Encoded) -> tuple[Indices, Indices]:
    """The codes without gaps and with a break after each sequence, and the item of each."""
    stream = np.insert(items.codes.astype(np.int64), items.sequence_bounds[1:], BREAK)
    owners = owners_of(bounds_of(items.lengths + np.diff(items.item_bounds)))
    return stream[stream != GAP], owners[stream != GAP]


def _repeats_by_length(stream: Indices, longest: int) -> Iterator[tuple[int, Indices, Indices]]:
    """For each length: where the strings that occur more than once start, and a number for each string."""
    starts = np.arange(len(stream))
    names = np.zeros(len(stream), np.int64)
    base = stream.max(initial=0) + 1
    for length in range(1, longest + 1):
        last = stream[starts + length - 1]
        starts = starts[last >= 0]
        keys = (names * base + last)[last >= 0]
        _, names, counts = np.unique(keys, return_inverse=True, return_counts=True)
        repeated = counts > 1
        starts = starts[repeated[names]]
        names = (np.cumsum(repeated) - 1)[names[repeated[names]]]
        if len(starts) == 0:
            return
        yield length, starts, names
