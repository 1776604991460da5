"""How long the estimators of Vert (2001) take on book1, how well they score, and how well sampling does."""

import numpy as np
from common import median_times, parser

from ctxtree import GibbsMixture, ProgressiveMixture, SelectedTree

KINDS = (SelectedTree, GibbsMixture, ProgressiveMixture)


def at_the_papers_size(text):
    print("20,000 pairs at depth 5 (targets: 0.2 s, and 10 s if sampled); nats a symbol on the whole book")
    for kind in KINDS:
        for counts in ("pooled", "residual"):
            model = kind(counts=counts, depth=5, alphabet="letters", n_pairs=100).fit([text])  # compiles
            slow = counts == "residual" and kind is not SelectedTree
            model.set_params(n_pairs=20_000)
            [seconds] = median_times(lambda model=model: model.fit([text]), repeats=1 if slow else 5)
            error = f", error {model.mc_error_:.3f}" if slow else ""
            score = model.score([text]) / (len(text) - 5)
            print(f"  {kind.__name__}, {counts}: {seconds:.3f} s, {score:.3f}, {model.method_}{error}")


def in_linear_time(text):
    print("pooled counts on a tenth of the book, and on all of it")
    for kind in KINDS:
        model = kind(counts="pooled", depth=5, alphabet="letters")
        fits = (lambda part=part, model=model: model.fit([part]) for part in (text[: len(text) // 10], text))
        tenth, whole = median_times(*fits, repeats=3)
        print(f"  {kind.__name__}: {tenth:.3f} s and {whole:.3f} s, {whole / tenth:.1f} times")


def sampled_beside_exact(text):
    print("sampling beside enumeration, with all but the 9 commonest characters merged")
    merged = "".join(symbol if symbol in " etaonihs" else "_" for symbol in text[:50_000].lower())
    histories = [merged[at : at + 3] for at in range(len(merged) - 3)]
    for kind in KINDS[1:]:
        model = kind(counts="residual", depth=3, alphabet=list(" etaonihs_"), n_pairs=5000)
        exact = model.fit([merged]).predict_proba(histories)
        errors = np.abs(model.set_params(method="sample").fit([merged]).predict_proba(histories) - exact)
        print(f"  {kind.__name__}: reported {model.mc_error_:.4f}; ", end="")
        print(f"largest error {errors.max():.4f}, mean {errors.mean():.5f}")


def main():
    text = (parser(__doc__).parse_args().data / "calgary" / "book1").read_text(encoding="latin-1")
    at_the_papers_size(text)
    in_linear_time(text)
    sampled_beside_exact(text)


if __name__ == "__main__":
    main()
