"""How far windows stand above their own shuffles by chance. See docs/methods/peaks.md."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree.data.alphabet import Encoded
from ctxtree.decisions.ranks import ExponentialTail, count_as_high, p_values
from ctxtree.genomes.shuffles import shuffled
from ctxtree.genomes.spool import Spool
from ctxtree.genomes.windows import WindowScore

_LOCAL_SHUFFLES = 6  # their mean score is a window's local level
_MARGIN = 2  # standard deviations by which one shuffle may overstate that level
_NOISE_SAMPLE = 256  # windows on which that deviation is measured

# The background has a shuffle for every fourth window of the input, within these limits.
_WINDOWS_A_SHUFFLE = 4
_MOST_SHUFFLES = 2**17
_FEWEST_SHUFFLES = 2**13
_FEWEST_FOR_A_WINDOW = 2**10  # that many for each window will do, where there are only a few

_TAIL_SIZE = 100  # the highest leads, to which the tail is fitted
_EXACT_SHARE = 0.005  # of the background, the top whose leads are found; the rest keep an upper bound
_ROUNDING = 1e-9  # a lead within this share of the scores' size is no lead
_SMALLEST_P_VALUE = 1e-300  # so that its logarithm can be written


@dataclass(frozen=True)
class Shuffler:
    """Scores shuffles of the windows of a scan."""

    spool: Spool
    scoring: WindowScore

    def scores(self, windows: Array, seeds: Indices) -> Floats:
        """A shuffle of each window for each column of seeds."""
        scores = np.empty(seeds.size)
        for rows, items in self.spool.contents(np.repeat(windows, seeds.shape[1])):
            scores[rows] = self._scores(items, seeds.ravel()[rows])
        return scores.reshape(seeds.shape)

    def _scores(self, items: Encoded, seeds: Indices) -> Floats:
        # Where most pairs occur once or never, few other orders have the same pairs.
        pairs_repeat = len(items.alphabet.known) ** 2 <= self.scoring.window
        return self.scoring(shuffled(items, seeds, keep_pairs=pairs_repeat))


@dataclass(frozen=True)
class Leads:
    """A window's lead is its score less the higher of `level` and the mean score of its own shuffles.

    Each window has a key, which seeds those.
    """

    shuffler: Shuffler
    level: float  # the mean score of the background
    noise: float  # the standard deviation among the shuffles of one window

    def at_most(self, windows: Array) -> Floats:
        return np.asarray(windows["score"] - self.level)

    def hopeful(self, windows: Array, keys: Indices) -> Floats:
        """From the first shuffle alone, with a margin, so that it is seldom too low."""
        first = self.shuffler.scores(windows, keys[:, None] * _LOCAL_SHUFFLES)[:, 0]
        return np.asarray(windows["score"] - np.fmax(first - _MARGIN * self.noise, self.level))

    def in_full(self, windows: Array, keys: Indices) -> Floats:
        scores = self.shuffler.scores(windows, keys[:, None] * _LOCAL_SHUFFLES + np.arange(_LOCAL_SHUFFLES))
        local_levels = np.ma.masked_invalid(scores).mean(axis=1).filled(self.level)
        return np.asarray(windows["score"] - np.maximum(local_levels, self.level))

    def exact_at_top(self, windows: Array, keys: Indices) -> Floats:
        """For windows whose scores descend. Leads below the highest are left as upper bounds."""
        n_exact = max(int(_EXACT_SHARE * len(windows)), _TAIL_SIZE + 1)
        leads = self.at_most(windows)
        cut = -np.inf
        for done in range(0, len(windows), n_exact):
            if leads[done] <= max(cut, 0):
                break
            rows = np.arange(done, min(done + n_exact, len(windows)))
            leads[rows] = self.hopeful(windows[rows], keys[rows])
            high = rows[leads[rows] > cut]
            leads[high] = np.minimum(leads[high], self.in_full(windows[high], keys[high]))
            cut = np.partition(leads[: done + n_exact], -n_exact)[-n_exact]
        return leads


@dataclass(frozen=True, eq=False)
class Background:
    """The p-values of windows, by the ranks of their leads among those of shuffles."""

    leads: Leads
    by_chance: Floats  # sorted
    rounding: float

    @classmethod
    def of(cls, spool: Spool, scoring: WindowScore) -> Self | None:
        """None if too few shuffles can be scored."""
        shuffler = Shuffler(spool, scoring)
        windows = _sample(spool)
        # The input's windows have their positions for keys, so these take the numbers below 0.
        seeds = -1 - np.arange(len(windows))
        keys = seeds - len(windows)
        # From here on each stands for a shuffle of itself, whose shuffles are its own.
        windows["score"] = shuffler.scores(windows, seeds[:, None])[:, 0]
        scored = np.flatnonzero(np.isfinite(windows["score"]))
        if len(scored) <= _TAIL_SIZE:
            return None
        some = scored[:: max(len(scored) // _NOISE_SAMPLE, 1)]
        differences = shuffler.scores(windows[some], keys[some, None])[:, 0] - windows["score"][some]
        scores = windows["score"][scored]
        leads = Leads(shuffler, float(scores.mean()), float(np.sqrt(np.nanmean(differences**2) / 2)))
        order = scored[np.argsort(-scores, kind="stable")]
        by_chance = np.sort(leads.exact_at_top(windows[order], keys[order]))
        return cls(leads, by_chance, _ROUNDING * float(np.abs(scores).max()))

    def least_p_values(self, windows: Array) -> Floats:
        """Bounds that cost no shuffles."""
        return self._p_values_of(self.leads.at_most(windows))

    def hopeful_p_values(self, windows: Array) -> Floats:
        return self._p_values_of(self.leads.hopeful(windows, windows["start"]))

    def p_values(self, windows: Array) -> Floats:
        return self._p_values_of(self.leads.in_full(windows, windows["start"]))

    def _p_values_of(self, leads: Floats) -> Floats:
        tail = self._tail()
        result = p_values(leads, self.by_chance)
        beyond = leads > tail.start
        counted = count_as_high(leads[beyond], self.by_chance) / len(self.by_chance)
        fitted = np.exp(tail.log_rates(leads[beyond]))
        result[beyond] = np.maximum(np.maximum(fitted, counted), _SMALLEST_P_VALUE)
        result[leads <= self.rounding] = 1
        return result

    def _tail(self) -> ExponentialTail:
        start = float(self.by_chance[-_TAIL_SIZE - 1])
        spread = float(self.by_chance[-_TAIL_SIZE:].mean()) - start
        if spread <= self.rounding:  # the scores take few values, and those at the top say nothing of a tail
            spread = max(start, float(self.by_chance.std()), self.rounding, _ROUNDING)
        widened = spread * (1 + 1 / np.sqrt(_TAIL_SIZE))  # by its standard error
        return ExponentialTail(start, np.log((_TAIL_SIZE + 1) / (len(self.by_chance) + 1)), widened)


def _sample(spool: Spool) -> Array:
    """A window from each of equal parts of the input: at random there, lest it keep step with a repeat."""
    fewest = min(_FEWEST_SHUFFLES, _FEWEST_FOR_A_WINDOW * spool.n_windows)
    size = min(max(spool.n_windows // _WINDOWS_A_SHUFFLE, fewest), _MOST_SHUFFLES)
    places = (np.arange(size) + np.random.default_rng(0).random(size)) * spool.n_windows / size
    return spool.windows_at(np.minimum(places.astype(np.int64), spool.n_windows - 1)).copy()
