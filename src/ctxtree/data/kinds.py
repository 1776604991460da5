"""The kinds of alphabet, and all that differs between them."""

import string
from collections.abc import Hashable
from typing import NamedTuple

LAST_BASE = 3  # the code of T. A base and its complement add up to it


class Traits(NamedTuple):
    symbols: tuple[Hashable, ...] = ()  # of a kind that has its own
    learned: bool = False  # from the data, with one more symbol for all that was not seen
    ambiguity_codes: str = ""
    molecular: bool = False  # gaps and a final stop are passed over, and motifs are long
    stranded: bool = False  # a sequence has a reverse complement
    folds_case: bool = False
    of_tokens: bool = False  # a symbol is a unit of meaning, where a letter is not
    domain: str = "events"  # which recipes suit it


_MOLECULE = Traits(molecular=True, folds_case=True)
KINDS = {
    "dna": _MOLECULE._replace(
        symbols=tuple("ACGT"), ambiguity_codes="NRYSWKMBDHVX", stranded=True, domain="dna"
    ),
    "protein": _MOLECULE._replace(
        symbols=tuple("ACDEFGHIKLMNPQRSTVWY"), ambiguity_codes="XBZJUO", domain="protein"
    ),
    "letters": Traits((*string.ascii_lowercase, " "), folds_case=True, domain="text"),
    "bytes": Traits(tuple(range(256)), domain="text"),
    "chars": Traits(learned=True, domain="text"),
    "words": Traits(learned=True, of_tokens=True),
    "events": Traits(learned=True, of_tokens=True),
    "tokens": Traits(learned=True, of_tokens=True),
    "list": Traits(of_tokens=True),
}
GAPS = "-."
