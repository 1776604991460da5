"""How long the estimators of Vert (2001) take on book1, how well they score, and how well sampling does."""

from functools import partial

import numpy as np
from common import duration, median_times

from ctxtree import GibbsMixture, ProgressiveMixture, SelectedTree

KINDS = (SelectedTree, GibbsMixture, ProgressiveMixture)


def book(options):
    return (options.data / "calgary" / "book1").read_text(encoding="latin-1")


def estimators(options):
    text = book(options)
    for kind in KINDS:
        for counts in ("pooled", "residual"):
            model = kind(counts=counts, depth=5, alphabet="letters", n_pairs=100).fit([text])  # compiles
            slow = counts == "residual" and kind is not SelectedTree
            model.set_params(n_pairs=20_000)
            [seconds] = median_times(partial(model.fit, [text]), repeats=1 if slow else 5)
            error = f"{model.mc_error_:.3f}" if slow else ""
            score = model.score([text]) / (len(text) - 5)
            growth = on_every_position(kind, text) if counts == "pooled" else ""
            yield (
                f"`{kind.__name__}`",
                counts,
                model.method_,
                duration(seconds),
                f"{score:.3f}",
                error,
                growth,
            )


def on_every_position(kind, text):
    model = kind(counts="pooled", depth=5, alphabet="letters")
    fits = (partial(model.fit, [part]) for part in (text[: len(text) // 10], text))
    return "; ".join(map(duration, median_times(*fits, repeats=3)))


def sampling(options):
    """Beside enumeration, with all but the 9 commonest characters merged."""
    text = book(options)
    merged = "".join(symbol if symbol in " etaonihs" else "_" for symbol in text[:50_000].lower())
    histories = [merged[at : at + 3] for at in range(len(merged) - 3)]
    for kind in KINDS[1:]:
        model = kind(counts="residual", depth=3, alphabet=list(" etaonihs_"), n_pairs=5000)
        exact = model.fit([merged]).predict_proba(histories)
        errors = np.abs(model.set_params(method="sample").fit([merged]).predict_proba(histories) - exact)
        yield f"`{kind.__name__}`", f"{model.mc_error_:.3f}", f"{errors.max():.3f}", f"{errors.mean():.4f}"
