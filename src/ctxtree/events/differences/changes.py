"""What changed: the symbols whose rate after some context differs between two sides."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices, owners_of, sums_by
from ctxtree._support.jit import ix, jit_bare, jit_part
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.windows import Windows
from ctxtree.data.alphabet import Alphabet, Special, separator_of, text_of
from ctxtree.events.differences.units import Units

LEVEL = 0.05  # the chance that anything is listed when nothing differs
ANYWHERE = "<any>"  # how a table shows the empty context
_LEAST_COUNT = 3  # a symbol that is rarer after a context can show nothing
LEAST_SCORE = 2.0  # of a cell that would be significant if it were the only one
_SHORTER_PREFERRED = 1.25  # longer contexts are harder to read, so they must explain so much more
_DECIMALS = 6  # scores that agree so far are tied
_LEAST_DIRECT_SHARE = 0.25  # of a change, that must remain once the symbol before the context is allowed for


@dataclass(frozen=True)
class Change:
    """A symbol whose rate after a context differs between two sides.

    Attributes
    ----------
    context : tuple
        The symbols before, in time order. If there are none, the rate is that among all symbols.
    symbol : object
        The symbol that follows.
    rate_a, rate_b : float
        The share of the context's occurrences that the symbol follows, on each side.
    count_a, count_b : float
        How often it does.
    total_a, total_b : float
        How often the context occurs.
    score : float
        The log-likelihood ratio for two rates against one, in nats.
    p_value : float or None
        The chance that any context at all differs so clearly when the sides have one source.
    """

    context: tuple[Hashable, ...]
    symbol: Hashable
    rate_a: float
    rate_b: float
    count_a: float
    count_b: float
    total_a: float
    total_b: float
    score: float
    p_value: float | None = None

    def text(self, alphabet: Alphabet) -> str:
        """Say it in one line.

        Parameters
        ----------
        alphabet : Alphabet
            That of the result.

        Returns
        -------
        str
            Such as `check → pay: 90% to 12%`.
        """
        step = phrase([self.symbol], alphabet)
        if self.context:
            step = f"{phrase(self.context, alphabet)} → {step}"
        return f"{step}: {percent(self.rate_a)} to {percent(self.rate_b)}"


def phrase(symbols: Sequence[Hashable], alphabet: Alphabet) -> str:
    """Symbols as one string, in which events with spaces in their names can be told apart."""
    names = [str(each) if isinstance(each, Special) else text_of([each], alphabet) for each in symbols]
    if alphabet.traits.of_tokens and any(" " in name for name in names):
        return " → ".join(names)
    return separator_of(alphabet).join(names)


def percent(rate: float) -> str:
    """With two digits, however small."""
    digits = 3 if rate > 0.99 else 2  # or 99.6% would read as always
    return f"{np.format_float_positional(100 * rate, digits, fractional=False, trim='-')}%"


class Candidates(NamedTuple):
    """The cells that could show a difference."""

    cells: Indices
    nodes: Indices
    counts: Floats  # on both sides together
    totals: Floats  # of their nodes
    pooled: Floats  # the log-likelihood of one rate
    dispersions: Floats
    handicaps: Floats  # so that the many long contexts do not drown the few short ones

    @classmethod
    def of(cls, units: Units) -> Self:
        trie = units.trie
        totals = trie.totals[trie.cell_node]
        cells = np.flatnonzero(np.minimum(trie.cell_count, totals - trie.cell_count) >= _LEAST_COUNT)
        counts = trie.cell_count[cells]
        rates = counts / totals[cells]
        pooled = counts * np.log(rates) + (totals[cells] - counts) * np.log1p(-rates)
        nodes = trie.cell_node[cells]
        levels = np.searchsorted(trie.level_start, nodes, side="right")
        handicaps = np.log(np.bincount(levels)[levels]) / 2
        return cls(cells, nodes, counts, totals[cells], pooled, units.dispersions[cells], handicaps)


@jit_part
def _log_likelihood(count: float, total: float) -> float:
    rest = total - count
    if count <= 0 or rest <= 0:
        return 0.0
    return count * math.log(count / total) + rest * math.log(rest / total)


@jit_bare
def score_cells(candidates: Candidates, a: Floats, totals_a: Floats, scores: Floats) -> float:
    """Write each candidate's score, from one side's counts. Returns the highest, less its handicap."""
    highest = 0.0
    for at in range(len(scores)):
        count = a[ix(candidates.cells[at])]
        total = totals_a[ix(candidates.nodes[at])]
        apart = _log_likelihood(count, total)
        apart += _log_likelihood(candidates.counts[at] - count, candidates.totals[at] - total)
        scores[at] = (apart - candidates.pooled[at]) / candidates.dispersions[at]
        highest = max(highest, scores[at] - candidates.handicaps[at])
    return highest


@dataclass(frozen=True, eq=False)
class Contrast:
    """The two sides' counts in every cell, and its score."""

    trie: ContextCounts
    a: Floats
    b: Floats
    totals_a: Floats
    totals_b: Floats
    scores: Floats  # `log_ratios` over the dispersions, which is what a test goes by
    log_ratios: Floats
    net_scores: Floats  # less the handicaps, and at least 0

    @classmethod
    def of(cls, units: Units, candidates: Candidates, in_a: Flags) -> Self:
        trie = units.trie
        a = units.tally(in_a)
        b = units.tally(~in_a)
        totals_a = sums_by(trie.cell_node, a, trie.n_nodes)
        found = np.empty(len(candidates.cells))
        score_cells(candidates, a, totals_a, found)
        scores = np.zeros(len(a))
        scores[candidates.cells] = found
        totals_b = sums_by(trie.cell_node, b, trie.n_nodes)
        net_scores = np.zeros(len(a))
        net_scores[candidates.cells] = np.maximum(found - candidates.handicaps, 0)
        return cls(trie, a, b, totals_a, totals_b, scores, scores * units.dispersions, net_scores)

    def changed_cells(self, significant: Flags, direct: bool = True) -> Indices:
        """Some of the significant cells, the most changed first, so that each change is told once.

        Of nested contexts for one symbol, those are taken that explain most, less a price for each. With
        `direct`, a symbol is left out if its rate changed only because that of the symbols before it did.
        """
        if not significant.any():
            return np.empty(0, np.int64)
        if direct:
            directly = significant & ~self._follows_from_others()
            if directly.any():
                significant = directly
        price = min(math.log(len(self.scores)), self.log_ratios[significant].min() / 2)
        cells = np.flatnonzero(_best_of_nested(self.trie, np.where(significant, self.log_ratios - price, 0)))
        rises = self.b[cells] * self.totals_a[self.trie.cell_node[cells]]
        rises -= self.a[cells] * self.totals_b[self.trie.cell_node[cells]]
        # Of two equal changes, such as a step and the one that replaced it, the new one is first.
        return cells[np.lexsort((-rises, -self.log_ratios[cells].round(_DECIMALS)))]

    def change(self, cell: int, alphabet: Alphabet, p_value: float | None = None) -> Change:
        node = int(self.trie.cell_node[cell])
        count_a = float(self.a[cell])
        count_b = float(self.b[cell])
        total_a = float(self.totals_a[node])
        total_b = float(self.totals_b[node])
        return Change(
            context=alphabet.decode(self.trie.context(node)),
            symbol=alphabet.symbols[self.trie.cell_symbol[cell]],
            rate_a=count_a / total_a,
            rate_b=count_b / total_b,
            count_a=count_a,
            count_b=count_b,
            total_a=total_a,
            total_b=total_b,
            score=float(self.log_ratios[cell]),
            p_value=p_value,
        )

    def _follows_from_others(self) -> Flags:
        """The cells whose excess on one side is nearly gone within each longer context."""
        trie = self.trie
        excess = self.a - trie.cell_count * (self.totals_a / trie.totals)[trie.cell_node]
        deeper = trie.cell_parent >= 0
        within = sums_by(trie.cell_parent[deeper], excess[deeper], len(excess))
        has_children = np.diff(trie.child_start)[trie.cell_node] > 0
        return np.asarray(has_children & (within * excess < _LEAST_DIRECT_SHARE * excess**2))


def _best_of_nested(trie: ContextCounts, gains: Floats) -> Flags:
    """The cells with the greatest sum of gains, of which none is above another."""
    starts = trie.cell_start[trie.level_start]
    levels = [slice(starts[depth], starts[depth + 1]) for depth in range(1, trie.depth + 1)]
    below = np.zeros(len(gains))
    for level in reversed(levels):
        below += sums_by(trie.cell_parent[level], np.maximum(gains[level], below[level]), len(gains))
    wins = (gains > 0) & (gains * _SHORTER_PREFERRED >= below)
    covered = np.zeros(len(gains), bool)
    for level in levels:
        covered[level] = (covered | wins)[trie.cell_parent[level]]
    return wins & ~covered


def changes_between(windows: Windows, in_a: Flags, alphabet: Alphabet) -> list[Change]:
    """What changed between two sides that are known to differ, the most changed first.

    `in_a` says which items of the windows are on the first side. Nothing is permuted: the bar is
    Bonferroni's, and the strongest change is given even if it falls short.
    """
    units = Units.of(windows, owners_of(windows.item_bounds), len(in_a))
    candidates = Candidates.of(units)
    contrast = Contrast.of(units, candidates, in_a)
    if len(candidates.cells) == 0:
        return []
    cells = contrast.changed_cells(contrast.scores > math.log(len(candidates.cells) / LEVEL))
    if len(cells) == 0:
        cells = contrast.changed_cells(contrast.scores > LEAST_SCORE)[:1]
    return [contrast.change(cell, alphabet) for cell in cells.tolist()]
