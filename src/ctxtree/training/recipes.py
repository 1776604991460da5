"""The vectors worth trying on each kind of data, and how each is fitted. The best first guess is first."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.features.parts import Part
from ctxtree.kernel.combinations import Kernel
from ctxtree.tiles.runner import matrix

GENERATIVE = "generative"
# Searching for the depth would cost more than all the other recipes together.
GENERATIVE_DEPTHS = {"protein": 4, "dna": 10, "text": 5, "events": 4}
FINE_GROUPS = ["KER", "TSQ", "YF", "LIVM"]
MANY_CLASSES = 20
_BOOK = 50_000  # characters; whole books come from many editions
_SHORTEST_FOR_DEEP_CELLS = 8
_MOST_COLUMNS, _MOST_DENSE = 400, 8000
_SAMPLE_ITEMS, _SAMPLE_SYMBOLS = 100, 200_000
# Cells of 6 to 8 bases spread over up to 14, so that a motif is still seen when some of its bases vary.
_MOTIF_LAGS = (
    (1, 2, 3, 4, 5),
    (1, 2, 3, 5, 7),
    (1, 3, 5, 6, 7),
    (1, 2, 3, 4, 5, 6),
    (1, 2, 4, 5, 6, 8),
    (1, 3, 4, 6, 7, 8),
    (1, 2, 5, 6, 7, 8),
    (2, 3, 4, 5, 7, 9),
    (1, 3, 4, 5, 6, 8, 10),
    (1, 4, 5, 6, 7, 8, 9),
    (1, 2, 3, 5, 6, 7, 8),
    (2, 3, 6, 7, 8, 10),
    (1, 2, 5, 6, 9, 11),
    (1, 3, 6, 7, 8, 11),
    (3, 4, 7, 8, 9, 12),
    (1, 4, 7, 8, 10, 13),
)


class Recipe(NamedTuple):
    """`solver` is "ridge" or "bayes", which give a tree of weights, or "gaussian", which gives a kernel."""

    parts: list[Part]
    solver: str = "ridge"
    penalty: float = 1.0  # a first guess if `tuned`
    tuned: bool = True
    width: float = 1.0  # a Gaussian's usual value is about exp(-width)


def domain_of(items: Encoded) -> str:
    """A few characters, such as one for each state, are events rather than text."""
    return (
        "events"
        if items.alphabet.traits.learned and len(items.alphabet) <= 25
        else items.alphabet.traits.domain
    )


def recipes_for(items: Encoded, n_classes: int) -> dict[str, Recipe]:
    """A regression has one class."""
    recipes = _BY_DOMAIN[domain_of(items)](items.alphabet) | _by_column(items)
    if n_classes == 1:
        recipes.pop("relatives", None)
    elif n_classes >= MANY_CLASSES and "relatives" in recipes:
        recipes = {"relatives": recipes["relatives"]} | recipes
    if "letters" in recipes and np.median(items.lengths) >= _BOOK:
        recipes = {"letters": recipes["letters"]} | recipes
    return recipes


def worth_trying(name: str, items: Encoded) -> bool:
    """Only whole proteins have sorting signals, and positions matter only where sequences line up."""
    if name in ("motifs", "relatives"):  # their cells would not fit
        return bool(np.median(items.lengths) >= _SHORTEST_FOR_DEEP_CELLS)
    if name in ("leader", "termini"):
        firsts = items.codes[np.minimum(items.sequence_bounds[:-1], len(items.codes) - 1)]
        return bool(np.mean(firsts == items.alphabet.code_of["M"]) >= 0.5)
    if name in ("columns", "interactions", "positions"):
        lengths = np.diff(items.sequence_bounds)
        return bool(np.mean(lengths == np.sort(lengths)[len(lengths) // 2]) >= 0.9)
    return True


def usual_distance(kernel: Kernel, items: Encoded) -> float:
    """The median of minus the log-cosine between unlike items, or 0 if there are none."""
    size = int(np.clip(_SAMPLE_SYMBOLS / max(items.lengths.mean(), 1), 4, _SAMPLE_ITEMS))
    sample = items.take(np.unique(np.linspace(0, len(items) - 1, size).astype(int)))
    logs = matrix(kernel.measure(items.alphabet, "log_cosine"), sample, None, 1)
    apart = -logs[logs < -1e-12]
    return float(np.median(apart)) if len(apart) else 0.0


def _depth(depth: int) -> tuple[tuple[int, ...]]:
    return (tuple(range(1, depth + 1)),)


def _pairs(n_lags: int, groups: Any = None, region: Any = None, weight: float = 1.0) -> Part:
    """The frequencies of a symbol with the one some places back, nearer ones weighing more."""
    lags = range(1, n_lags + 1)
    return Part(
        tuple((lag,) for lag in lags),
        groups=groups,
        region=region,
        values="counts",
        norm="length",
        weight=weight,
        context_weights=tuple(lag**-0.5 for lag in lags),
    )


def _for_proteins(_: Alphabet) -> dict[str, Recipe]:
    # The further apart two residues are, the more coarsely they are told apart.
    ends = [_pairs(4, "murphy10", region, 0.3) for region in [(0, 40), (-40, None)]]
    pairs = [_pairs(4), _pairs(12, FINE_GROUPS), _pairs(24, "murphy10"), *ends]
    # Sorting signals lie in the first few dozen residues.
    first = [
        _pairs(4, "murphy10", (0, 20), 0.06),
        _pairs(4, "murphy10", (10, 35), 0.06),
        _pairs(2, None, (0, 30), 0.06),
    ]
    return {
        # Held-out training proteins have close relatives, and would ask for too small a penalty.
        "pairs": Recipe(pairs, "gaussian", 3.0, tuned=False, width=1.75),
        "leader": Recipe([*first, _pairs(2), _pairs(4, "murphy10")], "gaussian", 0.3),
        "residues": Recipe([replace(part, values="roots") for part in pairs], penalty=3.0),
        "relatives": Recipe([Part(((1, 2, 3), (1, 3, 4)), values="presence")], "bayes"),
    }


def _for_dna(_: Alphabet) -> dict[str, Recipe]:
    return {
        # Common cells are estimated better than rare ones, and so weigh more.
        "motifs": Recipe([Part(_MOTIF_LAGS, idf=-1.0)], penalty=0.7),
        "composition": Recipe([Part(_depth(4), every_depth=True, values="counts", norm="length")]),
        "relatives": Recipe([Part(_depth(7), values="presence")], "bayes"),
    }


def _for_text(alphabet: Alphabet) -> dict[str, Recipe]:
    words = Part(_depth(1), every_depth=True, words="letters", values="presence")
    topics = replace(words, groups="casefold", values="logs", idf=1.5, context_weights=(1.0, 0.2))
    authors, letters = [words, Part(_depth(2), values="presence", weight=0.5)], None
    if alphabet.kind == "chars":
        # The patterns of capitals, digits and punctuation.
        authors, letters = [*authors, Part(_depth(7), groups="classes", weight=0.3)], "letters"
    rates = Part(_depth(3), groups=letters, values="roots", norm="length")
    return {
        "topics": Recipe([topics], penalty=0.4),
        "authors": Recipe(authors, penalty=0.1),
        "letters": Recipe([rates], penalty=0.1),
    }


def _for_events(alphabet: Alphabet) -> dict[str, Recipe]:
    steps = {
        "steps": Recipe([Part(_depth(2), every_depth=True)], penalty=0.3),
        "delays": Recipe([Part(tuple((lag,) for lag in range(1, 9)))], penalty=0.3),
    }
    rare = Part(_depth(1), every_depth=True, idf=1.5, context_weights=(1.0, 0.2))
    topics = {"topics": Recipe([rare], penalty=0.4)}
    return topics | steps if len(alphabet) > 500 else steps | topics


def _by_column(items: Encoded) -> dict[str, Recipe]:
    """Which symbol stands at each position, or in each stretch of a long sequence."""
    length = max(1, int(np.median(np.diff(items.sequence_bounds))))
    width = -(-length // _MOST_COLUMNS)
    symbols = Part(((),), columns=(width, n_columns := -(-length // width)), values="counts", norm="none")
    with_pairs = replace(symbols, contexts=_depth(1), every_depth=True, context_weights=(1.0, 0.5))
    recipes = {"columns": Recipe([with_pairs], penalty=0.3)}
    if n_columns * len(items.alphabet) <= _MOST_DENSE:
        # Like residues stand in for each other, which says something of those that were never seen at a site.
        alike = ["murphy10", "dayhoff6"] if items.alphabet.kind == "protein" else []
        parts = [symbols, *(replace(symbols, groups=groups) for groups in alike)]
        recipes["interactions"] = Recipe(parts, "gaussian", 0.1, width=2.0)
    return recipes


_BY_DOMAIN = {"protein": _for_proteins, "dna": _for_dna, "text": _for_text, "events": _for_events}
