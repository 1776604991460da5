"""What the benchmarks share: timing beside a peer, and the public data sets."""

import gzip
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from Bio import SeqIO

COMMAND = [sys.executable, "-m", "ctxtree"]
GENOMES = "EC_MG1655-K12", "HP_G27", "KP_MGH78578", "SA_COL", "VC_O395"
UNLABELLED_HEADINGS = "Data and measure | ctxtree | Peer | Gap | Time: ours; the peer's"
SCOREBOARD_HEADINGS = (
    "Data and measure | ctxtree | Peer | Gap | Training: ours; the peer's | Million symbols a second"
)


def timed(function):
    """Its result, and the wall time in seconds."""
    start = time.perf_counter()
    result = function()
    return result, time.perf_counter() - start


def median_times(*functions, repeats=5):
    """Median wall time of each. They take turns, so that a noisy spell hits all of them."""
    rounds = [[timed(function)[1] for function in functions] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def duration(seconds):
    """With two figures, which is all that a noisy machine supports."""
    value, unit = (1000 * seconds, "ms") if seconds < 0.01 else (seconds, "s")
    return f"{value:.0f} {unit}" if value >= 9.95 else f"{value:#.2g} {unit}"


def listed(values, form=".3f"):
    return "; ".join(format(value, form) for value in values)


def peak_gb(usage=None):
    """The most memory that a process has held; by default, this one."""
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def command(*words):
    """Run ctxtree in a new process. Its wall time in seconds, and its peak memory in GB."""
    start, process = time.perf_counter(), subprocess.Popen([*COMMAND, *words, "-q"])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return time.perf_counter() - start, peak_gb(usage)


def fasta(path, field=None):
    """Sequences, and the value of `field=` in each header (or each id)."""
    with open(path) as file:
        records = list(SeqIO.parse(file, "fasta"))
    labels = [r.description.split(f"{field}=")[1].split()[0] if field else r.id for r in records]
    return [str(record.seq) for record in records], labels


def add_data_options(parser):
    def path(text):
        return Path(text).resolve()

    parser.add_argument("--data", type=path, required=True, help="the folder of public data sets")
    parser.add_argument("--genomes", type=path, help="the 24 assemblies; by default DATA/genomes/assemblies")
    parser.add_argument("--uniprot", type=path, help="the proteins to search; by default DATA/uniprot/search")
    parser.add_argument("--quick", action="store_true", help="train the scoreboard on samples of the data")


def with_folders(options):
    options.genomes = options.genomes or options.data / "genomes" / "assemblies"
    options.uniprot = options.uniprot or options.data / "uniprot" / "search"
    return options


def as_table(headings, rows):
    lines = [re.sub(" +", " ", f"| {' | '.join(row)} |") for row in rows]
    return "\n".join([f"| {headings} |", "|---" * (headings.count("|") + 1) + "|", *lines]) + "\n"


def news(data, part, n_authors=50):
    """Texts and authors of the "train" or "test" part of C50, or of C10."""
    with gzip.open(data / "c50" / f"{part}.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    if n_authors == 10:
        authors = (data / "c50" / "c10_authors.txt").read_text().split()
        rows = [row for row in rows if row["label"] in authors]
    return [row["text"] for row in rows], [row["label"] for row in rows]
