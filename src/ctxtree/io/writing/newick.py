"""A tree in Newick form."""

import re
from collections.abc import Sequence

from ctxtree._support.arrays import Floats, Indices
from ctxtree.io.writing.escaping import printable

# An underscore is quoted too, since readers turn a bare one into a space.
_BARE = re.compile(r"[A-Za-z][A-Za-z0-9.|/-]*")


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


def _label(name: str) -> str:
    if _BARE.fullmatch(name):
        return name
    return "'" + printable(name).replace("\n", " ").replace("'", "''") + "'"
