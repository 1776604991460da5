"""The ways to fit a recipe. Each turns a problem and a request into candidates."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from sklearn.base import clone

from ctxtree._support.wording import either
from ctxtree.counting.strands import with_both_strands
from ctxtree.data.alphabet import Encoded
from ctxtree.errors import InputError
from ctxtree.features.parts import Part
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.gaussian import CellGaussian
from ctxtree.kernel.machine import KernelScorer
from ctxtree.kernel.weighting import ContextTreeKernel
from ctxtree.models.base import TreeModel
from ctxtree.models.smoothed.model import SmoothedTree
from ctxtree.scoring.adapted import Adapted
from ctxtree.scoring.deep_contexts import DeepContexts
from ctxtree.scoring.homologues import Homologues
from ctxtree.scoring.nearest import NearestHits
from ctxtree.scoring.scorer import Scorer
from ctxtree.training.problem import Fitted, Problem
from ctxtree.training.request import AUTO, GENERATIVE, LINEAR, SVM, Request
from ctxtree.training.selection import CLASSES_FOR_FREE, COSTLY_GAIN, FEWEST_TO_CHOOSE, Candidate, Work
from ctxtree.training.solvers.bayes import fit_bayes
from ctxtree.training.solvers.chains import fit_chains
from ctxtree.training.solvers.generative import fit_generative
from ctxtree.training.solvers.kernels import fit_least_squares, fit_svm, usual_distance
from ctxtree.training.solvers.linear import fit_linear
from ctxtree.training.solvers.nearest import MOST_TESTED, fit_nearest
from ctxtree.training.solvers.ridge import penalties_around

# Work, in about a nanosecond of one core.
_WORK_A_CELL = 80
_CLASSES_A_PASS = 5  # with many classes, so many cost as much as counting the cells does
_WORK_A_SYMBOL_COUNTED, _WORK_A_SYMBOL_SCORED = 2500, 25
_WORK_A_SYMBOL_INDEXED, _WORK_A_PAIR_ALIGNED = 500, 200
_LONGEST_ALIGNED = 2000

_PENALTY_OF_LABEL_SETS = 4  # times that of classes: labels that overlap are noisier


class Learner(ABC):
    methods: ClassVar[tuple[str, ...]]  # the values of `method` that can use it
    can_test_strands: ClassVar[bool] = False
    can_learn_pieces: ClassVar[bool] = False  # and so be asked about questions other than its items

    @abstractmethod
    def candidate(self, name: str, problem: Problem, request: Request) -> Candidate: ...

    def unhonoured(self, problem: Problem, request: Request) -> list[str]:
        """The settings of the request that it cannot honour."""
        return []


@dataclass(frozen=True)
class _OnCells(Learner):
    parts: list[Part] | Callable[[Encoded], list[Part]]
    can_test_strands = True

    def parts_for(self, problem: Problem, request: Request) -> list[Part]:
        parts = self.parts(problem.items) if callable(self.parts) else self.parts
        return [replace(part, start=request.start, both_strands=bool(request.both_strands)) for part in parts]


@dataclass(frozen=True)
class Linear(_OnCells):
    """A tree of weights, by least squares or the squared hinge.

    Least squares punishes a score for being too right. With many classes most scores should be far below the
    others, so there the hinge is better.
    """

    penalty: float  # of least squares, as a first guess
    hinge_penalty: float | None = None  # None to use least squares however many classes there are
    methods = (AUTO, LINEAR)
    can_learn_pieces = True

    def candidate(self, name: str, problem: Problem, request: Request) -> Candidate:
        parts = self.parts_for(problem, request)

        def fit(problem: Problem) -> Fitted:
            if self.hinge_penalty is not None and problem.n_outputs > 1:
                factor = 1 if problem.has_classes else _PENALTY_OF_LABEL_SETS
                return fit_linear(problem, parts, [factor * self.hinge_penalty], hinge=True)
            tuned = request.penalty is None and len(problem) >= FEWEST_TO_CHOOSE
            return fit_linear(
                problem, parts, penalties_around(problem, request.penalty or self.penalty, tuned)
            )

        work = _work_of_counting(parts, problem.items)
        if problem.n_classes > CLASSES_FOR_FREE:
            work *= 1 + problem.n_classes / _CLASSES_A_PASS
        return Candidate(name, Work(work), fit, bool(request.both_strands))


@dataclass(frozen=True)
class NaiveBayes(_OnCells):
    methods = (AUTO, LINEAR)
    can_learn_pieces = True

    def candidate(self, name: str, problem: Problem, request: Request) -> Candidate:
        parts = self.parts_for(problem, request)
        work = Work(_work_of_counting(parts, problem.items))
        return Candidate(name, work, partial(fit_bayes, parts=parts), bool(request.both_strands))


@dataclass(frozen=True)
class Chains(_OnCells):
    """A Markov chain for each class, as a tree of weights."""

    methods = (AUTO, LINEAR)
    can_learn_pieces = True

    def candidate(self, name: str, problem: Problem, request: Request) -> Candidate:
        [part] = self.parts_for(problem, request)
        return Candidate(name, Work(_work_of_counting([part], problem.items)), partial(fit_chains, part=part))

    def unhonoured(self, problem: Problem, request: Request) -> list[str]:
        return ["sample_weight"] if request.weighs_items else []


@dataclass(frozen=True)
class Gaussian(_OnCells):
    penalty: float  # a first guess if `tuned`
    tuned: bool = True
    width: float = 1.0  # the kernel's usual value is about exp(-width)
    methods = (AUTO, SVM)

    def candidate(self, name: str, problem: Problem, request: Request) -> Candidate:
        parts = self.parts_for(problem, request)
        distance = usual_distance(CellGaussian(parts), problem.items)
        gamma = self.width / distance if distance else 0.0
        kernel = CellGaussian(parts, gamma, end=problem.items.alphabet.end)
        return on_kernel(name, kernel, problem, request, self.penalty, self.tuned)


@dataclass(frozen=True)
class OnBases(Learner):
    """A fit that makes one pass over the bases, and so suits whole genomes."""

    fit: Callable[[Problem, bool], Fitted]  # it is told whether to read both strands
    methods = (AUTO, LINEAR)
    can_test_strands = True
    can_learn_pieces = True

    def candidate(self, name: str, problem: Problem, request: Request) -> Candidate:
        both_strands = bool(request.both_strands)
        work = Work(float(_WORK_A_CELL * problem.items.lengths.mean()))
        return Candidate(name, work, lambda problem: self.fit(problem, both_strands), both_strands)

    def unhonoured(self, problem: Problem, request: Request) -> list[str]:
        return ["end"] if problem.items.alphabet.end else []


class TreeKernelSvm(Learner):
    """The classifier of Vert's slides: an SVM on the context-tree kernel, with their settings."""

    methods = (SVM,)

    def candidate(self, name: str, problem: Problem, request: Request) -> Candidate:
        kernel = ContextTreeKernel(start=request.start, end=problem.items.alphabet.end)
        return on_kernel(name, kernel, problem, request)


@dataclass(frozen=True)
class ClassTrees(Learner):
    """A SmoothedTree for each class."""

    depth: int
    methods = (AUTO, GENERATIVE)
    can_learn_pieces = True

    def candidate(self, name: str, problem: Problem, request: Request) -> Candidate:
        depth = "auto" if request.searches_depth else self.depth
        model = SmoothedTree(depth=depth, start=request.start, random_state=problem.seed)
        return on_model(name, model, problem, request)

    def unhonoured(self, problem: Problem, request: Request) -> list[str]:
        return ["sample_weight"] if request.weighs_items else []

    @staticmethod
    def work_an_item(problem: Problem) -> float:
        a_symbol = _WORK_A_SYMBOL_COUNTED + _WORK_A_SYMBOL_SCORED * problem.n_classes
        return float(problem.items.lengths.mean() * a_symbol)


class Nearest(Learner):
    """The best hits in an index of the training items."""

    methods = (AUTO,)

    def candidate(self, name: str, problem: Problem, request: Request) -> Candidate:
        length = float(problem.items.lengths.mean())
        # Only a few hundred items are searched for, so most of the work does not grow with their number.
        share_tested = min(1, MOST_TESTED / len(problem))
        searching = _WORK_A_PAIR_ALIGNED * min(length, _LONGEST_ALIGNED) ** 2 * share_tested
        work = Work(searching + _WORK_A_SYMBOL_INDEXED * length)
        return Candidate(
            name, work, fit_nearest, problem.items.alphabet.traits.stranded, least_gain=COSTLY_GAIN
        )

    def unhonoured(self, problem: Problem, request: Request) -> list[str]:
        alphabet = problem.items.alphabet
        is_asked = {
            "sample_weight": request.weighs_items,
            "start": request.start == "skip",
            "end": alphabet.end,
            "both_strands": alphabet.traits.stranded and request.both_strands is False,
        }
        return [setting for setting, asked in is_asked.items() if asked]


def on_kernel(
    name: str, kernel: Kernel, problem: Problem, request: Request, penalty: float = 1.0, tuned: bool = True
) -> Candidate:
    """An SVM if that is asked for, and otherwise least squares."""
    items = problem.items
    kernel.refuse_short(items)
    bound = kernel.measure(items.alphabet, "cosine").kernel
    strands = [view.both_strands for view in bound.views()]
    if request.both_strands is False and any(strands):
        asked = either("both_strands=False", "--one-strand")
        raise InputError(f"this kernel counts both strands, so {asked} cannot be honoured")

    def fit(problem: Problem) -> Fitted:
        if request.method == SVM:
            fitted = fit_svm(problem, kernel, request.C)
        elif request.penalty is not None:
            fitted = fit_least_squares(problem, kernel, request.penalty, tuned=False, given=True)
        else:
            fitted = fit_least_squares(problem, kernel, penalty, tuned=tuned)
        traits = items.alphabet.traits
        if traits.learned and traits.of_tokens:
            return fitted._replace(scorer=Adapted(fitted.scorer, hides_unseen=True))
        return fitted

    return _on_strands(
        Candidate(name, Work(*bound.work(items)), fit, all(strands), least_gain=COSTLY_GAIN), request
    )


def on_model(name: str, model: TreeModel, problem: Problem, request: Request) -> Candidate:
    """A copy of the model for each class."""
    model = clone(model).set_params(end=problem.items.alphabet.end)
    work = Work(ClassTrees.work_an_item(problem))
    return _on_strands(Candidate(name, work, partial(fit_generative, model=model)), request)


def keeps_references(scorer: Scorer) -> bool:
    """Whether a fit holds its training sequences, or long stretches of them."""
    if isinstance(scorer, Adapted):
        scorer = scorer.scorer
    return isinstance(scorer, KernelScorer | NearestHits | DeepContexts | Homologues)


def _work_of_counting(parts: list[Part], items: Encoded) -> float:
    n_patterns = sum(len(lags) + 1 if part.every_depth else 1 for part in parts for lags in part.contexts)
    n_strands = 2 if parts[0].both_strands else 1
    return float(_WORK_A_CELL * items.lengths.mean() * n_patterns * n_strands)


def _on_strands(candidate: Candidate, request: Request) -> Candidate:
    """If both strands are asked for, a method that reads one gets items that hold both."""
    if candidate.both_strands or not request.both_strands:
        return candidate

    def fit(problem: Problem) -> Fitted:
        scorer, held_out = candidate.fit(problem.respelled(with_both_strands))
        return Fitted(Adapted(scorer, both_strands=True), held_out)

    work = Work(2 * candidate.work.an_item, 2 * candidate.work.a_pair)
    return candidate._replace(work=work, fit=fit, both_strands=True)
