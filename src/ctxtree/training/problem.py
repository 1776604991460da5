"""Training data, what validation asks about it, and what the fit of a recipe gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree.counting.plain_spelling import plainly_spelled
from ctxtree.data.alphabet import Encoded
from ctxtree.data.splits import enough_of, evened, groups_per_class, make_folds
from ctxtree.scoring.likeness import measured_likeness
from ctxtree.scoring.scorer import Scorer

# Up to these sizes every item is held out once, in five folds. Beyond, a tenth at a time until it is enough.
MOST_ITEMS_ALL_TESTED, MOST_SYMBOLS_ALL_TESTED = 20_000, 10_000_000
_FOLDS, _FOLDS_IF_LARGE = 5, 10
_ENOUGH_TESTED, _MOST_TESTED_A_FOLD = 4000, 16_000


class Pieces(NamedTuple):
    """Stretches of many lengths, which validation asks about in place of the training items."""

    items: Encoded
    rows: Indices  # for each, a training row of its class. It is asked of the fit that left that row out.
    shares: Floats  # how much each counts
    whole_of: Indices  # the user's item that it is the whole of, or else -1
    is_mutant: Flags  # it is a changed copy of something that the fit has seen


class Fold(NamedTuple):
    train: Indices
    test: Indices
    asked: Indices  # the questions that are put to a fit on `train`


class HeldOutScores(NamedTuple):
    asked: Indices
    scores: Floats
    likeness: Floats | None = None  # to each class, from a scorer that measures it

    def only(self, asked: Indices) -> Self:
        order = np.argsort(self.asked)
        places = order[np.searchsorted(self.asked, asked, sorter=order)]
        return type(self)(
            asked, self.scores[places], None if self.likeness is None else self.likeness[places]
        )


class Trials(NamedTuple):
    """Held-out questions, with what the weighted recipes say of them."""

    asked: Indices
    classes: Indices
    lengths: Indices
    scores: Floats
    likeness: Floats


class Fitted(NamedTuple):
    scorer: Scorer
    held_out: HeldOutScores | None


@dataclass(frozen=True, eq=False)
class Problem:
    """Classes are numbered from 0, and none is empty.

    A regression has `values`, and a single class. Items with several labels have `label_sets`, and their
    classes only spread the labels over the folds. A *question* is one of `pieces`, or else one of the items.
    """

    items: Encoded
    classes: Indices
    groups: Indices
    values: Floats | None
    seed: int
    n_jobs: int | None
    weights: Floats | None = None  # positive
    label_sets: Flags | None = None
    pieces: Pieces | None = None
    is_cut: bool = False  # the items are themselves pieces of the user's
    is_sample: bool = False  # then it serves only to compare recipes, and penalties are not tuned

    def __len__(self) -> int:
        return len(self.items)

    @property
    def n_classes(self) -> int:
        return int(self.classes.max()) + 1

    @property
    def has_classes(self) -> bool:
        """Whether the task is to give each item one class."""
        return self.values is None and self.label_sets is None

    @cached_property
    def targets(self) -> Floats:
        if self.values is not None:
            return self.values[:, None]
        if self.label_sets is not None:
            return np.where(self.label_sets, 1.0, -1.0)
        return signs_of(self.classes, self.n_classes)

    @property
    def n_outputs(self) -> int:
        if self.label_sets is not None:
            return int(self.label_sets.shape[1])
        return self.n_classes if self.n_classes > 2 else 1

    @cached_property
    def shares(self) -> Floats:
        """The weights, with a mean of 1."""
        return np.ones(len(self)) if self.weights is None else self.weights / self.weights.mean()

    def random(self) -> np.random.Generator:
        """The same draws for every recipe."""
        return np.random.default_rng(self.seed)

    @property
    def questions(self) -> Encoded:
        return self.items if self.pieces is None else self.pieces.items

    def rows_of(self, asked: Indices) -> Indices:
        return asked if self.pieces is None else self.pieces.rows[asked]

    def shares_of(self, asked: Indices) -> Floats:
        return self.shares[asked] if self.pieces is None else self.pieces.shares[asked]

    @cached_property
    def folds(self) -> list[Fold]:
        """Every recipe meets these. There are none where no group can be spared."""
        random = self.random()
        if len(self) <= MOST_ITEMS_ALL_TESTED and not self.is_huge:
            splits = make_folds(self.classes, self.groups, self._n_folds(), random)
        else:
            splits = make_folds(self.classes, self.groups, _FOLDS_IF_LARGE, random)
            splits = splits[:1] if self.is_cut else enough_of(splits, _ENOUGH_TESTED)
        if self.has_classes and not self.is_cut:
            splits = evened(splits, self.classes)
        folds = []
        for train, test in splits:
            if self.pieces is None:
                asked = np.sort(random.permutation(test)[:_MOST_TESTED_A_FOLD])
            else:
                asked = np.flatnonzero(np.isin(self.pieces.rows, test))
            folds.append(Fold(train, test, asked))
        return [fold for fold in folds if len(fold.asked)]

    def _n_folds(self) -> int:
        """With few books a class, each fold takes one from every class, and so treats them all alike."""
        if not self.is_cut:
            return _FOLDS
        return int(np.clip(np.median(groups_per_class(self.classes, self.groups)), 2, _FOLDS))

    @cached_property
    def n_whole_groups(self) -> int:
        """Of the user's items that are held out whole beside pieces of them."""
        if self.pieces is None:
            return 0
        return len(np.unique(self.groups[self.pieces.rows[self.pieces.whole_of >= 0]]))

    @property
    def is_huge(self) -> bool:
        return self.items.size > MOST_SYMBOLS_ALL_TESTED

    @property
    def asked(self) -> Indices:
        """The questions, fold after fold."""
        return np.concatenate([np.empty(0, np.int64), *(fold.asked for fold in self.folds)])

    @property
    def n_tested(self) -> int:
        """However many reads of a gene are asked about, they test one item."""
        asked = self.asked
        return len(asked if self.is_cut else np.unique(self.rows_of(asked)))

    def items_by_class(self, rows: Indices) -> Iterator[Encoded]:
        rows = rows[np.argsort(self.classes[rows], kind="stable")]
        return map(self.items.take, np.split(rows, np.flatnonzero(np.diff(self.classes[rows])) + 1))

    def one_of_each(self, originals: Indices) -> Indices:
        """The first row of each class among the copies of each original, in order."""
        return np.sort(np.unique(originals * self.n_classes + self.classes, return_index=True)[1])

    def part(self, rows: Indices) -> Self:
        """These items, each of which is then its own question."""
        return replace(
            self,
            items=self.items.take(rows),
            classes=np.unique(self.classes[rows], return_inverse=True)[1],
            groups=np.unique(self.groups[rows], return_inverse=True)[1],
            values=None if self.values is None else self.values[rows],
            weights=None if self.weights is None else self.weights[rows],
            label_sets=None if self.label_sets is None else self.label_sets[rows],
            pieces=None,
        )

    def respelled(self, change: Callable[[Encoded], Encoded]) -> Self:
        """The same problem and folds, with every item and question changed."""
        pieces = None if self.pieces is None else self.pieces._replace(items=change(self.pieces.items))
        changed = replace(self, items=change(self.items), pieces=pieces)
        vars(changed)["folds"] = self.folds
        return changed

    @cached_property
    def in_plain_spelling(self) -> Self:
        return self.respelled(plainly_spelled)


def refitted_by_fold(problem: Problem, fit: Callable[[Indices], Scorer]) -> Fitted:
    """Fit on every row, and on the training rows of each fold to answer its questions."""

    def answers(fold: Fold) -> tuple[Floats, Floats | None]:
        scorer = fit(fold.train)
        questions = problem.questions.take(fold.asked)
        scores = scorer.scores(questions, problem.n_jobs)
        return scores, measured_likeness(scorer, questions, scores, problem.n_jobs)

    held_out = None
    if problem.folds:
        scores, likeness = zip(*map(answers, problem.folds), strict=True)
        measured = None if likeness[0] is None else np.concatenate(likeness)
        held_out = HeldOutScores(problem.asked, np.concatenate(scores), measured)
    return Fitted(fit(np.arange(len(problem))), held_out)


def signs_of(classes: Indices, n_classes: int) -> Floats:
    """+1 for an item's class and -1 for the others. Two classes need one column, for the second."""
    scored = np.array([1]) if n_classes == 2 else np.arange(n_classes)
    return np.where(classes[:, None] == scored, 1.0, -1.0)
