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
from ctxtree.cli.options.estimators import refuse_given
from ctxtree.cli.options.files import (
    Inputs,
    ModelFile,
    OutputOptions,
    SkipShort,
    Threads,
    UnlabelledInputOptions,
)
from ctxtree.cli.remembered import as_in_training
from ctxtree.data.alphabet import Encoded, Special
from ctxtree.data.dataset import Dataset
from ctxtree.data.sequences import gather
from ctxtree.data.short_items import run_on_usable
from ctxtree.data.spelling import spelled
from ctxtree.data.strangers import encoded_for_model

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
    skip_short: SkipShort = False,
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
    scoring = _Scoring(model, unfinished=unfinished, skip_short=skip_short, n_threads=n_threads)
    if positions:
        header = ["id", "position", "symbol", "bits"]
        rows = map(scoring.position_rows, reading.batches(inputs))
    else:
        header = ["id", "n_scored", "log_prob", "bits_per_symbol"]
        rows = map(scoring.item_rows, reading.batches(inputs))
    out.write(header, chain.from_iterable(rows))


@dataclass(frozen=True)
class _Scoring:
    """The rows for each batch of the input."""

    model: "FittedModel"
    unfinished: bool
    skip_short: bool
    n_threads: int

    def item_rows(self, batch: Dataset) -> Iterator[list[object]]:
        from ctxtree.models.fitted import without_ends

        totals = np.full(len(batch), np.nan)
        with task("Scoring"):
            items = encoded_for_model(self.model.alphabet, batch)
            scored = without_ends(items) if self.unfinished else items
            usable = self._usable(scored)
            if len(usable):
                kept = items if len(usable) == len(items) else items.take(usable)
                totals[usable] = self._on_threads(self._totals, kept)
        n_scored = self._n_counted(scored).tolist()
        for name, count, total in zip(batch.ids, n_scored, totals.tolist(), strict=True):
            nats = 0.0 - total  # never -0.0
            yield [name, count, total, nats / max(count, 1) / math.log(2)]

    def position_rows(self, batch: Dataset) -> Iterator[list[object]]:
        """The sequences of one item are numbered on, as if laid end to end."""
        alphabet = self.model.alphabet
        written = gather(batch)
        with task("Scoring"):
            items = encoded_for_model(alphabet, written)
            self._usable(items)  # a short item keeps its rows, whose bits are NA
            all_bits = iter(self._on_threads(self.model.surprisals, items) / math.log(2))
        ending = [Special.END] if alphabet.end else []
        for item, name in enumerate(batch.ids):
            sequences = range(*written.item_bounds[item : item + 2])
            symbols = chain.from_iterable(
                chain(spelled(written, sequence, alphabet.kind), ending) for sequence in sequences
            )
            for position, symbol in enumerate(symbols, 1):
                bits = next(all_bits)
                if not (self.unfinished and symbol is Special.END):
                    yield [name, position, symbol, bits]

    def _totals(self, items: Encoded) -> Floats:
        if self.unfinished:
            return self.model.score_unfinished(items)
        totals, _ = self.model.score_items(items)
        return totals

    def _n_counted(self, items: Encoded) -> Indices:
        from ctxtree.counting.windows import counted_positions

        return counted_positions(items, self.model.depth, self.model.start)

    def _usable(self, items: Encoded) -> Indices:
        """The items that have a position to count. Any other is an error, or else draws a warning."""
        from ctxtree.counting.windows import refuse_short

        def check(remaining: Encoded) -> None:
            refuse_short(remaining, self._n_counted(remaining), self.model.start)

        return run_on_usable(check, items, self.skip_short)[1]

    def _on_threads(self, values_of: Callable[[Encoded], Floats], items: Encoded) -> Floats:
        """The values of consecutive pieces of the items, joined. An item is never cut."""
        piece_of = np.cumsum(items.lengths) // _SYMBOLS_A_PIECE
        cuts = [0, *(np.flatnonzero(np.diff(piece_of)) + 1).tolist(), len(items)]
        first, *others = (items.slice(start, stop) for start, stop in pairwise(cuts))
        # The first goes alone, since a model builds its tables when it is first used.
        return np.concatenate([values_of(first), *map_threads(values_of, others, self.n_threads)])
