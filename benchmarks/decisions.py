"""Rejection, verification beside plain impostors, lineages, and scanning."""

import json
import logging
import lzma
from pathlib import Path

import numpy as np
import scoreboard
from common import command, duration, listed, timed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score

import ctxtree


def trained(path, field, **settings):
    data = ctxtree.read(path, label_field=field)
    return ctxtree.SequenceClassifier(**settings).fit(data, data.labels)


def separation(known, novel):
    return roc_auc_score([1] * len(known) + [0] * len(novel), [*known, *novel])


def rejection(options):
    data, ordinary = options.data, []
    random, reads = np.random.default_rng(0), ctxtree.read(data / "rrna16s/test_v4.fasta.gz")
    for train, test, field in (
        ("ctcf/train.fasta", "ctcf/test.fasta", "label"),
        ("secreted/train.fasta", "secreted/test.fasta", "secreted"),
        ("rrna16s/train_v4.fasta.gz", "rrna16s/test_v4.fasta.gz", "genus"),
        ("rrna16s/train_full.fasta.gz", "rrna16s/test_v4.fasta.gz", "genus"),
    ):
        model = trained(data / train, field)
        ordinary.append(np.mean(model.typicality(ctxtree.read(data / test)) < 0.05))
    yield (
        "Ordinary items rejected at 0.05: CTCF; secreted; 16S from V4; 16S from whole genes",
        listed(ordinary, ".1%"),
    )
    shuffled = ["".join(random.permutation(list(read))) for read in reads]
    yield "Shuffled 16S reads rejected", f"{np.mean(model.typicality(shuffled) < 0.05):.1%}"
    model = trained(data / "scop40/families_train.fasta.gz", "family")
    known, novel = (
        model.typicality(ctxtree.read(data / f"scop40/families_{part}.fasta.gz"))
        for part in ("test", "novel")
    )
    yield "Known against novel protein families, AUC", f"{separation(known, novel):.3f}"
    for language in "british", "german":
        novels = ctxtree.read(data / "novels" / language)
        authors, areas = np.array([name.split("_")[0] for name in novels.ids]), []
        for fold in range(3):
            is_novel = np.isin(authors, np.unique(authors)[fold::3])
            is_tested = ~is_novel & (authors != np.roll(authors, 1)) & (authors == np.roll(authors, -1))
            model = ctxtree.SequenceClassifier().fit(novels[rest := ~is_novel & ~is_tested], authors[rest])
            areas.append(separation(model.typicality(novels[is_tested]), model.typicality(novels[is_novel])))
        yield f"Known against novel {language.title()} novelists, AUC", f"{np.mean(areas):.3f}"


def plain_impostors(vectors, known, questioned, others, random):
    """The share of random halves of the features on which the known text is nearer than 25 impostors."""
    wins = []
    for _ in range(30):
        rows = vectors[[*known, *random.choice(others, 25)]]
        similar = rows @ (vectors[questioned].toarray()[0] * (random.random(vectors.shape[1]) < 0.5))
        wins.append(similar.argmax() < len(known))
    return np.mean(wins)


def verification(options):
    logging.getLogger("ctxtree").setLevel(logging.ERROR)
    for corpus in "en_essays", "en_novels", "sp_articles":
        with lzma.open(options.data / "pan14" / f"{corpus}.jsonl.xz", "rt", encoding="utf-8") as file:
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
        yield (
            f"Verifying PAN 2014 `{corpus}`: AUC; other authors with p below 0.05",
            f"{roc_auc_score(same, score):.2f}; {np.mean(p_value[same == 0] < 0.05):.0%} "
            f"(plain impostors have AUC {roc_auc_score(same, plain):.2f})",
        )


def lineages(options):
    data = options.data
    logging.getLogger("ctxtree").setLevel(logging.ERROR)
    model = trained(data / "rrna16s/train_full.fasta.gz", "lineage", lineage=True)
    for part, whose in ("test", "known"), ("novel", "novel"):
        reads = ctxtree.read(data / f"rrna16s/{part}_v4.fasta.gz", label_field="lineage")
        genus = ctxtree.evaluate(model, reads).by_rank[-1]
        yield (
            f"16S reads of {whose} genera: given a genus; right, of those",
            "{given:.1%}; {right:.1%}".format(**genus),
        )


def scanning(options):
    folder = options.data / "nfe2"
    positive, negative = (
        ctxtree.read(folder / f"train_{kind}.fasta").sequences for kind in ("positive", "negative")
    )
    model = ctxtree.SequenceClassifier(n_jobs=1).fit(
        positive + negative, [1] * len(positive) + [0] * len(negative)
    )
    [peaks], truth = (
        ctxtree.scan(model, folder / "spliced.fasta", false_discovery_rate=0.05),
        np.loadtxt(folder / "spliced_peaks.bed", usecols=(1, 2)),
    )
    meets = (peaks.starts[:, None] < truth[:, 1]) & (peaks.stops[:, None] > truth[:, 0])
    yield (
        f"{len(truth)} NFE2 peaks spliced among other sequence",
        f"{meets.any(axis=0).sum()} found, {(~meets.any(axis=1)).sum()} false",
    )
    effects = ctxtree.variant_effects(model, folder / "spliced.fasta", folder / "spliced_variants.vcf")
    core, far = ([-own.effect for own in effects if own.id.startswith(kind)] for kind in ("core", "far"))
    yield "Variants in an E-box against those far from it, AUC", f"{separation(core, far):.3f}"
    yield "The first motif", f"`{ctxtree.find_motifs(model)[0].consensus}`"
    codes = np.random.default_rng(0).integers(4, size=(125_000, 81), dtype=np.uint8)
    lines = np.frombuffer(b"ACGT", np.uint8)[codes]
    lines[:, -1] = ord("\n")
    Path("genome.fa").write_bytes(b">chr\n" + lines.tobytes() * 10)
    ctxtree.save(model, "model")
    seconds, peak = command("scan", "model", "genome.fa", "--threads", "1", "-o", "scores.bedgraph")
    items = (positive + negative) * 10
    speed = sum(map(len, items)) / timed(lambda: model.predict(items))[1]
    yield (
        "Scanning 100 million bases on one thread",
        f"{duration(seconds)} and {peak:.2f} GB, at {1e8 / seconds / speed:.2f} times the speed of `predict`",
    )


def false_peaks(options):
    """The background is the shuffled bases of each model's own training sequences."""
    counts = []
    for pattern, field in (
        ("nfe2/train_*", None),
        ("ctcf/train.fasta", "label"),
        ("promoters/train.*", "label"),
    ):
        X, y = scoreboard.read(options.data, pattern, field)
        model = ctxtree.SequenceClassifier().fit(X, y)
        bases = np.resize(np.frombuffer("".join(X).encode(), np.uint8), 5_000_000)
        shuffled = np.random.default_rng(0).permutation(bases).tobytes().decode()
        tracks = ctxtree.scan(model, [shuffled], false_discovery_rate=0.05)
        counts.append(sum(len(peaks.starts) for peaks in tracks))
    yield "Peaks in 5 million shuffled bases: NFE2; CTCF; promoters", listed(counts, "d")


def fungi(options):
    folder = options.data / "its"
    train, test = (ctxtree.read(folder / f"{part}.fasta.xz", lineage=True) for part in ("reference", "test"))
    model = ctxtree.SequenceClassifier(lineage=True).fit(train, train.labels)
    calls = model.predict_lineage(test)[0]
    counts = []
    for rank in "pofg":
        pairs = [
            [scoreboard.name_at(rank, lineage) for lineage in pair]
            for pair in zip(calls, test.labels, strict=True)
        ]
        are_right = [call == truth for call, truth in pairs if call and truth]
        counts.append(f"{sum(are_right)} / {len(are_right) - sum(are_right)}")
    yield "Fungal ITS, right / wrong calls: phylum; order; family; genus", "; ".join(counts)
    foreign = model.predict_lineage(ctxtree.read(folder / "foreign.fasta.xz"))[0]
    yield f"Of {len(foreign)} foreign sequences, those named", str(sum(name is not None for name in foreign))
