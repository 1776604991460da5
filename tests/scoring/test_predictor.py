import subprocess
import sys

import pytest

from ctxtree import CTW, SequenceClassifier, SequenceRegressor, save

PREDICT = """
import sys
from ctxtree.cli import main

assert main(["predict", *sys.argv[1:]]) == 0
print(sorted({"sklearn", "pandas", "ctxtree.training", "ctxtree.supervised"} & set(sys.modules)))
"""


@pytest.mark.parametrize(
    ("kind", "estimator"),
    [
        ("dna", SequenceClassifier()),
        ("protein", SequenceClassifier()),
        ("text", SequenceClassifier()),
        ("protein", SequenceClassifier(recipe="nearest")),
        ("dna", SequenceClassifier(method="svm", both_strands=True)),
        ("text", SequenceClassifier(method="generative")),
        ("dna", SequenceClassifier(model=CTW(depth=2))),
        ("protein", SequenceRegressor()),
    ],
)
def test_predict_imports_nothing_that_trains(kind, estimator, families, planted, dialect, write, tmp_path):
    X = {
        "dna": families(30, 2)[0],
        "protein": planted.train.sequences[:30],
        "text": [dialect(number % 2, 100, number) for number in range(30)],
    }[kind]
    save(estimator.fit(X, [0, 1] * 15), tmp_path / "model")
    words = [tmp_path / "model", write("new.txt", X[0])]
    done = subprocess.run([sys.executable, "-c", PREDICT, *words], capture_output=True, text=True, check=True)
    _, row, imported = done.stdout.splitlines()
    assert float(row.split("\t")[1]) == pytest.approx(estimator.predict(X[:1])[0], abs=1e-4)
    assert imported == "[]"
