"""What "auto" means, that Python and the commands agree on it, and that no setting is passed over."""

import logging
import re
from pathlib import Path

import numpy as np
import pytest

import ctxtree
from ctxtree import CTW, ContextTreeKernel, InputError, SequenceClustering, pairwise_distances

LETTERS = "abcdefghijklmnopqrstuvwxyz     "


def unrelated(symbols, length, count=4):
    return ["".join(row) for row in np.random.default_rng(0).choice(list(symbols), (count, length))]


def related(length, count=4):
    random = np.random.default_rng(0)
    ancestor = random.integers(4, size=length)
    codes = (ancestor + (random.random((count, length)) < 0.02)) % 4
    return ["".join(row) for row in np.array(list("ACGT"))[codes]]


def texts(length, count=4):
    return [f"a{text[2:]}z" for text in unrelated(LETTERS, length, count)]


# Each kind of data, and the metric that suits it.
KINDS = {
    "names": (texts(14), "centred"),
    "short texts": (texts(300), "tfidf"),
    "long texts": (texts(20_000), "delta"),
    "proteins": (unrelated("ACDEFGHIKLMNPQRSTVWY", 80), "centred"),
    "unrelated DNA": (unrelated("ACGT", 1200), "centred"),
    "amplicons": (related(200), "alignment"),
    "genes": (related(1200), "divergence"),
    "genomes": (related(50_000), "divergence"),
}
# Each setting in the shell and in Python, and the metric that it selects.
SETTINGS = {
    "": ({}, None),
    "--start skip": ({"start": "skip"}, "centred"),
    "--model ctw --depth 2": ({"model": CTW(depth=2, start="pad")}, "centred"),
    "--sigma 1": ({"kernel": ContextTreeKernel(sigma=1, start="pad")}, "kernel"),
}


@pytest.fixture
def lines(write):
    return lambda X: (write("x.txt", "\n".join(X)), "--format", "lines")


@pytest.fixture
def noted(caplog):
    """The metric that the last note named."""
    caplog.set_level(logging.INFO, "ctxtree")
    return lambda: re.findall(r"Metric: (\w+)", caplog.text)[-1]


def values(done):
    assert done.status == 0, done.err
    return np.array([row[1:] for row in done.rows[1:]], float)


@pytest.mark.parametrize(
    ("lengths", "n_related", "metric"),
    [([8000, 9000, 200_000], 0, "divergence"), ([8000] * 5, 3, "divergence"), ([8000] * 8, 0, "centred")],
    ids=["mixed sizes", "partly related", "contigs"],
)
def test_small_genomes_among_others_get_their_divergence(noted, lengths, n_related, metric):
    random = np.random.default_rng(1)
    strangers = ["".join(random.choice(list("ACGT"), length)) for length in lengths]
    pairwise_distances(related(8000, n_related) + strangers)
    assert noted() == metric


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("words", SETTINGS)
def test_python_and_the_commands_agree(run, lines, tmp_path, kind, words):
    X, suited = KINDS[kind]
    settings, selected = SETTINGS[words]
    fitted = SequenceClustering(n_clusters=2, **settings).fit(X)
    assert fitted.metric_ == (selected or suited)
    run("cluster", *lines(X), *words.split(), "-k", 2, "--newick", tmp_path / "tree")
    ids = ctxtree.read(lines(X)[0], format="lines").ids
    assert (tmp_path / "tree").read_text() == fitted.to_newick(ids)
    matrix = values(run("matrix", *lines(X), *words.split()))
    if "start" not in settings:
        assert pairwise_distances(X, **settings) == pytest.approx(matrix)
    if fitted.metric_ not in ("centred", "tfidf"):  # a matrix keeps their nearest pair apart
        assert matrix == pytest.approx(fitted.distances_)


@pytest.mark.parametrize("kind", ["short texts", "amplicons", "genomes"])
@pytest.mark.parametrize("words", ["", "--model ctw --depth 2", "--sigma 1"])
def test_searches_agree(run, lines, kind, words):
    X, _ = KINDS[kind]
    found = ctxtree.search(X, X, 1, metric="auto", **SETTINGS[words][0])
    done = run("search", lines(X)[0], *lines(X), *words.split(), "--metric", "auto", "--top", 1)
    assert [float(row["distance"]) for row in done.records] == pytest.approx(found.values[:, 0], abs=1e-6)
    by_index = not words and kind != "genomes"
    assert ("evalue" in done.rows[0]) == (found.evalues is not None) == by_index


@pytest.mark.parametrize(
    ("kind", "words", "metric"),
    [
        ("amplicons", "matrix --depth 2", "kernel"),
        ("amplicons", "matrix --start skip", "kernel"),
        ("amplicons", "cluster --depth 2", "centred"),
        ("amplicons", "matrix --epsilon 0.5", "kernel"),
        ("amplicons", "matrix --epsilon 0.5 --model ctw", "centred"),
        ("amplicons", "matrix --both-strands", "kernel"),
        ("amplicons", "matrix --both-strands --start skip", "kernel"),
        ("genomes", "matrix --both-strands", "divergence"),
        ("genomes", "matrix --both-strands --depth 2", "kernel"),
        ("amplicons", "cluster --threshold 0.1", "alignment"),
        ("amplicons", "cluster --threshold 1 --depth 2", "centred"),
        ("amplicons", "cluster --threshold 1 --sigma 1", "kernel"),
        ("amplicons", "cluster --threshold 1 --both-strands", "kernel"),
        ("amplicons", "search --depth 2", "kernel"),
        ("amplicons", "search --start skip", "kernel"),
        ("amplicons", "search --model ctw", "likelihood"),
        ("genomes", "search --no-end", "divergence"),
    ],
)
def test_a_setting_selects_a_metric_that_has_it(run, lines, kind, words, metric):
    command, *options = words.split()
    inputs = lines(KINDS[kind][0])
    queries = inputs[:1] if command == "search" else ()
    done = run(command, *queries, *inputs, *options, "--metric", "auto")
    assert done.status == 0
    assert re.findall(r"Metric: (\w+)", done.err) == [metric]


@pytest.mark.parametrize(
    ("X", "metric"),
    [
        ([text.replace(" ", "e") for text in texts(39)], "centred"),
        ([text.replace(" ", "e") for text in texts(40)], "tfidf"),
        (texts(19_999), "tfidf"),
        (texts(20_000, 3), "tfidf"),
        (related(999), "alignment"),
        (related(1000), "divergence"),
        (related(1200, 3) + unrelated("ACGT", 1200, 2)[1:], "divergence"),
        (related(1200, 2) + unrelated("ACGT", 1200, 3)[1:], "alignment"),
        (unrelated("ACGT", 49_999, 2), "centred"),
        (unrelated("ACGT", 50_000, 2), "divergence"),
    ],
)
def test_the_limits_that_the_docs_give(noted, X, metric):
    pairwise_distances(X, metric="auto")
    assert noted() == metric


@pytest.mark.parametrize(
    ("kind", "settings", "metric"),
    [("short texts", {}, "tfidf"), ("genes", {}, "divergence"), ("genes", {"model": CTW()}, "likelihood")],
)
def test_the_metric_of_two_collections(noted, kind, settings, metric):
    X, _ = KINDS[kind]
    assert pairwise_distances(X[:2], X[2:], metric="auto", **settings).shape == (2, 2)
    assert noted() == metric


@pytest.mark.parametrize(
    ("kind", "words", "message"),
    [
        ("short texts", "matrix --metric tfidf --both-strands", "--both-strands does not apply"),
        ("short texts", "cluster --metric delta --both-strands", "--both-strands does not apply"),
        ("amplicons", "matrix --metric likelihood --both-strands", "--both-strands does not apply"),
        ("proteins", "search --metric auto --both-strands", "--both-strands needs --alphabet dna"),
        ("short texts", "matrix --metric tfidf --start skip", "--start does not apply"),
        ("genes", "search --metric divergence --start skip", "--start does not apply"),
        ("genes", "matrix --metric divergence --depth 2", "--depth does not apply"),
        ("genes", "matrix --metric divergence --end", "--end does not apply"),
        ("genomes", "cluster --end", "--end does not apply"),
        ("genes", "search --metric divergence --end", "--end does not apply"),
        ("proteins", "search --metric auto --end", "--end does not apply"),
        ("genes", "search --metric divergence --alphabet chars", "is for DNA"),
        ("genes", "search --metric divergence --symbols ACGT", "is for DNA"),
        ("proteins", "matrix --metric kernel --seed 1", "--seed does not apply"),
        ("proteins", "matrix --metric centred --seed 1", "--seed does not apply"),
        ("proteins", "search --seed 1", "--seed does not apply"),
        ("proteins", "search --metric auto --seed 1", "--seed does not apply"),
    ],
)
def test_an_option_with_no_effect_is_refused(run, lines, kind, words, message):
    command, *options = words.split()
    inputs = lines(KINDS[kind][0])
    queries = inputs[:1] if command == "search" else ()
    done = run(command, *queries, *inputs, *options)
    assert (done.status, done.out) == (1, "")
    assert message in done.err


@pytest.mark.parametrize(
    ("kind", "words", "option"),
    [
        ("amplicons", "--metric likelihood", "--seed 1"),
        ("amplicons", "--metric centred --model selected --depth 2", "--seed 1"),
        ("amplicons", "--metric kernel", "--both-strands"),
        ("amplicons", "--metric auto", "--start skip"),
        ("amplicons", "--metric auto", "--end"),
        ("short texts", "--metric tfidf", "--end"),
        ("short texts", "--metric delta", "--end"),
        ("short texts", "--metric auto", "--alphabet words"),
    ],
)
def test_an_option_that_is_taken_has_an_effect(run, lines, kind, words, option):
    command = "matrix", *lines(KINDS[kind][0]), *words.split()
    assert (values(run(*command)) != values(run(*command, *option.split()))).any()


def test_auto_counts_the_ends_of_a_log_and_of_genes(run):
    log = Path(__file__).parents[2] / "docs" / "examples" / "new_orders.csv"
    words = "matrix", log, "--case-column", 1, "--event-column", 2, "--metric"
    assert run(*words, "auto").rows == run(*words, "centred").rows != run(*words, "centred", "--no-end").rows
    assert SequenceClustering(end=True).fit(KINDS["genes"][0]).metric_ == "centred"


def test_python_refuses_the_same(tmp_path):
    genes, _ = KINDS["genes"]
    for job, message in [
        (lambda: SequenceClustering(metric="tfidf", start="skip").fit(texts(50)), "start= does not"),
        (lambda: SequenceClustering(metric="divergence", end=True).fit(genes), "end=True does not"),
        (lambda: ctxtree.SequenceIndex(end=True).fit(genes), "end=True does not"),
    ]:
        with pytest.raises(InputError, match=message):
            job()
    assert pairwise_distances(genes, random_state=1).shape == (4, 4)


def test_one_long_record_leaves_a_threshold_on_dna_a_share_of_differences():
    random = np.random.default_rng(0)
    genes = ["".join(row) for row in random.choice(list("ACGT"), (5, 250))]
    X = [gene[:at] + "A" + gene[at + 1 :] for gene in genes for at in (50, 100, 150)]
    X.append("".join(random.choice(list("ACGT"), 10_500)))
    labels = SequenceClustering(threshold=0.03).fit_predict(X)
    assert labels.tolist() == [*np.repeat(range(5), 3), 5]
