"""Which files are read, what they are called, and which of them make one sample."""

from pathlib import Path

import pytest

from ctxtree import InputError, read, read_batches
from ctxtree.io.folders import first_file


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def saved(name, text=">a\nACGT\n"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
        return name

    return saved


def fastq(header):
    return f"@{header}\nACGT\n+\nIIII\n"


@pytest.mark.parametrize(
    "endings",
    [
        "_R1 _R2",
        "_1 _2",
        ".1 .2",
        "-r1 -r2",
        "_F _R",
        "_forward _reverse",
        "_read1 _read2",
        "_1_val_1 _2_val_2",
        "_1P _1U _2P _2U",
        "_R1_paired _R1_unpaired _R2_paired _R2_unpaired",
        "_S3_L001_R1_001 _S3_L001_R2_001 _S3_L002_R1_001 _S3_L002_R2_001",
        "_L001 _L002",
    ],
)
def test_mates_and_lanes_are_one_sample(save, endings):
    for sample in "s_1", "s_2":
        for ending in endings.split():
            save(f"reads/{sample}{ending}.fastq", fastq(sample))
    data = read("reads", per_file=True)
    assert (data.ids, len(data[0].sequences)) == (["s_1", "s_2"], len(endings.split()))
    assert set(read("reads", file_labels=True).labels) == {"s_1", "s_2"}


@pytest.mark.parametrize(
    "headers",
    [
        {"mouse_1": "x", "mouse_2": "y"},
        {"mouse_1": "x", "mouse_2": "x", "mouse_3": "x"},
        {"wt_R1": "x 1:N:0:1", "wt_R2": "y 1:N:0:2"},
        {"worm_L1": "x", "worm_L2": "y"},
    ],
)
def test_numbered_samples_and_replicates_are_no_mates(save, headers):
    names = [save(f"{name}.fq", fastq(header)) for name, header in headers.items()]
    assert read(names, per_file=True).ids == names


def test_a_list_of_paths_stands_for_its_files(save):
    save("run/genomes/a.fna")
    save("run/genomes/b.fna")
    for folder in "", "run/":
        listed = save("run/list.txt", f"{folder}genomes/a.fna\r\n\n{folder}genomes/b.fna\n")
        assert read(listed, per_file=True).ids == ["a.fna", "b.fna"]
    assert len(read(listed, "lines")[0]) == len("run/genomes/a.fna")
    with pytest.raises(InputError, match=r"line 2: .*no file 'c\.fna'"):
        read(save("list.txt", "run/genomes/a.fna\nc.fna\n"))
    assert read(save("note.txt", "See a.fna\nand more.")).sequences == ["See a.fna\nand more."]


@pytest.mark.parametrize(
    "others",
    [
        "protein.faa cds_from_genomic.fna rna.fna genomic.gff genomic.gbff sequence_report.jsonl",
        "G_cds_from_genomic.fna G_rna_from_genomic.fna G_translated_cds.faa",
        "G_genomic.faa G_genomic.ffn G_genomic.gbk",
        "sequence_report.jsonl ../dataset_catalog.json ../assembly_data_report.jsonl",
    ],
)
def test_a_genome_is_read_without_what_is_derived_from_it(save, others):
    save("data/G/G_genomic.fna")
    for name in others.split():
        save(f"data/G/{name}", "##gff-version 3\n" if name.endswith(".gff") else ">b\nMK\n")
    assert read("data", per_file=True).ids == ["G/G_genomic.fna"]


def test_files_of_one_name_are_told_apart(save):
    paths = [save("run/x/out/genome.fa"), save("run/y/out/genome.fa"), save("run/z/other.fa")]
    assert read(paths, file_labels=True).labels == ["x/out/genome", "y/out/genome", "other"]
    assert read(["run/x", "run/y"], per_file=True).ids == ["x/out/genome.fa", "y/out/genome.fa"]


def test_the_file_that_shows_a_folders_format_is_one_that_is_read(tmp_path):
    for name in ("Thumbs.db", ".git/HEAD", "b/y.csv", "a/x.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("text\nab\n")
    assert first_file(str(tmp_path)) == str(tmp_path / "a" / "x.csv")


def test_a_blank_before_a_files_first_label_never_takes_the_folders_name(tmp_path):
    (tmp_path / "march").mkdir()
    (tmp_path / "march" / "a.csv").write_text("text,label\nab,\ncd,\nef,x\n")
    assert read(tmp_path, chunk=2).labels == [None, None, "x"]
    assert [batch.labels for batch in read_batches(tmp_path, batch_symbols=1)] == [None, None, ["x"]]
