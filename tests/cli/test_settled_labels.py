"""Labels that are missing, may be missing, are spelled in several ways, or have two readings."""

import pickle

import numpy as np
import pytest

from ctxtree import SequenceClassifier, evaluate, load, read
from ctxtree.errors import InputError
from ctxtree.evaluation.outcomes import Evaluation

QUICK = ("--method", "generative", "--depth", 2, "--threads", 1)


@pytest.fixture
def table(write, dialect):
    """A CSV with a row for each label. Even rows are of one source, and odd ones of another."""

    def table(labels, name="a.csv"):
        rows = (f"{dialect(at % 2, 300, at)},{label}\n" for at, label in enumerate(labels))
        return write(name, "text,label\n" + "".join(rows))

    return table


@pytest.fixture
def train(run, tmp_path):
    """Gives the classes, or the refusal."""

    def train(*words):
        done = run("train", *words, *QUICK, "-o", tmp_path / "model")
        return " ".join(done.err.split()) if done.status else load(tmp_path / "model").classes_.tolist()

    return train


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Spam spam spam SPAM ham", "spam spam spam spam ham"),
        ("1.0 1.0 1 0 0.00", "1 1 1 0 0"),
        (">50K >50K. <=50K", ">50K >50K <=50K"),
        ("A a 1.1 1.10 01 1 AA Aa aa A a A a A a", "A a 1.1 1.10 01 1 AA Aa aa A a A a A a"),
    ],
)
def test_spellings(table, written, meant):
    assert read(table(written.split())).labels == meant.split()


def test_spellings_and_errors_among_several_labels(table):
    data = read(table(["joy|Fear", "fear", "fear|joy", "#DIV/0!", ""]), label_separator="|")
    assert data.labels == [{"joy", "fear"}, {"fear"}, {"joy", "fear"}, None, set()]


def test_unlabelled_rows_are_left_out(table, train, run):
    path = table(["x", "y"] * 4 + ["", "#REF!", "#N/A", "Err:502"])
    assert train(path) == ["x", "y"]
    done = run("evaluate", path, *QUICK)
    assert done.rows[1] == ["n", "8"]
    assert "Left out 4 of 12" in done.err
    assert "average_precision is that of the class 'y'" in done.err


def test_a_blank_does_not_take_the_name_of_its_folder(table, tmp_path):
    table(["", "x", "", "y"], "data/part/a.csv")
    assert read(tmp_path / "data").labels == [None, "x", None, "y"]


@pytest.mark.parametrize("word", ["NA", "null", "None", "n/a", "NaN"])
def test_a_word_for_missing_is_refused(table, train, word):
    refusal = train(table(["x", "y"] * 4 + [word] * 2))
    assert f"--missing {word}" in refusal
    assert "--missing ''" in refusal


def test_either_reading_of_na_can_be_had(table, train, run, tmp_path):
    path = table(["x", "y"] * 4 + ["NA"] * 2)
    assert run("cluster", path, "--threads", 1).status == 0
    assert train(path, "--missing", "NA") == ["x", "y"]
    assert run("evaluate", tmp_path / "model", path).rows[1] == ["n", "8"]
    assert train(path, "--missing", "") == ["NA", "x", "y"]
    assert run("evaluate", tmp_path / "model", path).rows[1] == ["n", "10"]


@pytest.mark.parametrize(
    ("labels", "settings", "way_out"),
    [
        (["x", "NA"] * 3, {}, "missing=''"),
        (["x|y", "NA"] * 3, {"label_separator": "|"}, "missing=''"),
        ([at / 7 for at in range(30)], {}, "SequenceRegressor"),
        (["x", "y", "x|y"] * 2, {}, "label_separator"),
        (["x", "y", "x|short", "y|short"] * 2, {}, "label_separator"),
    ],
)
def test_python_refuses_too(table, labels, settings, way_out):
    data = pickle.loads(pickle.dumps(read(table(labels), **settings)))
    with pytest.raises(InputError, match=way_out):
        SequenceClassifier().fit(data, data.labels)
    with pytest.raises(InputError, match=way_out):
        evaluate(SequenceClassifier(), data)


def test_a_folder_named_na_is_a_class(write, dialect, train, tmp_path):
    for at in range(6):
        write(f"genes/{['HA', 'NA'][at % 2]}/{at}.txt", dialect(at % 2, 300, at))
    assert train(tmp_path / "genes") == ["HA", "NA"]


def test_a_test_is_spelled_as_the_model_is(table, train, run, tmp_path):
    assert train(table(["spam", "1"] * 4)) == ["1", "spam"]
    test = table(["Spam", "1.0", "Spam", ""], "test.csv")
    for words in ([tmp_path / "model", test], [tmp_path / "a.csv", "--test", test, *QUICK]):
        assert run("evaluate", *words).rows[1:3] == [["n", "3"], ["accuracy", "1.0"]]
    assert "--missing" in run("evaluate", tmp_path / "model", table(["spam", "NA"], "na.csv")).err


def test_a_test_is_read_as_in_training(write, dialect, train, run, tmp_path):
    rows = (f"nothing of note,{dialect(at % 2, 300, at)},{'xy'[at % 2]}\n" for at in range(8))
    path = write("a.csv", "text,message,kind\n" + "".join(rows))
    assert train(path, "--text-column", "message", "--label-field", "kind") == ["x", "y"]
    assert run("evaluate", tmp_path / "model", path).rows[2] == ["accuracy", "1.0"]


def test_measurements_are_not_classes(table, train, run, tmp_path):
    path = table([f"{at / 7:.2f}" for at in range(12)] + ["NA"])
    assert "--regress" in train(path)
    assert len(train(path, "--label-separator", "none", "--missing", "NA")) == 12
    assert run("train", path, "--regress", "--threads", 1, "-o", tmp_path / "model").status == 0
    with pytest.raises(InputError, match="as strings"):
        SequenceClassifier().fit(["ACGT"] * 30, np.arange(30))


def with_headers(write, headers):
    return write("a.fa", "".join(f">s{at} {header}\nACGT\n" for at, header in enumerate(headers)))


@pytest.mark.parametrize(
    ("field", "values", "labels"),
    [
        ("species", ["Homo sapiens", "Homo erectus"], None),
        ("kind", ["Homo sapiens", "Homo erectus"], None),
        ("organism", ["Human herpesvirus 1", "Human herpesvirus 2"] * 4, None),
        ("place", ["cell wall", "outer membrane"] * 2, None),
        (
            "species",
            [f"Homo {name} clone {at}" for at in range(4) for name in ("sapiens", "erectus")],
            ["Homo sapiens", "Homo erectus"] * 4,
        ),
        ("label", ["1 some description", "1 another", "0 more"], ["1", "1", "0"]),
        ("label", [f"{name} seen on day {at}" for at in range(4) for name in "xy"], ["x", "y"] * 4),
        ("label", ["x Homo sapiens", "y Homo sapiens", "x Mus", "y Mus"] * 3, ["x", "y"] * 6),
    ],
)
def test_where_a_last_field_ends(write, field, values, labels):
    path = with_headers(write, [f"{field}={value}" for value in values])
    assert read(path, label_field=field).labels == (labels or values)


def test_a_last_field_with_two_readings_is_refused(write, train):
    path = with_headers(write, ["place=cell wall", "place=cell membrane", "place=nucleus"] * 3)
    assert "--label-pattern 'place=(.+)'" in train(path, "--label-field", "place")


def test_files_of_one_name_stay_apart(write):
    paths = [write(f"{folder}/genome.fa", ">contig\nACGT\n") for folder in "xy"]
    assert read(paths, file_labels=True).labels == ["x/genome", "y/genome"]
    assert read(paths, labels=write("t.csv", "x/genome.fa,a\ny/genome.fa,b\n")).labels == ["a", "b"]
    with pytest.raises(InputError, match="fits both"):
        read(paths, labels={"genome.fa": "a"})


def test_average_precision_is_that_of_the_positive_class():
    scores = np.array([0.9, 0.8, 0.3, 0.2, 0.1])
    probabilities = np.column_stack([scores, 1 - scores])
    truth = np.array([1, 0, 1, 1, 1])
    result = Evaluation(list("abcde"), ["enhancer", "non-enhancer"], truth, probabilities, truth * 0, "")
    assert result.metrics["average_precision"] == 0.5


@pytest.mark.parametrize("method", ["svm", "generative"])
def test_strands_are_tested_when_a_method_is_named(families, method):
    sequences, family = families(80, 2)
    other_strands = [text[::-1].translate(str.maketrans("ACGT", "TGCA")) for text in sequences]
    classifier = SequenceClassifier(method=method, n_jobs=1)
    assert classifier.fit(sequences, family).score(other_strands, family) > 0.95
    one_source = [text for text, number in zip(sequences, family, strict=True) if number]
    opposite = [text for text, number in zip(other_strands, family, strict=True) if number]
    assert not classifier.fit(one_source[:20] + opposite[20:], np.repeat([0, 1], 20)).both_strands_
