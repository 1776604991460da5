"""Model files: one zip of JSON and .npy arrays, with no pickle."""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ctxtree import __version__
from ctxtree._support.arrays import Array
from ctxtree._support.limits import require_memory
from ctxtree._support.state import StoredEstimator, expect
from ctxtree._support.types import FilePath
from ctxtree.errors import InputTypeError, LimitError, ModelFileError
from ctxtree.io.writing.atomic import replacing
from ctxtree.storage.migrations import FORMAT_VERSION, migrated
from ctxtree.storage.values import Json, flatten, rebuild

T = TypeVar("T")

_FORMAT = "ctxtree-model"
_MANIFEST = "model.json"
_ZIP_MARK = b"PK\x03\x04"
_READING = "_reading"  # the attribute that holds it while an estimator is loaded

# The command line's options for the input that a model was fitted to.
Reading: TypeAlias = dict[str, str | bool]


class _NotOurs(ModelFileError):
    """The file may be sound, but this release does not read it."""


def save(estimator: StoredEstimator, path: FilePath) -> None:
    """Write an estimator to a file that every later release opens.

    An earlier file at `path` stays intact unless the new one is complete.

    Parameters
    ----------
    estimator : estimator
        Any ctxtree estimator, fitted or not.
    path : str or path
        The file.

    Examples
    --------
    >>> from ctxtree import SmoothedTree, load, save
    >>> import tempfile
    >>> from pathlib import Path
    >>> folder = tempfile.TemporaryDirectory()
    >>> save(SmoothedTree(depth=1).fit(["abab"]), Path(folder.name, "a.model"))
    >>> load(Path(folder.name, "a.model")).depth_
    1
    >>> folder.cleanup()
    """
    if not isinstance(estimator, StoredEstimator):
        raise InputTypeError(
            f"save takes an estimator and then a path, not a {type(estimator).__name__} first"
        )
    save_with_reading(estimator, path, vars(estimator).get(_READING, {}))


def save_with_reading(estimator: StoredEstimator, path: FilePath, reading: Reading) -> None:
    arrays: list[Array] = []
    content = flatten(estimator, arrays)
    if reading:
        content["object"]["reading"] = reading
    manifest = {
        "format": _FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "n_arrays": len(arrays),
        "sha256": _digest(content, arrays),
        "estimator": content,
    }
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with archive.open(_MANIFEST, "w", force_zip64=True) as member:
            member.write(json.dumps(manifest).encode())
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: FilePath) -> Any:
    """Read an estimator that `save` wrote, in this release or any earlier one.

    No code in the file is run. One that is truncated, damaged, foreign or too new raises ModelFileError.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    estimator
        As it was saved.

    Examples
    --------
    >>> from ctxtree import SmoothedTree, load, save
    >>> import tempfile
    >>> from pathlib import Path
    >>> folder = tempfile.TemporaryDirectory()
    >>> save(SmoothedTree(depth=1).fit(["abab"]), Path(folder.name, "a.model"))
    >>> load(Path(folder.name, "a.model")).depth_
    1
    >>> folder.cleanup()
    """
    return _opened(path, _estimator_in)


def load_fit(path: FilePath) -> object:
    """As `load`, but only the Predictor or the Searcher if there is one, which needs no scikit-learn."""
    return _opened(path, _fit_or_estimator_in)


def reading_of(path: FilePath) -> Reading:
    """Without the arrays. A damaged file gives nothing here, and is refused by whatever loads it."""
    try:
        with zipfile.ZipFile(path) as archive:
            require_memory(archive.getinfo(_MANIFEST).file_size, "unpacking it", "free some memory")
            reading = json.loads(archive.read(_MANIFEST))["estimator"]["object"]["reading"]
        return {name: value for name, value in reading.items() if isinstance(value, str | bool)}
    except Exception:  # as in `_opened`
        return {}


def starts_as_a_model_file(path: FilePath) -> bool:
    with open(path, "rb") as file:
        return file.read(len(_ZIP_MARK)) == _ZIP_MARK


def _estimator_in(content: Json, arrays: list[Array]) -> object:
    estimator = rebuild(content, arrays)
    expect(isinstance(estimator, StoredEstimator), "it holds no estimator")
    if "reading" in content["object"]:  # so that saving it again loses nothing
        vars(estimator)[_READING] = content["object"]["reading"]
    return estimator


def _fit_or_estimator_in(content: Json, arrays: list[Array]) -> object:
    match content:
        case {"object": {"state": {"predictor": fit} | {"searcher": fit}}}:
            return rebuild(fit, arrays)
    return _estimator_in(content, arrays)


def _opened(path: FilePath, build: Callable[[Json, list[Array]], T]) -> T:
    with open(path, "rb") as file:
        start = file.read(len(_ZIP_MARK))
        if not start:
            raise ModelFileError(f"{path} is empty: it was truncated, or never written")
        if not _ZIP_MARK.startswith(start):
            raise ModelFileError(f"{path} is not a ctxtree model file")
        whole = file if file.seekable() else io.BytesIO(start + file.read())
        try:
            if not zipfile.is_zipfile(whole):
                raise _NotOurs("is truncated: the end of its zip archive is missing")
            with zipfile.ZipFile(whole) as archive:
                return build(*_read(archive))
        except _NotOurs as error:
            raise ModelFileError(f"{path} {error}") from None
        except LimitError as error:
            raise ModelFileError(f"{path} cannot be loaded: {error}") from None
        except KeyError as error:
            raise ModelFileError(f"{path} is damaged: a part is missing ({error})") from error
        except Exception as error:  # zipfile, its decompressors, json and NumPy each fail in their own way
            raise ModelFileError(f"{path} is damaged: {error!s:.300}") from error


def _read(archive: zipfile.ZipFile) -> tuple[Json, list[Array]]:
    """The content, in today's format, and its arrays."""
    require_memory(sum(member.file_size for member in archive.infolist()), "unpacking it", "free some memory")
    manifest = json.loads(archive.read(_MANIFEST)) if _MANIFEST in archive.namelist() else None
    if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT:
        raise _NotOurs("is a zip archive, but not a ctxtree model file")
    version = manifest["format_version"]
    if version > FORMAT_VERSION:
        raise _NotOurs(
            f"was written by a newer ctxtree, in format version {version}; this release reads versions up to "
            f"{FORMAT_VERSION}, so upgrade ctxtree"
        )
    expect(version >= 1, f"there is no format version {version}")
    arrays = []
    for number in range(manifest["n_arrays"]):
        with archive.open(f"{number}.npy") as member:
            arrays.append(np.lib.format.read_array(member, allow_pickle=False))
    expect(_digest(manifest["estimator"], arrays) == manifest["sha256"], "its checksum does not match")
    native = [array.astype(array.dtype.newbyteorder("="), copy=False) for array in arrays]
    return migrated(manifest["estimator"], version), native


def _digest(content: Json, arrays: list[Array]) -> str:
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
    for array in arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
