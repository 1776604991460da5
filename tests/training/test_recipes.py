"""Which recipes are tried on which data."""

import numpy as np
import pytest

from ctxtree.data.settling import fit_alphabet
from ctxtree.training.candidates import prepared
from ctxtree.training.problem import Problem
from ctxtree.training.request import Request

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
        (("protein", 60, 2), {}, "pairs residues relatives homologues"),
        (("protein", 60, 3), {}, "pairs residues relatives nearest homologues"),
        (("protein", 60, 3), {"weighs_items": True}, "pairs residues relatives homologues"),
        (("protein", 60, 3), {"method": "linear"}, "residues relatives"),
        (("protein", 60, 30), {}, "nearest pairs residues relatives"),
        (("protein", 60, 2, (30, 60), "M"), {}, "pairs leader residues relatives homologues"),
        (("dna", 60, 2), {}, "motifs composition relatives"),
        (("dna", 60, 30, (100, 200)), {}, "relatives motifs composition"),
        (("dna", 60, 2, (5, 6)), {}, "composition columns interactions"),
        (("dna", 3, 3, (20_000, 30_000)), {}, "matches chains"),
        (("chars", 60, 2), {}, "topics characters chains authors"),
        (("chars", 60, 2, (9, 10)), {}, "topics characters chains authors columns"),
        (("chars", 60, 30), {}, "chains topics characters authors"),
        (("chars", 4, 2, (6000, 7000)), {}, "topics chains letters style"),
        (("chars", 60, 2), {"method": "svm"}, "svm"),
        (("chars", 60, 2), {"recipe": "chains+letters"}, "chains letters"),
    ],
)
def test_the_recipes_that_are_tried(data, settings, names):
    request = Request(**{"method": "auto", "recipe": None, "start": "pad", "both_strands": False} | settings)
    assert [candidate.name for candidate in prepared(problem_of(*data), request)[1]] == names.split()


def test_a_part_of_a_problem_keeps_its_groups_whole():
    part = problem_of("dna", 240, 2, groups=np.arange(240) % 40).part(np.arange(30, 200))
    groups = np.arange(30, 200) % 40
    assert len(part.folds) == 5
    for train, test, _ in part.folds:
        assert not set(groups[train]) & set(groups[test])
