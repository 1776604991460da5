"""Whether the default classifier is as sure as it should be, on input unlike its training items."""

import logging
from pathlib import Path

import numpy as np
import scoreboard
from common import listed

import ctxtree

REJECT = 0.05
N_BINS = 10


def calibration_error(classifier, new, truth):
    """The mean gap between confidence and accuracy, in bins of confidence."""
    probabilities = classifier.predict_proba(new)
    confidences = probabilities.max(axis=1)
    is_right = classifier.classes_[probabilities.argmax(axis=1)] == truth
    bins = np.minimum(N_BINS * confidences, N_BINS - 1).astype(int)
    return np.abs(np.bincount(bins, confidences - is_right)).sum() / len(new)


def trained(X, y, **settings):
    logging.getLogger("ctxtree").setLevel(logging.ERROR)
    return ctxtree.SequenceClassifier(**settings).fit(X, y)


def reads(options):
    X, y, new, truth = scoreboard.reads(options)
    classifier = trained(X, y)
    is_named = classifier.typicality(new) >= REJECT
    is_right = classifier.predict(new) == truth
    foreign = classifier.typicality(ctxtree.read(options.data / "reads/foreign.fasta.xz"))
    yield (
        f"{len(new)} reads of five bacteria, rejecting at {REJECT}: right; wrong; foreign reads named",
        f"{np.sum(is_named & is_right)}; {np.sum(is_named & ~is_right)}; {np.mean(foreign >= REJECT):.1%}",
    )
    ctxtree.save(classifier, "model")
    megabytes = Path("model").stat().st_size / 1e6
    yield (
        "Their calibration error; the size of the model",
        f"{calibration_error(classifier, new, truth):.3f}; {megabytes:.0f} MB",
    )


def pages(options):
    for language in "british", "german":
        X, y, new, truth = scoreboard.novels(language, options)
        classifier = trained(X, y)
        errors = []
        for length in scoreboard.PAGES:
            rows = [row for row, page in enumerate(new) if len(page) == length]
            errors.append(calibration_error(classifier, [new[row] for row in rows], truth[rows]))
        lengths = listed(scoreboard.PAGES, ",")
        yield f"Calibration error on {language.title()} pages of {lengths} characters", listed(errors)


def capitals(options):
    train, test = (ctxtree.read(options.data / f"banking77/{part}.csv.gz") for part in ("train", "test"))
    classifier = trained(train, train.labels)
    spellings = test.sequences, [text.upper() for text in test.sequences]
    rejected = [np.mean(classifier.typicality(texts) < REJECT) for texts in spellings]
    yield f"Questions of 77 intents rejected at {REJECT}: as typed; in capitals", listed(rejected, ".1%")


def coins(options):
    proteins = ctxtree.read(options.data / "uniprot/families.fasta.xz", label_field="coin")
    score = trained(proteins, proteins.labels).cv_score_
    yield "The reported accuracy on 98 protein families that a coin has labelled", f"{score:.3f}"


def rose(options):
    known = ctxtree.read(options.data / "rose/known", file_labels=True)
    poem = ctxtree.read(options.data / "rose/poem.txt.xz")
    [profile] = ctxtree.rolling_profile(trained(known, known.labels), poem)
    changes = [segment.start for segment in profile.segments[1:]]
    yield "Changes of author in the Roman de la Rose, which has one near 326,000", listed(changes, ",")
