"""The kernel's Gram matrix, from strings, beside scikit-learn's n-gram kernels."""

import math
import os
import subprocess
import sys
import tempfile
from functools import partial
from itertools import combinations

import numba
import numpy as np
from common import fasta, median_times, news, parser, peak_gb
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from threadpoolctl import threadpool_limits

from ctxtree import ContextTreeKernel, DirichletMixture
from ctxtree.counting.postings import count_by_item
from ctxtree.counting.windows import windows_of

FIRST_CALL = """
import time, ctxtree
kernel = ctxtree.ContextTreeKernel()
start = time.perf_counter()
kernel(["ACGTACGT"])
print(f"compiling: {time.perf_counter() - start:.1f} s")
"""


def gram(vectorizer, X):
    features = vectorizer.fit_transform(X)
    return (features @ features.T).toarray()


def spectrum(k):
    return f"{k}-spectrum", CountVectorizer(analyzer="char", ngram_range=(k, k))


def compare(name, X, peer, repeats, **settings):
    kernel = ContextTreeKernel(n_jobs=2, **settings)
    kernel.fit_transform(X[:20])
    ours, theirs = median_times(partial(kernel.fit_transform, X), partial(gram, peer[1], X), repeats=repeats)
    each = ours * 2 / (len(X) * (len(X) + 1) / 2) * 1e6
    print(
        f"{name}: {ours:.2f} s ({each:.2f} µs a pair a core); "
        f"{peer[0]} {theirs:.2f} s; ratio {ours / theirs:.2f}"
    )


@numba.njit
def scatter(cells, places, values):
    for _ in range(1000):
        for at in range(len(places)):
            cells[places[at]] *= values[at]


def cost_of_shared_items(X):
    """The pair loop on one core, beside the two things that each shared node or cell needs."""
    kernel = ContextTreeKernel()
    items = kernel.encode(X)[0]
    measure, lists = kernel.measure(items.alphabet, "cosine"), count_by_item(windows_of(items, 4, "skip"))[1]
    sizes = np.concatenate([np.diff(lists.node_first), np.diff(lists.cell_first)])
    shared = (sizes * (sizes - 1)).sum() / (len(X) * (len(X) - 1))
    side, random = measure.block_size, np.random.default_rng(0)
    blocks = [
        measure.prepare(items.take(some)) for some in random.permutation(len(X))[: 8 * side].reshape(8, -1)
    ]
    cells, ones, square = np.ones(side * side), np.ones(2**15), random.random((1000, 1000))
    places = random.integers(len(cells), size=len(ones), dtype=np.uint32)
    with threadpool_limits(1):
        loop, scattered, product = median_times(
            lambda: [measure.compare(*pair) for pair in combinations(blocks, 2)],
            partial(scatter, cells, places, ones),
            lambda: square @ square,
        )
    a_pair = loop / (math.comb(len(blocks), 2) * side**2) * 1e9
    print(f"a pair shares {shared:.0f} nodes and cells: {a_pair:.0f} ns, or {a_pair / shared:.1f} ns each")
    print(f"a scattered update takes {scattered / len(ones) * 1e6:.1f} ns")
    print(f"20 multiply-adds in a matrix product take {20 * product:.1f} ns")


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only-scop", action="store_true", help="the headline figure alone")
    options = arguments.parse_args()
    data = options.data
    scop, _ = fasta(data / "scop153" / "scop153.fasta")
    ContextTreeKernel(n_jobs=2).fit_transform(scop)
    print(f"peak memory after one SCOP matrix: {peak_gb():.2f} GB")
    compare("SCOP, the slides' setting", scop, spectrum(3), 5)
    compare("SCOP without its repeated sequences", list(dict.fromkeys(scop)), spectrum(3), 5)
    cost_of_shared_items(list(dict.fromkeys(scop)))
    if options.only_scop:
        return
    texts = news(data, "train", 10)[0] + news(data, "test", 10)[0]
    compare("C10, depth 4", texts, ("tf-idf 1-4", TfidfVectorizer(analyzer="char", ngram_range=(1, 4))), 3)
    bases = fasta(data / "ctcf" / "train.fasta")[0]
    compare("CTCF, depth 5", bases, spectrum(6), 3, depth=5, epsilon=0.25)
    compare("CTCF, depth 5, epsilon 1", bases, spectrum(6), 3, depth=5, epsilon=1)
    compare("SCOP, sigma 50, prior 1e-4", scop, spectrum(3), 1, sigma=50, prior=1e-4)
    for name in "hydro-cons.3comp", "uprior.9comp":
        compare(f"SCOP, {name}", scop, spectrum(3), 1, prior=DirichletMixture.read(data / "dirichlet" / name))
    with tempfile.TemporaryDirectory() as empty:
        subprocess.run(
            [sys.executable, "-c", FIRST_CALL], env=os.environ | {"NUMBA_CACHE_DIR": empty}, check=True
        )


if __name__ == "__main__":
    main()
