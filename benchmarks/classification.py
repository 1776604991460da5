"""The default classifier on public data, beside a baseline: accuracy, calibration and time."""

import logging

import numpy as np
from common import fasta, news, parser, peak_gb, timed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from ctxtree import SequenceClassifier


def spectrum(k):
    return f"{k}-spectrum", TfidfVectorizer(analyzer="char", ngram_range=(k, k), use_idf=False)


def tf_idf():
    return "tf-idf 1-4", TfidfVectorizer(
        analyzer="char", ngram_range=(1, 4), sublinear_tf=True, lowercase=False
    )


SETS = {
    "secreted": (lambda data, part: fasta(data / "secreted" / f"{part}.fasta", "secreted"), spectrum(3)),
    "ctcf": (lambda data, part: fasta(data / "ctcf" / f"{part}.fasta", "label"), spectrum(6)),
    "c10": (lambda data, part: news(data, part, 10), tf_idf()),
    "c50": (lambda data, part: news(data, part), tf_idf()),
}


def quality(scores, classes):
    if scores.ndim == 1:
        return f"AUC {roc_auc_score(classes, scores):.3f}"
    return f"accuracy {np.mean(scores.argmax(axis=1) == classes):.3f}"


def calibration_error(probabilities, classes):
    """Over ten equal bins of the second class's probability, or with more classes of the likeliest's."""
    if probabilities.shape[1] == 2:
        said, happened = probabilities[:, 1], classes == 1
    else:
        said, happened = probabilities.max(axis=1), probabilities.argmax(axis=1) == classes
    return np.abs(np.bincount(np.minimum(said * 10, 9).astype(int), said - happened)).sum() / len(said)


def run(name, data, method):
    load, (peer_name, vectorizer) = SETS[name]
    (X, y), (new, truth) = load(data, "train"), load(data, "test")
    classes = np.searchsorted(np.unique(y), truth)
    step = len(X) // 40
    SequenceClassifier(method=method).fit(X[::step], np.arange(len(X[::step])) % 2).predict(
        new[:2]
    )  # compiles
    logging.getLogger("ctxtree").setLevel(logging.INFO)
    probabilities, ours = timed(lambda: SequenceClassifier(method=method).fit(X, y).predict_proba(new))
    logging.getLogger("ctxtree").setLevel(logging.WARNING)
    scores, memory = probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities, peak_gb()
    peer_scores, theirs = timed(
        lambda: make_pipeline(vectorizer, LinearSVC()).fit(X, y).decision_function(new)
    )
    print(
        f"{name}: {quality(scores, classes)}, "
        f"calibration error {calibration_error(probabilities, classes):.3f}, "
        f"{ours:.1f} s, peak so far {memory:.1f} GB; {peer_name} with a linear SVM: "
        f"{quality(peer_scores, classes)}, {theirs:.1f} s; time ratio {ours / theirs:.2f}",
        flush=True,
    )


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--sets", nargs="+", default=list(SETS), choices=list(SETS))
    arguments.add_argument("--method", default="auto")
    options = arguments.parse_args()
    logging.basicConfig(format="  %(message)s")
    for name in options.sets:
        run(name, options.data, options.method)
