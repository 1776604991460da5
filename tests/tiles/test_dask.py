"""A real scheduler and two worker processes, all on loopback."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client

from ctxtree import ContextTreeKernel, InputError, pairwise_distances
from ctxtree.cli import main
from ctxtree.distances.stores import store_distances
from ctxtree.searching.search import search
from ctxtree.storage.matrix_store import open_distances
from ctxtree.tiles import on_dask

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
KERNEL = ContextTreeKernel(start="pad")


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers, self.client = folder, [], None
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")

    def start(self, *words):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        return subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)

    def connect(self):
        file = self.folder / "scheduler.json"
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def staff(self):
        """Two workers that are alive."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        wait_until(lambda: len(self.client.nthreads()) == len(self.workers))
        while len(self.workers) < 2:
            self.workers.append(self.start("worker", self.address, "--nthreads", "1", "--no-nanny"))
        self.client.wait_for_workers(2, timeout=180)


def kill(*processes):
    for process in processes:
        process.kill()
    for process in processes:
        process.wait()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.connect()
        with cluster.client:
            yield cluster
    finally:
        kill(*cluster.workers, cluster.scheduler)


@pytest.fixture
def cluster(running):
    running.staff()
    return running


@pytest.fixture(scope="module")
def job(families):
    X, _ = families(2400, length=30)
    return X, pairwise_distances(X, kernel=KERNEL)


def n_chunks(path):
    return sum(file.name.isdecimal() for file in path.glob("matrix/c/*/*"))


def test_workers_give_the_threaded_result(job, cluster):
    X, client = job[0][:400], cluster.client
    assert np.array_equal(
        pairwise_distances(X, kernel=KERNEL, client=client), pairwise_distances(X, kernel=KERNEL)
    )
    arguments = X[:5], X[5:20], "likelihood"
    assert np.array_equal(pairwise_distances(*arguments, client=client), pairwise_distances(*arguments))
    assert np.array_equal(pairwise_distances(X[:40], client=client), pairwise_distances(X[:40]))
    for metric in "auto", "kernel":
        here = search(X[:9], X, 3, metric=metric)
        there = search(X[:9], X, 3, metric=metric, client=client)
        assert np.array_equal(here.indices, there.indices)
        assert np.array_equal(here.values, there.values, equal_nan=True)
    wait_until(lambda: not any(client.has_what().values()))


def test_workers_of_another_version_are_refused(job, cluster, monkeypatch):
    monkeypatch.setattr(on_dask, "__version__", "99")
    with pytest.raises(InputError, match="install ctxtree 99 there"):
        pairwise_distances(job[0][:5], client=cluster.client)


def test_a_worker_is_killed_in_mid_run(job, cluster, tmp_path):
    (X, expected), path = job, tmp_path / "m.zarr"
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(store_distances, X, path, kernel=KERNEL, client=cluster.client)
        wait_until(lambda: n_chunks(path) >= 30 or run.done())
        kill(cluster.workers[0])
        assert n_chunks(path) < 15 * 15
        assert np.array_equal(run.result(180).matrix[:], expected)


def test_the_whole_run_is_killed_and_resumed(job, cluster, tmp_path, write_fasta, capsys):
    (X, expected), path = job, tmp_path / "m.zarr"
    words = [
        "matrix",
        write_fasta("x.fa", X),
        "--metric",
        "kernel",
        "-o",
        path,
        "--scheduler",
        cluster.address,
    ]

    def on_diagonal():
        return {file: file.stat().st_mtime_ns for i in range(15) for file in path.glob(f"matrix/c/{i}/{i}")}

    run = subprocess.Popen([sys.executable, "-m", "ctxtree", *words, "-q"])
    try:
        wait_until(lambda: (n_chunks(path) >= 30 and on_diagonal()) or run.poll() is not None)
    finally:
        kill(run, *cluster.workers)
    with pytest.raises(InputError, match="is unfinished"):
        open_distances(path)
    diagonal = on_diagonal()
    cluster.staff()
    assert main(words) == 0
    assert "already holds" in capsys.readouterr().err
    assert np.array_equal(open_distances(path).matrix[:], expected)
    assert diagonal
    assert all(file.stat().st_mtime_ns == written for file, written in diagonal.items())


def test_an_address_with_no_scheduler_is_one_message(write_fasta, monkeypatch, capsys):
    monkeypatch.setattr(on_dask, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert main(["matrix", write_fasta("x.fa", ["ACGT"]), "--scheduler", address]) == 1
    assert "no Dask scheduler answers" in capsys.readouterr().err
