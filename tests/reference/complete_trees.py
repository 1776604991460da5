"""The posterior over complete trees, by listing every tree."""

import math
from itertools import product

from reference.counting import MARKER
from reference.kernel import leaf_function


def every_tree(symbols, depth, epsilon, padded, context=()):
    """(prior, leaves) for each complete tree below a context."""
    if len(context) == depth or MARKER in context:
        return [(1.0, frozenset([context]))]
    older = [*symbols, MARKER] if padded else symbols
    subtrees = [every_tree(symbols, depth, epsilon, padded, (symbol, *context)) for symbol in older]
    splits = [
        (epsilon * math.prod(prior for prior, _ in choice), frozenset().union(*(s for _, s in choice)))
        for choice in product(*subtrees)
    ]
    return [(1 - epsilon, frozenset([context])), *splits]


def joint_probabilities(counts, symbols, depth, epsilon, padded, mixture):
    """{leaves: (prior, prior times likelihood)} for the trees that have any prior probability."""
    likelihood = leaf_function(mixture)
    of_leaf = {context: float(likelihood(seen)) for context, seen in counts.items()}
    return {
        leaves: (prior, prior * math.prod(of_leaf.get(leaf, 1) for leaf in leaves))
        for prior, leaves in every_tree(symbols, depth, epsilon, padded)
        if prior > 0
    }


def criterion(counts, leaves, price):
    """The greatest log-likelihood of a tree, less a price for each leaf with data."""
    tables = [counts[leaf] for leaf in leaves if leaf in counts]
    return sum(sum(n * math.log(n / seen.total()) for n in seen.values()) - price for seen in tables)
