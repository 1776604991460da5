"""The changes of a series of units: searched for, held to shuffles, and placed."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, gather_runs
from ctxtree._support.wording import option
from ctxtree.events.change_points.evidence import Evidence
from ctxtree.events.change_points.gradual import gradual_changes
from ctxtree.events.change_points.places import Place, place_of
from ctxtree.events.change_points.scan import least_evidence
from ctxtree.events.change_points.search import LEVEL, Search

_RESAMPLES = 19
# Shuffles of whole cases are an exact test. Those of runs of symbols are not, and keep a margin.
_LEVEL_OF_CASES = 0.05
_CASE_BLOCK_SHARE = 0.25  # of the cube root of their number: a handful among thousands is a burst
_RUN_SHARE = 0.5  # of the cube root of a sequence's length
_BLOCK_SHARE = 1 / 16  # of its square
_BLOCKS_A_STEP = 3
_BLOCKS_A_RUN = 8  # at most: what lasts longer is a segment, and no burst
_MOST_GROWTH = 16  # of a run: a genome is uneven at every scale, and longer runs would hide its islands


class Grain(NamedTuple):
    """How many neighbouring units stay together in a shuffle, and how far the shuffles are trusted."""

    least_run: int = 1  # in the shuffles of the whole series
    longest_run: int = 1  # in those, if the data come in bursts
    least_block: int = 1  # in those across one change
    least_step: int = 1  # of the scan's grid: sides of a few blocks could not pass those shuffles
    level: float = LEVEL  # the p-value that a change needs in the shuffles of the whole series

    @classmethod
    def of_cases(cls, n_cases: int) -> "Grain":
        block = round(_CASE_BLOCK_SHARE * n_cases ** (1 / 3))
        return cls(least_block=max(block, 1), level=_LEVEL_OF_CASES)

    @classmethod
    def of_sequence(cls, length: int) -> "Grain":
        """Cases stand alone, but symbols do not, and a longer sequence has longer parts: genes, chapters."""
        root = length ** (1 / 3)
        block = _BLOCK_SHARE * root**2
        run = math.ceil(_RUN_SHARE * root)
        longest_run = min(_MOST_GROWTH * run, math.ceil(_BLOCKS_A_RUN * block))
        return cls(run, longest_run, math.ceil(block), math.ceil(_BLOCKS_A_STEP * block))


class Finding(NamedTuple):
    places: list[Place]
    p_values: list[float]
    bar: float  # the evidence that a change needed
    run: int  # the units that stayed together in the shuffles which set the bar


def find_changes(evidence: Evidence, grain: Grain, max_changes: int | None, n_jobs: int | None) -> Finding:
    if evidence.n_units < 2:
        return Finding([], [], math.inf, grain.least_run)
    search = Search(evidence, grain.least_block, n_jobs)
    floor = least_evidence(grain.level)
    if search.scan.highest <= floor:
        return Finding([], [], floor, grain.least_run)
    run = search.scan.run_between(grain.least_run, grain.longest_run)
    chance = search.scan.by_chance(run, grain.level)
    bar = chance.bar(grain.level)
    cuts = search.cuts_above(bar)
    p_values = {
        span.cut: max(search.block_p_value(span), chance.p_value(search.factor(span)))
        for span in search.spans(cuts)
    }

    changes = gradual_changes(evidence, cuts, bar)
    if max_changes is not None and len(changes) > max_changes:
        progress.log.warning(f"There are more than {max_changes} changes: raise {option('max_changes')}")
    spans = search.spans(list(changes))
    strongest = sorted(sorted(spans, key=search.factor, reverse=True)[:max_changes])
    places: list[Place] = []
    surest = []
    for start, cut, stop in strongest:
        place = changes[cut]
        if place is None:
            if places:  # the change before may have moved this way
                start = max(start, places[-1].cut)
            place = place_of(evidence, start, cut, stop)
            surest.append(p_values[cut])
        else:  # a gradual change is as sure as the surest of its steps
            low, high = place.interval
            surest.append(min(p_value for step, p_value in p_values.items() if low <= step <= high))
        places.append(place)
    return Finding(places, surest, bar, run)


def shares_of_numbers(evidence: Evidence, grain: Grain, finding: Finding, most: int | None) -> Floats:
    """How often 0, 1, 2 ... changes are found, if each segment is drawn again from its own runs."""
    cuts = [place.cut for place in finding.places]
    numbers = [len(cuts)]
    random = np.random.default_rng(0)
    for _ in range(_RESAMPLES if evidence.n_units > 1 else 0):
        drawn = []
        for start, stop in pairwise([0, *cuts, evidence.n_units]):
            run = min(finding.run, stop - start)
            firsts = random.integers(start, stop - run + 1, math.ceil((stop - start) / run))
            drawn.append((firsts[:, None] + np.arange(run)).ravel()[: stop - start])
        windows, bounds = gather_runs(evidence.bounds, np.concatenate(drawn))
        again = Evidence(evidence.trie, evidence.cells[windows], bounds, grain.least_step, evidence.is_log)
        found = Search(again, grain.least_block, None).cuts_above(finding.bar)
        numbers.append(min(len(gradual_changes(again, found, finding.bar)), most or len(found)))
    # So few draws cannot rule out one change more or fewer.
    counts = np.bincount([*numbers, max(len(cuts) - 1, 0), len(cuts) + 1])
    return np.asarray(counts / counts.sum())
