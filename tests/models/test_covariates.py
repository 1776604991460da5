"""Covariates as real logs have them: sparse, numerous, noisy, and never seen before their time."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference import covariates as reference

from ctxtree import CovariateTree, Dataset, SequenceSet, evaluate, load, save
from ctxtree.errors import InputError, ModelFileError
from ctxtree.models.covariates import growth, small_trees
from ctxtree.models.covariates.columns import columns_of
from ctxtree.models.covariates.model import distributions_in_log


def as_log(cases, attributes):
    return Dataset([f"c{at}" for at in range(len(cases))], cases, attributes=attributes)


def clinic(n_cases, seed):
    """Five signs on the first row, the last test's result and the wait each add to the odds of admission."""
    random = np.random.default_rng(seed)
    cases = []
    attributes = []
    for _ in range(n_cases):
        n_tests = random.integers(1, 5)
        signs = random.choice([-1, 1], 5)
        results = random.normal(size=n_tests)
        times = random.uniform(0, 1e7) + np.cumsum(random.exponential(600, n_tests + 3))
        log_odds = 0.8 * signs.sum() + results[-1] + (times[-2] - times[0] > 1500)
        outcome = "admit" if random.logistic() < log_odds else "release"
        cases.append(["arrive", *["test"] * n_tests, "review", outcome])
        held = {f"sign {at}": [f"s{sign}", *[None] * (n_tests + 2)] for at, sign in enumerate(signs)}
        held["result"] = [None, *results.tolist(), None, None]
        held["time"] = [None if random.random() < 0.1 else time for time in times.tolist()]
        attributes.append(held)
    return as_log(cases, attributes)


def distributions(model, log):
    return np.concatenate([part for part, _, _ in distributions_in_log(model, log)])


def loss(model, log):
    return evaluate(model, log, shortest_prefix=0).metrics["log_loss"]


@pytest.fixture(scope="module")
def model():
    return CovariateTree().fit(clinic(800, 0))


def test_no_later_row_reaches_an_earlier_prediction(model):
    assert {"result", "age of the case"} <= set(model.variables_)
    random = np.random.default_rng(1)
    log = clinic(60, 1)
    whole = np.split(distributions(model, log), np.cumsum([len(case) + 1 for case in log]))
    for _ in range(8):
        cuts = [random.integers(len(case) + 1) for case in log]
        cases = []
        attributes = []
        for case, held, cut in zip(log, log.attributes, cuts, strict=True):
            n_later = random.integers(4)
            cases.append(case[:cut] + random.choice(["test", "admit", "new"], n_later).tolist())
            later = {name: random.choice(["s1", "s-1", "s9", None], n_later) for name in held}
            later["result"] = random.normal(0, 50, n_later)
            later["time"] = random.uniform(0, 1e7, n_later)
            attributes.append({name: values[:cut] + later[name].tolist() for name, values in held.items()})
        changed = distributions(model, as_log(cases, attributes))
        starts = np.cumsum([0] + [len(case) + 1 for case in cases])
        for at, cut in enumerate(cuts):
            assert changed[starts[at] : starts[at] + cut + 1] == pytest.approx(
                whole[at][: cut + 1], abs=1e-12
            )
        running = as_log(
            [case[:cut] for case, cut in zip(log, cuts, strict=True)],
            [
                {name: values[:cut] for name, values in held.items()}
                for held, cut in zip(attributes, cuts, strict=True)
            ],
        )
        assert model.predict_proba(running) == pytest.approx(changed[starts[:-1] + cuts], abs=1e-12)


def test_every_case_starts_from_the_same_prediction(model):
    log = clinic(30, 2)
    firsts = distributions(model, log)[np.cumsum([0] + [len(case) + 1 for case in log])[:-1]]
    assert (firsts == firsts[0]).all()


def test_many_trees_add_up_effects_that_one_cannot(model):
    test = clinic(800, 3)
    alone = CovariateTree()
    alone._keep(model._parts._replace(shares=np.eye(3)[0], corrections=model._parts.corrections.of([])))
    assert loss(model, test) < loss(alone, test) - 0.005
    assert distributions(model, test).sum(axis=1) == pytest.approx(1)
    assert "small trees correct" in model.to_text()


def test_noise_costs_nothing(model):
    random = np.random.default_rng(4)

    def noisy(log):
        more = [
            {
                "amount": random.random(len(case)).tolist(),
                "name": [f"n{name}" for name in random.integers(0, 2000, len(case))],
                "once": [f"n{random.integers(40)}", *[None] * (len(case) - 1)],
            }
            for case in log
        ]
        return replace(
            log, attributes=[held | noise for held, noise in zip(log.attributes, more, strict=True)]
        )

    test = clinic(800, 3)
    assert loss(CovariateTree().fit(noisy(clinic(800, 0))), noisy(test)) < 1.01 * loss(model, test)


def test_the_order_of_the_cases_changes_nothing(model):
    shuffled = clinic(800, 0)[np.random.default_rng(5).permutation(800)]
    test = clinic(20, 6)
    assert (distributions(CovariateTree().fit(shuffled), test) == distributions(model, test)).all()


@pytest.mark.parametrize("blank", [None, "", np.nan])
def test_a_value_holds_until_the_next_and_within_its_case(blank):
    log = as_log([list("abcd"), list("ab")], [{"x": ["p", blank, "q", blank]}, {"x": [blank, "r"]}])
    assert columns_of(log)["x"].tolist() == [None, "p", "p", "q", "q", None, None, "r"]


def test_a_case_begins_at_its_first_known_time():
    ages = columns_of(as_log([list("abcd")], [{"time": [None, 10, None, 17]}]))["age of the case"]
    assert ages == pytest.approx([np.nan, np.nan, 0, 0, 7], nan_ok=True)


def test_an_attribute_of_the_first_row_decides_the_last_event(caplog):
    outcomes = ["pay", "refuse"] * 40
    cases = [[*"abcdef", outcome] for outcome in outcomes]
    log = as_log(cases, [{"status": [outcome, *[None] * 6]} for outcome in outcomes])
    model = CovariateTree().fit(log)
    assert evaluate(model, log).metrics["accuracy"] == 1
    assert "status = pay" in model.to_text()
    assert "'status' names a case's last event" in caplog.text


def test_a_rare_event_is_counted_among_many():
    random = np.random.default_rng(7)
    cases = []
    for at in range(500):
        middle = [f"step {step}" for step in random.integers(0, 50, 7)]
        opening = random.choice(["urgent", "usual"], p=[0.08, 0.92]) if at else "urgent"
        cases.append([*middle[:1], str(opening).replace("usual", middle[0]), *middle[1:], "decide"])
        cases[-1].append("call" if opening == "urgent" else "write")
    assert "count of urgent" in CovariateTree().fit(as_log(cases, [{}] * 500)).variables_


def test_a_few_words_leave_a_column_of_amounts():
    sums = [str(at) for at in range(100)] + ["<1"]
    cases = [["ask", "grant" if at < 50 else "refuse"] for at in range(101)]
    model = CovariateTree().fit(as_log(cases, [{"sum": [text, None]} for text in sums]))
    running = as_log([["ask"]] * 3, [{"sum": [text]} for text in ("3.5", "97.5", "<2")])
    assert model.predict(running)[:2].tolist() == ["grant", "refuse"]


@pytest.mark.parametrize("word", ["<2", "inf"])
def test_a_word_that_only_new_cases_have_is_no_value(word):
    cases = [["ask", "grant" if at < 50 else "refuse"] for at in range(100)]
    model = CovariateTree().fit(as_log(cases, [{"sum": [str(at), None]} for at in range(100)]))
    running = as_log([["ask"]] * 3, [{"sum": [text]} for text in (word, None, "3.5")])
    worded, blank, _ = model.predict_proba(running)
    assert worded.tolist() == blank.tolist()


@pytest.mark.parametrize("case", ["arrive test review", SequenceSet([["arrive"], ["test"]])])
def test_a_case_that_is_no_list_of_events_is_refused(model, case):
    for use in CovariateTree().fit, model.predict:
        with pytest.raises(InputError, match="one list of events, and 'c0' is a"):
            use(as_log([case] * 3, [{}] * 3))


def test_every_blank_of_a_data_frame_leaves_the_value_in_force():
    values = [3, None, "", np.nan, pd.NA, pd.NaT]
    assert columns_of(as_log([["a"] * 6], [{"x": values}]))["x"].tolist() == [None, *[3] * 6]


def test_bad_columns_are_named(model):
    log = clinic(1, 8)
    with pytest.raises(InputError, match=r"'result' held numbers.*'high'"):
        model.predict(replace(log, attributes=[log.attributes[0] | {"result": ["high"] * len(log[0])}]))
    with pytest.raises(InputError, match=r"'x' needs a value.*'c0' has 1 for 2"):
        CovariateTree().fit(as_log([["a", "b"]], [{"x": [1]}]))


@pytest.mark.parametrize("cases", [[["a"]], [["a", "b"], []], [["a"]] * 9, [list("ab" * 200)] * 2])
def test_tiny_logs(cases, tmp_path):
    log = as_log(cases, [{"blank": [None] * len(case), "time": [0] * len(case)} for case in cases])
    save(CovariateTree().fit(log), tmp_path / "model")
    probabilities = load(tmp_path / "model").predict_proba(log)
    assert (probabilities > 0).all()
    assert probabilities.sum(axis=1) == pytest.approx(1)


def test_a_file_gives_the_same_numbers(model, tmp_path):
    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    test = clinic(20, 9)
    assert (distributions(loaded, test) == distributions(model, test)).all()
    assert loaded.to_text() == model.to_text()


def test_stored_small_trees_correct_as_they_did():
    stored = load(Path(__file__).parents[1] / "formats" / "version5" / "covariates.zip")
    running = as_log([["ask"]] * 2, [{"m": [70], "n": [45]}, {"m": [20], "n": [60]}])
    assert stored.predict_proba(running)[:, 1] == pytest.approx([0.1327343, 0.6206093])


def test_an_older_file_does_not_carry(model, tmp_path):
    save(load(Path(__file__).parents[1] / "formats" / "version2" / "covariates.zip"), tmp_path / "model")
    assert load(tmp_path / "model")._state()["carried"] is False
    earlier = CovariateTree()
    earlier._restore(model._state() | {"carried": False})
    test = clinic(50, 9)
    assert loss(earlier, test) > loss(model, test)


@pytest.mark.parametrize(("node", "variable"), [(0, 1000), (-1, 0)])
def test_a_small_tree_that_leads_out_of_bounds_is_refused(model, node, variable):
    corrections = model._state()["corrections"]
    questions = corrections["questions"].copy()
    questions[0, node, 0] = variable
    with pytest.raises(ModelFileError, match="malformed"):
        CovariateTree()._restore(model._state() | {"corrections": corrections | {"questions": questions}})


@pytest.mark.parametrize("seed", range(5))
def test_the_gain_of_a_split(seed):
    random = np.random.default_rng(seed)
    came = np.sort(random.integers(0, 4, 90))
    answers = came + random.integers(-1, 3, 90)
    folds = random.integers(0, 5, 90)
    predicted = random.dirichlet([3] * 4, 6)
    room = np.zeros((2, 8, 6), np.int64)
    expected = reference.split_gain(answers, folds, came, predicted, growth._STRENGTHS)
    assert growth._gain(answers, folds, came, predicted, 0, room) == pytest.approx(expected)
    assert not room.any()


@pytest.mark.parametrize("seed", range(5))
def test_each_node_of_a_small_tree_asks_the_best_question(seed):
    random = np.random.default_rng(seed)
    codes = random.integers(0, 6, (300, 4)).astype(np.uint8)
    is_amount = np.array([True, False, True, False])
    slopes = random.normal(size=300)
    curvatures = random.random(300)
    questions = np.full((7, 3), -1, np.int32)
    steps = np.zeros(7)
    entries = (np.arange(300), slopes.copy(), curvatures.copy())
    small_trees.grow(codes, np.full(4, 6), is_amount, np.arange(4), *entries, 2.0, 0.0, questions, steps)
    rows_at = {0: np.arange(300)}
    for node, (variable, low, high) in enumerate(questions[:3]):
        rows = rows_at[node]
        is_yes = (low <= codes[rows, variable]) & (codes[rows, variable] <= high)
        best = reference.best_question_gain(codes[rows], is_amount, slopes[rows], curvatures[rows], 2)
        assert reference.question_gain(is_yes, slopes[rows], curvatures[rows], 2) == pytest.approx(best)
        rows_at[2 * node + 1] = rows[is_yes]
        rows_at[2 * node + 2] = rows[~is_yes]
    assert steps == pytest.approx(
        [slopes[rows].sum() / (curvatures[rows].sum() + 2) for rows in rows_at.values()]
    )
    summed = small_trees.summed_steps(codes, questions[None], steps[None], np.arange(300))
    assert summed == pytest.approx([reference.step(row, questions, steps) for row in codes])


def test_the_command_takes_times_that_it_found_itself(run, write, tmp_path):
    rows = [f"c{case},{event},2024-01-{day:02}" for case in range(30) for day, event in enumerate("abc", 1)]
    words = "--case-column", "case", "--event-column", "event", "--covariates", "time", "-o", tmp_path / "m"
    assert run("fit", write("log.csv", "\n".join(["case,event,timestamp", *rows])), *words).status == 0
    timeless = write("timeless.csv", "\n".join(["case,event", *(row[:-11] for row in rows)]))
    assert "needs times" in run("fit", timeless, *words).err
