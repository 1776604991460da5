import textwrap
from collections import Counter

import numpy as np
import pytest

from ctxtree import SequenceClustering, pairwise_distances
from ctxtree.counting.typography import plain_text
from ctxtree.data.settling import fit_alphabet

PANGRAM = " “Quick,” said Jo—‘my box of five dozen’s glazed’. "
GREEK = str.maketrans("abcdefghijklmnopqrstuvwxyzQJ", "αβψδεφγηιξκλμνοπϙρστθωϝχυζϘΞ")


def other_edition(text):
    return textwrap.fill(
        text.upper().translate(str.maketrans({"“": "'", "”": "'", "‘": '"', "’": "'", "—": " -- "})), 40
    )


@pytest.mark.parametrize(("length", "metric"), [(900, "tfidf"), (21_000, "delta")])
@pytest.mark.parametrize("script", [{}, GREEK])
def test_editions_do_not_matter(dialect, length, metric, script):
    X = [(dialect(at % 2, length, at) + PANGRAM).translate(script) for at in range(6)]
    fitted = SequenceClustering(n_clusters=2).fit(X)
    assert (fitted.metric_, fitted.labels_.tolist()) == (metric, [0, 1] * 3)
    mixed = [*map(other_edition, X[:3]), *X[3:]]
    assert pairwise_distances(mixed, metric=metric) == pytest.approx(fitted.distances_)
    new = [other_edition((dialect(source, length, 9) + PANGRAM).translate(script)) for source in (1, 0)]
    assert fitted.predict([*new, *mixed]).tolist() == [1, 0, *fitted.labels_]


def test_plain_text():
    items = plain_text(fit_alphabet([" «Дом»\r\n– co\u00adop, 2 ", "--", ""], "chars"))
    assert ["".join(items.alphabet.decode(items.slice(at, at + 1).codes)) for at in range(3)] == [
        "дом coop, 2",
        " ",
        "",
    ]


def test_delta_follows_its_formula(dialect):
    X = [dialect(at % 3, 300 + 20 * at, at).strip() for at in range(7)]

    def scores(cells):
        counts = [Counter(cells(text)) for text in X]
        sizes = np.array([[len(text.split()) if cells is str.split else len(text)] for text in X])
        roots = np.sqrt(
            np.array([[tally[cell] for cell in set().union(*counts)] for tally in counts]) / sizes
        )
        z = (roots - roots.mean(axis=0)) / roots.std(axis=0)
        return z / np.linalg.norm(z, axis=1, keepdims=True)

    words, runs = (
        scores(str.split),
        scores(lambda text: [("^" + text)[at : at + 4] for at in range(len(text) - 2)]),
    )
    assert pairwise_distances(X, metric="delta") ** 2 / 2 == pytest.approx(
        1 - (words @ words.T + runs @ runs.T / 5) / 1.2, abs=1e-5
    )
