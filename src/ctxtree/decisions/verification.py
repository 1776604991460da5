"""Whether questioned texts share an author with known ones, judged against impostors."""

from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from ctxtree._support import progress
from ctxtree._support.arrays import Flags, Floats, Indices, bounds_of, gather_spans, owners_of
from ctxtree._support.wording import some
from ctxtree.counting.typography import plain_text
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.data.dataset import ids_of
from ctxtree.data.settling import settle_alphabet
from ctxtree.errors import InputError
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors

# The commonest words and signs carry style, where rarer ones carry the topic.
_KINDS = (
    (Part(((),), words="letters", values="counts", norm="length"), 200),
    (Part(((1,),), every_depth=True, words="letters", values="counts", norm="length"), 2000),
)
_SHORTEST_PIECE, _LONGEST_PIECE, _MOST_PIECES = 1000, 16_000, 20
_FEWEST_IMPOSTORS, _ENOUGH_IMPOSTORS = 3, 20


@dataclass(frozen=True, eq=False)
class Verdict:
    """What `verify` found for one questioned text.

    Attributes
    ----------
    id : str
        The name of the text.
    score : float
        How much closer it is to the known texts than the impostors are, in their standard deviations.
    p_value : float
        About the share of texts by others that would come as close.
    nearest_impostor : str
        The impostor that is most like it.
    impostor_ids : list of str
        The impostors that were used.
    likeness : float
        Its likeness to the known texts, on the scale of the next.
    to_known, to_questioned : ndarray
        Each impostor's likeness to the known texts, and to this text.
    """

    id: str
    score: float
    p_value: float
    nearest_impostor: str
    impostor_ids: list[str] = field(repr=False)
    likeness: float = field(repr=False)
    to_known: Floats = field(repr=False)
    to_questioned: Floats = field(repr=False)


def verify(known: Any, questioned: Any, impostors: Any, *, n_jobs: int | None = -1) -> list[Verdict]:
    """Ask whether each questioned text is by the author of the known ones.

    Parameters
    ----------
    known : collection of str
        Texts by one author.
    questioned : collection of str
        Each is judged on its own.
    impostors : collection of str
        Texts by others, as like the known ones as can be in genre, period and topic. A p-value of 0.05
        takes at least 20.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.

    Returns
    -------
    list of Verdict
        For each questioned text, its `score` and `p_value`. A high score and a low p-value speak for one
        author.

    Examples
    --------
    >>> from ctxtree import verify
    >>> others = [f"it was {'very ' * n}good, and {'so ' * (n % 3)}it is" for n in range(25)]
    >>> [verdict] = verify(["upon the whole; upon my word"], ["upon the word; upon my soul"], others)
    >>> verdict.p_value < 0.05
    True
    """
    parts = [
        gathered(own, name)
        for name, own in (("known", known), ("questioned", questioned), ("impostors", impostors))
    ]
    alphabet = settle_alphabet("chars", parts, False)
    known, questioned, impostors = (plain_text(alphabet.encode(own)) for own in parts)
    for items in known, questioned, impostors:
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
    impostors = replace(impostors, ids=ids_of(impostors))
    known, impostors = known.take(known.distinct()[0]), _without_copies(impostors, known)

    @cache
    def styles(piece: int, skipped: bytes) -> tuple["_Style", Floats, Floats, list[str]]:
        others = impostors.take(np.flatnonzero(~np.frombuffer(skipped, bool)))
        if len(others) < _FEWEST_IMPOSTORS:
            raise InputError(
                f"at least {_FEWEST_IMPOSTORS} distinct impostors are needed, and {_ENOUGH_IMPOSTORS} for "
                "a p-value of 0.05"
            )
        if len(others) < _ENOUGH_IMPOSTORS:
            progress.log.warning(
                f"With only {len(others)} impostors no p-value can fall below "
                f"{1 / (len(others) + 1):.2f}; give at least {_ENOUGH_IMPOSTORS}"
            )
        style = _Style(others.followed_by(known), piece, n_jobs)
        return style, style.own[: len(others)], style.own[len(others) :].mean(axis=0), ids_of(others)

    verdicts = []
    for number, name in enumerate(ids_of(questioned)):
        text = questioned.slice(number, number + 1)
        if _overlaps(known, text).any():
            progress.log.warning(
                f"{questioned.name(number)} is among the known texts, whole or in part, so it is sure to "
                "match"
            )
        if (skipped := _overlaps(impostors, text)).any():
            progress.log.warning(
                f"{questioned.name(number)} is among the impostors, whole or in part, and is left out of them"
            )
        shortest = min(text.size, known.lengths.max(), np.median(impostors.lengths))
        piece = int(
            np.clip(
                2 ** int(np.log2(shortest / _SHORTEST_PIECE)) * _SHORTEST_PIECE,
                _SHORTEST_PIECE,
                _LONGEST_PIECE,
            )
        )
        style, others, author, ids = styles(piece, skipped.tobytes())
        verdicts.append(_judged(name, style.of(text)[0], author, others, ids, len(known)))
    return verdicts


class _Style:
    """Standardised rates of common words. A text is the mean of its pieces, so length does not favour it."""

    def __init__(self, texts: Encoded, piece: int, n_jobs: int | None) -> None:
        self._piece, self._n_jobs, self._kinds = piece, n_jobs, []
        pieces, owners = self._pieces(texts)
        for part, number in _KINDS:
            vectors = Vectors.of(
                [part], pieces.beginnings(max(500_000 // len(pieces), 500)), 3 * number, n_jobs
            )
            rates = vectors.whole_matrix(pieces, n_jobs)
            columns = np.argsort(-rates.sum(axis=0), kind="stable")[:number]
            roots = np.sqrt(rates[:, columns].toarray())
            weights = 1 / np.bincount(owners)[owners]
            mean = np.average(roots, axis=0, weights=weights)
            self._kinds.append(
                (
                    vectors,
                    columns,
                    mean,
                    np.sqrt(np.average((roots - mean) ** 2, axis=0, weights=weights)) + 1e-6,
                )
            )
        self.own = self.of(texts)

    def of(self, texts: Encoded) -> Floats:
        pieces, owners = self._pieces(texts)
        scores = np.hstack(
            [
                normalize(
                    np.clip(
                        (np.sqrt(vectors.whole_matrix(pieces, self._n_jobs)[:, columns].toarray()) - mean)
                        / spread,
                        -6,
                        6,
                    )
                )
                for vectors, columns, mean, spread in self._kinds
                if len(columns)
            ]
        )
        return np.asarray(
            np.add.reduceat(scores, np.flatnonzero(np.diff(owners, prepend=-1)))
            / np.bincount(owners)[:, None]
        )

    def _pieces(self, texts: Encoded) -> tuple[Encoded, Indices]:
        counts = np.clip(texts.lengths // self._piece, 1, _MOST_PIECES)
        owners = owners_of(bounds := bounds_of(counts))
        room = texts.lengths[owners] // counts[owners]
        starts = bounds_of(texts.lengths)[owners] + (np.arange(len(owners)) - bounds[owners]) * room
        positions, edges = gather_spans(starts, starts + np.minimum(room, 2 * self._piece))
        return Encoded(texts.alphabet, texts.codes[positions], edges, np.arange(len(edges))), owners


def _judged(name: str, text: Floats, author: Floats, others: Floats, ids: list[str], n_known: int) -> Verdict:
    """The pair must stand out both among the author's likenesses to impostors, and among the text's."""
    # What is like every impostor is not like anyone in particular.
    centre = others.mean(axis=0)
    text, author, others = text - centre, author - centre, (others - centre) * len(others) / (len(others) - 1)
    likeness, to_known, to_text = float(text @ author), others @ author, others @ text
    # Several known texts average out their noise, which single impostors do not.
    spreads = to_known.std() + 1e-12, (to_text.std() + 1e-12) / n_known**0.25
    n_closer = max((to_known >= likeness).sum(), (to_text >= likeness).sum())
    score = float(np.mean(likeness / np.array(spreads)))
    return Verdict(
        name,
        score,
        float(1 + n_closer) / (1 + len(others)),
        ids[to_text.argmax()],
        ids,
        likeness,
        to_known,
        to_text,
    )


def _without_copies(impostors: Encoded, known: Encoded) -> Encoded:
    impostors = impostors.take(impostors.distinct()[0])
    is_known = np.any([_overlaps(impostors, known.slice(at, at + 1)) for at in range(len(known))], axis=0)
    if is_known.any():
        progress.log.warning(
            "These impostors are known texts too, whole or in part, and are left out: %s",
            some(np.array(ids_of(impostors))[is_known].tolist()),
        )
    return impostors.take(np.flatnonzero(~is_known))


def _overlaps(texts: Encoded, text: Encoded) -> Flags:
    """Which texts hold the middle of this one, or have their own middles in it."""

    def middle(spelled: bytes) -> bytes:
        return spelled[max(len(spelled) // 8 * 4 - 600, 0) :][:1200]

    one, each = (
        text.codes.tobytes(),
        [texts.codes[a:b].tobytes() for a, b in pairwise(bounds_of(texts.lengths))],
    )
    return np.array(
        [
            own == one or (min(len(own), len(one)) >= 1200 and (middle(one) in own or middle(own) in one))
            for own in each
        ],
        bool,
    )
