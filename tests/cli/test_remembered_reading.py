"""Later input is read as the model's training input was."""

import pytest

import ctxtree

MESSAGES = {"food": "stir the flour and butter, then bake", "law": "the tenant shall pay the rent monthly"}


@pytest.fixture
def table(write):
    """Its column `text` says the opposite of its column `message`."""
    food, law = (f'"{message}"' for message in MESSAGES.values())
    rows = f"{law},{food},food,x\n{food},{law},law,x\n"
    return write("a.csv", "text,message,topic,label\n" + rows * 4)


@pytest.fixture
def model(run, table, tmp_path):
    words = "--text-column", "message", "--label-field", "topic", "--recipe", "generative"
    assert run("train", table, *words, "-o", tmp_path / "m").status == 0
    return tmp_path / "m"


def labels(done):
    assert done.status == 0, done.err
    return [row["label"] for row in done.records][:2]


def test_the_column_of_training_is_read_unless_another_is_named(run, model, table):
    assert labels(run("predict", model, table)) == ["food", "law"]
    assert labels(run("predict", model, table, "--text-column", "text")) == ["law", "food"]


def test_other_files_are_read_as_ever(run, model, write):
    assert labels(run("predict", model, write("b.csv", f"text\n{MESSAGES['law']}\n"))) == ["law"]
    assert labels(run("predict", model, write("b.txt", MESSAGES["food"]))) == ["food"]


def test_saving_again_forgets_nothing(run, model, table):
    ctxtree.save(ctxtree.load(model), model)
    assert labels(run("predict", model, table)) == ["food", "law"]


def test_the_columns_of_a_log(run, write, tmp_path):
    log = write("log.csv", "order,step,when\n" + "".join(f"{n},pay,2\n{n},open,1\n" for n in range(9)))
    columns = "--case-column", "order", "--event-column", "step", "--time-column", "when"
    run("fit", log, *columns, "-o", tmp_path / "m")
    for command in "score", "next":
        plain = run(command, tmp_path / "m", log)
        assert (plain.status, plain.out) == (0, run(command, tmp_path / "m", log, *columns).out)


def test_the_format_and_the_separator(run, write, tmp_path):
    lines = write("cases.txt", "open;pay\nopen;pay;close\n")
    run("fit", lines, "--format", "lines", "--separator", ";", "-o", tmp_path / "m")
    assert [row["n_scored"] for row in run("score", tmp_path / "m", lines).records] == ["2", "3"]


def test_a_column_by_its_number(run, write, table, tmp_path):
    words = "--text-column", 2, "--label-field", "topic", "--recipe", "generative"
    run("train", table, *words, "-o", tmp_path / "m")
    assert labels(run("predict", tmp_path / "m", table)) == ["food", "law"]
    other = write("b.csv", f"text,note\n{MESSAGES['law']},flour and butter\n")
    assert labels(run("predict", tmp_path / "m", other)) == ["law"]
