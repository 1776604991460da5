"""The kernel by its recursion, and by a sum over every tree, in 40 digits."""

from collections import Counter, defaultdict
from functools import cache
from itertools import product

import mpmath
from mpmath import mpf

from reference.counting import MARKER, pooled_counts, windows

mpmath.mp.dps = 40


def item_counts(item, context, start):
    """The counts of one item, which is a list of sequences."""
    return pooled_counts(pair for sequence in item for pair in windows(sequence, context, start))


def joint_counts(tables, sigma):
    joint = defaultdict(Counter)
    for table in tables:
        size = sum(table.get((), {}).values())
        for context, counts in table.items():
            for symbol, count in counts.items():
                joint[context][symbol] += mpf(count) if sigma is None else mpf(sigma) * count / size
    return dict(joint)


@cache
def _rising(b, count):
    return mpmath.gamma(b + count) / mpmath.gamma(b)


def leaf_function(mixture):
    """The probability of a leaf's counts. `mixture` is a list of (weight, {symbol: parameter})."""
    sums = [mpmath.fsum(b.values()) for _, b in mixture]
    weight_sum = mpmath.fsum(weight for weight, _ in mixture)
    return lambda counts: mpmath.fsum(
        weight
        / weight_sum
        * mpmath.fprod(_rising(mpf(b[symbol]), count) for symbol, count in counts.items())
        / _rising(total, mpmath.fsum(counts.values()))
        for (weight, b), total in zip(mixture, sums, strict=True)
    )


def by_recursion(counts, depth, epsilon, mixture):
    leaf, children = leaf_function(mixture), defaultdict(list)
    for context in counts:
        if context:
            children[context[1:]].append(context)

    def weighted(context):
        if len(context) == depth or MARKER in context:
            return leaf(counts[context])
        below = mpmath.fprod(weighted(child) for child in children[context])
        return (1 - mpf(epsilon)) * leaf(counts[context]) + epsilon * below

    return weighted(()) if counts else mpf(1)


def by_enumeration(counts, depth, epsilon, mixture):
    symbols, leaf = [*mixture[0][1], MARKER], leaf_function(mixture)

    def trees(context):
        """(prior, leaves) for every complete tree below a context."""
        if len(context) == depth or MARKER in context:
            return [(mpf(1), [context])]
        splits = [
            (
                epsilon * mpmath.fprod(prior for prior, _ in choice),
                [s for _, leaves in choice for s in leaves],
            )
            for choice in product(*(trees((symbol, *context)) for symbol in symbols))
        ]
        return [(1 - mpf(epsilon), [context]), *splits]

    return mpmath.fsum(
        prior * mpmath.fprod(leaf(counts.get(s, {})) for s in leaves) for prior, leaves in trees(())
    )


def log_kernel_and_cosine(x, y, *, depth, sigma, epsilon, mixture):
    """From two results of `item_counts`."""
    both, x_twice, y_twice = (
        by_recursion(joint_counts(tables, sigma), depth, epsilon, mixture)
        for tables in ([x, y], [x, x], [y, y])
    )
    return float(mpmath.log(both)), float(both / mpmath.sqrt(x_twice * y_twice))
