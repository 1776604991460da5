"""Which metric suits some items, from their kind and length."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import bounds_of, owners_of
from ctxtree._support.wording import option
from ctxtree.counting.typography import is_prose
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.distances.centred import BOTH_STRANDS
from ctxtree.distances.divergence import Divergence
from ctxtree.features.parts import Part
from ctxtree.features.sketch import DNA, Sketch, lengths_of
from ctxtree.features.sketches import Sketches
from ctxtree.features.vocabulary import Vocabulary

_GENOME, _GENE = 50_000, 1000  # bases
_SHORTEST_TEXT, _LONG_TEXT = 40, 20_000  # characters
_PROBED = 200
_CLOSE = 0.1  # past this divergence, short genomes share too few contexts to rank relatives


class Suited(NamedTuple):
    name: str
    view: str | None = None
    why: str = ""


def suited_metric(X: Items | Encoded, alphabet: Alphabet, by_pairs: bool = False) -> Suited:
    """With `by_pairs`, one that does not depend on the whole collection."""
    length = usual_length(X)
    if alphabet.traits.stranded and (are_genomes(X, alphabet) or (length >= _GENE and _are_related(X))):
        return Suited("divergence", None, ", on both strands, for related DNA")
    if by_pairs:
        return Suited("kernel")
    if alphabet.traits.stranded:
        if _share_stretches(X):
            return Suited("centred", BOTH_STRANDS, ", on both strands, for short related DNA")
        return Suited("centred", None, ", on the strand as given, for the composition of unrelated DNA")
    if not is_prose(alphabet) or length < _SHORTEST_TEXT:
        return Suited("centred")
    if length >= _LONG_TEXT and len(X) >= 4:
        return Suited("delta", None, ", for long texts")
    return Suited("tfidf", None, ", for short texts")


def are_genomes(X: Items | Encoded, alphabet: Alphabet) -> bool:
    is_sketched = isinstance(X, Items) and X.summaries is not None
    return is_sketched or (alphabet.traits.stranded and usual_length(X) >= _GENOME)


def usual_length(X: Items | Encoded) -> float:
    return float(np.median(np.diff(bounds_of(lengths_of(X))[X.item_bounds])))


def warn_of_default(X: Items | Encoded, alphabet: Alphabet, searching: bool = False) -> None:
    """For the default kernel, which keeps its values, where it is known to mislead."""
    length, better = usual_length(X), None
    if searching and alphabet.traits.molecular:
        better = "auto"
    elif alphabet.traits.stranded and length >= 10 * _GENE:
        better = "divergence"
    elif is_prose(alphabet) and length >= _LONG_TEXT:
        better = "auto" if searching else "delta"
    if better:
        sees = "composition" if alphabet.traits.molecular else "typography"
        progress.log.warning(
            f"The default kernel sees mostly {sees} in such sequences; to find relatives, give "
            f"{option('metric', better)}"
        )


def _are_related(X: Items | Encoded) -> bool:
    """Whether most items have another that is close."""
    if len(X) > 5000:  # only the centred metric has a stand-in for collections that outgrow a matrix
        return False
    rows = np.unique(np.linspace(0, len(X) - 1, _PROBED).astype(int)).tolist()
    sketches = Sketches([Sketch.of(X, row) for row in rows])
    return bool(
        np.mean((Divergence(warns=False).compare(sketches, sketches) < _CLOSE).sum(axis=1) > 1) >= 0.75
    )


def _share_stretches(X: Items | Encoded) -> bool:
    """Whether any two of some sequences have 24 bases in common, on either strand."""
    rows = np.unique(np.linspace(0, len(lengths_of(X)) - 1, 5 * _PROBED).astype(int))
    if isinstance(X, Encoded):
        sample = (
            replace(X, item_bounds=np.arange(len(X.sequence_bounds)), ids=None).take(rows).beginnings(_GENE)
        )
    else:
        names = [str(X.ids[item] if X.ids else item) for item in owners_of(X.item_bounds)[rows]]
        sample = DNA.encode(
            Items([X.sequences[row][:_GENE] for row in rows], np.arange(len(rows) + 1), names)
        )
    cells = Vocabulary.of(
        Part((tuple(range(1, 24)),), start="skip", both_strands=True), sample.beginnings(200_000 // len(rows))
    )
    return bool((cells.n_holders > 1).sum() >= 10)
