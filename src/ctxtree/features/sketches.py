"""Collections of sketches, which stand in for genomes that need not be kept."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Indices
from ctxtree._support.state import State, expect, stored_as
from ctxtree._support.threads import map_threads
from ctxtree.data.alphabet import Encoded
from ctxtree.data.dataset import Dataset, joined_batches
from ctxtree.data.sequences import Items, gather, item_name
from ctxtree.features.sketch import DNA, Sketch
from ctxtree.io.reshape import parts_of

_BEGINNING = 20_000  # bases kept of each item, for reports
_KEYS_PER_SYMBOL = 8  # a key costs much less than a symbol does under other measures


@stored_as("Sketches")
@dataclass(frozen=True, eq=False)
class Sketches:
    """It answers as Encoded does, as far as tiles and stores ask."""

    members: list[Sketch]
    ids: Sequence[str] | None = None
    argument: str = "X"
    alphabet = DNA

    @classmethod
    def of(cls, X: Items | Encoded, n_jobs: int | None) -> Self:
        if isinstance(X, Items) and X.summaries is not None:
            return cls(list(X.summaries), X.ids, X.argument)
        with progress.task("Sampling", len(X)) as advance:
            members = []
            for sketch in map_threads(partial(Sketch.of, X), range(len(X)), n_jobs):
                members.append(sketch)
                advance(1)
        return cls(members, X.ids, X.argument)

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def lengths(self) -> Indices:
        """In symbols of about the same cost as each item's keys."""
        n_keys = [max(map(len, sketch.keys.values())) for sketch in self.members]
        return 1 + np.array(n_keys, np.int64) // _KEYS_PER_SYMBOL

    @property
    def size(self) -> int:
        return int(self.lengths.sum())

    def name(self, item: int) -> str:
        return item_name(self.ids, item, self.argument)

    def slice(self, start: int, stop: int) -> Self:
        return self.take(range(len(self))[start:stop])

    def take(self, items: Sequence[int] | Indices) -> Self:
        ids = None if self.ids is None else [self.ids[item] for item in items]
        return replace(self, members=[self.members[item] for item in items], ids=ids)

    def arrays(self) -> list[tuple[Array, str]]:
        keys = [(keys, "<i8") for sketch in self.members for keys in sketch.keys.values()]
        return keys + [(sketch.bases, "u1") for sketch in self.members if sketch.bases is not None]

    def _state(self) -> State:
        return {"members": self.members}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        expect(all(isinstance(sketch, Sketch) for sketch in state["members"]), "it has no sketches")
        return cls(list(state["members"]))


@dataclass(frozen=True, repr=False)
class _Sketched(Dataset):
    summaries: list[Sketch] = field(default_factory=list)


def sketched(batches: Iterable[Dataset], n_jobs: int | None) -> Dataset:
    """For the divergence alone: the records with their sketches, and only their beginnings."""

    def reduced(batch: Dataset) -> tuple[Dataset, list[Sketch]]:
        beginnings = [max(parts_of(item), key=len, default="")[:_BEGINNING] for item in batch]
        return replace(batch, sequences=beginnings), Sketches.of(gather(batch), 1).members

    parts, sketches = zip(*map_threads(reduced, batches, n_jobs, ahead=1), strict=True)
    whole = joined_batches(parts)
    return _Sketched(**vars(whole), summaries=[sketch for of_batch in sketches for sketch in of_batch])
