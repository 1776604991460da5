"""The timing distance, step by step. None is a missing state."""

import math

import numpy as np


def timing_distance(one, other):
    axis = 2 ** (math.ceil(4 * math.log2(max(len(one), len(other)))) / 4)
    states = list((set(one) | set(other)) - {None})
    unlike = common = unshared = 0.0
    for moment in (np.arange(16) + 0.5) / 16:

        def before(time, moment=moment):
            return math.erf((time / axis - moment) * 8 / math.sqrt(2))

        spent = np.zeros((2, len(states)))
        for row, course in enumerate([one, other]):
            for step, state in enumerate(course):
                if state is not None:
                    spent[row, states.index(state)] += before(step + 1) - before(step)
        spent /= before(axis) - before(0)
        seen = spent.sum(axis=1)
        unshared += (seen[0] - seen[1]) ** 2 / 16
        if seen.all():
            common += seen.prod()
            unlike += seen.prod() * ((spent[0] / seen[0] - spent[1] / seen[1]) ** 2).sum() / 2
    return math.sqrt(min(unlike / common + 0.02 * unshared, 1))
