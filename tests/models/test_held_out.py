import math
import re

import numpy as np
import pytest

import ctxtree
from ctxtree import CTW, Dataset, SmoothedTree
from ctxtree.cli import main
from ctxtree.cli.options.estimators import MODELS
from ctxtree.models import held_out

LOG = ["--case-column", "case", "--event-column", "event"]


def habits(seed, n_cases):
    """Each case repeats a motif of its own, so one that was seen even in part costs too little."""
    rng = np.random.default_rng(seed)
    return [rng.choice(list("uvwxyz"), 5).tolist() * 3 for _ in range(n_cases)]


def dataset(cases, **columns):
    return Dataset(list(map(str, range(len(cases)))), cases, **columns)


def bits_of(model, cases):
    return -model.score(cases) / sum(len(case) + 1 for case in cases) / math.log(2)


@pytest.fixture
def noted(tmp_path, capsys):
    """Fit cases with the command, and give the bits that it notes."""

    def fit(cases, *words):
        rows = (f"{name},{event},{name % 3}\n" for name, case in enumerate(cases) for event in case)
        (tmp_path / "log.csv").write_text("case,event,desk\n" + "".join(rows))
        assert main(["fit", tmp_path / "log.csv", *LOG, *words, "-o", tmp_path / "m"]) == 0
        found = re.search(r"([\d.]+) bits a symbol", capsys.readouterr().err)
        return found and float(found[1])

    return fit


@pytest.mark.parametrize("name", MODELS)
def test_fit_notes_what_a_later_log_costs(name, noted, tmp_path):
    bits = noted(habits(0, 300), "--model", name, "--depth", 4)
    assert bits == pytest.approx(bits_of(ctxtree.load(tmp_path / "m"), habits(1, 1000)), abs=0.08)


def test_covariates_are_held_out_too(noted):
    rng = np.random.default_rng(0)
    cases = [["open", f"to desk {name % 3}", rng.choice(["yes", "no"])] for name in range(300)]
    assert noted(cases, "--covariates", "desk") == pytest.approx(1 / 4, abs=0.2)


@pytest.mark.parametrize("words", [[], ["--model", "selected"], ["--covariates", "desk"]])
def test_the_least_input_still_fits(noted, words):
    noted([["open"]], *words)
    noted([["open"], ["shut"]], *words)


@pytest.mark.parametrize("model", [CTW(start="pad"), SmoothedTree(discount=0.7)])
def test_subtracting_counts_is_fitting_without_the_case(model):
    cases = habits(0, 8)
    weights = [1, 3, 1, 0.5, 1, 2, 0, 1]
    model.set_params(depth=3, end=True, alphabet=list("uvwxyz"))
    sample = held_out.HeldOutSample(model.fit(cases, sample_weight=weights))
    sample.add(dataset(cases, weights=weights))
    bits = sample.bits()
    each = []
    for at, case in enumerate(cases):
        others = np.maximum(weights - np.eye(8)[at], 0)
        each.append(bits_of(model.fit(cases, sample_weight=others), [case]))
    assert bits == pytest.approx(np.average(each, weights=weights))


def test_a_bounded_sample_spans_batches_whose_alphabet_grows(monkeypatch):
    monkeypatch.setattr(held_out, "_SAMPLED_WINDOWS", 3000)
    dear = habits(0, 500)
    free = [["a"] * 15] * 500
    model = SmoothedTree(depth=2, end=True).fit(dear)
    sample = held_out.HeldOutSample(model)
    sample.add(dataset(dear))
    model.partial_fit(free)
    sample.add(dataset(free))
    assert len(sample._rows) < 3020
    assert sample.bits() == pytest.approx(bits_of(model, habits(1, 500) + free), abs=0.25)


def test_one_long_sequence_is_held_out_in_stretches():
    data = dataset(["".join(np.random.default_rng(0).choice(list("ACGT"), 4000))])
    sample = held_out.HeldOutSample(SmoothedTree(depth=8).fit(data))
    sample.add(data)
    assert 2 < sample.bits() < 2.05


def test_covariates_cost_one_more_fit(noted, monkeypatch):
    sizes = []
    fit = ctxtree.CovariateTree.fit
    monkeypatch.setattr(ctxtree.CovariateTree, "fit", lambda self, X: sizes.append(len(X)) or fit(self, X))
    noted([["open", "shut"]] * 20, "--covariates", "desk")
    assert sizes == [20, 16]


def test_the_second_fit_repeats_no_warning(tmp_path, capsys):
    rows = (f"{at},ask,{end}\n{at},{end},\n" for at, end in enumerate(["grant", "refuse"] * 15))
    (tmp_path / "log.csv").write_text("case,event,status\n" + "".join(rows))
    assert main(["fit", tmp_path / "log.csv", *LOG, "--covariates", "status", "-o", tmp_path / "m"]) == 0
    assert capsys.readouterr().err.count("'status'") == 1
