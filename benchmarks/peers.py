"""The tools that people label sequences with. Each is trained on X and y, and gives back what predicts.

A peer that ranks gives scores, and the others give labels or values. Files go to the working folder.
"""

import subprocess
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

PAGE, PAGES_A_BOOK = 2000, 150


def call(*words):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def written(name, sequences, headers=None):
    headers = range(len(sequences)) if headers is None else headers
    Path(name).write_text(
        "".join(f">{header}\n{text}\n" for header, text in zip(headers, sequences, strict=True))
    )
    return name


def character_svm(X, y, longest=4):
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, longest), sublinear_tf=True)
    return make_pipeline(vectorizer, LinearSVC()).fit(X, y).predict


def character_svm_on_pages(X, y):
    random = np.random.default_rng(0)
    starts = [random.integers(len(book) - PAGE, size=PAGES_A_BOOK) for book in X]
    pages = [book[start : start + PAGE] for book, of_book in zip(X, starts, strict=True) for start in of_book]
    return character_svm(pages, y.repeat(PAGES_A_BOOK))


def word_svm(X, y):
    """With several labels an item, it has one balanced machine for each."""
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    svm = LinearSVC() if y.ndim == 1 else OneVsRestClassifier(LinearSVC(class_weight="balanced"))
    return make_pipeline(vectorizer, svm).fit(X, y).predict


def spectrum_svm(X, y):
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(3, 3), use_idf=False)
    return make_pipeline(vectorizer, LinearSVC(class_weight="balanced")).fit(X, y).decision_function


def naive_bayes(X, y):
    vectorizer = CountVectorizer(analyzer="char", ngram_range=(8, 8), binary=True)
    return make_pipeline(vectorizer, MultinomialNB(alpha=0.001, fit_prior=False)).fit(X, y).predict


def on_features(features_of, learner):
    as_rows = FunctionTransformer(lambda X: [dict.fromkeys(features_of(text), 1) for text in X])
    return make_pipeline(as_rows, DictVectorizer(), learner)


def placed_words(X, y):
    """Logistic regression on words of up to four bases, anywhere and at each place."""

    def features_of(text):
        words = [(at, text[at : at + width]) for width in range(1, 5) for at in range(len(text) - width + 1)]
        return [word for _, word in words] + [f"{at}{word}" for at, word in words]

    return on_features(features_of, LogisticRegression(max_iter=1000)).fit(X, y).decision_function


def ridge_on_changes(X, y):
    """On the changed positions, the new residues and the substitutions."""
    usual = [max(set(column), key=column.count) for column in zip(*X, strict=False)]

    def features_of(text):
        changes = [
            (at, old, new) for at, (old, new) in enumerate(zip(usual, text, strict=False)) if old != new
        ]
        return [name for at, old, new in changes for name in (str(at), new, old + new, f"{at}{new}")]

    return on_features(features_of, RidgeCV()).fit(X, y).predict


def best_hit(X, y):
    import pyhmmer

    def digital(sequences):
        amino = pyhmmer.easel.Alphabet.amino()
        return [
            pyhmmer.easel.TextSequence(name=str(at), sequence=text).digitize(amino)
            for at, text in enumerate(sequences)
        ]

    known = digital(X)
    return lambda new: [
        y[int(hits[0].name)] if len(hits) else "" for hits in pyhmmer.phmmer(digital(new), known, cpus=1)
    ]


def lsgkm(X, y):
    files = [written(label, np.array(X)[y == label]) for label in "10"]
    call("gkmtrain", "-l", 10, "-k", 6, "-d", 3, *files, "gkm")

    def predict(new):
        call("gkmpredict", written("new", new), "gkm.model.txt", "scores")
        return np.loadtxt("scores", ndmin=2)[:, 1]

    return predict


def kraken(X, y):
    """With a taxonomy that has a leaf for each class. A read that it does not place at a leaf gets ""."""
    names, leaves = np.unique(y, return_inverse=True)
    taxa = range(1, len(names) + 2)
    Path("db/taxonomy").mkdir(parents=True, exist_ok=True)
    Path("db/taxonomy/nodes.dmp").write_text("".join(f"{taxon}\t|\t1\t|\tspecies\t|\n" for taxon in taxa))
    Path("db/taxonomy/names.dmp").write_text(
        "".join(f"{taxon}\t|\t{taxon}\t|\t\t|\tscientific name\t|\n" for taxon in taxa)
    )
    genomes = written("genomes.fa", X, [f"s{at}|kraken:taxid|{leaf + 2}" for at, leaf in enumerate(leaves)])
    call("kraken2-build", "--db", "db", "--no-masking", "--add-to-library", genomes)
    call("kraken2-build", "--db", "db", "--build")
    name_of = ["", "", *names]
    return lambda new: [
        name_of[int(line.split("\t")[2])]
        for line in call("kraken2", "--db", "db", written("new", new)).splitlines()
    ]


def sintax(X, y):
    """It gives the ranks that reach 0.8. The lineages are spelled as in its own headers."""
    references = written(
        "references.fa", X, [f"r{at};tax={lineage.replace(';', ',')}" for at, lineage in enumerate(y)]
    )

    def predict(new):
        settings = "--sintax_cutoff", 0.8, "--strand", "both", "--threads", 1, "--randseed", 1
        call(
            "vsearch", "--sintax", written("new", new), "--db", references, *settings, "--tabbedout", "calls"
        )
        rows = [line.split("\t") for line in Path("calls").read_text().splitlines()]
        return [row[3] if len(row) > 3 else "" for row in sorted(rows, key=lambda row: int(row[0]))]

    return predict
