"""Each class's references, and what they say of training items from which their own group is hidden."""

import numpy as np

from ctxtree._support.arrays import Array, Flags, Floats, Indices
from ctxtree.kernel.machine import KernelScorer
from ctxtree.scoring.close_relatives import CloseRelatives
from ctxtree.scoring.homologues import Homologues, evidence_of
from ctxtree.scoring.local_alignment import aligned_part, local_scores
from ctxtree.scoring.weighted import in_outputs
from ctxtree.training.problem import Fitted, HeldOutScores, Problem

MOST_REFERENCES = 256  # of a class. The mean over a larger sample is hardly steadier.
_NEAR_COPY = 0.5  # the share of its score with itself that a sequence has with a near copy
_USUAL_SCALE = 0.1  # takes the range of the evidence to about that of targets of ±1
_SAY_OF_RELATIVE = 3.0  # a certain one moves a score by so many of its standard deviations
_ROUNDING = 1e-6  # scores that differ by less say nothing


def fit_homologues(problem: Problem) -> Fitted:
    rows = _reference_rows(problem)
    references = aligned_part(problem.items.take(rows))
    classes = problem.classes[rows]
    are_copies = _near_copies(local_scores(references, references, problem.n_jobs))
    are_copies &= classes[:, None] == classes
    votes = np.eye(problem.n_classes)[classes] * (problem.shares[rows] / are_copies.sum(axis=1))[:, None]
    scorer = Homologues(references, in_outputs(votes / votes.sum(axis=0), problem.n_outputs))
    asked = problem.asked
    if not len(asked):
        return Fitted(scorer, None)

    questions = aligned_part(problem.items.take(asked))
    evidence = evidence_of(local_scores(questions, references, problem.n_jobs), questions, references)
    is_shown = problem.groups[asked, None] != problem.groups[rows]
    totals = is_shown @ votes
    means = np.divide((evidence * is_shown) @ votes, totals, out=np.zeros_like(totals), where=totals > 0)
    return Fitted(scorer, HeldOutScores(asked, in_outputs(means, problem.n_outputs)))


def with_equal_say(problem: Problem, aligned: Fitted, on_kernel: Fitted) -> Fitted:
    """The sum of the two fits, scaled so that their held-out scores spread alike within the largest class.

    The weights are not learned. Held-out members of a small family are few, and nearer to the rest than the
    remote homologues that users look for, so they would give the alignments nearly all the weight.
    """
    homologues = aligned.scorer
    machine = on_kernel.scorer
    assert isinstance(homologues, Homologues)
    assert isinstance(machine, KernelScorer)
    scale = _USUAL_SCALE
    held_out = None
    relatives = None
    if aligned.held_out is not None and on_kernel.held_out is not None:
        asked = np.intersect1d(aligned.held_out.asked, on_kernel.held_out.asked)
        of_alignments = aligned.held_out.only(asked).scores
        of_machine = on_kernel.held_out.only(asked).scores
        is_background = problem.classes[asked] == np.bincount(problem.classes[asked], minlength=1).argmax()
        spreads = _spread(of_machine[is_background]), _spread(of_alignments[is_background])
        if min(spreads) > _ROUNDING:
            scale = spreads[0] / spreads[1]
            relatives = _close_relatives(problem, _SAY_OF_RELATIVE * spreads[0])
        held_out = HeldOutScores(asked, of_machine + scale * of_alignments)
    scorer = Homologues(homologues.references, scale * homologues.coefficients, machine, relatives)
    return Fitted(scorer, held_out)


def _close_relatives(problem: Problem, weight: float) -> CloseRelatives | None:
    """Where references are only a sample, they miss most of an item's relatives.

    Relatives are held out together, so this adds nothing to held-out scores, which cannot weight it either.
    """
    if np.bincount(problem.classes).max() <= MOST_REFERENCES:
        return None
    rows = problem.one_of_each(problem.items.distinct()[1])
    coefficients = in_outputs(weight * np.eye(problem.n_classes), problem.n_outputs)
    return CloseRelatives(aligned_part(problem.items.take(rows)), problem.classes[rows], coefficients)


def _spread(scores: Floats) -> float:
    return float(np.sqrt(scores.var(axis=0).mean())) if len(scores) else 0.0


def _reference_rows(problem: Problem) -> Indices:
    shuffled = problem.random().permutation(len(problem))
    of_classes = (shuffled[problem.classes[shuffled] == number] for number in range(problem.n_classes))
    return np.concatenate(
        [rows[problem.items.take(rows).distinct()[0][:MOST_REFERENCES]] for rows in of_classes]
    )


def _near_copies(scores: Array) -> Flags:
    with_itself = scores.diagonal()
    return np.asarray(scores >= _NEAR_COPY * np.minimum.outer(with_itself, with_itself))
