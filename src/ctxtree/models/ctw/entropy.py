"""The entropy rate's posterior: draw a source, run it, and average the entropy of the leaves it visits."""

# ruff: noqa: NPY002  (compiled code has its own generator for each thread)

import math
from typing import NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.jit import jit
from ctxtree._support.threads import map_threads
from ctxtree.counting.counts import TrieLinks
from ctxtree.counting.walk import find
from ctxtree.errors import LimitError
from ctxtree.models.ctw.posterior import Posterior

# The length of each source's run follows the size of the training data, within bounds.
_STEPS_A_POSITION = 10
_FEWEST_STEPS = 20_000
_MOST_STEPS = 500_000
_ROOM = 2**24  # values in the table of the nodes that one run reaches


class EntropyRate(NamedTuple):
    """The posterior mean and an equal-tailed credible interval, in nats a symbol."""

    mean: float
    low: float
    high: float


def entropy_rate(posterior: Posterior, level: float, n_draws: int, rng: np.random.Generator) -> EntropyRate:
    counts = posterior.counts
    prior = posterior.prior
    alphabet = posterior.alphabet
    n_steps = int(np.clip(_STEPS_A_POSITION * counts.totals[0], _FEWEST_STEPS, _MOST_STEPS))
    opening = np.full(counts.depth, alphabet.marker, np.int32)
    if not posterior.padded:
        deepest = counts.totals[counts.level_start[-2] :]
        opening[:] = counts.context(int(counts.level_start[-2] + deepest.argmax())) if len(deepest) else 0
    # The last row stands for any node without data.
    odds = np.append(posterior.odds, prior.log_stop - prior.log_split)
    shares = np.exp(np.vstack([posterior.shares, np.log(prior.weights)]))
    end = len(alphabet) - 1 if alphabet.end else -1

    def run(seed: int) -> float:
        return _run(counts.links, counts.cell_count, odds, shares, prior.alphas, opening, end, n_steps, seed)

    rates = []
    with progress.task("Drawing sources", n_draws) as advance:
        for rate in map_threads(run, rng.integers(2**32, size=n_draws).tolist()):
            if math.isnan(rate):
                raise LimitError(
                    "a source drawn from the posterior is too large; use a smaller epsilon or depth"
                )
            rates.append(rate)
            advance(1)
    low, high = np.quantile(rates, [(1 - level) / 2, (1 + level) / 2])
    return EntropyRate(float(np.mean(rates)), float(low), float(high))


@jit
def _draw_leaf(parameters: Floats) -> float:
    """Replace a Dirichlet's parameters by the cumulative sums of a draw from it, and return its entropy."""
    top = -np.inf
    for y in range(len(parameters)):
        # In logarithms, since a gamma variate of small shape underflows.
        shape = parameters[y]
        parameters[y] = (
            math.log(np.random.standard_gamma(shape + 1)) + math.log1p(-np.random.random()) / shape
        )
        top = max(top, parameters[y])
    total = moment = 0.0
    for y in range(len(parameters)):
        weight = math.exp(parameters[y] - top)
        moment += weight * (parameters[y] - top)
        total += weight
        parameters[y] = total
    return math.log(total) - moment / total


@jit
def _run(
    trie: TrieLinks,
    cell_count: Floats,
    odds: Floats,
    shares: Floats,
    alphas: Floats,
    opening: Codes,
    end: int,
    n_steps: int,
    seed: int,
) -> float:
    """One source's entropy rate, or NaN if it outgrows the table. A node is drawn when first reached."""
    child_start, symbol, cell_start, cell_symbol = trie
    np.random.seed(seed)
    depth = len(opening)
    marker = alphas.shape[1]
    room = _ROOM // marker + 2
    # A split's row lists its children, and a leaf's its cumulative weights. A split has the entropy -1.
    rows = np.empty((room, marker + 1))
    entropies = np.empty(room)
    origin = np.empty(room, np.int32)
    history = np.empty(depth + 1, np.int32)
    size = 0
    total = 0.0
    burn_in = n_steps // 10
    drawn = end
    for step in range(burn_in + n_steps):
        history[depth] = drawn
        for at in range(depth):
            history[at] = opening[at] if drawn == end else history[at + 1]
        place = 0
        node = 0
        level = 0
        code = 0
        while True:
            if place == size:
                if size == room:
                    return np.nan
                size = size + 1
                origin[place] = node
                may_split = level < depth and code != marker
                if may_split and np.random.random() * (1 + math.exp(odds[node])) < 1:
                    entropies[place] = -1
                    for y in range(marker + 1):
                        rows[place, y] = 0
                else:
                    part = 0
                    left = np.random.random()
                    while part < len(alphas) - 1 and left >= shares[node, part]:
                        left -= shares[node, part]
                        part += 1
                    for y in range(marker):
                        rows[place, y] = alphas[part, y]
                    for cell in range(cell_start[node], cell_start[node + 1] if node >= 0 else 0):
                        rows[place, cell_symbol[cell]] += cell_count[cell]
                    entropies[place] = max(_draw_leaf(rows[place, :marker]), 0.0)
            if entropies[place] >= 0:
                break
            code = history[depth - 1 - level]
            level = level + 1
            if rows[place, code] == 0:
                rows[place, code] = size
                node = find(child_start, symbol, origin[place], code) if origin[place] >= 0 else -1
            place = int(rows[place, code])
        if step >= burn_in:
            total += entropies[place]
        # A binary search without branches, for the symbol that comes next.
        wanted = np.random.random() * rows[place, marker - 1]
        drawn = 0
        span = marker
        while span > 1:
            half = span >> 1
            drawn += half * (rows[place, drawn + half - 1] <= wanted)
            span -= half
    return total / n_steps
