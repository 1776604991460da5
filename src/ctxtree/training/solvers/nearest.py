"""An index of the training items, whose hits vote."""

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.threads import map_threads
from ctxtree.scoring.likeness import above_mean
from ctxtree.scoring.nearest import NearestHits
from ctxtree.searching.index.aligning import AligningIndex
from ctxtree.training.problem import Fitted, HeldOutScores, Problem

MOST_TESTED = 400  # each costs a search


def fit_nearest(problem: Problem) -> Fitted:
    scorer = NearestHits(AligningIndex.of(problem.items), problem.classes)
    rows = np.sort(problem.random().permutation(problem.asked)[:MOST_TESTED])
    if not len(rows):
        return Fitted(scorer, None)

    def without_its_group(row: int) -> Floats:
        return scorer.scores_of(problem.items.slice(row, row + 1), problem.groups == problem.groups[row])

    scores = np.array(list(map_threads(without_its_group, rows.tolist(), problem.n_jobs)))
    return Fitted(scorer, HeldOutScores(rows, scores, above_mean(scores)))
