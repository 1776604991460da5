import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import zarr

from ctxtree import ContextTreeKernel, Dataset, DirichletMixture, InputError, pairwise_distances
from ctxtree.cli import main
from ctxtree.distances import stores as stored
from ctxtree.distances.stores import store_distances
from ctxtree.storage import matrix_store as stores
from ctxtree.storage.matrix_store import open_distances
from ctxtree.tiles import blocks

FIXTURE = Path(__file__).parents[1] / "formats" / "version1.zarr"


@pytest.fixture
def small_blocks(monkeypatch):
    """Chunks of a few blocks, each of a few sequences."""
    monkeypatch.setattr(blocks, "USUAL_SYMBOLS", 400)
    monkeypatch.setattr(blocks, "_MOST_SYMBOLS", 400)
    monkeypatch.setattr(stored, "_FEWEST_CHUNKS", 3)


def chunks_of(path):
    return {file: file.stat().st_mtime_ns for file in path.glob("matrix/c/*/*")}


@pytest.mark.parametrize("metric", ["kernel", "cosine", "bits", "likelihood", "centred"])
def test_a_store_equals_the_matrix_in_memory(tmp_path, families, small_blocks, metric):
    X, _ = families(27)
    found = store_distances(X, tmp_path / "m.zarr", metric=metric)
    assert np.array_equal(found.matrix[:], pairwise_distances(X, metric=metric))
    assert found.matrix.chunks == (8, 8)
    assert (found.ids[:2], found.settings["metric"]) == (["0", "1"], metric)


def test_the_command_keeps_ids_and_settings_for_any_reader(tmp_path, families, write_fasta):
    X, _ = families(5)
    assert main(["matrix", write_fasta("x.fa", X), "--depth", "2", "-o", tmp_path / "m.zarr"]) == 0
    group = zarr.open_group(tmp_path / "m.zarr", mode="r")
    assert group.attrs["ids"] == ["s0", "s1", "s2", "s3", "s4"]
    assert (group.attrs["complete"], group.attrs["settings"]["depth"]) == (True, 2)
    kernel = ContextTreeKernel(depth=2, start="pad")
    assert np.array_equal(group["matrix"][:], pairwise_distances(X, kernel=kernel))


def test_an_unfinished_store_is_refused_and_then_resumed(tmp_path, families, small_blocks, monkeypatch):
    (X, _), path, written = families(27), tmp_path / "m.zarr", []
    write = stores.ChunkWriter.__call__

    def write_three(*arguments):
        if len(written) == 3:
            raise KeyboardInterrupt
        written.append(write(*arguments))

    with monkeypatch.context() as patch:
        patch.setattr(stores.ChunkWriter, "__call__", write_three)
        with pytest.raises(KeyboardInterrupt):
            store_distances(X, path, n_jobs=1)
    group, before = zarr.open_group(path, mode="r"), chunks_of(path)
    assert not group.attrs["complete"]
    assert np.isnan(group["matrix"][-1, -1])
    with pytest.raises(InputError, match="is unfinished"):
        open_distances(path)
    assert np.array_equal(store_distances(X, path).matrix[:], pairwise_distances(X))
    assert before.items() < chunks_of(path).items()


@pytest.mark.parametrize("chunk", ["2/0", "0/3", "3/3"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[:100])])
def test_a_lost_or_truncated_chunk_is_noticed_and_made_again(tmp_path, families, small_blocks, chunk, harm):
    (X, _), path = families(27), tmp_path / "m.zarr"
    expected = store_distances(X, path).matrix[:]
    harm(path / "matrix/c" / chunk)
    (path / "matrix/c/0/1.abc.partial").write_bytes(b"half")
    with pytest.raises(InputError, match="is damaged"):
        open_distances(path)
    assert np.array_equal(store_distances(X, path).matrix[:], expected)
    assert len(chunks_of(path)) == 16


def test_other_inputs_and_settings_are_refused(tmp_path, families):
    (X, _), path = families(6), tmp_path / "m.zarr"
    kernel = ContextTreeKernel(depth=1) * ContextTreeKernel(prior=DirichletMixture([1.0], [[1, 2, 3, 4]]))
    other = ContextTreeKernel(depth=1) * ContextTreeKernel(prior=DirichletMixture([1.0], [[1, 2, 3, 5]]))
    store_distances(X, path, kernel=kernel)
    before = chunks_of(path)
    for items, settings, message in [
        (X[:5], {"kernel": kernel}, "other records"),
        (X[::-1], {"kernel": kernel}, "other sequences"),
        (X, {"kernel": kernel, "metric": "bits"}, "metric was 'kernel', and is 'bits'"),
        (X, {"kernel": other}, "other settings"),
    ]:
        with pytest.raises(InputError, match=message):
            store_distances(items, path, **settings)
    store_distances(X, path, kernel=kernel.set_params(n_jobs=1))
    assert chunks_of(path) == before
    store_distances(X, tmp_path / "l.zarr", metric="likelihood")
    with pytest.raises(InputError, match="seed was"):
        store_distances(X, tmp_path / "l.zarr", metric="likelihood", random_state=1)


def test_what_is_not_our_store_is_left_alone(tmp_path, families):
    (tmp_path / "file.zarr").write_text("mine")
    (tmp_path / "folder.zarr/notes").mkdir(parents=True)
    zarr.create_group(tmp_path / "group.zarr")
    zarr.create_array(tmp_path / "array.zarr", shape=(2,), dtype="i4")
    before = sorted(tmp_path.rglob("*"))
    for path in list(tmp_path.iterdir()):
        with pytest.raises(InputError, match="not a ctxtree matrix store"):
            store_distances(families(3)[0], path)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("metric", ["kernel", "centred"])
def test_short_records_are_refused_or_left_as_nan(tmp_path, families, small_blocks, metric):
    X, _ = families(27)
    short = [1, *range(8, 16)]  # with a whole chunk
    data = Dataset([f"s{i}" for i in range(27)], ["" if i in short else x for i, x in enumerate(X)])
    with pytest.raises(InputError, match="'s1'"):
        store_distances(data, tmp_path / "m.zarr", metric=metric)
    found = store_distances(data, tmp_path / "m.zarr", metric=metric, skip_short=True).matrix[:]
    kept = np.setdiff1d(range(27), short)
    expected = np.full((27, 27), np.nan)
    expected[np.ix_(kept, kept)] = pairwise_distances(data[kept], metric=metric)
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("metric", ["auto", "tfidf", "delta"])
def test_texts_are_read_alike_when_an_empty_one_is_left_out(tmp_path, metric):
    words = ["The", "Quick", "brown", "FOX", "jumps", "over", "my", "Lazy", "dog", "'twice'"]
    texts = [" ".join(row) for row in np.random.default_rng(0).choice(words, (12, 30))]
    data = Dataset([f"s{i}" for i in range(13)], ["", *texts])
    found = store_distances(data, tmp_path / "m.zarr", metric=metric, skip_short=True).matrix[:]
    assert np.isnan(found[0]).all()
    np.testing.assert_allclose(found[1:, 1:], pairwise_distances(texts, metric=metric), atol=1e-6)


def test_a_full_disk_is_refused_before_the_work(tmp_path, families, monkeypatch):
    full = shutil.disk_usage(tmp_path)._replace(free=9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    with pytest.raises(InputError, match="the store needs"):
        store_distances(families(3)[0], tmp_path / "m.zarr")
    assert not list(tmp_path.iterdir())


def test_a_plain_install_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "zarr", None)
    with pytest.raises(InputError, match="the extra 'scale'"):
        store_distances(["ACGTACGT"], tmp_path / "m.zarr")


def test_version_1_still_opens_and_resumes(tmp_path):
    data = Dataset(["a", "b", "c"], ["ACGTACGTAC", "ACGTACGAAC", "GGGGCCCCGG"])
    kernel = ContextTreeKernel(depth=2, epsilon=0.9)
    old = open_distances(FIXTURE)
    assert old.ids == data.ids
    np.testing.assert_allclose(old.matrix[:], pairwise_distances(data, kernel=kernel), atol=1e-9)
    copy = shutil.copytree(FIXTURE, tmp_path / "old.zarr")
    (copy / "matrix/c/0/0").unlink()
    np.testing.assert_allclose(store_distances(data, copy, kernel=kernel).matrix[:], old.matrix[:], atol=1e-9)


def test_a_newer_store_asks_for_an_upgrade(tmp_path):
    copy = shutil.copytree(FIXTURE, tmp_path / "new.zarr")
    description = json.loads((copy / "zarr.json").read_text())
    description["attributes"]["format_version"] += 1
    (copy / "zarr.json").write_text(json.dumps(description))
    with pytest.raises(InputError, match="upgrade ctxtree"):
        open_distances(copy)
