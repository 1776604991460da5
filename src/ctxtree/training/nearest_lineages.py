"""Learning how far the nearest references can be trusted, by asking about some with their kin hidden."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices, bounds_of, gather_spans
from ctxtree._support.threads import blas_threads, map_threads
from ctxtree.decisions.nearest_lineages import (
    N_FEATURES,
    N_MEASURES,
    Evidence,
    NearestLineages,
    features_of,
    taxon_sizes_of,
)
from ctxtree.decisions.references import References, Runs, bases_of, words_of
from ctxtree.decisions.taxonomy import Taxonomy
from ctxtree.training.problem import Problem

_MOST_SOURCES = 2000  # references that are asked about, each whole and as a read. This keeps the cost linear.
_MOST_OF_A_CLASS = 50  # among them, so that no class crowds out the others
_FEWEST_READS = 300  # a small reference gives several of each gene
_SHORTEST_READ = 80
_NEAR_COPY = 0.9  # a similarity; about one base in a hundred differs
# The weights of what is hidden from a query. Only its source, or its near copies too, share a weight of 1.
_NOTHING_HIDDEN, _TAXON_HIDDEN = 0.05, 0.02
_LEAST_NEW = 0.125  # the weight of queries whose lowest taxon is new, even if no reference is alone in one
# A stranger is less than half as near as all but a hundredth of the queries that are named rightly.
_RARE, _MARGIN = 0.01, 0.5
_LEAST_SHARE_MATCHED = 0.5  # of the references; fewer, and they are not versions of one gene
_CERTAIN = 40.0  # log-odds


class _Source(NamedTuple):
    """A reference that is asked about."""

    number: int
    queries: range  # the first is the whole of it
    higher_rank: int  # the one whose taxon is hidden, if it is named


class _Trial(NamedTuple):
    evidence: Evidence
    source: int
    weight: float
    is_whole: bool


def fit_nearest_lineages(labels: list[str], problem: Problem) -> NearestLineages | None:
    """None if most of the items resemble no other."""
    rows = problem.one_of_each(problem.items.distinct()[1])
    bases = bases_of(problem.items if len(rows) == len(problem) else problem.items.take(rows))
    classes = problem.classes[rows]
    references = References.of(bases, Taxonomy.of(labels).taxa[:, classes])
    random = problem.random()
    numbers = _sample(classes, random)
    if not _are_related(references, numbers[:_FEWEST_READS]):
        return None
    trials = _trials(references, bases, numbers, random, problem.n_jobs)
    evidence = Evidence.joined([trial.evidence for trial in trials])
    with blas_threads(1):
        ranks = [_fit_rank(references.taxa, rank, trials, evidence) for rank in range(len(references.taxa))]
    return NearestLineages(labels, bases, classes, *map(np.array, zip(*ranks, strict=True)))


def _sample(classes: Indices, random: np.random.Generator) -> Indices:
    """In a random order."""
    order = np.lexsort([random.random(len(classes)), classes])
    place_in_class = np.arange(len(classes)) - bounds_of(np.bincount(classes))[classes[order]]
    return random.permutation(order[place_in_class < _MOST_OF_A_CLASS])[:_MOST_SOURCES]


def _are_related(references: References, numbers: Indices) -> bool:
    matched = [references.similarities(references.words.at(number), number).any() for number in numbers]
    return bool(np.mean(matched) >= _LEAST_SHARE_MATCHED)


def _trials(
    references: References, bases: Runs, numbers: Indices, random: np.random.Generator, n_jobs: int | None
) -> list[_Trial]:
    n_queries = 1 + math.ceil(_FEWEST_READS / len(numbers))
    whole = np.diff(bases.bounds)[numbers, None]
    drawn = _SHORTEST_READ * (whole / _SHORTEST_READ) ** random.random((len(numbers), n_queries))
    lengths = np.minimum(drawn, whole).astype(np.int64)
    lengths[:, :1] = whole
    starts = bases.bounds[numbers, None] + random.integers(whole - lengths + 1)
    positions, bounds = gather_spans(starts.ravel(), (starts + lengths).ravel())
    queries = words_of(Runs(bases.values[positions], bounds))
    higher_ranks = random.integers(len(references.taxa), size=len(numbers))
    sources = [
        _Source(number, range(at * n_queries, (at + 1) * n_queries), higher_ranks[at])
        for at, number in enumerate(numbers)
    ]
    ask = partial(_ask, references, queries, _novelties(references.taxa, numbers))
    return [trial for of_source in map_threads(ask, sources, n_jobs) for trial in of_source]


def _novelties(taxa: Indices, numbers: Indices) -> Floats:
    """For each reference, the weight of hiding its lowest taxon. New taxa are mostly small ones."""
    sizes = np.where(taxa >= 0, [taxon_sizes_of(of_rank) for of_rank in taxa], taxa.shape[1]).min(axis=0)
    lacking = max(_LEAST_NEW - float(np.mean(sizes[numbers] == 1)), _TAXON_HIDDEN)
    rarities = 1 / np.sqrt(sizes)
    return np.asarray(lacking * rarities / rarities[numbers].mean())


def _ask(references: References, queries: Runs, novelties: Floats, source: _Source) -> list[_Trial]:
    of_queries = [references.similarities(queries.at(query)) for query in source.queries]
    is_copy = of_queries[0] >= _NEAR_COPY
    is_copy[source.number] = True
    hidings = list(_hidings(references.taxa, source, is_copy, novelties[source.number]))
    trials = []
    for query, similarities in zip(source.queries, of_queries, strict=True):
        is_whole = query == source.queries[0]
        # Near copies count once between them, and so do the reads of one gene.
        share = 1 / is_copy.sum() / (1 if is_whole else len(source.queries) - 1)
        for is_hidden, weight in hidings:
            evidence = Evidence.of(references, queries.at(query), np.where(is_hidden, 0, similarities))
            trials.append(_Trial(evidence, source.number, share * weight, is_whole))
    return trials


def _hidings(taxa: Indices, source: _Source, is_copy: Flags, novelty: float) -> Iterator[tuple[Flags, float]]:
    """Which references are hidden, and how much that case counts."""
    is_source = np.arange(len(is_copy)) == source.number
    yield np.zeros(len(is_copy), bool), _NOTHING_HIDDEN
    if is_copy.sum() == 1:
        yield is_source, 1.0
    else:
        yield is_source, 0.5
        yield is_copy, 0.5
    lineage = taxa[:, source.number]
    named = np.flatnonzero(lineage >= 0)
    if len(named):
        yield taxa[named[-1]] == lineage[named[-1]], novelty
    if source.higher_rank in named[:-1]:
        yield taxa[source.higher_rank] == lineage[source.higher_rank], _TAXON_HIDDEN


def _fit_rank(
    taxa: Indices, rank: int, trials: list[_Trial], evidence: Evidence
) -> tuple[Floats, Floats, float]:
    """The coefficients, the range of the measures, and the least similarity."""
    sources = np.array([trial.source for trial in trials])
    weights = np.array([trial.weight for trial in trials])
    is_whole = np.array([trial.is_whole for trial in trials])
    nearest = evidence.references[:, rank, 0]
    truth = taxa[: rank + 1, sources]
    called = taxa[: rank + 1, nearest]
    is_right = (nearest >= 0) & (truth[rank] == called[rank]) & (truth[rank] >= 0)
    # A source of unknown taxon shows a call to be wrong only where they part at a higher rank.
    is_wrong = (nearest >= 0) & ((truth != called) & (truth >= 0) & (called >= 0)).any(axis=0)
    if not (is_right & is_whole).any():
        return np.zeros((2, N_FEATURES)), np.zeros((2, N_MEASURES)), 1.0
    is_judged = is_right | is_wrong
    measures = evidence.measures(rank, taxon_sizes_of(taxa[rank]))[is_judged]
    compared = evidence.references[:, rank]
    is_compared = ((compared >= 0) & (taxa[rank, compared] == truth[rank, :, None])).any(axis=1)
    # A new taxon shows in the distance and a confusion in the lead, and one regression would blur the two.
    coefficients = np.array(
        [
            _regression(measures, is_compared[is_judged], weights[is_judged]),
            _regression(measures[is_compared[is_judged]], is_right[is_compared], weights[is_compared]),
        ]
    )
    least = least_of(evidence.similarities[is_right & is_whole, rank, 0], weights[is_right & is_whole])
    return coefficients, np.array([measures.min(axis=0), measures.max(axis=0)]), least


def _regression(measures: Floats, is_true: Flags, weights: Floats) -> Floats:
    if is_true.all():
        return np.append(_CERTAIN, np.zeros(N_FEATURES - 1))
    return logistic_coefficients(features_of(measures), is_true, weights)


def least_of(likeness: Floats, weights: Floats) -> float:
    """The likeness below which a query is a stranger, given that of the queries that were named rightly."""
    order = np.argsort(likeness)
    place = np.searchsorted(weights[order].cumsum(), _RARE * weights.sum())
    return _MARGIN * float(likeness[order[place]])


def logistic_coefficients(features: Floats, is_right: Flags, weights: Floats) -> Floats:
    """The first feature must be 1."""
    from sklearn.linear_model import LogisticRegression

    centre = features.mean(axis=0)
    spread = features.std(axis=0) + 1e-3
    model = LogisticRegression(max_iter=500).fit(
        (features - centre) / spread, is_right, sample_weight=weights
    )
    coefficients: Floats = model.coef_[0] / spread
    coefficients[0] += model.intercept_[0] - coefficients @ centre
    return coefficients
