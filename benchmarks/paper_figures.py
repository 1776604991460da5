"""Redraw Figures 3 to 7 of Vert (2001), and print the values to set beside the paper's."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import adjusted_rand_score

from ctxtree import FixedTree, SelectedTree, SequenceClustering, pairwise_distances
from ctxtree.data.settling import fit_alphabet

DEPTH, SEEDS, THRESHOLD = 5, range(5), 1.03
BOOKS = ["churchill", "conrad", "doyle", "marx", "spinoza", "swift", "voltaire", "woolf"]
# Read off the paper's printed figures.
PAPER_4 = {-3: -2.32, -1: -2.17, 0: -1.95, 0.5: -1.88, 1: -1.88, 2: -1.91, 5: -1.99, 10: -2.07, 20: -2.16}
PAPER_5 = [-2.83, -2.34, -2.18, -2.38, -2.23, -2.03]


class Book:
    """Fits on pairs drawn from one text, and tests on 20,000 more."""

    def __init__(self, text):
        self.encoded = fit_alphabet([text], "letters")
        starts = [np.random.default_rng([1, seed]).integers(len(text) - DEPTH, size=20_000) for seed in SEEDS]
        self.tests = [fit_alphabet([text[at : at + DEPTH + 1] for at in some], "letters") for some in starts]

    def score(self, model, n_pairs=20_000, seeds=SEEDS):
        """The mean log-likelihood of a test pair."""
        scores = []
        for seed in seeds:
            model.set_params(n_pairs=n_pairs, random_state=seed).fit(self.encoded)
            # A shallower model has more positions in each test window, and each is a uniform draw too.
            scores.append(model.score(self.tests[seed]) / (20_000 * (DEPTH + 1 - model.depth_)))
        return float(np.mean(scores))


def figure_3(book, ax):
    shares, penalties = np.linspace(0.05, 0.95, 10), [-3, -1, 0, 0.5, 1, 2, 5, 10, 20]
    models = [[SelectedTree(depth=DEPTH, split=float(k), penalty=p) for p in penalties] for k in shares]
    scores = np.array([[book.score(model, seeds=[0]) for model in row] for row in models])
    best = np.unravel_index(scores.argmax(), scores.shape)
    print(f"Figure 3: best at K/N = {shares[best[0]]:.2f}, penalty {penalties[best[1]]}")
    print(
        "  best K/N by penalty:",
        dict(zip(penalties, shares[scores.argmax(0)].round(2).tolist(), strict=True)),
    )
    ax.figure.colorbar(ax.contourf(penalties, shares, scores, levels=14), label="nats a symbol")
    ax.set(title="Figure 3: split and penalty", xlabel="penalty", ylabel="K/N")


def figure_4(book, ax):
    scores = {p: book.score(SelectedTree(depth=DEPTH, split=0.7, penalty=p)) for p in PAPER_4}
    print(f"Figure 4: peak at penalty {max(scores, key=scores.get)} (target: from 0 to 2)")
    print("  ", {penalty: round(score, 2) for penalty, score in scores.items()})
    ax.plot(list(scores), list(scores.values()), "o-", markersize=4, label="ctxtree")
    ax.plot(list(PAPER_4), list(PAPER_4.values()), "x", color="black", label="the paper")
    ax.set(title="Figure 4: K/N = 0.7", xlabel="penalty", ylabel="nats a symbol")
    ax.legend()


def figure_5(book, ax):
    sizes = [100, 300, 1000, 2000, 4000, 7000, 10_000]
    models = {f"{n}-gram": FixedTree(depth=n - 1, estimator="laplace") for n in range(1, 5)}
    models |= {f"{name} tree": SelectedTree(depth=DEPTH, estimator=name) for name in ("laplace", "adaptive")}
    for (name, model), paper in zip(models.items(), PAPER_5, strict=True):
        scores = [book.score(model, size) for size in sizes]
        print(f"Figure 5: {name} ends at {scores[-1]:.2f} (the paper: {paper})")
        ax.plot(sizes, scores, "-" if "tree" in name else "--", label=name)
    ax.plot([sizes[-1]] * len(PAPER_5), PAPER_5, "x", color="black", label="the paper")
    ax.set(title="Figure 5: other models", xlabel="pairs", ylabel="nats a symbol")
    ax.legend(ncols=2, fontsize=8)


def figures_6_and_7(texts, ax_6, ax_7):
    distances = pairwise_distances(texts, metric="likelihood", model=papers_model())
    book = np.arange(len(texts)) // 5
    own, other = np.delete(distances[22, book == 4], 2), distances[22, book != 4]
    print(f"Figure 6: text 23 is {own.min():.2f}-{own.max():.2f} from its book, ", end="")
    print(f"and {other.min():.2f}-{other.max():.2f} from the others")
    ax_6.bar(np.arange(1, 41), distances[22], color=np.where(book == 4, "C1", "C0"))
    ax_6.set(title="Figure 6: distance from text 23 (Spinoza)", xlabel="text", ylabel="distance")

    near, same = distances < THRESHOLD, book[:, None] == book
    print(
        f"Figure 7: under {THRESHOLD} are {np.triu(near & same, 1).sum()} of 80 pairs within a book, ", end=""
    )
    print(f"and {np.triu(near & ~same).sum()} of 700 between books")
    for chosen, colour, label in ((near & same, "C0", "one book"), (near & ~same, "C3", "two books")):
        ax_7.scatter(*(np.array(np.nonzero(chosen)) + 1), s=14, color=colour, label=label)
    ax_7.set_xticks(np.arange(3, 41, 5), [name.title() for name in BOOKS], rotation=45, fontsize=8)
    ax_7.set(title=f"Figure 7: distance under {THRESHOLD}", ylabel="text", aspect="equal")
    ax_7.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)

    for name, settings in {
        "the paper's model, cut at its threshold": {"model": papers_model(), "threshold": THRESHOLD},
        "the paper's model, 8 clusters": {"model": papers_model(), "n_clusters": 8},
        "the default model, 8 clusters": {"n_clusters": 8},
    }.items():
        labels = SequenceClustering(metric="likelihood", **settings).fit_predict(texts)
        index = adjusted_rand_score(book, labels)
        print(f"  {name}: {len(set(labels))} clusters, adjusted Rand index {index:.2f}")


def papers_model():
    return SelectedTree(depth=3, split=2 / 3, alphabet="letters")


def extracts(folder):
    """Five evenly spaced extracts of 12,000 characters from each book."""
    books = [next(folder.glob(f"{name}_*.txt")).read_text(encoding="utf-8") for name in BOOKS]
    return [
        book[at : at + 12_000] for book in books for at in np.linspace(0, len(book) - 12_000, 5, dtype=int)
    ]


def figures(options):
    book = Book((options.data / "calgary" / "book1").read_text(encoding="latin-1"))
    for estimator, target in (("adaptive", -1.865), ("laplace", -2.035)):
        score = book.score(SelectedTree(depth=DEPTH, estimator=estimator))
        print(f"{estimator} selection: {score:.3f} nats a symbol (target: {target} ± 0.02)")

    figure, axes = plt.subplots(1, 3, figsize=(13, 3.9), layout="constrained")
    for draw, ax in zip((figure_3, figure_4, figure_5), axes, strict=True):
        draw(book, ax)
    figure.savefig(options.pictures / "paper-figures-3-5.png", dpi=80)
    figure, axes = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
    figures_6_and_7(extracts(options.data / "vert_books"), *axes)
    figure.savefig(options.pictures / "paper-figures-6-7.png", dpi=80)
