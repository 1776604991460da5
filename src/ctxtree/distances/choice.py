"""What the metric "auto" means. Python and the commands all ask `auto_metric`.

A search by index must start quickly, so whatever needs scikit-learn is imported only where it is used.
"""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ctxtree._support import progress
from ctxtree._support.wording import option
from ctxtree.counting.typography import is_prose
from ctxtree.data.alphabet import Alphabet, Encoded, usual_length
from ctxtree.data.sequences import Items
from ctxtree.data.settling import AlphabetSettings, alphabet_for

INDEX = "index"  # no metric, but what a search can use in place of one
BOTH_STRANDS = "both strands"  # a view of the centred metric

# Median lengths, in symbols.
_GENOME = 50_000
_GENE = 1000
LONGEST_GENE = 5000  # as of a ribosomal operon; longer DNA is taken for genomes, or for pieces of them
_SHORTEST_TEXT = 40
_LONG_TEXT = 20_000
# With a relative. Composition can put a stranger nearer than a relative, so it is kept for contigs, of which
# few have one.
_SHARE_OF_SMALL_GENOMES = 0.25
_FEWEST_FOR_DELTA = 4  # texts, from which it learns what is usual
MOST_ALIGNED = 450_000  # symbols in all. Aligning every pair of so many takes up to a minute


class Purpose(enum.Enum):
    MATRIX = enum.auto()
    CROSS_MATRIX = enum.auto()  # between two collections
    CLUSTERING = enum.auto()
    SEARCH = enum.auto()


class Given(NamedTuple):
    """Which of the settings that only some metrics have were given."""

    model: bool = False  # a model, or a setting that no kernel has
    kernel: bool = False  # a kernel, or a setting of one other than these:
    depth: bool = False
    start: bool = False
    both_strands: bool = False
    threshold: bool = False  # of a clustering
    alignments: bool = False  # what only an index gives: a limit on E-values, or BLAST's table


@dataclass(frozen=True)
class Collections:
    """The items to compare, and then any to compare them with. Their alphabet is settled on demand."""

    parts: Sequence[Items | Encoded]
    reader: AlphabetSettings

    @cached_property
    def alphabet(self) -> Alphabet:
        return alphabet_for(self.reader, self.parts)

    @cached_property
    def together(self) -> Encoded:
        """The first collection, and then any second."""
        first, *others = (self.alphabet.encode(part) for part in self.parts)
        return first.followed_by(others[0]) if others else first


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
        return _for_settings(given, purpose) is None and _are_genomes(data, data.parts[0])
    return name == "divergence" and _are_genomes(data, data.parts[0])


def _for_settings(given: Given, purpose: Purpose) -> Choice | None:
    why = "for the settings that were given"
    if given.model:
        is_one_collection = purpose in (Purpose.MATRIX, Purpose.CLUSTERING)
        return Choice("centred" if is_one_collection else "likelihood", why)
    if given.kernel:
        return Choice("kernel", why)
    if given.depth or given.start:
        # A model takes these too, and clusters better. But only the kernel takes the strands with them.
        by_model = purpose is Purpose.CLUSTERING and not given.both_strands
        return Choice("centred" if by_model else "kernel", why)
    return None


def _for_data(data: Collections, given: Given, purpose: Purpose) -> Choice:
    are_genomes = [_are_genomes(data, part) for part in data.parts]
    is_search = purpose is Purpose.SEARCH
    # A read is looked for in a genome, and a genome's genes in a database, by alignment.
    if (all(are_genomes) and not given.alignments) if is_search else any(are_genomes):
        return Choice("divergence", "on both strands, for related DNA")
    # The index reads DNA on both strands. On anything else the kernel refuses them, and says why.
    if given.both_strands and not (is_search and data.alphabet.traits.stranded):
        return Choice("kernel", "for both strands")
    if is_search:
        return Choice(INDEX)
    if data.alphabet.traits.molecular:
        return _for_molecules(data.together, given, purpose)
    return _for_other_symbols(data.together)


def _for_molecules(items: Encoded, given: Given, purpose: Purpose) -> Choice:
    from ctxtree.distances.alignment import can_align
    from ctxtree.distances.probes import are_homologous, share_stretches

    length = usual_length(items)
    has_ends = items.alphabet.end  # only a model counts them
    is_alignable = not has_ends and length <= LONGEST_GENE and can_align(items)
    by_identity = Choice("alignment", "which is 1 less the identity")
    if given.threshold and is_alignable:
        return by_identity
    can_align_all = is_alignable and items.size <= MOST_ALIGNED
    if not items.alphabet.traits.stranded:
        return by_identity if can_align_all and are_homologous(items) else Choice("centred")
    # One long record among amplicons must not turn a share of differences into a centred distance.
    if given.threshold and not has_ends:
        return Choice("divergence", "on both strands, for a threshold on DNA")
    if not has_ends and _suit_the_divergence(items):
        return Choice("divergence", "on both strands, for related DNA")
    if share_stretches(items):
        if can_align_all:
            return by_identity
        return Choice("centred", "on both strands, for short related DNA", BOTH_STRANDS)
    if purpose is Purpose.CLUSTERING:
        return Choice("centred", "on the strand as given, for the composition of unrelated DNA")
    return Choice("centred", "on both strands", BOTH_STRANDS)


def _suit_the_divergence(dna: Encoded) -> bool:
    """Of items whose median length is less than a genome's."""
    from ctxtree.distances.probes import are_related

    if dna.size >= _GENOME * len(dna):  # a few large genomes among viruses or plasmids
        return True
    length = usual_length(dna)
    if length > LONGEST_GENE:
        return are_related(dna, _SHARE_OF_SMALL_GENOMES)
    return length >= _GENE and are_related(dna)


def _for_other_symbols(items: Encoded) -> Choice:
    from ctxtree.distances.tfidf import are_phrases
    from ctxtree.distances.timing import share_a_time_axis

    if share_a_time_axis(items, items.alphabet):
        return Choice("timing", "for states that share a time axis")
    length = usual_length(items)
    if not is_prose(items.alphabet) or (length < _SHORTEST_TEXT and not are_phrases(items)):
        return Choice("centred")
    if length >= _LONG_TEXT and len(items) >= _FEWEST_FOR_DELTA:
        return Choice("delta", "for long texts")
    return Choice("tfidf", "for short texts")


def _are_genomes(data: Collections, items: Items | Encoded) -> bool:
    if isinstance(items, Items) and items.summaries is not None:  # only genomes are sketched
        return True
    return usual_length(items) >= _GENOME and data.alphabet.traits.stranded
