import numpy as np
import pytest

from ctxtree.cluster import descriptions
from ctxtree.cluster.descriptions import beginning_of, favoured_words


def words_of(texts, labels):
    found, _ = favoured_words(texts, np.array(labels), sorted(set(labels)))
    return [[word.text for word in words] for words in found.values()]


def written(subjects, filler, separator=" "):
    """Ten texts on each subject: its words among those that all use."""
    rng = np.random.default_rng(0)
    texts = [
        separator.join(rng.permutation([*subject, *rng.choice(filler, 12)]))
        for subject in subjects
        for _ in range(10)
    ]
    return texts, np.repeat(range(len(subjects)), 10).tolist()


@pytest.mark.parametrize(
    "subjects",
    [
        [["government", "Blair"], ["governing", "don't"]],
        [["सरकार", "चुनाव"], ["क्रिकेट", "खिलाड़ी"]],
        [["правительство", "выборы"], ["حكومة", "정부가"]],
    ],
)
def test_words_are_whole_in_any_script(subjects):
    found = words_of(*written(subjects, ["the", "of,", "(and)", "a.", "to"]))
    assert [set(words[:2]) for words in found] == list(map(set, subjects))


def test_without_spaces_pairs_grow_into_runs_and_none_is_given_twice():
    subjects = [["巴基斯坦", "总统"], ["演唱会", "コンサート"]]
    found = words_of(*written(subjects, list("的一是在不了有和人这中大为上个"), ""))
    assert [set(words[:2]) for words in found] == list(map(set, subjects))
    assert not {"巴基", "基斯", "斯坦", "演唱", "唱会"} & {*found[0], *found[1]}


def test_an_author_gets_habits_and_not_the_names_of_one_book():
    books = ["whilst " * 5 + "Emma " * 90, "whilst " * 5 + "Anne " * 90, "while " * 95, "while " * 95]
    assert words_of(books, [0, 0, 1, 1]) == [["whilst"], ["while"]]


def test_cases_are_one_word_in_its_commonest_spelling_and_numbers_are_none():
    texts = ["NATO 2004 x", "NATO 2004 x", "Nato 2004 x", "y z x", "nato z x"]
    found, most = favoured_words(texts, np.array([0, 0, 0, 1, 1]), [0])
    assert (found, most) == ({0: [("NATO", 1, 0.5)]}, None)


def test_a_long_text_is_not_cut_within_a_word(monkeypatch):
    monkeypatch.setattr(descriptions, "_MOST_CHARACTERS", 100)
    monkeypatch.setattr(descriptions, "_FEWEST_CHARACTERS", 25)
    texts = ["government " * 9] * 2 + ["football " * 9] * 2
    assert words_of(texts, [0, 0, 1, 1]) == [["government"], ["football"]]
    assert beginning_of("没有空格的句子", 4) == "没有空格"


@pytest.mark.parametrize("texts", [["", "?!", "--"], ["Novak", "Smith", "Rossi"]])
def test_texts_without_several_words_get_none(texts):
    assert words_of(texts, [0, 0, 1]) == []
