"""Language identification on the Universal Declaration of Human Rights, beside tf-idf and a linear model."""

import gzip
import json
import subprocess
import sys

import numpy as np
from common import parser, peak_gb, timed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

import ctxtree


def split(data):
    """Texts and labels: the preamble and articles 1 to 20, then articles 21 to 30."""
    with gzip.open(data / "udhr" / "udhr.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [row for row in map(json.loads, file) if row["label"] != "und"]
    train = [
        (text, row["label"]) for row in rows for text in (row["preamble"], *row["articles"][:20]) if text
    ]
    test = [(text, row["label"]) for row in rows for text in row["articles"][20:] if text]
    return [list(column) for part in (train, test) for column in zip(*part, strict=True)]


def baseline():
    features = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), sublinear_tf=True, dtype=np.float32)
    return make_pipeline(features, SGDClassifier(alpha=1e-5, max_iter=5, tol=None, n_jobs=-1, random_state=0))


METHODS = {"generative": lambda: ctxtree.SequenceClassifier(method="generative"), "tf-idf": baseline}

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--method", choices=METHODS)
    options = arguments.parse_args()
    if options.method is None:
        for name in METHODS:  # a process each, so that each has its own peak memory
            subprocess.run([sys.executable, *sys.argv, "--method", name], check=True)
    else:
        X, y, queries, truth = split(options.data)
        classifier, fitting = timed(lambda: METHODS[options.method]().fit(X, y))
        predicted, predicting = timed(lambda: classifier.predict(queries))
        peak = peak_gb()
        short = classifier.predict([text[:30] for text in queries])
        print(
            f"{options.method}: accuracy {np.mean(predicted == truth):.4f} on {len(truth)} articles in "
            f"{len(set(y))} languages, {np.mean(short == truth):.4f} on their first 30 characters; "
            f"fit {fitting:.1f} s, predict {predicting:.1f} s, peak {peak:.2f} GB"
        )
