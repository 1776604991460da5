"""Weights for the recipes, fitted so that their sum predicts the held-out questions best."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import expit

from ctxtree._support.arrays import Floats, Indices
from ctxtree.scoring.calibration import by_class, log_softmax
from ctxtree.scoring.weighted import between, in_outputs, weighted_sum
from ctxtree.training.problem import Problem

# How firmly each class's offset is held to its share of the data. Without it, many small classes overfit.
_OFFSET_PENALTY = 4.0
_OFFSET_PENALTY_OF_TWO = 0.5
_OFFSET_PENALTY_OF_LABEL = 0.1
_SLOPE_PENALTY = 1.0  # on the logarithm of a label's slope
# Pieces come from few items, whose peculiarities must not pass for those of their classes.
_OFFSET_PENALTY_A_PIECE = 0.3
_ROUNDING = 1e-6  # scores that differ by less say nothing
_LEAST_SLOPE = 0.05  # the ranking must never flip or flatten
_LENGTH_RATIO = 4  # between two lengths that have weights of their own
_SMOOTHING = 1.0  # on the squared difference of a recipe's weights at two such lengths
_PRIOR_FAILURES = 0.3  # the books that are taken to be labelled wrongly, beside those that were tested
_LEARNING_CURVE = 0.35  # log-odds grow as this power of the number of books, roughly, on novels
_WIDEST = 30.0  # no offset or logarithm needs more, and a trial step beyond it could overflow
_TOLERANCE = 1e-6  # on the relative fall of the loss
_SUM_TO_ONE = 1e4  # the weight of that equation in a regression


class Weighting(NamedTuple):
    lengths: Floats
    weights: Floats  # a row for each length, and a column for each recipe
    offsets: Floats  # for each class or label
    shares: Floats  # each recipe's part in the spread of the sum
    slopes: Floats | float = 1.0  # for each label, since the scores of a rare one vary less

    def answers(self, problem: Problem, asked: Indices, scores: list[Floats]) -> Floats:
        """Log-probabilities of classes, log-odds of labels, or values."""
        weights = between(self.lengths, problem.questions.lengths[asked]) @ self.weights
        sums = weighted_sum(scores, weights, problem.n_outputs)
        if problem.has_classes:
            return log_softmax(by_class(sums) + self.offsets)
        return self.slopes * sums + self.offsets


def can_weigh(problem: Problem, asked: Indices) -> bool:
    """Whether these questions are enough to learn anything from."""
    if problem.values is not None:
        return len(asked) > 2 and bool(np.ptp(problem.values))
    if problem.label_sets is not None:
        return len(asked) > 2
    return len(np.unique(problem.classes[problem.rows_of(asked)])) > 1


def weigh(problem: Problem, asked: Indices, scores: list[Floats]) -> Weighting:
    """`scores` has those of each recipe."""
    scores = [in_outputs(of_recipe, problem.n_outputs) for of_recipe in scores]
    if problem.values is not None:
        return _weigh_values(problem, asked, scores)
    if problem.label_sets is not None:
        return _weigh_labels(problem, asked, scores)
    return _weigh_classes(problem, asked, scores)


def losses_of(problem: Problem, asked: Indices, answers: Floats) -> Floats:
    """For each question: minus the log-probability of the truth, or the squared error in variances."""
    rows = problem.rows_of(asked)
    if problem.values is not None:
        mean = np.average(problem.values, weights=problem.weights)
        variance = np.average((problem.values - mean) ** 2, weights=problem.weights)
        losses = (answers[:, 0] - problem.values[rows]) ** 2 / variance
    elif problem.label_sets is not None:
        losses = np.logaddexp(0, -problem.targets[rows] * answers).sum(axis=1)
    else:
        losses = -answers[np.arange(len(rows)), problem.classes[rows]]
    shares = problem.shares_of(asked)
    return np.asarray(losses * shares / shares.mean())


def _weigh_values(problem: Problem, asked: Indices, scores: list[Floats]) -> Weighting:
    """The weights add up to 1, so that a single recipe keeps its values."""
    weights = np.ones(1)
    if len(scores) > 1:
        errors = np.sqrt(problem.shares_of(asked))[:, None] * (np.hstack(scores) - problem.targets[asked])
        errors /= np.sqrt(np.sum(errors**2)) or 1
        equations = np.vstack([errors, np.full(len(scores), _SUM_TO_ONE)])
        weights = nnls(equations, np.append(np.zeros(len(asked)), _SUM_TO_ONE))[0]
        weights /= weights.sum()
    return Weighting(np.ones(1), weights[None], np.zeros(1), weights)


def _weigh_labels(problem: Problem, asked: Indices, scores: list[Floats]) -> Weighting:
    """A logistic regression for each label, which share the weights of the recipes."""
    assert problem.label_sets is not None
    stacked = np.array(scores)
    centres = stacked.mean(axis=1)
    stacked -= centres[:, None]
    spreads = _spreads(stacked.std(axis=(1, 2)))
    stacked /= spreads[:, None, None]
    shares = problem.shares_of(asked)[:, None]
    doubt = 1 / (len(asked) * problem.n_outputs + 2)  # keeps the weights finite if nothing is wrong
    truth = np.where(problem.label_sets[asked], 1 - doubt, doubt)
    n_with = problem.shares @ problem.label_sets
    usual = np.log((n_with + 0.5) / (len(problem) - n_with + 0.5))

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights = parameters[: len(scores)]
        shifts, log_slopes = parameters[len(scores) :].reshape(2, -1)
        sums = np.tensordot(weights, stacked, 1) * np.exp(log_slopes)
        log_odds = sums + usual + shifts
        errors = shares * (expit(log_odds) - truth)
        value = np.sum(shares * (np.logaddexp(0, log_odds) - truth * log_odds))
        penalty = _OFFSET_PENALTY_OF_LABEL * shifts @ shifts + _SLOPE_PENALTY * log_slopes @ log_slopes
        gradient = [
            np.tensordot(stacked, errors * np.exp(log_slopes), 2),
            errors.sum(axis=0) + _OFFSET_PENALTY_OF_LABEL * shifts,
            np.sum(errors * sums, axis=0) + _SLOPE_PENALTY * log_slopes,
        ]
        return float(value + penalty / 2), np.concatenate(gradient)

    start = np.full(len(scores), 1 / len(scores))
    weights, others = _minimised(loss, start, 2 * problem.n_outputs, len(scores))
    shifts, log_slopes = others.reshape(2, -1)
    raw = weights / spreads
    slopes = np.exp(log_slopes)
    offsets = usual + shifts - slopes * (raw @ centres)
    return Weighting(np.ones(1), raw[None], offsets, weights / weights.sum(), slopes)


def _weigh_classes(problem: Problem, asked: Indices, scores: list[Floats]) -> Weighting:
    """A softmax of the weighted sum, with an offset for each class."""
    # A class that was never held out would only teach that it never occurs. It keeps its share of the data.
    tested, classes = np.unique(problem.classes[problem.rows_of(asked)], return_inverse=True)
    shares = problem.shares_of(asked) / problem.shares_of(asked).mean()
    lengths = _lengths_with_weights(problem, asked)
    nearness = between(lengths, problem.questions.lengths[asked])
    stacked = np.array([by_class(of_recipe)[:, tested] for of_recipe in scores])
    stacked -= stacked.mean(axis=2, keepdims=True)
    squares = np.einsum("rnk,rnk->nr", stacked, stacked) / len(tested)
    spreads = _spreads(
        np.sqrt((nearness.T @ squares + squares.mean(axis=0)) / (nearness.sum(axis=0) + 1)[:, None])
    )
    targets = _softened_targets(classes, len(tested))
    if _holds_out_books(problem):
        targets = _with_doubt_of_books(
            targets, classes, np.tensordot(1 / spreads.mean(axis=0), stacked, 1), problem.n_whole_groups
        )
    targets *= shares[:, None]
    sizes = np.bincount(problem.classes, problem.shares)
    all_priors = np.log(sizes) - np.log(sizes[tested]).mean()
    priors = all_priors[tested]
    penalty = _OFFSET_PENALTY if len(tested) > 2 else _OFFSET_PENALTY_OF_TWO
    if problem.is_cut:
        penalty = _OFFSET_PENALTY_A_PIECE * len(asked) / len(tested)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights = parameters[: spreads.size].reshape(spreads.shape)
        distrust = parameters[spreads.size]  # of the priors
        offsets = parameters[spreads.size + 1 :]
        sums = np.einsum("nr,rnk->nk", nearness @ (weights / spreads), stacked)
        logs = log_softmax(sums + (1 - distrust) * priors + offsets)
        errors = shares[:, None] * np.exp(logs) - targets
        by_column = errors.sum(axis=0)
        steps = np.diff(weights, axis=0)
        value = (penalty * offsets @ offsets + distrust**2 + _SMOOTHING * np.sum(steps**2)) / 2
        of_weights = nearness.T @ np.einsum("nk,rnk->nr", errors, stacked) / spreads
        of_weights -= _SMOOTHING * np.diff(steps, axis=0, prepend=0, append=0)
        gradient = [of_weights.ravel(), [distrust - by_column @ priors], by_column + penalty * offsets]
        return float(value - np.vdot(targets, logs)), np.concatenate(gradient)

    weights, rest = _minimised(loss, np.full(spreads.size, 2 / len(scores)), 1 + len(tested), len(scores))
    weights = weights.reshape(spreads.shape)
    offsets = np.clip(1 - rest[0], 0, 1) * all_priors
    offsets[tested] = (1 - rest[0]) * priors + rest[1:]
    overall = nearness.sum(axis=0) @ weights
    return Weighting(lengths, weights / spreads, offsets, overall / overall.sum())


def _holds_out_books(problem: Problem) -> bool:
    return problem.is_cut and problem.n_whole_groups > 0 and not problem.items.alphabet.traits.stranded


def for_all_books(problem: Problem, weighting: Weighting) -> Weighting:
    """A fold that lacks one of two or three books errs more than the final fit, which may thus be bolder."""
    if not _holds_out_books(problem):
        return weighting
    share_learned = np.mean([len(fold.train) for fold in problem.folds]) / len(problem)
    return weighting._replace(weights=weighting.weights / share_learned**_LEARNING_CURVE)


def _lengths_with_weights(problem: Problem, asked: Indices) -> Floats:
    if problem.pieces is None:
        return np.ones(1)
    lengths = np.maximum(problem.questions.lengths[asked], 1)
    n_steps = round(np.log(lengths.max() / lengths.min()) / np.log(_LENGTH_RATIO))
    return np.geomspace(lengths.min(), lengths.max(), n_steps + 1)


def _spreads(deviations: Floats) -> Floats:
    return np.where(deviations > _ROUNDING, deviations, 1.0)


def _minimised(
    loss: Callable[[Floats], tuple[float, Floats]], weights: Floats, n_others: int, n_recipes: int
) -> tuple[Floats, Floats]:
    """The best weights from these, and the best other parameters from 0."""
    bounds = [(_LEAST_SLOPE / n_recipes, np.inf)] * len(weights) + [(-_WIDEST, _WIDEST)] * n_others
    start = np.append(weights, np.zeros(n_others))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": _TOLERANCE}).x
    return best[: len(weights)], best[len(weights) :]


def _softened_targets(classes: Indices, n_classes: int) -> Floats:
    """Platt's targets, which keep the weights finite when no held-out item is wrong."""
    n_alike = len(classes) / 2 if n_classes > 2 else np.bincount(classes)[classes, None]
    doubt = 1 / (n_alike + 2)
    return np.where(classes[:, None] == np.arange(n_classes), 1 - doubt, doubt / (n_classes - 1))


def _with_doubt_of_books(targets: Floats, classes: Indices, scores: Floats, n_books: int) -> Floats:
    """A book's pages are right or wrong together, so however many there are, only the books count as tests.

    The next may go to its best rival even if none of these did.
    """
    rows = np.arange(len(classes))
    rivals = np.where(classes[:, None] == np.arange(scores.shape[1]), -np.inf, scores).argmax(axis=1)
    doubt = _PRIOR_FAILURES / (n_books + 1)
    targets = (1 - doubt) * targets
    targets[rows, rivals] += doubt
    return targets
