"""The recipes made of public kernels. `method="svm"` chooses among them, and their results are fixed."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ctxtree.data.alphabet import Encoded
from ctxtree.kernel.combinations import Kernel, KernelProduct, KernelSum
from ctxtree.kernel.overlap import TreeOverlapKernel
from ctxtree.kernel.weighting import ContextTreeKernel
from ctxtree.training.recipes import FINE_GROUPS, domain_of, usual_distance

_MOST_REGIONS = 48
# Spread over 9 to 13 bases, so that a motif is still seen when some of its bases vary.
_DNA_LAGS = [
    [1, 2, 3, 4, 5],
    [1, 2, 3, 5, 7],
    [1, 3, 4, 6, 8],
    [2, 3, 5, 6, 9],
    [1, 4, 5, 7, 8],
    [1, 2, 6, 8, 9],
    [2, 4, 5, 8, 10],
    [1, 3, 7, 9, 10],
    [3, 4, 6, 10, 11],
    [1, 5, 6, 9, 12],
    [2, 3, 7, 11, 13],
    [1, 2, 4, 5, 7, 8],
    [1, 3, 4, 5, 8, 9],
    [2, 3, 4, 6, 7, 10],
    [1, 2, 5, 6, 9, 11],
    [1, 3, 6, 7, 8, 11],
]


class KernelRecipe(NamedTuple):
    """`build(items, start)` gives a kernel. `penalty` is for least squares, and a first guess if `tuned`."""

    build: Callable[[Encoded, str], Kernel]
    penalty: float = 1.0
    tuned: bool = True


def kernel_recipes_for(items: Encoded) -> dict[str, KernelRecipe]:
    recipes = dict(_RECIPES[domain_of(items)])
    recipes["positions"] = KernelRecipe(_positions)
    return recipes


def _spread(kernel: Kernel, items: Encoded, width: float) -> Kernel:
    """The power of a kernel at which a typical cosine is about exp(-width). Higher ones look more locally."""
    return KernelProduct([kernel], powers=[max(1, round(width / (usual_distance(kernel, items) or np.inf)))])


def _residue_pairs(n_lags: int, groups: Any, start: str, region: Any = None) -> Kernel:
    """A residue given the one some places back, nearer ones weighing more."""
    lags = range(1, n_lags + 1)
    view = {"groups": groups, "start": start, "region": region}
    kernels = [ContextTreeKernel(lags=[lag], epsilon=1.0, **view) for lag in lags]
    return KernelSum(kernels, weights=[lag**-0.5 for lag in lags])


def _protein_gapped(items: Encoded, start: str) -> Kernel:
    """The further apart two residues are, the more coarsely they are told apart."""
    whole = _residue_pairs(4, None, start) + _residue_pairs(12, FINE_GROUPS, start)
    ends = _residue_pairs(4, "murphy10", start, (0, 40)) + _residue_pairs(4, "murphy10", start, (-40, None))
    return _spread(whole + _residue_pairs(24, "murphy10", start) + 0.3 * ends, items, 1.75)


def _protein_termini(items: Encoded, start: str) -> Kernel:
    """Sorting signals lie in the first few dozen residues."""
    leader = _residue_pairs(4, None, start, (0, 30)) + _residue_pairs(4, "murphy10", start, (0, 30))
    whole = _residue_pairs(2, None, start) + _residue_pairs(4, "murphy10", start)
    return KernelSum([_spread(leader, items, 1.0), _spread(whole, items, 1.0)])


def _dna_gapped(items: Encoded, start: str) -> Kernel:
    return KernelSum(
        [ContextTreeKernel(lags=lags, epsilon=1.0, both_strands=True, start=start) for lags in _DNA_LAGS]
    )


def _dna_stranded(items: Encoded, start: str) -> Kernel:
    contexts = [[1], [1, 2], [1, 2, 3], *_DNA_LAGS[:3]]
    return _spread(
        KernelSum([ContextTreeKernel(lags=lags, epsilon=1.0, start=start) for lags in contexts]), items, 1.0
    )


def _text_style(items: Encoded, start: str) -> Kernel:
    """Which letter sequences and word pairs occur, and the patterns of capitals, digits and punctuation."""
    kernels = [TreeOverlapKernel(depth=4, start=start), TreeOverlapKernel(depth=1, words=True, start=start)]
    if items.alphabet.kind != "chars":
        return KernelSum(kernels)
    shapes = TreeOverlapKernel(depth=6, groups="classes", prior=1.0, start=start)
    return KernelSum([*kernels, shapes], weights=[1.0, 1.0, 0.25])


def _text_counts(items: Encoded, start: str) -> Kernel:
    return TreeOverlapKernel(depth=3, groups="casefold", prior=1.0, start=start)


def _events_gapped(items: Encoded, start: str) -> Kernel:
    return KernelSum([TreeOverlapKernel(lags=[lag], prior=0.1, start=start) for lag in range(1, 9)])


def _contexts(depth: int) -> KernelRecipe:
    return KernelRecipe(
        lambda items, start: _spread(ContextTreeKernel(depth=depth, epsilon=0.9, start=start), items, 0.5)
    )


def _overlap(depth: int, prior: float) -> KernelRecipe:
    return KernelRecipe(lambda _, start: TreeOverlapKernel(depth=depth, prior=prior, start=start), 0.1)


def _positions(items: Encoded, start: str) -> Kernel:
    length = max(1, int(np.median(np.diff(items.sequence_bounds))))
    step = -(-length // _MOST_REGIONS)
    regions = [(max(0, first - 2), first + step) for first in range(0, length, step)]
    return KernelSum(
        [TreeOverlapKernel(depth=2, prior=1.0, region=region, start=start) for region in regions]
    )


_RECIPES = {
    "protein": {
        # Held-out training proteins have close relatives, and would ask for too small a penalty.
        "gapped": KernelRecipe(_protein_gapped, 3.0, tuned=False),
        "termini": KernelRecipe(_protein_termini),
        "overlap": _overlap(4, 0.01),
    },
    "dna": {
        "gapped": KernelRecipe(_dna_gapped),
        "stranded": KernelRecipe(_dna_stranded),
        "overlap": _overlap(9, 0.01),
    },
    "text": {
        "style": KernelRecipe(_text_style, 0.1),
        "counts": KernelRecipe(_text_counts, 0.1),
        "contexts": _contexts(2),
    },
    "events": {
        "overlap": _overlap(2, 0.1),
        "gapped": KernelRecipe(_events_gapped, 0.1),
        "contexts": _contexts(3),
    },
}
