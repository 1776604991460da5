"""From a log to the parts of a `CovariateTree`: the tree, the models of events alone, and the corrections."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices, bounds_of, gather_runs
from ctxtree._support.checks import check_random_state
from ctxtree._support.limits import require_memory
from ctxtree._support.progress import quietly
from ctxtree._support.types import Seed
from ctxtree.data.alphabet import Encoded
from ctxtree.data.dataset import Dataset
from ctxtree.data.settling import fit_alphabet
from ctxtree.data.splits import Folds, enough_of, plain_folds
from ctxtree.models.base import every_distribution
from ctxtree.models.covariates.boosting import Lesson, boosted
from ctxtree.models.covariates.columns import attributes_of, targets_of
from ctxtree.models.covariates.corrections import Candidates, Corrections, as_bytes
from ctxtree.models.covariates.growth import N_FOLDS, Grown, Nodes, grown
from ctxtree.models.covariates.offers import offered, warn_of_outcomes
from ctxtree.models.covariates.variables import Variable
from ctxtree.models.smoothed.model import SmoothedTree

# Boosting does best from a blunt start, which the last event alone gives, unless it has too much to relearn.
# So it tries these shares, and also those that fit best without it.
_EVEN_SHARES = np.full(3, 1 / 3)
_SHARE_STEPS = 30  # of expectation-maximisation
_ENOUGH_TESTED = 30_000  # rows; a larger log is boosted without only its first folds
_BYTES_A_ROW = 1500  # at the peak: columns, codes, and two sets of candidates


class Parts(NamedTuple):
    """A prediction is a mixture of the tree's and the plain models', with its odds then corrected."""

    nodes: Nodes
    variables: list[Variable]  # of the nodes
    plain_models: list[SmoothedTree]
    shares: Floats  # the tree's first
    corrections: Corrections
    correcting: list[Variable]  # of the corrections
    worth: Floats  # the nats an event that each of those gained on held-out cases
    carried: bool  # whether a value holds until the next one


def fitted_parts(log: Dataset, seed: Seed) -> Parts:
    attributes = attributes_of(log)
    items = fit_alphabet(log, "tokens", end=True)
    require_memory(_BYTES_A_ROW * (items.size + len(items)), "a model of so many events", "use fewer cases")
    order = _order_by_content(items, attributes)
    log = log[order]
    items = items.take(order)
    variables = offered(log, items)
    warn_of_outcomes(log)

    random = check_random_state(seed)
    targets = targets_of(items)
    bounds = bounds_of(items.lengths + 1)
    folds = plain_folds(np.arange(len(items)), N_FOLDS, random)
    row_folds = [(gather_runs(bounds, train)[0], gather_runs(bounds, test)[0]) for train, test in folds]
    fold_of = np.zeros(len(targets), np.int64)
    for fold, (_, rows) in enumerate(row_folds):
        fold_of[rows] = fold
    tree = grown(variables, targets, fold_of, len(items.alphabet))
    with quietly():  # their depths are no setting of this model
        plain_models = [
            SmoothedTree(end=True, random_state=seed).fit(items),
            SmoothedTree(depth=1, end=True).fit(items),
        ]
    if len(items) == 1:  # nothing can be held out
        nothing = Corrections.of([])
        return Parts(tree.nodes, tree.variables, plain_models, np.eye(3)[1], nothing, [], np.empty(0), True)

    held_out = _HeldOut(tree, plain_models, items, folds, row_folds)
    starts = [_EVEN_SHARES, _best_shares(held_out, targets)]
    codes = np.stack([as_bytes(codes) for _, codes in variables], axis=1)
    is_amount = np.array([variable.is_amount for variable, _ in variables])
    lessons = [_lesson(held_out, shares, codes, is_amount, targets) for shares in starts]
    tested = [rows for _, rows in enough_of(row_folds, _ENOUGH_TESTED)]
    chosen, corrections, worth = boosted(lessons, tested, random)
    corrections, used = corrections.renumbered()
    return Parts(
        nodes=tree.nodes,
        variables=tree.variables,
        plain_models=plain_models,
        shares=starts[chosen],
        corrections=corrections,
        correcting=[variables[at][0] for at in used],
        worth=worth[used] / sum(map(len, tested)),
        carried=True,
    )


def plain_distributions(
    models: Sequence[SmoothedTree], items: Encoded
) -> Iterator[tuple[slice, list[Floats], Codes, Indices]]:
    """For some rows at a time: which they are, each model's distributions, what came, and its place."""
    done = 0
    for steps in zip(*(every_distribution(model, items) for model in models), strict=True):
        _, came, places = steps[0]
        yield slice(done, done + len(came)), [distributions for distributions, _, _ in steps], came, places
        done += len(came)


def mixed(shares: Floats, distributions: Sequence[Array]) -> Floats:
    return np.asarray(sum(share * part for share, part in zip(shares, distributions, strict=True)))


class _HeldOut:
    """What the tree and each plain model predict without a row's fold. It is too large to keep."""

    def __init__(
        self, tree: Grown, plain_models: list[SmoothedTree], items: Encoded, folds: Folds, row_folds: Folds
    ) -> None:
        self._tree = tree
        self._folds = []
        for (train, test), (_, rows) in zip(folds, row_folds, strict=True):
            others = items.take(train)
            with quietly():
                models = [SmoothedTree(depth=model.depth_, end=True).fit(others) for model in plain_models]
            self._folds.append((models, items.take(test), rows))

    def __iter__(self) -> Iterator[tuple[Indices, list[Array]]]:
        for fold, (models, items, rows) in enumerate(self._folds):
            for span, plain, _, _ in plain_distributions(models, items):
                yield rows[span], [self._tree.without_fold[self._tree.reached[rows[span]], fold], *plain]


def _best_shares(held_out: _HeldOut, targets: Indices) -> Floats:
    likelihoods = np.hstack(
        [[part[np.arange(len(rows)), targets[rows]] for part in parts] for rows, parts in held_out]
    )
    shares = _EVEN_SHARES
    for _ in range(_SHARE_STEPS):
        weighted = shares[:, None] * likelihoods
        # Each part keeps the credit for one row, so that no share is 0.
        shares = (1 + (weighted / weighted.sum(axis=0)).sum(axis=1)) / (len(targets) + len(shares))
    return shares


def _lesson(held_out: _HeldOut, shares: Floats, codes: Array, is_amount: Array, targets: Indices) -> Lesson:
    found = []
    likelihoods = np.empty(len(targets))
    for rows, parts in held_out:
        distributions = mixed(shares, parts)
        found.append(Candidates.among(rows, distributions))
        likelihoods[rows] = distributions[np.arange(len(rows)), targets[rows]]
    return Lesson(codes, is_amount, Candidates.by_event(found), targets, np.log(likelihoods))


def _order_by_content(items: Encoded, attributes: list[dict[str, list[object]]]) -> Indices:
    """An order that does not depend on the file's. Other columns come last, so that they seldom move it."""
    events = np.split(items.codes, items.sequence_bounds[1:-1])
    keys = [
        (
            codes.tolist(),
            repr(list(held.get("time", ()))),
            repr([(name, list(held[name])) for name in sorted(held, key=str)]),
        )
        for codes, held in zip(events, attributes, strict=True)
    ]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
