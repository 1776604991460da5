"""Language identification on the Universal Declaration of Human Rights, beside tf-idf and a linear model."""

import gzip
import json

import numpy as np
from common import duration, peak_gb, timed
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


def measured(classifier, X, y, queries, truth):
    fitting = timed(lambda: classifier.fit(X, y))[1]
    predicted, predicting = timed(lambda: classifier.predict(queries))
    peak, short = peak_gb(), classifier.predict([text[:30] for text in queries])
    return (
        f"{np.mean(predicted == truth):.1%}; {np.mean(short == truth):.1%}",
        f"{duration(fitting)}; {duration(predicting)}; {peak:.1f} GB",
    )


def ours_and_peer(options):
    X, y, queries, truth = parts = split(options.data)
    # The peer comes second since it needs more memory, and a process knows only its peak so far.
    ours = measured(ctxtree.SequenceClassifier(method="generative"), *parts)
    theirs = measured(baseline(), X, y, queries, truth)
    job = f"Which of {len(set(y))} languages: right on {len(truth)} articles; on their first 30 characters"
    yield job, ours[0], f"tf-idf: {theirs[0]}"
    yield "Its training; prediction; memory", ours[1], theirs[1]
