"""The loops of a `CovariateTree`, written plainly."""

import numpy as np


def split_gain(answers, folds, came, predicted, strengths):
    """The best held-out gain of a split, less a standard error, and its strength."""
    found = []
    for strength in strengths:
        gains = []
        for answer, fold, target in zip(answers, folds, came, strict=True):
            others = came[(answers == answer) & (folds != fold)]
            before = predicted[fold, target]
            after = ((others == target).sum() + strength * before) / (len(others) + strength)
            gains.append(np.log(after / before) if answer >= 0 else 0)
        found.append((sum(gains) - np.sqrt(len(gains)) * np.std(gains), strength))
    return max(found)


def best_question_gain(codes, is_amount, slopes, curvatures, ridge):
    """The most that any question gains by a Newton step on each side."""
    sides = []
    for column, amount in zip(codes.T, is_amount, strict=True):
        for high in np.unique(column):
            lows = (0, 1) if amount else (high,)
            sides += [(low <= column) & (column <= high) for low in lows]
    return max(question_gain(side, slopes, curvatures, ridge) for side in sides)


def question_gain(is_yes, slopes, curvatures, ridge):
    return sum(slopes[side].sum() ** 2 / (curvatures[side].sum() + ridge) / 2 for side in (is_yes, ~is_yes))


def step(row, questions, steps):
    """What one small tree adds for a row of codes."""
    node = 0
    while questions[node, 0] >= 0:
        variable, low, high = questions[node]
        node = 2 * node + (1 if low <= row[variable] <= high else 2)
    return steps[node]
