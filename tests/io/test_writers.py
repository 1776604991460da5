"""What is written is read back unchanged by other tools, and users' text stays text."""

import csv
import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
import skbio
from Bio import Phylo
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from ctxtree import InputError
from ctxtree.cluster.joining import Branches
from ctxtree.io.formulas import guarded, unguarded
from ctxtree.io.writing.escaping import printable
from ctxtree.io.writing.matrices import write_matrix
from ctxtree.io.writing.newick import newick_text
from ctxtree.io.writing.tables import tsv_line, write_table

IDS = [
    "plain",
    "a_b",
    "two words",
    "it's",
    "x:1,(y);",
    "[bold]",
    "007",
    "中文",
    "a#2",
    "sp|P1|LONGER_THAN_TEN",
]
DISTANCES = squareform(pdist(np.random.default_rng(0).random((len(IDS), 3))))


def newick(linkage, ids):
    return newick_text(*Branches.of_linkage(np.reshape(linkage, (-1, 4))), ids)


def test_newick_gives_back_names_and_merge_heights():
    linkage = hierarchy.linkage(squareform(DISTANCES), "ward")
    heights = squareform(hierarchy.cophenet(linkage))
    text = newick(linkage, IDS)
    paths = skbio.TreeNode.read(io.StringIO(text)).tip_tip_distances().filter(IDS)
    np.testing.assert_allclose(paths.data, heights, rtol=1e-14)
    tree = Phylo.read(io.StringIO(text), "newick")
    leaves = {leaf.name: leaf for leaf in tree.get_terminals()}
    assert set(leaves) == set(IDS)
    np.testing.assert_allclose([tree.distance(leaves[IDS[0]], leaves[name]) for name in IDS], heights[0])


def test_newick_of_a_very_deep_tree_and_of_one_leaf():
    n = 3000
    comb = [[0, 1, 1, 2]] + [[n + at - 1, at + 1, at + 1, at + 2] for at in range(1, n - 1)]
    assert newick(comb, [f"s{at}" for at in range(n)]).startswith("(" * (n - 1) + "s0:0.5,s1:0.5)")
    assert newick([], ["only"]) == "only;\n"


def test_matrices_come_back_with_every_digit(tmp_path):
    for suffix in ("tsv", "tsv.gz", "npy", "json"):
        write_matrix(DISTANCES, IDS, tmp_path / f"m.{suffix}")
    back = skbio.DistanceMatrix.read(str(tmp_path / "m.tsv"), format="lsmat", verify=False)
    assert back == skbio.DistanceMatrix(DISTANCES, IDS)
    frame = pd.read_csv(tmp_path / "m.tsv.gz", sep="\t", index_col=0, dtype=str)
    assert list(frame.columns) == list(frame.index) == IDS
    assert (frame.to_numpy().astype(float) == DISTANCES).all()
    assert (np.load(tmp_path / "m.npy") == DISTANCES).all()
    assert json.loads((tmp_path / "m.json").read_bytes()) == {"ids": IDS, "matrix": DISTANCES.tolist()}


def test_phylip_names_have_no_spaces_and_stay_distinct(tmp_path, caplog):
    names = ["a b", "a_b", *IDS[3:], "c"]
    write_matrix(DISTANCES, names, tmp_path / "m.phy")
    back = skbio.DistanceMatrix.read(str(tmp_path / "m.phy"), format="phylip_dm")
    assert back == skbio.DistanceMatrix(DISTANCES, ["a_b#2", *names[1:]])
    assert "a_b#2" in caplog.text


def test_missing_and_infinite_values(capsys):
    matrix = np.array([[np.nan, np.inf], [-np.inf, 0.0]])
    write_matrix(matrix, ["nan", "b"])
    assert capsys.readouterr().out == "\tnan\tb\nnan\tNA\tinf\nb\t-inf\t0.0\n"
    write_matrix(matrix, ["a", "b"], as_json=True)
    assert json.loads(capsys.readouterr().out)["matrix"] == [[None, "inf"], ["-inf", 0]]


def test_the_suffix_of_another_form_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"ends in \.tsv"):
        write_matrix(DISTANCES, IDS, tmp_path / "m.xls")


def test_tables_as_tsv_and_json(tmp_path):
    rows = [("=A1", np.int64(1), np.float64(0.1)), ("-1", None, np.nan), ("é", 2, -np.inf)]
    write_table(["id", "n", "x"], rows, tmp_path / "t.tsv.gz")
    expected = "id\tn\tx\n'=A1\t1\t0.1\n-1\tNA\tNA\né\t2\t-inf\n"
    assert gzip.decompress((tmp_path / "t.tsv.gz").read_bytes()).decode() == expected
    write_table(["id", "n", "x"], rows, tmp_path / "t.json", as_json=True)
    assert json.loads((tmp_path / "t.json").read_bytes()) == [
        {"id": "=A1", "n": 1, "x": 0.1},
        {"id": "-1", "n": None, "x": None},
        {"id": "é", "n": 2, "x": "-inf"},
    ]


@given(st.lists(st.text("a1=+-@'\" \t\n\r."), min_size=2))
def test_any_cells_come_back_and_none_is_a_formula(cells):
    [back] = csv.reader(io.StringIO(tsv_line(cells), newline=""), delimiter="\t")
    assert list(map(unguarded, back)) == cells
    assert not any(cell.lstrip().startswith(("=", "@", "+a", "-a")) for cell in back)


def test_signed_numbers_and_lone_signs_are_left_alone():
    plain = ["-1", "+1", "-0.5", "-1e-3", "+", "-", "a=b"]
    assert list(map(guarded, plain)) == plain
    assert guarded("-1+A1") == "'-1+A1"


def test_control_characters_do_not_reach_a_terminal():
    assert printable("a\x1b[2J\tb\n") == "a\\x1b[2J\tb\n"
