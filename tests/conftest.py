from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from ctxtree import Dataset, SequenceClassifier, SmoothedTree
from ctxtree.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes, exactly, under a name."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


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


@pytest.fixture(scope="session")
def families():
    """Makes DNA from a few Markov chains: the sequences, and the chain of each."""

    def make(count, n_families=3, length=60, seed=0):
        random = np.random.default_rng(seed)
        chains = np.random.default_rng(7).dirichlet(np.full(4, 0.5), (n_families, 4)).cumsum(axis=2)
        family = np.arange(count) % n_families
        codes = np.zeros((count, 2 * length), int)
        for at in range(1, 2 * length):
            codes[:, at] = (random.random((count, 1)) > chains[family, codes[:, at - 1], :3]).sum(axis=1)
        lengths = random.integers(length, 2 * length, count)
        letters = np.array(list("ACGT"))[codes]
        return ["".join(row[:n]) for row, n in zip(letters, lengths, strict=True)], family

    return make


@pytest.fixture
def write_fasta(tmp_path):
    def write(name, sequences, prefix="s"):
        path = tmp_path / name
        path.write_text("".join(f">{prefix}{i} half={i % 2}\n{s}\n" for i, s in enumerate(sequences)))
        return path

    return write


@pytest.fixture
def run(capsys):
    """Runs a command in this process. `rows` are its lines as lists, and `records` the same by column."""

    def run(*words):
        status = main(words)
        out, err = capsys.readouterr()
        rows = [line.split("\t") for line in out.splitlines()]
        records = [dict(zip(rows[0], row, strict=False)) for row in rows[1:]]
        return SimpleNamespace(status=status, out=out, err=err, rows=rows, records=records)

    return run
