"""The recipes, kernels and models that a classifier's or a regressor's settings leave to choose from."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from ctxtree._support.checks import check_choice
from ctxtree._support.wording import as_typed, either, option
from ctxtree.counting.strands import with_both_strands
from ctxtree.data.alphabet import Encoded
from ctxtree.errors import InputError
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.gaussian import CellGaussian
from ctxtree.models.smoothed.model import SmoothedTree
from ctxtree.scoring.adapted import Adapted
from ctxtree.scoring.nearest import fit_nearest
from ctxtree.training.kernel_recipes import KernelRecipe, kernel_recipes_for
from ctxtree.training.problem import Fitted, Problem
from ctxtree.training.recipes import (
    GENERATIVE,
    GENERATIVE_DEPTHS,
    MANY_CLASSES,
    Recipe,
    domain_of,
    recipes_for,
    usual_distance,
    worth_trying,
)
from ctxtree.training.selection import FEWEST_TO_CHOOSE, Candidate
from ctxtree.training.solvers.bayes import fit_bayes
from ctxtree.training.solvers.linear import fit_linear
from ctxtree.training.training import (
    MOST_EXACT,
    fit_generative,
    fit_least_squares,
    fit_svm,
    penalties_around,
)

CUSTOM, NEAREST = "custom", "nearest"
_CHEAP_WORK = 2e9


@dataclass(frozen=True)
class Request:
    """`method` is what all the settings imply: "auto", "linear", "svm" or "generative"."""

    method: str
    recipe: str | None
    kernel: Any
    start: str
    both_strands: bool | None  # None to let validation decide
    model: Any = None
    penalty: float | None = None
    C: float | None = None
    weighs_items: bool = False
    searches_depth: bool = False


def candidates_for(problem: Problem, request: Request) -> list[Candidate]:
    items, recipe = problem.items, request.recipe
    if request.method == GENERATIVE:
        return [_generative(problem, request)]
    if request.kernel is not None:
        return [_of_kernel(CUSTOM, KernelRecipe(lambda *_: clone(request.kernel)), items, request)]
    by_hits = request.method == "auto" and problem.values is None and items.alphabet.traits.molecular
    if recipe == NEAREST and by_hits:
        return [_nearest(problem, request)]
    of_vectors, of_kernels = recipes_for(items, problem.n_classes), kernel_recipes_for(items)
    if request.method == "linear":
        of_vectors, of_kernels = (
            {name: own for name, own in of_vectors.items() if own.solver != "gaussian"},
            {},
        )
    elif request.method == "svm":
        of_vectors = {name: own for name, own in of_vectors.items() if own.solver == "gaussian"}
    if recipe is None:
        names = [
            name
            for name in (of_kernels if request.method == "svm" else of_vectors)
            if worth_trying(name, items)
        ]
    else:
        others = [GENERATIVE] * (request.method == "auto" and problem.values is None) + [NEAREST] * by_hits
        what = "recipe, for these sequences" + ("," if request.method == "auto" else " and this method,")
        names = [check_choice(what, recipe, [*of_vectors, *of_kernels, *others])]
    if names[0] in of_kernels:
        return [_of_kernel(name, of_kernels[name], items, request) for name in names]
    if len(problem) > MOST_EXACT:  # a Gaussian would need landmarks
        names.sort(key=lambda name: of_vectors[name].solver == "gaussian")
    undecided = request.both_strands is None and items.alphabet.traits.stranded
    candidates = [
        _of_vectors(name, of_vectors[name], problem, request, both)._replace(
            handicapped=undecided and not both
        )
        for both in ([True, False] if undecided else [bool(request.both_strands)])
        for name in names
    ]
    if recipe or request.method != "auto" or problem.values is not None:
        return candidates
    # Two classes are seldom two families, and held-out relatives would flatter the hits.
    if (
        domain_of(items) == "protein"
        and problem.n_classes > 2
        and not (request.weighs_items or items.alphabet.end or request.start == "skip")
    ):
        return (
            [_nearest(problem, request), *candidates]
            if problem.n_classes >= MANY_CLASSES
            else [*candidates, _nearest(problem, request)]
        )
    if items.alphabet.traits.molecular or request.weighs_items:
        return candidates
    models = _generative(problem, request)
    # With an example or two of each class there is little to discriminate on, and less to validate with.
    if np.median(np.bincount(problem.classes)) <= 2 and names[0] != "letters":
        return [models, *candidates]
    return [*candidates, models] if models.work[0] * len(problem) <= _CHEAP_WORK else candidates


def _of_vectors(
    name: str, recipe: Recipe, problem: Problem, request: Request, both_strands: bool
) -> Candidate:
    items, n_classes = problem.items, problem.n_classes
    parts = [replace(part, start=request.start, both_strands=both_strands) for part in recipe.parts]
    if recipe.solver == "gaussian":

        def build(items: Encoded, _: str) -> Kernel:
            gamma = recipe.width / (usual_distance(CellGaussian(parts), items) or np.inf)
            return CellGaussian(parts, gamma, end=items.alphabet.end)

        made = KernelRecipe(build, recipe.penalty, recipe.tuned)
        return _of_kernel(name, made, items, replace(request, both_strands=None))

    def fit(problem: Problem) -> Fitted:
        if recipe.solver == "bayes":
            return fit_bayes(problem, parts)
        tuned = recipe.tuned and not request.penalty and len(problem) >= FEWEST_TO_CHOOSE
        return fit_linear(problem, parts, penalties_around(problem, request.penalty or recipe.penalty, tuned))

    n_patterns = sum(len(lags) + 1 if part.every_depth else 1 for part in parts for lags in part.contexts)
    by_item = 80 * items.lengths.mean() * n_patterns * (1 + both_strands)
    by_item *= 1 + n_classes / 5 * (recipe.solver == "ridge" and n_classes > 50)
    return Candidate(name, np.array([by_item, 0]), fit, both_strands)


def _of_kernel(name: str, recipe: KernelRecipe, items: Encoded, request: Request) -> Candidate:
    kernel = recipe.build(items, request.start)
    kernel.refuse_short(items)
    bound = kernel.measure(items.alphabet, "cosine").kernel
    strands = [view.both_strands for view in bound.views()]
    if request.both_strands is False and any(strands):
        asked = either("both_strands=False", "--one-strand")
        raise InputError(f"this kernel counts both strands, so {asked} cannot be honoured")

    def fit(problem: Problem) -> Fitted:
        if request.method == "svm":
            fitted = fit_svm(problem, kernel, request.C)
        else:
            given = request.penalty is not None
            fitted = fit_least_squares(
                problem, kernel, request.penalty or recipe.penalty, recipe.tuned and not given, given
            )
        traits = items.alphabet.traits
        pools_unseen = traits.learned and traits.of_tokens
        return fitted._replace(scorer=Adapted(fitted.scorer, hides_unseen=True)) if pools_unseen else fitted

    return _on_strands(Candidate(name, bound.work(items), fit, all(strands)), request)


def _generative(problem: Problem, request: Request) -> Candidate:
    if request.weighs_items:
        raise InputError(as_typed("sample_weight cannot be honoured by the generative method: use another"))
    own = request.model is not None
    model = clone(request.model) if own else SmoothedTree(start=request.start, random_state=problem.seed)
    model.set_params(end=problem.items.alphabet.end)
    if not own and not request.searches_depth:
        model.set_params(depth=GENERATIVE_DEPTHS[domain_of(problem.items)])
    work = np.array([problem.items.lengths.mean() * (2500 + 25 * problem.n_classes), 0])
    return _on_strands(
        Candidate(CUSTOM if own else GENERATIVE, work, partial(fit_generative, model=model)), request
    )


def _nearest(problem: Problem, request: Request) -> Candidate:
    stranded = problem.items.alphabet.traits.stranded
    unusable = {
        "sample_weight": request.weighs_items,
        "start": request.start == "skip",
        "end": problem.items.alphabet.end,
        "both_strands": stranded and request.both_strands is False,
    }
    for name in filter(unusable.get, unusable):
        raise InputError(f"the recipe {NEAREST!r} cannot honour {option(name)}")
    # Only a few hundred items are searched for, so most of the work does not grow with their number.
    by_item = (
        200 * min(problem.items.lengths.mean(), 2000) ** 2 * min(1, 400 / len(problem))
        + 500 * problem.items.lengths.mean()
    )
    return Candidate(NEAREST, np.array([by_item, 0]), fit_nearest, stranded)


def _on_strands(candidate: Candidate, request: Request) -> Candidate:
    """If both strands are asked for, a method that reads one gets items that hold both."""

    def fit(problem: Problem) -> Fitted:
        scorer, validation = candidate.fit(replace(problem, items=with_both_strands(problem.items)))
        if validation and (trials := validation.trials):  # new items are measured on one strand
            validation = validation._replace(
                trials=trials._replace(lengths=problem.items.lengths[trials.rows])
            )
        return Fitted(Adapted(scorer, both_strands=True), validation)

    if candidate.both_strands or not request.both_strands:
        return candidate
    return Candidate(candidate.recipe, 2 * candidate.work, fit, True)
