import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from ctxtree import InputError, SequenceSet
from ctxtree.data.alphabet import BREAK, GAP, Special
from ctxtree.data.settling import fit_alphabet

PROTEIN = "ACDEFGHIKLMNPQRSTVWY"


@pytest.mark.parametrize(
    ("X", "kind"),
    [
        (["ACGTN", "acgu"], "dna"),
        (["AC--------GT"], "dna"),
        ([PROTEIN.lower() + "X*"], "protein"),
        (["ACGT ACGT ACGTACGTACGT"], "chars"),
        (["MKVLAA"], "chars"),
        ([b"ACGT"], "bytes"),
        ([["log in", "pay"], []], "tokens"),
        (np.array([[1, 2], [2, 1]]), "tokens"),
    ],
)
def test_auto_chooses(X, kind):
    assert fit_alphabet(X).alphabet.kind == kind


@pytest.mark.parametrize(
    ("sequence", "alphabet", "codes"),
    [
        ("acgU-N*", "dna", [0, 1, 2, 3, GAP, BREAK, GAP]),
        (b"acgU", "dna", [0, 1, 2, 3]),
        (list("ac*"), "dna", [0, 1, GAP]),
        ("Ay.xU*-", "protein", [0, 19, GAP, BREAK, BREAK, GAP, GAP]),
        ("aZ é\N{ROCKET}1", "letters", [0, 25, 26, 26, 26, 26]),
        ("é", "bytes", [195, 169]),
        ("b a\nb", "words", [1, 0, 1]),
        ("ba\N{ROCKET}", "chars", [1, 0, 2]),
        ([(1, 2), "x", 3], "tokens", [2, 1, 0]),
        ("ab", ["b", "a"], [1, 0]),
    ],
)
def test_codes(sequence, alphabet, codes):
    assert fit_alphabet([sequence], alphabet).codes.tolist() == codes


def test_a_learned_alphabet_ends_with_the_unseen_symbol():
    alphabet = fit_alphabet(["ba"], "chars").alphabet
    assert alphabet.symbols == ("a", "b", Special.UNSEEN)
    assert alphabet.encode(["a?\N{ROCKET}"]).codes.tolist() == [0, 2, 2]


@pytest.mark.parametrize(
    "X",
    [
        ("ACG", "TT"),
        np.array(["ACG", "TT"]),
        pd.Series(["ACG", "TT"], index=[7, 3]),
        pd.DataFrame({"sequence": ["ACG", "TT"]}),
        (sequence for sequence in ["ACG", "TT"]),
        [Seq("ACG"), SeqRecord(Seq("TT"))],
    ],
)
def test_containers_give_one_result(X):
    items = fit_alphabet(X)
    assert (items.codes.tolist(), items.lengths.tolist()) == ([0, 1, 2, 3, 3], [3, 2])


def test_taking_items_keeps_sets_whole():
    items = fit_alphabet(["A", SequenceSet(["CC", "G"]), SequenceSet([]), "TT"]).take([3, 2, 1])
    assert items.codes.tolist() == [3, 3, 1, 1, 2]
    assert items.lengths.tolist() == [2, 0, 3]
    assert items.slice(2, 3).sequence_bounds.tolist() == [0, 2, 3]


@pytest.mark.parametrize(
    ("X", "alphabet", "message"),
    [
        ("ACGT", "auto", "single string"),
        ([], "auto", "X is empty"),
        ({"a": "ACGT"}, "auto", "ordered collection"),
        (["ACGT", None], "auto", r"X\[1\] is None"),
        (["ACGT", "AC*T"], "dna", r"X\[1\] has '\*' at position 3"),
        ([SeqRecord(Seq("AC7"), id="gene")], "dna", "record 'gene' has '7' at position 3"),
        ([SequenceSet(["ab", "ac"])], list("ab"), r"sequence 2 of X\[0\] has 'c' at position 2"),
        (["ab"], "ab", "a list of symbols, or a name"),
        (["ab"], list("aba"), "'a' more than once"),
        (["aa"], ["a"], "at least 2"),
        (["ab", ["a"]], "auto", "mix list and str"),
        ([[1.0, np.nan]], "auto", "missing value at position 2"),
        ([[["a"], ["b"]]], "auto", "SequenceSet"),
        ([b"\xff"], "chars", "not UTF-8"),
    ],
)
def test_refusals_name_the_cause(X, alphabet, message):
    with pytest.raises(InputError, match=message):
        fit_alphabet(X, alphabet)
