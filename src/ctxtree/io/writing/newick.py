"""A dendrogram in Newick form."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from ctxtree.errors import LimitError
from ctxtree.io.writing.escaping import printable

# An underscore is quoted too, since readers turn a bare one into a space.
_BARE = re.compile(r"[A-Za-z][A-Za-z0-9.|/-]*")
_MOST_JOINED = 400  # Biopython takes cubic time, in Python


def newick(linkage: Any, ids: Sequence[str]) -> str:
    """The tree of a SciPy linkage matrix. The path between two leaves is as long as their merge is high.

    >>> newick([[0, 1, 0.5, 2]], ["a", "b_1"])
    "(a:0.25,'b_1':0.25);\\n"
    """
    heights = [0.0] * len(ids) + [float(merge[2]) / 2 for merge in linkage]

    def below(node: int) -> Any:
        if node < len(ids):
            return ids[node]
        return [(int(child), heights[node] - heights[int(child)]) for child in linkage[node - len(ids)][:2]]

    return _written(len(heights) - 1, below)


def joined_newick(distances: Any, ids: Sequence[str]) -> str:
    """The neighbour-joining tree. A negative branch gets the length 0."""
    from Bio.Phylo.TreeConstruction import DistanceMatrix, DistanceTreeConstructor

    lower = [row[: at + 1].tolist() for at, row in enumerate(distances)]
    tree = DistanceTreeConstructor().nj(DistanceMatrix(list(map(str, range(len(ids)))), lower))
    return _written(
        tree.root,
        lambda node: (
            [(own, max(float(own.branch_length), 0.0)) for own in node.clades] or ids[int(node.name)]
        ),
    )


def refuse_large_joining(n_items: int) -> None:
    if n_items > _MOST_JOINED:
        raise LimitError(
            f"neighbour joining takes at most {_MOST_JOINED} items, not {n_items:,}; write the distances in "
            "PHYLIP's format for a program such as RapidNJ"
        )


def _written(root: Any, below: Callable[[Any], Any]) -> str:
    """`below` gives a leaf's name, or a node's children with the lengths of their branches."""
    pieces = []
    # A stack instead of recursion, since a tree can be as deep as it has leaves.
    pending = [";\n", root]
    while pending:
        if isinstance(node := pending.pop(), str):
            pieces.append(node)
        elif isinstance(children := below(node), str):
            pieces.append(_label(children))
        else:
            for at, (child, length) in enumerate(reversed(children)):
                pending += [f":{length!r}{',' if at else ')'}", child]
            pending.append("(")
    return "".join(pieces)


def _label(name: str) -> str:
    if _BARE.fullmatch(name):
        return name
    return "'" + printable(name).replace("\n", " ").replace("'", "''") + "'"
