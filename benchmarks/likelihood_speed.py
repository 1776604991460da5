"""Likelihood distances among 1000 news texts, beside the compression distance that zlib gives."""

import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from common import median_times, news, parser

from ctxtree import pairwise_distances
from ctxtree._support.threads import thread_count

N_TEXTS, N_SAMPLED = 1000, 10_000


def main():
    texts = news(parser(__doc__).parse_args().data, "train")[0][:N_TEXTS]
    raw, n_threads = [text.encode() for text in texts], thread_count(-1)
    sizes = [len(zlib.compress(text)) for text in raw]
    pairs = np.random.default_rng(0).integers(N_TEXTS, size=(N_SAMPLED, 2))

    def compression_distances(some):
        joined = (
            (len(zlib.compress(raw[i] + raw[j])), sorted((sizes[i], sizes[j]))) for i, j in some.tolist()
        )
        return [(both - lesser) / greater for both, (lesser, greater) in joined]

    def peer():
        with ThreadPoolExecutor(n_threads) as pool:
            list(pool.map(compression_distances, np.array_split(pairs, 100)))

    pairwise_distances(texts[:3], metric="likelihood")  # compiles
    ours, sampled = median_times(lambda: pairwise_distances(texts, metric="likelihood"), peer)
    theirs = sampled / N_SAMPLED * N_TEXTS * (N_TEXTS - 1) / 2
    print(f"likelihood, from strings, on {n_threads} threads: {ours:.2f} s")
    print(f"zlib, one compression a pair, scaled from {N_SAMPLED:,} pairs: {theirs:.0f} s")
    print(f"{theirs / ours:.0f} times as fast (target: 50)")


if __name__ == "__main__":
    main()
