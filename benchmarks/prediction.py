"""How well SmoothedTree predicts book1: from 20,000 pairs, and sequentially beside PPMd."""

import numpy as np
import pyppmd
from common import parser, timed

from ctxtree import CTW, SmoothedTree
from ctxtree.data.settling import fit_alphabet

DEPTH, N_TRAIN, N_TEST = 5, 20_000, 5000


def from_pairs(model, text, seed):
    places = np.random.default_rng(seed).integers(DEPTH, len(text), N_TRAIN + N_TEST)
    train, test = places[:N_TRAIN], places[N_TRAIN:]
    model.fit_pairs([text[at - DEPTH : at] for at in train], [text[at] for at in train])
    return model.score([text[at - DEPTH : at + 1] for at in test]) / N_TEST


if __name__ == "__main__":
    book = (parser(__doc__).parse_args().data / "calgary" / "book1").read_bytes()
    items = fit_alphabet([book], "letters")
    letters = items.alphabet.join(items.alphabet.decode(items.codes))
    print("Nats a symbol from 20,000 pairs, 27 letters, depth 5, mean of five seeds")
    for model in (SmoothedTree(), SmoothedTree(discount=0.8), CTW()):
        name = repr(model)
        model.set_params(depth=DEPTH, alphabet="letters", start="skip")
        print(f"  {name:28} {np.mean([from_pairs(model, letters, seed) for seed in range(5)]):.3f}")

    print("Bits a byte, sequentially, from nothing")
    for model in (
        SmoothedTree(depth=8),
        SmoothedTree(depth=8, discount=0.8),
        CTW(depth=8, start="pad", prior=0.01),
    ):
        model.sequential_log_loss([book[:100]])
        nats, seconds = timed(lambda model=model: model.sequential_log_loss([book]))
        print(f"  {model!r:40} {nats / np.log(2) / len(book):.3f} in {seconds:.1f} s")
    runs = {
        (variant, order): timed(
            lambda v=variant, o=order: len(pyppmd.compress(book, max_order=o, mem_size=256 << 20, variant=v))
        )
        for variant in "HI"
        for order in (3, 4, 5, 6, 7, 8, 10, 16)
    }
    (variant, order), (size, seconds) = min(runs.items(), key=lambda run: run[1][0])
    name = f"PPMd at its best: variant {variant}, order {order}"
    print(f"  {name:40} {8 * size / len(book):.3f} in {seconds:.1f} s")
