"""A matrix too large for memory, computed a chunk at a time into a Zarr store."""

import hashlib
import json
import os
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.progress import log
from ctxtree._support.state import STORED_NAMES
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.data.dataset import as_rows, ids_of
from ctxtree.data.short_items import require_usable
from ctxtree.distances.choice import warn_of_default
from ctxtree.distances.pairwise import Comparison, comparison
from ctxtree.errors import InputError
from ctxtree.storage.matrix_store import Store, StoredMatrix, open_distances, zarr_library
from ctxtree.storage.values import flatten
from ctxtree.tiles.blocks import USUAL_SYMBOLS, Blocks, Measure, cuts_every, usual_block
from ctxtree.tiles.runner import compute_tiles

# Along a side. Zarr holds the GIL about as long for a write as one tile takes, so a chunk holds several.
_FEWEST_CHUNKS, _USUAL_CHUNKS, _BLOCKS_A_WRITE = 8, 32, 4
_WIDEST_CHUNK = 2048


def store_distances(
    X: Any,
    path: str | os.PathLike[str],
    *,
    metric: str = "kernel",
    model: Any = None,
    kernel: Any = None,
    random_state: Any = 0,
    skip_short: bool = False,
    n_jobs: int | None = -1,
    client: Any = None,
) -> StoredMatrix:
    """Write `pairwise_distances(X)` to a Zarr store, in bounded memory, and open it.

    If the store exists, only its missing chunks are computed. One made from other inputs or settings is
    refused.

    Parameters
    ----------
    X : collection of sequences
        Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a pandas
        column or a Dataset.
    path : str or path
        The folder of the store.
    metric : str, default="kernel"
        As in `pairwise_distances`.
    model : model, optional
        The model behind "likelihood" (by default a SelectedTree) or "centred" (by default a
        SmoothedTree).
    kernel : kernel, optional
        The kernel behind "kernel", "bits" and "cosine". The default is `ContextTreeKernel()`.
    random_state : int, Generator or None, default=0
        The seed of the pairs that "likelihood" draws.
    skip_short : bool, default=False
        Give NaN to a record that has no position to count, instead of refusing it.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.
    client : dask.distributed.Client, optional
        Its workers compute and write the chunks, and must all see `path`.

    Returns
    -------
    StoredMatrix
        It has `matrix`, a Zarr array that reads only what is asked for, `ids` and `settings`.

    Examples
    --------
    >>> from ctxtree import open_distances, store_distances
    >>> import tempfile
    >>> from pathlib import Path
    >>> folder = tempfile.TemporaryDirectory()
    >>> _ = store_distances(["ACGTACGT", "GGGGCCCC"], Path(folder.name, "a.zarr"))
    >>> open_distances(Path(folder.name, "a.zarr")).matrix.shape
    (2, 2)
    >>> folder.cleanup()
    """
    zarr_library()
    X = as_rows(X) if skip_short else gathered(X)
    if skip_short and len(set(ids_of(X))) < len(X):
        raise InputError("skip_short needs a different id for every record")
    job, kept = require_usable(
        lambda part: comparison(part, None, metric, model, kernel, random_state, n_jobs=n_jobs), X, skip_short
    )
    if metric == "kernel" and kernel is None:
        warn_of_default(job.rows, job.rows.alphabet)
    items = (
        job.rows
        if len(kept) == len(X)
        else job.metric.read(job.estimator, gathered(X), job.rows.alphabet, n_jobs)
    )
    job.check_client(client)
    step = usual_block(job.rows, job.measure.block_size if job.measure else _WIDEST_CHUNK // 2)
    ids = list(map(str, ids_of(X)))
    store = Store.for_job(path, ids, _settings(job), _digest(items), _chunk_side(items, step))
    missing = store.unsound()
    if not missing.all():
        log.info(f"{path} already holds {(~missing).sum():,} of its {missing.size:,} chunks")
    if missing.any():
        write = store.begin(missing)
        chunks = Blocks(items, [*range(0, len(items), store.side), len(items)])
        if job.measure is None:
            whole = np.full((len(items), len(items)), np.nan)
            whole[np.ix_(kept, kept)] = job.matrix(n_jobs)
            for i, j in np.argwhere(np.triu(missing)).tolist():
                write(chunks.span(i), chunks.span(j), whole[chunks.span(i), chunks.span(j)])
        else:
            absent = frozenset(ids[row] for row in np.setdiff1d(np.arange(len(ids)), kept))
            measure = _Chunked(job.measure, step, absent, store.side)
            compute_tiles(measure, chunks, None, write, wanted=missing, n_jobs=n_jobs, client=client)
    store.finish()
    return open_distances(path)


@dataclass(frozen=True)
class _Chunked:
    """A measure whose blocks are the store's chunks, each made of the inner measure's blocks."""

    inner: Measure
    step: int
    absent: frozenset[str]
    block_size: int

    def prepare(self, items: Encoded) -> tuple[int, Indices, list[tuple[slice, Any]]]:
        size, present = len(items), np.arange(len(items))
        if self.absent and items.ids:
            present = np.flatnonzero([name not in self.absent for name in items.ids])
            items = items.take(present)
        spans = pairwise(cuts_every(items, self.step))
        return size, present, [(slice(*span), self.inner.prepare(items.slice(*span))) for span in spans]

    def compare(self, rows: Any, columns: Any) -> Floats:
        (height, down, row_blocks), (width, across, column_blocks) = rows, columns
        tile = np.zeros((len(down), len(across)))
        for at, (row_span, row) in enumerate(row_blocks):
            for column_span, column in column_blocks[at if rows is columns else 0 :]:
                tile[row_span, column_span] = self.inner.compare(row, column)
        if tile.shape == (height, width):
            return tile
        padded = np.full((height, width), np.nan)
        padded[np.ix_(down, across)] = tile
        return padded


def _chunk_side(items: Encoded, step: int) -> int:
    """Large chunks make few files; small ones share out well, and lose little to an interruption."""
    by_symbols = USUAL_SYMBOLS // max(int(items.lengths.mean()), 1)
    by_count = max(len(items) // _USUAL_CHUNKS, min(len(items) // _FEWEST_CHUNKS, _BLOCKS_A_WRITE * step))
    widest = min(by_count, by_symbols, _WIDEST_CHUNK)
    return min(max(widest // step, 1) * step, len(items))


def _settings(job: Comparison) -> dict[str, Any]:
    """All that the values depend on, as JSON."""
    alphabet = job.rows.alphabet
    settings = {"metric": job.name, "alphabet": alphabet.kind, "end": alphabet.end}
    if job.metric.view:
        settings["view"] = job.metric.view
    if (seed := getattr(job.measure, "seed", None)) is not None:
        settings["seed"] = str(seed)  # too long for some readers' numbers
    return dict(json.loads(json.dumps(settings | _described(job.estimator, seeded=job.measure is None))))


def _described(estimator: Any, seeded: bool = False) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if hasattr(value, "get_params"):
            return _described(value)
        if isinstance(value, np.ndarray | list | tuple | range):
            return [plain(member) for member in value]
        arrays: list[Array] = []
        flat = flatten(value, arrays)
        return [flat, [array.tolist() for array in arrays]] if arrays else flat

    # The alphabet is recorded as it was settled, whatever it was called.
    idle = ("n_jobs", "alphabet", "end") + ("random_state",) * (not seeded)
    given = estimator.get_params(deep=False)
    return {"class": STORED_NAMES.get(type(estimator), type(estimator).__name__)} | {
        k: plain(v) for k, v in given.items() if k not in idle
    }


def _digest(items: Encoded) -> str:
    digest = hashlib.sha256(ascii(items.alphabet.known).encode())
    for array, kind in items.arrays():
        digest.update(f"{len(array)}:".encode())
        digest.update(np.ascontiguousarray(array, kind).data)
    return digest.hexdigest()
