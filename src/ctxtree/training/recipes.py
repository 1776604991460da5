"""The one table of recipes: what each counts, how it is fitted, and when it is tried."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ctxtree.data.alphabet import Encoded
from ctxtree.features.parts import Part
from ctxtree.training.learners import (
    Chains,
    ClassTrees,
    Gaussian,
    Learner,
    Linear,
    NaiveBayes,
    Nearest,
    OnBases,
    TreeKernelSvm,
)
from ctxtree.training.privacy import SHORTEST_SECRET
from ctxtree.training.problem import Problem
from ctxtree.training.protein_learners import Alignments, Substitutions, are_variants, has_small_family
from ctxtree.training.request import CHAINS, GENERATIVE, STYLE, SVM
from ctxtree.training.solvers.genomes import fit_base_chains, fit_deep_contexts

Condition = Callable[[Problem], bool]

# What each recipe counts.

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
_FINE_GROUPS = ["KER", "TSQ", "YF", "LIVM"]  # the residues that most often replace each other
_PRIVATE_DEPTH = SHORTEST_SECRET - 2  # a context with its next symbol is then too short to spell a secret
_IDEOGRAPHS = 1000  # no script of letters has so many characters
_EDITORS_MARKS = "\"'`«»„‹›-–—_"
_MOST_COLUMNS = 400  # a longer sequence is cut into so many stretches
_MOST_DENSE = 8000  # columns of a Gaussian's vectors, which are held dense


def _depth(depth: int) -> tuple[tuple[int, ...]]:
    return (tuple(range(1, depth + 1)),)


def _pairs(
    n_lags: int,
    groups: str | list[str] | None = None,
    region: tuple[int, int | None] | None = None,
    weight: float = 1.0,
) -> Part:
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


# The further apart two residues are, the more coarsely they are told apart.
_RESIDUE_PAIRS = [
    _pairs(4),
    _pairs(12, _FINE_GROUPS),
    _pairs(24, "murphy10"),
    _pairs(4, "murphy10", (0, 40), weight=0.3),
    _pairs(4, "murphy10", (-40, None), weight=0.3),
]
_ROOTS_OF_PAIRS = [replace(part, values="roots") for part in _RESIDUE_PAIRS]
# Sorting signals lie in the first few dozen residues.
_LEADER = [
    _pairs(4, "murphy10", (0, 20), weight=0.06),
    _pairs(4, "murphy10", (10, 35), weight=0.06),
    _pairs(2, None, (0, 30), weight=0.06),
    _pairs(2),
    _pairs(4, "murphy10"),
]
_GAPPED_RESIDUES = [Part(((1, 2, 3), (1, 3, 4)), values="presence")]
# Common cells are estimated better than rare ones, and so weigh more.
_MOTIFS = [Part(_MOTIF_LAGS, idf=-1.0)]
_COMPOSITION = [Part(_depth(4), every_depth=True, values="counts", norm="length")]
_EIGHT_BASES = [Part(_depth(7), values="presence")]
_WORDS = Part(_depth(1), every_depth=True, words="letters", values="presence")
_RARE_WORDS = [replace(_WORDS, values="logs", idf=1.5, context_weights=(1.0, 0.2))]
_CHAIN = [Part(_depth(_PRIVATE_DEPTH), every_depth=True, values="counts", norm="root")]
_STEPS = [Part(_depth(2), every_depth=True)]
_DELAYS = [Part(tuple((lag,) for lag in range(1, 9)))]
_RARE_EVENTS = [Part(_depth(1), every_depth=True, idf=1.5, context_weights=(1.0, 0.2))]


def _characters(items: Encoded) -> list[Part]:
    """An ideograph says as much as several letters."""
    depth = 1 if len(items.alphabet) > _IDEOGRAPHS else _PRIVATE_DEPTH
    return [Part(_depth(depth), every_depth=True, idf=0.5)]


def _habits(items: Encoded) -> list[Part]:
    parts = [_WORDS, Part(_depth(2), values="presence", weight=0.5)]
    if items.alphabet.kind == "chars":  # the patterns of capitals, digits and punctuation
        parts.append(Part(_depth(7), groups="classes", weight=0.3))
    return parts


def _letter_rates(items: Encoded) -> list[Part]:
    groups = "letters" if items.alphabet.kind == "chars" else None
    return [Part(_depth(3), groups=groups, values="roots", norm="length")]


def _common_words(items: Encoded) -> list[Part]:
    """With their punctuation, but not the quotation marks and dashes, which editors choose."""
    groups = [" " + _EDITORS_MARKS] if items.alphabet.kind == "chars" else None
    return [Part(((),), words="letters", groups=groups, values="roots", norm="length", idf=-1.0)]


def _columns_of(items: Encoded) -> tuple[int, int]:
    """The width of a column, and their number."""
    length = max(1, int(np.median(np.diff(items.sequence_bounds))))
    width = -(-length // _MOST_COLUMNS)
    return width, -(-length // width)


def _pairs_by_column(items: Encoded) -> list[Part]:
    [symbols, *_] = _symbols_by_column(items)
    return [replace(symbols, contexts=_depth(1), every_depth=True, context_weights=(1.0, 0.5))]


def _symbols_by_column(items: Encoded) -> list[Part]:
    symbols = Part(((),), columns=_columns_of(items), values="counts", norm="none")
    if items.alphabet.kind != "protein":
        return [symbols]
    # Like residues stand in for each other, which says something of those that were never seen at a site.
    return [symbols, replace(symbols, groups="murphy10"), replace(symbols, groups="dayhoff6")]


# When each recipe suits a problem.

_SHORTEST_FOR_DEEP_CELLS = 8
_SHORTEST_MARKER = 100
_LINED_UP = 0.9  # the share of sequences that have one length


def _always(problem: Problem) -> bool:
    return True


def _never(problem: Problem) -> bool:
    return False


def _has_classes(problem: Problem) -> bool:
    return problem.has_classes


def _has_families(problem: Problem) -> bool:
    """Two classes are seldom two families, and held-out relatives would flatter the hits."""
    return problem.n_classes > 2


def _has_few_examples(problem: Problem) -> bool:
    """With an example or two of each class there is little to discriminate on, and less to validate with."""
    return bool(np.median(np.bincount(problem.classes)) <= 2)


def _has_few_markers(problem: Problem) -> bool:
    """As in a reference with a gene for each taxon."""
    return _has_few_examples(problem) and bool(np.median(problem.items.lengths) >= _SHORTEST_MARKER)


def _is_cut(problem: Problem) -> bool:
    return problem.is_cut


def _is_whole(problem: Problem) -> bool:
    return not problem.is_cut


def _fits_deep_cells(problem: Problem) -> bool:
    """Whole genomes would fill them all."""
    return bool(np.median(problem.items.lengths) >= _SHORTEST_FOR_DEEP_CELLS) and not problem.is_cut


def _has_whole_proteins(problem: Problem) -> bool:
    """Only those have sorting signals, and they start with methionine."""
    items = problem.items
    firsts = items.codes[np.minimum(items.sequence_bounds[:-1], len(items.codes) - 1)]
    return bool(np.mean(firsts == items.alphabet.code_of["M"]) >= 0.5)


def _lines_up(problem: Problem) -> bool:
    lengths = np.diff(problem.items.sequence_bounds)
    return not problem.is_cut and bool(np.mean(lengths == np.sort(lengths)[len(lengths) // 2]) >= _LINED_UP)


def _lines_up_molecules(problem: Problem) -> bool:
    """A kernel keeps its training items, which texts and people's events must not be."""
    return problem.items.alphabet.traits.molecular and _lines_up(problem)


def _has_few_columns(problem: Problem) -> bool:
    return _columns_of(problem.items)[1] * len(problem.items.alphabet) <= _MOST_DENSE


@dataclass(frozen=True)
class Recipe:
    domain: str | None  # of the alphabet; None for any
    name: str
    learner: Learner
    exists_if: Condition = _always  # otherwise it cannot even be asked for
    tried_if: Condition = _always  # without being asked for
    first_if: Condition = _never  # then it is the first guess, which serves where little can be held out
    reads_typography: bool = False  # letter case and spacing, which other recipes for text pass over


# Remote homologues need a larger penalty than held-out training proteins would ask for.
_ON_PAIRS = Gaussian(_RESIDUE_PAIRS, penalty=3.0, tuned=False, width=1.75)

RECIPES = [
    Recipe("protein", "pairs", _ON_PAIRS),
    Recipe("protein", "leader", Gaussian(_LEADER, penalty=0.3), tried_if=_has_whole_proteins),
    Recipe("protein", "residues", Linear(_ROOTS_OF_PAIRS, penalty=3.0)),
    Recipe("protein", "relatives", NaiveBayes(_GAPPED_RESIDUES), _has_classes, _fits_deep_cells),
    Recipe("protein", "nearest", Nearest(), _has_classes, _has_families, _has_few_examples),
    Recipe("protein", "homologues", Alignments(_ON_PAIRS), _has_classes, has_small_family),
    Recipe("protein", "substitutions", Substitutions(penalty=0.1), are_variants),
    Recipe("dna", "motifs", Linear(_MOTIFS, penalty=0.7), tried_if=_fits_deep_cells),
    Recipe("dna", "composition", Linear(_COMPOSITION, penalty=1.0), tried_if=_is_whole),
    Recipe("dna", "relatives", NaiveBayes(_EIGHT_BASES), _has_classes, _fits_deep_cells, _has_few_markers),
    Recipe("dna", "matches", OnBases(fit_deep_contexts), _has_classes, _is_cut),
    Recipe("dna", CHAINS, OnBases(fit_base_chains), _has_classes, _is_cut),
    Recipe("dna", "nearest", Nearest(), _has_classes, _never),
    Recipe("text", "topics", Linear(_RARE_WORDS, penalty=0.4, hinge_penalty=0.5)),
    Recipe("text", "characters", Linear(_characters, penalty=0.4, hinge_penalty=0.5), tried_if=_is_whole),
    Recipe("text", CHAINS, Chains(_CHAIN), _has_classes, first_if=_has_few_examples),
    # What tells two books apart is seldom their authors, so only broad differences are to be learned.
    Recipe("text", "letters", Linear(_letter_rates, penalty=3.0), tried_if=_is_cut),
    Recipe("text", STYLE, Linear(_common_words, penalty=0.3), tried_if=_is_cut),
    Recipe("text", "authors", Linear(_habits, penalty=0.1), tried_if=_is_whole, reads_typography=True),
    Recipe("events", "steps", Linear(_STEPS, penalty=0.3, hinge_penalty=0.5)),
    Recipe("events", "delays", Linear(_DELAYS, penalty=0.3, hinge_penalty=0.5)),
    Recipe("events", "topics", Linear(_RARE_EVENTS, penalty=0.4, hinge_penalty=0.5)),
    Recipe("events", CHAINS, Chains(_CHAIN), _has_classes, first_if=_has_few_examples),
    Recipe(None, "columns", Linear(_pairs_by_column, penalty=0.3), tried_if=_lines_up),
    Recipe(
        None,
        "interactions",
        Gaussian(_symbols_by_column, penalty=0.1, width=2.0),
        _has_few_columns,
        _lines_up_molecules,
    ),
    # Searching for the depth would cost more than all the other recipes together.
    Recipe("protein", GENERATIVE, ClassTrees(depth=4), _has_classes, _never),
    Recipe("dna", GENERATIVE, ClassTrees(depth=10), _has_classes, _never),
    Recipe("text", GENERATIVE, ClassTrees(depth=5), _has_classes, _never),
    Recipe("events", GENERATIVE, ClassTrees(depth=4), _has_classes, _never),
    Recipe(None, SVM, TreeKernelSvm(), _has_classes),
]
