"""ctxtree index"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from typer import Argument, Option

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.options.estimators import AlphabetOptions, AlwaysSkipped, ThreadOptions
from ctxtree.cli.options.files import InputOptions, ModelOutput
from ctxtree.cli.remembered import save_model
from ctxtree.data.label_sets import as_text
from ctxtree.data.screening import Screen
from ctxtree.errors import InputError


@dataclass(frozen=True, kw_only=True)
class IndexOptions(AlphabetOptions, ThreadOptions):
    """An index counts every position, and makes no random choice."""

    end: Annotated[
        bool | None,
        Option(
            "--end/--no-end", show_default=False, help="Index where sequences end. Default: in event logs."
        ),
    ] = None


def command(
    inputs: Annotated[list[str], Argument(metavar="DATABASE", help="Files or folders to index.")],
    output: ModelOutput,
    reading: InputOptions,
    options: IndexOptions,
    skip_short: AlwaysSkipped = False,
) -> None:
    """Index a database once, for `ctxtree search` to find relatives in it, with E-values.

    \b
    Example:
      ctxtree index database.fasta.gz -o database.index
    """
    data = reading.read(inputs)
    end = data.end if options.end is None else options.end
    index = ctxtree.SequenceIndex(alphabet=options.alphabet_for(data), end=end, n_jobs=options.threads)
    screen = Screen("Left out")
    _, kept = screen.run(lambda part: index.fit(part, as_text(part.labels)), data, np.arange(len(data)))
    if not len(kept):
        raise InputError("no record has a position to count")
    screen.finish()
    save_model(index, output, reading, inputs)
    log.info("Wrote %s: an index of %d sequences", output, len(kept))
