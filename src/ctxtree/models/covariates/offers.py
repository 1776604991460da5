"""The variables that a fit may ask about."""

from itertools import chain

import numpy as np

from ctxtree._support.arrays import Array, Indices
from ctxtree._support.progress import log
from ctxtree.data.alphabet import Encoded
from ctxtree.data.dataset import Dataset
from ctxtree.models.covariates.columns import (
    EARLIER_EVENTS,
    attributes_of,
    columns_of,
    counts_so_far,
    last_events_of,
    targets_of,
)
from ctxtree.models.covariates.variables import Variable

# Each count costs as much time as a column. Among many kinds of event, the commonest are counted, and those
# of the others that say most about what follows.
_COMMON_COUNTS = 20
_TELLING_COUNTS = 20
_MOST_SCREENED = 1000
_FEW_EXPECTED = 5.0  # added to an expected count, so that a rare event's luck is not telling

# A column is suspect if it names the last event in advance in this share of the cases, and in so many.
_SUSPECT_SHARE = 0.9
_FEWEST_SUSPECT = 10


def offered(cases: Dataset, items: Encoded) -> list[tuple[Variable, Array]]:
    """Each variable with its codes, in the narrowest type that holds them."""
    columns = columns_of(cases)
    counts = (count for count in counts_so_far(items, _counted_events(items)) if count[0] not in columns)
    return [
        (variable, variable.codes(values).astype(np.min_scalar_type(-variable.n_codes)))
        for name, values in chain(columns.items(), counts)
        for variable in Variable.candidates(name, values, is_event=name in EARLIER_EVENTS)
    ]


def warn_of_outcomes(cases: Dataset) -> None:
    """An export may copy a case's outcome to its first row. No fit can tell when a value became known."""
    foretold: dict[str, list[object]] = {}
    longer = [(case, held) for case, held in zip(cases, attributes_of(cases), strict=True) if len(case) > 1]
    for case, held in longer:
        for name, values in held.items():
            if isinstance(values[0], str) and values[0] == case[-1]:
                foretold.setdefault(name, []).append(values[0])
    for name, outcomes in foretold.items():
        if len(outcomes) >= max(_SUSPECT_SHARE * len(longer), _FEWEST_SUSPECT) and len(set(outcomes)) > 1:
            log.warning(
                "the column %r names a case's last event on its first row; if it is filled in only when a "
                "case ends, leave it out, or tests on finished cases will flatter the model",
                name,
            )


def _counted_events(items: Encoded) -> Indices:
    frequencies = np.bincount(items.codes, minlength=1)
    by_frequency = np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies)]
    if len(by_frequency) <= _COMMON_COUNTS + _TELLING_COUNTS:
        return by_frequency
    from scipy.sparse import csr_array

    # What follows once an event has occurred is compared with what the last event alone leads one to expect.
    n_symbols = len(items.alphabet)
    targets = targets_of(items)
    last = last_events_of(items) % n_symbols
    follows = csr_array((1 / np.bincount(last)[last], (targets, last)), (n_symbols, n_symbols))
    screened = by_frequency[_COMMON_COUNTS:_MOST_SCREENED]
    excesses = []
    for _, counts in counts_so_far(items, screened):
        rows = np.flatnonzero(counts > 0)
        expected = follows @ np.bincount(last[rows], minlength=n_symbols)
        errors = np.bincount(targets[rows], minlength=n_symbols) - expected
        excesses.append(((errors**2 - expected) / (expected + _FEW_EXPECTED)).sum())
    telling = screened[np.argsort(np.negative(excesses), kind="stable")[:_TELLING_COUNTS]]
    return np.concatenate([by_frequency[:_COMMON_COUNTS], telling])
