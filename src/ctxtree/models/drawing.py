"""A tree as text, HTML or DOT: each context with its count and the symbols likeliest to follow."""

import html
import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ctxtree._support.arrays import Floats, owners_of, sums_by
from ctxtree._support.checks import check_integer
from ctxtree.data.alphabet import Special
from ctxtree.models.tree_nodes import TreeNodes

_SYMBOLS_KEPT = 33  # of each context: three times as many as a figure has colours
_SYMBOLS_SHOWN = 4
_LEAST_SHOWN = 0.005  # a smaller probability would be shown as 0.00
_LEAST_LOG = -700  # below this, a probability is close to underflowing


@dataclass(frozen=True)
class Row:
    """A node that is shown. Rows lie depth first."""

    parent: int  # a row; -1 for the root
    lasts: tuple[bool, ...]  # for each node below the root on the way here: is it the last of its siblings?
    context: str
    count: float
    following: list[tuple[str, float]]  # likeliest first

    @property
    def branches(self) -> str:
        parts = ["   " if last else "│  " for last in self.lasts[:-1]]
        return "".join(parts + ["└─ " if last else "├─ " for last in self.lasts[-1:]])

    @property
    def shown_count(self) -> str:
        return f"{self.count:,.0f}" if self.count >= 1000 or self.count.is_integer() else f"{self.count:.4g}"

    @property
    def likeliest(self) -> list[str]:
        others = self.following[1:_SYMBOLS_SHOWN]
        shown = self.following[:1] + [(name, share) for name, share in others if share >= _LEAST_SHOWN]
        return [f"{name} {probability:.2f}" for name, probability in shown]


def rows_of(tree: TreeNodes, max_nodes: int | None) -> list[Row]:
    """The root and the most visited of the other nodes."""
    owners = owners_of(tree._cell_start)
    totals = sums_by(owners, tree._cell_count, len(tree._parent))
    chosen = _most_visited(tree, totals, max_nodes)
    alphabet = tree._alphabet
    is_text = alphabet.kind == "bytes" or (isinstance(alphabet.join([]), str) and alphabet.kind != "words")
    rows: list[Row] = []

    def shown_below(node: int, codes: tuple[int, ...]) -> Iterator[tuple[int, tuple[int, ...]]]:
        for child in tree._children(node):
            longer = (int(tree._symbol[child]), *codes)
            if child in chosen:
                yield child, longer
            elif not tree._member[child]:
                yield from shown_below(child, longer)

    def names(codes: Iterable[int]) -> list[str]:
        return [_name(symbol, alphabet.kind) for symbol in alphabet.decode(codes)]

    def add(node: int, codes: tuple[int, ...], parent: int, lasts: tuple[bool, ...]) -> None:
        cells = np.arange(*tree._cell_start[node : node + 2])
        cells = cells[np.argsort(-tree._cell_probability[cells], kind="stable")[:_SYMBOLS_KEPT]]
        following = list(
            zip(names(tree._cell_symbol[cells]), tree._cell_probability[cells].tolist(), strict=True)
        )
        context = "".join(names(codes)) if is_text else _in_runs(names(codes))
        row = len(rows)
        rows.append(Row(parent, lasts, context or "(root)", float(totals[node]), following))
        children = list(shown_below(node, codes))
        for place, child in enumerate(children, 1):
            add(*child, row, (*lasts, place == len(children)))

    add(0, (), -1, ())
    return rows


def _most_visited(tree: TreeNodes, totals: Floats, max_nodes: int | None) -> set[int]:
    visits = totals.copy()  # raised to the largest below, so that a chosen node's parent is chosen too
    for level in range(int(tree._levels[-1]), 0, -1):
        nodes = np.flatnonzero(tree._levels == level)
        np.maximum.at(visits, tree._parent[nodes], visits[nodes])
    ranked = np.argsort(-visits, kind="stable")
    most = None if max_nodes is None else check_integer("max_nodes", max_nodes, 1)
    return set(ranked[tree._member[ranked]][:most].tolist())


def caption(tree: TreeNodes, n_shown: int) -> str:
    n_nodes, n_leaves, depth = tree._sizes
    parts = [
        f"{n_nodes:,} {'contexts' if n_nodes > 1 else 'context'}",
        f"{n_leaves:,} {'leaves' if n_leaves > 1 else 'leaf'}",
        f"depth {depth}",
    ]
    for name, log_value in (("prior", tree.log_prior), ("posterior", tree.log_posterior)):
        if log_value is None:
            continue
        if -math.inf < log_value < _LEAST_LOG:
            parts.append(f"log {name} {log_value:.1f}")
        else:
            parts.append(f"{name} {math.exp(log_value):.4g}")
    text = ", ".join(parts)
    if n_shown < n_nodes:
        text += f"; the {n_shown:,} most visited are shown"
    return text


def as_text(tree: TreeNodes, max_nodes: int | None) -> str:
    rows = rows_of(tree, max_nodes)
    table = [("context", "count", "next symbol")]
    table += [(row.branches + row.context, row.shown_count, ", ".join(row.likeliest)) for row in rows]
    left = max(len(context) for context, _, _ in table)
    middle = max(len(count) for _, count, _ in table)
    lines = [
        f"{context:<{left}}  {count:>{middle}}  {following}".rstrip() for context, count, following in table
    ]
    return "\n".join([caption(tree, len(rows)), *lines])


def as_html(tree: TreeNodes, max_nodes: int | None) -> str:
    # The classes keep a notebook from reading dollar signs as mathematics.
    return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(as_text(tree, max_nodes))}</pre>'


def as_dot(tree: TreeNodes, max_nodes: int | None) -> str:
    def label(*lines: str) -> str:
        escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
        return 'label="' + "\\n".join(escaped) + '"'

    rows = rows_of(tree, max_nodes)
    lines = [
        "digraph tree {",
        f"  graph [rankdir=LR, {label(caption(tree, len(rows)))}];",
        "  node [shape=box];",
    ]
    for number, row in enumerate(rows):
        lines.append(f"  n{number} [{label(row.context, f'n = {row.shown_count}', *row.likeliest)}];")
        if row.parent >= 0:
            lines.append(f"  n{row.parent} -> n{number};")
    return "\n".join([*lines, "}"])


def _in_runs(names: list[str]) -> str:
    runs = ((name, len(list(run))) for name, run in groupby(names))
    return " → ".join(name if length == 1 else f"{name} ×{length}" for name, length in runs)


def _name(symbol: Hashable, kind: str) -> str:
    """A symbol as one line of visible characters."""
    if kind == "bytes" and not isinstance(symbol, Special):
        text = ascii(chr(symbol))[1:-1]  # type: ignore[arg-type]
    else:
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(symbol))
    if text == " ":
        return "␣"
    return text or "''"
