"""ctxtree score"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

import numpy as np
from typer import Option

from ctxtree._support.progress import task
from ctxtree.cli.fitted_model import load_model
from ctxtree.cli.options.files import InputOptions, Inputs, ModelFile, OutputOptions, SkipShort, Threads
from ctxtree.data.alphabet import Special
from ctxtree.data.sequences import gather
from ctxtree.data.short_items import run_on_usable
from ctxtree.data.spelling import spelled
from ctxtree.data.strangers import encoded_for_model


def command(
    model_file: ModelFile,
    inputs: Inputs,
    reading: InputOptions,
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
    from ctxtree._support.threads import thread_count

    thread_count(threads)
    model = load_model(model_file)
    rows_of = _position_rows if positions else _item_rows
    header = ["position", "symbol", "bits"] if positions else ["n_scored", "log_prob", "bits_per_symbol"]
    out.write(
        ["id", *header],
        (row for batch in reading.batches(inputs) for row in rows_of(model, batch, skip_short, unfinished)),
    )


def _item_rows(model: Any, batch: Any, skip_short: bool, unfinished: bool) -> Iterator[list[Any]]:
    from ctxtree.counting.windows import counted_positions
    from ctxtree.models.base import as_running

    totals = np.full(len(batch), np.nan)
    with task("Scoring"):
        items = encoded_for_model(model.alphabet_, batch)
        scores, kept = run_on_usable(partial(model.score_samples, unfinished=unfinished), items, skip_short)
        totals[kept], counted = (
            scores,
            counted_positions(as_running(items, unfinished), model.depth_, model.start_),
        )
    for name, n, total in zip(batch.ids, counted.tolist(), totals.tolist(), strict=True):
        yield [name, n, total, (0.0 - total) / max(n, 1) / math.log(2)]


def _position_rows(model: Any, batch: Any, skip_short: bool, unfinished: bool) -> Iterator[list[Any]]:
    """The sequences of one item are numbered on, as if laid end to end."""
    from ctxtree.counting.windows import counted_positions, refuse_short
    from ctxtree.models.base import surprisals

    alphabet, plain = model.alphabet_, gather(batch)
    with task("Scoring"):
        items = alphabet.encode(plain)
        bits = iter(surprisals(model, items) / math.log(2))
    if not skip_short:
        refuse_short(items, counted_positions(items, model.depth_, model.start_), model.start_)
    for item, name in enumerate(batch.ids):
        sequences = range(*plain.item_bounds[item : item + 2])
        ending = [Special.END] * alphabet.end
        symbols = (symbol for at in sequences for symbol in (*spelled(plain, at, alphabet.kind), *ending))
        for position, symbol in enumerate(symbols, 1):
            if (row := [name, position, symbol, next(bits)]) and not (unfinished and symbol is Special.END):
                yield row
