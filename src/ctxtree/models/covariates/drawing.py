"""A `CovariateTree` as lines of text."""

from collections import defaultdict

import numpy as np

from ctxtree.data.alphabet import Alphabet
from ctxtree.models.covariates.fitting import Parts
from ctxtree.models.likeliest import ranked

_SYMBOLS_SHOWN = 3
_LEAST_SHOWN = 0.01
_LEAST_WORTH_SHOWN = 0.0005  # nats an event


def tree_as_text(parts: Parts, alphabet: Alphabet, max_nodes: int) -> list[str]:
    """A line for each of the most visited nodes."""
    nodes = parts.nodes
    shown = np.sort(np.argsort(-nodes.size, kind="stable")[:max_nodes])
    best = ranked(nodes.probabilities[shown], alphabet.symbols, _SYMBOLS_SHOWN)
    depths = {-1: -1}
    lines = []
    for node, codes in zip(shown.tolist(), best, strict=True):
        parent = nodes.parent[node]
        depths[node] = depths[parent] + 1
        condition = parts.variables[nodes.variable[parent]].spelled(nodes.value[node]) if node else "always"
        chances = ", ".join(
            f"{alphabet.symbols[code]} {nodes.probabilities[node, code]:.2f}"
            for code in codes
            if nodes.probabilities[node, code] >= _LEAST_SHOWN
        )
        lines.append(f"{'  ' * depths[node]}{condition}  (n={nodes.size[node]:,})  {chances}")
    return lines


def corrections_as_text(parts: Parts) -> list[str]:
    """What stands between the tree's probabilities and the model's."""
    if not len(parts.corrections.events):
        return []
    lines = [
        "",
        f"This tree has {parts.shares[0]:.0%} of a mixture with models of the events alone, whose odds "
        f"{len(parts.corrections.events):,} small trees correct.",
    ]
    worth: defaultdict[str, float] = defaultdict(float)
    for variable, nats in zip(parts.correcting, parts.worth, strict=True):
        worth[variable.name] += nats
    names = sorted(
        (name for name in worth if worth[name] >= _LEAST_WORTH_SHOWN), key=lambda name: -worth[name]
    )
    if names:
        lines.append("Their questions gained about so many nats an event on held-out cases:")
    return lines + [f"  {worth[name]:.4f}  {name}" for name in names]
