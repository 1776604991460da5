"""Rejection, verification beside plain impostors, lineages, and scanning."""

import json
import logging
import lzma
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import parser, timed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score

import ctxtree


def trained(path, field, **settings):
    data = ctxtree.read(path, label_field=field)
    return ctxtree.SequenceClassifier(**settings).fit(data, data.labels)


def separation(known, novel):
    return roc_auc_score([1] * len(known) + [0] * len(novel), [*known, *novel])


def rejection(data):
    random, reads = np.random.default_rng(0), ctxtree.read(data / "rrna16s/test_v4.fasta.gz")
    for train, test, field in (
        ("ctcf/train.fasta", "ctcf/test.fasta", "label"),
        ("secreted/train.fasta", "secreted/test.fasta", "secreted"),
        ("rrna16s/train_v4.fasta.gz", "rrna16s/test_v4.fasta.gz", "genus"),
        ("rrna16s/train_full.fasta.gz", "rrna16s/test_v4.fasta.gz", "genus"),
    ):
        model = trained(data / train, field)
        shuffled = ["".join(random.permutation(list(read))) for read in reads]
        shares = [
            np.mean(model.typicality(X) < 0.05) for X in (ctxtree.read(data / test), ["A" * 200], shuffled)
        ]
        print(
            "{}: rejected {:.3f} of the test set, {:.0f} of poly-A, {:.3f} of shuffled 16S".format(
                train, *shares
            )
        )
    model = trained(data / "scop40/families_train.fasta.gz", "family")
    known, novel = (
        model.typicality(ctxtree.read(data / f"scop40/families_{part}.fasta.gz"))
        for part in ("test", "novel")
    )
    print(f"scop40: AUC {separation(known, novel):.3f}")
    for language in "british", "german":
        novels = ctxtree.read(data / "novels" / language)
        authors, areas = np.array([name.split("_")[0] for name in novels.ids]), []
        for fold in range(3):
            is_novel = np.isin(authors, np.unique(authors)[fold::3])
            is_tested = ~is_novel & (authors != np.roll(authors, 1)) & (authors == np.roll(authors, -1))
            model = ctxtree.SequenceClassifier().fit(novels[rest := ~is_novel & ~is_tested], authors[rest])
            areas.append(separation(model.typicality(novels[is_tested]), model.typicality(novels[is_novel])))
        print(f"{language} novelists withheld: AUC {np.mean(areas):.3f}")


def plain_impostors(vectors, known, questioned, others, random):
    """The share of random halves of the features on which the known text is nearer than 25 impostors."""
    wins = []
    for _ in range(30):
        rows = vectors[[*known, *random.choice(others, 25)]]
        similar = rows @ (vectors[questioned].toarray()[0] * (random.random(vectors.shape[1]) < 0.5))
        wins.append(similar.argmax() < len(known))
    return np.mean(wins)


def verification(data):
    logging.getLogger("ctxtree").setLevel(logging.ERROR)
    for corpus in "en_essays", "en_novels", "sp_articles":
        with lzma.open(data / "pan14" / f"{corpus}.jsonl.xz", "rt", encoding="utf-8") as file:
            problems = list(map(json.loads, file))
        texts, random = (
            sorted({text for own in problems for text in [*own["known"], own["questioned"]]}),
            np.random.default_rng(0),
        )
        vectors, results = (
            TfidfVectorizer(analyzer="char", ngram_range=(4, 4), max_features=20_000).fit_transform(texts),
            [],
        )
        for own in problems:
            known, questioned = list(map(texts.index, own["known"])), texts.index(own["questioned"])
            others = random.permutation(np.setdiff1d(range(len(texts)), [*known, questioned]))[:60]
            [verdict] = ctxtree.verify(own["known"], [own["questioned"]], [texts[at] for at in others])
            results.append(
                (
                    own["same"],
                    verdict.score,
                    verdict.p_value,
                    plain_impostors(vectors, known, questioned, others, random),
                )
            )
        same, score, p_value, plain = np.transpose(results)
        print(
            f"{corpus}: AUC {roc_auc_score(same, score):.3f}, plain {roc_auc_score(same, plain):.3f}; p "
            "below 0.05 for",
            f"{np.mean(p_value[same == 0] < 0.05):.3f} of other authors",
        )


def lineages(data):
    logging.getLogger("ctxtree").setLevel(logging.ERROR)
    model = trained(data / "rrna16s/train_full.fasta.gz", "lineage", lineage=True)
    for part in "test", "novel":
        ranks = ctxtree.evaluate(
            model, ctxtree.read(data / f"rrna16s/{part}_v4.fasta.gz", label_field="lineage")
        ).by_rank
        print(
            part,
            "; ".join("{example[0]}: {given:.3f} given, {right:.3f} right".format(**row) for row in ranks),
        )


def scanning(data):
    folder = data / "nfe2"
    positive, negative = (
        ctxtree.read(folder / f"train_{kind}.fasta").sequences for kind in ("positive", "negative")
    )
    model = ctxtree.SequenceClassifier(n_jobs=1).fit(
        positive + negative, [1] * len(positive) + [0] * len(negative)
    )
    [peaks], truth = (
        ctxtree.scan(model, folder / "spliced.fasta", false_positive_rate=0.01),
        np.loadtxt(folder / "spliced_peaks.bed", usecols=(1, 2)),
    )
    meets = (peaks.starts[:, None] < truth[:, 1]) & (peaks.stops[:, None] > truth[:, 0])
    print(f"Peaks: {meets.any(axis=0).sum()} of {len(truth)} found, and {(~meets.any(axis=1)).sum()} false")
    effects = ctxtree.variant_effects(model, folder / "spliced.fasta", folder / "spliced_variants.vcf")
    core, far = ([-own.effect for own in effects if own.id.startswith(kind)] for kind in ("core", "far"))
    print(f"Variants: AUC {separation(core, far):.3f}")
    print("Motifs:", *(motif.consensus for motif in ctxtree.find_motifs(model)))
    with tempfile.TemporaryDirectory() as scratch:
        lines = np.frombuffer(b"ACGT", np.uint8)[
            np.random.default_rng(0).integers(4, size=(125_000, 81), dtype=np.uint8)
        ]
        lines[:, -1], genome = ord("\n"), Path(scratch, "genome.fa")
        genome.write_bytes(b">chr\n" + lines.tobytes() * 10)
        ctxtree.save(model, saved := Path(scratch, "model"))
        command = [
            sys.executable,
            "-m",
            "ctxtree",
            "scan",
            saved,
            genome,
            "-q",
            "--threads",
            "1",
            "-o",
            genome.with_suffix(".bedgraph"),
        ]
        seconds = timed(lambda: subprocess.run(command, check=True))[1]
        print(
            f"Scanning: {100 / seconds:.2f} million bases a second, "
            f"{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.2f} GB"
        )
    items = (positive + negative) * 10
    print(
        f"Predicting: {sum(map(len, items)) / timed(lambda: model.predict(items))[1] / 1e6:.2f} million "
        "bases a second"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rejection, verification, lineages, scanning)}
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=parts)
    given = arguments.parse_args()
    parts[given.part](given.data)
