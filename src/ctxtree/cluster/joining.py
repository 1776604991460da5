"""Neighbour joining (Saitou and Nei, 1987), and rooting its tree at the midpoint."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.jit import ix, jit_bare


class Branches(NamedTuple):
    """A rooted tree of n leaves. As in SciPy, row m of `children` is node n + m, and the root is last."""

    children: Indices
    lengths: Floats  # of the branch above each node

    @classmethod
    def of_linkage(cls, linkage: Floats) -> "Branches":
        """The path between two leaves is as long as their merge is high."""
        children = linkage[:, :2].astype(np.int64)
        heights = np.append(np.zeros(len(linkage) + 1), linkage[:, 2] / 2)
        lengths = np.zeros(len(heights))
        lengths[children] = np.maximum(linkage[:, 2:3] / 2 - heights[children], 0)
        return cls(children, lengths)

    def heights(self) -> Floats:
        """Each node's distance from the farthest leaf below it."""
        heights = np.zeros(len(self.lengths))
        for node, pair in enumerate(self.children, len(self.children) + 1):
            heights[node] = (heights[pair] + self.lengths[pair]).max()
        return heights

    def leaf_order(self) -> Indices:
        """The leaves as the Newick text lists them."""
        n_leaves = len(self.children) + 1
        leaves = []
        pending = [len(self.lengths) - 1]
        while pending:
            node = pending.pop()
            if node < n_leaves:
                leaves.append(node)
            else:
                pending += self.children[node - n_leaves, ::-1].tolist()
        return np.array(leaves)


def joined(distances: Floats) -> Branches:
    """For two items or more. The root is in the middle of the last branch, and means nothing."""
    n_items = len(distances)
    left = np.array(distances, np.float64, order="C")  # between the nodes that are not yet joined
    left -= left.min()  # as for a linkage, so that none is negative
    np.fill_diagonal(left, 0)
    totals = left.sum(axis=1)
    nodes = np.arange(n_items)
    children = np.zeros((n_items - 1, 2), np.int64)
    lengths = np.zeros(2 * n_items - 1)
    for merge in range(n_items - 2):
        size = n_items - merge
        remoteness = totals[:size] / (size - 2)
        one, other = divmod(_neighbours(left, remoteness), size)
        between = max(left[one, other], 0)
        # A negative branch becomes 0, and its sister shrinks so that the two stay as far apart.
        to_one = min(max((between + remoteness[one] - remoteness[other]) / 2, 0), between)
        children[merge] = nodes[one], nodes[other]
        lengths[children[merge]] = to_one, between - to_one

        to_both = left[one, :size] + left[other, :size]
        to_new = (to_both - left[one, other]) / 2
        totals[:size] += to_new - to_both
        # The new node takes the place of one, and the last node that of the other.
        left[one, :size] = left[:size, one] = to_new
        totals[one] = to_new.sum()
        nodes[one] = n_items + merge
        last = size - 1
        left[other, :size] = left[last, :size]
        left[:size, other] = left[:size, last]
        totals[other] = totals[last]
        nodes[other] = nodes[last]
    children[-1] = nodes[:2]
    lengths[nodes[:2]] = max(left[0, 1], 0) / 2
    return Branches(children, lengths)


@jit_bare
def _neighbours(distances: Floats, remoteness: Floats) -> int:
    """The next pair to join, as its place in a square of the nodes that are left. The lower is the row."""
    size = len(remoteness)
    best = np.inf
    place = 1
    for one in range(size):
        row = distances[one]
        for other in range(one + 1, size):
            cost = row[ix(other)] - remoteness[ix(other)] - remoteness[one]
            if cost < best:
                best = cost
                place = one * size + other
    return place


def midpoint_rooted(tree: Branches) -> Branches:
    """The same unrooted tree, with its root halfway along the longest path, and its nodes by height."""
    n_leaves = len(tree.children) + 1
    links: list[dict[int, float]] = [{} for _ in tree.lengths]
    for node, pair in enumerate(tree.children[:-1].tolist(), n_leaves):
        for child in pair:
            links[node][child] = links[child][node] = tree.lengths[child]
    one, other = tree.children[-1].tolist()
    links[one][other] = links[other][one] = tree.lengths[one] + tree.lengths[other]

    start = int(_walk(links, 0).depths[:n_leaves].argmax())
    walk = _walk(links, start)
    walk.depths[start] = -1  # so that the path has two ends even if all its branches are 0
    far = int(walk.depths[:n_leaves].argmax())
    half = walk.depths[far] / 2
    while walk.depths[walk.parents[far]] > half:
        far = walk.parents[far]
    near = walk.parents[far]
    length = links[far].pop(near)
    del links[near][far]
    root = len(links) - 1
    links[root] = {far: walk.depths[far] - half, near: max(length - (walk.depths[far] - half), 0)}
    for node, to_root in links[root].items():
        links[node][root] = to_root
    return _hung(links, root)


class _Walk(NamedTuple):
    parents: dict[int, int]  # a node comes after its parent
    depths: Floats


def _walk(links: list[dict[int, float]], start: int) -> _Walk:
    parents = {start: start}
    depths = np.zeros(len(links))
    pending = [start]
    while pending:
        node = pending.pop()
        for neighbour, length in links[node].items():
            if neighbour not in parents:
                parents[neighbour] = node
                depths[neighbour] = depths[node] + length
                pending.append(neighbour)
    return _Walk(parents, depths)


def _hung(links: list[dict[int, float]], root: int) -> Branches:
    """Of two sisters, the one with fewer leaves is first, which makes a tree easier to read."""
    n_leaves = (len(links) + 1) // 2
    parents = _walk(links, root).parents
    upwards = list(reversed(parents))
    lengths = np.zeros(len(links))
    heights = np.zeros(len(links))
    sizes = np.ones(len(links))
    below: list[list[int]] = [[] for _ in links]
    for node in upwards[:-1]:
        parent = parents[node]
        lengths[node] = links[node][parent]
        heights[parent] = max(heights[parent], heights[node] + lengths[node])
        sizes[parent] += sizes[node]
        below[parent].append(node)
    inner = sorted((node for node in upwards if node >= n_leaves), key=heights.__getitem__)
    order = np.array([*range(n_leaves), *inner])
    children = [sorted(below[node], key=lambda child: (sizes[child], child)) for node in inner]
    return Branches(np.argsort(order)[children], lengths[order])
