"""diff."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from ctxtree._support.checks import check_flag, check_integer, check_random_state
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.progress import log
from ctxtree._support.threads import check_n_jobs
from ctxtree._support.types import AlphabetSetting, Sequences
from ctxtree._support.wording import either
from ctxtree.counting.counts import ContextCounts
from ctxtree.data.alphabet import Alphabet
from ctxtree.errors import InputError
from ctxtree.events.differences.changes import LEAST_SCORE, LEVEL, Candidates, Change, Contrast
from ctxtree.events.differences.evidence import (
    DifferenceModel,
    Workspace,
    changed_leaves,
    log_bayes_factor,
    pool,
)
from ctxtree.events.differences.exchange import Exchange, Placed, exchange_of, placed_windows
from ctxtree.events.differences.permutations import Permuter, Ranking
from ctxtree.events.differences.reading import (
    Sides,
    counted_cases,
    groups_of,
    is_on_both_strands,
    read_sides,
    weights_of,
)
from ctxtree.events.differences.units import Units
from ctxtree.events.differences.wandering import wanders

_PSEUDOCOUNTS = 0.5 * 4.0 ** np.arange(-6, 3)  # from a vocabulary's to that of nearly uniform bases
# The most symbols for each depth: a deeper tree would have too many cells to fill, or to permute quickly.
_DEPTHS = ((2, 8), (4, 5), (60, 3), (400, 2))
_PROTEIN_DEPTH = 2  # unlike events, any residue follows any other
_LEAST_POSTERIOR = 0.01
_LIKELIEST = 20  # cells, where none is significant alone
_TOO_FEW_UNITS = 3  # on each side: they can be parted in only 10 ways


@dataclass(frozen=True, eq=False)
class Difference:
    """The result of `diff`.

    Attributes
    ----------
    p_value : float
        The chance of so great a difference if both sides came from one source.
    log_bayes_factor : float
        The evidence for a difference, in nats, if a context tree made the symbols.
    contexts : list of Change
        What changed, the most changed first. It is empty unless `p_value` is at most 0.05.
    depth : int
        The longest context.
    permuted : str
        What changed sides in the permutations, such as "records" or "blocks".
    rotated : bool
        Whether the p-value is from rotations instead, since the sequences may change along their length.
    n_units : tuple of int
        How many records or blocks each side has.
    n_permutations : int
        How many were drawn.
    alphabet : Alphabet
        The symbols.
    pseudocount : float
        That of each symbol in the Dirichlet prior of the Bayes factor.
    posterior : dict of tuple to float
        Under that model, each context's probability of being a leaf that differs, where it is 0.01 or more.
    """

    p_value: float
    log_bayes_factor: float
    contexts: list[Change] = field(repr=False)
    depth: int
    permuted: str = field(repr=False)
    rotated: bool = field(repr=False)
    n_units: tuple[int, int] = field(repr=False)
    n_permutations: int = field(repr=False)
    alphabet: Alphabet = field(repr=False)
    pseudocount: float = field(repr=False)
    posterior: dict[tuple[Hashable, ...], float] = field(repr=False)

    def verdict(self) -> str:
        """Say what was found.

        Returns
        -------
        str
            A sentence, with the p-value.
        """
        p_value = f"p = {self.p_value:.2g}"
        if self.p_value > LEVEL:
            if max(self.n_units) <= _TOO_FEW_UNITS:
                return f"No evidence of a difference, from so little data: {p_value}"
            return f"No evidence of a difference: {p_value}"
        if self.p_value * (self.n_permutations + 1) < 2:
            p_value += f", the least that {self.n_permutations:,} permutations can give"
        if any(change.p_value is not None and change.p_value <= LEVEL for change in self.contexts):
            return f"The two sides differ: {p_value}"
        return f"The two sides differ, though no context is significant alone: {p_value}"


def diff(
    A: Sequences,
    B: Sequences,
    depth: int | str = "auto",
    *,
    alphabet: AlphabetSetting = "auto",
    end: bool | str = "auto",
    both_strands: bool | str = "auto",
    random_state: int | np.random.Generator | None = 0,
    n_jobs: int | None = -1,
) -> Difference:
    """Say whether two sets of sequences differ, and in which contexts.

    The p-value comes from permutations of whole records, and does not rest on a model. Where a side has only
    a few long sequences, it comes from long blocks, or from rotations if neighbouring blocks are alike.

    Parameters
    ----------
    A, B : collection of sequences
        The two sides. The records of a Dataset's group move together, and each counts by its weight.
        Whole numbers are counts of cases.
    depth : int or "auto", default="auto"
        The longest context. "auto" is 5 for DNA, 3 for most logs, 2 for proteins and 1 for prose.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "tokens", or a list
        of them. "auto" reads prose as words in lower case, and marks of punctuation.
    end : bool or "auto", default="auto"
        Whether to count the end of each sequence as a symbol. "auto" does for cases of events or states.
    both_strands : bool or "auto", default="auto"
        Whether to count DNA's reverse complement too. "auto" does unless the sequences favour one strand.
    random_state : int, Generator or None, default=0
        The seed of the permutations.
    n_jobs : int or None, default=-1
        The number of threads, which does not affect the result. -1 is all cores.

    Returns
    -------
    Difference
        It has the `p_value`, the `log_bayes_factor`, and the `contexts` that changed.

    Examples
    --------
    >>> from ctxtree import diff
    >>> before = [["order", "check", "pay"]] * 50
    >>> after = [["order", "check", "pay"]] * 30 + [["order", "pay"]] * 20
    >>> found = diff(before, after)
    >>> found.p_value < 0.01
    True
    >>> [(change.context, change.symbol, change.rate_a, change.rate_b) for change in found.contexts]
    [(('order',), 'pay', 0.0, 0.4), (('order',), 'check', 1.0, 0.6)]
    """
    check_n_jobs(n_jobs)
    random = check_random_state(random_state)
    sides = read_sides(A, B, alphabet)
    items = sides.items
    sizes = sides.n_in_a, len(items) - sides.n_in_a
    groups = [group for X, size in zip((A, B), sizes, strict=True) for group in groups_of(X, size)]
    weights = weights_of(A, B, sizes)
    n_in_a = sides.n_in_a
    if weights is not None and not any(group is not None for group in groups):
        rows, weights = counted_cases(weights, items.lengths)
        items = items.take(rows)
        groups = [None] * len(rows)
        n_in_a = int((rows < n_in_a).sum())
    exchange = exchange_of(items.lengths, n_in_a, groups, random)
    if _is_auto(depth):
        depth = _auto_depth(sides)
    depth = check_integer("depth, unless 'auto',", depth, 0, MAX_DEPTH)
    if _is_auto(end):
        end = exchange.of_code is None and not (sides.of_prose or items.alphabet.traits.molecular)
    items = replace(items, alphabet=replace(items.alphabet, end=check_flag("end", end)))
    if _is_auto(both_strands):
        both_strands = is_on_both_strands(items)
        if both_strands:
            log.info(
                "Both strands are counted (change it with %s)", either("both_strands=False", "--one-strand")
            )
    both_strands = check_flag("both_strands", both_strands)
    placed = placed_windows(items, exchange, depth, both_strands, weights)
    return _compared(placed, exchange, items.alphabet, sides.of_prose, random, n_jobs)


def _compared(
    placed: Placed,
    exchange: Exchange,
    alphabet: Alphabet,
    of_prose: bool,
    random: np.random.Generator,
    n_jobs: int | None,
) -> Difference:
    piece_in_a = exchange.in_a.repeat(exchange.per_block)
    for name, side in ("A", piece_in_a), ("B", ~piece_in_a):
        if not side[placed.piece_of].any():
            raise InputError(f"{name} has no symbol to count: all are gaps, ambiguity codes or of weight 0")
    pieces = Units.of(placed.windows, placed.piece_of, len(piece_in_a), placed.weights)
    units = pieces.in_runs(exchange.per_block)
    trie = units.trie
    candidates = Candidates.of(units)
    contrast = Contrast.of(units, candidates, exchange.in_a)
    model, work = _fitted_model(trie, alphabet)
    log_factor = log_bayes_factor(model, contrast.a, contrast.b, work)
    posterior = np.empty(trie.n_nodes)
    changed_leaves(model, work, posterior)
    observed = log_factor, float(contrast.net_scores.max())
    permuter = Permuter(model, work, candidates, observed, random, n_jobs)

    rotates = False
    if exchange.of_code is not None:
        # Blocks of one piece cannot be tested for wandering. They are so many that rotation loses little.
        rotates = exchange.per_block == 1 or wanders(
            placed.windows, placed.piece_of, piece_in_a, exchange.per_block, random
        )
    if rotates:
        ranking = permuter.rotated(pieces, piece_in_a)
    else:
        ranking = permuter.permuted(units, exchange.in_a, exchange.strata)
    contexts = []
    if ranking.p_value <= LEVEL:
        # A slight rotation keeps the greatest change, which would hide all the others.
        of_cells = permuter.permuted(units, exchange.in_a, exchange.strata) if rotates else ranking
        contexts = _changes(contrast, of_cells, alphabet, of_prose)

    n_in_a = int(exchange.in_a.sum())
    return Difference(
        p_value=ranking.p_value,
        log_bayes_factor=log_factor,
        contexts=contexts,
        depth=trie.depth,
        permuted=exchange.name,
        rotated=rotates,
        n_units=(n_in_a, len(units) - n_in_a),
        n_permutations=ranking.n_permutations,
        alphabet=alphabet,
        pseudocount=model.pseudocount,
        posterior={
            alphabet.decode(trie.context(node)): float(posterior[node])
            for node in np.flatnonzero(posterior >= _LEAST_POSTERIOR).tolist()
        },
    )


def _is_auto(setting: object) -> bool:
    return isinstance(setting, str) and setting == "auto"


def _auto_depth(sides: Sides) -> int:
    alphabet = sides.items.alphabet
    if sides.of_prose:
        return 1
    if alphabet.kind == "protein":
        return _PROTEIN_DEPTH
    return next((depth for most, depth in _DEPTHS if len(alphabet.known) <= most), 1)


def _fitted_model(trie: ContextCounts, alphabet: Alphabet) -> tuple[DifferenceModel, Workspace]:
    """With the pseudocount that best suits the two sides together, so that permutations do not change it."""
    n_symbols = len(alphabet.known)  # the stand-in for unseen symbols never occurs here
    if alphabet.end:
        n_symbols += 1
    models = [DifferenceModel.of(trie, max(n_symbols, 2), pseudocount) for pseudocount in _PSEUDOCOUNTS]
    work = Workspace.of(models[0])
    best = max(models, key=lambda model: pool(model, trie.cell_count, work))
    pool(best, trie.cell_count, work)
    return best, work


def _changes(contrast: Contrast, ranking: Ranking, alphabet: Alphabet, of_prose: bool) -> list[Change]:
    p_values = ranking.p_values_of(contrast.net_scores)
    listed = p_values <= LEVEL
    if not listed.any() and ranking.is_beyond_all:
        # As with a few books a side: the difference is plain, but too few splits exist to single out a word.
        listed[np.argsort(-contrast.net_scores, kind="stable")[:_LIKELIEST]] = True
        listed &= contrast.scores > LEAST_SCORE
    # A word's own rate matters to a reader, whatever words it follows.
    cells = contrast.changed_cells(listed, direct=not of_prose)
    return [contrast.change(cell, alphabet, float(p_values[cell])) for cell in cells.tolist()]
