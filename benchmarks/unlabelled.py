"""The scoreboard of search, clustering and events: the plain default beside its peer.

A job takes the options, and yields its name, our figure, the peer's name and figure, and both times.
"""

import csv
import random
from collections import defaultdict
from functools import partial
from pathlib import Path

import anomalies
import drift
import hospital
import numpy as np
import peers
from common import GENOMES, command, median_times, timed
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score

import ctxtree

SIGNIFICANT = 0.001
N_FAMILIES, N_DRAWS = 60, 3


def ours(*words, threads=1):
    """The seconds that a command takes once it is compiled."""
    words = [*map(str, words), "--threads", str(threads)]
    return min(command(*words)[0] for _ in range(2))


def rows_in(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t"))


def as_fasta(name, data):
    return peers.written(name, data.sequences, data.ids)


def proteins(options):
    queries, database = options.uniprot / "queries.fasta", options.uniprot / "database.fasta"

    def share_found(path):
        return len({row[0] for row in rows_in(path) if float(row[10]) < SIGNIFICANT}) / 500

    def diamond():
        peers.call("diamond", "makedb", "--in", database, "-d", "db", "-p", 1)
        peers.call(
            "diamond", "blastp", "--very-sensitive", "-q", queries, "-d", "db", "-o", "peer.m8", "-p", 1
        )

    mmseqs = partial(peers.call, "mmseqs", "easy-search", queries, database, "peer.m8", "tmp", "--threads", 1)
    name = "500 proteins against 20,000, share with E below 0.001"
    seconds = ours("search", queries, database, "-o", "ours.m8")
    for peer, run in ("MMseqs2", mmseqs), ("DIAMOND", diamond):
        took = timed(run)[1]
        yield name, share_found("ours.m8"), peer, share_found("peer.m8"), seconds, took
    on_two = ours("search", queries, database, "-o", "two.m8", threads=2)
    yield (
        f"{name}, on two threads",
        share_found("two.m8"),
        "one thread",
        share_found("ours.m8"),
        on_two,
        seconds,
    )


def reads(options):
    genomes = ctxtree.read([options.genomes / f"{name}.fa" for name in GENOMES], file_labels=True)
    names = [f"{label[:2]}{at}" for at, label in enumerate(genomes.labels)]
    database = peers.written("genomes.fa", genomes.sequences, names)
    simulated = ctxtree.read(options.data / "reads/reads.fasta.xz", label_field="label")
    queries = as_fasta("reads.fa", simulated)

    def blast():
        peers.call("makeblastdb", "-in", database, "-dbtype", "nucl", "-out", "db")
        peers.call("blastn", "-query", queries, "-db", "db", "-outfmt", 6, "-out", "peer.m8")

    def best_genomes(path):
        return {row[0]: row[1][:2] for row in reversed(rows_in(path))}

    times = ours("search", queries, database, "-o", "ours.m8"), *median_times(blast, repeats=2)
    mine, theirs = best_genomes("ours.m8"), best_genomes("peer.m8")
    truth = list(zip(simulated.ids, simulated.labels, strict=True))
    right = [np.mean([best.get(read) == label for read, label in truth]) for best in (mine, theirs)]
    same = np.mean([mine[read] == theirs[read] for read in mine.keys() & theirs.keys()])
    name = f"5000 reads against five genomes, best genome right ({same:.1%} the same where both place a read)"
    yield name, right[0], "blastn", right[1], *times


def hits_by_query(path):
    hits = defaultdict(list)
    for query, _, match, *_ in rows_in(path)[1:]:
        hits[query].append(match)
    return hits


def abstracts(options):
    from rank_bm25 import BM25Okapi

    folder = options.data / "cranfield"
    files = folder / "queries.csv.gz", folder / "documents.csv.gz"
    queries, documents = map(ctxtree.read, files)
    relevant = defaultdict(set)
    for query, document in rows_in(folder / "relevant.tsv")[1:]:
        relevant[query].add(document)
    gains = 1 / np.log2(np.arange(2, 12))

    def ndcg(hits):
        found = [
            gains[: len(hits[query])] @ [hit in right for hit in hits[query]]
            for query, right in relevant.items()
        ]
        return np.mean(found / np.array([gains[: len(right)].sum() for right in relevant.values()]))

    def bm25():
        words = TfidfVectorizer(token_pattern=r"\w+").build_analyzer()
        index = BM25Okapi(list(map(words, documents)))
        return {
            name: index.get_top_n(words(text), documents.ids, 10)
            for name, text in zip(queries.ids, queries, strict=True)
        }

    seconds = ours("search", *files, "-o", "hits.tsv")
    theirs, took = timed(bm25)
    yield (
        "Cranfield's abstracts, nDCG@10",
        ndcg(hits_by_query("hits.tsv")),
        "BM25",
        ndcg(theirs),
        seconds,
        took,
    )


def surnames(options):
    from rapidfuzz import fuzz, process

    files = options.data / "surnames/misspelt.csv.gz", options.data / "surnames/names.csv.gz"
    queries, names = map(ctxtree.read, files)

    def right(best):
        return np.mean([found == name.split("#")[0] for found, name in zip(best, queries.ids, strict=True)])

    seconds = ours("search", *files, "-o", "hits.tsv")
    hits = hits_by_query("hits.tsv")
    theirs, took = timed(
        lambda: [process.extractOne(text, names.sequences, scorer=fuzz.ratio)[0] for text in queries]
    )
    mine = right([hits[name][0] for name in queries.ids])
    yield "Misspelt surnames, best hit right", mine, "RapidFuzz", right(theirs), seconds, took


def clustered(*words):
    """The clusters, and the seconds."""
    seconds = ours("cluster", *words, "-o", "clusters.tsv")
    return np.array([row[1] for row in rows_in("clusters.tsv")[1:]]), seconds


def families_beside_mmseqs(data):
    path = as_fasta("families.fa", data)
    mine, seconds = clustered(path)
    took = timed(partial(peers.call, "mmseqs", "easy-cluster", path, "peer", "tmp", "--threads", 1))[1]
    leader_of = {member: leader for leader, member in rows_in("peer_cluster.tsv")}
    theirs = [leader_of[name.split("|")[1] if name.startswith(("sp|", "tr|")) else name] for name in data.ids]
    return adjusted_rand_score(data.labels, mine), adjusted_rand_score(data.labels, theirs), seconds, took


def families(options):
    close = ctxtree.read(options.data / "uniprot/families.fasta.xz", label_field="family")
    mine, theirs, *times = families_beside_mmseqs(close)
    yield "98 UniProt families with no `-k`, adjusted Rand index", mine, "MMseqs2", theirs, *times
    domains = ctxtree.read(options.data / "scop40/database.fasta.gz", label_field="family")
    names, sizes = np.unique(domains.labels, return_counts=True)
    draws = [random.Random(seed).sample(list(names[sizes > 1]), N_FAMILIES) for seed in range(N_DRAWS)]
    runs = [families_beside_mmseqs(domains[np.isin(domains.labels, drawn)]) for drawn in draws]
    mine, theirs, *times = np.mean(runs, axis=0)
    yield f"60 SCOP40 families with no `-k`, mean index of {N_DRAWS} draws", mine, "MMseqs2", theirs, *times


def amplicons(options):
    path = as_fasta("amplicons.fa", ctxtree.read(options.data / "amplicons/amplicons.fasta.xz"))
    mine, seconds = clustered(path, "--threshold", 0.03)
    settings = "--id", 0.97, "--threads", 1, "--uc", "peer.uc"
    took = timed(partial(peers.call, "vsearch", "--cluster_size", path, *settings))[1]
    otu_of = {row[8]: row[1] for row in rows_in("peer.uc") if row[0] != "C"}
    theirs = [otu_of[line[1:]] for line in Path(path).read_text().splitlines()[::2]]
    name = "2000 amplicons at `--threshold 0.03`, adjusted Rand index with VSEARCH"
    yield name, adjusted_rand_score(theirs, mine), "VSEARCH", 1, seconds, took


def topics(options):
    def k_means(texts, number):
        vectors = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english").fit_transform(texts)
        return KMeans(number, n_init=10, random_state=0).fit_predict(vectors)

    def nmf(texts, number):
        vectors = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True).fit_transform(texts)
        return NMF(number, random_state=0).fit_transform(vectors).argmax(axis=1)

    for name, path, peer_name, peer in (
        ("BBC news in 5 clusters", "bbc/articles.csv.xz", "k-means", k_means),
        ("Chinese headlines in 10 clusters", "thucnews/sample.csv.gz", "NMF", nmf),
    ):
        data = ctxtree.read(options.data / path)
        number = len(set(data.labels))
        mine, seconds = clustered(options.data / path, "-k", number)
        theirs, took = timed(partial(peer, data.sequences, number))
        mine, theirs = (adjusted_rand_score(data.labels, labels) for labels in (mine, theirs))
        yield f"{name}, adjusted Rand index", mine, peer_name, theirs, seconds, took


def life_courses(options):
    from rapidfuzz import distance, process

    def optimal_matching(courses):
        """With indels at 1 and substitutions at 2, it is the distance by indels alone."""
        distances = process.cdist(courses, courses, scorer=distance.Indel.distance).astype(float)
        return distances, fcluster(linkage(squareform(distances), "ward"), 5, "maxclust")

    def explained(distances, labels):
        members = [labels == cluster for cluster in set(labels)]
        within = sum(distances[np.ix_(rows, rows)].sum() / rows.sum() for rows in members)
        return 1 - within / (distances.sum() / len(distances))

    for name, path, states in (
        ("Family life courses", "biofam/biofam.csv.gz", "a15:a30"),
        ("Careers", "mvad/mvad.csv", "Jul.93:Jun.99"),
    ):
        words = options.data / path, "--state-columns", states
        mine, seconds = clustered(*words, "-k", 5)
        n_chosen = len(set(clustered(*words)[0]))
        courses = list(map(list, ctxtree.read(words[0], state_columns=states)))
        (distances, theirs), took = timed(partial(optimal_matching, courses))
        name = f"{name} in 5 clusters, discrepancy explained ({n_chosen} clusters with no `-k`)"
        yield (
            name,
            explained(distances, mine),
            "optimal matching",
            explained(distances, theirs),
            seconds,
            took,
        )


# Each job, with the programs, modules or folders of the options that it needs.
JOBS = {
    proteins: ("mmseqs", "diamond", "--uniprot"),
    reads: ("blastn", "--genomes"),
    abstracts: ("rank_bm25",),
    surnames: ("rapidfuzz",),
    families: ("mmseqs",),
    amplicons: ("vsearch",),
    topics: (),
    life_courses: ("rapidfuzz",),
    drift.known_drift: ("ruptures",),
    anomalies.attacks: (),
    hospital.next_events: (),
}
