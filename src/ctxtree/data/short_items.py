"""Leaving out the items that have no position to count."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ctxtree._support.arrays import Indices
from ctxtree._support.progress import log
from ctxtree._support.types import Sequences
from ctxtree._support.wording import some
from ctxtree.data.dataset import UniqueIds, as_rows, ids_of, take_rows
from ctxtree.errors import InputError, ShortItemError

T = TypeVar("T")


def without_short(job: Callable[[Sequences], T], X: Sequences) -> tuple[T | None, Indices]:
    """Run a job on the items that have a position to count, as `--skip-short` does.

    The others, such as empty sequences, are left out with a warning that names them.

    Parameters
    ----------
    job : callable
        It takes a Dataset, such as `classifier.predict` or `pairwise_distances` does.
    X : collection of sequences
        Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a pandas
        column or a Dataset.

    Returns
    -------
    result : object
        What the job returned, or None if no item was left.
    kept : ndarray of int
        The positions in X of the items that it got.

    Examples
    --------
    >>> from ctxtree import pairwise_distances, without_short
    >>> distances, kept = without_short(pairwise_distances, ["ACGTACGT", "", "GGGGCCCC"])
    >>> distances.shape, kept.tolist()
    ((2, 2), [0, 2])
    """
    return run_on_usable(job, X, skip=True)


def run_on_usable(
    job: Callable[[Sequences], T], X: Sequences, skip: bool, warn: bool = True
) -> tuple[T | None, Indices]:
    """As `without_short` if `skip` is set. Otherwise a short item is an error, as usual."""
    if not skip:
        return job(X), np.arange(len(X))
    X = as_rows(X)
    ids = list(map(UniqueIds().claim, ids_of(X)))  # an error knows items by their ids alone
    X = replace(X, ids=ids)
    kept = np.arange(len(X))
    while len(kept):
        try:
            return job(X if len(kept) == len(X) else take_rows(X, kept)), kept
        except ShortItemError as error:
            short = set(error.ids)
            is_short = np.array([ids[row] in short for row in kept])
            if not is_short.any():
                raise
            if warn:
                log.warning("Left out, for having no position to count: %s", some(error.ids))
            kept = kept[~is_short]
    return None, kept


def require_usable(job: Callable[[Sequences], T], X: Sequences, skip: bool) -> tuple[T, Indices]:
    """As `run_on_usable`, for a job that is pointless if no item is left."""
    result, kept = run_on_usable(job, X, skip)
    if result is None:
        raise InputError("no record has a position to count")
    return result, kept
