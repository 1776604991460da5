"""Drawing sequences from any model that gives the distribution of the next symbol."""

from collections.abc import Callable
from functools import lru_cache
from itertools import count

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree.counting.windows import Windows
from ctxtree.data.alphabet import Alphabet, Special
from ctxtree.errors import InputError, LimitError

MAX_OPEN_LENGTH = 1_000_000  # of a sample that runs until it ends
# These bound the cache of distributions.
_REMEMBERED_CONTEXTS = 2**18
_REMEMBERED_VALUES = 2**23

# It takes a context, the most codes to draw, whether the sequence may end, and a generator.
Draw = Callable[[tuple[int, ...], int | None, bool, np.random.Generator], list[int]]


def drawer(distributions: Callable[[Windows], Floats], alphabet: Alphabet) -> Draw:
    """What draws up to so many codes after a context. Unless it may end, the end symbol is never drawn."""
    unseen = [len(alphabet.known)] if Special.UNSEEN in alphabet.symbols else []
    end = [len(alphabet) - 1] if alphabet.end else []

    @lru_cache(maxsize=min(_REMEMBERED_CONTEXTS, _REMEMBERED_VALUES // len(alphabet)))
    def cumulative(context: tuple[int, ...], may_end: bool) -> Floats:
        weights = distributions(Windows.from_rows(np.array([[*context, 0]], np.int32), len(alphabet)))[0]
        weights[unseen if may_end else unseen + end] = 0
        sums = np.cumsum(weights)
        if not sums[-1] > 0:
            raise InputError(f"the model allows no symbol after {alphabet.decode(context)!r}")
        return np.asarray(sums / sums[-1])

    def draw(
        context: tuple[int, ...], length: int | None, may_end: bool, rng: np.random.Generator
    ) -> list[int]:
        codes: list[int] = []
        for at in count() if length is None else range(length):
            code = int(cumulative(context, may_end).searchsorted(rng.random(), "right"))
            if code in end:
                break
            if length is None and at == MAX_OPEN_LENGTH:
                raise LimitError(f"the sample had not ended after {at:,} symbols; give a length")
            codes.append(code)
            context = (*context, code)[1:]
        return codes

    return draw
