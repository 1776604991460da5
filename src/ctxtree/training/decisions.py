"""What a classifier keeps of its held-out items: typicality, thresholds for peaks, and lineages."""

import numpy as np

from ctxtree._support.arrays import Floats, Indices, row_sums_by
from ctxtree.data.alphabet import Alphabet
from ctxtree.data.splits import sample_rows
from ctxtree.decisions.composition import Compositions, cell_frequencies, counted_part
from ctxtree.decisions.held_out import HeldOut
from ctxtree.decisions.thresholds import thresholds_of
from ctxtree.decisions.typicality import Typicality
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.scoring.calibration import Calibration, log_odds_of
from ctxtree.scoring.likeness import above_mean
from ctxtree.scoring.nearest import NearestHits
from ctxtree.training.lineage import fit_lineages
from ctxtree.training.problem import Fitted, Problem, Trials

_MOST_TRIALS = 2000  # enough for a rate of 0.001
# A composition has so many cells, and class means come from so many items.
_MOST_CELLS, _MOST_ITEMS = 400, 3000
_SMALL_ALPHABET, _LARGE_ALPHABET = 6, 500


def fit_decisions(
    problem: Problem, fitted: Fitted, both_strands: bool, lineages: list[str] | None
) -> HeldOut:
    typicality = None
    thresholds = None
    telling_trials = None
    validation = fitted.validation
    if validation and validation.trials and validation.calibration:
        trials = validation.trials
        measures_likeness = trials.likeness is not None or isinstance(fitted.scorer, NearestHits)
        typicality = _fit_typicality(problem, trials, validation.calibration, both_strands, measures_likeness)
        log_odds = log_odds_of(validation.calibration.log_probabilities(trials.scores))
        thresholds = thresholds_of(log_odds, problem.classes[trials.rows])
        if measures_likeness:
            telling_trials = trials
    ranks = None if lineages is None else fit_lineages(lineages, problem.classes, telling_trials)
    return HeldOut(max(int(np.median(problem.items.lengths)), 1), typicality, thresholds, ranks)


def _fit_typicality(
    problem: Problem, trials: Trials, calibration: Calibration, both_strands: bool, measures_likeness: bool
) -> Typicality:
    kept = np.sort(problem.random().permutation(len(trials.rows))[:_MOST_TRIALS])
    given = calibration.log_probabilities(trials.scores[kept]).argmax(axis=1)
    likeness = above_mean(trials.scores) if trials.likeness is None else trials.likeness
    nonconformity = np.column_stack([-likeness[kept, given], np.zeros(len(kept))])
    if measures_likeness:
        return Typicality(nonconformity, trials.lengths[kept], np.array([1.0, 0.0]), None)
    compositions, nonconformity[:, 1] = _fit_compositions(problem, both_strands, trials.rows[kept], given)
    share = _share_of_scores(problem.n_classes)
    return Typicality(nonconformity, trials.lengths[kept], np.array([share, 1 - share]), compositions)


def _share_of_scores(n_classes: int) -> float:
    """Of the false rejections. Between two classes, a score says which is likelier and little else."""
    if n_classes == 2:
        return 0.05
    return 0.5 if n_classes < 5 else 0.93


def _fit_compositions(
    problem: Problem, both_strands: bool, tested: Indices, given: Indices
) -> tuple[Compositions, Floats]:
    """And the excess of each tested item over the class that it was given, without its group."""
    rows = np.union1d(tested, sample_rows(problem.classes, _MOST_ITEMS, problem.random()))
    items = counted_part(problem.items.take(rows))
    classes = problem.classes[rows]
    lags = tuple(range(1, _composition_depth(items.alphabet) + 1))
    part = Part((lags,), both_strands=both_strands, values="counts", norm="none")
    vectors = Vectors.of([part], items, _MOST_CELLS, None)
    frequencies, sizes = cell_frequencies(vectors, items, problem.n_jobs)
    sums = row_sums_by(classes, frequencies)
    counts = np.bincount(classes)
    compositions = Compositions(vectors, sums / counts[:, None], float(np.median(sizes)))

    places = np.searchsorted(rows, tested)
    # A family is the members of one group within one class.
    families = np.unique(problem.groups[rows] * len(counts) + classes, return_inverse=True)[1]
    is_right = classes[places] == given
    n_others = counts[given] - np.where(is_right, np.bincount(families)[families[places]], 0)
    of_family = np.where(is_right[:, None], row_sums_by(families, frequencies)[families[places]], 0)
    means = (sums[given] - of_family) / np.maximum(n_others, 1)[:, None]
    means[n_others == 0] = compositions.means.mean(axis=0)
    return compositions, compositions.excess_over(means, frequencies[places], sizes[places])


def _composition_depth(alphabet: Alphabet) -> int:
    """As deep as a short item can fill."""
    if len(alphabet) <= _SMALL_ALPHABET:
        return 2
    return 0 if alphabet.traits.molecular or len(alphabet) > _LARGE_ALPHABET else 1
