"""How far a tree and its clusters survive resampling the sequences."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices, owners_of
from ctxtree._support.checks import check_random_state
from ctxtree._support.types import AlphabetSetting, Seed
from ctxtree._support.wording import option
from ctxtree.cluster.cuts import clusters_below, cut
from ctxtree.cluster.homologous_blocks import HomologousBlocks
from ctxtree.cluster.joining import Branches, joined
from ctxtree.cluster.linkage import linkage_of
from ctxtree.cluster.placing import Members
from ctxtree.data.alphabet import Encoded
from ctxtree.distances.alignment import AlignmentMetric
from ctxtree.distances.comparison import Comparison
from ctxtree.distances.metric import Resampler
from ctxtree.distances.settings import Settings, Symbols
from ctxtree.distances.table import metric_named
from ctxtree.errors import LimitError, ShortItemError
from ctxtree.kernel.combinations import Kernel
from ctxtree.models.base import TreeModel

_BLOCK = 50  # symbols: long beside a context, so that few windows span a seam
_FEWEST_BLOCKS = 5
_MOST_BLOCKS = 200
_FEWEST_REPLICATES = 20
_MOST_REPLICATES = 100
# Work is counted in symbols scored by a model. Counting a symbol, and setting up an item, cost so many.
_WORK_A_SYMBOL = 400
_WORK_AN_ITEM = 200_000
_CELLS_A_WORK = 10  # of an alignment
_CUBED_ITEMS_A_WORK = 10  # of neighbour joining
_BUDGET = 6e9
_ROUNDING = 1e-9  # of the longest branch; a shorter one only breaks a tie


class Clustered(Protocol):
    """A fitted SequenceClustering."""

    threshold: float | None
    model: TreeModel | None
    kernel: Kernel | None
    alphabet: AlphabetSetting
    start: str
    end: bool | str
    random_state: Seed
    n_jobs: int | None
    metric_: str
    labels_: Indices
    n_clusters_: int
    linkage_: Floats
    distances_: Floats | None
    _members: Members | None


@dataclass(frozen=True, eq=False)
class Support:
    """`clades[m]` is the share of replicates that have the branch above merge m.

    In a dendrogram that is a branch with exactly its items, and in an unrooted tree one that splits the items
    in the same way. `clusters[c]` is the mean Jaccard index between cluster c and its closest match in each
    replicate.
    """

    replicates: int
    clades: Floats
    clusters: Floats


def affordable_replicates(job: Comparison, is_joined: bool) -> int:
    """A number that depends on the size of the data alone; 0 if too few would fit to be of use."""
    items = job.rows
    if isinstance(job.metric, AlignmentMetric):
        work = items.size**2 / 2 / _CELLS_A_WORK
    else:
        work = items.size * (len(items) + _WORK_A_SYMBOL)
    work += _WORK_AN_ITEM * len(items)
    if is_joined:
        work += len(items) ** 3 / _CUBED_ITEMS_A_WORK
    if work * _FEWEST_REPLICATES > _BUDGET:
        return 0
    return int(min(_BUDGET / work, _MOST_REPLICATES)) // 10 * 10


def support_of(
    clustering: Clustered, method: str, tree: Branches, is_joined: bool, asked: int | None
) -> Support | None:
    """From replicates of the items that `clustering` keeps. None lets the cost set how many."""
    n_items = len(clustering.labels_)
    if asked == 0 or n_items <= 2:
        return None
    members = clustering._members
    if members is None or len(members.rows) < n_items or clustering.distances_ is None:
        if asked:
            raise LimitError(f"no bootstrap is possible: this clustering does not keep all {n_items:,} items")
        progress.log.info("No bootstrap, since the clustering does not keep every item and distance")
        return None
    job = _comparison(clustering, members)
    draw, replicates = _resampler(job, clustering.distances_, is_joined, asked, clustering.n_jobs)
    if draw is None:
        progress.log.info(f"No bootstrap, since the data are large; ask with {option('bootstrap', 100)}")
        return None

    weights = members.weights if np.ptp(members.weights) else None
    rng = check_random_state(clustering.random_state)
    tags = rng.integers(2**63, size=n_items).tolist()
    names = _branch_names(tree, tags, is_joined)[n_items:]
    kept = []
    matches = []
    with progress.task("Bootstrapping", replicates) as advance:
        for _ in range(replicates):
            try:
                with progress.quietly():
                    distances = draw(rng)
            except ShortItemError:  # a draw of nothing but ambiguity codes
                continue
            linkage, shift = linkage_of(distances, method, weights)
            replicate = joined(distances) if is_joined else Branches.of_linkage(linkage)
            found = _real_branches(replicate, tags, is_joined)
            kept.append([name in found for name in names])
            number = clustering.n_clusters_
            if clustering.threshold is not None:
                number = clusters_below(linkage, clustering.threshold + shift)
            matches.append(_best_matches(clustering.labels_, cut(linkage, number)))
            advance(1)
    return Support(len(kept), np.mean(kept, axis=0), np.mean(matches, axis=0)) if kept else None


def _comparison(clustering: Clustered, members: Members) -> Comparison:
    name = clustering.metric_
    metric = metric_named(name, members.view)
    symbols = Symbols(alphabet=clustering.alphabet, start=clustering.start, end=clustering.end)
    settings = Settings(model=clustering.model, kernel=clustering.kernel, symbols=symbols)
    estimator = settings.estimator_for(name)
    measure = None
    if metric.by_pairs:
        measure = metric.measure(estimator, members.items.alphabet, clustering.random_state)
    return Comparison(name, members.items, None, metric, estimator, measure)


def _resampler(
    job: Comparison, distances: Floats, is_joined: bool, asked: int | None, n_jobs: int | None
) -> tuple[Resampler | None, int]:
    """What makes replicates of the matrix, and how many to make."""
    draw = job.metric.resampler(job.rows, n_jobs)
    if draw is not None:
        return draw, asked or _MOST_REPLICATES
    if not isinstance(job.rows, Encoded):
        if asked:
            raise LimitError(f"{len(job.rows):,} items are too many to bootstrap by their divergence")
        return None, 0
    replicates = asked or affordable_replicates(job, is_joined)
    if not replicates:
        return None, 0
    if isinstance(job.metric, AlignmentMetric):
        return partial(_matrix, job, HomologousBlocks.of(job.rows, distances).resampled, n_jobs), replicates
    return partial(_matrix, job, partial(resampled, job.rows), n_jobs), replicates


def _matrix(
    job: Comparison,
    draw: Callable[[np.random.Generator], Encoded],
    n_jobs: int | None,
    rng: np.random.Generator,
) -> Floats:
    rows = draw(rng)
    job.metric.refuse_short(job.estimator, rows)
    return replace(job, rows=rows).matrix(n_jobs)


def resampled(items: Encoded, rng: np.random.Generator) -> Encoded:
    """Each sequence rebuilt, at its own length, from blocks drawn with replacement.

    All draw the same blocks, as shares of their lengths. For homologous sequences that is the bootstrap of
    an alignment's columns, and for unrelated ones it makes no difference.
    """
    lengths = np.diff(items.sequence_bounds)
    n_blocks = int(np.clip(np.median(lengths) // _BLOCK, _FEWEST_BLOCKS, _MOST_BLOCKS))
    drawn = np.sort(rng.integers(n_blocks, size=n_blocks))
    owners = owners_of(items.sequence_bounds)
    first = items.sequence_bounds[owners]
    length = lengths[owners]
    offset = np.arange(len(owners)) - first
    block = offset * n_blocks // length
    moved = np.clip(offset + (drawn[block] - block) * length // n_blocks, 0, length - 1)
    return replace(items, codes=items.codes[first + moved])


def _branch_names(tree: Branches, tags: list[int], is_joined: bool) -> list[int]:
    """For each node, the sum of the random tags below it, which stands for its set of items."""
    sums = list(tags)
    for left, right in tree.children.tolist():
        sums.append(sums[left] + sums[right])
    if is_joined:  # either side names the split
        return [min(below, sums[-1] - below) for below in sums]
    return sums


def _real_branches(tree: Branches, tags: list[int], is_joined: bool) -> set[int]:
    """Without those of no length, which copies would be given in every replicate alike."""
    is_real = tree.lengths > _ROUNDING * tree.lengths.max()
    is_real[-1] = True
    return {name for name, real in zip(_branch_names(tree, tags, is_joined), is_real, strict=True) if real}


def _best_matches(labels: Indices, others: Indices) -> Floats:
    shared = np.zeros((labels.max() + 1, others.max() + 1))
    np.add.at(shared, (labels, others), 1)
    best: Floats = (shared / (shared.sum(axis=1)[:, None] + shared.sum(axis=0) - shared)).max(axis=1)
    return best
