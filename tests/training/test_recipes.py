"""Which recipes are tried on which data, and how one is chosen."""

import numpy as np
import pytest

from ctxtree.data.settling import fit_alphabet
from ctxtree.training.candidates import candidates_for
from ctxtree.training.problem import Fitted, Problem, Validation, best_of
from ctxtree.training.request import Request
from ctxtree.training.selection import Candidate, Work, choose

SYMBOLS = {"dna": "ACGT", "protein": "ACDEFGHIKLNPQRSTVWY", "chars": "abcdefghijklmnopqrstuvwxyz ,."}


def problem_of(alphabet, n_items, n_classes, lengths=(30, 60), first="", groups=None):
    random = np.random.default_rng(0)
    X = [
        first + "".join(random.choice(list(SYMBOLS[alphabet]), random.integers(*lengths)))
        for _ in range(n_items)
    ]
    rows = np.arange(n_items)
    return Problem(
        fit_alphabet(X, alphabet), rows % n_classes, rows if groups is None else groups, None, 0, 1
    )


@pytest.mark.parametrize(
    ("data", "settings", "names"),
    [
        (("protein", 60, 2), {}, "pairs residues relatives"),
        (("protein", 60, 3), {}, "pairs residues relatives nearest"),
        (("protein", 60, 3), {"weighs_items": True}, "pairs residues relatives"),
        (("protein", 60, 3), {"method": "linear"}, "residues relatives"),
        (("protein", 60, 20), {}, "nearest relatives pairs residues"),
        (("protein", 60, 2, (30, 60), "M"), {}, "pairs leader residues relatives"),
        (("dna", 60, 2), {}, "motifs composition relatives"),
        (("dna", 60, 20), {}, "relatives motifs composition"),
        (("dna", 60, 2, (5, 6)), {}, "composition columns interactions"),
        (("chars", 60, 2), {}, "topics authors letters generative"),
        (("chars", 60, 30), {}, "generative topics authors letters"),
        (("chars", 4, 2, (50_000, 60_000)), {}, "letters topics authors generative"),
        (("chars", 60, 2), {"method": "svm"}, "svm"),
    ],
)
def test_the_recipes_that_are_tried(data, settings, names):
    request = Request(**{"method": "auto", "recipe": None, "start": "pad", "both_strands": False} | settings)
    assert [candidate.name for candidate in candidates_for(problem_of(*data), request)] == names.split()


def test_a_part_of_a_problem_keeps_its_groups_whole():
    part = problem_of("dna", 240, 2, groups=np.arange(240) % 40).part(np.arange(30, 200))
    groups = np.arange(30, 200) % 40
    assert len(part.folds()) == 5
    for train, test in part.folds():
        assert not set(groups[train]) & set(groups[test])


def validation_with(errors):
    return Validation(np.arange(len(errors)), errors, 1 - errors.mean(), errors)


@pytest.mark.parametrize(
    ("gain", "noise", "on_one_strand", "winner"),
    [
        (0.02, 0.01, False, "second"),
        (0.003, 0.001, False, "first"),  # sure, but too small to matter
        (0.02, 0.5, False, "first"),  # within the noise
        (0.02, 0.01, True, "first"),
        (0.1, 0.01, True, "second"),
    ],
)
def test_the_first_guess_stays_unless_another_is_clearly_better(gain, noise, on_one_strand, winner):
    errors = np.full(200, 0.4)
    better = errors - gain + noise * np.resize([1, -1], 200)
    candidates = [
        Candidate("first", Work(1), lambda _: Fitted(None, validation_with(errors))),
        Candidate("second", Work(1), lambda _: Fitted(None, validation_with(better)), False, on_one_strand),
    ]
    assert choose(problem_of("dna", 200, 2), candidates).candidate.recipe == winner


def test_a_penalty_moves_only_to_the_best_of_those_that_are_clearly_better():
    losses, noise = np.full(100, 1.0), np.resize([1, -1], 100)
    unsure, good, best = losses - 0.1 + noise, losses - 0.02, losses - 0.05
    assert best_of([validation_with(found) for found in (losses, unsure)]) == 0
    assert best_of([validation_with(found) for found in (losses, unsure, good, best)]) == 3


def test_a_recipe_that_would_take_too_long_is_passed_over(caplog):
    def fit(_):
        return Fitted(None, validation_with(np.zeros(200)))

    with caplog.at_level("INFO", "ctxtree"):
        choice = choose(
            problem_of("dna", 200, 2),
            [Candidate("slow", Work(1, 1e9), fit), Candidate("quick", Work(1), fit)],
        )
    assert choice.candidate.recipe == "quick"
    assert "Too slow to try on this much data: slow" in caplog.text
