import numpy as np
import pytest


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
