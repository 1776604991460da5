"""From the graph of neighbours to families: relatives that align from end to end, and their fragments."""

from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from ctxtree._support.arrays import Floats, Indices, sums_by
from ctxtree.cluster.central import best_of_each
from ctxtree.cluster.graph.neighbours import Edges, Graph
from ctxtree.cluster.graph.sparse_linkage import Join, average_joins
from ctxtree.data.copies import components

_FALSE_ALARMS = 1e-3  # how often a collection with no relatives in it may seem to have some
_FALSE_SHARE = 0.05  # of the weak links that count, which chance may have given
_WEAKEST_LINK = 0.05  # an E-value
_LEAST_DENSITY = 0.015  # the share of the pairs between two groups that must be linked, for them to be joined

# A group that lies inside longer sequences is their fragments if it scores so well with them, beside its
# score within itself. One that is nearly as large as theirs needs more: it may be a family of one domain.
_SMALL_SHARE = 0.5
_BAR_IF_SMALL = 0.85
_BAR_IF_LARGE = 1.1

# Two groups are families of one superfamily if each has so many members, they are as far apart as the
# twilight zone of 30% identity, and the distances within them are under this share of that between them.
_MANY_MEMBERS = 10
_TWILIGHT = 0.7
_TIGHTER = 0.8


def families_of(graph: Graph) -> Indices:
    """A number from 0 for each item."""
    n_items = len(graph.stand_ins)
    edges = graph.edges.take(graph.edges.evalues <= _greatest_evalue(graph.edges, n_items))
    whole = edges.take(edges.are_whole)
    ones, others = graph.stand_ins[[whole.items, whole.others]]
    joins = average_joins(ones, others, np.ones(len(ones)), np.ones(n_items))
    dense = takewhile(lambda join: join.similarity >= _LEAST_DENSITY, joins)
    groups = _with_fragments(_joined(dense, n_items)[graph.stand_ins], edges.both_ways())
    return _without_superfamilies(graph.edges.within(groups), n_items)


def _joined(joins: Iterable[Join], n_items: int) -> Indices:
    pairs = np.array([(join.one, join.other) for join in joins], np.int64).reshape(-1, 2)
    return components(pairs[:, 0], pairs[:, 1], n_items)


def _without_superfamilies(edges: Edges, n_items: int) -> Indices:
    """The groups that these edges connect, but for large and tight ones that are only remotely related."""
    sizes = [1] * n_items
    pair_sums = [0.0] * n_items  # of the distances within each group

    def stay_apart(join: Join) -> bool:
        distance = 1 - join.similarity
        groups = (join.one, join.other)
        if distance < _TWILIGHT or min(sizes[group] for group in groups) < _MANY_MEMBERS:
            return False
        total = sum(2 * pair_sums[group] / (sizes[group] - 1) for group in groups)
        return total / (sizes[join.one] + sizes[join.other]) < _TIGHTER * distance

    joins = []
    for join in average_joins(edges.items, edges.others, 1 - edges.distances, stay_apart=stay_apart):
        similarity, one, other = join
        pair_sums[one] += pair_sums[other] + (1 - similarity) * sizes[one] * sizes[other]
        sizes[one] += sizes[other]
        joins.append(join)
    return _joined(joins, n_items)


def _greatest_evalue(edges: Edges, n_items: int) -> float:
    """Weak hits count where there are far more than chance gives (Benjamini and Hochberg, 1995).

    Those within a set that sure hits connect are left out, since they say nothing of the others.
    """
    certain = _FALSE_ALARMS / n_items
    sure = edges.take(edges.evalues <= certain)
    if not len(sure.items):
        return certain
    sets = components(sure.items, sure.others, n_items)
    weak = np.sort(edges.evalues[sets[edges.items] != sets[edges.others]])
    bars = np.minimum(_FALSE_SHARE * np.arange(1, len(weak) + 1) / n_items, _WEAKEST_LINK)
    return float(weak[weak <= bars].max(initial=certain))


def _with_fragments(groups: Indices, edges: Edges) -> Indices:
    """A group joins one host at most, so a piece of two families does not join them."""
    n_groups = groups.max() + 1
    is_inner = groups[edges.items] == groups[edges.others]
    outward = edges.take(~is_inner & edges.spans_item)
    if not len(outward.items):
        return groups
    inner = edges.take(is_inner)
    inner_bits = np.zeros(len(groups))
    np.maximum.at(inner_bits, inner.items, inner.bits)

    guests, hosts, host_bits, own_bits = _best_hosts(groups, outward, inner_bits)
    sizes = np.bincount(groups)
    bars = np.where(sizes[guests] <= _SMALL_SHARE * sizes[hosts], _BAR_IF_SMALL, _BAR_IF_LARGE)
    are_fragments = host_bits >= bars * own_bits
    return components(guests[are_fragments], hosts[are_fragments], n_groups)[groups]


def _best_hosts(
    groups: Indices, outward: Edges, inner_bits: Floats
) -> tuple[Indices, Indices, Floats, Floats]:
    """Each group with an edge outward, and the group that it scores best with.

    Then, for its members that have a hit there, the sum of their best bits there, and of those at home.
    """
    n_groups = groups.max() + 1
    best = outward.take(best_of_each(outward.items * n_groups + groups[outward.others], outward.bits))
    pairs, pair_of = np.unique(groups[best.items] * n_groups + groups[best.others], return_inverse=True)
    bits = sums_by(pair_of, best.bits)
    guests, hosts = np.divmod(pairs, n_groups)
    chosen = best_of_each(guests, bits)
    return guests[chosen], hosts[chosen], bits[chosen], sums_by(pair_of, inner_bits[best.items])[chosen]
