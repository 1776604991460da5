"""The recipes, kernels and models that a request leaves to weight, the first guess first."""

from dataclasses import replace

from sklearn.base import clone

from ctxtree._support.checks import check_choice
from ctxtree._support.wording import as_typed, option
from ctxtree.counting.plain_spelling import with_other_spellings
from ctxtree.errors import InputError
from ctxtree.scoring.predictor import RECIPE_JOINER
from ctxtree.scoring.weighted import has_plain_spelling
from ctxtree.training.learners import on_kernel, on_model
from ctxtree.training.pieces import with_pieces
from ctxtree.training.privacy import without_lone_tokens
from ctxtree.training.problem import Problem
from ctxtree.training.recipes import RECIPES, Recipe
from ctxtree.training.request import AUTO, CUSTOM, GENERATIVE, LINEAR, SVM, Request
from ctxtree.training.selection import CLEAR_GAIN, USUAL_GAIN, Candidate
from ctxtree.training.solvers.ridge import MOST_EXACT


def prepared(problem: Problem, request: Request) -> tuple[Problem, list[Candidate]]:
    """The problem as the candidates should learn it, and the candidates."""
    if request.method == GENERATIVE and request.weighs_items:
        raise InputError(as_typed("sample_weight cannot be honoured by the generative method: use another"))
    if problem.label_sets is not None and request.method in (SVM, GENERATIVE):
        raise InputError(
            "an SVM, or a model for each class, gives each item one label: leave out its settings"
        )
    if request.kernel is not None:
        return problem, [on_kernel(CUSTOM, clone(request.kernel), problem, request)]
    if request.model is not None:
        problem = with_pieces(problem)
        return problem, [on_model(CUSTOM, request.model, problem, request)]
    named = _named(problem, request)
    if all(recipe.learner.can_learn_pieces for recipe in named):
        problem = with_pieces(
            _in_model_alphabet(problem), request.lineage and problem.items.alphabet.traits.stranded
        )
    recipes = named or _tried(problem, request)
    if request.both_strands is not None or not problem.items.alphabet.traits.stranded:
        return problem, _candidates(recipes, problem, request, bool(named))
    testable = [recipe for recipe in recipes if recipe.learner.can_test_strands]
    if not testable:
        return problem, _candidates(recipes, problem, request, bool(named))
    on_both = _candidates(recipes, problem, replace(request, both_strands=True), bool(named))
    if problem.is_cut:  # pieces all come from the strand that was given, and reads will not
        return problem, on_both
    on_one = _candidates(testable, problem, replace(request, both_strands=False), bool(named))
    return problem, on_both + [candidate._replace(is_other_strand=True) for candidate in on_one]


def _in_model_alphabet(problem: Problem) -> Problem:
    """With the symbols that a model should know, which are not quite those of the training items."""
    alphabet = problem.items.alphabet
    if alphabet.kind == "chars" and alphabet.domain == "text":
        return replace(problem, items=problem.items.recoded(with_other_spellings(alphabet)))
    return without_lone_tokens(problem)


def _candidates(
    recipes: list[Recipe], problem: Problem, request: Request, are_named: bool
) -> list[Candidate]:
    candidates: list[Candidate] = []
    for recipe in recipes:
        candidate = recipe.learner.candidate(recipe.name, problem, request)
        if recipe.reads_typography:
            candidate = candidate._replace(least_gain=CLEAR_GAIN)
        elif recipe.learner.can_learn_pieces and has_plain_spelling(problem.items.alphabet):
            candidate = candidate._replace(reads_plain_spelling=True)
        if are_named:
            candidate = candidate._replace(least_gain=None)
        elif not candidates:  # the first guess has no more to prove than any other, even if it is costly
            candidate = candidate._replace(least_gain=USUAL_GAIN)
        candidates.append(candidate)
    return candidates


def _usable(problem: Problem, request: Request) -> dict[str, Recipe]:
    return {
        recipe.name: recipe
        for recipe in RECIPES
        if recipe.domain in (None, problem.items.alphabet.domain)
        and request.method in recipe.learner.methods
        and recipe.exists_if(problem)
    }


def _named(problem: Problem, request: Request) -> list[Recipe]:
    """The recipes that the user asked for, if any."""
    usable = _usable(problem, request)
    if request.recipe is None:
        return [usable[request.method]] if request.method in (SVM, GENERATIVE) else []
    what = "for these sequences" if request.method == AUTO else "for these sequences and this method"
    names = str(request.recipe).split(RECIPE_JOINER)
    for name in names:
        recipe = usable[check_choice(f"recipe, {what},", name, usable)]
        if unhonoured := recipe.learner.unhonoured(problem, request):
            raise InputError(f"the recipe {name!r} cannot honour {option(unhonoured[0])}")
    return [usable[name] for name in dict.fromkeys(names)]


def _tried(problem: Problem, request: Request) -> list[Recipe]:
    recipes = [
        recipe
        for recipe in _usable(problem, request).values()
        if recipe.tried_if(problem)
        and not recipe.learner.unhonoured(problem, request)
        and (recipe.learner.can_learn_pieces or not (problem.pieces or problem.is_cut))
    ]
    if len(problem) > MOST_EXACT:  # a kernel would need landmarks, so the trees of weights go first
        recipes.sort(key=lambda recipe: LINEAR not in recipe.learner.methods)
    return sorted(recipes, key=lambda recipe: not recipe.first_if(problem))
