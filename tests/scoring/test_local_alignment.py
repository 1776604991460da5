"""The aligner that works in lanes, held to Biopython's."""

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices

from ctxtree.data.settling import fit_alphabet
from ctxtree.scoring.local_alignment import LONGEST, aligned_part, local_scores

RESIDUES = "ACDEFGHIKLMNPQRSTVWY"


def scores_of(X, Y, n_jobs=1):
    return local_scores(*(aligned_part(fit_alphabet(Z, "protein")) for Z in (X, Y)), n_jobs)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_scores_are_those_of_biopython(n_jobs):
    random = np.random.default_rng(0)
    X = ["".join(random.choice(list(RESIDUES + "X"), random.integers(1, 120))) for _ in range(70)]
    Y = [x[:20] + x[24:50] + "WPG" + x[50:] for x in X[:9]]
    matrix = substitution_matrices.load("BLOSUM62").select(RESIDUES + "X")
    matrix["X", :] = matrix[:, "X"] = -1
    aligner = PairwiseAligner(
        mode="local", substitution_matrix=matrix, open_gap_score=-12, extend_gap_score=-1
    )
    expected = np.array([[aligner.score(x, y) for y in Y] for x in X])
    assert np.array_equal(scores_of(X, Y, n_jobs), expected)
    assert np.array_equal(scores_of(Y, X, n_jobs), expected.T)


def test_gaps_are_passed_over():
    assert scores_of(["W--WW*", "---"], ["WWW"]).tolist() == [[33], [0]]
    assert scores_of(["---"], ["--"]).tolist() == [[0]]


def test_only_the_beginning_of_a_long_protein_is_aligned():
    assert scores_of(["W" * 40_000], ["W" * 40_000]) == 11 * LONGEST
