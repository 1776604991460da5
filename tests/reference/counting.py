"""Counting with dictionaries."""

from collections import Counter, defaultdict

MARKER = "<marker>"


def windows(sequence, lags, start):
    """(context in time order, next symbol) for each counted position. A context stops at its first marker."""
    lags = range(1, lags + 1) if isinstance(lags, int) else lags
    for at in range(max(lags, default=0) if start == "skip" else 0, len(sequence)):
        context = ()
        for lag in lags:
            context = (sequence[at - lag] if lag <= at else MARKER, *context)
            if lag > at:
                break
        yield context, sequence[at]


def pooled_counts(pairs):
    """{context: {symbol: count}} at every suffix of every context."""
    counts = defaultdict(Counter)
    for (context, symbol), count in Counter(pairs).items():
        for cut in range(len(context) + 1):
            counts[context[cut:]][symbol] += count
    return dict(counts)
