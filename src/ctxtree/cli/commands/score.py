"""ctxtree score"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Annotated

import numpy as np
from typer import Option

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.progress import log, task
from ctxtree._support.threads import map_threads, thread_count
from ctxtree.cli.fitted_model import load_model
from ctxtree.cli.options.estimators import AlwaysSkipped, refuse_given
from ctxtree.cli.options.files import (
    Inputs,
    ModelFile,
    OutputOptions,
    Threads,
    UnlabelledInputOptions,
)
from ctxtree.cli.remembered import as_in_training
from ctxtree.data.alphabet import Encoded, Special
from ctxtree.data.dataset import ids_of
from ctxtree.data.screening import Screen, Screened
from ctxtree.data.sequences import gather
from ctxtree.data.spelling import spelled

if TYPE_CHECKING:
    from ctxtree.models.fitted import FittedModel

_SYMBOLS_A_PIECE = 2**17  # a thread's share of the work at one time; a batch has dozens


def command(
    model_file: ModelFile,
    inputs: Inputs,
    reading: UnlabelledInputOptions,
    out: OutputOptions,
    positions: Annotated[bool, Option("--positions", help="Write a row for each symbol.")] = False,
    unfinished: Annotated[
        bool, Option("--unfinished", help="Cases are still running: do not score their ends.")
    ] = False,
    skip_short: AlwaysSkipped = False,
    threads: Threads = -1,
) -> None:
    """Score sequences under a model from `ctxtree fit`.

    Writes id, n_scored, log_prob (natural) and bits_per_symbol, which is high for an unusual sequence. With
    --positions it writes id, position, symbol and bits, which show where the surprise lies.

    \b
    Example:
      ctxtree score genome.model reads.fastq
    """
    from ctxtree.models.base import fitted_model_of

    n_threads = thread_count(threads)
    model = fitted_model_of(load_model(model_file))
    reading = as_in_training(reading, model_file, inputs)
    refuse_given({"--covariates": bool(reading.covariates)}, "a model that was fitted without them")
    if unfinished and not model.alphabet.end:
        log.info("This model never scores ends, so --unfinished is not needed")
    screen = Screen()
    scoring = _Scoring(model, unfinished=unfinished, screen=screen, n_threads=n_threads)
    batches = screen.batches(model.alphabet, reading.batches(inputs))
    if positions:
        header = ["id", "position", "symbol", "bits"]
        rows = map(scoring.position_rows, batches)
    else:
        header = ["id", "n_scored", "log_prob", "bits_per_symbol"]
        rows = map(scoring.item_rows, batches)
    out.write(header, chain.from_iterable(rows))
    screen.finish()


@dataclass(frozen=True)
class _Scoring:
    """The rows for each batch of the input."""

    model: "FittedModel"
    unfinished: bool
    screen: Screen
    n_threads: int

    def item_rows(self, batch: Screened) -> Iterator[list[object]]:
        from ctxtree.models.fitted import without_ends

        items = batch.items
        totals = np.full(len(items), np.nan)
        with task("Scoring"):
            n_scored = self._n_counted(without_ends(items) if self.unfinished else items, batch.usable)
            usable = np.flatnonzero(n_scored)
            if len(usable):
                kept = items if len(usable) == len(items) else items.take(usable)
                totals[usable] = self._on_threads(self._totals, kept)
        for name, count, total in zip(batch.data.ids, n_scored.tolist(), totals.tolist(), strict=True):
            nats = 0.0 - total  # never -0.0
            yield [name, count, total, nats / max(count, 1) / math.log(2)]

    def position_rows(self, batch: Screened) -> Iterator[list[object]]:
        """The sequences of one item are numbered on, as if laid end to end."""
        alphabet = self.model.alphabet
        written = gather(batch.data)
        with task("Scoring"):
            n_scored = self._n_counted(batch.items, batch.usable)
            all_bits = iter(self._on_threads(self.model.surprisals, batch.items) / math.log(2))
        ending = [Special.END] if alphabet.end else []
        for item, name in enumerate(batch.data.ids):
            sequences = range(*written.item_bounds[item : item + 2])
            symbols = chain.from_iterable(
                chain(spelled(written, sequence, alphabet.kind), ending) for sequence in sequences
            )
            is_scored = n_scored[item] > 0
            position = 0
            for position, symbol in enumerate(symbols, 1):
                bits = next(all_bits)
                if not (self.unfinished and symbol is Special.END):
                    yield [name, position, symbol, bits if is_scored else None]
            if position == 0:
                yield [name, None, None, None]

    def _totals(self, items: Encoded) -> Floats:
        if self.unfinished:
            return self.model.score_unfinished(items)
        totals, _ = self.model.score_items(items)
        return totals

    def _n_counted(self, items: Encoded, usable: Indices) -> Indices:
        """0 for an item that is not usable. The screen is told of any other that has no position."""
        from ctxtree.counting.windows import counted_positions

        counts = np.zeros(len(items), np.int64)
        counts[usable] = counted_positions(items, self.model.depth, self.model.start)[usable]
        ids = ids_of(items)
        self.screen.add_short([ids[row] for row in usable[counts[usable] == 0].tolist()])
        return counts

    def _on_threads(self, values_of: Callable[[Encoded], Floats], items: Encoded) -> Floats:
        """The values of consecutive pieces of the items, joined. An item is never cut."""
        piece_of = np.cumsum(items.lengths) // _SYMBOLS_A_PIECE
        cuts = [0, *(np.flatnonzero(np.diff(piece_of)) + 1).tolist(), len(items)]
        first, *others = (items.slice(start, stop) for start, stop in pairwise(cuts))
        # The first goes alone, since a model builds its tables when it is first used.
        return np.concatenate([values_of(first), *map_threads(values_of, others, self.n_threads)])
