"""For items with several labels: the log-odds from which each label is given."""

import numpy as np
from scipy.special import logit

from ctxtree._support.arrays import Flags, Floats

# A label's F1 is highest where it is given from a probability of half that F1 (Lipton, Elkan and
# Naryanaswamy, 2014). The same holds for the F1 of all labels together.
# Held-out F1 is best a little below that.
_SHARE_OF_F1 = 0.4
_SHARE_OF_ALL = 0.5  # how far a label's threshold leans to the one for all, which is less noisy
_FEW = 5  # a label with so few examples leans half of the remaining way too
_LEAST_PROBABILITY = 0.01


def label_thresholds(log_odds: Floats, truth: Flags) -> Floats:
    """From held-out items, with a column for each label."""
    of_all = _best_f1(log_odds.ravel(), truth.ravel())
    of_each = np.array([_best_f1(*label) for label in zip(log_odds.T, truth.T, strict=True)])
    n_examples = truth.sum(axis=0)
    trust = (1 - _SHARE_OF_ALL) * n_examples / (n_examples + _FEW)
    return np.asarray(
        logit(np.maximum(_SHARE_OF_F1 * (trust * of_each + (1 - trust) * of_all), _LEAST_PROBABILITY))
    )


def _best_f1(log_odds: Floats, truth: Flags) -> float:
    n_right = np.cumsum(truth[np.argsort(-log_odds, kind="stable")])
    return float(np.max(2 * n_right / (np.arange(1, len(truth) + 1) + n_right[-1])))
