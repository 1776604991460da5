"""Measured Kullback-Leibler risks on simulated tree sources, beside the bounds of Vert (2001)."""

from itertools import product

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import NullFormatter
from scipy.special import rel_entr

from ctxtree import FixedTree, GibbsMixture, ProgressiveMixture, bounds

SIZES = [30, 100, 300, 1000, 3000, 10_000]
ALPHABET, DEPTH = "abc", 3
TREE = ["", "a", "ba", "b", "c", "ac", "bc"]  # the paper's Figure 1
CONTEXTS = np.array(["".join(context) for context in product(ALPHABET, repeat=DEPTH)])
OWNER = np.array([max((n for n in TREE if c.endswith(n)), key=len) for c in CONTEXTS])


def sources(rng):
    """For each source, the probability of each context followed by each symbol."""
    dense = {node: rng.dirichlet([2, 2, 2]) for node in TREE}
    sparse = {node: np.roll([0, *rng.dirichlet([4, 4])], at) for at, node in enumerate(TREE)}
    few = np.isin(CONTEXTS, ["aba", "cba", "aaa", "bbc", "acc", "cac"])
    for name, design, after in (
        ("every context", np.ones(len(CONTEXTS)), dense),
        ("six contexts", few, sparse),
    ):
        yield name, (design / design.sum())[:, None] * np.array([after[node] for node in OWNER])


def vertices_needed(seen):
    """The size of the least tree of the compressed trie with a vertex at or below each visited node."""
    nodes = {context[cut:] for context in CONTEXTS[seen] for cut in range(DEPTH + 1)}
    vertices = {node for node in nodes if not node or sum(n[1:] == node for n in nodes if n) != 1}
    ends = {min((v for v in vertices if v.endswith(node)), key=len) for node in OWNER[seen]}
    return sum(any(end.endswith(vertex) for end in ends) for vertex in vertices)


def theorems(joint, n_pairs, drawn):
    """Each theorem's estimator and bound."""
    by_node = np.array([joint[node == OWNER].sum(axis=0) for node in TREE])
    visited = np.sum(1 - (1 - by_node.sum(axis=1)) ** (n_pairs + 1))
    needed = np.mean([vertices_needed(np.unique(contexts)) for contexts in drawn])
    size = {"n_pairs": n_pairs, "n_symbols": len(ALPHABET)}
    laplace, theory = {"estimator": "laplace"}, {"counts": "residual", "split": "theory"}
    adaptive = {"source": by_node, "n_pairs": n_pairs}
    return {
        "1: fixed, Laplace": (FixedTree(contexts=TREE, **laplace), bounds.fixed_tree(visited, **size)),
        "2: fixed, adaptive": (FixedTree(contexts=TREE), bounds.adaptive_tree(**adaptive)),
        "4: progressive, Laplace": (ProgressiveMixture(**theory, **laplace), bounds.progressive(7, **size)),
        "4: progressive, adaptive": (ProgressiveMixture(**theory), bounds.progressive(**adaptive)),
        "6: Gibbs, Laplace": (GibbsMixture(beta="theory", **theory, **laplace), bounds.gibbs(7, **size)),
        "6: Gibbs, adaptive": (GibbsMixture(beta="theory", **theory), bounds.gibbs(**adaptive)),
        "7: data prior, Laplace": (
            ProgressiveMixture(tree_prior="data", **theory, **laplace),
            bounds.progressive(needed, **size),
        ),
    }


def measure(joint, n_pairs, repeats, rng):
    """{theorem: (mean risk, bound)}. The source lies in the tree, so the best parameters have no risk."""
    cells = rng.choice(joint.size, (repeats, n_pairs + 1), p=joint.ravel())  # the last pair is the query
    contexts, symbols = np.divmod(cells, len(ALPHABET))
    samples = [
        (CONTEXTS[c].tolist(), [ALPHABET[s] for s in y]) for c, y in zip(contexts, symbols, strict=True)
    ]
    results = {}
    for name, (model, bound) in theorems(joint, n_pairs, contexts).items():
        model.set_params(depth=DEPTH, alphabet=list(ALPHABET))
        fits = (model.fit_pairs(before[:-1], after[:-1]).predict_proba(CONTEXTS) for before, after in samples)
        results[name] = (
            np.mean([rel_entr(joint, joint.sum(1, keepdims=True) * fit).sum() for fit in fits]),
            bound,
        )
    return results


def risks(options):
    rng = np.random.default_rng(0)
    figure, axes = plt.subplots(2, 4, figsize=(11, 5.2), sharex=True, sharey=True, layout="constrained")
    for (source, joint), colour in zip(list(sources(rng)), ("C0", "C1"), strict=True):
        rows = [measure(joint, n_pairs, 40, rng) for n_pairs in SIZES]
        for ax, name in zip(axes.flat, rows[0], strict=False):
            risk, bound = np.array([row[name] for row in rows]).T
            print(f"{source:14} Theorem {name:25} risk / bound:", *(f"{r:.3f}" for r in risk / bound))
            ax.loglog(SIZES, risk, "o-", color=colour, markersize=3, label=f"risk, {source}")
            ax.loglog(SIZES, bound, "--", color=colour, label=f"bound, {source}")
            ax.set_title(f"Theorem {name}", fontsize=10)
            ax.xaxis.set_minor_formatter(NullFormatter())
    axes[-1, -1].axis("off")
    axes[-1, -1].legend(*axes[0, 0].get_legend_handles_labels(), loc="center", frameon=False)
    figure.supxlabel("pairs", fontsize=10)
    figure.supylabel("nats a symbol", fontsize=10)
    figure.savefig(options.pictures / "paper-risks.png", dpi=80)
