"""The kernel's Gram matrix, from strings, beside scikit-learn's n-gram kernels."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from common import fasta, median_times, news, parser, peak_gb
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from ctxtree import ContextTreeKernel, DirichletMixture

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
