"""How far a dendrogram survives resampling the sequences."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices, owners_of
from ctxtree._support.wording import option
from ctxtree.cluster.clustering import SequenceClustering, linkage_method
from ctxtree.cluster.cuts import clusters_below, cut
from ctxtree.cluster.linkage import linkage_of
from ctxtree.data.alphabet import Encoded
from ctxtree.distances.comparison import Comparison
from ctxtree.distances.metric import Resampler
from ctxtree.errors import LimitError, ShortItemError

_BLOCK = 50  # symbols: long beside a context, so that few windows span a seam
_FEWEST_BLOCKS = 5
_MOST_BLOCKS = 200
_FEWEST_REPLICATES = 20
_MOST_REPLICATES = 100
# Work is counted in symbols scored by a model. Counting a symbol, and setting up an item, cost so many.
_WORK_A_SYMBOL = 400
_WORK_AN_ITEM = 200_000
_BUDGET = 6e9


@dataclass(frozen=True, eq=False)
class Support:
    """`clades[m]` is the share of replicates whose tree has exactly the items of merge m as a branch.

    `clusters[c]` is the mean Jaccard index between cluster c and its closest match in each replicate.
    """

    replicates: int
    clades: Floats
    clusters: Floats


def affordable_replicates(items: Encoded) -> int:
    """A number that depends on the size of the data alone; 0 if too few would fit to be of use."""
    work = items.size * (len(items) + _WORK_A_SYMBOL) + _WORK_AN_ITEM * len(items)
    if work * _FEWEST_REPLICATES > _BUDGET:
        return 0
    return int(min(_BUDGET / work, _MOST_REPLICATES)) // 10 * 10


def bootstrap(
    clustering: SequenceClustering, job: Comparison, asked: int | None, rng: np.random.Generator
) -> Support | None:
    """Cluster replicates of the items that `clustering` was fitted to. None lets the cost set how many."""
    if asked == 0 or len(job.rows) <= 2:
        return None
    draw = job.metric.resampler(job.rows, clustering.n_jobs)
    if draw is not None:
        replicates = asked or _MOST_REPLICATES
    elif isinstance(job.rows, Encoded):
        draw = partial(_of_blocks, job, job.rows, clustering.n_jobs)
        replicates = asked or affordable_replicates(job.rows)
    elif asked:
        raise LimitError(f"{len(job.rows):,} genomes are too many to bootstrap")
    if draw is None or not replicates:
        progress.log.info(f"No bootstrap, since the data are large; ask with {option('bootstrap', 100)}")
        return None
    members = clustering._members
    weights = members.weights if members and np.ptp(members.weights) else None
    if weights is not None and len(weights) < len(job.rows):
        progress.log.info("No bootstrap, since the weights of so many items are not kept")
        return None
    return _support(clustering, linkage_method(clustering, job.name), draw, replicates, weights, rng)


def _support(
    clustering: SequenceClustering,
    method: str,
    draw: Resampler,
    replicates: int,
    weights: Floats | None,
    rng: np.random.Generator,
) -> Support | None:
    tags = rng.integers(2**63, size=len(clustering.labels_)).tolist()
    clades = _clades(clustering.linkage_, tags)
    kept = []
    matches = []
    with progress.task("Bootstrapping", replicates) as advance:
        for _ in range(replicates):
            try:
                with progress.quietly():
                    tree, shift = linkage_of(draw(rng), method, weights)
            except ShortItemError:  # a draw of nothing but ambiguity codes
                continue
            found = set(_clades(tree, tags))
            number = clustering.n_clusters_
            if clustering.threshold is not None:
                number = clusters_below(tree, clustering.threshold + shift)
            kept.append([clade in found for clade in clades])
            matches.append(_best_matches(clustering.labels_, cut(tree, number)))
            advance(1)
    return Support(len(kept), np.mean(kept, axis=0), np.mean(matches, axis=0)) if kept else None


def _of_blocks(job: Comparison, items: Encoded, n_jobs: int | None, rng: np.random.Generator) -> Floats:
    rows = resampled(items, rng)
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


def _clades(linkage: Floats, tags: list[int]) -> list[int]:
    """The sum of random tags under each merge, which stands for its set of items."""
    sums = list(tags)
    for left, right in linkage[:, :2].astype(np.int64).tolist():
        sums.append(sums[left] + sums[right])
    return sums[len(tags) :]


def _best_matches(labels: Indices, others: Indices) -> Floats:
    shared = np.zeros((labels.max() + 1, others.max() + 1))
    np.add.at(shared, (labels, others), 1)
    best: Floats = (shared / (shared.sum(axis=1)[:, None] + shared.sum(axis=0) - shared)).max(axis=1)
    return best
