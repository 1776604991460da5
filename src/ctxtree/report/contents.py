"""What is in the clustered items, in the terms of their kind: words, states, paths or residues."""

import re
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree.cluster.descriptions import beginning_of
from ctxtree.data.alphabet import Alphabet, Encoded, separator_of, text_of
from ctxtree.data.sequences import Items
from ctxtree.explanation.strings import Marker, markers
from ctxtree.report.states import Courses, look_like_courses

_EXCERPT = 220  # characters of a text: two lines
_BOOK = 20_000  # characters; a longer text is quoted from its middle, since it opens with titles and contents
_SENTENCE_END = re.compile(r"\w{4}[.!?]\s+|[\u3002\u0964]\s*")  # not that of "Mr."; also in Chinese and Hindi
_RESIDUES = 60  # as in a line of FASTA
_MOST_STEPS = 20  # of a path that are written out
_N_PATHS = 3
_N_STRETCHES = 4  # of events, whose names are long
_MOST_EVENTS = 500  # more kinds of word than this are a language, and not the steps of a process
_ARROW = " \N{RIGHTWARDS ARROW}"


class Path(NamedTuple):
    """The first steps of a sequence of events or states, each with how often it comes in a row."""

    steps: list[tuple[str, int]]
    is_whole: bool


class Contents:
    """`kind` is "molecules", "courses", "texts" or "events". Items are encoded only if that is needed."""

    def __init__(self, collection: Items | Encoded, alphabet: Alphabet, metric: str) -> None:
        self._collection = collection
        self.alphabet = alphabet
        # Of large genomes a reader keeps only sketches and beginnings.
        self.are_whole = not (isinstance(collection, Items) and collection.summaries)
        self.kind = self._kind(metric)
        self.courses = Courses.of(self._items) if self.kind == "courses" else None

    def _kind(self, metric: str) -> str:
        if metric == "timing":
            return "courses"
        if self.alphabet.traits.molecular:
            return "molecules"
        is_vocabulary = self.alphabet.kind == "words" and len(self.alphabet) > _MOST_EVENTS
        if self.alphabet.domain == "text" or is_vocabulary:
            return "texts"
        if look_like_courses(self._items):
            return "courses"
        if " " in self.alphabet.known and not separator_of(self.alphabet):  # a few short texts
            return "texts"
        return "events"

    @cached_property
    def _items(self) -> Encoded:
        return self.alphabet.encode(self._collection)

    @cached_property
    def lengths(self) -> Indices:
        collection = self._collection
        if isinstance(collection, Encoded):
            return collection.lengths
        ends = np.cumsum([0, *map(len, collection.sequences)])
        return np.diff(ends[collection.item_bounds])

    def text(self, item: int) -> str:
        """As it was given, where that is known."""
        collection = self._collection
        parts = []
        for index in range(*collection.item_bounds[item : item + 2]):
            if isinstance(collection, Encoded):
                codes = collection.codes[slice(*collection.sequence_bounds[index : index + 2])]
                sequence = self.alphabet.join(self.alphabet.decode(codes[codes >= 0]))
            else:
                sequence = collection.sequences[index]
            if isinstance(sequence, bytes):
                sequence = sequence.decode("utf-8", "backslashreplace")
            parts.append(sequence if isinstance(sequence, str) else text_of(sequence, self.alphabet))
        return " ".join(parts)

    def excerpt(self, item: int) -> str:
        text = self.text(item).strip()
        most = _RESIDUES if self.kind == "molecules" else _EXCERPT
        if self.kind == "texts" and len(text) > _BOOK:
            opening = _SENTENCE_END.search(text, len(text) // 2, len(text) - most)
            text = "…" + text[opening.end() if opening else len(text) // 2 :]
        else:
            text = text.replace("\n\n", " ¶ ", 1)  # so that a headline does not run into its article
        text = " ".join(text.split(maxsplit=most))
        return text if len(text) <= most else f"{beginning_of(text, most)}…"

    def path(self, item: int) -> Path:
        runs = islice(groupby(self._codes(item).tolist()), _MOST_STEPS + 1)
        steps = [(text_of(self.alphabet.decode([code]), self.alphabet), len(list(run))) for code, run in runs]
        return Path(steps[:_MOST_STEPS], len(steps) <= _MOST_STEPS)

    def commonest_paths(self, members: Indices, cases: Floats) -> list[tuple[Path, float]]:
        """With their shares of the cases. Only paths that several cases take are worth naming."""
        taken: dict[bytes, list[int]] = {}
        for item in members:
            taken.setdefault(self._codes(item).tobytes(), []).append(item)
        shared = [items for items in taken.values() if len(items) > 1]
        shared.sort(key=lambda items: -cases[items].sum())
        total = cases[members].sum()
        return [(self.path(items[0]), cases[items].sum() / total) for items in shared[:_N_PATHS]]

    def _codes(self, item: int) -> Codes:
        codes = self._items.slice(item, item + 1).codes
        return codes[codes >= 0]

    def markers(self, clusters: Indices) -> list[list[Marker]]:
        return markers(self._items, clusters)[0]

    def contexts_to_show(self, clusters: Indices) -> tuple[list[list[Marker]], int | None]:
        """Each cluster's, and how many symbols of each item were read, if not all."""
        if not separator_of(self.alphabet):
            found, examined = markers(self._items, clusters)
            if not self.are_whole:
                examined = int(min(examined or np.inf, self.lengths.max()))
            return found, examined
        # A space would not tell where one event's name ends.
        with_arrows = replace(self.alphabet, known=tuple(f"{event}{_ARROW}" for event in self.alphabet.known))
        found, examined = markers(replace(self._items, alphabet=with_arrows), clusters, _N_STRETCHES)
        return [list(map(_without_last_arrow, of_cluster)) for of_cluster in found], examined


def _without_last_arrow(marker: Marker) -> Marker:
    return marker._replace(context=marker.context.removesuffix(_ARROW))
