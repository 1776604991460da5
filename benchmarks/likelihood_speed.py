"""Likelihood distances among 1000 news texts, beside the compression distance that zlib gives."""

import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from common import duration, median_times, news

from ctxtree import pairwise_distances
from ctxtree._support.threads import thread_count

N_TEXTS, N_SAMPLED = 1000, 10_000


def news_texts(options):
    texts = news(options.data, "train")[0][:N_TEXTS]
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
    peer_time = f"zlib distance: {duration(theirs)}, scaled from {N_SAMPLED:,} pairs"
    yield "Likelihood distances among 1000 news articles", duration(ours), peer_time, f"{ours / theirs:.2f}"
