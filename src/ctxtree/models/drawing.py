"""A tree as text, HTML, DOT or a figure: each context with its count and the symbols likeliest to follow."""

import html
import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from ctxtree._support.arrays import owners_of, sums_by
from ctxtree._support.checks import check_integer
from ctxtree.data.alphabet import Special
from ctxtree.models.tree_nodes import TreeNodes

_SYMBOLS_SHOWN = 4
_LEAST_SHOWN = 0.005
# Okabe and Ito's colours, which colour-blind readers can tell apart, and four more from Paul Tol.
_COLOURS = "#0072B2 #E69F00 #009E73 #CC79A7 #56B4E9 #D55E00 #F0E442 #332288 #882255 #999933 #44AA99".split()  # noqa: SIM905
_OTHER = "#DDDDDD"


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
        shown = self.following[:1] + [
            pair for pair in self.following[1:_SYMBOLS_SHOWN] if pair[1] >= _LEAST_SHOWN
        ]
        return [f"{name} {probability:.2f}" for name, probability in shown]


def rows_of(tree: TreeNodes, max_nodes: int | None) -> list[Row]:
    """The root and the most visited of the other nodes."""
    owners = owners_of(tree._cell_start)
    totals = sums_by(owners, tree._cell_count, len(tree._parent))
    visits = totals.copy()  # raised to the largest below, so that a chosen node's parent is chosen too
    for level in range(int(tree._levels[-1]), 0, -1):
        nodes = np.flatnonzero(tree._levels == level)
        np.maximum.at(visits, tree._parent[nodes], visits[nodes])
    ranked = np.argsort(-visits, kind="stable")
    most = None if max_nodes is None else check_integer("max_nodes", max_nodes, 1)
    chosen = set(ranked[tree._member[ranked]][:most].tolist())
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

    def names(codes: Any) -> list[str]:
        return [_name(symbol, alphabet.kind) for symbol in alphabet.decode(codes)]

    def add(node: int, codes: tuple[int, ...], parent: int, lasts: tuple[bool, ...]) -> None:
        cells = np.arange(*tree._cell_start[node : node + 2])
        cells = cells[np.argsort(-tree._cell_probability[cells], kind="stable")[: 3 * len(_COLOURS)]]
        following = list(
            zip(names(tree._cell_symbol[cells]), tree._cell_probability[cells].tolist(), strict=True)
        )
        context = ("".join(names(codes)) if is_text else _in_runs(names(codes))) or "(root)"
        rows.append(Row(parent, lasts, context, float(totals[node]), following))
        row, children = len(rows) - 1, list(shown_below(node, codes))
        for place, child in enumerate(children, 1):
            add(*child, row, (*lasts, place == len(children)))

    add(0, (), -1, ())
    return rows


def caption(tree: TreeNodes, n_shown: int) -> str:
    n_nodes, n_leaves, depth = tree._sizes
    parts = [
        f"{n_nodes:,} context{'s' * (n_nodes > 1)}",
        f"{n_leaves:,} {'leaves' if n_leaves > 1 else 'leaf'}",
    ]
    parts.append(f"depth {depth}")
    for name, value in (("prior", tree.log_prior), ("posterior", tree.log_posterior)):
        if value is not None:
            parts.append(
                f"{name} {math.exp(value):.4g}" if not -math.inf < value < -700 else f"log {name} {value:.1f}"
            )
    return ", ".join(parts) + (f"; the {n_shown:,} most visited are shown" if n_shown < n_nodes else "")


def as_text(tree: TreeNodes, max_nodes: int | None) -> str:
    rows = rows_of(tree, max_nodes)
    table = [("context", "count", "next symbol")]
    table += [(row.branches + row.context, row.shown_count, ", ".join(row.likeliest)) for row in rows]
    left, middle = (max(len(line[column]) for line in table) for column in (0, 1))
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


def as_figure(tree: TreeNodes, max_nodes: int | None) -> Any:
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    rows = rows_of(tree, max_nodes)
    weight: Counter[str] = Counter()
    for row in rows:
        weight.update(dict(row.following))
    colour_of = dict(zip((name for name, _ in weight.most_common()), _COLOURS, strict=False))
    # Lengths are in inches, for 9-point text.
    text_width = max(0.2 * len(row.lasts) + 0.08 * len(row.context) for row in rows) + 0.9
    figure = Figure(figsize=(max(text_width, 2.5) + 4.5, 1.6 + 0.22 * len(rows)), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=[text_width, 4])
    plain = {"fontsize": 9, "va": "center", "parse_math": False}
    for y, row in enumerate(rows):
        x = 0.2 * len(row.lasts)
        left.text(x, y, row.context, **plain)
        left.text(text_width, y, row.shown_count, ha="right", color="#555555", **plain)
        if row.parent >= 0:
            left.plot(
                [x - 0.14, x - 0.14, x - 0.03], [row.parent + 0.4, y, y], color="#888888", linewidth=0.8
            )
        shares = [dict(row.following).get(name, 0.0) for name in colour_of]
        shares.append(max(0.0, 1 - sum(shares)) if row.following else 0.0)
        right.barh(y, shares, 0.75, np.cumsum(shares) - shares, color=[*colour_of.values(), _OTHER])
    left.set(xlim=(0, text_width), ylim=(len(rows) - 0.4, -0.6))
    left.set_axis_off()
    left.set_title("context, oldest first", loc="left", fontsize=9)
    left.set_title("count" * (text_width > 2), loc="right", fontsize=9)
    right.set(xlim=(0, 1), yticks=[])
    right.set_title("probability of the next symbol", loc="left", fontsize=9)
    right.tick_params(labelsize=8)
    right.spines[["left", "right", "top"]].set_visible(False)
    handles = [Patch(color=colour) for colour in (*colour_of.values(), _OTHER)]
    legend = figure.legend(
        handles, [*colour_of, "other"], loc="outside lower center", ncols=4, frameon=False, fontsize=9
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.suptitle(caption(tree, len(rows)).replace("; ", ";\n"), fontsize=9)
    return figure


def _in_runs(names: list[str]) -> str:
    runs = ((name, len(list(run))) for name, run in groupby(names))
    return " → ".join(name if length == 1 else f"{name} ×{length}" for name, length in runs)


def _name(symbol: Hashable, kind: str) -> str:
    """A symbol as one line of visible characters."""
    if kind == "bytes" and not isinstance(symbol, Special):
        text = ascii(chr(symbol))[1:-1]  # type: ignore[arg-type]
    else:
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(symbol))
    return "␣" if text == " " else text or "''"
