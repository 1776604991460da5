"""The default classifier and regressor on public data, beside the tools that people use. One thread each."""

import subprocess
from functools import partial
from pathlib import Path

import numpy as np
from common import as_released, duration, median_times, timed
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import ctxtree

# The training file, the test file, the label's field, and the peers.
SETS = {
    "CTCF sites, AUC": ("ctcf/train.fasta", "ctcf/test.fasta", "label", ["lsgkm", "0.1.0"]),
    "NFE2 sites, AUC": ("nfe2/train_*.fasta", "nfe2/test_*.fasta", None, ["lsgkm"]),
    "Medical abstracts, accuracy": (
        "topics/ohsumed_train.jsonl.gz",
        "topics/ohsumed_test.jsonl.gz",
        "label",
        ["tf-idf", "fastText"],
    ),
    "Film reviews, accuracy": (
        "topics/mr_train.jsonl.gz",
        "topics/mr_test.jsonl.gz",
        "label",
        ["tf-idf", "fastText"],
    ),
    "50 authors, accuracy": ("c50/train.jsonl.gz", "c50/test.jsonl.gz", "label", ["tf-idf", "fastText"]),
    "16S genus, trained on V4": (
        "rrna16s/train_v4.fasta.gz",
        "rrna16s/test_v4.fasta.gz",
        "genus",
        ["naive Bayes"],
    ),
    "16S genus, trained on whole genes": (
        "rrna16s/train_full.fasta.gz",
        "rrna16s/test_v4.fasta.gz",
        "genus",
        ["naive Bayes"],
    ),
    "Secreted proteins, AUC": ("secreted/train.fasta", "secreted/test.fasta", "secreted", ["0.1.0"]),
    "GB1 fitness, Spearman": ("gb1/train.csv.gz", "gb1/test.csv.gz", "target", ["0.1.0"]),
}


def load(data, pattern, field):
    X, y = [], []
    for number, path in enumerate(sorted(data.glob(pattern))):
        records = ctxtree.read(path, label_field=field)
        X, y = X + records.sequences, y + (records.labels or [str(number)] * len(records))
    return X, np.array(y, float if field == "target" else str)


# Each method trains, and returns what predicts: scores for a ranking of DNA or proteins, and otherwise
# labels.


def ours(X, y, ranks):
    fitted = (ctxtree.SequenceRegressor if y.dtype == float else ctxtree.SequenceClassifier)(n_jobs=1).fit(
        X, y
    )
    return fitted.decision_function if ranks else fitted.predict


def tf_idf(X, y, _):
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    return make_pipeline(vectorizer, LinearSVC()).fit(X, y).predict


def naive_bayes(X, y, _):
    vectorizer = CountVectorizer(analyzer="char", ngram_range=(8, 8), binary=True)
    return make_pipeline(vectorizer, MultinomialNB(alpha=0.001, fit_prior=False)).fit(X, y).predict


def fast_text(X, y, _):
    import fasttext

    lines = [f"__label__{label} {' '.join(text.split())}\n" for text, label in zip(X, y, strict=True)]
    Path("train").write_text("".join(np.random.default_rng(0).permutation(np.array(lines, object))), "utf-8")
    model = fasttext.train_supervised("train", epoch=25, lr=1, wordNgrams=2, thread=1, verbose=0)
    return lambda new: [own[0][9:] for own in model.predict([text.replace("\n", " ") for text in new])[0]]


def lsgkm(X, y, _):
    def written(name, sequences):
        Path(name).write_text("".join(f">{at}\n{text}\n" for at, text in enumerate(sequences)))
        return name

    def predict(new):
        files = written("new", new), "gkm.model.txt", "scores"
        subprocess.run(["gkmpredict", "-v", "0", *files], check=True)
        return np.loadtxt("scores", ndmin=2)[:, 1]

    files = [written(label, np.array(X)[y == label]) for label in "10"]
    settings = ["-l", "10", "-k", "6", "-d", "3", "-v", "0"]
    subprocess.run(["gkmtrain", *settings, *files, "gkm"], check=True)
    return predict


def measure(method, X, y, new, ranks):
    """Predictions, and the seconds to make them, to fit, and to predict one item."""
    method = method or ours
    with threadpool_limits(1):
        if method is ours:  # compiles
            few = np.linspace(0, len(X) - 1, 40).astype(int)
            for labels in np.arange(40) % 2, np.arange(40) % 3:
                ours([X[at][:300] for at in few], labels.astype(y.dtype), False)(new[:2])
        predict, fitting = timed(lambda: method(X, y, ranks))
        one = min(timed(lambda: predict(new[:1]))[1] for _ in range(5))
        found, seconds = timed(lambda: predict(new))
        [predicting] = median_times(lambda: predict(new)) if seconds < 2 else [seconds]
        return found, predicting, fitting, one


def all_sets(options):
    methods = {
        "ctxtree": None,
        "tf-idf": tf_idf,
        "naive Bayes": naive_bayes,
        "fastText": fast_text,
        "lsgkm": lsgkm,
    }
    jobs = {name: partial(measure, method) for name, method in methods.items()}
    jobs["0.1.0"] = partial(as_released, options.release, measure, None)
    for name, (train, test, field, peers) in SETS.items():
        (X, y), (new, truth) = load(options.data, train, field), load(options.data, test, field)
        ranks = name.endswith("AUC")
        for method in "ctxtree", *peers:
            found, predicting, fitting, one = jobs[method](X, y, new, ranks)
            if y.dtype == float:
                quality = spearmanr(found, truth).statistic
            else:
                quality = roc_auc_score(truth, found) if ranks else np.mean(found == truth)
            speed = sum(map(len, new)) / predicting / 1e6
            title = name if method == "ctxtree" else ""
            yield title, method, f"{quality:.3f}", duration(fitting), f"{speed:.3g}", duration(one)
