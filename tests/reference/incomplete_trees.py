"""The estimators of Vert (2001) by enumeration of every tree. Contexts are strings in time order."""

import math
from collections import Counter, defaultdict
from itertools import product

from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import softmax

START = "^"  # the marker before a padded sequence


def trees(children, node=""):
    """Every connected set of nodes that holds this one."""
    options = [[frozenset(), *trees(children, child)] for child in children(node)]
    return [frozenset({node}).union(*choice) for choice in product(*options)]


def universal_trees(alphabet, depth, padded=False):
    symbols = [*alphabet, *START * padded]
    return trees(lambda node: [s + node for s in symbols if len(node) < depth and not node.startswith(START)])


def suffixes(contexts):
    return {context[cut:] for context in contexts for cut in range(len(context) + 1)}


def visited_trees(contexts, compressed):
    """The trees within the trie of these contexts; if compressed, without inner nodes of one child."""
    nodes = suffixes(contexts)
    if compressed:
        nodes = {s for s in nodes if not s or sum(t[1:] == s for t in nodes if t) != 1}
    return trees(lambda node: [t for t in nodes if t and owner(nodes, t[1:]) == node])


def owner(tree, context):
    """The longest suffix of the context that is in the tree."""
    return next(context[cut:] for cut in range(len(context) + 1) if context[cut:] in tree)


def estimate(counts, alphabet, estimator):
    total, size = sum(counts.values()), len(alphabet)
    if total == 0:
        return dict.fromkeys(alphabet, 1 / size)
    extra = {"laplace": 1, "adaptive": len(counts) / size}.get(estimator, estimator)
    return {symbol: (counts[symbol] + extra) / (total + size * extra) for symbol in alphabet}


def fitted(tree, pairs, alphabet, estimator, counts="residual"):
    """The tree's estimator, as a function from a context to {symbol: probability}."""
    seen = defaultdict(Counter)
    for context, symbol in pairs:
        for node in [owner(tree, context)] if counts == "residual" else suffixes([context]):
            seen[node][symbol] += 1
    at = {node: estimate(seen[node], alphabet, estimator) for node in tree}
    return lambda context: at[owner(tree, context)]


def log_likelihoods(model, pairs):
    return [math.log(p) if (p := model(context)[symbol]) else -math.inf for context, symbol in pairs]


def node_weight(candidates):
    """The c under which the weights c^|S| sum to 1."""
    return brentq(lambda c: sum(c ** len(tree) for tree in candidates) - 1, 0, 1, xtol=1e-16)


def posteriors(candidates, models, valid, beta, weight):
    """The weights of the trees after 0, 1, 2, … of the validation pairs."""
    log_weight = math.log(weight or node_weight(candidates))
    scores = [len(tree) * log_weight for tree in candidates]
    yield softmax(scores)
    for step in zip(*(log_likelihoods(model, valid) for model in models), strict=True):
        scores = [score + beta * term for score, term in zip(scores, step, strict=True)]
        yield softmax(scores)


def mixed(models, weights, context, alphabet):
    at = [model(context) for model in models]
    return [sum(w * one[symbol] for w, one in zip(weights, at, strict=True)) for symbol in alphabet]


def objective(tree, train, valid, alphabet, estimator, counts, penalty):
    return sum(log_likelihoods(fitted(tree, train, alphabet, estimator, counts), valid)) - penalty * len(tree)


def selectable_trees(train, valid, compressed):
    """Trees of nodes with data, in which a node without validation data has no children."""
    validated = suffixes(context for context, _ in valid)
    candidates = visited_trees([context for context, _ in train + valid], compressed)
    return [tree for tree in candidates if all(owner(tree, node[1:]) in validated for node in tree if node)]


@st.composite
def tiny_cases(draw):
    """(alphabet, depth, padded, pairs, number of training pairs), small enough to enumerate."""
    shapes = [("ab", 0, False), ("ab", 1, True), ("ab", 2, False), ("ab", 2, True), ("ab", 3, False)]
    alphabet, depth, padded = draw(st.sampled_from([*shapes, ("abc", 2, False), ("abcde", 1, True)]))
    context = st.text(alphabet, min_size=0 if padded else depth, max_size=depth)
    pool = draw(st.lists(st.tuples(context, st.sampled_from(alphabet)), min_size=1, max_size=10))
    pairs = draw(st.lists(st.sampled_from(pool), min_size=1, max_size=12)) + pool
    return alphabet, depth, padded, pairs, draw(st.integers(1, len(pairs)))


def marked(context, depth, padded):
    return START + context if padded and len(context) < depth else context


def every_history(alphabet, depth):
    return ["".join(history) for length in range(depth + 1) for history in product(alphabet, repeat=length)]


def spelled(tree):
    """The contexts of a ctxtree Tree as strings."""
    return {"".join(s if isinstance(s, str) else START for s in context) for context in tree.contexts}


def golden_pairs(case):
    """Contexts and symbols."""
    return zip(*(pair.split(">") for pair in case["pairs"].split()), strict=True)
