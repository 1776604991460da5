"""Default clustering of book extracts beside tf-idf, and of mammals' mitochondria beside xz."""

import csv
import lzma
import subprocess
import sys
import tempfile
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from common import fasta, parser, timed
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
    "default": SequenceClustering(n_clusters=8).fit_predict,
    "default, choosing the number": SequenceClustering().fit_predict,
    "likelihood": SequenceClustering(n_clusters=8, metric="likelihood").fit_predict,
    "tf-idf": tf_idf_clusters,
    "tf-idf, sublinear": lambda texts: tf_idf_clusters(texts, sublinear_tf=True),
    "tf-idf, sublinear, keeping case": lambda texts: tf_idf_clusters(
        texts, sublinear_tf=True, lowercase=False
    ),
}


def short_extracts(books):
    for length in (3000, 1500):
        print(f"Adjusted Rand index, {length} characters, mean of ten draws")
        for name, cluster in METHODS.items():
            found = [cluster(extracts(books, length, seed)) for seed in range(10)]
            indices = [adjusted_rand_score(BOOK_OF, labels) for labels in found]
            number = np.median([len(set(labels)) for labels in found])
            error = np.std(indices, ddof=1) / 10**0.5
            print(f"  {name:32} {np.mean(indices):.3f} ± {error:.3f}  ({number:g} clusters)")


def command_line(books):
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(extracts(books, 12_000, 0)):
            Path(folder, f"{number:02}.txt").write_text(text, encoding="utf-8")
        command = [Path(sys.executable).with_name("ctxtree"), "cluster", folder, "-k", "8"]
        runs = [
            timed(lambda: subprocess.run(command, check=True, capture_output=True).stdout) for _ in range(3)
        ]
    labels = [line.split()[1] for line in runs[0][0].decode().splitlines()[1:]]
    print(
        f"ctxtree cluster -k 8, 12,000 characters: index {adjusted_rand_score(BOOK_OF, labels):.2f} in "
        f"{runs[-1][1]:.1f} s; the same on three runs: {len({output for output, _ in runs}) == 1}"
    )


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


def mammals(folder):
    genomes, names = fasta(folder / "mammals34.fasta")
    with open(folder / "taxonomy.tsv") as file:
        order_of = {row["name"]: row["order"] for row in csv.DictReader(file, delimiter="\t")}
    orders = np.array([order_of[name] for name in names])
    print(
        f"Nearest neighbour in the same order, of {sum((orders == o).sum() > 1 for o in orders)} that can be"
    )
    for name, measure in {
        "default": lambda: SequenceClustering().fit(genomes).distances_,
        "likelihood": lambda: SequenceClustering(metric="likelihood").fit(genomes).distances_,
        "xz": lambda: xz_distances(genomes),
    }.items():
        distances, seconds = timed(measure)
        np.fill_diagonal(distances, np.inf)
        print(f"  {name:12} {(orders[distances.argmin(axis=1)] == orders).sum()} in {seconds:.1f} s")


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=["extracts", "timed"])
    options = arguments.parse_args()
    texts = [path.read_text(encoding="utf-8") for path in sorted((options.data / "vert_books").glob("*.txt"))]
    if options.only != "timed":
        short_extracts(texts)
    if options.only != "extracts":
        SequenceClustering().fit(extracts(texts, 100, 0))
        command_line(texts)
        mammals(options.data / "mammals_mtdna")
