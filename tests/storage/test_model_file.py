"""Model files that are truncated, foreign, newer or damaged."""

import io
import pickle
import zipfile

import numpy as np
import pytest
from mutations import ESTIMATORS, X, faults, packed, unpacked

from ctxtree import InputError, ModelFileError, SmoothedTree, load, save
from ctxtree._support import limits


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model"
    save(SmoothedTree(depth=2).fit(X), path)
    return path.read_bytes()


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def test_a_file_cut_anywhere_is_called_truncated(write, content):
    for length in [*range(8), *range(8, len(content), 37), len(content) - 1]:
        with pytest.raises(ModelFileError, match=r"(is|was) truncated"):
            load(write("model", content[:length]))


@pytest.mark.parametrize(
    "foreign",
    [b">a\nACGT\n", pickle.dumps([1]), zipped(other="1"), zipped(**{"model.json": '{"format": "other"}'})],
    ids=["fasta", "pickle", "zip", "json"],
)
def test_a_foreign_file(write, foreign):
    with pytest.raises(ModelFileError, match="not a ctxtree model file"):
        load(write("model", foreign))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "newer ctxtree, in format version 99.*upgrade"),
        ({"format_version": 0}, "damaged"),
        ({"n_arrays": 10**12}, "damaged: a part is missing"),
        ({"estimator": [1]}, "holds no estimator"),
        ({"estimator": {"object": {"class": "Popen"}}}, "unknown class"),
    ],
)
def test_a_changed_manifest(write, content, change, message):
    manifest, arrays = unpacked(content)
    with pytest.raises(ModelFileError, match=message):
        load(write("model", packed(manifest | change, arrays)))


def test_a_pickled_array_is_not_opened(write, content):
    manifest, arrays = unpacked(content)
    with pytest.raises(ModelFileError, match="allow_pickle"):
        load(write("model", packed(manifest, [np.array([{}], object), *arrays[1:]])))


def test_an_archive_larger_than_memory_is_refused_unopened(write, monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 10**6)
    with pytest.raises(ModelFileError, match=r"unpacking it needs 0\.1 GB"):
        load(write("model", zipped(padding=bytes(2**26 + 1))))


def test_swapped_arguments(tmp_path):
    with pytest.raises(InputError, match="an estimator and then a path"):
        save(tmp_path / "model", SmoothedTree())


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_mutated_file_is_refused_or_harmless(tmp_path, name):
    assert list(faults(name, tmp_path, 40)) == []
