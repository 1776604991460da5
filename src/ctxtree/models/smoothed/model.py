"""Hierarchical smoothing over every context seen: the strongest predictor here."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree._support.checks import check_random_state
from ctxtree._support.progress import log
from ctxtree._support.state import State, stored_as
from ctxtree._support.types import AlphabetSetting, Seed
from ctxtree._support.wording import either
from ctxtree.counting.counts import ContextCounts, count
from ctxtree.counting.windows import Windows
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.settling import settle_alphabet
from ctxtree.models.base import is_fitted
from ctxtree.models.counted import CountedModel
from ctxtree.models.depth import best_depth, deepest_candidate, some_of
from ctxtree.models.smoothed import discounts, grams
from ctxtree.models.smoothed.fitted import FittedSmoothedTree, checked_discount
from ctxtree.models.smoothed.stream import Stream, stream_of
from ctxtree.models.stand_ins import start_is_real, without_starts
from ctxtree.models.tree import Tree

_DEPTH_PROBES = 8000  # distinct windows that are left out to judge each depth
# Up to this size and depth, a sequential pass takes the deepest candidate instead of searching.
_UNSEARCHED_SYMBOLS = 2_000_000
_UNSEARCHED_DEPTH = 11
# What "auto" means in a stream, which cannot fit them.
_STREAM_DISCOUNT = 0.75
_STREAM_DEPTH = 4


@stored_as("SmoothedTree")
class SmoothedTree(CountedModel):
    """A model of the next symbol that smooths over every context seen: the strongest predictor here.

    Each context's counts are discounted, and what that frees is shared out as its parent predicts.

    Parameters
    ----------
    discount : float or "auto", default="auto"
        A number between 0 and 1 gives interpolated Kneser-Ney with that discount. "auto" fits the
        discounts and concentrations of a Pitman-Yor hierarchy, level by level, by leaving one position
        out.
    depth : int or "auto", default="auto"
        The longest context, from 0 to 64. "auto" chooses it from the data.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "events", "tokens", or
        a list of them.
    start : {"pad", "skip"}, default="pad"
        With "pad" every position counts. With "skip" the first symbols of a sequence serve only as
        context.
    end : bool or "auto", default="auto"
        Whether the end of a sequence counts as a symbol, as suits event logs.
        With "auto" it does if X is the Dataset of an event log.
    random_state : int, Generator or None, default=0
        The seed of every random choice.

    Attributes
    ----------
    alphabet_ : Alphabet
        The alphabet that was settled. Its `symbols` are in the order of probability columns.
    depth_ : int
        The depth that was used.
    start_ : str
        The `start` that was used.
    tree_ : Tree
        Every context that was seen.

    Examples
    --------
    >>> from ctxtree import SmoothedTree
    >>> model = SmoothedTree(depth=2).fit(["abracadabra", "abrasive"])
    >>> model.fill_in("ab", "a")[0][0]
    'r'
    """

    _fitted_class = FittedSmoothedTree
    _fitted: FittedSmoothedTree | None

    def __init__(
        self,
        *,
        discount: float | str = "auto",
        depth: int | str = "auto",
        alphabet: AlphabetSetting = "auto",
        start: str = "pad",
        end: bool | str = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.discount = discount
        self.depth = depth
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.random_state = random_state

    def stream(self, half_life: float | None = None) -> Stream:
        """Go on learning and predicting event by event, for many interleaved cases. The model is not changed.

        An unfitted model starts from nothing, at depth 4 unless it has one. A discount of "auto" is 0.75
        here.

        Parameters
        ----------
        half_life : float, optional
            The number of events after which one counts half. Memory is then bounded. The default never
            forgets.

        Returns
        -------
        Stream
            It has `update(case, symbol)`, `predict_proba(case)`, `close(case)` and `symbols_`.
        """
        self._check_settings()
        discount = checked_discount(self.discount) or _STREAM_DISCOUNT
        if is_fitted(self):
            return stream_of(self.alphabet_, self._counts, self.depth_, self.start_, discount, half_life)
        depth = self._given_depth()
        if depth is None:
            depth = _STREAM_DEPTH
        alphabet = settle_alphabet(self.alphabet, [], self.end)
        return stream_of(alphabet, None, depth, self.start, discount, half_life)

    def _fitted_model(self) -> FittedSmoothedTree:
        counts = self._counts
        if self._fitted is None:
            self._fitted = self._smoothed_with(_table_for([counts], self._discount))
        return self._fitted

    def _smoothed_with(self, table: Floats) -> FittedSmoothedTree:
        return FittedSmoothedTree(
            self.alphabet_, self.depth_, self.start_, self._counts, self._discount, table
        )

    def _fitted_on(self, counts: ContextCounts) -> FittedSmoothedTree:
        return replace(self._fitted_model(), counts=counts)

    def _compete_equally(self, models: Sequence[Self]) -> None:
        shared = _table_for([model._counts for model in models], models[0]._discount)
        for model in models:
            model._fitted = model._smoothed_with(shared)

    def _check_settings(self) -> None:
        super()._check_settings()
        checked_discount(self.discount)

    def _settle(self, alphabet: Alphabet) -> None:
        self._discount = checked_discount(self.discount)

    def _sequential_depth(self, items: Encoded) -> int:
        """Learned discounts make spare levels harmless, and a search would take longer than they do."""
        all_auto = self._given_depth() is None and checked_discount(self.discount) is None
        if all_auto and self.start == "pad" and items.size <= _UNSEARCHED_SYMBOLS:
            deepest = deepest_candidate(items, self.start)
            if deepest <= _UNSEARCHED_DEPTH:
                return deepest
        return self._depth_for(items)

    def _choose_depth(self, alphabet: Alphabet, windows: Windows) -> int:
        return self._choose_shared_depth(alphabet, [windows])

    def _choose_shared_depth(self, alphabet: Alphabet, groups: Sequence[Windows]) -> int:
        """The depth at which one model for each group best predicts positions that are left out in turn."""
        rng = check_random_state(self.random_state)
        discount = checked_discount(self.discount)
        groups = [some_of(windows, rng, len(groups)) for windows in groups]
        probes = _probes(groups, rng)

        def log_likelihood(depth: int) -> float:
            left_out = discounts.LeftOut.at([windows.shortened(depth) for windows in groups], probes)
            table = left_out.fit() if discount is None else discounts.fixed_table(discount, depth)
            return left_out.log_likelihood(table)

        return best_depth(log_likelihood, groups[0].depth)

    def _run_through(self, windows: Windows, resume: bool) -> Floats:
        if resume or not grams.suits(windows):
            return super()._run_through(windows, resume)
        learn = grams.GramCounts(windows).learn
        table = self._given_table(windows.depth)
        return discounts.predict_and_learn(learn, len(windows), windows.depth, windows.n_symbols, table)

    def _sequential(self, trie: ContextCounts, cells: Codes, resume: bool) -> Floats:
        learn = discounts.learner_on(trie, cells)
        table = self._fitted_model().table if resume else self._given_table(trie.depth)
        return discounts.predict_and_learn(learn, len(cells), trie.depth, trie.n_symbols, table)

    def _given_table(self, depth: int) -> Floats | None:
        return None if self._discount is None else discounts.fixed_table(self._discount, depth)

    def _tree(self) -> Tree:
        log.info("A smoothed model keeps every context; %s selects a tree", either("CTW", "--model ctw"))
        counts = self._counts
        probability = np.exp(self._fitted_model().back_off.log_probability)
        nodes = (
            counts.parent,
            counts.symbol,
            np.ones(counts.n_nodes, bool),
            counts.cell_start.astype(np.int64),
        )
        tree = Tree(self.alphabet_, *nodes, counts.cell_symbol, counts.cell_count, probability)
        return tree if start_is_real(counts, self.alphabet_) else without_starts(tree)

    def _restore(self, state: State) -> None:
        fitted = FittedSmoothedTree._from_state(state)
        self._restore_counts(fitted, fitted.counts, state["tail"])
        self._discount = fitted.discount


def _probes(groups: Sequence[Windows], rng: np.random.Generator) -> list[Indices]:
    """The windows of each group to leave out.

    Equal windows cost as one, so the more they repeat the more are taken: in most event logs, all.
    """

    def drawn(number: float) -> list[Indices]:
        share = min(1.0, number / sum(map(len, groups)))
        return [
            rng.choice(len(windows), math.ceil(share * len(windows)), replace=False) for windows in groups
        ]

    probes = drawn(_DEPTH_PROBES)
    tables = (count(windows.take(some)) for windows, some in zip(groups, probes, strict=True))
    copies = sum(map(len, probes)) / sum(len(counts.leaf_cells()) for counts in tables)
    return drawn(_DEPTH_PROBES * copies)


def _table_for(tables: Sequence[ContextCounts], discount: float | None) -> Floats:
    if discount is None:
        return discounts.LeftOut.of(tables).fit()
    return discounts.fixed_table(discount, tables[0].depth)
