"""A matrix too large for memory, computed a chunk at a time into a Zarr store."""

import hashlib
import json
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.progress import log
from ctxtree._support.state import STORED_NAMES
from ctxtree._support.types import FilePath, Seed, Sequences
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.data.dataset import as_rows, ids_of
from ctxtree.data.short_items import require_usable
from ctxtree.distances.centred_tiles import BLOCK_SIZE
from ctxtree.distances.choice import Purpose
from ctxtree.distances.comparison import Comparison, comparison
from ctxtree.distances.likelihood import LikelihoodDistance
from ctxtree.distances.metric import Reading, for_tiles
from ctxtree.distances.settings import Settings
from ctxtree.errors import InputError
from ctxtree.kernel.combinations import Kernel
from ctxtree.models.base import TreeModel
from ctxtree.storage.matrix_store import Store, StoredMatrix, open_distances, zarr_library
from ctxtree.storage.values import flatten
from ctxtree.tiles.blocks import USUAL_SYMBOLS, Blocks, Measure, cuts_every, usual_block
from ctxtree.tiles.runner import compute_tiles

if TYPE_CHECKING:
    from distributed import Client

# Along a side. Zarr holds the GIL about as long for a write as one tile takes, so a chunk holds several.
_FEWEST_CHUNKS = 8
_USUAL_CHUNKS = 32
_BLOCKS_A_WRITE = 4
_WIDEST_CHUNK = 2048


def store_distances(
    X: Sequences,
    path: FilePath,
    *,
    metric: str = "auto",
    model: TreeModel | None = None,
    kernel: Kernel | None = None,
    random_state: Seed = 0,
    skip_short: bool = False,
    n_jobs: int | None = -1,
    client: "Client | None" = None,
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
    metric : str, default="auto"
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
    settings = Settings(model=model, kernel=kernel, random_state=random_state, n_jobs=n_jobs)
    return write_store(X, path, metric, settings, skip_short, client)


def write_store(
    X: Sequences, path: FilePath, metric: str, settings: Settings, skip_short: bool, client: "Client | None"
) -> StoredMatrix:
    """As `store_distances`, with the settings gathered."""
    zarr_library()
    n_jobs = settings.n_jobs
    X = as_rows(X) if skip_short else gathered(X)
    if skip_short and len(set(ids_of(X))) < len(X):
        raise InputError("skip_short needs a different id for every record")
    job, kept = require_usable(lambda part: comparison(part, metric, settings, Purpose.MATRIX), X, skip_short)
    items = for_tiles(job.rows)
    step = usual_block(items, job.measure.block_size if job.measure else BLOCK_SIZE)
    ids = list(map(str, ids_of(X)))
    if len(kept) < len(X):  # the short ones keep their rows
        if job.measure is None:  # a second reading, in the alphabet that the first made, would differ
            n_kept_before = np.searchsorted(kept, np.arange(len(X) + 1))
            items = replace(items, item_bounds=items.item_bounds[n_kept_before], ids=ids)
        else:
            items = job.metric.read(job.estimator, gathered(X), items.alphabet, n_jobs)
    store = Store.for_job(path, ids, _recorded_settings(job), _digest(items), _chunk_side(items, step))
    missing = store.unsound()
    if not missing.all():
        log.info(f"{path} already holds {(~missing).sum():,} of its {missing.size:,} chunks")
    if missing.any():
        write = store.begin(missing)
        chunks = Blocks(items, [*range(0, len(items), store.side), len(items)])
        absent = frozenset(ids[row] for row in np.setdiff1d(np.arange(len(ids)), kept))
        measure = _Chunked(job.measure_of_pairs(n_jobs), step, absent, store.side)
        compute_tiles(measure, chunks, None, write, wanted=missing, n_jobs=n_jobs, client=client)
    store.finish()
    return open_distances(path)


class _Chunk(NamedTuple):
    size: int
    present: Indices  # the items that were not left out
    blocks: list[tuple[slice, object]]  # their spans among those, each as the inner measure prepared it


@dataclass(frozen=True)
class _Chunked:
    """A measure whose blocks are the store's chunks, each made of the inner measure's blocks."""

    inner: Measure
    step: int
    absent: frozenset[str]
    block_size: int

    def prepare(self, items: Encoded) -> _Chunk:
        size = len(items)
        present = np.arange(size)
        if self.absent and items.ids:
            present = np.flatnonzero([name not in self.absent for name in items.ids])
            items = items.take(present)
        spans = pairwise(cuts_every(items, self.step))
        blocks = [(slice(*span), self.inner.prepare(items.slice(*span))) for span in spans]
        return _Chunk(size, present, blocks)

    def compare(self, rows: _Chunk, columns: _Chunk) -> Floats:
        tile = np.zeros((len(rows.present), len(columns.present)))
        for at, (row_span, row) in enumerate(rows.blocks):
            first = at if rows is columns else 0
            for column_span, column in columns.blocks[first:]:
                tile[row_span, column_span] = self.inner.compare(row, column)
        if tile.shape == (rows.size, columns.size):
            return tile
        padded = np.full((rows.size, columns.size), np.nan)
        padded[np.ix_(rows.present, columns.present)] = tile
        return padded


def _chunk_side(items: Encoded, step: int) -> int:
    """Large chunks make few files; small ones share out well, and lose little to an interruption."""
    by_symbols = USUAL_SYMBOLS // max(int(items.lengths.mean()), 1)
    by_count = max(len(items) // _USUAL_CHUNKS, min(len(items) // _FEWEST_CHUNKS, _BLOCKS_A_WRITE * step))
    widest = min(by_count, by_symbols, _WIDEST_CHUNK)
    return min(max(widest // step, 1) * step, len(items))


def _recorded_settings(job: Comparison) -> dict[str, object]:
    """All that the values depend on, as JSON."""
    alphabet = job.rows.alphabet
    settings: dict[str, object] = {"metric": job.name, "alphabet": alphabet.kind, "end": alphabet.end}
    if job.metric.view:
        settings["view"] = job.metric.view
    if job.apart and job.measure is None:
        settings["chosen"] = "auto"
    if isinstance(job.measure, LikelihoodDistance):
        settings["seed"] = str(job.measure.seed)  # too long for some readers' numbers
    return dict(json.loads(json.dumps(settings | _described(job.estimator, seeded=job.measure is None))))


def _described(estimator: BaseEstimator | Reading, seeded: bool = False) -> dict[str, object]:
    # The alphabet is recorded as it was settled, whatever it was called.
    left_out = {"n_jobs", "alphabet", "end"}
    if not seeded:
        left_out.add("random_state")
    description: dict[str, object] = {"class": STORED_NAMES.get(type(estimator), type(estimator).__name__)}
    settings = vars(estimator) if isinstance(estimator, Reading) else estimator.get_params(deep=False)
    for name, value in settings.items():
        if name not in left_out:
            description[name] = _as_json(value)
    return description


def _as_json(value: object) -> object:
    if isinstance(value, BaseEstimator):
        return _described(value)
    if isinstance(value, np.ndarray | list | tuple | range):
        return [_as_json(member) for member in value]
    arrays: list[Array] = []
    flat = flatten(value, arrays)
    return [flat, [array.tolist() for array in arrays]] if arrays else flat


def _digest(items: Encoded) -> str:
    digest = hashlib.sha256(ascii(items.alphabet.known).encode())
    for array, kind in items.arrays():
        digest.update(f"{len(array)}:".encode())
        digest.update(np.ascontiguousarray(array, kind).data)
    return digest.hexdigest()
