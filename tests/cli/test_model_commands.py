import csv
import io
import math
import threading
from functools import partial
from pathlib import Path

import pytest

import ctxtree
from ctxtree.cli import main
from ctxtree.cli.commands import score
from ctxtree.cli.options.estimators import MODELS
from ctxtree.io import reader

GENES = {"one": "ACGACGACGACGTACGACG" * 3, "two": "ACGACGTTACG"}
COLUMNS = "--case-column case --event-column event"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in a folder with genes.fa and log.csv, and give its output."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "genes.fa").write_text("".join(f">{name}\n{gene}\n" for name, gene in GENES.items()))
    events = [f"{case},{event}\n" for case in range(40) for event in ("open", "pay bill", "close")]
    (tmp_path / "log.csv").write_text("case,event\n" + "".join(events))

    def command(line, fails=False):
        status = main(line.split())
        printed = capsys.readouterr()
        assert bool(status) == fails, printed.err
        return printed.err if fails else printed.out

    return command


def rows(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


@pytest.mark.parametrize("name", ["smoothed", "ctw", "selected"])
def test_scores_are_those_of_the_library(run, name):
    run(f"fit genes.fa --model {name} --depth 2 -o m")
    table, model = rows(run("score m genes.fa")), ctxtree.load("m")
    assert list(table[0]) == ["id", "n_scored", "log_prob", "bits_per_symbol"]
    assert [(row["id"], int(row["n_scored"])) for row in table] == [("one", 57), ("two", 11)]
    assert [float(row["log_prob"]) for row in table] == pytest.approx(model.score_samples(GENES.values()))
    assert [float(row["bits_per_symbol"]) for row in table] == pytest.approx(
        model.bits_per_symbol(GENES.values())
    )
    bits = [float(row["bits"]) for row in rows(run("score m genes.fa --positions")) if row["id"] == "two"]
    assert bits == pytest.approx(model.surprisal(GENES["two"]) / math.log(2))
    assert "(root)" in run("tree m")


def test_fitting_in_batches_equals_one_fit(run, monkeypatch):
    monkeypatch.setattr("ctxtree.read_batches", partial(reader.read_batches, batch_symbols=1))
    run("fit genes.fa --depth 3 -o m")
    whole = ctxtree.SmoothedTree(depth=3).fit(GENES.values())
    assert ctxtree.load("m").score(GENES.values()) == pytest.approx(whole.score(GENES.values()))


def test_an_event_log_shows_where_a_case_goes_wrong(run, tmp_path):
    (tmp_path / "new.csv").write_text("case,event\nshort,open\nodd,open\nodd,refund\n")
    run(f"fit log.csv {COLUMNS} -o m")
    table = rows(run(f"score m new.csv {COLUMNS} --positions"))
    assert [(row["symbol"], float(row["bits"]) > 3) for row in table[:4]] == [
        ("open", False),
        ("<end>", True),
        ("open", False),
        ("refund", True),
    ]
    assert [row["event"] for row in rows(run("sample m"))] == ["open", "pay bill", "close"]


def test_a_short_record_is_marked(run, tmp_path):
    (tmp_path / "short.fa").write_text(">tiny\nAC\n>fine\nACGACG\n")
    run("fit genes.fa --depth 3 --start skip -o m")
    assert run("score m short.fa") == run("score m short.fa --skip-short")
    assert run("score m short.fa --skip-short").splitlines()[1] == "tiny\t0\tNA\tNA"


def test_trees_in_every_form(run, tmp_path):
    run("fit genes.fa --model ctw --depth 3 -o m")
    assert run("tree m") == f"{ctxtree.load('m').tree_}\n"
    assert run("tree m --top 3").count("posterior") == 3
    assert run("tree m --prune bic --format dot").startswith("digraph")
    run("tree m -o tree.png")
    assert (tmp_path / "tree.png").read_bytes().startswith(b"\x89PNG")
    assert "needs a file" in run("tree m --format png", fails=True)


def test_samples_are_seeded_and_can_be_read_back(run):
    run("fit genes.fa -o m")
    run("sample m -n 3 --length 20 -o drawn.fasta")
    assert ctxtree.read("drawn.fasta").sequences == [
        row["sequence"] for row in rows(run("sample m -n 3 -l 20"))
    ]
    assert run("sample m --seed 1") != run("sample m --seed 2")


def test_the_wrong_kind_of_model_is_named(run):
    ctxtree.save(ctxtree.SequenceClustering().fit(GENES.values()), "clusters")
    assert "holds a SequenceClustering" in run("score clusters genes.fa", fails=True)
    run("fit genes.fa -o m")
    assert "--model ctw" in run("tree m --top 2", fails=True)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("option", ["", "--positions"])
def test_threads_share_the_scoring_and_change_no_digit(run, monkeypatch, write_fasta, families, name, option):
    write_fasta("many.fa", [*families(6)[0], "", *families(6, seed=1)[0]])
    run(f"fit genes.fa --model {name} --depth 2 -o m")
    line = f"score m many.fa --skip-short {option}"
    in_one_piece = run(line)
    map_threads = score.map_threads
    workers = set()

    def watched(function, *arguments):
        def noted(piece):
            workers.add(threading.current_thread())
            return function(piece)

        return map_threads(noted, *arguments)

    monkeypatch.setattr(score, "map_threads", watched)
    monkeypatch.setattr(score, "_SYMBOLS_A_PIECE", 200)
    assert run(f"{line} --threads 1") == in_one_piece
    assert workers == {threading.current_thread()}
    assert run(f"{line} --threads 2") == in_one_piece
    assert 2 <= len(workers) <= 3


def test_positions_warn_of_a_short_record(run, tmp_path, caplog):
    (tmp_path / "short.fa").write_text(">tiny\nAC\n>fine\nACGACG\n")
    run("fit genes.fa --depth 3 --start skip -o m")
    assert run("score m short.fa --positions").splitlines()[1] == "tiny\t1\tA\tNA"
    assert "no position to count: 'tiny'" in caplog.text


def test_unfinished_leaves_out_the_ends(run, caplog):
    run(f"fit log.csv {COLUMNS} -o m")
    assert rows(run(f"score m log.csv {COLUMNS}"))[0]["n_scored"] == "4"
    assert rows(run(f"score m log.csv {COLUMNS} --unfinished"))[0]["n_scored"] == "3"
    assert "<end>" not in run(f"score m log.csv {COLUMNS} --unfinished --positions")
    assert "not needed" not in caplog.text
    run("fit genes.fa -o m")
    assert run("score m genes.fa --unfinished") == run("score m genes.fa")
    assert "--unfinished is not needed" in caplog.text


# A value for each setting, and the models that take it.
SPLIT = ["selected", "gibbs", "progressive"]
SETTINGS = {
    "--depth 0": list(MODELS),
    "--start skip": list(MODELS),
    "--end": list(MODELS),
    "--symbols ACGTX": list(MODELS),
    "--alphabet protein": list(MODELS),
    "--discount 0.123": ["smoothed"],
    "--epsilon 0.01": ["ctw"],
    "--prior 3": ["ctw"],
    "--contexts A": ["fixed"],
    "--estimator 3": ["fixed", *SPLIT],
    "--n-pairs 20": ["fixed", *SPLIT],
    "--split 0.3": SPLIT,
    "--penalty 100": ["selected"],
    "--beta 0.01": ["gibbs"],
    "--node-weight 0.9": ["gibbs", "progressive"],
}


@pytest.mark.parametrize("name", MODELS)
def test_each_setting_changes_the_scores_or_is_refused(run, name):
    fit = f"fit genes.fa --model {name} --depth 2 -o m"
    run(fit)
    usual = run("score m genes.fa")
    for setting, models in SETTINGS.items():
        if name in models:
            run(f"{fit} {setting}")
            assert run("score m genes.fa") != usual, setting
        else:
            refusal = f"{setting.split()[0]} does not apply to --model {name}"
            assert refusal in run(f"{fit} {setting}", fails=True)


@pytest.mark.parametrize("name", MODELS)
def test_the_seed_of_a_fit_is_that_of_its_model(run, name):
    run(f"fit genes.fa --model {name} --depth 2 --seed 7 -o m")
    assert ctxtree.load("m").random_state == 7


def test_settings_of_the_solver_reach_the_model(run):
    settings = "--counts residual --tree-prior data --solver sample --n-chains 3"
    run(f"fit genes.fa --model gibbs --depth 2 {settings} -o m")
    model = ctxtree.load("m")
    assert (model.counts, model.tree_prior, model.method_, model.n_chains) == (
        "residual",
        "data",
        "sample",
        3,
    )


@pytest.mark.parametrize("name", ["smoothed", "ctw"])
@pytest.mark.parametrize("weights", ["--weights weights.tsv", "--labels wide.tsv --weights size"])
def test_weights_count_as_copies(run, write, name, weights):
    write("weights.tsv", "id\tweight\none\t1\ntwo\t3\n")
    write("wide.tsv", "id\tlabel\tsize\none\ta\t1\ntwo\tb\t3\n")
    run(f"fit genes.fa --model {name} --depth 2 {weights} -o m")
    model = ctxtree.load("m")
    found = model.score(GENES.values())
    assert found == pytest.approx(model.fit(GENES.values(), sample_weight=[1, 3]).score(GENES.values()))
    assert found != pytest.approx(model.fit(GENES.values()).score(GENES.values()))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit genes.fa -o n --threads 2", "would have no effect"),
        ("fit genes.fa -o n --model selected --weights w", "--weights does not apply to --model selected"),
        ("fit genes.fa -o n --model gibbs --n-chains 4", "--n-chains does not apply to pooled counts"),
        ("fit genes.fa -o n --model progressive --solver sample", "--solver sample does not apply to pooled"),
        ("fit genes.fa -o n --model selected --counts pooled --solver search", "--solver search does not"),
        ("fit genes.fa -o n --model gibbs --counts residual --solver exact --n-chains 4", "--solver exact"),
        (f"fit log.csv {COLUMNS} -o n --covariates x --depth 2", "--depth does not apply to --covariates"),
        (
            f"fit log.csv {COLUMNS} -o n --covariates x --weights w",
            "--weights does not apply to --covariates",
        ),
        ("fit genes.fa -o n --groups g", "--groups does not apply"),
        ("fit genes.fa -o n --file-labels", "--file-labels does not apply"),
        ("fit genes.fa -o n --label-pattern o", "--label-pattern does not apply"),
        ("fit genes.fa -o n --labels t", "--labels does not apply to `ctxtree fit` without --weights"),
        ("fit genes.fa -o n --label-field f", "--label-field does not apply"),
        ("fit genes.fa -o n --lineage", "--lineage does not apply"),
        ("score m genes.fa --weights w", "would have no effect"),
        ("next m genes.fa --label-field f", "would have no effect"),
        ("next m - --follow --chunk 5", "--chunk does not apply to --follow"),
        ("next m - --follow --encoding latin-1", "--encoding does not apply to --follow"),
        ("score m genes.fa --threads 0", "--threads must not be 0"),
        (f"score m log.csv {COLUMNS} --covariates x", "--covariates does not apply"),
        (f"next m log.csv {COLUMNS} --covariates x", "--covariates does not apply"),
        ("next m genes.fa --complete --top 3", "--top does not apply to --complete"),
        ("next m genes.fa --half-life 5", "--half-life does not apply"),
        ("next m genes.fa --save s", "--save does not apply"),
        ("sample m --json -o drawn.fasta", "--json cannot be written to drawn.fasta"),
        ("tree m --prune bic", "--model ctw"),
        ("cluster genes.fa --figure-format svg", "--figure-format does not apply without --figures"),
    ],
)
def test_an_option_with_no_effect_is_refused(run, line, message):
    run("fit genes.fa --depth 1 -o m")
    assert message in run(line, fails=True)


def test_top_and_max_nodes_limit_what_is_written(run):
    run("fit genes.fa --depth 2 -o m")
    assert [len(rows(run(f"next m genes.fa {top}"))) for top in ("", "--top 1")] == [6, 2]
    assert len(run("tree m --max-nodes 2").splitlines()) < len(run("tree m").splitlines())
    run("tree m -o tree.gv")
    assert Path("tree.gv").read_text() == run("tree m --format dot")
