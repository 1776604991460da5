"""The headers of reference databases, in the forms that they publish. The taxa are made up."""

import pytest

from ctxtree import read
from ctxtree.data.lineages import ranks_of

PLAIN = "Alba;Bruna;Corva;Corva minor"
PREFIXED = "k__Alba;p__Bruna;g__Corva;s__Corva minor"
NUMBERED = "Alba_2759;Bruna_7711;Corva minor_8049"
SINTAX = "k:Alba,g:Corva sensu stricto 1,s:Corva minor"
UNITE = "Corva_minor|ZZ100000|SH9000000.10FU|refs"
PAIRS = 'Root;rootrank;Alba;domain;"Bruna";phylum;C;class;Sub;subclass;O;order;unclassified_O;'


@pytest.mark.parametrize(
    ("header", "name", "lineage"),
    [
        (f"{UNITE}|{PREFIXED}", UNITE, PREFIXED),
        (f"ZZ100000|{PREFIXED}|SH9000000.10FU", "ZZ100000", PREFIXED),
        (f"NR_100000.1;{PREFIXED}", "NR_100000.1", PREFIXED),
        (f"NR_100000.1;{PLAIN}", "NR_100000.1", PLAIN),
        (f"seq1;{PLAIN};size=3;", "seq1", PLAIN),
        (f"7;{PREFIXED}", "7", PREFIXED),
        (f"0;tax={SINTAX}", "0", SINTAX.replace(",", ";")),
        (f"0;tax={SINTAX};size=2;", "0", SINTAX.replace(",", ";")),
        (f"0;tax={PREFIXED};", "0", PREFIXED),
        (
            f"RS_GCF_1.1~NC_1.1-#2 {PREFIXED} [location=3..1530] [ssu_len=1528]",
            "RS_GCF_1.1~NC_1.1-#2",
            PREFIXED,
        ),
        (f"ZZ100000.1.1500 {PLAIN}", "ZZ100000.1.1500", PLAIN),
        (f"gi|12|ref|ZZ1| {PLAIN}", "gi|12|ref|ZZ1", PLAIN),
        (f"ZZ100000.Corva\t100\t{PLAIN};", "ZZ100000.Corva", PLAIN),
        (f"4 U1.1 Corva minor str. CW {PREFIXED.replace(';', '; ')}; otu_127", "4", PREFIXED),
        (f"4 U1.1 soil; clone 3 {PREFIXED}", "4", PREFIXED),
        (f"S001 uncultured bacterium; L2-13\tLineage={PAIRS}", "S001", "Alba;Bruna;C;O"),
        (f"ZZ1|S001\tRoot;{PLAIN}", "ZZ1|S001", f"Root;{PLAIN}"),
        ("ZZ1.1.1740_U|18S_rRNA|nucleus||Alba|Bruna|Corva|Corva_sp.", "ZZ1.1.1740_U", "Alba;Bruna;Corva"),
        ("ZZ1_U|16S_rRNA|plastid|strain_A/1; x|Alba:plas|Bruna:plas", "ZZ1_U", "Alba:plas;Bruna:plas"),
        (f"ZZ1.1.<1.>690\troot_1;{NUMBERED}", "ZZ1.1.<1.>690", f"root_1;{NUMBERED}"),
        (f"ZZ1.1.<1.>690###root_1;{NUMBERED}", "ZZ1.1.<1.>690", f"root_1;{NUMBERED}"),
        ("ZZ3-10|COI-5P|Korea, South|Alba,Bruna,None,,Corva,None", "ZZ3-10", "Alba;Bruna;NA;NA;Corva"),
        (f"{PLAIN};", "1", PLAIN),
        (f"{NUMBERED};", "1", NUMBERED),
        (f"{PREFIXED};", "1", PREFIXED),
        (f"{PLAIN}(RS_GCF_000019605.1)", "1", PLAIN),
        ("x news/sport", "x", "news;sport"),
    ],
)
def test_headers(write, header, name, lineage):
    data = read(write("a.fa", f">{header}\nACGT\n"), lineage=True)
    assert data.ids == [name]
    assert ranks_of(data.labels)[0] == [tuple(lineage.split(";"))]


def test_an_empty_rank_shifts_no_other(write):
    table = write("taxa.csv", "id,kingdom,phylum,class,genus\na,,P,C,G\nb,K,P,,H\nc,,,,\n")
    data = read(write("a.fa", ">a\nAC\n>b\nAC\n>c\nAC\n"), labels=table, lineage=True)
    assert ranks_of(data.labels[:2])[0] == [("NA", "P", "C", "G"), ("K", "P", "NA", "H")]
    assert data.labels[2] is None


def test_a_rank_that_is_left_out_shifts_no_other():
    assert ranks_of(["k:A,f:B,g:C", "k:A,g:D"])[0] == [("k:A", "f:B", "g:C"), ("k:A", "f:", "g:D")]
    assert ranks_of(["k:A,g:D"], beside=["k:A,f:B,g:C"])[0] == [("k:A", "f:", "g:D")]


def test_species_below_empty_ranks_stay_apart():
    labels = ["k__; p__A; c__; g__B; s__B minor", "k__; p__A; c__; g__C; s__C minor"]
    assert ["; ".join(path) for path in ranks_of(labels)[0]] == labels


@pytest.mark.parametrize("run_of", [" ", "a", ";", "|", " a", "1"])
def test_long_headers_do_not_backtrack(write, run_of):
    path = write("a.fa", f">x kind=a{run_of * 100_000}b;c\nACGT\n")
    assert read(path, label_field="kind").labels
    assert ranks_of(read(path, lineage=True).labels)
