"""diff."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from ctxtree._support.arrays import Floats, Indices, owners_of
from ctxtree._support.checks import check_flag, check_integer, check_random_state
from ctxtree._support.limits import MAX_DEPTH, require_memory
from ctxtree._support.progress import log
from ctxtree._support.threads import check_n_jobs
from ctxtree._support.types import AlphabetSetting, Sequences
from ctxtree._support.wording import either
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.strands import require_strands, with_both_strands
from ctxtree.counting.windows import origins_of, windows_of
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.dataset import Dataset
from ctxtree.errors import InputError
from ctxtree.events.differences.changes import LEAST_SCORE, LEVEL, Candidates, Change, Contrast
from ctxtree.events.differences.evidence import (
    DifferenceModel,
    Workspace,
    changed_leaves,
    log_bayes_factor,
    pool,
)
from ctxtree.events.differences.exchange import Exchange, exchange_of
from ctxtree.events.differences.permutations import Ranking
from ctxtree.events.differences.reading import Sides, is_on_both_strands, read_sides
from ctxtree.events.differences.units import Units

_PSEUDOCOUNTS = 0.5 * 4.0 ** np.arange(-6, 3)  # from a vocabulary's to that of nearly uniform bases
# The most symbols for each depth: a deeper tree would have too many cells to fill, or to permute quickly.
_DEPTHS = ((2, 8), (4, 5), (60, 3), (400, 2))
_PROTEIN_DEPTH = 2  # unlike events, any residue follows any other
_LEAST_POSTERIOR = 0.01
_LIKELIEST = 20  # cells, where none is significant alone
_TOO_FEW_UNITS = 3  # on each side: they can be parted in only 10 ways
_BYTES_A_WINDOW = 80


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
    n_units : tuple of int
        How many of those each side has.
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

    The p-value comes from permutations of whole records, or of long blocks where a side has only a few long
    sequences. It does not rest on a model.

    Parameters
    ----------
    A, B : collection of sequences
        The two sides. The records of a Dataset's group move together, and each counts by its weight.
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
    groups = [group for X, size in zip((A, B), sizes, strict=True) for group in _groups(X, size)]
    exchange = exchange_of(items.lengths, sides.n_in_a, groups, random)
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
    weights = _weights(A, B, sizes)
    units = _units(items, exchange, depth, check_flag("both_strands", both_strands), weights)

    trie = units.trie
    candidates = Candidates.of(units)
    contrast = Contrast.of(units, candidates, exchange.in_a)
    for name, totals in ("A", contrast.totals_a), ("B", contrast.totals_b):
        if totals[0] == 0:
            raise InputError(f"{name} has no symbol to count: all are gaps, ambiguity codes or of weight 0")
    model, work = _fitted_model(trie, items.alphabet)
    log_factor = log_bayes_factor(model, contrast.a, contrast.b, work)
    posterior = np.empty(trie.n_nodes)
    changed_leaves(model, work, posterior)
    observed = log_factor, float(contrast.scores.max())
    ranking = Ranking.of(units, exchange, model, work, candidates, observed, random, n_jobs)

    n_in_a = int(exchange.in_a.sum())
    return Difference(
        p_value=ranking.p_value,
        log_bayes_factor=log_factor,
        contexts=_changes(contrast, ranking, items.alphabet, sides.of_prose),
        depth=depth,
        permuted=exchange.name,
        n_units=(n_in_a, len(units) - n_in_a),
        n_permutations=ranking.n_permutations,
        alphabet=items.alphabet,
        pseudocount=model.pseudocount,
        posterior={
            items.alphabet.decode(trie.context(node)): float(posterior[node])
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


def _groups(X: Sequences, size: int) -> list[Hashable]:
    """A record that is a group of its own, by its id, is no kin of one with that id on the other side."""
    if not isinstance(X, Dataset) or X.groups is None:
        return [None] * size
    return [None if group == name else group for group, name in zip(X.groups, X.ids, strict=True)]


def _weights(A: Sequences, B: Sequences, sizes: tuple[int, int]) -> Floats | None:
    given = [X.weights if isinstance(X, Dataset) else None for X in (A, B)]
    if given[0] is None and given[1] is None:
        return None
    filled = [np.ones(size) if side is None else side for side, size in zip(given, sizes, strict=True)]
    weights = np.concatenate(filled).astype(np.float64)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("every weight must be a finite number of at least 0")
    if 0 < weights.mean() < 1:  # shares would make every count look too small to tell
        weights /= weights.mean()
    return weights


def _units(
    items: Encoded, exchange: Exchange, depth: int, both_strands: bool, weights: Floats | None
) -> Units:
    seen = items
    if both_strands:
        require_strands(items.alphabet)
        seen = with_both_strands(items)
    require_memory(_BYTES_A_WINDOW * seen.size, f"comparing {items.size:,} symbols", "compare samples")
    windows = windows_of(seen, depth, "pad")
    if len(windows) == 0:
        raise InputError("there is no symbol to count: all are gaps or ambiguity codes")
    item_of = owners_of(windows.item_bounds)
    if exchange.of_item is not None:
        unit_of = exchange.of_item[item_of]
    else:
        assert exchange.of_code is not None
        unit_of = _blocks_of_windows(items, seen, exchange.of_code, depth)
    if weights is None:
        return Units.of(windows, unit_of, len(exchange.in_a))
    counted = weights[item_of] > 0
    return Units.of(windows.take(counted), unit_of[counted], len(exchange.in_a), weights[item_of[counted]])


def _blocks_of_windows(items: Encoded, seen: Encoded, block_of: Indices, depth: int) -> Indices:
    """A base is in the same block on both strands, and an end is in that of the symbol before it."""
    blocks = replace(items, codes=block_of.astype(np.int32))
    if seen is not items:
        blocks = with_both_strands(blocks, complement=False)
    origins = np.maximum.accumulate(origins_of(seen, depth, "pad").clip(min=0))
    return blocks.codes[origins].astype(np.int64)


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
    if ranking.p_value > LEVEL:
        return []
    p_values = ranking.p_values_of(contrast.scores)
    listed = p_values <= LEVEL
    if not listed.any() and ranking.is_beyond_all:
        # As with a few books a side: the difference is plain, but too few splits exist to single out a word.
        listed[np.argsort(-contrast.scores, kind="stable")[:_LIKELIEST]] = True
        listed &= contrast.scores > LEAST_SCORE
    # A word's own rate matters to a reader, whatever words it follows.
    cells = contrast.changed_cells(listed, direct=not of_prose)
    return [contrast.change(cell, alphabet, float(p_values[cell])) for cell in cells.tolist()]
