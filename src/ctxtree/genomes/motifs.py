"""A model's strongest cells, laid over each other into a few motifs."""

from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ctxtree._support.arrays import Flags, Floats
from ctxtree._support.checks import check_integer
from ctxtree._support.types import Label
from ctxtree.errors import InputError
from ctxtree.explanation.classes import class_number, positive_class, predictor_in
from ctxtree.explanation.strongest import cell_weights, forms_against_rest, shares_of_items, strongest_columns
from ctxtree.scoring.linear_form import LinearForm
from ctxtree.scoring.predictor import Predictor

_CELLS = 600  # the strongest, which are gathered
_FRAME = 64  # the positions that a motif can grow over
_WIDEST_CELL = 16
_ROUNDS = 6
_STANDS_OUT = 1.7  # times an even share, for a symbol to be named in the consensus
# Shares of the best covered position: the pseudocount in matching, the least that is kept, what counts as
# fully covered, and the pseudocount of the result.
_MATCHING_PSEUDOCOUNT, _LEAST_COVER, _FULL_COVER, _PSEUDOCOUNT = 0.15, 0.15, 0.4, 0.02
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

    label: Label
    consensus: str
    symbols: str
    matrix: Floats = field(repr=False)
    share: float


def find_motifs(classifier: object, *, label: Label = None, top: int = 3) -> list[Motif]:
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
    predictor = predictor_in(classifier)
    top = check_integer("top", top, 1)
    if not predictor.alphabet.traits.molecular:
        raise InputError(f"motifs need a model of DNA or proteins, not of {predictor.alphabet.kind!r}")
    if label is not None:
        numbers = [class_number(predictor, label)]
    elif len(predictor.outcomes) == 2:
        numbers = [positive_class(predictor)]
    else:
        numbers = list(range(len(predictor.outcomes)))
    motifs = [motif for number in numbers for motif in _motifs_of_class(predictor, number, top)]
    if not motifs:
        raise InputError(f"the recipe {predictor.recipe!r} has no contexts to make motifs of")
    return motifs


def _motifs_of_class(predictor: Predictor, number: int, top: int) -> list[Motif]:
    symbols = "".join(map(str, predictor.alphabet.known))
    unsure = "N" if predictor.alphabet.traits.stranded else "X"
    # The tree with the longest contexts knows most of the motifs.
    form = max(forms_against_rest(predictor, number), key=lambda form: form.tree.vectors.n_columns)
    cells, weights = _strongest(form, len(symbols))
    motifs: list[Motif] = []
    left = weights > 0
    while left.any() and len(motifs) < 2 * top:  # a later one may gather more weight than an earlier one
        counts, members = _grown(cells[left], weights[left], predictor.both_strands)
        matrix = _as_probabilities(counts)
        consensus = "".join(
            symbols[row.argmax()] if row.max() > _STANDS_OUT / len(row) else unsure for row in matrix
        )
        share = float(weights[left][members].sum() / weights.sum())
        motifs.append(Motif(predictor.outcomes[number], consensus, symbols, matrix, share))
        left[np.flatnonzero(left)[members]] = False
    return sorted(motifs, key=lambda motif: -motif.share)[:top]


def _strongest(form: LinearForm, n_symbols: int) -> tuple[Floats, Floats]:
    """Each cell as a matrix of positions by symbols, with empty rows where it passes over one."""
    vectors = form.tree.vectors
    weights = cell_weights(form)
    matrices = []
    kept = []
    for column in strongest_columns(weights, shares_of_items(vectors), _CELLS).tolist():
        part = int(np.searchsorted(vectors.bounds, column, side="right")) - 1
        cells = vectors.vocabularies[part]
        cell = column - vectors.bounds[part]
        pattern = cells.pattern[cell]
        lags = cells.patterns.lags[pattern, : cells.patterns.width[pattern]]
        group_of = cells.reader.view.group_of
        codes = np.arange(n_symbols) if group_of is None else group_of[:n_symbols]
        members = cells.symbols[cell, : len(lags), None] == codes
        if len(lags) > 1 and lags[-1] < _WIDEST_CELL and not cells.part.columns and members.any(axis=1).all():
            matrix = np.zeros((_WIDEST_CELL, n_symbols))
            matrix[lags[-1] - lags] = members / members.sum(axis=1, keepdims=True)
            matrices.append(matrix)
            kept.append(weights[column])
    return np.array(matrices), np.array(kept)


def _grown(cells: Floats, weights: Floats, both_strands: bool) -> tuple[Floats, Flags]:
    """From the first cell: place every cell where it fits best, and count those that fit well."""
    width, n_symbols = cells.shape[1:]
    strands = np.stack([cells, cells[:, ::-1, ::-1]] if both_strands else [cells], axis=1)
    members = np.arange(len(cells)) == 0
    counts = np.zeros((_FRAME, n_symbols))
    counts[_FRAME // 2 - width // 2 :][:width] = cells[0] * weights[0]
    for _ in range(_ROUNDS):
        # A position that few cells cover neither helps nor hurts.
        smoothed = counts + _MATCHING_PSEUDOCOUNT * counts.sum(axis=1).max() / n_symbols
        odds = np.log(smoothed / smoothed.sum(axis=1, keepdims=True) * n_symbols)
        fits = np.einsum(
            "cwls,osl->cwo", strands, sliding_window_view(odds, width, axis=0), optimize=True
        ).reshape(len(cells), -1)
        members = fits.max(axis=1) >= _FIT * cells.sum(axis=(1, 2)) * odds.max()
        members[0] = True
        counts = np.zeros_like(counts)
        for cell in np.flatnonzero(members):
            strand, offset = divmod(int(fits[cell].argmax()), _FRAME - width + 1)
            counts[offset : offset + width] += strands[cell, strand] * weights[cell]
    return counts, members


def _as_probabilities(counts: Floats) -> Floats:
    """Trimmed to what is well covered. A position fades to even odds as fewer cells name it."""
    most = counts.sum(axis=1).max()
    covered = np.flatnonzero(counts.sum(axis=1) >= _LEAST_COVER * most)
    counts = counts[covered[0] : covered[-1] + 1]
    lacking = np.maximum(_FULL_COVER * most - counts.sum(axis=1, keepdims=True), 0)
    padded = counts + (lacking + _PSEUDOCOUNT * most) / counts.shape[1]
    return np.asarray(padded / padded.sum(axis=1, keepdims=True))
