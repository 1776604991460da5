"""The table of metrics, which imports only those that are used."""

import subprocess
import sys

from ctxtree.distances.table import BY_PAIRS, DISTANCES, METRICS

GENOMES = """
import random, sys
from ctxtree.cli import main

random.seed(0)
genome = "".join(random.choices("ACGT", k=60_000))
with open("genomes.fa", "w") as file:
    file.write(f">a\\n{genome}\\n>b\\n{genome[5:]}\\n")
assert main(["matrix", "genomes.fa", "--threads", "1", "-o", "m.tsv"]) == 0
assert "sklearn" not in sys.modules
"""


def test_the_lists_agree_with_the_metrics():
    assert [name for name, metric in METRICS.items() if metric.by_pairs] == BY_PAIRS
    assert [name for name, metric in METRICS.items() if not metric.is_similarity] == DISTANCES


def test_a_matrix_of_genomes_needs_no_scikit_learn(tmp_path):
    subprocess.run([sys.executable, "-c", GENOMES], cwd=tmp_path, check=True)
