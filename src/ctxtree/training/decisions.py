"""What a classifier keeps of its held-out items: typicality, thresholds for peaks, and lineages."""

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices, row_sums_by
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
from ctxtree.scoring.weighted import WeightedSum
from ctxtree.training.lineage import fit_lineages
from ctxtree.training.problem import Problem, Trials
from ctxtree.training.request import CHAINS
from ctxtree.training.selection import Mixture, held_out_of

_MOST_TRIALS = 2000  # enough for a rate of 0.001; four times as many where they are of many lengths
# A composition has so many cells, and class means come from so many items.
_MOST_CELLS, _MOST_ITEMS = 400, 3000
_SMALL_ALPHABET, _LARGE_ALPHABET = 6, 500
_MANY_CLASSES = 5  # from so many, the scores alone tell most strangers
_LEAST_SHARE_OF_FINDER = 0.25  # of the weights


def judges_of(problem: Problem, mixture: Mixture) -> tuple[int, ...]:
    """The members whose scores say how like a class an item is."""
    scorers = [fitted.scorer for _, fitted in mixture.members]
    finder = _finder_of(problem, mixture)
    if finder is not None and not isinstance(scorers[finder], NearestHits):
        return (finder,)
    # Given any long text, a chain finds one class much likelier than the others.
    return tuple(number for number, member in enumerate(mixture.members) if member.candidate.recipe != CHAINS)


def _finder_of(problem: Problem, mixture: Mixture) -> int | None:
    """The member that looks items up, and so knows a stranger, if one has a real part in the answers.

    Two classes are seldom two families, so there it must have the largest part.
    """
    if mixture.weighting is None:
        return None
    shares = mixture.weighting.shares
    least = _LEAST_SHARE_OF_FINDER if problem.n_classes > 2 else shares.max()
    finders = [
        number
        for number, (_, fitted) in enumerate(mixture.members)
        if fitted.held_out
        and fitted.held_out.likeness is not None
        and (shares[number] >= least or problem.is_cut)
    ]
    return max(finders, key=shares.__getitem__, default=None)


def fit_decisions(
    problem: Problem,
    mixture: Mixture,
    scorer: WeightedSum,
    calibration: Calibration,
    lineages: list[str] | None,
) -> HeldOut:
    typicality = None
    thresholds = None
    trials = None
    looks_up = _finder_of(problem, mixture) is not None
    usual_length = max(int(np.median(problem.items.lengths)), 1)
    if all(member.reads_plain_spelling for member in scorer.members):
        problem = problem.in_plain_spelling
    if mixture.validation is not None:
        trials = _trials(problem, mixture, scorer, np.sort(mixture.validation.asked))
        typicality = _fit_typicality(problem, trials, calibration, mixture.reads_both_strands, looks_up)
        is_usual = _like_the_items(problem, trials)
        log_odds = log_odds_of(calibration.log_probabilities(trials.scores[is_usual]))
        thresholds = thresholds_of(log_odds, trials.classes[is_usual])
    telling_trials = trials if looks_up else None
    ranks = None if lineages is None else fit_lineages(lineages, problem, telling_trials)
    return HeldOut(usual_length, typicality, thresholds, ranks)


def _trials(problem: Problem, mixture: Mixture, scorer: WeightedSum, asked: Indices) -> Trials:
    held_out = [held_out_of(member, asked) for member in mixture.members]
    lengths = problem.questions.lengths[asked]
    scores = scorer.sum_of([of_member.scores for of_member in held_out], lengths)
    likeness = held_out[scorer.judges[0]].likeness if len(scorer.judges) == 1 else None
    if likeness is None:
        likeness = above_mean(scorer.sum_of_judges([of_member.scores for of_member in held_out], lengths))
    classes = problem.classes[problem.rows_of(asked)]
    return Trials(asked, classes, lengths, scores, likeness)


def _like_the_items(problem: Problem, trials: Trials) -> Flags:
    """Genes are scanned for in windows of their own length, and not in those of reads."""
    if problem.pieces is None or problem.is_cut:
        return np.ones(len(trials.asked), bool)
    is_whole: Flags = problem.pieces.whole_of[trials.asked] >= 0
    return is_whole


def _fit_typicality(
    problem: Problem, trials: Trials, calibration: Calibration, both_strands: bool, measures_likeness: bool
) -> Typicality:
    kept = np.arange(len(trials.asked))
    most = _MOST_TRIALS if problem.pieces is None else 4 * _MOST_TRIALS
    if problem.pieces is not None and measures_likeness:
        # A read that matches no reference is foreign, even if it is of a stretch that they merely lack.
        is_matched = problem.pieces.is_mutant[trials.asked] & (trials.likeness.max(axis=1) >= 0)
        if is_matched.any():
            kept = np.flatnonzero(is_matched)
    kept = np.sort(problem.random().permutation(kept)[:most])
    given = calibration.log_probabilities(trials.scores[kept]).argmax(axis=1)
    nonconformity = np.column_stack([-trials.likeness[kept, given], np.zeros(len(kept))])
    # Among many topics a foreign text scores low anyway, and one address or number would upset a composition.
    has_topics = problem.items.alphabet.domain == "text" and problem.n_classes >= _MANY_CLASSES
    if measures_likeness or (has_topics and not problem.is_cut):
        return Typicality(nonconformity, trials.lengths[kept], np.array([1.0, 0.0]), None)
    compositions, nonconformity[:, 1] = _fit_compositions(problem, both_strands, trials.asked[kept], given)
    share = _share_of_scores(problem.n_classes)
    return Typicality(nonconformity, trials.lengths[kept], np.array([share, 1 - share]), compositions)


def _share_of_scores(n_classes: int) -> float:
    """Of the false rejections. Between two classes, a score says which is likelier and little else."""
    if n_classes == 2:
        return 0.05
    return 0.5 if n_classes < _MANY_CLASSES else 0.93


def _fit_compositions(
    problem: Problem, both_strands: bool, asked: Indices, given: Indices
) -> tuple[Compositions, Floats]:
    """And the excess of each question over the class that it was given, without its group."""
    tested = problem.rows_of(asked)
    rows = np.union1d(tested, sample_rows(problem.classes, _MOST_ITEMS, problem.random()))
    items = counted_part(problem.items.take(rows))
    classes = problem.classes[rows]
    lags = tuple(range(1, _composition_depth(items.alphabet) + 1))
    # Books come from many editions, which differ in their punctuation.
    groups = (
        "letters"
        if problem.is_cut and items.alphabet.kind == "chars" and items.alphabet.domain == "text"
        else None
    )
    part = Part((lags,), groups=groups, both_strands=both_strands, values="counts", norm="none")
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
    if problem.pieces is not None:
        of_pieces = cell_frequencies(vectors, problem.questions.take(asked), problem.n_jobs)
        return compositions, compositions.excess_over(means, *of_pieces)
    return compositions, compositions.excess_over(means, frequencies[places], sizes[places])


def _composition_depth(alphabet: Alphabet) -> int:
    """As deep as a short item can fill."""
    if len(alphabet) <= _SMALL_ALPHABET:
        return 2
    return 0 if alphabet.traits.molecular or len(alphabet) > _LARGE_ALPHABET else 1
