"""DNA together with its reverse complement."""

from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import Codes, Indices, bounds_of, compilable
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.kinds import LAST_BASE
from ctxtree.errors import InputError


def with_both_strands(items: Encoded, complement: bool = True) -> Encoded:
    """Each sequence followed, within its item, by its reverse complement; or else just by its reverse."""
    codes = np.empty(2 * items.size, np.int32)
    _double(compilable(items.codes), compilable(items.sequence_bounds), complement, codes)
    bounds = bounds_of(np.diff(items.sequence_bounds).repeat(2))
    return replace(items, codes=codes, sequence_bounds=bounds, item_bounds=2 * items.item_bounds)


def with_lesser_strand_first(items: Encoded) -> Encoded:
    """As `with_both_strands`, in an order that makes a sequence equal to its reverse complement."""
    both = with_both_strands(items)
    strands = replace(both, item_bounds=np.arange(len(both.sequence_bounds)), ids=None)
    pairs = strands.digests().reshape(-1, 2)
    order = np.argsort(pairs, axis=1) + 2 * np.arange(len(pairs))[:, None]
    return replace(both, codes=strands.take(order.ravel()).codes)


def require_strands(alphabet: Alphabet) -> None:
    if not alphabet.traits.stranded:
        raise InputError(
            f"{option('both_strands', True)} needs {option('alphabet', 'dna')}, and these sequences are read "
            f"as {alphabet.kind!r}"
        )


@jit_bare
def _double(codes: Codes, bounds: Indices, complement: bool, doubled: Codes) -> None:
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        for at in range(first, stop):
            code = codes[ix(at)]
            doubled[ix(first + at)] = code
            doubled[ix(first + 2 * stop - 1 - at)] = LAST_BASE - code if complement and code >= 0 else code
