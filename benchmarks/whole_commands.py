"""Large jobs from files to answer on one thread, start-up included, in turns with their peers."""

from functools import partial

import numpy as np
import peers
from commands import compared
from common import GENOMES, command, fasta

OTHER_STRAINS = "EC_DH1", "HP_Puno120", "KP_NTUH-K2044", "SA_RF122", "VC_O1_Inaba"
N_READS, READ_LENGTH, ERROR_RATE = 1_000_000, 150, 0.01


def genomes(options):
    ours = partial(command, "matrix", str(options.genomes), "--per-file", "--threads", "1", "-o", "d.npy")
    mash = partial(peers.call, "mash", "triangle", "-s", 10_000, *sorted(options.genomes.iterdir()))
    ours()  # compiles
    yield compared("`matrix` of 24 bacterial assemblies", "Mash (`-s 10000`)", ours, mash, repeats=3)


def simulated_reads(folder):
    random = np.random.default_rng(0)
    for name in OTHER_STRAINS:
        genome = np.frombuffer("".join(fasta(folder / f"{name}.fa")[0]).upper().encode(), np.uint8)
        windows = np.lib.stride_tricks.sliding_window_view(genome, READ_LENGTH)
        drawn = windows[random.integers(len(windows), size=N_READS // len(OTHER_STRAINS))]
        is_error = random.random(drawn.shape) < ERROR_RATE
        drawn[is_error] = random.choice(np.frombuffer(b"ACGT", np.uint8), is_error.sum())
        yield from (read.tobytes().decode() for read in drawn)


def reads(options):
    files = [options.genomes / f"{name}.fa" for name in GENOMES]
    command("train", *map(str, files), "--file-labels", "-o", "model")
    records = [(record, file.stem) for file in files for record in fasta(file)[0]]
    peers.kraken(*zip(*records, strict=True))
    peers.written(
        "reads.fa",
        np.random.default_rng(0).permutation(np.array(list(simulated_reads(options.genomes)), object)),
    )
    ours = partial(command, "predict", "model", "reads.fa", "--threads", "1", "-o", "ours.tsv")
    kraken = partial(peers.call, "kraken2", "--db", "db", "--output", "theirs.tsv", "reads.fa")
    ours()  # compiles
    yield compared("`predict` on a million reads of five bacteria", "Kraken 2", ours, kraken, repeats=3)
