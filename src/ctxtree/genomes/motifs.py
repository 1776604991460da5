"""A model's strongest cells, laid over each other into a few motifs."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ctxtree._support.arrays import Flags, Floats
from ctxtree._support.checks import check_integer
from ctxtree.errors import InputError
from ctxtree.explanation.classes import class_number, classes_of, fitted_classifier, positive_class
from ctxtree.explanation.strongest import cell_weights, form_against_rest, strongest_columns
from ctxtree.scoring.linear_form import LinearForm

_CELLS, _FRAME, _ROUNDS = 600, 64, 6
_FIT = 0.62  # of a perfect match, for a cell to join a motif


@dataclass(frozen=True, eq=False)
class Motif:
    """One of the results of `find_motifs`.

    Attributes
    ----------
    label : label
        The class that it speaks for.
    consensus : str
        The likeliest symbol at each position, or N or X where none stands out.
    symbols : str
        The columns of `matrix`.
    matrix : ndarray of shape (width, n_symbols)
        Probabilities.
    share : float
        Its part of the weight of the class's strongest contexts.
    """

    label: Any
    consensus: str
    symbols: str
    matrix: Floats = field(repr=False)
    share: float


def find_motifs(classifier: Any, *, label: Any = None, top: int = 3) -> list[Motif]:
    """Gather the strongest contexts of a model of DNA or proteins into motifs.

    Parameters
    ----------
    classifier : SequenceClassifier or SequenceRegressor
        A fitted tree of weights.
    label : label, optional
        The class to find motifs of. The default is each of many, or of two the one that `scan` scores.
    top : int, default=3
        The most motifs for a class.

    Returns
    -------
    list of Motif
        For each class, from the strongest.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier, find_motifs
    >>> X = ["AAAATGACTCAGAAAA", "CCCCTGACTCAGCCCC", "AAAAAAAAAAAAAAAA", "CCCCCCCCCCCCCCCC"]
    >>> classifier = SequenceClassifier(recipe="motifs", both_strands=False).fit(X, [1, 1, 0, 0])
    >>> "TGACTCAG" in find_motifs(classifier)[0].consensus
    True
    """
    classifier, top = fitted_classifier(classifier, or_regressor=True), check_integer("top", top, 1)
    if not (alphabet := classifier.alphabet_).traits.molecular:
        raise InputError(f"motifs need a model of DNA or proteins, not of {alphabet.kind!r}")
    classes, symbols, motifs = classes_of(classifier), "".join(alphabet.known), []
    numbers = (
        [class_number(classifier, label)]
        if label is not None
        else [positive_class(classifier)]
        if len(classes) == 2
        else range(len(classes))
    )
    for number in numbers:
        cells, weights = _strongest(form_against_rest(classifier, number), len(symbols))
        found: list[tuple[float, Floats]] = []
        left = weights > 0
        while left.any() and len(found) < 2 * top:
            counts, members = _grown(cells[left], weights[left], classifier.both_strands_)
            found.append((float(weights[left][members].sum() / weights.sum()), _as_probabilities(counts)))
            left[np.flatnonzero(left)[members]] = False
        for share, matrix in sorted(found, key=lambda own: -own[0])[:top]:
            unsure = "N" if len(symbols) == 4 else "X"
            consensus = "".join(
                symbols[row.argmax()] if row.max() > 1.7 / len(row) else unsure for row in matrix
            )
            motifs.append(Motif(classes[number], consensus, symbols, matrix, share))
    if not motifs:
        raise InputError(f"the recipe {classifier.recipe_!r} has no contexts to make motifs of")
    return motifs


def _strongest(form: LinearForm, size: int) -> tuple[Floats, Floats]:
    """Each cell as a matrix of positions by symbols, with empty rows where it passes over one."""
    vectors, weights = form.tree.vectors, cell_weights(form)
    shares = np.concatenate([own.n_holders / own.n_items for own in vectors.vocabularies])
    cells, kept = [], []
    for column in strongest_columns(weights, shares, _CELLS).tolist():
        number = int(np.searchsorted(vectors.bounds, column, side="right")) - 1
        own, at = vectors.vocabularies[number], column - vectors.bounds[number]
        lags = own.patterns.lags[own.pattern[at], : own.patterns.width[own.pattern[at]]]
        group_of = np.arange(size) if own.reader.view.group_of is None else own.reader.view.group_of[:size]
        members = own.symbols[at, : len(lags), None] == group_of
        if len(lags) > 1 and lags[-1] < _FRAME // 4 and not own.part.columns and members.any(axis=1).all():
            cells.append(np.zeros((_FRAME // 4, size)))
            cells[-1][lags[-1] - lags] = members / members.sum(axis=1, keepdims=True)
            kept.append(weights[column])
    return np.array(cells), np.array(kept)


def _grown(cells: Floats, weights: Floats, both_strands: bool) -> tuple[Floats, Flags]:
    """From the first cell: place every cell where it fits best, and count those that fit well."""
    width, size = cells.shape[1:]
    ways = np.stack([cells, cells[:, ::-1, ::-1]][: 1 + both_strands], axis=1)
    counts, members = np.zeros((_FRAME, size)), np.arange(len(cells)) == 0
    counts[_FRAME // 2 - width // 2 :][:width] = cells[0] * weights[0]
    for _ in range(_ROUNDS):
        # A position that few cells cover neither helps nor hurts.
        smoothed = counts + 0.15 * counts.sum(axis=1).max() / size
        odds = np.log(smoothed / smoothed.sum(axis=1, keepdims=True) * size)
        fits = np.einsum(
            "cwls,osl->cwo", ways, sliding_window_view(odds, width, axis=0), optimize=True
        ).reshape(len(cells), -1)
        members = fits.max(axis=1) >= _FIT * cells.sum(axis=(1, 2)) * odds.max()
        members[0], counts = True, np.zeros_like(counts)
        for cell in np.flatnonzero(members):
            way, offset = divmod(int(fits[cell].argmax()), _FRAME - width + 1)
            counts[offset : offset + width] += ways[cell, way] * weights[cell]
    return counts, members


def _as_probabilities(counts: Floats) -> Floats:
    """Trimmed to what is well covered. A position fades to even odds as fewer cells name it."""
    cover = counts.sum(axis=1)
    covered = np.flatnonzero(cover >= 0.15 * cover.max())
    counts, cover = (own[covered[0] : covered[-1] + 1] for own in (counts, cover))
    padded = (
        counts + (np.maximum(0.4 * cover.max() - cover, 0)[:, None] + 0.02 * cover.max()) / counts.shape[1]
    )
    return np.asarray(padded / padded.sum(axis=1, keepdims=True))
