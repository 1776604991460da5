"""Input that is unlike what a model was trained on."""

import numpy as np

from ctxtree._support.arrays import Flags
from ctxtree._support.progress import log
from ctxtree._support.types import Sequences
from ctxtree.data.alphabet import BREAK, Alphabet, Encoded

# An item is reported if more than this share of it is unknown. New texts are full of new words.
_UNKNOWN_SYMBOLS = 0.5
_UNKNOWN_TOKENS = 0.9
# A protein looks like DNA if more than this share of it is bases, and it is not shorter than this.
_BASES_IN_GENE = 0.95
_SHORTEST_GENE = 30
_MOST_NAMED = 3


def encoded_for_model(alphabet: Alphabet, X: Sequences, argument: str = "X") -> Encoded:
    """With a warning that names the records. What is encoded already has been looked at, or is ours."""
    items = alphabet.encode(X, argument)
    if isinstance(X, Encoded):
        return items
    unknown = items.codes == (len(alphabet.known) if alphabet.traits.learned else BREAK)
    share = _UNKNOWN_TOKENS if alphabet.traits.of_tokens else _UNKNOWN_SYMBOLS
    _warn(items, unknown, share, 1, "are mostly symbols that are ambiguous, or that training never saw")
    if alphabet.traits.domain == "protein":
        is_base = np.isin(items.codes, [alphabet.code_of[base] for base in "ACGTN"])
        _warn(items, is_base, _BASES_IN_GENE, _SHORTEST_GENE, "look like DNA, but the model is of proteins")
    return items


def _warn(items: Encoded, marked: Flags, share: float, shortest: int, what: str) -> None:
    """Name the items that have more than a share of their codes marked."""
    if not marked.any():
        return
    counts = np.diff(np.searchsorted(np.flatnonzero(marked), items.sequence_bounds[items.item_bounds]))
    odd = np.flatnonzero((counts > share * items.lengths) & (items.lengths >= shortest))
    if len(odd) == 0:
        return
    names = ", ".join(items.name(item) for item in odd[:_MOST_NAMED].tolist())
    if len(odd) > _MOST_NAMED:
        names += f" and {len(odd) - _MOST_NAMED:,} more"
    log.warning("These %s, so their results mean little: %s", what, names)
