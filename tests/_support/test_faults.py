"""What can go wrong around a job: caches, pipes, limits and shared state."""

import csv
import gzip
import os
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV

from ctxtree import (
    ContextTreeKernel,
    InputError,
    SequenceClassifier,
    SmoothedTree,
    TreeOverlapKernel,
    evaluate,
    load,
    open_distances,
    pairwise_distances,
    read,
    save,
    store_distances,
    write_matrix,
)
from ctxtree._support import limits

X, Y = ["ACACACACAC", "CACACACAAC", "GGTGGTGGTG", "GTGGTGGTGG"] * 2, [0, 0, 1, 1] * 2


def test_the_cache_notices_an_upgrade_and_survives_damage(tmp_path):
    support = tmp_path / "ctxtree" / "_support"
    support.mkdir(parents=True)
    for name in "jit.py", "compiled_cache.py", "lean_compiler.py":
        (support / name).write_bytes(Path(limits.__file__).with_name(name).read_bytes())
    (package := support.parent / "__init__.py").touch()
    header = "from ctxtree._support.jit import jit\n"
    package.with_name("outer.py").write_text(
        f"{header}from ctxtree.inner import g\n@jit\ndef f(): return g()\n"
    )

    def answer(value, before=""):
        if value is not None:
            package.with_name("inner.py").write_text(f"{header}@jit\ndef g(): return {value}\n")
        program = f"{before}\nfrom ctxtree.outer import f\nprint(f())"
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return int(subprocess.check_output([sys.executable, "-B", "-c", program], cwd=tmp_path, env=settings))

    assert (answer(1), answer(2)) == (1, 2)
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:40])
    assert answer(2) == 2
    assert answer(3, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9))") == 3

    # After an upgrade of the function's own file, the small index is written but the code is not.
    for file in tmp_path.rglob("*.nb?"):
        file.unlink()
    assert answer(4) == 4
    assert answer(55, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))") == 55
    assert answer(None) == 55


def test_closed_pipes(write_fasta, tmp_path):
    command, model = f"'{sys.executable}' -m ctxtree", tmp_path / "model"
    subprocess.run(
        f"{command} fit '{write_fasta('a.fa', X)}' -o '{model}' 2>&1 | true", shell=True, check=True
    )
    assert load(model).depth_ >= 0
    done = subprocess.run(f"{command} sample '{model}' >&-", shell=True, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr[:6], "Traceback" in done.stderr) == (1, "Error:", False)


def test_the_limit_of_a_container_counts(write, monkeypatch, tmp_path):
    files = {
        "job/memory.max": "9000",
        "job/memory.current": "5000",
        "job/memory.stat": "anon 2000\ninactive_file 1000\nactive_file 2000\n",
        "job/step/memory.max": "max",
    }
    for name, content in files.items():
        write(name, content)
    monkeypatch.setattr(limits, "_PROCESS_GROUPS", write("cgroup", "0::/job/step\n"))
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    assert limits.free_memory() == 7000


def test_a_model_works_in_workers_on_read_only_arrays():
    model = SmoothedTree(depth=2).fit(X)
    [found] = joblib.Parallel(2, max_nbytes=0)([joblib.delayed(model.score)(X)])
    assert found == model.score(X)


def test_items_with_nothing_in_common_are_infinitely_far_in_bits():
    assert pairwise_distances(["aaaaa", "bbbbb"], metric="bits", kernel=TreeOverlapKernel())[0, 1] == np.inf


def test_a_store_is_repaired_and_is_no_url(tmp_path):
    expected = store_distances(X, tmp_path / "a.zarr").matrix[:]
    chunk = tmp_path / "a.zarr/matrix/c/0/0"
    chunk.write_bytes(b"\1" + chunk.read_bytes()[1:])
    assert np.array_equal(store_distances(X, tmp_path / "a.zarr").matrix[:], expected)
    with pytest.raises(InputError, match="is a URL"):
        open_distances("s3://bucket/a.zarr")


def test_outputs(tmp_path, caplog):
    caplog.set_level("INFO", "ctxtree")
    write_matrix([[0.0]], ["eleven_long"], tmp_path / "A.PHY.GZ")
    assert gzip.decompress((tmp_path / "A.PHY.GZ").read_bytes()).startswith(b"1\neleven_long")
    assert "over ten characters" in caplog.text


@pytest.mark.parametrize("kind", [np.random.RandomState, np.random.default_rng])
def test_a_generator_is_saved(kind, tmp_path):
    save(SmoothedTree(random_state=kind(3)), tmp_path / "model")
    assert load(tmp_path / "model").random_state.random() == kind(3).random()


def test_labels_are_numbers_however_they_are_spelled():
    assert (
        evaluate(SequenceClassifier().fit(X, np.array(Y, float)), X, list(map(str, Y))).metrics["accuracy"]
        == 1
    )


def test_the_parts_of_a_sum_can_be_tuned():
    classifier = SequenceClassifier(kernel=ContextTreeKernel() + TreeOverlapKernel())
    best = GridSearchCV(classifier, {"kernel__kernels__1__depth": [1]}, cv=2).fit(X, Y).best_estimator_
    assert (best.kernel.kernels[1].depth, classifier.kernel.kernels[1].depth) == (1, 3)


def test_reading_leaves_the_limit_of_csv_alone(write):
    assert len(read(write("a.csv", "text\n" + "a" * 200_000))[0]) == 200_000
    assert csv.field_size_limit() == 131_072
