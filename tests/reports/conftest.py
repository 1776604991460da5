from types import SimpleNamespace

import numpy as np
import pytest

from ctxtree import Dataset, SequenceClassifier, SmoothedTree
from ctxtree.cli import main

AMINO_ACIDS = list("ACDEFGHIKLMNPQRSTVWY")


@pytest.fixture(scope="session")
def planted():
    """Random proteins, of which those labelled "with" have a motif at `places`."""
    rng, motif = np.random.default_rng(0), "WHKCMYF"
    places, labels, sequences = rng.integers(5, 45, 64), ["without", "with"] * 32, []
    for at, label in zip(places, labels, strict=True):
        text = "".join(rng.choice(AMINO_ACIDS, 60))
        sequences.append(text[:at] + motif + text[at + len(motif) :] if label == "with" else text)
    data = Dataset([f"p{number}" for number in range(64)], sequences, labels)
    return SimpleNamespace(motif=motif, train=data[:56], test=data[56:], places=places[56:])


@pytest.fixture(scope="session")
def dialect():
    """Text from one of a few sources, which use the same words at different rates."""
    words = ["the", "of", "and", "a", "to", "in", "was", "her", "upon", "which", "while", "very"]

    def dialect(source, length, seed=0):
        rates = np.where(np.arange(len(words)) % 3 == source, 5.0, 1.0)
        rng = np.random.default_rng([source, seed])
        return " ".join(rng.choice(words, length, p=rates / rates.sum()))[:length]

    return dialect


@pytest.fixture(scope="session")
def dialects(dialect):
    texts = [dialect(source, 600, seed) for source in range(3) for seed in range(1, 7)]
    return SequenceClassifier(model=SmoothedTree(depth=3)).fit(texts, np.repeat(["x", "y", "z"], 6))


@pytest.fixture
def fasta(tmp_path):
    def fasta(name, data):
        records = zip(data.ids, data.labels, data, strict=True)
        (tmp_path / name).write_text("".join(f">{i} label={label}\n{text}\n" for i, label, text in records))
        return tmp_path / name

    return fasta


@pytest.fixture
def run(capsys):
    def run(*words):
        status = main(words)
        out, err = capsys.readouterr()
        header, *rows = [line.split("\t") for line in out.splitlines()] or [[]]
        rows = [dict(zip(header, row, strict=False)) for row in rows]
        return SimpleNamespace(status=status, out=out, err=err, rows=rows)

    return run
