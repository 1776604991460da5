"""Passing over the records that a model cannot score, and counting them over a whole input."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from ctxtree._support.arrays import Flags, Indices
from ctxtree._support.progress import log
from ctxtree._support.types import Sequences
from ctxtree._support.wording import some
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.dataset import Dataset, take_rows
from ctxtree.data.sequences import gather
from ctxtree.data.short_items import run_on_usable
from ctxtree.data.strangers import with_strangers
from ctxtree.errors import InputError, ShortItemError

T = TypeVar("T")

# An input is of the wrong kind if this share of its first records is. The rest may be too short to tell.
_WRONG_SHARE = 0.9
_JUDGED_RECORDS = 1000
_MOST_NAMED = 3


@dataclass
class Tally:
    """How many things there are, and the names of the first few."""

    count: int = 0
    names: list[str] = field(default_factory=list)

    def add(self, names: Sequence[str]) -> None:
        self.count += len(names)
        self.names += names[: _MOST_NAMED - len(self.names)]

    def __str__(self) -> str:
        more = ", ..." if self.count > len(self.names) else ""
        return some(self.names) + more


class Screened(NamedTuple):
    data: Dataset
    items: Encoded  # all of them
    usable: Indices


class Screen:
    """Sees an input once, in any batches. `finish` then says what was passed over."""

    def __init__(self, fate: str = "NA for") -> None:
        self._fate = fate
        self._short = Tally()
        self._strangers = Tally()
        self._first_cause = ""
        self._n_judged = 0
        self._n_wrong = 0  # among those

    def batches(self, alphabet: Alphabet, batches: Iterable[Dataset]) -> Iterator[Screened]:
        """A batch that looks all wrong waits for the next, so that a small file is refused before any row."""
        waiting = None
        for batch in batches:
            if waiting is not None:
                yield waiting
            waiting = self._screened(alphabet, batch)
            if not self._looks_wrong:
                yield waiting
                waiting = None
        self._refuse_if_wrong()
        if waiting is not None:
            yield waiting

    def whole(self, alphabet: Alphabet, data: Dataset) -> Screened:
        [screened] = self.batches(alphabet, [data])
        return screened

    def run(
        self, job: Callable[[Sequences], T], X: Dataset | Encoded, usable: Indices
    ) -> tuple[T | None, Indices]:
        """A job's result for the usable items that are long enough for it, and their numbers in X."""
        result = None
        kept = usable
        if len(usable):
            part = X if len(usable) == len(X) else take_rows(X, usable)
            try:
                result = job(part)
            except ShortItemError:
                result, among_usable = run_on_usable(job, part, skip=True, warn=False)
                kept = usable[among_usable]
                assert X.ids is not None
                self.add_short([X.ids[row] for row in np.setdiff1d(usable, kept).tolist()])
        return result, kept

    def add_short(self, names: Sequence[str]) -> None:
        self._short.add(names)

    def add_record(self, name: str, cause: str | None) -> None:
        """One that is not blank. `cause` says why it is of another kind, if it is."""
        if cause is not None:
            self._strangers.add([name])
            self._first_cause = self._first_cause or f"record {name!r} {cause}"
        if self._n_judged < _JUDGED_RECORDS:
            self._n_judged += 1
            if cause is not None:
                self._n_wrong += 1
            if self._n_judged == _JUDGED_RECORDS:
                self._refuse_if_wrong()

    def finish(self) -> None:
        self._refuse_if_wrong()
        if self._short.count:
            log.warning("%s %s with no position to count: %s", self._fate, _records(self._short), self._short)
        if self._strangers.count:
            strangers = _records(self._strangers)
            log.warning(
                "%s %s of another kind than the model's: %s", self._fate, strangers, self._first_cause
            )

    @property
    def _looks_wrong(self) -> bool:
        return self._n_wrong > _WRONG_SHARE * self._n_judged

    def _refuse_if_wrong(self) -> None:
        if self._looks_wrong:
            raise InputError(f"the input is of another kind than the model's: {self._first_cause}")

    def _screened(self, alphabet: Alphabet, data: Dataset) -> Screened:
        items, causes = with_strangers(alphabet, gather(data))
        is_stranger = np.zeros(len(items), bool)
        is_stranger[list(causes)] = True
        is_blank = _are_blank(items) & ~is_stranger
        self.add_short([data.ids[row] for row in np.flatnonzero(is_blank).tolist()])
        is_counted = is_stranger.copy()
        is_counted[np.flatnonzero(~is_blank)[: _JUDGED_RECORDS - self._n_judged]] = True
        for row in np.flatnonzero(is_counted).tolist():
            self.add_record(data.ids[row], causes.get(row))
        return Screened(data, items, np.flatnonzero(~is_blank & ~is_stranger))


def _are_blank(items: Encoded) -> Flags:
    """To a model of ends, a case without events is not blank: it has ended, or has yet to begin."""
    if items.alphabet.end and not items.alphabet.traits.molecular:
        return np.zeros(len(items), bool)
    return items.are_blank()


def _records(tally: Tally) -> str:
    return "1 record" if tally.count == 1 else f"{tally.count:,} records"
