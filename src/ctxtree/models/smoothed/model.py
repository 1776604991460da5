"""Hierarchical smoothing over every context seen: the strongest predictor here."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.checks import check_choice, check_number, check_random_state
from ctxtree._support.progress import log
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.wording import either
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.windows import Windows
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.settling import settle_alphabet
from ctxtree.models.counted import CountedModel
from ctxtree.models.depth import best_depth, deepest_candidate, some_of
from ctxtree.models.forest import LogTree
from ctxtree.models.smoothed import discounts, smoothing
from ctxtree.models.smoothed.backoff import BackOff
from ctxtree.models.smoothed.stream import Stream, stream_of
from ctxtree.models.tree import Tree

_DEPTH_PATHS = 8000
_UNSEARCHED_SYMBOLS, _UNSEARCHED_DEPTH = 2_000_000, 11
_STREAM_DISCOUNT = 0.75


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
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "tokens", or a list
        of them.
    start : {"pad", "skip"}, default="pad"
        With "pad" every position counts. With "skip" the first symbols of a sequence serve only as
        context.
    end : bool, default=False
        Whether the end of a sequence counts as a symbol, as suits event logs.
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

    _has_log_tree = True

    def __init__(
        self,
        *,
        discount: float | str = "auto",
        depth: int | str = "auto",
        alphabet: Any = "auto",
        start: str = "pad",
        end: bool = False,
        random_state: Any = 0,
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
        discount = self._given_discount() or _STREAM_DISCOUNT
        if hasattr(self, "alphabet_"):
            return stream_of(self.alphabet_, self._counts, self.depth_, self.start_, discount, half_life)
        depth = self._given_depth()
        return stream_of(
            settle_alphabet(self.alphabet, [], self.end),
            None,
            4 if depth is None else depth,
            self.start,
            discount,
            half_life,
        )

    @property
    def _table(self) -> Floats:
        if self._known_table is None:
            self._known_table: Floats | None = _table_for([self._counts], self._discount)
        return self._known_table

    @property
    def _back_off(self) -> BackOff:
        if self._known_back_off is None:
            c = self._counts
            links = c.level_start, c.cell_start, c.cell_parent
            parts = smoothing.interpolate(
                *links, c.cell_count, *discounts.summary_of(c), self._table, c.n_symbols
            )
            self._known_back_off: BackOff | None = BackOff(c, *(np.log(part, out=part) for part in parts))
        return self._known_back_off

    def _compete_equally(self, models: Sequence[Self]) -> None:
        shared = _table_for([model._counts for model in models], models[0]._discount)
        for model in models:
            model._known_table = shared

    def _in_logs(self) -> LogTree:
        return self._back_off.in_logs()

    def _given_discount(self) -> float | None:
        if isinstance(self.discount, str):
            check_choice("discount (a number, or a name)", self.discount, ["auto"])
            return None
        return check_number("discount", self.discount, 0, 1, exclusive=True)

    def _check_settings(self) -> None:
        super()._check_settings()
        self._given_discount()

    def _settle(self, alphabet: Alphabet) -> None:
        self._discount = self._given_discount()

    def _counts_changed(self) -> None:
        self._known_table = self._known_back_off = None

    def _sequential_depth(self, items: Encoded) -> int:
        """Learned discounts make spare levels harmless, and a search would take longer than they do."""
        learns = self._given_depth() is None and self._given_discount() is None and self.start == "pad"
        if learns and items.size <= _UNSEARCHED_SYMBOLS:
            deepest = deepest_candidate(items, self.start)
            if deepest <= _UNSEARCHED_DEPTH:
                return deepest
        return self._depth_for(items)

    def _choose_depth(self, alphabet: Alphabet, windows: Windows) -> int:
        return self._choose_shared_depth(alphabet, [windows])

    def _choose_shared_depth(self, alphabet: Alphabet, groups: Sequence[Windows]) -> int:
        """The depth at which one model for each group best predicts positions that are left out in turn."""
        rng, discount = check_random_state(self.random_state), self._given_discount()
        groups = [some_of(windows, rng, len(groups)) for windows in groups]

        def log_likelihood(depth: int) -> float:
            left_out = discounts.LeftOut.at([windows.shortened(depth) for windows in groups], probes)
            table = left_out.fit() if discount is None else discounts.fixed_table(discount, depth)
            return left_out.log_likelihood(table)

        share = min(1.0, _DEPTH_PATHS / sum(map(len, groups)))
        probes = [
            rng.choice(len(windows), int(np.ceil(share * len(windows))), replace=False) for windows in groups
        ]
        return best_depth(log_likelihood, groups[0].depth)

    def _log_probabilities(self, windows: Windows) -> Floats:
        return self._back_off.log_probabilities(windows)

    def _distributions(self, windows: Windows) -> Floats:
        return self._back_off.distributions(windows)

    def _sequential(self, trie: ContextCounts, cells: Codes, resume: bool) -> Floats:
        if resume:
            return discounts.predict_and_learn(trie, cells, self._table)
        fixed = None if self._discount is None else discounts.fixed_table(self._discount, trie.depth)
        return discounts.predict_and_learn(trie, cells, fixed)

    def _tree(self) -> Tree:
        log.info("A smoothed model keeps every context; %s selects a tree", either("CTW", "--model ctw"))
        c, probability = self._counts, np.exp(self._back_off.log_probability)
        nodes = c.parent, c.symbol, np.ones(c.n_nodes, bool), c.cell_start.astype(np.int64)
        return Tree(self.alphabet_, *nodes, c.cell_symbol, c.cell_count, probability)

    def _model_state(self) -> State:
        return super()._model_state() | {"discount": self._discount, "table": self._table}

    def _restore_model(self, state: State) -> None:
        super()._restore_model(state)
        self._discount = SmoothedTree(discount=state["discount"] or "auto")._given_discount()
        table = stored_array(
            state["table"], np.float64, (self.depth_ + 1, smoothing.N_KINDS, smoothing.N_SUMS), 0
        )
        expect((table[..., [0, 1, 2, 4]] < 1).all() and table[..., 0].all(), "its discounts are out of range")
        self._known_table = table


def _table_for(tables: Sequence[ContextCounts], discount: float | None) -> Floats:
    if discount is None:
        return discounts.LeftOut.of(tables).fit()
    return discounts.fixed_table(discount, tables[0].depth)
