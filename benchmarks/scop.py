"""Remote homology on the 54 families of SCOP 1.53, beside the 3-spectrum kernel."""

import csv

import numpy as np
from common import duration, fasta, timed
from matplotlib.figure import Figure
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.svm import SVC

from ctxtree import ContextTreeKernel, SequenceClassifier

TRAIN_POSITIVE, TRAIN_NEGATIVE, TEST_POSITIVE, TEST_NEGATIVE = 1, 2, 3, 4


def families(data):
    """Each sequence's role in each family, in the order of families.tsv."""
    tables = {}
    for name in "families", "splits":
        with open(data / "scop153" / f"{name}.tsv") as file:
            tables[name] = list(csv.DictReader(file, delimiter="\t"))
    return [
        np.array([int(row[family["family"]]) for row in tables["splits"]]) for family in tables["families"]
    ]


def roc_and_roc50(scores, positive):
    first_negatives = np.sort(scores[~positive])[-50:]
    return roc_auc_score(positive, scores), (scores[positive, None] > first_negatives).mean()


def evaluate(X, roles_by_family, scorer):
    """ROC and ROC50 for each family, and again without the test negatives that copy a training sequence.

    `scorer(train, positive, test)` gives the scores of the test rows.
    """
    results = []
    for roles in roles_by_family:
        train = np.flatnonzero(np.isin(roles, [TRAIN_POSITIVE, TRAIN_NEGATIVE]))
        test = np.flatnonzero(roles >= TEST_POSITIVE)
        scores, positive = scorer(train, roles[train] == TRAIN_POSITIVE, test), roles[test] == TEST_POSITIVE
        known = {X[row] for row in train}
        kept = positive | [X[row] not in known for row in test]
        results.append([*roc_and_roc50(scores, positive), *roc_and_roc50(scores[kept], positive[kept])])
    return np.array(results)


def on_matrix(gram):
    """A balanced SVM, on the matrix centred on the training rows and scaled to length 1."""

    def scorer(train, positive, test):
        means = gram[:, train].mean(axis=1)
        lengths = np.sqrt(np.diag(gram) - 2 * means + means[train].mean())

        def centred(rows):
            products = gram[np.ix_(rows, train)] - means[rows, None] - means[train] + means[train].mean()
            return products / lengths[rows, None] / lengths[train]

        svm = SVC(kernel="precomputed", class_weight="balanced").fit(centred(train), positive)
        return svm.decision_function(centred(test))

    return scorer


def with_classifier(X):
    def scorer(train, positive, test):
        fitted = SequenceClassifier().fit([X[row] for row in train], positive)
        return fitted.decision_function([X[row] for row in test])

    return scorer


def draw(results, path):
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    thresholds = np.linspace(0.4, 1, 301)
    for name, scores in results.items():
        axes.plot(
            thresholds, (scores[:, :1] >= thresholds).sum(axis=0), label=f"{name} ({scores[:, 0].mean():.3f})"
        )
    axes.set(xlabel="ROC threshold", ylabel="families above it", xlim=(0.4, 1), ylim=(0, 56))
    axes.legend(title="mean ROC", loc="lower left")
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)


def homology(options):
    X, roles = fasta(options.data / "scop153" / "scop153.fasta")[0], families(options.data)
    spectrum = CountVectorizer(analyzer="char", ngram_range=(3, 3))
    scorers = {
        "3-spectrum, SVM": lambda: on_matrix(cosine_similarity(spectrum.fit_transform(X))),
        "The slides' kernel, SVM": lambda: on_matrix(ContextTreeKernel().fit_transform(X)),
        "The default classifier": lambda: with_classifier(X),
    }
    results = {}
    for name, make in scorers.items():
        scores, seconds = timed(lambda make=make: evaluate(X, roles, make()))
        results[name] = scores
        subsets = scores[:, :2], scores[::2, :2], scores[1::2, :2], scores[:, 2:]
        means = ("{:.3f} / {:.3f}".format(*rows.mean(axis=0)) for rows in subsets)
        yield name, *means, duration(seconds)
    draw(results, options.pictures / "scop.png")
