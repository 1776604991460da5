"""A tree in Newick form."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from ctxtree._support.arrays import Floats, Indices
from ctxtree.errors import LimitError
from ctxtree.io.writing.escaping import printable

if TYPE_CHECKING:
    from Bio.Phylo.BaseTree import Clade

_Node = TypeVar("_Node")
# A leaf's name, or a node's children with the lengths of their branches.
_Below: TypeAlias = str | list[tuple[_Node, float]]

# An underscore is quoted too, since readers turn a bare one into a space.
_BARE = re.compile(r"[A-Za-z][A-Za-z0-9.|/-]*")
_MOST_JOINED = 400  # Biopython takes cubic time, in Python


def newick_text(
    children: Indices,
    lengths: Floats,
    ids: Sequence[str],
    supports: Floats | None = None,
    *,
    rooted: bool = True,
) -> str:
    """Row m of `children` is node n + m, whose support is written as a percentage. The root is last.

    `lengths` has the branch above each node. An unrooted tree is written with three branches at the top.

    >>> import numpy as np
    >>> lengths = np.array([0.25, 0.25, 1, 0.75, 0])
    >>> newick_text(np.array([[0, 1], [3, 2]]), lengths, ["a", "b_1", "c"], np.array([0.9, 1]))
    "((a:0.25,'b_1':0.25)90:0.75,c:1.0);\\n"
    """
    n_leaves = len(ids)
    root = len(lengths) - 1
    below = dict(enumerate(children.tolist(), n_leaves))
    above = lengths.tolist()
    if not rooted:
        kept, dissolved = sorted(below[root])
        above[kept] += above[dissolved]
        place = below[root].index(dissolved)
        below[root][place : place + 1] = below[dissolved]
    pieces = []
    # A stack instead of recursion, since a tree can be as deep as it has leaves.
    pending: list[int | str] = [";\n", root]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node < n_leaves:
            pieces.append(_label(ids[node]))
        else:
            pieces.append("(")
            after = ")"
            if supports is not None and node != root:
                after += f"{100 * supports[node - n_leaves]:.0f}"
            for child in reversed(below[node]):
                pending += [f":{above[child]!r}{after}", child]
                after = ","
    return "".join(pieces)


def newick(linkage: Floats, ids: Sequence[str]) -> str:
    """The tree of a SciPy linkage matrix. The path between two leaves is as long as their merge is high.

    >>> newick([[0, 1, 0.5, 2]], ["a", "b_1"])
    "(a:0.25,'b_1':0.25);\\n"
    """
    heights = [0.0] * len(ids) + [float(merge[2]) / 2 for merge in linkage]

    def below(node: int) -> _Below[int]:
        if node < len(ids):
            return ids[node]
        return [(int(child), heights[node] - heights[int(child)]) for child in linkage[node - len(ids)][:2]]

    return _written(len(heights) - 1, below)


def joined_newick(distances: Floats, ids: Sequence[str]) -> str:
    """The neighbour-joining tree. A negative branch gets the length 0."""
    from Bio.Phylo.TreeConstruction import DistanceMatrix, DistanceTreeConstructor

    lower = [row[: at + 1].tolist() for at, row in enumerate(distances)]
    tree = DistanceTreeConstructor().nj(DistanceMatrix(list(map(str, range(len(ids)))), lower))

    def below(node: "Clade") -> "_Below[Clade]":
        if not node.clades:
            return ids[int(node.name)]
        return [(child, max(float(child.branch_length), 0.0)) for child in node.clades]

    return _written(tree.root, below)


def refuse_large_joining(n_items: int) -> None:
    if n_items > _MOST_JOINED:
        raise LimitError(
            f"neighbour joining takes at most {_MOST_JOINED} items, not {n_items:,}; write the distances in "
            "PHYLIP's format for a program such as RapidNJ"
        )


def _written(root: _Node, below: Callable[[_Node], _Below[_Node]]) -> str:
    pieces = []
    # A stack instead of recursion, since a tree can be as deep as it has leaves.
    pending: list[_Node | str] = [";\n", root]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
            continue
        children = below(node)
        if isinstance(children, str):
            pieces.append(_label(children))
            continue
        pieces.append("(")
        after = ")"
        for child, length in reversed(children):
            pending += [f":{length!r}{after}", child]
            after = ","
    return "".join(pieces)


def _label(name: str) -> str:
    if _BARE.fullmatch(name):
        return name
    return "'" + printable(name).replace("\n", " ").replace("'", "''") + "'"
