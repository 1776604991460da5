import math
import pickle
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import ctxtree
from ctxtree import CTW, Dataset, InputError, SequenceSet, SmoothedTree
from ctxtree.data.alphabet import Special

X = ["abracadabra", "cadabra", "abba", "barbara"]
both = pytest.mark.parametrize("kind", [CTW, SmoothedTree])
starts = pytest.mark.parametrize("start", ["skip", "pad"])


def same_predictions(first, second):
    histories = ["", "a", "ab", "abr", "cad", "bba"]
    if first.alphabet_.kind == "dna":
        histories = ["", "A", "AC", "GGT"]
    assert first.alphabet_ == second.alphabet_
    assert first.predict_proba(histories) == pytest.approx(second.predict_proba(histories), rel=1e-9)


@both
def test_padded_probabilities_of_one_length_sum_to_one(kind):
    model = kind(depth=2, alphabet=list("abc"), start="pad").fit(["abcabba"])
    assert np.exp(model.score_samples(list(product("abc", repeat=4)))).sum() == pytest.approx(1)


@both
def test_with_an_end_symbol_all_lengths_sum_to_one(kind):
    model = kind(depth=1, alphabet=list("ab"), start="pad", end=True).fit(["a", "", "b", "", "ab"] * 5)
    every = [word for length in range(13) for word in product("ab", repeat=length)]
    assert np.exp(model.score_samples(every)).sum() == pytest.approx(1, abs=1e-4)


@both
def test_stopping_early_is_unlikely(kind):
    model = kind(depth=2, start="pad", end=True).fit([["open", "pay", "close"]] * 2000)
    whole, cut = model.score_samples([["open", "pay", "close"], ["open", "pay"]])
    assert whole > cut + 3
    assert model.sample(random_state=0) == ["open", "pay", "close"]
    assert model.surprisal(["open", "pay"]).argmax() == 2


@both
@starts
@pytest.mark.parametrize("end", [False, True])
def test_a_sample_has_its_length_and_only_real_symbols(kind, start, end):
    model = kind(depth=3, start=start, end=end).fit(X)
    for length in (0, 1, 2, 3, 200):
        assert len(sample := model.sample(length, random_state=1)) == length
        assert set(sample) <= set("abcdr")
    assert sample == model.sample(200, random_state=1) != model.sample(200, random_state=2)


def test_samples_follow_the_model():
    model = SmoothedTree(depth=1, alphabet=list("abc")).fit(["aabacbbacaab"])
    pairs = Counter(pairwise(model.sample(20_000, random_state=0)))
    rows = np.array([[pairs[x, y] for y in "abc"] for x in "abc"])
    assert rows / rows.sum(axis=1, keepdims=True) == pytest.approx(
        model.predict_proba(list("abc")), abs=0.025
    )


@both
def test_surprisal_lines_up_with_the_users_positions(kind):
    model = kind(depth=2, alphabet="dna", start="skip").fit(["ACGTACGGT"])
    values = model.surprisal("AC-GTNACG")
    assert np.flatnonzero(~np.isnan(values)).tolist() == [3, 4, 8]
    assert np.nansum(values) == pytest.approx(-model.score(["AC-GTNACG"]))
    assert model.bits_per_symbol(["AC-GTNACG"]) == pytest.approx([np.nanmean(values) / math.log(2)])


@both
@pytest.mark.parametrize("end", [False, True])
@pytest.mark.parametrize(("before", "after"), [("ab", "acad"), ("", "b"), ("cadabr", ""), ("", "")])
def test_filling_in_is_bayes_rule(kind, end, before, after):
    model = kind(depth=2, alphabet=list("abcdr"), start="pad", end=end).fit(X)
    joint = np.exp(model.score_samples([before + symbol + after for symbol in "abcdr"]))
    ranked = model.fill_in(before, after)
    assert dict(ranked) == pytest.approx(dict(zip("abcdr", joint / joint.sum(), strict=True)))
    assert ranked == sorted(ranked, key=lambda pair: -pair[1])


@both
@starts
def test_pieces_equal_one_fit_as_the_alphabet_grows(kind, start):
    model = kind(depth=2, start=start, end=True)
    for text in X[::-1]:
        model.partial_fit([text]).predict_proba(["a"])
    same_predictions(model, clone(model).fit(X))


@given(st.text("ACGT-N", max_size=30), st.lists(st.integers(0, 30)), st.sampled_from(["skip", "pad"]))
def test_a_stream_can_be_cut_anywhere(text, cuts, start):
    text = "ACGT" + text
    model = CTW(depth=3, alphabet="dna", start=start, epsilon=0.8)
    for first, stop in pairwise([0, *sorted(cuts), None]):
        model.partial_fit([text[first:stop]], continued=True)
    assert model.log_evidence_ == pytest.approx(clone(model).fit([text]).log_evidence_)


@both
def test_a_refused_piece_loses_nothing(kind):
    model = kind(depth=2, alphabet=list("abcdr")).fit(X)
    with pytest.raises(InputError, match=r"X\[1\] has 'z' at position 2"):
        model.partial_fit(["abba", "az"])
    same_predictions(model, clone(model).fit(X))


@both
def test_weights_are_copies(kind):
    weighted = kind(depth=2).fit(X, sample_weight=[3, 1, 0, 2])
    same_predictions(weighted, kind(depth=2).fit([X[0]] * 3 + [X[1]] + [X[3]] * 2))


@pytest.mark.parametrize("weights", [[1, 2], [1, -1, 1, 1], [1, np.nan, 1, 1], [0] * 4, list("abcd")])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="sample_weight"):
        CTW().fit(X, sample_weight=weights)


@both
@starts
@pytest.mark.parametrize("form", [str, list, str.encode])
def test_pairs_equal_the_sequence_they_come_from(kind, start, form):
    text = form(X[0])
    places = range(2 if start == "skip" else 0, len(text))
    model = kind(depth=2, start=start).fit_pairs([text[:at] for at in places], [text[at] for at in places])
    assert model.score([text]) == pytest.approx(clone(model).fit([text]).score([text]))


@both
def test_copies_keep_their_predictions(kind, tmp_path):
    model = kind(end=True, depth=3, start="pad").fit(X).partial_fit(["drab"], sample_weight=[0.5])
    ctxtree.save(model, tmp_path / "model")
    for copy in (ctxtree.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        same_predictions(model, copy)
        assert str(copy.tree_) == str(model.tree_)
        same_predictions(
            copy.partial_fit(["zebra"]), pickle.loads(pickle.dumps(model)).partial_fit(["zebra"])
        )


@both
def test_changing_a_setting_leaves_a_fit_alone(kind):
    changed = {"epsilon": 0.9} if kind is CTW else {"discount": 0.1}
    same_predictions(kind(depth=2).fit(X).set_params(depth=1, start="skip", **changed), kind(depth=2).fit(X))


@both
def test_depth_is_found_by_default_and_by_grid_search(kind):
    texts = ["aab" * 30] * 4
    assert kind(start="skip").fit(texts).depth_ in (2, 3)
    assert GridSearchCV(kind(start="pad"), {"depth": [0, 2]}, cv=2).fit(texts).best_params_ == {"depth": 2}


def test_a_large_vocabulary_is_scored_without_whole_distributions():
    words = np.random.default_rng(0).permutation(100_000).tolist()
    model = SmoothedTree(depth=2, discount=0.5).fit([words])
    assert model.bits_per_symbol([words])[0] < 1
    assert model.fill_in(words[:5], words[6:9])[0][0] == words[5]
    assert model.alphabet_.symbols[-1] is Special.UNSEEN


@both
def test_bad_input_is_named(kind, caplog):
    model = kind(depth=3, start="skip")
    with pytest.raises(NotFittedError):
        model.score(X)
    with pytest.raises(InputError, match=r"X\[0\].*no position to count"):
        model.fit(["ab"])
    model.fit([*X, "ab"])
    assert "X[4] has no position to count" in caplog.text
    for call, message in [
        (lambda: model.score(Dataset(["long", "tiny"], ["abra", "ab"])), "record 'tiny' has no position"),
        (lambda: model.predict_proba("abra"), "single string"),
        (lambda: model.predict_proba([SequenceSet(["a", "b"])]), "must be one sequence"),
        (lambda: model.sample(), "give a length"),
        (lambda: model.fit_pairs(["abc", "a"], "ab"), r"contexts\[1\] is shorter than the depth"),
        (lambda: model.fit_pairs(["abc"], "ab"), "1 contexts but 2 symbols"),
        (lambda: model.fit_pairs(["abc"], ["ab"]), "not one symbol"),
        (lambda: kind(depth=-1).fit(X), "depth must be"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
