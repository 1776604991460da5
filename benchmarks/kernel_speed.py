"""The kernel's Gram matrix, from strings, beside scikit-learn's n-gram kernels."""

import math
from functools import partial
from itertools import combinations

import numba
import numpy as np
from common import duration, fasta, median_times, news, peak_gb
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from threadpoolctl import threadpool_limits

from ctxtree import ContextTreeKernel, DirichletMixture
from ctxtree.counting.postings import count_by_item
from ctxtree.counting.windows import windows_of


def scop(options):
    return fasta(options.data / "scop153" / "scop153.fasta")[0]


def gram(vectorizer, X):
    features = vectorizer.fit_transform(X)
    return (features @ features.T).toarray()


def spectrum(k):
    return f"{k}-spectrum", CountVectorizer(analyzer="char", ngram_range=(k, k))


def compare(name, X, peer, repeats, **settings):
    kernel = ContextTreeKernel(n_jobs=2, **settings)
    kernel.fit_transform(X[:500])  # compiles
    ours, theirs = median_times(partial(kernel.fit_transform, X), partial(gram, peer[1], X), repeats=repeats)
    return name, duration(ours), f"{peer[0]}: {duration(theirs)}", f"{ours / theirs:.2f}"


@numba.njit
def scatter(cells, places, values):
    for _ in range(1000):
        for at in range(len(places)):
            cells[places[at]] *= values[at]


def shared_items(options):
    """The pair loop on one core, beside the two things that each shared node or cell needs."""
    kernel, X = ContextTreeKernel(), list(dict.fromkeys(scop(options)))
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
    yield (
        f"The pair loop, for each of the {shared:.0f} nodes and cells that a pair shares",
        f"{a_pair / shared:.1f} ns",
    )
    yield "One scattered update, in a bare loop", f"{scattered / len(ones) * 1e6:.1f} ns"
    yield "20 multiply-adds, in a matrix product", f"{20 * product:.1f} ns"


def memory(options):
    ContextTreeKernel(n_jobs=2).fit_transform(scop(options))
    yield "The peak memory of the SCOP matrix", f"{peak_gb():.2f} GB"


def proteins(options):
    X = scop(options)
    distinct = list(dict.fromkeys(X))
    yield compare(f"{len(X)} SCOP domains, the slides' setting", X, spectrum(3), 21)
    yield compare(f"The {len(distinct)} distinct ones alone", distinct, spectrum(3), 21)
    yield compare("SCOP, sigma 50 and prior 1e-4", X, spectrum(3), 5, sigma=50, prior=1e-4)
    for name in "hydro-cons.3comp", "uprior.9comp":
        prior = DirichletMixture.read(options.data / "dirichlet" / name)
        yield compare(f"SCOP, a mixture of {len(prior.weights)} Dirichlets", X, spectrum(3), 21, prior=prior)


def others(options):
    texts = news(options.data, "train", 10)[0] + news(options.data, "test", 10)[0]
    tf_idf = "tf-idf of 1 to 4 characters", TfidfVectorizer(analyzer="char", ngram_range=(1, 4))
    yield compare("1000 news articles, depth 4", texts, tf_idf, 3)
    bases = fasta(options.data / "ctcf" / "train.fasta")[0]
    yield compare("2000 CTCF sequences, depth 5", bases, spectrum(6), 5, depth=5, epsilon=0.25)
    yield compare("The same at epsilon 1", bases, spectrum(6), 5, depth=5, epsilon=1)
