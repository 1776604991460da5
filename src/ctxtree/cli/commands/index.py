"""ctxtree index"""

from typing import Annotated

from typer import Argument

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.options.estimators import SymbolOptions, refuse_unused
from ctxtree.cli.options.files import InputOptions, ModelOutput, SkipShort
from ctxtree.data.short_items import require_usable


def command(
    inputs: Annotated[list[str], Argument(metavar="DATABASE", help="Files or folders to index.")],
    output: ModelOutput,
    reading: InputOptions,
    settings: SymbolOptions,
    skip_short: SkipShort = False,
) -> None:
    """Index a database once, for `ctxtree search` to find relatives in it, with E-values.

    \b
    Example:
      ctxtree index database.fasta.gz -o database.index
    """
    refuse_unused(["start"] * (settings.start != "pad"), "an index")
    symbols = settings.reading(data := reading.read(inputs))
    index = ctxtree.SequenceIndex(alphabet=symbols["alphabet"], end=symbols["end"], n_jobs=settings.threads)
    _, kept = require_usable(index.fit, data, skip_short)
    ctxtree.save(index, output)
    log.info("Wrote %s: an index of %d sequences", output, len(kept))
