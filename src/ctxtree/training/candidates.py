"""The recipes, kernels and models that a request leaves to choose from, the first guess first."""

from dataclasses import replace

from sklearn.base import clone

from ctxtree._support.checks import check_choice
from ctxtree._support.wording import as_typed, option
from ctxtree.errors import InputError
from ctxtree.training.learners import on_kernel, on_model
from ctxtree.training.problem import Problem
from ctxtree.training.recipes import RECIPES, Recipe
from ctxtree.training.request import AUTO, CUSTOM, GENERATIVE, LINEAR, SVM, Request
from ctxtree.training.selection import Candidate
from ctxtree.training.solvers.ridge import MOST_EXACT


def candidates_for(problem: Problem, request: Request) -> list[Candidate]:
    if request.method == GENERATIVE and request.weighs_items:
        raise InputError(as_typed("sample_weight cannot be honoured by the generative method: use another"))
    if request.model is not None:
        return [on_model(CUSTOM, request.model, problem, request)]
    if request.kernel is not None:
        return [on_kernel(CUSTOM, clone(request.kernel), problem, request)]
    recipes = _recipes_for(problem, request)
    is_undecided = request.both_strands is None and problem.items.alphabet.traits.stranded
    if not (is_undecided and all(recipe.learner.can_test_strands for recipe in recipes)):
        return _candidates(recipes, problem, request)
    on_both = _candidates(recipes, problem, replace(request, both_strands=True))
    on_one = _candidates(recipes, problem, replace(request, both_strands=False))
    return on_both + [candidate._replace(needs_clear_gain=True) for candidate in on_one]


def _candidates(recipes: list[Recipe], problem: Problem, request: Request) -> list[Candidate]:
    return [recipe.learner.candidate(recipe.name, problem, request) for recipe in recipes]


def _recipes_for(problem: Problem, request: Request) -> list[Recipe]:
    usable = {
        recipe.name: recipe
        for recipe in RECIPES
        if recipe.domain in (None, problem.items.alphabet.domain)
        and request.method in recipe.learner.methods
        and recipe.exists_if(problem)
    }
    if request.recipe is not None:
        return [_named(request.recipe, usable, problem, request)]
    if request.method in (SVM, GENERATIVE):
        return [usable[request.method]]
    tried = [
        recipe
        for recipe in usable.values()
        if recipe.tried_if(problem) and not recipe.learner.unhonoured(problem, request)
    ]
    first_guesses = [recipe for recipe in reversed(tried) if recipe.first_if(problem)]
    others = [recipe for recipe in tried if recipe not in first_guesses]
    if len(problem) > MOST_EXACT:  # a kernel would need landmarks, so the trees of weights go first
        others.sort(key=lambda recipe: LINEAR not in recipe.learner.methods)
    return first_guesses + others


def _named(name: str, usable: dict[str, Recipe], problem: Problem, request: Request) -> Recipe:
    what = "for these sequences" if request.method == AUTO else "for these sequences and this method"
    recipe = usable[check_choice(f"recipe, {what},", name, usable)]
    if unhonoured := recipe.learner.unhonoured(problem, request):
        raise InputError(f"the recipe {name!r} cannot honour {option(unhonoured[0])}")
    return recipe
