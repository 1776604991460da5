"""The plain default on every data set, beside the tool that its users have. The worst gap is first.

    python benchmarks/scoreboard.py --data DIR [--quick] [--only WORD...]

Each side has one thread. A job whose peer or genomes are missing is named and passed over.
"""

import argparse
import contextlib
import importlib.util
import logging
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import languages
import numpy as np
import peers
import scop
import unlabelled
from common import (
    GENOMES,
    SCOREBOARD_HEADINGS,
    UNLABELLED_HEADINGS,
    add_data_options,
    as_table,
    duration,
    fasta,
    timed,
    with_folders,
)
from scipy.stats import spearmanr
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.preprocessing import MultiLabelBinarizer
from threadpoolctl import threadpool_limits

import ctxtree

QUICK_ITEMS, QUICK_SYMBOLS = 1000, 200_000  # that the quick form keeps of a data set, and of an item
PAGES = {500: 200, 5000: 60, 50_000: 12}  # of each length, from each book
UNKNOWN_TAXON = re.compile("Incertae_sedis|_sp$")


class Data(NamedTuple):
    X: list
    y: np.ndarray
    new: list
    truth: np.ndarray


class Job(NamedTuple):
    name: str
    load: Callable  # from the options to Data
    measures: dict  # by name, each a function of the predictions and the Data
    peer_name: str
    peer: Callable
    needs: tuple = ()  # as `lacks` takes them


def read(folder, pattern, field):
    """Without a field or a column of labels, the number of each file is its label."""
    X = []
    y = []
    for number, path in enumerate(sorted(folder.glob(pattern))):
        records = (
            ctxtree.read(path, lineage=True) if field == "tax" else ctxtree.read(path, label_field=field)
        )
        X += records.sequences
        y += records.labels or [str(number)] * len(records)
    return X, np.array(y, float if field in ("target", "fitness") else str)


def files(train, test, field=None):
    return lambda options: Data(*read(options.data, train, field), *read(options.data, test, field))


def one_file(path, field=None):
    """Every fourth record is tested."""

    def load(options):
        X, y = read(options.data, path, field)
        return Data(
            [text for at, text in enumerate(X) if at % 4], y[np.arange(len(y)) % 4 > 0], X[::4], y[::4]
        )

    return load


def emotions(options):
    train, test = (
        ctxtree.read(options.data / f"goemotions/{part}.csv.gz", label_separator=",")
        for part in ("train", "test")
    )
    binarizer = MultiLabelBinarizer().fit(train.labels)
    return Data(
        train.sequences, binarizer.transform(train.labels), test.sequences, binarizer.transform(test.labels)
    )


def reads(options):
    genomes = ctxtree.read([options.genomes / f"{name}.fa" for name in GENOMES], file_labels=True)
    species = np.array([label[:2] for label in genomes.labels])
    return Data(genomes.sequences, species, *read(options.data, "reads/reads.fasta.xz", "label"))


def declarations(options):
    X, y, new, truth = languages.split(options.data)
    return Data(X, np.array(y), new, np.array(truth))


def novels(language, options):
    """Six authors of three books or more. Pages of each one's last book are tested."""
    books = ctxtree.read(options.data / "novels" / language)
    authors = np.array([name.split("_")[0] for name in books.ids])
    names, counts = np.unique(authors, return_counts=True)
    rows = [np.flatnonzero(authors == name) for name in names[counts >= 3][:6]]
    known = np.concatenate([of_author[:-1] for of_author in rows])
    random = np.random.default_rng(0)
    pages = [
        (books.sequences[last][start : start + length], authors[last])
        for *_, last in rows
        for length, number in PAGES.items()
        for start in random.integers(len(books.sequences[last]) - length, size=number)
    ]
    new, truth = zip(*pages, strict=True)
    return Data(books[known].sequences, authors[known], list(new), np.array(truth))


def homologues(options):
    """The first family of SCOP 1.53. The table of remote homology has them all."""
    X = np.array(fasta(options.data / "scop153/scop153.fasta")[0])
    roles = scop.families(options.data)[0]
    is_known = np.isin(roles, [scop.TRAIN_POSITIVE, scop.TRAIN_NEGATIVE])
    y = np.isin(roles, [scop.TRAIN_POSITIVE, scop.TEST_POSITIVE]).astype(int).astype(str)
    is_tested = roles >= scop.TEST_POSITIVE
    return Data(X[is_known].tolist(), y[is_known], X[is_tested].tolist(), y[is_tested])


def in_capitals(load):
    """The test items as they are, and then again in capitals."""

    def doubled(options):
        X, y, new, truth = load(options)
        return Data(X, y, new + [text.upper() for text in new], np.tile(truth, 2))

    return doubled


def accuracy(found, data, rows=slice(None)):
    return np.mean((np.array(found) == data.truth)[rows])


def accuracy_at(length, found, data):
    return accuracy(found, data, np.array([len(text) == length for text in data.new]))


def name_at(rank, lineage):
    match = re.search(rf"\b{rank}:([^,;]+)", lineage or "")
    return None if match is None or UNKNOWN_TAXON.search(match[1]) else match[1]


def right_calls(rank, found, data):
    """The share of the items with a real name at a rank that are given it."""
    pairs = zip(found, data.truth, strict=True)
    return np.mean(
        [name_at(rank, given) == name_at(rank, true) for given, true in pairs if name_at(rank, true)]
    )


ACCURACY = {"accuracy": accuracy}
EITHER_CASE = {
    "accuracy": lambda found, data: accuracy(found, data, slice(len(found) // 2)),
    "accuracy in capitals": lambda found, data: accuracy(found, data, slice(len(found) // 2, None)),
}
AUC = {"AUC": lambda found, data: roc_auc_score(data.truth, found)}
SPEARMAN = {"Spearman": lambda found, data: spearmanr(found, data.truth).statistic}
F1 = {
    f"{mean} F1": lambda found, data, mean=mean: f1_score(data.truth, found, average=mean, zero_division=0)
    for mean in ("micro", "macro")
}
BY_LENGTH = {f"accuracy on {length:,} characters": partial(accuracy_at, length) for length in PAGES}
BY_RANK = {f"right {name}": partial(right_calls, name[0]) for name in ("phylum", "order", "family", "genus")}

CHARACTERS = "character SVM", peers.character_svm
WORDS = "word SVM", peers.word_svm
LSGKM = "lsgkm", peers.lsgkm, ("gkmtrain",)
BAYES = "naive Bayes", peers.naive_bayes
PHMMER = "phmmer", peers.best_hit, ("pyhmmer",)
SPECTRUM = "3-spectrum SVM", peers.spectrum_svm
RIDGE = "ridge", peers.ridge_on_changes
ON_PAGES = "character SVM", peers.character_svm_on_pages


def halves(folder, suffix, field=None):
    return files(f"{folder}train{suffix}", f"{folder}test{suffix}", field)


JOBS = [
    Job("77 intents", in_capitals(halves("banking77/", ".csv.gz")), EITHER_CASE, *CHARACTERS),
    Job("Surnames", in_capitals(halves("surnames/", ".csv.gz")), EITHER_CASE, *CHARACTERS),
    Job(
        "Chinese headlines",
        halves("thucnews/", ".csv.gz"),
        ACCURACY,
        "character SVM",
        partial(peers.character_svm, longest=2),
    ),
    Job("Emotions", emotions, F1, *WORDS),
    Job("Medical abstracts", halves("topics/ohsumed_", ".jsonl.gz"), ACCURACY, *WORDS),
    Job("Film reviews", halves("topics/mr_", ".jsonl.gz"), ACCURACY, *WORDS),
    Job("BBC news", one_file("bbc/articles.csv.xz"), ACCURACY, *WORDS),
    Job("50 authors", halves("c50/", ".jsonl.gz"), ACCURACY, *WORDS),
    Job("439 languages", declarations, ACCURACY, "character SVM", partial(peers.character_svm, longest=2)),
    Job("British novelists", partial(novels, "british"), BY_LENGTH, *ON_PAGES),
    Job("German novelists", partial(novels, "german"), BY_LENGTH, *ON_PAGES),
    Job("CTCF sites", halves("ctcf/", ".fasta", "label"), AUC, *LSGKM),
    Job("NFE2 sites", halves("nfe2/", "_*.fasta"), AUC, *LSGKM),
    Job(
        "Promoters",
        halves("promoters/", ".fasta.xz", "label"),
        AUC,
        "logistic regression",
        peers.placed_words,
    ),
    Job("16S genera, from V4", halves("rrna16s/", "_v4.fasta.gz", "genus"), ACCURACY, *BAYES),
    Job(
        "16S genera, from whole genes",
        files("rrna16s/train_full.fasta.gz", "rrna16s/test_v4.fasta.gz", "genus"),
        ACCURACY,
        *BAYES,
    ),
    Job("Reads of five bacteria", reads, ACCURACY, "Kraken 2", peers.kraken, ("kraken2", "--genomes")),
    Job(
        "Fungal ITS",
        files("its/reference.fasta.xz", "its/test.fasta.xz", "tax"),
        BY_RANK,
        "SINTAX",
        peers.sintax,
        ("vsearch",),
    ),
    Job("Secreted proteins", halves("secreted/", ".fasta", "secreted"), AUC, *SPECTRUM),
    Job("One SCOP superfamily", homologues, AUC, *SPECTRUM),
    Job("181 SCOP families", halves("scop40/families_", ".fasta.gz", "family"), ACCURACY, *PHMMER),
    Job("98 UniProt families", one_file("uniprot/families.fasta.xz", "family"), ACCURACY, *PHMMER),
    Job("GB1 fitness", halves("gb1/", ".csv.gz", "target"), SPEARMAN, *RIDGE),
    Job("Lactamase fitness", halves("lactamase/", ".csv.xz", "fitness"), SPEARMAN, *RIDGE),
]


def ours(job, X, y):
    if y.dtype == float:
        return ctxtree.SequenceRegressor(n_jobs=1).fit(X, y).predict
    classifier = ctxtree.SequenceClassifier(lineage=job.measures is BY_RANK, n_jobs=1).fit(X, y)
    if job.measures is BY_RANK:
        return lambda new: classifier.predict_lineage(new)[0]
    return classifier.decision_function if job.measures is AUC else classifier.predict


def shrunk(data):
    """With a sample of the training items, and the starts of long ones."""
    known = np.sort(np.random.default_rng(0).permutation(len(data.X))[:QUICK_ITEMS])
    return data._replace(X=[data.X[at][:QUICK_SYMBOLS] for at in known], y=data.y[known])


def measured(train, data, measures):
    """The figures, the seconds to train, and the symbols predicted in a second."""
    predict, seconds = timed(lambda: train(data.X, data.y))
    found, predicting = timed(lambda: predict(data.new))
    if predicting < 2:  # the first call may have compiled, or laid out tables
        predicting = timed(lambda: predict(data.new))[1]
    return (
        [measure(found, data) for measure in measures.values()],
        seconds,
        sum(map(len, data.new)) / predicting,
    )


def rows_of(job, options):
    compile_the_usual()
    data = job.load(options)
    if options.quick:
        data = shrunk(data)
    (mine, my_time, my_speed), (theirs, their_time, their_speed) = (
        measured(train, data, job.measures) for train in (partial(ours, job), job.peer)
    )
    costs = f"{duration(my_time)}; {duration(their_time)}", f"{my_speed / 1e6:.2g}; {their_speed / 1e6:.2g}"
    for name, figure, of_peer in zip(job.measures, mine, theirs, strict=True):
        yield *compared(f"{job.name}, {name}", figure, job.peer_name, of_peer), *costs


def compared(name, figure, peer, of_peer):
    return name, f"{figure:.3f}", f"{peer}: {of_peer:.3f}", f"{figure - of_peer:+.3f}"


def lacks(needs, options):
    """The first of some programs, modules and options that name folders which is missing."""
    for name in needs:
        if name.startswith("--"):
            if not vars(options)[name[2:]].is_dir():
                return f"the folder {name}"
        elif not shutil.which(name) and not importlib.util.find_spec(name):
            return name
    return None


def rows_by_gap(jobs, options):
    """Each job is a name, what it needs, and a function that yields its rows."""
    logging.getLogger("ctxtree").setLevel(logging.ERROR)
    rows = []
    for name, needs, run in jobs:
        if not any(word.lower() in name.lower() for word in options.jobs):
            continue
        missing = lacks(needs, options)
        print(f"{name} needs {missing}" if missing else name, file=sys.stderr, flush=True)
        if not missing:
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), threadpool_limits(1):
                rows += run()
    return sorted(rows, key=lambda row: float(row[3]))


@cache
def compile_the_usual():
    """So that the first job of each kind is not charged for it."""
    random = np.random.default_rng(0)
    for symbols in "ACGT", "ACDEFGHIKLMNPQRSTVWY", "abcdefghijklmnopqrstuvwxyz    ":
        for length, n_classes in (60, 2), (60, 3), (1200 if "E" not in symbols else 60, 30):
            X = ["".join(random.choice(list(symbols), length)) for _ in range(30)]
            labels = (np.arange(len(X)) % n_classes).astype(str)
            ctxtree.SequenceClassifier(n_jobs=1).fit(X, labels).predict(X[:2])


def scoreboard(options):
    return rows_by_gap([(job.name, job.needs, partial(rows_of, job, options)) for job in JOBS], options)


def without_labels(options):
    def rows_of_job(job):
        for name, figure, peer, of_peer, *times in job(options):
            yield *compared(name, figure, peer, of_peer), "; ".join(map(duration, times))

    jobs = [(job.__name__, needs, partial(rows_of_job, job)) for job, needs in unlabelled.JOBS.items()]
    return rows_by_gap(jobs, options)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_data_options(parser)
    parser.add_argument(
        "--only",
        dest="jobs",
        nargs="+",
        default=[""],
        metavar="WORD",
        help="the jobs with such a word in their names",
    )
    options = with_folders(parser.parse_args())
    print(as_table(SCOREBOARD_HEADINGS, scoreboard(options)))
    print(as_table(UNLABELLED_HEADINGS, without_labels(options)), end="")


if __name__ == "__main__":
    main()
