"""Whether questioned texts share an author with known ones, judged against impostors."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Codes, Flags, Floats, bounds_of
from ctxtree._support.types import Sequences
from ctxtree._support.wording import some
from ctxtree.counting.typography import plain_text
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.data.dataset import ids_of
from ctxtree.data.settling import settle_alphabet
from ctxtree.decisions.ranks import p_values
from ctxtree.decisions.style import StyleSpace, piece_length_for
from ctxtree.errors import InputError

_FEWEST_IMPOSTORS = 3
_ENOUGH_IMPOSTORS = 20  # for a p-value below 0.05
_SHARED_PASSAGE = 300  # characters from the middle of one text, which mark another as a copy of it
_LEAST_SPREAD = 1e-12  # keeps a score finite when all the impostors are alike
_NOISE_EXPONENT = 0.25  # with n known texts, the spread of a text's likenesses is divided by n to this power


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


def verify(
    known: Sequences, questioned: Sequences, impostors: Sequences, *, n_jobs: int | None = -1
) -> list[Verdict]:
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
    known, questioned, impostors = _plain_texts(known=known, questioned=questioned, impostors=impostors)
    known = _distinct(known)
    impostors = _without_known(_distinct(replace(impostors, ids=ids_of(impostors))), known)
    line_ups: dict[tuple[int, bytes], _LineUp] = {}  # by the length of the pieces and the impostors left out
    verdicts = []
    for number, name in enumerate(ids_of(questioned)):
        text = questioned.slice(number, number + 1)
        if _overlaps(known, text).any():
            progress.log.warning(
                f"{questioned.name(number)} is among the known texts, whole or in part, so it is sure to "
                "match"
            )
        is_left_out = _overlaps(impostors, text)
        if is_left_out.any():
            progress.log.warning(
                f"{questioned.name(number)} is among the impostors, whole or in part, and is left out of them"
            )
        usual_length = np.median(impostors.lengths) if len(impostors) else np.inf
        piece_length = piece_length_for(min(text.size, known.lengths.max(), usual_length))
        key = (piece_length, is_left_out.tobytes())
        if key not in line_ups:
            others = impostors.take(np.flatnonzero(~is_left_out))
            line_ups[key] = _LineUp(known, others, piece_length, n_jobs)
        verdicts.append(line_ups[key].verdict(name, text))
    return verdicts


class _LineUp:
    """The styles of the author and of the impostors, among which questioned texts are placed."""

    def __init__(self, known: Encoded, impostors: Encoded, piece_length: int, n_jobs: int | None) -> None:
        n_impostors = len(impostors)
        _check_number_of_impostors(n_impostors)
        self._space, styles = StyleSpace.fit(impostors.followed_by(known), piece_length, n_jobs)
        # What is like every impostor is not like anyone in particular.
        self._centre = styles[:n_impostors].mean(axis=0)
        self._author = styles[n_impostors:].mean(axis=0) - self._centre
        # With this factor, each impostor is measured from the mean of the rest.
        self._impostors = (styles[:n_impostors] - self._centre) * n_impostors / (n_impostors - 1)
        self._ids = ids_of(impostors)
        self._n_known = len(known)
        self._n_jobs = n_jobs

    def verdict(self, name: str, text: Encoded) -> Verdict:
        """The pair must stand out both among the author's likenesses to impostors, and among the text's."""
        style = self._space.styles(text, self._n_jobs)[0] - self._centre
        likeness = float(style @ self._author)
        to_known = self._impostors @ self._author
        to_text = self._impostors @ style
        known_spread = to_known.std() + _LEAST_SPREAD
        # Several known texts average out their noise, which single impostors do not.
        text_spread = (to_text.std() + _LEAST_SPREAD) / self._n_known**_NOISE_EXPONENT
        [p_among_known] = p_values(np.array([likeness]), to_known)
        [p_among_text] = p_values(np.array([likeness]), to_text)
        return Verdict(
            id=name,
            score=float(likeness / known_spread + likeness / text_spread) / 2,
            p_value=float(max(p_among_known, p_among_text)),
            nearest_impostor=self._ids[to_text.argmax()],
            impostor_ids=self._ids,
            likeness=likeness,
            to_known=to_known,
            to_questioned=to_text,
        )


def _check_number_of_impostors(number: int) -> None:
    if number < _FEWEST_IMPOSTORS:
        raise InputError(
            f"at least {_FEWEST_IMPOSTORS} distinct impostors are needed, and {_ENOUGH_IMPOSTORS} for "
            "a p-value of 0.05"
        )
    if number < _ENOUGH_IMPOSTORS:
        progress.log.warning(
            f"With only {number} impostors no p-value can fall below {1 / (number + 1):.2f}; "
            f"give at least {_ENOUGH_IMPOSTORS}"
        )


def _plain_texts(**collections: Sequences) -> list[Encoded]:
    """The collections in one alphabet, without letter case and typography."""
    given = [gathered(texts, argument) for argument, texts in collections.items()]
    alphabet = settle_alphabet("chars", given, False)
    plain = [plain_text(alphabet.encode(texts)) for texts in given]
    for texts in plain:
        refuse_short(texts, counted_positions(texts, 0, "pad"), "pad")
    return plain


def _distinct(texts: Encoded) -> Encoded:
    first_copies, _ = texts.distinct()
    return texts.take(first_copies)


def _without_known(impostors: Encoded, known: Encoded) -> Encoded:
    is_known = np.any([_overlaps(impostors, known.slice(at, at + 1)) for at in range(len(known))], axis=0)
    if is_known.any():
        progress.log.warning(
            "These impostors are known texts too, whole or in part, and are left out: %s",
            some(np.array(ids_of(impostors))[is_known].tolist()),
        )
    return impostors.take(np.flatnonzero(~is_known))


def _overlaps(texts: Encoded, text: Encoded) -> Flags:
    """Which texts are this one, hold its middle, or have their middles in it."""
    whole = text.codes.tobytes()
    middle = _middle(text.codes)
    result = np.zeros(len(texts), bool)
    for number, (start, stop) in enumerate(pairwise(bounds_of(texts.lengths))):
        codes = texts.codes[start:stop]
        other = codes.tobytes()
        if min(len(codes), text.size) < _SHARED_PASSAGE:
            result[number] = other == whole
        else:
            result[number] = middle in other or _middle(codes) in whole
    return result


def _middle(codes: Codes) -> bytes:
    start = max(len(codes) // 2 - _SHARED_PASSAGE // 2, 0)
    return codes[start : start + _SHARED_PASSAGE].tobytes()
