from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import vectors as reference
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from ctxtree import ContextVectorizer, load, save
from ctxtree.data.settling import fit_alphabet
from ctxtree.features.finding import CellFinder
from ctxtree.features.parts import VALUES, Part, Reader
from ctxtree.features.patterns import patterns_of
from ctxtree.features.products import inner_products
from ctxtree.features.vectors import Vectors
from ctxtree.features.vocabulary import Vocabulary
from ctxtree.features.weights import DenseWeights, WeightTree

dna = st.text("ACGTN", max_size=30).map(lambda text: "A" + text)
collections = st.lists(dna, min_size=1, max_size=5)
# Ten lags are too many for a direct table, and so are hashed.
lags = st.sets(st.integers(1, 12), max_size=4).map(sorted).map(tuple) | st.just(tuple(range(1, 11)))
settings = st.fixed_dictionaries(
    {
        "contexts": st.lists(lags, min_size=1, max_size=3, unique=True).map(tuple),
        "values": st.sampled_from(VALUES),
        "idf": st.sampled_from([0, 1, -1]),
        "norm": st.sampled_from(["none", "unit"]),
        "both_strands": st.booleans(),
    }
).map(lambda setting: setting | {"context_weights": (0.5, 0.1, 2.0)[: len(setting["contexts"])]})


def fitted(train, setting):
    items = fit_alphabet(train, "dna")
    return items, Vectors.of([Part(**setting)], items, 10**6, 1)


@given(collections, collections, settings, st.sampled_from(["pad", "skip"]))
def test_vectors_match_the_reference(train, new, setting, start):
    items, vectors = fitted(train, setting := setting | {"start": start})
    found = vectors.whole_matrix(items.alphabet.encode(new), 1) @ vectors.whole_matrix(items, 1).T
    expected = reference.products(*(reference.vectors(train, X, **setting) for X in (new, train)))
    assert found.toarray() == pytest.approx(np.array(expected), rel=1e-5)


@given(collections, collections, settings, st.sampled_from([1, 3]))
def test_scores_and_explanations_match_the_reference(train, new, setting, n_outputs):
    items, vectors = fitted(train, setting)
    duals = np.random.default_rng(0).normal(size=(len(train), n_outputs))
    tree = WeightTree(vectors, DenseWeights.of(vectors.whole_matrix(items, 1).T @ duals), np.ones(n_outputs))
    rows, columns = (reference.vectors(train, X, **setting) for X in (new, train))
    scores = tree.scores(encoded := items.alphabet.encode(new))
    assert scores == pytest.approx(
        np.array(reference.products(rows, columns)) @ duals + 1, rel=1e-4, abs=1e-4
    )

    expected = np.zeros(len(new[0]))
    found = list(reference.occurrences(new[0], setting["contexts"], both_strands=setting["both_strands"]))
    counts = Counter(cell for cell, _ in found)
    for cell, positions in found:
        weight = duals[:, 0] @ [vector.get(cell, 0) for vector in columns]
        expected[positions] += weight * rows[0].get(cell, 0) / counts[cell] / len(positions)
    weights, bias = tree.contributions(encoded.slice(0, 1), np.eye(n_outputs)[0])
    assert weights == pytest.approx(expected, rel=1e-4, abs=1e-4)
    assert bias == 1


def test_contexts_that_share_a_start_list_its_cells_once():
    vectorizer = ContextVectorizer(lags=[[1, 2], [1, 3]], shorter=True, start="skip").fit(["ACGTTGCA"])
    names = vectorizer.get_feature_names_out().tolist()
    assert len(names) == len(set(names))


def test_dense_vectors_are_the_sparse_ones():
    items = fit_alphabet(["ACGTTGCA", "A", "GGNGGT"], "dna")
    vectors = Vectors.of([Part(((1,),), idf=1), Part(((1, 3),), start="skip")], items, 10**6, 1)
    assert np.array_equal(vectors.dense_matrix(items), vectors.matrix(items).toarray())


def test_cells_are_found_across_blocks_and_growing_tables(monkeypatch):
    monkeypatch.setattr("ctxtree.features.finding._MOST_AT_ONCE", 7)
    monkeypatch.setattr("ctxtree.features.finding._STRETCH", 100)
    random = np.random.default_rng(0)
    X = ["".join(random.choice(list("ACGT"), 40, p=[0.7, 0.1, 0.1, 0.1])) for _ in range(60)]
    part = Part(((1, 2), tuple(range(1, 11))), start="skip")  # a direct pattern and a hashed one
    items = fit_alphabet(X, "dna")
    reader = Reader(part, items.alphabet)
    finder = CellFinder(patterns_of(reader))
    for first in range(0, 60, 20):
        finder.add(reader.stream(items.slice(first, first + 20)))
    cells = Vocabulary(reader, *finder.found(), 60)
    words = ({text[at : at + size] for size in (3, 11) for at in range(41 - size)} for text in X)
    holders = Counter(word for of_item in words for word in of_item)
    assert sorted(zip(map(cells.name, range(len(cells))), cells.n_holders, strict=True)) == sorted(
        holders.items()
    )


def test_inner_products(monkeypatch):
    monkeypatch.setattr("ctxtree.features.products._DENSE_COLUMNS", 16)
    monkeypatch.setattr("ctxtree.features.products._BLOCK_ENTRIES", 50)
    random = np.random.default_rng(0)
    dense = (random.normal(size=(60, 900)) * (random.random((60, 900)) < random.random(900) ** 5)).astype(
        "f4"
    )
    assert inner_products(sparse.csr_array(dense)) == pytest.approx(dense @ dense.T, abs=1e-4)


def test_packed_weights_are_close():
    weights = np.random.default_rng(0).normal(size=(50_000, 50))
    packed = DenseWeights.of(weights)
    assert packed.table.dtype == np.int8
    assert np.abs(packed.combined(np.eye(50)[3], np.arange(50_000)) - weights[:, 3]).max() < 0.025


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"depth": 2}, CountVectorizer(analyzer="char", ngram_range=(3, 3), lowercase=False)),
        (
            {"depth": 1, "words": True},
            CountVectorizer(token_pattern=r"\S+", ngram_range=(2, 2), lowercase=False),
        ),
        (
            {
                "depth": 0,
                "words": True,
                "groups": "casefold",
                "values": "logs",
                "idf": True,
                "normalize": True,
            },
            TfidfVectorizer(token_pattern=r"\S+", sublinear_tf=True),
        ),
    ],
)
def test_it_agrees_with_scikit_learn(ours, theirs):
    X = ["The cat and the hat", "naïve cat, the cat and 猫", "and and and"]
    vectorizer = ContextVectorizer(start="skip", **ours)
    found, names = vectorizer.fit_transform(X).toarray(), vectorizer.get_feature_names_out()
    assert found[:, names.argsort()] == pytest.approx(theirs.fit_transform(X).toarray())
    assert sorted(names) == list(theirs.get_feature_names_out())


def test_it_serves_a_pipeline_and_is_saved(planted, tmp_path):
    vectorizer = ContextVectorizer(depth=2, groups="murphy10", region=(2, None), max_features=300)
    model = make_pipeline(vectorizer, LogisticRegression()).fit(planted.train, planted.train.labels)
    assert model.score(planted.test, planted.test.labels) == 1
    save(vectorizer, tmp_path / "model")
    assert (load(tmp_path / "model").transform(planted.test) != vectorizer.transform(planted.test)).nnz == 0
    assert len(set(vectorizer.get_feature_names_out())) == 300
