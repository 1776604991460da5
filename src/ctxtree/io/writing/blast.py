"""BLAST's tabular form, which is its `-outfmt 6`: twelve columns, with no header."""

from collections.abc import Iterable

import numpy as np

from ctxtree.io.writing.tables import Destination, tsv_cell, write_text

SUFFIX = ".m8"
_COUNTS = ("length", "mismatches", "gap_openings", "query_start", "query_end", "match_start", "match_end")


def write_blast_table(hits: Iterable[tuple[object, object, np.void, float]], path: Destination) -> None:
    """Each hit is a query's id, its match's, their alignment as `Matches` has it, and the E-value."""
    write_text((_line(*hit) for hit in hits), path)


def _line(query: object, match: object, alignment: np.void, evalue: float) -> str:
    # NumPy's own scalars are slow to fetch and to format.
    fields = dict(zip(alignment.dtype.names or (), alignment.item(), strict=True))
    cells = [
        tsv_cell(query),
        tsv_cell(match),
        f"{100 * fields['identity']:.3f}",
        *[str(fields[name]) for name in _COUNTS],
        f"{evalue:.3g}",
        f"{fields['bits']:.1f}",
    ]
    return "\t".join(cells) + "\n"
