"""An error, a signal or a full disk leaves no half-written file, and spares the earlier one."""

import errno
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from ctxtree import SmoothedTree, save
from ctxtree.io.writing.atomic import check_writable, replacing
from ctxtree.io.writing.matrices import write_matrix
from ctxtree.io.writing.tables import write_table

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_file_is_replaced_through_a_link_and_keeps_its_mode(write, tmp_path):
    target = write("target", "old")
    target.chmod(0o640)
    mode = target.stat().st_mode
    (tmp_path / "link").symlink_to(target)
    with replacing(tmp_path / "link") as draft:
        draft.write_text("new")
        assert target.read_text() == "old"
    assert contents(tmp_path) == {"target": b"new", "link": b"new"}
    assert (tmp_path / "link").is_symlink()
    assert target.stat().st_mode == mode


def test_rows_that_stop_half_way_write_nothing(write, tmp_path):
    def rows():
        yield from [[1]] * 10_000
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_table(["n"], rows(), write("out.tsv", "old"))
    assert contents(tmp_path) == {"out.tsv": b"old"}


@pytest.mark.parametrize(("name", "code"), [("absent/out", errno.ENOENT), (".", errno.EISDIR)])
def test_a_path_that_cannot_be_written_is_named_before_the_work(tmp_path, name, code):
    with pytest.raises(OSError, match=os.strerror(code)) as caught:
        check_writable(tmp_path / name)
    assert caught.value.filename == str(tmp_path / name)


@posix
@pytest.mark.parametrize("name", ["m.tsv", "m.tsv.gz", "m.npy", "m.phy", "model"])
def test_a_full_disk(write, tmp_path, name):
    import resource

    matrix = np.random.default_rng(0).random((60, 60))
    model = SmoothedTree(depth=2).fit([list(np.random.default_rng(0).integers(30, size=3000))])
    save(model, tmp_path / name)  # compiles now, while Numba can still write its cache
    path = write(name, "old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        with pytest.raises(OSError, match=name):
            save(model, path) if name == "model" else write_matrix(matrix, list(map(str, range(60))), path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert contents(tmp_path) == {name: b"old"}


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_fatal_signal_removes_the_draft_and_still_ends_the_process(write, tmp_path, name):
    program = f"""
import signal, sys
from ctxtree.io.writing.atomic import replacing
signal.signal(signal.{name}, signal.SIG_DFL)
with replacing(sys.argv[1]) as draft:
    draft.write_text("half")
    signal.raise_signal(signal.{name})
"""
    done = subprocess.run([sys.executable, "-c", program, write("out", "old")], capture_output=True)
    assert (done.returncode, done.stderr) == (-getattr(signal, name), b"")
    assert contents(tmp_path) == {"out": b"old"}
