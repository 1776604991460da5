"""Stores, threads, search, and learning on collections too large for a matrix.

The large collections are SCOP's domains with a seeded fifth of their residues replaced. The store takes
15 GB in the folder for temporary files.
"""

import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from common import COMMAND, command, duration, fasta, median_times, peak_gb, timed
from kernel_speed import scop
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.svm import SVC

import ctxtree
from ctxtree.kernel.gram import Gram

KERNEL = ctxtree.ContextTreeKernel(start="pad", alphabet="protein")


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
            label = f" label={labels[number % len(labels)]} source={number % len(labels)}" if labels else ""
            file.write(f">s{number}{label}\n{sequence}\n")
    return name


def run(*words):
    seconds, peak = command(*words)
    return f"{duration(seconds)} and {peak:.2f} GB"


def column(name, heading):
    header, *rows = (line.split("\t") for line in Path(name).read_text().splitlines())
    return np.array([row[header.index(heading)] for row in rows])


def store(options):
    """Ten times SCOP to a store."""
    X = scop(options)
    many = list(mutants(X, round(10 * len(X) * options.share)))
    ctxtree.pairwise_distances(X[:400], kernel=KERNEL)  # compiles
    seconds = timed(lambda: ctxtree.store_distances(many, "m.zarr", kernel=KERNEL, n_jobs=2))[1]
    stored = ctxtree.open_distances("m.zarr").matrix[-50:, :50]
    assert np.allclose(stored, ctxtree.pairwise_distances(many[-50:], many[:50], kernel=KERNEL), 0, 1e-6)
    a_pair = 2 * seconds / (len(many) * (len(many) + 1) / 2) * 1e6
    yield (
        f"{len(many):,} sequences to a store of {8e-9 * len(many) ** 2:.0f} GB",
        f"{duration(seconds)} and {peak_gb():.2f} GB, which is {a_pair:.2f} µs of one core a pair",
    )


def threads(options):
    """One thread against two, on twice SCOP."""
    X = list(mutants(scop(options), round(8704 * options.share)))

    def on(n_jobs):
        with tempfile.TemporaryDirectory(dir=".") as folder:
            ctxtree.store_distances(X, folder, kernel=KERNEL, n_jobs=n_jobs)

    ctxtree.pairwise_distances(X[:400], kernel=KERNEL)
    one, two = median_times(lambda: on(1), lambda: on(2), repeats=3)
    yield f"{len(X):,} sequences to a store", f"Two threads are {one / two:.2f} times as fast as one"


def search(options):
    """1000 queries against 500,000 sequences, and some of them against their rows of the full matrix."""
    X = scop(options)
    queries, size = X[::4][:1000], round(500_000 * options.share)
    took = run(
        "search",
        write("q.fasta", queries),
        write("db.fasta", mutants(X, size)),
        "--metric",
        "kernel",
        "-o",
        "hits.tsv",
    )
    full = ctxtree.pairwise_distances(queries[::100], list(mutants(X, size)), kernel=KERNEL)
    nearest = np.argsort(full, axis=1, kind="stable")[:, :10]
    matches, distances = (column("hits.tsv", name).reshape(-1, 10)[::100] for name in ("match", "distance"))
    assert np.allclose(distances.astype(float), np.take_along_axis(full, nearest, 1), 0, 1e-6)
    same = (matches == np.char.add("s", nearest.astype(str))).sum()
    yield (
        f"1000 queries against {size:,} sequences",
        f"{took}; {same} of {nearest.size} matches checked are those of the full matrix",
    )


def train(options):
    """200,000 mutants of the first 130 residues of the secreted set, tested on the real test proteins."""
    X, y = fasta(options.data / "secreted" / "train.fasta", "secreted")
    test, truth = fasta(options.data / "secreted" / "test.fasta", "secreted")
    size = round(200_000 * options.share)
    many = write("train.fasta", mutants([x[:130] for x in X], size), y)
    tested = write("test.fasta", [x[:130] for x in test])
    jobs = {
        f"Training on {size:,} mutants of {len(X)} proteins": [],
        "The same with `--groups`": ["--groups", "source"],
    }
    for job, words in jobs.items():
        took = run("train", many, "--label-field", "label", *words, "-o", "model")
        run("predict", "model", tested, "-o", "scores.tsv")
        area = roc_auc_score(truth, column("scores.tsv", "score_1").astype(float))
        yield job, f"{took}; test AUC {area:.3f}"


def linear(options):
    """A hundred thousand and a million random sequences of 100 bases, half of them with a weak motif."""
    random, bases = np.random.default_rng(0), np.frombuffer(b"ACGT", np.uint8)

    def reads(count):
        for number in range(count):
            read = bases[random.integers(4, size=100)]
            if number % 2:
                at, kept = random.integers(90), random.random(10) < 0.9
                read[at : at + 10][kept] = np.frombuffer(b"TGACGTCATC", np.uint8)[kept]
            yield read.tobytes().decode()

    for count in round(100_000 * options.share), round(1_000_000 * options.share):
        took = run(
            "train",
            write("x.fasta", reads(count), "01"),
            "--label-field",
            "label",
            "--threads",
            "1",
            "-o",
            "model",
        )
        yield f"Training on {count:,} DNA sequences of 100 bases, on one thread", took


def stream(options):
    """A model of a billion random bases, too many to count at once. Any model should need two bits a base."""
    random, bases = np.random.default_rng(0), np.frombuffer(b"ACGT", np.uint8)
    reads = (
        bases[random.integers(4, size=100_000)].tobytes().decode()
        for _ in range(round(10_000 * options.share))
    )
    took = run("fit", write("x.fasta", reads), "--model", "ctw", "--depth", "8", "-o", "model")
    unseen = "".join(random.choice(list("ACGT"), 100_000))
    bits = ctxtree.load("model").bits_per_symbol([unseen])[0]
    yield (
        f"CTW of depth 8 on {1000 * options.share:.0f} million random bases",
        f"{took}; {bits:.3f} bits a base on new ones",
    )


def cluster(options):
    """200,000 mutants of 50 domains."""
    size = round(200_000 * options.share)
    took = run(
        "cluster", write("x.fasta", mutants(scop(options)[::87][:50], size)), "-k", "50", "-o", "clusters.tsv"
    )
    agreement = adjusted_rand_score(np.arange(size) % 50, column("clusters.tsv", "cluster"))
    yield f"Clustering {size:,} mutants of 50 domains", f"{took}; adjusted Rand index {agreement:.3f}"


def embedding(options):
    """One SVM on the exact centred kernel, and on embeddings with a quarter of the items as landmarks."""
    X, y = fasta(options.data / "secreted" / "train.fasta", "secreted")
    test, truth = fasta(options.data / "secreted" / "test.fasta", "secreted")
    for name, settings in (
        ("the default kernel", {}),
        ("depth 3 and epsilon 0.9", {"depth": 3, "epsilon": 0.9}),
    ):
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
            found.append(f"{roc_auc_score(truth, svm.decision_function(embed.transform(test))):.3f}")
        yield (
            f"Secreted proteins, AUC of an SVM with {name}",
            f"{exact:.3f} exact; {', '.join(found)} on a quarter as landmarks",
        )


def interrupt(options):
    """The time from Ctrl-C to the end of the process."""
    many, waits = write("x.fasta", mutants(scop(options), 60_000), ["a", "b"]), []
    for words in (
        ["matrix", many, "--metric", "kernel", "-o", "m.zarr"],
        ["matrix", many, "--metric", "likelihood", "-o", "l.zarr"],
        ["search", many, many, "-o", "hits.tsv"],
        ["train", many, "--label-field", "label", "-o", "model"],
        ["cluster", many, "-o", "clusters.tsv"],
    ):
        # A shell's background jobs ignore Ctrl-C, and so would their children.
        process = subprocess.Popen(
            [*COMMAND, *words, "-q"], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
        time.sleep(5)
        assert process.poll() is None, "it ended before it could be stopped"
        process.send_signal(signal.SIGINT)
        waits.append(timed(process.wait)[1])
    yield (
        "Ctrl-C during `matrix`, `search`, `train` and `cluster`",
        f"The process ends within {duration(max(waits))}",
    )


def dask(options):
    """Two worker processes on loopback against two threads, on twice SCOP."""
    from distributed import Client, LocalCluster

    X = list(mutants(scop(options), round(8704 * options.share)))

    def on(client):
        with tempfile.TemporaryDirectory(dir=".") as folder:
            ctxtree.store_distances(X, folder, kernel=KERNEL, n_jobs=2, client=client)

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    allocator = {"MALLOC_TRIM_THRESHOLD_": 2**28, "MALLOC_MMAP_THRESHOLD_": 2**25}  # as docs/scale.md advises
    os.environ.update({name: str(value) for name, value in allocator.items()})
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as workers, Client(workers) as client:
        for where in None, client:
            ctxtree.pairwise_distances(X[:800], kernel=KERNEL, client=where)
        here, there = median_times(lambda: on(None), lambda: on(client), repeats=3)
    yield "The same on two Dask workers, on loopback", f"{there / here:.1f} times as long as on threads"
