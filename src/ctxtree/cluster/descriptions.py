"""What describes a clustering: the whole words that set each cluster of texts apart, and its distances."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree.cluster.clustering import SequenceClustering
from ctxtree.data.scripts import is_unspaced
from ctxtree.data.spelling import character_counts

_MOST_CHARACTERS = 8_000_000  # that are read in all, which takes a few seconds
_FEWEST_CHARACTERS = 2000  # that are read of each text, however many there are
_N_WORDS = 10
_SHORTLIST = 60  # leaves room for the pairs that turn out to be parts of one run
_NOISE = 0.25  # the variance of the square root of a Poisson count
_CHANCE_USES = 10  # halve a score: among all the rare words, some fall in one cluster by chance
_LONGEST_RUN = 10
_USUAL = 0.7  # a run takes in a neighbour that it has in this share of its uses
_FEWEST_USES = 3  # before a neighbour can be called usual
_QUICKLY_ALIGNED = 100_000  # symbols in all, of which every pair is aligned in a few seconds


class Word(NamedTuple):
    """A word, and the share of texts that have it: in a cluster, and outside."""

    text: str
    share: float
    other_share: float


class _Reader:
    """Parts texts into words. Where a script has no spaces, each pair of characters stands for one."""

    def __init__(self, texts: Sequence[str]) -> None:
        # The `\w` of a regular expression would break a word at each vowel sign of Hindi.
        marks = spaced = unspaced = ""
        for character in character_counts(texts):
            category = unicodedata.category(character)[0]
            if category == "M" or character == "\N{ZERO WIDTH NON-JOINER}":
                marks += character
            elif is_unspaced(character):
                unspaced += character
            elif category in "LN":
                spaced += character
        word = f"{_one_of(spaced)}{_one_of(spaced + marks)}*"
        character = f"{_one_of(unspaced)}{_one_of(marks)}*"
        self._word = re.compile(f"{word}(?:['\N{RIGHT SINGLE QUOTATION MARK}]{word})*")
        self._character = re.compile(character)
        self._run = re.compile(f"(?:{character})+")
        self._has_runs = bool(unspaced)

    def words(self, text: str) -> list[str]:
        words = self._word.findall(text)
        if self._has_runs:
            for run in self._run.findall(text):
                characters = self._character.findall(run)
                words += map(str.__add__, characters, characters[1:])
        return words

    def is_run(self, word: str) -> bool:
        return self._run.match(word) is not None

    def grown(self, pair: str, texts: Sequence[str]) -> str:
        """A pair of characters, with the neighbours that it usually has in these texts."""
        runs = [run for text in texts if pair in text for run in self._run.findall(text) if pair in run]
        joined = " ".join(runs)
        word = pair
        for pattern in ("{word}{character}", "{character}{word}"):
            while len(word) < _LONGEST_RUN:
                longer = Counter(
                    re.findall(pattern.format(word=word, character=self._character.pattern), joined)
                )
                needed = max(_USUAL * joined.count(word), _FEWEST_USES)
                if max(longer.values(), default=0) < needed:
                    break
                word = longer.most_common(1)[0][0]
        return word


def _one_of(characters: str) -> str:
    return f"[{characters}]" if characters else r"[^\s\S]"


def favoured_words(
    texts: Sequence[str], labels: Indices, clusters: Sequence[int]
) -> tuple[dict[int, list[Word]], int | None]:
    """For these clusters, the words that their members use most consistently more than other texts do.

    They are ranked as contexts are, so topics get their subjects, and an author gets habits rather than one
    book's names. Texts that are mostly single words get nothing. The second value says how many characters
    of each text were read, if not all.
    """
    if not labels.any():  # there is nothing to set one cluster apart from
        return {}, None
    texts, most = _beginnings(texts)
    reader = _Reader(texts)
    if not any(map(reader.words, texts)):
        return {}, None
    counter = CountVectorizer(analyzer=reader.words)
    by_spelling = sparse.csr_array(counter.fit_transform(texts))
    lengths = by_spelling.sum(axis=1)
    if np.median(lengths) <= 1:
        return {}, None
    spellings = counter.get_feature_names_out()
    is_number = np.array([spelling.isdigit() for spelling in spellings])
    word_of = _words_of_spellings(spellings)
    counts = by_spelling @ sparse.csr_array((np.ones(len(word_of)), (np.arange(len(word_of)), word_of)))
    scaled = sparse.diags_array(np.median(lengths) / np.maximum(lengths, 1)) @ counts
    tables = [scaled.sqrt(), scaled, counts.sign()]
    totals = np.array([table.sum(axis=0) for table in tables])

    def ranked(members: Indices) -> Iterator[Word]:
        sums = np.array([table[members].sum(axis=0) for table in tables])
        inside = sums / len(members)
        outside = (totals - sums) / (len(texts) - len(members))
        scores = _scores(inside, outside) * sums[1] / (sums[1] + _CHANCE_USES)
        scores[sums[2] < min(len(members), 2)] = 0  # one member does not speak for several
        scores[word_of[is_number]] = 0  # it says nothing without its neighbours
        uses = by_spelling[members].sum(axis=0)
        for word in np.argsort(-scores, kind="stable")[: min(_SHORTLIST, (scores > 0).sum())]:
            forms = np.flatnonzero(word_of == word)
            yield Word(spellings[forms[uses[forms].argmax()]], inside[2, word], outside[2, word])

    found = {}
    for cluster in clusters:
        is_member = labels == cluster
        found[cluster] = _whole_words(ranked(np.flatnonzero(is_member)), reader, texts, is_member)
    return found, most


def _beginnings(texts: Sequence[str]) -> tuple[Sequence[str], int | None]:
    most = max(_MOST_CHARACTERS // len(texts), _FEWEST_CHARACTERS)
    if sum(map(len, texts)) <= _MOST_CHARACTERS or max(map(len, texts)) <= most:
        return texts, None
    return [beginning_of(text, most) for text in texts], most


def beginning_of(text: str, most: int) -> str:
    """At most so many characters, ending with a whole word if there is a space in their second half."""
    if len(text) <= most:
        return text
    space = text.rfind(" ", most // 2, most + 1)
    return text[:most] if space < 0 else text[:space]


def _words_of_spellings(spellings: Sequence[str]) -> Indices:
    """A number for each, which is the same where only the case or the kind of apostrophe differs."""
    numbers: dict[str, int] = {}
    plain = (spelling.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'") for spelling in spellings)
    return np.array([numbers.setdefault(word, len(numbers)) for word in plain])


def _scores(inside: Floats, outside: Floats) -> Floats:
    """The gap between mean square roots, over their spread. The rows are mean roots and mean counts.

    It counts for less where other texts use the word nearly as often, or "that" and "or" would name topics.
    """
    spread = inside[1] - inside[0] ** 2 + outside[1] - outside[0] ** 2
    excess = np.maximum(inside[1] - outside[1], 0) / (inside[1] + outside[1])
    return np.asarray(np.round(excess * (inside[0] - outside[0]) / np.sqrt(spread + _NOISE), 9))


def _whole_words(
    candidates: Iterator[Word], reader: _Reader, texts: Sequence[str], is_member: Flags
) -> list[Word]:
    """The first candidates, with pairs of characters grown into runs and no run given twice."""
    members = [texts[item] for item in np.flatnonzero(is_member).tolist()]
    kept: list[Word] = []
    for word in candidates:
        if not reader.is_run(word.text):
            kept.append(word)
        elif not any(word.text in other.text for other in kept):
            run = reader.grown(word.text, members)
            if not any(other.text in run for other in kept):
                has_run = np.array([run in text for text in texts])
                kept.append(Word(run, has_run[is_member].mean(), has_run[~is_member].mean()))
        if len(kept) == _N_WORDS:
            break
    return kept


def distances_at_hand(clustering: SequenceClustering, n_symbols: int) -> Floats | None:
    """The matrix, unless the clusters did without it and it would take far longer than they did."""
    return clustering.distances_ if n_symbols <= _QUICKLY_ALIGNED else clustering._distances
