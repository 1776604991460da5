"""A scan for changes at every scale, and the evidence that it finds in shuffled data."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.threads import map_threads
from ctxtree.events.change_points.evidence import Evidence, evenly_spaced

_WHOLE_STEPS = 32  # the whole series is also cut in two, at so many places
_SPANS_AT_ONCE = 128
_MOST_SHUFFLES = 19  # the data beat them all by chance once in 20, whatever the shape of the tail
_FEWEST_SHUFFLES = 5
_MOST_WORK = 6_000_000  # contexts compared in all the shuffles: a few seconds, which only long data reach
_MOST_PAIRS = 192  # of neighbouring steps, which show how long the data's dependence is
# The evidence in a few units has a ceiling, which Gumbel's law lacks. But there shuffles are cheap.
_FEW_UNITS = 50
_AMPLE_SHUFFLES = 299
_CLEAR_MARGIN = 3  # more shuffles would not raise or lower the bar so many times


class Scan:
    """Compares the two sides of points of the grid, with sides of 2, 4, 8 ... steps."""

    def __init__(self, evidence: Evidence, n_jobs: int | None) -> None:
        self._evidence = evidence
        self._n_jobs = n_jobs
        self._spans = _spans(len(evidence.grid) - 1)
        self._factors = self._along(evidence.grid_counts, self._spans)
        self.highest = float(self._factors.max())

    def _along(self, counts: Floats, spans: Indices) -> Floats:
        batches = np.array_split(spans, math.ceil(len(spans) / _SPANS_AT_ONCE))
        compare = partial(self._evidence.of_spans, counts)
        return np.concatenate(list(map_threads(compare, batches, self._n_jobs)))

    def candidates(self, bar: float) -> dict[int, float]:
        """The cuts above the bar, with their evidence, but for those whose sides hold a stronger one."""
        grid = self._evidence.grid
        taken = np.zeros(len(grid))
        strongest = np.argsort(-self._factors, kind="stable")[: np.sum(self._factors > bar)]
        for (start, cut, stop), factor in zip(self._spans[strongest], self._factors[strongest], strict=True):
            if not taken[start + 1 : stop].any():
                taken[cut] = factor
        return {int(grid[cut]): float(taken[cut]) for cut in np.flatnonzero(taken)}

    def _shuffled(self, run: int, random: np.random.Generator) -> Floats:
        n_units = self._evidence.n_units
        starts = random.permutation(np.arange(0, n_units, run))
        return self._evidence.counts_along(starts, np.minimum(starts + run, n_units))

    def run_between(self, shortest: int, longest: int) -> int:
        """Double the run until neighbouring steps differ as much in a shuffle as they do in the data.

        Bursts set most neighbours apart, and changes only a few, so the two are compared by their ranks.
        """
        n_steps = len(self._evidence.grid) - 1
        if shortest >= longest or n_steps < 2:
            return shortest
        pairs = evenly_spaced(1, n_steps - 1, _MOST_PAIRS)[:, None] + np.array([-1, 0, 1])
        observed = self._along(self._evidence.grid_counts, pairs)
        noise = math.sqrt(2 / (3 * len(pairs)))  # the standard error of `lead`, as in Mann and Whitney's test
        random = np.random.default_rng(0)
        run = shortest
        while run < longest:
            shuffled = self._along(self._shuffled(run, random), pairs)
            lead = np.sign(np.subtract.outer(observed, shuffled)).mean()
            if lead < noise:
                break
            run = min(2 * run, longest)
        return run

    def by_chance(self, run: int, level: float) -> "Chance":
        """Scan shuffles of runs of so many units, until it is clear which candidates beat them."""
        is_short = self._evidence.n_units <= _FEW_UNITS
        affordable = _MOST_WORK // (len(self._spans) * self._evidence.trie.n_nodes)
        n_shuffles = min(max(affordable, _FEWEST_SHUFFLES), _MOST_SHUFFLES)
        random = np.random.default_rng(0)
        floor = least_evidence(level)
        highest = []
        for _ in range(_AMPLE_SHUFFLES if is_short else n_shuffles):
            highest.append(self._along(self._shuffled(run, random), self._spans).max())
            chance = Chance(np.array(highest))
            if len(highest) >= _FEWEST_SHUFFLES:
                bar = chance.bar(level)
                least = floor if is_short else max(bar / _CLEAR_MARGIN, floor)
                if all(factor > _CLEAR_MARGIN * bar for factor in self.candidates(least).values()):
                    break
        return chance


class Chance(NamedTuple):
    """The highest evidence in the scan of each shuffle. If they are few, Gumbel's law gives the tail."""

    highest: Floats

    def bar(self, level: float) -> float:
        """The evidence that a change needs for a p-value of `level`."""
        floor = least_evidence(level)
        if len(self.highest) == _AMPLE_SHUFFLES:
            return max(float(np.quantile(self.highest, 1 - level, method="higher")), floor)
        mode, scale = self._gumbel()
        return max(mode - scale * math.log(level), float(self.highest.max()), floor)

    def p_value(self, factor: float) -> float:
        if len(self.highest) == _AMPLE_SHUFFLES:
            return float((np.sum(self.highest >= factor) + 1) / (_AMPLE_SHUFFLES + 1))
        mode, scale = self._gumbel()
        return math.exp(min((mode - factor) / scale, 0))

    def _gumbel(self) -> tuple[float, float]:
        # Even under the model, the tail of a log Bayes factor falls with a scale of 1.
        scale = max(float(self.highest.std()) * math.sqrt(6) / math.pi, 1)
        return float(self.highest.mean()) - np.euler_gamma * scale, scale


def least_evidence(level: float) -> float:
    """However quiet the shuffles are: the model itself gives one cut so much at most `level` of the time."""
    return -math.log(level)


def _spans(n_steps: int) -> Indices:
    """Rows of a start, a cut and a stop. The cuts of one scale are half a side apart."""
    spans = [(0, cut, n_steps) for cut in evenly_spaced(0, n_steps, _WHOLE_STEPS)[1:-1].tolist()]
    for scale in range((n_steps - 1).bit_length()):
        step = 2**scale
        for cut in range(step, n_steps, step):
            spans.append((max(cut - 2 * step, 0), cut, min(cut + 2 * step, n_steps)))
    return np.unique(np.array(spans, np.int64), axis=0)
