"""Near copies, mutants and close homologues, which validation must keep on one side."""

from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree._support.progress import log
from ctxtree.data.alphabet import Encoded
from ctxtree.data.copies import components
from ctxtree.searching.relatives.links import links_between
from ctxtree.training.problem import Problem

# Where a class needs more groups, its links must have the next of these likenesses. No link has the last.
_LEVELS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, np.inf)
_ENOUGH_GROUPS = 5  # one for each fold
_MOST_IN_ONE_GROUP = 0.4  # of a class's items, or else the fold that tests it has too little to learn from


def with_relatives_together(problem: Problem) -> Problem:
    groups = joined_by_relatives(problem.groups, problem.items, problem.classes, problem.label_sets)
    return problem if groups is problem.groups else replace(problem, groups=groups)


def joined_by_relatives(
    groups: Indices, items: Encoded, classes: Indices, label_sets: Flags | None = None
) -> Indices:
    """The groups, merged wherever two hold relatives, as far as every class and label can still be tested."""
    links = links_between(items, groups)
    if not len(links.items):
        return groups
    members = np.arange(len(items))
    if label_sets is not None:  # each label counts as one more class
        labelled, labels = np.nonzero(label_sets)
        members = np.concatenate([members, labelled])
        classes = np.concatenate([classes, classes.max() + 1 + labels])
    member_groups = groups[members]
    n_needed = np.minimum(_spread(member_groups, classes)[0], _ENOUGH_GROUPS)

    n_groups = int(groups.max()) + 1
    firsts = groups[links.items]
    seconds = groups[links.others]
    is_kept = np.ones(len(firsts), bool)
    merged = components(firsts, seconds, n_groups)
    # Groups only ever split, so whatever is crowded at one level was so at all before it.
    for level in _LEVELS:
        n_left, shares = _spread(merged[member_groups], classes)
        is_crowded = np.zeros(n_groups, bool)
        is_crowded[member_groups[(n_left < n_needed)[classes] | (shares > _MOST_IN_ONE_GROUP)]] = True
        at_stake = is_kept & (is_crowded[firsts] | is_crowded[seconds])
        if not at_stake.any():
            break
        is_kept[at_stake & (links.likeness < level)] = False
        merged = components(firsts[is_kept], seconds[is_kept], n_groups)

    is_parted = merged[firsts] != merged[seconds]
    _note(merged, groups, len(np.union1d(links.items[is_parted], links.others[is_parted])))
    return merged[groups] if is_kept.any() else groups


def _spread(groups: Indices, classes: Indices) -> tuple[Indices, Floats]:
    """How many groups each class has, and for each item the share of its class that is in its group."""
    sizes = np.bincount(classes)
    pairs, pair_of, counts = np.unique(groups * len(sizes) + classes, return_inverse=True, return_counts=True)
    return np.bincount(pairs % len(sizes)), counts[pair_of] / sizes[classes]


def _note(merged: Indices, groups: Indices, n_parted: int) -> None:
    is_family = np.bincount(merged) > 1
    if is_family.any():
        n_families = int(is_family.sum())
        log.info(
            f"Relatives: {is_family[merged[groups]].sum():,} sequences are held out together with their near "
            f"copies or close relatives, in {n_families:,} {'group' if n_families == 1 else 'groups'}"
        )
    if n_parted:
        log.info(
            f"Relatives: {n_parted:,} sequences may be tested against a relative, since holding out whole "
            "families would leave too little to learn from"
        )
