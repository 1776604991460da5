"""A dendrogram in Newick form."""

import re
from collections.abc import Sequence
from typing import Any

from ctxtree.io.escaping import printable

# An underscore is quoted too, since readers turn a bare one into a space.
_BARE = re.compile(r"[A-Za-z][A-Za-z0-9.|/-]*")


def newick(linkage: Any, ids: Sequence[str]) -> str:
    """The tree of a SciPy linkage matrix. The path between two leaves is as long as their merge is high.

    >>> newick([[0, 1, 0.5, 2]], ["a", "b_1"])
    "(a:0.25,'b_1':0.25);\\n"
    """
    heights = [0.0] * len(ids) + [float(merge[2]) / 2 for merge in linkage]
    pieces = []
    # A stack instead of recursion, since a tree can be as deep as it has leaves.
    pending: list[int | str] = [";\n", len(heights) - 1]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node < len(ids):
            pieces.append(_label(ids[node]))
        else:
            left, right = (int(child) for child in linkage[node - len(ids)][:2])
            to_left, to_right = heights[node] - heights[left], heights[node] - heights[right]
            pending += [f":{to_right!r})", right, f":{to_left!r},", left, "("]
    return "".join(pieces)


def _label(name: str) -> str:
    if _BARE.fullmatch(name):
        return name
    return "'" + printable(name).replace("\n", " ").replace("'", "''") + "'"
