"""What scoring one record must not pay for."""

import subprocess
import sys

import numpy as np

from ctxtree.data.settling import fit_alphabet
from ctxtree.features import key_table
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.features.weights import DenseWeights, WeightTree


def test_scoring_imports_no_sparse_matrices():
    script = """
import sys
import numpy as np
from ctxtree.data.settling import fit_alphabet
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.features.weights import DenseWeights, WeightTree
from ctxtree.kernel.definitions.gaussian import CellGaussianDefinition
from ctxtree.kernel.machine import KernelScorer

items = fit_alphabet(["ACGTTGCA"], "dna")
parts = [Part(((1, 2),))]
vectors = Vectors.of(parts, items, 1000, 1)
for n_outputs in (1, 3):
    weights = DenseWeights.of(np.ones((vectors.n_columns, n_outputs)))
    WeightTree(vectors, weights, np.zeros(n_outputs)).scores(items, 1)
KernelScorer(CellGaussianDefinition(parts=parts), items, np.ones((1, 1)), np.zeros(1)).scores(items, 1)
unwanted = {"scipy.sparse", "scipy.special", "sklearn", "ctxtree.kernel.pair_loop.walk"} & set(sys.modules)
assert not unwanted, unwanted
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_one_pass_builds_no_table_that_it_does_not_read(monkeypatch):
    monkeypatch.delattr(key_table, "fill")  # short contexts need no hash table
    items = fit_alphabet(["ACGTTGCA", "GGCAT"], "dna")
    vectors = Vectors.of([Part(((1, 2), (1, 3)))], items, 1000, 1)
    WeightTree(vectors, DenseWeights.of(np.ones((vectors.n_columns, 1))), np.zeros(1)).scores(items)
    assert "tables" not in vars(vectors.vocabularies[0])
