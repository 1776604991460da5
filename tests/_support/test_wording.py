import re

import pytest

import ctxtree


@pytest.mark.parametrize(
    ("job", "words", "in_python", "in_shell"),
    [
        (
            lambda: ctxtree.read("a.fa", encoding="ascii"),
            "cluster a.fa --encoding ascii",
            "format='bytes'",
            "--format bytes",
        ),
        (lambda: ctxtree.read("a.fa", chunk=0), "cluster a.fa --chunk 0", "^chunk must", "--chunk must"),
        (
            lambda: ctxtree.SequenceClustering(n_clusters=1, threshold=1).fit(ctxtree.read("a.fa")),
            "cluster a.fa -k 1 --threshold 1",
            "n_clusters= or threshold=",
            "-k or --threshold",
        ),
        (
            lambda: ctxtree.pairwise_distances(ctxtree.read("a.fa")),
            "matrix a.fa",
            "without_short",
            "--skip-short",
        ),
    ],
)
def test_messages_name_arguments_in_python_and_flags_in_the_shell(
    job, words, in_python, in_shell, run, write, monkeypatch
):
    monkeypatch.chdir(write("a.fa", ">é\nACGTACGT\n>b\n\n").parent)
    message = run(*words.split()).err
    assert in_shell in message
    assert not re.search(r"\w=", message)
    with pytest.raises(ctxtree.InputError, match=in_python) as refusal:
        job()
    assert "--" not in str(refusal.value)
