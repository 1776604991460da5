"""Hierarchical smoothing with dictionaries, for whole counts."""

from collections import Counter, defaultdict

from reference.counting import pooled_counts


def smoothed(pairs, n_symbols, parameters):
    """P(symbol | context). `parameters(level, kinds seen)` gives (three discounts, concentration, share)."""
    pooled = pooled_counts(pairs)
    continuations = defaultdict(Counter)
    for context, seen in pooled.items():
        if context:
            continuations[context[1:]].update(seen.keys())

    def probability(context, symbol):
        above = probability(context[1:], symbol) if context else 1 / n_symbols
        if context not in pooled:
            return above
        n, m = pooled[context], continuations.get(context, pooled[context])
        *steps, concentration, share = parameters(len(context), len(m))
        counts = {y: m[y] + share * (n[y] - m[y]) for y in m}
        discounts = {y: sum(steps[: m[y]]) for y in m}
        kept = counts.get(symbol, 0) - discounts.get(symbol, 0)
        return (kept + (concentration + sum(discounts.values())) * above) / (
            concentration + sum(counts.values())
        )

    return probability


def kneser_ney(pairs, n_symbols, discount):
    return smoothed(pairs, n_symbols, lambda _level, _kinds: (discount, 0, 0, 0, 0))


def from_table(table):
    return lambda level, kinds: table[level, (kinds > 1) + (kinds > 2) + (kinds > 5)]
