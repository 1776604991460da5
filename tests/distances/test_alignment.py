"""The alignment metric against its plain reference."""

import pickle

import numpy as np
import pytest
from reference.alignment import distance, mutated, random_sequence, reverse_complement

from ctxtree import SequenceSet
from ctxtree.data.alphabet import Alphabet
from ctxtree.data.kinds import KINDS
from ctxtree.distances.alignment import AlignmentMetric, can_align
from ctxtree.errors import InputError, LimitError, ShortItemError
from ctxtree.tiles.runner import matrix

DNA = Alphabet("dna", KINDS["dna"].symbols)
PROTEIN = Alphabet("protein", KINDS["protein"].symbols)


def distances(X, Y=None, alphabet=DNA):
    measure = pickle.loads(pickle.dumps(AlignmentMetric().measure(None, alphabet, 0)))
    return matrix(measure, alphabet.encode(X), None if Y is None else alphabet.encode(Y), 1)


@pytest.mark.parametrize("alphabet", [DNA, PROTEIN])
def test_against_the_reference(alphabet):
    random = np.random.default_rng(0)
    dna = alphabet is DNA
    letters = "".join(alphabet.known)
    parent = random_sequence(random, letters, 60)
    X = [mutated(random, parent, letters + ("N" if dna else "X"), 0.02 * n)[n % 7 :] for n in range(14)]
    X += [random_sequence(random, letters, n) for n in (1, 2, 9, 40)] + ["A" * 30, "AC" * 12]
    if dna:
        X[::3] = map(reverse_complement, X[::3])
    whole = distances(X, alphabet=alphabet)
    assert whole[::4].tolist() == [[distance(x, y, dna) for y in X] for x in X[::4]]
    assert (distances(X, list(X), alphabet) == whole).all()  # both orders of each pair, and its diagonal
    assert (distances(X, X[:3], alphabet) == whole[:, :3]).all()


@pytest.mark.parametrize("length", [600, 640, 660, 3000])
def test_narrow_and_wide_keys(length):
    gene = random_sequence(np.random.default_rng(1), "ACGT", length)
    other = gene[:100] + "ACGT"[gene[100] == "A"] + gene[101:300] + gene[305:]
    assert distances([gene], [gene, reverse_complement(other)]).tolist() == [[0, 6 / length]]


def test_spellings_and_fragments_are_copies():
    gene = random_sequence(np.random.default_rng(2), "ACGT", 200)
    X = [
        gene,
        gene.lower().replace("t", "u"),
        "--" + gene[:9] + "." + gene[9:],
        gene[:50] + "NRY" + gene[53:],
    ]
    assert not distances([*X, gene[40:120], reverse_complement(gene)]).any()


def test_strangers_are_far():
    random = np.random.default_rng(3)
    gene = random_sequence(random, "ACGT", 300)
    others = [gene[-25:] + random_sequence(random, "ACGT", 275), gene[50:56], "N" * 299 + "A"]
    assert distances([gene], others).min() > 0.4


@pytest.mark.parametrize(
    ("item", "error", "message"),
    [
        ("A" * 10_001, LimitError, "divergence"),
        (SequenceSet(["AC", "GT"]), InputError, "several sequences"),
        ("NN--", ShortItemError, "no position"),
        ("", ShortItemError, "no position"),
    ],
    ids=["long", "several", "ambiguous", "empty"],
)
def test_refusals(item, error, message):
    items = DNA.encode(["ACGT", item])
    with pytest.raises(error, match=message):
        AlignmentMetric().refuse_short(None, items)
    assert can_align(items) == (error is ShortItemError)


def test_text_is_refused():
    with pytest.raises(InputError, match="DNA and proteins"):
        AlignmentMetric().measure(None, Alphabet("chars", ("a",)), 0)
