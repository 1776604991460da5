"""Default clustering of book extracts beside tf-idf, and of mammals' mitochondria beside xz."""

import csv
import lzma
from functools import cache
from itertools import combinations

import numpy as np
from common import duration, fasta, timed
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score

from ctxtree import SequenceClustering

BOOK_OF = np.repeat(range(8), 5)


def extracts(books, length, seed):
    """Five from each book, none overlapping: one from each fifth."""
    rng = np.random.default_rng(seed)
    fifths = [
        book[part * len(book) // 5 : (part + 1) * len(book) // 5] for book in books for part in range(5)
    ]
    return [fifth[(at := rng.integers(len(fifth) - length)) : at + length] for fifth in fifths]


def tf_idf_clusters(texts, **settings):
    features = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), **settings).fit_transform(texts)
    return fcluster(linkage(pdist(features.toarray()), "ward"), 8, "maxclust")


METHODS = {
    "The default, with 8 clusters": SequenceClustering(n_clusters=8).fit_predict,
    "The default, choosing the number": SequenceClustering().fit_predict,
    "The likelihood distance of Vert (2001)": SequenceClustering(
        n_clusters=8, metric="likelihood"
    ).fit_predict,
    "tf-idf": tf_idf_clusters,
    "tf-idf, sublinear": lambda texts: tf_idf_clusters(texts, sublinear_tf=True),
    "tf-idf, sublinear, keeping case": lambda texts: tf_idf_clusters(
        texts, sublinear_tf=True, lowercase=False
    ),
}


def short_extracts(options):
    books = [path.read_text("utf-8") for path in sorted((options.data / "vert_books").glob("*.txt"))]

    def agreement(cluster, length):
        indices = [adjusted_rand_score(BOOK_OF, cluster(extracts(books, length, seed))) for seed in range(10)]
        return f"{np.mean(indices):.3f} ± {np.std(indices, ddof=1) / 10**0.5:.3f}"

    for name, cluster in METHODS.items():
        yield name, agreement(cluster, 3000), agreement(cluster, 1500)


def xz_distances(sequences):
    size = cache(
        lambda text: len(
            lzma.compress(
                text.encode(), lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2, "dict_size": 2**16}]
            )
        )
    )
    distances = np.zeros((len(sequences), len(sequences)))
    for (i, x), (j, y) in combinations(enumerate(sequences), 2):
        distances[i, j] = distances[j, i] = (size(x + y) - min(size(x), size(y))) / max(size(x), size(y))
    return distances


def mammals(options):
    folder = options.data / "mammals_mtdna"
    genomes, names = fasta(folder / "mammals34.fasta")
    with open(folder / "taxonomy.tsv") as file:
        order_of = {row["name"]: row["order"] for row in csv.DictReader(file, delimiter="\t")}
    orders = np.array([order_of[name] for name in names])

    def neighbours(measure):
        distances, seconds = timed(lambda: measure(genomes))
        rates = distances.sum(axis=1) / (len(distances) - 2)  # as neighbour joining takes them out
        np.fill_diagonal(distances, np.inf)
        right = [(orders[each.argmin(axis=1)] == orders).sum() for each in (distances, distances - rates)]
        return f"{right[0]}; {right[1]} in {duration(seconds)}"

    def ours(genomes):
        return SequenceClustering(n_jobs=1).fit(genomes).distances_

    ours(genomes)  # compiles
    possible = sum((orders == order).sum() > 1 for order in orders)
    job = (
        f"34 mitochondrial genomes: nearest neighbours in the same order, of {possible} possible; the same, "
        "allowing for unequal rates"
    )
    yield job, neighbours(ours), f"xz distance: {neighbours(xz_distances)}"
