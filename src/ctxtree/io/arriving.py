"""Events as they arrive on standard input, a line each. Nothing here waits for a later line."""

import sys
from collections.abc import Iterator
from functools import partial

from ctxtree.io.checking import checked_options
from ctxtree.io.names import composed
from ctxtree.io.readers.delimited import delimited_table
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import STDIN, Budget, Source
from ctxtree.io.tables.events import EventRows

_ONLY_CASE = "1"


def arriving_events(options: ReadOptions) -> Iterator[tuple[str, str | None]]:
    """Each event's case and name. A line is a row of a log if columns are named, and else one event.

    A blank event closes its case, and has the name None.
    """
    options = checked_options(options, [STDIN])
    lines = (composed(line.lstrip("\ufeff")) for line in iter(sys.stdin.readline, ""))
    if options.case_column:
        source = Source(STDIN, "stdin", Budget())
        open_table = partial(delimited_table, source, lines, quotes=options.quotes, live=True)
        for _line, _row, case, event in EventRows(open_table, options, live=True):
            yield case, event or None
    else:
        for event in map(str.strip, lines):
            if not event:
                yield _ONLY_CASE, None
            elif event not in (options.missing or ()):
                yield _ONLY_CASE, event
