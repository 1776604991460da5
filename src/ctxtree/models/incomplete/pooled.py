"""Selection and mixtures under pooled counts, where children are independent given their parent.

A vertex's `gain` is what it adds to the validation log-likelihood by predicting in its parent's place.
"""

import math

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Floats, owners_of, sums_by
from ctxtree._support.jit import jit, jit_inline
from ctxtree._support.limits import MAX_DEPTH
from ctxtree.models.incomplete.search import TIE
from ctxtree.models.incomplete.vertices import SplitCounts, Vertices

_LONGEST_PATH = 2 * MAX_DEPTH  # more than any path from a cell to the root


def gains(counts: SplitCounts, probability: Floats) -> Floats:
    """The gain of each vertex. The root's is its own log-likelihood."""
    vertices = counts.trie.vertices
    logs = np.append(np.log(probability), 0.0)
    terms = counts.valid * (logs[:-1] - logs[vertices.cell_parent])
    return sums_by(owners_of(vertices.cell_start), terms)


@jit_inline
def logistic(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


@jit
def best_children(parent: Codes, gain: Floats, validated: Flags, penalty: float) -> tuple[Flags, float]:
    """Whether each vertex is worth taking once its parent is, and the objective of the best tree."""
    value = gain - penalty
    taken = np.empty(len(parent), np.bool_)
    for vertex in range(len(parent) - 1, 0, -1):
        taken[vertex] = value[vertex] > TIE and validated[parent[vertex]]
        if taken[vertex]:
            value[parent[vertex]] += value[vertex]
    return taken, value[0]


@jit
def subtree_odds(parent: Codes, log_factor: Floats) -> Floats:
    """log z, where z(s) = exp(log_factor(s)) · Π (1 + z(t)) over the children t of s."""
    odds = log_factor.copy()
    for vertex in range(len(parent) - 1, 0, -1):
        odds[parent[vertex]] += max(odds[vertex], 0.0) + math.log1p(math.exp(-abs(odds[vertex])))
    return odds


@jit
def masses(parent: Codes, odds: Floats) -> Floats:
    """The probability that each vertex is in the tree, from its log-odds given its parent."""
    mass = np.empty(len(parent))
    mass[0] = 1.0
    for vertex in range(1, len(parent)):
        mass[vertex] = mass[parent[vertex]] * logistic(odds[vertex])
    return mass


@jit
def observe(
    vertices: Vertices,
    cell_vertex: Codes,
    probability: Floats,
    arrivals: Codes,
    odds: Floats,
    summed: Floats,
    synced: Floats,
) -> None:
    """Advance the progressive mixture by some validation pairs.

    `summed` adds up a vertex's mass over the posteriors so far. It is brought up to date only when the
    vertex's odds are about to change; `synced` is its parent's sum at that moment.
    """
    path = np.empty(_LONGEST_PATH, np.int32)
    inside = np.empty(_LONGEST_PATH)
    outside = np.empty(_LONGEST_PATH)
    for arrival in arrivals:
        length = 0
        cell = arrival
        while cell >= 0:
            path[length] = cell
            length += 1
            cell = vertices.cell_parent[cell]
        summed[0] += 1
        for step in range(length - 2, -1, -1):
            vertex = cell_vertex[path[step]]
            above = summed[cell_vertex[path[step + 1]]]
            lesser = math.exp(-abs(odds[vertex]))
            inside[step] = (1.0 if odds[vertex] > 0 else lesser) / (1 + lesser)
            outside[step] = (lesser if odds[vertex] > 0 else 1.0) / (1 + lesser)
            summed[vertex] += inside[step] * (above - synced[vertex])
            synced[vertex] = above
        mixed = probability[arrival]
        for step in range(length - 1):
            fallback = probability[path[step + 1]]
            odds[cell_vertex[path[step]]] += math.log(mixed / fallback)
            mixed = inside[step] * mixed + outside[step] * fallback


@jit
def mean_masses(parent: Codes, odds: Floats, summed: Floats, synced: Floats) -> Floats:
    """After `observe`: each vertex's mass, averaged over every posterior including the last."""
    mass = np.empty(len(parent))
    mass[0] = summed[0] + 1
    for vertex in range(1, len(parent)):
        above = mass[parent[vertex]]
        mass[vertex] = min(above, summed[vertex] + logistic(odds[vertex]) * max(above - synced[vertex], 0.0))
    return mass / float(summed[0] + 1)
