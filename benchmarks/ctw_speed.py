"""Fitting CTW with its MAP tree, beside vlmc; how that scales; and the published check values."""

import numpy as np
from common import duration, median_times, peak_gb
from vlmc import VLMC

from ctxtree import CTW
from ctxtree._support.jit import jit
from ctxtree.data.settling import fit_alphabet

# Contexts in time order, with the probabilities of A, C, G and T after each.
SOURCE = {
    "A": [0.4, 0.2, 0.2, 0.2],
    "C": [0.3, 0.3, 0.1, 0.3],
    "AG": [0.1, 0.2, 0.3, 0.4],
    "CG": [0.25, 0.25, 0.25, 0.25],
    "GG": [0.2, 0.4, 0.2, 0.2],
    "ATG": [0.5, 0.1, 0.2, 0.2],
    "CTG": [0.2, 0.2, 0.5, 0.1],
    "GTG": [0.1, 0.4, 0.1, 0.4],
    "TTG": [0.3, 0.3, 0.3, 0.1],
    "T": [0.2, 0.2, 0.3, 0.3],
}


@jit
def _run(cumulative, uniforms):
    codes, state = np.empty(len(uniforms), np.uint8), 0
    for at in range(len(uniforms)):
        code = 0
        while code < 3 and uniforms[at] >= cumulative[state, code]:
            code += 1
        codes[at], state = code, (4 * state + code) % 64
    return codes


def tree_source(length):
    states = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"]
    table = [next(p for context, p in SOURCE.items() if state.endswith(context)) for state in states]
    codes = _run(np.cumsum(table, axis=1), np.random.default_rng(0).random(length))
    return np.frombuffer(b"ACGT", np.uint8)[codes].tobytes().decode()


def map_tree(text, alphabet, depth):
    return CTW(depth=depth, alphabet=alphabet).fit([text]).tree_


def check_values(options):
    for name, symbols in (("pewee", "012"), ("sars_cov_2", "0123")):
        text = (options.data / "bct_sequences" / f"{name}.txt").read_text().strip()
        model = CTW(depth=10, alphabet=list(symbols)).fit([text])
        tree = model.tree_
        found = f"{model.log_evidence_:.4f}; {len(tree.leaves)}; {tree.posterior:.5f}"
        yield f"`{name}` at depth 10: log evidence; leaves; their posterior", found, ""


def race(name, text, alphabet, depth):
    """ctxtree starts from the string; vlmc is handed integer codes."""
    items = fit_alphabet([text], alphabet)
    rows = [items.codes.tolist()]
    peer = VLMC(alphabet_size=len(items.alphabet), max_depth=depth, method="bct")
    tree = map_tree(text, alphabet, depth)
    ours, theirs = median_times(
        lambda: map_tree(text, alphabet, depth),
        lambda: peer.fit(rows),
        repeats=3,
    )
    leaves = {tuple(items.alphabet.code_of[symbol] for symbol in leaf) for leaf in tree.leaves}
    assert leaves == set(map(tuple, peer.get_contexts()))
    return f"The best tree of {name}, depth {depth}", duration(ours), f"vlmc: {duration(theirs)}"


def races(options):
    book = (options.data / "calgary" / "book1").read_bytes().decode("latin-1")
    yield race("book1 in 27 letters", book, "letters", 5)
    yield race("book1 in 27 letters", book, "letters", 10)
    yield race("a million bases", tree_source(1_000_000), "dna", 10)


def scaling(_):
    long = tree_source(10_000_000)
    short = long[:1_000_000]
    map_tree(short, "dna", 10)
    small, large = median_times(*(lambda x=x: map_tree(x, "dna", 10) for x in (short, long)))
    found = f"{duration(large)}, which is {large / small:.1f} times as long, and {peak_gb():.2f} GB"
    yield "The same for ten million bases", found, ""
