"""Input that is unlike what a model was trained on."""

from typing import Any

import numpy as np

from ctxtree._support.arrays import Flags
from ctxtree._support.progress import log
from ctxtree.data.alphabet import BREAK, Alphabet, Encoded

_SHORTEST_GENE = 30


def encoded_for_model(alphabet: Alphabet, X: Any, argument: str = "X") -> Encoded:
    """With a warning that names the records. What is encoded already has been looked at, or is ours."""
    items = alphabet.encode(X, argument)
    if isinstance(X, Encoded):
        return items
    unknown = items.codes == (len(alphabet.known) if alphabet.traits.learned else BREAK)
    # New texts are full of new words.
    _warn(
        items,
        unknown,
        0.9 if alphabet.traits.of_tokens else 0.5,
        1,
        "are mostly symbols that are ambiguous, or that training never saw",
    )
    if alphabet.traits.domain == "protein":
        is_base = np.isin(items.codes, [alphabet.code_of[base] for base in "ACGTN"])
        _warn(items, is_base, 0.95, _SHORTEST_GENE, "look like DNA, but the model is of proteins")
    return items


def _warn(items: Encoded, marked: Flags, share: float, shortest: int, what: str) -> None:
    if marked.any():
        counts = np.diff(np.searchsorted(np.flatnonzero(marked), items.sequence_bounds[items.item_bounds]))
        if len(odd := np.flatnonzero((counts > share * items.lengths) & (items.lengths >= shortest))):
            names = ", ".join(
                items.name(item) for item in odd[:3].tolist()
            ) + f" and {len(odd) - 3:,} more" * (len(odd) > 3)
            log.warning("These %s, so their results mean little: %s", what, names)
