"""Our parsers of FASTA and FASTQ give what Biopython's do."""

import io

import numpy as np
import pytest
from Bio.SeqIO.FastaIO import SimpleFastaParser
from Bio.SeqIO.QualityIO import FastqGeneralIterator

from ctxtree import InputError
from ctxtree.io.readers.fasta import fasta_pieces, read_fasta
from ctxtree.io.readers.fastq import read_fastq
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Budget, Source

SOURCE = Source("reads", "reads", Budget())


def parsed(reader, text):
    return [(record.id, record.sequence) for record in reader(SOURCE, io.StringIO(text), ReadOptions())]


def test_fasta():
    random = np.random.default_rng(0)
    for n_lines in [*random.integers(12, size=300), 10_000]:
        text = "\n".join(
            [">first", *random.choice([">a", ">b c", "ACGT", "GG", "A C-*", "", " TT "], n_lines)]
        )
        expected = [(title.split()[0], sequence) for title, sequence in SimpleFastaParser(io.StringIO(text))]
        assert parsed(read_fasta, text) == expected
        assert [
            (name, "".join(pieces)) for name, pieces in fasta_pieces(SOURCE, io.StringIO(text))
        ] == expected


def test_fastq_whole_and_damaged():
    random = np.random.default_rng(0)
    whole = ["@a", "AC", "GT", "+a", "@I", "+I", "@b", "", "+", "", "@c", "AC", "+", "@@"]
    n_valid = 0
    for _ in range(1000):
        lines = whole[: random.choice([3, 6, 9, 14])]
        lines[random.integers(1, len(lines))] = random.choice([*whole, "A C"])
        text = "\n".join(lines) + "\n"
        try:
            # An empty last read needs its empty line of qualities, which editors trim.
            entries = list(FastqGeneralIterator(io.StringIO(text + "\n")))
        except ValueError:
            with pytest.raises(InputError, match="not valid FASTQ"):
                parsed(read_fastq, text)
        else:
            n_valid += 1
            assert parsed(read_fastq, text) == [(title, sequence) for title, sequence, _ in entries]
    assert 100 < n_valid < 900
