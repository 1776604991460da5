"""Genomes beside Mash, protein search beside phmmer, novels beside Delta, and clusters in noise."""

import re
from collections import Counter
from functools import partial

import numpy as np
import peers
from common import command, duration, timed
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
    files = sorted(options.genomes.iterdir())
    ids, lower = [file.name for file in files], np.zeros((len(files), len(files)))
    command("matrix", str(options.genomes), "--per-file", "-o", "d.npy")
    for at, line in enumerate(peers.call("mash", "triangle", "-s", 10_000, *files).splitlines()[1:]):
        lower[at, :at] = line.split("\t")[1:]
    ours, theirs = (n_clades(options.data, matrix, ids) for matrix in (np.load("d.npy"), lower + lower.T))
    yield (
        "24 bacterial assemblies: of 13 model-labelled clades",
        str(ours),
        f"Mash (`-s 10000`): {theirs}",
    )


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

    def measured(search):
        (labels, evalues), seconds = timed(search)
        right = np.mean((np.array(labels, object) == np.array(queries.labels, object))[real])
        return f"{right:.2f}; {roc_auc_score(~real, np.minimum(evalues, 1e9)):.3f} in {duration(seconds)}"

    yield (
        "100 SCOP40 domains and their shuffles against 11,106: best hit right; AUC",
        f"{measured(ours)}, after {duration(seconds)} to index",
        f"phmmer: {measured(phmmer)}",
    )
    random = np.random.default_rng(0)
    shuffled = ["".join(random.permutation(list(own))) for own in database[::11][:1000]]
    yield (
        "Of 1000 shuffled domains, those with E below 0.01",
        str((index.search(shuffled, 1).evalues < 0.01).sum()),
        "",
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
        for name, texts in ("whole", data.sequences), ("60,000 characters of each", middles):
            runs = [timed(partial(method, texts, len(set(authors)))) for method in (ours, delta)]
            own, peer = (
                f"{adjusted_rand_score(authors, labels):.3f} in {duration(took)}" for labels, took in runs
            )
            yield (
                f"{len(data)} {language.title()} novels by author, {name}: adjusted Rand index",
                own,
                f"Delta: {peer}",
            )


def number(options):
    random, book = np.random.default_rng(0), (options.data / "calgary" / "book1").read_text()
    pools = {
        "random DNA": list("ACGT"),
        "random proteins": list("ACDEFGHIKLMNPQRSTVWY"),
        "shuffled text": None,
    }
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
        yield f"Of 20 sets of {name}, those that get one cluster", str(found.count(1)), ""
    abstracts = ctxtree.read(options.data / "topics" / "ohsumed_train.jsonl.gz")[::4]
    fitted = ctxtree.SequenceClustering().fit(abstracts)
    weakness = ", said to be weak" if "weak" in fitted.selection_ else ""
    yield "Clusters in a quarter of the medical abstracts", f"{fitted.n_clusters_}{weakness}", ""
