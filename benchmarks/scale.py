"""Stores, threads, search, and learning on collections too large for a matrix.

Run one part at a time, since each reports the peak memory of a process. The large collections are SCOP's
domains with a seeded fifth of their residues replaced. The store takes 15 GB under --scratch.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import fasta, median_times, parser, peak_gb, timed
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.svm import SVC

import ctxtree
from ctxtree.distances.kernel_scorer import Gram
from ctxtree.io.stores import ChunkWriter

KERNEL = ctxtree.ContextTreeKernel(start="pad", alphabet="protein")
COMMAND = [sys.executable, "-m", "ctxtree"]


def mutants(originals, count, seed=0):
    """Mutant i comes from original i modulo their number."""
    random = np.random.default_rng(seed)
    pool = np.frombuffer("".join(originals).encode(), np.uint8)
    for number in range(count):
        residues = np.frombuffer(originals[number % len(originals)].encode(), np.uint8).copy()
        changed = np.flatnonzero(random.random(len(residues)) < 0.2)
        residues[changed] = pool[random.integers(len(pool), size=len(changed))]
        yield residues.tobytes().decode()


def write(name, sequences, labels=None):
    with open(name, "w") as file:
        for number, sequence in enumerate(sequences):
            label = f" label={labels[number % len(labels)]}" if labels else ""
            file.write(f">s{number}{label}\n{sequence}\n")
    return name


def scop(data):
    return fasta(data / "scop153" / "scop153.fasta")[0]


def run(*words):
    """Run a command, and print what it took."""
    start, process = time.perf_counter(), subprocess.Popen([*COMMAND, *words])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"ctxtree {words[0]}: {wall:.0f} s of wall time, {cpu:.0f} s of CPU, {peak:.2f} GB")


def column(name, heading):
    header, *rows = (line.split("\t") for line in Path(name).read_text().splitlines())
    return np.array([row[header.index(heading)] for row in rows])


def store(data, share):
    """Ten times SCOP to a store, beside SCOP in memory before and after."""

    def per_pair(function, n):
        cpu = time.process_time()
        _, wall = timed(function)
        return np.array([wall, time.process_time() - cpu]) / (n * (n + 1) / 2) * 1e6

    def in_memory():
        return per_pair(lambda: ctxtree.pairwise_distances(X, kernel=KERNEL, n_jobs=2), len(X))

    def timed_write(*arguments):
        writing.append(timed(lambda: write_chunk(*arguments))[1])

    X, writing, write_chunk = scop(data), [], ChunkWriter.__call__
    many = list(mutants(X, round(10 * len(X) * share)))
    ctxtree.pairwise_distances(X[:400], kernel=KERNEL)
    ChunkWriter.__call__ = timed_write
    before = in_memory()
    wall, cpu = per_pair(lambda: ctxtree.store_distances(many, "m.zarr", kernel=KERNEL, n_jobs=2), len(many))
    peak, pairs = peak_gb(), len(many) * (len(many) + 1) / 2e6
    usual = np.median([before, in_memory(), in_memory()], axis=0)
    apart = wall - sum(writing) / 2 / pairs
    print(f"{len(many):,}: {wall * pairs:.0f} s of wall time, {cpu * pairs:.0f} s of CPU, {peak:.2f} GB")
    print(f"wall, writing apart: {apart:.3f} µs a pair, {apart / usual[0]:.2f} times SCOP's {usual[0]:.3f}")
    print(f"CPU, with writing: {cpu:.3f} µs a pair, {cpu / usual[1]:.2f} times SCOP's {usual[1]:.3f}")
    stored = ctxtree.open_distances("m.zarr").matrix[-50:, :50]
    exact = ctxtree.pairwise_distances(many[-50:], many[:50], kernel=KERNEL)
    print(f"greatest difference in a corner: {np.abs(stored - exact).max():.1e}")


def threads(data, share):
    """One thread against two, on twice SCOP."""
    X = list(mutants(scop(data), round(8704 * share)))

    def on(n_jobs):
        with tempfile.TemporaryDirectory(dir=".") as folder:
            ctxtree.store_distances(X, folder, kernel=KERNEL, n_jobs=n_jobs)

    ctxtree.pairwise_distances(X[:400], kernel=KERNEL)
    one, two = median_times(lambda: on(1), lambda: on(2), repeats=3)
    print(
        f"{len(X):,} sequences: {one:.1f} s on one thread, {two:.1f} s on two: {one / two:.2f} times as fast"
    )


def search(data, share):
    """1000 queries against 500,000 sequences, and some of them against their rows of the full matrix."""
    X = scop(data)
    queries, size = X[::4][:1000], round(500_000 * share)
    run("search", write("q.fasta", queries), write("db.fasta", mutants(X, size)), "-o", "hits.tsv")
    full = ctxtree.pairwise_distances(queries[::100], list(mutants(X, size)), kernel=KERNEL)
    nearest = np.argsort(full, axis=1, kind="stable")[:, :10]
    matches, distances = (column("hits.tsv", name).reshape(-1, 10)[::100] for name in ("match", "distance"))
    error = np.abs(distances.astype(float) - np.take_along_axis(full, nearest, 1)).max()
    same = (matches == np.char.add("s", nearest.astype(str))).sum()
    print(f"{same} of {nearest.size} matches are those of the full matrix; distances differ by {error:.1e}")


def train(data, share):
    """200,000 mutants of the first 130 residues of the secreted set, tested on the real test proteins."""
    X, y = fasta(data / "secreted" / "train.fasta", "secreted")
    test, truth = fasta(data / "secreted" / "test.fasta", "secreted")
    many = write("train.fasta", mutants([x[:130] for x in X], round(200_000 * share)), y)
    run("train", many, "--label-field", "label", "-o", "model")
    run("predict", "model", write("test.fasta", [x[:130] for x in test]), "-o", "scores.tsv")
    print(f"test AUC {roc_auc_score(truth, column('scores.tsv', 'score_1').astype(float)):.4f}")


def linear(data, share):
    """A hundred thousand and a million random sequences of 100 bases, half of them with a weak motif."""
    random, bases = np.random.default_rng(0), np.frombuffer(b"ACGT", np.uint8)

    def reads(count):
        for number in range(count):
            read = bases[random.integers(4, size=100)]
            if number % 2:
                at, kept = random.integers(90), random.random(10) < 0.9
                read[at : at + 10][kept] = np.frombuffer(b"TGACGTCATC", np.uint8)[kept]
            yield read.tobytes().decode()

    for count in round(100_000 * share), round(1_000_000 * share):
        run(
            "train",
            write("x.fasta", reads(count), "01"),
            "--label-field",
            "label",
            "--threads",
            "1",
            "-o",
            "model",
        )


def stream(data, share):
    """A model of a billion random bases, too many to count at once. Any model should need two bits a base."""
    random, bases = np.random.default_rng(0), np.frombuffer(b"ACGT", np.uint8)
    reads = (bases[random.integers(4, size=100_000)].tobytes().decode() for _ in range(round(10_000 * share)))
    run("fit", write("x.fasta", reads), "--model", "ctw", "--depth", "8", "-o", "model")
    unseen = "".join(random.choice(list("ACGT"), 100_000))
    print(f"{ctxtree.load('model').bits_per_symbol([unseen])[0]:.4f} bits a base on new ones")


def cluster(data, share):
    """200,000 mutants of 50 domains."""
    size = round(200_000 * share)
    run("cluster", write("x.fasta", mutants(scop(data)[::87][:50], size)), "-k", "50", "-o", "clusters.tsv")
    agreement = adjusted_rand_score(np.arange(size) % 50, column("clusters.tsv", "cluster"))
    print(f"adjusted Rand index {agreement:.3f}")


def embedding(data, share):
    """One SVM on the exact centred kernel, and on embeddings with a quarter of the items as landmarks."""
    X, y = fasta(data / "secreted" / "train.fasta", "secreted")
    test, truth = fasta(data / "secreted" / "test.fasta", "secreted")
    for settings in {}, {"depth": 3, "epsilon": 0.9}:
        kernel = ctxtree.ContextTreeKernel(start="pad", **settings)
        gram = Gram(kernel, kernel.encode(X)[0], np.random.default_rng(0), -1)
        svm, duals = (
            SVC(kernel="precomputed", class_weight="balanced").fit(gram.matrix, y),
            np.zeros((len(X), 1)),
        )
        duals[svm.support_] = svm.dual_coef_.T
        exact = roc_auc_score(truth, gram.scorer(duals, svm.intercept_).scores(kernel.encode(test)[0]))
        found = []
        for seed in range(3):
            embed = ctxtree.SequenceEmbedding(kernel=kernel, n_landmarks=len(X) // 4, random_state=seed)
            svm = SVC(kernel="linear", class_weight="balanced").fit(embed.fit_transform(X), y)
            found.append(f"{roc_auc_score(truth, svm.decision_function(embed.transform(test))):.4f}")
        print(f"{settings or 'default kernel'}: AUC {exact:.4f} exact, and {', '.join(found)} embedded")


def interrupt(data, share):
    """The time from Ctrl-C to the end of the process."""
    many = write("x.fasta", mutants(scop(data), 30_000), ["a", "b"])
    for words in (
        ["matrix", many, "-o", "m.zarr"],
        ["matrix", many, "--metric", "likelihood", "-o", "l.zarr"],
        ["search", many, many, "-o", "hits.tsv"],
        ["train", many, "--label-field", "label", "-o", "model"],
        ["cluster", many, "-o", "clusters.tsv"],
    ):
        # A shell's background jobs ignore Ctrl-C, and so would their children.
        process = subprocess.Popen(
            [*COMMAND, *words, "-q"], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
        time.sleep(10)
        assert process.poll() is None, "it ended before it could be stopped"
        process.send_signal(signal.SIGINT)
        print(f"ctxtree {' '.join(words)}: stopped in {timed(process.wait)[1]:.2f} s")


def dask(data, share):
    """Two worker processes on loopback against two threads, on twice SCOP."""
    from distributed import Client, LocalCluster

    X = list(mutants(scop(data), round(8704 * share)))

    def on(client):
        with tempfile.TemporaryDirectory(dir=".") as folder:
            ctxtree.store_distances(X, folder, kernel=KERNEL, n_jobs=2, client=client)

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as workers, Client(workers) as client:
        for where in None, client:
            ctxtree.pairwise_distances(X[:800], kernel=KERNEL, client=where)
        here, there = median_times(lambda: on(None), lambda: on(client), repeats=3)
    print(f"{len(X):,} sequences: {here:.1f} s on threads, {there:.1f} s on Dask: {there / here:.2f} times")


if __name__ == "__main__":
    jobs = store, threads, dask, search, train, linear, stream, cluster, embedding, interrupt
    parts = {job.__name__: job for job in jobs}
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=parts)
    arguments.add_argument(
        "--share", type=float, default=1, help="shrink the large collections to this share"
    )
    arguments.add_argument("--scratch", type=Path, help="where to put temporary files")
    given = arguments.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory(dir=given.scratch and given.scratch.resolve()) as scratch:
        folder = given.data.resolve()
        os.chdir(scratch)
        parts[given.part](folder, given.share)
