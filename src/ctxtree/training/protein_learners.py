"""The learners that know which residues replace each other, and the data that each of them suits."""

from dataclasses import dataclass

import numpy as np

from ctxtree.scoring.local_alignment import LONGEST
from ctxtree.scoring.substitutions import LONGEST_CONSENSUS
from ctxtree.training.learners import Gaussian, Learner
from ctxtree.training.problem import Fitted, Problem
from ctxtree.training.request import AUTO, LINEAR, Request
from ctxtree.training.selection import FEWEST_TO_CHOOSE, Candidate, Work
from ctxtree.training.solvers.homologues import MOST_REFERENCES, fit_homologues, with_equal_say
from ctxtree.training.solvers.ridge import MOST_EXACT, MOST_TUNED, penalties_around
from ctxtree.training.solvers.substitutions import consensus_of, fit_substitutions, lined_up

# Work, in about a nanosecond of one core.
_WORK_A_CELL_ALIGNED = 0.15
_WORK_A_SITE, _WORK_A_PAIR_OF_VARIANTS = 100, 500
_MOST_WORK_ALIGNING = 10e9

_LARGEST_FAMILY = 150  # a larger class is seldom one family, and has examples enough for the other recipes
_MOST_CLASSES_ALIGNED = 8  # with more, an index finds the likely ones for less
_LEAST_LINED_UP = 0.9  # the share of variants that have one length
_MOST_CHANGED = 0.2  # the share of the sites at which variants differ from their consensus, on average


class _OnResidues(Learner):
    def unhonoured(self, problem: Problem, request: Request) -> list[str]:
        is_asked = {"start": request.start == "skip", "end": problem.items.alphabet.end}
        return [setting for setting, asked in is_asked.items() if asked]


@dataclass(frozen=True)
class Alignments(_OnResidues):
    """The mean evidence of homology with each class's references, added to a kernel's score."""

    kernel: Gaussian
    methods = (AUTO,)

    def candidate(self, name: str, problem: Problem, request: Request) -> Candidate:
        on_kernel = self.kernel.candidate(name, problem, request)

        def fit(problem: Problem) -> Fitted:
            return with_equal_say(problem, fit_homologues(problem), on_kernel.fit(problem))

        work = Work(on_kernel.work.an_item + _work_of_aligning(problem).an_item, on_kernel.work.a_pair)
        return Candidate(name, work, fit)


@dataclass(frozen=True)
class Substitutions(_OnResidues):
    """An effect for each difference from the consensus, shared between near sites and like residues."""

    penalty: float  # a first guess
    methods = (AUTO, LINEAR)

    def candidate(self, name: str, problem: Problem, request: Request) -> Candidate:
        def fit(problem: Problem) -> Fitted:
            tuned = request.penalty is None and FEWEST_TO_CHOOSE <= len(problem) <= MOST_TUNED
            return fit_substitutions(
                problem, penalties_around(problem, request.penalty or self.penalty, tuned)
            )

        work = Work(float(_WORK_A_SITE * problem.items.lengths.mean()), _WORK_A_PAIR_OF_VARIANTS)
        return Candidate(name, work, fit)


def has_small_family(problem: Problem) -> bool:
    """And is quick to align. Variants of one protein need no aligning."""
    return (
        problem.n_classes <= _MOST_CLASSES_ALIGNED
        and np.bincount(problem.classes).min() <= _LARGEST_FAMILY
        and _work_of_aligning(problem).on(len(problem)) <= _MOST_WORK_ALIGNING
        and not are_variants(problem)
    )


def are_variants(problem: Problem) -> bool:
    """Of one protein, and few enough for a kernel matrix."""
    items = problem.items
    if len(items) > MOST_EXACT or problem.is_cut:
        return False
    table = lined_up(items)
    if len(table) < _LEAST_LINED_UP * len(items) or not 0 < table.shape[1] <= LONGEST_CONSENSUS:
        return False
    return bool(np.mean((table != consensus_of(items)) & (table >= 0)) <= _MOST_CHANGED)


def _work_of_aligning(problem: Problem) -> Work:
    lengths = np.minimum(problem.items.lengths, LONGEST)
    sizes = np.bincount(problem.classes)
    n_in_references = np.bincount(problem.classes, lengths) @ np.minimum(MOST_REFERENCES / sizes, 1)
    return Work(float(_WORK_A_CELL_ALIGNED * lengths.mean() * n_in_references))
