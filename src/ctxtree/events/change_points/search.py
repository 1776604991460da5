"""From the candidates of a scan to the changes that hold between their neighbours."""

import math
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ctxtree.events.change_points.evidence import Evidence
from ctxtree.events.change_points.places import likeliest_place
from ctxtree.events.change_points.scan import Chance, Scan

LEVEL = 0.01  # in the shuffles across it, a change needs a p-value of at most this
_BLOCKS = 8  # on the shorter side of a change: enough for the level, and as long as that allows
_MOST_BLOCKS = 32  # on the longer side
_BLOCK_SHUFFLES = 299
_SHUFFLES_AT_ONCE = 13
# A change far beyond its first shuffles needs no more, if both its sides have all their blocks.
_FIRST_SHUFFLES = 39
_FAR_BEYOND = 1e-4  # as a p-value by Gumbel's law
_TIE = 1e-6  # in nats
_MOST_REFINED = 12  # changes: past so many, further splits cost much, and only crumble a genome or a novel


class Span(NamedTuple):
    """A change, and the two segments that it parts."""

    start: int
    cut: int
    stop: int


class Search:
    """Finds the cuts of one series. No block that is shuffled has fewer than `least_block` units."""

    def __init__(self, evidence: Evidence, least_block: int, n_jobs: int | None) -> None:
        self.evidence = evidence
        self.least_block = least_block
        self.scan = Scan(evidence, n_jobs)
        self._likeliest = cache(self._find_likeliest)
        self.factor = cache(self._factor)
        self.block_p_value = cache(self._block_p_value)

    def spans(self, cuts: list[int]) -> list[Span]:
        points = [0, *cuts, self.evidence.n_units]
        return list(map(Span, points, points[1:], points[2:]))

    def cuts_above(self, bar: float) -> list[int]:
        cuts = self._settled(self._holding(list(self.scan.candidates(bar)), bar, in_blocks=False), bar)
        # Beside a stronger change, the scan can miss one that shows once its segment stands alone.
        while 0 < len(cuts) <= _MOST_REFINED:
            middles = (Span(start, (start + stop) // 2, stop) for start, stop in self._segments(cuts))
            splits = (self._likeliest(span) for span in middles if span.cut > span.start)
            further = [span.cut for span in splits if self._holds(span, bar, in_blocks=True)]
            more = self._settled(sorted(cuts + further), bar) if further else []
            if len(more) <= len(cuts):
                break
            cuts = more
        return cuts

    def _segments(self, cuts: list[int]) -> list[tuple[int, int]]:
        return list(pairwise([0, *cuts, self.evidence.n_units]))

    def _settled(self, cuts: list[int], bar: float) -> list[int]:
        """A cut that is off its place blurs both its sides, so blocks judge it only once it has moved."""
        placed: set[Span] = set()
        while True:
            points = [0, *cuts, self.evidence.n_units]
            for at in range(1, len(points) - 1):
                span = Span(*points[at - 1 : at + 2])
                if span not in placed:
                    points[at] = self._likeliest(span).cut
            moved = points[1:-1]
            placed = set(self.spans(moved))  # so only those that lose a neighbour are judged again
            cuts = self._holding(moved, bar, in_blocks=True)
            if len(cuts) == len(moved):
                return cuts

    def _find_likeliest(self, span: Span) -> Span:
        return span._replace(cut=likeliest_place(self.evidence, *span, self.least_block))

    def _holds(self, span: Span, bar: float, in_blocks: bool) -> bool:
        return self.factor(span) > bar and (not in_blocks or self.block_p_value(span) <= LEVEL)

    def _holding(self, cuts: list[int], bar: float, in_blocks: bool) -> list[int]:
        """Drop the weakest cut that fails, which lengthens its neighbours' sides, until none does."""
        cuts = list(cuts)
        while True:
            for span in sorted(self.spans(cuts), key=self.factor):
                if not self._holds(span, bar, in_blocks):
                    cuts.remove(span.cut)
                    break
            else:
                return cuts

    def _factor(self, span: Span) -> float:
        return float(self.evidence.of_cuts(span.start, np.array([span.cut]), span.stop)[0])

    def _block_p_value(self, span: Span) -> float:
        """Shuffle long blocks across the cut, so that what merely comes in bursts is no change."""
        start, cut, stop = span
        block = max(min(cut - start, stop - cut) // _BLOCKS, self.least_block)
        n_before = min((cut - start) // block, _MOST_BLOCKS)
        n_after = min((stop - cut) // block, _MOST_BLOCKS)
        if math.comb(n_before + n_after, n_before) < 1 / LEVEL:  # too few blocks to show anything
            return 1.0
        points = cut + block * np.arange(-n_before, n_after + 1)
        blocks = np.diff(self.evidence.counts_before(points), axis=0)
        whole = blocks.sum(axis=0)
        [observed] = self.evidence.of_parts(blocks[:n_before].sum(axis=0, keepdims=True), whole)

        random = np.random.default_rng(span)
        n_fewer = min(n_before, n_after)  # the evidence is symmetric, and the shorter side is quicker to sum
        is_drawn = np.tile(np.arange(len(blocks)) < n_fewer, (_SHUFFLES_AT_ONCE, 1))
        shuffled = np.empty(0)
        while len(shuffled) < _BLOCK_SHUFFLES:
            parts = np.array([blocks[chosen].sum(axis=0) for chosen in random.permuted(is_drawn, axis=1)])
            shuffled = np.append(shuffled, self.evidence.of_parts(parts, whole))
            n_as_high = 1 + int(np.sum(shuffled >= observed - _TIE))
            if n_as_high > LEVEL * (_BLOCK_SHUFFLES + 1):
                break
            may_stop = len(shuffled) == _FIRST_SHUFFLES and n_fewer >= _BLOCKS
            if may_stop and n_as_high == 1 and Chance(shuffled).p_value(observed) < _FAR_BEYOND:
                return 1 / (_BLOCK_SHUFFLES + 1)
        return n_as_high / (len(shuffled) + 1)
