"""A square matrix as a Zarr group, which many processes can fill and a later run can finish."""

import math
import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ctxtree import __version__
from ctxtree._support.arrays import Flags, Floats
from ctxtree._support.extras import from_extra
from ctxtree._support.types import FilePath
from ctxtree.errors import InputError, LimitError
from ctxtree.io.suffixes import is_url
from ctxtree.io.writing.atomic import DRAFT_PREFIX, errors_naming

if TYPE_CHECKING:
    import zarr

FORMAT_VERSION = 1
_FORMAT = "ctxtree-matrix"
_CELL_BYTES = 8
_CHECKSUM_BYTES = 4


@dataclass(frozen=True)
class StoredMatrix:
    """A finished store.

    Attributes
    ----------
    matrix : zarr.Array
        `matrix[3]` reads one row, and `matrix[:]` all of it.
    ids : list of str
        The names of the rows and columns.
    settings : dict
        All that the values depend on.
    """

    matrix: "zarr.Array"
    ids: list[str] = field(repr=False)
    settings: dict[str, Any] = field(repr=False)


def open_distances(path: FilePath) -> StoredMatrix:
    """Open a finished store from `store_distances` or `ctxtree matrix`.

    Parameters
    ----------
    path : str or path
        The folder of the store. One that is not whole is refused.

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
    store = Store.at(path)
    advice = "repeat the command that made it, which computes only the rest"
    if not store.complete:
        raise InputError(f"{path} is unfinished; {advice}")
    if n_lost := int(store.missing().sum()):
        raise InputError(f"{path} is damaged: {n_lost:,} chunks are lost; {advice}")
    return StoredMatrix(_array(store.path, "r"), store.job.ids, dict(store.job.settings))


@dataclass(frozen=True)
class _Job:
    """What a store is the matrix of. The names of the fields are those of the store's attributes."""

    ids: list[str]
    settings: Mapping[str, object]
    inputs_sha256: str


@dataclass
class Store:
    """A store as the process that directs the work sees it."""

    path: Path
    job: _Job
    complete: bool
    side: int  # of a chunk

    @classmethod
    def at(cls, path: FilePath) -> Self:
        library = zarr_library()
        home = _local(path).resolve(strict=True)
        try:
            attributes = library.open_group(home, mode="r").attrs.asdict() if home.is_dir() else {}
        except (FileNotFoundError, ValueError):
            attributes = {}
        if attributes.get("format") != _FORMAT:
            raise InputError(f"{path} exists, but is not a ctxtree matrix store; it was left as it is")
        try:
            version = attributes["format_version"]
            if version <= FORMAT_VERSION:
                job = _Job(attributes["ids"], attributes["settings"], attributes["inputs_sha256"])
                return cls(home, job, attributes["complete"], side=int(_array(home, "r").chunks[0]))
        except (FileNotFoundError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error!r:.200}); remove it, and make it again") from None
        raise InputError(
            f"{path} was written by a newer ctxtree, in format version {version}; this release reads "
            f"versions up to {FORMAT_VERSION}, so upgrade ctxtree"
        )

    @classmethod
    def for_job(
        cls, path: FilePath, ids: list[str], settings: Mapping[str, object], inputs: str, side: int
    ) -> Self:
        """A new store, or the one that this same job began. `inputs` is a digest of the sequences."""
        home = _local(path).resolve()
        wanted = _Job(ids, settings, inputs)
        if not home.exists() or (home.is_dir() and not any(home.iterdir())):
            with errors_naming(path):
                _require_disk(home.parent, math.ceil(len(ids) / side) ** 2, side)
                _create(home, wanted, side)
        store = cls.at(path)
        if difference := _difference(store.job, wanted):
            raise InputError(f"{path} was made {difference}; write to another store, or remove this one")
        return store

    def missing(self) -> Flags:
        """Which chunks, or their mirrors, are absent or cut short. The files are the only record."""
        count = math.ceil(len(self.job.ids) / self.side)
        whole = np.zeros((count, count), bool)
        for file in self.path.glob("matrix/c/*/*"):
            if file.name.isdecimal() and file.stat().st_size == _chunk_bytes(self.side):
                whole[int(file.parent.name), int(file.name)] = True
        missing: Flags = ~(whole & whole.T)
        return missing

    def unsound(self) -> Flags:
        """As `missing`, but every chunk is read, and one with a wrong checksum is removed."""
        missing = self.missing()
        array = _array(self.path, "r")
        for row, column in np.argwhere(~missing).tolist():
            try:
                array.blocks[row, column]
            except ValueError:
                (self.path / f"matrix/c/{row}/{column}").unlink()
                missing[row, column] = True
                missing[column, row] = True
        return missing

    def begin(self, missing: Flags) -> "ChunkWriter":
        _require_disk(self.path, int(missing.sum()), self.side)
        self._mark(complete=False)
        return ChunkWriter(self.path, self.job.inputs_sha256)

    def finish(self) -> None:
        if count := int(self.missing().sum()):
            raise InputError(
                f"{count:,} chunks did not reach {self.path}; every worker must see this same folder there"
            )
        for draft in self.path.glob("matrix/c/*/*.partial"):  # left by a writer that was killed
            draft.unlink(missing_ok=True)
        self._mark(complete=True)

    def _mark(self, *, complete: bool) -> None:
        if self.complete != complete:
            zarr_library().open_group(self.path, mode="r+").attrs["complete"] = complete
            self.complete = complete


@dataclass(frozen=True)
class ChunkWriter:
    """Writes a whole chunk and its mirror. Zarr loses cells if two writers share a chunk; here none do."""

    path: Path
    inputs: str

    def __call__(self, rows: slice, columns: slice, tile: Floats) -> None:
        # Zarr would make the folders, and a worker would then fill a store that nobody else can see.
        array = _array(self.path, "r+") if (self.path / "matrix" / "zarr.json").exists() else None
        if array is None or array.attrs.get("inputs_sha256") != self.inputs:
            raise InputError(
                f"a writer cannot find {self.path}; every worker must see this same folder there"
            )
        array = array.with_config({"write_empty_chunks": True})
        array[rows, columns] = tile
        if rows != columns:
            array[columns, rows] = np.ascontiguousarray(tile.T)


def zarr_library() -> ModuleType:
    library: ModuleType = from_extra("scale", "zarr", "a .zarr store")
    return library


def _array(home: Path, mode: str) -> "zarr.Array":
    return zarr_library().open_array(home / "matrix", mode=mode, zarr_format=3)


def _create(home: Path, job: _Job, side: int) -> None:
    """The store appears with all its descriptions, or not at all."""
    library = zarr_library()
    size = len(job.ids)
    stamp = {"format": _FORMAT, "format_version": FORMAT_VERSION, "written_by": __version__}
    with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=home.parent) as folder:
        draft = Path(folder, home.name)
        group = library.create_group(draft, zarr_format=3, attributes=stamp | {"complete": False} | vars(job))
        group.create_array(
            "matrix",
            shape=(size, size),
            chunks=(side, side),
            dtype="float64",
            fill_value=np.nan,
            # Distances barely compress, and a chunk of a known size shows when it is cut short.
            compressors=library.codecs.Crc32cCodec(),
            attributes={"inputs_sha256": job.inputs_sha256},
        )
        if home.exists():
            home.rmdir()
        draft.rename(home)


def _chunk_bytes(side: int) -> int:
    return _CELL_BYTES * side**2 + _CHECKSUM_BYTES


def _require_disk(folder: Path, n_chunks: int, side: int) -> None:
    needed = n_chunks * _chunk_bytes(side)
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise LimitError(
            f"the store needs {needed / 1e9:,.1f} GB, and {folder} has {free / 1e9:,.1f} GB free; write it "
            "elsewhere, or keep only the nearest neighbours with search"
        )


def _difference(stored: _Job, wanted: _Job) -> str | None:
    if stored.ids != wanted.ids:
        return "from other records, or from these in another order"
    for name in [*stored.settings, *wanted.settings]:
        then = stored.settings.get(name)
        now = wanted.settings.get(name)
        if then != now:
            return f"with other settings ({name} was {then!r:.60}, and is {now!r:.60})"
    if stored.inputs_sha256 != wanted.inputs_sha256:
        return "from other sequences"
    return None


def _local(path: FilePath) -> Path:
    if is_url(os.fspath(path)):
        raise InputError(f"{path} is a URL, and a store must be a folder on a disk")
    return Path(path)
