"""What must not change an answer, and what a model file must not give away."""

import zipfile

import numpy as np
import pytest

from ctxtree import SequenceClassifier, explain, load, save, strongest_contexts
from ctxtree.counting.plain_spelling import plain_with_places, with_other_spellings
from ctxtree.data.settling import fit_alphabet

TOPICS = [
    ["card", "pin", "blocked", "café"],
    ["transfer", "wage", "pending", "quick"],
    ["exchange", "jazz", "über"],
]
FILLERS = ["my", "why", "is", "the", "have", "it's", "please", "of", "very", "bank"]


def questions(count, seed):
    random = np.random.default_rng(seed)
    y = np.arange(count) % 3
    words = ([*random.choice(FILLERS, 4), *random.choice(TOPICS[label], 2)] for label in y)
    return [" ".join(random.permutation(of_one)) for of_one in words], y


@pytest.fixture(scope="module")
def fitted():
    return SequenceClassifier().fit(*questions(240, 0))


@pytest.mark.parametrize(
    "retype",
    [
        str.upper,
        str.title,
        lambda text: text + "?",
        lambda text: text + " ?!\n",
        lambda text: "  " + text.replace(" ", " \t"),
        lambda text: text.replace(" ", "\xa0").replace("'", "’"),
    ],
)
def test_typing_changes_nothing(fitted, retype):
    new = questions(30, 1)[0]
    retyped = [retype(text) for text in new]
    assert np.array_equal(fitted.predict_proba(retyped), fitted.predict_proba(new))
    assert np.array_equal(fitted.typicality(retyped), fitted.typicality(new))
    [why] = explain(fitted, retyped[:1])
    assert len(why.weights) == len(retyped[0])
    assert why.weights.sum() + why.bias == pytest.approx(why.lead, abs=1e-4)


@pytest.mark.parametrize("retype", [str.upper, lambda text: text + "?"])
def test_typing_counts_where_the_labels_follow_it(retype):
    def labelled(count, seed):
        return [
            retype(text) if at % 2 else text for at, text in enumerate(questions(count, seed)[0])
        ], np.arange(count) % 2

    assert SequenceClassifier().fit(*labelled(120, 0)).score(*labelled(60, 1)) == 1


def test_the_plain_spelling_and_its_places():
    items = fit_alphabet(["  Is it  so , Σοφός ?? ", "?", "a.b"], "chars")
    items = items.recoded(with_other_spellings(items.alphabet))
    plain, places = plain_with_places(items)
    assert "".join(plain.alphabet.decode(plain.codes)) == "is it so, σοφόσ " + " " + "a.b "
    assert plain.lengths.tolist() == [16, 1, 4]
    assert places.tolist() == [2, 3, 4, 5, 6, 7, 9, 10, 12, 13, 14, 15, 16, 17, 18, 18, 23, 24, 25, 26, 26]


def spells(path, secret, alphabet):
    """Whether the file has it as text, or as a run of codes in any array."""
    codes = np.array([alphabet.code_of.get(symbol, -9) for symbol in secret])
    with zipfile.ZipFile(path) as archive:
        arrays = [np.load(archive.open(name)).ravel() for name in archive.namelist() if name.endswith(".npy")]
        if secret in archive.read("model.json").decode():
            return True
    runs = (
        np.lib.stride_tricks.sliding_window_view(array, len(codes))
        for array in arrays
        if len(array) >= len(codes)
    )
    return any((windows == codes).all(axis=1).any() for windows in runs)


@pytest.mark.parametrize("recipe", [None, "authors", "authors+chains"])
def test_a_file_spells_no_word_that_occurs_once(recipe, tmp_path):
    X, y = questions(120, 0)
    X[0] += " 48213"
    fitted = SequenceClassifier(recipe=recipe).fit(X, y)
    save(fitted, tmp_path / "model")
    assert not spells(tmp_path / "model", "48213", fitted.alphabet_)
    assert recipe is None or spells(tmp_path / "model", "blocked", fitted.alphabet_)
    assert not any("48213" in entry.context for entry in strongest_contexts(fitted, top=10**5)[0])


def test_a_token_that_occurs_once_is_not_in_the_alphabet():
    X, y = questions(60, 0)
    X[0] += " 48213"
    fitted = SequenceClassifier(alphabet="words").fit(X, y)
    assert "48213" not in fitted.alphabet_.symbols
    assert fitted.score(*questions(30, 1)) == 1


def test_no_token_is_kept_where_each_occurs_once(tmp_path):
    X = [["alpha", "bravo"], ["charlie", "48213"]]
    save(SequenceClassifier().fit(X, ["a", "b"]), tmp_path / "model")
    fitted = load(tmp_path / "model")
    assert fitted.alphabet_.known == ()
    assert fitted.predict_proba(X) == pytest.approx(0.5)


def test_a_note_says_when_references_are_kept(planted, caplog):
    with caplog.at_level("INFO", "ctxtree"):
        SequenceClassifier(recipe="residues").fit(planted.train, planted.train.labels)
        assert "holds its training" not in caplog.text
        SequenceClassifier(recipe="pairs").fit(planted.train, planted.train.labels)
    assert "holds its training sequences" in caplog.text


@pytest.mark.parametrize("recipe", ["characters", "chains", "topics"])
def test_the_contexts_cannot_be_joined_up_into_a_number_or_a_text(recipe):
    X, y = questions(120, 0)
    X[0] = "4929173650284417 " + X[0]

    def contexts(X, y):
        fitted = SequenceClassifier(recipe=recipe).fit(X, y)
        vectors = fitted._predictor.scorer.members[0].scorer.vectors
        return [vectors.name(column) for column in range(vectors.n_columns)]

    stored = contexts(X, y)
    assert not any(symbol.isdigit() for context in stored for symbol in context)
    assert stored == contexts(X[::-1], y[::-1])


def test_a_reference_number_does_not_make_a_question_foreign():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefghijklmnopqrstuvwxyz"), 5)) for _ in range(40)]
    y = np.arange(600) % 8
    topical = (random.choice(words[5 * label :][:5], random.integers(1, 4)) for label in y)
    X = [" ".join([*of_one, *random.choice(FILLERS, random.integers(2, 12))]) for of_one in topical]
    fitted = SequenceClassifier().fit(X[:500], y[:500])
    assert np.mean(fitted.typicality([text + " 48213907" for text in X[500:]]) < 0.05) < 0.5
    assert (
        np.mean(fitted.typicality(["".join(random.permutation(list(text))) for text in X[500:]]) < 0.05) > 0.9
    )
