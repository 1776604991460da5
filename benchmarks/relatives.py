"""Genomes beside Mash, protein search beside phmmer, novels beside Delta, and clusters in noise."""

import re
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from common import parser, peak_gb, timed
from scipy.cluster.hierarchy import fcluster, linkage, to_tree
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import ctxtree


def n_clades(data, distances, ids):
    nodes = to_tree(linkage(squareform(distances), "average"), rd=True)[1]
    found = {frozenset(ids[leaf] for leaf in node.pre_order()) for node in nodes}
    rows = (data / "genomes" / "clades.tsv").read_text().splitlines()[1:]
    starts = [tuple(row.split("\t")[1].split()) for row in rows]
    return sum(frozenset(name for name in ids if name.startswith(own)) in found for own in starts)


def genomes(options):
    from ctxtree.cli import main

    files = sorted(options.genomes.iterdir())
    ids, lower = [file.name for file in files], np.zeros((len(files), len(files)))
    with tempfile.TemporaryDirectory() as scratch:
        words = [
            "matrix",
            str(options.genomes),
            "--per-file",
            "--metric",
            "auto",
            "-q",
            "-o",
            f"{scratch}/d.npy",
        ]
        subprocess.run([sys.executable, "-m", "ctxtree", *words], check=True)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
        seconds = [timed(lambda: main([*words, "--threads", "1"]))[1] for _ in range(2)][1]
        print(
            f"ctxtree: {n_clades(options.data, np.load(words[-1]), ids)} clades in {seconds:.1f} s, "
            f"{peak:.0f} MB"
        )
    done, seconds = timed(
        lambda: subprocess.run(
            ["mash", "triangle", "-s", "10000", *files], capture_output=True, text=True, check=True
        )
    )
    for at, line in enumerate(done.stdout.splitlines()[1:]):
        lower[at, :at] = line.split("\t")[1:]
    print(f"Mash: {n_clades(options.data, lower + lower.T, ids)} clades in {seconds:.1f} s")


def proteins(options):
    import pyhmmer

    folder = options.data / "scop40"
    database, queries = (
        ctxtree.read(folder / name, label_field="sf") for name in ("database.fasta.gz", "queries.fasta")
    )
    real = np.array([not name.startswith("shuf_") for name in queries.ids])

    def ours():
        found = index.search(queries)
        return found.labels[:, 0], found.evalues[:, 0]

    def digital(data):
        amino = pyhmmer.easel.Alphabet.amino()
        return [
            pyhmmer.easel.TextSequence(name=str(at), sequence=own).digitize(amino)
            for at, own in enumerate(data)
        ]

    def phmmer():
        found = [
            hits[0] if len(hits) else None
            for hits in pyhmmer.phmmer(digital(queries), digital(database), cpus=1)
        ]
        return [hit and database.labels[int(hit.name)] for hit in found], [
            hit.evalue if hit else 1e9 for hit in found
        ]

    ctxtree.SequenceIndex().fit(database[:50]).search(queries[:2])  # compiles
    index, seconds = timed(lambda: ctxtree.SequenceIndex(n_jobs=1).fit(database))
    print(f"Indexing: {seconds:.1f} s")
    for search in ours, phmmer:
        (labels, evalues), seconds = timed(search)
        right = np.mean((np.array(labels, object) == np.array(queries.labels, object))[real])
        print(
            f"{search.__name__}: best hit right {right:.2f}, AUC "
            f"{roc_auc_score(~real, np.minimum(evalues, 1e9)):.3f}, {seconds:.1f} s"
        )
    random = np.random.default_rng(0)
    shuffled = ["".join(random.permutation(list(own))) for own in database[::11][:1000]]
    print(f"Shuffles with E below 0.01: {np.mean(index.search(shuffled, 1).evalues < 0.01):.1%}")
    train, test = (
        ctxtree.read(folder / f"families_{part}.fasta.gz", label_field="family") for part in ("train", "test")
    )
    fitted, seconds = timed(lambda: ctxtree.SequenceClassifier().fit(train, train.labels))
    print(
        f"Family accuracy {fitted.score(test, test.labels):.3f} by {fitted.recipe_}, fitted in "
        f"{seconds:.1f} s"
    )


def delta(texts, number):
    counts = [Counter(re.findall(r"[^\W\d_]+", text.lower())) for text in texts]
    words = [word for word, _ in sum(counts, Counter()).most_common(1000)]
    rates = np.array([[own[word] for word in words] for own in counts]) / [[own.total()] for own in counts]
    return fcluster(
        linkage(pdist((rates - rates.mean(axis=0)) / rates.std(axis=0), "cosine"), "ward"), number, "maxclust"
    )


def novels(options):
    def ours(texts, number):
        return ctxtree.SequenceClustering(n_clusters=number, n_jobs=1).fit_predict(texts)

    for language in "british", "german":
        data = ctxtree.read(options.data / "novels" / language)
        authors = [name.split("_")[0] for name in data.ids]
        ours(middles := [text[len(text) // 2 - 30_000 :][:60_000] for text in data], 2)  # compiles
        for name, texts in ("whole", data.sequences), ("middle", middles):
            for method in ours, delta:
                labels, seconds = timed(partial(method, texts, len(set(authors))))
                print(
                    f"{language}, {name}, {method.__name__}: {adjusted_rand_score(authors, labels):.3f} "
                    f"in {seconds:.1f} s"
                )
    print(f"Peak: {peak_gb():.2f} GB")


def number(options):
    random, book = np.random.default_rng(0), (options.data / "calgary" / "book1").read_text()
    pools = {"DNA": list("ACGT"), "proteins": list("ACDEFGHIKLMNPQRSTVWY"), "shuffled text": None}
    for name, pool in pools.items():

        def item(pool=pool):
            size, at = random.integers(100, 400), random.integers(len(book) - 2000)
            return "".join(
                random.choice(pool, size) if pool else random.permutation(list(book[at : at + 3 * size]))
            )

        found = [
            ctxtree.SequenceClustering().fit([item() for _ in range(size)]).n_clusters_
            for size in range(10, 210, 10)
        ]
        print(f"{name}: one cluster in {found.count(1)} of 20 sets")
    mvad = ctxtree.read(options.data / "mvad" / "mvad.csv", state_columns="Jul.93:Jun.99")
    for name, data in (
        ("mvad", mvad),
        ("ohsumed", ctxtree.read(options.data / "topics" / "ohsumed_train.jsonl.gz")[::4]),
    ):
        print(f"{name}: {ctxtree.SequenceClustering().fit(data).selection_}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (genomes, proteins, novels, number)}
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=parts)
    arguments.add_argument("--genomes", type=Path, help="the folder that genomes/get.sh filled")
    given = arguments.parse_args()
    parts[given.part](given)
