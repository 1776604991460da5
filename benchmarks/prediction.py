"""How well SmoothedTree predicts book1: from 20,000 pairs, and sequentially beside PPMd."""

from functools import partial

import numpy as np
import pyppmd
from common import duration, median_times

from ctxtree import CTW, SmoothedTree
from ctxtree.data.settling import fit_alphabet

DEPTH, N_TRAIN, N_TEST = 5, 20_000, 5000


def from_pairs(model, text, seed):
    places = np.random.default_rng(seed).integers(DEPTH, len(text), N_TRAIN + N_TEST)
    train, test = places[:N_TRAIN], places[N_TRAIN:]
    model.fit_pairs([text[at - DEPTH : at] for at in train], [text[at] for at in train])
    return model.score([text[at - DEPTH : at + 1] for at in test]) / N_TEST


def book(options):
    raw = (options.data / "calgary" / "book1").read_bytes()
    items = fit_alphabet([raw], "letters")
    letters = items.alphabet.join(items.alphabet.decode(items.codes))
    settings = [(variant, order) for variant in "HI" for order in (3, 4, 5, 6, 7, 8, 10, 16)]

    def ppmd(variant, order):
        return len(pyppmd.compress(raw, max_order=order, mem_size=256 << 20, variant=variant))

    best = min(settings, key=lambda setting: ppmd(*setting))
    models = {
        "`SmoothedTree()`": (SmoothedTree(), SmoothedTree()),
        "`SmoothedTree(discount=0.8)`": (SmoothedTree(discount=0.8), SmoothedTree(depth=8, discount=0.8)),
        "`CTW()`; for bytes, padded with `prior=0.01`": (CTW(), CTW(depth=8, start="pad", prior=0.01)),
    }
    coders = [partial(model.sequential_log_loss, [raw]) for _, model in models.values()]
    bits = [coder() / np.log(2) / len(raw) for coder in coders]
    *times, peer = median_times(*coders, partial(ppmd, *best), repeats=9)
    for (name, (model, _)), rate, seconds in zip(models.items(), bits, times, strict=True):
        model.set_params(depth=DEPTH, alphabet="letters", start="skip")
        nats = np.mean([from_pairs(model, letters, seed) for seed in range(5)])
        yield name, f"{nats:.3f}", f"{rate:.4f}", f"{duration(seconds)}, {seconds / peer:.1f} times PPMd's"
    name = "PPMd at its best (pyppmd, variant {}, order {})".format(*best)
    yield name, "", f"{8 * ppmd(*best) / len(raw):.4f}", duration(peer)
