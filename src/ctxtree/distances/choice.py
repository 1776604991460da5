"""What the metric "auto" means. Python and the commands all ask `auto_metric`."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ctxtree._support import progress
from ctxtree._support.wording import option
from ctxtree.counting.typography import is_prose
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.data.settling import alphabet_for
from ctxtree.distances.centred import BOTH_STRANDS
from ctxtree.distances.probes import are_related, share_stretches, usual_length
from ctxtree.estimator import SequenceEstimator

INDEX = "index"  # no metric, but what a search can use in place of one

# Median lengths, in bases and in characters.
_GENOME = 50_000
_GENE = 1000
_TOO_LONG_FOR_THE_KERNEL = 10_000
_SHORTEST_TEXT = 40
_LONG_TEXT = 20_000
_FEWEST_FOR_DELTA = 4  # texts, from which it learns what is usual


class Purpose(enum.Enum):
    MATRIX = enum.auto()
    CROSS_MATRIX = enum.auto()  # between two collections
    CLUSTERING = enum.auto()
    SEARCH = enum.auto()

    @property
    def needs_pairs(self) -> bool:
        """Whether a metric that depends on the whole collection is ruled out."""
        return self in (Purpose.CROSS_MATRIX, Purpose.SEARCH)


class Given(NamedTuple):
    """Which of the settings that only some metrics have were given."""

    model: bool = False  # a model, or a setting that no kernel has
    kernel: bool = False  # a kernel, or a setting of one other than these:
    depth: bool = False
    start: bool = False
    both_strands: bool = False
    threshold: bool = False


@dataclass(frozen=True)
class Collections:
    """The items to compare, and then any to compare them with. Their alphabet is settled on demand."""

    parts: Sequence[Items | Encoded]
    reader: SequenceEstimator

    @cached_property
    def alphabet(self) -> Alphabet:
        return alphabet_for(self.reader, self.parts)


class Choice(NamedTuple):
    name: str
    why: str = ""
    view: str | None = None


def auto_metric(data: Collections, given: Given, purpose: Purpose) -> Choice:
    """The metric that honours the settings, or else the one that suits the data. A note names it."""
    choice = _for_settings(given, purpose) or _for_data(data, given, purpose)
    if choice.name != INDEX:
        why = f", {choice.why}" if choice.why else ""
        progress.log.info(f"Metric: {choice.name}{why} (change it with {option('metric')})")
    return choice


def sketches_suffice(name: str, data: Collections, given: Given, purpose: Purpose) -> bool:
    """Whether these are genomes that go to the divergence, so that a reader need keep only their sketches."""
    if name == "auto":
        return _for_settings(given, purpose) is None and _are_genomes(data)
    return name == "divergence" and _are_genomes(data)


def _for_settings(given: Given, purpose: Purpose) -> Choice | None:
    why = "for the settings that were given"
    by_model = "likelihood" if given.threshold or purpose.needs_pairs else "centred"
    if given.model:
        return Choice(by_model, why)
    if given.kernel:
        return Choice("kernel", why)
    if given.depth or given.start or given.threshold:
        # A model and the kernel both take these, but only the kernel takes the strands with them.
        return Choice("kernel" if given.both_strands else by_model, why)
    return None


def _for_data(data: Collections, given: Given, purpose: Purpose) -> Choice:
    items = data.parts[0]
    is_dna = data.alphabet.traits.stranded
    related_dna = Choice("divergence", "on both strands, for related DNA")
    if _are_genomes(data):
        return related_dna
    # The index reads DNA on both strands. On anything else the kernel refuses them, and says why.
    if given.both_strands and not (is_dna and purpose is Purpose.SEARCH):
        return Choice("kernel", "for both strands")
    if purpose is Purpose.SEARCH:
        return Choice(INDEX)

    length = usual_length(items)
    if is_dna and length >= _GENE and not data.alphabet.end and are_related(items):  # it has no ends
        return related_dna
    if purpose.needs_pairs:
        return Choice("kernel")
    if is_dna and share_stretches(items):
        return Choice("centred", "on both strands, for short related DNA", BOTH_STRANDS)
    if is_dna:
        return Choice("centred", "on the strand as given, for the composition of unrelated DNA")
    if not is_prose(data.alphabet) or length < _SHORTEST_TEXT:
        return Choice("centred")
    if length >= _LONG_TEXT and len(items) >= _FEWEST_FOR_DELTA:
        return Choice("delta", "for long texts")
    return Choice("tfidf", "for short texts")


def _are_genomes(data: Collections) -> bool:
    items = data.parts[0]
    if isinstance(items, Items) and items.summaries is not None:  # only genomes are sketched
        return True
    return usual_length(items) >= _GENOME and data.alphabet.traits.stranded


def warn_of_default(X: Items | Encoded, alphabet: Alphabet, purpose: Purpose) -> None:
    """For the default kernel, which keeps its values, where it is known to mislead."""
    length = usual_length(X)
    if purpose is Purpose.SEARCH and alphabet.traits.molecular:
        better = "auto"
    elif alphabet.traits.stranded and length >= _TOO_LONG_FOR_THE_KERNEL:
        better = "divergence"
    elif is_prose(alphabet) and length >= _LONG_TEXT:
        better = "auto" if purpose is Purpose.SEARCH else "delta"
    else:
        return
    sees = "composition" if alphabet.traits.molecular else "typography"
    progress.log.warning(
        f"The default kernel sees mostly {sees} in such sequences; to find relatives, give "
        f"{option('metric', better)}"
    )
